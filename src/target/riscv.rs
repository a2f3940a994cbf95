//! RV64GC, with the costs of a short pipeline such as the SiFive U74's. It has no conditional move.

use super::description::{Latencies, Target, Weights};
use super::x86;

pub const RV64GC: Target = Target {
    name: "rv64gc",
    integer_registers: 24,
    float_registers: 31,
    has_three_operands: true,
    vectors: None,
    weights: Weights {
        issue_width: 2.0,
        fixed_load: 1.0,
        store: 1.0,
        extension: 1.0,
        checked: 3.0,
        float: 1.0,
        select: 2.5,
        float_select: 2.5,
        materialised_condition: 1.0,
        taken_branch: 0.5,
        misprediction: 10.0,
        ..x86::V2.weights
    },
    latencies: Latencies { load: 3.0, extension: 1.0, float: 5.0, ..x86::V2.latencies },
    ..x86::V2
};
