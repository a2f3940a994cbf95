//! The helpers that put a fault into words, and that save and load a state. `tables.h` does their work.

use super::Header;
use super::text::Text;
use crate::interface::{Core, CoreNames, Entry};
use crate::tables::Schema;

impl Header<'_> {
    pub(super) fn fault_describer(&self, text: &mut Text) {
        let (name, sites) = (&self.names.describe_fault, self.options.prefix.fault_sites());
        text.line(format!("\nextern const uint8_t {sites}[]; /* Private. */\n"));
        text.remark(
            "Puts a fault into words, with its file, an `assert`'s text and the calls that led to it. It writes as \
             much as fits in `size` bytes, with a terminator, and returns `buffer`.",
        );
        let head = format!("static inline char *{name}(const l1_fault *fault, char *buffer, size_t size)");
        text.braces(&head, "", |text| text.line(format!("return l1_describe_fault({sites}, fault, buffer, size);")));
    }

    pub(super) fn saved_state(&self, text: &mut Text, core: &Core, names: &CoreNames) {
        if self.interface.is_closed() {
            return;
        }
        let CoreNames { state, save, load, saved_size, .. } = names;
        let (schema, init) = (self.options.prefix.schema(core), self.options.prefix.symbol(core, Entry::Init));
        text.line(format!("\nextern const uint8_t {schema}[]; /* Private. */"));
        text.line(format!("#define {saved_size} {}\n", Schema::new(self.interface, core).size()));
        text.remark(&format!(
            "Writes the state, without its params, as {saved_size} bytes that any build of a program with the same \
             fields can load. After a fault it writes nothing, and returns false."
        ));
        text.braces(&format!("static inline bool {save}(const {state} *state, void *bytes)"), "", |text| {
            text.line("if (state->fault.kind != L1_FAULT_NONE) return false;");
            text.line(format!("l1_save_state({schema}, state, bytes);"));
            text.line("return true;");
        });
        text.blank();
        text.remark(
            "Sets up an instance from saved bytes, with every param at its default. If it refuses them, it says why in \
             at most `room` bytes, leaves the instance as `init` does, and returns false.",
        );
        let head = format!(
            "static inline bool {load}({state} *state, const void *bytes, size_t size, char *why, size_t room)"
        );
        text.braces(&head, "", |text| {
            text.line(format!("{init}(state);"));
            text.line(format!("if (l1_load_state({schema}, state, bytes, size, why, room)) return true;"));
            text.line(format!("{init}(state);"));
            text.line("return false;");
        });
    }
}
