//! The outline of a core: its initial values, the loop of steps, and `finally`.

use super::Emitter;
use crate::interface::{Clock, Element, StreamId};
use crate::l0::{Op, Value};
use crate::l1::{Phase, Work};
use crate::scalar::{BinaryOp, Comparison, Fault, Scalar};

impl Emitter<'_> {
    pub(super) fn whole_core(&mut self) {
        let core = self.core;
        // It is the second block, even if the initial values take loops.
        let loop_check = self.graph.add_header("loop_check");
        self.initial_values();

        self.graph.enter(loop_check, self.origins.current());
        self.origins.at_span(core.clock_span);
        let goes_on = self.has_step();
        let exit = self.only_if(goes_on, "step");
        if let Clock::Per(stream) = core.clock {
            self.check_record(stream);
        }
        self.phase(&core.step);

        self.origins.at_span(core.clock_span);
        let (count, one) = (self.steps_done(), self.graph.constant(Scalar::U64, 1));
        let count = self.compute(Op::Binary(BinaryOp::Add), Scalar::U64, &[count, one]);
        self.perform(Op::Store(self.memory.step_counter), &[count]);
        self.graph.jump_back(loop_check, self.origins.current());

        self.graph.place(exit, "exit");
        self.phase(&core.finally);
        self.origins.at_core();
        self.graph.end(self.origins.current());
        self.mention_all();
    }

    pub(super) fn steps_done(&mut self) -> Value {
        self.compute(Op::Load(self.memory.step_counter), Scalar::U64, &[])
    }

    fn has_step(&mut self) -> Value {
        match self.core.clock {
            Clock::Per(stream) => self.compute(Op::HasRecord(self.memory.stream(stream)), Scalar::Bool, &[]),
            Clock::Steps(steps) => {
                let operands = [self.steps_done(), self.literal(Scalar::U64, steps)];
                self.compute(Op::Compare(Comparison::Lt), Scalar::Bool, &operands)
            }
        }
    }

    /// The host's bytes may number no member of an enum.
    fn check_record(&mut self, stream: StreamId) {
        for field in &self.interface.streams[stream].fields {
            if let Element::Enum(id) = field.shape.element {
                self.origins.at_span(self.program[stream].keyword);
                let byte = self.compute(Op::Load(self.memory.stream(stream).at(field.offset)), Scalar::U8, &[]);
                self.check_member(byte, id, Fault::Input);
            }
        }
    }

    fn phase(&mut self, phase: &Phase) {
        for stage in &phase.stages {
            self.origins.at_span(stage.span);
            self.perform(Op::Nop, &[]);
            self.post.begin_stage(self.spot());
            match &stage.work {
                &Work::Leaf(leaf) => _ = self.expand(leaf, Vec::new()),
                Work::Actor { actor, inbox, most } => self.deliver(*actor, inbox, *most, stage.span),
            }
        }
    }
}
