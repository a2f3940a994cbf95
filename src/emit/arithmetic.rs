//! Operators and casts on scalars, with those that L0 has no operation for.

use super::Emitter;
use super::location::Subscript;
use crate::interface::EnumId;
use crate::l0::{Op, Value};
use crate::l1::{ExprId, Link, LinkKind, Operation, Site, Type, TypeId};
use crate::scalar::BinaryOp::{self, Add, AddWrap, And, Max, Min, MulHigh, MulWrap, Or, Rem, Shr, Sub, SubWrap, Xor};
use crate::scalar::Comparison::{Eq, Ge, Gt, Le, Lt, Ne};
use crate::scalar::{Bits, Fault, Scalar};

/// An enum whose numbers have more gaps than this is searched in a table.
const MAX_RUNS: usize = 8;

impl Emitter<'_> {
    pub(super) fn chain(&mut self, first: ExprId, links: &[Link]) -> Value {
        let (mut value, mut from) = (self.expression(first), self.program[first].ty);
        for link in links {
            value = match link.kind {
                LinkKind::Binary(operation, right) => {
                    let right = self.expression(right);
                    self.operate(operation, value, right, link.site)
                }
                _ => self.cast(value, from, link),
            };
            from = link.ty;
        }
        value
    }

    pub(super) fn at_operator(&mut self, site: Site, can_fault: bool) {
        if can_fault { self.origins.at(site) } else { self.origins.near(site) }
    }

    pub(super) fn operate(&mut self, operation: Operation, left: Value, right: Value, site: Site) -> Value {
        let ty = self.graph.scalar_of(left);
        match operation {
            Operation::Plain(op) => {
                self.at_operator(site, op.is_checked(ty));
                self.binary(op, left, right)
            }
            Operation::Saturating(op) => {
                self.origins.near(site);
                if matches!(op, Add | Sub) {
                    self.saturating_sum(op, left, right)
                } else {
                    self.saturating_product(left, right)
                }
            }
            Operation::Modulo => {
                self.origins.at(site);
                let is_positive = self.compare_with(Gt, right, 0);
                self.perform(Op::Guard(Fault::Divide), &[is_positive]);
                let remainder = self.binary(Rem, left, right);
                let (is_negative, raised) =
                    (self.compare_with(Lt, remainder, 0), self.binary(AddWrap, remainder, right));
                self.select(is_negative, raised, remainder)
            }
        }
    }

    /// Clamps the left side to where the result is exact. With a constant on the right, that is one `min` or `max`.
    fn saturating_sum(&mut self, op: BinaryOp, left: Value, right: Value) -> Value {
        let ty = self.graph.scalar_of(left);
        let (exact, inverse) = if op == Add { (AddWrap, SubWrap) } else { (SubWrap, AddWrap) };
        let [positive, negative] = match ty.is_signed() {
            true => [Max, Min].map(|part| Some(self.binary_with(part, right, 0))),
            false => [Some(right), None],
        };
        let (rise, fall) = if op == Add { (positive, negative) } else { (negative, positive) };
        let mut clamped = left;
        for (movement, end, clamp) in [(rise, ty.greatest(), Min), (fall, ty.least(), Max)] {
            let Some(movement) = movement else { continue };
            let end = self.graph.constant(ty, end as Bits);
            let bound = self.binary(inverse, end, movement);
            clamped = self.binary(clamp, clamped, bound);
        }
        self.binary(exact, clamped, right)
    }

    fn saturating_product(&mut self, left: Value, right: Value) -> Value {
        let ty = self.graph.scalar_of(left);
        if ty.size() < 8 {
            let wide = Scalar::integer((2 * ty.size()).max(4), ty.is_signed());
            let [left, right] = [left, right].map(|side| self.wrap(side, wide));
            let product = self.binary(MulWrap, left, right);
            return self.saturate_integer(product, ty);
        }
        let [low, high] = [MulWrap, MulHigh].map(|half| self.binary(half, left, right));
        let [low_sign, high_sign] = [low, high].map(|half| match ty.is_signed() {
            true => self.binary_with(Shr, half, 63),
            false => self.graph.constant(ty, 0),
        });
        let (overflows, end) =
            (self.compare(Ne, high, low_sign), self.binary_with(Xor, high_sign, ty.greatest() as Bits));
        self.select(overflows, end, low)
    }

    fn cast(&mut self, value: Value, from: TypeId, link: &Link) -> Value {
        let (source, to) = (self.program.scalar(from), self.program.scalar(link.ty));
        self.origins.at(link.site);
        let value = match link.kind {
            _ if source == to => value,
            LinkKind::Saturate if source.is_float() => self.saturate_float(value, to),
            LinkKind::Saturate => self.saturate_integer(value, to),
            LinkKind::Wrap => self.wrap(value, to),
            _ => self.compute(Op::Cast, to, &[value]),
        };
        if let Type::Enum(id) = self.program[link.ty]
            && from != link.ty
            && let Some(is_member) = self.is_member(value, id)
        {
            self.perform(Op::Guard(Fault::Cast), &[is_member]);
        }
        value
    }

    /// `as%`
    pub(super) fn wrap(&mut self, value: Value, to: Scalar) -> Value {
        if self.graph.scalar_of(value) == to { value } else { self.compute(Op::Convert, to, &[value]) }
    }

    fn saturate_integer(&mut self, mut value: Value, to: Scalar) -> Value {
        let from = self.graph.scalar_of(value);
        for (own, end, clamp) in [(from.greatest(), to.greatest(), Min), (from.least(), to.least(), Max)] {
            if !to.holds(own) {
                value = self.binary_with(clamp, value, end as Bits);
            }
        }
        self.wrap(value, to)
    }

    /// A NaN passes the clamp, and faults in the cast.
    fn saturate_float(&mut self, value: Value, to: Scalar) -> Value {
        let from = self.graph.scalar_of(value);
        let nearest = from.nearest(to.greatest() as f64);
        let is_exact = from.to_float(nearest) as i128 == to.greatest();
        let raised = self.binary_with(Max, value, from.nearest(to.least() as f64));
        let clamped = self.binary_with(Min, raised, if is_exact { nearest } else { nearest - 1 });
        let integer = self.compute(Op::Cast, to, &[clamped]);
        if is_exact {
            return integer;
        }
        let (is_beyond, greatest) =
            (self.compare_with(Ge, value, nearest), self.graph.constant(to, to.greatest() as Bits));
        self.select(is_beyond, greatest, integer)
    }

    /// Whether an integer of the enum's type numbers a member, unless all do.
    pub(super) fn is_member(&mut self, number: Value, id: EnumId) -> Option<Value> {
        let ty = self.program[id].scalar;
        let mut numbers: Vec<i128> =
            self.program[id].members.iter().map(|member| ty.to_integer(member.number)).collect();
        numbers.sort_unstable();
        let runs = numbers.chunk_by(|a, b| a + 1 == *b).map(|run| [run[0] as Bits, run[run.len() - 1] as Bits]);
        match runs.clone().count() {
            _ if numbers.len() as i128 > ty.greatest() - ty.least() => None,
            ..=MAX_RUNS => {
                let tests: Vec<Value> = runs.map(|run| self.is_within(number, run)).collect();
                self.any(tests)
            }
            _ => Some(self.search(number, id, &numbers)),
        }
    }

    /// A binary search without branches.
    fn search(&mut self, number: Value, id: EnumId, sorted: &[i128]) -> Value {
        let (ty, count) = (self.program[id].scalar, sorted.len() as u32);
        let table = self.memory.table(&self.program[id].declaration.name, ty, sorted);
        let entry = |this: &mut Self, index: Value| {
            let index = this.compute(Op::Index(count), Scalar::U64, &[index]);
            this.load(&table.clone().element(Subscript { index, count, stride: ty.size() }), ty)
        };
        let (mut first, mut length) = (self.graph.constant(Scalar::U64, 0), u64::from(count));
        while length > 1 {
            let middle = self.binary_with(AddWrap, first, length / 2);
            let pivot = entry(self, middle);
            let is_later = self.compare(Ge, number, pivot);
            (first, length) = (self.select(is_later, middle, first), length - length / 2);
        }
        let found = entry(self, first);
        self.compare(Eq, found, number)
    }

    /// Whether an integer or bool lies between two bounds, both included.
    pub(super) fn is_within(&mut self, value: Value, [first, last]: [Bits; 2]) -> Value {
        let ty = self.graph.scalar_of(value);
        match [ty.to_integer(first) == ty.least(), ty.to_integer(last) == ty.greatest()] {
            [true, true] => self.graph.constant(Scalar::Bool, 1),
            [true, false] if ty.is_integer() && first != last => self.compare_with(Lt, value, last.wrapping_add(1)),
            _ if first == last => self.compare_with(Eq, value, first),
            [_, true] => self.compare_with(Ge, value, first),
            _ => {
                let (is_above, is_below) = (self.compare_with(Ge, value, first), self.compare_with(Le, value, last));
                self.binary(And, is_above, is_below)
            }
        }
    }

    pub(super) fn any(&mut self, conditions: Vec<Value>) -> Option<Value> {
        conditions.into_iter().reduce(|so_far, next| self.binary(Or, so_far, next))
    }
}
