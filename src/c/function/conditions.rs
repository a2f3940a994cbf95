//! Turns small branches without effects back into `&&`, `||` and `?:`.

use std::iter::successors;

use index_vec::{IndexVec, index_vec};

use crate::l0::analysis::Cfg;
use crate::l0::{Args, Bias, Block, Edge, Function, Op, Terminator, Type, Value};
use crate::scalar::{BinaryOp, UnaryOp};

/// The most operations that an operand which C may skip can have.
const MAX_OPERAND: usize = 16;

/// Gives the instructions that have left their blocks. Each is to be written where it is used, so that it runs only
/// if its branch would have been taken.
pub fn fold_branches(function: &mut Function, cfg: &Cfg) -> IndexVec<Value, bool> {
    let mut uses = index_vec![Uses::None; function.values.len()];
    for &block in &cfg.order {
        let insts = function[block].insts.iter().map(|&inst| &function[inst]).filter(|inst| !inst.is_marker());
        for operand in insts.flat_map(|inst| &inst.args).copied().chain(function[block].terminator.values()) {
            uses[operand] = if uses[operand] == Uses::None { Uses::One(block) } else { Uses::Many };
        }
    }
    let mut folder = Folder {
        uses,
        predecessors: cfg.predecessors.iter().map(|from| from.len()).collect(),
        absorbed: index_vec![0; function.blocks.len()],
        absorber: index_vec![None; function.blocks.len()],
        lazy: Vec::new(),
        function,
    };
    // Tests first, or `a && b` would become one choice within another.
    for &block in cfg.order.iter().rev() {
        while folder.fold_test(block).is_some() {}
    }
    for &block in cfg.order.iter().rev() {
        while folder.fold_test(block).or_else(|| folder.fold_choice(block)).is_some() {}
    }
    let mut is_lazy = index_vec![false; folder.function.values.len()];
    folder.lazy.into_iter().for_each(|value| is_lazy[value] = true);
    is_lazy
}

#[derive(Clone, Copy, PartialEq)]
enum Uses {
    None,
    One(Block),
    Many,
}

struct Folder<'a> {
    function: &'a mut Function,
    /// Of the instructions that were there at first. Those that folding adds have one use, in their own block.
    uses: IndexVec<Value, Uses>,
    predecessors: IndexVec<Block, usize>,
    /// How many lazy instructions each block has taken from others.
    absorbed: IndexVec<Block, usize>,
    /// The block that has taken over each one's code.
    absorber: IndexVec<Block, Option<Block>>,
    lazy: Vec<Value>,
}

impl Folder<'_> {
    /// Whether a block can become an operand: it only computes what its own terminator needs.
    fn is_operand(&self, block: Block) -> bool {
        let data = &self.function[block];
        let can_be_lazy = |&inst: &Value| match self.uses.get(inst) {
            _ if self.function[inst].has_effect() => self.function[inst].is_marker(),
            // A choice within a choice reads better as an `if`.
            _ if self.function[inst].op == Op::Select && self.function[inst].ty != Type::BOOL => false,
            None | Some(Uses::None) => true,
            Some(&Uses::One(user)) => successors(Some(user), |&user| self.absorber[user]).any(|user| user == block),
            Some(Uses::Many) => false,
        };
        let is_small = data.insts.len() + self.absorbed[block] <= MAX_OPERAND;
        self.predecessors[block] == 1 && data.params.is_empty() && is_small && data.insts.iter().all(can_be_lazy)
    }

    /// Gives the instructions of a block whose code another takes over.
    fn take_over(&mut self, block: Block, other: Block) -> Vec<Value> {
        self.absorber[other] = Some(block);
        self.absorbed[block] += self.absorbed[other];
        std::mem::take(&mut self.function[other].insts)
    }

    fn absorb(&mut self, block: Block, operand: Block) {
        let insts = self.take_over(block, operand);
        self.absorbed[block] += insts.len();
        self.lazy.extend(insts);
    }

    fn branch(&self, block: Block) -> Option<(Value, [Edge; 2], Bias)> {
        let Terminator::Branch { condition, edges, bias } = &self.function[block].terminator else { return None };
        self.absorber[block].is_none().then(|| (*condition, edges.clone(), *bias))
    }

    /// A lazy instruction that tells whether a branch takes the edge with that index.
    fn takes(&mut self, condition: Value, edge: usize) -> Value {
        if edge == 0 { condition } else { self.add_lazy(Op::Unary(UnaryOp::Not), &[condition]) }
    }

    fn add_lazy(&mut self, op: Op, args: &[Value]) -> Value {
        let value = self.function.create(op, Type::BOOL, args, self.function[args[0]].origin);
        self.lazy.push(value);
        value
    }

    /// Makes one branch of two that share an edge.
    fn fold_test(&mut self, block: Block) -> Option<()> {
        let (first, edges, first_bias) = self.branch(block)?;
        let (side, (second, inner, second_bias), onward) = (0..2).find_map(|side| {
            let inner = self.branch(edges[side].target).filter(|_| self.is_operand(edges[side].target))?;
            let shared = inner.1.iter().position(|edge| *edge == edges[1 - side])?;
            Some((side, inner, 1 - shared))
        })?;
        let is_rare = |bias, edge| bias == [Bias::Unlikely, Bias::Likely][edge];
        let bias =
            if is_rare(first_bias, side) || is_rare(second_bias, onward) { Bias::Unlikely } else { Bias::Unknown };
        let both = [self.takes(first, side), self.takes(second, onward)];
        let condition = self.add_lazy(Op::Binary(BinaryOp::And), &both);
        self.absorb(block, edges[side].target);
        self.predecessors[edges[1 - side].target] -= 1;
        let edges = [inner[onward].clone(), edges[1 - side].clone()];
        self.function[block].terminator = Terminator::Branch { condition, edges, bias };
        Some(())
    }

    /// Makes a select of a branch whose ways meet again with one value.
    fn fold_choice(&mut self, block: Block) -> Option<()> {
        let (condition, edges, _) = self.branch(block)?;
        let [yes, no] = edges.each_ref().map(|edge| match &self.function[edge.target].terminator {
            Terminator::Jump(onward) if self.is_operand(edge.target) => onward.clone(),
            _ => edge.clone(),
        });
        let (join, &[yes], &[no]) = (Some(yes.target).filter(|&join| join == no.target)?, &yes.args[..], &no.args[..])
        else {
            return None;
        };
        edges.iter().filter(|edge| edge.target != join).for_each(|edge| self.absorb(block, edge.target));
        self.predecessors[join] -= 1;

        let (param, origin) = (self.function[join].params[0], self.function[block].origin);
        let select = self.function.create(Op::Select, self.function[param].ty, &[condition, yes, no], origin);
        if self.predecessors[join] > 1 {
            self.function[block].insts.push(select);
            self.function[block].terminator =
                Terminator::Jump(Edge { target: join, args: Args::from_slice(&[select]) });
            return Some(());
        }
        self.function[param] = self.function[select].clone();
        self.function[join].params.clear();
        self.function[block].insts.push(param);
        self.function[block].terminator = Terminator::Jump(Edge::to(join));
        // Copying a long block at each of many branches would take quadratic time.
        if self.function[join].insts.len() <= MAX_OPERAND {
            let rest = self.take_over(block, join);
            self.function[block].insts.extend(rest);
            self.function[block].terminator = self.function[join].terminator.take();
            self.function[block].origin = self.function[join].origin;
        }
        Some(())
    }
}
