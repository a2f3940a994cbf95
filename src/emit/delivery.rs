//! Sends and the stages of actors. A message travels in one of three ways:
//!
//! - A send that runs exactly once is a straight push, with a pop and a copy of the handler at the actor's stage.
//! - A send that may not run sets a flag and leaves its arguments in cells. The flag guards a copy of the handler,
//!   which sends that exclude each other share.
//! - If any send is in a loop that was too long to write out, or the copies would be too many, all go through real
//!   queues, which a loop drains.
//!
//! The optimiser turns the first two into plain values.

use std::mem;

use rustc_hash::FxHashMap;

use super::Emitter;
use super::data::Data;
use super::graph::Label;
use super::location::Location;
use super::post::{Posting, Spot, Times};
use crate::l0::{Address, Op, RegionId, Type, Value, VariableKind};
use crate::l1::{ActorId, Argument, Delivery, Local, RoutineId, Site};
use crate::scalar::{BinaryOp, Bits, Comparison, Scalar};
use crate::source::Span;

fn share_slot(a: &Posting, b: &Posting) -> bool {
    a.slot == b.slot
}

fn share_copy(a: &Posting, b: &Posting) -> bool {
    (a.slot, a.handler) == (b.slot, b.handler)
}

impl Emitter<'_> {
    pub(super) fn forward(&mut self, handler: RoutineId, arguments: &[Argument], site: Site) {
        let actor = self.program.actor_of(handler).expect("only handlers get messages");
        let words = self.pack(handler, arguments, site);
        self.origins.near(site);
        let send = Posting {
            handler,
            times: self.times_here(),
            words,
            end: self.spot(),
            stage: self.post.stage(),
            slot: self.post.take_slot(actor, handler),
        };
        self.post.add(actor, send);
    }

    /// Where the next instruction would go, and the origin that it would have.
    pub(super) fn spot(&self) -> Spot {
        Spot { point: self.graph.point(), origin: self.origins.current() }
    }

    /// The actor's stage, whose name in the pipeline is `stage`.
    pub(super) fn deliver(&mut self, actor: ActorId, inbox: &[Delivery], most: u32, stage: Span) {
        let mut sends = self.post.collect(actor);
        let Some(first_stage) = sends.first().map(|send| send.stage) else { return };
        sends.sort_by_key(|send| (send.slot, send.handler));
        let site = Site { span: stage, number: 0 };
        if !self.can_copy(&sends, inbox, most) {
            return self.drain(actor, &sends, most, first_stage, site);
        }
        for slot in sends.chunk_by(share_slot) {
            match slot {
                [send @ Posting { times: Times::Once, .. }] => {
                    self.push(send);
                    self.pop_and_handle(send.handler, site);
                }
                _ => self.guarded_copies(slot, site),
            }
        }
    }

    /// Whether each send can have a copy of its handler. If so, the copies are paid for.
    fn can_copy(&mut self, sends: &[Posting], inbox: &[Delivery], most: u32) -> bool {
        match sends {
            _ if sends.iter().any(|send| send.times == Times::Many) => return false,
            [_] => return true,
            _ => {}
        }
        let mut copies: FxHashMap<RoutineId, u32> = FxHashMap::default();
        sends.chunk_by(share_copy).for_each(|copy| *copies.entry(copy[0].handler).or_default() += 1);
        // The program's bounds must be plain from the graph, which does not show that two slots exclude each other.
        let is_bounded = sends.chunk_by(share_slot).count() <= most as usize
            && inbox.iter().all(|delivery| copies.get(&delivery.handler).is_none_or(|&count| count <= delivery.most));
        let growth = copies.iter().map(|(&handler, &count)| u64::from(count - 1) * self.program[handler].size.max(1));
        is_bounded && self.post.afford(growth.sum())
    }

    fn insert(&mut self, Spot { point, origin }: Spot, op: Op, args: &[Value]) {
        self.graph.insert(point, op, Type::NONE, args, origin);
    }

    pub(super) fn insert_store(&mut self, spot: Spot, cell: RegionId, ty: Scalar, bits: Bits) {
        let constant = self.graph.constant(ty, bits);
        self.insert(spot, Op::Store(cell.at(0)), &[constant]);
    }

    fn insert_push(&mut self, spot: Spot, queue: RegionId, word: Bits) {
        let constant = self.graph.constant(Scalar::U64, word);
        self.insert(spot, Op::QueuePush(queue), &[constant]);
    }

    fn push(&mut self, send: &Posting) {
        let queue = self.memory.queue(send.handler);
        for &(value, point) in &send.words {
            self.insert(Spot { point, ..send.end }, Op::QueuePush(queue), &[value]);
        }
        if send.words.is_empty() {
            self.insert_push(send.end, queue, 0);
        }
    }

    fn pop_and_handle(&mut self, handler: RoutineId, stage: Site) {
        let (program, queue, stacks) = (self.program, self.memory.queue(handler), self.memory.stacks());
        self.origins.near(stage);
        if program[handler].parameters.is_empty() {
            self.compute(Op::QueuePop(queue), Scalar::U64, &[]);
        }
        let mut parameters = Vec::new();
        for &parameter in &program[handler].parameters {
            let pop = |this: &mut Self, ty| this.compute(Op::QueuePop(queue), ty, &[]);
            let value = program.types.scalar(program[parameter].ty).map(|ty| pop(self, ty));
            match value {
                Some(value) => {
                    let cell = self.allocate(parameter).address;
                    self.perform(Op::Bind(cell), &[value]);
                }
                None => self.unpack(handler, parameter, pop),
            }
            parameters.extend(self.local_variable(parameter, VariableKind::Parameter));
            if let Some(value) = value {
                self.locals[parameter] = Some(Data::Scalar(value));
            }
        }
        self.expand(handler, None, parameters);
        self.memory.cut_back(stacks);
    }

    /// The sends of one slot. At most one has run, so their copies are an `else if` chain.
    fn guarded_copies(&mut self, slot: &[Posting], stage: Site) {
        let times = mem::replace(&mut self.times, Times::Maybe);
        let (mut fork, mut join) = (self.post.fork(), Label::default());
        let mut copies = slot.chunk_by(share_copy).peekable();
        while let Some(sends) = copies.next() {
            let flag = self.memory.add_cell(self.memory.name_after(sends[0].handler, "sent"), Scalar::Bool);
            self.insert_store(sends[0].stage, flag, Scalar::Bool, 0);
            self.origins.near(stage);
            let is_sent = self.compute(Op::Load(flag.at(0)), Scalar::Bool, &[]);
            let next = self.only_if(is_sent, "handle");
            self.handle_from_cells(sends);
            sends.iter().for_each(|send| self.insert_store(send.end, flag, Scalar::Bool, 1));
            self.jump(&mut join, None);
            self.post.end_alternative(&mut fork);
            match copies.peek() {
                Some(_) => _ = self.graph.place(next, "else"),
                None => join.absorb(next),
            }
        }
        self.join(join, None, "join");
        self.post.join(fork);
        self.times = times;
    }

    fn handle_from_cells(&mut self, sends: &[Posting]) {
        let (program, handler) = (self.program, sends[0].handler);
        if program.is_closed() {
            // The report counts the words that the message would have taken in its queue.
            let count = self.memory.queue(handler).at(0);
            self.add_to(count, Scalar::U64, self.memory.word_count(handler));
        }
        let (stacks, mut parameters, mut index) = (self.memory.stacks(), Vec::new(), 0);
        for &parameter in &program[handler].parameters {
            let Local { name, ty, .. } = &program[parameter];
            let mut next_cell = |this: &mut Self, ty| {
                let cell = this.memory.add_cell(this.memory.name_after(handler, name), ty);
                sends.iter().for_each(|send| this.insert(send.end, Op::Store(cell.at(0)), &[send.words[index].0]));
                index += 1;
                Location::of(cell)
            };
            match program.types.scalar(*ty) {
                Some(ty) => self.locals[parameter] = Some(Data::Stored(next_cell(self, ty))),
                None => self.unpack(handler, parameter, |this, ty| {
                    let cell = next_cell(this, ty);
                    this.load(&cell, ty)
                }),
            }
            parameters.extend(self.local_variable(parameter, VariableKind::Parameter));
        }
        self.expand(handler, None, parameters);
        self.memory.cut_back(stacks);
    }

    /// Real queues: one for each handler and, if there are several, one that says whose message is next.
    fn drain(&mut self, actor: ActorId, sends: &[Posting], most: u32, first_stage: Spot, stage: Site) {
        let name = &self.program[actor].declaration.name;
        let mut handlers: Vec<RoutineId> = sends.iter().map(|send| send.handler).collect();
        handlers.sort_unstable();
        handlers.dedup();
        let order = (handlers.len() > 1).then(|| self.memory.add_queue(format!("{name}_order"), most, 1));
        let pending = self.memory.add_cell(format!("{name}_pending"), Scalar::U64);
        self.insert_store(first_stage, pending, Scalar::U64, 0);
        for send in sends {
            self.push(send);
            if let Some(order) = order {
                self.insert_push(send.end, order, handlers.partition_point(|&other| other < send.handler) as Bits);
            }
            self.insert_increment(send.end, pending.at(0));
        }

        let times = mem::replace(&mut self.times, Times::Many);
        let header = self.graph.add_header("drain");
        self.graph.enter(header, self.origins.current());
        let count = self.compute(Op::Load(pending.at(0)), Scalar::U64, &[]);
        let is_pending = self.compare_with(Comparison::Ne, count, 0);
        let done = self.only_if(is_pending, "message");
        let rest = self.binary_with(BinaryOp::SubWrap, count, 1);
        self.perform(Op::Store(pending.at(0)), &[rest]);
        let which = order.map(|order| self.compute(Op::QueuePop(order), Scalar::U64, &[]));
        let mut handled = Label::default();
        self.dispatch(which, &handlers, 0, &mut handled, stage);
        self.graph.place(handled, "handled");
        self.origins.near(stage);
        self.graph.jump_back(header, self.origins.current());
        self.graph.place(done, "drained");
        self.times = times;
    }

    fn insert_increment(&mut self, spot @ Spot { point, origin }: Spot, cell: Address) {
        let count = self.graph.insert(point, Op::Load(cell), Type::U64, &[], origin);
        let one = self.graph.constant(Scalar::U64, 1);
        let sum = self.graph.insert(point, Op::Binary(BinaryOp::AddWrap), Type::U64, &[count, one], origin);
        self.insert(spot, Op::Store(cell), &[sum]);
    }

    /// Finds the next message's handler by halves. `handlers` are those numbered from `first`.
    fn dispatch(
        &mut self,
        which: Option<Value>,
        handlers: &[RoutineId],
        first: usize,
        handled: &mut Label,
        stage: Site,
    ) {
        let (Some(number), [_, _, ..]) = (which, handlers) else {
            self.pop_and_handle(handlers[0], stage);
            return self.jump(handled, None);
        };
        let (lower, upper) = handlers.split_at(handlers.len() / 2);
        self.origins.near(stage);
        let is_lower = self.compare_with(Comparison::Lt, number, (first + lower.len()) as Bits);
        let otherwise = self.only_if(is_lower, "handle");
        self.dispatch(which, lower, first, handled, stage);
        self.graph.place(otherwise, "handle");
        self.dispatch(which, upper, first + lower.len(), handled, stage);
    }
}
