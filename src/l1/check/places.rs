//! Places: what holds a value, its fields and elements, and who may read or change it.

use smallvec::SmallVec;

use super::context::{Holder, Meaning, Mode};
use super::names::{self, Namespace};
use super::operands::Operand;
use super::{Checker, types};
use crate::diagnostic::quoted;
use crate::l1::*;
use crate::source::{FileId, Span};
use crate::syntax::ast::{self, ItemId, Name};

/// What an expression stands for, before it is known to be needed as a value.
pub enum Named {
    Place(OpenPlace),
    Value(Operand),
    /// With the name that stands for it.
    Type(TypeId, Name),
    /// One that is neither a value nor an enum.
    Item(ItemId, Name),
    Library(FileId, Name),
    Window(WindowId),
    Error,
}

impl From<Option<OpenPlace>> for Named {
    fn from(place: Option<OpenPlace>) -> Named {
        place.map_or(Named::Error, Named::Place)
    }
}

/// A place that may get more projections.
pub struct OpenPlace {
    pub root: Root,
    projections: SmallVec<[Projection; 2]>,
    pub ty: TypeId,
    /// Why it cannot be changed, if it cannot.
    read_only: Option<ReadOnly>,
    /// The text that names the root, and where that is declared.
    name: Span,
    declared: Option<Span>,
}

#[derive(Clone, Copy, PartialEq)]
pub enum ReadOnly {
    Parameter,
    LoopVariable,
    Unwrapped,
    Window,
    Record,
    Param,
    Constant,
    Temporary,
    /// A field, in a method without `mut`.
    Receiver,
    /// State, in a test.
    Observed,
    TextByte,
}

impl ReadOnly {
    /// What it is, and what to do instead.
    fn explanation(self) -> (&'static str, &'static str) {
        const COPY: &str = "copy it with `let` to get a local that can change";
        const STATE: &str = "what changes from step to step belongs in an actor's `state`";
        match self {
            ReadOnly::Parameter => ("a parameter", COPY),
            ReadOnly::LoopVariable => ("a loop's variable", COPY),
            ReadOnly::Unwrapped => ("bound by `if let`", "it is a copy: assign to the optional itself"),
            ReadOnly::Window => ("a field of a window", "`forward` a message to its actor instead"),
            ReadOnly::Record => ("a field of a record", COPY),
            ReadOnly::Param => ("a param", STATE),
            ReadOnly::Constant => ("a constant", STATE),
            ReadOnly::Temporary => ("a value that nothing holds", "keep it in a local with `let`"),
            ReadOnly::Receiver => ("a field", "declare it as `mut fn`"),
            ReadOnly::Observed => ("an actor's state", "a test changes it only by way of `emit`"),
            ReadOnly::TextByte => ("a byte of a text", "assign a whole text, or keep the bytes in a `[u8; N]`"),
        }
    }
}

