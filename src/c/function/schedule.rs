//! Where each value is computed: within the expression that uses it, or else into a variable. A load waits until it is
//! needed or its memory is about to change, and other work goes into the arm that needs it.

use index_vec::{IndexVec, index_vec};
use smallvec::SmallVec;

use super::numbering::{Extent, Numbering, Point};
use crate::l0::{Block, Function, Origin, Type, Value};

/// The most operations that are written one inside another.
const MAX_DEPTH: u8 = 5;
/// What the C for something names.
#[derive(Default)]
pub struct Reads {
    pub values: Vec<Value>,
    pub memory: Vec<Extent>,
}

#[derive(Clone, Copy)]
pub enum User {
    Instruction(Value),
    /// The block's terminator, or one of its edges.
    Terminator(Block),
    /// The code for a fault, which stands at the end of the function.
    FaultExit,
}

/// What the code that is needed reads.
pub struct Usage {
    pub users: IndexVec<Value, SmallVec<[User; 2]>>,
    pub memory: IndexVec<Value, Vec<Extent>>,
    /// The values that the source has a variable for.
    pub is_named: IndexVec<Value, bool>,
}

#[derive(Clone, Copy, PartialEq)]
pub enum Placement {
    Unused,
    Inline,
    /// A variable that is declared where it gets its value.
    Variable,
    /// One that is needed outside the braces around that, and so is declared at the top.
    FunctionVariable,
    /// In the variable of this other value.
    Shared(Value),
}

pub struct Schedule {
    pub placements: IndexVec<Value, Placement>,
    /// Where each instruction is computed.
    pub points: IndexVec<Value, Point>,
    /// The instructions that are statements, each with the origin to show for it.
    pub statements: IndexVec<Block, Vec<(Value, Origin)>>,
    favours_size: bool,
}

impl Schedule {
    pub fn new(function: &Function, numbering: &Numbering, usage: &Usage, favours_size: bool) -> Schedule {
        let mut schedule = Schedule {
            favours_size,
            placements: index_vec![Placement::Unused; function.values.len()],
            points: index_vec![numbering.end_of(Block::ENTRY); function.values.len()],
            statements: index_vec![Vec::new(); function.blocks.len()],
        };
        let mut depths = index_vec![0; function.values.len()];
        // Backwards, so that an instruction's users have their points before it.
        for &block in numbering.order.iter().rev() {
            for (at, &inst) in function[block].insts.iter().enumerate().rev() {
                if function[inst].has_effect() && !function[inst].is_marker() || !usage.users[inst].is_empty() {
                    let own = Point { block, number: numbering.spans[block][0] + at };
                    schedule.place(function, numbering, usage, (inst, own), &mut depths);
                }
            }
        }
        for &block in &numbering.order {
            for &param in function[block].params.iter().filter(|&&param| !usage.users[param].is_empty()) {
                let home = numbering.graph.dominators.parent(block).unwrap_or(block);
                schedule.placements[param] =
                    variable(numbering, home, schedule.uses(param, usage, numbering).as_deref());
            }
            schedule.statements[block].reverse();
            schedule.statements[block].sort_by_key(|&(inst, _)| schedule.points[inst].number);
        }
        schedule
    }

    fn place(
        &mut self,
        function: &Function,
        numbering: &Numbering,
        usage: &Usage,
        (inst, own): (Value, Point),
        depths: &mut IndexVec<Value, u8>,
    ) {
        let (uses, memory) = (self.uses(inst, usage, numbering), &usage.memory[inst]);
        let movable = uses.as_deref().filter(|_| !function[inst].has_effect());
        let reaches = |point: &Point| numbering.latest(own, memory, &[*point]).number == point.number;
        let depth = if let [User::Instruction(user)] = usage.users[inst][..] { depths[user] + 1 } else { 1 };
        // A variable or a member is no longer than the name of a copy would be.
        let is_short = function[inst].is_load() && function[inst].args.is_empty();
        let inline = movable.filter(|uses| is_short || uses.len() == 1 && depth <= MAX_DEPTH);
        if let Some(uses) = inline.filter(|uses| !usage.is_named[inst] && uses.iter().all(reaches)) {
            (self.placements[inst], self.points[inst], depths[inst]) = (Placement::Inline, uses[0], depth);
            return;
        }
        let latest = movable.map(|uses| numbering.latest(own, memory, uses));
        // Once a bool is among its tests, C compilers copy the arms between those.
        let sinks =
            |latest: &Point| latest.block != own.block && !(self.favours_size && function[inst].ty == Type::BOOL);
        let point = latest.filter(|latest| !memory.is_empty() || sinks(latest)).unwrap_or(own);
        (self.placements[inst], self.points[inst]) = (variable(numbering, point.block, uses.as_deref()), point);
        let there = function[point.block].insts.get(point.number - numbering.spans[point.block][0]);
        self.statements[point.block]
            .push((inst, there.map_or(function[point.block].origin, |&at| function[at].origin)));
    }

    /// `None` if a fault's exit is among the value's users.
    pub fn uses(&self, value: Value, usage: &Usage, numbering: &Numbering) -> Option<SmallVec<[Point; 4]>> {
        let point = |user: &User| match *user {
            User::Instruction(inst) => Some(self.points[inst]),
            User::Terminator(block) => Some(numbering.end_of(block)),
            User::FaultExit => None,
        };
        usage.users[value].iter().map(point).collect()
    }

    /// The value that a value's variable belongs to.
    pub fn owner(&self, value: Value) -> Value {
        if let Placement::Shared(owner) = self.placements[value] { owner } else { value }
    }
}

/// How a variable that is declared in `home` has to be placed for these uses.
fn variable(numbering: &Numbering, home: Block, uses: Option<&[Point]>) -> Placement {
    let is_in_scope = |point: &Point| numbering.graph.is_in_loop_of(point.block, home);
    if uses.is_some_and(|uses| uses.iter().all(is_in_scope)) {
        Placement::Variable
    } else {
        Placement::FunctionVariable
    }
}
