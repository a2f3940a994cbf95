//! The lines that show how two values differ.

use alloc::string::String;
use alloc::vec::Vec;
use alloc::{format, vec};

use crate::descriptor::{Field, Program, Scalar, Shape, Stream};
use crate::memory;
use crate::value::{show, text_of};

/// Bytes of one value's text.
const MAX_SHOWN: usize = 300;

/// Both sides of a comparison, which are fields of that state.
pub fn of_sides(program: &'static Program, is_equality: bool, sides: [&Field; 2], state: &[u8]) -> Vec<String> {
    let [left, right] = sides.map(|side| shown(program, &side.shape, &state[side.offset..]));
    let mut lines = vec![format!("   left: {left}"), format!("  right: {right}")];
    if is_equality && matches!(sides[0].shape, Shape::Array { .. } | Shape::Struct(_)) {
        let path = first_difference(program, &sides[0].shape, sides.map(|side| &state[side.offset..]));
        lines.extend(path.map(|path| format!("  first difference: {path}")));
    }
    lines
}

/// Nothing, if the fields with those indices agree.
pub fn of_records(
    program: &'static Program,
    stream: &Stream,
    given: &[usize],
    got: &[u8],
    expected: &[u8],
) -> Option<Vec<String>> {
    let given = || stream.fields.iter().enumerate().filter(|(index, _)| given.contains(index)).map(|(_, field)| field);
    let path = first_among(program, given(), [got, expected])?;
    let record = |fields: &mut dyn Iterator<Item = &Field>, bytes: &[u8]| {
        let fields =
            fields.map(|field| format!("{}: {}", field.name, shown(program, &field.shape, &bytes[field.offset..])));
        format!("{}({})", stream.name, Vec::from_iter(fields).join(", "))
    };
    Some(vec![
        format!("expected: {}", record(&mut given(), expected)),
        format!("     got: {}", record(&mut stream.fields.iter(), got)),
        format!("first difference: {}", &path[1..]),
    ])
}

fn shown(program: &'static Program, shape: &Shape, bytes: &[u8]) -> String {
    let mut text = String::new();
    let is_whole = show(program, shape, bytes, &mut |piece| {
        text += piece;
        if text.len() > MAX_SHOWN { Err(()) } else { Ok(()) }
    });
    if is_whole.is_ok() { text } else { text + "..." }
}

fn first_among<'f>(
    program: &Program,
    mut fields: impl Iterator<Item = &'f Field>,
    values: [&[u8]; 2],
) -> Option<String> {
    fields.find_map(|field| {
        let path = first_difference(program, &field.shape, values.map(|value| &value[field.offset..]))?;
        Some(format!(".{}{path}", field.name))
    })
}

/// The path to the first part in which two values differ. NaN is taken to equal NaN.
fn first_difference(program: &Program, shape: &Shape, values: [&[u8]; 2]) -> Option<String> {
    let scalar = match *shape {
        Shape::Scalar(scalar) => scalar,
        Shape::Enum(index) => program.enums[index].scalar,
        Shape::Time | Shape::Duration => Scalar::I64,
        Shape::Text(capacity) => {
            return (text_of(&values[0][..capacity]) != text_of(&values[1][..capacity])).then(String::new);
        }
        Shape::Optional { ref value, presence } => {
            return match values.map(|value| value[presence] != 0) {
                [true, true] => first_difference(program, value, values),
                [first, second] => (first != second).then(String::new),
            };
        }
        Shape::Array { ref item, length, stride } => {
            let at = |index| first_difference(program, item, values.map(|value| &value[index * stride..]));
            return (0..length).find_map(|index| Some(format!("[{index}]{}", at(index)?)));
        }
        Shape::Struct(index) => return first_among(program, program.structs[index].fields.iter(), values),
    };
    let bits = values.map(|value| memory::load(value, 0, scalar));
    let [a, b] = match scalar {
        Scalar::F32 => bits.map(|bits| f32::from_bits(bits as u32).into()),
        Scalar::F64 => bits.map(f64::from_bits),
        _ => return (bits[0] != bits[1]).then(String::new),
    };
    (a != b && !(a.is_nan() && b.is_nan())).then(String::new)
}
