//! A channel between two cores, on one thread or two. A few batches go round, so its memory is bounded.

use alloc::collections::VecDeque;
use alloc::vec::Vec;
use core::mem;

use crate::instance::Batch;
use crate::memory::Block;
use crate::sys::{Shared, Waker};

struct State {
    sent: VecDeque<Batch>,
    spare: Vec<Batch>,
    /// Batches that have been sent and are not used up.
    unused: usize,
    /// Whether the cores downstream have done all that they can with what has been sent.
    is_settled: bool,
    ending: Option<Ending>,
    /// Whether the reader has ended before the channel did.
    is_lost: bool,
    writer: &'static Waker,
    reader: &'static Waker,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Ending {
    Complete,
    /// The writer has broken off.
    Short,
}

pub struct Sender {
    state: Shared<State>,
    /// The most batches that may be unused.
    depth: usize,
}

pub struct Receiver {
    state: Shared<State>,
    /// With the bytes of it that have been used.
    current: Option<(Batch, usize)>,
}

/// Both ends begin on the waker's thread.
pub fn channel(depth: usize, waker: &'static Waker) -> (Sender, Receiver) {
    let state = Shared::new(State {
        sent: VecDeque::new(),
        spare: Vec::new(),
        unused: 0,
        is_settled: true,
        ending: None,
        is_lost: false,
        writer: waker,
        reader: waker,
    });
    (Sender { state: state.clone(), depth }, Receiver { state, current: None })
}

impl Sender {
    pub fn move_to(&self, waker: &'static Waker) {
        self.state.with(|state| state.writer = waker);
    }

    pub fn has_room(&self) -> bool {
        self.state.with(|state| state.is_lost || state.unused < self.depth)
    }

    pub fn is_settled(&self) -> bool {
        self.state.with(|state| state.is_lost || state.is_settled)
    }

    pub fn is_lost(&self) -> bool {
        self.state.with(|state| state.is_lost)
    }

    /// Sends the batch, and puts another in its place.
    pub fn send(&self, batch: &mut Batch) {
        self.state.with(|state| {
            if !state.is_lost {
                let spare =
                    state.spare.pop().unwrap_or_else(|| Batch { room: Block::new(batch.room.len()), length: 0 });
                state.sent.push_back(mem::replace(batch, spare));
                (state.unused, state.is_settled) = (state.unused + 1, false);
                state.reader.wake();
            }
        });
    }

    pub fn close(&self, ending: Ending) {
        self.state.with(|state| {
            state.ending = Some(ending);
            state.reader.wake();
        });
    }
}

impl Receiver {
    pub fn move_to(&self, waker: &'static Waker) {
        self.state.with(|state| state.reader = waker);
    }

    /// Gets more records if it has none. If there will be no more, it tells why.
    pub fn refill(&mut self) -> Option<Ending> {
        if self.current.is_some() {
            return None;
        }
        self.state.with(|state| {
            self.current = state.sent.pop_front().map(|batch| (batch, 0));
            state.ending.filter(|_| self.current.is_none())
        })
    }

    pub fn records(&self) -> &[u8] {
        self.current.as_ref().map_or(&[], |(batch, used)| &batch.room[*used..batch.length])
    }

    pub fn consume(&mut self, length: usize) {
        let is_used_up = |(batch, used): &mut (Batch, usize)| {
            *used += length;
            *used == batch.length
        };
        if let Some((batch, _)) = self.current.take_if(is_used_up) {
            self.state.with(|state| {
                state.spare.push(batch);
                state.unused -= 1;
                state.writer.wake();
            });
        }
    }

    /// Says that all that the reader has used has had its full effect.
    pub fn settle(&self) {
        self.state.with(|state| {
            if state.unused == 0 && !mem::replace(&mut state.is_settled, true) {
                state.writer.wake();
            }
        });
    }

    pub fn abandon(&self) {
        self.state.with(|state| {
            state.is_lost = true;
            state.writer.wake();
        });
    }
}
