//! Errors for names that lead nowhere, with a guess at what was meant.

use super::built_ins::{BUILT_INS, built_in};
use super::calls::is_callable;
use super::names::{self, Definition, Namespace};
use super::paths::is_value;
use super::{Checker, types};
use crate::diagnostic::{Check, Diagnostic, listed, quoted};
use crate::l1::{Item, Reads, RoutineKind, Type, TypeId, libm};
use crate::scalar::Scalar;
use crate::source::{FileId, Span};
use crate::syntax::ast::{Imported, ItemId, ItemKind, Name};

/// The type of L1 that another language calls by this name.
fn foreign_type(name: &str) -> Option<&'static str> {
    Some(match name {
        "int" | "long" | "integer" | "isize" | "int64" | "int64_t" => "i64",
        "uint" | "unsigned" | "usize" | "size_t" | "uint64" | "uint64_t" => "u64",
        "double" | "float" | "real" | "number" | "float64" => "f64",
        "byte" | "char" | "uint8" | "uint8_t" => "u8",
        "int32" | "int32_t" => "i32",
        "uint32" | "uint32_t" => "u32",
        "boolean" => "bool",
        "string" | "String" | "str" | "text" => "text(N)",
        "timestamp" | "datetime" | "date" | "Instant" => "time",
        "Option" | "Optional" | "optional" => "T?",
        "Vec" | "Array" | "array" | "vector" | "list" => "[T; N]",
        _ => return None,
    })
}

/// Advice on a function that is not built in.
fn substitute(name: &str) -> Option<String> {
    Some(match name {
        "sin" | "cos" | "tan" | "asin" | "acos" | "atan" | "atan2" | "tanh" | "exp" | "log" | "log2" | "log10"
        | "pow" | "hypot" => format!("it is `math.{name}`, after `import std.math`"),
        "print" | "println" | "printf" => "a program shows its results with `emit`".into(),
        "send" => "a message is sent with `forward(actor, Message(…))`".into(),
        "feed" | "push" => "a record is written, or in a test given to an input, with `emit(stream(…))`".into(),
        "assert_eq" => "write `assert(a == b)`".into(),
        "now" => "a program has no clock of its own: give an input a field of type `time`".into(),
        "Some" | "some" => "a plain value stands wherever an optional is called for".into(),
        "expect" | "finish" | "pending" => format!("`{name}` can stand only in the body of a `test`"),
        _ if let Some([double, _]) = libm::forms(name) => format!("the C math library has it: declare `{double}`"),
        _ => format!("a cast is written `x as {}`", Scalar::from_name(name)?),
    })
}

