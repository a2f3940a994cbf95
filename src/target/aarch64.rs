//! ARMv8-A, with the costs of a core such as the Cortex-A76 or the Neoverse N1.

use super::description::{Latencies, Target, Vectors, Weights};
use super::x86;

const NEON: Vectors = Vectors {
    name: "neon",
    narrowest: 16,
    widest: 16,
    permutes: true,
    byte_permute_span: 16,
    shifts_by_lane: true,
    counts_leading_zeros: false,
    has_mask_registers: false,
    converts_all_integers: true,
};

pub const ARMV8: Target = Target {
    name: "armv8-a",
    integer_registers: 25,
    float_registers: 31,
    has_three_operands: true,
    vectors: Some(NEON),
    weights: Weights {
        issue_width: 4.0,
        vector_issue_width: 2.0,
        fixed_load: 1.0,
        store: 1.5,
        select: 1.0,
        float_select: 1.5,
        materialised_condition: 1.0,
        misprediction: 44.0,
        ..x86::V2.weights
    },
    latencies: Latencies { load: 4.0, float_select: 4.0, ..x86::V2.latencies },
    ..x86::V2
};
