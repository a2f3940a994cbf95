//! The reverse of if-conversion, as in LLVM's `SelectOptimize`: where a group of selects nearly always changes nothing,
//! one test goes round them, and they move to a cold block.
//!
//! The source writes these without a branch, and vectors need them so. Hence this waits until the vectorisers are done.

use index_vec::{IndexVec, index_vec};
use rustc_hash::{FxHashMap, FxHashSet};

use super::edit::{Builder, Replacements};
use super::manager::{Context, Fact, Facts, Pass};
use crate::l0::{Args, Bias, Function, Inst, Op, Role, Value};
use crate::scalar::BinaryOp::{self, *};
use crate::scalar::Comparison;

pub const PASS: Pass = Pass { name: "unselect", requires: &[Fact::Cfg], preserves: &[], run };

/// A clamp to at least this on either side of zero that ends where some number of bits do guards against overflow, and
/// seldom acts. Any other is part of the job.
const MIN_GUARD_BAND: i128 = 1000;
/// A tree of fewer minima and maxima spends less on NaNs than the test would, and a larger one is cut.
const MIN_EXTREMES: usize = 2;
const MAX_EXTREMES: usize = 64;
/// The fewest operands in memory for which a row is worth turning round.
const MIN_ROW: usize = 4;
/// The most instructions from the end of one row to that of another from the same loop.
const MAX_GAP: usize = 12;

/// Instructions of which the last can mostly be had more cheaply.
enum Group {
    /// The minimum and maximum that keep an integer within `-limit..=limit`, or about that.
    Clamp { value: Value, low: Value, high: Value },
    /// Minima and maxima of floats that each pass a NaN on, operands first.
    Extremes(Vec<Extreme>),
}

impl Group {
    fn tree(&self) -> Option<&[Extreme]> {
        if let Group::Extremes(tree) = self { Some(tree) } else { None }
    }
}

/// `select(right != right, right, op(left, right))`, which is how `expand` writes `min` and `max`.
#[derive(Clone, Copy)]
struct Extreme {
    result: Value,
    op: BinaryOp,
    left: Value,
    right: Value,
}

fn run(function: &mut Function, facts: &Facts, _: &mut Context) -> bool {
    if !matches!(function.role, Role::Run | Role::Helper(_)) {
        return false;
    }
    let groups = groups(function);
    if groups.is_empty() {
        return false;
    }
    let (mut replacements, b) = (Replacements::default(), &mut Builder::new(function));
    for &block in &facts.cfg().order {
        if !b.function[block].insts.iter().any(|inst| groups.contains_key(inst)) {
            continue;
        }
        let (terminator, origin) = (b.function[block].terminator.take(), b.function[block].origin);
        b.block = block;
        // The loads since the last write.
        let mut fresh = FxHashSet::default();
        // A row that waits for its partner, and the markers that wait with it.
        let (mut roots, mut markers) = (Args::new(), Vec::new());
        let insts = std::mem::take(&mut b.function[block].insts);
        for (position, &inst) in insts.iter().enumerate() {
            b.origin = b.function[inst].origin;
            match b.function[inst].op {
                Op::Load(_) => _ = fresh.insert(inst),
                Op::Store(_) | Op::Fill(..) | Op::Call(_) | Op::CallExtern(_) => fresh.clear(),
                _ => {}
            }
            match groups.get(&inst) {
                Some(&Group::Clamp { value, low, high }) => replacements.set(inst, clamp(b, value, low, high)),
                Some(_) if roots.is_empty() && has_partner(b.function, &groups, inst, &insts[position + 1..]) => {
                    roots.push(inst)
                }
                Some(Group::Extremes(_)) => {
                    roots.push(inst);
                    let trees: Vec<_> = roots.iter().filter_map(|root| groups[root].tree()).collect();
                    roots
                        .drain(..)
                        .zip(extremes(b, &trees, &fresh))
                        .for_each(|(root, new)| replacements.set(root, new));
                    markers.drain(..).for_each(|marker| b.keep(marker));
                }
                None if !roots.is_empty() && b.function[inst].is_marker() => markers.push(inst),
                None => b.keep(inst),
            }
        }
        b.origin = origin;
        b.terminate(terminator);
    }
    replacements.apply(function);
    true
}

