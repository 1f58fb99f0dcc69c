//! Other tools' names and types for an architecture.

mod gdb;
mod lexicon;
mod llvm;
#[cfg(feature = "object")]
mod object;
#[cfg(feature = "serde")]
mod serde;
mod stub;
mod systems;

pub use llvm::LlvmTarget;

use super::error::error;
use super::triple::environment::{AbiName, Parts};
use crate::{ArchSpec, Error, Field};

impl ArchSpec {
    /// The same 64-bit core with 4-byte addresses.
    pub(super) fn narrowed(self) -> Result<Self, Error> {
        let libc = self.environment().and_then(|environment| environment.parts()?.libc);
        let abi = AbiName::narrowing(self.machine());
        match abi.and_then(|_| Parts { libc, abi }.environment()) {
            Some(environment) => self.with_environment(environment),
            None => Err(error!(Conflict, Field::AddressSize, "{self} has no form with 4-byte addresses")),
        }
    }
}
