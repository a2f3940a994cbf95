//! Expressions and calls.

use super::{Cause, Evaluator, Outcome, at, stop};
use crate::l1::stack::with_room;
use crate::l1::*;
use crate::scalar::{self, Bits, Comparison, Fault, Scalar};
use crate::source::Span;

impl Operation {
    /// `ty` is the type of `left`.
    pub fn apply(self, ty: Scalar, left: Bits, right: Bits) -> Result<Bits, Fault> {
        match self {
            Operation::Plain(op) => scalar::binary(op, ty, left, right),
            Operation::Saturating(op) => Ok(scalar::saturating(op, ty, left, right)),
            Operation::Modulo => scalar::modulo(left, right),
        }
    }
}

/// Applies a link that is a cast to a value of type `from`.
pub fn apply_cast(program: &Program, link: &Link, from: TypeId, value: Bits) -> Result<Bits, Fault> {
    let (from, to) = (program.scalar(from), program.scalar(link.ty));
    match (link.kind, program[link.ty]) {
        (LinkKind::Wrap, _) => Ok(scalar::convert(from, to, value)),
        (LinkKind::Saturate, _) => scalar::saturating_cast(from, to, value),
        (_, Type::Enum(id)) => Ok(program[id].member(scalar::cast(from, to, value)?).ok_or(Fault::Cast)?.number),
        _ => scalar::cast(from, to, value),
    }
}

impl Evaluator {
    pub(super) fn bits(&mut self, program: &Program, id: ExprId) -> Outcome<Bits> {
        Ok(self.value(program, id)?.bits())
    }

    #[inline]
    pub(super) fn value(&mut self, program: &Program, id: ExprId) -> Outcome<Value> {
        match program[id].kind {
            ExprKind::Const(bits, _) => Ok(Value::Scalar(bits)),
            ExprKind::Load(Place { root, projections }) if projections.is_empty() && matches!(root, Root::Local(_)) => {
                Ok(self.load(program, root, &[]))
            }
            _ => with_room(|| self.compound(program, &program[id])),
        }
    }

    fn compound(&mut self, program: &Program, expr: &Expr) -> Outcome<Value> {
        let span = expr.site.span;
        Ok(match expr.kind {
            ExprKind::Const(bits, _) => Value::Scalar(bits),
            ExprKind::Value(value) => program[value].clone(),
            ExprKind::Load(place) => {
                let location = self.locate(program, place)?;
                self.read(program, place.root, location)
            }
            ExprKind::Step => Value::Scalar(self.world.step),
            ExprKind::Unary(op, operand) => {
                self.spend(1, span)?;
                let value = self.bits(program, operand)?;
                Value::Scalar(at(span, scalar::unary(op, program.scalar(program[operand].ty), value))?)
            }
            ExprKind::Chain(first, links) => Value::Scalar(self.chain(program, first, &program[links])?),
            ExprKind::Compare(comparison, left, right) => {
                self.spend(1, span)?;
                let (a, b) = (self.bits(program, left)?, self.bits(program, right)?);
                Value::Scalar(scalar::compare(comparison, program.scalar(program[left].ty), a, b).into())
            }
            ExprKind::Equal(comparison, left, right) => {
                let (a, b) = (self.whole(program, left)?, self.value(program, right)?);
                let is_equal = program.types.equal(program[left].ty, &a, &b);
                [a, b].into_iter().for_each(|operand| self.storage.release(operand));
                Value::Scalar((is_equal == (comparison == Comparison::Eq)).into())
            }
            ExprKind::All(operands) => Value::Scalar(self.short_circuit(program, &program[operands], 0)?),
            ExprKind::Any(operands) => Value::Scalar(self.short_circuit(program, &program[operands], 1)?),
            ExprKind::If(choices, otherwise) => {
                let choices = program[choices].iter().map(|choice| (choice.condition, choice.value));
                let chosen = self.first_that_holds(program, choices)?;
                self.value(program, chosen.unwrap_or(otherwise))?
            }
            ExprKind::Match(subject, cases, otherwise) => {
                let chosen = self.first_that_fits(program, subject, &program[cases])?;
                self.value(program, chosen.unwrap_or(otherwise))?
            }
            ExprKind::Unwrap(local, optional) => {
                let optional = self.value(program, optional)?;
                let content = optional.content();
                self.storage.release(optional);
                Value::Scalar(content.map(|content| self.storage.bind(local, content)).is_some().into())
            }
            ExprKind::Some(content) => {
                self.storage.claim(2, span)?;
                Value::some(self.value(program, content)?)
            }
            ExprKind::Aggregate(parts) => {
                self.storage.claim(parts.len() as u64, span)?;
                Value::Parts(self.arguments(program, parts, span)?.into())
            }
            ExprKind::Repeat(element) => {
                self.spend(1, span)?;
                Value::repeat(self.value(program, element)?)
            }
            ExprKind::Resize(text) => {
                let text = self.value(program, text)?;
                let fits = text.text().len() <= program.types.part_count(expr.ty) as usize;
                at(span, fits.then_some(text).ok_or(Fault::Cast))?
            }
            ExprKind::Hash(operand) => {
                let value = self.whole(program, operand)?;
                let hash = program.types.hash(program[operand].ty, &value);
                self.storage.release(value);
                Value::Scalar(hash)
            }
            ExprKind::Call(routine, arguments) => {
                let arguments = self.arguments(program, arguments, span)?;
                self.call(program, routine, arguments, span)?
            }
            ExprKind::CallMethod(method, receiver, arguments) => {
                self.method(program, method, receiver, arguments, span)?
            }
            ExprKind::CallExtern(function, arguments) => {
                let arguments = self.arguments(program, arguments, span)?;
                let result = self.world.host.and_then(|host| host(program, function, &arguments));
                result.map_or_else(|| stop(Cause::Unsupported, span), |bits| Ok(Value::Scalar(bits)))?
            }
            ExprKind::Pending(_) => return stop(Cause::Unsupported, span),
        })
    }