/// Whether a row can wait for another that ends right after it, as the top and the bottom of a window do. Side by side
/// they overlap, and share their test.
fn has_partner(function: &Function, groups: &FxHashMap<Value, Group>, root: Value, later: &[Value]) -> bool {
    let ends_row = |inst: Value| {
        groups[&inst].tree().is_some_and(|tree| is_row(function, tree)) && function[inst].ty == function[root].ty
    };
    let code = later.iter().copied().take(MAX_GAP).filter(|&inst| !function[inst].is_marker());
    let mut passable = code.take_while(|&inst| !function[inst].has_effect() && !function[inst].args.contains(&root));
    ends_row(root) && passable.find(|inst| groups.contains_key(inst)).is_some_and(ends_row)
}

/// Whether each extreme of a tree takes the one before and a new operand, as a loop over an array does.
fn is_row(function: &Function, tree: &[Extreme]) -> bool {
    let goes_on = |[before, next]: &[Extreme; 2]| {
        next.left == before.result && next.right != before.result && next.op == before.op
    };
    tree.iter().filter(|extreme| function[extreme.right].is_load()).count() >= MIN_ROW
        && tree.array_windows().all(goes_on)
}

/// The groups, by their last instructions.
fn groups(function: &Function) -> FxHashMap<Value, Group> {
    let scalars = || function.insts().filter(|&inst| function[inst].ty.lanes == 1);
    let mut groups: FxHashMap<_, _> = scalars().filter_map(|inst| Some((inst, as_clamp(function, inst)?))).collect();
    let all: Vec<Extreme> = scalars().filter_map(|inst| as_extreme(function, inst)).collect();
    if all.len() < MIN_EXTREMES {
        return groups;
    }
    // How often each value is used, less the uses by an extreme: once on its left, or four times on its right.
    let mut other_uses: IndexVec<Value, i32> = index_vec![0; function.values.len()];
    let insts = function.insts().filter(|&inst| !function[inst].is_marker());
    let passed = function.blocks.iter().flat_map(|block| block.terminator.values());
    insts.flat_map(|inst| function[inst].args.iter().copied()).chain(passed).for_each(|used| other_uses[used] += 1);
    for extreme in &all {
        other_uses[extreme.left] -= 1;
        other_uses[extreme.right] -= 4;
    }
    for root in all.iter().filter(|root| other_uses[root.result] > 0) {
        let mut tree = Vec::new();
        grow(function, *root, &other_uses, &mut tree, MAX_EXTREMES);
        if tree.len() >= MIN_EXTREMES {
            groups.insert(root.result, Group::Extremes(tree));
        }
    }
    groups
}

/// Adds an extreme to a tree, after those that only extremes use.
fn grow(
    function: &Function,
    extreme: Extreme,
    other_uses: &IndexVec<Value, i32>,
    tree: &mut Vec<Extreme>,
    depth: usize,
) {
    for operand in [extreme.left, extreme.right] {
        let is_new = tree.iter().all(|known| known.result != operand);
        if let Some(inner) = as_extreme(function, operand)
            && other_uses[operand] <= 0
            && is_new
            && depth > 0
            && tree.len() < MAX_EXTREMES
        {
            grow(function, inner, other_uses, tree, depth - 1);
        }
    }
    tree.push(extreme);
}

fn as_extreme(function: &Function, result: Value) -> Option<Extreme> {
    let (Op::Select, &[is_nan, right, chosen]) = (function[result].op, &function[result].args[..]) else { return None };
    let (Op::Binary(op @ (Lesser | Greater)), &[left, same]) = (function[chosen].op, &function[chosen].args[..]) else {
        return None;
    };
    let is_whole = same == right && function.as_comparison(is_nan) == Some((Comparison::Ne, right, right));
    is_whole.then_some(Extreme { result, op, left, right })
}

/// Computes a tree, or some rows, without regard to NaNs, and again with it if a sum shows that there may be one. Both
/// ways repeat the `fresh` loads among the operands, so that no register has to hold those.
fn extremes(b: &mut Builder, trees: &[&[Extreme]], fresh: &FxHashSet<Value>) -> Args {
    let mut evidence = NanEvidence::default();
    let plain = match trees {
        [tree] if !is_row(b.function, tree) => Args::from_slice(&[compute(b, tree, fresh, Some(&mut evidence))]),
        _ => rows(b, trees, fresh, &mut evidence),
    };
    let Some(is_suspect) = evidence.is_suspect(b) else { return plain };
    b.when(is_suspect, Bias::Unlikely, &plain, |b| trees.iter().map(|tree| compute(b, tree, fresh, None)).collect())
}

