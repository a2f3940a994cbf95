//! Runs a step from within a function of the API, once or in a loop.

mod inline;
mod long_records;
mod step_loop;

pub use inline::{Inlinee, with_residence};
pub use step_loop::StepLoop;
