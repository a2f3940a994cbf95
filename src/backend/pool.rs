//! The constants that a unit's instructions read from memory.

use rustc_hash::FxHashMap;

use crate::code::POOL_ALIGNMENT;

#[derive(Default)]
pub struct Pool {
    pub bytes: Vec<u8>,
    offsets: FxHashMap<Box<[u8]>, i32>,
}

impl Pool {
    /// The offset of these bytes, which are aligned to their own size or to a cache line.
    pub fn intern(&mut self, constant: &[u8]) -> i32 {
        let alignment = constant.len().next_power_of_two().min(POOL_ALIGNMENT as usize);
        self.offsets.get(constant).copied().unwrap_or_else(|| {
            let offset = self.bytes.len().next_multiple_of(alignment);
            self.bytes.resize(offset, 0);
            self.bytes.extend(constant);
            self.offsets.insert(constant.into(), offset as i32);
            offset as i32
        })
    }
}
