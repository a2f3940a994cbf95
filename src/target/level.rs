//! What the compiler is asked to aim for.

/// How hard the compiler works, and to what end. Every level gives the same results.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub enum OptLevel {
    /// Keeps every statement and variable.
    O0,
    /// Small code: one copy of the step, no vectors, no tables and no unrolling.
    Os,
    /// Fast code.
    #[default]
    O2,
}

impl OptLevel {
    /// Whether code may differ in shape from its source.
    pub fn is_optimised(self) -> bool {
        self != OptLevel::O0
    }

    /// Whether speed may be bought with more code.
    pub fn may_grow_code(self) -> bool {
        self == OptLevel::O2
    }
}
