//! Which cells each value of a step follows, through its operands and the branches that choose it.
//!
//! This is quick and rough, and only steers guesses.

use index_vec::{IndexVec, index_vec};

use crate::l0::{Block, Function, RegionKind, Regions, Terminator, Value};
use crate::opt::manager::Facts;

/// A bit for each of the first cells, one for all the others, and one for the record.
pub type CellSet = u128;

pub const RECORD: CellSet = 1 << (CellSet::BITS - 1);

pub fn only(cell: usize) -> CellSet {
    1 << cell.min(CellSet::BITS as usize - 2)
}

pub struct Sources(IndexVec<Value, CellSet>);

impl Sources {
    pub fn new(step: &Function, facts: &Facts, regions: &Regions) -> Sources {
        let mut this = Sources(index_vec![0; step.values.len()]);
        step.carried_params().iter().enumerate().for_each(|(cell, &param)| this.0[param] = only(cell));
        for &block in &facts.cfg().order {
            let steering = if step[block].params.is_empty() { 0 } else { this.steering(step, facts, block) };
            step[block].params.iter().for_each(|&param| this.0[param] |= steering);
            for &inst in &step[block].insts {
                let is_field = step[inst].op.address().is_some_and(|at| regions[at.region].kind == RegionKind::Input);
                let own = if is_field { RECORD } else { 0 };
                this.0[inst] = step[inst].args.iter().fold(own, |set, &arg| set | this.0[arg]);
            }
            for edge in step[block].terminator.edges() {
                step[edge.target].params.iter().zip(&edge.args).for_each(|(&param, &arg)| this.0[param] |= this.0[arg]);
            }
        }
        this
    }

    pub fn of(&self, value: Value) -> CellSet {
        self.0[value]
    }

    /// All that each cell follows, over any number of steps, given their next values.
    pub fn of_cells(&self, afters: &[Value]) -> Vec<CellSet> {
        let mut follows: Vec<CellSet> = afters.iter().map(|&after| self.of(after)).collect();
        for middle in 0..follows.len() {
            let further = follows[middle];
            follows.iter_mut().filter(|set| **set & only(middle) != 0).for_each(|set| *set |= further);
        }
        follows
    }

    /// What the branches follow that choose among the ways into a join.
    fn steering(&self, step: &Function, facts: &Facts, join: Block) -> CellSet {
        let (dominators, mut set) = (facts.dominators(), 0);
        let top = dominators.parent(join);
        for &from in &facts.cfg().predecessors[join] {
            let mut is_in_arm = true;
            for block in dominators.from(from) {
                if let Terminator::Branch { condition, .. } = step[block].terminator
                    && is_in_arm
                {
                    set |= self.0[condition];
                }
                if Some(block) == top {
                    break;
                }
                is_in_arm = facts.cfg().predecessors[block].len() == 1;
            }
        }
        set
    }
}

/// Whether each of two cells follows the other, by [`Sources::of_cells`].
pub fn are_tied(follows: &[CellSet], cell: usize, other: usize) -> bool {
    follows[cell] & only(other) != 0 && follows[other] & only(cell) != 0
}
