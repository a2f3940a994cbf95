//! What names, paths and indices stand for.

use super::constants::UNKNOWN_LENGTH;
use super::names::{self, Meaning, Owner};
use super::types::{self, Operand, Ty};
use super::{Checker, UNKNOWN};
use crate::diagnostic::{Check, Diagnostic, quoted};
use crate::interface::{Element, EnumId, StreamId};
use crate::l1::{
    ConstantId, ExprKind, FieldId, Index, Init, Item, List, Place, Reads, RoutineKind, Variable, WindowId,
};
use crate::source::Span;
use crate::syntax::Number;
use crate::syntax::ast::{self, Name};

/// What an expression that begins with a name stands for.
enum Named {
    /// With fewer indices than the variable has dimensions, it is an array.
    Place(Place),
    Value(Operand),
}

impl Checker<'_> {
    /// The type of a variable's elements, and its lengths.
    fn layout(&self, variable: Variable) -> (Element, &[u32]) {
        let shape = match variable {
            Variable::Local(id) => &self.program[id].shape,
            Variable::State(id) | Variable::Window(_, id) => &self.program[id].shape,
            Variable::Constant(id) => &self.program[id].shape,
            Variable::Record(id, field) => return (self.program[id].fields[field as usize].ty, &[]),
            Variable::Param(id) => return (self.program[id].ty, &[]),
        };
        (shape.element, &shape.lengths)
    }

    pub(super) fn load(&mut self, id: ast::ExprId) -> Operand {
        let span = self.ast[id].span;
        let place = match self.named(id, true) {
            Some(Named::Value(operand)) => return operand,
            Some(Named::Place(place)) => place,
            None => return self.unknown(span),
        };
        let Some(ty) = self.element(place, span) else { return self.unknown(span) };
        match place.variable {
            Variable::Constant(id) => self.spoilt += usize::from(!self.constant_states[id].has_value),
            _ if self.constant_use.is_none() => {}
            Variable::Param(_) => self.not_constant(span, "a param can be set when the program runs, so it"),
            Variable::State(_) if self.routine.is_none() => {
                let error = names::error(span, "only a handler sees the values of state fields");
                self.report(error.help("declare a `const`, and use it for both fields"));
                self.not_constant(span, "a state field");
            }
            _ => self.not_constant(span, &quoted(self.text(span))),
        }
        let site = self.site(span);
        Operand::typed(self.push(ExprKind::Load(place), ty, site), ty, span)
    }

    /// The place that a statement assigns to, and its type.
    pub(super) fn target(&mut self, id: ast::ExprId) -> Option<(Place, Element)> {
        let variable = if let ast::ExprKind::Index(array, _) = self.ast[id].kind { array } else { id };
        let ast::Expr { kind: ast::ExprKind::Name(symbol), span } = self.ast[variable] else {
            unreachable!("the grammar has a name here")
        };
        let named = self.named(id, false)?;
        let copy = "copy it with `let` to get a local that can change";
        let (noun, declared, help) = match (self.bindings[symbol], named) {
            (Some(binding), Named::Place(place)) => match binding.meaning {
                Meaning::Parameter(_) => ("a parameter", binding.span, copy),
                Meaning::LoopVariable(_) => ("a loop's variable", binding.span, copy),
                Meaning::Read(_) => ("a field of a window", binding.span, "`forward` a message to its actor instead"),
                meaning => {
                    if let Meaning::Let(local) = meaning {
                        self.program.locals[local].is_assigned = true;
                    }
                    return Some((place, self.element(place, self.ast[id].span)?));
                }
            },
            _ => {
                let item = self.peek_item(symbol)?;
                let noun = if let Item::Param(_) = item { "a param" } else { "a constant" };
                (
                    noun,
                    self.program.declaration(item).span,
                    "what changes from step to step belongs in an actor's `state`",
                )
            }
        };
        let error = types::error(span, format!("`{}` is {noun}, and cannot be assigned", self.text(span)));
        self.fail(error.also(declared, "declared here").help(help))
    }

    /// `len(array)`
    pub(super) fn len(&mut self, array: ast::ExprId, span: Span) -> Operand {
        let length = self.unevaluated(None, |checker| {
            let ty = match checker.named(array, true)? {
                Named::Value(operand) => operand.ty.or_default(),
                Named::Place(place) => {
                    let (ty, lengths) = checker.layout(place.variable);
                    if let Some(&length) = lengths.get(place.indices.len()) {
                        return Some(length);
                    }
                    ty
                }
            };
            checker.not_an_array(checker.ast[array].span, ty)
        });
        match length {
            None | Some(UNKNOWN_LENGTH) => self.unknown(span),
            Some(length) => self.number(Number::Integer(length.into()), false, span),
        }
    }

    /// The type of a place that must be a scalar.
    fn element(&mut self, place: Place, span: Span) -> Option<Element> {
        let (ty, lengths) = self.layout(place.variable);
        if place.indices.len() == lengths.len() {
            return Some(ty);
        }
        let error = types::error(span, format!("{} is an array, and cannot be used whole", quoted(self.text(span))));
        self.fail(error.help("use it element by element, as in `for i in 0..len(a) { b[i] = a[i] }`"))
    }

    fn not_an_array<T>(&mut self, span: Span, ty: Element) -> Option<T> {
        if ty == UNKNOWN {
            return None;
        }
        let error = types::error(span, format!("{} is not an array", quoted(self.text(span))));
        self.fail(error.label(format!("this has type `{}`", self.program.type_name(ty))))
    }

    /// `is_read` is false for the target of an assignment, which does not count as a use of a local.
    fn named(&mut self, id: ast::ExprId, is_read: bool) -> Option<Named> {
        let ast::Expr { kind, span } = self.ast[id];
        match kind {
            ast::ExprKind::Name(symbol) => self.name(Name { symbol, span }, is_read),
            ast::ExprKind::Path(parts) => self.path(&self.ast[parts], span),
            ast::ExprKind::Parenthesised(inner) => self.named(inner, is_read),
            ast::ExprKind::Index(array, subscripts) => {
                let named = self.named(array, is_read);
                self.indexed(named, self.ast[array].span, &self.ast[subscripts])
            }
            _ => Some(Named::Value(self.expr(id))),
        }
    }

    fn indexed(&mut self, array: Option<Named>, mut span: Span, subscripts: &[ast::Subscript]) -> Option<Named> {
        let mark = self.program.indices.begin();
        let mut variable = match array {
            Some(Named::Place(Place { variable, indices })) => {
                for index in 0..indices.len() {
                    self.program.indices.push(self.program[indices][index]);
                }
                Some(variable)
            }
            Some(Named::Value(operand)) => self.not_an_array(span, operand.ty.or_default()),
            None => None,
        };
        for subscript in subscripts {
            let operand = self.expr(subscript.value);
            let (value, site) = (self.any_integer(operand, "an index"), self.counted_site(subscript.bracket));
            let depth = self.program.indices.since(mark).len();
            let Some((ty, lengths)) = variable.map(|variable| self.layout(variable)) else { continue };
            match lengths.get(depth) {
                Some(&length) => self.program.indices.push(Index { value, length, site }),
                None => variable = self.not_an_array(Span { end: subscript.bracket.start, ..span }, ty),
            }
            span.end = operand.span.end;
        }
        let indices = self.program.indices.finish(mark);
        Some(Named::Place(Place { variable: variable?, indices }))
    }

    fn name(&mut self, name: Name, is_read: bool) -> Option<Named> {
        let variable = if let Some(binding) = &mut self.bindings[name.symbol] {
            binding.is_used |= is_read;
            match binding.meaning {
                Meaning::Let(id) | Meaning::Parameter(id) | Meaning::LoopVariable(id) => Variable::Local(id),
                Meaning::State(id) | Meaning::EarlierField(id) => Variable::State(id),
                Meaning::Read(id) => Variable::State(id?),
            }
        } else {
            match self.item(name.symbol) {
                Some(Item::Param(id)) => Variable::Param(id),
                Some(Item::Constant(id)) if !self.program[id].shape.lengths.is_empty() => Variable::Constant(id),
                Some(Item::Constant(id)) => return Some(Named::Value(self.scalar_constant(id, name.span))),
                _ => return self.fail(self.no_value(name)),
            }
        };
        Some(whole(variable))
    }

    fn scalar_constant(&mut self, id: ConstantId, span: Span) -> Operand {
        let (state, ty) = (self.constant_states[id], self.program[id].shape.element);
        let bits = if let Init::Scalar(bits) = self.program[id].value { bits } else { 0 };
        self.spoilt += usize::from(!state.has_value);
        let site = self.site(span);
        let id = self.push(ExprKind::Const(bits, Some(id)), ty, site);
        Operand { id, ty: state.untyped.map_or(Ty::Typed(ty), Ty::Untyped), span }
    }

    #[cold]
    fn no_value(&self, name: Name) -> Diagnostic {
        let locals = self.shadowed.iter().map(|&(symbol, _)| &*self.ast[symbol]).chain(["true", "false"]);
        let error = self.unresolved(name, "value", |item| matches!(item, Item::Constant(_) | Item::Param(_)), locals);
        error.maybe_help(self.errors.wants(Check::Name).then(|| self.way_to(name)).flatten())
    }

    /// How to reach what a bare name was probably meant to be.
    fn way_to(&self, name: Name) -> Option<String> {
        let (program, text) = (&self.program, self.text(name.span));
        let has = |owner| self.find_member::<usize>(owner, name.symbol).is_some();
        let path = |path: &str| Some(format!("did you mean `{path}.{text}`?"));
        match self.peek_item(name.symbol) {
            Some(Item::Stream(id)) => {
                return Some(format!("name a field, as in `{text}.{}`", program[id].fields.first()?.declaration.name));
            }
            Some(Item::Enum(id)) => {
                return Some(format!("name a member, as in `{text}.{}`", program[id].members[0].name));
            }
            _ if self.is_function(name) => return Some(format!("to call it, write `{text}(…)`")),
            _ => {}
        }
        if let Some(RoutineKind::Leaf { reads }) = self.routine.map(|routine| &program[routine].kind) {
            for &reads in reads {
                let owner = match reads {
                    Reads::Stream(id) => Owner::Record(id),
                    Reads::Window(id) => Owner::State(program[id].actor),
                };
                if has(owner) {
                    return path(&program.reads_name(reads));
                }
            }
        }
        if let Some(id) = program.enums.indices().find(|&id| has(Owner::Enum(id))) {
            return path(&program[id].declaration.name);
        }
        let in_routine = |span: Span| self.routine.is_some_and(|id| span > program[id].declaration.span);
        if program.locals.iter().rev().take_while(|local| in_routine(local.span)).any(|local| *local.name == *text) {
            return Some("a local ends with its block: declare it before the block, and assign it inside".into());
        }
        let actor = program.actors.indices().find(|&id| has(Owner::State(id)))?;
        Some(format!(
            "only the handlers of `{}` see its state: a leaf needs a `window`, and a `fn` a parameter",
            program[actor].declaration.name
        ))
    }

    fn path(&mut self, parts: &[Name], span: Span) -> Option<Named> {
        let is_holder = |item| matches!(item, Item::Enum(_) | Item::Stream(_) | Item::Actor(_));
        let item = self.resolve(parts[0], "enum, stream or actor", |item| is_holder(item).then_some(item))?;
        let form = match (item, parts) {
            (Item::Enum(id), &[_, member]) => return self.enum_member(id, member, span),
            (Item::Stream(id), &[_, field]) => return self.record_field(id, field, span),
            (Item::Actor(_), &[actor, window, field]) => {
                let (window, field) = self.window_field([actor, window, field])?;
                // State has no types yet while constants are evaluated.
                if self.routine.is_none() {
                    self.not_constant(span, "a state field");
                    return None;
                }
                return Some(whole(Variable::Window(window, field)));
            }
            (Item::Enum(_), _) => "a member of an enum is written `Enum.Member`",
            (Item::Stream(_), _) => "a field of a record is written `stream.field`",
            _ => "a handler names its own state as `field`, and a leaf sees state as `actor.window.field`",
        };
        self.fail(names::error(span, format!("{} is not a value", quoted(self.text(span)))).help(form))
    }

    fn enum_member(&mut self, id: EnumId, member: Name, span: Span) -> Option<Named> {
        let (number, ty): (usize, _) = (self.member(Owner::Enum(id), member)?, Element::Enum(id));
        Some(Named::Value(self.literal(number as u64, ty, Ty::Typed(ty), span)))
    }

    fn record_field(&mut self, stream: StreamId, field: Name, span: Span) -> Option<Named> {
        let index: usize = self.member(Owner::Record(stream), field)?;
        self.require_reads(Reads::Stream(stream), span);
        Some(whole(Variable::Record(stream, index as u32)))
    }

    pub(super) fn window_field(&mut self, [actor, window, name]: [Name; 3]) -> Option<(WindowId, FieldId)> {
        let window = self.window(actor, window)?;
        let field = self.member(Owner::State(self.program[window].actor), name)?;
        self.require_reads(Reads::Window(window), actor.span.to(name.span));
        if self.routine.is_some() && !self.window_fields.contains(&(window, field)) {
            let (text, declaration) = (self.text(name.span), &self.program[window].declaration);
            let message = format!("`{text}` is not in the window `{}`", declaration.name);
            let error = Diagnostic::error(Check::Window, name.span, message).also(declaration.span, "declared here");
            self.errors.push(error.help(format!("add `{text}` to the window's fields")));
        }
        Some((window, field))
    }

    fn require_reads(&mut self, reads: Reads, span: Span) {
        if let Some(routine) = self.routine {
            self.wiring.names_a_field[routine] = true;
            if self.leaf_reads.contains(&(routine, reads)) || self.spoilt_leaves.contains(&routine) {
                return;
            }
        }
        let name = self.program.reads_name(reads);
        let help = match self.routine.map(|routine| &self.program[routine].kind) {
            Some(RoutineKind::Leaf { .. }) => format!("add `reads {name}` before `process`"),
            Some(RoutineKind::Handler { .. }) => {
                "only a leaf has `reads`: let one `forward` the value in a message".into()
            }
            Some(RoutineKind::Function { .. }) => "only a leaf has `reads`: pass the value as a parameter".into(),
            // Its use in a constant is the error.
            None if self.constant_use.is_some() => return,
            None => "only a leaf has `reads`: declare a `const` for the length".into(),
        };
        let message = format!("`{name}` is used without `reads {name}`");
        self.errors.push(Diagnostic::error(Check::Window, span, message).help(help));
    }
}

fn whole(variable: Variable) -> Named {
    Named::Place(Place { variable, indices: List::EMPTY })
}
