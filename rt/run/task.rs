//! A core at work. It never waits, so any number can share a thread.

use alloc::vec::Vec;
use core::time::Duration;

use super::channel::{Ending, Sender};
use super::context::Context;
use super::pace::Pace;
use super::port::{Inlet, Outlet, Supply};
use crate::console::Problem;
use crate::descriptor::{Clock, Core, Written};
use crate::instance::{Batch, Feed, Finished, Instance};
use crate::memory::Block;
use crate::sys::{self, File, Waker, stop};

/// Bytes in a batch, unless one step needs more or there are so many streams that they must share.
const BATCH: usize = 64 << 10;
const ALL_BATCHES: usize = 16 << 20;

/// A thread pays once a core has worked this long, on slices that each take much longer than waking a thread does.
const WORTH_A_THREAD: Duration = Duration::from_millis(1);
const WORTH_A_WAKING: Duration = Duration::from_micros(20);

pub struct Task {
    context: &'static Context,
    index: usize,
    core: &'static Core,
    /// Until the core ends.
    instance: Option<Instance>,
    inlets: Vec<Inlet>,
    /// A batch and an outlet for each stream that the core writes.
    batches: Vec<Batch>,
    outlets: Vec<Outlet>,
    pace: Pace,
    /// Its time at work, less the cost of handing each slice to another thread.
    gain: Duration,
    /// What comes once the cores downstream have handled all that this one has sent.
    due: Option<Event>,
    /// Whether it last stopped for want of records.
    is_starved: bool,
}

/// Each takes place only if no fault downstream has come first, so none depends on how far another thread has come.
enum Event {
    /// A bad row or a faulting step is told, and the core goes on.
    Skip(Problem),
    /// The clock has run out, so `finally` runs, unless the state is to be saved.
    Finish,
    End(End),
}

enum End {
    Complete,
    /// Its clock has broken off, or nothing that it does can reach an output any more.
    Short,
    BadInput(Problem),
    Fault(Problem),
}

impl Task {
    pub fn new(
        context: &'static Context,
        index: usize,
        instance: Instance,
        inlets: Vec<Inlet>,
        outlets: Vec<Outlet>,
    ) -> Task {
        let (program, core) = (context.program, &context.program.cores[index]);
        let batch = |&Written { stream, room }: &Written| {
            let size = program.streams[stream].size;
            let records = BATCH.min(ALL_BATCHES / program.streams.len()) / size + room;
            Batch { room: Block::new(records * size), length: 0 }
        };
        // A closed program's cores run one after the other.
        let pace = Pace::new(program, context.is_lockstep && !program.streams.is_empty() || instance.undoes_counts());
        Task {
            context,
            index,
            core,
            instance: Some(instance),
            inlets,
            batches: core.writes.iter().map(batch).collect(),
            outlets,
            pace,
            gain: Duration::ZERO,
            due: None,
            is_starved: false,
        }
    }

    pub fn has_ended(&self) -> bool {
        self.instance.is_none()
    }

    /// C code may keep state for each thread, so a core that calls it stays where it began.
    pub fn deserves_a_thread(&self) -> bool {
        self.gain > WORTH_A_THREAD && !self.core.calls_c
    }

    pub fn move_to(&self, waker: &'static Waker) {
        self.inlets.iter().filter_map(Inlet::receiver).for_each(|receiver| receiver.move_to(waker));
        self.senders().for_each(|sender| sender.move_to(waker));
    }

    /// Does a little work, and tells whether there was any to do.
    pub fn advance(&mut self) -> bool {
        self.is_starved = false;
        let is_busy = self.try_to_advance();
        while self.due.is_some() && self.try_to_advance() {}
        is_busy
            || self.context.stocks_inputs && self.inlets.iter_mut().filter_map(Inlet::input).any(|input| input.stock())
    }

    fn try_to_advance(&mut self) -> bool {
        // In this order, since a core that faults is lost before its channel counts as settled.
        let is_settled = self.due.is_some() && self.senders().all(Sender::is_settled);
        let is_cut_off = self.is_cut_off();
        match self.due.take_if(|_| is_settled || is_cut_off) {
            Some(Event::End(end)) => self.end(end, is_cut_off),
            _ if is_cut_off => self.end(End::Short, true),
            Some(Event::Skip(problem)) => {
                self.flush();
                self.context.tally.skip(problem);
            }
            Some(Event::Finish) if self.context.options.save_state.is_some() => self.end(End::Complete, false),
            Some(Event::Finish) => self.finish(),
            None if self.due.is_some() => return false,
            // The reader of a channel goes on, to deliver what the completed steps have sent.
            None if stop::is_requested() && self.is_source() => self.due = Some(Event::End(End::Short)),
            None => return self.senders().all(Sender::has_room) && self.feed(),
        }
        true
    }

    /// Runs a slice of steps, if each inlet has a record or has ended.
    fn feed(&mut self) -> bool {
        let started = sys::now();
        for inlet in &mut self.inlets {
            self.due = Some(match inlet.supply() {
                Supply::Ready => continue,
                Supply::Waiting => {
                    self.is_starved = true;
                    continue;
                }
                Supply::BadRow(problem) if self.context.options.keep_going => Event::Skip(problem),
                Supply::BadRow(problem) | Supply::Broken(Some(problem)) => Event::End(End::BadInput(problem)),
                Supply::Broken(None) => Event::End(End::Short),
            });
            return true;
        }
        if self.is_starved {
            return false;
        }
        if !self.inlets.is_empty() && self.inlets.iter().all(|inlet| inlet.records().is_empty()) {
            self.due = Some(Event::Finish);
        } else {
            self.run_slice();
            self.gain = (self.gain + (sys::now() - started)).saturating_sub(WORTH_A_WAKING);
        }
        true
    }

