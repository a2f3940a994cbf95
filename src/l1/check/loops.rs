//! `for`, over a range, an array or an enum. All three become loops that count.

use super::Checker;
use super::classes::Class;
use super::constants::LOOP_BOUND;
use super::context::Meaning;
use super::operands::{Operand, Ty};
use super::types;
use crate::interface::EnumId;
use crate::l1::*;
use crate::scalar::Bits;
use crate::source::Span;
use crate::syntax::ast::{self, Name};

impl Checker<'_> {
    pub(super) fn for_range(
        &mut self,
        name: Name,
        declared: Option<ast::TypeId>,
        bounds: [ast::ExprId; 2],
        body: ast::Block,
    ) -> StatementKind {
        let ((ty, bounds), is_sound) = self.as_constant(LOOP_BOUND, |checker| checker.range(declared, bounds));
        let [start, end]: [Option<Bits>; 2] =
            bounds.map(|bound| Some(is_sound.then(|| self.run_constant(bound))??.bits()));
        let (variable, body) =
            self.scope(|checker| (checker.declare_local(name, ty, Meaning::LoopVariable), checker.block(body)));
        let (start, end) = start.zip(end).unwrap_or_default();
        let turns =
            ty.primitive().map_or(0, |scalar| (scalar.to_integer(end) - scalar.to_integer(start)).max(0) as u64);
        StatementKind::For { variable, start, end, turns, body }
    }

    /// The type of a loop's variable, and its bounds.
    fn range(&mut self, declared: Option<ast::TypeId>, bounds: [ast::ExprId; 2]) -> (TypeId, [ExprId; 2]) {
        let mut bounds = bounds.map(|bound| self.expr(bound));
        let (ty, span) = match declared {
            Some(written) => (self.resolve_type(written), self.ast[written].span),
            None => {
                let (ty, span) =
                    (self.shared_type(&mut bounds, "the bounds of this loop"), bounds[0].span.to(bounds[1].span));
                (self.default_type(Operand { ty, span, ..bounds[0] }), span)
            }
        };
        let ty = self.require(Class::Integer, ty, span, || "a loop's variable".into());
        (ty, bounds.map(|bound| self.coerce(bound, ty, declared.map(|_| span))))
    }

    /// `for x in a { … }` is `let copy = a  for i in 0..len(a) { let x = copy[i]  … }`.
    pub(super) fn for_each(
        &mut self,
        name: Name,
        written: Option<ast::TypeId>,
        all: ast::ExprId,
        body: ast::Block,
    ) -> StatementKind {
        let (declared, span) = (written.map(|written| self.resolve_type(written)), self.ast[all].span);
        let (named, counter) = (self.named(all), self.hidden_local(name.span, TypeId::I64));
        let position = self.push_uncounted(ExprKind::Load(Root::Local(counter).into()), Ty::Typed(TypeId::I64), span);
        let sequence = match self.enum_named(&named) {
            Some(id) => Some(self.nth_member(id, position)),
            None => {
                let array = self.value_of(named, span);
                self.nth_element(array, declared, position)
            }
        };
        let (item, count) = sequence.unwrap_or_else(|| (self.unknown(span), 0));
        let ty = declared.unwrap_or(item.ty.provisional());
        let value = self.coerce(item, ty, written.map(|written| self.ast[written].span));
        let body = self.scope(|checker| {
            let kind = StatementKind::Let(checker.declare_local(name, ty, Meaning::LoopVariable), value);
            let site = checker.counted_site(name.span);
            checker.block_after(Some(Statement { kind, site }), body)
        });
        StatementKind::For { variable: counter, start: 0, end: count.into(), turns: count.into(), body }
    }

    /// The member at a position, and how many there are.
    fn nth_member(&mut self, id: EnumId, position: Operand) -> (Operand, u32) {
        let (ty, span) = (self.program.types.intern(Type::Enum(id)), position.span);
        let count = self.program[id].members.len() as u32;
        if self.program[id].is_numbered {
            let numbers =
                Value::Parts(self.program[id].members.iter().map(|member| Value::Scalar(member.number)).collect());
            let table = self.array_type(ty, (count.into(), None), span);
            let table = self.known(numbers, Ty::Typed(table), span);
            return (self.nth(Root::Temporary(table.id), ty, count, position), count);
        }
        let mut chain = self.open(position);
        self.link(&mut chain, LinkKind::Cast, Ty::Typed(ty), span, span);
        (self.close(&chain), count)
    }

    /// Copies the array, and gives the element at a position of the copy, and how many there are.
    fn nth_element(&mut self, array: Operand, declared: Option<TypeId>, position: Operand) -> Option<(Operand, u32)> {
        let (span, ty) = match (array.ty, declared) {
            (Ty::Array(open), Some(element)) => {
                (array.span, self.array_type(element, self.open_arrays[open].extent, array.span))
            }
            _ => (array.span, self.default_type(array)),
        };
        let Type::Array { element, length, .. } = self.program[ty] else { return self.no_sequence(ty, span) };
        let (value, copy) = (self.coerce(array, ty, None), self.hidden_local(span, ty));
        self.program
            .statements
            .push(Statement { kind: StatementKind::Let(copy, value), site: Site { span, number: 0 } });
        Some((self.nth(Root::Local(copy), element, length, position), length))
    }

    fn nth(&mut self, root: Root, element: TypeId, length: u32, position: Operand) -> Operand {
        let index = Index { value: position.id, length, site: self.counted_site(position.span) };
        let place = Place { root, projections: self.program.projections.collect([Projection::Index(index)]) };
        self.push_uncounted(ExprKind::Load(place), Ty::Typed(element), position.span)
    }

    #[cold]
    fn no_sequence<T>(&mut self, ty: TypeId, span: Span) -> Option<T> {
        let text = self.text(span);
        let help = match self.program[ty] {
            Type::Error => return None,
            Type::Text(_) => Some(format!("go through its bytes with `for i in 0..len({text})`")),
            _ => Class::Integer.admits(&self.program.types, ty).then(|| format!("to count, write `0..{text}`")),
        };
        let message = format!("`for` goes through a range, an array or an enum, not `{}`", self.program.type_name(ty));
        self.fail(types::error(span, message).maybe_help(help))
    }
}
