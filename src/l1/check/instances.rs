//! Instances of generic functions and structs: making each once, keeping their number finite, and showing in an error
//! what led to one.

use index_vec::IndexVec;
use rustc_hash::FxHashMap;

use super::Checker;
use super::call_graph::NO_RECURSION;
use super::context::{Holder, InstanceId, Surroundings};
use super::demand::Subject;
use super::routines::RoutineSyntax;
use crate::diagnostic::{Check, Diagnostic};
use crate::interface::ExternId;
use crate::l1::{GenericArgument, Item, List, RoutineId, RoutineKind, StructId, TypeId};
use crate::source::Span;
use crate::syntax::Symbol;
use crate::syntax::ast::{self, FunctionId, ItemId};

/// The source text that all instances together may stand for, which bounds the time and memory of checking them.
const MAX_BYTES: usize = 16 << 20;
/// The least that an instance counts for.
const MIN_BYTES: usize = 256;
/// Of instances, each of which the one before asked for.
const MAX_DEPTH: u32 = 1024;

/// A function before its own generics are known.
#[derive(Clone, Copy)]
pub struct Callee {
    /// The function itself, or its struct or actor.
    pub item: ItemId,
    pub function: FunctionId,
    pub holder: Option<Holder>,
}

#[derive(Default)]
pub struct Instances {
    pub structs: FxHashMap<(ItemId, Vec<GenericArgument>), TypeId>,
    /// The declaration of each struct, and what its members see.
    pub templates: IndexVec<StructId, (ItemId, Surroundings)>,
    pub externs: FxHashMap<Symbol, ExternId>,
    /// By their function, the struct of a method, and their own arguments.
    routines: FxHashMap<(FunctionId, Option<TypeId>, Vec<GenericArgument>), Option<RoutineId>>,
    origins: IndexVec<InstanceId, Origin>,
    bytes: usize,
}

/// Why an instance exists.
struct Origin {
    name: String,
    /// The name that first asked for it, and the instance in which that stands.
    span: Span,
    parent: Option<InstanceId>,
    depth: u32,
    function: Option<FunctionId>,
    is_method: bool,
    /// How deeply its type arguments nest.
    nesting: u32,
}

impl Instances {
    pub fn functions(&self) -> impl Iterator<Item = FunctionId> {
        self.routines.keys().map(|key| key.0)
    }

    fn lineage(&self, instance: Option<InstanceId>) -> impl Iterator<Item = &Origin> {
        std::iter::successors(instance.map(|id| &self.origins[id]), |origin| origin.parent.map(|id| &self.origins[id]))
    }
}

