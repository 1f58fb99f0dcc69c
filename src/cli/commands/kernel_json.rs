//! A kernel as a line of JSON. A library gives hundreds of megabytes of these, and most of that is keys, so the keys
//! are written as they stand. A derived serializer would search each one for characters to escape.

use std::io::{self, Write};
use std::ops::Range;

use archwise::amdgpu::{self, Argument, ArgumentKind, InitialRegister, RegisterFile};
use archwise::kernels::Kernel;
use serde::Serialize;

use super::kernel_details::Origin;
use crate::output::{BUFFER_SIZE, FLUSH_AT, Output, to_json};

/// Lines that wait to be printed.
#[derive(Default)]
pub struct JsonLines {
    bytes: Vec<u8>,
    pub count: usize,
    last_arguments: Option<Written<Argument>>,
    last_registers: Option<Written<InitialRegister>>,
}

/// Values, and where their keys are in the lines.
struct Written<T> {
    values: Vec<T>,
    keys: Range<usize>,
}

impl JsonLines {
    pub fn with_room() -> Self {
        Self { bytes: Vec::with_capacity(BUFFER_SIZE), ..Self::default() }
    }

    pub fn is_full(&self) -> bool {
        self.bytes.len() >= FLUSH_AT
    }

    pub fn print(self, out: &mut Output) -> io::Result<()> {
        out.lines(String::from_utf8(self.bytes).map_err(io::Error::other)?)
    }

