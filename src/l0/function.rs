//! Functions, blocks and instructions, in dense arenas.

use std::collections::hash_map::Entry;

use index_vec::{IndexVec, define_index_type};
use rustc_hash::FxHashMap;
use smallvec::SmallVec;

use super::{Address, Op, Origin, ScopeId, Type};
use crate::scalar::{BinaryOp, Bits, Comparison};
use crate::target::Cpu;

define_index_type! {
    /// An instruction, a block's parameter or a constant, and also its result.
    pub struct Value = u32;
}
define_index_type! { pub struct Block = u32; }
define_index_type! { pub struct FunctionId = u32; }
define_index_type! { pub struct FaultExitId = u32; }
define_index_type! { pub struct PatternId = u32; }

pub type Args = SmallVec<[Value; 4]>;

impl Block {
    /// It has no predecessor, and its parameters are the function's. The state is implicit.
    pub const ENTRY: Block = Block::from_raw_unchecked(0);
    /// In a [`Role::Graph`], the block that chooses between another step and `finally`.
    pub const LOOP_CHECK: Block = Block::from_raw_unchecked(1);
}

impl FunctionId {
    /// Of an emitted core. Its routines follow it, each before those that it calls, and keep their numbers from then on.
    pub const GRAPH: FunctionId = FunctionId::from_raw_unchecked(0);
}

/// What a function is for.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Role {
    /// A whole core as emitted. The entry block begins the code that initialises, which jumps to the second block,
    /// `loop_check`. That branches to the step, which ends by adding one to the step counter and jumping back, or to
    /// the `finally` code, which returns. No value is used outside the one of these four parts that defines it.
    Graph,
    /// Gives a zeroed state its initial values.
    Setup,
    /// One step. Its parameters are the step's number and then the [`carried`](Function::carried) cells, whose next
    /// values its one `Return` gives.
    Step,
    /// The `finally` pipelines.
    Finally,
    /// `void init(state)`
    Init,
    /// `l1_status run(state, io)`
    Run,
    /// `l1_status finish(state, io)`
    Finish,
    /// `void recover(state)`
    Recover,
    /// Local to the object, under this name.
    Helper(&'static str),
    /// A `fn` or method of the source, with its outermost scope. It reaches no state and sends nothing.
    Routine(ScopeId),
}

#[derive(Clone, Debug)]
pub struct Function {
    pub role: Role,
    /// The instructions that it may use. It means nothing at the emitted checkpoint.
    pub cpu: Cpu,
    /// Includes those that no block holds any longer.
    pub values: IndexVec<Value, Inst>,
    pub blocks: IndexVec<Block, BlockData>,
    /// The cells of state that a step takes and returns as values.
    pub carried: Vec<Address>,
    /// The cells whose memory may be out of date in this function: only `Bind` says what they hold.
    pub promoted: Vec<Address>,
    pub fault_exits: IndexVec<FaultExitId, FaultExit>,
    pub patterns: IndexVec<PatternId, Box<[u8]>>,
    constants: FxHashMap<(Type, Bits), Value>,
}

#[derive(Debug, PartialEq)]
pub struct Inst {
    pub op: Op,
    pub ty: Type,
    pub args: Args,
    pub origin: Origin,
}

#[derive(Clone, Debug)]
pub struct BlockData {
    /// What the block is for. The printer adds a number where that is not unique.
    pub label: &'static str,
    pub params: Vec<Value>,
    pub insts: Vec<Value>,
    pub terminator: Terminator,
    /// The terminator's.
    pub origin: Origin,
}

#[derive(Debug, PartialEq)]
pub struct Edge {
    pub target: Block,
    pub args: Args,
}

#[derive(Clone, Debug, PartialEq)]
pub enum Terminator {
    Jump(Edge),
    /// Takes the first edge if the condition holds.
    Branch {
        condition: Value,
        edges: [Edge; 2],
        bias: Bias,
    },
    Return(Args),
    /// Returns what another function of the core returns.
    TailCall(FunctionId, Args),
}

/// What is known of how a branch goes.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Bias {
    #[default]
    Unknown,
    /// The condition nearly always holds, so the second edge is cold.
    Likely,
    /// The condition seldom holds, so the first edge is cold.
    Unlikely,
    /// A profile saw it change direction often.
    Erratic,
}

impl Bias {
    /// The bias of the branch with its edges exchanged.
    pub fn reversed(self) -> Bias {
        match self {
            Bias::Likely => Bias::Unlikely,
            Bias::Unlikely => Bias::Likely,
            Bias::Unknown | Bias::Erratic => self,
        }
    }
}

