//! Why a loop stays scalar.

use crate::l0::Origin;

/// The place that is to blame, and the cause as a remark gives it.
pub struct Refusal(pub Origin, pub &'static str);
