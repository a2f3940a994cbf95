//! How each value is used: what selection needs to know before it starts, and what it notes on the way.

use index_vec::{IndexVec, index_vec};
use regalloc2::VReg;
use rustc_hash::FxHashMap;
use smallvec::SmallVec;

use crate::backend::flow::ControlFlow;
use crate::l0::{Address, Block, Core, Function, Op, RegionKind, Regions, Value};
use crate::target::OptLevel;

/// The loads that are followed past stores at one time.
const MAX_STABLE_LOADS: usize = 12;

#[derive(Clone, Copy)]
pub struct ValueUsage {
    /// The register that its users read. It is invalid as long as none of them has asked for one.
    pub register: VReg,
    pub uses: u32,
    pub block: Block,
    /// For a load, how many of its block's writes may come before it without changing what it reads.
    pub stable_for: u32,
    /// Whether anything uses it other than as the place of an access.
    pub has_plain_use: bool,
    /// Whether a debugger finds an actor's field in it.
    pub is_field: bool,
    /// Whether it is the first in its block to use some load from a fixed place.
    pub is_first_user: bool,
    /// Whether it was selected with a later instruction, and so needs nothing where it stands.
    pub is_done: bool,
    /// Whether a user needs the bits above a narrow integer to be right.
    pub is_wanted_extended: bool,
    /// For a mask in a vector register, the bytes in each lane.
    pub mask_width: u8,
}

pub struct Usage {
    pub values: IndexVec<Value, ValueUsage>,
    pub blocks: IndexVec<Block, BlockEnd>,
    /// Loads from fixed places, each with its first user in its block, in the reverse of the order of selection.
    pub first_uses: Vec<(Value, Value)>,
    /// For an `OnFault` that reports, the pointer to the record that is current there.
    pub records: FxHashMap<Value, Value>,
    pub has_calls: bool,
}

#[derive(Clone, Copy, Default)]
pub struct BlockEnd {
    /// The `OnFault` that holds at the block's end.
    pub exit: Option<Value>,
    pub writes: u32,
}

pub fn writes_memory(op: Op) -> bool {
    matches!(op, Op::Store(_) | Op::Fill(..) | Op::Call(_) | Op::CallExtern(_))
}

struct Learner<'a> {
    regions: &'a Regions,
    /// The cell that points to the current record.
    record: Option<Address>,
    function: &'a Function,
    level: OptLevel,
    usage: Usage,
    /// This block's loads that no write has touched yet.
    stable: SmallVec<[Value; MAX_STABLE_LOADS]>,
}

impl Usage {
    pub fn new(core: &Core, function: &Function, flow: &ControlFlow, level: OptLevel) -> Usage {
        let unknown = ValueUsage {
            register: VReg::invalid(),
            uses: 0,
            block: Block::ENTRY,
            stable_for: u32::MAX,
            has_plain_use: false,
            is_field: false,
            is_first_user: false,
            is_done: false,
            is_wanted_extended: false,
            mask_width: 0,
        };
        let usage = Usage {
            values: index_vec![unknown; function.values.len()],
            blocks: index_vec![BlockEnd::default(); function.blocks.len()],
            first_uses: Vec::new(),
            records: FxHashMap::default(),
            has_calls: false,
        };
        let mut learner = Learner {
            regions: &core.regions,
            record: core.origins.record,
            function,
            level,
            usage,
            stable: SmallVec::new(),
        };
        for &block in &flow.order {
            let exit = flow.dominators.parent(block).and_then(|parent| learner.usage.blocks[parent].exit);
            learner.block(block, exit);
        }
        learner.usage
    }
}

