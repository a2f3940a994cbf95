//! Where each value is computed: within the one expression that uses it, or else into a variable. A load waits until it
//! is needed or its memory is about to change.

use std::ops::Range;

use index_vec::{IndexVec, index_vec};
use smallvec::SmallVec;

use super::prepare::accessed_scalar;
use super::structure::Graph;
use crate::l0::{Block, Function, Home, Op, Origin, Regions, Value};

/// The most operations that are written one inside another.
const MAX_DEPTH: u8 = 5;
/// The most stores that a load is moved past.
const MAX_STORES: usize = 512;

/// The bytes that an access can touch.
#[derive(Clone)]
pub struct Extent {
    space: Space,
    bytes: Range<u64>,
}

#[derive(Clone, Copy, PartialEq)]
enum Space {
    State,
    Frame,
    Io,
}

impl Extent {
    /// `None` where nothing is both read and written.
    pub fn of(function: &Function, inst: Value, regions: &Regions) -> Option<Extent> {
        let address = function[inst].op.address()?;
        let region = &regions[address.region];
        let (space, base) = match region.home {
            Home::State(base) => (Space::State, base),
            Home::Frame(base) => (Space::Frame, base),
            Home::Io => (Space::Io, 0),
            Home::Data(_) | Home::Stream(_) => return None,
        };
        let index = function[inst].place().filter(|_| space != Space::Io);
        let count = match index.map_or(function[inst].op, |index| function[index].op) {
            Op::Fill(_, count) | Op::Index(count) | Op::Within(count) => count.into(),
            Op::Const(index) => index + 1,
            _ => 1,
        };
        let start = u64::from(base) + u64::from(address.offset);
        Some(Extent { space, bytes: start..start + count * u64::from(accessed_scalar(function, inst).size()) })
    }

    fn overlaps(&self, other: &Extent) -> bool {
        self.space == other.space && self.bytes.start < other.bytes.end && other.bytes.start < self.bytes.end
    }
}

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
    Variable,
    /// A variable that is needed outside the braces around its definition.
    FunctionVariable,
}

pub struct Schedule {
    pub placements: IndexVec<Value, Placement>,
    /// The instructions that are statements, each with the origin to show for it.
    pub statements: IndexVec<Block, Vec<(Value, Origin)>>,
}

/// Just before the instruction or terminator with this number.
#[derive(Clone, Copy)]
struct Point {
    block: Block,
    number: usize,
}

/// The function's code in a line, in which every path that takes no back edge goes forwards, and loops are unbroken.
struct Numbering<'a> {
    graph: &'a Graph,
    order: Vec<Block>,
    /// The numbers of each block's first instruction and of its terminator.
    spans: IndexVec<Block, [usize; 2]>,
    /// `None` stands for a call, which may write anything.
    stores: Vec<(usize, Option<Extent>)>,
}

impl<'a> Numbering<'a> {
    fn new(function: &Function, graph: &'a Graph, regions: &Regions) -> Self {
        let Graph { cfg, loops, .. } = graph;
        let mut order = cfg.order.clone();
        order.sort_by_cached_key(|&block| {
            let headers = loops.around(block).map(|id| loops.all[id].header);
            let ranks: SmallVec<[usize; 4]> = [block].into_iter().chain(headers).map(|block| cfg.rank(block)).collect();
            ranks.into_iter().rev().collect::<SmallVec<[usize; 4]>>()
        });
        let (mut spans, mut stores, mut next) = (index_vec![[0; 2]; function.blocks.len()], Vec::new(), 0);
        for &block in &order {
            spans[block] = [next, next + function[block].insts.len()];
            for (number, &inst) in (next..).zip(&function[block].insts) {
                match function[inst].op {
                    Op::Store(_) | Op::Fill(..) => {
                        stores.extend(Extent::of(function, inst, regions).map(|extent| (number, Some(extent))));
                    }
                    Op::Call(_) => stores.push((number, None)),
                    _ => {}
                }
            }
            next = spans[block][1] + 1;
        }
        Numbering { graph, order, spans, stores }
    }

    fn end_of(&self, block: Block) -> Point {
        Point { block, number: self.spans[block][1] }
    }

