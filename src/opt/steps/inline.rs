//! Copies a body into a function of the API, with its streams turned into pointers.

use index_vec::{IndexVec, index_vec};

use super::long_records::{self, Write};
use crate::l0::analysis::{Cfg, Loops};
use crate::l0::{Address, Args, Block, Function, Op, RegionId, Terminator, Type, Value};
use crate::opt::abi::{Abi, Port};
use crate::opt::edit::{self, Builder};
use crate::opt::options::Options;
use crate::scalar::BinaryOp;

/// With more outputs than this, conditional records are all written under branches.
const MAX_ROOMY: usize = 8;

/// A step with its cells where `choose` puts them. One that may have to be taken back must leave their memory alone
/// until it has ended.
pub fn with_residence(step: &Function, choose: fn(&Function) -> Function, options: Options) -> Function {
    let is_tentative = options.recoverable && step.can_fault();
    if is_tentative { step.clone() } else { choose(step) }
}

pub struct Inlinee {
    pub function: Function,
    pub size: usize,
    pub can_fault: bool,
    /// A cell that is no part of the state, which a fault need not restore.
    pub scratch: Option<Address>,
    order: Vec<Block>,
    /// The streams that have room for a record at every `Emit`, whatever its condition.
    roomy: Vec<RegionId>,
}

impl Inlinee {
    pub fn new(function: Function, abi: &Abi) -> Inlinee {
        let cfg = Cfg::new(&function);
        let can_fault = function.can_fault();
        Inlinee {
            size: edit::size(&function, function.blocks.indices()),
            can_fault,
            scratch: None,
            roomy: roomy_streams(&function, &cfg, abi),
            order: cfg.order,
            function,
        }
    }

    pub fn placed(step: &Function, choose: fn(&Function) -> Function, abi: &Abi, options: Options) -> Inlinee {
        Inlinee::new(with_residence(step, choose, options), abi)
    }

    pub fn load_carried(&self, b: &mut Builder) -> Args {
        let cells = self.function.carried.iter().zip(self.function.carried_params());
        cells.map(|(&cell, &param)| b.load(self.function[param].ty, cell, None)).collect()
    }

    pub fn store_carried(&self, b: &mut Builder, values: &[Value]) {
        self.function.carried.iter().zip(values).for_each(|(&cell, &value)| _ = b.store(cell, None, value));
    }

