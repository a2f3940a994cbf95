//! A safe Rust module for a host to `include!`. `support.rs.in` is what all such modules share.

use std::fmt::{self, Write};

use index_vec::IndexVec;
use rustc_hash::FxHashMap;

use super::{Scope, type_name};
use crate::interface::{Clock, Core, Element, Entry, EnumId, Field, Interface, Prefix, Shape, StreamId, offset};
use crate::l0::{self, Unit};
use crate::scalar::Fault;
use crate::tables::Schema;

const KEYWORDS: &str = "_ abstract as async await become box break const continue crate do dyn else enum extern false final \
                        fn for gen if impl in let loop macro match mod move mut override priv pub ref return self Self \
                        static struct super trait true try type typeof unsafe unsized use virtual where while yield";
const SUPPORT_NAMES: &str = "Box Clone Copy Debug Default Duration Entry Err Fault From Instance None Ok Option Optional \
                             Output Params PartialEq Result Some String T Text Time Vec";
const METHODS: &str =
    "clone cursor default feed finish io load new outputs params params_mut recover rest result run save steps";

pub struct Options<'a> {
    pub prefix: &'a Prefix,
    pub recoverable: bool,
}

struct Module<'a> {
    interface: &'a Interface,
    options: &'a Options<'a>,
    names: Scope,
    enums: IndexVec<EnumId, String>,
    structs: FxHashMap<&'a Shape, String>,
    records: IndexVec<StreamId, String>,
    text: String,
}

/// The unit is optimised, and the module belongs to the code that is made from it.
pub fn write(Unit { interface, cores: code }: &Unit, options: &Options) -> String {
    let mut names = Scope::new(&[KEYWORDS, SUPPORT_NAMES]);
    let mut claim = |spelling: &str| names.claim(&type_name(spelling));
    let cores = Vec::from_iter(interface.cores.iter().map(|core| claim(&core.declaration.name)));
    let records = interface.streams.iter().map(|stream| claim(&stream.declaration.name)).collect();
    let enums = interface.enums.iter().map(|of| claim(&of.declaration.name)).collect();
    let structs = interface.shown_types().into_iter().filter(|shape| matches!(shape, Shape::Struct(_)));
    let structs = structs.map(|shape| (shape, claim(&interface.spell(shape)))).collect();
    let mut module = Module { interface, options, names, enums, structs, records, text: String::new() };
    module.write(code, &cores).expect("a string takes anything");
    module.text
}

/// An attribute, in which the source's comment stays text.
fn documentation(comment: &str) -> String {
    if comment.is_empty() { String::new() } else { format!("#[doc = {comment:?}] ") }
}

