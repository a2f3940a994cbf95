//! A core at work, with everything downstream of it.

use alloc::boxed::Box;
use alloc::string::String;
use alloc::vec::Vec;
use core::time::Duration;

use super::link::Link;
use super::pace::Pace;
use super::{Context, Finished};
use crate::console::Problem;
use crate::descriptor::{Clock, Written};
use crate::instance::{Api, Batch, Instance};
use crate::memory::Block;
use crate::stream::Output;
use crate::sys;

/// Bytes in a batch, unless one step needs more or there are so many streams that they must share.
const BATCH: usize = 64 << 10;
const ALL_BATCHES: usize = 16 << 20;

/// A thread pays once a core has worked this long, on batches that each take much longer than waking a thread does.
const WORTH_A_THREAD: Duration = Duration::from_millis(1);
const WORTH_A_WAKING: Duration = Duration::from_micros(20);

pub struct Stage {
    context: &'static Context,
    index: usize,
    /// Until the core ends.
    instance: Option<Instance>,
    pub clock: Clock,
    /// A batch and a sink for each stream that the core writes.
    batches: Vec<Batch>,
    sinks: Vec<Sink>,
    pace: Pace,
    /// Whether the core ended because of a fault, its own or those of all the cores that it feeds.
    is_lost: bool,
}

/// Where a stream's records go.
pub enum Sink {
    Output(Output),
    /// A core on this thread, with its time at work less the cost of handing its batches to another.
    Core(Box<Stage>, Duration),
    Thread(Link),
}

/// Why a core ends.
pub enum End {
    /// Its clock has run out, so `finally` runs.
    Complete,
    /// Its clock has broken off.
    Short,
    BadInput(Problem),
    Fault(Problem),
}

impl Stage {
    pub(super) fn new(context: &'static Context, index: usize, api: &'static Api, sinks: Vec<Sink>) -> Stage {
        let (program, core) = (context.program, &context.program.cores[index]);
        let batch = |&Written { stream, room }: &Written| {
            let size = program.streams[stream].size;
            let records = BATCH.min(ALL_BATCHES / program.streams.len()) / size + room;
            Batch { room: Block::new(records * size), length: 0 }
        };
        Stage {
            context,
            index,
            instance: Some(Instance::new(program, core, api, &context.options.params)),
            clock: core.clock,
            batches: core.writes.iter().map(batch).collect(),
            sinks,
            pace: Pace::new(program),
            is_lost: false,
        }
    }

    pub fn has_ended(&self) -> bool {
        self.instance.is_none()
    }

    pub fn is_lost(&self) -> bool {
        self.is_lost
    }

    /// Runs one slice of steps, and gives the bytes of records used. `origin` places the record at an offset.
    pub fn advance(&mut self, records: &[u8], origin: &dyn Fn(usize) -> Option<String>) -> usize {
        let Some(instance) = &mut self.instance else { return 0 };
        let Context { program, options, tally, .. } = self.context;
        let (started, steps_before) = (sys::now(), instance.steps());
        let size = match self.clock {
            Clock::Per(stream) => program.streams[stream].size,
            Clock::Steps(_) => {
                instance.limit_calls_to(self.pace.steps);
                0
            }
        };
        let call = instance.run(&records[..records.len().min(size * self.pace.steps as usize)], &mut self.batches);
        // A core that counts its own steps has no record to skip: it would only fault again.
        let skips = call.faulted && options.keep_going && program.recoverable && size > 0;
        let fault = call.faulted.then(|| Problem::fault(instance.fault()).with("note", origin(call.used)));
        if skips {
            instance.recover();
        }
        let steps = instance.steps();
        self.deliver();
        self.pace.note(steps.wrapping_sub(steps_before), sys::now() - started);

        match fault {
            _ if self.is_cut_off() => self.end(End::Short),
            Some(fault) if skips => tally.skip(fault),
            Some(fault) => self.end(End::Fault(fault)),
            None if self.clock == Clock::Steps(steps) => self.end(End::Complete),
            None => {}
        }
        call.used + if skips { size } else { 0 }
    }

    /// Runs a step for each record of a channel.
    pub fn feed(&mut self, mut records: &[u8]) {
        while !records.is_empty() && !self.has_ended() {
            records = &records[self.advance(records, &|_| None)..];
        }
    }

