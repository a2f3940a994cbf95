//! Branches on what is the same in all lanes, such as a held mode, so that the work of other modes is skipped.
//!
//! An arm holds only arithmetic that nothing outside it uses, so skipping it changes no result and loses no check.

use rustc_hash::FxHashMap;

use super::pending::{GuardGroup, Literal};
use super::vector_loop::VectorLoop;
use crate::l0::{Args, Bias, Edge, Op, Origin, Type, Value};
use crate::opt::vector::producer::Holding;
use crate::opt::vector::producer::Producer;
use crate::scalar::BinaryOp::{And, Or};
use crate::scalar::{Scalar, UnaryOp};

/// Fewer instructions than this are not worth a branch.
const MIN_SKIPPED: usize = 3;

impl VectorLoop<'_, '_, '_> {
    /// A select as a branch, if its condition is uniform and that saves enough.
    pub fn branch_to_arm(&mut self, select: Value) -> Option<Value> {
        let inst = &self.plan.analysis.flat.function[select];
        let (Op::Select, &[condition, x, y]) = (inst.op, &inst.args[..]) else { return None };
        let own = self.is_uniform(condition).then(|| [self.work_only_for(&[x]), self.work_only_for(&[y])].concat())?;
        if own.len() < MIN_SKIPPED {
            return None;
        }
        self.compute_operands(&own, &[x, y]);
        // Those operands may have run the recurrence that the select is part of.
        if let Some(&known) = self.vectors.get(&select) {
            return Some(known);
        }
        let condition = self.chunk.shared.invariant(self.b, condition);
        let [first, join] = ["then", "join"].map(|label| self.b.add_block(label));
        self.b.leave_if(condition, Edge::to(first), Bias::Unknown);
        for (arm, value) in [(self.b.block, y), (first, x)] {
            self.b.block = arm;
            let vector = self.in_arm(|this| this.vector(value));
            self.b.jump(join, &[vector]);
        }
        self.b.block = join;
        Some(self.b.function.add_param(join, self.plan.holder(inst.ty.scalar)))
    }

    /// Flags the lanes in which a guard's condition does not hold, now or with the rest of its group.
    pub fn check_guard(&mut self, condition: Value, origin: Origin) {
        self.b.origin = origin;
        let mut literals = Vec::new();
        self.take_apart((condition, false), &mut literals);
        let (uniform, varying): (Vec<Literal>, Vec<Literal>) =
            literals.into_iter().partition(|&(value, _)| self.is_uniform(value));
        if uniform.is_empty() {
            let fails = self.all_hold(&varying);
            return self.flag_truths(fails);
        }
        let can_fail = self.ahead(|this| {
            uniform.iter().fold(this.b.boolean(true), |all, &(value, truth)| {
                let scalar = this.chunk.shared.invariant(this.b, value);
                let literal = if truth { scalar } else { this.b.not(scalar) };
                this.b.binary(And, all, literal)
            })
        });
        match self.waiting.iter_mut().find(|group| group.can_fail == can_fail) {
            Some(group) => group.failures.push(varying),
            None => self.waiting.push(GuardGroup { can_fail, failures: vec![varying], origin }),
        }
    }

    pub fn check_uniform_guards(&mut self) {
        let mask = self.plan.vector(Scalar::Bool);
        for GuardGroup { can_fail, failures, origin } in std::mem::take(&mut self.waiting) {
            self.b.origin = origin;
            let values: Args = failures.iter().flatten().map(|&(value, _)| value).collect();
            let own = self.work_only_for(&values);
            self.compute_operands(&own, &values);
            let earlier = match self.plan.stops() {
                true => self.checks.failed.take().unwrap_or_else(|| self.b.constant(Type::U32, 0)),
                false => self.checks.take_mask(self.b).unwrap_or_else(|| self.b.constant(mask, 0)),
            };
            let (join, flagged) = self.b.open_if(can_fail, Bias::Unknown, &[earlier]);
            let more = self.in_arm(|this| {
                failures.iter().fold(earlier, |flagged, literals| {
                    let fails = this.all_hold(literals);
                    this.b.combine_truths(Or, flagged, fails)
                })
            });
            self.b.jump(join, &[more]);
            self.b.block = join;
            self.flag_truths(flagged[0]);
        }
    }

    /// Selects within selects that share an arm, as one. That pays where a condition is a slice, whose logic is cheap.
    pub fn merged_selects(&mut self, select: Value) -> Option<Value> {
        let (analysis, function) = (self.plan.analysis, &self.plan.analysis.flat.function);
        let arms = |value: Value| match (function[value].op, &function[value].args[..]) {
            (Op::Select, &[condition, x, y]) => Some([((condition, true), x, y), ((condition, false), y, x)]),
            _ => None,
        };
        let is_own = |value: Value| self.can_skip(value) && analysis.flow.users(value).len() == 1;
        let (literals, chosen, shared) = arms(select)?.into_iter().find_map(|(literal, mut chosen, shared)| {
            let mut literals = vec![literal];
            let inner = |arm| arms(arm).filter(|_| is_own(arm))?.into_iter().find(|&(_, _, other)| other == shared);
            while let Some((literal, deeper, _)) = inner(chosen) {
                literals.push(literal);
                chosen = deeper;
            }
            let has_slice = literals.iter().any(|&(condition, _)| analysis.is_sliced(condition));
            (literals.len() > 1 && has_slice).then_some((literals, chosen, shared))
        })?;
        let holds = self.all_hold(&literals);
        let [chosen, shared] = [chosen, shared].map(|arm| self.vector(arm));
        let mask = self.as_mask(holds);
        Some(self.b.select(mask, chosen, shared))
    }

    /// A mask or a slice. Masks come first, so that at most one has to become a slice.
    fn all_hold(&mut self, literals: &[Literal]) -> Value {
        let mut literals = literals.to_vec();
        literals.sort_by_key(|&(value, _)| self.plan.analysis.holdings[value] != Holding::Lanes);
        literals.into_iter().fold(self.b.constant(self.plan.vector(Scalar::Bool), 1), |all, (value, truth)| {
            let truths = self.truths(value);
            let literal = if truth { truths } else { self.b.not(truths) };
            self.b.combine_truths(And, all, literal)
        })
    }

    fn is_uniform(&self, value: Value) -> bool {
        self.plan.analysis.producers[value] == Producer::Invariant
    }

    /// Whether a value is plain arithmetic that this loop has yet to build.
    fn can_skip(&self, value: Value) -> bool {
        matches!(self.plan.analysis.producers[value], Producer::Computed | Producer::Table)
            && !self.plan.analysis.can_flag(value)
            && !self.vectors.contains_key(&value)
            && !self.slices.contains_key(&value)
            && !matches!(self.plan.analysis.holdings[value], Holding::Timer(_))
            && !self.plan.is_fetched(value, self.phase)
    }

    /// Adds literals that all hold exactly if this one does.
    fn take_apart(&self, (value, truth): Literal, literals: &mut Vec<Literal>) {
        let inst = &self.plan.analysis.flat.function[value];
        let is_own = self.can_skip(value) && self.plan.analysis.flow.users(value).len() == 1;
        // Where others use it too, its uniform part is still worth having by itself.
        let is_partly_uniform = || self.can_skip(value) && inst.args.iter().any(|&arg| self.is_uniform(arg));
        match inst.op {
            Op::Unary(UnaryOp::Not) if self.can_skip(value) => self.take_apart((inst.args[0], !truth), literals),
            Op::Binary(op @ (And | Or)) if (op == And) == truth && (is_own || is_partly_uniform()) => {
                inst.args.iter().for_each(|&part| self.take_apart((part, truth), literals));
            }
            _ => literals.push((value, truth)),
        }
    }

    /// The instructions that are needed only for one use of each of these values.
    fn work_only_for(&self, values: &[Value]) -> Vec<Value> {
        let (flow, mut own, mut pending) = (&self.plan.analysis.flow, Vec::new(), values.to_vec());
        let mut uses = FxHashMap::<Value, usize>::default();
        while let Some(value) = pending.pop() {
            let seen = uses.entry(value).or_default();
            *seen += 1;
            if *seen == flow.users(value).len() && self.can_skip(value) {
                own.push(value);
                pending.extend_from_slice(flow.needs(value));
            }
        }
        own
    }

    /// Builds all that an arm needs and does not own.
    fn compute_operands(&mut self, own: &[Value], results: &[Value]) {
        let flow = &self.plan.analysis.flow;
        let needed = own.iter().flat_map(|&value| flow.needs(value)).chain(results);
        needed.filter(|value| !own.contains(value)).for_each(|&operand| self.provide(operand));
    }

    /// Builds something that code after the arm cannot use.
    fn in_arm(&mut self, build: impl FnOnce(&mut Self) -> Value) -> Value {
        let first_new = self.b.function.values.next_idx();
        let result = build(self);
        [&mut self.vectors, &mut self.slices].into_iter().for_each(|known| known.retain(|_, built| *built < first_new));
        result
    }
}
