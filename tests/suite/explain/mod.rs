//! `l1c explain` in a real browser, and the bounds of `l1c check --resources` against real runs.

mod bounds;
mod page;
