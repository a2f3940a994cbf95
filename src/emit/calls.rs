//! Calls, and the expansion of routines.

use std::mem;

use super::data::Data;
use super::effects::Code;
use super::graph::Label;
use super::location::Location;
use super::post::Times;
use super::{Emitter, with_stack};
use crate::interface::ExternId;
use crate::l0::{Args, Op, Type, Value, Variable, VariableKind};
use crate::l1::{Argument, Block, ExprId, Place, Program, Root, RoutineId, Site, StatementKind};

/// The routine that is being expanded.
#[derive(Default)]
pub struct Activation {
    /// Its operators and statements.
    pub size: u64,
    /// Its end.
    pub returns: Label,
    pub receiver: Option<Location>,
    result: Handover,
}

/// How a result gets to the caller.
#[derive(Default)]
pub enum Handover {
    /// A scalar, or nothing.
    #[default]
    AlongEdges,
    /// Each `return` copies it here.
    Through(Location),
    /// There is only one `return`, so the value can stay where it is.
    InPlace(Option<Data>),
}

fn count_returns(program: &Program, block: Block) -> usize {
    let mut count = 0;
    for statement in &program[block] {
        count += usize::from(matches!(statement.kind, StatementKind::Return(_)));
        program.each_block(&statement.kind, &mut |inner| count += count_returns(program, inner));
    }
    count
}

impl Emitter<'_> {
    pub(super) fn call(
        &mut self,
        callee: RoutineId,
        receiver: Option<Place>,
        arguments: &[Argument],
        site: Site,
    ) -> Option<Data> {
        let receiver = receiver.map(|place| self.receiver(place, arguments));
        let first_temporary = self.memory.next_region();
        let (operands, stacks) = (self.operands(arguments), self.memory.stacks());
        self.origins.at(site);
        if let Some(routine) = self.routines.find(callee) {
            return self.call_routine(routine, receiver, operands);
        }
        let (before, mut parameters) = (self.graph.appended(), Vec::new());
        for (&parameter, data) in self.program[callee].parameters.iter().zip(operands) {
            let stays = |this: &Self, hull: &_| !this.call_changes(callee, receiver.as_ref(), hull);
            self.bind(parameter, data, Some(first_temporary), &stays);
            parameters.extend(self.local_variable(parameter, VariableKind::Parameter));
        }
        self.ensure_stop(before);
        let result = with_stack(|| self.expand(callee, receiver, parameters));
        if !result.as_ref().is_some_and(Data::is_in_memory_at_all) {
            self.memory.cut_back(stacks);
        }
        self.origins.at(site);
        result
    }

    fn receiver(&mut self, place: Place, arguments: &[Argument]) -> Location {
        let (mut data, ty) = self.place(place);
        if let Root::Temporary(_) = place.root {
            data = self.keep(data, ty, Code::Arguments(arguments));
        }
        self.in_memory(&data, ty)
    }

    /// The routine's body, as called from the current origin. Its parameters are bound already. The result may lie in
    /// its locals, which then stay until the caller cuts the stacks back.
    pub(super) fn expand(
        &mut self,
        id: RoutineId,
        receiver: Option<Location>,
        parameters: Vec<Variable>,
    ) -> Option<Data> {
        let (scopes, stacks) = (self.origins.scopes(), self.memory.stacks());
        let times = self.times;
        self.times = self.times_here();
        let handover = self.handover(id);
        self.origins.enter(id, parameters);
        let above_result = self.memory.stacks();
        let (result, scalar) = self.run_body(id, receiver, handover);
        self.origins.return_to(scopes);
        self.times = times;
        let (result, kept) = match result {
            Handover::AlongEdges => (scalar.map(Data::Scalar), stacks),
            Handover::Through(location) => (Some(Data::Stored(location)), above_result),
            Handover::InPlace(data) => (data, self.memory.stacks()),
        };
        self.memory.cut_back(kept);
        result
    }

    /// The statements of a routine whose scope has begun. Gives where its result is.
    pub(super) fn run_body(
        &mut self,
        id: RoutineId,
        receiver: Option<Location>,
        result: Handover,
    ) -> (Handover, Option<Value>) {
        let routine = &self.program[id];
        let activation = Activation { size: routine.size, returns: Label::default(), receiver, result };
        let caller = mem::replace(&mut self.activation, activation);
        self.mention_surroundings(id);
        let body = self.origins.scopes();
        self.statements(routine.body);

        let Activation { mut returns, result, .. } = mem::replace(&mut self.activation, caller);
        self.jump(&mut returns, None);
        if returns.edges() > 1 {
            // An early `return` has passed some of the body's locals by.
            self.origins.return_to(body);
        }
        let scalar = self.graph.place(returns, "return");
        // Here a debugger can show what the last statement did.
        self.origins.at_span(routine.end);
        self.perform(Op::Nop, &[]);
        (result, scalar)
    }

    fn handover(&mut self, id: RoutineId) -> Handover {
        let (program, routine) = (self.program, &self.program[id]);
        if !self.is_aggregate(routine.result) {
            return Handover::AlongEdges;
        }
        let ends_in_return =
            matches!(program[routine.body], [.., last] if matches!(last.kind, StatementKind::Return(_)));
        if ends_in_return && count_returns(program, routine.body) == 1 {
            return Handover::InPlace(None);
        }
        self.result_memory(routine.result).map_or(Handover::AlongEdges, Handover::Through)
    }

    /// How often in a step the current code runs. A `return`, `break` or `continue` may lead past it.
    pub(super) fn times_here(&self) -> Times {
        let may_have_left = self.activation.returns.edges() > 0
            || self.loops.iter().any(|around| around.next.edges() + around.done.edges() > 0);
        if may_have_left { self.times.max(Times::Maybe) } else { self.times }
    }

    pub(super) fn leave_routine(&mut self, value: Option<ExprId>) {
        let (before, mut scalar) = (self.graph.appended(), None);
        if let Some(value) = value {
            let (data, ty) = (self.evaluate(value), self.program[value].ty);
            match &mut self.activation.result {
                Handover::AlongEdges => scalar = Some(self.scalar(&data, ty)),
                Handover::InPlace(result) => *result = Some(data),
                Handover::Through(result) => {
                    let result = result.clone();
                    self.copy(&result, &data, ty);
                }
            }
        }
        self.ensure_stop(before);
        self.graph.jump(&mut self.activation.returns, scalar, self.origins.current());
    }

    pub(super) fn call_extern(&mut self, function: ExternId, arguments: &[Argument], site: Site) -> Value {
        let (operands, parameters) = (self.operands(arguments), &self.program[function].parameters);
        let operands: Args = operands.iter().zip(parameters).map(|(data, field)| self.scalar(data, field.ty)).collect();
        self.calls.insert(function);
        let ty = self.interface.externs[function].result.map_or(Type::NONE, Type::of);
        self.origins.at(site);
        self.graph.append(Op::CallExtern(function), ty, &operands, self.origins.current())
    }
}
