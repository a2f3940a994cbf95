//! Global value numbering in one walk down the dominator tree, after Briggs, Cooper and Simpson, "Value Numbering" (1997).
//! It also folds, forwards stores to loads, and uses what branches and guards have established.

use index_vec::{IndexVec, index_vec};
use rustc_hash::FxHashMap;

use super::edit::{Builder, Replacements, drop_unreachable};
use super::manager::{CONTROL_FLOW, Context, Facts, Pass};
use super::memory::{ObjectId, Objects, accessed_type};
use crate::l0::analysis::Affine;
use crate::l0::{Address, Block, Function, Home, Op, RegionKind, Regions, Role, Terminator, Type, Value};
use crate::scalar::{BinaryOp, Comparison, UnaryOp};

pub const PASS: Pass = Pass { name: "gvn", requires: CONTROL_FLOW, preserves: &[], run };

/// How many `And`s or `Or`s deep the parts of a condition are learned.
const MAX_PART_DEPTH: u32 = 3;
/// Addends below this can gather in an offset without overflowing it.
const SMALL_ADDEND: u64 = 1 << 20;

fn run(function: &mut Function, facts: &Facts, context: &mut Context) -> bool {
    let objects = Objects::new(function, &context.regions);
    let mut simplifier = Simplifier {
        facts,
        regions: &context.regions,
        replacements: Replacements::default(),
        truths: index_vec![None; function.values.len()],
        answers: FxHashMap::default(),
        contents: FxHashMap::default(),
        versions: index_vec![0; objects.all.len()],
        objects,
        is_reached: index_vec![false; function.blocks.len()],
        b: Builder::new(function),
    };
    simplifier.b.dominators = Some(facts.dominators());
    simplifier.is_reached[Block::ENTRY] = true;
    for &block in &facts.dominators().preorder {
        if simplifier.is_reached[block] {
            simplifier.block(block);
        }
    }
    if simplifier.is_reached.iter().any(|reached| !reached) {
        drop_unreachable(function);
    }
    true
}

struct Simplifier<'a> {
    b: Builder<'a>,
    facts: &'a Facts,
    regions: &'a Regions,
    objects: Objects,
    replacements: Replacements,
    /// What a condition is in the blocks that some block dominates.
    truths: IndexVec<Value, Option<(bool, Block)>>,
    /// The same for comparisons of integers, by what they ask, since a negated one is another instruction.
    answers: FxHashMap<(Comparison, Value, Value), (bool, Block)>,
    /// By an access's address, place and type.
    contents: FxHashMap<(Address, Option<Value>, Type), Contents>,
    /// Counts the writes to each object that the walk has met.
    versions: IndexVec<ObjectId, u32>,
    is_reached: IndexVec<Block, bool>,
}

/// What a place held at some version of its object, as seen in a block. The preorder has every block after all that
/// reach it without a back edge, so the place still holds that if the version is the same.
struct Contents {
    value: Value,
    block: Block,
    version: u32,
}

