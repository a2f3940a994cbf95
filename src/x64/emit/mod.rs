//! Machine IR to bytes.

mod encode;
mod moves;
mod prologue;
mod support;
