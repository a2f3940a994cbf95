//! Blocks of bytes that generated code can use, and the scalars in them.

use alloc::vec;
use alloc::vec::Vec;
use core::ops::{Deref, DerefMut};

use crate::descriptor::Scalar;

/// A value without its type. Integers are extended by their own signedness, and floats are their IEEE bits.
pub type Bits = u64;

/// A cache line, which is also the widest vector.
const ALIGNMENT: usize = 64;

/// Aligned bytes that start as zeros. Pages that are never touched cost nothing.
#[derive(Default)]
pub struct Block {
    bytes: Vec<u8>,
    start: usize,
}

impl Block {
    pub fn new(size: usize) -> Block {
        // A line to spare at the end as well, so that the blocks of two threads never share one.
        let mut bytes = vec![0; size + 2 * ALIGNMENT];
        let start = bytes.as_ptr().addr().wrapping_neg() % ALIGNMENT;
        bytes.truncate(start + size);
        Block { bytes, start }
    }
}

impl Deref for Block {
    type Target = [u8];

    fn deref(&self) -> &[u8] {
        &self.bytes[self.start..]
    }
}

impl DerefMut for Block {
    fn deref_mut(&mut self) -> &mut [u8] {
        &mut self.bytes[self.start..]
    }
}

impl Scalar {
    pub fn size(self) -> usize {
        match self {
            Scalar::U8 | Scalar::I8 | Scalar::Bool => 1,
            Scalar::U16 | Scalar::I16 => 2,
            Scalar::U32 | Scalar::I32 | Scalar::F32 => 4,
            Scalar::U64 | Scalar::I64 | Scalar::F64 => 8,
        }
    }

    pub fn is_signed(self) -> bool {
        matches!(self, Scalar::I8 | Scalar::I16 | Scalar::I32 | Scalar::I64)
    }

    /// The greatest magnitude that an integer of this type and sign can have.
    #[inline(always)]
    pub fn greatest_magnitude(self, negative: bool) -> u64 {
        let all = u64::MAX >> (64 - 8 * self.size());
        if self.is_signed() { all / 2 + u64::from(negative) } else { all * u64::from(!negative) }
    }

    /// The integer of this type that has the sign and magnitude, if there is one.
    #[inline(always)]
    pub fn integer(self, negative: bool, magnitude: u64) -> Option<Bits> {
        let bits = core::hint::select_unpredictable(negative, magnitude.wrapping_neg(), magnitude);
        (magnitude <= self.greatest_magnitude(negative)).then_some(bits)
    }
}

#[inline(always)]
pub fn load(bytes: &[u8], offset: usize, scalar: Scalar) -> Bits {
    match scalar {
        Scalar::U8 => bytes[offset].into(),
        Scalar::U16 => u16::from_le_bytes(*chunk(bytes, offset)).into(),
        Scalar::U32 | Scalar::F32 => u32::from_le_bytes(*chunk(bytes, offset)).into(),
        Scalar::U64 | Scalar::I64 | Scalar::F64 => u64::from_le_bytes(*chunk(bytes, offset)),
        Scalar::I8 => bytes[offset] as i8 as Bits,
        Scalar::I16 => i16::from_le_bytes(*chunk(bytes, offset)) as Bits,
        Scalar::I32 => i32::from_le_bytes(*chunk(bytes, offset)) as Bits,
        Scalar::Bool => (bytes[offset] != 0).into(),
    }
}

#[inline(always)]
pub fn store(bytes: &mut [u8], offset: usize, scalar: Scalar, bits: Bits) {
    match scalar.size() {
        1 => bytes[offset] = bits as u8,
        2 => *chunk_mut(bytes, offset) = (bits as u16).to_le_bytes(),
        4 => *chunk_mut(bytes, offset) = (bits as u32).to_le_bytes(),
        _ => *chunk_mut(bytes, offset) = bits.to_le_bytes(),
    }
}

/// The `N` bytes at an offset.
#[inline(always)]
pub fn chunk<const N: usize>(bytes: &[u8], offset: usize) -> &[u8; N] {
    &bytes[offset..offset + N].as_chunks().0[0]
}

#[inline(always)]
pub fn chunk_mut<const N: usize>(bytes: &mut [u8], offset: usize) -> &mut [u8; N] {
    &mut bytes[offset..offset + N].as_chunks_mut().0[0]
}

/// Writes the bytes at the start of `out`, and gives their number.
#[inline(always)]
pub fn copy(bytes: &[u8], out: &mut [u8]) -> usize {
    out[..bytes.len()].copy_from_slice(bytes);
    bytes.len()
}
