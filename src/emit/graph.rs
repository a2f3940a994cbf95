//! Builds a function from top to bottom. A block is made only once an edge leads to it, so none is unreachable.

use smallvec::SmallVec;

use crate::l0::{Args, Bias, Block, Edge, Function, Op, Origin, Role, Terminator, Type, Value};
use crate::scalar::{Bits, Scalar};

/// A generous guess. Room that stays unused is never touched.
const VALUES_AN_OPERATOR: usize = 4;
/// A core of more may well have most of them in routines.
const MAX_RESERVED: usize = 1 << 18;

pub struct Graph {
    function: Function,
    /// None after a jump, until a label is placed that something leads to.
    current: Option<Block>,
    /// What the current block will get when it ends, so that its list is allocated once.
    fresh: Vec<Value>,
    /// Instructions that are yet to be put into their blocks.
    late: Vec<(InsertionPoint, Value)>,
    appended: usize,
}

/// A place further down: the edges that lead there, each as its block and its index in that block's terminator.
#[derive(Default)]
pub struct Label(SmallVec<[(Block, u8); 2]>);

/// A place between instructions, where more can be inserted later.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub struct InsertionPoint {
    block: Block,
    index: u32,
}

impl Label {
    pub fn edges(&self) -> usize {
        self.0.len()
    }

    /// Makes the other label's edges lead here.
    pub fn absorb(&mut self, other: Label) {
        self.0.extend(other.0);
    }

    /// An edge whose target [`Graph::place`] will fill in.
    fn edge(&mut self, from: Block, index: u8, value: Option<Value>) -> Edge {
        self.0.push((from, index));
        Edge { target: from, args: Args::from_iter(value) }
    }
}

impl Graph {
    /// For a core of that many operators and statements.
    pub fn new(size: u64) -> Graph {
        let mut function = Function::new(Role::Graph);
        function.values.reserve((size as usize * VALUES_AN_OPERATOR).min(MAX_RESERVED));
        Graph { function, current: Some(Block::ENTRY), fresh: Vec::new(), late: Vec::new(), appended: 0 }
    }

    pub fn is_reachable(&self) -> bool {
        self.current.is_some()
    }

    /// How many instructions have been appended.
    pub fn appended(&self) -> usize {
        self.appended
    }

    pub fn constant(&mut self, ty: Scalar, bits: Bits) -> Value {
        self.function.constant(ty.into(), bits)
    }

    pub fn add_parameter(&mut self, ty: Scalar) -> Value {
        self.function.add_param(Block::ENTRY, ty.into())
    }

    pub fn scalar_of(&self, value: Value) -> Scalar {
        self.function[value].ty.scalar
    }

    pub fn can_fault(&self, value: Value) -> bool {
        self.function[value].can_fault()
    }

    /// Says that the branch which leads to the label nearly always goes there, along its second edge.
    pub fn expect_to_skip(&mut self, label: &Label) {
        for &(from, _) in &label.0 {
            if let Terminator::Branch { bias, .. } = &mut self.function[from].terminator {
                *bias = Bias::Unlikely;
            }
        }
    }

    pub fn append(&mut self, op: Op, ty: Type, args: &[Value], origin: Origin) -> Value {
        self.appended += 1;
        debug_assert!(self.is_reachable());
        let value = self.function.create(op, ty, args, origin);
        self.fresh.push(value);
        value
    }

    pub fn point(&self) -> InsertionPoint {
        let block = self.current.expect("unreachable code is not emitted");
        InsertionPoint { block, index: (self.function[block].insts.len() + self.fresh.len()) as u32 }
    }

    /// Instructions inserted at one point stay in the order of these calls.
    pub fn insert(&mut self, point: InsertionPoint, op: Op, ty: Type, args: &[Value], origin: Origin) -> Value {
        let value = self.function.create(op, ty, args, origin);
        self.late.push((point, value));
        value
    }

    fn terminate(&mut self, origin: Origin, terminator: impl FnOnce(Block) -> Terminator) {
        if let Some(block) = self.current.take() {
            self.function[block].insts.append(&mut self.fresh);
            self.function[block].terminator = terminator(block);
            self.function[block].origin = origin;
        }
    }

    pub fn jump(&mut self, to: &mut Label, value: Option<Value>, origin: Origin) {
        self.terminate(origin, |block| Terminator::Jump(to.edge(block, 0, value)));
    }

    pub fn jump_back(&mut self, header: Block, origin: Origin) {
        self.terminate(origin, |_| Terminator::Jump(Edge::to(header)));
    }

    /// Each way is a label and the value that its edge carries.
    pub fn branch(&mut self, condition: Value, ways: [(&mut Label, Option<Value>); 2], origin: Origin) {
        let [(then, if_true), (otherwise, if_false)] = ways;
        self.terminate(origin, |block| {
            let edges = [then.edge(block, 0, if_true), otherwise.edge(block, 1, if_false)];
            Terminator::Branch { condition, edges, bias: Bias::Unknown }
        });
    }

    pub fn end(&mut self, result: Option<Value>, origin: Origin) {
        self.terminate(origin, |_| Terminator::Return(Args::from_iter(result)));
    }

    /// A block for [`Graph::enter`]. It takes its place in the order of blocks now.
    pub fn add_header(&mut self, name: &'static str) -> Block {
        self.function.add_block(name, Origin::CORE)
    }

    /// Falls through to a loop's header, which later code may jump back to.
    pub fn enter(&mut self, header: Block, origin: Origin) {
        self.terminate(origin, |_| Terminator::Jump(Edge::to(header)));
        self.current = Some(header);
    }

    /// Goes on at the label, and gives the value that its edges carry. The current block must have ended.
    pub fn place(&mut self, label: Label, name: &'static str) -> Option<Value> {
        debug_assert!(self.current.is_none());
        let &(first, index) = label.0.first()?;
        let terminator = &self.function[first].terminator;
        let carried = terminator.edges()[usize::from(index)].args.first().copied();
        if label.0.len() == 1 && matches!(terminator, Terminator::Jump(_)) {
            // Nothing else comes here, so the block that jumped simply goes on.
            self.current = Some(first);
            return carried;
        }
        let block = self.function.add_block(name, Origin::CORE);
        for (from, index) in label.0 {
            self.function[from].terminator.edges_mut()[usize::from(index)].target = block;
        }
        self.current = Some(block);
        carried.map(|value| self.function.add_param(block, self.function[value].ty))
    }

    pub fn finish(mut self) -> Function {
        self.late.sort_by_key(|&(point, _)| point);
        for late in self.late.chunk_by(|(a, _), (b, _)| a.block == b.block) {
            let (InsertionPoint { block, .. }, _) = late[0];
            let insts = &mut self.function[block].insts;
            let mut merged = Vec::with_capacity(insts.len() + late.len());
            let mut copied = 0;
            for &(point, value) in late {
                merged.extend_from_slice(&insts[copied..point.index as usize]);
                merged.push(value);
                copied = point.index as usize;
            }
            merged.extend_from_slice(&insts[copied..]);
            *insts = merged;
        }
        self.function
    }
}
