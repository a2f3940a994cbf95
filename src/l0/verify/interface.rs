//! A sane interface: names that can stand in C, the layout that C gives, and streams that each have their core.

use index_vec::{IndexVec, index_vec};
use rustc_hash::FxHashSet;

use super::report::{Invariant, Report, Site};
use super::shapes::Shapes;
use crate::interface::{
    Clock, Core, Declaration, Element, Enum, FaultSite, Field, Footprint, Interface, MAX_SIZE, Order, Shape,
};
use crate::interface::{StreamId, StreamKind, Struct, offset};
use crate::source::Position;

const MAX_RECORDS_IN_A_STEP: u32 = 1 << 20;
const MAX_MEMBERS: usize = 1 << 16;

struct Checker<'a> {
    interface: &'a Interface,
    shapes: Shapes<'a>,
    report: &'a mut Report,
}

pub fn check(interface: &Interface, cores: usize, report: &mut Report) {
    let mut checker = Checker { interface, shapes: Shapes::new(interface), report };
    checker.require(
        cores > 0 && cores == interface.cores.len(),
        "the unit",
        "must have code for each of at least one core",
    );
    checker.sources();
    checker.types();
    checker.items();
    if checker.report.is_empty() {
        interface.cores.iter().for_each(|core| checker.core(core));
    }
    if checker.report.is_empty() {
        checker.ownership();
    }
}

/// Whether a name can stand in a symbol table, in debug information and in a message.
pub fn is_printable(name: &str) -> bool {
    !name.is_empty() && name.bytes().all(|byte| byte.is_ascii_graphic())
}

/// The same for a routine's name, which may hold generic arguments.
pub fn is_printable_routine(name: &str) -> bool {
    name.split(' ').all(is_printable)
}

fn is_identifier(name: &str) -> bool {
    name.starts_with(|c: char| !c.is_ascii_digit())
        && name.bytes().all(|byte| byte.is_ascii_alphanumeric() || byte == b'_')
}

/// Where the last of some fields ends.
pub fn end_of(interface: &Interface, last: Option<&Field>) -> u64 {
    last.map_or(0, |field| interface.footprint(&field.shape).size.saturating_add(field.offset.into()))
}

impl<'a> Checker<'a> {
    fn require(&mut self, holds: bool, name: &str, rule: &str) {
        if !holds {
            self.report.add(Invariant::Interface, Site::Whole, format!("`{}` {rule}", name.escape_debug()));
        }
    }

    fn names(&mut self, names: impl Iterator<Item = &'a String>) {
        let mut seen = FxHashSet::default();
        for name in names {
            self.require(is_identifier(name), name, "is not a name");
            self.require(seen.insert(name), name, "is declared twice");
        }
    }

    fn declarations(&mut self, declarations: impl Iterator<Item = &'a Declaration> + Clone) {
        self.names(declarations.clone().map(|declaration| &declaration.name));
        declarations.for_each(|declaration| self.position(declaration.position, &declaration.name));
    }

    fn position(&mut self, position: Position, name: &str) {
        self.require(position.file < self.interface.files.len(), name, "is in no file");
    }

    /// Checks the members of a struct, and gives its size with padding.
    fn fields(&mut self, fields: impl Iterator<Item = &'a Field> + Clone, are_columns: bool) -> u64 {
        self.declarations(fields.clone().map(|field| &field.declaration));
        let mut whole = Footprint::EMPTY;
        for Field { declaration: Declaration { name, .. }, shape, offset, .. } in fields {
            let is_sound = self.shapes.is_sound(shape) && (!are_columns || self.shapes.has_columns(shape));
            self.require(is_sound, name, "has a type that it cannot have");
            let is_placed = !is_sound || whole.append(self.interface.footprint(shape)) == u64::from(*offset);
            self.require(is_placed, name, "is not where C puts it");
        }
        whole.padded().size
    }

