// Generated from data/ by `ARCHWISE_REGENERATE=1 cargo test --test tables`.

use crate::tables::{ByteOrder, InstructionEncoding, Machine, TrapRow};

pub(crate) static TRAPS: &[TrapRow] = &[
    TrapRow { machine: Machine::X86, byte_order: None, gfx: &[], os: None, encoding: InstructionEncoding::Full, assembly: "int3", bytes: &[0xcc], pc_offset: Some(1) },
    TrapRow { machine: Machine::X86_64, byte_order: None, gfx: &[], os: None, encoding: InstructionEncoding::Full, assembly: "int3", bytes: &[0xcc], pc_offset: Some(1) },
    TrapRow { machine: Machine::Aarch64, byte_order: None, gfx: &[], os: None, encoding: InstructionEncoding::Full, assembly: "brk #0", bytes: &[0x00, 0x00, 0x20, 0xd4], pc_offset: Some(0) },
    TrapRow { machine: Machine::Aarch64, byte_order: None, gfx: &[], os: Some("windows"), encoding: InstructionEncoding::Full, assembly: "brk #0xf000", bytes: &[0x00, 0x00, 0x3e, 0xd4], pc_offset: Some(4) },
    TrapRow { machine: Machine::Arm, byte_order: Some(ByteOrder::Little), gfx: &[], os: None, encoding: InstructionEncoding::Full, assembly: "udf #16", bytes: &[0xf0, 0x01, 0xf0, 0xe7], pc_offset: Some(0) },
    TrapRow { machine: Machine::Arm, byte_order: Some(ByteOrder::Little), gfx: &[], os: Some("freebsd"), encoding: InstructionEncoding::Full, assembly: "udf #0xfdee", bytes: &[0xfe, 0xde, 0xff, 0xe7], pc_offset: Some(0) },
    TrapRow { machine: Machine::Arm, byte_order: Some(ByteOrder::Little), gfx: &[], os: Some("darwin"), encoding: InstructionEncoding::Full, assembly: "udf #0xfdee", bytes: &[0xfe, 0xde, 0xff, 0xe7], pc_offset: None },
    TrapRow { machine: Machine::Arm, byte_order: Some(ByteOrder::Little), gfx: &[], os: None, encoding: InstructionEncoding::Thumb, assembly: "udf #1", bytes: &[0x01, 0xde], pc_offset: Some(0) },
    TrapRow { machine: Machine::Arm, byte_order: Some(ByteOrder::Little), gfx: &[], os: Some("darwin"), encoding: InstructionEncoding::Thumb, assembly: "udf #0xfe", bytes: &[0xfe, 0xde], pc_offset: None },
    TrapRow { machine: Machine::Arm, byte_order: Some(ByteOrder::Little), gfx: &[], os: Some("windows"), encoding: InstructionEncoding::Thumb, assembly: "udf #0xfe", bytes: &[0xfe, 0xde], pc_offset: Some(2) },
    TrapRow { machine: Machine::Mips, byte_order: Some(ByteOrder::Big), gfx: &[], os: None, encoding: InstructionEncoding::Full, assembly: "break", bytes: &[0x00, 0x00, 0x00, 0x0d], pc_offset: Some(0) },
    TrapRow { machine: Machine::Mips, byte_order: Some(ByteOrder::Little), gfx: &[], os: None, encoding: InstructionEncoding::Full, assembly: "break", bytes: &[0x0d, 0x00, 0x00, 0x00], pc_offset: Some(0) },
    TrapRow { machine: Machine::PowerPc, byte_order: Some(ByteOrder::Big), gfx: &[], os: None, encoding: InstructionEncoding::Full, assembly: "trap", bytes: &[0x7f, 0xe0, 0x00, 0x08], pc_offset: Some(0) },
    TrapRow { machine: Machine::PowerPc, byte_order: Some(ByteOrder::Little), gfx: &[], os: None, encoding: InstructionEncoding::Full, assembly: "trap", bytes: &[0x08, 0x00, 0xe0, 0x7f], pc_offset: Some(0) },
    TrapRow { machine: Machine::RiscV, byte_order: None, gfx: &[], os: None, encoding: InstructionEncoding::Full, assembly: "ebreak", bytes: &[0x73, 0x00, 0x10, 0x00], pc_offset: Some(0) },
    TrapRow { machine: Machine::RiscV, byte_order: None, gfx: &[], os: None, encoding: InstructionEncoding::Compressed, assembly: "c.ebreak", bytes: &[0x02, 0x90], pc_offset: Some(0) },
    TrapRow { machine: Machine::LoongArch, byte_order: None, gfx: &[], os: None, encoding: InstructionEncoding::Full, assembly: "break 5", bytes: &[0x05, 0x00, 0x2a, 0x00], pc_offset: Some(0) },
    TrapRow { machine: Machine::S390, byte_order: None, gfx: &[], os: None, encoding: InstructionEncoding::Full, assembly: ".insn e,0x0001", bytes: &[0x00, 0x01], pc_offset: Some(2) },
    TrapRow { machine: Machine::Hexagon, byte_order: None, gfx: &[], os: None, encoding: InstructionEncoding::Full, assembly: "trap0(#0xdb)", bytes: &[0x0c, 0xdb, 0x00, 0x54], pc_offset: None },
    TrapRow { machine: Machine::Avr, byte_order: None, gfx: &[], os: None, encoding: InstructionEncoding::Full, assembly: "break", bytes: &[0x98, 0x95], pc_offset: None },
    TrapRow { machine: Machine::Msp430, byte_order: None, gfx: &[], os: None, encoding: InstructionEncoding::Full, assembly: "clr.b r3", bytes: &[0x43, 0x43], pc_offset: None },
    TrapRow { machine: Machine::Arc, byte_order: Some(ByteOrder::Little), gfx: &[], os: None, encoding: InstructionEncoding::Full, assembly: "brk_s", bytes: &[0xff, 0x7f], pc_offset: None },
    TrapRow { machine: Machine::Amdgcn, byte_order: None, gfx: &[6, 7, 8, 9, 10], os: None, encoding: InstructionEncoding::Full, assembly: "s_trap 1", bytes: &[0x01, 0x00, 0x92, 0xbf], pc_offset: Some(0) },
    TrapRow { machine: Machine::Amdgcn, byte_order: None, gfx: &[11, 12], os: None, encoding: InstructionEncoding::Full, assembly: "s_trap 1", bytes: &[0x01, 0x00, 0x90, 0xbf], pc_offset: Some(0) },
];