impl Checker<'_> {
    /// Checks the names of a declaration's generics. `outer` are those of its struct.
    pub(super) fn check_generics(&mut self, generics: List<ast::Generic>, outer: List<ast::Generic>) {
        if !generics.is_empty() {
            self.ast[generics].iter().for_each(|generic| _ = self.forbid_scalar(generic.name));
            self.forbid_repeats(self.ast[outer].iter().chain(&self.ast[generics]).map(|generic| generic.name));
        }
    }

    pub(super) fn struct_surroundings(
        &mut self,
        item: ItemId,
        definition: &ast::Struct,
        arguments: &[GenericArgument],
        span: Span,
    ) -> Option<Surroundings> {
        let mut around = Surroundings::of_file(self.items[item].file);
        if !arguments.is_empty() {
            let name = self.text(self.ast[item].name.span).to_owned() + &self.program.types.arguments_name(arguments);
            let bytes = definition.fields.iter().map(|field| field.span.len() + MIN_BYTES / 8).sum();
            self.add_generics(&mut around, definition.generics, arguments);
            around.instance = Some(self.new_instance(name, span, None, &around, bytes)?);
        }
        Some(around)
    }

    fn add_generics(&self, around: &mut Surroundings, generics: List<ast::Generic>, arguments: &[GenericArgument]) {
        let own = self.ast[generics].iter().map(|generic| generic.name).zip(arguments.iter().copied());
        around.generics = Some(around.generics().iter().copied().chain(own).collect());
    }

    /// What a function sees before its own generics are known.
    pub(super) fn callee_surroundings(&self, callee: Callee) -> Surroundings {
        let around = match callee.holder.and_then(|holder| self.struct_of(holder)) {
            Some(id) => self.instances.templates[id].1.clone(),
            None => Surroundings::of_file(self.items[callee.item].file),
        };
        Surroundings { holder: callee.holder, ..around }
    }

    fn struct_of(&self, holder: Holder) -> Option<StructId> {
        let Holder::Struct(_, ty) = holder else { return None };
        if let crate::l1::Type::Struct(id) = self.program[ty] { Some(id) } else { None }
    }

    /// The routine of a function for those arguments, with its signature. Its body is checked later.
    pub(super) fn routine_for(
        &mut self,
        callee: Callee,
        arguments: &[GenericArgument],
        span: Span,
    ) -> Option<RoutineId> {
        let receiver = if let Some(Holder::Struct(_, ty)) = callee.holder { Some(ty) } else { None };
        let key = (callee.function, receiver, arguments.to_vec());
        if let Some(&routine) = self.instances.routines.get(&key) {
            self.here.spoilt += usize::from(routine.is_none());
            return routine;
        }
        let (function, mut around) = (&self.ast[callee.function], self.callee_surroundings(callee));
        if !arguments.is_empty() || around.generics.is_some() {
            let holder = receiver.map(|ty| self.program.type_name(ty) + ".").unwrap_or_default();
            let name = holder + self.text(function.name.span) + &self.program.types.arguments_name(arguments);
            self.add_generics(&mut around, function.generics, arguments);
            around.instance =
                Some(self.new_instance(name, span, Some(callee.function), &around, function.span.len())?);
        }
        self.demand(Subject::Signature(callee.function), span, around.clone(), |checker| {
            let routine = checker.declare_function(callee, arguments, around);
            checker.resolve_signature(routine);
            let routine = Some(routine).filter(|_| !checker.ast[callee.item].is_damaged || checker.here.spoilt == 0);
            checker.instances.routines.insert(key, routine);
            routine
        })
    }

    fn declare_function(&mut self, callee: Callee, arguments: &[GenericArgument], around: Surroundings) -> RoutineId {
        let function = &self.ast[callee.function];
        let (kind, declaration) = match callee.holder {
            None => (RoutineKind::Function, self.item_declaration(callee.item)),
            Some(Holder::Actor(actor)) => {
                (RoutineKind::ActorFunction(actor), self.declaration(function.name, function.span))
            }
            Some(Holder::Struct(_, receiver)) => (
                RoutineKind::Method { receiver, is_mut: function.is_mut },
                self.declaration(function.name, function.span),
            ),
        };
        let source = RoutineSyntax { parameters: function.parameters, result: function.result, body: function.body };
        let routine = self.declare_routine(declaration, kind, source, around);
        self.program.routines[routine].arguments = arguments.to_vec();
        match callee.holder {
            Some(Holder::Actor(actor)) => self.program.actors[actor].functions.push(routine),
            _ => self.made.push((callee.item, Item::Function(routine))),
        }
        routine
    }

    fn new_instance(
        &mut self,
        name: String,
        span: Span,
        function: Option<FunctionId>,
        around: &Surroundings,
        bytes: usize,
    ) -> Option<InstanceId> {
        let nesting = around.generics().iter().map(|&(_, argument)| match argument {
            GenericArgument::Type(ty) => self.program.types.contents(ty).depth,
            GenericArgument::Number(_) => 0,
        });
        let parent = self.here.around.instance;
        let depth = self.instances.lineage(parent).next().map_or(0, |origin| origin.depth + 1);
        let is_method = matches!(around.holder, Some(Holder::Struct(..)));
        let origin = Origin { name, span, parent, depth, function, is_method, nesting: nesting.sum() };
        if let Some(function) = function.filter(|_| self.names_itself(&origin)) {
            let message = format!("the function `{}` calls itself", self.text(self.ast[function].name.span));
            let error = Diagnostic::error(Check::Recursion, span, message).label(format!("here as `{}`", origin.name));
            return self.fail(error.note("other generic arguments do not make it another function").help(NO_RECURSION));
        }
        if self.instances.bytes > MAX_BYTES {
            self.spoil();
            return None;
        }
        self.instances.bytes += bytes.max(MIN_BYTES);
        if self.instances.bytes > MAX_BYTES || depth > MAX_DEPTH {
            let error = Diagnostic::error(Check::Limit, span, "the program has too many instances of generics");
            let note = format!("written out, they may come to {} MiB, and nest {MAX_DEPTH} deep", MAX_BYTES >> 20);
            return self.fail(error.label(format!("`{}` is one too many", origin.name)).note(note));
        }
        Some(self.instances.origins.push(origin))
    }

    /// Whether the instance comes from another of the same function. A method that calls the same method of a part, as
    /// in a ring of rings, does not name itself, and the smaller type ensures an end.
    fn names_itself(&self, new: &Origin) -> bool {
        let mut has_passed_a_method = new.is_method;
        for origin in self.instances.lineage(new.parent) {
            if origin.function == new.function {
                return !(has_passed_a_method && new.nesting < origin.nesting);
            }
            has_passed_a_method |= origin.is_method;
        }
        false
    }

    /// Adds to an error in an instance the uses that led there: the nearest ones, and the first.
    pub(super) fn with_instances(&self, mut error: Diagnostic) -> Diagnostic {
        const MAX_NEAREST: usize = 3;
        let is_standard = |span| self.sources.file(span).is_standard();
        if is_standard(error.span())
            && let Some(entry) =
                self.instances.lineage(self.here.around.instance).find(|origin| !is_standard(origin.span))
        {
            // The mistake is the user's, and all that follows from it in the library says the same.
            let mut blamed = Diagnostic::error(Check::Type, entry.span, format!("there can be no `{}`", entry.name));
            blamed = blamed.label("it does not take these generic arguments").also(error.span(), error.message);
            let has_default_integer = entry.name.contains("<i64>") || entry.name.contains("<i64,");
            let help =
                has_default_integer.then(|| "for a float, write `1.0` and not `1`, or convert with `as f64`".into());
            error = Diagnostic { kind: error.kind, ..blamed.maybe_help(help) };
        }
        let lineage = self.instances.lineage(self.here.around.instance).enumerate();
        for (_, origin) in lineage.filter(|(index, origin)| *index < MAX_NEAREST || origin.parent.is_none()) {
            if origin.span != error.span() && !is_standard(origin.span) {
                let verb = if origin.function.is_some() { "called" } else { "named" };
                error = error.also(origin.span, format!("in `{}`, which is {verb} here", origin.name));
            }
        }
        error
    }
}
