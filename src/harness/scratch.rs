//! The places of the scratch actors in the core. The copies of the program's own actors follow them.

pub const PARAMS: usize = 0;
/// Its first field is the count of steps, and the rest are the sides of comparisons.
pub const SIDES: usize = 1;
/// The first of one for each stream.
pub const RECORDS: usize = 2;
