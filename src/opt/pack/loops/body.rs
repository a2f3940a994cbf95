//! How each value of a loop changes from turn to turn.

use rustc_hash::FxHashMap;

use super::Obstacle;
use super::accumulate::{Accumulator, Kind};
use super::hazard::Hazard;
use crate::l0::analysis::Interval;
use crate::l0::analysis::Loop;
use crate::l0::{Block, Function, Op, Terminator, Value};
use crate::opt::counted::Count;
use crate::opt::pack::place::is_transparent;
use crate::scalar::BinaryOp::*;
use crate::scalar::Scalar;

#[derive(Clone, Copy, PartialEq)]
pub enum Form {
    /// The same in every turn.
    Steady,
    /// `stride * counter + base + offset`, modulo 2^32, where the stride is 1 or -1 and the base is steady.
    Linear {
        stride: i32,
        base: Option<Value>,
        offset: u32,
    },
    Varying,
    /// It needs the accumulator with this index.
    Partial(usize),
}

/// Something that a turn does.
#[derive(Clone, Copy)]
pub enum Action {
    Compute(Value),
    Avoid(Hazard),
}

pub struct Body<'a> {
    pub step: &'a Function,
    pub header: Block,
    pub blocks: &'a [Block],
    pub count: Count,
    pub accumulators: Vec<Accumulator>,
    pub actions: Vec<Action>,
    pub(super) forms: FxHashMap<Value, Form>,
}

impl<'a> Body<'a> {
    pub fn new(
        step: &'a Function,
        found: &'a Loop,
        count: Count,
        range: &dyn Fn(Value) -> Interval,
    ) -> Result<Self, Obstacle> {
        let (header, blocks) = (found.header, &found.blocks[..]);
        let code = |block: Block| step[block].insts.iter().copied().filter(|&inst| !step[inst].is_marker());
        let stays = |block: Block| step[block].terminator.edges().iter().filter(|edge| blocks.contains(&edge.target));
        let is_straight =
            |&block: &Block| stays(block).count() == 1 && (block == header || step[block].params.is_empty());
        if let Some(&fork) = blocks.iter().find(|block| !is_straight(block)) {
            return Err(Obstacle(step[fork].origin, "it branches here"));
        }
        let counter = step[header].params[count.position];
        if code(header).count() != 1
            || count.stride != 1
            || count.iterations > i32::MAX as usize
            || step[counter].ty.size() < 4
        {
            return Err(Obstacle(step[header].origin, "it does not count up in 32 bits or more"));
        }
        let forms = FxHashMap::from_iter([(counter, Form::Linear { stride: 1, base: None, offset: 0 })]);
        let mut body = Body { step, header, blocks, count, accumulators: Vec::new(), actions: Vec::new(), forms };
        body.find_accumulators();
        for &block in &blocks[1..] {
            for inst in code(block) {
                let form = body.classify(inst, range).map_err(|cause| Obstacle(step[inst].origin, cause))?;
                body.forms.insert(inst, form);
                body.actions.push(Action::Compute(inst));
            }
            if let Terminator::Branch { condition, ref edges, .. } = step[block].terminator {
                if body.is_partial(condition) {
                    return Err(Obstacle(step[block].origin, "whether it ends here depends on the turns before"));
                }
                body.avoid(Hazard::Truth(condition, !blocks.contains(&edges[0].target)));
            }
        }
        body.check_accumulators(range)?;
        body.check_proved_indices(range);
        Ok(body)
    }

    /// An index is proved only for the turns that are reached, and a vector also loads for those after the last.
    fn check_proved_indices(&mut self, range: &dyn Fn(Value) -> Interval) {
        let Some(last) = self.actions.iter().rposition(|action| matches!(action, Action::Avoid(_))) else { return };
        let counter = Interval::new(self.count.range.low, self.count.range.high - 1);
        for position in (0..last).rev() {
            if let Action::Compute(index) = self.actions[position]
                && let (Op::Within(length), Form::Linear { stride, base, offset }) =
                    (self.step[index].op, self.form(index))
            {
                let exactly = |number: i32| Interval::exactly(number.into());
                let terms = [exactly(offset as i32), base.map_or(exactly(0), range)];
                let scaled = counter.apply(Mul, exactly(stride), Scalar::I64);
                let reach = terms.into_iter().fold(scaled, |sum, term| sum.apply(Add, term, Scalar::I64));
                let allowed = Interval::new(0, length - 1);
                if !reach.is_within(allowed) {
                    self.actions.insert(position, Action::Avoid(Hazard::Outside(self.step[index].args[0], allowed)));
                }
            }
        }
    }

    pub fn insts(&self) -> impl Iterator<Item = Value> {
        self.actions.iter().filter_map(|action| if let Action::Compute(inst) = *action { Some(inst) } else { None })
    }

    pub fn hazards(&self) -> impl Iterator<Item = Hazard> {
        self.actions.iter().filter_map(|action| if let Action::Avoid(hazard) = *action { Some(hazard) } else { None })
    }

