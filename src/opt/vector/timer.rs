//! Recognises timers: cells that count steps up to a limit and start again, and of which the rest of the step only asks
//! how far they have come. Such a cell needs no lanes, since all those answers follow from which steps restart it.

use index_vec::IndexVec;

use super::flat::FlatStep;
use super::flow::{Dependences, ValueSet, members};
use super::producer::Producer;
use crate::l0::{Function, Op, Type, Value};
use crate::opt::edit::are_opposite;
use crate::scalar::BinaryOp::{Add, AddWrap, And, Min, Or, Xor};
use crate::scalar::UnaryOp;

/// Every combination of truths is tried.
const MAX_CONDITIONS: usize = 8;
/// A narrower count that nothing limits is always within a chunk of overflowing.
const MIN_UNLIMITED_SIZE: u32 = 2;

#[derive(Clone, Debug)]
pub struct Timer {
    /// The values on its cycle that are used off it, and last its value after the step.
    readings: Vec<(Value, Reading)>,
    /// Whether a sum on the cycle has no limit.
    pub can_overflow: bool,
    /// Whether all its conditions are the same in every step.
    pub is_uniform: bool,
}

/// All that a value on a timer's cycle can be.
#[derive(Clone, Copy, Debug, Default)]
pub struct Reading {
    pub restart: Option<i128>,
    /// The limits under which it is the cell, and the cell plus one.
    pub held: Option<i128>,
    pub counted: Option<i128>,
}

/// What a value is for one combination of truths.
#[derive(Clone, Copy)]
enum Term {
    Constant(i128),
    /// `min(cell + offset, limit)`
    Count {
        offset: i128,
        limit: i128,
    },
}

impl Reading {
    /// Fails on a second constant or limit.
    fn add(&mut self, term: Term) -> Option<()> {
        let (known, number) = match term {
            Term::Constant(number) => (&mut self.restart, number),
            Term::Count { offset: 0, limit } => (&mut self.held, limit),
            Term::Count { limit, .. } => (&mut self.counted, limit),
        };
        (*known.get_or_insert(number) == number).then_some(())
    }
}

impl Timer {
    pub fn new(
        flat: &FlatStep,
        flow: &Dependences,
        producers: &IndexVec<Value, Producer>,
        group_of: &IndexVec<Value, Option<usize>>,
        cell: usize,
        cycle: &ValueSet,
    ) -> Option<Timer> {
        let (function, cell) = (&flat.function, flat.cells[cell]);
        let ty = Some(function[cell.before].ty.scalar).filter(|ty| ty.is_integer() && ty.size() <= 4)?;
        let is_fixed = |value: Value| producers[value] == Producer::Invariant;
        let mut readings = Vec::new();
        for member in members(cycle) {
            let mut users = flow.users(member).iter().filter(|&&user| !cycle[user]).peekable();
            readings.extend(users.peek().map(|_| (member, Reading::default())));
            let asks = |&user: &Value| {
                let sides = function.as_comparison(user).filter(|_| group_of[user].is_none());
                sides.is_some_and(|(_, left, right)| is_fixed(left) || is_fixed(right))
            };
            users.all(asks).then_some(())?;
        }
        readings.push((cell.after, Reading::default()));

        let mut trial = Trial { function, before: cell.before, conditions: Vec::new(), truths: 0 };
        members(cycle).try_for_each(|member| trial.find_conditions(member, cycle, &is_fixed))?;
        trial.conditions.sort_by_key(|&condition| is_fixed(condition));
        let varying = trial.conditions.iter().filter(|&&condition| !is_fixed(condition)).count();
        let (mut can_overflow, mut stride) = (false, None);
        for truths in 0..1 << trial.conditions.len() {
            trial.truths = truths;
            for sum in members(cycle).filter(|&member| matches!(function[member].op, Op::Binary(Add | AddWrap))) {
                can_overflow |= matches!(trial.evaluate(sum)?, Term::Count { limit, .. } if limit > ty.greatest());
            }
            readings.iter_mut().try_for_each(|(value, reading)| reading.add(trial.evaluate(*value)?))?;
            // Only what is the same in every step may choose between counting and standing still.
            stride = stride.filter(|_| truths % (1 << varying) != 0);
            if let Term::Count { offset, .. } = trial.evaluate(cell.after)? {
                (*stride.get_or_insert(offset) == offset).then_some(())?;
            }
        }
        let timer = Timer { readings, can_overflow, is_uniform: varying == 0 };
        let (Reading { restart, held, .. }, limit) = (timer.next(), timer.next().counted?.min(ty.greatest()));
        let most_at_restart = if can_overflow { limit.min(ty.greatest() / 2) } else { limit };
        let is_limited = held.is_none_or(|held| held >= limit) && restart.is_none_or(|first| first <= most_at_restart);
        (is_limited && (!can_overflow || ty.size() >= MIN_UNLIMITED_SIZE)).then_some(timer)
    }

