//! Tests of the product through its real interfaces, in one binary so that it links once.

mod backend;
mod c;
mod calls;
mod capi;
mod cli;
mod debug;
mod editor;
mod emit;
mod explain;
mod filter;
mod l0;
mod language;
mod opt;
mod support;
mod targets;
