//! Digits and separators, sixteen bytes at a time.

#[cfg(any(test, target_arch = "riscv64"))]
mod portable;
#[cfg(all(test, not(target_arch = "riscv64")))]
mod tests;
#[cfg(not(target_arch = "riscv64"))]
#[cfg_attr(target_arch = "x86_64", path = "x86.rs")]
#[cfg_attr(target_arch = "aarch64", path = "neon.rs")]
mod vectors;

#[cfg(target_arch = "riscv64")]
pub use portable::*;
#[cfg(not(target_arch = "riscv64"))]
pub use vectors::*;

/// What the digits of a decimal are divided by, for each number of places: if it is positive, and if it is negative.
const DIVISORS: [[f64; 2]; 16] = {
    let (mut divisors, mut places) = ([[1.0, -1.0]; 16], 1);
    while places < 16 {
        divisors[places] = [divisors[places - 1][0] * 10.0, divisors[places - 1][1] * 10.0];
        places += 1;
    }
    divisors
};

/// For a decimal in the last `count` bytes: how many of all sixteen follow the last mark; the
/// number of its digits; and what they are divided by.
#[inline(always)]
fn find_mark(bytes: &[u8; 16], count: usize, mark: u8, negative: bool) -> (usize, usize, f64) {
    let after_mark = equal(bytes, &[mark; 16]).leading_zeros() as usize;
    let has_mark = after_mark < count;
    let divisor = DIVISORS[if has_mark { after_mark % 16 } else { 0 }][usize::from(negative)];
    (after_mark, count - usize::from(has_mark), divisor)
}

/// A bit for each byte that equals `wanted`. NEON has a quicker way than by parts.
#[cfg(not(target_arch = "aarch64"))]
#[inline(always)]
pub fn positions(block: &[u8; 64], wanted: u8) -> u64 {
    block.as_chunks().0.iter().rev().fold(0, |bits, part| bits << 16 | u64::from(equal(part, &[wanted; 16])))
}
