//! Splits a core's graph into its three bodies: the set-up, one step, and `finally`.

use index_vec::IndexVec;
use rustc_hash::FxHashMap;

use super::edit::{Replacements, keep_blocks};
use super::manager::Context;
use super::memory::InitialState;
use crate::interface::offset;
use crate::l0::analysis::Cfg;
use crate::l0::{
    self, Args, Block, BlockData, Checkpoint, Function, FunctionId, Home, Op, Role, Terminator, Type, Value,
};

pub fn run(core: &mut l0::Core, context: &mut Context) {
    core.functions.iter_mut().for_each(use_constants);
    let mut graph = std::mem::replace(&mut core.functions[FunctionId::GRAPH], Function::new(Role::Setup));
    let [step, finally] = [0, 1].map(|edge| graph[Block::LOOP_CHECK].terminator.edges()[edge].target);
    for block in &mut graph.blocks {
        if matches!(&block.terminator, Terminator::Jump(edge) if edge.target == Block::LOOP_CHECK) {
            block.terminator = Terminator::Return(Args::new());
        }
    }

    let setup = extract(&graph, Block::ENTRY, Role::Setup);
    let finally = extract(&graph, finally, Role::Finally);
    // The step is most of the graph, so it stays where it is.
    let order = Cfg::reached_from(&graph, step).order;
    keep_blocks(&mut graph, &order);
    graph.role = Role::Step;
    take_step_number(&mut graph, context);

    context.initial = InitialState::new(&setup);
    core.functions[FunctionId::GRAPH] = setup;
    core.functions.extend([graph, finally]);
    for function in &mut core.functions {
        let marked = function.insts().filter_map(|inst| match function[inst].op {
            Op::Bind(cell) => Some(cell),
            _ => None,
        });
        function.promoted = marked.collect();
        function.cpu = context.options.cpu;
    }
    core.checkpoint = Checkpoint::Split;
}

/// Replaces each literal's instruction with its constant.
fn use_constants(function: &mut Function) {
    let mut literals = Replacements::default();
    for block in &mut function.blocks {
        block.insts.retain(|&inst| {
            let is_literal = function.values[inst].op == Op::Imm;
            if is_literal {
                literals.set(inst, function.values[inst].args[0]);
            }
            !is_literal
        });
    }
    literals.apply(function);
}

/// A function of the blocks that `entry` reaches.
fn extract(graph: &Function, entry: Block, role: Role) -> Function {
    let cfg = Cfg::reached_from(graph, entry);
    let mut function = Function::new(role);
    let mut copies = FxHashMap::<Value, Value>::default();
    let mut blocks = IndexVec::new();
    for &block in &cfg.order {
        let mut data: BlockData = graph[block].clone();
        let mut copy = |function: &mut Function, value: Value| match graph[value].op {
            Op::Const(bits) => function.constant(graph[value].ty, bits),
            _ => *copies.entry(value).or_insert_with(|| function.values.push(graph[value].clone())),
        };
        for value in data.params.iter_mut().chain(&mut data.insts) {
            let args = graph[*value].args.iter().map(|&arg| copy(&mut function, arg)).collect();
            *value = copy(&mut function, *value);
            function[*value].args = args;
        }
        data.terminator.map_values(|value| copy(&mut function, value));
        data.terminator.edges_mut().iter_mut().for_each(|edge| edge.target = Block::new(cfg.rank(edge.target)));
        blocks.push(data);
    }
    function.blocks = blocks;
    function
}

/// Makes the step's number its parameter. Counting steps is left to the loops around it.
fn take_step_number(step: &mut Function, context: &Context) {
    let number = step.add_param(Block::ENTRY, Type::U64);
    let is_counter = |address: l0::Address| context.regions[address.region].home == Home::State(offset::STEP_COUNTER);
    let mut replacements = Replacements::default();
    for block in step.blocks.indices() {
        let mut insts = std::mem::take(&mut step[block].insts);
        if let [.., increment, store] = insts[..]
            && matches!(step[store].op, Op::Store(address) if is_counter(address))
            && step[store].args[0] == increment
        {
            insts.truncate(insts.len() - 2);
        }
        insts.retain(|&inst| {
            let is_read = matches!(step[inst].op, Op::Load(address) if is_counter(address));
            if is_read {
                replacements.set(inst, number);
            }
            !is_read
        });
        step[block].insts = insts;
    }
    replacements.apply(step);
}
