//! Values of any type, for people to read: spelled as in the source, with each scalar as in a cell.

use alloc::format;

use super::part::{Content, text_of};
use crate::console::printable;
use crate::descriptor::{Program, Shape};
use crate::memory;

/// Takes the text piece by piece, since an array can be larger than is good to hold.
type Out<'a, E> = &'a mut dyn FnMut(&str) -> Result<(), E>;

/// Shows the value with which `bytes` begin.
pub fn show<E>(program: &'static Program, shape: &Shape, bytes: &[u8], out: Out<E>) -> Result<(), E> {
    match shape {
        Shape::Optional { value, presence } if bytes[*presence] != 0 => show(program, value, bytes, out),
        Shape::Array { item, length, stride } => show_items(program, item, &bytes[..length * stride], *stride, out),
        &Shape::Struct(index) => {
            let declared = &program.structs[index];
            out(&declared.name)?;
            for (index, field) in declared.fields.iter().enumerate() {
                out(&format!("{}{}: ", if index == 0 { "(" } else { ", " }, field.name))?;
                show(program, &field.shape, &bytes[field.offset..], out)?;
            }
            out(")")
        }
        _ => match Content::of(program, shape, None) {
            Some(Content::Element(element)) => out(&element.show(memory::load(bytes, 0, element.scalar()))),
            Some(Content::Text(capacity)) => {
                let escaped = |byte| if b"\"\\".contains(byte) { b"\\".as_slice() } else { b"" }.iter().chain([byte]);
                let text: alloc::vec::Vec<u8> = text_of(&bytes[..capacity]).iter().flat_map(escaped).copied().collect();
                out(&format!("\"{}\"", printable(&text)))
            }
            None => out("none"),
        },
    }
}

/// Shows all of `bytes` as an array.
pub fn show_items<E>(
    program: &'static Program,
    item: &Shape,
    bytes: &[u8],
    stride: usize,
    out: Out<E>,
) -> Result<(), E> {
    out("[")?;
    for (index, bytes) in bytes.chunks_exact(stride).enumerate() {
        out(if index == 0 { "" } else { ", " })?;
        show(program, item, bytes, out)?;
    }
    out("]")
}