    /// The latest point at which an instruction gives the same value for all these uses, without entering or leaving
    /// a loop.
    fn latest(&self, own: Point, memory: &[Extent], uses: &[Point]) -> Point {
        let Graph { dominators, loops, .. } = self.graph;
        let first = uses.iter().min_by_key(|point| point.number).expect("the value is used");
        let stores = &self.stores[self.stores.partition_point(|&(number, _)| number < own.number)..];
        let mut between = stores.iter().take_while(|&&(number, _)| number < first.number && !memory.is_empty());
        let mut allowance = 0..MAX_STORES;
        let obstacle = between.find(|(_, written)| {
            let changes = |written: &Extent| memory.iter().any(|read| read.overlaps(written));
            allowance.next().is_none() || written.as_ref().is_none_or(changes)
        });
        let limit = obstacle.map_or(first.number, |&(number, _)| number);
        let suits = |&block: &Block| {
            self.spans[block][0] <= limit
                && loops.innermost[block] == loops.innermost[own.block]
                && uses.iter().all(|point| dominators.dominates(block, point.block))
        };
        let block = std::iter::successors(Some(first.block), |&block| dominators.parent(block)).find(suits);
        block.map_or(own, |block| Point { block, number: limit.min(self.spans[block][1]) })
    }

    /// How a variable that is declared in `home` has to be placed for these uses.
    fn variable(&self, home: Block, uses: Option<&[Point]>) -> Placement {
        let loops = &self.graph.loops;
        let is_in_scope = |point: &Point| loops.innermost[home].is_none_or(|id| loops.contains(id, point.block));
        if uses.is_some_and(|uses| uses.iter().all(is_in_scope)) {
            Placement::Variable
        } else {
            Placement::FunctionVariable
        }
    }
}

pub fn schedule(function: &Function, graph: &Graph, regions: &Regions, usage: &Usage) -> Schedule {
    let numbering = Numbering::new(function, graph, regions);
    let mut placements = index_vec![Placement::Unused; function.values.len()];
    let mut statements = index_vec![Vec::new(); function.blocks.len()];
    let mut points: IndexVec<Value, _> = index_vec![numbering.end_of(Block::ENTRY); function.values.len()];
    let mut depths: IndexVec<Value, u8> = index_vec![0; function.values.len()];

    // Backwards, so that an instruction's users have their points before it.
    for &block in numbering.order.iter().rev() {
        let numbered =
            function[block].insts.iter().enumerate().map(|(at, &inst)| (numbering.spans[block][0] + at, inst));
        for (number, inst) in numbered.rev() {
            let (own, users, memory) = (Point { block, number }, &usage.users[inst], &usage.memory[inst]);
            let has_effect = function[inst].has_effect();
            if function[inst].is_marker() || users.is_empty() && !has_effect {
                continue;
            }
            let uses = use_points(users, &points, &numbering);
            let latest = uses.as_ref().filter(|_| !has_effect).map_or(own, |uses| numbering.latest(own, memory, uses));
            let depth = if let [User::Instruction(user)] = users[..] { depths[user] + 1 } else { 1 };
            let reaches_only_use = matches!(uses.as_deref(), Some([only]) if only.number == latest.number);
            if reaches_only_use && !has_effect && !usage.is_named[inst] && depth <= MAX_DEPTH {
                (placements[inst], points[inst], depths[inst]) = (Placement::Inline, latest, depth);
                continue;
            }
            let point = if memory.is_empty() { own } else { latest };
            (placements[inst], points[inst]) = (numbering.variable(point.block, uses.as_deref()), point);
            statements[point.block].push((point.number, inst));
        }
    }
    for &block in &numbering.order {
        for &param in function[block].params.iter().filter(|&&param| !usage.users[param].is_empty()) {
            let home = graph.dominators.parent(block).unwrap_or(block);
            placements[param] =
                numbering.variable(home, use_points(&usage.users[param], &points, &numbering).as_deref());
        }
    }
    let in_order = |(block, mut statements): (Block, Vec<(usize, Value)>)| {
        statements.reverse();
        statements.sort_by_key(|&(number, _)| number);
        let origin = |number: usize| {
            let there = function[block].insts.get(number - numbering.spans[block][0]);
            there.map_or(function[block].origin, |&inst| function[inst].origin)
        };
        statements.into_iter().map(|(number, inst)| (inst, origin(number))).collect()
    };
    Schedule { placements, statements: statements.into_iter_enumerated().map(in_order).collect() }
}

/// `None` if a fault's exit is among the users.
fn use_points(users: &[User], points: &IndexVec<Value, Point>, numbering: &Numbering) -> Option<SmallVec<[Point; 4]>> {
    let point = |user: &User| match *user {
        User::Instruction(inst) => Some(points[inst]),
        User::Terminator(block) => Some(numbering.end_of(block)),
        User::FaultExit => None,
    };
    users.iter().map(point).collect()
}
