//! The functions that stay functions in L0, and their calls.
//!
//! A few scalars are a call's operands. All else is copied through a region of the routine's own: as nothing is
//! recursive, one is enough. Callers are emitted first, so that all calls of a routine are known when its faults are
//! numbered.

use std::mem;

use index_vec::{IndexVec, index_vec};
use rustc_hash::FxHashMap;
use smallvec::SmallVec;

use super::Emitter;
use super::allocator::Allocator;
use super::calls::Handover;
use super::data::Data;
use super::expression::Operands;
use super::fault_sites::Callers;
use super::graph::Graph;
use super::location::Location;
use super::sharing::Shared;
use crate::l0::{Args, Callee, Function, FunctionId, MAX_FLOAT_OPERANDS, MAX_INTEGER_OPERANDS, Op, Role, Type};
use crate::l0::{Value, VariableKind};
use crate::l1::{RoutineId, RoutineKind, TypeId};
use crate::scalar::Scalar;

/// Those of one core. Until [`link`] has run, a call names its callee by its place in `all`.
pub struct Routines {
    all: IndexVec<FunctionId, Routine>,
    ids: FxHashMap<RoutineId, FunctionId>,
}

struct Routine {
    shared: Shared,
    /// Chosen at its first call.
    convention: Option<Convention>,
    callers: Callers,
}

/// Where a routine's values are passed. A parameter or result without a place is a scalar operand.
#[derive(Clone)]
struct Convention {
    receiver: Option<(Location, TypeId)>,
    parameters: SmallVec<[Option<Location>; 4]>,
    result: Option<Location>,
}

impl Routines {
    pub fn new(shared: Vec<Shared>) -> Routines {
        let routine = |shared| Routine { shared, convention: None, callers: Callers::default() };
        let all: IndexVec<FunctionId, _> = shared.into_iter().map(routine).collect();
        Routines { ids: all.iter_enumerated().map(|(id, routine)| (routine.shared.routine, id)).collect(), all }
    }

    pub fn find(&self, routine: RoutineId) -> Option<FunctionId> {
        self.ids.get(&routine).copied()
    }
}

