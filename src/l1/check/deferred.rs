//! What is kept of an expression while it waits for its place to give it a type.

use super::arguments::Matched;
use super::instances::Callee;
use super::operands::Operand;
use crate::l1::{GenericArgument, Place, RoutineId};
use crate::source::{FileId, Span};
use crate::syntax::Symbol;
use crate::syntax::ast::{self, ItemId, Name};

/// What an expression with an open type must pass its type on to.
pub enum Deferred {
    /// Of an `if` or a `match`.
    Branches(Vec<Operand>),
    Elements(Vec<Operand>),
    Call(Box<GenericCall>),
}

#[derive(Clone, Copy)]
pub enum Target {
    /// With the receiver of a method.
    Function(Callee, Option<Place>),
    Struct(ItemId),
}

/// A call whose arguments have been checked, but not yet given their types.
pub struct GenericCall {
    pub target: Target,
    pub name: Name,
    pub matched: Matched,
    /// The routine that runs it.
    pub caller: Option<RoutineId>,
    pub inference: Inference,
}

pub struct Inference {
    /// Of the declaration.
    pub file: FileId,
    pub unknowns: Vec<Unknown>,
    /// What is being learnt from: an argument, or else the place, which yields to what is known.
    pub argument: Option<Span>,
    pub is_spoilt: bool,
}

pub struct Unknown {
    pub generic: ast::Generic,
    pub value: Option<(GenericArgument, Option<Span>)>,
    /// Whether it is declared a type and stands where a number does, or the reverse.
    pub has_met_other_kind: bool,
    /// What the untyped arguments share. For a number it is a text, whose length it takes.
    pub guess: Option<Operand>,
}

impl Inference {
    pub fn position(&self, symbol: Symbol) -> Option<usize> {
        self.unknowns.iter().position(|unknown| unknown.generic.name.symbol == symbol)
    }
}
