//! The checked program.
