//! The x86-64 back end: random canonical L0 run on the processor, and listings of code that must stay tight.

mod border;
mod debugger;
mod expressions;
mod listings;
mod native;
mod program;
