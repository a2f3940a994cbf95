//! Where the code that is being checked stands: its file, its routine and its blocks.

use std::rc::Rc;

use index_vec::define_index_type;

use super::Checker;
use super::names::{self, Definition, Namespace};
use crate::l1::{ActorId, FieldId, GenericArgument, Local, LocalId, RoutineId, Site, TypeId, TypedName};
use crate::source::{FileId, Span};
use crate::syntax::Symbol;
use crate::syntax::ast::{ItemId, ItemKind, Name};

define_index_type! { pub struct InstanceId = u32; }

/// What a declaration sees besides its own locals.
#[derive(Clone, Default)]
pub struct Surroundings {
    pub file: FileId,
    pub holder: Option<Holder>,
    /// Those of its struct and then its own. One that has an error is the type [`TypeId::ERROR`].
    pub generics: Option<Rc<[(Name, GenericArgument)]>>,
    pub instance: Option<InstanceId>,
}

impl Surroundings {
    pub fn of_file(file: FileId) -> Surroundings {
        Surroundings { file, ..Surroundings::default() }
    }

    pub fn generics(&self) -> &[(Name, GenericArgument)] {
        self.generics.as_deref().unwrap_or_default()
    }

    pub fn generic(&self, symbol: Symbol) -> Option<(Name, GenericArgument)> {
        self.generics().iter().rev().find(|(name, _)| name.symbol == symbol).copied()
    }
}

/// The item whose fields and functions a routine names directly.
#[derive(Clone, Copy)]
pub enum Holder {
    Struct(ItemId, TypeId),
    Actor(ActorId),
}

#[derive(Default)]
pub struct Context {
    pub around: Surroundings,
    /// The routine whose body this is.
    pub routine: Option<RoutineId>,
    /// How many other contexts wait for this one. It sees none of their bindings.
    depth: u32,
    pub mode: Mode,
    /// The sites of the routine so far.
    pub sites: u32,
    /// The operators and statements of the routine so far.
    pub size: u64,
    /// Counts errors, and uses of what an error has spoilt. A constant is evaluated only if it leaves this alone.
    pub spoilt: usize,
    /// Counts the calls that may change something.
    pub effects: usize,
}