impl Emitter<'_> {
    /// Calls a routine from the current origin, with operands that have been evaluated.
    pub(super) fn call_routine(&mut self, id: FunctionId, receiver: Option<Location>, data: Operands) -> Option<Data> {
        let Shared { routine, reads_step } = self.routines.all[id].shared;
        let (program, convention) = (self.program, self.convention(id));
        let mut operands = Args::from_iter(reads_step.then(|| self.step_number()));
        for ((&parameter, data), place) in program[routine].parameters.iter().zip(data).zip(&convention.parameters) {
            match place {
                Some(place) => self.copy(place, &data, program[parameter].ty),
                None => operands.push(self.scalar(&data, program[parameter].ty)),
            }
        }
        let receiver = receiver.zip(convention.receiver);
        if let Some((own, (place, ty))) = &receiver {
            self.copy(place, &Data::Stored(own.clone()), *ty);
        }

        self.origins.note_call(&mut self.routines.all[id].callers);
        let scalar = program.types.scalar(program[routine].result);
        let call = Op::Call(Callee::infallible(id));
        let result = self.graph.append(call, scalar.map_or(Type::NONE, Type::of), &operands, self.origins.current());

        if let (Some((own, (place, ty))), RoutineKind::Method { is_mut: true, .. }) = (receiver, &program[routine].kind)
        {
            self.copy(&own, &Data::Stored(place), ty);
        }
        match convention.result {
            // The next call would overwrite it.
            Some(place) => Some(Data::Stored(self.snapshot(&Data::Stored(place), program[routine].result))),
            None => scalar.map(|_| Data::Scalar(result)),
        }
    }

    fn convention(&mut self, id: FunctionId) -> Convention {
        let Routine { shared: Shared { routine, reads_step }, ref convention, .. } = self.routines.all[id];
        if let Some(known) = convention {
            return known.clone();
        }
        let (program, routine) = (self.program, &self.program[routine]);
        let (region, mut extent) = (self.memory.next_region(), Allocator::default());
        let mut place = |ty| Location::of(region).member(extent.claim(program.types.layout(ty).size, 8));
        let mut free = [MAX_INTEGER_OPERANDS - usize::from(reads_step), MAX_FLOAT_OPERANDS];
        let mut takes_operand = |scalar: Scalar| {
            let free = &mut free[usize::from(scalar.is_float())];
            mem::replace(free, free.saturating_sub(1)) > 0
        };
        let types = routine.parameters.iter().map(|&parameter| program[parameter].ty);
        let convention = Convention {
            parameters: types
                .map(|ty| (!program.types.scalar(ty).is_some_and(&mut takes_operand)).then(|| place(ty)))
                .collect(),
            receiver: match routine.kind {
                RoutineKind::Method { receiver, .. } => Some((place(receiver), receiver)),
                _ => None,
            },
            result: self.is_aggregate(routine.result).then(|| place(routine.result)),
        };
        if extent.size > 0 {
            self.memory.add_arguments(&routine.declaration.name, extent.size);
        }
        self.routines.all[id].convention.insert(convention).clone()
    }

    /// Once the graph is built: all of the core's functions.
    pub(super) fn functions(&mut self) -> IndexVec<FunctionId, Function> {
        let mut functions = index_vec![self.take_function()];
        let mut ids = IndexVec::new();
        for id in self.routines.all.indices() {
            ids.push(functions.next_idx());
            if let Some(convention) = self.routines.all[id].convention.take() {
                functions.push(self.routine(id, convention));
            }
        }
        if functions.len() > 1 {
            link(&mut functions, &ids);
        }
        functions
    }

    fn take_function(&mut self) -> Function {
        mem::replace(&mut self.graph, Graph::new(0)).finish()
    }

    fn routine(&mut self, id: FunctionId, convention: Convention) -> Function {
        let Routine { shared: Shared { routine, reads_step }, ref mut callers, .. } = self.routines.all[id];
        let scope = self.origins.enter_routine(routine, mem::take(callers));
        self.memory.begin_routine();
        self.cleaned_roots.clear();
        // Inlined, this is where a debugger stops for the call.
        self.perform(Op::Nop, &[]);
        self.step_operand = reads_step.then(|| self.graph.add_parameter(Scalar::U64));
        for (&parameter, place) in self.program[routine].parameters.iter().zip(convention.parameters) {
            let ty = self.program[parameter].ty;
            let data =
                place.map_or_else(|| Data::Scalar(self.graph.add_parameter(self.program.scalar(ty))), Data::Stored);
            self.bind(parameter, data, None, &|_, _| true);
            if let Some(variable) = self.local_variable(parameter, VariableKind::Parameter) {
                self.origins.declare_in_frame(variable);
            }
        }
        let handover = convention.result.map_or(Handover::AlongEdges, Handover::Through);
        let (_, result) = self.run_body(routine, convention.receiver.map(|(place, _)| place), handover);
        self.graph.end(result, self.origins.current());
        let mut function = self.take_function();
        function.role = Role::Routine(scope);
        function
    }

    /// `step()`. A routine gets it from its caller, which may hold it in a register.
    pub(super) fn step_number(&mut self) -> Value {
        match (self.step_operand, self.core.harness) {
            (Some(number), _) => number,
            (None, Some(steps)) => {
                let (data, ty) = self.place(crate::l1::Root::State(steps).into());
                self.scalar(&data, ty)
            }
            (None, None) => self.steps_done(),
        }
    }
}

/// Gives each call its callee's final number, and says whether it can fault.
fn link(functions: &mut IndexVec<FunctionId, Function>, ids: &IndexVec<FunctionId, FunctionId>) {
    let mut can_fault: IndexVec<FunctionId, bool> = index_vec![false; functions.len()];
    for (id, function) in functions.iter_mut_enumerated().rev() {
        for inst in &mut function.values {
            if let Op::Call(callee) = &mut inst.op {
                *callee = Callee { id: ids[callee.id], can_fault: can_fault[ids[callee.id]] };
            }
        }
        can_fault[id] = function.can_fault();
    }
}
