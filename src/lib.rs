//! Tells a debugger, profiler or build tool exactly what machine a piece of code is for.

#![no_std]

extern crate alloc;

mod spec;
mod tables;

pub use spec::*;
pub use tables::{AmdGpu, ByteOrder, Core, InstructionEncoding, Machine};