/// When the expression that is being checked runs.
#[derive(Clone, Copy, Default)]
pub enum Mode {
    #[default]
    Always,
    /// It stands on the right of this operator.
    Conditionally(&'static str),
    /// In the condition of an `else if`.
    InElseIf,
    /// While compiling, for that purpose. The locals from `first_local` on are its own.
    Constant { purpose: &'static str, first_local: LocalId },
    /// It is the operand of `len`.
    Never,
}

#[derive(Clone, Copy)]
pub struct Binding {
    pub meaning: Meaning,
    pub span: Span,
    pub is_used: bool,
    depth: u32,
}

#[derive(Clone, Copy, PartialEq)]
pub enum Meaning {
    Let(LocalId),
    Parameter(LocalId),
    LoopVariable(LocalId),
    /// The name in an `if let`.
    Unwrapped(LocalId),
    /// A field seen from a later field's declaration, where only its length can be asked.
    EarlierField(FieldId),
    /// Without a field if the `read` has an error.
    Read(Option<FieldId>),
}

impl Checker<'_> {
    /// Checks a declaration, which may interrupt the check of another.
    pub(super) fn within<T>(&mut self, around: Surroundings, check: impl FnOnce(&mut Self) -> T) -> T {
        let inner = Context { around, depth: self.here.depth + 1, ..Context::default() };
        let outer = std::mem::replace(&mut self.here, inner);
        let result = self.scope(check);
        self.here = outer;
        result
    }

    pub(super) fn in_mode<T>(&mut self, mode: Mode, check: impl FnOnce(&mut Self) -> T) -> T {
        let (outer, size) = (self.here.mode, self.here.size);
        let does_not_run = matches!(mode, Mode::Constant { .. } | Mode::Never);
        if does_not_run || matches!((outer, mode), (Mode::Always, _) | (Mode::InElseIf, Mode::Conditionally(_))) {
            self.here.mode = mode;
        }
        let result = check(self);
        self.here.mode = outer;
        if does_not_run {
            self.here.size = size;
        }
        result
    }

    /// The routine that will run the expression that is being checked.
    pub(super) fn runner(&self) -> Option<RoutineId> {
        self.here.routine.filter(|_| !matches!(self.here.mode, Mode::Constant { .. } | Mode::Never))
    }

    pub(super) fn site(&mut self, span: Span) -> Site {
        self.here.sites += 1;
        Site { span, number: self.here.sites }
    }

    /// The site of an operator or statement.
    pub(super) fn counted_site(&mut self, span: Span) -> Site {
        self.here.size += 1;
        self.site(span)
    }

    pub(super) fn binding(&self, symbol: Symbol) -> Option<Binding> {
        self.bindings[symbol].filter(|binding| binding.depth == self.here.depth)
    }

    /// Gives a name a meaning until the end of the enclosing [`scope`](Self::scope).
    pub(super) fn declare(&mut self, name: Name, meaning: Meaning) {
        self.forbid_hiding(name);
        let binding = Binding { meaning, span: name.span, is_used: false, depth: self.here.depth };
        let outer = self.bindings[name.symbol].replace(binding);
        self.shadowed.push((name.symbol, outer));
    }

    pub(super) fn new_local(&mut self, name: Name, ty: TypeId) -> LocalId {
        let is_shown = ty != TypeId::ERROR && !name.span.is_empty() && self.here.around.file.is_main();
        if let Some(index) = self.index.as_mut().filter(|_| is_shown) {
            index.declarations.push(TypedName { name: name.span, ty: self.program.type_name(ty), value: None });
        }
        self.program.locals.push(Local { name: self.ast[name.symbol].clone(), span: name.span, ty, is_assigned: false })
    }

    pub(super) fn hidden_local(&mut self, span: Span, ty: TypeId) -> LocalId {
        self.new_local(Name { symbol: Symbol::MISSING, span: Span::at(span.start) }, ty)
    }

    pub(super) fn declare_local(&mut self, name: Name, ty: TypeId, meaning: fn(LocalId) -> Meaning) -> LocalId {
        let local = self.new_local(name, ty);
        self.declare(name, meaning(local));
        local
    }

    /// The namespace of the fields that the routine names directly.
    pub(super) fn own_fields(&self) -> Option<Namespace> {
        self.here.around.holder.map(|holder| match holder {
            Holder::Struct(item, _) => Namespace::Fields(item),
            Holder::Actor(actor) => Namespace::State(actor),
        })
    }

    /// Reports a declaration that takes the name of a param or a field.
    pub(super) fn forbid_hiding(&mut self, name: Name) {
        let field = self.own_fields().and_then(|fields| self.names.find(fields, name.symbol));
        let (noun, span) = match (self.definition(name.symbol), field, self.here.around.holder) {
            (Some(Definition::Item(item)), ..) if matches!(self.ast[item].kind, ItemKind::Param { .. }) => {
                ("param", self.ast[item].name.span)
            }
            (_, Some(field), Some(Holder::Actor(_))) => ("state field", field.span),
            (_, Some(field), _) => ("field", field.span),
            _ => return,
        };
        let error = names::error(name.span, format!("`{}` is already the name of a {noun}", self.ast[name.symbol]));
        let error = error.label(format!("this would hide the {noun}")).also(span, "declared here");
        self.report(error.help("choose another name"));
    }

    pub(super) fn scope<T>(&mut self, check: impl FnOnce(&mut Self) -> T) -> T {
        let start = self.shadowed.len();
        let result = check(self);
        while self.shadowed.len() > start
            && let Some((symbol, outer)) = self.shadowed.pop()
        {
            if let Some(Binding { meaning: Meaning::Let(_), span, is_used: false, .. }) = self.bindings[symbol] {
                self.warn_of_unused("local", span);
            }
            self.bindings[symbol] = outer;
        }
        result
    }
}
