//! What a vector loop gathers of its checks, to be tested once for the chunk.

use crate::l0::Value;
use crate::opt::edit::Builder;
use crate::scalar::BinaryOp::{And, Or};
use crate::scalar::Bits;
use crate::scalar::Comparison::Ne;

/// Signs of failure, gathered with `Or`.
pub struct Evidence {
    pub vector: Value,
    /// The bits that are not to be set in any lane.
    pub forbidden: Bits,
}

#[derive(Default)]
pub struct Checks {
    pub evidence: Vec<Evidence>,
    /// Instructions whose checks a scan has made for them.
    pub settled: Vec<Value>,
    /// Scalar conditions, known ahead of the loop, that fail the chunk.
    pub ahead: Vec<Value>,
}

impl Checks {
    pub fn give_up_if_flagged(self, b: &mut Builder) {
        let failing = |b: &mut Builder, Evidence { vector, forbidden }| {
            let set = b.binary_with(And, vector, forbidden);
            b.compare_with(Ne, set, 0)
        };
        let masks: Vec<Value> = self.evidence.into_iter().map(|evidence| failing(b, evidence)).collect();
        let in_lanes = masks.into_iter().reduce(|x, y| b.binary(Or, x, y)).map(|failed| b.any(failed));
        for condition in self.ahead.into_iter().chain(in_lanes) {
            b.give_up_if(condition);
        }
    }
}
