//! Moves a hammock's instructions into its head, each made harmless where its block would not have run.

use rustc_hash::FxHashMap;

use super::hammock::Hammock;
use crate::l0::analysis::Interval;
use crate::l0::{Args, Block, Function, Inst, Op, Origin, RegionId, RegionKind, Regions, Terminator, Type, Value};
use crate::opt::edit::{Builder, Replacements, identity};
use crate::opt::ranges::Ranges;
use crate::scalar::BinaryOp::*;

pub struct Flattener<'a> {
    b: Builder<'a>,
    regions: &'a Regions,
    replacements: Replacements,
    /// There are none if the function has no `Within`, which alone needs them.
    ranges: Option<Ranges>,
    deferred: Vec<Deferred>,
}

/// The records that a hammock may emit to one stream, in order. Those of ways that exclude each other share a place.
struct Deferred {
    stream: RegionId,
    /// The operands and the origin of each `Emit`.
    records: Vec<(Args, Origin)>,
}

/// An edge that has been flattened.
struct Arrival {
    is_taken: Value,
    args: Args,
    /// For each entry of `deferred`, the most places that a way to here has used.
    emitted: Vec<usize>,
}

impl<'a> Flattener<'a> {
    pub fn new(function: &'a mut Function, regions: &'a Regions, ranges: Option<Ranges>) -> Self {
        Flattener {
            b: Builder::new(function),
            regions,
            replacements: Replacements::default(),
            ranges,
            deferred: Vec::new(),
        }
    }

    pub fn function(&self) -> &Function {
        self.b.function
    }

    pub fn finish(self) {
        self.replacements.apply(self.b.function);
    }

    pub fn flatten(&mut self, hammock: &Hammock) {
        let origin = self.b.function[hammock.head].origin;
        (self.b.block, self.b.origin) = (hammock.head, origin);
        let mut arrivals = FxHashMap::<Block, Vec<Arrival>>::default();
        let always = self.b.boolean(true);
        self.depart(hammock.head, always, &[], &mut arrivals);
        for &block in &hammock.inside {
            let ways = arrivals.remove(&block).expect("an earlier block of the hammock leads here");
            let first_new = self.b.function[hammock.head].insts.len();
            let runs = ways.iter().map(|way| way.is_taken).reduce(|a, b| self.b.binary(Or, a, b)).unwrap_or(always);
            for (param, value) in self.b.function[block].params.clone().into_iter().zip(self.choose(&ways)) {
                self.replacements.set(param, value);
            }
            let most_emitted = |stream| ways.iter().filter_map(|way| way.emitted.get(stream).copied()).max();
            let mut emitted: Vec<usize> =
                (0..self.deferred.len()).map(|stream| most_emitted(stream).unwrap_or(0)).collect();
            self.update_ranges(first_new);
            if matches!(&self.b.function[block].terminator, Terminator::Jump(edge) if edge.target == hammock.join) {
                self.drop_last_markers(block);
            }
            for inst in std::mem::take(&mut self.b.function[block].insts) {
                let first_new = self.b.function[hammock.head].insts.len();
                self.replacements.apply_to(self.b.function, inst);
                self.b.origin = self.b.function[inst].origin;
                self.predicate(inst, runs, &mut emitted);
                self.update_ranges(first_new);
            }
            self.b.origin = origin;
            self.depart(block, runs, &emitted, &mut arrivals);
        }
        let results = self.choose(&arrivals[&hammock.join]);
        for Deferred { stream, records } in self.deferred.drain(..) {
            for (args, origin) in records {
                self.b.function.append(hammock.head, Op::Emit(stream), Type::NONE, &args, origin);
            }
        }
        self.b.jump(hammock.join, &results);
    }

    /// No code stands between the assignments that end an arm and the join, whose own markers say what came of them.
    fn drop_last_markers(&mut self, arm: Block) {
        let Function { blocks, values, .. } = &mut *self.b.function;
        let is_of_state = |inst: Value| matches!(values[inst].op, Op::Bind(cell) if self.regions[cell.region].kind == RegionKind::State);
        let code = blocks[arm].insts.iter().rposition(|&inst| !values[inst].is_marker()).map_or(0, |last| last + 1);
        blocks[arm].insts.extract_if(code.., |inst| is_of_state(*inst)).for_each(drop);
    }

    /// What was proved of moved instructions may have rested on the branch.
    fn update_ranges(&mut self, first: usize) {
        if let Some(ranges) = &mut self.ranges {
            self.b.function[self.b.block].insts[first..].iter().for_each(|&inst| ranges.update(self.b.function, inst));
        }
    }

