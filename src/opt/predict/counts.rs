//! What a step counts: for how long something has been so, how often it has happened, or where in a cycle it is.

use index_vec::{IndexVec, index_vec};
use rustc_hash::{FxHashMap, FxHashSet};

use crate::l0::analysis::Cfg;
use crate::l0::{Address, Block, Function, Op, RegionKind, Regions, Value};
use crate::scalar::BinaryOp::{Add, AddWrap, Min, Sub, SubWrap};

/// What is known of one value.
#[derive(Clone, Copy, Default)]
struct Traits {
    /// The cell of the state whose value it is, or has been counted from, along some way.
    cell: Option<Address>,
    is_counted: bool,
    /// Whether along some way it is anything but that cell, or that counted up.
    can_fall: bool,
    can_be_zero: bool,
    /// Whether a join chooses between it and zero.
    is_streak: bool,
}

pub struct Counts {
    traits: IndexVec<Value, Traits>,
    /// The cells that are assigned anything but themselves counted up.
    falling: FxHashSet<Address>,
    /// The last value that each cell is assigned.
    assigned: FxHashMap<Address, Value>,
}

/// The integer that a value is a constant away from.
pub fn counted_from(step: &Function, value: Value) -> Option<Value> {
    let inst = &step[value];
    let counts = matches!(inst.op, Op::Binary(Add | AddWrap | Sub | SubWrap));
    (counts && step.as_integer(inst.args[1]).is_some()).then(|| inst.args[0])
}

impl Counts {
    pub fn new(step: &Function, cfg: &Cfg, regions: &Regions) -> Counts {
        let mut this = Counts {
            traits: index_vec![Traits::default(); step.values.len()],
            falling: FxHashSet::default(),
            assigned: FxHashMap::default(),
        };
        step.carried_params()
            .iter()
            .zip(&step.carried)
            .for_each(|(&param, &cell)| this.traits[param].cell = Some(cell));
        let passed = |block: Block| {
            step[block].terminator.edges().iter().flat_map(|edge| step[edge.target].params.iter().zip(&edge.args))
        };
        for &block in &cfg.order {
            step[block].insts.iter().for_each(|&inst| this.follow(step, regions, inst));
            for (&param, &arg) in passed(block) {
                this.traits[param] = this.traits[param].or(this.given(step, arg));
            }
        }
        for (&param, &arg) in cfg.order.iter().flat_map(|&block| passed(block)) {
            this.traits[arg].is_streak |= this.traits[arg].is_counted && this.traits[param].can_be_zero;
        }
        this
    }

    fn given(&self, step: &Function, value: Value) -> Traits {
        let traits = self.traits[value];
        let can_be_zero = traits.can_be_zero || step.as_constant(value) == Some(0);
        Traits { can_fall: traits.can_fall || traits.cell.is_none(), can_be_zero, ..traits }
    }

    fn follow(&mut self, step: &Function, regions: &Regions, value: Value) {
        let is_state = |cell: Address| regions[cell.region].kind == RegionKind::State;
        self.traits[value] = match (step[value].op, &step[value].args[..]) {
            (Op::Load(cell), _) if is_state(cell) => Traits { cell: Some(cell), ..Traits::default() },
            (Op::Store(cell) | Op::Bind(cell), &[assigned, ..]) if is_state(cell) => {
                let traits = self.traits[assigned];
                self.assigned.insert(cell, assigned);
                self.falling.extend((traits.can_fall || traits.cell != Some(cell)).then_some(cell));
                return;
            }
            (Op::Binary(op), &[_, amount]) if let Some(old) = counted_from(step, value) => {
                let rises = matches!(op, Add | AddWrap) && step.as_constant(amount) == Some(1);
                let Traits { cell, can_fall, .. } = self.traits[old];
                Traits { cell, is_counted: cell.is_some(), can_fall: can_fall || !rises, ..Traits::default() }
            }
            (Op::Binary(Min), &[count, limit]) => Traits {
                can_fall: self.traits[count].can_fall || step.as_constant(limit).is_none(),
                ..self.traits[count]
            },
            (Op::Select, &[_, a, b]) => self.given(step, a).or(self.given(step, b)),
            _ => return,
        };
    }

    /// Whether a value has just been counted from what was remembered, or is a choice of that and others.
    pub fn is_count(&self, value: Value) -> bool {
        self.traits[value].is_counted
    }

    /// Whether it is a count that nothing ever takes back, and that therefore soon passes any limit for good.
    pub fn only_rises(&self, value: Value) -> bool {
        let Traits { cell, is_counted, .. } = self.traits[value];
        is_counted && cell.is_some_and(|cell| !self.falling.contains(&cell))
    }

    /// Whether it is a count that starts again from zero in every step that does not count it.
    pub fn is_streak(&self, value: Value) -> bool {
        self.traits[value].is_streak
    }

    /// What a step leaves in the cell that a value is from.
    pub fn successor(&self, value: Value) -> Option<Value> {
        self.assigned.get(&self.cell(value)?).copied().filter(|&next| next != value)
    }

    /// The cell that a value is, or is counted from.
    pub fn cell(&self, value: Value) -> Option<Address> {
        self.traits[value].cell
    }
}

impl Traits {
    /// Those of a choice between two values.
    fn or(self, other: Traits) -> Traits {
        Traits {
            cell: self.cell.or(other.cell),
            is_counted: self.is_counted || other.is_counted,
            can_fall: self.can_fall || other.can_fall,
            can_be_zero: self.can_be_zero || other.can_be_zero,
            is_streak: false,
        }
    }
}
