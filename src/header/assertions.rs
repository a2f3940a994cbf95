//! Assertions that hold the C compiler to the layout that the code has.

use super::Header;
use super::text::Text;
use crate::interface::{Order, QUEUE_HEADER, Shape, offset};

/// What the interface counts for a pointer. Every member of an `io` takes the room of one, whatever the processor.
const POINTER_SIZE: u32 = 8;

impl Header<'_> {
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
                let pointers = core.io_size() / POINTER_SIZE;
                text.line(format!("L1_ASSERT_LAYOUT(sizeof({}) == {pointers} * sizeof(void *));", names.io));
            }
        }
    }
}
