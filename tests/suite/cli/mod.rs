//! The `l1c` command as its users meet it.

mod conformance;
