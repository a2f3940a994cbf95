//! Appends instructions to a block, folding them and reusing equal ones.

use rustc_hash::FxHashMap;

use crate::l0::analysis::Dominators;
use crate::l0::{Address, Args, Bias, Block, Edge, Function, Op, Origin, Role, Terminator, Type, Value};
use crate::scalar::{BinaryOp, Bits, Comparison, Fault, Scalar, UnaryOp};

pub struct Builder<'a> {
    pub function: &'a mut Function,
    pub block: Block,
    pub origin: Origin,
    /// With these, equal instructions are found in dominating blocks too. Blocks must then be built in preorder.
    pub dominators: Option<&'a Dominators>,
    /// The value that computes each expression, and its block.
    numbered: FxHashMap<Expression, (Value, Block)>,
}

/// An operation and its operands. The first operand also stands for any that are missing.
type Expression = (Op, Type, [Value; 3]);

impl<'a> Builder<'a> {
    pub fn new(function: &'a mut Function) -> Self {
        Builder {
            function,
            block: Block::ENTRY,
            origin: Origin::CORE,
            dominators: None,
            numbered: FxHashMap::default(),
        }
    }

    pub fn ty(&self, value: Value) -> Type {
        self.function[value].ty
    }

    /// The operands of a value that this operation defines.
    pub fn operands<const N: usize>(&self, value: Value, op: Op) -> Option<[Value; N]> {
        let inst = &self.function[value];
        if inst.op == op { inst.args[..].try_into().ok() } else { None }
    }

    /// Whether what `block` defines may be used here.
    pub fn sees(&self, block: Block) -> bool {
        block == self.block || self.dominators.is_some_and(|tree| tree.dominates(block, self.block))
    }

    /// Appends an instruction that exists already.
    pub fn keep(&mut self, inst: Value) {
        self.function[self.block].insts.push(inst);
    }

    /// Appends an instruction as it is.
    pub fn push(&mut self, op: Op, ty: Type, args: &[Value]) -> Value {
        self.function.append(self.block, op, ty, args, self.origin)
    }

    /// The value of an operation, which is appended only if no simpler or earlier one gives it.
    pub fn build(&mut self, op: Op, ty: Type, args: &[Value]) -> Value {
        let next = |builder: &Self| builder.function.values.next_idx();
        self.simpler(op, ty, args, next).unwrap_or_else(|| self.push(op, ty, args))
    }

    /// Like `build`, for an instruction that exists already.
    pub fn rebuild(&mut self, inst: Value) -> Value {
        let data = &self.function[inst];
        let (op, ty, args) = (data.op, data.ty, Args::from_slice(&data.args));
        self.simpler(op, ty, &args, |_| inst).unwrap_or_else(|| {
            self.keep(inst);
            inst
        })
    }

    /// Whether it is a step's product of a float and 0 or 1, as a sparse matrix has. Dropping or sharing those would leave
    /// rows that are no longer alike, which SLP cannot pack, so that waits until the step is part of the API.
    fn is_sparse_term(&self, op: Op, ty: Type, args: &[Value]) -> bool {
        let constant = |&arg: &Value| self.function.as_constant(arg);
        op == Op::Binary(BinaryOp::Mul)
            && ty.scalar.is_float()
            && self.function.role == Role::Step
            && matches!([constant(&args[0]), constant(&args[1])], [Some(bits), None] | [None, Some(bits)] if bits == 0 || bits == ty.scalar.nearest(1.0))
    }

