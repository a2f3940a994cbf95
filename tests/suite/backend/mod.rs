//! The back ends: random canonical L0 run on the processor or an emulator, encodings held against an assembler,
//! and listings of code that must stay tight.

mod border;
mod conventions;
mod debugger;
mod encodings;
mod expressions;
mod listings;
mod native;
mod program;
mod reach;
