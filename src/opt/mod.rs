//! From the emitted checkpoint to the canonical one: one file a pass, and one table that orders them.
//!
//! The graph of a core is split into three bodies. The step is optimised once, as a function from the state before
//! it to the state after it. `api` then builds the C API around copies of it: one for a call with a single record,
//! a few for the scalar loop, and a vector loop for each instruction set. Where steps cannot share vectors, `pack`
//! looks for vectors within one.

mod abi;
mod api;
mod booleans;
mod counted;
mod dead_stores;
mod divide;
mod edit;
mod expand;
mod guess;
mod hoist;
mod if_convert;
mod interval;
mod manager;
mod memory;
mod merge_arms;
mod pack;
mod pin;
mod promote;
mod queues;
mod ranges;
mod recover;
mod simplify;
mod split;
mod tabulate;
mod thread;
mod tidy;
mod timing;
mod unroll;
mod vector;

use manager::{Context, Manager, Row};
pub use recover::{TooLarge, reserve_undo_log};

use crate::interface::Interface;
use crate::l0::{self, Origin};
use crate::target::{Cpu, OptLevel};

const EVERY_LEVEL: &[OptLevel] = &[OptLevel::O0, OptLevel::O2];
const O0: &[OptLevel] = &[OptLevel::O0];
const O2: &[OptLevel] = &[OptLevel::O2];

/// The passes in order. Those in brackets clean up after their row's, in the functions that it changed.
const TABLE: &[Row] = &[
    Row::core("split", EVERY_LEVEL, split::run),
    // Before `queues`, which would make a parameter's value the sender's too.
    Row::once(&pin::PASS, O0, &[]),
    Row::once(&queues::PASS, EVERY_LEVEL, &[]),
    Row::once(&expand::PASS, EVERY_LEVEL, &[]),
    Row::once(&promote::PASS, O2, &[]),
    Row::once(&simplify::PASS, O2, &[&tidy::PASS]),
    // Unrolling makes indices constant, which turns small arrays into cells to promote.
    Row::repeated(&unroll::PASS, O2, &[&promote::PASS, &simplify::PASS, &tidy::PASS, &promote::PASS]),
    Row::repeated(&thread::PASS, O2, &[&promote::PASS, &simplify::PASS, &tidy::PASS]),
    // Before `if-convert`, while branches still tell what a value can be.
    Row::once(&ranges::PASS, O2, &[&simplify::PASS, &tidy::PASS]),
    Row::once(&ranges::AGAIN, O2, &[&simplify::PASS, &tidy::PASS]),
    Row::once(&merge_arms::PASS, O2, &[]),
    Row::once(&if_convert::PASS, O2, &[&tidy::PASS, &simplify::PASS, &tidy::PASS]),
    // After `if-convert`, which leaves the rounds of a CRC without branches.
    Row::once(&tabulate::PASS, O2, &[&simplify::PASS, &tidy::PASS]),
    Row::once(&dead_stores::PASS, O2, &[]),
    Row::once(&guess::PASS, O2, &[]),
    Row::once(&booleans::PASS, EVERY_LEVEL, &[]),
    // Late, when it is known which writes a fault can follow.
    Row::once(&recover::PASS, EVERY_LEVEL, &[]),
    Row::core("api", EVERY_LEVEL, api::run),
    // After `api`, since vectors and scalars divide in different ways.
    Row::once(&divide::PASS, O2, &[]),
    // After `api`, which may have made vector loops of them.
    Row::once(&unroll::IN_PART, O2, &[]),
    Row::once(&promote::PASS, O2, &[]),
    Row::once(&simplify::PASS, O2, &[&tidy::PASS]),
    Row::once(&hoist::PASS, O2, &[&simplify::PASS, &tidy::PASS]),
];

#[derive(Clone, Copy, Debug, Default)]
pub struct Options {
    pub level: OptLevel,
    pub cpu: Cpu,
    /// A faulting step leaves the state as it was, and the core has a `recover` function. The unit has
    /// been through [`reserve_undo_log`].
    pub recoverable: bool,
    /// Use no vectors.
    pub scalar_only: bool,
    /// Run the verifier after every pass.
    pub verify_each: bool,
}

impl Options {
    /// The processors to make vector code for, widest first. The portable build picks one at run time, and a user who
    /// names a level gets that one.
    fn candidates(self) -> impl Iterator<Item = Cpu> {
        Cpu::ALL.into_iter().rev().filter(move |&cpu| cpu == self.cpu || self.cpu == Cpu::V2)
    }
}

/// Something that a user may want to know of what the optimiser did.
#[derive(Clone, Debug, PartialEq)]
pub struct Remark {
    pub origin: Origin,
    pub message: String,
}

/// A pass left broken IR behind.
#[derive(Clone, Debug)]
pub struct Defect {
    pub pass: &'static str,
    pub violations: Vec<String>,
}

/// The names of the passes, in the order of their first runs.
pub fn pass_names() -> impl Iterator<Item = &'static str> {
    let mut seen = Vec::new();
    TABLE.iter().flat_map(Row::names).filter(move |name| {
        let is_new = !seen.contains(name);
        seen.push(name);
        is_new
    })
}

/// Takes the core with that index to the canonical checkpoint. `observe` sees it after each pass, by name.
pub fn run(
    core: &mut l0::Core,
    interface: &Interface,
    index: usize,
    options: Options,
    observe: &mut dyn FnMut(&'static str, &l0::Core),
) -> Result<Vec<Remark>, Defect> {
    let context = Context::new(core, interface, index, options);
    Manager::new(core, context, observe).run(TABLE)
}

/// Runs just the passes with these names on a split core, for tests of them.
pub fn run_only(names: &[&str], core: &mut l0::Core, interface: &Interface) -> Result<(), Defect> {
    let passes = || TABLE.iter().filter_map(Row::pass).chain([&tidy::PASS]);
    let named = names.iter().filter_map(|&name| passes().find(|pass| pass.name == name));
    let table: Vec<Row> = named.map(|pass| Row::once(pass, O2, &[])).collect();
    let context = Context::new(core, interface, 0, Options { verify_each: true, ..Options::default() });
    Manager::new(core, context, &mut |_, _| {}).run(&table).map(drop)
}
