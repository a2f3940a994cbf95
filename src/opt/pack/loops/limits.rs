//! How many turns of a loop can run at once.

use std::ops::RangeInclusive;

use rustc_hash::FxHashSet;

use super::Obstacle;
use super::body::{Body, Form};
use crate::l0::{Op, Regions, Value};
use crate::opt::memory::{accessed_type, index_length};
use crate::opt::pack::lanes::{LEAST_SIZE, has_vector_form};
use crate::opt::pack::place::{Place, share_bytes};
use crate::scalar::Scalar;
use crate::target::Cpu;

/// Every pair of accesses is compared, so a loop with more is left alone.
const MOST_ACCESSES: usize = 64;

/// The least and the most lanes. Both are powers of two.
pub fn lanes(body: &Body, cpu: Cpu, regions: &Regions) -> Result<RangeInclusive<usize>, Obstacle> {
    let (independent, (least, most)) = (independent_turns(body, regions)?, fitting_lanes(body, cpu)?.into_inner());
    let most = 1 << most.min(independent).ilog2();
    if most < least {
        Err(Obstacle(body.step[body.header].origin, "too few of its turns can run at once"))
    } else {
        Ok(least..=most)
    }
}

/// An access, as the turns repeat it.
struct Walk {
    inst: Value,
    is_store: bool,
    /// Where it would be if the counter were 0.
    place: Place,
    stride: i32,
    /// The bytes of its region that it can reach.
    start: u32,
    length: u32,
}

impl Walk {
    fn new(body: &Body, inst: Value) -> Option<Walk> {
        let (step, address) = (body.step, body.step[inst].op.address()?);
        let (size, index) = (accessed_type(step, inst).size(), step[inst].place());
        let (stride, base, elements) = match index.map(|index| body.form(index)) {
            Some(Form::Linear { stride, base, offset }) => (stride, base, offset),
            _ => (0, index, 0),
        };
        let offset = address.offset.wrapping_add(elements.wrapping_mul(size));
        Some(Walk {
            inst,
            is_store: step[inst].is_store(),
            place: Place { region: address.region, base, size, offset },
            stride,
            start: address.offset,
            length: index.map_or(1, |index| index_length(step, index)),
        })
    }

    fn conflicts_with(&self, other: &Walk, regions: &Regions) -> bool {
        let reaches = |a: &Walk, b: &Walk| b.start < a.start + a.length * a.place.size;
        let overlaps = self.place.region == other.place.region && reaches(self, other) && reaches(other, self);
        (self.is_store || other.is_store) && (overlaps || share_bytes(regions, self.place.region, other.place.region))
    }
}

/// A vector does an access for all its turns before the next access, so no turn of it may need the reverse.
fn independent_turns(body: &Body, regions: &Regions) -> Result<usize, Obstacle> {
    let mut walks: Vec<Walk> = body.insts().filter_map(|inst| Walk::new(body, inst)).collect();
    if walks.len() > MOST_ACCESSES {
        return Err(Obstacle(body.step[body.header].origin, "it is too large"));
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
                Some(turns @ 2..) => most = most.min(turns as usize),
                _ => return Err(Obstacle(body.step[later.inst].origin, "another turn may use this element")),
            }
        }
    }
    Ok(most)
}

/// Every value that is needed as a vector must have that form, and their types limit the number of lanes.
fn fitting_lanes(body: &Body, cpu: Cpu) -> Result<RangeInclusive<usize>, Obstacle> {
    let (step, is_reversed) = (body.step, body.is_reversed());
    let (mut least, mut most) = (2, cpu.vector_size() / 4);
    // Each with whether its user takes narrow lanes, which are only loaded, converted and stored.
    let mut pending: Vec<_> = body.roots().into_iter().map(|root| (root, step[root].is_store())).collect();
    let mut seen = FxHashSet::default();
    while let Some((value, may_be_narrow)) = pending.pop() {
        if !seen.insert((value, may_be_narrow)) {
            continue;
        }
        let (inst, form) = (&step[value], body.form(value));
        let index = inst.place().filter(|_| form == Form::Varying);
        let scalar = if index.is_some() { accessed_type(step, value).scalar } else { inst.ty.scalar };
        if scalar != Scalar::Bool || index.is_some() {
            let only_moves = match index {
                Some(index) => (body.stride(index) < 0) == is_reversed && scalar != Scalar::Bool,
                None => inst.op == Op::Convert && form == Form::Varying,
            };
            if scalar.size() < 4 && !(may_be_narrow && only_moves) {
                return Err(Obstacle(inst.origin, "this has fewer than 32 bits"));
            }
            (least, most) = (least.max(LEAST_SIZE / scalar.size().max(4)), most.min(cpu.vector_size() / scalar.size()));
        }
        let is_fixed = inst.args.last().is_some_and(|&last| step.as_constant(last).is_some());
        match inst.op {
            _ if form == Form::Steady || body.is_counted(value) => {}
            Op::Param | Op::Load(_) => {}
            Op::Store(_) => pending.push((inst.args[0], true)),
            op if inst.can_fault() || matches!(op, Op::Within(_)) || has_vector_form(step, value, cpu, is_fixed) => {
                pending.extend(inst.args.iter().map(|&arg| (arg, op == Op::Convert && scalar.size() >= 4)))
            }
            _ => return Err(Obstacle(inst.origin, "this operation has no vector form")),
        }
    }
    Ok(least as usize..=most as usize)
}
