//! What a vector loop gathers of its checks, to be tested once for the chunk or for each iteration.

use crate::l0::{Type, Value};
use crate::opt::edit::Builder;
use crate::scalar::BinaryOp::{And, Or};
use crate::scalar::Comparison::Ne;
use crate::scalar::{Bits, Scalar};

/// Signs of failure, gathered with `Or`.
pub struct Evidence {
    pub vector: Value,
    /// The bits that are not to be set in any lane.
    pub forbidden: Bits,
}

#[derive(Default)]
pub struct Checks {
    pub evidence: Vec<Evidence>,
    /// In a loop that stops, a slice of more lanes that have failed.
    pub failed: Option<Value>,
    /// Instructions whose checks a scan has made for them.
    pub settled: Vec<Value>,
    /// Scalar conditions, known ahead of the loop, that fail the chunk.
    pub ahead: Vec<Value>,
}

impl Checks {
    /// The mask that has been gathered so far, which is then forgotten.
    pub fn take_mask(&mut self, b: &Builder) -> Option<Value> {
        let position = self.evidence.iter().position(|evidence| b.ty(evidence.vector).is_mask())?;
        Some(self.evidence.swap_remove(position).vector)
    }

    /// The lanes that have failed, as a mask of that type. Their evidence is forgotten.
    pub fn take_flagged(&mut self, b: &mut Builder, mask: Type) -> Value {
        self.evidence.drain(..).fold(b.constant(mask, 0), |flagged, Evidence { vector, forbidden }| {
            let set = b.binary_with(And, vector, forbidden);
            let failed = b.compare_with(Ne, set, 0);
            b.binary(Or, flagged, failed)
        })
    }

    pub fn give_up_if_flagged(mut self, b: &mut Builder) {
        if let Some(mask) = self.evidence.first().map(|evidence| b.ty(evidence.vector).with(Scalar::Bool)) {
            let flagged = self.take_flagged(b, mask);
            self.ahead.push(b.any(flagged));
        }
        self.ahead.into_iter().for_each(|condition| b.give_up_if(condition));
    }
}
