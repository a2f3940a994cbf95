//! From L1 to L0, mechanically.
//!
//! Each core becomes one graph, with every handler expanded in place, and a routine for each `fn` that is worth
//! sharing. Every variable is memory, every literal an instruction, and every use a load: making that fast is the
//! optimiser's job. The other choice made here is how an actor gets its messages, as only here is the schedule known.
//!
//! L0 knows only scalars, so structs, arrays, optionals and texts end here too. `data` says how.

mod allocator;
mod arithmetic;
mod branches;
mod calls;
mod compare;
mod copy;
mod data;
mod delivery;
mod effects;
mod expression;
mod fault_sites;
mod graph;
mod initial;
mod layout;
mod locals;
mod location;
mod loops;
mod memory;
mod names;
mod origins;
mod payload;
mod places;
mod post;
mod records;
mod routines;
mod schedule;
mod shapes;
mod sharing;
mod statement;
mod tag;
mod text;

use std::collections::BTreeSet;

use calls::Activation;
use data::Data;
use effects::Effects;
use fault_sites::FaultSites;
use graph::{Graph, Label};
use index_vec::{IndexVec, index_vec};
use location::Location;
use loops::Loop;
use memory::Memory;
use origins::Tracker;
use payload::SteadyArguments;
use post::{Post, Times};
use routines::Routines;
use rustc_hash::FxHashMap;
use shapes::{Inventory, Makeup};
pub use sharing::Sharing;

use crate::diagnostic::Diagnostic;
use crate::interface::{ExternId, Interface, Order};
use crate::l0::{self, Checkpoint, Op, Type, Value};
use crate::l1::{self, LocalId, Program, Root, TypeId};
use crate::scalar::{BinaryOp, Bits, Comparison, Scalar};
use crate::source::SourceMap;

/// Lays out the program's interface and memory, and emits its cores. It fails only if one needs too much memory.
pub fn emit(sources: &SourceMap, program: &Program) -> Result<l0::Unit, Diagnostic> {
    emit_with(sources, program, Sharing::WhereItPays)
}

pub fn emit_with(sources: &SourceMap, program: &Program, sharing: Sharing) -> Result<l0::Unit, Diagnostic> {
    let mut interface = layout::shared(sources, program);
    let (effects, inventory, read_by_byte) =
        (Effects::new(program), Inventory::default(), records::roots_read_by_byte(program));
    let steady_arguments = payload::steady_arguments(program, &inventory);
    let (mut fields, mut locals) = (index_vec![None; program.fields.len()], index_vec![None; program.locals.len()]);
    let (mut cores, mut fault_sites) = (Vec::with_capacity(program.cores.len()), FaultSites::new());
    for core in &program.cores {
        let mut outside = layout::core(sources, program, core, &interface)?;
        let size = program.routines_of(core).map(|routine| program[routine].size).sum();
        let mut emitter = Emitter {
            program,
            effects: &effects,
            inventory: &inventory,
            read_by_byte: if core.harness.is_some() { &[] } else { &read_by_byte },
            steady_arguments: &steady_arguments,
            interface: &interface,
            core,
            order: outside.order.clone(),
            graph: Graph::new(size),
            memory: Memory::new(program, core, &interface, &inventory, &mut outside, &mut fields),
            origins: Tracker::new(sources, program, core, &mut fault_sites),
            post: Post::new(size),
            routines: Routines::new(sharing::choose(program, &inventory, core, sharing)),
            step_operand: None,
            locals: &mut locals,
            cleaned_roots: FxHashMap::default(),
            times: Times::Once,
            activation: Activation::default(),
            loops: Vec::new(),
            calls: BTreeSet::new(),
        };
        emitter.whole_core();
        let functions = emitter.functions();
        let Emitter { memory, origins, calls, .. } = emitter;
        let (origins, (regions, size)) = (origins.finish(), memory.finish()?);
        (outside.calls, outside.size) = (calls.into_iter().collect(), size);
        interface.cores.push(outside);
        cores.push(l0::Core { checkpoint: Checkpoint::Emitted, regions, functions, origins, assumptions: Vec::new() });
    }
    layout::complete(&mut interface, sources, program, &cores);
    interface.fault_sites = fault_sites.finish();
    let layout = interface.layout();
    for (index, (outside, core)) in interface.cores.iter_mut().zip(&cores).enumerate() {
        outside.tag = tag::tag(core, index, layout);
    }
    Ok(l0::Unit { interface, cores })
}

