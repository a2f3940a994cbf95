//! The outline of a core: its initial values, the loop of steps, and `finally`.

use super::Emitter;
use super::post::Times;
use crate::interface::StreamId;
use crate::l0::{Op, Value};
use crate::l1::{ActorId, Clock, Phase, Reads, Root, RoutineId, RoutineKind, Work};
use crate::scalar::{BinaryOp, Comparison, Scalar};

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
        let stacks = self.memory.stacks();
        self.clean_roots(|root| match root {
            Root::Record(stream, _) => core.clock.streams().iter().any(|clock| clock.stream == stream),
            _ => true,
        });
        self.initially();
        for &clock in core.clock.streams() {
            self.in_steps_of(clock.stream, |this| this.check_record(clock));
        }
        self.phase(&core.step, true);
        self.memory.cut_back(stacks);

        self.origins.at_span(core.clock_span);
        let (count, one) = (self.steps_done(), self.graph.constant(Scalar::U64, 1));
        let count = self.compute(Op::Binary(BinaryOp::Add), Scalar::U64, &[count, one]);
        self.perform(Op::Store(self.memory.step_counter), &[count]);
        self.graph.jump_back(loop_check, self.origins.current());

        self.graph.place(exit, "exit");
        let has_code = |&actor: &ActorId| self.program[actor].initially.or(self.program[actor].finally).is_some();
        if !core.finally.stages.is_empty() || core.actors.iter().any(has_code) {
            self.clean_roots(|root| matches!(root, Root::Param(_)));
        }
        self.initially();
        self.phase(&core.finally, false);
        self.run_each(core.actors.iter().filter_map(|&actor| self.program[actor].finally).collect());
        self.origins.at_core();
        self.graph.end(self.origins.current());
        self.mention_all();
    }

    pub(super) fn steps_done(&mut self) -> Value {
        self.compute(Op::Load(self.memory.step_counter), Scalar::U64, &[])
    }

    fn has_step(&mut self) -> Value {
        match self.core.clock {
            Clock::Per(ref streams) => self.has_record(streams[0].stream),
            Clock::Steps(steps) => {
                let (done, all) = (self.steps_done(), self.literal(Scalar::U64, steps));
                self.compare(Comparison::Lt, done, all)
            }
        }
    }

    fn has_record(&mut self, stream: StreamId) -> Value {
        self.compute(Op::HasRecord(self.memory.record(stream).address.region), Scalar::Bool, &[])
    }

    /// Code that runs only if this stream clocks the step.
    fn in_steps_of(&mut self, stream: StreamId, code: impl FnOnce(&mut Self)) {
        if self.core.clock.streams().len() == 1 {
            return code(self);
        }
        let is_its_step = self.has_record(stream);
        let (skip, times) = (self.only_if(is_its_step, "then"), std::mem::replace(&mut self.times, Times::Maybe));
        code(self);
        self.join(skip, None, "join");
        self.times = times;
    }

    /// The host sets the params after `init`, so these run at the start of the first step, or else of `finally`.
    fn initially(&mut self) {
        let routines: Vec<_> = self.core.actors.iter().filter_map(|&actor| self.program[actor].initially).collect();
        if routines.is_empty() {
            return;
        }
        self.origins.at_core();
        let done = self.steps_done();
        let is_first = self.compare_with(Comparison::Eq, done, 0);
        let skip = self.only_if(is_first, "initially");
        self.graph.expect_to_skip(&skip);
        self.run_each(routines);
        self.join(skip, None, "join");
    }

    /// Routines that stand in no pipeline, and send no message.
    fn run_each(&mut self, routines: Vec<RoutineId>) {
        for routine in routines {
            self.origins.at_span(self.program[routine].declaration.span);
            self.perform(Op::Nop, &[]);
            self.expand(routine, None, Vec::new());
        }
    }

    fn phase(&mut self, phase: &Phase, is_step: bool) {
        self.post.begin_phase(self.spot());
        for stage in &phase.stages {
            self.origins.at_span(stage.span);
            self.perform(Op::Nop, &[]);
            self.post.begin_stage(self.spot());
            match &stage.work {
                &Work::Leaf(leaf) => self.leaf(leaf),
                Work::Actor { actor, inbox, most } => {
                    for &(stream, routine) in self.program[*actor].each.iter().filter(|_| is_step) {
                        self.in_steps_of(stream, |this| _ = this.expand(routine, None, Vec::new()));
                        self.origins.at_span(stage.span);
                    }
                    self.deliver(*actor, inbox, *most, stage.span);
                }
            }
        }
    }

    fn leaf(&mut self, leaf: RoutineId) {
        let RoutineKind::Leaf { reads } = &self.program[leaf].kind else { unreachable!("the stage is a leaf") };
        let run = |this: &mut Self| _ = this.expand(leaf, None, Vec::new());
        match reads.iter().find_map(|&reads| if let Reads::Stream(stream) = reads { Some(stream) } else { None }) {
            Some(stream) => self.in_steps_of(stream, run),
            None => run(self),
        }
    }
}
