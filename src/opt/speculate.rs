//! Computes after a join what only one of its edges passes to it, where the others pass nothing defined. That is how the
//! arguments of a conditional message arrive. Freed from the sender's branch they can sink into the handler, and the
//! branch itself is often left with nothing to do.
//!
//! It is rematerialisation in the sense of Briggs, Cooper and Torczon (1992), of values that cannot fault or change.

use index_vec::IndexVec;
use rustc_hash::FxHashMap;

use super::edit::{Replacements, defining_blocks};
use super::manager::{CONTROL_FLOW, Context, Fact, Facts, Pass};
use crate::l0::{Block, Function, Op, RegionKind, Regions, Value};

pub const PASS: Pass =
    Pass { name: "speculate", requires: &[Fact::Cfg, Fact::Dominators], preserves: CONTROL_FLOW, run };

/// The most instructions that are copied for one parameter.
const MAX_SIZE: usize = 12;
/// How many instructions back the arguments of two edges are compared.
const MAX_COMPARED_DEPTH: u32 = 3;

fn run(function: &mut Function, facts: &Facts, context: &mut Context) -> bool {
    let cfg = facts.cfg();
    let (mut homes, mut replacements) = (defining_blocks(function), Replacements::default());
    for &join in cfg.order[1..].iter().filter(|&&block| !cfg.is_loop_header(block)) {
        // A record can be read only where it is known to be there.
        let chooser = facts.dominators().parent(join).and_then(|parent| function[parent].terminator.operands().first());
        if chooser.is_some_and(|&condition| matches!(function[condition].op, Op::HasRecord(_))) {
            continue;
        }
        let (mut copies, mut copied) = (Vec::new(), FxHashMap::default());
        for position in 0..function[join].params.len() {
            let search =
                Search { function, facts, homes: &homes, regions: &context.regions, replacements: &replacements };
            let Some(value) = search.only_argument(join, position) else { continue };
            let mut needed = Vec::new();
            if search.gather(value, join, &mut needed, MAX_SIZE).is_none() {
                continue;
            }
            let copy_of = |value, copied: &FxHashMap<Value, Value>| {
                let value = replacements.get(value);
                copied.get(&value).copied().unwrap_or(value)
            };
            for inst in needed {
                if !copied.contains_key(&inst) {
                    let mut data = function[inst].clone();
                    data.args.iter_mut().for_each(|arg| *arg = copy_of(*arg, &copied));
                    let copy = function.values.push(data);
                    homes.push(Some(join));
                    copies.push(copy);
                    copied.insert(inst, copy);
                }
            }
            let value = copy_of(value, &copied);
            replacements.set(function[join].params[position], value);
        }
        function[join].insts.splice(0..0, copies);
    }
    replacements.apply(function);
    !replacements.is_empty()
}

struct Search<'a> {
    function: &'a Function,
    facts: &'a Facts,
    homes: &'a IndexVec<Value, Option<Block>>,
    regions: &'a Regions,
    replacements: &'a Replacements,
}

impl Search<'_> {
    /// The one value that a parameter gets, apart from undefined ones.
    fn only_argument(&self, join: Block, position: usize) -> Option<Value> {
        let edges = self.facts.cfg().predecessors[join].iter().flat_map(|&from| self.function[from].terminator.edges());
        let passed = edges.filter(|edge| edge.target == join).map(|edge| self.replacements.get(edge.args[position]));
        let mut defined = passed.clone().filter(|&arg| self.function[arg].op != Op::Undefined);
        let Some(first) = defined.next() else { return passed.clone().next() };
        defined.all(|other| self.are_equal(first, other, MAX_COMPARED_DEPTH)).then_some(first)
    }

    fn are_equal(&self, a: Value, b: Value, depth: u32) -> bool {
        let [a, b] = [a, b].map(|value| self.replacements.get(value));
        let (x, y) = (&self.function[a], &self.function[b]);
        let are_alike = || (x.op, x.ty) == (y.op, y.ty) && self.can_run_anywhere(a) && self.can_run_anywhere(b);
        a == b || depth > 0 && are_alike() && x.args.iter().zip(&y.args).all(|(&a, &b)| self.are_equal(a, b, depth - 1))
    }

    /// Adds the instructions that a join needs to compute a value itself, operands first, if it can.
    fn gather(&self, value: Value, join: Block, needed: &mut Vec<Value>, depth: usize) -> Option<()> {
        let is_at_hand = self.homes[value].is_none_or(|home| self.facts.dominators().dominates(home, join));
        if is_at_hand || needed.contains(&value) {
            return Some(());
        }
        if !self.can_run_anywhere(value) {
            return None;
        }
        for &arg in &self.function[value].args {
            self.gather(self.replacements.get(arg), join, needed, depth.checked_sub(1)?)?;
        }
        needed.push(value);
        (needed.len() <= MAX_SIZE).then_some(())
    }

    fn can_run_anywhere(&self, value: Value) -> bool {
        let inst = &self.function[value];
        match inst.op {
            Op::Load(address) => {
                inst.args.is_empty()
                    && matches!(self.regions[address.region].kind, RegionKind::Input | RegionKind::Params)
            }
            Op::Unary(_) | Op::Binary(_) | Op::Compare(_) | Op::Select | Op::Convert | Op::Bitcast => {
                !inst.has_effect() && !inst.has_precondition()
            }
            _ => false,
        }
    }
}