    /// A simpler or earlier value. If there is none, `own` is noted for the next time.
    fn simpler(&mut self, op: Op, ty: Type, args: &[Value], own: impl Fn(&Self) -> Value) -> Option<Value> {
        if self.is_sparse_term(op, ty, args) {
            return None;
        }
        if let Some(value) = self.fold(op, ty, args) {
            return Some(value);
        }
        if !depends_only_on_operands(op) || args.len() > 3 {
            return None;
        }
        let mut operands = [args[0]; 3];
        operands[..args.len()].copy_from_slice(args);
        if matches!(op, Op::Binary(op) if op.is_commutative(ty.scalar)) {
            let (first, second) = (args[0].min(args[1]), args[0].max(args[1]));
            operands = [first, second, first];
        }
        match self.numbered.get(&(op, ty, operands)) {
            Some(&(value, block)) if self.sees(block) => Some(value),
            _ => {
                self.numbered.insert((op, ty, operands), (own(self), self.block));
                None
            }
        }
    }

    pub fn constant(&mut self, ty: impl Into<Type>, bits: Bits) -> Value {
        self.function.constant(ty.into(), bits)
    }

    pub fn integer(&mut self, ty: impl Into<Type>, number: impl Into<i128>) -> Value {
        let ty = ty.into();
        self.constant(ty, ty.scalar.wrap(number.into() as u64))
    }

    pub fn float(&mut self, ty: Type, number: f64) -> Value {
        self.constant(ty, ty.scalar.nearest(number))
    }

    pub fn boolean(&mut self, truth: bool) -> Value {
        self.constant(Type::BOOL, truth.into())
    }

    pub fn unary(&mut self, op: UnaryOp, a: Value) -> Value {
        self.build(Op::Unary(op), self.ty(a), &[a])
    }

    pub fn not(&mut self, a: Value) -> Value {
        self.unary(UnaryOp::Not, a)
    }

    pub fn binary(&mut self, op: BinaryOp, a: Value, b: Value) -> Value {
        self.build(Op::Binary(op), self.ty(a), &[a, b])
    }

    /// `binary`, with an integer on the right.
    pub fn binary_with(&mut self, op: BinaryOp, a: Value, number: impl Into<i128>) -> Value {
        let b = self.integer(self.ty(a), number);
        self.binary(op, a, b)
    }

    pub fn compare(&mut self, comparison: Comparison, a: Value, b: Value) -> Value {
        self.build(Op::Compare(comparison), self.ty(a).with(Scalar::Bool), &[a, b])
    }

    /// `compare`, with an integer on the right.
    pub fn compare_with(&mut self, comparison: Comparison, a: Value, number: impl Into<i128>) -> Value {
        let b = self.integer(self.ty(a), number);
        self.compare(comparison, a, b)
    }

    pub fn select(&mut self, condition: Value, if_true: Value, if_false: Value) -> Value {
        self.build(Op::Select, self.ty(if_true), &[condition, if_true, if_false])
    }

    pub fn convert(&mut self, a: Value, to: Scalar) -> Value {
        self.build(Op::Convert, self.ty(a).with(to), &[a])
    }

    pub fn bitcast(&mut self, a: Value, to: Scalar) -> Value {
        self.build(Op::Bitcast, self.ty(a).with(to), &[a])
    }

    /// `source` gives, for each lane, the lane of `a` followed by `b` that it takes.
    pub fn shuffle(&mut self, a: Value, b: Value, source: impl Fn(u32) -> u32) -> Value {
        let ty = self.ty(a);
        let lanes: Vec<u8> = (0..ty.lanes.into()).map(|lane| source(lane) as u8).collect();
        let pattern = self.function.pattern(&lanes);
        self.build(Op::Shuffle(pattern), ty, &[a, b])
    }

    pub fn guard(&mut self, condition: Value, fault: Fault) {
        self.build(Op::Guard(fault), Type::NONE, &[condition]);
    }

    /// An index that is known to be below `length`.
    pub fn within(&mut self, index: Value, length: u32) -> Value {
        self.build(Op::Within(length), self.ty(index), &[index])
    }

    pub fn load(&mut self, ty: impl Into<Type>, address: Address, place: Option<Value>) -> Value {
        let ty = ty.into();
        let (address, place) = self.fix(address, place, ty);
        self.push(Op::Load(address), ty, place.as_slice())
    }

