//! Values as text: how they are spelled in cells, on the command line and in reports.

mod element;
mod parse;
mod part;
mod print;
mod show;
mod time;

pub use element::Element;
pub use parse::{Flaw, hexadecimal, is_decimal, with_ascii_minus};
pub use part::{Content, Part, text_of};
pub use print::TimePrinter;
pub use show::{show, show_items};
