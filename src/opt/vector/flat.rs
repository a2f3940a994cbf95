//! A step as one block without branches.

use super::obstacle::Obstacle;
use super::screen;
use crate::l0::analysis::{Cfg, Interval};
use crate::l0::{Address, Block, Function, Op, Terminator, Value};
use crate::opt::cost::CriticalPath;
use crate::opt::manager::{CONTROL_FLOW, Context, Facts};
use crate::opt::memory::Objects;
use crate::opt::ranges::Ranges;
use crate::opt::{dce, gvn, if_convert};
use crate::scalar::{BinaryOp, Comparison};

pub struct FlatStep {
    pub function: Function,
    pub objects: Objects,
    /// The step's number.
    pub number: Value,
    pub cells: Vec<CarriedCell>,
    /// If not, it is the step for one input, without its first time or quiet, and other code changes the state too.
    pub is_whole_step: bool,
    /// The cells that such other code may start again and again.
    pub restarted: Vec<Address>,
    /// For the front of a split step: the `Nop`s whose operands the back needs, and the cycles that the back takes.
    pub exports: Vec<Value>,
    pub back_cycles: f32,
    ranges: Ranges,
}

/// A scalar of the state, before and after the step.
#[derive(Clone, Copy)]
pub struct CarriedCell {
    pub address: Address,
    pub before: Value,
    pub after: Value,
}

/// What in a block of a step cannot be part of a flat one.
pub fn obstacle_in(step: &Function, block: Block, cfg: &Cfg, context: &Context) -> Option<Obstacle> {
    if cfg.is_loop_header(block) {
        return Some(Obstacle(step[block].origin, "this loop is too long to unroll"));
    }
    step[block].insts.iter().map(|&inst| &step[inst]).find_map(|inst| {
        let cause = match inst.op {
            Op::CallExtern(_) => "calls of an `extern fn` must happen one by one",
            Op::Call(_) => "this function is too large to inline",
            Op::Load(address) if inst.place().is_some() && context.regions[address.region].home.is_hosts() => {
                "this index into the record is not a constant"
            }
            Op::Fill(..) => "this array is too large for registers",
            _ => return None,
        };
        Some(Obstacle(inst.origin, cause))
    })
}

/// A cell that a guard finds equal to its next value does not change, as when only changes are reported.
fn keep_guarded_cells(step: &mut Function) {
    let guards = step[Block::ENTRY].insts.iter().filter(|&&inst| matches!(step[inst].op, Op::Guard(_)));
    let (mut pending, mut equal): (Vec<Value>, Vec<[Value; 2]>) =
        (guards.map(|&guard| step[guard].args[0]).collect(), Vec::new());
    while let Some(truth) = pending.pop() {
        match (step[truth].op, &step[truth].args[..]) {
            (Op::Binary(BinaryOp::And), parts) => pending.extend(parts),
            (Op::Compare(Comparison::Eq), &[x, y]) if !step[x].ty.scalar.is_float() => equal.extend([[x, y], [y, x]]),
            (Op::Unary(_), &[differ])
                if let (Op::Binary(BinaryOp::Xor), &[x, y]) = (step[differ].op, &step[differ].args[..]) =>
            {
                equal.extend([[x, y], [y, x]])
            }
            _ => {}
        }
    }
    let befores = step.carried_params().to_vec();
    if let Terminator::Return(afters) = &mut step[Block::ENTRY].terminator {
        for (after, before) in
            afters.iter_mut().zip(befores).filter(|(after, before)| equal.contains(&[**after, *before]))
        {
            *after = before;
        }
    }
}

impl FlatStep {
    pub fn new(step: &Function, is_whole_step: bool, context: &mut Context) -> Result<FlatStep, Obstacle> {
        let mut facts = Facts::default();
        facts.provide(step, CONTROL_FLOW);
        screen::check(step, &facts, context)?;
        if let Some(obstacle) =
            facts.cfg().order.iter().find_map(|&block| obstacle_in(step, block, facts.cfg(), context))
        {
            return Err(obstacle);
        }
        let mut function = step.clone();
        let Function { blocks, values, .. } = &mut function;
        blocks.iter_mut().for_each(|block| block.insts.retain(|&inst| !values[inst].is_marker()));
        // A front, which emits nothing, has lost its users as a quiet step has.
        let is_cut = !is_whole_step || !step.insts().any(|inst| matches!(step[inst].op, Op::Emit(_)));
        if if_convert::ALL.apply(&mut function, &mut facts, context) || is_cut {
            for pass in [&dce::PASS, &gvn::PASS, &dce::PASS] {
                pass.apply(&mut function, &mut facts, context);
            }
        }
        keep_guarded_cells(&mut function);
        let Terminator::Return(results) = &function[Block::ENTRY].terminator else {
            return Err(Obstacle(function[Block::ENTRY].origin, "this branch cannot be turned into masks"));
        };
        let params = &function[Block::ENTRY].params;
        let cell = |(index, &address): (usize, &Address)| CarriedCell {
            address,
            before: params[index + 1],
            after: results[index],
        };
        facts.provide(&function, CONTROL_FLOW);
        Ok(FlatStep {
            objects: Objects::new(&function, &context.regions),
            number: params[0],
            is_whole_step,
            restarted: Vec::new(),
            exports: Vec::new(),
            back_cycles: 0.0,
            cells: function.carried.iter().enumerate().map(cell).collect(),
            ranges: Ranges::new(&function, &facts, context),
            function,
        })
    }

    pub fn insts(&self) -> &[Value] {
        &self.function[Block::ENTRY].insts
    }

    pub fn range(&self, value: Value) -> Interval {
        self.ranges.of(&self.function, value)
    }

    /// The cycles that a step waits for the one before, in a loop that computes the values that `is_counted` picks.
    pub fn recurrence(&self, is_counted: impl Fn(Value) -> bool, latency: fn(&Function, Value) -> f32) -> f32 {
        let (step, latency) = (&self.function, |value| is_counted(value).then(|| latency(&self.function, value)));
        CriticalPath::new(step, &Cfg::new(step), |_| true, latency).recurrence
    }

    /// The cell whose value before the step this is.
    pub fn cell_of(&self, value: Value) -> Option<usize> {
        (self.function[value].op == Op::Param).then(|| self.cells.iter().position(|cell| cell.before == value))?
    }
}
