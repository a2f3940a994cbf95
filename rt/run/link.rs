//! A channel to a core on another thread. A few batches go round, so its memory is bounded.

use alloc::boxed::Box;
use alloc::vec::Vec;
use core::mem;

use super::Context;
use super::stage::{End, Stage};
use crate::instance::Batch;
use crate::memory::Block;
use crate::sys::{Queue, Thread};

/// Batches on their way. Several let either side go on while the other is held up.
const DEPTH: usize = 8;

/// The writer's end.
pub struct Link {
    orders: Queue<Order>,
    replies: Queue<Reply>,
    thread: Option<Thread>,
    /// Batches that are not on their way.
    spare: Vec<Batch>,
    is_lost: bool,
}

enum Order {
    Feed(Batch),
    Settle,
    End { is_complete: bool },
}

/// Each order has one.
struct Reply {
    /// The batch that came with the order.
    used: Option<Batch>,
    is_lost: bool,
}

impl Link {
    /// Starts a thread, if one can be had, and gives the queue through which it expects its core.
    pub(super) fn open(context: &Context, batch_size: usize) -> Option<(Link, Queue<Box<Stage>>)> {
        let (handover, orders, replies) = (Queue::<Box<Stage>>::new(), Queue::new(), Queue::new());
        let theirs = (handover.clone(), orders.clone(), replies.clone());
        let thread = context.spawn(move || serve(&mut theirs.0.pop(), &theirs.1, &theirs.2))?;
        let spare = (0..DEPTH).map(|_| Batch { room: Block::new(batch_size), length: 0 }).collect();
        Some((Link { orders, replies, thread: Some(thread), spare, is_lost: false }, handover))
    }

    /// Whether the core was lost, as of its last reply.
    pub fn is_lost(&self) -> bool {
        self.is_lost
    }

    /// Sends the batch, and puts an empty one in its place.
    pub fn send(&mut self, batch: &mut Batch) {
        self.orders.push(Order::Feed(mem::take(batch)));
        while let Some(reply) = self.replies.try_pop().or_else(|| self.spare.is_empty().then(|| self.replies.pop())) {
            self.accept(reply);
        }
        *batch = self.spare.pop().unwrap_or_default();
    }

    pub fn settle(&mut self) {
        self.ask(Order::Settle);
    }

    pub fn end(&mut self, is_complete: bool) {
        if let Some(thread) = self.thread.take() {
            self.ask(Order::End { is_complete });
            thread.join();
        }
    }

    /// Gives an order that has no batch, and waits for its reply.
    fn ask(&mut self, order: Order) {
        self.orders.push(order);
        while self.accept(self.replies.pop()) {}
    }

    /// Tells whether the reply had a batch.
    fn accept(&mut self, Reply { used, is_lost }: Reply) -> bool {
        self.is_lost = is_lost;
        used.map(|batch| self.spare.push(batch)).is_some()
    }
}

fn serve(stage: &mut Stage, orders: &Queue<Order>, replies: &Queue<Reply>) {
    loop {
        let mut order = orders.try_pop().unwrap_or_else(|| {
            stage.flush();
            orders.pop()
        });
        match &mut order {
            Order::Feed(batch) => stage.feed(batch.records()),
            Order::Settle => stage.settle(),
            Order::End { is_complete } => stage.end(End::of_channel(*is_complete)),
        }
        let is_last = matches!(order, Order::End { .. });
        let used = if let Order::Feed(batch) = order { Some(batch) } else { None };
        replies.push(Reply { used, is_lost: stage.is_lost() });
        if is_last {
            return;
        }
    }
}