    pub fn store(&mut self, address: Address, place: Option<Value>, value: Value) -> Value {
        match self.fix(address, place, self.ty(value)) {
            (address, Some(place)) => self.push(Op::Store(address), Type::NONE, &[value, place]),
            (address, None) => self.push(Op::Store(address), Type::NONE, &[value]),
        }
    }

    /// Moves a constant index into the address.
    pub fn fix(&self, address: Address, place: Option<Value>, ty: Type) -> (Address, Option<Value>) {
        match place.and_then(|place| self.function.as_constant(place)) {
            Some(index) => (address.plus(index as u32 * ty.scalar.size()), None),
            None => (address, place),
        }
    }

    pub fn bind(&mut self, cell: Address, value: Option<Value>) {
        self.push(Op::Bind(cell), Type::NONE, value.as_slice());
    }

    pub fn add_block(&mut self, label: &'static str) -> Block {
        self.function.add_block(label, self.origin)
    }

    /// A new block with a parameter for each of `like`, of the same type.
    pub fn add_join(&mut self, label: &'static str, like: &[Value]) -> (Block, Args) {
        let block = self.add_block(label);
        (block, like.iter().map(|&value| self.function.add_param(block, self.function[value].ty)).collect())
    }

    pub fn terminate(&mut self, terminator: Terminator) {
        let block = &mut self.function[self.block];
        (block.terminator, block.origin) = (terminator, self.origin);
    }

    pub fn jump(&mut self, target: Block, args: &[Value]) {
        self.terminate(Terminator::Jump(Edge { target, args: args.into() }));
    }

    /// Leaves along `exit` if the condition holds, and goes on building in a new block.
    pub fn leave_if(&mut self, condition: Value, exit: Edge, bias: Bias) {
        let next = self.add_block("next");
        self.terminate(Terminator::Branch { condition, edges: [exit, Edge::to(next)], bias });
        self.block = next;
    }

    /// Goes on building in a block that runs if the condition holds. Gives the block to jump to from there, which gets
    /// `otherwise` if it does not hold, and that block's parameters.
    pub fn open_if(&mut self, condition: Value, bias: Bias, otherwise: &[Value]) -> (Block, Args) {
        let taken = self.add_block("then");
        let (join, results) = self.add_join("join", otherwise);
        let edges = [Edge::to(taken), Edge { target: join, args: otherwise.into() }];
        self.terminate(Terminator::Branch { condition, edges, bias });
        self.block = taken;
        (join, results)
    }

    /// Gives what `then` builds if the condition holds, and `otherwise` if not.
    pub fn when(
        &mut self,
        condition: Value,
        bias: Bias,
        otherwise: &[Value],
        then: impl FnOnce(&mut Self) -> Args,
    ) -> Args {
        let (join, results) = self.open_if(condition, bias, otherwise);
        let values = then(self);
        self.jump(join, &values);
        self.block = join;
        results
    }

    /// Builds a loop that runs at least once. `body` takes the values of one iteration, and gives whether to go on and the
    /// values of the next. The last of those are returned.
    pub fn repeat(&mut self, first: &[Value], body: impl FnOnce(&mut Self, &[Value]) -> (Value, Args)) -> Args {
        let (header, params) = self.add_join("loop", first);
        self.jump(header, first);
        self.block = header;
        let (again, next) = body(self, &params);
        self.leave_if(again, Edge { target: header, args: next.clone() }, Bias::Unknown);
        next
    }
}

fn depends_only_on_operands(op: Op) -> bool {
    use Op::*;
    matches!(op, Unary(_) | Binary(_) | Compare(_) | Select | Convert | Bitcast | Index(_) | Within(_) | Guard(_))
        || matches!(op, Splat | Extract(_) | Shuffle(_) | Permute | Compress | MaskBits | BitsMask)
}