    fn run_slice(&mut self) {
        let Some(instance) = &mut self.instance else { return };
        let Context { program, options, tally, .. } = self.context;
        let (started, steps_before) = (sys::now(), instance.steps());
        let size = |inlet: usize| program.streams[self.core.reads[inlet]].size;
        let feeds = self.inlets.iter().enumerate().map(|(index, inlet)| {
            let records = inlet.records();
            Feed {
                records: &records[..records.len().min(size(index) * self.pace.steps as usize)],
                has_ended: records.is_empty(),
            }
        });
        let has_faulted = instance.run(feeds, self.pace.steps, &mut self.batches);
        self.pace.note(instance.steps().wrapping_sub(steps_before), sys::now() - started);
        for (index, inlet) in self.inlets.iter_mut().enumerate() {
            if let Inlet::Input(_) = inlet {
                tally.add_records(self.core.reads[index], instance.used(index));
            }
            inlet.consume(instance.used(index));
        }
        if has_faulted {
            let culprit = instance.faulting_feed();
            let fault = instance.fault().with("note", culprit.and_then(|index| self.inlets[index].origin()));
            // A core that counts its own steps has no record to skip: it would only fault again.
            self.due = Some(if options.keep_going && program.recoverable && !self.inlets.is_empty() {
                instance.recover();
                culprit.inspect(|&index| self.inlets[index].consume(size(index)));
                Event::Skip(fault)
            } else {
                Event::End(End::Fault(fault))
            });
        } else if matches!(self.core.clock, Clock::Steps(steps) if instance.steps() >= steps) {
            self.due = Some(Event::Finish);
        }
        self.deliver();
    }

    fn finish(&mut self) {
        let Some(instance) = &mut self.instance else { return };
        let end = if instance.finish(&mut self.batches) { End::Fault(instance.fault()) } else { End::Complete };
        self.due = Some(Event::End(end));
        self.deliver();
    }

    fn deliver(&mut self) {
        for ((outlet, batch), written) in self.outlets.iter_mut().zip(&mut self.batches).zip(&self.core.writes) {
            if batch.length > 0 {
                self.context.tally.add_records(written.stream, batch.length);
                outlet.take(batch);
            }
        }
    }

    fn end(&mut self, end: End, is_cut_off: bool) {
        let Some(instance) = self.instance.take() else { return };
        let (is_complete, has_faulted) = (matches!(end, End::Complete), matches!(end, End::Fault(_)));
        self.outlets
            .iter_mut()
            .for_each(|outlet| outlet.close(if is_complete { Ending::Complete } else { Ending::Short }));
        self.inlets.iter().filter_map(Inlet::receiver).for_each(|receiver| receiver.abandon());

        // What went wrong downstream came from an earlier record, and this core might as well have stopped there. Its
        // own problem would be found or not as timing has it, so it is never told.
        let mut problem = match end {
            End::BadInput(problem) | End::Fault(problem) if !is_cut_off => Some(problem),
            _ => None,
        };
        if let Some(problem) = problem.take_if(|_| self.context.is_live) {
            problem.report();
        }
        let has_state = (is_complete || !is_cut_off) && (!has_faulted || self.context.program.recoverable);
        self.context.finished.push((self.index, Finished { instance, has_state, is_complete }, problem));
    }

    /// Tells the cores upstream if what they have sent has had its full effect.
    pub fn settle(&self) {
        let mut receivers = self.inlets.iter().filter_map(Inlet::receiver).peekable();
        if receivers.peek().is_some()
            && self.due.is_none()
            && self.senders().all(Sender::is_settled)
            && !self.is_cut_off()
        {
            receivers.for_each(|receiver| receiver.settle());
        }
    }

    pub fn flush(&mut self) {
        self.outlets.iter_mut().for_each(Outlet::flush);
    }

    /// To be called before waiting for the files that it gives.
    pub fn before_waiting(&mut self) -> impl Iterator<Item = &File> {
        let (is_starved, stocks) = (self.is_starved, self.context.stocks_inputs);
        let inputs = self.inlets.iter_mut().filter_map(Inlet::input);
        inputs
            .filter(move |input| is_starved && input.is_idle() || stocks && input.has_room())
            .map(|input| input.before_waiting())
    }

    fn is_source(&self) -> bool {
        self.inlets.is_empty() || self.inlets.iter().any(|inlet| inlet.receiver().is_none())
    }

    /// Whether nothing that the core does can reach an output any more. A failed output stops the whole run instead.
    fn is_cut_off(&self) -> bool {
        !self.outlets.is_empty() && self.outlets.iter().all(|outlet| outlet.sender().is_some_and(Sender::is_lost))
    }

    fn senders(&self) -> impl Iterator<Item = &Sender> {
        self.outlets.iter().filter_map(Outlet::sender)
    }
}
