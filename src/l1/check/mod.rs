//! From the syntax tree to L1: the checks `name`, `type`, `constant` and `recursion`.
//!
//! Items come in any order, and a type can need a constant that calls a function. So each is worked out when it is first
//! needed ([`demand`]). The passes of [`run`] need all of the user's files, but nothing of the standard library.
//!
//! An error never stops the walk. What it spoils gets the type [`TypeId::ERROR`], which passes every later check, so one
//! mistake gives one message and hides no other.

mod advice;
mod arguments;
mod branches;
mod built_ins;
mod call_graph;
mod calls;
mod casts;
mod classes;
mod coercion;
mod connections;
mod constants;
mod construction;
mod context;
mod deferred;
mod definitions;
mod demand;
mod effects;
mod expressions;
mod externs;
mod inference;
mod instances;
mod items;
mod loops;
mod names;
mod numbers;
mod operands;
mod operators;
mod paths;
mod patterns;
mod places;
mod reads;
mod routines;
mod statements;
mod streams;
mod types;
mod uncalled;
mod unification;
mod warnings;

use index_vec::{IndexVec, index_vec};
use rustc_hash::{FxHashMap, FxHashSet};

use self::context::{Binding, Context};
use self::operands::Operand;
use super::errors::Errors;
use super::evaluate::{Evaluator, World};
use super::structure::Wiring;
use super::{ActorId, ExprId, FieldId, Item, Program, Reads, RoutineId, SymbolIndex, WindowId};
use crate::diagnostic::{Check, Diagnostic};
use crate::source::{SourceMap, Span};
use crate::syntax::ast::{FunctionId, ItemId};
use crate::syntax::list::Arena;
use crate::syntax::{Ast, Parsed, Symbol};

/// A program whose structure has yet to be checked and whose cores have no schedule.
pub struct Checked {
    pub program: Program,
    pub wiring: Wiring,
    pub errors: Errors,
    pub warnings: Vec<Diagnostic>,
    pub index: Option<SymbolIndex>,
    /// For a library, the error of taking it for a program.
    pub no_core: Option<Diagnostic>,
}

pub fn run(parsed: &Parsed, index: Option<SymbolIndex>) -> Checked {
    let mut checker = Checker::new(parsed, index);
    checker.name_items();
    checker.declare_parts();
    checker.work_out_items();
    checker.connect();
    let no_core = checker.supply_core();
    checker.check_bodies();
    checker.settle_emitted_values();
    checker.follow_calls();
    checker.list_items();
    checker.warn_of_faults();
    checker.check_uncalled_generics();
    checker.warn_of_unused_items(no_core.is_some());
    let Checker { program, wiring, errors, warnings, index, .. } = checker;
    Checked { program, wiring, errors, warnings, index, no_core }
}

/// The sibling modules each give it the methods for one part of the language.
struct Checker<'a> {
    sources: &'a SourceMap,
    ast: &'a Ast,
    has_syntax_errors: bool,
    program: Program,
    wiring: Wiring,
    errors: Errors,
    warnings: Vec<Diagnostic>,
    index: Option<SymbolIndex>,

    names: names::Namespaces,
    items: IndexVec<ItemId, items::ItemState>,
    /// What the program has of each item so far, in the order of demand.
    made: Vec<(ItemId, Item)>,
    demands: Vec<demand::Demand>,
    instances: instances::Instances,
    routines: IndexVec<RoutineId, routines::RoutineState>,
    constants: constants::Constants,
    window_fields: FxHashSet<(WindowId, FieldId)>,
    leaf_reads: FxHashSet<(RoutineId, Reads)>,
    is_field_read: IndexVec<FieldId, bool>,
    actor_items: IndexVec<ActorId, ItemId>,
    /// The functions of actors that some call names.
    called: FxHashSet<FunctionId>,

    here: Context,
    /// What each name means in the innermost block that declares it.
    bindings: IndexVec<Symbol, Option<Binding>>,
    /// The bindings to put back as blocks end.
    shadowed: Vec<(Symbol, Option<Binding>)>,
    /// The expressions that wait for their place to give them a type.
    deferred: FxHashMap<ExprId, deferred::Deferred>,
    open_arrays: IndexVec<operands::OpenArrayId, operands::OpenArray>,
    /// Every `emit(e)`. Their type is known only when all those of the core have been seen.
    emitted_values: Vec<(RoutineId, Operand)>,
}

impl<'a> Checker<'a> {
    fn new(parsed: &'a Parsed, index: Option<SymbolIndex>) -> Checker<'a> {
        let (ast, mut errors) = (&parsed.ast, Errors::default());
        parsed.errors.iter().for_each(|error| errors.push(error.clone()));
        let program = Program {
            exprs: IndexVec::with_capacity(ast.exprs.len()),
            statements: Arena::with_capacity(ast.statements.all().len()),
            links: Arena::with_capacity(ast.links.all().len()),
            ..Program::default()
        };
        Checker {
            sources: &parsed.sources,
            ast,
            has_syntax_errors: !errors.passed(Check::Syntax),
            program,
            wiring: Wiring::default(),
            errors,
            warnings: Vec::new(),
            index,
            names: Default::default(),
            items: IndexVec::with_capacity(ast.items.len()),
            made: Vec::with_capacity(ast.items.len()),
            demands: Vec::new(),
            instances: Default::default(),
            routines: IndexVec::new(),
            constants: constants::Constants::new(Evaluator::new(World::default(), constants::MAX_OPERATIONS)),
            window_fields: FxHashSet::default(),
            leaf_reads: FxHashSet::default(),
            is_field_read: IndexVec::new(),
            actor_items: IndexVec::new(),
            called: FxHashSet::default(),
            here: Context::default(),
            bindings: index_vec![None; ast.spellings.len()],
            shadowed: Vec::new(),
            deferred: FxHashMap::default(),
            open_arrays: IndexVec::new(),
            emitted_values: Vec::new(),
        }
    }

    #[cold]
    fn report(&mut self, error: Diagnostic) {
        self.spoil();
        if !(self.has_syntax_errors && self.ast.is_consequence(self.sources, &error)) {
            self.errors.push(self.with_instances(error));
        }
    }

    /// Reports an error where a result was wanted.
    fn fail<T>(&mut self, error: Diagnostic) -> Option<T> {
        self.report(error);
        None
    }

    /// Notes a use of something whose error has been reported.
    fn spoil(&mut self) {
        self.here.spoilt += 1;
    }

    fn text(&self, span: Span) -> &'a str {
        self.sources.slice(span)
    }
}
