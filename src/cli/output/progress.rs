//! The line on a terminal that shows that a long job is alive.

use std::sync::{Arc, Mutex};
use std::thread;
use std::time::{Duration, Instant};

use console::Term;

/// A short job should not flicker.
const SHOWN_AFTER: Duration = Duration::from_millis(500);
const TICK: Duration = Duration::from_millis(200);

#[derive(Default)]
pub(super) struct Progress {
    line: Option<Arc<Mutex<Line>>>,
}

#[derive(Default)]
struct Line {
    files: usize,
    /// What the terminal shows, which is nothing at first.
    text: String,
    is_over: bool,
}

impl Progress {
    pub fn count_files(&mut self, count: usize) {
        if let Ok(mut line) = self.line.get_or_insert_with(start_ticking).lock() {
            line.files += count;
        }
    }

    pub fn above<T>(&self, write: impl FnOnce() -> T) -> T {
        let Some(Ok(line)) = self.line.as_ref().map(|line| line.lock()) else { return write() };
        line.hide();
        let result = write();
        line.show();
        result
    }
}

impl Drop for Progress {
    fn drop(&mut self) {
        if let Some(Ok(mut line)) = self.line.as_ref().map(|line| line.lock()) {
            line.hide();
            line.is_over = true;
        }
    }
}

/// It takes a thread, since one large member can take many seconds. With no room for one, there is no line.
fn start_ticking() -> Arc<Mutex<Line>> {
    let (line, start) = (Arc::<Mutex<Line>>::default(), Instant::now());
    if console::is_dumb() {
        return line;
    }
    let shared = line.clone();
    let _ = thread::Builder::new().spawn(move || {
        thread::sleep(SHOWN_AFTER);
        loop {
            match shared.lock() {
                Ok(mut line) if !line.is_over => line.update(start.elapsed()),
                _ => return,
            }
            thread::sleep(TICK);
        }
    });
    line
}

impl Line {
    fn update(&mut self, elapsed: Duration) {
        self.hide();
        self.text = format!("reading for {} s, {} files done", elapsed.as_secs(), self.files);
        // A line that wraps could not be cleared.
        let (_, columns) = Term::stderr().size();
        self.text.truncate(usize::from(columns).saturating_sub(1));
        self.show();
    }

    fn show(&self) {
        let _ = Term::stderr().write_str(&self.text);
    }

    fn hide(&self) {
        if !self.text.is_empty() {
            let _ = Term::stderr().clear_line();
        }
    }
}
