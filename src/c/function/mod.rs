//! One function, from SSA to C.
//!
//! 1. `translator` prepares a copy: `types` finds its pointers, `narrow` its small integers, `frame` its local
//!    variables, and `conditions` its `&&`s, `||`s and `?:`s.
//! 2. The code that is needed is written once, by `operations`, `memory` and `statements`, to learn what it reads.
//! 3. `schedule` chooses the values that get variables, `coalesce` those that share one, and `structure` the
//!    loops and `if`s.
//! 4. `body` has the code written again, for good.

mod body;
mod coalesce;
mod conditions;
mod frame;
mod memory;
mod narrow;
mod numbering;
mod operations;
mod prepare;
mod schedule;
mod statements;
mod structure;
mod translator;
mod types;

use body::Body;
use frame::Storage;
use index_vec::{IndexVec, index_vec};
use numbering::Numbering;
use rustc_hash::FxHashSet;
use schedule::{Placement, Schedule, Usage, User};
use translator::{Prepared, Translator};

use super::context::{Context, Returns, Signature};
use super::listing::Listing;
use crate::header::c_type;
use crate::l0::{Block, Home, Op, Origin, RegionKind, Terminator, Value};

/// Adds the function's definition to the listing, and gives its head.
pub fn translate(signature: &Signature, context: &mut Context, listing: &mut Listing) -> String {
    let prepared = Prepared::new(signature, context);
    let (function, graph) = (&prepared.function, &prepared.graph);
    let mut translator = Translator::new(context, signature, &prepared);
    let usage = survey(&mut translator);
    let numbering = Numbering::new(function, graph, translator.regions);
    let mut schedule = Schedule::new(function, &numbering, &usage, translator.context.file.favours_size);
    translator.cells = coalesce::coalesce(&prepared, &numbering, &usage, &mut schedule);
    translator.schedule = Some(&schedule);
    let (nodes, is_labelled) = structure::structure(function, graph, &|edge| translator.copies(edge).next().is_some());

    let parameters: Vec<String> = function[Block::ENTRY].params.iter().map(|&param| translator.name(param)).collect();
    let position = translator.position(Origin::CORE);
    let mut body = Body {
        translator: &mut translator,
        schedule: &schedule,
        usage: &usage,
        is_labelled: &is_labelled,
        listing: Listing::default(),
        position,
        stage: None,
    };
    body.write(&nodes);
    let mut body = body.listing;
    if signature.returns == Returns::Nothing && !translator.exits.is_empty() {
        body.line_at(position, "return;");
    }
    for (on_fault, label) in translator.exits.clone() {
        body.line(format!("{label}:"));
        let site = translator.site.clone();
        let lines = translator.exit_writes(on_fault).into_iter().chain([translator.call_handler(on_fault, site)]);
        lines.for_each(|line| body.line_at(position, line));
    }

    let head = translator.context.head(signature, &parameters);
    listing.line("");
    listing.line_at(position, format!("{head} {{"));
    declare_variables(&mut translator, listing);
    if translator.views.is_empty() && !body.mentions("state") {
        listing.line("(void)state;");
    }
    listing.append(body);
    listing.line_at(position, "}");
    head
}

/// Finds the code that is needed, from its effects backwards, and what each piece reads.
fn survey(translator: &mut Translator) -> Usage {
    let (prepared, function) = (translator.prepared, translator.function);
    let mut usage = Usage {
        users: index_vec![Default::default(); function.values.len()],
        memory: index_vec![Vec::new(); function.values.len()],
        is_named: index_vec![false; function.values.len()],
    };
    let mut owners: IndexVec<Value, Option<(Block, usize)>> = index_vec![None; function.values.len()];
    for &block in &prepared.graph.cfg.order {
        function[block].params.iter().enumerate().for_each(|(index, &param)| owners[param] = Some((block, index)));
        for inst in function[block].insts.iter().map(|&inst| &function[inst]) {
            if let (Op::Bind(cell), &[value]) = (inst.op, &inst.args[..]) {
                usage.is_named[value] |= translator.regions[cell.region].kind == RegionKind::Local;
            }
        }
    }

    let mut pending = Vec::new();
    let mut note = |translator: &mut Translator, user: User, pending: &mut Vec<Value>| {
        let reads = std::mem::take(&mut translator.reads);
        for value in reads.values {
            if usage.users[value].is_empty() && !function[value].has_effect() {
                pending.push(value);
            }
            usage.users[value].push(user);
        }
        if let User::Instruction(inst) = user {
            usage.memory[inst] = reads.memory;
        }
    };
    let mut exits = FxHashSet::default();
    for &block in &prepared.graph.cfg.order {
        for &inst in
            function[block].insts.iter().filter(|&&inst| function[inst].has_effect() && !function[inst].is_marker())
        {
            translator.statement(inst, false);
            note(translator, User::Instruction(inst), &mut pending);
            if let Some(on_fault) = prepared.governors[inst].filter(|&on_fault| exits.insert(on_fault)) {
                translator.exit_writes(on_fault);
                note(translator, User::FaultExit, &mut pending);
            }
        }
        match function[block].terminator {
            Terminator::Jump(_) => {}
            Terminator::Branch { condition, .. } => _ = translator.condition(condition, true),
            Terminator::Return(_) | Terminator::TailCall(..) => _ = translator.returning(block),
        }
        note(translator, User::Terminator(block), &mut pending);
    }
    while let Some(value) = pending.pop() {
        let Some((block, index)) = owners[value] else {
            translator.compute(value);
            note(translator, User::Instruction(value), &mut pending);
            continue;
        };
        let mut predecessors = prepared.graph.cfg.predecessors[block].clone();
        predecessors.dedup();
        for from in predecessors {
            let edges = function[from].terminator.edges().iter().filter(|edge| edge.target == block);
            edges.map(|edge| edge.args[index]).filter(|&arg| arg != value).for_each(|arg| _ = translator.operand(arg));
            note(translator, User::Terminator(from), &mut pending);
        }
    }
    usage
}

/// Declares what stands at the top of the function, once its body has named it.
fn declare_variables(translator: &mut Translator, listing: &mut Listing) {
    let (function, position) = (translator.function, translator.position(Origin::CORE));
    let parameters = &function[Block::ENTRY].params;
    let mut unused = Vec::new();
    for (&region, name) in &translator.views {
        let Home::State(offset) = translator.regions[region].home else { unreachable!("views are of the state") };
        let offset = if offset == 0 { String::new() } else { format!(" + {offset}") };
        listing.line_at(position, format!("unsigned char *const {name} = (unsigned char *)state{offset};"));
    }
    for (&id, (name, is_read)) in &translator.locals {
        let local = &translator.prepared.frame.locals[id];
        listing.line(match local.storage {
            Storage::Variable(ty) => format!("{};", translator.context.declaration(ty, name)),
            Storage::Array(scalar) => format!("{} {name}[{}];", c_type(scalar), local.size / scalar.size()),
            Storage::Bytes => format!("uint64_t {name}[{}];", local.size.div_ceil(8)),
        });
        unused.extend((!is_read).then(|| name.clone()));
    }
    for value in function.values.indices() {
        match (translator.placement(value), parameters.contains(&value)) {
            (Placement::Unused, true) => unused.push(translator.name(value)),
            (Placement::FunctionVariable, false) if !translator.is_transparent(value) => {
                listing.line(format!("{};", translator.declaration(value)));
            }
            _ => {}
        }
    }
    translator.site.iter().for_each(|site| listing.line(format!("unsigned {site};")));
    unused.into_iter().for_each(|name| listing.line(format!("(void)&{name};")));
}
