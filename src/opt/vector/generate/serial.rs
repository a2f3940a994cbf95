//! Runs a group's cycles one lane after another, in a scalar loop within the vector loop.
//!
//! The scalar loop only leaves on each cell's trail what it holds before each step. Whatever else the step needs of the
//! group, and all its checks, the vectors compute from those.

use rustc_hash::FxHashMap;

use super::chunk::{Shared, stored};
use super::vector_loop::{LastValue, VectorLoop};
use crate::l0::{Args, Bias, Op, Type, Value};
use crate::opt::edit::Builder;
use crate::opt::vector::fission::{SerialGroup, is_branch};
use crate::opt::vector::flow::members;
use crate::scalar::BinaryOp::AddWrap;
use crate::scalar::Comparison;

/// A loop of no more instructions than this runs two steps in each iteration.
const MAX_DOUBLED_SIZE: usize = 12;

impl VectorLoop<'_, '_, '_> {
    /// Gives the cells of a group their vectors.
    pub fn run_group(&mut self, group: &SerialGroup) {
        let analysis = self.plan.analysis;
        let inputs = group.inputs(&analysis.flow, &analysis.producers);
        inputs.iter().for_each(|&input| self.provide(input));
        self.b.origin = analysis.flat.function[analysis.flat.cells[group.cells[0]].after].origin;
        if group.is_guessed() {
            return self.guess(group, &inputs);
        }
        let firsts: Args =
            group.cells.iter().map(|&cell| self.carry(|this| this.chunk.initial(this.b, cell))).collect();
        let lasts = self.lane_after_lane(group, &inputs, &firsts);
        for ((&cell, first), last) in group.cells.iter().zip(firsts).zip(lasts) {
            self.pass_on(first, last);
            self.results.push((cell, LastValue::Scalar(last)));
            let lanes = self.load_trail(cell, 0);
            let before = self.as_cell(cell, lanes);
            self.vectors.insert(analysis.flat.cells[cell].before, before);
        }
    }

    /// Fills the cells' trails from their values before the first lane's step, and gives those after the last.
    pub fn lane_after_lane(&mut self, group: &SerialGroup, inputs: &[Value], firsts: &[Value]) -> Args {
        let (shared, plan) = (self.chunk.shared, self.plan);
        for &input in inputs {
            let lanes = self.vector(input);
            let lanes = self.b.convert(lanes, stored(plan, input));
            self.b.store(shared.operands[&input].at(0), None, lanes);
        }
        let is_doubled = !group.is_guessed() && members(&group.members).count() <= MAX_DOUBLED_SIZE && plan.lanes > 2;
        let start = [&[self.b.constant(Type::U64, 0)], firsts].concat();
        let end = self.b.repeat(&start, |b, values| {
            let (mut next, mut cells) = (values[0], Args::from_slice(&values[1..]));
            for offset in 0..=u32::from(is_doubled) {
                let lane = b.within(values[0], plan.lanes - u32::from(is_doubled));
                for (&cell, &value) in group.cells.iter().zip(&cells) {
                    let scalar = stored(plan, plan.analysis.flat.cells[cell].before);
                    let value = b.convert(value, scalar);
                    b.store(shared.trails[&cell].at(offset * scalar.size()), Some(lane), value);
                }
                let fetch = |&input: &Value| {
                    let (scalar, inst) = (stored(plan, input), &shared.step()[input]);
                    let loaded = b.load(scalar, shared.operands[&input].at(offset * scalar.size()), Some(lane));
                    let value = b.convert_or_test(loaded, inst.ty.scalar);
                    let is_index = matches!(inst.op, Op::Index(_) | Op::Within(_));
                    (input, if is_index { b.build_harmless(inst.op, inst.ty, &[value]) } else { value })
                };
                let known = inputs.iter().map(fetch).collect();
                cells = shared.run_step(b, group, &cells, Some(known));
                next = b.binary_with(AddWrap, values[0], offset + 1);
            }
            (b.compare_with(Comparison::Ne, next, plan.lanes), [next].into_iter().chain(cells).collect())
        });
        Args::from_slice(&end[1..])
    }
}

impl Shared<'_> {
    /// One step of a group without its checks, from its cells to its cells. Only a step of a loop has `inputs`, and only
    /// that may branch.
    pub fn run_step(
        &self,
        b: &mut Builder,
        group: &SerialGroup,
        cells: &[Value],
        inputs: Option<FxHashMap<Value, Value>>,
    ) -> Args {
        let (flat, origin) = (self.plan.analysis.flat, b.origin);
        let (may_branch, mut known) = (inputs.is_some(), inputs.unwrap_or_default());
        known.extend(group.cells.iter().map(|&cell| flat.cells[cell].before).zip(cells.iter().copied()));
        for &value in flat.insts().iter().filter(|&&value| group.members[value]) {
            let inst = &flat.function[value];
            let operand = |arg: &Value| known.get(arg).copied().unwrap_or_else(|| self.invariant(b, *arg));
            let args: Args = inst.args.iter().map(operand).collect();
            b.origin = inst.origin;
            let result = if may_branch && is_branch(&flat.function, value) && !self.erratic.contains(&inst.origin) {
                let is_nan_test = b.function.as_comparison(args[0]).is_some_and(|(_, x, y)| x == y);
                let bias = if is_nan_test { Bias::Unlikely } else { Bias::Unknown };
                b.when(args[0], bias, &[args[2]], |_| Args::from_slice(&[args[1]]))[0]
            } else {
                b.build_harmless(inst.op, inst.ty, &args)
            };
            known.insert(value, result);
        }
        b.origin = origin;
        group.cells.iter().map(|&cell| known[&flat.cells[cell].after]).collect()
    }
}
