//! The command on a terminal, which util-linux's `script` provides.

use std::io::{BufRead, BufReader};
use std::process::{Command, Stdio};

use crate::support::fixture_path;

/// ECMA-48's "erase in line", for all of the line.
const ERASE: &str = "\x1b[2K";

#[test]
fn a_long_job_keeps_its_progress_line_up_while_its_output_flows() {
    let line = format!(r#"exec "$ARCHWISE" --json {} >/dev/null"#, "cpu ".repeat(20_000));
    let mut script = Command::new("script");
    script.args(["--quiet", "--flush", "--command", &line, "/dev/null"]).current_dir(fixture_path(""));
    script.env("ARCHWISE", env!("CARGO_BIN_EXE_archwise")).env("TERM", "xterm").env("SHELL", "/bin/sh");
    let mut child = script.stdin(Stdio::piped()).stdout(Stdio::piped()).spawn().unwrap();
    let drawings = BufReader::new(child.stdout.take().unwrap()).split(b'\r').take(20);
    let drawings: Vec<_> = drawings.map(|bytes| String::from_utf8(bytes.unwrap()).unwrap()).collect();
    child.kill().unwrap();
    child.wait().unwrap();

    let texts: Vec<_> = drawings[1..].iter().map(|drawing| drawing.strip_prefix(ERASE).unwrap()).collect();
    assert!(texts.iter().all(|text| text.starts_with("reading for ") && text.ends_with(" files done")), "{texts:?}");
    // A tick brings a new count, so the same text twice was drawn again after some output.
    assert!(texts.windows(2).any(|pair| pair[0] == pair[1]), "{texts:?}");
}
