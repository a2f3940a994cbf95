//! The header's enums and structs, and the assertions of their layout.

use super::Header;
use super::text::Text;
use crate::interface::{Core, CoreNames, Element, Field, Param, QUEUE_HEADER, StreamKind, offset};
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

/// Unnamed bytes, which an initialiser passes over. They stand wherever the layout would otherwise rest on an alignment
/// of eight, which some 32-bit processors do not give to `int64_t` and `double`.
fn pad(text: &mut Text, bytes: u32) {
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

fn end_of(field: &Field) -> u32 {
    field.offset + field.shape.size() as u32
}

/// Writes the members of a struct with their padding, and gives its size.
fn padded_members<'a>(
    text: &mut Text,
    fields: impl IntoIterator<Item = &'a Field>,
    mut member: impl FnMut(&mut Text, usize),
) -> u32 {
    let (mut end, mut alignment) = (0, 1);
    for (index, field) in fields.into_iter().enumerate() {
        pad_between(text, end, field.offset);
        member(text, index);
        (end, alignment) = (end_of(field), field.shape.alignment().max(alignment));
    }
    pad_between(text, end, end.next_multiple_of(alignment));
    end.next_multiple_of(alignment)
}

/// Follows a part of the state of that size, so that the next begins at a multiple of eight bytes.
fn align_after(text: &mut Text, size: u32) {
    pad(text, size.next_multiple_of(8) - size);
}

