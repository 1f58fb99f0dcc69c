//! Initial registers against the ones that compiled code reads before it writes them.

use std::collections::BTreeSet;

use archwise::amdgpu::{
    InitialRegister, Kernel,
    WaveInput::{self, *},
};
use pretty_assertions::assert_eq;

use crate::{KERNEL_TARGETS, Work};

const POINTER: (&str, &str, &str) = ("ptr addrspace(4)", "s_mov_b64 s[80:81], $0", "s");
const WIDE: (&str, &str, &str) = ("i64", "s_mov_b64 s[80:81], $0", "s");
const SCALAR: (&str, &str, &str) = ("i32", "s_mov_b32 s80, $0", "s");
const VECTOR: (&str, &str, &str) = ("i32", "v_mov_b32 v20, $0", "v");

/// Each input, its intrinsic, and the type, instruction and constraint that consume it.
const INPUTS: [(WaveInput, &str, (&str, &str, &str)); 10] = [
    (DispatchPtr, "dispatch.ptr", POINTER),
    (QueuePtr, "queue.ptr", POINTER),
    (KernargSegmentPtr, "kernarg.segment.ptr", POINTER),
    (DispatchId, "dispatch.id", WIDE),
    (WorkgroupIdX, "workgroup.id.x", SCALAR),
    (WorkgroupIdY, "workgroup.id.y", SCALAR),
    (WorkgroupIdZ, "workgroup.id.z", SCALAR),
    (WorkitemIdX, "workitem.id.x", VECTOR),
    (WorkitemIdY, "workitem.id.y", VECTOR),
    (WorkitemIdZ, "workitem.id.z", VECTOR),
];

/// A kernel named after each input, one that uses scratch memory, and one with a preloaded argument.
fn source() -> String {
    let kernel = |(input, intrinsic, (kind, instruction, constraint))| {
        format!(
            "define amdgpu_kernel void @{input}(i32 %unused) {{
               %value = call {kind} @llvm.amdgcn.{intrinsic}()
               call void asm sideeffect \"{instruction}\", \"{constraint}\"({kind} %value)
               ret void
             }}\n"
        )
    };
    let others = "define amdgpu_kernel void @scratch() {
                    %slot = alloca i32, addrspace(5)
                    store volatile i32 1, ptr addrspace(5) %slot
                    ret void
                  }
                  define amdgpu_kernel void @preload(i64 inreg %value) {
                    call void asm sideeffect \"s_mov_b64 s[80:81], $0\", \"s\"(i64 %value)
                    ret void
                  }";
    INPUTS.map(kernel).concat() + others
}

/// `s4` and `s5` for `s[4:5]`; nothing for an operand that is no register.
fn registers_in(operand: &str) -> Vec<String> {
    let (file, numbers) = operand.split_at(operand.find(|c: char| !c.is_ascii_lowercase()).unwrap_or(0));
    let numbers: Vec<u32> = numbers.trim_matches(['[', ']']).split(':').flat_map(str::parse).collect();
    match (file, numbers.first().zip(numbers.last())) {
        ("s" | "v" | "ttmp", Some((first, last))) => (*first..=*last).map(|number| format!("{file}{number}")).collect(),
        _ => Vec::new(),
    }
}

/// The kernel's code from its first instruction on, and the registers that it reads before writing them.
fn live_in(work: &Work, kernel: &Kernel) -> (String, BTreeSet<String>) {
    let (start, end) = (kernel.first_instruction(), kernel.entry() + kernel.code_size());
    let code = work.run(&format!("llvm-objdump -d --start-address={start} --stop-address={end} k.co"));
    let (mut read, mut written) = (BTreeSet::new(), BTreeSet::new());
    for line in code.lines().filter_map(|line| line.strip_prefix('\t')?.split("//").next()) {
        let mut words = line.split([' ', ',']).filter(|word| !word.is_empty());
        let has_result =
            words.next().is_some_and(|name| !["store", "cmp", "setreg"].iter().any(|word| name.contains(word)));
        let result = if has_result { words.next() } else { None };
        read.extend(words.flat_map(registers_in).filter(|register| !written.contains(register)));
        written.extend(result.into_iter().flat_map(registers_in));
    }
    (code, read)
}

fn names(register: InitialRegister) -> Vec<String> {
    register.numbers().map(|number| format!("{}{number}", register.file())).collect()
}

#[test]
fn each_input_is_where_the_code_reads_it() {
    let work = Work::new();
    work.write("all.ll", source());
    for (cpu, flags) in KERNEL_TARGETS {
        let target = format!("-mtriple=amdgcn-amd-amdhsa -mcpu={cpu} -mattr={}", flags.replace("-m", "+"));
        // The attributor turns off the inputs that a kernel does not use, which moves the rest.
        work.run(&format!("opt {target} -passes=amdgpu-attributor -S all.ll -o needed.ll"));
        for input in ["all.ll", "needed.ll"] {
            work.run(&format!("llc {target} -filetype=obj {input} -o k.o"));
            work.run("ld.lld -shared k.o -o k.co");
            let code = work.code_object("k.co");
            let ours = |kernel: &Kernel, inputs: &[WaveInput]| -> BTreeSet<_> {
                inputs.iter().filter_map(|input| kernel.initial_register(*input)).flat_map(names).collect()
            };
            let set_up = [PrivateSegmentBuffer, FlatScratchInit, PrivateSegmentWavefrontOffset];
            for (wanted, ..) in INPUTS {
                let kernel = code.kernel(&wanted.to_string()).unwrap();
                let (text, mut read) = live_in(&work, kernel);
                // gfx125x adds the position in its cluster from ttmp6, and older processors may set up flat scratch.
                read.retain(|name| name != "ttmp6" && !ours(kernel, &set_up).contains(name));
                assert_eq!(read, ours(kernel, &[wanted]), "{cpu} {input}: {text}");
                let shift = kernel.initial_register(wanted).unwrap().bits().map_or(0, |bits| bits.start);
                let is_shifted =
                    |by: u32| text.contains(&format!("v0, {by}, 10")) || text.contains(&format!("ttmp7, {by} "));
                assert_eq!(
                    [10, 16, 20].into_iter().find(|by| is_shifted(*by)).unwrap_or(0),
                    shift,
                    "{cpu} {input}: {text}"
                );
            }

            let scratch = code.kernel("scratch").unwrap();
            let (text, read) = live_in(&work, scratch);
            let needed = ours(scratch, &[PrivateSegmentBuffer, PrivateSegmentWavefrontOffset]);
            assert!(read.is_superset(&needed) && read.is_subset(&ours(scratch, &set_up)), "{cpu} {input}: {text}");

            let preload = code.kernel("preload").unwrap();
            let (text, read) = live_in(&work, preload);
            let can_preload = matches!(cpu, "gfx90a" | "gfx942" | "gfx950" | "gfx1250");
            let expected = ours(preload, &[if can_preload { KernargPreload } else { KernargSegmentPtr }]);
            assert_eq!(&read - &ours(preload, &set_up), expected, "{cpu} {input}: {text}");
        }
    }
}
