//! How many iterations of a loop can run at once.

use std::ops::RangeInclusive;

use rustc_hash::FxHashSet;

use super::body::{Evolution, LoopBody};
use super::refusal::Refusal;
use crate::l0::{Op, Regions, Value};
use crate::opt::memory::{accessed_type, index_length};
use crate::opt::pack::cost::narrowest;
use crate::opt::pack::lanes::{MIN_LANE_SIZE, has_vector_form, holder};
use crate::opt::pack::location::{Location, share_bytes};
use crate::scalar::Scalar;
use crate::target::Cpu;

/// Every pair of accesses is compared, so a loop with more is left alone.
const MAX_ACCESSES: usize = 64;

/// The least and the most lanes. Both are powers of two.
pub fn lanes(body: &LoopBody, cpu: Cpu, regions: &Regions) -> Result<RangeInclusive<usize>, Refusal> {
    let (independent, (least, most)) = (independent_iterations(body, regions)?, fitting_lanes(body, cpu)?.into_inner());
    let most = 1 << most.min(independent).ilog2();
    if most < least {
        Err(Refusal(body.step[body.header].origin, "too few of its iterations can run at once"))
    } else {
        Ok(least..=most)
    }
}

/// An access, as the iterations repeat it.
struct StridedAccess {
    inst: Value,
    is_store: bool,
    /// Where it would be if the counter were 0.
    place: Location,
    stride: i32,
    /// The bytes of its region that it can reach.
    start: u32,
    length: u32,
}

impl StridedAccess {
    fn new(body: &LoopBody, inst: Value) -> Option<StridedAccess> {
        let (step, address) = (body.step, body.step[inst].op.address()?);
        let (size, index) = (accessed_type(step, inst).size(), step[inst].place());
        let (stride, base, elements) = match index.map(|index| body.form(index)) {
            Some(Evolution::Linear { stride, base, offset }) => (stride, base, offset),
            _ => (0, index, 0),
        };
        let offset = address.offset.wrapping_add(elements.wrapping_mul(size));
        Some(StridedAccess {
            inst,
            is_store: step[inst].is_store(),
            place: Location { region: address.region, base, size, offset },
            stride,
            start: address.offset,
            length: index.map_or(1, |index| index_length(step, index)),
        })
    }

    fn conflicts_with(&self, other: &StridedAccess, regions: &Regions) -> bool {
        let reaches = |a: &StridedAccess, b: &StridedAccess| b.start < a.start + a.length * a.place.size;
        let overlaps = self.place.region == other.place.region && reaches(self, other) && reaches(other, self);
        (self.is_store || other.is_store) && (overlaps || share_bytes(regions, self.place.region, other.place.region))
    }
}

/// A vector does an access for all its iterations before the next access, so no iteration of it may need the reverse.
fn independent_iterations(body: &LoopBody, regions: &Regions) -> Result<usize, Refusal> {
    let mut walks: Vec<StridedAccess> = body.insts().filter_map(|inst| StridedAccess::new(body, inst)).collect();
    if walks.len() > MAX_ACCESSES {
        return Err(Refusal(body.step[body.header].origin, "it is too large"));
    }
    let (mut most, has_hazards) = (body.count.iterations, body.hazards().next().is_some());
    while let Some(later) = walks.pop() {
        if later.stride != 0 {
            most = most.min(later.length as usize);
        }
        for earlier in walks.iter().filter(|earlier| earlier.conflicts_with(&later, regions)) {
            let elements = earlier.place.distance_to(later.place).filter(|_| earlier.stride == later.stride);
            // With hazards, stores wait for the end of the vector.
            let is_overtaken = has_hazards && earlier.is_store && !later.is_store;
            match elements.map(|elements| if is_overtaken { -elements } else { elements } * later.stride) {
                Some(0) if !is_overtaken => {}
                Some(..0) => {}
                Some(iterations @ 2..) => most = most.min(iterations as usize),
                _ => return Err(Refusal(body.step[later.inst].origin, "another iteration may use this element")),
            }
        }
    }
    Ok(most)
}

/// Every value that is needed as a vector must have that form, and their types limit the number of lanes.
fn fitting_lanes(body: &LoopBody, cpu: Cpu) -> Result<RangeInclusive<usize>, Refusal> {
    let (step, mut least, mut most) = (body.step, 2, cpu.vector_size() / MIN_LANE_SIZE);
    let (mut pending, mut seen) = (body.roots(), FxHashSet::default());
    while let Some(value) = pending.pop() {
        if !seen.insert(value) {
            continue;
        }
        let (inst, form) = (&step[value], body.form(value));
        let is_access = inst.place().is_some() && form == Evolution::Varying;
        match holder(if is_access { accessed_type(step, value) } else { inst.ty }.scalar) {
            Scalar::Bool if is_access => return Err(Refusal(inst.origin, "this is an array of bools")),
            Scalar::Bool => {}
            lane => {
                (least, most) = (least.max(narrowest(step) / lane.size()), most.min(cpu.vector_size() / lane.size()))
            }
        }
        let is_fixed = inst.args.last().is_some_and(|&last| step.as_constant(last).is_some());
        match inst.op {
            _ if form == Evolution::Steady || body.is_counted(value) => {}
            Op::Param | Op::Load(_) => {}
            Op::Store(_) => pending.push(inst.args[0]),
            op if inst.can_fault() || matches!(op, Op::Within(_)) || has_vector_form(step, value, cpu, is_fixed) => {
                pending.extend_from_slice(&inst.args)
            }
            _ => return Err(Refusal(inst.origin, "this operation has no vector form")),
        }
    }
    Ok(least as usize..=most as usize)
}
