//! Finds how each value of a loop changes from iteration to iteration, and what would stop a vector of them.

use rustc_hash::FxHashMap;

use super::body::{Action, Evolution, LoopBody};
use super::hazard::Hazard;
use super::refusal::Refusal;
use crate::l0::analysis::{Interval, Loop};
use crate::l0::{Block, Function, Op, Terminator, Value};
use crate::opt::counted::Count;
use crate::opt::pack::location::is_transparent;
use crate::scalar::BinaryOp::*;
use crate::scalar::Scalar;

impl<'a> LoopBody<'a> {
    pub fn new(
        step: &'a Function,
        found: &'a Loop,
        count: Count,
        range: &dyn Fn(Value) -> Interval,
    ) -> Result<Self, Refusal> {
        let (header, blocks) = (found.header, &found.blocks[..]);
        let code = |block: Block| step[block].insts.iter().copied().filter(|&inst| !step[inst].is_marker());
        let stays = |block: Block| step[block].terminator.edges().iter().filter(|edge| blocks.contains(&edge.target));
        let is_straight =
            |&block: &Block| stays(block).count() == 1 && (block == header || step[block].params.is_empty());
        if let Some(&fork) = blocks.iter().find(|block| !is_straight(block)) {
            return Err(Refusal(step[fork].origin, "it branches here"));
        }
        let counter = step[header].params[count.position];
        if code(header).count() != 1
            || count.stride != 1
            || count.iterations > i32::MAX as usize
            || step[counter].ty.size() < 4
        {
            return Err(Refusal(step[header].origin, "it does not count up in 32 bits or more"));
        }
        let forms = FxHashMap::from_iter([(counter, Evolution::Linear { stride: 1, base: None, offset: 0 })]);
        let mut body = LoopBody { step, header, blocks, count, accumulators: Vec::new(), actions: Vec::new(), forms };
        body.find_accumulators();
        for &block in &blocks[1..] {
            for inst in code(block) {
                let form = body.classify(inst, range).map_err(|cause| Refusal(step[inst].origin, cause))?;
                body.forms.insert(inst, form);
                body.actions.push(Action::Compute(inst));
            }
            if let Terminator::Branch { condition, ref edges, .. } = step[block].terminator {
                if body.is_partial(condition) {
                    return Err(Refusal(step[block].origin, "whether it ends here depends on the iterations before"));
                }
                body.avoid(Hazard::Truth(condition, !blocks.contains(&edges[0].target)));
            }
        }
        body.check_accumulators(range)?;
        body.check_proved_indices(range);
        Ok(body)
    }

    /// An index is proved only for the iterations that are reached, and a vector also loads for those after the last.
    fn check_proved_indices(&mut self, range: &dyn Fn(Value) -> Interval) {
        let Some(last) = self.actions.iter().rposition(|action| matches!(action, Action::Avoid(_))) else { return };
        let counter = Interval::new(self.count.range.low, self.count.range.high - 1);
        for position in (0..last).rev() {
            if let Action::Compute(index) = self.actions[position]
                && let (Op::Within(length), Evolution::Linear { stride, base, offset }) =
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

    fn classify(&mut self, value: Value, range: &dyn Fn(Value) -> Interval) -> Result<Evolution, &'static str> {
        let inst = &self.step[value];
        let forms: Vec<Evolution> = inst.args.iter().map(|&arg| self.form(arg)).collect();
        if let Some(&Evolution::Partial(index)) = forms.iter().find(|form| matches!(form, Evolution::Partial(_))) {
            return self.accumulate(value, index).map(Evolution::Partial);
        }
        Ok(match (inst.op, inst.place().map(|index| self.form(index))) {
            (Op::Load(_) | Op::Store(_), Some(Evolution::Linear { .. })) => Evolution::Varying,
            (Op::Load(_), None | Some(Evolution::Steady)) => Evolution::Steady,
            (Op::Load(_) | Op::Store(_), _) => {
                return Err("this index does not go up or down by one in each iteration");
            }
            (Op::Emit(_) | Op::CallExtern(_) | Op::Call(_) | Op::Fill(..), _) => {
                return Err("this must happen one iteration at a time");
            }
            _ if forms.iter().all(|&form| form == Evolution::Steady) => Evolution::Steady,
            _ => {
                self.actions.extend(Hazard::of(self.step, value, range).into_iter().map(Action::Avoid));
                self.linear(value, &forms).unwrap_or(Evolution::Varying)
            }
        })
    }

    fn linear(&self, value: Value, forms: &[Evolution]) -> Option<Evolution> {
        let inst = &self.step[value];
        let (line, term, sign) = match (inst.op, forms) {
            (_, &[line @ Evolution::Linear { .. }]) => return is_transparent(self.step, value).then_some(line),
            (Op::Binary(Add | AddWrap), &[line, Evolution::Steady]) => (line, inst.args[1], 1),
            (Op::Binary(Add | AddWrap), &[Evolution::Steady, line]) => (line, inst.args[0], 1),
            (Op::Binary(Sub | SubWrap), &[Evolution::Steady, line]) => (line, inst.args[0], -1),
            _ => return None,
        };
        let Evolution::Linear { stride, base, offset } = line else { return None };
        let (stride, offset) = (stride * sign, offset.wrapping_mul(sign as u32));
        match (self.step.as_constant(term), base) {
            (Some(bits), _) if sign == 1 || base.is_none() => {
                Some(Evolution::Linear { stride, base, offset: offset.wrapping_add(bits as u32) })
            }
            (None, None) => Some(Evolution::Linear { stride, base: Some(term), offset }),
            _ => None,
        }
    }
}