/// How a function ends when one of its instructions faults. It makes `writes`; if it `reports`, it fills in the
/// state's `fault` from the instruction's origin and the step counter, and calls `l1_on_fault`; it calls `then`;
/// and it returns [`Status::Fault`](crate::interface::Status::Fault).
#[derive(Clone, Debug, PartialEq)]
pub struct FaultExit {
    /// One for each operand of the `OnFault` after `io`.
    pub writes: Vec<FaultWrite>,
    pub reports: bool,
    pub then: Option<FunctionId>,
}

/// Stores a scalar in the state or in `io`. Only a `u64` has an addend other than 0.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct FaultWrite {
    pub address: Address,
    pub addend: i32,
}

/// `SmallVec` copies element by element, or by a call, and either costs more than the rest of making an instruction.
#[inline]
fn copy_args(args: &[Value]) -> Args {
    let inline: [Value; 4] = std::array::from_fn(|position| args.get(position).copied().unwrap_or(Value::from_raw(0)));
    if args.len() <= inline.len() { Args::from_buf_and_len(inline, args.len()) } else { Args::from_slice(args) }
}

impl Clone for Inst {
    #[inline]
    fn clone(&self) -> Inst {
        Inst { args: copy_args(&self.args), ..*self }
    }
}

impl Clone for Edge {
    fn clone(&self) -> Edge {
        Edge { target: self.target, args: copy_args(&self.args) }
    }
}

impl Inst {
    pub fn can_fault(&self) -> bool {
        match self.op {
            Op::Binary(op) => op.is_checked(self.ty.scalar),
            Op::Unary(op) => op.is_checked(self.ty.scalar),
            Op::Cast | Op::Index(_) | Op::Guard(_) => true,
            Op::Call(callee) => callee.can_fault,
            _ => false,
        }
    }

    /// Whether it must run even if nothing uses its result.
    pub fn has_effect(&self) -> bool {
        self.ty == Type::NONE
            || self.can_fault()
            || matches!(self.op, Op::CallExtern(_) | Op::Call(_) | Op::QueuePop(_))
    }

    /// Whether it is safe only because of a check or a branch before it.
    pub fn has_precondition(&self) -> bool {
        matches!(self.op, Op::Within(_) | Op::Binary(BinaryOp::Quotient | BinaryOp::Remainder))
    }

    /// Whether it only tells a debugger where a variable is.
    pub fn is_marker(&self) -> bool {
        matches!(self.op, Op::Bind(_))
    }

    pub fn is_load(&self) -> bool {
        matches!(self.op, Op::Load(_))
    }

    pub fn is_store(&self) -> bool {
        matches!(self.op, Op::Store(_))
    }

    /// The index or pointer of a load or store.
    pub fn place(&self) -> Option<Value> {
        match self.op {
            Op::Load(_) => self.args.first().copied(),
            Op::Store(_) => self.args.get(1).copied(),
            _ => None,
        }
    }
}

impl Edge {
    pub fn to(target: Block) -> Edge {
        Edge { target, args: Args::new() }
    }
}

impl Terminator {
    pub fn edges(&self) -> &[Edge] {
        match self {
            Terminator::Jump(edge) => std::slice::from_ref(edge),
            Terminator::Branch { edges, .. } => edges,
            Terminator::Return(_) | Terminator::TailCall(..) => &[],
        }
    }

    pub fn edges_mut(&mut self) -> &mut [Edge] {
        match self {
            Terminator::Jump(edge) => std::slice::from_mut(edge),
            Terminator::Branch { edges, .. } => edges,
            Terminator::Return(_) | Terminator::TailCall(..) => &mut [],
        }
    }

    /// The values that it uses itself, without those that it passes along edges.
    pub fn operands(&self) -> &[Value] {
        match self {
            Terminator::Jump(_) => &[],
            Terminator::Branch { condition, .. } => std::slice::from_ref(condition),
            Terminator::Return(args) | Terminator::TailCall(_, args) => args,
        }
    }

    /// Every value that it uses or passes on.
    pub fn values(&self) -> impl Iterator<Item = Value> {
        self.edges().iter().flat_map(|edge| &edge.args).chain(self.operands()).copied()
    }

    /// Moves it out, and leaves a return of nothing.
    pub fn take(&mut self) -> Terminator {
        std::mem::replace(self, Terminator::Return(Args::new()))
    }

    /// Replaces every value that it uses or passes on.
    pub fn map_values(&mut self, mut map: impl FnMut(Value) -> Value) {
        let operands = match self {
            Terminator::Jump(_) => &mut [],
            Terminator::Branch { condition, .. } => std::slice::from_mut(condition),
            Terminator::Return(args) | Terminator::TailCall(_, args) => &mut args[..],
        };
        operands.iter_mut().for_each(|value| *value = map(*value));
        self.edges_mut().iter_mut().flat_map(|edge| &mut edge.args).for_each(|value| *value = map(*value));
    }
}

