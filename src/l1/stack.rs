//! Room on the stack for walks that recurse as deep as a program's calls, constants or brackets go.

/// Runs one level of a recursive walk, on a fresh stack if the present one is nearly full.
#[inline]
pub fn with_room<T>(level: impl FnOnce() -> T) -> T {
    const RED_ZONE: usize = 256 << 10;
    const SEGMENT: usize = 8 << 20;
    stacker::maybe_grow(RED_ZONE, SEGMENT, level)
}
