//! The structs that a host passes to a core: its state, and its `io`.

use super::Header;
use super::text::Text;
use super::types::pad;
use crate::interface::{Clock, Core, CoreNames, Element, Field, Order, Shape, offset};
use crate::scalar::Scalar;

/// Follows a part of the state of that size, so that the next begins at a multiple of eight bytes.
fn align_after(text: &mut Text, size: u32) {
    pad(text, size.next_multiple_of(8) - size);
}

impl Header<'_> {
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
                    text.line(self.member(&output.element.into(), &format!("values[{}]", output.capacity)));
                    align_after(text, output.size() as u32);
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
        let size = text.braces("struct", " params;", |text| {
            self.padded_members(text, params.iter().map(|param| &param.field), |text, index| {
                let (param, name) = (&params[index], &self.names.params[index]);
                let default = self.default(&param.field.shape, &param.default);
                let remark = default.map(|default| format!("The default is {default}.")).unwrap_or_default();
                text.document(&param.field.declaration.comment, &remark);
                text.line(self.member(&param.field.shape, name));
            })
        });
        align_after(text, size);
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
            align_after(text, order.key.scalar().size());
            text.remark("Which stream's step began last, counting from 0 in the core's `per`.");
            text.line("uint32_t source;");
            text.line("uint32_t l1_pauses; /**< Private. */");
        });
    }

    pub(super) fn io(&self, text: &mut Text, core: &Core, names: &CoreNames) {
        text.blank();
        if names.cursors.is_empty() {
            text.remark("The core has no streams: pass a null pointer for this.");
            text.typedef(&names.io, |text| text.line("char unused;"));
            return;
        }
        let is_merge = matches!(core.clock, Clock::Merge(_));
        let mut remark =
            String::from("The host's buffers. A call moves each `next` past the records that it has read or written.");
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
}
