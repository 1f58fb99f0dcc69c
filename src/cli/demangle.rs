//! C++ names, with bounds on output and time: a name of 100 bytes can stand for gigabytes, or take days to parse.

use std::time::{Duration, Instant};
use std::{fmt, sync::mpsc, thread};

use archwise::amdgpu::Kernel;
use cpp_demangle::{BorrowedSymbol, DemangleOptions};

const MAX_GROWTH: usize = 256;
/// The default of 2 MiB is too little for cpp_demangle's own limit on recursion.
const STACK_SIZE: usize = 32 << 20;
const SPARE_TIME: Duration = Duration::from_secs(1);
/// About a hundred times what real names take.
const TIME_PER_BYTE: Duration = Duration::from_micros(10);

/// cpp_demangle backtracks and cannot be interrupted, so it runs on a thread that can be left behind.
pub struct Demangler {
    /// `None` once it has given up.
    time_left: Option<Duration>,
}

impl Demangler {
    pub fn new() -> Self {
        Self { time_left: Some(SPARE_TIME) }
    }

    pub fn has_given_up(&self) -> bool {
        self.time_left.is_none()
    }

    /// Each kernel's name as C++ would write it, else as it is.
    pub fn names(&mut self, kernels: &[Kernel]) -> Vec<String> {
        let mangled = || kernels.iter().map(|kernel| kernel.name().to_owned()).collect::<Vec<_>>();
        let Some(time_left) = self.time_left.take() else { return mangled() };
        let (names, started) = (mangled(), Instant::now());
        let allowed = time_left + TIME_PER_BYTE.mul_f64(names.iter().map(String::len).sum::<usize>() as f64);
        let (sender, receiver) = mpsc::channel();
        // If no thread starts, the sender is dropped and the wait ends at once.
        let _ = thread::Builder::new()
            .stack_size(STACK_SIZE)
            .spawn(move || sender.send(names.into_iter().map(|name| demangle(&name).unwrap_or(name)).collect()));
        let Ok(names) = receiver.recv_timeout(allowed) else { return mangled() };
        self.time_left = Some(allowed.saturating_sub(started.elapsed()));
        names
    }
}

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

fn demangle(name: &str) -> Option<String> {
    // Without the prefix, a C name such as `f` would be read as the type `float`.
    let symbol = BorrowedSymbol::new(name.starts_with("_Z").then_some(name.as_bytes())?).ok()?;
    let mut out = Bounded { text: String::new(), limit: name.len().saturating_mul(MAX_GROWTH) };
    symbol.structured_demangle(&mut out, &DemangleOptions::new().no_return_type()).ok()?;
    Some(out.text)
}
