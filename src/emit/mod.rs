//! From L1 to L0, mechanically.
//!
//! Each core becomes one graph, with every handler and `fn` expanded in place. Every variable is memory, every literal
//! an instruction, and every use a load: making that fast is the optimiser's job. The one choice made here is how an
//! actor gets its messages, because only here is the schedule known.

mod delivery;
mod expression;
mod graph;
mod initial;
mod layout;
mod loops;
mod memory;
mod names;
mod origins;
mod post;
mod schedule;
mod statement;

use std::collections::BTreeSet;
use std::hash::BuildHasher;

use graph::{Graph, Label};
use index_vec::{IndexVec, index_vec};
use loops::Loop;
use memory::Memory;
use origins::Tracker;
use post::{Post, Times};
use rustc_hash::FxBuildHasher;

use crate::diagnostic::Diagnostic;
use crate::interface::{ExternId, Interface};
use crate::l0::{self, Checkpoint, Op, RegionId, Type, Value};
use crate::l1::{self, LocalId, Program};
use crate::scalar::{Bits, Scalar};
use crate::source::Source;

/// Lays out the program's interface and memory, and emits its cores. It fails only if one needs too much memory.
pub fn emit(source: &Source, program: &Program) -> Result<l0::Unit, Diagnostic> {
    let mut interface = layout::shared(source, program);
    let mut cores = Vec::with_capacity(program.cores.len());
    let (mut fields, mut locals) = (index_vec![None; program.fields.len()], index_vec![None; program.locals.len()]);
    let digest = FxBuildHasher.hash_one(source.text());
    for (index, core) in program.cores.iter().enumerate() {
        let mut outside = layout::core(source, program, core, &interface)?;
        let size = program.routines_of(core).map(|routine| program[routine].size).sum();
        let mut emitter = Emitter {
            program,
            interface: &interface,
            core,
            graph: Graph::new(size),
            memory: Memory::new(program, core, &interface, &mut outside, &mut fields),
            origins: Tracker::new(source, program, core),
            post: Post::new(size),
            locals: &mut locals,
            times: Times::Once,
            routine_size: 0,
            returns: Label::default(),
            loops: Vec::new(),
            calls: BTreeSet::new(),
        };
        emitter.whole_core();
        let Emitter { graph, memory, origins, calls, .. } = emitter;
        let (origins, (regions, size)) = (origins.finish(), memory.finish()?);
        outside.calls = calls.into_iter().collect();
        (outside.size, outside.tag) = (size, tag(digest, index));
        interface.cores.push(outside);
        let functions = index_vec![graph.finish()];
        cores.push(l0::Core { checkpoint: Checkpoint::Emitted, regions, functions, origins, assumptions: Vec::new() });
    }
    Ok(l0::Unit { interface, cores })
}

/// See [`Core::tag`](crate::interface::Core::tag). One bit is always set, so that zeroed memory never has the tag.
fn tag(digest: u64, core: usize) -> u64 {
    (FxBuildHasher.hash_one((digest, core)) & 0x7FFF_FFF0) | 0x4000_0000
}

/// One core on its way to L0. The sibling modules each give it the methods for one part of the language.
struct Emitter<'a> {
    program: &'a Program,
    /// Without this core.
    interface: &'a Interface,
    core: &'a l1::Core,
    graph: Graph,
    memory: Memory<'a>,
    origins: Tracker<'a>,
    post: Post,
    /// There is no recursion, so a local has one binding at a time.
    locals: &'a mut IndexVec<LocalId, Option<Binding>>,
    /// How often in a step the enclosing constructs let the current statement run.
    times: Times,
    /// The operators and statements of the routine that is being expanded.
    routine_size: u64,
    /// Its end.
    returns: Label,
    loops: Vec<Loop>,
    calls: BTreeSet<ExternId>,
}

#[derive(Clone, Copy)]
enum Binding {
    Memory(RegionId),
    /// A handler's parameter, straight from its queue.
    Value(Value),
}

impl Emitter<'_> {
    /// Appends an instruction with the current origin.
    fn compute(&mut self, op: Op, ty: Scalar, args: &[Value]) -> Value {
        self.graph.append(op, ty.into(), args, self.origins.current())
    }

    /// Appends an instruction that has no result.
    fn perform(&mut self, op: Op, args: &[Value]) {
        self.graph.append(op, Type::NONE, args, self.origins.current());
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
