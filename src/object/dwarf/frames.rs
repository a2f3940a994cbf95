//! The entries for a core's functions, with their inlined frames and blocks.

use gimli::constants::*;
use index_vec::IndexVec;

use super::Sections;
use super::entries::EntryId;
use super::locations::Locator;
use super::scopes::{CodeRanges, Copies, Extents, Tree};
use super::variables::Variables;
use crate::code::Row;
use crate::l0::{FunctionId, Role, RoutineId, Scope, ScopeId, ScopeKind};
use crate::object::image::{Placed, entry};
use crate::object::section::SectionName;

/// Describes the functions of a core, and gives the locators of those that run stages.
pub fn describe<'a>(
    variables: &Variables<'a>,
    functions: &'a IndexVec<FunctionId, Placed>,
    output: &mut Sections,
) -> Vec<Locator<'a>> {
    let core = variables.core;
    let routines = core.origins.routines.iter().map(|routine| {
        // Without a linkage name, addr2line shows the enclosing function's symbol in place of the innermost frame.
        let entry = output.entries.add(DW_TAG_subprogram).name(&routine.name).text(DW_AT_linkage_name, &routine.name);
        entry.declared_at(routine.position).number(DW_AT_inline, DW_INL_inlined.0.into()).end()
    });
    let frames = Frames { variables, tree: Tree::new(&core.origins), routines: routines.collect() };
    let mut locators = Vec::new();
    for (source, function) in core.functions.iter().zip(functions) {
        let copies = Copies::new(source, core);
        let extents_of = |copy| {
            let mut copy_of = copies.of_rows();
            let scope_of =
                |row: &Row| if copy_of(row) == copy { core.origins[row.origin].scope } else { ScopeId::CORE };
            frames.tree.extents(function.code, scope_of)
        };
        let copies: Vec<Extents> = (0..copies.count).map(extents_of).collect();
        let mut locator = Locator::new(function, source, &core.regions);
        frames.add_function(source.role, function, &copies, &mut locator, output);
        // A routine cannot tell where its callers keep the state.
        let is_routine = matches!(source.role, Role::Routine(_));
        if !is_routine && copies.iter().flat_map(|extents| extents.iter().skip(1)).any(|extent| !extent.is_empty()) {
            locators.push(locator);
        }
    }
    locators
}

struct Frames<'a> {
    variables: &'a Variables<'a>,
    tree: Tree,
    /// The abstract entries, which give expansions their names.
    routines: IndexVec<RoutineId, EntryId>,
}

impl Frames<'_> {
    fn add_function(
        &self,
        role: Role,
        function: &Placed,
        copies: &[Extents],
        locator: &mut Locator,
        output: &mut Sections,
    ) {
        let origins = &self.variables.core.origins;
        let (name, position) = match origins.routine_of(role) {
            Some(routine) => (&routine.name, routine.position),
            None => (&function.name, self.variables.declared.declaration.position),
        };
        let mut header = output.entries.add(DW_TAG_subprogram).name(name).declared_at(position).code(function.range());
        if entry(role).is_some() {
            header = header.flag(DW_AT_external);
        }
        if matches!(role, Role::Run | Role::Finish) {
            header = header.of_type(self.variables.types.status);
        }
        let body = &copies[0][ScopeId::CORE];
        if body.is_empty() {
            header.end();
            return;
        }
        header.open();
        let inner = copies.iter().flat_map(|copy| self.tree.preorder().skip(1).map(|(id, at)| (id, at, &copy[id])));
        let scopes = [(ScopeId::CORE, 0, body)].into_iter().chain(inner);
        // A routine's own scope is its function's entry, and the core's is left out.
        let (own, hidden) = if let Role::Routine(scope) = role { (Some(scope), 2) } else { (None, 0) };
        if let Some(own) = own {
            self.add_variables(&origins.scopes[own], false, locator, output);
        }
        let mut open = 0;
        for (id, depth, extent) in scopes.filter(|&(_, depth, extent)| depth >= hidden && !extent.is_empty()) {
            let depth = (depth - hidden).min(open);
            (depth..open).for_each(|_| output.entries.close());
            self.open_scope(&origins.scopes[id], extent, function, output);
            self.add_variables(&origins.scopes[id], own.is_none(), locator, output);
            open = depth + 1;
        }
        (0..=open).for_each(|_| output.entries.close());
    }

    fn open_scope(&self, scope: &Scope, extent: &CodeRanges, function: &Placed, output: &mut Sections) {
        let Sections { entries, ranges, .. } = output;
        let entry = match scope.kind {
            ScopeKind::Core | ScopeKind::Routine(_) | ScopeKind::Block { .. } => entries.add(DW_TAG_lexical_block),
            ScopeKind::Expansion { routine, call, .. } => entries
                .add(DW_TAG_inlined_subroutine)
                .refer(DW_AT_abstract_origin, self.routines[routine])
                .called_at(call),
        };
        if let [whole] = &extent[..] {
            entry.code(function.in_text(whole.clone())).open();
        } else {
            extent.iter().for_each(|range| ranges.add_range(function.in_text(range.clone())));
            let list = ranges.end_list().expect("a described scope has code");
            entry.offset(DW_AT_ranges, SectionName::Ranges, list).open();
        }
    }

    fn add_variables(&self, scope: &Scope, has_counter: bool, locator: &mut Locator, output: &mut Sections) {
        // A debugger looks for a local no further out than its frame, so every frame has the step count.
        let counter = self.variables.step_counter.as_ref().filter(|counter| {
            let begins_frame = !matches!(scope.kind, ScopeKind::Block { .. });
            has_counter && begins_frame && scope.variables.iter().all(|variable| variable.name != counter.name)
        });
        for variable in scope.variables.iter().chain(counter) {
            self.variables.add(variable, output, |sought, lists| locator.find(sought, lists));
        }
    }
}
