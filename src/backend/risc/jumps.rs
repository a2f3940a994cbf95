//! Jumps of every length. A branch that does not reach becomes its opposite, over a jump.

use super::encode::{RiscEncode, resolve};
use super::instruction::{Branch, Register};
use crate::backend::emit::Jump;

/// A branch over a far jump.
const MAX_SIZE: i64 = 12;

pub fn size_of<I: RiscEncode>(word: u32) -> u32 {
    if I::compress(word).is_some() { 2 } else { 4 }
}

/// The one word that would do, without its distance.
fn near<I: RiscEncode>(jump: Jump<I>) -> u32 {
    match jump {
        Jump::Always => I::JUMP,
        Jump::Call => I::CALL,
        Jump::If(Branch { word, .. }, tested) => resolve::<I>(word, |register| match register {
            Register::Operand(index) => tested[usize::from(index)],
            _ => I::ZERO,
        }),
    }
}

/// The bytes of a jump that has `distance` other bytes to cross.
pub fn size<I: RiscEncode>(jump: Jump<I>, distance: i64) -> u32 {
    // Whichever of the jump's words leaps, it goes no farther than this.
    let farthest = distance.saturating_add(if distance < 0 { -MAX_SIZE } else { MAX_SIZE }) & !3;
    match (I::reach(near(jump), farthest), jump) {
        (Some(word), _) => size_of::<I>(word),
        (None, Jump::If(..)) => 4 + size::<I>(Jump::Always, distance).max(4),
        (None, _) if I::FAR_JUMP.is_some() => 8,
        (None, _) => 4,
    }
}

pub fn put<I: RiscEncode>(bytes: &mut Vec<u8>, jump: Jump<I>, size: u32, distance: i64) {
    let reach = |word, distance| I::reach(word, distance).expect("a jump was given a size that reaches");
    match (size, jump) {
        (2, _) => bytes.extend(I::compress(reach(near(jump), distance)).expect("it had a short form").to_le_bytes()),
        // Without far jumps, one may fail to reach in code that is too large to be accepted. Zeros are no instruction.
        (4, _) => bytes.extend(I::reach(near(jump), distance).unwrap_or(0).to_le_bytes()),
        (_, Jump::If(branch, tested)) => {
            bytes.extend(reach(near::<I>(Jump::If(!branch, tested)), size.into()).to_le_bytes());
            put::<I>(bytes, Jump::Always, size - 4, distance - 4);
        }
        _ => {
            let far = I::FAR_JUMP.expect("only a target with far jumps has them this long");
            bytes.extend(far(matches!(jump, Jump::Call), distance).into_iter().flat_map(u32::to_le_bytes));
        }
    }
}

/// Appends a branch over that many bytes.
pub fn skip<I: RiscEncode>(bytes: &mut Vec<u8>, branch: u32, skipped: u32) {
    let over = |own: u32| I::reach(branch, (own + skipped).into()).expect("every branch reaches past one word");
    match I::compress(over(2)) {
        Some(half) => bytes.extend(half.to_le_bytes()),
        None => bytes.extend(over(4).to_le_bytes()),
    }
}
