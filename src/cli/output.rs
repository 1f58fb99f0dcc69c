//! Everything that reaches the terminal, and the exit status.

use std::borrow::Cow;
use std::fmt::{Display, Write as _};
use std::io::{self, IsTerminal, Write};
use std::time::{Duration, Instant};

use anstyle::{AnsiColor, Style};
use indicatif::ProgressBar;
use serde::Serialize;
use serde_json::json;

const FLUSH_AT: usize = 32 << 10;
/// A short walk should not flicker.
const PROGRESS_AFTER: Duration = Duration::from_millis(500);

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

/// What a failure is about, which is also its JSON key.
#[derive(Clone, Copy)]
pub enum Subject<'a> {
    Path(&'a str),
    Input(&'a str),
}

pub struct Output {
    pub is_json: bool,
    is_coloured: bool,
    is_terminal: bool,
    pending: String,
    status: Status,
    started: Instant,
    progress: Option<ProgressBar>,
}

impl Output {
    pub fn new(is_json: bool) -> Self {
        Self {
            is_json,
            is_coloured: anstream::AutoStream::choice(&io::stdout()) != anstream::ColorChoice::Never,
            is_terminal: io::stdout().is_terminal(),
            pending: String::new(),
            status: Status::Yes,
            started: Instant::now(),
            progress: None,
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
        writeln!(self.pending, "{line}").map_err(io::Error::other)?;
        if self.is_terminal || self.pending.len() >= FLUSH_AT { self.flush() } else { Ok(()) }
    }

    pub fn json(&mut self, value: &impl Serialize) -> io::Result<()> {
        let line = serde_json::to_string(value)?;
        // JSON lets some controls through that a terminal would obey.
        self.line(replace_controls(&line, |control| format!("\\u{:04x}", u32::from(control))))
    }

    /// Aligned columns, with every cell escaped. A column that holds only numbers is aligned to the right.
    pub fn table<const N: usize>(
        &mut self,
        indent: &str,
        heading: Option<[&str; N]>,
        rows: &[[String; N]],
    ) -> io::Result<()> {
        let heading = heading.map(|names| names.map(String::from));
        let all = || heading.iter().chain(rows);
        let widths: [usize; N] = std::array::from_fn(|column| match column + 1 == N {
            true => 0,
            false => all().map(|row| escape(&row[column]).chars().count()).max().unwrap_or(0),
        });
        let is_number = |cell: &str| cell.is_empty() || cell.starts_with(|c: char| c.is_ascii_digit());
        let is_numeric: [bool; N] = std::array::from_fn(|column| rows.iter().all(|row| is_number(&row[column])));
        for (index, row) in all().enumerate() {
            let mut line = indent.to_owned();
            for (column, cell) in row.iter().enumerate().filter(|(column, _)| widths[*column] != 0 || column + 1 == N) {
                let cell = escape(cell);
                let padding = " ".repeat(widths[column].saturating_sub(cell.chars().count()));
                line.extend(if is_numeric[column] { [&*padding, &cell, "  "] } else { [&*cell, &padding, "  "] });
            }
            let style = if index == 0 && heading.is_some() { STRONG } else { Style::new() };
            self.line(self.paint(style, line.trim_end()))?;
        }
        Ok(())
    }

    pub fn flush(&mut self) -> io::Result<()> {
        let result =
            self.above_progress(|| io::stdout().write_all(self.pending.as_bytes()).and_then(|()| io::stdout().flush()));
        self.pending.clear();
        result
    }

    /// A message on standard error, where a failure to write has nowhere left to be reported.
    pub fn warn(&self, message: impl Display) {
        let _ = self.above_progress(|| writeln!(io::stderr(), "archwise: {}", escape(&message.to_string())));
    }

    /// A remark that keeps its place among the results.
    pub fn remark(&mut self, message: impl Display) -> io::Result<()> {
        self.flush()?;
        self.warn(message);
        Ok(())
    }

    /// Reports one input's failure in its place, with the status that it earns.
    pub fn refuse(&mut self, status: Status, subject: Subject<'_>, error: impl Display) -> io::Result<()> {
        self.worsen(status);
        match (self.is_json, subject) {
            (true, Subject::Path(path)) => self.json(&json!({"path": path, "error": error.to_string()})),
            (true, Subject::Input(input)) => self.json(&json!({"input": input, "error": error.to_string()})),
            (false, Subject::Path("") | Subject::Input("")) => self.remark(error),
            (false, Subject::Path(name)) => self.remark(format_args!("{name}: {error}")),
            (false, Subject::Input(text)) => self.remark(format_args!("{text:.80}: {error}")),
        }
    }

    pub fn fail(&mut self, subject: Subject<'_>, error: impl Display) -> io::Result<()> {
        self.refuse(Status::Error, subject, error)
    }

    /// Shows how far a walk is. indicatif draws only on a terminal.
    pub fn progress(&mut self, files: u64) {
        if self.started.elapsed() >= PROGRESS_AFTER {
            self.progress.get_or_insert_with(ProgressBar::new_spinner).set_message(format!("{files} files read"));
        }
    }

    pub fn end_progress(&mut self) {
        self.progress.take().inspect(|bar| bar.finish_and_clear());
    }

    fn above_progress<T>(&self, write: impl FnOnce() -> T) -> T {
        match &self.progress {
            Some(bar) => bar.suspend(write),
            None => write(),
        }
    }
}

/// Text that cannot move the cursor or reorder its line.
pub fn escape(text: &str) -> Cow<'_, str> {
    replace_controls(text, |control| control.escape_default().collect())
}

fn replace_controls(text: &str, spell: impl Fn(char) -> String) -> Cow<'_, str> {
    let is_control = |c: char| c.is_control() || matches!(c, '\u{2028}'..='\u{202e}' | '\u{2066}'..='\u{2069}');
    // No early exit, so that the compiler tests many bytes at once.
    if text.bytes().fold(true, |is_plain, byte| is_plain & matches!(byte, b' '..=b'~')) {
        return Cow::Borrowed(text);
    }
    text.chars().map(|c| if is_control(c) { spell(c) } else { c.into() }).collect()
}