impl Checker<'_> {
    /// Points to a library that the file imports whole, if that has such an item.
    pub(super) fn with_whereabouts(&self, error: Diagnostic, name: Name, fits: fn(&ItemKind) -> bool) -> Diagnostic {
        let library = self.ast[self.here.around.file].imports.iter().find_map(|import| {
            let (Imported::Module(library), item) = (import.brings, self.peek_path(import.file?, &[name])?) else {
                return None;
            };
            (fits(&self.ast[item].kind) && Some(self.items[item].file) == import.file)
                .then_some(&self.ast[library.symbol])
        });
        let Some(path) = library.map(|library| format!("{library}.{}", self.ast[name.symbol])) else { return error };
        error.help(format!("did you mean `{path}`?")).fix(name.span, path)
    }

    #[cold]
    pub(super) fn no_export(&self, library: FileId, name: Name) -> Diagnostic {
        let (text, title) = (self.text(name.span), self.library_name(library).unwrap_or_default());
        let error = names::error(name.span, format!("the library `{title}` has no `{text}`"));
        if built_in(text).is_some() {
            return error.help(format!("`{text}` is built in: call it with nothing in front"));
        }
        let names = self.ast[library].item_ids().map(|item| &*self.ast[self.ast[item].name.symbol]);
        error.suggest(name.span, text, names.filter(|name| !name.starts_with('_')))
    }

    #[cold]
    pub(super) fn no_type(&self, name: Name) -> Diagnostic {
        let built_in = || Scalar::ALL.map(Scalar::name).into_iter().chain(["time", "duration"]);
        if self.here.around.generic(name.symbol).is_some() {
            return names::error(name.span, format!("`{}` is a number, not a type", self.text(name.span)));
        }
        let generics = self.here.around.generics().iter().map(|(generic, _)| self.text(generic.span));
        let error = self.unresolved(name, "type", types::is_type, built_in().chain(generics));
        match foreign_type(self.text(name.span)) {
            Some(ours) => Diagnostic { fix: None, ..error }.help(format!("did you mean `{ours}`?")),
            None if error.help.is_none() => {
                error.help(format!("a type is a struct, an enum, `text(N)`, {}", listed(built_in())))
            }
            None => error,
        }
    }

    /// The error for a name before a dot.
    #[cold]
    pub(super) fn no_holder(&self, name: Name, wanted: &str, fits: fn(&ItemKind) -> bool) -> Diagnostic {
        let imports = self.ast[self.here.around.file].imports.iter().filter_map(|import| match import.brings {
            Imported::Module(library) => Some(&*self.ast[library.symbol]),
            Imported::Names(_) => None,
        });
        let text = self.text(name.span);
        let help = match text {
            _ if self.definition(name.symbol).is_some() => None,
            "self" | "this" => Some("a method or a handler names its fields directly, with nothing in front".into()),
            "std" => Some("write `import std.math`, and then `math.sin(x)`".into()),
            _ => crate::library::source(text).map(|_| format!("write `import std.{text}` at the top of the file")),
        };
        let error = self.unresolved(name, wanted, fits, imports.chain(self.variable_names()));
        if help.is_some() { Diagnostic { fix: None, ..error }.maybe_help(help) } else { error }
    }

    /// The locals, parameters and fields that can be named from here.
    fn variable_names(&self) -> impl Iterator<Item = &str> {
        let locals = self.shadowed.iter().filter(|&&(symbol, _)| self.binding(symbol).is_some());
        let fields =
            self.own_fields().filter(|_| self.errors.wants(Check::Name)).map(|fields| self.names.declared_in(fields));
        locals.map(|&(symbol, _)| &*self.ast[symbol]).chain(fields.into_iter().flatten().map(|span| self.text(span)))
    }

    #[cold]
    pub(super) fn no_value(&self, name: Name) -> Diagnostic {
        let generics = self.here.around.generics().iter().map(|(generic, _)| self.text(generic.span));
        let others = self.variable_names().chain(generics).chain(["true", "false", "none"]);
        let error = self.unresolved(name, "value", is_value, others);
        match self.errors.wants(Check::Name).then(|| self.way_to(name)).flatten() {
            Some(help) => Diagnostic { fix: None, ..error }.help(help),
            None => error,
        }
    }

    /// How to reach what a bare name was probably meant to be.
    fn way_to(&self, name: Name) -> Option<String> {
        let (program, text) = (&self.program, self.text(name.span));
        let has = |namespace| self.names.find(namespace, name.symbol).is_some();
        let path = |path: &str| Some(format!("did you mean `{path}.{text}`?"));
        match text {
            _ if matches!(self.definition(name.symbol), Some(Definition::Library(_))) => return None,
            _ if self.is_declared_function(name) || built_in(text).is_some() => {
                return Some(format!("to call it, write `{text}(…)`"));
            }
            "null" | "nil" | "NULL" | "nullptr" => return Some("a missing value is `none`".into()),
            "default" => return Some("the arm of a `match` for all other values is `_ => …`".into()),
            "PI" | "pi" | "M_PI" if self.ast[self.here.around.file].imports.is_empty() => {
                return Some("write `import std.math`, and then `math.PI`".into());
            }
            _ => {}
        }
        let routine = self.here.routine.map(|routine| &program[routine]);
        let sources = match routine.map(|routine| &routine.kind) {
            Some(RoutineKind::Leaf { reads }) => reads.clone(),
            Some(&RoutineKind::Each { stream, .. }) => vec![Reads::Stream(stream)],
            _ => Vec::new(),
        };
        let namespace = |reads| match reads {
            Reads::Stream(id) => Namespace::Record(id),
            Reads::Window(id) => Namespace::State(program[id].actor),
        };
        if let Some(reads) = sources.into_iter().find(|&reads| has(namespace(reads))) {
            return path(&program.reads_name(reads));
        }
        if let Some(id) = program.types.enums.indices().find(|&id| has(Namespace::Members(id))) {
            return path(&program[id].declaration.path());
        }
        let is_earlier = |span| routine.is_some_and(|routine| routine.declaration.span.to(name.span).contains(span));
        if program.locals.iter().any(|local| is_earlier(local.span) && *local.name == *text) {
            return Some("a local ends with its block: declare it before the block, and assign it inside".into());
        }
        let actor = &program[program.actors.indices().find(|&id| has(Namespace::State(id)))?].declaration.name;
        if self.is_in_test() {
            return path(actor);
        }
        Some(format!("only the handlers of `{actor}` see its state: a leaf needs a `window`, and a `fn` a parameter"))
    }

    #[cold]
    pub(super) fn item_as_value(&self, item: ItemId, name: Name) -> Diagnostic {
        let text = self.text(name.span);
        self.wrong_kind(name.span, item, "value").maybe_help(match &self.ast[item].kind {
            ItemKind::Stream(stream) => stream
                .fields
                .first()
                .map(|field| format!("name a field, as in `{text}.{}`", self.text(field.name.span))),
            ItemKind::Struct(_) => Some(format!("`{text}(…)` makes one, and `{text}()` is its default value")),
            ItemKind::Function(_) | ItemKind::Extern { .. } => Some(format!("to call it, write `{text}(…)`")),
            _ => None,
        })
    }

    #[cold]
    pub(super) fn type_as_value(&self, ty: TypeId, name: Name) -> Diagnostic {
        let text = self.text(name.span);
        let Type::Enum(id) = self.program[ty] else {
            let help = self.here.around.generic(name.symbol).map(|_| types::number_generic(text));
            return names::error(name.span, format!("`{text}` is a type, not a value")).maybe_help(help);
        };
        let error = names::error(name.span, format!("`{text}` is an enum, not a value"));
        let help = format!("name a member, as in `{text}.{}`", self.program[id].members[0].declaration.name);
        error.also(self.program[id].declaration.span, "declared here").help(help)
    }

    #[cold]
    pub(super) fn no_function(&self, name: Name) -> Diagnostic {
        let text = self.text(name.span);
        let has = |actor| self.names.find(Namespace::ActorFunctions(actor), name.symbol).is_some();
        let help = match self.peek_item(name.symbol, |_| true).map(|item| &self.ast[item].kind) {
            Some(ItemKind::Stream(_)) => Some(format!("to write a record, use `emit({text}(…))`")),
            Some(ItemKind::Actor(_)) => Some(format!("to send it a message, use `forward({text}, Message(…))`")),
            Some(ItemKind::Enum { .. }) => Some(format!("a number becomes a member with `n as {text}`")),
            _ if let Some(actor) = self.program.actors.indices().find(|&actor| has(actor)) => {
                Some(format!("only the code of `{}` can call its functions", self.program[actor].declaration.name))
            }
            _ => None,
        };
        let own =
            self.own_functions().filter(|_| self.errors.wants(Check::Name)).map(|own| self.names.declared_in(own));
        let own = own.into_iter().flatten().map(|span| self.text(span));
        let error = self.unresolved(name, "function", is_callable, own.chain(BUILT_INS.map(|(text, _)| text)));
        let is_in_library = error.fix.as_ref().is_some_and(|fix| fix.replacement.contains('.'));
        match help.or_else(|| substitute(text).filter(|_| !is_in_library)) {
            Some(help) => Diagnostic { fix: None, ..error }.help(help),
            None => error,
        }
    }

    #[cold]
    pub(super) fn no_member(&mut self, namespace: Namespace, name: Name) {
        const MAX_LISTED: usize = 8;
        let of = |item| Some(self.program.declaration(item).span);
        let (holder, noun) = match namespace {
            Namespace::Pipelines => (None, "pipeline"),
            Namespace::Cores => (None, "core"),
            Namespace::Members(id) => (of(Item::Enum(id)), "member"),
            Namespace::Record(id) => (of(Item::Stream(id)), "field"),
            Namespace::State(id) => (of(Item::Actor(id)), "state field"),
            Namespace::Windows(id) => (of(Item::Actor(id)), "window"),
            Namespace::Handlers(id) => (of(Item::Actor(id)), "handler for"),
            Namespace::ActorFunctions(id) => (of(Item::Actor(id)), "function"),
            Namespace::Fields(item) => (Some(self.ast[item].name.span), "field"),
            Namespace::Methods(item) => (Some(self.ast[item].name.span), "method"),
        };
        if name.is_missing() || !self.errors.wants(Check::Name) || holder.is_some_and(|span| self.is_damaged(span)) {
            return self.spoil();
        }
        let (text, spans) = (self.text(name.span), self.names.declared_in(namespace));
        let subject = holder.map_or("there is".into(), |span| format!("`{}` has", self.text(span)));
        let is_visible =
            |span: &&Span| !self.text(**span).starts_with('_') || self.sources.file(**span).span().contains(name.span);
        let names: Vec<_> = spans.iter().filter(is_visible).map(|&span| self.text(span)).collect();
        let all =
            (1..=MAX_LISTED).contains(&names.len()).then(|| format!("did you mean {}?", listed(names.iter().copied())));
        let error = names::error(name.span, format!("{subject} no {noun} `{text}`")).maybe_help(all);
        let has = |namespace| self.names.find(namespace, name.symbol).is_some();
        self.report(match namespace {
            Namespace::Fields(item) if has(Namespace::Methods(item)) => {
                error.help(format!("it is a method: to call it, write `{text}(…)`"))
            }
            Namespace::Methods(item) if has(Namespace::Fields(item)) => {
                error.help("it is a field: leave out the `(…)`")
            }
            Namespace::Handlers(id) if has(Namespace::ActorFunctions(id)) => {
                error.help(format!("a function is no handler: declare `on {text}(…) {{ … }}`"))
            }
            _ => error.suggest(name.span, text, names),
        });
    }

    /// The error for `value.name`, where the value is no struct.
    #[cold]
    pub(super) fn no_struct(&self, ty: TypeId, value: Span, name: Name, noun: &str) -> Diagnostic {
        let (text, shown, type_name) = (self.text(name.span), quoted(self.text(value)), self.program.type_name(ty));
        if self.program.types.content(ty).is_some() {
            let error = types::error(name.span, format!("{shown} may be `none`, so it has no {noun} `{text}`"));
            let help = "look inside with `if let`, give it a default with `??`, or compare it with `none`";
            return error.also(value, format!("`{type_name}`")).help(help);
        }
        let function = if matches!(text, "length" | "size" | "count") { "len" } else { text };
        let is_function = built_in(function).is_some() || self.is_declared_function(name);
        let help = match self.program[ty] {
            _ if is_function => Some(format!("only a struct has methods: write `{function}(…)`")),
            Type::Time | Type::Duration => Some("`std.calendar` takes it apart, as in `calendar.hour(t)`".into()),
            _ => None,
        };
        let error = names::error(name.span, format!("`{type_name}` has no {noun} `{text}`"));
        error.also(value, format!("this has type `{type_name}`")).maybe_help(help)
    }
}
