//! How to make a vector that no pack computes.

use smallvec::SmallVec;

use super::plan::{PackId, PackPlan};
use super::survey::Survey;
use crate::l0::Value;
use crate::opt::cost::weights;
use crate::scalar::Scalar;

/// A vector that has some of the lanes.
#[derive(Clone, Copy, PartialEq)]
pub enum LaneSource {
    Pack(PackId),
    /// All the constants, each in its own lane.
    Constants,
    Splat(Value),
}

pub struct Gather {
    /// The sources to shuffle together. With none, the scalars are packed one by one.
    pub sources: SmallVec<[LaneSource; 4]>,
    /// For each lane, the position of its source and its lane there.
    pub picks: SmallVec<[(usize, usize); 16]>,
    pub work: f32,
}

impl Gather {
    pub fn new(survey: &Survey, plan: &PackPlan, lanes: &[Value], is_usable: impl Fn(PackId) -> bool) -> Gather {
        let step = &survey.step;
        let is_mask = step[lanes[0]].ty.scalar == Scalar::Bool;
        let mut gather = Gather { sources: SmallVec::new(), picks: SmallVec::new(), work: 0.0 };
        for (own, &value) in lanes.iter().enumerate() {
            let (source, lane) = match plan.homes[value] {
                Some((id, lane)) if !is_mask && plan.packs[id].lanes.len() == lanes.len() && is_usable(id) => {
                    (LaneSource::Pack(id), lane)
                }
                _ if survey.is_constant(value) => (LaneSource::Constants, own),
                _ => (LaneSource::Splat(value), own),
            };
            let known = gather.sources.iter().position(|&known| known == source);
            gather.picks.push((known.unwrap_or(gather.sources.len()), lane));
            gather.sources.extend(known.is_none().then_some(source));
        }
        let extracting = |value: Value| if plan.homes[value].is_some() { weights(step).lane_move } else { 0.0 };
        let each = |source: &LaneSource| {
            if let LaneSource::Splat(value) = *source { weights(step).vector + extracting(value) } else { 0.0 }
        };
        let shuffles = (gather.sources.len() - 1).max(usize::from(matches!(gather.sources[0], LaneSource::Pack(_))));
        gather.work = gather.sources.iter().map(each).sum::<f32>() + weights(step).vector * shuffles as f32;
        let one_by_one: f32 = lanes.iter().map(|&value| weights(step).lane_move + extracting(value)).sum();
        if gather.sources.len() > 1 && (is_mask || one_by_one < gather.work) {
            gather.sources.clear();
            gather.work = if is_mask { 2.0 * one_by_one } else { one_by_one };
        }
        gather
    }
}
