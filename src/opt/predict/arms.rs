//! What happens along one edge of a branch, before the edges meet again.

use index_vec::{IndexVec, index_vec};
use smallvec::SmallVec;

use super::counts::Counts;
use crate::l0::analysis::{Cfg, PostDominators};
use crate::l0::{Address, Block, Edge, Function, Op, RegionKind, Regions, Terminator, Type, Value};
use crate::scalar::{BinaryOp, Bits};

/// How much of an arm is read.
pub const MAX_BLOCKS: usize = 8;
pub const MAX_INSTRUCTIONS: usize = 64;

/// What always happens in an arm, unless a field says otherwise.
#[derive(Default)]
pub struct Arm {
    pub emits: bool,
    /// Whether it sets a bit of a status word.
    pub sets_bit: bool,
    /// The cell of a streak that it makes longer.
    pub prolongs: Option<Address>,
    /// The cells of the state that it sets to constants, and those that it gives other values.
    pub sets: SmallVec<[(Address, Bits); 4]>,
    pub assigns: SmallVec<[(Address, Value); 4]>,
    /// The cells that it assigns along any way, and those of them for which it works out a value.
    may_assign: SmallVec<[Address; 8]>,
    pub computes: SmallVec<[Address; 8]>,
}

impl Arm {
    pub fn touches(&self, cell: Address) -> bool {
        self.may_assign.contains(&cell)
    }

    fn assign(&mut self, step: &Function, cell: Address, value: Value, is_certain: bool) {
        self.may_assign.push(cell);
        match step[value].op {
            Op::Const(bits) => return self.sets.extend(is_certain.then_some((cell, bits))),
            Op::Param => {}
            _ => self.computes.extend((!self.computes.contains(&cell)).then_some(cell)),
        }
        self.assigns.extend(is_certain.then_some((cell, value)));
    }
}

pub struct Arms<'a> {
    step: &'a Function,
    regions: &'a Regions,
    post_dominators: PostDominators,
    /// Whether an `Or` of integers takes a value.
    is_gathered: IndexVec<Value, bool>,
}

impl<'a> Arms<'a> {
    pub fn new(step: &'a Function, cfg: &Cfg, regions: &'a Regions) -> Self {
        let mut is_gathered = index_vec![false; step.values.len()];
        let gathers = |&inst: &Value| step[inst].op == Op::Binary(BinaryOp::Or) && step[inst].ty != Type::BOOL;
        step.insts().filter(gathers).flat_map(|inst| &step[inst].args).for_each(|&arg| is_gathered[arg] = true);
        Arms { step, regions, post_dominators: PostDominators::new(step, cfg), is_gathered }
    }

    /// What is done first once a branch's edges have met.
    pub fn after(&self, branch: Block, counts: &Counts) -> Option<Arm> {
        self.post_dominators.parent(branch).map(|join| self.read(join, &Edge::to(join), counts))
    }

    pub fn read(&self, branch: Block, edge: &Edge, counts: &Counts) -> Arm {
        let (step, end) = (self.step, self.post_dominators.parent(branch));
        let mut arm = Arm { sets_bit: self.passes_bit(edge), ..Arm::default() };
        // Each with whether the arm always gets there.
        let always = self.post_dominators.from(edge.target).take_while(|&block| Some(block) != end);
        let mut blocks: SmallVec<[_; MAX_BLOCKS]> = always.take(MAX_BLOCKS / 2).map(|block| (block, true)).collect();
        let mut position = 0;
        while let Some(&(block, is_certain)) = blocks.get(position) {
            position += 1;
            for &inst in step[block].insts.iter().take(MAX_INSTRUCTIONS) {
                match (step[inst].op, &step[inst].args[..]) {
                    (Op::Emit(_), _) => arm.emits |= is_certain,
                    (Op::Binary(BinaryOp::Or), &[_, bits]) => arm.sets_bit |= is_certain && self.is_bit(bits),
                    _ if is_certain && counts.is_streak(inst) => arm.prolongs = counts.cell(inst),
                    // A marker stands where the source assigns to a cell that is now a value.
                    (Op::Store(cell) | Op::Bind(cell), &[value, ..])
                        if self.regions[cell.region].kind == RegionKind::State =>
                    {
                        arm.assign(step, cell, value, is_certain);
                    }
                    _ => {}
                }
            }
            if is_certain && let Terminator::Jump(edge) = &step[block].terminator {
                arm.sets_bit |= self.passes_bit(edge);
            }
            for edge in step[block].terminator.edges() {
                let is_new = Some(edge.target) != end && blocks.iter().all(|&(known, _)| known != edge.target);
                blocks.extend((is_new && blocks.len() < MAX_BLOCKS).then_some((edge.target, false)));
            }
        }
        arm
    }

    fn is_bit(&self, value: Value) -> bool {
        self.step.as_constant(value).is_some_and(Bits::is_power_of_two)
    }

    /// Whether an edge gives a bit to a parameter that is gathered into a word.
    fn passes_bit(&self, edge: &Edge) -> bool {
        let mut passed = self.step[edge.target].params.iter().zip(&edge.args);
        passed.any(|(&param, &arg)| self.is_gathered[param] && self.is_bit(arg))
    }
}
