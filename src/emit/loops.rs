//! `for` loops.

use std::mem;

use super::Emitter;
use super::graph::Label;
use super::post::Times;
use crate::l0::{Address, Op, Variable, VariableKind};
use crate::l1::{Block, LocalId, Program, Site, StatementKind};
use crate::scalar::{BinaryOp, Bits, Comparison, Scalar};

/// A loop that sends messages is written out if it has no more iterations than this.
const FEW_ITERATIONS: u64 = 16;

/// Where `continue` and `break` go.
pub struct Loop {
    pub next: Label,
    pub done: Label,
}

/// Whether a `forward` stands in the block, outside any loop of many iterations.
fn forwards(program: &Program, block: Block) -> bool {
    program[block].iter().any(|statement| {
        let mut sends = matches!(statement.kind, StatementKind::Forward(..));
        if !matches!(statement.kind, StatementKind::For { turns: iterations, .. } if iterations > FEW_ITERATIONS) {
            program.each_block(&statement.kind, &mut |inner| sends |= forwards(program, inner));
        }
        sends
    })
}

impl Emitter<'_> {
    pub(super) fn for_loop(&mut self, variable: LocalId, bounds: [Bits; 2], iterations: u64, body: Block, site: Site) {
        let (stacks, counter) = (self.memory.stacks(), self.allocate(variable).address);
        let ty = self.program.scalar(self.program[variable].ty);
        let variable = self.local_variable(variable, VariableKind::Local);
        if self.is_worth_writing_out(iterations, body) {
            let values = (0..iterations).map(|iteration| bounds[0].wrapping_add(iteration));
            self.write_out(counter, ty, values, site, variable, body);
        } else {
            self.count(counter, ty, bounds, Some(site), variable, |this| this.block(body));
        }
        self.memory.cut_back(stacks);
    }

    /// The optimiser unrolls loops too, but by then their sends would have become real queues.
    fn is_worth_writing_out(&mut self, iterations: u64, body: Block) -> bool {
        self.times != Times::Many
            && iterations <= FEW_ITERATIONS
            && forwards(self.program, body)
            && self.post.afford((iterations - 1) * self.activation.size)
    }

    fn write_out(
        &mut self,
        counter: Address,
        ty: Scalar,
        values: impl Iterator<Item = Bits>,
        site: Site,
        mut variable: Option<Variable>,
        body: Block,
    ) {
        let (scopes, mut done) = (self.origins.scopes(), Label::default());
        for value in values {
            if !self.graph.is_reachable() {
                break;
            }
            self.origins.near(site);
            let value = self.literal(ty, value);
            self.perform(Op::Store(counter), &[value]);
            if let Some(variable) = variable.take() {
                self.origins.declare(variable);
            }
            done = self.iteration(done, |this| this.block(body));
        }
        self.join(done, None, "done");
        self.origins.return_to(scopes);
    }

    /// A loop whose counter goes from `start` up to just below `end`. One that the source does not show has no site.
    pub(super) fn count(
        &mut self,
        counter: Address,
        ty: Scalar,
        [start, end]: [Bits; 2],
        site: Option<Site>,
        variable: Option<Variable>,
        body: impl FnOnce(&mut Self),
    ) {
        let (scopes, times) = (self.origins.scopes(), mem::replace(&mut self.times, Times::Many));
        let start = self.literal(ty, start);
        self.perform(Op::Store(counter), &[start]);
        let header = self.graph.add_header("for");
        self.graph.enter(header, self.origins.current());
        if let Some(variable) = variable {
            self.origins.declare(variable);
        }
        site.into_iter().for_each(|site| self.origins.at(site));
        let count = self.compute(Op::Load(counter), ty, &[]);
        let goes_on = self.compare_with(Comparison::Lt, count, end);
        let done = self.only_if(goes_on, "turn");

        let done = self.iteration(done, body);
        if self.graph.is_reachable() {
            site.into_iter().for_each(|site| self.origins.near(site));
            self.add_to(counter, ty, 1);
            self.graph.jump_back(header, self.origins.current());
        }
        self.graph.place(done, "done");
        self.origins.return_to(scopes);
        self.times = times;
    }

    /// One iteration. It adds its `break`s to `done`.
    fn iteration(&mut self, done: Label, body: impl FnOnce(&mut Self)) -> Label {
        self.loops.push(Loop { next: Label::default(), done });
        body(self);
        let Loop { next, done } = self.loops.pop().expect("it was just pushed");
        self.join(next, None, "next");
        done
    }

    pub(super) fn add_to(&mut self, cell: Address, ty: Scalar, amount: Bits) {
        let old = self.compute(Op::Load(cell), ty, &[]);
        let sum = self.binary_with(BinaryOp::AddWrap, old, amount);
        self.perform(Op::Store(cell), &[sum]);
    }

    pub(super) fn leave_iteration(&mut self, target: fn(&mut Loop) -> &mut Label) {
        // The jump may become no instruction at all, and a debugger needs one to stop at.
        self.perform(Op::Nop, &[]);
        let innermost = self.loops.last_mut().expect("`break` and `continue` are in loops");
        self.graph.jump(target(innermost), None, self.origins.current());
    }
}
