//! Enums, structs, params and state: the declarations that are types, or have nothing but a type and a value.

use rustc_hash::FxHashMap;

use super::classes::Class;
use super::context::Meaning;
use super::demand::Subject;
use super::names::Namespace;
use super::{Checker, constants};
use crate::diagnostic::{Check, Diagnostic, grouped};
use crate::l1::*;
use crate::scalar::{Bits, Scalar};
use crate::source::Span;
use crate::syntax::ast::{self, ItemId, ItemKind};

const MAX_MEMBERS_WITHOUT_TYPE: usize = 256;
const MAX_MEMBERS: usize = 65_536;

impl Checker<'_> {
    /// The type that an enum declares. `span` is the name that needs it.
    pub(super) fn enum_item(&mut self, item: ItemId, span: Span) -> TypeId {
        let ItemKind::Enum { ty, members } = &self.ast[item].kind else { unreachable!("the item is an enum") };
        match self.demand_item(item, span, |checker| checker.define_enum(item, *ty, members)) {
            Some(Item::Enum(id)) => self.program.types.intern(Type::Enum(id)),
            _ => TypeId::ERROR,
        }
    }

    fn define_enum(&mut self, item: ItemId, written: Option<ast::TypeId>, members: &[ast::Member]) -> Option<Item> {
        let declaration = self.item_declaration(item);
        let ty = written.map_or(TypeId::U8, |written| {
            let ty = self.resolve_type(written);
            self.require(Class::Integer, ty, self.ast[written].span, || "an enum's type".into())
        });
        let (scalar, limit) = (ty.primitive()?, if written.is_some() { MAX_MEMBERS } else { MAX_MEMBERS_WITHOUT_TYPE });
        if let Some(extra) = members.get(limit) {
            let message = format!("the enum `{}` has {} members", declaration.name, grouped(members.len() as u64));
            let error = Diagnostic::error(Check::Limit, extra.name.span, message).label("the first one too many");
            return self.fail(match written {
                Some(_) => error.note(format!("the limit is {}", grouped(limit as u64))),
                None => error
                    .note(format!("an enum without a type is stored as a `u8`, so the limit is {limit}"))
                    .help(format!("give it a wider type: `enum {}: u16`", declaration.name)),
            });
        }
        let numbers = self.member_numbers(members, scalar).filter(|numbers| !numbers.is_empty())?;
        let id = self.program.types.enums.next_idx();
        let described = members.iter().zip(numbers).enumerate().map(|(index, (member, number))| {
            self.define_member(Namespace::Members(id), member.name, index);
            Member { declaration: self.declaration(member.name, member.span), number }
        });
        let (described, is_numbered) = (described.collect(), members.iter().any(|member| member.number.is_some()));
        self.program.types.enums.push(Enum { declaration, scalar, members: described, is_numbered });
        self.made.push((item, Item::Enum(id)));
        Some(Item::Enum(id))
    }

    fn member_numbers(&mut self, members: &[ast::Member], scalar: Scalar) -> Option<Vec<Bits>> {
        let (mut numbers, mut taken, mut next) = (Vec::with_capacity(members.len()), FxHashMap::default(), 0);
        for member in members {
            let name = &self.ast[member.name.symbol];
            if let Some(number) = member.number {
                next =
                    scalar.to_integer(self.constant_of_type(number, TypeId::of(scalar), "a member's number")?.bits());
            } else if !scalar.holds(next) {
                let error =
                    constants::error(member.name.span, format!("the number of `{name}` does not fit `{scalar}`"));
                let error = error.label(format!("it follows the member before, so it is {next}"));
                return self.fail(error.help("give the enum a wider type, or this member a number"));
            }
            if let Some(first) = taken.insert(next, member.name.span) {
                let message = format!("`{}` and `{name}` both have the number {next}", self.text(first));
                let error = constants::error(member.name.span, message).also(first, "the first to have it");
                self.report(
                    error.maybe_help(
                        member
                            .number
                            .is_none()
                            .then(|| "a member without a number follows the one before: give this one its own".into()),
                    ),
                );
            }
            numbers.push(next as Bits);
            next += 1;
        }
        Some(numbers)
    }

    /// The type that a struct declares for those arguments. `span` is the name that needs it.
    pub(super) fn struct_type(&mut self, item: ItemId, arguments: &[GenericArgument], span: Span) -> TypeId {
        let key = (item, arguments.to_vec());
        if let Some(&ty) = self.instances.structs.get(&key) {
            return ty;
        }
        let ItemKind::Struct(definition) = &self.ast[item].kind else { unreachable!("the item is a struct") };
        let Some(around) = self.struct_surroundings(item, definition, arguments, span) else { return TypeId::ERROR };
        let ty = self.demand(Subject::Item(item), span, around.clone(), |checker| {
            let fields = definition.fields.iter().map(|field| checker.struct_field(field)).collect();
            let declaration = checker.item_declaration(item);
            let ty = checker.program.types.define(Struct { declaration, arguments: arguments.to_vec(), fields });
            let id = checker.instances.templates.push((item, around));
            checker.made.push((item, Item::Struct(id)));
            let ty = checker.within_limits(ty, checker.ast[item].name.span, "struct");
            checker.instances.structs.insert(key, ty);
            Some(ty)
        });
        ty.unwrap_or(TypeId::ERROR)
    }

    fn struct_field(&mut self, field: &ast::Field) -> StructField {
        let ty = self.resolve_type(field.ty);
        let declared = field.value.map(|value| self.constant_of_type(value, ty, "a field's value").unwrap_or_default());
        StructField { declaration: self.declaration(field.name, field.span), ty, offset: 0, declared }
    }

    /// A param, with its type. `span` is the name that needs it.
    pub(super) fn param_item(&mut self, item: ItemId, span: Span) -> Option<ParamId> {
        let (&ItemKind::Param { ty: written, .. }, Item::Param(id)) = (&self.ast[item].kind, self.items[item].part?)
        else {
            return None;
        };
        self.demand_item(item, span, |checker| {
            let ty = checker.resolve_type(written);
            checker.require_cells(ty, checker.ast[written].span, "a param");
            checker.program.params[id].ty = ty;
            Some(Item::Param(id))
        })?;
        Some(id)
    }

    pub(super) fn param_default(&mut self, item: ItemId) {
        let ast::Item { name, kind: ItemKind::Param { default, .. }, .. } = self.ast[item] else { return };
        if let Some(id) = self.param_item(item, name.span) {
            let value = self.constant_of_type(default, self.program[id].ty, "a param's default");
            self.program.params[id].default = value.unwrap_or_default();
        }
    }

    pub(super) fn state(&mut self, actor: ActorId, fields: &[ast::Field]) {
        for (index, field) in fields.iter().enumerate() {
            let (id, ty) = (self.program[actor].fields[index], self.resolve_type(field.ty));
            let init = field.value.and_then(|value| self.constant_of_type(value, ty, constants::FIRST_VALUE));
            (self.program.fields[id].ty, self.program.fields[id].init) = (ty, init);
            if self.peek_item(field.name.symbol, |kind| matches!(kind, ItemKind::Const { .. })).is_none() {
                self.declare(field.name, Meaning::EarlierField(id));
            }
        }
    }
}