    pub fn add(&mut self, origin: &Origin, kernel: &Kernel) -> io::Result<()> {
        self.count += 1;
        self.text(r#"{"name":"#, Some(kernel.name()))?;
        self.text(r#","path":"#, Some(&origin.path))?;
        self.list(r#","members":["#, &origin.members, "]", |line, member| line.text("", Some(member)))?;
        self.text(r#","uri":"#, origin.uri.as_deref())?;
        self.text(r#","gpu":"#, origin.gpu.as_deref())?;
        self.number(r#","entry":"#, kernel.entry())?;
        self.number(r#","code_size":"#, kernel.code_size())?;
        self.number(r#","register_count":"#, kernel.register_count())?;
        self.number(r#","kernarg_size":"#, kernel.kernarg_size())?;
        self.number(r#","group_segment_size":"#, kernel.group_segment_size())?;
        self.number(r#","private_segment_size":"#, kernel.private_segment_size())?;
        match kernel {
            Kernel::Amd(kernel) => self.amd_keys(kernel)?,
            _ => self.list(r#","args":["#, kernel.args(), "]", |line, it| {
                line.argument([None; 4], it.offset(), it.size(), it.is_hidden())
            })?,
        }
        self.raw("}\n");
        Ok(())
    }

    fn amd_keys(&mut self, kernel: &amdgpu::Kernel) -> io::Result<()> {
        self.keys_of(kernel.arguments(), |lines| &mut lines.last_arguments, Self::argument_keys)?;
        self.number(r#","descriptor_address":"#, kernel.descriptor_address())?;
        self.number(r#","wavefront_size":"#, kernel.wavefront_size())?;
        self.number(r#","vgpr_count":"#, kernel.vgpr_count())?;
        self.number(r#","sgpr_count":"#, kernel.sgpr_count())?;
        self.number(r#","agpr_count":"#, kernel.agpr_count())?;
        self.keys_of(&kernel.initial_registers(), |lines| &mut lines.last_registers, Self::register_keys)
    }

    /// Copies the keys from the line before if that has the same `values`, as the instances of a template mostly do.
    fn keys_of<T: Clone + PartialEq>(
        &mut self,
        values: &[T],
        last: impl Fn(&mut Self) -> &mut Option<Written<T>>,
        write: impl Fn(&mut Self, &[T]) -> io::Result<()>,
    ) -> io::Result<()> {
        if let Some(keys) = last(self).as_ref().filter(|it| it.values == values).map(|it| it.keys.clone()) {
            self.bytes.extend_from_within(keys);
            return Ok(());
        }
        let start = self.bytes.len();
        write(self, values)?;
        *last(self) = Some(Written { values: values.to_vec(), keys: start..self.bytes.len() });
        Ok(())
    }

    fn argument_keys(&mut self, arguments: &[Argument]) -> io::Result<()> {
        self.list(r#","args":["#, arguments, "]", |line, it| {
            let texts = [it.name(), it.type_name(), Some(it.value_kind()), it.address_space()];
            line.argument(texts, it.offset(), it.size(), it.kind() == ArgumentKind::Hidden)
        })
    }

    fn register_keys(&mut self, registers: &[InitialRegister]) -> io::Result<()> {
        let sgprs = registers.iter().filter(|register| register.file() == RegisterFile::Sgpr);
        self.list(r#","initial_sgprs":{"#, sgprs, "}", |line, it| {
            write!(line.bytes, r#""{}""#, it.input())?;
            line.list(":[", it.numbers(), "]", |line, number| line.number("", number))
        })?;
        self.list(r#","initial_registers":{"#, registers, "}", |line, it| {
            write!(line.bytes, r#""{}":"{it}""#, it.input())
        })
    }

    fn argument(&mut self, texts: [Option<&str>; 4], offset: u32, size: u32, is_hidden: bool) -> io::Result<()> {
        let [name, type_name, value_kind, address_space] = texts;
        self.text(r#"{"name":"#, name)?;
        self.text(r#","type_name":"#, type_name)?;
        self.number(r#","offset":"#, offset)?;
        self.number(r#","size":"#, size)?;
        self.text(r#","value_kind":"#, value_kind)?;
        self.text(r#","address_space":"#, address_space)?;
        self.raw(if is_hidden { r#","hidden":true}"# } else { r#","hidden":false}"# });
        Ok(())
    }

    #[inline(always)]
    fn raw(&mut self, json: &str) {
        self.bytes.extend_from_slice(json.as_bytes());
    }

    #[inline(always)]
    fn number(&mut self, before: &str, number: impl Serialize) -> io::Result<()> {
        self.raw(before);
        Ok(serde_json::to_writer(&mut self.bytes, &number)?)
    }

    #[inline(always)]
    fn text(&mut self, before: &str, text: Option<&str>) -> io::Result<()> {
        self.raw(before);
        match text {
            Some(text) => return self.quoted(text),
            None => self.raw("null"),
        }
        Ok(())
    }

    fn quoted(&mut self, text: &str) -> io::Result<()> {
        if is_plain(text.as_bytes()) {
            self.raw("\"");
            self.raw(text);
            self.raw("\"");
            return Ok(());
        }
        self.raw(&to_json(&text)?);
        Ok(())
    }

    fn list<T>(
        &mut self,
        before: &str,
        items: impl IntoIterator<Item = T>,
        after: &str,
        mut write: impl FnMut(&mut Self, T) -> io::Result<()>,
    ) -> io::Result<()> {
        self.raw(before);
        for (index, item) in items.into_iter().enumerate() {
            if index > 0 {
                self.raw(",");
            }
            write(self, item)?;
        }
        self.raw(after);
        Ok(())
    }
}

/// Whether JSON and a terminal both take the text as it is.
fn is_plain(text: &[u8]) -> bool {
    // Blocks of a fixed size with no early exit let the compiler test many bytes at once. The last two may overlap.
    fn all<const N: usize>(text: &[u8], last: &[u8; N]) -> bool {
        let block = |bytes: &[u8]| bytes.iter().fold(true, |all, byte| all & is_plain_byte(*byte));
        text.chunks_exact(N).all(block) && block(last)
    }
    match (text.last_chunk::<16>(), text.last_chunk::<8>()) {
        (Some(last), _) => all(text, last),
        (_, Some(last)) => all(text, last),
        _ => text.iter().copied().all(is_plain_byte),
    }
}

fn is_plain_byte(byte: u8) -> bool {
    matches!(byte, b' '..=b'~') & (byte != b'"') & (byte != b'\\')
}
