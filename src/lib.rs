//! Tells a debugger, profiler or build tool exactly what machine a piece of code is for.

#![no_std]

extern crate alloc;
#[cfg(feature = "read")]
extern crate std;

#[cfg(feature = "offload")]
pub mod offload;
#[cfg(feature = "read")]
pub mod read;
mod spec;
mod tables;

#[cfg(feature = "read")]
pub use read::{
    abi::{Abi, FloatAbi},
    image::Image,
};
pub use spec::*;
pub use tables::{AmdGpu, ByteOrder, Core, InstructionEncoding, Machine};
