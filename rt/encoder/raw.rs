//! Makes raw records the same bytes in every build. Generated code may leave anything in padding, and any NaN.

use alloc::vec;
use alloc::vec::Vec;

use crate::cell::Column;
use crate::descriptor::Scalar;
use crate::memory::chunk_mut;
use crate::value::Element;

const SINGLE_NAN: u32 = 0x7FC0_0000;
const DOUBLE_NAN: u64 = 0x7FF8_0000_0000_0000;

pub struct Scrubber {
    /// Bytes in a record.
    size: usize,
    /// It clears any padding. It spans many records, so that applying it vectorises.
    mask: Option<Vec<u8>>,
    /// The offsets of the `f32`s and of the `f64`s.
    singles: Vec<usize>,
    doubles: Vec<usize>,
}

impl Scrubber {
    pub fn new(columns: &[Column], size: usize) -> Scrubber {
        let mut mask = vec![0; size];
        for Column { part, .. } in columns {
            mask[part.offset..][..part.content.size()].fill(0xFF);
            part.presence.inspect(|&presence| mask[presence] = 0xFF);
        }
        let [singles, doubles] = [Scalar::F32, Scalar::F64].map(|float| {
            let floats =
                columns.iter().filter(|column| column.part.content.element().map(Element::scalar) == Some(float));
            floats.map(|column| column.part.offset).collect()
        });
        Scrubber { size, mask: mask.contains(&0).then(|| mask.repeat(1024usize.div_ceil(size))), singles, doubles }
    }

    pub fn scrub(&self, records: &mut [u8]) {
        if let Some(mask) = &self.mask {
            for part in records.chunks_mut(mask.len()) {
                part.iter_mut().zip(mask).for_each(|(byte, kept)| *byte &= kept);
            }
        }
        self.replace(records, &self.singles, |bytes| f32::from_le_bytes(bytes).is_nan(), SINGLE_NAN.to_le_bytes());
        self.replace(records, &self.doubles, |bytes| f64::from_le_bytes(bytes).is_nan(), DOUBLE_NAN.to_le_bytes());
    }

    fn replace<const N: usize>(
        &self,
        records: &mut [u8],
        offsets: &[usize],
        is_nan: impl Fn([u8; N]) -> bool,
        nan: [u8; N],
    ) {
        for &offset in offsets {
            let floats = records.chunks_exact_mut(self.size).map(|record| chunk_mut(record, offset));
            floats.filter(|float| is_nan(**float)).for_each(|float| *float = nan);
        }
    }
}
