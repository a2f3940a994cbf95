//! The roots of the trees of cores, and the loop that drives them.

use alloc::boxed::Box;
use alloc::vec::Vec;
use core::time::Duration;

use super::Context;
use super::stage::{End, Stage};
use crate::descriptor::Clock;
use crate::stream::{Input, Next, Streams};
use crate::sys::{self, stop};

/// How long results may stay in a buffer while the program is busy.
const FLUSH_INTERVAL: Duration = Duration::from_millis(100);

pub struct Source {
    stage: Box<Stage>,
    /// A core that counts its own steps has none.
    input: Option<Input>,
}

impl Source {
    pub fn new(stage: Box<Stage>, streams: &mut Streams) -> Source {
        let input = match stage.clock {
            Clock::Per(stream) => streams.inputs[stream].take(),
            Clock::Steps(_) => None,
        };
        Source { stage, input }
    }

    /// Does a little work, and tells whether there was any to do.
    fn advance(&mut self, context: &Context) -> bool {
        let Some(input) = &mut self.input else {
            self.stage.advance(&[], &|_| None);
            return true;
        };
        let position = input.position();
        match input.next() {
            Next::Records => {
                let used = self.stage.advance(input.records(), &|offset| Some(input.origin(offset)));
                input.consume(used);
            }
            Next::Later => context.tally.add_read(input.position() - position),
            Next::Idle => return false,
            Next::BadRow(problem) if context.options.keep_going => {
                // As with any problem, it is told only if a fault downstream has not come first.
                self.stage.settle();
                if !self.stage.has_ended() {
                    context.tally.skip(problem);
                }
            }
            Next::BadRow(problem) | Next::Failure(problem) => self.stage.end(End::BadInput(problem)),
            Next::End => self.stage.end(End::Complete),
        }
        true
    }
}

/// Takes the sources in turn until all have ended, so that a quiet pipe holds up no other.
pub(super) fn drive(context: &Context, mut sources: Vec<Source>) {
    let mut flushed = sys::now();
    while !sources.is_empty() && !stop::is_requested() {
        let is_busy = sources.iter_mut().fold(false, |is_busy, source| source.advance(context) | is_busy);
        if !is_busy {
            sources.iter_mut().for_each(|source| source.stage.settle());
        } else if sys::now() > flushed + FLUSH_INTERVAL {
            sources.iter_mut().for_each(|source| source.stage.flush());
            context.tally.show_progress();
            flushed = sys::now();
        }
        sources.retain(|source| !source.stage.has_ended());
        if !is_busy && !sources.is_empty() {
            stop::wait_for(sources.iter_mut().filter_map(|source| Some(source.input.as_mut()?.before_waiting())));
        }
    }
    sources.iter_mut().for_each(|source| source.stage.end(End::Short));
}