    /// The value of an operand whose every part is about to be visited.
    fn whole(&mut self, program: &Program, id: ExprId) -> Outcome<Value> {
        self.spend_on_parts(program.types.layout(program[id].ty).size, program[id].site.span)?;
        self.value(program, id)
    }

    fn chain(&mut self, program: &Program, first: ExprId, links: &[Link]) -> Outcome<Bits> {
        let (mut value, mut ty) = (self.bits(program, first)?, program[first].ty);
        for link in links {
            self.spend(1, link.site.span)?;
            let result = match link.kind {
                LinkKind::Binary(op, right) => op.apply(program.scalar(ty), value, self.bits(program, right)?),
                _ => {
                    if let Type::Enum(id) = program[link.ty]
                        && program[id].is_numbered
                    {
                        self.spend_on_parts(program[id].members.len() as u64, link.site.span)?;
                    }
                    apply_cast(program, link, ty, value)
                }
            };
            (value, ty) = (at(link.site.span, result)?, link.ty);
        }
        Ok(value)
    }

    fn short_circuit(&mut self, program: &Program, operands: &[ExprId], decisive: Bits) -> Outcome<Bits> {
        for (index, &operand) in operands.iter().enumerate() {
            self.spend((index > 0).into(), program[operand].site.span)?;
            if self.bits(program, operand)? == decisive {
                return Ok(decisive);
            }
        }
        Ok(1 - decisive)
    }

    pub(super) fn first_that_holds<T>(
        &mut self,
        program: &Program,
        branches: impl Iterator<Item = (ExprId, T)>,
    ) -> Outcome<Option<T>> {
        for (index, (condition, branch)) in branches.enumerate() {
            self.spend((index > 0).into(), program[condition].site.span)?;
            if self.bits(program, condition)? != 0 {
                return Ok(Some(branch));
            }
        }
        Ok(None)
    }

    pub(super) fn first_that_fits<T: Copy>(
        &mut self,
        program: &Program,
        subject: ExprId,
        cases: &[Case<T>],
    ) -> Outcome<Option<T>> {
        let value = self.value(program, subject)?;
        let number = |bits| program.scalar(program[subject].ty).to_integer(bits);
        let mut tried = 0;
        let found = cases.iter().find(|case| {
            tried += case.patterns.len().max(1) as u64;
            program[case.patterns].iter().any(|&pattern| match pattern {
                Pattern::Range(least, greatest) => (number(least)..=number(greatest)).contains(&number(value.bits())),
                Pattern::Text(text) => program[text].text() == value.text(),
            })
        });
        self.spend_on_parts(tried, program[subject].site.span)?;
        Ok(found.map(|case| case.body))
    }

    fn call(&mut self, program: &Program, routine: RoutineId, arguments: Vec<Value>, span: Span) -> Outcome<Value> {
        self.spend(1, span)?;
        self.run(program, routine, arguments).map_err(|mut stop| {
            stop.calls.push(span);
            stop
        })
    }

    /// A method sees nothing but its receiver, so a `mut fn` can take that out of its place while it runs.
    fn method(
        &mut self,
        program: &Program,
        method: RoutineId,
        place: Place,
        arguments: List<Argument>,
        span: Span,
    ) -> Outcome<Value> {
        let (temporary, path) = self.locate(program, place)?;
        let arguments = self.arguments(program, arguments, span)?;
        let is_mut = matches!(program[method].kind, RoutineKind::Method { is_mut: true, .. });
        let receiver = match is_mut {
            true => self.replace(program, place.root, &path, Value::Zero, span)?,
            false => self.read(program, place.root, (temporary, path.clone())),
        };
        self.storage.receivers.push(receiver);
        let result = self.call(program, method, arguments, span);
        let receiver = self.storage.receivers.pop().expect("it was just pushed");
        match is_mut {
            true => self.store(program, place.root, &path, receiver, span)?,
            false => self.storage.release(receiver),
        }
        result
    }
}