impl Header<'_> {
    pub(super) fn enums(&self, text: &mut Text) {
        for (declared, names) in self.interface.enums.iter().zip(&self.names.enums) {
            text.blank();
            text.comment(&declared.declaration.comment);
            text.braces(&format!("enum {}", names.tag), ";", |text| {
                for (number, member) in names.members.iter().enumerate() {
                    let comma = if number + 1 < names.members.len() { "," } else { "" };
                    text.line(format!("{member} = {number}{comma}"));
                }
            });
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
            };
            text.blank();
            text.document(&stream.declaration.comment, &remark);
            text.typedef(&names.record, |text| _ = self.fields(text, &stream.fields, &names.fields));
        }
    }

    pub(super) fn state(&self, text: &mut Text, core: &Core, names: &CoreNames) {
        let remark = format!(
            "An instance of the core `{}`. It holds no pointers, so a copy made between calls is a checkpoint. The \
             host may read it, and may write only the params.",
            core.declaration.name
        );
        text.blank();
        text.document(&core.declaration.comment, &remark);
        text.typedef(&names.state, |text| {
            let [phase, private] = &names.private;
            text.line("l1_fault fault; /**< Why a call returned L1_FAULT. */");
            text.line(format!("uint32_t {phase}[2]; /**< Private. */"));
            text.line("uint64_t step_counter; /**< How many steps are complete. */");
            self.params(text);
            for (actor, names) in core.actors.iter().zip(&names.actors).filter(|(actor, _)| !actor.fields.is_empty()) {
                text.comment(&actor.declaration.comment);
                let tail = format!(" {};", names.member);
                let size = text.braces("struct", &tail, |text| self.fields(text, &actor.fields, &names.fields));
                align_after(text, size);
            }
            if let Some(output) = core.output {
                text.remark("The values emitted so far.");
                text.braces("struct", " output;", |text| {
                    text.line("uint64_t count, reserved;");
                    text.line(self.member(output.element, &format!("values[{}]", output.capacity)));
                    align_after(text, output.size() as u32);
                });
            }
            let words = (core.size - self.private_offset(core)) / 8;
            if words > 0 {
                text.line(format!("uint64_t {private}[{words}]; /**< Private. */"));
            }
        });
        text.line(format!("#define {} {}", names.state_size, core.size));
    }

    /// Where the state's last public member ends.
    pub(super) fn private_offset(&self, core: &Core) -> u32 {
        let end = |base: u32, field: &Field| base + end_of(field);
        let params = self.interface.params.last().map(|param| end(core.params, &param.field));
        let actors = core.actors.iter().filter_map(|actor| Some(end(actor.offset, actor.fields.last()?)));
        let output = core.output.map(|output| output.offset + output.size() as u32);
        actors.chain(params).chain(output).max().unwrap_or(offset::END).next_multiple_of(8)
    }

    fn params(&self, text: &mut Text) {
        let params = &self.interface.params;
        if params.is_empty() {
            return;
        }
        text.remark("`init` gives these their defaults. The host may change them between calls.");
        let size = text.braces("struct", " params;", |text| {
            padded_members(text, params.iter().map(|param| &param.field), |text, index| {
                let (param, name) = (&params[index], &self.names.params[index]);
                text.document(&param.field.declaration.comment, &format!("The default is {}.", self.default(param)));
                text.line(self.member(param.field.shape.element, name));
            })
        });
        align_after(text, size);
    }

    fn default(&self, param: &Param) -> String {
        match param.field.shape.element {
            Element::Enum(id) => self.names.enums[id].members[param.default as usize].clone(),
            Element::Scalar(Scalar::Bool) => (param.default != 0).to_string(),
            Element::Scalar(Scalar::F32) => format!("{:?}", f32::from_bits(param.default as u32)),
            Element::Scalar(Scalar::F64) => format!("{:?}", f64::from_bits(param.default)),
            Element::Scalar(integer) => integer.to_integer(param.default).to_string(),
        }
    }

    pub(super) fn io(&self, text: &mut Text, core: &Core, names: &CoreNames) {
        text.blank();
        if names.cursors.is_empty() {
            text.remark("The core has no streams: pass a null pointer for this.");
            text.typedef(&names.io, |text| text.line("char unused;"));
            return;
        }
        text.remark("The host's buffers. A call moves each `next` past the records that it has read or written.");
        text.typedef(&names.io, |text| {
            for (stream, cursor) in core.io().zip(&names.cursors) {
                let qualifier = if core.input() == Some(stream) { "const " } else { "" };
                let record = &self.names.streams[stream].record;
                text.line(format!("struct {{ {qualifier}{record} *next, *end; }} {cursor};"));
            }
        });
        if !core.writes.is_empty() {
            text.blank();
            text.remark("Room, in records, that always lets one step or `finish` run.");
        }
        for (written, name) in core.writes.iter().zip(&names.rooms) {
            text.line(format!("#define {name} {}", written.room().max(1)));
        }
    }

    fn fields(&self, text: &mut Text, fields: &[Field], names: &[String]) -> u32 {
        padded_members(text, fields, |text, index| {
            let (field, name) = (&fields[index], &names[index]);
            let lengths: String = field.shape.lengths.iter().map(|length| format!("[{length}]")).collect();
            text.comment(&field.declaration.comment);
            text.line(self.member(field.shape.element, &format!("{name}{lengths}")));
        })
    }

    fn member(&self, element: Element, declarator: &str) -> String {
        let declaration = format!("{} {declarator};", c_type(element.scalar()));
        match element {
            Element::Scalar(_) => declaration,
            Element::Enum(id) => format!("{declaration} /**< An `enum {}`. */", self.names.enums[id].tag),
        }
    }

    pub(super) fn assertions(&self, text: &mut Text) {
        let size = |ty: &str, size: u32| format!("L1_ASSERT_LAYOUT(sizeof({ty}) == {size});");
        let place = |ty: &str, member: &str, at: u32| format!("L1_ASSERT_LAYOUT(offsetof({ty}, {member}) == {at});");
        text.line(
            "\n/* These fail where a pragma, an option or another target would lay the types out differently. */",
        );
        for (stream, names) in self.interface.streams.iter().zip(&self.names.streams) {
            text.line(size(&names.record, stream.size));
            for (field, name) in stream.fields.iter().zip(&names.fields) {
                text.line(place(&names.record, name, field.offset));
            }
        }
        for (core, names) in self.interface.cores.iter().zip(&self.names.cores) {
            let state = &names.state;
            text.line(format!("L1_ASSERT_LAYOUT(sizeof({state}) == {});", names.state_size));
            text.line(place(state, "step_counter", offset::STEP_COUNTER));
            for (param, name) in self.interface.params.iter().zip(&self.names.params) {
                text.line(place(state, &format!("params.{name}"), core.params + param.field.offset));
            }
            for (actor, names) in core.actors.iter().zip(&names.actors) {
                for (field, name) in actor.fields.iter().zip(&names.fields) {
                    text.line(place(state, &format!("{}.{name}", names.member), actor.offset + field.offset));
                }
            }
            if let Some(output) = core.output {
                text.line(place(state, "output.values", output.offset + QUEUE_HEADER));
            }
            if !names.cursors.is_empty() {
                let pointers = 2 * names.cursors.len();
                text.line(format!("L1_ASSERT_LAYOUT(sizeof({}) == {pointers} * sizeof(void *));", names.io));
            }
        }
    }
}
