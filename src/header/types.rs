//! The header's enums and structs, and the assertions of their layout.

use super::Header;
use super::text::Text;
use crate::interface::{Clock, Core, CoreNames, Element, Field, Order, QUEUE_HEADER, Shape, StreamKind, offset};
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
                });
            } else if let &Shape::Struct(id) = shape {
                let declared = &self.interface.structs[id];
                text.comment(&declared.declaration.comment);
                text.typedef(&names.name, |text| self.fields(text, &declared.fields, &names.fields));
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
            text.typedef(&names.record, |text| self.fields(text, &stream.fields, &names.fields));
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
            text.line(format!("uint64_t {phase}; /**< Private. */"));
            text.line("uint64_t step_counter; /**< How many steps are complete. */");
            self.params(text);
            for (actor, names) in core.actors.iter().zip(&names.actors).filter(|(actor, _)| !actor.fields.is_empty()) {
                text.comment(&actor.declaration.comment);
                let tail = format!(" {};", names.member);
                text.braces("struct", &tail, |text| self.fields(text, &actor.fields, &names.fields));
                self.align_after(text, &actor.fields);
            }
            if let Some(output) = core.output {
                text.remark("The values emitted so far.");
                text.braces("struct", " output;", |text| {
                    text.line("uint64_t count, reserved;");
                    text.line(self.member(&output.element.into(), &format!("values[{}]", output.capacity)));
                });
            }
            if let Some(order) = &core.order {
                self.order(text, order, names);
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
        let end = |base: u32, field: &Field| base + field.offset + self.interface.size_of(&field.shape);
        let params = self.interface.params.last().map(|param| end(core.params, &param.field));
        let actors = core.actors.iter().filter_map(|actor| Some(end(actor.offset, actor.fields.last()?)));
        let output = core.output.map(|output| output.offset + output.size() as u32);
        let order = core.order.as_ref().map(|order| order.offset + Order::SIZE);
        actors.chain(params).chain(output).chain(order).max().unwrap_or(offset::END).next_multiple_of(8)
    }

    fn params(&self, text: &mut Text) {
        let params = &self.interface.params;
        if params.is_empty() {
            return;
        }
        text.remark("`init` gives these their defaults. The host may change them between calls.");
        text.braces("struct", " params;", |text| {
            for (param, name) in params.iter().zip(&self.names.params) {
                let default = self.default(&param.field.shape, &param.default);
                let remark = default.map(|default| format!("The default is {default}.")).unwrap_or_default();
                text.document(&param.field.declaration.comment, &remark);
                text.line(self.member(&param.field.shape, name));
            }
        });
        self.align_after(text, params.iter().map(|param| &param.field));
    }

    /// How C would write a scalar param's default.
    fn default(&self, shape: &Shape, bytes: &[u8]) -> Option<String> {
        let element = shape.element()?;
        let (scalar, bits) = (element.scalar(), element.scalar().read(bytes));
        Some(match element {
            Element::Enum(id, _) => {
                let index = self.interface.enums[id].members.iter().position(|member| member.number == bits)?;
                self.names.enums[id].members[index].clone()
            }
            Element::Scalar(Scalar::Bool) => (bits != 0).to_string(),
            Element::Scalar(Scalar::F32) => format!("{:?}", f32::from_bits(bits as u32)),
            Element::Scalar(Scalar::F64) => format!("{:?}", f64::from_bits(bits)),
            _ => scalar.to_integer(bits).to_string(),
        })
    }

    fn order(&self, text: &mut Text, order: &Order, names: &CoreNames) {
        text.braces("struct", &format!(" {};", names.order), |text| {
            text.remark(&format!("The `{}` of the latest step.", order.field));
            text.line(self.member(&order.key.into(), "latest"));
            if order.key.scalar().size() < 8 {
                text.line("uint64_t : 0; /* Padding. */");
            }
            text.remark("Which stream's step began last, counting from 0 in the core's `per`.");
            text.line("uint32_t source;");
            text.line("uint32_t l1_pauses; /**< Private. */");
        });
    }

    /// Ends a struct in the state so that the next member begins at a multiple of eight bytes.
    fn align_after<'f>(&self, text: &mut Text, fields: impl IntoIterator<Item = &'f Field>) {
        if !self.interface.footprint_of_fields(fields).size.is_multiple_of(8) {
            text.line("uint64_t : 0; /* Padding. */");
        }
    }

    pub(super) fn io(&self, text: &mut Text, core: &Core, names: &CoreNames) {
        text.blank();
        if names.cursors.is_empty() {
            text.remark("The core has no streams: pass a null pointer for this.");
            text.typedef(&names.io, |text| text.line("char unused;"));
            return;
        }
        let is_merge = matches!(core.clock, Clock::Merge(_));
        let mut remark = String::from("The host's buffers. A call moves each `next` past the records that it has read or written.");
        if is_merge {
            remark.push_str(" The host sets `ended` once an input will have no records after those in its buffer.");
        }
        text.remark(&remark);
        text.typedef(&names.io, |text| {
            let inputs = core.inputs().count();
            for (index, (stream, cursor)) in core.io().zip(&names.cursors).enumerate() {
                let qualifier = if index < inputs { "const " } else { "" };
                let ended = if index < inputs && is_merge { " bool ended;" } else { "" };
                let record = &self.names.streams[stream].record;
                text.line(format!("struct {{ {qualifier}{record} *next, *end;{ended} }} {cursor};"));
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

    fn fields(&self, text: &mut Text, fields: &[Field], names: &[String]) {
        for (field, name) in fields.iter().zip(names) {
            text.comment(&field.declaration.comment);
            text.line(self.member(&field.shape, name));
        }
    }

    fn member(&self, shape: &Shape, name: &str) -> String {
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

    pub(super) fn assertions(&self, text: &mut Text) {
        let size = |ty: &str, size: u32| format!("L1_ASSERT_LAYOUT(sizeof({ty}) == {size});");
        let place = |ty: &str, member: &str, at: u32| format!("L1_ASSERT_LAYOUT(offsetof({ty}, {member}) == {at});");
        text.line(
            "\n/* These fail where a pragma, an option or another target would lay the types out differently. */",
        );
        for shape in self.interface.shown_types() {
            let names = &self.names.structs[shape];
            text.line(size(&names.name, self.interface.size_of(shape)));
            if let &Shape::Struct(id) = shape {
                for (field, name) in self.interface.structs[id].fields.iter().zip(&names.fields) {
                    text.line(place(&names.name, name, field.offset));
                }
            }
        }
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
            if let Some(order) = &core.order {
                text.line(place(state, &format!("{}.source", names.order), order.offset + Order::SOURCE));
            }
            if !names.cursors.is_empty() {
                text.line(size(&names.io, core.io_size()));
            }
        }
    }
}
