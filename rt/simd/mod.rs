//! Digits and separators, sixteen bytes at a time.

#[cfg(any(test, not(target_arch = "x86_64")))]
mod portable;
#[cfg(all(test, target_arch = "x86_64"))]
mod tests;
#[cfg(target_arch = "x86_64")]
mod x86;

#[cfg(not(target_arch = "x86_64"))]
pub use portable::*;
#[cfg(target_arch = "x86_64")]
pub use x86::*;

/// A bit for each byte that equals `wanted`.
#[inline(always)]
pub fn positions(block: &[u8; 64], wanted: u8) -> u64 {
    block.as_chunks().0.iter().rev().fold(0, |bits, part| bits << 16 | u64::from(equal(part, &[wanted; 16])))
}
