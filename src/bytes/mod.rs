//! Where bytes come from, and how much of them may be read. Nothing here knows a format.

mod blocks;
#[cfg(feature = "offload")]
pub(crate) mod codec;
mod error;
mod fields;
mod holes;
#[cfg(feature = "packages")]
mod joined;
mod limits;
mod location;
mod region;
mod source;
#[cfg(feature = "packages")]
pub(crate) mod sparse;
#[cfg(feature = "offload")]
pub(crate) mod spool;
#[cfg(feature = "offload")]
mod unpack;
mod work;

pub use error::{Error, ErrorKind};
pub(crate) use error::{Result, fault, malformed};
pub(crate) use fields::{Fields, tail, until_nul};
pub(crate) use holes::WithHoles;
pub use limits::Limit;
pub(crate) use limits::Limits;
pub use location::Location;
pub(crate) use location::{Holder, Step, StepKind};
pub(crate) use region::{Input, Region};
#[cfg(feature = "offload")]
pub(crate) use region::{budget_for, over_budget};
pub use source::{Source, Window};
#[cfg(feature = "offload")]
pub(crate) use unpack::Packing;
pub(crate) use work::Meter;
