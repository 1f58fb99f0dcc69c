//! Jobs on other threads, whose output comes in the order in which they were made.

use std::cell::RefCell;
use std::{io, ops::ControlFlow};

use super::{BUFFER_SIZE, Output, Progress, Status};
use crate::parallel::{self, Sink};

enum Message<R> {
    Text(bool, String),
    End(io::Result<Vec<R>>, Status),
}

impl Output<'_> {
    /// Does `work` on each file of each batch that `produce` makes, and hands the results to `done`.
    pub fn jobs<T: Send, R: Send>(
        &mut self,
        produce: impl FnOnce(&mut Sink<'_, Vec<T>>) -> ControlFlow<()> + Send,
        work: impl Fn(T, &mut Output) -> io::Result<R> + Sync,
        mut done: impl FnMut(R, &mut Output) -> io::Result<()>,
    ) -> io::Result<()> {
        let Self { is_json, is_coloured, .. } = *self;
        let job = |batch: Vec<T>, send: &mut Sink<'_, Message<R>>| {
            let send = RefCell::new(send);
            let mut relay = |(is_remark, text)| send.borrow_mut()(Message::Text(is_remark, text));
            let mut out = Output {
                is_json,
                is_coloured,
                is_output_on_terminal: false,
                are_remarks_on_terminal: false,
                pending: String::with_capacity(BUFFER_SIZE),
                holds_remarks: false,
                status: Status::Yes,
                progress: Progress::default(),
                relay: Some(&mut relay),
            };
            let results = batch.into_iter().map(|file| work(file, &mut out)).collect();
            let end = Message::End(out.flush().and(results), out.status);
            send.borrow_mut()(end)
        };
        self.count_files(0);
        parallel::streamed(produce, job, |message| match message {
            Message::Text(is_remark, text) => self.pass_on(is_remark, text),
            Message::End(results, status) => {
                self.worsen(status);
                let results = results?;
                self.count_files(results.len());
                results.into_iter().try_for_each(|result| done(result, self))
            }
        })
    }
}
