//! The optimiser: single passes on small pieces of L0, and vector loops against `-O0`.

mod passes;
mod vectors;