/// Sums that are a NaN if any of their terms is. There are two, so that neither is a longer chain than the extremes are.
#[derive(Default)]
struct NanEvidence([Option<Value>; 2]);

impl NanEvidence {
    fn add(&mut self, b: &mut Builder, term: Value) {
        self.0 = [self.0[1], Some(self.0[0].map_or(term, |sum| b.binary(Add, sum, term)))];
    }

    fn is_suspect(&self, b: &mut Builder) -> Option<Value> {
        let sum = self.0.into_iter().flatten().reduce(|x, y| b.binary(Add, x, y))?;
        Some(b.compare(Comparison::Ne, sum, sum))
    }
}

fn read_again(b: &mut Builder, operand: Value, fresh: &FxHashSet<Value>) -> Value {
    let Inst { op, ty, args, .. } = b.function[operand].clone();
    if fresh.contains(&operand) { b.push(op, ty, &args) } else { operand }
}

/// Computes a tree as it stands. It minds NaNs itself, unless they can be left to some evidence.
fn compute(
    b: &mut Builder,
    tree: &[Extreme],
    fresh: &FxHashSet<Value>,
    mut evidence: Option<&mut NanEvidence>,
) -> Value {
    let mut known = FxHashMap::<Value, Value>::default();
    // A NaN in the leftmost operand reaches the result by itself.
    let leftmost = tree
        .iter()
        .rfold(tree[tree.len() - 1].result, |node, extreme| if extreme.result == node { extreme.left } else { node });
    for &Extreme { result, op, left, right } in tree {
        let [left, right] = [left, right].map(|operand| {
            *known.entry(operand).or_insert_with(|| {
                let term = read_again(b, operand, fresh);
                evidence.iter_mut().filter(|_| operand != leftmost).for_each(|evidence| evidence.add(b, term));
                term
            })
        });
        let chosen = b.binary(op, left, right);
        let is_nan = evidence.is_none().then(|| b.compare(Comparison::Ne, right, right));
        known.insert(result, is_nan.map_or(chosen, |is_nan| b.select(is_nan, right, chosen)));
    }
    known[&tree[tree.len() - 1].result]
}

/// Computes rows side by side. Each goes from the right, which gives the same, since the leftmost of equals wins either
/// way. Each operand is then on the side that an instruction can read from memory, and on which a NaN reaches the result.
fn rows(b: &mut Builder, rows: &[&[Extreme]], fresh: &FxHashSet<Value>, evidence: &mut NanEvidence) -> Args {
    let mut results = Args::new();
    for done in 0..=rows.iter().map(|row| row.len()).max().unwrap_or(0) {
        for (index, row) in rows.iter().enumerate().filter(|(_, row)| done <= row.len()) {
            let operand = row.iter().nth_back(done).map_or(row[0].left, |extreme| extreme.right);
            let left = read_again(b, operand, fresh);
            match results.get_mut(index) {
                Some(chosen) => *chosen = b.binary(row[0].op, left, *chosen),
                None => results.push(left),
            }
            evidence.add(b, results[index]);
        }
    }
    results
}

fn as_clamp(function: &Function, outer: Value) -> Option<Group> {
    let bound = |value: Value| match (function[value].op, &function[value].args[..]) {
        (Op::Binary(op @ (Min | Max)), &[inner, bound]) => Some((op, inner, bound, function.as_integer(bound)?)),
        _ => None,
    };
    let last = bound(outer)?;
    let first = bound(last.1)?;
    let (low, high) = match (first.0, last.0) {
        (Max, Min) => (first, last),
        (Min, Max) => (last, first),
        _ => return None,
    };
    let fills_bits = high.3 & (high.3 + 1) == 0;
    (low.3 <= -MIN_GUARD_BAND && high.3 >= MIN_GUARD_BAND && fills_bits).then_some(Group::Clamp {
        value: first.1,
        low: low.2,
        high: high.2,
    })
}

/// One unsigned comparison tests both bounds.
fn clamp(b: &mut Builder, value: Value, low: Value, high: Value) -> Value {
    let unsigned = b.ty(value).scalar.unsigned();
    let [above_low, span] = [value, high].map(|end| {
        let distance = b.binary(SubWrap, end, low);
        b.convert(distance, unsigned)
    });
    let is_outside = b.compare(Comparison::Gt, above_low, span);
    b.when(is_outside, Bias::Unlikely, &[value], |b| {
        let is_below = b.compare(Comparison::Lt, value, low);
        Args::from_slice(&[b.select(is_below, low, high)])
    })[0]
}
