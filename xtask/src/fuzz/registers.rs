//! The arguments and the result of an `extern fn`, as each ABI has them in registers.

use l1c::interface::Extern;
use l1c::scalar::{Bits, Scalar};
use l1c::target::Architecture;

/// The fuzzer's functions have at most this many parameters of each class, so that all come in registers.
pub const MAX_OF_A_CLASS: usize = 6;

/// A register that holds the value. Where the ABI leaves the bits above it to chance, they are junk.
pub fn holding(architecture: Architecture, scalar: Scalar, bits: Bits) -> u64 {
    match (architecture, scalar) {
        (Architecture::Riscv64, Scalar::F32) => bits | !0 << 32,
        (Architecture::Riscv64, Scalar::U32) => Scalar::I32.wrap(bits),
        (Architecture::Riscv64, _) => bits,
        _ => bits ^ 0x5A5A_5A5A_5A5A_5A5A_u64.unbounded_shl(scalar.bits()),
    }
}

/// `registers` are those for integers, and then those for floats. An argument that breaks the ABI is taken for another
/// value, so that the call differs from the expected one.
pub fn arguments(architecture: Architecture, function: &Extern, registers: &[u64]) -> Vec<Bits> {
    let (mut integers, mut floats) = (registers[..MAX_OF_A_CLASS].iter(), registers[MAX_OF_A_CLASS..].iter());
    let next = |&scalar: &Scalar| {
        let register = *if scalar.is_float() { floats.next() } else { integers.next() }.expect("there are enough");
        let value = scalar.wrap(register);
        let is_broken = architecture == Architecture::Riscv64 && register != holding(architecture, scalar, value);
        if is_broken { scalar.wrap(!value) } else { value }
    };
    function.parameters.iter().map(next).collect()
}
