//! From the emitted checkpoint to the canonical one: one file a pass, and one table that orders them.
//!
//! The graph of a core is split into three bodies. The step is optimised once, as a function from the state before
//! it to the state after it. `api` then builds the C API around copies of it: one for a call with a single record,
//! a few for the scalar loop, and a vector loop for each instruction set. Where steps cannot share vectors, `pack`
//! looks for vectors within one.

mod abi;
mod api;
mod assumptions;
mod booleans;
mod cost;
mod counted;
mod dce;
mod divide;
mod dse;
mod edit;
mod expand;
mod gather_bits;
mod gvn;
mod if_convert;
mod inline;
mod interleave;
mod jump_threading;
mod licm;
mod lookup;
mod manager;
mod mem2reg;
mod memory;
mod merge_arms;
mod options;
mod pack;
mod pin;
mod predict;
mod queues;
mod ranges;
mod recover;
mod reg2mem;
mod reroll;
mod residence;
mod schedule;
mod specialise;
mod speculate;
mod split;
mod steps;
mod strides;
mod tabulate;
mod unroll;
mod unselect;
mod vector;
mod vectorise;

use manager::{Applies, Context, Manager, Row};
pub use options::{Defect, Options, Remark};
pub use recover::{TooLarge, reserve_undo_log};

use crate::interface::Interface;
use crate::l0;
use crate::target::OptLevel;

const ALWAYS: Applies = |_| true;
const DEBUG: Applies = |options| !options.level.is_optimised();
const OPTIMISED: Applies = |options| options.level.is_optimised();
const SMALL: Applies = |options| options.level == OptLevel::Os;
const FAST: Applies = |options| options.level.may_grow_code();
const TUNED: Applies = Options::tunes;
const TUNED_FAST: Applies = Options::tunes_for_speed;
const TUNED_OR_FAST: Applies = |options| TUNED(options) || FAST(options);
const FAST_C: Applies = |options| FAST(options) && !TUNED(options);

/// The passes in order. Those in brackets clean up after their row's, in the functions that it changed.
const TABLE: &[Row] = &[
    Row::core("inline", ALWAYS, inline::run),
    Row::core("split", ALWAYS, split::run),
    // Before `queues`, which would make a parameter's value the sender's too.
    Row::once(&pin::PASS, DEBUG, &[]),
    Row::once(&queues::PASS, ALWAYS, &[]),
    // Before `expand`, which folds each copy's own constants into it.
    Row::core("reroll", SMALL, reroll::run),
    Row::once(&expand::PASS, ALWAYS, &[]),
    Row::once(&mem2reg::PASS, OPTIMISED, &[]),
    Row::once(&gvn::PASS, OPTIMISED, &[&dce::PASS]),
    // Unrolling makes indices constant, which turns small arrays into cells to promote.
    Row::repeated(&unroll::PASS, TUNED_FAST, &[&mem2reg::PASS, &gvn::PASS, &dce::PASS, &mem2reg::PASS]),
    // A C compiler needs the loops around the innermost, to vectorise them.
    Row::once(&unroll::PASS, FAST_C, &[&mem2reg::PASS, &gvn::PASS, &dce::PASS, &mem2reg::PASS]),
    Row::once(&lookup::PASS, TUNED_FAST, &[]),
    Row::repeated(&if_convert::CASES, OPTIMISED, &[&dce::PASS]),
    Row::repeated(&jump_threading::SPARING_ARRAYS, OPTIMISED, &[&mem2reg::PASS, &gvn::PASS, &dce::PASS]),
    Row::once(&speculate::PASS, OPTIMISED, &[&gvn::PASS, &dce::PASS, &mem2reg::PASS]),
    // Before `if-convert`, while branches still tell what a value can be.
    Row::once(&ranges::PASS, OPTIMISED, &[&gvn::PASS, &dce::PASS, &mem2reg::PASS]),
    Row::once(&ranges::AGAIN, OPTIMISED, &[&gvn::PASS, &dce::PASS]),
    // Before the passes that copy arms, which would tie cells together that have nothing in common.
    Row::once(&vectorise::KEEP_STEP, TUNED_FAST, &[]),
    // After `ranges`, since a statement can seldom pass a check.
    Row::once(&schedule::PASS, OPTIMISED, &[]),
    Row::repeated(&jump_threading::PASS, OPTIMISED, &[&mem2reg::PASS, &gvn::PASS, &dce::PASS]),
    Row::once(&merge_arms::PASS, OPTIMISED, &[]),
    Row::once(&if_convert::PASS, TUNED_OR_FAST, &[&dce::PASS, &gvn::PASS, &dce::PASS]),
    // After `if-convert`, which leaves the rounds of a CRC without branches.
    Row::once(&tabulate::PASS, FAST, &[&gvn::PASS, &dce::PASS]),
    Row::once(&gather_bits::PASS, OPTIMISED, &[&dce::PASS]),
    Row::once(&dse::PASS, OPTIMISED, &[]),
    Row::once(&predict::PASS, OPTIMISED, &[]),
    // After `predict`, which reads the conditions best one by one.
    Row::once(&if_convert::CONDITIONS, TUNED_FAST, &[]),
    Row::once(&booleans::PASS, ALWAYS, &[]),
    // Late, when it is known which writes a fault can follow.
    Row::once(&recover::PASS, ALWAYS, &[]),
    Row::core("vectorise", TUNED_FAST, vectorise::run),
    Row::core("api", ALWAYS, api::run),
    // After `vectorise`, since vectors and scalars divide in different ways.
    Row::once(&divide::PASS, TUNED_FAST, &[]),
    // After `vectorise`, which may have made vector loops of them.
    Row::once(&unroll::IN_PART, TUNED_FAST, &[]),
    Row::once(&mem2reg::PASS, TUNED, &[]),
    Row::once(&strides::PASS, TUNED, &[]),
    Row::once(&gvn::PASS, OPTIMISED, &[&dce::PASS]),
    Row::once(&licm::PASS, TUNED, &[]),
    Row::once(&interleave::PASS, TUNED_FAST, &[]),
    // Last, as `gvn` would merge the loads that it repeats.
    Row::once(&unselect::PASS, FAST, &[&dce::PASS]),
];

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
    let passes = || TABLE.iter().filter_map(Row::pass).chain([&dce::PASS]);
    let named = names.iter().filter_map(|&name| passes().find(|pass| pass.name == name));
    let table: Vec<Row> = named.map(|pass| Row::once(pass, OPTIMISED, &[])).collect();
    let context = Context::new(core, interface, 0, Options { verify_each: true, ..Options::default() });
    Manager::new(core, context, &mut |_, _| {}).run(&table).map(drop)
}
