//! The levels of x86-64, with the costs of a wide processor such as AMD's Zen or Intel's Core.

use super::description::{Latencies, Target, Vectors, Weights};

const SSE: Vectors = Vectors {
    name: "sse4",
    narrowest: 16,
    widest: 16,
    permutes: false,
    byte_permute_span: 16,
    shifts_by_lane: false,
    counts_leading_zeros: false,
    has_mask_registers: false,
    converts_all_integers: false,
};
const AVX2: Vectors = Vectors { name: "avx2", widest: 32, permutes: true, shifts_by_lane: true, ..SSE };
const AVX512: Vectors = Vectors {
    name: "avx512",
    widest: 64,
    counts_leading_zeros: true,
    has_mask_registers: true,
    converts_all_integers: true,
    ..AVX2
};

pub const V2: Target = Target {
    name: "x86-64-v2",
    is_intermediate: false,
    integer_registers: 14,
    float_registers: 16,
    has_three_operands: false,
    vectors: Some(SSE),
    weights: Weights {
        issue_width: 4.5,
        vector_issue_width: 3.0,
        fixed_load: 0.4,
        store: 2.0,
        extension: 0.5,
        checked: 2.0,
        float: 1.3,
        division_by_constant: 5.0,
        division: 28.0,
        float_division: 18.0,
        select: 1.5,
        float_select: 3.0,
        materialised_condition: 1.5,
        branch: 1.0,
        taken_branch: 2.0,
        misprediction: 80.0,
        vector: 1.5,
        lane_move: 1.5,
    },
    latencies: Latencies {
        load: 4.5,
        extension: 0.3,
        multiplication: 3.0,
        division: 7.0,
        extreme: 2.0,
        float: 2.5,
        float_division: 13.0,
        float_select: 4.0,
        vector: 2.0,
        vector_comparison: 3.0,
        vector_look_up: 12.0,
    },
};
pub const V3: Target = Target { name: "x86-64-v3", has_three_operands: true, vectors: Some(AVX2), ..V2 };
pub const V4: Target = Target { name: "x86-64-v4", vectors: Some(AVX512), ..V3 };
