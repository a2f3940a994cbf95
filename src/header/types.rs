//! The C types of a program's enums, structs and records.

use super::Header;
use super::text::Text;
use crate::interface::{Element, Field, Shape, StreamKind};
use crate::scalar::Scalar;

pub fn c_type(scalar: Scalar) -> &'static str {
    match scalar {
        Scalar::U8 => "uint8_t",
        Scalar::U16 => "uint16_t",
        Scalar::U32 => "uint32_t",
        Scalar::U64 => "uint64_t",
        Scalar::I8 => "int8_t",
        Scalar::I16 => "int16_t",
        Scalar::I32 => "int32_t",
        Scalar::I64 => "int64_t",
        Scalar::F32 => "float",
        Scalar::F64 => "double",
        Scalar::Bool => "bool",
    }
}

/// A 64-bit constant. The least is a sum, as its digits alone do not fit.
fn wide_literal(number: i128) -> String {
    if number < 0 { format!("(INT64_C({}) - 1)", number + 1) } else { format!("UINT64_C({number})") }
}

/// Unnamed bytes, which an initialiser passes over. They stand wherever the layout would otherwise rest on an alignment
/// of eight, which some 32-bit processors do not give to `int64_t` and `double`.
pub fn pad(text: &mut Text, bytes: u32) {
    if bytes > 0 {
        text.line(format!("uint8_t {}; /* Padding. */", vec![": 8"; bytes as usize].join(", ")));
    }
}

/// Takes a struct from the end of a member to an offset that may be a multiple of eight.
fn pad_between(text: &mut Text, end: u32, offset: u32) {
    if end.next_multiple_of(4) < offset {
        pad(text, offset - end);
    }
}

impl Header<'_> {
    pub(super) fn enums(&self, text: &mut Text) {
        for (declared, names) in self.interface.enums.iter().zip(&self.names.enums) {
            let numbers = declared.members.iter().map(|member| declared.scalar.to_integer(member.number));
            let members = names.members.iter().zip(numbers);
            text.blank();
            text.comment(&declared.declaration.comment);
            // An enumeration constant of C is an `int`.
            if members.clone().all(|(_, number)| i32::try_from(number).is_ok()) {
                let members: Vec<String> = members.map(|(name, number)| format!("{name} = {number}")).collect();
                text.braces(&format!("enum {}", names.tag), ";", |text| text.list(&members));
            } else {
                members.for_each(|(name, number)| text.line(format!("#define {name} {}", wide_literal(number))));
            }
        }
    }

    pub(super) fn structs(&self, text: &mut Text) {
        for shape in self.interface.shown_types() {
            let names = &self.names.structs[shape];
            text.blank();
            if let Shape::Optional(value) = shape {
                text.remark(&format!("`{}`. The value counts only if it is present.", self.interface.spell(shape)));
                text.typedef(&names.name, |text| {
                    text.line(self.member(value, "value"));
                    text.line("bool present;");
                    pad_between(text, self.interface.size_of(value) + 1, self.interface.size_of(shape));
                });
            } else if let &Shape::Struct(id) = shape {
                let declared = &self.interface.structs[id];
                text.comment(&declared.declaration.comment);
                text.typedef(&names.name, |text| _ = self.fields(text, &declared.fields, &names.fields));
            }
        }
    }

    pub(super) fn records(&self, text: &mut Text) {
        for (stream, names) in self.interface.streams.iter().zip(&self.names.streams) {
            let name = &stream.declaration.name;
            let remark = match stream.kind {
                StreamKind::Input => format!("A record of the input `{name}`."),
                StreamKind::Output => format!("A record of the output `{name}`."),
                StreamKind::Channel => {
                    format!("A record of the channel `{name}`, which the host carries between cores.")
                }
                StreamKind::Timer => format!("A record of the timer `{name}`, which its core makes itself."),
            };
            text.blank();
            text.document(&stream.declaration.comment, &remark);
            text.typedef(&names.record, |text| _ = self.fields(text, &stream.fields, &names.fields));
        }
    }

    /// Writes the members of a struct with their padding, and gives its size.
    pub(super) fn fields(&self, text: &mut Text, fields: &[Field], names: &[String]) -> u32 {
        self.padded_members(text, fields, |text, index| {
            text.comment(&fields[index].declaration.comment);
            text.line(self.member(&fields[index].shape, &names[index]));
        })
    }

    pub(super) fn padded_members<'f>(
        &self,
        text: &mut Text,
        fields: impl IntoIterator<Item = &'f Field> + Clone,
        mut member: impl FnMut(&mut Text, usize),
    ) -> u32 {
        let (size, mut end) = (self.interface.footprint_of_fields(fields.clone()).size as u32, 0);
        for (index, field) in fields.into_iter().enumerate() {
            pad_between(text, end, field.offset);
            member(text, index);
            end = field.offset + self.interface.size_of(&field.shape);
        }
        pad_between(text, end, size);
        size
    }

    pub(super) fn member(&self, shape: &Shape, name: &str) -> String {
        let (item, lengths) = shape.dimensions();
        let lengths: String = lengths.iter().map(|length| format!("[{length}]")).collect();
        let meaning = match *item {
            Shape::Text(capacity) => {
                let meaning = "Text, padded with zeros. A full one has no terminator.";
                return format!("char {name}{lengths}[{capacity}]; /**< {meaning} */");
            }
            Shape::Element(Element::Scalar(_)) => String::new(),
            Shape::Element(Element::Enum(id, _)) => format!(" /**< An `enum {}`. */", self.names.enums[id].tag),
            Shape::Element(Element::Time) => " /**< Nanoseconds since 1970-01-01 UTC. */".into(),
            Shape::Element(Element::Duration) => " /**< Nanoseconds. */".into(),
            _ => return format!("{} {name}{lengths};", self.names.structs[item].name),
        };
        format!("{} {name}{lengths};{meaning}", item.element().map_or("", |element| c_type(element.scalar())))
    }
}
