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
    is_shown: bool,
    is_over: bool,
}

impl Progress {
    pub fn count_files(&mut self, count: usize) {
        if let Ok(mut line) = self.line.get_or_insert_with(start_ticking).lock() {
            line.files += count;
        }
    }

    /// The line comes back with the next tick.
    pub fn above<T>(&self, write: impl FnOnce() -> T) -> T {
        let mut line = self.line.as_ref().and_then(|line| line.lock().ok());
        if let Some(line) = &mut line {
            line.hide();
        }
        write()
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
    let shared = line.clone();
    let _ = thread::Builder::new().spawn(move || {
        thread::sleep(SHOWN_AFTER);
        loop {
            match shared.lock() {
                Ok(mut line) if !line.is_over && !console::is_dumb() => line.show(start.elapsed()),
                _ => return,
            }
            thread::sleep(TICK);
        }
    });
    line
}

impl Line {
    fn show(&mut self, elapsed: Duration) {
        let (terminal, mut text) =
            (Term::stderr(), format!("reading for {} s, {} files done", elapsed.as_secs(), self.files));
        // A line that wraps could not be cleared.
        let (_, columns) = terminal.size();
        text.truncate(usize::from(columns).saturating_sub(1));
        self.hide();
        self.is_shown = terminal.write_str(&text).is_ok();
    }

    fn hide(&mut self) {
        if std::mem::take(&mut self.is_shown) {
            let _ = Term::stderr().clear_line();
        }
    }
}
