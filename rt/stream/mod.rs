//! The program's inputs and outputs: files and pipes on one side, batches of records on the other.

mod input;
mod lookahead;
mod open;
mod output;
mod reader;
mod setting;
mod sink;

pub use input::Input;
pub use open::{STDOUT_NAME, Streams, open_all};
pub use output::Output;
pub use reader::Next;
pub use setting::Setting;
