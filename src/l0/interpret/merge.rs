//! Whose step comes next in a core with several streams, worked out plainly in wide integers.

use super::memory::Memory;
use super::read_scalar;
use crate::interface::{Interface, Merged, Order, offset};
use crate::scalar::Scalar;

/// A step that can run now.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub struct Next {
    pub key: i128,
    /// A tick comes before every record with its key.
    pub is_record: bool,
    /// The stream's place in the clock's list.
    pub source: usize,
}

/// There is none while an input that has not ended has no record, or once all are used up.
pub fn next(streams: &[Merged], order: &Order, interface: &Interface, memory: &Memory) -> Option<Next> {
    let scalar = order.key.scalar();
    let key_in = |bytes: &[u8], offset: u32| scalar.to_integer(read_scalar(&bytes[offset as usize..], scalar));
    let mut waiting = Vec::new();
    for (source, merged) in streams.iter().enumerate().filter(|(_, merged)| merged.period.is_none()) {
        let field = order.key_of(&interface.streams[merged.stream]).expect("the verifier has seen the key");
        match memory.record(merged.stream) {
            Some(record) => waiting.push(Next { key: key_in(record, field.offset), is_record: true, source }),
            None if memory.has_ended(merged.stream) => {}
            None => return None,
        }
    }
    let record = waiting.into_iter().min()?;
    let latest = key_in(&memory.state, order.offset + Order::LATEST);
    let before = read_scalar(&memory.state[(order.offset + Order::SOURCE) as usize..], Scalar::U32) as usize;
    let ticks = streams.iter().enumerate().filter_map(|(source, merged)| {
        let period = i128::from(merged.period.filter(|_| memory.word(offset::STEP_COUNTER) > 0)?);
        let is_owed = before < source && streams[before].period.is_some() && latest.rem_euclid(period) == 0;
        let key = if is_owed { latest } else { (latest.div_euclid(period) + 1) * period };
        Some(Next { key, is_record: false, source })
    });
    ticks.chain([record]).min()
}
