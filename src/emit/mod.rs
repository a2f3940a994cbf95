//! L1 to L0.
