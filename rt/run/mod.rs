//! Runs the cores.
//!
//! A core has one clock and a channel has one writer, so the cores form trees. At the root of each is a [`Source`]: a
//! core that reads an input or counts its own steps. Batches of records are pushed from there down to the outputs.
//! Trees get a thread each, and a core moves to a thread of its own once it has proved busy. Every core sees the same
//! records in the same order wherever it runs, so results do not depend on any of this.

mod link;
mod pace;
mod source;
mod stage;
mod tally;

use alloc::boxed::Box;
use alloc::vec::Vec;
use core::sync::atomic::AtomicUsize;
use core::sync::atomic::Ordering::SeqCst;

use source::Source;
use stage::{Sink, Stage};
pub use tally::Tally;

use crate::console::{self, Problem};
use crate::descriptor::{Clock, Program, StreamKind};
use crate::instance::{Api, Instance};
use crate::options::Options;
use crate::stream::Streams;
use crate::sys::{self, Queue, Thread};

/// Records pass down a chain of cores by calls, so the stack must grow with their number.
const STACK: usize = 8 << 20;
const STACK_FOR_EACH_CORE: usize = 4 << 10;
/// The most cores that are trusted to the main thread's stack.
const CORES_ON_MAIN: usize = 256;

/// A core that has ended.
pub struct Finished {
    pub instance: Instance,
    /// False if a fault left the state unspecified, or if timing decided where the core stopped.
    pub has_state: bool,
}

/// What all cores and threads of a run share.
struct Context {
    program: &'static Program,
    options: &'static Options,
    tally: Tally,
    /// How many more may start.
    spare_threads: AtomicUsize,
    /// Whether an input is a pipe or a device. The run may then never end, so problems are told at once. Otherwise they
    /// are told at the end, in an order that does not depend on threads.
    is_live: bool,
    /// Each with the index of its core, and its problem if that is yet to be told.
    finished: Queue<(usize, Finished, Option<Problem>)>,
}

impl Context {
    fn spawn(&self, work: impl FnOnce() + Send + 'static) -> Option<Thread> {
        self.spare_threads.fetch_update(SeqCst, SeqCst, |spare| spare.checked_sub(1)).ok()?;
        Thread::spawn(self.stack_size(), Box::new(work))
    }

    fn stack_size(&self) -> usize {
        STACK + STACK_FOR_EACH_CORE * self.program.cores.len()
    }
}

/// Runs every core to its end, and gives them in source order.
pub fn all(
    program: &'static Program,
    apis: &'static [Api],
    options: &'static Options,
    streams: Streams,
) -> (Vec<Finished>, &'static Tally) {
    let context = &*Box::leak(Box::new(Context {
        program,
        options,
        tally: Tally::new(program, &streams),
        spare_threads: AtomicUsize::new(threads(program, options) - 1),
        is_live: streams.inputs.iter().flatten().any(|input| input.size().is_none()),
        finished: Queue::new(),
    }));
    drive_on_threads(context, sources(context, apis, streams));
    console::erase_progress();

    let mut cores: Vec<_> = program.cores.iter().map(|_| None).collect();
    while let Some((index, finished, problem)) = context.finished.try_pop() {
        cores[index] = Some((finished, problem));
    }
    let (cores, problems): (_, Vec<_>) = cores.into_iter().flatten().unzip();
    problems.into_iter().flatten().for_each(Problem::report);
    (cores, &context.tally)
}

fn threads(program: &Program, options: &Options) -> usize {
    if program.cores.len() == 1 || program.cores_share_c {
        return 1;
    }
    // With more threads than processors, the system evens out cores of unequal weight.
    options.threads.unwrap_or_else(|| 4 * sys::processors() - 3)
}

/// Builds the trees, from their leaves up.
fn sources(context: &'static Context, apis: &'static [Api], mut streams: Streams) -> Vec<Source> {
    let program = context.program;
    let (mut order, mut readers) = (Vec::new(), alloc::vec![None; program.streams.len()]);
    for (index, core) in program.cores.iter().enumerate() {
        match core.clock {
            Clock::Per(stream) if program.streams[stream].kind == StreamKind::Channel => readers[stream] = Some(index),
            _ => order.push(index),
        }
    }
    let roots = order.len();
    for visited in 0..program.cores.len() {
        order.extend(program.cores[order[visited]].writes.iter().filter_map(|written| readers[written.stream]));
    }

    let mut built: Vec<Option<Box<Stage>>> = program.cores.iter().map(|_| None).collect();
    for &index in order.iter().rev() {
        let sinks = program.cores[index].writes.iter().filter_map(|written| match readers[written.stream] {
            Some(reader) => built[reader].take().map(Sink::core),
            None => streams.outputs[written.stream].take().map(Sink::Output),
        });
        built[index] = Some(Box::new(Stage::new(context, index, &apis[index], sinks.collect())));
    }
    let roots = order[..roots].iter().filter_map(|&index| built[index].take());
    roots.map(|stage| Source::new(stage, &mut streams)).collect()
}

/// Deals the sources out among this thread and as many others as can be had.
fn drive_on_threads(context: &'static Context, sources: Vec<Source>) {
    let shares = Queue::new();
    let worker = || {
        let shares = shares.clone();
        move || source::drive(context, shares.pop())
    };
    let is_deep = context.program.cores.len() > CORES_ON_MAIN;
    let stand_in = is_deep.then(|| Thread::spawn(context.stack_size(), Box::new(worker()))).flatten();
    let helpers: Vec<Thread> = (1..sources.len()).map_while(|_| context.spawn(worker())).collect();

    let mut dealt: Vec<Vec<Source>> = (0..=helpers.len()).map(|_| Vec::new()).collect();
    for (index, source) in sources.into_iter().enumerate() {
        dealt[index % (helpers.len() + 1)].push(source);
    }
    dealt.into_iter().for_each(|share| shares.push(share));
    stand_in.map_or_else(worker(), Thread::join);
    helpers.into_iter().for_each(Thread::join);
}
