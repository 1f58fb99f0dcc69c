//! Everything that reaches the terminal, and the exit status.

mod escape;
mod failures;
mod jobs;
mod progress;
mod table;

use std::fmt::{Display, Write as _};
use std::io::{self, IsTerminal, Write};

use anstyle::{AnsiColor, Style};
use serde::Serialize;

pub use escape::{escape, to_json};
pub use failures::{Subject, advice};
use progress::Progress;

use crate::parallel::Sink;

/// Large enough to make few calls to the system, and small enough to stay in the processor's cache.
pub const FLUSH_AT: usize = 56 << 10;
/// With room for a line that crosses [`FLUSH_AT`], so that a buffer seldom grows.
pub const BUFFER_SIZE: usize = FLUSH_AT + (8 << 10);

pub const STRONG: Style = Style::new().bold();
pub const GOOD: Style = AnsiColor::Green.on_default().bold();
pub const DOUBTFUL: Style = AnsiColor::Yellow.on_default().bold();
pub const BAD: Style = AnsiColor::Red.on_default().bold();

/// The exit status. The worst so far is kept.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Status {
    Yes = 0,
    No = 1,
    Error = 2,
}

pub struct Output<'a> {
    pub is_json: bool,
    is_coloured: bool,
    is_output_on_terminal: bool,
    are_remarks_on_terminal: bool,
    pending: String,
    /// Whether `pending` is for standard error. Only one stream has text waiting, so the two stay in order.
    holds_remarks: bool,
    status: Status,
    progress: Progress,
    /// Where a job on another thread sends its text, with whether that is remarks.
    relay: Option<&'a mut Sink<'a, (bool, String)>>,
}

impl Output<'_> {
    pub fn new(is_json: bool) -> Self {
        Self {
            is_json,
            is_coloured: anstream::AutoStream::choice(&io::stdout()) != anstream::ColorChoice::Never,
            is_output_on_terminal: io::stdout().is_terminal(),
            are_remarks_on_terminal: io::stderr().is_terminal(),
            pending: String::new(),
            holds_remarks: false,
            status: Status::Yes,
            progress: Progress::default(),
            relay: None,
        }
    }

    pub fn status(&self) -> Status {
        self.status
    }

    pub fn worsen(&mut self, status: Status) {
        self.status = self.status.max(status);
    }

    pub fn paint(&self, style: Style, text: impl Display) -> String {
        if self.is_coloured { format!("{style}{text}{style:#}") } else { text.to_string() }
    }

    /// Text from outside must have been through [`escape`].
    pub fn line(&mut self, line: impl Display) -> io::Result<()> {
        self.write(false, format_args!("{line}\n"))
    }

    /// [`Self::line`] for many lines, each with its end.
    pub fn lines(&mut self, lines: String) -> io::Result<()> {
        self.pass_on(false, lines)
    }

    /// A message on standard error, which keeps its place among the results.
    pub fn remark(&mut self, message: impl Display) -> io::Result<()> {
        self.write(true, format_args!("archwise: {}\n", escape(&message.to_string())))
    }

    fn write(&mut self, is_remark: bool, text: impl Display) -> io::Result<()> {
        self.turn_to(is_remark)?;
        write!(self.pending, "{text}").map_err(io::Error::other)?;
        self.flush_if_due()
    }

    /// [`Self::write`] without a copy, if nothing waits before the text.
    fn pass_on(&mut self, is_remark: bool, text: String) -> io::Result<()> {
        self.turn_to(is_remark)?;
        if self.pending.is_empty() {
            self.pending = text;
        } else {
            self.pending += &text;
        }
        self.flush_if_due()
    }

    fn turn_to(&mut self, remarks: bool) -> io::Result<()> {
        if remarks != self.holds_remarks {
            self.flush()?;
            self.holds_remarks = remarks;
        }
        Ok(())
    }

    fn flush_if_due(&mut self) -> io::Result<()> {
        let is_on_terminal = if self.holds_remarks { self.are_remarks_on_terminal } else { self.is_output_on_terminal };
        if is_on_terminal || self.pending.len() >= FLUSH_AT { self.flush() } else { Ok(()) }
    }

    pub fn json(&mut self, value: &impl Serialize) -> io::Result<()> {
        self.line(to_json(value)?)
    }

    pub fn flush(&mut self) -> io::Result<()> {
        if self.pending.is_empty() {
            return Ok(());
        }
        if let Some(relay) = &mut self.relay {
            let text = std::mem::replace(&mut self.pending, String::with_capacity(BUFFER_SIZE));
            let is_heard = relay((self.holds_remarks, text)).is_continue();
            return if is_heard { Ok(()) } else { Err(io::ErrorKind::BrokenPipe.into()) };
        }
        let bytes = self.pending.as_bytes();
        let result = self.progress.above(|| match self.holds_remarks {
            // With no reader left there is no point in going on. Other failures have nowhere to be reported.
            true => io::stderr().write_all(bytes).or_else(|it| if is_closed(&it) { Err(it) } else { Ok(()) }),
            false => io::stdout().write_all(bytes).and_then(|()| io::stdout().flush()),
        });
        self.pending.clear();
        result
    }

    pub fn count_files(&mut self, count: usize) {
        if self.are_remarks_on_terminal {
            self.progress.count_files(count);
        }
    }
}

pub fn is_closed(error: &io::Error) -> bool {
    error.kind() == io::ErrorKind::BrokenPipe
}