impl Checker<'_> {
    pub(super) fn whole(
        &self,
        root: Root,
        read_only: Option<ReadOnly>,
        name: Span,
        declared: Option<Span>,
    ) -> OpenPlace {
        OpenPlace { root, projections: SmallVec::new(), ty: self.program.root_type(root), read_only, name, declared }
    }

    /// The struct that the method runs on, which `name` implies.
    pub(super) fn receiver(&self, ty: TypeId, name: Span) -> OpenPlace {
        let method = self.here.routine.map(|routine| &self.program[routine]);
        let is_mut = method.is_some_and(|method| matches!(method.kind, RoutineKind::Method { is_mut: true, .. }));
        self.whole(
            Root::Receiver(ty),
            (!is_mut).then_some(ReadOnly::Receiver),
            name,
            method.map(|it| it.declaration.span),
        )
    }

    /// The local, parameter, field or `read` of that name, and where it is declared. It does not yet count as used.
    pub(super) fn variable(&self, name: Name) -> Option<(Named, Span)> {
        let Some(binding) = self.binding(name.symbol) else {
            let field = self.names.find(self.own_fields()?, name.symbol)?;
            let place = match self.here.around.holder? {
                Holder::Actor(_) => self.whole(Root::State(field.number.into()), None, name.span, Some(field.span)),
                Holder::Struct(_, ty) => self.project_field(self.receiver(ty, name.span), field.number as u32),
            };
            return Some((Named::Place(place), field.span));
        };
        let (root, read_only) = match binding.meaning {
            Meaning::Let(id) => (Root::Local(id), None),
            Meaning::Parameter(id) => (Root::Local(id), Some(ReadOnly::Parameter)),
            Meaning::LoopVariable(id) => (Root::Local(id), Some(ReadOnly::LoopVariable)),
            Meaning::Unwrapped(id) => (Root::Local(id), Some(ReadOnly::Unwrapped)),
            Meaning::EarlierField(id) | Meaning::Read(Some(id)) => (Root::State(id), Some(ReadOnly::Window)),
            Meaning::Read(None) => return Some((Named::Error, binding.span)),
        };
        let declared = if let Root::State(id) = root { self.program[id].declaration.span } else { binding.span };
        Some((Named::Place(self.whole(root, read_only, name.span, Some(binding.span))), declared))
    }

    fn project_field(&self, mut place: OpenPlace, field: u32) -> OpenPlace {
        place.projections.push(Projection::Field(field));
        OpenPlace { ty: self.program.types.part(place.ty, field).0, ..place }
    }

    /// Takes any value for a place, so that it can have projections. `span` is all of it.
    pub(super) fn place_of(&mut self, named: Named, span: Span) -> Option<OpenPlace> {
        let place = match named {
            Named::Place(place) => place,
            _ => {
                let value = self.value_of(named, span);
                let ty = self.by_default(value);
                OpenPlace { ty, ..self.whole(Root::Temporary(value.id), Some(ReadOnly::Temporary), span, None) }
            }
        };
        self.here.spoilt += usize::from(place.ty == TypeId::ERROR);
        (place.ty != TypeId::ERROR).then_some(place)
    }

    /// The declaration of the struct before the dot of `place.name`.
    pub(super) fn struct_before(&mut self, place: &OpenPlace, span: Span, name: Name, noun: &str) -> Option<ItemId> {
        let item =
            if let Type::Struct(id) = self.program[place.ty] { Some(self.instances.templates[id].0) } else { None };
        if let Some(index) = &mut self.index {
            index.receivers.push(Receiver { name: name.span, item });
        }
        if item.is_none() && !name.is_missing() {
            self.report(self.no_struct(place.ty, span, name, noun));
        }
        item
    }

    /// `place.name`
    pub(super) fn field(&mut self, place: OpenPlace, span: Span, name: Name) -> Option<OpenPlace> {
        let item = self.struct_before(&place, span, name, "field")?;
        let field: usize = self.member(Namespace::Fields(item), name)?;
        Some(self.project_field(place, field as u32))
    }

    /// `array[index]`, where `span` is the array.
    pub(super) fn element(
        &mut self,
        array: Option<OpenPlace>,
        span: Span,
        index: ast::ExprId,
        brackets: Span,
    ) -> Option<OpenPlace> {
        let operand = self.expr(index);
        let site = self.counted_site(Span { end: brackets.start + 1, ..brackets });
        let mut place = array?;
        let length = match self.program[place.ty] {
            Type::Array { length, index: Some(id), .. } => {
                let ty = self.program.types.intern(Type::Enum(id));
                self.enum_index(operand, ty, span);
                length
            }
            Type::Array { element, .. } if let Some(Type::Enum(id)) = operand.ty.typed().map(|ty| self.program[ty]) => {
                let (element, name) = (self.program.type_name(element), self.program[id].declaration.path());
                let error = types::error(operand.span, format!("an index must be an integer, not `{name}`"));
                return self
                    .fail(error.help(format!("declare the array as `[{element}; {name}]`, or cast with `as u32`")));
            }
            Type::Array { length, .. } | Type::Text(length) => {
                self.any_integer(operand, "an index");
                length
            }
            _ => return self.not_an_array(span, place.ty),
        };
        if let Type::Text(_) = self.program[place.ty] {
            (place.read_only, place.name, place.declared) = (Some(ReadOnly::TextByte), span.to(brackets), None);
        }
        place.projections.push(Projection::Index(Index { value: operand.id, length, site }));
        Some(OpenPlace { ty: self.program.types.part(place.ty, 0).0, ..place })
    }

    fn enum_index(&mut self, index: Operand, ty: TypeId, array: Span) {
        let found = index.ty.provisional();
        if found == TypeId::ERROR || found.primitive().is_none() {
            self.coerce(index, ty, None);
            return;
        }
        let (name, array) = (self.program.type_name(ty), quoted(self.text(array)));
        let error =
            types::error(index.span, format!("{array} is indexed by `{name}`, not by {}", self.described(index.ty)));
        self.report(
            error.help(format!("name a member, go through them with `for m in {name}`, or cast with `as {name}`")),
        );
    }

    pub(super) fn not_an_array<T>(&mut self, span: Span, ty: TypeId) -> Option<T> {
        if ty == TypeId::ERROR {
            self.spoil();
            return None;
        }
        let help =
            self.program.types.content(ty).map(|_| "it may be `none`: look inside with `if let`, or use `??`".into());
        let error = types::error(span, format!("{} is not an array", quoted(self.text(span))));
        self.fail(error.label(format!("this has type `{}`", self.program.type_name(ty))).maybe_help(help))
    }

    pub(super) fn finish_place(&mut self, place: OpenPlace) -> Place {
        if place.projections.is_empty() {
            return place.root.into();
        }
        Place { root: place.root, projections: self.program.projections.collect(place.projections.iter().copied()) }
    }

    pub(super) fn load(&mut self, place: OpenPlace, span: Span) -> Operand {
        self.note_use(place.root, span, true);
        let (ty, site) = (place.ty, self.site(span));
        let kind = ExprKind::Load(self.finish_place(place));
        Operand::typed(self.push(kind, ty, site), ty, span)
    }

    /// Notes that the code needs what is in a place, which no constant expression may unless that is constant too.
    pub(super) fn note_use(&mut self, root: Root, span: Span, is_read: bool) {
        match (root, self.here.mode) {
            (_, Mode::Never) | (Root::Temporary(_), _) => {}
            (Root::Constant(id), _) => self.here.spoilt += usize::from(!self.constants.uses[id].1),
            (Root::Local(id), Mode::Constant { first_local, .. }) if id >= first_local => {}
            (Root::Param(_), _) => self.at_run_time(span, "a param can be set when the program runs, so it"),
            (Root::State(_), Mode::Constant { .. }) if self.here.routine.is_none() => {
                let error = names::error(span, "only a handler sees the values of state fields");
                self.report(error.help("declare a `const`, and use it for both fields"));
                self.at_run_time(span, "a state field");
            }
            (_, Mode::Constant { .. }) => self.at_run_time(span, &quoted(self.text(span))),
            (Root::Local(_) | Root::Receiver(_), _) => {}
            (Root::State(field) | Root::Window(_, field), _) => {
                self.is_field_read[field] |= is_read;
                self.at_run_time(span, "");
            }
            (Root::Record(..), _) => self.at_run_time(span, ""),
        }
    }

    /// Whether the place may be changed: by an assignment, or by that `mut fn`.
    pub(super) fn require_assignable(&mut self, place: &OpenPlace, method: Option<Name>) -> bool {
        let is_test_assignment = self.is_in_test() && method.is_none();
        let Some(read_only) = place.read_only.filter(|&why| !(why == ReadOnly::Param && is_test_assignment)) else {
            if let Root::Local(local) = place.root {
                self.program.locals[local].is_assigned = true;
            }
            return true;
        };
        let ((noun, help), name) = (read_only.explanation(), quoted(self.text(place.name)));
        let is_in_test = read_only == ReadOnly::Param && self.is_in_test();
        let help = if is_in_test { "change a copy of it, and then assign that" } else { help };
        let label = if read_only == ReadOnly::Receiver { "this method is not `mut`" } else { "declared here" };
        let error = match method {
            None => types::error(place.name, format!("{name} is {noun}, and cannot be assigned")),
            Some(method) if method.span == place.name => {
                types::error(method.span, format!("{name} is a `mut fn`, so only another can call it"))
            }
            Some(method) => types::error(place.name, format!("{name} is {noun}, and cannot be changed"))
                .also(method.span, "this is a `mut fn`"),
        };
        self.report(place.declared.into_iter().fold(error, |error, span| error.also(span, label)).help(help));
        false
    }

    /// The place that a statement assigns to, and its type.
    pub(super) fn target(&mut self, id: ast::ExprId) -> Option<(Place, TypeId)> {
        let (span, named) = (self.ast[id].span, self.path(id, false));
        let constant = match named {
            Named::Value(value) if let ExprKind::Const(_, Some(id)) = self.program[value.id].kind => Some(id),
            _ => None,
        };
        let mut place = self.place_of(named, span)?;
        if let Some(id) = constant {
            (place.read_only, place.declared) = (Some(ReadOnly::Constant), Some(self.program[id].declaration.span));
        }
        let ty = place.ty;
        self.require_assignable(&place, None).then(|| (self.finish_place(place), ty))
    }
}
