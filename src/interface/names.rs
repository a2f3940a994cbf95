//! The C name of everything in a header.
//!
//! A name that is reserved or in use gets `_` appended until it is free. The names of the API come first, and a name
//! that is free as it stands never gives way to one that had to change.

use index_vec::IndexVec;
use rustc_hash::{FxHashMap, FxHashSet};

use super::reserved::{is_implementations, is_reserved};
use super::{Clock, Core, Declaration, Entry, EnumId, Field, Interface, Prefix, Shape, StreamId};

/// Each list is in the order of its counterpart in the [`Interface`].
#[derive(Clone, Debug)]
pub struct CNames {
    /// The macro that guards the header.
    pub guard: String,
    /// The helper that puts a fault into words.
    pub describe_fault: String,
    /// The macro that gives the [`Layout`](super::Layout).
    pub layout: String,
    pub enums: IndexVec<EnumId, EnumNames>,
    /// For each of [`Interface::shown_types`].
    pub structs: FxHashMap<Shape, StructNames>,
    pub streams: IndexVec<StreamId, StreamNames>,
    pub params: Vec<String>,
    pub cores: Vec<CoreNames>,
}

#[derive(Clone, Debug)]
pub struct EnumNames {
    pub tag: String,
    pub members: Vec<String>,
}

/// The C struct for a struct or an optional.
#[derive(Clone, Debug)]
pub struct StructNames {
    /// `geo_Point`, `geo_Ring_f64_16`, `geo_optional_f64`
    pub name: String,
    /// None for an optional, whose members are `value` and `present`.
    pub fields: Vec<String>,
}

#[derive(Clone, Debug)]
pub struct StreamNames {
    pub record: String,
    pub fields: Vec<String>,
}

#[derive(Clone, Debug, Default)]
pub struct CoreNames {
    pub state: String,
    pub io: String,
    /// The macro that gives the size of the state.
    pub state_size: String,
    /// The helper that handles one record.
    pub step: String,
    /// In a merge, its counterpart for each of [`Core::inputs`].
    pub input_steps: Vec<String>,
    /// Its counterpart for `finish`.
    pub finish_into: String,
    /// The struct in which those two leave their records.
    pub results: String,
    /// The helper that saves an instrumented build's counters.
    pub write_profile: String,
    /// The helpers for a saved state, and the macro that gives its size.
    pub save: String,
    pub load: String,
    pub saved_size: String,
    /// For each stream that it writes, the macro that gives [`Written::room`](super::Written::room).
    pub rooms: Vec<String>,
    /// The members of `io`, in the order of [`Core::io`].
    pub cursors: Vec<String>,
    pub actors: Vec<ActorNames>,
    /// The member of the state that holds the [`Order`](super::Order).
    pub order: String,
    /// The members of the state that hold its phase and all else that is private.
    pub private: [String; 2],
}

#[derive(Clone, Debug)]
pub struct ActorNames {
    pub member: String,
    pub fields: Vec<String>,
}

/// The names in use in a file or a struct.
#[derive(Default)]
struct Namespace<'a> {
    used: FxHashSet<String>,
    /// A member may not have the name of a macro, nor in C++ that of a type.
    file: Option<&'a Namespace<'a>>,
}

impl Namespace<'_> {
    fn try_claim(&mut self, name: &str) -> bool {
        // A file's own names begin with the prefix, which stands however it is spelt.
        let is_outside =
            is_reserved(name) || self.file.is_some_and(|file| is_implementations(name) || file.used.contains(name));
        !is_outside && self.used.insert(name.to_owned())
    }

    fn claim(&mut self, mut name: String) -> String {
        while !self.try_claim(&name) {
            name.push('_');
        }
        name
    }

    fn claim_all(&mut self, wanted: impl Iterator<Item = String>) -> Vec<String> {
        let tried: Vec<(bool, String)> = wanted.map(|name| (self.try_claim(&name), name)).collect();
        tried.into_iter().map(|(got, name)| if got { name } else { self.claim(name) }).collect()
    }

    fn of_struct(&self) -> Namespace<'_> {
        Namespace { used: FxHashSet::default(), file: Some(self) }
    }

    fn members<'f>(&self, fields: impl IntoIterator<Item = &'f Field>) -> Vec<String> {
        self.of_struct().claim_all(fields.into_iter().map(|field| field.declaration.name.clone()))
    }
}

