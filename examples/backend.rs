//! A debugger back end's first steps: learn the target from a stub, merge that with the executable, and
//! say whether a module fits.
//!
//! ```sh
//! qemu-riscv64 -g 1234 ./program &
//! cargo run --example backend -- 1234 ./program libplugin.so
//! ```

use std::error::Error;
use std::io::{BufRead, BufReader, Read, Write};
use std::{env, fs::File, net::TcpStream, process::ExitCode, time::Duration};

use archwise::{ArchSpec, Image, read};

type Result<T> = std::result::Result<T, Box<dyn Error>>;

/// Just enough of the GDB remote protocol to ask questions.
struct Stub(BufReader<TcpStream>);

impl Stub {
    fn connect(port: u16) -> Result<Self> {
        let mut stream = TcpStream::connect(("127.0.0.1", port))?;
        stream.set_read_timeout(Some(Duration::from_secs(10)))?;
        stream.write_all(b"+")?;
        Ok(Self(BufReader::new(stream)))
    }

    fn ask(&mut self, question: &str) -> Result<String> {
        let checksum = question.bytes().fold(0, u8::wrapping_add);
        self.0.get_mut().write_all(format!("${question}#{checksum:02x}").as_bytes())?;
        let mut reply = Vec::new();
        self.0.skip_until(b'$')?;
        self.0.read_until(b'#', &mut reply)?;
        self.0.read_exact(&mut [0; 2])?;
        self.0.get_mut().write_all(b"+")?;
        Ok(String::from_utf8_lossy(&reply).trim_end_matches('#').into())
    }

    /// The `<architecture>` of its target description, if it has one.
    fn architecture(&mut self) -> Result<Option<String>> {
        let mut xml = String::new();
        loop {
            let reply = self.ask(&format!("qXfer:features:read:target.xml:{:x},400", xml.len()))?;
            xml += reply.get(1..).unwrap_or_default();
            let name = xml.split_once("<architecture>").and_then(|(_, rest)| rest.split_once('<'));
            if name.is_some() || !reply.starts_with('m') {
                return Ok(name.map(|(name, _)| name.into()));
            }
        }
    }

    /// What it says of the process, if anything. LLDB's stubs describe it, and others name only a CPU.
    fn target(&mut self, executable: &ArchSpec) -> Result<Option<ArchSpec>> {
        if let Ok(process) = ArchSpec::from_process_info(&self.ask("qProcessInfo")?) {
            return Ok(Some(process));
        }
        let Some(name) = self.architecture()? else { return Ok(None) };
        // GDB has one name for both byte orders.
        Ok(Some(ArchSpec::from_gdb_name(&name)?.with_byte_order(executable.byte_order())?))
    }
}

/// The slices of a file: one, unless it is a universal binary.
fn slices(path: &str) -> Result<Vec<ArchSpec>> {
    let images = read::images(&File::open(path).map_err(|error| format!("{path}: {error}"))?)?;
    let own: Vec<_> = images.iter().filter(|image| image.bundle_offset().is_none()).map(Image::spec).cloned().collect();
    if own.is_empty() { Err(format!("{path} holds no host code").into()) } else { Ok(own) }
}

fn slice_for<'a>(target: &ArchSpec, slices: &'a [ArchSpec]) -> &'a ArchSpec {
    &slices[target.best_slice(slices).unwrap_or(0)]
}

fn module_fits() -> Result<bool> {
    let [port, executable, module] = &env::args().skip(1).collect::<Vec<_>>()[..] else {
        return Err("usage: backend PORT EXECUTABLE MODULE".into());
    };
    let (executable, module) = (slices(executable)?, slices(module)?);
    let target = match Stub::connect(port.parse()?)?.target(&executable[0])? {
        Some(reported) => {
            println!("stub: {reported}");
            reported.merge(slice_for(&reported, &executable))?
        }
        None => executable[0].clone(),
    };
    println!("target: {target}");

    let module = slice_for(&target, &module);
    let fits = target.is_compatible_match(module);
    println!("module: {module} {}: {}", if fits { "fits" } else { "does not fit" }, target.compare(module));
    Ok(fits)
}

fn main() -> ExitCode {
    match module_fits() {
        Ok(fits) => u8::from(!fits).into(),
        Err(error) => {
            eprintln!("backend: {error}");
            2.into()
        }
    }
}
