//! The command on a job, and on ten times that job.

use std::{fs, path::Path};

use crate::support::build::{archive, hip_bundle, hip_library};
use crate::support::{Run, archwise, fixture, llvm};
use crate::timer::Timer;

fn bundles(path: &Path, count: usize) {
    fs::write(path, hip_library(hip_bundle(&["gfx900", "gfx1030"], &[1; 100]).repeat(count))).unwrap();
}

fn kernels(path: &Path, count: usize) {
    let source: String =
        (0..count).map(|index| format!("define amdgpu_kernel void @k{index}(i32 %a) {{ ret void }}\n")).collect();
    let mut compile = llvm("llc");
    compile.args(["-mtriple=amdgcn-amd-amdhsa", "-mcpu=gfx942", "-O0", "-filetype=obj", "-o"]).arg(path);
    Run::with_input(&mut compile, source).success();
}

fn members(path: &Path, count: usize) {
    fs::write(path, archive(std::iter::repeat_n(("a.o/", &*fixture("cpu/avr.o")), count))).unwrap();
}

fn files(path: &Path, count: usize) {
    let object = fixture("cpu/avr.o");
    for index in 0..count {
        let folder = path.join((index / 100).to_string());
        fs::create_dir_all(&folder).and_then(|()| fs::write(folder.join(index.to_string()), &object)).unwrap();
    }
}

pub fn run(timer: &mut Timer) {
    let mut scale = |things: &str, make: fn(&Path, usize), count: usize, command: &str| {
        let work = format!("ten times the {things}");
        if timer.wants(&work) {
            let [small, large] = [count, 10 * count].map(|count| {
                let path = timer.folder.join(format!("{count} {things}"));
                make(&path, count);
                timer.program(&work, &count.to_string(), archwise(command.split(' ')).arg(path))
            });
            timer.row(&work, &small, &large);
        }
    };
    scale("bundles", bundles, 10_000, "check --device gfx1030");
    scale("kernels", kernels, 2_000, "kernels");
    scale("archive members", members, 10_000, "show");
    scale("files in a tree", files, 2_000, "show");
}
