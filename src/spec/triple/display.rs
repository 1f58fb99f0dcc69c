//! A spec as its triple.

use core::fmt::{self, Display};

use super::text::padded;
use crate::{ArchSpec, Vendor, Version};

/// Writes components in place, and holds back the dashes of empty ones until something follows.
struct Components<'a> {
    out: &'a mut dyn fmt::Write,
    dashes: usize,
}

impl Components<'_> {
    fn write(&mut self, name: Option<impl Display>, version: Option<Version>) -> fmt::Result {
        self.dashes += 1;
        let Some(name) = name else { return Ok(()) };
        write!(self.out, "{}{name}", &"----"[..core::mem::take(&mut self.dashes)])?;
        version.map_or(Ok(()), |version| write!(self.out, "{version}"))
    }
}

impl Display for ArchSpec {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        padded(f, |f| {
            f.write_str(self.arch.name())?;
            let mut components = Components { out: f, dashes: 0 };
            components.write(self.vendor(), None)?;
            components.write(self.os(), self.os_version)?;
            // As in LLVM, the object format takes the place of an omitted environment.
            if self.environment.is_some() || self.object_format.is_none() {
                components.write(self.environment(), self.environment_version)?;
            }
            if self.object_format.is_some() {
                components.write(self.object_format(), None)?;
            }
            components.write(self.gpu(), None)?;
            // `arm-none` would read back as the OS `none`.
            if self.vendor == Some(Vendor::NoVendor) && components.dashes == 3 {
                f.write_str("-")?;
            }
            Ok(())
        })
    }
}

impl fmt::Debug for ArchSpec {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "ArchSpec({self})")
    }
}