/// Goes into a call with enough stack for the deepest nesting inside one routine. A chain of calls has no limit.
fn with_stack<T>(walk: impl FnOnce() -> T) -> T {
    const ROUTINE_STACK: usize = 8 << 20;
    stacker::maybe_grow(ROUTINE_STACK, 4 * ROUTINE_STACK, walk)
}

/// One core on its way to L0. The sibling modules each give it the methods for one part of the language.
struct Emitter<'a> {
    program: &'a Program,
    effects: &'a Effects<'a>,
    inventory: &'a Inventory,
    read_by_byte: &'a [Root],
    steady_arguments: &'a SteadyArguments,
    /// Without this core.
    interface: &'a Interface,
    core: &'a l1::Core,
    order: Option<Order>,
    graph: Graph,
    memory: Memory<'a>,
    origins: Tracker<'a>,
    post: Post,
    routines: Routines,
    /// In a routine that needs it, the step's number.
    step_operand: Option<Value>,
    /// There is no recursion, so a local has one binding at a time. Only a handler's scalar parameter, straight from
    /// its queue, is not in memory.
    locals: &'a mut IndexVec<LocalId, Option<Data>>,
    /// The copies that stand in for some of the host's data.
    cleaned_roots: FxHashMap<Root, Location>,
    /// How often in a step the enclosing constructs let the current statement run.
    times: Times,
    activation: Activation,
    loops: Vec<Loop>,
    calls: BTreeSet<ExternId>,
}

impl Emitter<'_> {
    fn makeup(&self, ty: TypeId) -> Makeup {
        self.inventory.of(&self.program.types, ty)
    }

    /// Whether values of the type have parts.
    fn is_aggregate(&self, ty: TypeId) -> bool {
        ty != TypeId::UNIT && self.program.types.scalar(ty).is_none()
    }

    /// Appends an instruction with the current origin.
    fn append(&mut self, op: Op, ty: Type, args: &[Value]) -> Value {
        let value = self.graph.append(op, ty, args, self.origins.current());
        if self.origins.is_in_call() && self.graph.can_fault(value) {
            self.origins.note_fault(None);
        }
        value
    }

    fn compute(&mut self, op: Op, ty: Scalar, args: &[Value]) -> Value {
        self.append(op, ty.into(), args)
    }

    /// Appends an instruction that has no result.
    fn perform(&mut self, op: Op, args: &[Value]) {
        self.append(op, Type::NONE, args);
    }

    /// A debugger needs an instruction to stop at, if none has been appended since there were that many.
    fn ensure_stop(&mut self, appended: usize) {
        if self.graph.appended() == appended {
            self.perform(Op::Nop, &[]);
        }
    }

    fn binary(&mut self, op: BinaryOp, left: Value, right: Value) -> Value {
        self.compute(Op::Binary(op), self.graph.scalar_of(left), &[left, right])
    }

    fn binary_with(&mut self, op: BinaryOp, left: Value, right: Bits) -> Value {
        let right = self.graph.constant(self.graph.scalar_of(left), right);
        self.binary(op, left, right)
    }

    fn compare(&mut self, comparison: Comparison, left: Value, right: Value) -> Value {
        self.compute(Op::Compare(comparison), Scalar::Bool, &[left, right])
    }

    fn compare_with(&mut self, comparison: Comparison, left: Value, right: Bits) -> Value {
        let right = self.graph.constant(self.graph.scalar_of(left), right);
        self.compare(comparison, left, right)
    }

    fn select(&mut self, condition: Value, if_true: Value, if_false: Value) -> Value {
        self.compute(Op::Select, self.graph.scalar_of(if_true), &[condition, if_true, if_false])
    }

    fn literal(&mut self, ty: Scalar, bits: Bits) -> Value {
        let constant = self.graph.constant(ty, bits);
        self.compute(Op::Imm, ty, &[constant])
    }

    fn jump(&mut self, to: &mut Label, value: Option<Value>) {
        self.graph.jump(to, value, self.origins.current());
    }

    /// Goes on in a new block if the condition holds. The result is where the other way leads.
    fn only_if(&mut self, condition: Value, name: &'static str) -> Label {
        let (mut then, mut otherwise) = (Label::default(), Label::default());
        self.graph.branch(condition, [(&mut then, None), (&mut otherwise, None)], self.origins.current());
        self.graph.place(then, name);
        otherwise
    }

    /// Falls through to the label, and goes on from there. The result is the value that its edges carry.
    fn join(&mut self, mut label: Label, value: Option<Value>, name: &'static str) -> Option<Value> {
        self.jump(&mut label, value);
        self.graph.place(label, name)
    }
}
