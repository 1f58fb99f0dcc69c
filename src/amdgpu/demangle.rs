//! C++ names, with a bound on the output: a short mangled name can stand for gigabytes.

use std::{fmt, string::String};

use cpp_demangle::{BorrowedSymbol, DemangleOptions};

const MAX_GROWTH: usize = 256;

struct Bounded {
    text: String,
    limit: usize,
}

impl fmt::Write for Bounded {
    fn write_str(&mut self, more: &str) -> fmt::Result {
        if self.text.len() + more.len() > self.limit {
            return Err(fmt::Error);
        }
        self.text.write_str(more)
    }
}

pub(super) fn demangle(name: &str) -> Option<String> {
    // Without the prefix, a C name such as `f` would be read as the type `float`.
    let symbol = BorrowedSymbol::new(name.starts_with("_Z").then_some(name.as_bytes())?).ok()?;
    let mut out = Bounded { text: String::new(), limit: name.len().saturating_mul(MAX_GROWTH) };
    symbol.structured_demangle(&mut out, &DemangleOptions::new().no_return_type()).ok()?;
    Some(out.text)
}
