//! Expressions, evaluated from left to right.

use super::graph::Label;
use super::names::Outer;
use super::{Binding, Emitter};
use crate::interface::{Element, EnumId, ExternId};
use crate::l0::{Address, Args, Op, Type, Value, VariableKind};
use crate::l1::{Choice, Expr, ExprId, ExprKind, Link, LinkKind, List, Place, RoutineId, Site, Variable};
use crate::scalar::{BinaryOp, Comparison, Fault, Scalar};

/// A scalar in memory whose indices have been checked.
#[derive(Clone, Copy)]
pub struct Access {
    address: Address,
    index: Option<Value>,
}

/// Enough stack for the deepest nesting inside one routine. A chain of calls has no limit of its own.
const ROUTINE_STACK: usize = 8 << 20;

impl Emitter<'_> {
    pub(super) fn expression(&mut self, id: ExprId) -> Value {
        let Expr { ref kind, ty, site } = self.program[id];
        let ty = ty.scalar();
        match *kind {
            ExprKind::Const(bits, name) => {
                if let Some(constant) = name {
                    self.mention(Outer::Constant(constant));
                }
                self.origins.near(site);
                self.literal(ty, bits)
            }
            ExprKind::Load(place) => self.value_of(place, ty, site),
            ExprKind::Step => {
                self.origins.near(site);
                self.steps_done()
            }
            ExprKind::Unary(op, operand) => {
                let operand = self.expression(operand);
                self.at_operator(site, op.is_checked(ty));
                self.compute(Op::Unary(op), ty, &[operand])
            }
            ExprKind::Chain(first, links) => self.chain(first, &self.program[links]),
            ExprKind::Compare(comparison, left, right) => {
                let operands = [self.expression(left), self.expression(right)];
                self.origins.near(site);
                self.compute(Op::Compare(comparison), ty, &operands)
            }
            ExprKind::All(operands) => self.short_circuit(&self.program[operands], false),
            ExprKind::Any(operands) => self.short_circuit(&self.program[operands], true),
            ExprKind::If(choices, otherwise) => self.choice(&self.program[choices], otherwise),
            ExprKind::Call(function, arguments) => self.call(function, arguments, site),
            ExprKind::CallExtern(function, arguments) => self.call_extern(function, arguments, site),
        }
    }

    fn at_operator(&mut self, site: Site, can_fault: bool) {
        if can_fault { self.origins.at(site) } else { self.origins.near(site) }
    }

    pub(super) fn expressions(&mut self, list: List<ExprId>) -> Args {
        self.program[list].iter().map(|&expr| self.expression(expr)).collect()
    }

    fn value_of(&mut self, place: Place, ty: Scalar, site: Site) -> Value {
        if let Variable::Local(local) = place.variable
            && let Some(Binding::Value(value)) = self.locals[local]
        {
            return value;
        }
        let access = self.access(place);
        self.origins.near(site);
        if ty == Scalar::Bool && matches!(place.variable, Variable::Record(..)) {
            // The host's byte may be anything.
            let operands = [self.load(access, Scalar::U8), self.graph.constant(Scalar::U8, 0)];
            return self.compute(Op::Compare(Comparison::Ne), ty, &operands);
        }
        self.load(access, ty)
    }

    fn address(&mut self, variable: Variable) -> Address {
        match variable {
            Variable::Local(local) => match self.locals[local].expect("a local is bound before it is used") {
                Binding::Memory(region) => region.at(0),
                Binding::Value(_) => unreachable!("a parameter is neither assigned nor indexed"),
            },
            Variable::State(field) => {
                self.mention_if_crowded(field);
                self.memory.field(field)
            }
            Variable::Window(_, field) => self.memory.field(field),
            Variable::Record(stream, field) => {
                self.memory.stream(stream).at(self.interface.streams[stream].fields[field as usize].offset)
            }
            Variable::Param(param) => {
                self.mention(Outer::Param(param));
                self.memory.param(&self.interface.params[param.index()])
            }
            Variable::Constant(constant) => {
                self.mention(Outer::Constant(constant));
                self.memory.constant(constant).at(0)
            }
        }
    }

    pub(super) fn access(&mut self, place: Place) -> Access {
        let (indices, ty) = (&self.program[place.indices], Scalar::U64);
        let mut flat = None;
        for index in indices {
            let value = self.expression(index.value);
            self.origins.at(index.site);
            let inner = self.compute(Op::Index(index.length), ty, &[value]);
            flat = Some(flat.map_or(inner, |outer| {
                let length = self.graph.constant(ty, index.length.into());
                let row = self.compute(Op::Binary(BinaryOp::MulWrap), ty, &[outer, length]);
                self.compute(Op::Binary(BinaryOp::AddWrap), ty, &[row, inner])
            }));
        }
        if indices.len() > 1 {
            let length = indices.iter().map(|index| index.length).product();
            flat = Some(self.compute(Op::Within(length), ty, flat.as_slice()));
        }
        Access { address: self.address(place.variable), index: flat }
    }

    pub(super) fn load(&mut self, access: Access, ty: Scalar) -> Value {
        self.compute(Op::Load(access.address), ty, access.index.as_slice())
    }

    pub(super) fn store(&mut self, access: Access, value: Value) {
        match access.index {
            None => self.perform(Op::Store(access.address), &[value]),
            Some(index) => self.perform(Op::Store(access.address), &[value, index]),
        }
    }

    fn chain(&mut self, first: ExprId, links: &[Link]) -> Value {
        let (mut value, mut from) = (self.expression(first), self.program[first].ty);
        for link in links {
            value = match link.kind {
                LinkKind::Binary(op, right) => {
                    let right = self.expression(right);
                    self.at_operator(link.site, op.is_checked(link.ty.scalar()));
                    self.compute(Op::Binary(op), link.ty.scalar(), &[value, right])
                }
                LinkKind::Cast => self.convert(Op::Cast, value, from, link),
                LinkKind::Wrap => self.convert(Op::Convert, value, from, link),
            };
            from = link.ty;
        }
        value
    }

    fn convert(&mut self, op: Op, mut value: Value, from: Element, link: &Link) -> Value {
        self.origins.at(link.site);
        if from.scalar() != link.ty.scalar() {
            value = self.compute(op, link.ty.scalar(), &[value]);
        }
        if let (Element::Scalar(_), Element::Enum(id)) = (from, link.ty) {
            self.check_member(value, id, Fault::Cast);
        }
        value
    }

    /// Faults unless the byte numbers a member.
    pub(super) fn check_member(&mut self, byte: Value, id: EnumId, fault: Fault) {
        let Ok(members) = u8::try_from(self.program[id].members.len()) else { return };
        let members = self.graph.constant(Scalar::U8, members.into());
        let is_member = self.compute(Op::Compare(Comparison::Lt), Scalar::Bool, &[byte, members]);
        self.perform(Op::Guard(fault), &[is_member]);
    }

    /// Stops at the first operand that has the value `decisive`.
    fn short_circuit(&mut self, operands: &[ExprId], decisive: bool) -> Value {
        let (&last, others) = operands.split_last().expect("an operator has operands");
        let (mut join, decided) = (Label::default(), self.graph.constant(Scalar::Bool, decisive.into()));
        for &operand in others {
            let (value, mut next) = (self.expression(operand), Label::default());
            let (stop, go_on) = ((&mut join, Some(decided)), (&mut next, None));
            self.origins.at(self.program[operand].site);
            self.graph.branch(value, if decisive { [stop, go_on] } else { [go_on, stop] }, self.origins.current());
            self.graph.place(next, if decisive { "or" } else { "and" });
        }
        self.last_alternative(last, join)
    }

    fn choice(&mut self, choices: &[Choice], otherwise: ExprId) -> Value {
        let mut join = Label::default();
        for choice in choices {
            let condition = self.expression(choice.condition);
            self.origins.at(choice.site);
            let next = self.only_if(condition, "then");
            let value = self.expression(choice.value);
            self.jump(&mut join, Some(value));
            self.graph.place(next, "else");
        }
        self.last_alternative(otherwise, join)
    }

    fn last_alternative(&mut self, expr: ExprId, join: Label) -> Value {
        let value = self.expression(expr);
        self.join(join, Some(value), "join").expect("every alternative has a value")
    }

    fn call(&mut self, function: RoutineId, arguments: List<ExprId>, site: Site) -> Value {
        let (values, stacks) = (self.expressions(arguments), self.memory.stacks());
        self.origins.at(site);
        if values.is_empty() {
            self.perform(Op::Nop, &[]);
        }
        let parameters = self.program[function].parameters.iter().zip(values).map(|(&parameter, value)| {
            let region = self.allocate(parameter);
            self.perform(Op::Store(region.at(0)), &[value]);
            self.local_variable(parameter, VariableKind::Parameter, region)
        });
        let parameters = parameters.collect();
        let result = stacker::maybe_grow(ROUTINE_STACK, 4 * ROUTINE_STACK, || self.expand(function, parameters));
        let result = result.expect("a `fn` ends in a `return`");
        self.memory.cut_back(stacks);
        self.origins.at(site);
        result
    }

    pub(super) fn call_extern(&mut self, function: ExternId, arguments: List<ExprId>, site: Site) -> Value {
        let arguments = self.expressions(arguments);
        self.calls.insert(function);
        let ty = self.interface.externs[function].result.map_or(Type::NONE, Type::of);
        self.origins.at(site);
        self.graph.append(Op::CallExtern(function), ty, &arguments, self.origins.current())
    }
}
