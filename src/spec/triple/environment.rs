//! An environment as two separate facts: a C library and an ABI.

use super::Environment;
use crate::Machine;

#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Libc {
    Gnu,
    Musl,
    Uclibc,
    Newlib,
    Bionic,
    Ohos,
    Mlibc,
}

/// Each machine has its own few, so one of them is all that an environment states.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum AbiName {
    Eabi,
    EabiHf,
    X32,
    Ilp32,
    N32,
    O32,
    N64,
    Spe,
    F32,
    F64,
    Sf,
}

impl AbiName {
    /// Whether it gives a 64-bit core of `machine` 4-byte addresses.
    pub fn narrows(self, machine: Machine) -> bool {
        matches!(
            (self, machine),
            (Self::X32, Machine::X86_64) | (Self::Ilp32, Machine::Aarch64) | (Self::N32 | Self::O32, Machine::Mips)
        )
    }

    /// The usual ABI with 4-byte addresses on a 64-bit core of `machine`.
    pub fn narrowing(machine: Machine) -> Option<Self> {
        [Self::X32, Self::Ilp32, Self::N32].into_iter().find(|abi| abi.narrows(machine))
    }
}

#[derive(Clone, Copy, Default, PartialEq, Eq)]
pub(crate) struct Parts {
    pub libc: Option<Libc>,
    pub abi: Option<AbiName>,
}

impl Parts {
    /// Both together, unless two stated facts clash.
    pub fn join(self, other: Self) -> Option<Self> {
        let agree = self.libc.zip(other.libc).is_none_or(|(a, b)| a == b)
            && self.abi.zip(other.abi).is_none_or(|(a, b)| a == b);
        agree.then_some(Self { libc: self.libc.or(other.libc), abi: self.abi.or(other.abi) })
    }

    pub fn environment(self) -> Option<Environment> {
        // `android` and `androideabi` say the same, and LLVM prefers the shorter.
        Environment::all().filter(|listed| listed.parts() == Some(self)).min_by_key(|listed| listed.name().len())
    }
}

impl Environment {
    /// `None` for an environment that is not made of these facts, such as `msvc` or `simulator`.
    pub(crate) fn parts(&self) -> Option<Parts> {
        use {AbiName as A, Libc as L};
        let (libc, abi) = match self {
            Self::Unknown => (None, None),
            Self::Eabi => (None, Some(A::Eabi)),
            Self::EabiHf => (None, Some(A::EabiHf)),
            Self::X32 => (None, Some(A::X32)),
            Self::Ilp32 => (None, Some(A::Ilp32)),
            Self::AbiN32 => (None, Some(A::N32)),
            Self::AbiO32 => (None, Some(A::O32)),
            Self::Gnu | Self::GnuT64 => (Some(L::Gnu), None),
            Self::GnuEabi | Self::GnuEabiT64 => (Some(L::Gnu), Some(A::Eabi)),
            Self::GnuEabiHf | Self::GnuEabiHfT64 => (Some(L::Gnu), Some(A::EabiHf)),
            Self::GnuX32 => (Some(L::Gnu), Some(A::X32)),
            Self::GnuIlp32 => (Some(L::Gnu), Some(A::Ilp32)),
            Self::GnuAbiN32 => (Some(L::Gnu), Some(A::N32)),
            Self::GnuAbiO32 => (Some(L::Gnu), Some(A::O32)),
            Self::GnuAbi64 => (Some(L::Gnu), Some(A::N64)),
            Self::GnuSpe => (Some(L::Gnu), Some(A::Spe)),
            Self::GnuF32 => (Some(L::Gnu), Some(A::F32)),
            Self::GnuF64 => (Some(L::Gnu), Some(A::F64)),
            Self::GnuSf => (Some(L::Gnu), Some(A::Sf)),
            Self::Musl => (Some(L::Musl), None),
            Self::MuslEabi => (Some(L::Musl), Some(A::Eabi)),
            Self::MuslEabiHf => (Some(L::Musl), Some(A::EabiHf)),
            Self::MuslX32 => (Some(L::Musl), Some(A::X32)),
            Self::MuslIlp32 => (Some(L::Musl), Some(A::Ilp32)),
            Self::MuslAbiN32 => (Some(L::Musl), Some(A::N32)),
            Self::MuslAbiO32 => (Some(L::Musl), Some(A::O32)),
            Self::MuslAbi64 => (Some(L::Musl), Some(A::N64)),
            Self::MuslSpe => (Some(L::Musl), Some(A::Spe)),
            Self::MuslF32 => (Some(L::Musl), Some(A::F32)),
            Self::MuslSf => (Some(L::Musl), Some(A::Sf)),
            Self::Uclibc => (Some(L::Uclibc), None),
            Self::UclibcEabi => (Some(L::Uclibc), Some(A::Eabi)),
            Self::UclibcEabiHf => (Some(L::Uclibc), Some(A::EabiHf)),
            Self::Newlib => (Some(L::Newlib), None),
            Self::NewlibEabiHf => (Some(L::Newlib), Some(A::EabiHf)),
            // Android and OpenHarmony on Arm always pass floats in integer registers.
            Self::Android | Self::AndroidEabi => (Some(L::Bionic), Some(A::Eabi)),
            Self::Ohos => (Some(L::Ohos), Some(A::Eabi)),
            Self::Mlibc => (Some(L::Mlibc), None),
            _ => return None,
        };
        Some(Parts { libc, abi })
    }

    pub(crate) fn abi(&self) -> Option<AbiName> {
        self.parts()?.abi
    }
}
