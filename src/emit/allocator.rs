//! Places the members of a struct, a state or a frame one after another.

use crate::diagnostic::{Check, Diagnostic};
use crate::interface::MAX_SIZE;
use crate::l1::{self, Declaration};

/// Each part of a state begins at a multiple of this.
pub const PART_ALIGNMENT: u32 = 8;

/// Hands out the bytes of a struct. Offsets mean nothing once the size is past the limit.
#[derive(Clone, Copy, Default)]
pub struct Allocator {
    pub size: u64,
}

impl Allocator {
    pub fn claim(&mut self, size: u64, alignment: u32) -> u32 {
        let offset = self.size.checked_next_multiple_of(alignment.into()).unwrap_or(u64::MAX);
        self.size = offset.saturating_add(size);
        offset.min(MAX_SIZE) as u32
    }

    /// The size of a state, or the error that it is too large. `cause` is the last part that it was given.
    pub fn within_limit(mut self, core: &l1::Core, cause: &str) -> Result<u32, Diagnostic> {
        let rounded = self.claim(0, PART_ALIGNMENT);
        if self.size <= MAX_SIZE {
            return Ok(rounded);
        }
        let Declaration { name, span, .. } = &core.declaration;
        Err(Diagnostic::error(Check::Limit, *span, format!("the core `{name}` needs more than 1 GiB of memory"))
            .label(format!("with {cause} it needs at least {} bytes", self.size))
            .note("a core's memory holds its actors' state, its queues, its local arrays and its built-in `output`"))
    }
}
