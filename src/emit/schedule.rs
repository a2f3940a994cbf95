//! The outline of a core: its initial values, the loop of steps, and `finally`.

use super::Emitter;
use super::graph::Label;
use super::post::Times;
use crate::interface::StreamId;
use crate::l0::{Op, Value};
use crate::l1::{ActorId, Clock, ClockStream, Phase, Reads, Root, RoutineId, RoutineKind, Work};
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
        self.clean_roots(|root| matches!(root, Root::Param(_)));
        self.initially();
        self.step();
        self.cleaned_roots.clear();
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
        self.phase(&core.finally, None);
        let finals = core.actors.iter().filter_map(|&actor| self.program[actor].finally);
        self.run_each(finals.filter(|_| core.harness.is_none()).collect());
        self.origins.at_core();
        self.graph.end(None, self.origins.current());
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

    /// A merge has an alternative for each stream, with just the stages that run in that stream's steps.
    fn step(&mut self) {
        let Some((&last, others)) = self.core.clock.streams().split_last() else {
            return self.phase(&self.core.step, None);
        };
        let mut join = Label::default();
        for &clock in others {
            self.origins.at_span(clock.span);
            let is_its_step = self.has_record(clock.stream);
            let next = self.only_if(is_its_step, "merged");
            self.times = Times::Maybe;
            self.step_of(clock);
            self.memory.forget_queues();
            self.jump(&mut join, None);
            self.graph.place(next, "merged");
        }
        self.step_of(last);
        self.join(join, None, "stepped");
        self.times = Times::Once;
    }

    fn step_of(&mut self, clock: ClockStream) {
        let stacks = self.memory.stacks();
        self.check_record(clock);
        self.clean_roots(|root| matches!(root, Root::Record(stream, _) if stream == clock.stream));
        self.phase(&self.core.step, Some(clock.stream));
        self.memory.cut_back(stacks);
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

    /// The stages of `finally`, or of a step, which has a record of `clock` if that is a stream.
    fn phase(&mut self, phase: &Phase, clock: Option<StreamId>) {
        let program = self.program;
        let reads_another = |leaf: RoutineId| {
            let is_another = |reads: &Reads| matches!(*reads, Reads::Stream(stream) if Some(stream) != clock);
            matches!(&program[leaf].kind, RoutineKind::Leaf { reads } if reads.iter().any(is_another))
        };
        self.post.begin_phase(self.spot());
        for stage in phase.stages.iter().filter(|stage| !matches!(stage.work, Work::Leaf(leaf) if reads_another(leaf)))
        {
            self.origins.at_span(stage.span);
            self.perform(Op::Nop, &[]);
            self.post.begin_stage(self.spot());
            match &stage.work {
                &Work::Leaf(leaf) => _ = self.expand(leaf, None, Vec::new()),
                Work::Actor { actor, inbox, most } => {
                    if let Some(&(_, each)) = program[*actor].each.iter().find(|&&(stream, _)| Some(stream) == clock) {
                        self.expand(each, None, Vec::new());
                    }
                    self.deliver(*actor, inbox, *most, stage.span);
                }
            }
        }
    }
}
