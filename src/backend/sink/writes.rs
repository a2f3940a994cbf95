//! How far down a load may go: as far as the next write that may change what it reads.

use rustc_hash::FxHashMap;

use crate::l0::{Address, Block, Function, Home, Inst, Op, RegionId, RegionKind, Regions, Role};

/// Past every write.
pub const NEVER: u32 = u32::MAX;

/// The state and `io` are followed in words of this many bytes.
const WORD: u32 = 8;

/// The positions of the next writes, during a walk from a function's end to its start.
pub struct NextWrites<'a> {
    regions: &'a Regions,
    /// Whether the params may change, as they do while they are set up.
    sets_params: bool,
    /// For each byte of a word, the next write to that fixed place.
    fixed: FxHashMap<(Space, u32), [u32; WORD as usize]>,
    /// By region, the next write to any place in it, and the next that has an index.
    any: FxHashMap<RegionId, u32>,
    indexed: FxHashMap<RegionId, u32>,
    /// The next instruction that may write anything.
    barrier: u32,
}

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
enum Space {
    State,
    Io,
}

impl<'a> NextWrites<'a> {
    pub fn new(regions: &'a Regions, function: &Function) -> NextWrites<'a> {
        let (fixed, any, indexed) = Default::default();
        let sets_params = function.role == Role::Init;
        NextWrites { regions, sets_params, fixed, any, indexed, barrier: NEVER }
    }

    /// The place of an access that always reaches the same bytes of the state or of `io`.
    fn fixed_place(&self, function: &Function, inst: &Inst, address: Address) -> Option<(Space, u32)> {
        let io = function[Block::ENTRY].params.first().copied();
        match self.regions[address.region].home {
            Home::State(start) if inst.place().is_none() => Some((Space::State, start + address.offset)),
            Home::Io if inst.place() == io => Some((Space::Io, address.offset)),
            _ => None,
        }
    }

    /// Steps back over the instruction at this position.
    pub fn note(&mut self, function: &Function, inst: &Inst, position: u32) {
        let (address, place) = match inst.op {
            Op::Store(address) => (address, self.fixed_place(function, inst, address)),
            Op::Fill(address, _) => (address, None),
            Op::Call(_) | Op::CallExtern(_) => return self.barrier = position,
            _ => return,
        };
        let region = &self.regions[address.region];
        self.any.insert(address.region, position);
        // A control region may stand for the whole state.
        if region.kind == RegionKind::Control
            && region.size > WORD
            && (place.is_none() || region.home == Home::State(0))
        {
            self.barrier = position;
        }
        match place {
            Some((space, start)) => {
                for byte in start..start + function[inst.args[0]].ty.size() {
                    let word = self.fixed.entry((space, byte / WORD)).or_insert([NEVER; WORD as usize]);
                    word[(byte % WORD) as usize] = position;
                }
            }
            None if region.home == Home::Io => self.barrier = position,
            None => _ = self.indexed.insert(address.region, position),
        }
    }

    /// Like [`limit`](Self::limit), for an actor's field only.
    pub fn limit_in_state(&self, function: &Function, load: &Inst, address: Address) -> Option<u32> {
        (self.regions[address.region].kind == RegionKind::State).then(|| self.limit(function, load, address))?
    }

    /// The position up to which a scalar load from here reads the same, unless that is not known.
    pub fn limit(&self, function: &Function, load: &Inst, address: Address) -> Option<u32> {
        let region = &self.regions[address.region];
        let may_have_aliases = match region.kind {
            RegionKind::Input | RegionKind::Constant => return Some(NEVER),
            RegionKind::Params if !self.sets_params => return Some(NEVER),
            RegionKind::State => false,
            RegionKind::Control => region.size > WORD && region.home != Home::Io,
            _ => true,
        };
        let next_in = |writes: &FxHashMap<RegionId, u32>| writes.get(&address.region).copied().unwrap_or(NEVER);
        let next = match self.fixed_place(function, load, address) {
            _ if may_have_aliases => return None,
            Some((space, start)) => {
                let word = self.fixed.get(&(space, start / WORD)).map_or(&[][..], |word| word);
                let bytes = word.iter().skip((start % WORD) as usize).take(load.ty.size() as usize);
                bytes.copied().fold(next_in(&self.indexed), u32::min)
            }
            None if region.kind == RegionKind::State => next_in(&self.any),
            None => return None,
        };
        Some(next.min(self.barrier))
    }
}
