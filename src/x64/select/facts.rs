//! What selection needs to know about each value before it starts.

use index_vec::{IndexVec, index_vec};
use regalloc2::VReg;

use super::plan::Plan;
use crate::l0::{Block, Function, Op, Value};

#[derive(Clone, Copy)]
pub struct Fact {
    /// The register that its users read. It is invalid as long as none of them has asked for one.
    pub register: VReg,
    pub uses: u32,
    /// How many of the uses are as the place of an access.
    pub place_uses: u32,
    pub block: Block,
    /// How many writes to memory come before it in its block.
    pub writes: u32,
    /// Whether a user needs the bits above a narrow integer to be right.
    pub is_wanted_extended: bool,
    /// For a mask in a vector register, the bytes in each lane.
    pub mask_width: u8,
}

pub struct Facts {
    pub values: IndexVec<Value, Fact>,
    pub blocks: IndexVec<Block, BlockFact>,
    pub has_calls: bool,
}

#[derive(Clone, Copy, Default)]
pub struct BlockFact {
    /// The `OnFault` that holds at the block's end.
    pub exit: Option<Value>,
    pub writes: u32,
}

impl Facts {
    pub fn new(function: &Function, plan: &Plan) -> Facts {
        let unknown = Fact {
            register: VReg::invalid(),
            uses: 0,
            place_uses: 0,
            block: Block::ENTRY,
            writes: 0,
            is_wanted_extended: false,
            mask_width: 0,
        };
        let mut facts = Facts {
            values: index_vec![unknown; function.values.len()],
            blocks: index_vec![BlockFact::default(); function.blocks.len()],
            has_calls: false,
        };
        plan.cfg.order.iter().for_each(|&block| facts.learn(function, plan, block));
        facts
    }

    fn learn(&mut self, function: &Function, plan: &Plan, block: Block) {
        let data = &function[block];
        let mut exit = plan.dominators.parent(block).and_then(|parent| self.blocks[parent].exit);
        let mut writes = 0;
        for &value in data.params.iter().chain(&data.insts) {
            let inst = &function[value];
            (self.values[value].block, self.values[value].writes) = (block, writes);
            match inst.op {
                Op::Bind(_) => continue,
                Op::OnFault(_) => exit = Some(value),
                Op::Store(_) | Op::Fill(..) => writes += 1,
                Op::Call(_) | Op::CallExtern(_) => (writes, self.has_calls) = (writes + 1, true),
                _ => {}
            }
            inst.args.iter().for_each(|&arg| self.values[arg].uses += 1);
            if let Some(place) = inst.place() {
                self.values[place].place_uses += 1;
            }
            if inst.ty.is_vector() {
                self.learn_vector(function, value);
            }
        }
        let passed = data.terminator.edges().iter().flat_map(|edge| &edge.args);
        data.terminator.operands().iter().chain(passed).for_each(|&arg| self.values[arg].uses += 1);
        self.blocks[block] = BlockFact { exit, writes };
    }

    /// A mask is as wide as what was compared, so that it seldom has to be resized.
    fn learn_vector(&mut self, function: &Function, value: Value) {
        let inst = &function[value];
        self.values[value].mask_width = match inst.op {
            Op::Compare(_) => function[inst.args[0]].ty.scalar.size() as u8,
            _ => 0,
        };
        if self.values[value].mask_width <= 1 {
            let widths = inst.args.iter().map(|&arg| self.values[arg].mask_width);
            self.values[value].mask_width = widths.max().filter(|_| inst.ty.scalar.size() == 1).unwrap_or(0);
        }
    }
}
