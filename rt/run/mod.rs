//! Runs the cores.
//!
//! Cores and channels form no cycle, even ignoring direction, so bounded channels cannot deadlock. Each core is a
//! [`task`] that does what it can without waiting, and a [`worker`] takes tasks in turn. Cores that no channel connects
//! get a thread each, and a core moves to a thread of its own once it has proved busy. Every core sees the same records
//! in the same order wherever it runs, so results do not depend on any of this.

mod channel;
mod context;
mod pace;
mod port;
mod tally;
mod task;
mod worker;

use alloc::boxed::Box;
use alloc::vec;
use alloc::vec::Vec;

use context::Context;
use port::{Inlet, Outlet};
pub use tally::Tally;
use task::Task;
use worker::Recruit;

use crate::console::{self, Problem};
use crate::descriptor::{Clock, Program, StreamKind};
use crate::instance::{Finished, Instance};
use crate::options::streams_of;
use crate::stream::{Setting, Streams};
use crate::sys::{self, Queue, Thread, Waker};

/// Batches on their way through a channel. Several let either side go on while the other is held up.
const CHANNEL_DEPTH: usize = 8;
const THREADS_A_PROCESSOR: usize = 4;

/// Runs every core to its end, and gives them in source order.
pub fn all(instances: Vec<Instance>, mut streams: Streams, waker: &'static Waker) -> (Vec<Finished>, &'static Tally) {
    let Setting { program, options, .. } = *streams.setting;
    let is_lockstep = program.cores.iter().filter(|core| core.calls_c).count() > 1;
    let merges = program.cores.iter().any(|core| matches!(core.clock, Clock::Merge { .. }));
    // With more threads than processors, the system evens out cores of unequal weight. One processor gains nothing.
    let threads = if is_lockstep {
        1
    } else {
        options.threads.unwrap_or_else(|| 1 + THREADS_A_PROCESSOR * (sys::processors() - 1))
    };
    let context = &*Box::leak(Box::new(Context {
        program,
        options,
        tally: Tally::new(streams.setting, streams.size),
        is_live: streams.size.is_none(),
        is_lockstep,
        stocks_inputs: merges && streams_of(program, StreamKind::Input).count() > 1,
        spare_threads: (threads - 1).into(),
        threads: Queue::empty(),
        finished: Queue::empty(),
    }));
    let groups = tasks(context, instances, &mut streams, waker);
    let recruits: Vec<Recruit> = (1..groups.len()).map_while(|_| Recruit::start(context)).collect();
    let mut shares: Vec<Vec<Task>> = (0..=recruits.len()).map(|_| Vec::new()).collect();
    for (index, group) in groups.into_iter().enumerate() {
        shares[index % (recruits.len() + 1)].extend(group);
    }
    recruits.into_iter().zip(shares.drain(1..)).for_each(|(recruit, share)| recruit.give(share));
    worker::work(context, waker, shares.remove(0));
    core::iter::from_fn(|| context.threads.try_pop()).chain(streams.spoolers).for_each(Thread::join);
    console::erase_progress();

    let mut cores: Vec<_> = program.cores.iter().map(|_| None).collect();
    while let Some((index, finished, problem)) = context.finished.try_pop() {
        cores[index] = Some((finished, problem));
    }
    let (cores, problems): (_, Vec<_>) = cores.into_iter().flatten().unzip();
    problems.into_iter().flatten().for_each(Problem::report);
    (cores, &context.tally)
}

/// Connects each core to its streams, and gives the tasks by [`groups`].
fn tasks(
    context: &'static Context,
    instances: Vec<Instance>,
    streams: &mut Streams,
    waker: &'static Waker,
) -> Vec<Vec<Task>> {
    let program = context.program;
    let mut inlets: Vec<_> = streams.inputs.drain(..).map(|input| input.map(Inlet::Input)).collect();
    let mut outlets: Vec<_> =
        streams.outputs.drain(..).map(|output| output.map(Box::new).map(Outlet::Output)).collect();
    for (index, _) in streams_of(program, StreamKind::Channel) {
        let (sender, receiver) = channel::channel(if context.is_lockstep { 1 } else { CHANNEL_DEPTH }, waker);
        (inlets[index], outlets[index]) = (Some(Inlet::Channel(receiver)), Some(Outlet::Channel(sender)));
    }
    let mut instances: Vec<_> = instances.into_iter().map(Some).collect();
    let mut task = |index: usize| {
        let core = &program.cores[index];
        let inlets = core.reads.iter().filter_map(|&stream| inlets[stream].take()).collect();
        let outlets = core.writes.iter().filter_map(|written| outlets[written.stream].take()).collect();
        Some(Task::new(context, index, instances[index].take()?, inlets, outlets))
    };
    groups(program).into_iter().map(|group| group.into_iter().filter_map(&mut task).collect()).collect()
}

/// The sets of cores that channels connect, each with writers before their readers. One that calls C comes first, to
/// stay on the main thread.
fn groups(program: &Program) -> Vec<Vec<usize>> {
    let (mut readers, mut writers) = (vec![None; program.streams.len()], vec![None; program.streams.len()]);
    for (index, core) in program.cores.iter().enumerate() {
        core.reads.iter().for_each(|&stream| readers[stream] = Some(index));
        core.writes.iter().for_each(|written| writers[written.stream] = Some(index));
    }
    let upstream = |index: usize| program.cores[index].reads.iter().filter_map(|&stream| writers[stream]);
    let downstream = |index: usize| program.cores[index].writes.iter().filter_map(|written| readers[written.stream]);

    let mut unplaced: Vec<usize> = (0..program.cores.len()).map(|index| upstream(index).count()).collect();
    let (mut is_grouped, mut groups) = (vec![false; program.cores.len()], Vec::new());
    let first_caller = program.cores.iter().position(|core| core.calls_c);
    for start in first_caller.into_iter().chain(0..program.cores.len()) {
        let (mut group, mut unvisited) = (Vec::new(), vec![start]);
        while let Some(index) = unvisited.pop() {
            if !core::mem::replace(&mut is_grouped[index], true) {
                group.extend((unplaced[index] == 0).then_some(index));
                unvisited.extend(upstream(index).chain(downstream(index)));
            }
        }
        let mut placed = 0;
        while let Some(&writer) = group.get(placed) {
            for reader in downstream(writer) {
                unplaced[reader] -= 1;
                group.extend((unplaced[reader] == 0).then_some(reader));
            }
            placed += 1;
        }
        groups.extend((!group.is_empty()).then_some(group));
    }
    groups
}
