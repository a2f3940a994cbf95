//! What the state holds before the first step.

use rustc_hash::FxHashMap;

use super::objects::Object;
use super::reach::{Reach, accessed_type, gcd};
use crate::l0::{Block, Function, Op, RegionId, Type};
use crate::scalar::{Bits, Scalar};

/// What `init` puts in the state.
#[derive(Default)]
pub struct InitialState {
    /// Sorted by where they start.
    writes: FxHashMap<RegionId, Vec<InitialWrite>>,
}

struct InitialWrite {
    reach: Reach,
    /// How far it and all that start before it reach.
    furthest: u32,
    /// Its place in the order in which they run.
    sequence: usize,
    ty: Type,
    value: Option<Bits>,
    /// Whether it always happens, and to all of its reach.
    is_certain: bool,
}

impl InitialWrite {
    /// Whether it can touch an object's scalars, given that it reaches among them.
    fn meets(&self, object: &Object, scalar: Scalar) -> bool {
        let own_stride = if object.size == scalar.size() { 0 } else { object.stride.unwrap_or(scalar.size()) };
        let stride = gcd(own_stride, self.reach.stride);
        let Some(ahead) =
            (i64::from(self.reach.bytes.start) - i64::from(object.address.offset)).checked_rem_euclid(stride.into())
        else {
            return true;
        };
        ahead < scalar.size().into() || ahead + i64::from(self.reach.width) > stride.into()
    }
}

impl InitialState {
    pub fn new(setup: &Function) -> InitialState {
        let mut state = InitialState::default();
        let insts =
            setup.blocks.iter_enumerated().flat_map(|(block, data)| data.insts.iter().map(move |&inst| (block, inst)));
        for (sequence, (block, inst)) in insts.enumerate() {
            if let Op::Store(address) | Op::Fill(address, _) = setup[inst].op {
                state.writes.entry(address.region).or_default().push(InitialWrite {
                    reach: Reach::of(setup, inst, address.offset),
                    furthest: 0,
                    sequence,
                    ty: accessed_type(setup, inst),
                    value: setup.as_constant(setup[inst].args[0]),
                    is_certain: block == Block::ENTRY && setup[inst].place().is_none(),
                });
            }
        }
        for writes in state.writes.values_mut() {
            writes.sort_unstable_by_key(|write| write.reach.bytes.start);
            let mut furthest = 0;
            for write in writes {
                furthest = write.reach.bytes.end.max(furthest);
                write.furthest = furthest;
            }
        }
        state
    }

    /// Every value that the scalars of an object can start with, if that is known.
    pub fn values(&self, object: &Object, scalar: Scalar) -> Option<Vec<Bits>> {
        let (writes, bytes) = (self.writes.get(&object.address.region).map_or(&[][..], Vec::as_slice), object.bytes());
        let near = writes[writes.partition_point(|write| write.furthest <= bytes.start)..].iter();
        let mut meeting: Vec<&InitialWrite> = near.take_while(|write| write.reach.bytes.start < bytes.end).collect();
        meeting.retain(|write| bytes.start < write.reach.bytes.end && write.meets(object, scalar));
        meeting.sort_unstable_by_key(|write| write.sequence);
        let mut values = vec![0];
        for write in meeting {
            if write.is_certain && write.reach.bytes.start <= bytes.start && bytes.end <= write.reach.bytes.end {
                values.clear();
            }
            values.push(write.value.filter(|_| write.ty == scalar.into())?);
        }
        Some(values)
    }
}