impl Function {
    /// A function with an empty entry block.
    pub fn new(role: Role) -> Function {
        let mut function = Function {
            role,
            cpu: Cpu::default(),
            values: IndexVec::new(),
            blocks: IndexVec::new(),
            carried: Vec::new(),
            promoted: Vec::new(),
            fault_exits: IndexVec::new(),
            patterns: IndexVec::new(),
            constants: FxHashMap::default(),
        };
        function.add_block("entry", Origin::CORE);
        function
    }

    /// A new block, which returns nothing until it is given another terminator.
    pub fn add_block(&mut self, label: &'static str, origin: Origin) -> Block {
        let terminator = Terminator::Return(Args::new());
        self.blocks.push(BlockData { label, params: Vec::new(), insts: Vec::new(), terminator, origin })
    }

    pub fn add_param(&mut self, block: Block, ty: Type) -> Value {
        let param = self.create(Op::Param, ty, &[], Origin::CORE);
        self.blocks[block].params.push(param);
        param
    }

    /// A new instruction that no block holds yet.
    pub fn create(&mut self, op: Op, ty: Type, args: &[Value], origin: Origin) -> Value {
        let args = copy_args(args);
        self.values.push(Inst { op, ty, args, origin })
    }

    pub fn append(&mut self, block: Block, op: Op, ty: Type, args: &[Value], origin: Origin) -> Value {
        let value = self.create(op, ty, args, origin);
        self.blocks[block].insts.push(value);
        value
    }

    pub fn constant(&mut self, ty: Type, bits: Bits) -> Value {
        match self.constants.entry((ty, bits)) {
            Entry::Occupied(entry) => *entry.get(),
            Entry::Vacant(entry) => *entry.insert(self.values.push(Inst {
                op: Op::Const(bits),
                ty,
                args: Args::new(),
                origin: Origin::CORE,
            })),
        }
    }

    pub fn as_constant(&self, value: Value) -> Option<Bits> {
        match self[value].op {
            Op::Const(bits) => Some(bits),
            _ => None,
        }
    }

    /// The number that a constant integer or bool stands for.
    pub fn as_integer(&self, value: Value) -> Option<i128> {
        let ty = self[value].ty.scalar;
        self.as_constant(value).filter(|_| !ty.is_float()).map(|bits| ty.to_integer(bits))
    }

    /// Whether an instruction has a precondition that some check or proof must see to. A division by a positive constant
    /// suits every dividend.
    pub fn needs_proof(&self, value: Value) -> bool {
        let divisor = self[value].args.get(1).and_then(|&arg| self.as_integer(arg));
        self[value].has_precondition() && divisor.is_none_or(|divisor| divisor <= 0)
    }

    /// The comparison that defines a value, and its left and right sides.
    pub fn as_comparison(&self, value: Value) -> Option<(Comparison, Value, Value)> {
        match (self[value].op, &self[value].args[..]) {
            (Op::Compare(comparison), &[left, right]) => Some((comparison, left, right)),
            _ => None,
        }
    }

    /// The parameters in which a step gets its [`carried`](Function::carried) cells.
    pub fn carried_params(&self) -> &[Value] {
        self[Block::ENTRY].params.get(1..).unwrap_or_default()
    }

    /// What a body returns, which for a step is the next values of those cells.
    pub fn results(&self) -> &[Value] {
        let end = self.blocks.iter().rfind(|block| matches!(block.terminator, Terminator::Return(_)));
        end.expect("a body returns").terminator.operands()
    }

    pub fn pattern(&mut self, lanes: &[u8]) -> PatternId {
        self.patterns.position(|known| **known == *lanes).unwrap_or_else(|| self.patterns.push(lanes.into()))
    }

    /// Every instruction that a block holds.
    pub fn insts(&self) -> impl Iterator<Item = Value> {
        self.blocks.iter().flat_map(|block| &block.insts).copied()
    }

    pub fn can_fault(&self) -> bool {
        self.insts().any(|inst| self[inst].can_fault())
    }

    /// The instructions of these blocks.
    pub fn insts_in(&self, blocks: &[Block]) -> impl Iterator<Item = Value> {
        blocks.iter().flat_map(|&block| &self[block].insts).copied()
    }
}

impl std::ops::Index<Value> for Function {
    type Output = Inst;

    #[inline]
    fn index(&self, value: Value) -> &Inst {
        &self.values[value]
    }
}

impl std::ops::IndexMut<Value> for Function {
    #[inline]
    fn index_mut(&mut self, value: Value) -> &mut Inst {
        &mut self.values[value]
    }
}

impl std::ops::Index<Block> for Function {
    type Output = BlockData;

    #[inline]
    fn index(&self, block: Block) -> &BlockData {
        &self.blocks[block]
    }
}

impl std::ops::IndexMut<Block> for Function {
    #[inline]
    fn index_mut(&mut self, block: Block) -> &mut BlockData {
        &mut self.blocks[block]
    }
}
