//! Many kernels, as a table for each file or as JSON.

use std::{io, rc::Rc};

use archwise::amdgpu::Kernel;

use super::kernel_details::{Origin, print_in_full, print_json};
use crate::output::{Output, escape};

const HEADING: [&str; 9] = ["GPU", "WAVE", "VGPRS", "SGPRS", "LDS", "SCRATCH", "KERNARG", "ENTRY", "NAME"];

/// Prints JSON as it comes. For people it keeps rows, to align them, and the first kernel in case it is the only one.
#[derive(Default)]
pub struct Listing {
    pub count: usize,
    first: Option<(Rc<Origin>, Kernel, String)>,
    tables: Vec<(String, Vec<[String; 9]>)>,
}

impl Listing {
    pub fn add(&mut self, origin: &Rc<Origin>, kernel: &Kernel, demangled: String, out: &mut Output) -> io::Result<()> {
        self.count += 1;
        if out.is_json {
            return print_json(origin, kernel, out);
        }
        self.first.get_or_insert_with(|| (origin.clone(), kernel.clone(), demangled.clone()));
        let count = |count: Option<u32>| count.map(|count| count.to_string()).unwrap_or_default();
        let row = [
            origin.gpu_cell(),
            kernel.wavefront_size().to_string(),
            count(kernel.vgpr_count()),
            count(kernel.sgpr_count()),
            kernel.group_segment_size().to_string(),
            kernel.private_segment_size().to_string(),
            kernel.kernarg_size().to_string(),
            format!("{:#x}", kernel.entry()),
            demangled,
        ];
        match self.tables.last_mut() {
            Some((path, rows)) if *path == origin.path => rows.push(row),
            _ => self.tables.push((origin.path.clone(), vec![row])),
        }
        Ok(())
    }

    pub fn finish(self, out: &mut Output) -> io::Result<()> {
        if let (1, Some((origin, only, demangled))) = (self.count, &self.first) {
            return print_in_full(origin, only, demangled, out);
        }
        for (path, rows) in &self.tables {
            if self.tables.len() > 1 {
                out.line(format_args!("{}:", escape(path)))?;
            }
            out.table("", Some(HEADING), rows)?;
        }
        Ok(())
    }
}