    /// Appends a copy that reads `record`, and gives its results. A step without a `number` loads that where it
    /// needs it.
    pub fn inline(
        &self,
        b: &mut Builder,
        abi: &Abi,
        number: Option<Value>,
        carried: &[Value],
        record: Option<Value>,
    ) -> Args {
        let body = &self.function;
        if b.function.promoted.is_empty() {
            b.function.promoted.clone_from(&body.promoted);
        }
        b.function.values.reserve(body.values.len());
        let mut copies: IndexVec<Value, Option<Value>> = index_vec![None; body.values.len()];
        body.carried_params().iter().zip(carried).for_each(|(&param, &arg)| copies[param] = Some(arg));
        let own_number = body[Block::ENTRY].params.first().copied();
        let mut blocks = index_vec![b.block; body.blocks.len()];
        for &block in &self.order[1..] {
            blocks[block] = b.add_block(body[block].label);
            for &param in &body[block].params {
                copies[param] = Some(b.function.add_param(blocks[block], body[param].ty));
            }
        }
        let copy = |b: &mut Builder, copies: &mut IndexVec<Value, Option<Value>>, value: Value| {
            if Some(value) == own_number {
                return number.unwrap_or_else(|| b.load(Type::U64, abi.step_counter, None));
            }
            *copies[value].get_or_insert_with(|| b.constant(body[value].ty, body.as_constant(value).unwrap_or(0)))
        };
        let (origin, mut end) = (b.origin, None);
        for &block in &self.order {
            b.block = blocks[block];
            b.function[b.block].insts.reserve(body[block].insts.len());
            let mut early = long_records::schedule(body, block, abi);
            for &inst in &body[block].insts {
                let data = &body[inst];
                b.origin = data.origin;
                for Write { stream, slot, value } in early.remove(&inst).into_iter().flatten() {
                    let value = copy(b, &mut copies, value);
                    abi.output(stream).write(b, &[slot], &[value]);
                }
                let operands = if long_records::is_long(body, inst) { &data.args[..1] } else { &data.args };
                let mut args: Args = operands.iter().map(|&arg| copy(b, &mut copies, arg)).collect();
                match data.op {
                    Op::Emit(stream) => {
                        abi.output(stream).emit(b, args[0], &args[1..], self.roomy.contains(&stream));
                        continue;
                    }
                    Op::Load(address) if abi.input.is_some_and(|port| port.region == address.region) => {
                        let mut pointer = record.expect("only a step reads a record");
                        if let Some(index) = args.pop() {
                            let bytes = b.binary_with(BinaryOp::MulWrap, index, data.ty.scalar.size());
                            pointer = b.binary(BinaryOp::AddWrap, pointer, bytes);
                        }
                        args.push(pointer);
                    }
                    _ => {}
                }
                let op = match data.op {
                    Op::Shuffle(pattern) => Op::Shuffle(b.function.pattern(&body.patterns[pattern])),
                    op => op,
                };
                copies[inst] = Some(b.push(op, data.ty, &args));
            }
            let mut terminator = body[block].terminator.clone();
            terminator.map_values(|value| copy(b, &mut copies, value));
            for (edge, original) in terminator.edges_mut().iter_mut().zip(body[block].terminator.edges()) {
                // An edge need not move anything to a parameter that it leaves undefined, if whatever its register holds
                // is a value of its type: speculated code may use it. C may not read such a one.
                for (arg, &own) in edge.args.iter_mut().zip(&original.args) {
                    let scalar = body[own].ty.scalar;
                    let fills_register = scalar.is_float() || scalar.bits() == 64;
                    if body[own].op == Op::Undefined && fills_register && !body.cpu.target().is_intermediate {
                        *arg = b.function.create(Op::Undefined, body[own].ty, &[], b.origin);
                    }
                }
            }
            terminator.edges_mut().iter_mut().for_each(|edge| edge.target = blocks[edge.target]);
            b.origin = body[block].origin;
            match terminator {
                Terminator::Return(results) => end = Some((b.block, results)),
                _ => b.terminate(terminator),
            }
        }
        let (block, results) = end.expect("a body returns");
        (b.block, b.origin) = (block, origin);
        results
    }
}

/// A step's room is for the records that it can really emit, which may be fewer than its conditional `Emit`s.
fn roomy_streams(step: &Function, cfg: &Cfg, abi: &Abi) -> Vec<RegionId> {
    let is_conditional =
        |inst: Value| matches!(step[inst].op, Op::Emit(_)) && step.as_constant(step[inst].args[0]).is_none();
    if abi.outputs.len() > MAX_ROOMY || step.cpu.target().is_intermediate || !step.insts().any(is_conditional) {
        return Vec::new();
    }
    let loops = Loops::new(cfg);
    let is_roomy = |port: &&Port| {
        // The most `Emit`s on a way from each block to the end.
        let mut most: IndexVec<Block, u32> = index_vec![0; step.blocks.len()];
        for &block in cfg.order.iter().rev() {
            let own = step[block].insts.iter().filter(|&&inst| step[inst].op == Op::Emit(port.region)).count() as u32;
            let later = step[block].terminator.edges().iter().map(|edge| most[edge.target]).max().unwrap_or(0);
            most[block] = later.saturating_add(own);
            if own > 0 && loops.innermost[block].is_some() {
                return false;
            }
        }
        most[Block::ENTRY] <= port.per_step
    };
    abi.outputs.iter().filter(is_roomy).map(|port| port.region).collect()
}
