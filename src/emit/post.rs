//! The messages that have been sent and not yet delivered.
//!
//! How a message travels depends on every other send to its actor, so a `forward` only notes where its code is to go.
//! It also gets a slot, which is later than that of any send that can come before it. So an actor that goes through
//! its slots in order sees its messages in order, and the sends that share a slot exclude each other.

use rustc_hash::{FxHashMap, FxHashSet};
use smallvec::SmallVec;

use super::graph::InsertionPoint;
use crate::l0::{Origin, Value};
use crate::l1::{ActorId, LocalId, RoutineId};

/// Operators and statements that copies may add to one stage or loop.
const STAGE_BUDGET: u64 = 512;

/// And to a whole core, beyond doubling its size.
const CORE_BUDGET: u64 = 8192;

/// How often a piece of code runs in a step.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Times {
    Once,
    Maybe,
    Many,
}

/// A place for code, and the origin that it is to have.
#[derive(Clone, Copy)]
pub struct Spot {
    pub point: InsertionPoint,
    pub origin: Origin,
}

/// One expansion of a `forward`.
pub struct Posting {
    pub handler: RoutineId,
    pub times: Times,
    /// Each with a point after its evaluation.
    pub words: SmallVec<[(Value, InsertionPoint); 2]>,
    /// After all the arguments.
    pub end: Spot,
    /// The start of the sender's stage, which runs once and before it.
    pub stage: Spot,
    pub slot: u32,
}

#[derive(Default)]
pub struct Post {
    mailboxes: FxHashMap<ActorId, Mailbox>,
    /// The slot of each handler's latest undelivered send.
    latest: FxHashMap<RoutineId, u32>,
    /// The earlier values of `Mailbox::next_slot`, to which another alternative goes back.
    trail: Vec<(ActorId, u32)>,
    stage: Option<Spot>,
    /// The start of the step or of `finally`, and the parameters that have had a parcel since.
    phase: Option<(Spot, FxHashSet<LocalId>)>,
    budget: u64,
}

#[derive(Default)]
struct Mailbox {
    sends: Vec<Posting>,
    /// Past the slots of all sends that can come before the current code.
    next_slot: u32,
}

/// A choice between alternatives, of which at most one runs.
pub struct Fork {
    trail: usize,
    reached: Vec<(ActorId, u32)>,
}

impl Post {
    /// For a core of that many operators and statements.
    pub fn new(size: u64) -> Post {
        Post { budget: CORE_BUDGET + size, ..Post::default() }
    }

    pub fn begin_phase(&mut self, start: Spot) {
        self.phase = Some((start, FxHashSet::default()));
    }

    /// Where the count of this parameter's parcels is to be cleared, unless that has been asked before.
    pub fn first_parcel(&mut self, parameter: LocalId) -> Option<Spot> {
        self.phase.as_mut().and_then(|(start, seen)| seen.insert(parameter).then_some(*start))
    }

    pub fn begin_stage(&mut self, start: Spot) {
        self.stage = Some(start);
        self.trail.clear();
    }

    pub fn stage(&self) -> Spot {
        self.stage.expect("all routines run in stages")
    }

    /// The slot for a send from the current code. It is that of an earlier send of the same message, if it can be.
    pub fn take_slot(&mut self, actor: ActorId, handler: RoutineId) -> u32 {
        let latest = self.latest.entry(handler).or_default();
        *latest = self.mailboxes.entry(actor).or_default().next_slot.max(*latest);
        let slot = *latest;
        self.advance(actor, slot + 1);
        slot
    }

    fn advance(&mut self, actor: ActorId, slot: u32) {
        let next_slot = &mut self.mailboxes.entry(actor).or_default().next_slot;
        if *next_slot < slot {
            self.trail.push((actor, std::mem::replace(next_slot, slot)));
        }
    }

    pub fn add(&mut self, actor: ActorId, send: Posting) {
        self.mailboxes.entry(actor).or_default().sends.push(send);
    }

    /// The sends to the actor, in the order of their code.
    pub fn collect(&mut self, actor: ActorId) -> Vec<Posting> {
        let sends = self.mailboxes.remove(&actor).unwrap_or_default().sends;
        sends.iter().for_each(|send| _ = self.latest.remove(&send.handler));
        sends
    }

    /// Whether a stage or a loop may grow by that many operators and statements.
    pub fn afford(&mut self, growth: u64) -> bool {
        let is_affordable = growth <= STAGE_BUDGET.min(self.budget);
        if is_affordable {
            self.budget -= growth;
        }
        is_affordable
    }

    pub fn fork(&self) -> Fork {
        Fork { trail: self.trail.len(), reached: Vec::new() }
    }

    /// The sends so far, such as those of a condition, come before the later alternatives too.
    pub fn begin_alternative(&self, fork: &mut Fork) {
        fork.trail = self.trail.len();
    }

    /// Forgets the sends of the alternative that has just ended, until the join.
    pub fn end_alternative(&mut self, fork: &mut Fork) {
        for (actor, earlier) in self.trail.drain(fork.trail..).rev() {
            let next_slot = &mut self.mailboxes.entry(actor).or_default().next_slot;
            fork.reached.push((actor, std::mem::replace(next_slot, earlier)));
        }
    }

    pub fn join(&mut self, fork: Fork) {
        fork.reached.into_iter().for_each(|(actor, slot)| self.advance(actor, slot));
    }
}
