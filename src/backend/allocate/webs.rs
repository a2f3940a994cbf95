//! Coalescing for spill slots. The values that one variable has in turn form a *web*, which has one slot. A variable
//! that is in memory then passes through joins and round loops without a copy, and is stored only where it changes.

use std::collections::BTreeMap;
use std::ops::Range;

use regalloc2::VReg;

use super::liveness::{Liveness, Point};
use crate::backend::mir::{Function, Isa};

/// No two values of a web are alive at once.
pub struct Webs {
    /// By value, its web in `members`, if it has any relation.
    webs: Vec<Option<u32>>,
    members: Vec<Web>,
}

#[derive(Default)]
struct Web {
    values: Vec<VReg>,
    /// Where any of them is alive: the end of each range, by its start.
    ranges: BTreeMap<Point, Point>,
}

impl Webs {
    /// Joins each parameter with its arguments, unless their lifetimes overlap.
    pub fn new<I: Isa>(function: &Function<I>, liveness: &Liveness<I>) -> Webs {
        let mut this = Webs { webs: vec![None; function.register_count], members: Vec::new() };
        // A variable that stays as it was comes first, and is told by an argument that is a parameter itself.
        for is_first_round in [true, false] {
            for (block, data) in function.blocks.iter().enumerate().filter(|(_, data)| !data.args.is_empty()) {
                for (&arg, &param) in function.args(block).iter().zip(function.params(data.successors[0].index())) {
                    let is_passed_on = liveness.lifetime(arg).is_parameter() && !data.is_cold;
                    if is_passed_on == is_first_round
                        && liveness.lifetime(param).is_used()
                        && !liveness.is_made_in_place(arg)
                    {
                        let webs = [arg, param].map(|value| this.web_for(value, liveness));
                        this.join(webs);
                    }
                }
            }
        }
        this
    }

    fn web_for<I: Isa>(&mut self, value: VReg, liveness: &Liveness<I>) -> usize {
        *self.webs[value.vreg()].get_or_insert_with(|| {
            let ranges = liveness.live_ranges(value).iter().map(|range| (range.start, range.end)).collect();
            self.members.push(Web { values: vec![value], ranges });
            self.members.len() as u32 - 1
        }) as usize
    }

    fn join(&mut self, mut webs: [usize; 2]) {
        webs.sort_by_key(|&web| self.members[web].ranges.len());
        let Ok([small, large]) = self.members.get_disjoint_mut(webs) else { return };
        let overlaps = |(&start, &end)| large.ranges.range(..end).next_back().is_some_and(|(_, &other)| other > start);
        if small.ranges.iter().any(overlaps) {
            return;
        }
        let small = std::mem::take(small);
        large.ranges.extend(small.ranges);
        small.values.iter().for_each(|value| self.webs[value.vreg()] = Some(webs[1] as u32));
        large.values.extend(small.values);
    }

    /// One value that stands for all of a web.
    pub fn leader(&self, value: VReg) -> VReg {
        self.webs[value.vreg()].map_or(value, |web| self.members[web as usize].values[0])
    }

    /// From the first definition in a value's web to its last use.
    pub fn extent<I: Isa>(&self, value: VReg, liveness: &Liveness<I>) -> Range<Point> {
        let ranges = self.webs[value.vreg()].map(|web| &self.members[web as usize].ranges);
        match ranges.and_then(|ranges| ranges.first_key_value().zip(ranges.last_key_value())) {
            Some(((&start, _), (_, &end))) => start..end,
            None => liveness.lifetime(value).points.clone(),
        }
    }
}