impl Module<'_> {
    fn write(&mut self, code: &[l0::Core], cores: &[String]) -> fmt::Result {
        let interface = self.interface;
        writeln!(self.text, "// Written by l1c. Do not edit it.\n\n#[allow(unused_imports)]\npub use self::l1::*;\n")?;
        writeln!(
            self.text,
            "#[allow(dead_code, non_camel_case_types, non_snake_case, unused, clippy::all)]\nmod l1 {{"
        )?;
        writeln!(
            self.text,
            "{}\nmod saved {{\n{}}}\n",
            include_str!("support.rs.in"),
            include_str!("../../rt/saved.rs")
        )?;
        writeln!(self.text, "const FAULT_KINDS: &[&str] = &{:?};", Fault::ALL.map(Fault::name))?;
        let sites = Vec::from_iter(interface.fault_sites.iter().map(|site| interface.describe_site(site)));
        writeln!(self.text, "const FAULT_SITES: &[([u32; 2], [&str; 3])] = &{sites:?};")?;

        for (declared, name) in interface.enums.iter().zip(&self.enums) {
            let (about, mut members) = (documentation(&declared.declaration.comment), Scope::new(&[KEYWORDS]));
            writeln!(
                self.text,
                "\n{about}#[repr({})]\n#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]\npub enum {name} {{",
                declared.scalar
            )?;
            for member in &declared.members {
                writeln!(
                    self.text,
                    "    {} = {},",
                    members.claim(&member.name),
                    declared.scalar.to_integer(member.number)
                )?;
            }
            writeln!(self.text, "}}")?;
        }
        for shape in interface.shown_types() {
            if let &Shape::Struct(id) = shape {
                let declared = &interface.structs[id];
                self.structure(&self.structs[shape].clone(), &declared.declaration.comment, &declared.fields)?;
            }
        }
        for (stream, name) in interface.streams.iter().zip(self.records.clone()) {
            self.structure(&name, &stream.declaration.comment, &stream.fields)?;
        }
        self.structure("Params", "", interface.params.iter().map(|param| &param.field))?;
        interface.cores.iter().zip(code).zip(cores).try_for_each(|((core, code), name)| self.core(core, code, name))?;
        writeln!(self.text, "}}")
    }

    fn spell(&self, shape: &Shape) -> String {
        match shape {
            Shape::Element(Element::Scalar(scalar)) => scalar.name().into(),
            Shape::Element(Element::Enum(id, _)) => self.enums[*id].clone(),
            Shape::Element(Element::Time) => "Time".into(),
            Shape::Element(Element::Duration) => "Duration".into(),
            Shape::Text(capacity) => format!("Text<{capacity}>"),
            Shape::Optional(value) => format!("Optional<{}>", self.spell(value)),
            Shape::Array(item, length) => format!("[{}; {length}]", self.spell(item)),
            Shape::Struct(_) => self.structs[shape].clone(),
        }
    }

    fn structure<'f>(&mut self, name: &str, comment: &str, fields: impl IntoIterator<Item = &'f Field>) -> fmt::Result {
        let mut names = Scope::new(&[KEYWORDS]);
        writeln!(
            self.text,
            "\n{}#[repr(C)]\n#[derive(Clone, Copy, Debug, PartialEq)]\npub struct {name} {{",
            documentation(comment)
        )?;
        for Field { declaration, shape, .. } in fields {
            let (about, ty) = (documentation(&declaration.comment), self.spell(shape));
            writeln!(self.text, "    {about}pub {}: {ty},", names.claim(&declaration.name))?;
        }
        writeln!(self.text, "}}")
    }

    fn core(&mut self, core: &Core, code: &l0::Core, name: &str) -> fmt::Result {
        let (interface, prefix) = (self.interface, self.options.prefix);
        let symbol = |entry| prefix.checked_symbol(core, entry, interface.layout());
        let [init, run, finish, recover] = Entry::ALL.map(symbol);
        let (schema, size, params) = (Schema::new(interface, core).table(&code.assumptions), core.size, core.params);
        let (schema, counter) = (schema.escape_ascii(), offset::STEP_COUNTER / 8);

        let mut scope = Scope::new(&[KEYWORDS, METHODS]);
        let mut stream =
            |id: StreamId| (scope.claim(&interface.streams[id].declaration.name), self.records[id].clone());
        let inputs = Vec::from_iter(core.inputs().map(&mut stream));
        let outputs = Vec::from_iter(core.writes.iter().map(|written| (stream(written.stream), written.room().max(1))));
        let all = self.names.claim(&format!("{name}Outputs"));
        let vectors =
            String::from_iter(outputs.iter().map(|((field, record), _)| format!("    pub {field}: Vec<{record}>,\n")));
        let rooms =
            String::from_iter(outputs.iter().map(|((field, _), room)| format!("(&mut outputs.{field}, {room}), ")));

        let (is_merge, words) = (matches!(core.clock, Clock::Merge(_)), core.io_size() / 8);
        let width = 2 + usize::from(is_merge);
        let method = |method: &str, about: &str, has_ended: bool| {
            let each = |line: &dyn Fn(usize, &str, &str) -> String| {
                String::from_iter(
                    inputs.iter().enumerate().map(|(index, (name, record))| line(width * index, name, record)),
                )
            };
            let parameters = each(&|_, name, record| format!("{name}: &mut &[{record}], "));
            let ended =
                |at| if is_merge { format!("        io[{at}] = {};\n", u8::from(has_ended)) } else { String::new() };
            let before = each(&|at, name, _| {
                format!("        io[{at}..][..2].copy_from_slice(&cursor({name}));\n{}", ended(at + 2))
            });
            let after = each(&|at, name, _| format!("        *{name} = rest({name}, io[{at}]);\n"));
            format!(
                "    /// {about}\n    pub fn {method}(&mut self, {parameters}outputs: &mut {all}) -> Result<(), Fault> {{\n        \
                 let mut io = [0; {words}];\n{before}        // SAFETY: these are the core's streams.\n        \
                 let result = unsafe {{ self.0.call({run}, &mut io, &mut [{rooms}]) }};\n{after}        result\n    }}\n"
            )
        };
        let mut methods = method(
            "run",
            "Runs every record, and appends what it writes. A fault leaves its record first in its input.",
            true,
        );
        if is_merge {
            methods += &method(
                "feed",
                "As `run`, but leaves the records that later ones of another input could precede.",
                false,
            );
        }
        if self.options.recoverable {
            methods += &format!(
                "    /// Clears a fault. The state is as it was before that step.\n    pub fn recover(&mut self) {{\n        \
                 // SAFETY: the state is set up.\n        unsafe {{ {recover}(self.0.0.as_mut_ptr()) }}\n    }}\n"
            );
        }
        for actor in core.actors.iter().filter(|actor| !actor.fields.is_empty()) {
            let ty = self.names.claim(&format!("{}State", type_name(&actor.declaration.name)));
            self.structure(&ty, &actor.declaration.comment, &actor.fields)?;
            methods += &format!(
                "    /// The actor's fields, unless a fault has left them unspecified.\n    \
                 pub fn {}(&self) -> Option<&{ty}> {{\n        // SAFETY: between steps, they lie there and are valid.\n        \
                 self.0.fault().is_none().then(|| unsafe {{ &*self.0.bytes()[{}..].as_ptr().cast() }})\n    }}\n",
                scope.claim(&actor.declaration.name),
                actor.offset
            );
        }
        let about = documentation(&core.declaration.comment);
        write!(
            self.text,
            include_str!("core.rs.in"),
            name = name,
            about = about,
            all = all,
            vectors = vectors,
            methods = methods,
            rooms = rooms,
            words = words,
            size = size,
            params = params,
            counter = counter,
            schema = schema,
            init = init,
            run = run,
            finish = finish,
            recover = recover,
        )
    }
}