    /// Notes at each successor of a block on what condition, and with what, the block comes there.
    fn depart(&mut self, block: Block, runs: Value, emitted: &[usize], arrivals: &mut FxHashMap<Block, Vec<Arrival>>) {
        let mut terminator = self.b.function[block].terminator.clone();
        terminator.map_values(|value| self.replacements.get(value));
        for (side, edge) in terminator.edges().iter().enumerate() {
            let is_taken = match terminator {
                Terminator::Branch { condition, .. } => {
                    let holds = if side == 0 { condition } else { self.b.not(condition) };
                    self.b.binary(And, holds, runs)
                }
                _ => runs,
            };
            arrivals.entry(edge.target).or_default().push(Arrival {
                is_taken,
                args: edge.args.clone(),
                emitted: emitted.to_vec(),
            });
        }
    }

    /// The arguments of whichever way was taken.
    fn choose(&mut self, ways: &[Arrival]) -> Args {
        let (last, others) = ways.split_last().expect("a block has a way in");
        let choose = |(position, &otherwise): (usize, &Value)| {
            others
                .iter()
                .rev()
                .fold(otherwise, |otherwise, way| self.b.select(way.is_taken, way.args[position], otherwise))
        };
        last.args.iter().enumerate().map(choose).collect()
    }

    /// Appends an instruction in a form that neither faults nor changes anything unless `runs` holds.
    fn predicate(&mut self, inst: Value, runs: Value, emitted: &mut Vec<usize>) {
        let Inst { op, ty, mut args, .. } = self.b.function[inst].clone();
        let b = &mut self.b;
        let mut neutralise = |b: &mut Builder, position: usize, harmless| {
            let harmless = b.constant(b.ty(args[position]), harmless);
            args[position] = b.select(runs, args[position], harmless);
        };
        match op {
            Op::Binary(op @ (Add | Sub | Mul)) if ty.scalar.is_integer() => {
                // The operand that changes state is better left alone, so that the result needs no select.
                let [x, y] = [0, 1].map(|position| b.function[b.function[inst].args[position]].op);
                let position = if op != Sub && y == Op::Param && x != Op::Param { 0 } else { 1 };
                // A product that is only a term had better be zero.
                let is_term = op == Mul && x != Op::Param && y != Op::Param;
                neutralise(b, position, identity(op, ty.scalar).filter(|_| !is_term).unwrap_or(0));
            }
            Op::Binary(Quotient | Remainder) => {
                let divisor = b.function.as_integer(b.function[inst].args[1]);
                if divisor.is_none_or(|divisor| matches!(divisor, 0 | -1)) {
                    neutralise(b, 1, 1);
                }
            }
            Op::Within(length) => {
                let index = self.ranges.as_ref().map(|ranges| ranges.of(b.function, b.function[inst].args[0]));
                if !index.is_some_and(|index| index.is_within(Interval::new(0, length - 1))) {
                    neutralise(b, 0, 0);
                }
            }
            Op::Index(_) => neutralise(b, 0, 0),
            Op::Guard(_) => neutralise(b, 0, 1),
            Op::Store(address) => {
                let old = b.load(b.ty(args[0]), address, args.get(1).copied());
                args[0] = b.select(runs, args[0], old);
            }
            Op::Bind(_) => args.clear(),
            Op::Emit(stream) => {
                args[0] = b.binary(And, args[0], runs);
                return self.defer(stream, args, emitted);
            }
            _ => {}
        }
        b.function[inst].args = args;
        // An index stays an instruction even where it turns out constant, as accesses need it to be.
        if matches!(op, Op::Index(_) | Op::Within(_)) {
            return b.keep(inst);
        }
        let value = b.rebuild(inst);
        if value != inst {
            self.replacements.set(inst, value);
        }
    }

    /// Keeps a record for the end of the hammock, in the first place that no way to here has used.
    fn defer(&mut self, stream: RegionId, args: Args, emitted: &mut Vec<usize>) {
        let index = self.deferred.iter().position(|known| known.stream == stream).unwrap_or_else(|| {
            self.deferred.push(Deferred { stream, records: Vec::new() });
            self.deferred.len() - 1
        });
        emitted.resize(self.deferred.len(), 0);
        let records = &mut self.deferred[index].records;
        match records.get_mut(emitted[index]) {
            Some((other, _)) => {
                (1..args.len()).for_each(|field| other[field] = self.b.select(args[0], args[field], other[field]));
                other[0] = self.b.binary(Or, other[0], args[0]);
            }
            None => records.push((args, self.b.origin)),
        }
        emitted[index] += 1;
    }
}
