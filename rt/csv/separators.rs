//! Finds where the cells of many rows begin, a block of bytes at a time.

use crate::buffer::{MARGIN, Window};
use crate::memory::chunk;
use crate::simd;

/// Bytes that are looked at together.
pub const BLOCK: usize = 64;

/// Fills in where each cell starts, and gives the numbers of cells and of lines that end within the length.
#[inline(never)]
pub fn scan(starts: &mut [u16], text: &Window, length: usize, delimiter: u8) -> (usize, usize) {
    starts[0] = MARGIN as u16;
    let (mut cells, mut lines, mut quoting) = (0, 0, Quoting { inside: 0, may_open: 1 });
    for at in (MARGIN..MARGIN + length).step_by(BLOCK) {
        let block = chunk(text, at);
        let line_ends = simd::positions(block, b'\n');
        let (ends, unusual) = quoting.cell_ends(block, simd::positions(block, delimiter), line_ends);
        let valid = (MARGIN + length - at).min(unusual.trailing_zeros() as usize);
        let mask = u64::MAX.unbounded_shr((BLOCK - valid) as u32);
        cells += list_bits(ends & mask, at + 1, &mut starts[1 + cells..]);
        lines += (line_ends & mask).count_ones() as usize;
        if valid < BLOCK {
            break;
        }
    }
    (cells, lines)
}

/// What one block's quotes leave to the next.
struct Quoting {
    /// All ones inside quotes.
    inside: u64,
    /// 1 after the end of a cell or a closing quote.
    may_open: u64,
}

impl Quoting {
    /// Gives the bits at which cells end, and those from which only the general reader knows.
    #[inline(always)]
    fn cell_ends(&mut self, block: &[u8; BLOCK], delimiters: u64, line_ends: u64) -> (u64, u64) {
        let (quotes, ends) = (simd::positions(block, b'"'), delimiters | line_ends);
        let may_open = (ends | quotes) << 1 | core::mem::replace(&mut self.may_open, (ends | quotes) >> 63);
        if quotes | self.inside == 0 {
            return (ends, 0);
        }
        let inside = [1, 2, 4, 8, 16, 32].iter().fold(quotes, |parity, shift| parity ^ parity << shift) ^ self.inside;
        self.inside = (inside as i64 >> 63) as u64;
        (ends & !inside, inside & (line_ends | quotes & !may_open))
    }
}

/// Writes `base` plus the position of each set bit, and gives their number. It goes by eights and writes past the
/// last, because a branch for each bit would be mispredicted.
#[inline(always)]
fn list_bits(mut bits: u64, base: usize, out: &mut [u16]) -> usize {
    let count = bits.count_ones() as usize;
    for eight in out[..BLOCK].as_chunks_mut::<8>().0 {
        for slot in eight {
            *slot = (base + bits.trailing_zeros() as usize) as u16;
            bits &= bits.wrapping_sub(1);
        }
        if bits == 0 {
            break;
        }
    }
    count
}

/// How many of the first rows have the width.
pub fn whole_rows(text: &Window, starts: &[u16], width: usize, lines: usize) -> usize {
    let follows_line = |start: &u16| text[usize::from(start.wrapping_sub(1))] == b'\n';
    let rows = || starts[1..].chunks_exact(width);
    let count = rows().take_while(|row| follows_line(&row[width - 1])).count();
    // If that accounts for every line feed, none stands within a row.
    if count == lines {
        return count;
    }
    rows().take(count).take_while(|row| !row[..width - 1].iter().any(follows_line)).count()
}
