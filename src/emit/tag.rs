//! The tag by which a core knows its own state: see [`Core::tag`](crate::interface::Core::tag).
//!
//! The optimiser relies on what it proves of the state from all of the code, so the tag hashes the code and its memory.
//! Comments, layout and the names of locals do not count.

use std::hash::{Hash, Hasher};

use rustc_hash::FxHasher;

use crate::interface::Layout;
use crate::l0::{self, Home};

pub fn tag(core: &l0::Core, index: usize, layout: Layout) -> u64 {
    let hasher = &mut FxHasher::default();
    (index, layout.0).hash(hasher);
    for region in &core.regions {
        match &region.home {
            Home::State(offset) => (offset, region.size).hash(hasher),
            Home::Data(bytes) => bytes.hash(hasher),
            Home::Frame(_) | Home::Stream(_) | Home::Io => {}
        }
    }
    for function in &core.functions {
        function.values.iter().for_each(|inst| (inst.op, inst.ty, &inst.args).hash(hasher));
        for block in &function.blocks {
            block.insts.len().hash(hasher);
            block.terminator.values().for_each(|value| value.hash(hasher));
            block.terminator.edges().iter().for_each(|edge| edge.target.hash(hasher));
        }
    }
    // The low bits are left for the `Lifecycle`, and a high one is set so that zeroed memory never has the tag.
    hasher.finish() & 0x7FFF_FFF0 | 0x4000_0000
}
