//! From the syntax tree to L1: the checks `name`, `type`, `constant` and `recursion`.
//!
//! An error never stops the walk. What it spoils gets the type [`UNKNOWN`], which passes every later check, so one
//! mistake gives one message and hides no other.

mod bodies;
mod calls;
mod connections;
mod constants;
mod expressions;
mod items;
mod names;
mod places;
mod statements;
mod types;
mod unused;

use index_vec::IndexVec;
use rustc_hash::{FxHashMap, FxHashSet};

use self::names::{Binding, Definition, Owner};
use self::types::{Operand, Slot, UNKNOWN};
use super::errors::Errors;
use super::graph::Edge;
use super::structure::Wiring;
use super::{ConstantId, Expr, ExprId, ExprKind, FieldId, Item, List, Program, Reads, RoutineId, Site, WindowId};
use crate::diagnostic::Diagnostic;
use crate::interface::{Element, ExternId, StreamId};
use crate::source::{Source, Span};
use crate::syntax::ast::ItemKind;
use crate::syntax::list::Arena;
use crate::syntax::{Ast, Symbol};

/// A program whose structure has yet to be checked and whose cores have no schedule.
pub struct Checked {
    pub program: Program,
    pub wiring: Wiring,
    pub errors: Errors,
    pub warnings: Vec<Diagnostic>,
}

pub fn run(source: &Source, ast: &Ast) -> Checked {
    let mut checker = Checker::new(source, ast);
    // Items come in any order, so each pass needs only what the earlier ones did to all of them.
    checker.declare_items();
    checker.each_item(Checker::signature);
    checker.evaluate_constants();
    checker.each_item(Checker::connect);
    checker.each_item(Checker::bodies);
    checker.settle_emitted_values();
    checker.expand_calls();
    checker.warn_of_unused_items();
    let Checker { program, wiring, errors, warnings, .. } = checker;
    Checked { program, wiring, errors, warnings }
}

struct Checker<'a> {
    source: &'a Source,
    ast: &'a Ast,
    program: Program,
    wiring: Wiring,
    errors: Errors,
    warnings: Vec<Diagnostic>,
    /// Counts errors, and uses of what an error has spoilt. A constant is evaluated only if it leaves this alone.
    spoilt: usize,

    /// The namespace that most items share.
    definitions: IndexVec<Symbol, Option<Definition>>,
    /// Every other namespace: the index or id that a name has there, and where it is declared.
    members: FxHashMap<(Owner, Symbol), (u32, Span)>,
    slots: Arena<Slot>,
    routine_slots: IndexVec<RoutineId, List<Slot>>,
    stream_slots: IndexVec<StreamId, List<Slot>>,
    extern_slots: IndexVec<ExternId, List<Slot>>,
    constant_states: IndexVec<ConstantId, constants::State>,
    window_fields: FxHashSet<(WindowId, FieldId)>,
    leaf_reads: FxHashSet<(RoutineId, Reads)>,
    /// The leaves whose `reads` have an error.
    spoilt_leaves: FxHashSet<RoutineId>,

    /// What each name means here, if that is not an item.
    bindings: IndexVec<Symbol, Option<Binding>>,
    /// The bindings to put back as blocks end.
    shadowed: Vec<(Symbol, Option<Binding>)>,
    /// The routine whose body is being checked.
    routine: Option<RoutineId>,
    /// While an expression must be constant, what it is for.
    constant_use: Option<&'static str>,
    /// The sites of the routine so far.
    sites: u32,
    /// The operators and statements of the routine so far.
    size: u64,
    calls: Vec<Edge>,
    /// Every `emit(e)`. Their type is known only when all those of the core have been seen.
    emitted_values: Vec<(RoutineId, Operand)>,
}

impl<'a> Checker<'a> {
    fn new(source: &'a Source, ast: &'a Ast) -> Checker<'a> {
        let program = Program {
            exprs: IndexVec::with_capacity(ast.exprs.len()),
            statements: Arena::with_capacity(ast.statements.all().len()),
            links: Arena::with_capacity(ast.links.all().len()),
            ..Program::default()
        };
        Checker {
            source,
            ast,
            program,
            wiring: Wiring::default(),
            errors: Errors::default(),
            warnings: Vec::new(),
            spoilt: 0,
            definitions: names::scalar_types(ast),
            members: FxHashMap::default(),
            slots: Arena::default(),
            routine_slots: IndexVec::new(),
            stream_slots: IndexVec::new(),
            extern_slots: IndexVec::new(),
            constant_states: IndexVec::new(),
            window_fields: FxHashSet::default(),
            leaf_reads: FxHashSet::default(),
            spoilt_leaves: FxHashSet::default(),
            bindings: index_vec::index_vec![None; ast.spellings.len()],
            shadowed: Vec::new(),
            routine: None,
            constant_use: None,
            sites: 0,
            size: 0,
            calls: Vec::new(),
            emitted_values: Vec::new(),
        }
    }

    fn each_item(&mut self, pass: fn(&mut Self, Item, &ItemKind)) {
        for (index, item) in self.ast.items.iter().enumerate() {
            pass(self, self.program.items[index], &item.kind);
        }
    }

    #[cold]
    fn report(&mut self, error: Diagnostic) {
        self.spoilt += 1;
        self.errors.push(error);
    }

    /// Reports an error where a result was wanted.
    fn fail<T>(&mut self, error: Diagnostic) -> Option<T> {
        self.report(error);
        None
    }

    fn text(&self, span: Span) -> &'a str {
        self.source.slice(span)
    }

    fn site(&mut self, span: Span) -> Site {
        self.sites += 1;
        Site { span, number: self.sites }
    }

    /// The site of an operator or statement.
    fn counted_site(&mut self, span: Span) -> Site {
        self.size += 1;
        self.site(span)
    }

    fn push(&mut self, kind: ExprKind, ty: Element, site: Site) -> ExprId {
        self.program.exprs.push(Expr { kind, ty, site })
    }

    /// Stands for an expression that has an error.
    fn unknown(&mut self, span: Span) -> Operand {
        self.spoilt += 1;
        Operand::typed(self.push(ExprKind::Const(0, None), UNKNOWN, Site::default()), UNKNOWN, span)
    }

    /// Checks something that the program will not run, and leaves none of its code behind.
    fn unevaluated<T>(&mut self, constant_use: Option<&'static str>, check: impl FnOnce(&mut Self) -> T) -> T {
        let (exprs, calls, size) = (self.program.exprs.len(), self.calls.len(), self.size);
        let outer = std::mem::replace(&mut self.constant_use, constant_use);
        let result = check(self);
        self.program.exprs.truncate(exprs);
        self.calls.truncate(calls);
        (self.size, self.constant_use) = (size, outer);
        result
    }
}
