//! The C target: canonical L0 as one freestanding C99 file, which holds the header and defines its API.
//!
//! The file is written to be read. The state and the records are reached through the header's own members, values have
//! the source's names, and the flow is loops and `if`s. `function/mod.rs` lists the steps that get there.

mod constants;
mod context;
mod expression;
mod faults;
mod function;
mod helpers;
mod listing;
mod members;
mod names;

use std::fmt::Write;

use context::{Context, File, Returns, Signature};
use expression::CType;
use helpers::Helpers;
use index_vec::IndexVec;
use listing::Listing;
use names::Names;

use crate::header::{self, c_type};
use crate::interface::{CNames, Entry, Extern, is_reserved};
use crate::l0::{FunctionId, Home, Role, Unit};
use crate::tables;

#[derive(Clone, Copy, Debug)]
pub struct Options<'a> {
    pub header: header::Options<'a>,
    /// The main source file, for `#line` directives. Without it there are none.
    pub source_path: Option<&'a str>,
    /// Whether the tables that the header's helpers read are defined unless the C compiler is told otherwise.
    pub has_tables: bool,
    pub favours_size: bool,
}

/// An `extern fn` has a name that C keeps for itself.
#[derive(Debug)]
pub struct ReservedExtern(String);

impl std::fmt::Display for ReservedExtern {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        write!(f, "the extern function `{}` cannot be declared in C, which reserves that name", self.0)
    }
}

impl std::error::Error for ReservedExtern {}

/// Translates a canonical unit without vectors.
pub fn write(unit: &Unit, options: &Options) -> Result<String, ReservedExtern> {
    let (interface, prefix) = (&unit.interface, options.header.prefix);
    let header = header::write(interface, &options.header);
    let names = Names::new(&header, prefix, interface);
    let mut file = File {
        prefix,
        header: CNames::new(interface, prefix),
        names,
        helpers: Helpers::default(),
        favours_size: options.favours_size,
    };
    let [mut declarations, mut definitions] = [Listing::default(), Listing::default()];
    declare_externs(unit, &mut declarations)?;
    for index in 0..unit.cores.len() {
        translate_core(unit, index, &mut file, &mut declarations, &mut definitions);
    }

    let mut text = format!(include_str!("text/opening.c.in"), header = header);
    text += include_str!("text/prelude.c");
    let uses_floats = uses_floats(unit);
    if uses_floats {
        text.extend(["\n", include_str!("text/floats.c")]);
    }
    file.helpers.definitions().for_each(|definition| _ = writeln!(text, "\n{definition}"));
    declarations.write(&mut text, None);
    exported_tables(unit, options).write(&mut text, None);
    text += "\n/* The header links its functions under symbols that name the layout. These are the plain ones. */\n";
    plain_symbols(unit, options).write(&mut text, None);
    let imported = interface.files.iter().skip(1).map(|file| file.path.as_str());
    let paths: Option<IndexVec<_, _>> = options.source_path.map(|main| [main].into_iter().chain(imported).collect());
    definitions.write(&mut text, paths.as_ref());
    if uses_floats {
        text.extend(["\n", include_str!("text/after_floats.c")]);
    }
    Ok(text)
}

/// The functions of the API that a core has.
fn entries(unit: &Unit, index: usize) -> impl Iterator<Item = (Entry, FunctionId)> {
    let roles = Entry::ALL.into_iter().zip([Role::Init, Role::Run, Role::Finish, Role::Recover]);
    roles.filter_map(move |(entry, role)| Some((entry, unit.cores[index].function(role)?)))
}

/// Whatever stands for the source goes into `definitions`, since `#line` cannot be taken back.
fn translate_core<'a>(
    unit: &'a Unit,
    index: usize,
    file: &mut File<'a>,
    declarations: &mut Listing,
    definitions: &mut Listing,
) {
    let mut context = Context::new(unit, index, file);
    for (entry, id) in entries(unit, index) {
        let (parameters, returns) = match entry {
            Entry::Init | Entry::Recover => (Vec::new(), Returns::Nothing),
            Entry::Run | Entry::Finish => (vec![CType::Io], Returns::Status),
        };
        let name = context.file.prefix.symbol(&unit.interface.cores[index], entry);
        context.functions.push(Signature { id, name, parameters, returns });
    }
    // Translating a function finds those that it calls.
    let (mut translated, public) = (0, context.functions.len());
    while let Some(signature) = context.functions.get(translated).cloned() {
        let head = function::translate(&signature, &mut context, definitions);
        if translated >= public {
            declarations.line(format!("\n{head};"));
        }
        translated += 1;
    }
    for (region, name) in &context.tables {
        let Home::Data(bytes) = &context.core.regions[*region].home else { unreachable!("a table is data") };
        declarations.line("");
        constants::define(declarations, "static const", name, bytes, context.table_types[region]);
    }
    let state_type = context.own_names().state.clone();
    if let Some((name, test)) = context.is_text.as_ref().zip(context.state.text_test("offset")) {
        declarations.line(format!("\nstatic bool {name}(size_t offset) {{ return {test}; }}"));
    }
    context.faults.define(declarations, &context.stem, &state_type, &mut context.file.names);
}

fn declare_externs(unit: &Unit, listing: &mut Listing) -> Result<(), ReservedExtern> {
    let mut called: Vec<_> = unit.interface.cores.iter().flat_map(|core| &core.calls).collect();
    called.sort();
    called.dedup();
    for Extern { declaration, parameters, result } in called.into_iter().map(|&id| &unit.interface.externs[id]) {
        if is_reserved(&declaration.name) {
            return Err(ReservedExtern(declaration.name.clone()));
        }
        let parameters: Vec<&str> = parameters.iter().copied().map(c_type).collect();
        let parameters = if parameters.is_empty() { "void".to_owned() } else { parameters.join(", ") };
        listing.line(format!("\nextern {} {}({parameters});", result.map_or("void", c_type), declaration.name));
    }
    Ok(())
}

fn exported_tables(unit: &Unit, options: &Options) -> Listing {
    let mut listing = Listing::default();
    listing.line("\n/* What the header's functions need to describe a fault, and to save and load a state. */");
    listing
        .line(format!("#ifndef L1_TABLES\n#define L1_TABLES {}\n#endif\n#if L1_TABLES", u8::from(options.has_tables)));
    for table in tables::all(unit, options.header.prefix) {
        constants::define(&mut listing, "const", &table.symbol, &table.bytes, None);
    }
    listing.line("#endif");
    listing
}

fn plain_symbols(unit: &Unit, options: &Options) -> Listing {
    let (prefix, layout, mut listing) = (options.header.prefix, unit.interface.layout(), Listing::default());
    listing.line("#if defined __GNUC__ && defined __ELF__");
    for (index, core) in unit.interface.cores.iter().enumerate() {
        for (entry, _) in entries(unit, index) {
            let [name, checked] = [prefix.symbol(core, entry), prefix.checked_symbol(core, entry, layout)];
            listing.line(format!("extern __typeof__({name}) l1_plain_{name} __asm__(\"{name}\")"));
            listing.line(format!("    __attribute__((alias(\"{checked}\")));"));
        }
    }
    listing.line("#endif");
    listing
}

fn uses_floats(unit: &Unit) -> bool {
    let mut functions = unit.cores.iter().flat_map(|core| &core.functions);
    functions.any(|function| function.values.iter().any(|inst| inst.ty.scalar.is_float()))
}
