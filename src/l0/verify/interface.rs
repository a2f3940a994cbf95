//! A sane interface: names that can stand in C, the layout that C gives, and streams that each have their core.

use index_vec::{IndexVec, index_vec};
use rustc_hash::FxHashSet;

use super::report::{Invariant, Report, Site};
use crate::interface::{Clock, Core, Declaration, Element, Field, Interface, Shape};
use crate::interface::{StreamId, StreamKind, offset};

const GIBIBYTE: u64 = 1 << 30;
const MOST_RECORDS_IN_A_STEP: u32 = 1 << 20;
const DEEPEST_ARRAY: usize = 256;

struct Checker<'a> {
    interface: &'a Interface,
    report: &'a mut Report,
}

pub fn check(interface: &Interface, cores: usize, report: &mut Report) {
    let mut checker = Checker { interface, report };
    checker.require(
        cores > 0 && cores == interface.cores.len(),
        "the unit",
        "must have code for each of at least one core",
    );
    checker.items();
    interface.cores.iter().for_each(|core| checker.core(core));
    if checker.report.is_empty() {
        checker.ownership();
    }
}

/// Whether a name can stand in a symbol table, in debug information and in a message.
pub fn is_printable(name: &str) -> bool {
    !name.is_empty() && name.bytes().all(|byte| byte.is_ascii_graphic())
}

fn is_identifier(name: &str) -> bool {
    name.starts_with(|c: char| !c.is_ascii_digit())
        && name.bytes().all(|byte| byte.is_ascii_alphanumeric() || byte == b'_')
}

fn is_known(element: Element, interface: &Interface) -> bool {
    !matches!(element, Element::Enum(id) if id >= interface.enums.len())
}

pub fn is_sound_shape(shape: &Shape, interface: &Interface) -> bool {
    is_known(shape.element, interface) && shape.lengths.len() <= DEEPEST_ARRAY && (1..=GIBIBYTE).contains(&shape.size())
}

/// Where the last of some fields ends.
pub fn end_of(last: Option<&Field>) -> u64 {
    last.map_or(0, |field| field.shape.size().saturating_add(field.offset.into()))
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

    /// Checks the members of a struct, and gives its size with padding.
    fn fields(&mut self, fields: impl Iterator<Item = &'a Field> + Clone, may_be_arrays: bool) -> u64 {
        self.names(fields.clone().map(|field| &field.declaration.name));
        let (mut end, mut alignment) = (0u64, 1u64);
        for Field { declaration: Declaration { name, .. }, shape, offset } in fields {
            let is_sound = is_sound_shape(shape, self.interface) && (may_be_arrays || shape.lengths.is_empty());
            self.require(is_sound, name, "has a type that it cannot have");
            let size = u64::from(shape.element.scalar().size());
            self.require(u64::from(*offset) == end.next_multiple_of(size), name, "is not where C puts it");
            (end, alignment) = (u64::from(*offset) + shape.size().min(GIBIBYTE), alignment.max(size));
        }
        end.next_multiple_of(alignment)
    }

    fn items(&mut self) {
        let Interface { enums, streams, params, externs, cores } = self.interface;
        let types = enums.iter().map(|item| &item.declaration).chain(streams.iter().map(|item| &item.declaration));
        self.names(types.chain(externs.iter().map(|item| &item.declaration)).map(|declaration| &declaration.name));
        self.names(cores.iter().map(|core| &core.declaration.name));
        for item in enums {
            self.names(item.members.iter());
            self.require((1..=256).contains(&item.members.len()), &item.declaration.name, "must have 1 to 256 members");
        }
        for stream in streams {
            let size = self.fields(stream.fields.iter(), false);
            self.require(
                size > 0 && size == u64::from(stream.size),
                &stream.declaration.name,
                "is not the size of its fields",
            );
        }
        self.fields(params.iter().map(|param| &param.field), false);
        for param in params {
            let fits = match param.field.shape.element {
                Element::Scalar(scalar) => scalar.wrap(param.default) == param.default,
                Element::Enum(id) => enums.get(id).is_none_or(|item| param.default < item.members.len() as u64),
            };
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
        let mut members = vec![(core.params, end_of(interface.params.last().map(|param| &param.field)))];
        self.require(core.params <= core.size, name, "has its params outside its state");
        self.names(core.actors.iter().map(|actor| &actor.declaration.name));
        for actor in &core.actors {
            members.push((actor.offset, self.fields(actor.fields.iter(), true)));
            self.names(actor.queues.iter().map(|queue| &queue.message));
        }
        if let Some(output) = core.output {
            let is_sound = interface.is_closed() && is_known(output.element, interface) && output.capacity > 0;
            self.require(is_sound, name, "cannot have this output");
            members.push((output.offset, output.size()));
        }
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
        let size_fits = (end..2 * GIBIBYTE).contains(&core.size.into()) && core.size.is_multiple_of(8);
        self.require(size_fits, name, "must have a size in whole words that holds its members, below 2 GiB");
        self.require((1..1 << 31).contains(&core.tag) && core.tag.is_multiple_of(16), name, "has a tag out of range");
        self.require(core.clock != Clock::Steps(0), name, "runs no step");
        self.require(
            core.io().all(|stream| stream < interface.streams.len()),
            name,
            "names a stream that does not exist",
        );
        self.require(core.calls.iter().all(|&id| id < interface.externs.len()), name, "calls what does not exist");
        let is_bounded = core.writes.iter().all(|written| written.room() <= MOST_RECORDS_IN_A_STEP);
        self.require(is_bounded, name, "writes too many records in a step");
    }

    fn ownership(&mut self) {
        let Interface { streams, cores, .. } = self.interface;
        let mut users: IndexVec<StreamId, (usize, usize)> = index_vec![(0, 0); streams.len()];
        let mut reader = index_vec![None; streams.len()];
        for core in cores {
            if let Some(stream) = core.input() {
                users[stream].0 += 1;
                reader[stream] = Some(core);
            }
            core.writes.iter().for_each(|written| users[written.stream].1 += 1);
        }
        for (stream, &users) in streams.iter().zip(&users) {
            let expected =
                (usize::from(stream.kind != StreamKind::Output), usize::from(stream.kind != StreamKind::Input));
            self.require(users == expected, &stream.declaration.name, "has the wrong number of readers or writers");
        }
        if !self.report.is_empty() {
            return;
        }
        // Each core has one source, so the cores that are on no cycle are those that the first ones lead to.
        let is_first = |core: &&Core| core.input().is_none_or(|stream| streams[stream].kind == StreamKind::Input);
        let (mut pending, mut reached): (Vec<_>, _) = (cores.iter().filter(is_first).collect(), 0);
        while let Some(core) = pending.pop() {
            reached += 1;
            pending.extend(core.writes.iter().filter_map(|written| reader[written.stream]));
        }
        self.require(reached == cores.len(), "the unit", "has a cycle of channels");
    }
}
