//! The C header of a program: its records, states and functions, documented with the source's comments.
//!
//! It is C99 and C++. The names and offsets are the [`Interface`]'s, and assertions hold the C compiler to them.

mod assertions;
mod functions;
mod state;
mod tables;
mod text;
mod types;

use text::Text;
pub use text::{defuse, string_literal};
pub use types::c_type;

use crate::interface::{CNames, Interface, Layout, Prefix};

/// What all headers share.
const COMMON: &str = include_str!("common.h");
/// The helpers that read tables. They stand last, out of a reader's way.
const HELPERS: &str = include_str!("tables.h");

/// A C file that exports those helpers, for hosts that cannot include a header.
pub fn exported_helpers() -> String {
    format!("#include <stdbool.h>\n#include <stddef.h>\n#include <stdint.h>\n#define L1_HELPER\n{COMMON}{HELPERS}")
}

#[derive(Clone, Copy, Debug)]
pub struct Options<'a> {
    pub prefix: &'a Prefix,
    /// The source file, as the header's comments call it.
    pub source_name: &'a str,
    pub recoverable: bool,
}

/// What every part of a header is written from.
struct Header<'a> {
    interface: &'a Interface,
    options: Options<'a>,
    names: CNames,
    layout: Layout,
}

pub fn write(interface: &Interface, options: &Options) -> String {
    let names = CNames::new(interface, options.prefix);
    let header = Header { interface, options: *options, names, layout: interface.layout() };
    let mut text = Text::default();
    header.opening(&mut text);
    header.enums(&mut text);
    header.structs(&mut text);
    header.records(&mut text);
    for (core, names) in interface.cores.iter().zip(&header.names.cores) {
        header.state(&mut text, core, names);
        header.io(&mut text, core, names);
        header.api(&mut text, core, names);
        header.one_record_helpers(&mut text, core, names);
        header.saved_state(&mut text, core, names);
        header.profile_writer(&mut text, core, names);
    }
    header.fault_describer(&mut text);
    header.externs(&mut text);
    header.assertions(&mut text);
    text.line(format!("\n{}", HELPERS.trim_end()));
    text.line("\n#ifdef __cplusplus\n}\n#endif\n\n#endif");
    text.finish()
}

impl Header<'_> {
    fn opening(&self, text: &mut Text) {
        let CNames { guard, layout, .. } = &self.names;
        text.remark(&format!("The C API of {}, written by l1c. Do not edit it.", self.options.source_name));
        text.line(format!("#ifndef {guard}\n#define {guard}\n"));
        text.line("#include <stdbool.h>\n#include <stddef.h>\n#include <stdint.h>");
        if self.interface.cores.iter().any(|core| core.counters.is_some()) {
            text.line("#include <stdio.h>");
        }
        text.line("\n#ifdef __cplusplus\nextern \"C\" {\n#endif\n");
        text.line(COMMON);
        text.remark(
            "A digest of the types below. The functions link under symbols that end in it, so an undefined reference \
             to one of those means that this header and the object come from different programs.",
        );
        text.line(format!("#define {layout} \"{}\"", self.layout));
    }
}
