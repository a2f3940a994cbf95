//! What optimised code takes for granted of the state between two steps.
//!
//! All of it holds after `init` and is kept by every step. A state that comes from elsewhere must be checked for it.

use std::collections::BTreeMap;

use super::memory::Object;
use crate::l0::analysis::Interval;
use crate::l0::{Assumption, Home, Regions};
use crate::scalar::{Bits, Scalar};

/// The scalars that an assumption is about.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
struct Scalars {
    offset: u32,
    scalar: Scalar,
    count: u32,
    stride: u32,
}

impl Scalars {
    fn of(object: &Object, regions: &Regions) -> Option<Scalars> {
        let (Home::State(start), Some(ty)) = (&regions[object.address.region].home, object.ty) else { return None };
        let (scalar, stride) = (ty.scalar, object.stride.unwrap_or(ty.scalar.size()));
        let count = (object.size - scalar.size()) / stride + 1;
        Some(Scalars { offset: start + object.address.offset, scalar, count, stride })
    }
}

/// These are facts about the program and not its code, so no pass can make them stale.
#[derive(Default)]
pub struct Assumptions(BTreeMap<Scalars, Interval>);

impl Assumptions {
    /// Notes that the scalars of an object are always within a range, which may be that of their type.
    pub fn note(&mut self, object: &Object, range: Interval, regions: &Regions) {
        if let Some(scalars) = Scalars::of(object, regions) {
            self.0.entry(scalars).and_modify(|known| *known = known.meet(range)).or_insert(range);
        }
    }

    /// What has been noted of just this object.
    pub fn of(&self, object: &Object, regions: &Regions) -> Option<Interval> {
        self.0.get(&Scalars::of(object, regions)?).copied()
    }

    /// In the order of their offsets.
    pub fn into_list(self) -> Vec<Assumption> {
        let assumption = |(Scalars { offset, scalar, count, stride }, range): (Scalars, Interval)| {
            let (least, greatest) = if scalar.is_float() {
                (scalar.nearest(-float_at_most(-range.low, scalar)), scalar.nearest(float_at_most(range.high, scalar)))
            } else {
                (range.low as Bits, range.high as Bits)
            };
            Assumption { offset, scalar, count, stride, least, greatest }
        };
        self.0.into_iter().filter(|(scalars, range)| *range != Interval::of(scalars.scalar)).map(assumption).collect()
    }
}

/// The greatest float of a type that an upper bound allows.
fn float_at_most(bound: i128, ty: Scalar) -> f64 {
    match ty.to_float(ty.nearest(bound as f64)) {
        _ if bound == Interval::of(ty).high => f64::INFINITY,
        nearest if nearest as i128 <= bound => nearest,
        nearest if ty == Scalar::F32 => (nearest as f32).next_down().into(),
        nearest => nearest.next_down(),
    }
}