    fn sources(&mut self) {
        let Interface { files, fault_sites, .. } = self.interface;
        self.require(!files.is_empty() && !fault_sites.is_empty(), "the unit", "must have a file and a fault site");
        for file in files {
            self.require(!file.path.is_empty() && !file.path.contains('\0'), &file.path, "is not a path");
        }
        let mut next = 0;
        for FaultSite { file, call, paths, .. } in fault_sites {
            let (first, paths) = (next, u64::from(*paths));
            next += paths;
            self.require(paths > 0 && next <= u32::MAX.into(), "a fault site", "has no number");
            self.require(*file < files.len(), "a fault site", "is in no file");
            if let Some(call) = call {
                self.position(call.position, &call.function);
                self.require(
                    u64::from(call.caller.raw()) + paths <= first && is_printable_routine(&call.function),
                    &call.function,
                    "is no sound call",
                );
            }
        }
    }

    /// Enums and structs from different files may share a name.
    fn types(&mut self) {
        for Enum { declaration, scalar, members } in &self.interface.enums {
            self.declarations([declaration].into_iter());
            self.names(members.iter().map(|member| &member.name));
            let numbers: FxHashSet<_> = members.iter().map(|member| member.number).collect();
            let are_sound = scalar.is_integer() && numbers.iter().all(|&number| scalar.wrap(number) == number);
            let name = &declaration.name;
            self.require(are_sound && numbers.len() == members.len(), name, "must have distinct numbers of its type");
            self.require((1..=MAX_MEMBERS).contains(&members.len()), name, "must have 1 to 65,536 members");
        }
        for (id, declared) in self.interface.structs.iter_enumerated() {
            let name = &declared.declaration.name;
            self.declarations([&declared.declaration].into_iter());
            self.fields(declared.fields.iter(), false);
            let is_spelled = |text: &String| text.chars().all(Struct::is_argument_character);
            self.require(declared.arguments.iter().all(is_spelled), name, "has an argument that is no type or number");
            self.require(self.shapes.is_sound(&Shape::Struct(id)), name, "is not a struct within the limits");
        }
    }

    fn items(&mut self) {
        let Interface { streams, params, externs, cores, .. } = self.interface;
        self.declarations(streams.iter().map(|stream| &stream.declaration));
        self.declarations(externs.iter().map(|callee| &callee.declaration));
        self.declarations(cores.iter().map(|core| &core.declaration));
        for stream in streams {
            let size = self.fields(stream.fields.iter(), true);
            let fits = (1..=MAX_SIZE).contains(&size) && size == u64::from(stream.size);
            self.require(fits, &stream.declaration.name, "is not the size of its fields");
        }
        self.fields(params.iter().map(|param| &param.field), true);
        for param in params {
            let fits =
                !self.shapes.is_sound(&param.field.shape) || self.shapes.is_value(&param.field.shape, &param.default);
            self.require(fits, &param.field.declaration.name, "has a default outside its type");
        }
        for callee in externs {
            let floats = callee.parameters.iter().filter(|scalar| scalar.is_float()).count();
            let fits = floats <= 8 && callee.parameters.len() - floats <= 6;
            self.require(fits, &callee.declaration.name, "has more parameters than fit in registers");
        }
    }