impl Simplifier<'_> {
    fn block(&mut self, block: Block) {
        self.b.block = block;
        let loops = self.facts.loops();
        match loops.innermost[block].map(|id| &loops.all[id]).filter(|found| found.header == block) {
            Some(found) => self.objects.written(self.b.function, &found.blocks).for_each(|id| self.versions[id] += 1),
            None => self.enter(block),
        }
        let insts = std::mem::take(&mut self.b.function[block].insts);
        self.b.function[block].insts.reserve(insts.len());
        for inst in insts {
            for position in 0..self.b.function[inst].args.len() {
                self.b.function[inst].args[position] = self.resolve(self.b.function[inst].args[position]);
            }
            self.b.origin = self.b.function[inst].origin;
            let value = self.instruction(inst);
            if value != inst {
                self.replacements.set(inst, value);
            }
        }
        self.leave(block);
    }

    /// Learns from the edges that are still taken into a block that heads no loop.
    fn enter(&mut self, block: Block) {
        let function = &*self.b.function;
        let predecessors = self.facts.cfg().predecessors[block].iter().filter(|&&from| self.is_reached[from]);
        let edges = predecessors.flat_map(|&from| {
            let edges = function[from].terminator.edges().iter().enumerate();
            edges.filter(|(_, edge)| edge.target == block).map(move |(side, edge)| (from, side, edge))
        });
        let mut others = edges.clone();
        let Some((from, side, first)) = others.next() else { return };
        for (position, &param) in function[block].params.iter().enumerate() {
            let is_defined = function[first.args[position]].op != Op::Undefined;
            if is_defined && others.clone().all(|(_, _, edge)| edge.args[position] == first.args[position]) {
                self.replacements.set(param, first.args[position]);
            }
        }
        if let (Terminator::Branch { condition, .. }, None) = (&function[from].terminator, others.next()) {
            self.learn(*condition, side == 0, MAX_PART_DEPTH);
        }
    }

    fn learn(&mut self, condition: Value, truth: bool, depth: u32) {
        if self.truths.len() <= condition.index() {
            self.truths.resize(condition.index() + 1, None);
        }
        if self.resolve(condition) == condition {
            self.truths[condition] = Some((truth, self.b.block));
            if let Some((comparison, x, y)) = self.b.function.as_comparison(condition)
                && !self.b.ty(x).scalar.is_float()
            {
                self.answers.insert((comparison.negated(), x, y), (!truth, self.b.block));
            }
        }
        let implies_both = Op::Binary(if truth { BinaryOp::And } else { BinaryOp::Or });
        if let Some(parts) = self.b.operands::<2>(condition, implies_both).filter(|_| depth > 0) {
            parts.into_iter().for_each(|part| self.learn(part, truth, depth - 1));
        }
    }

    fn resolve(&mut self, value: Value) -> Value {
        let value = self.replacements.get(value);
        let sees = |&(_, block): &(bool, Block)| self.b.sees(block);
        let answer = || self.answers.get(&self.b.function.as_comparison(value)?).copied().filter(sees);
        let known = self.truths.get(value).copied().flatten().filter(sees).or_else(answer);
        known.map_or(value, |(truth, _)| self.b.boolean(truth))
    }

    /// Appends the instruction unless it is needless, and gives the value that stands for it.
    fn instruction(&mut self, inst: Value) -> Value {
        match self.b.function[inst].op {
            Op::Nop if self.b.function[inst].args.is_empty() => return inst,
            Op::Load(address) | Op::Store(address) => return self.access(inst, address),
            Op::Fill(..) => self.objects.of(inst).into_iter().for_each(|id| self.versions[id] += 1),
            Op::Call(_) => self.contents.clear(),
            Op::Emit(_) if self.b.function.as_constant(self.b.function[inst].args[0]) == Some(0) => return inst,
            Op::OnFault(exit) => {
                for position in 1..self.b.function[inst].args.len() {
                    let (base, addend) = self.split_sum(self.b.function[inst].args[position]);
                    self.b.function[inst].args[position] = base;
                    self.b.function.fault_exits[exit].writes[position - 1].addend += addend as i32;
                }
            }
            Op::Guard(_) => {
                let (condition, guard) = (self.b.function[inst].args[0], self.b.rebuild(inst));
                self.learn(condition, true, MAX_PART_DEPTH);
                return guard;
            }
            _ => {}
        }
        self.b.rebuild(inst)
    }

    /// A `u64` as a value plus a small constant.
    fn split_sum(&self, sum: Value) -> (Value, u32) {
        let function = &*self.b.function;
        let is_plain = |form: &Affine| function[form.base].ty == Type::U64 && (1..SMALL_ADDEND).contains(&form.offset);
        let form = Affine::shifts(function, sum, u64::BITS).nth(1).filter(is_plain);
        form.map_or((sum, 0), |form| (form.base, form.offset as u32))
    }

    fn access(&mut self, inst: Value, address: Address) -> Value {
        let (ty, place) = (accessed_type(self.b.function, inst), self.b.function[inst].place());
        let region = &self.regions[address.region];
        let (address, place) = match place.map(|pointer| self.split_sum(pointer)) {
            // A step reaches its record by an index. Pointers come with the API.
            Some((base, addend)) if region.home.is_hosts() && self.b.function.role != Role::Step => {
                (address.plus(addend), Some(base))
            }
            _ => self.b.fix(address, place, ty),
        };
        let data = &mut self.b.function[inst];
        let stored = data.is_store().then(|| data.args[0]);
        data.op = if stored.is_some() { Op::Store(address) } else { Op::Load(address) };
        data.args = stored.into_iter().chain(place).collect();
        if let (Home::Data(bytes), None, false) = (&region.home, place, ty.is_vector()) {
            return self.b.constant(ty, ty.scalar.read(&bytes[address.offset as usize..]));
        }

        let object = self.objects.of(inst);
        if object.is_some() || region.kind == RegionKind::Input {
            let version = object.map_or(0, |id| self.versions[id]);
            let known = self.contents.get(&(address, place, ty));
            let known =
                known.filter(|known| known.version == version && self.b.sees(known.block)).map(|known| known.value);
            match (stored, known) {
                (None, Some(known)) => return known,
                // Between two runs of its scope, a local's bytes may have been another local's.
                (Some(stored), Some(known)) if stored == known && region.kind != RegionKind::Local => return inst,
                _ => {}
            }
            let version = version + u32::from(stored.is_some());
            object.into_iter().for_each(|id| self.versions[id] = version);
            let contents = Contents { value: stored.unwrap_or(inst), block: self.b.block, version };
            self.contents.insert((address, place, ty), contents);
        }
        self.b.keep(inst);
        inst
    }

    fn leave(&mut self, block: Block) {
        let mut terminator = self.b.function[block].terminator.take();
        terminator.map_values(|value| self.resolve(value));
        if let Terminator::Branch { condition, edges, bias } = &mut terminator {
            if let Some([inverse]) = self.b.operands(*condition, Op::Unary(UnaryOp::Not)) {
                (*condition, *bias) = (inverse, bias.reversed());
                edges.reverse();
            }
            match self.b.function.as_constant(*condition) {
                // A loop that always ends in a fault keeps its way out, so that the body still has an end.
                Some(1) if self.facts.cfg().is_loop_header(block) => {}
                Some(truth) => terminator = Terminator::Jump(edges[1 - truth as usize].clone()),
                None if edges[0] == edges[1] => terminator = Terminator::Jump(edges[0].clone()),
                None => {}
            }
        }
        terminator.edges().iter().for_each(|edge| self.is_reached[edge.target] = true);
        self.b.function[block].terminator = terminator;
    }
}
