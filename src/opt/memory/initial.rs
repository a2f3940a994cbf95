//! What the state holds before the first step.

use std::ops::Range;

use rustc_hash::FxHashMap;

use super::{accessed_type, reach};
use crate::l0::{Address, Block, Function, Op, RegionId, Type};
use crate::scalar::{Bits, Scalar};

/// What `init` puts in the state.
#[derive(Default)]
pub struct InitialState {
    writes: FxHashMap<RegionId, Vec<InitialWrite>>,
}

struct InitialWrite {
    bytes: Range<u32>,
    ty: Type,
    value: Option<Bits>,
    /// Whether it always happens, and to all of `bytes`.
    is_certain: bool,
}

impl InitialState {
    /// A region with more writes than this is not searched, so that asking stays cheap.
    const MAX_WRITES: usize = 512;

    pub fn new(setup: &Function) -> InitialState {
        let mut state = InitialState::default();
        for (block, data) in setup.blocks.iter_enumerated() {
            for &inst in &data.insts {
                if let Op::Store(address) | Op::Fill(address, _) = setup[inst].op {
                    state.writes.entry(address.region).or_default().push(InitialWrite {
                        bytes: address.offset..address.offset + reach(setup, inst),
                        ty: accessed_type(setup, inst),
                        value: setup.as_constant(setup[inst].args[0]),
                        is_certain: block == Block::ENTRY && setup[inst].place().is_none(),
                    });
                }
            }
        }
        state
    }

    /// Every value that the scalars in `size` bytes at an address can start with, if that is known.
    pub fn values(&self, address: Address, size: u32, scalar: Scalar) -> Option<Vec<Bits>> {
        let writes = self.writes.get(&address.region).map_or(&[][..], Vec::as_slice);
        if writes.len() > Self::MAX_WRITES {
            return None;
        }
        let (start, end) = (address.offset, address.offset + size);
        let mut values = vec![0];
        for write in writes.iter().filter(|write| write.bytes.start < end && start < write.bytes.end) {
            if write.is_certain && write.bytes.start <= start && end <= write.bytes.end {
                values.clear();
            }
            values.push(write.value.filter(|_| write.ty == scalar.into())?);
        }
        Some(values)
    }
}