    /// The cell after a step.
    pub fn next(&self) -> Reading {
        self.readings[self.readings.len() - 1].1
    }

    pub fn reading(&self, member: Value) -> Reading {
        self.readings.iter().find(|&&(value, _)| value == member).expect("it is used off the cycle").1
    }
}

/// A timer's cycle with a truth for each of its conditions.
struct Trial<'a> {
    function: &'a Function,
    before: Value,
    conditions: Vec<Value>,
    /// A bit for each.
    truths: u32,
}

impl Trial<'_> {
    /// Notes the bools that an operation on the cycle follows. It fails if one is on the cycle, or there are too many.
    fn find_conditions(&mut self, value: Value, cycle: &ValueSet, is_fixed: &impl Fn(Value) -> bool) -> Option<()> {
        let inst = &self.function[value];
        let is_logic = matches!(inst.op, Op::Binary(And | Or | Xor) | Op::Unary(UnaryOp::Not));
        if inst.ty == Type::BOOL && cycle[value] {
            return None;
        }
        if inst.ty == Type::BOOL && (!is_logic || is_fixed(value)) {
            if self.position(value).is_none() {
                self.conditions.push(value);
            }
            return (self.conditions.len() <= MAX_CONDITIONS).then_some(());
        }
        let is_term = matches!(inst.op, Op::Select | Op::Convert | Op::Const(_));
        (cycle[value] || is_term || inst.ty == Type::BOOL).then_some(())?;
        inst.args.iter().filter(|&&arg| !cycle[arg]).try_for_each(|&arg| self.find_conditions(arg, cycle, is_fixed))
    }

    /// That of the condition or of its opposite.
    fn position(&self, condition: Value) -> Option<usize> {
        self.conditions.iter().position(|&known| known == condition || are_opposite(self.function, known, condition))
    }

    fn holds(&self, condition: Value) -> bool {
        if let Some(position) = self.position(condition) {
            return (self.truths >> position & 1 == 1) == (self.conditions[position] == condition);
        }
        let inst = &self.function[condition];
        let part = |position: usize| self.holds(inst.args[position]);
        match inst.op {
            Op::Binary(And) => part(0) && part(1),
            Op::Binary(Or) => part(0) || part(1),
            Op::Binary(_) => part(0) != part(1),
            _ => !part(0),
        }
    }

    fn evaluate(&self, value: Value) -> Option<Term> {
        let (inst, ty) = (&self.function[value], self.function[value].ty.scalar);
        match (inst.op, &inst.args[..]) {
            _ if value == self.before => Some(Term::Count { offset: 0, limit: ty.greatest() }),
            (Op::Const(bits), _) => Some(Term::Constant(ty.to_integer(bits))),
            (Op::Convert, &[flag]) if self.function[flag].ty == Type::BOOL => {
                Some(Term::Constant(self.holds(flag).into()))
            }
            (Op::Select, &[condition, x, y]) => self.evaluate(if self.holds(condition) { x } else { y }),
            (Op::Binary(Min), &[count, bound]) => {
                let bound = self.function.as_integer(bound)?;
                Some(match self.evaluate(count)? {
                    Term::Constant(number) => Term::Constant(number.min(bound)),
                    Term::Count { offset, limit } => Term::Count { offset, limit: limit.min(bound) },
                })
            }
            (Op::Binary(Add | AddWrap), &[x, y]) => match (self.evaluate(x)?, self.evaluate(y)?) {
                (Term::Constant(x), Term::Constant(y)) => ty.holds(x + y).then_some(Term::Constant(x + y)),
                (Term::Count { offset, limit }, Term::Constant(term))
                | (Term::Constant(term), Term::Count { offset, limit }) => (0..=1 - offset)
                    .contains(&term)
                    .then_some(Term::Count { offset: offset + term, limit: limit + term }),
                _ => None,
            },
            _ => None,
        }
    }
}