impl CNames {
    pub fn new(interface: &Interface, prefix: &Prefix) -> CNames {
        let mut file = Namespace::default();
        let mut cores: Vec<CoreNames> =
            interface.cores.iter().map(|core| CoreNames::of_api(core, interface, prefix, &mut file)).collect();
        let records =
            file.claim_all(interface.streams.iter().map(|stream| format!("{prefix}_{}", stream.declaration.name)));
        let enums = interface.enums.iter().map(|of| {
            let tag = format!("{prefix}_{}", of.declaration.name);
            let members =
                file.claim_all(of.members.iter().map(|member| format!("{tag}_{}", member.name).to_uppercase()));
            EnumNames { tag: file.claim(tag), members }
        });
        let enums = enums.collect();
        for (core, names) in interface.cores.iter().zip(&mut cores) {
            let stem = format!("{prefix}_{}", core.declaration.name);
            names.step = file.claim(format!("{stem}_step"));
            if let Clock::Merge(_) = core.clock {
                let inputs = core.inputs().map(|stream| &interface.streams[stream].declaration.name);
                names.input_steps = file.claim_all(inputs.map(|input| format!("{stem}_step_{input}")));
            }
            names.finish_into = file.claim(format!("{stem}_finish_into"));
            names.results = file.claim(format!("{stem}_results"));
            names.write_profile = file.claim(format!("{stem}_write_profile"));
            names.save = file.claim(format!("{stem}_save"));
            names.load = file.claim(format!("{stem}_load"));
            names.saved_size = file.claim(format!("{stem}_saved_size").to_uppercase());
            names.state_size = file.claim(format!("{stem}_state_size").to_uppercase());
        }
        let types = interface.shown_types();
        let type_names = file.claim_all(types.iter().map(|shape| format!("{prefix}_{}", type_name(interface, shape))));
        let describe_fault = file.claim(format!("{prefix}_describe_fault"));
        let layout = file.claim(format!("{prefix}_layout").to_uppercase());
        let guard = file.claim(format!("L1_{prefix}_{}_H", interface.layout()));

        for (core, names) in interface.cores.iter().zip(&mut cores) {
            names.name_members(core, interface, &file);
        }
        let streams = interface.streams.iter().zip(records);
        let streams = streams.map(|(stream, record)| StreamNames { record, fields: file.members(&stream.fields) });
        let params = file.members(interface.params.iter().map(|param| &param.field));
        let structs = types.into_iter().zip(type_names).map(|(shape, name)| {
            let fields =
                if let &Shape::Struct(id) = shape { file.members(&interface.structs[id].fields) } else { Vec::new() };
            (shape.clone(), StructNames { name, fields })
        });
        CNames {
            guard,
            describe_fault,
            layout,
            enums,
            structs: structs.collect(),
            streams: streams.collect(),
            params,
            cores,
        }
    }
}

/// The words of a type's spelling, with `_` between them.
fn type_name(interface: &Interface, shape: &Shape) -> String {
    if let Shape::Optional(value) = shape {
        return format!("optional_{}", type_name(interface, value));
    }
    let spelling = interface.spell(shape).replace('?', " optional").replace('-', "minus ");
    let words = spelling.split(|c: char| !c.is_ascii_alphanumeric() && c != '_').filter(|word| !word.is_empty());
    if is_standard_private(interface, shape) {
        // Its underscore would make a double one, which C++ reserves.
        return words.fold("std".into(), |name, word| format!("{name}_{}", word.trim_start_matches('_')));
    }
    words.collect::<Vec<_>>().join("_")
}

/// Whether it is a struct that only the standard library can name.
fn is_standard_private(interface: &Interface, shape: &Shape) -> bool {
    let &Shape::Struct(id) = shape else { return false };
    let Declaration { name, position, .. } = &interface.structs[id].declaration;
    name.starts_with('_') && interface.files[position.file].embedded_text.is_some()
}

impl CoreNames {
    /// Claims the names that the specification fixes. The rest stay empty.
    fn of_api(core: &Core, interface: &Interface, prefix: &Prefix, file: &mut Namespace) -> CoreNames {
        let stem = format!("{prefix}_{}", core.declaration.name);
        file.used.extend(Entry::ALL.map(|entry| prefix.symbol(core, entry)));
        file.used.extend([prefix.schema(core), prefix.fault_sites()]);
        let streams = core.writes.iter().map(|written| &interface.streams[written.stream].declaration.name);
        CoreNames {
            state: file.claim(format!("{stem}_state")),
            io: file.claim(format!("{stem}_io")),
            rooms: file.claim_all(streams.map(|stream| format!("{stem}_{stream}_max").to_uppercase())),
            ..CoreNames::default()
        }
    }

    fn name_members(&mut self, core: &Core, interface: &Interface, file: &Namespace) {
        let streams = core.io().map(|stream| interface.streams[stream].declaration.name.clone());
        self.cursors = file.of_struct().claim_all(streams);

        let mut state = file.of_struct();
        let fixed = ["fault", "step_counter", "params"].into_iter().chain(core.output.map(|_| "output"));
        state.used.extend(fixed.map(String::from));
        let members = state.claim_all(core.actors.iter().map(|actor| actor.declaration.name.clone()));
        let actors = core.actors.iter().zip(members);
        self.actors =
            actors.map(|(actor, member)| ActorNames { member, fields: file.members(&actor.fields) }).collect();
        self.order = state.claim("clock".to_owned());
        self.private = ["l1_phase", "l1_private"].map(|name| state.claim(name.to_owned()));
    }
}
