//! The constants that a function's instructions read from memory.

use rustc_hash::FxHashMap;

use crate::code::POOL_ALIGNMENT;

use crate::code::{Function, Symbol};

#[derive(Default)]
pub struct Pool {
    bytes: Vec<u8>,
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

    /// Adds these constants to the unit's, from the start of a line, and gives the function that reads them there.
    pub fn append_to(self, all: &mut Vec<u8>, mut function: Function) -> Function {
        let start = all.len().next_multiple_of(if self.bytes.is_empty() { 1 } else { POOL_ALIGNMENT as usize });
        all.resize(start, 0);
        all.extend(self.bytes);
        let reads = function.relocations.iter_mut().filter(|relocation| relocation.symbol == Symbol::Pool);
        reads.for_each(|relocation| relocation.addend += start as i64);
        function
    }
}
