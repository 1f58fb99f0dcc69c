//! Keeps text from a file from acting on the terminal.

use std::{borrow::Cow, io};

use serde::Serialize;

/// Text that cannot move the cursor or reorder its line.
pub fn escape(text: &str) -> Cow<'_, str> {
    replace_controls(text, |control| control.escape_default().collect())
}

/// `value` as JSON that a terminal cannot take for commands. JSON itself lets some controls through.
pub fn to_json(value: &impl Serialize) -> io::Result<String> {
    // Growing a buffer can make one thread wait for another's allocator.
    const USUAL_LINE: usize = 1 << 10;
    let mut bytes = Vec::with_capacity(USUAL_LINE);
    serde_json::to_writer(&mut bytes, value)?;
    let json = String::from_utf8(bytes).map_err(io::Error::other)?;
    Ok(match replace_controls(&json, |control| format!("\\u{:04x}", u32::from(control))) {
        Cow::Borrowed(_) => json,
        Cow::Owned(escaped) => escaped,
    })
}

fn replace_controls(text: &str, spell: impl Fn(char) -> String) -> Cow<'_, str> {
    let is_control = |c: char| c.is_control() || matches!(c, '\u{2028}'..='\u{202e}' | '\u{2066}'..='\u{2069}');
    // No early exit, so that the compiler tests many bytes at once.
    if text.bytes().fold(true, |is_plain, byte| is_plain & matches!(byte, b' '..=b'~')) {
        return Cow::Borrowed(text);
    }
    text.chars().map(|c| if is_control(c) { spell(c) } else { c.into() }).collect()
}
