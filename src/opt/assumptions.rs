//! What optimised code takes for granted of the state between two steps.
//!
//! All of it holds after `init` and is kept by every step. A state that comes from elsewhere must be checked for it.

use std::cell::RefCell;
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

/// Every analysis that proves something of the state notes it here, though it changes nothing else.
#[derive(Default)]
pub struct Assumptions(RefCell<BTreeMap<Scalars, Interval>>);

impl Assumptions {
    /// Notes that the scalars of an object are always within a range.
    pub fn note(&self, object: &Object, range: Interval, regions: &Regions) {
        let (Home::State(start), Some(ty)) = (&regions[object.address.region].home, object.ty) else { return };
        let (scalar, stride) = (ty.scalar, object.stride.unwrap_or(ty.scalar.size()));
        if range != Interval::of(scalar) {
            let count = (object.size - scalar.size()) / stride + 1;
            let scalars = Scalars { offset: start + object.address.offset, scalar, count, stride };
            self.0.borrow_mut().entry(scalars).and_modify(|known| *known = known.meet(range)).or_insert(range);
        }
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
        self.0.into_inner().into_iter().map(assumption).collect()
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
