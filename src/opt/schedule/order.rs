//! Chooses the new order. Statements that should stay side by side form a *group*, which moves as one.

use index_vec::IndexVec;
use smallvec::{SmallVec, smallvec};

use super::dependences::Needs;
use super::sequence::{Sequence, Statement};
use crate::l0::{Function, Value};

/// How many groups back a statement's source may lie.
const MAX_DISTANCE: usize = 200;
/// The instructions that may have to stay between a join and its test. Jump threading would not copy more.
const MAX_BETWEEN: usize = 6;

struct Scheduler<'a> {
    function: &'a Function,
    statements: &'a [Statement],
    needs: &'a [Needs],
    /// The groups so far, in order, each by its first statement.
    order: Vec<usize>,
    /// By statement: its group, and if it is the first of one, the members.
    groups: Vec<usize>,
    members: Vec<SmallVec<[usize; 2]>>,
    /// By group: the last statement that was found to need it, and the last whose source it was found to need.
    needed_by: Vec<usize>,
    needs_source_of: Vec<usize>,
    /// By group, whether it ends in a region that has been moved up.
    is_hoisted: Vec<bool>,
    /// Whether the new order brings any test to its join.
    gains: bool,
}

/// The statements in a better order, if there is one.
pub fn choose(
    function: &Function,
    sequence: &Sequence,
    needs: &[Needs],
    can_be_constant: &IndexVec<Value, bool>,
) -> Option<Vec<usize>> {
    let count = needs.len();
    let mut scheduler = Scheduler {
        function,
        statements: &sequence.statements,
        needs,
        order: Vec::with_capacity(count),
        groups: (0..count).collect(),
        members: (0..count).map(|index| smallvec![index]).collect(),
        needed_by: vec![0; count],
        needs_source_of: vec![0; count],
        is_hoisted: vec![false; count],
        gains: false,
    };
    for index in 0..count {
        if !scheduler.join_source(index, can_be_constant) {
            scheduler.order.push(index);
        }
    }
    let Scheduler { order, members, gains, .. } = scheduler;
    gains.then(|| order.into_iter().flat_map(|group| members[group].iter().copied()).collect())
}

impl Scheduler<'_> {
    /// Adds a statement to the group that it had best follow, if there is one and it can.
    fn join_source(&mut self, index: usize, can_be_constant: &IndexVec<Value, bool>) -> bool {
        match (self.statements[index], self.needs[index].source) {
            (Statement::Inst(inst), _) => self.join_operand(index, inst),
            (_, Some((source, tested))) if can_be_constant[tested] => self.attach(index, self.groups[source as usize]),
            _ => false,
        }
    }

    /// A marker stays with the value that it has just been given, and what uses a moved region's result moves too.
    fn join_operand(&mut self, index: usize, inst: Value) -> bool {
        let Some(previous) = index.checked_sub(1).map(|previous| self.groups[previous]) else { return false };
        let needed = || self.needs[index].earlier.iter().map(|&earlier| self.groups[earlier as usize]);
        let is_marker = self.function[inst].is_marker();
        let may_move = is_marker || self.is_hoisted[previous] && self.needs[index].is_pure;
        let later = || self.order.iter().rev().take_while(|&&group| group != previous).take(MAX_DISTANCE + 1);
        let follows = may_move
            && (needed().any(|group| group == previous) || is_marker && self.is_hoisted[previous])
            && later().count() <= MAX_DISTANCE
            && later().all(|&group| needed().all(|needed| needed != group));
        if follows {
            self.absorb(previous, index);
        }
        follows
    }

    fn absorb(&mut self, group: usize, other: usize) {
        let members = std::mem::take(&mut self.members[other]);
        members.iter().for_each(|&member| self.groups[member] = group);
        self.members[group].extend(members);
    }

    fn needed_groups(&self, group: usize) -> impl Iterator<Item = usize> {
        let earlier = self.members[group].iter().flat_map(|&member| &self.needs[member].earlier);
        earlier.map(|&earlier| self.groups[earlier as usize])
    }

    /// The instructions of a group, where a region counts as too many to stand between a join and its test.
    fn length(&self, group: usize) -> usize {
        let length = |&member: &usize| match self.statements[member] {
            Statement::Inst(inst) => usize::from(!self.function[inst].is_marker()),
            _ => MAX_BETWEEN + 1,
        };
        self.members[group].iter().map(length).sum()
    }

    /// Clears the way between a group and a region or the end. What that needs goes before the group, and the rest after.
    fn attach(&mut self, index: usize, source: usize) -> bool {
        let Some(distance) = self.order.iter().rev().take(MAX_DISTANCE).position(|&group| group == source) else {
            return false;
        };
        let start = self.order.len() - distance;
        let window = self.order[start..].to_vec();
        if window.iter().map(|&group| self.length(group)).sum::<usize>() <= MAX_BETWEEN / 2 {
            self.order.truncate(start);
            window.into_iter().chain([index]).for_each(|group| self.absorb(source, group));
            self.is_hoisted[source] = false;
            return true;
        }

        let is_end = matches!(self.statements[index], Statement::End(_));
        let mut needed_by = std::mem::take(&mut self.needed_by);
        for &group in [index].iter().chain(window.iter().rev()) {
            if is_end || group == index || needed_by[group] == index {
                needed_by[group] = index;
                self.needed_groups(group).for_each(|needed| needed_by[needed] = index);
            }
        }
        self.needs_source_of[source] = index;
        let (mut before, mut between, mut after) = (Vec::new(), Vec::new(), Vec::new());
        for &group in &window {
            if needed_by[group] != index {
                after.push(group);
            } else if self.needed_groups(group).any(|needed| self.needs_source_of[needed] == index) {
                self.needs_source_of[group] = index;
                between.push(group);
            } else {
                before.push(group);
            }
        }
        self.needed_by = needed_by;
        if between.iter().map(|&group| self.length(group)).sum::<usize>() > MAX_BETWEEN {
            return false;
        }
        self.gains |= between.len() < window.len();
        self.is_hoisted[source] = !after.is_empty();
        between.into_iter().chain([index]).for_each(|group| self.absorb(source, group));
        self.order.truncate(start - 1);
        self.order.extend(before.into_iter().chain([source]).chain(after));
        true
    }
}
