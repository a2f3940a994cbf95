//! Points in a function's code, and how far an instruction can move among them.

use std::ops::Range;

use index_vec::{IndexVec, index_vec};
use smallvec::SmallVec;

use super::prepare::accessed_scalar;
use super::structure::Skeleton;
use crate::l0::{Block, Function, Home, Op, Regions, Value};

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

/// Just before the instruction or terminator with this number.
#[derive(Clone, Copy)]
pub struct Point {
    pub block: Block,
    pub number: usize,
}

/// The function's code in a line, in which every path that takes no back edge goes forwards, and loops are unbroken.
pub struct Numbering<'a> {
    pub graph: &'a Skeleton,
    pub order: Vec<Block>,
    /// The numbers of each block's first instruction and of its terminator.
    pub spans: IndexVec<Block, [usize; 2]>,
    /// `None` stands for a call, which may write anything.
    stores: Vec<(usize, Option<Extent>)>,
}

impl<'a> Numbering<'a> {
    pub fn new(function: &Function, graph: &'a Skeleton, regions: &Regions) -> Self {
        let Skeleton { cfg, loops, .. } = graph;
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

    pub fn end_of(&self, block: Block) -> Point {
        Point { block, number: self.spans[block][1] }
    }

    /// The latest point at which an instruction gives the same value for all these uses, without entering or leaving
    /// a loop.
    pub fn latest(&self, own: Point, memory: &[Extent], uses: &[Point]) -> Point {
        let Skeleton { dominators, loops, .. } = self.graph;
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
        let block = dominators.from(first.block).find(suits);
        block.map_or(own, |block| Point { block, number: limit.min(self.spans[block][1]) })
    }
}
