//! What a name stands for, and then each dot, index and call after it.

use super::names::{self, Definition, Namespace};
use super::operands::{Operand, Ty};
use super::places::{Named, ReadOnly};
use super::reads::not_a_value;
use super::{Checker, types};
use crate::diagnostic::{Check, Diagnostic, listed};
use crate::interface::EnumId;
use crate::l1::*;
use crate::scalar::Scalar;
use crate::source::Span;
use crate::syntax::ast::{self, ItemId, ItemKind, Name, SuffixKind};

pub fn is_value(kind: &ItemKind) -> bool {
    matches!(kind, ItemKind::Const { .. } | ItemKind::Param { .. })
}

fn has_members(kind: &ItemKind) -> bool {
    matches!(kind, ItemKind::Enum { .. } | ItemKind::Stream(_) | ItemKind::Actor(_))
}

impl Checker<'_> {
    pub(super) fn named(&mut self, id: ast::ExprId) -> Named {
        self.path(id, true)
    }

    /// The enum, if that is what a name or path stands for.
    pub(super) fn enum_named(&self, named: &Named) -> Option<EnumId> {
        let &Named::Type(ty, _) = named else { return None };
        if let Type::Enum(id) = self.program[ty] { Some(id) } else { None }
    }

    pub(super) fn load_name(&mut self, name: Name) -> Operand {
        let named = self.name(name, true);
        self.value_of(named, name.span)
    }

    /// `is_read` is false for the target of an assignment, which does not count as a use of a local.
    pub(super) fn path(&mut self, id: ast::ExprId, is_read: bool) -> Named {
        let ast::Expr { kind, span } = self.ast[id];
        match kind {
            ast::ExprKind::Name(symbol) => self.name(Name { symbol, span }, is_read),
            ast::ExprKind::Call(name, arguments) => Named::Value(self.call(name, &self.ast[arguments], span)),
            ast::ExprKind::Parenthesised(inner) => self.path(inner, is_read),
            ast::ExprKind::Postfix(first, suffixes) => {
                let (mut span, suffixes) = (self.ast[first].span, &self.ast[suffixes]);
                let mut named = match (self.ast[first].kind, suffixes[0].kind) {
                    (ast::ExprKind::Name(symbol), SuffixKind::Field(_) | SuffixKind::Call(..)) => {
                        self.name_before_dot(Name { symbol, span }, is_read)
                    }
                    _ => self.path(first, is_read),
                };
                for suffix in suffixes {
                    named = self.suffixed(named, span, suffix);
                    span = span.to(suffix.span);
                }
                named
            }
            _ => Named::Value(self.expr(id)),
        }
    }

    /// The value of names with dots between them, where they were read as a type.
    pub(super) fn value_at(&mut self, path: &[Name], span: Span) -> Operand {
        let first = if path.len() == 1 { self.name(path[0], true) } else { self.name_before_dot(path[0], true) };
        let named = path.windows(2).fold(first, |named, pair| self.member_of(named, span.to(pair[0].span), pair[1]));
        self.value_of(named, span)
    }

    fn suffixed(&mut self, named: Named, span: Span, suffix: &ast::Suffix) -> Named {
        match suffix.kind {
            SuffixKind::Field(name) => self.member_of(named, span, name),
            SuffixKind::Call(name, arguments) => {
                Named::Value(self.call_member(named, span, name, &self.ast[arguments]))
            }
            SuffixKind::Index(index) => {
                let array = self.place_of(named, span);
                self.element(array, span, index, suffix.span).into()
            }
        }
    }

    fn use_variable(&mut self, name: Name, (variable, declared): (Named, Span), is_read: bool) -> Named {
        self.refer(name.span, declared);
        if is_read && self.binding(name.symbol).is_some() {
            self.bindings[name.symbol].iter_mut().for_each(|binding| binding.is_used = true);
        }
        variable
    }

    fn name(&mut self, name: Name, is_read: bool) -> Named {
        if let Some(variable) = self.variable(name) {
            return self.use_variable(name, variable, is_read);
        }
        if let Some((declared, argument)) = self.here.around.generic(name.symbol) {
            self.refer(name.span, declared.span);
            return match argument {
                GenericArgument::Number(number) => Named::Value(self.count(number, name.span)),
                GenericArgument::Type(TypeId::ERROR) => Named::Error,
                GenericArgument::Type(ty) => Named::Type(ty, name),
            };
        }
        if &*self.ast[name.symbol] == "none" && self.peek_item(name.symbol, is_value).is_none() {
            return Named::Value(self.known(Value::Zero, Ty::None(None), name.span));
        }
        match self.use_definition(name) {
            Some(Definition::Item(item)) => self.item_named(item, name),
            _ => self.fail_unless_broken(name, self.no_value(name)).unwrap_or(Named::Error),
        }
    }

    /// A variable of a struct type comes first here, then an item, and then any other variable.
    fn name_before_dot(&mut self, name: Name, is_read: bool) -> Named {
        let is_item = match self.definition(name.symbol) {
            Some(Definition::Item(item)) => has_members(&self.ast[item].kind) || is_value(&self.ast[item].kind),
            definition => definition.is_some(),
        };
        let is_type = names::scalar_named(name.symbol).is_some() || self.here.around.generic(name.symbol).is_some();
        if let Some(variable) = self.variable(name)
            && (!is_item && !is_type
                || matches!(&variable.0, Named::Place(place) if matches!(self.program[place.ty], Type::Struct(_) | Type::Error)))
        {
            return self.use_variable(name, variable, is_read);
        }
        if let Some(ty) = (is_type || !is_item).then(|| self.plain_type(name)).flatten() {
            return if ty == TypeId::ERROR { Named::Error } else { Named::Type(ty, name) };
        }
        match self.use_definition(name) {
            Some(Definition::Item(item)) if is_item || types::is_type(&self.ast[item].kind) => {
                self.item_named(item, name)
            }
            Some(Definition::Library(file)) => file.map_or(Named::Error, |file| Named::Library(file, name)),
            _ => self
                .fail_unless_broken(name, self.no_holder(name, "value, enum, stream, actor or library", has_members))
                .unwrap_or(Named::Error),
        }
    }

    fn item_named(&mut self, item: ItemId, name: Name) -> Named {
        let declared = Some(self.ast[item].name.span);
        let named = match self.ast[item].kind {
            ItemKind::Const { .. } => self.constant_item(item, name.span).map(|id| self.constant_named(id, name.span)),
            ItemKind::Param { .. } => self
                .param_item(item, name.span)
                .map(|id| Named::Place(self.whole(Root::Param(id), Some(ReadOnly::Param), name.span, declared))),
            ItemKind::Enum { .. } => {
                Some(self.enum_item(item, name.span)).filter(|&ty| ty != TypeId::ERROR).map(|ty| Named::Type(ty, name))
            }
            _ => Some(Named::Item(item, name)),
        };
        named.unwrap_or(Named::Error)
    }

    fn constant_named(&mut self, id: ConstantId, span: Span) -> Named {
        let (acts_as, has_value) = self.constants.uses[id];
        let Constant { ty, ref value, ref declaration, .. } = self.program[id];
        if let Ty::Text(_) = acts_as {
            return Named::Value(self.known(value.clone(), acts_as, span));
        }
        if self.program.types.scalar(ty).is_none() {
            return Named::Place(self.whole(
                Root::Constant(id),
                Some(ReadOnly::Constant),
                span,
                Some(declaration.span),
            ));
        }
        let kind = ExprKind::Const(value.bits(), Some(id));
        self.here.spoilt += usize::from(!has_value);
        let site = self.site(span);
        Named::Value(Operand { id: self.push(kind, ty, site), ty: acts_as, span })
    }

    /// `span` is all of the expression.
    pub(super) fn value_of(&mut self, named: Named, span: Span) -> Operand {
        let error = match named {
            Named::Place(place) => return self.load(place, span),
            Named::Value(operand) if operand.ty == Ty::Typed(TypeId::UNIT) => self.no_result(operand.id, span),
            Named::Value(operand) => return Operand { span, ..operand },
            Named::Error => return self.unknown(span),
            Named::Type(ty, name) => self.type_as_value(ty, name),
            Named::Item(item, name) => self.item_as_value(item, name),
            Named::Library(_, name) => self.no_value(name),
            Named::Window(_) => not_a_value(span, self.text(span)),
        };
        self.report(error);
        self.unknown(span)
    }

    /// `holder.name`, where `span` is the holder.
    fn member_of(&mut self, holder: Named, span: Span, name: Name) -> Named {
        let whole = span.to(name.span);
        let named = match holder {
            Named::Library(file, _) => {
                self.exported(file, name).map(|item| self.item_named(item, Name { span: whole, ..name }))
            }
            Named::Type(ty, _) => self.type_member(ty, name, whole).map(Named::Value),
            Named::Window(window) => self.window_field(window, name, whole),
            Named::Item(item, holder) => match (&self.ast[item].kind, self.items[item].part) {
                (ItemKind::Stream(_), _) => self.record_field(item, name, whole),
                (_, Some(Item::Actor(actor))) => self.actor_member(actor, name, whole),
                _ => self.fail(self.item_as_value(item, holder)),
            },
            _ => self.place_of(holder, span).map(|place| self.field(place, span, name).into()),
        };
        named.unwrap_or(Named::Error)
    }

    /// A member of an enum, or a constant such as `u8.MAX`.
    fn type_member(&mut self, ty: TypeId, name: Name, span: Span) -> Option<Operand> {
        let bits = match (self.program[ty], self.text(name.span)) {
            (Type::Enum(id), _) => {
                let member: usize = self.member(Namespace::Members(id), name)?;
                self.program[id].members[member].number
            }
            (Type::Scalar(scalar), "BITS") if scalar != Scalar::Bool => {
                return Some(self.count(scalar.bits().into(), span));
            }
            (Type::Scalar(scalar), "MIN") if scalar.is_integer() => scalar.least() as u64,
            (Type::Scalar(scalar), "MAX") if scalar.is_integer() => scalar.greatest() as u64,
            (Type::Scalar(scalar), word @ ("MIN" | "MAX" | "INF" | "NAN")) if scalar.is_float() => {
                let greatest = if scalar == Scalar::F32 { f32::MAX.into() } else { f64::MAX };
                match word {
                    "MIN" => scalar.nearest(-greatest),
                    "MAX" => scalar.nearest(greatest),
                    "INF" => scalar.nearest(f64::INFINITY),
                    _ => scalar.canonical_nan(),
                }
            }
            (_, word) => {
                let known = ty.primitive().map_or(&[][..], type_constants);
                let help = (!known.is_empty()).then(|| format!("did you mean {}?", listed(known.iter().copied())));
                let message = format!("`{}` has no constant `{word}`", self.program.type_name(ty));
                // The type of a generic is what is wrong with `T.INF`.
                let check = if type_constants(Scalar::F64).contains(&word) { Check::Type } else { Check::Name };
                let error = Diagnostic::error(check, name.span, message).maybe_help(help);
                return self.fail_unless_broken(name, error.suggest(name.span, word, known.iter().copied()));
            }
        };
        Some(self.literal(bits, ty, Ty::Typed(ty), span))
    }
}
