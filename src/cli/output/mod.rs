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

pub use escape::{escape, escape_json};
pub use failures::{Subject, advice};
use progress::Progress;

use crate::parallel::Sink;

const FLUSH_AT: usize = 32 << 10;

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

    /// A message on standard error, which keeps its place among the results.
    pub fn remark(&mut self, message: impl Display) -> io::Result<()> {
        self.write(true, format_args!("archwise: {}\n", escape(&message.to_string())))
    }

    fn write(&mut self, is_remark: bool, text: impl Display) -> io::Result<()> {
        if is_remark != self.holds_remarks {
            self.flush()?;
            self.holds_remarks = is_remark;
        }
        write!(self.pending, "{text}").map_err(io::Error::other)?;
        let is_on_terminal = if is_remark { self.are_remarks_on_terminal } else { self.is_output_on_terminal };
        if is_on_terminal || self.pending.len() >= FLUSH_AT { self.flush() } else { Ok(()) }
    }

    pub fn json(&mut self, value: &impl Serialize) -> io::Result<()> {
        self.line(escape_json(&serde_json::to_string(value)?))
    }

    pub fn flush(&mut self) -> io::Result<()> {
        if self.pending.is_empty() {
            return Ok(());
        }
        if let Some(relay) = &mut self.relay {
            let is_heard = relay((self.holds_remarks, std::mem::take(&mut self.pending))).is_continue();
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
            self.progress.count_files(count as u64);
        }
    }
}

pub fn is_closed(error: &io::Error) -> bool {
    error.kind() == io::ErrorKind::BrokenPipe
}
