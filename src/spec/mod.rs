//! `ArchSpec`, and everything that needs no file.

mod arch_spec;
mod debugging;
mod derive;
pub(crate) mod elf;
pub(crate) mod error;
mod formats;
pub(crate) mod gpu;
mod matching;
mod merge;
mod names;
pub(crate) mod triple;

pub use arch_spec::ArchSpec;
pub use debugging::Trap;
pub use elf::ElfClass;
pub use error::{Error, ErrorKind, Field};
pub use gpu::{CodeKind, Device, GpuModel, GpuTarget, RunsOn, Sm, SmSuffix};
pub use matching::{Comparison, Match};
pub use names::LlvmTarget;
pub use triple::{Environment, ObjectFormat, Os, UnlistedName, Vendor, Version};
