//! Declarations of C functions.

use super::{Checker, types};
use crate::interface::ExternId;
use crate::l1::{Extern, Field, Item, List, Type, TypeId, libm};
use crate::source::Span;
use crate::syntax::ast::{self, ItemId, ItemKind};

/// The arguments of each kind that C passes in registers.
const MAX_INTEGER_ARGUMENTS: usize = 6;
const MAX_FLOAT_ARGUMENTS: usize = 8;

fn signature(function: &Extern) -> (Vec<TypeId>, Option<TypeId>) {
    (function.parameters.iter().map(|parameter| parameter.ty).collect(), function.result)
}

impl Checker<'_> {
    /// The C function that an `extern fn` declares. `span` is the name that needs it.
    pub(super) fn extern_item(&mut self, item: ItemId, span: Span) -> Option<ExternId> {
        let ItemKind::Extern { parameters, result } = self.ast[item].kind else { return None };
        let declared = self.demand_item(item, span, |checker| {
            let function = checker.extern_signature(item, parameters, result);
            let is_sound = checker.here.spoilt == 0 && !checker.ast[item].is_damaged;
            if is_sound {
                checker.match_math_library(&function);
            }
            checker.merge_extern(item, function, is_sound).map(Item::Extern)
        });
        if let Item::Extern(id) = declared? { Some(id) } else { None }
    }

    fn extern_signature(
        &mut self,
        item: ItemId,
        parameters: List<ast::Parameter>,
        result: Option<ast::TypeId>,
    ) -> Extern {
        let syntax = &self.ast[parameters];
        self.forbid_repeats(syntax.iter().map(|parameter| parameter.name));
        let parameters = syntax.iter().map(|parameter| {
            self.forbid_hiding(parameter.name);
            let (ty, extent) = (self.type_for_c(parameter.ty), parameter.name.span.to(self.ast[parameter.ty].span));
            Field { declaration: self.declaration(parameter.name, extent), ty, header: None, unit: None }
        });
        let parameters: Vec<_> = parameters.collect();
        let kinds = [(false, MAX_INTEGER_ARGUMENTS, "integer, bool or enum"), (true, MAX_FLOAT_ARGUMENTS, "float")];
        for (is_float, limit, kind) in kinds {
            let is_of_kind = |ty| self.program.types.contents(ty).has_float == is_float;
            if let Some((_, extra)) = parameters.iter().zip(syntax).filter(|(field, _)| is_of_kind(field.ty)).nth(limit)
            {
                let message = format!("an `extern fn` takes at most {limit} {kind} parameters");
                self.report(types::error(extra.name.span.to(self.ast[extra.ty].span), message).label("one too many"));
            }
        }
        let result = result.map(|written| {
            let (ty, span) = (self.type_for_c(written), self.ast[written].span);
            if let Type::Enum(id) = self.program[ty] {
                let help = format!("return `{}`, and check it with `as {}`", self.program[id].scalar, self.text(span));
                let error = types::error(span, "an `extern fn` cannot return an enum");
                self.report(error.note("C could return a number that is no member").help(help));
            }
            ty
        });
        Extern { declaration: self.declaration(self.ast[item].name, self.ast[item].span), parameters, result }
    }

    fn type_for_c(&mut self, written: ast::TypeId) -> TypeId {
        let ty = self.resolve_type(written);
        if ty == TypeId::ERROR || self.program.types.scalar(ty).is_some() {
            return ty;
        }
        let message = format!("an `extern fn` takes and gives only scalars, not `{}`", self.program.type_name(ty));
        self.report(types::error(self.ast[written].span, message).help("pass its parts one by one"));
        TypeId::ERROR
    }

    /// A wrong declaration would link, and then compute nonsense.
    fn match_math_library(&mut self, function: &Extern) {
        let (name, declared) = (&*function.declaration.name, signature(function));
        let Some(forms) = libm::forms(name) else { return };
        let fitting = forms.iter().find(|form| {
            declared.0.iter().copied().eq(form.parameters.iter().map(|&scalar| TypeId::of(scalar)))
                && declared.1 == Some(TypeId::of(form.result))
        });
        let Some(named) = forms.iter().find(|form| form.name == name).filter(|&named| Some(named) != fitting) else {
            return;
        };
        let message = format!("`{name}` has other types in the C math library");
        let error = types::error(function.declaration.span, message).note(format!("there it is `{named}`"));
        self.report(error.help(match fitting {
            Some(form) => format!("the one for these types is `{form}`"),
            None => format!("declare `{}` or `{}`, or give a function of your own another name", forms[0], forms[1]),
        }));
    }

    /// Adds the function to the program, unless another file has declared it.
    fn merge_extern(&mut self, item: ItemId, function: Extern, is_sound: bool) -> Option<ExternId> {
        let symbol = self.ast[item].name.symbol;
        let Some(&first) = self.instances.externs.get(&symbol) else {
            let id = self.program.externs.push(function);
            self.instances.externs.insert(symbol, id);
            self.made.push((item, Item::Extern(id)));
            return Some(id);
        };
        let (other, span) = (&self.program[first], function.declaration.span);
        if signature(other) == signature(&function) {
            return Some(first);
        }
        let message = format!("two declarations of the C function `{}` differ", function.declaration.name);
        let error = types::error(span, message).also(other.declaration.span, "this one has other types");
        if is_sound { self.fail(error) } else { None }
    }
}