    pub fn avoid(&mut self, hazard: Hazard) {
        self.actions.push(Action::Avoid(hazard));
    }

    pub fn form(&self, value: Value) -> Form {
        self.forms.get(&value).copied().unwrap_or(Form::Steady)
    }

    pub fn is_partial(&self, value: Value) -> bool {
        matches!(self.form(value), Form::Partial(_))
    }

    /// What a block passes to the header's parameter at that position.
    fn passed(&self, from: Block, position: usize) -> Value {
        let edge = self.step[from].terminator.edges().iter().find(|edge| edge.target == self.header);
        edge.expect("the block leads to the header").args[position]
    }

    pub fn first(&self, position: usize) -> Value {
        self.passed(self.count.outside, position)
    }

    pub fn next(&self, position: usize) -> Value {
        self.passed(self.blocks[self.blocks.len() - 1], position)
    }

    /// Whether a vector of the value is made by counting up or down from its first lane.
    pub fn is_counted(&self, value: Value) -> bool {
        let is_exact = self.step[value].ty.size() == 4 || self.step[value].op == Op::Param;
        is_exact && matches!(self.form(value), Form::Linear { .. })
    }

    /// How far a value moves in each turn, or 0 if it is not linear.
    pub fn stride(&self, value: Value) -> i32 {
        if let Form::Linear { stride, .. } = self.form(value) { stride } else { 0 }
    }

    /// Whether the first lane is the last turn, as suits arrays that are walked backwards.
    pub fn is_reversed(&self) -> bool {
        self.insts().filter_map(|inst| self.step[inst].place()).map(|index| self.stride(index)).sum::<i32>() < 0
    }

    /// Whether a turn that meets no hazard may be skipped. A check that is the same in every turn is no hazard, so it
    /// must run.
    pub fn only_looks(&self) -> bool {
        let must_run =
            |inst: Value| self.step[inst].is_store() || self.step[inst].can_fault() && self.form(inst) == Form::Steady;
        self.accumulators.is_empty() && !self.insts().any(must_run)
    }

    /// The values that must be vectors, apart from those that they need.
    pub fn roots(&self) -> Vec<Value> {
        let stores = self.insts().filter(|&inst| self.step[inst].is_store());
        let results = self.accumulators.iter().flat_map(|accumulator| match accumulator.kind {
            Kind::Extreme { update, .. } => [update, accumulator.param],
            _ => [self.next(accumulator.position), accumulator.param],
        });
        stores.chain(results).chain(self.hazards().map(Hazard::subject)).collect()
    }

    fn classify(&mut self, value: Value, range: &dyn Fn(Value) -> Interval) -> Result<Form, &'static str> {
        let inst = &self.step[value];
        let forms: Vec<Form> = inst.args.iter().map(|&arg| self.form(arg)).collect();
        if let Some(&Form::Partial(index)) = forms.iter().find(|form| matches!(form, Form::Partial(_))) {
            return self.accumulate(value, index).map(Form::Partial);
        }
        Ok(match (inst.op, inst.place().map(|index| self.form(index))) {
            (Op::Load(_) | Op::Store(_), Some(Form::Linear { .. })) => Form::Varying,
            (Op::Load(_), None | Some(Form::Steady)) => Form::Steady,
            (Op::Load(_) | Op::Store(_), _) => return Err("this index does not go up or down by one in each turn"),
            (Op::Emit(_) | Op::CallExtern(_) | Op::Fill(..), _) => return Err("this must happen one turn at a time"),
            _ if forms.iter().all(|&form| form == Form::Steady) => Form::Steady,
            _ => {
                self.actions.extend(Hazard::of(self.step, value, range).into_iter().map(Action::Avoid));
                self.linear(value, &forms).unwrap_or(Form::Varying)
            }
        })
    }

    fn linear(&self, value: Value, forms: &[Form]) -> Option<Form> {
        let inst = &self.step[value];
        let (line, term, sign) = match (inst.op, forms) {
            (_, &[line @ Form::Linear { .. }]) => return is_transparent(self.step, value).then_some(line),
            (Op::Binary(Add | AddWrap), &[line, Form::Steady]) => (line, inst.args[1], 1),
            (Op::Binary(Add | AddWrap), &[Form::Steady, line]) => (line, inst.args[0], 1),
            (Op::Binary(Sub | SubWrap), &[Form::Steady, line]) => (line, inst.args[0], -1),
            _ => return None,
        };
        let Form::Linear { stride, base, offset } = line else { return None };
        let (stride, offset) = (stride * sign, offset.wrapping_mul(sign as u32));
        match (self.step.as_constant(term), base) {
            (Some(bits), _) if sign == 1 || base.is_none() => {
                Some(Form::Linear { stride, base, offset: offset.wrapping_add(bits as u32) })
            }
            (None, None) => Some(Form::Linear { stride, base: Some(term), offset }),
            _ => None,
        }
    }
}
