//! The entries for a core's functions, with their inlined frames, blocks and variables.

use gimli::constants::*;
use index_vec::IndexVec;

use super::Output;
use super::entries::{Entry, EntryId};
use super::lists::Lists;
use super::locations::{Locator, Whereabouts};
use super::scopes::{Extent, Tree};
use super::types::{Types, actor_size};
use crate::interface::{self, Element, Shape, offset};
use crate::l0::{self, FunctionId, Home, Role, RoutineId, Scope, ScopeKind, Storage, Unit, Variable, VariableKind};
use crate::object::image::{Placed, ReadOnly, entry};
use crate::object::section::SectionName;
use crate::scalar::Scalar;

/// Describes the functions of the core with that index.
pub fn describe(
    unit: &Unit,
    index: usize,
    functions: &IndexVec<FunctionId, Placed>,
    types: &Types,
    read_only: &mut ReadOnly,
    output: &mut Output,
) {
    let core = &unit.cores[index];
    let routines = core.origins.routines.iter().map(|routine| {
        // Without a linkage name, addr2line shows the enclosing function's symbol in place of the innermost frame.
        let entry = output.entries.add(DW_TAG_subprogram).name(&routine.name).text(DW_AT_linkage_name, &routine.name);
        entry.declared_at(routine.position.line).number(DW_AT_inline, DW_INL_inlined.0.into()).end()
    });
    let step_counter = step_counter(core);
    let mut frames = Frames {
        core,
        declared: &unit.interface.cores[index],
        tree: &Tree::new(&core.origins),
        routines: routines.collect(),
        step_counter: step_counter.as_ref(),
        types,
        actor_types: &types.actors[index],
        read_only,
        output,
    };
    for (source, function) in core.functions.iter().zip(functions) {
        frames.add_function(source, function);
    }
}

/// The step count, which every frame shows under the name that the C API gives it.
fn step_counter(core: &l0::Core) -> Option<Variable> {
    let region = core.regions.position(|region| region.home == Home::State(offset::STEP_COUNTER))?;
    let shape = Shape { element: Element::Scalar(Scalar::U64), lengths: Vec::new() };
    let storage = Storage::Memory(shape, region.at(0));
    Some(Variable { name: "step_counter".into(), kind: VariableKind::Outer, line: 0, storage })
}

struct Frames<'a> {
    core: &'a l0::Core,
    declared: &'a interface::Core,
    tree: &'a Tree,
    /// The abstract entries, which give expansions their names.
    routines: IndexVec<RoutineId, EntryId>,
    step_counter: Option<&'a Variable>,
    types: &'a Types<'a>,
    actor_types: &'a [EntryId],
    read_only: &'a mut ReadOnly,
    output: &'a mut Output,
}

impl Frames<'_> {
    fn add_function(&mut self, source: &l0::Function, function: &Placed) {
        let mut header = self.output.entries.add(DW_TAG_subprogram).name(&function.name);
        header = header.declared_at(self.declared.declaration.position.line).code(function.range());
        if entry(source.role).is_some() {
            header = header.flag(DW_AT_external);
        }
        if matches!(source.role, Role::Run | Role::Finish) {
            header = header.of_type(self.types.status);
        }
        let extents = self.tree.extents(function.code, &self.core.origins);
        if extents.iter().all(Extent::is_empty) {
            header.end();
            return;
        }
        header.open();

        let mut locator = Locator::new(function, source, &self.core.regions);
        let mut open = 0;
        for (id, depth) in self.tree.preorder().filter(|(id, _)| !extents[*id].is_empty()) {
            (depth..open).for_each(|_| self.output.entries.close());
            self.open_scope(&self.core.origins.scopes[id], &extents[id], function.start, &mut locator);
            open = depth + 1;
        }
        (0..=open).for_each(|_| self.output.entries.close());
    }

    fn open_scope(&mut self, scope: &Scope, extent: &Extent, start: u32, locator: &mut Locator) {
        let Output { entries, ranges, .. } = self.output;
        let entry = match scope.kind {
            ScopeKind::Core | ScopeKind::Block { .. } => entries.add(DW_TAG_lexical_block),
            ScopeKind::Expansion { routine, call, .. } => entries
                .add(DW_TAG_inlined_subroutine)
                .refer(DW_AT_abstract_origin, self.routines[routine])
                .called_at(call.line, call.column),
        };
        covering(entry, extent, start, ranges).open();

        scope.variables.iter().for_each(|variable| self.add_variable(variable, locator));
        // A debugger looks for a name no further out than its frame.
        let begins_frame = !matches!(scope.kind, ScopeKind::Block { .. });
        if let Some(counter) = self.step_counter
            && begins_frame
            && scope.variables.iter().all(|variable| variable.name != counter.name)
        {
            self.add_variable(counter, locator);
        }
    }

    fn add_variable(&mut self, variable: &Variable, locator: &mut Locator) {
        let Output { entries, locations, .. } = self.output;
        let is_parameter = variable.kind == VariableKind::Parameter;
        let entry = entries.add(if is_parameter { DW_TAG_formal_parameter } else { DW_TAG_variable });
        let entry = entry.name(&variable.name);
        let entry = match variable.storage {
            Storage::Constant(ref shape, bits) => {
                entry.of_type(self.types.of_shape(shape)).constant(&bits.to_le_bytes()[..shape.size() as usize])
            }
            Storage::Memory(ref shape, address) => {
                let entry = entry.of_type(self.types.of_shape(shape));
                let cell_size = |_| shape.element.scalar().size();
                match &self.core.regions[address.region].home {
                    Home::Data(contents) => entry.located_in_read_only(self.read_only.table(contents) + address.offset),
                    _ => located(entry, locator.bytes(address, shape.size() as u32, cell_size, locations)),
                }
            }
            Storage::Actor(index, address) => {
                let actor = &self.declared.actors[index as usize];
                let cell_size = |offset| {
                    let field = &actor.fields[actor.fields.partition_point(|field| field.offset <= offset) - 1];
                    field.shape.element.scalar().size()
                };
                let entry = entry.of_type(self.actor_types[index as usize]);
                located(entry, locator.bytes(address, actor_size(actor), cell_size, locations))
            }
            Storage::Record(stream) => {
                let record = self.core.origins.record.map(|cell| locator.pointee(cell, locations));
                located(entry.of_type(self.types.records[stream]), record.unwrap_or(Whereabouts::Nowhere))
            }
        };
        entry.end();
    }
}

/// Gives an entry its extent in the function that begins at `start`.
fn covering<'a>(entry: Entry<'a>, extent: &Extent, start: u32, ranges: &mut Lists) -> Entry<'a> {
    let in_text = |range: &std::ops::Range<u32>| start + range.start..start + range.end;
    if let [whole] = &extent[..] {
        return entry.code(in_text(whole));
    }
    extent.iter().for_each(|range| ranges.add_range(in_text(range)));
    entry.offset(DW_AT_ranges, SectionName::Ranges, ranges.end_list().expect("a described scope has code"))
}

fn located<'a>(entry: Entry<'a>, whereabouts: Whereabouts) -> Entry<'a> {
    match whereabouts {
        Whereabouts::Nowhere => entry,
        Whereabouts::Fixed(expression) => entry.located_by(expression),
        Whereabouts::List(offset) => entry.offset(DW_AT_location, SectionName::Locations, offset),
    }
}