    fn core(&mut self, core: &'a Core) {
        let (interface, name) = (self.interface, &core.declaration.name);
        let mut members = vec![(core.params, end_of(interface, interface.params.last().map(|param| &param.field)))];
        self.require(core.params <= core.size, name, "has its params outside its state");
        self.declarations(core.actors.iter().map(|actor| &actor.declaration));
        for actor in &core.actors {
            members.push((actor.offset, self.fields(actor.fields.iter(), false)));
            self.names(actor.queues.iter().map(|queue| &queue.message));
        }
        if let Some(output) = core.output {
            let is_sound = interface.is_closed() && self.shapes.is_known(output.element) && output.capacity > 0;
            self.require(is_sound, name, "cannot have this output");
            members.push((output.offset, output.size()));
        }
        members.extend(core.order.iter().map(|order| (order.offset, Order::SIZE.into())));
        if let Some(counters) = &core.counters {
            let is_line = counters.legend.bytes().all(|byte| byte == b' ' || byte.is_ascii_graphic());
            self.require(is_line, name, "has a legend that is not one line of ASCII");
            members.push((counters.offset, u64::from(counters.count) * 8));
        }
        let mut end = u64::from(offset::END);
        for (start, size) in members.into_iter().filter(|&(_, size)| size > 0) {
            self.require(
                end <= start.into() && start.is_multiple_of(8),
                name,
                "has members out of order or out of line",
            );
            end = size.saturating_add(start.into());
        }
        let size_fits = (end..2 * MAX_SIZE).contains(&core.size.into()) && core.size.is_multiple_of(8);
        self.require(size_fits, name, "must have a size in whole words that holds its members, below 2 GiB");
        self.require((1..1 << 31).contains(&core.tag) && core.tag.is_multiple_of(16), name, "has a tag out of range");
        let mut streams = core.io().chain(core.clock.streams().map(|merged| merged.stream));
        let streams_exist = streams.all(|stream| stream < interface.streams.len());
        self.require(streams_exist, name, "names a stream that does not exist");
        if streams_exist {
            self.clock(core);
        }
        self.require(core.calls.iter().all(|&id| id < interface.externs.len()), name, "calls what does not exist");
        let is_bounded = core.writes.iter().all(|written| written.room() <= MAX_RECORDS_IN_A_STEP);
        self.require(is_bounded, name, "writes too many records in a step");
    }

    fn clock(&mut self, core: &Core) {
        let (interface, name) = (self.interface, &core.declaration.name);
        match (&core.clock, &core.order) {
            (&Clock::Steps(steps), order) => self.require(steps > 0 && order.is_none(), name, "runs no step"),
            (Clock::Per(_), _) => {}
            (Clock::Merge(streams), order) => {
                let is_sound = streams.len() > 1 && core.inputs().next().is_some() && order.is_some();
                self.require(is_sound, name, "must merge several streams by a key, and not only timers");
            }
        }
        for merged in core.clock.streams() {
            let stream = &interface.streams[merged.stream];
            let has_key = core.order.as_ref().is_none_or(|order| {
                let is_key = order.key.scalar().is_integer() && !matches!(order.key, Element::Enum(..));
                is_key && order.key_of(stream).is_some_and(|field| field.shape == order.key.into())
            });
            self.require(has_key, &stream.declaration.name, "does not have its clock's key");
            let is_sound = match (merged.period, &core.order) {
                (Some(period), Some(order)) if has_key => {
                    let fits = period > 0 && order.key.scalar().holds(period.into());
                    fits && stream.kind == StreamKind::Timer && stream.fields.len() == 1
                }
                _ => stream.kind != StreamKind::Timer,
            };
            self.require(is_sound, &stream.declaration.name, "must have a period and one field just if it is a timer");
        }
    }

    fn ownership(&mut self) {
        let Interface { streams, cores, .. } = self.interface;
        let mut users: IndexVec<StreamId, (usize, usize)> = index_vec![(0, 0); streams.len()];
        let mut reader = index_vec![0; streams.len()];
        for (index, core) in cores.iter().enumerate() {
            for merged in core.clock.streams() {
                users[merged.stream].0 += 1;
                reader[merged.stream] = index;
            }
            core.writes.iter().for_each(|written| users[written.stream].1 += 1);
        }
        for (stream, &users) in streams.iter().zip(&users) {
            let is_written = matches!(stream.kind, StreamKind::Output | StreamKind::Channel);
            let expected = (usize::from(stream.kind != StreamKind::Output), usize::from(is_written));
            self.require(users == expected, &stream.declaration.name, "has the wrong number of readers or writers");
        }
        if !self.report.is_empty() {
            return;
        }
        // Union-find: a channel between two cores that are joined already closes a cycle, whichever way it runs.
        let mut parents: Vec<usize> = (0..cores.len()).collect();
        for (writer, core) in cores.iter().enumerate() {
            for written in core.writes.iter().filter(|written| streams[written.stream].kind == StreamKind::Channel) {
                let [from, to] = [writer, reader[written.stream]].map(|mut core| {
                    while parents[core] != core {
                        parents[core] = parents[parents[core]];
                        core = parents[core];
                    }
                    core
                });
                self.require(from != to, "the unit", "has a cycle of channels");
                parents[from] = to;
            }
        }
    }
}