    fn deliver(&mut self) {
        let writes = &self.context.program.cores[self.index].writes;
        for ((sink, batch), written) in self.sinks.iter_mut().zip(&mut self.batches).zip(writes) {
            if batch.length > 0 {
                self.context.tally.add_written(written.stream, batch.length);
                sink.take(batch, self.context);
            }
        }
    }

    /// Whether nothing that the core does can reach an output any more.
    fn is_cut_off(&self) -> bool {
        !self.sinks.is_empty() && self.sinks.iter().all(Sink::is_lost)
    }

    /// Writes out what this thread has buffered. Other threads do so whenever they run out of work.
    pub fn flush(&mut self) {
        self.drain(false);
    }

    /// Waits until everything downstream is handled and written.
    pub fn settle(&mut self) {
        self.drain(true);
    }

    fn drain(&mut self, waits: bool) {
        if self.has_ended() {
            return;
        }
        for sink in &mut self.sinks {
            match sink {
                Sink::Output(output) => output.flush(),
                Sink::Core(stage, _) => stage.drain(waits),
                Sink::Thread(link) if waits => link.settle(),
                Sink::Thread(_) => {}
            }
        }
        if self.is_cut_off() {
            self.end(End::Short);
        }
    }

    /// Ends this core and all those downstream, unless it has ended already.
    pub fn end(&mut self, mut end: End) {
        if matches!(end, End::Complete) {
            // Whether `finally` runs must not depend on how far another thread has come.
            self.settle();
        }
        let Some(mut instance) = self.instance.take() else { return };
        if matches!(end, End::Complete) {
            if instance.finish(&mut self.batches).faulted {
                end = End::Fault(Problem::fault(instance.fault()));
            }
            self.deliver();
        }
        let (is_complete, has_faulted) = (matches!(end, End::Complete), matches!(end, End::Fault(_)));
        self.sinks.iter_mut().for_each(|sink| sink.end(is_complete));

        // What went wrong downstream came from an earlier record, and this core might as well have stopped there. Its
        // own problem would be found or not as timing has it, so it is never told.
        let is_cut_off = self.is_cut_off();
        let mut problem = match end {
            End::BadInput(problem) | End::Fault(problem) if !is_cut_off => Some(problem),
            _ => None,
        };
        if let Some(problem) = problem.take_if(|_| self.context.is_live) {
            problem.report();
        }
        self.is_lost = has_faulted || is_cut_off;
        let has_state = (is_complete || !is_cut_off) && (!has_faulted || self.context.program.recoverable);
        self.context.finished.push((self.index, Finished { instance, has_state }, problem));
    }
}

impl End {
    /// The end of a core whose channel has ended.
    pub fn of_channel(is_complete: bool) -> End {
        if is_complete { End::Complete } else { End::Short }
    }
}

impl Sink {
    pub fn core(stage: Box<Stage>) -> Sink {
        Sink::Core(stage, Duration::ZERO)
    }

    fn take(&mut self, batch: &mut Batch, context: &'static Context) {
        match self {
            Sink::Output(output) => output.write(batch.records()),
            Sink::Thread(link) => link.send(batch),
            Sink::Core(stage, gain) => {
                let started = sys::now();
                stage.feed(batch.records());
                *gain = (*gain + (sys::now() - started)).saturating_sub(WORTH_A_WAKING);
                if *gain > WORTH_A_THREAD && !stage.has_ended() {
                    *gain = Duration::ZERO;
                    self.move_to_thread(context, batch.room.len());
                }
            }
        }
    }

    fn move_to_thread(&mut self, context: &'static Context, batch_size: usize) {
        let Some((link, handover)) = Link::open(context, batch_size) else { return };
        if let Sink::Core(stage, _) = core::mem::replace(self, Sink::Thread(link)) {
            handover.push(stage);
        }
    }

    /// A failed output is not lost in this sense: it stops the whole run.
    fn is_lost(&self) -> bool {
        match self {
            Sink::Output(_) => false,
            Sink::Core(stage, _) => stage.is_lost(),
            Sink::Thread(link) => link.is_lost(),
        }
    }

    fn end(&mut self, is_complete: bool) {
        match self {
            Sink::Output(output) => output.close(),
            Sink::Core(stage, _) => stage.end(End::of_channel(is_complete)),
            Sink::Thread(link) => link.end(is_complete),
        }
    }
}
