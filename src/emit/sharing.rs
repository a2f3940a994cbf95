//! Chooses the `fn`s and methods that become routines of L0, so that all their calls share one copy.
//!
//! The others are expanded in place, which is the only way for code that names an actor's state or sends.

use rustc_hash::FxHashMap;

use super::shapes::Inventory;
use super::with_stack;
use crate::l1::{Block, Core, ExprId, ExprKind, Program, RoutineId, RoutineKind, TypeId};

/// A function with fewer operators and statements takes no more room than its call.
const MIN_SIZE: u64 = 12;
/// What each scalar that is passed adds to that.
const SIZE_OF_PASSING: u64 = 3;
/// A routine works on copies of arrays and of a `mut` receiver, even once it is inlined. Beside this many operators
/// for each of their scalars, and as many again for 64 more, that hardly counts.
const SIZE_OF_COPYING: u64 = 16;
/// An expansion needs no copy of a large value.
const MAX_PASSED: u64 = 256;
/// With the limit on a routine's frame, this keeps calls within the promised stack.
const MAX_DEPTH: u32 = 24;

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Sharing {
    WhereItPays,
    /// So that a fuzzer reaches every kind of call.
    WhereverLegal,
}

pub struct Shared {
    pub routine: RoutineId,
    /// Whether it, or something that it calls, asks for `step()`.
    pub reads_step: bool,
}

#[derive(Default)]
struct Node {
    /// One for each call.
    callees: Vec<RoutineId>,
    reads_step: bool,
    /// How often its code would stand in the core.
    copies: u32,
    /// The most routines that can be running around it.
    depth: u32,
}

struct CallGraph<'a> {
    program: &'a Program,
    nodes: FxHashMap<RoutineId, Node>,
    /// Callees come before their callers.
    postorder: Vec<RoutineId>,
}

/// The core's routines, with callers before their callees.
pub fn choose(program: &Program, inventory: &Inventory, core: &Core, sharing: Sharing) -> Vec<Shared> {
    if !program.routines.iter().any(|routine| is_function(&routine.kind)) {
        return Vec::new();
    }
    let mut graph = CallGraph { program, nodes: FxHashMap::default(), postorder: Vec::new() };
    program.routines_of(core).for_each(|stage| _ = graph.visit(stage));
    let mut shared = Vec::new();
    for &routine in graph.postorder.iter().rev() {
        let Node { callees, reads_step, copies, depth } = graph.nodes.remove(&routine).expect("it has been visited");
        let is_wanted = |least| sharing == Sharing::WhereverLegal || copies > 1 && program[routine].size >= least;
        let is_shared = depth < MAX_DEPTH && least_size(program, inventory, routine).is_some_and(is_wanted);
        shared.extend(is_shared.then_some(Shared { routine, reads_step }));
        for callee in callees {
            let callee = graph.nodes.get_mut(&callee).expect("there is no recursion");
            callee.copies = callee.copies.saturating_add(if is_shared { 1 } else { copies.max(1) });
            callee.depth = callee.depth.max(depth + u32::from(is_shared));
        }
    }
    shared
}

fn is_function(kind: &RoutineKind) -> bool {
    matches!(kind, RoutineKind::Function | RoutineKind::Method { .. })
}

/// The size from which sharing it pays, if it can be shared.
fn least_size(program: &Program, inventory: &Inventory, id: RoutineId) -> Option<u64> {
    let routine = &program[id];
    let (receiver, is_mut) = match routine.kind {
        RoutineKind::Function => (None, false),
        RoutineKind::Method { receiver, is_mut } => (Some(receiver), is_mut),
        _ => return None,
    };
    let parameters = routine.parameters.iter().map(|&parameter| program[parameter].ty);
    let passed = parameters.chain(receiver).chain((routine.result != TypeId::UNIT).then_some(routine.result));
    let makeups = passed.map(|ty| inventory.of(&program.types, ty));
    let scalars = makeups.clone().map(|makeup| makeup.scalars).fold(0, u64::saturating_add);
    let is_copied = is_mut || { makeups }.any(|makeup| makeup.is_bulky());
    (scalars <= MAX_PASSED)
        .then(|| if is_copied { (scalars + 64) * SIZE_OF_COPYING } else { MIN_SIZE + scalars * SIZE_OF_PASSING })
}

impl CallGraph<'_> {
    /// Gives whether the routine reads the step's number.
    fn visit(&mut self, routine: RoutineId) -> bool {
        if let Some(known) = self.nodes.get(&routine) {
            return known.reads_step;
        }
        let mut node = Node::default();
        node.add_block(self.program, self.program[routine].body);
        let reads_step =
            node.callees.iter().fold(node.reads_step, |reads, &callee| reads | with_stack(|| self.visit(callee)));
        self.nodes.insert(routine, Node { reads_step, ..node });
        self.postorder.push(routine);
        reads_step
    }
}

impl Node {
    fn add_block(&mut self, program: &Program, block: Block) {
        for statement in &program[block] {
            program.each_expr(&statement.kind, &mut |expr| self.add_expr(program, expr));
            program.each_block(&statement.kind, &mut |inner| self.add_block(program, inner));
        }
    }

    fn add_expr(&mut self, program: &Program, expr: ExprId) {
        match program[expr].kind {
            ExprKind::Call(callee, _) | ExprKind::CallMethod(callee, ..) => self.callees.push(callee),
            ExprKind::Step => self.reads_step = true,
            _ => {}
        }
        program.each_operand(expr, &mut |operand| self.add_expr(program, operand));
    }
}
