//! Shift registers: cells that each take the old value of the one before. They are all taps on one vector's history, so
//! none has to wait for the others.

use index_vec::IndexVec;

use super::analysis::StepAnalysis;
use super::classify::Recurrence;
use super::phases::ChunkPhase;
use crate::l0::Value;

/// A delayed cell holds what the `head` of its register was given that many steps ago, which is at most the lanes.
#[derive(Clone, Copy, PartialEq)]
pub struct Tap {
    pub head: usize,
    pub distance: u32,
}

/// For each cell that a vector loop delays.
pub fn taps(analysis: &StepAnalysis, phases: &IndexVec<Value, Option<ChunkPhase>>, lanes: u32) -> Vec<Option<Tap>> {
    let cells = &analysis.flat.cells;
    let is_delayed = |&cell: &usize| {
        matches!(analysis.recurrences[cell], Recurrence::Delay)
            && analysis.group(cells[cell].before).is_none()
            && !analysis.is_sliced(cells[cell].before)
            && phases[cells[cell].before] != Some(ChunkPhase::Serial)
    };
    // Two cells that follow the same one need not start alike, so only one of them is its follower.
    let (mut followers, mut firsts) = (vec![None; cells.len()], Vec::new());
    for cell in (0..cells.len()).filter(is_delayed) {
        let is_free =
            |&leader: &usize| followers[leader].is_none() && phases[cells[leader].before] == phases[cells[cell].before];
        match analysis.flat.cell_of(cells[cell].after).filter(is_delayed).filter(is_free) {
            Some(leader) => followers[leader] = Some(cell),
            None => firsts.push(cell),
        }
    }
    let mut taps = vec![None; cells.len()];
    for first in firsts {
        let register: Vec<usize> = std::iter::successors(Some(first), |&cell| followers[cell]).collect();
        for part in register.chunks(lanes as usize) {
            (1..).zip(part).for_each(|(distance, &cell)| taps[cell] = Some(Tap { head: part[0], distance }));
        }
    }
    taps
}