impl Learner<'_> {
    fn block(&mut self, block: Block, mut exit: Option<Value>) {
        let (function, data) = (self.function, &self.function[block]);
        let (mut writes, mut record) = (0, None);
        self.stable.clear();
        for &value in data.params.iter().chain(&data.insts) {
            let inst = &function[value];
            self.usage.values[value].block = block;
            match inst.op {
                Op::Bind(cell) if Some(cell) == self.record => {
                    record = inst.args.first().copied();
                    // Traps use it from here on, so its load cannot be put off until a field is read.
                    record.into_iter().for_each(|pointer| self.note_use(pointer, false));
                    continue;
                }
                Op::Bind(cell) => {
                    let is_field = self.regions[cell.region].kind == RegionKind::State;
                    inst.args.iter().for_each(|&arg| self.usage.values[arg].is_field |= is_field);
                    continue;
                }
                Op::OnFault(id) => {
                    exit = Some(value);
                    self.usage.records.extend(exit.zip(record).filter(|_| function.fault_exits[id].reports));
                }
                Op::Load(address)
                    if !matches!(self.regions[address.region].kind, RegionKind::Input | RegionKind::Constant) =>
                {
                    if self.stable.len() == MAX_STABLE_LOADS {
                        self.usage.values[self.stable.remove(0)].stable_for = writes;
                    }
                    self.stable.push(value);
                }
                Op::Call(_) | Op::CallExtern(_) => self.usage.has_calls = true,
                _ => {}
            }
            if writes_memory(inst.op) {
                self.write(value, writes);
                writes += 1;
            }
            let plain = inst.args.len() - usize::from(inst.place().is_some());
            for (index, &arg) in inst.args.iter().enumerate() {
                if self.level.is_optimised() && self.is_first_use_of_fixed_load(arg, block) {
                    self.usage.first_uses.push((arg, value));
                    self.usage.values[value].is_first_user = true;
                }
                self.note_use(arg, index < plain);
            }
            if inst.ty.is_vector() {
                self.choose_mask_width(value);
            }
        }
        data.terminator.values().for_each(|arg| self.note_use(arg, true));
        self.usage.blocks[block] = BlockEnd { exit, writes };
    }

    fn note_use(&mut self, value: Value, is_plain: bool) {
        self.usage.values[value].uses += 1;
        self.usage.values[value].has_plain_use |= is_plain;
    }

    /// Putting such a load off keeps no other value alive for longer.
    fn is_first_use_of_fixed_load(&self, value: Value, block: Block) -> bool {
        let (used, inst) = (&self.usage.values[value], &self.function[value]);
        let is_fixed = |address: Address| {
            inst.args.is_empty() || self.regions[address.region].home.is_hosts() && !inst.ty.is_vector()
        };
        used.uses == 0 && used.block == block && matches!(inst.op, Op::Load(address) if is_fixed(address))
    }

    /// Notes the loads that a write may change, which has `earlier` writes before it.
    fn write(&mut self, write: Value, earlier: u32) {
        let Learner { regions, function, level, .. } = *self;
        let written = &function[write];
        let may_change = |load: Value| {
            let (Op::Store(to), Op::Load(from), true) = (written.op, function[load].op, level.is_optimised()) else {
                return true;
            };
            if to.region != from.region {
                return regions[to.region].shares_bytes_with(&regions[from.region]);
            }
            let (to_end, from_end) =
                (to.offset + function[written.args[0]].ty.size(), from.offset + function[load].ty.size());
            written.place() != function[load].place()
                || written.place().is_some() && !regions[to.region].home.is_hosts()
                || to.offset < from_end && from.offset < to_end
        };
        self.stable.retain(|&mut load| {
            let is_changed = may_change(load);
            if is_changed {
                self.usage.values[load].stable_for = earlier;
            }
            !is_changed
        });
    }

    /// A mask is as wide as what was compared, so that it seldom has to be resized.
    fn choose_mask_width(&mut self, value: Value) {
        let inst = &self.function[value];
        self.usage.values[value].mask_width = match inst.op {
            Op::Compare(_) => self.function[inst.args[0]].ty.scalar.size() as u8,
            _ if inst.ty.scalar.size() > 1 => 0,
            _ => inst.args.iter().map(|&arg| self.usage.values[arg].mask_width).max().unwrap_or(0),
        };
    }
}
