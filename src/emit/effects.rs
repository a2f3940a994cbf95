//! What code can change, which decides whether a copy could be seen.
//!
//! An expression changes something only by calling a `mut fn` or an actor's function, and those change only fields of
//! their struct or actor.

use std::cell::{Cell, RefCell};
use std::collections::BTreeSet;
use std::rc::Rc;

use index_vec::{IndexVec, index_vec};
use rustc_hash::FxHashMap;

use super::data::Data;
use super::location::{Hull, Location};
use super::{Emitter, with_stack};
use crate::l1::{Argument, ExprId, ExprKind, Place, Program, Projection, Root, RoutineId, RoutineKind};
use crate::l1::{Statement, StatementKind, TypeId};

/// Something that runs while a value is kept.
#[derive(Clone, Copy)]
pub enum Code<'a> {
    Expr(ExprId),
    Arguments(&'a [Argument]),
    Statements(&'a [Statement]),
}

enum Write {
    Place(Place),
    /// A call, with its receiver if it has one.
    Call(RoutineId, Option<Place>),
}

pub struct Effects<'a> {
    program: &'a Program,
    /// Whether each expression has a call that can change something, once known. It is empty if no routine can.
    has_effect: IndexVec<ExprId, Cell<Option<bool>>>,
    written_fields: RefCell<FxHashMap<RoutineId, Rc<BTreeSet<u32>>>>,
}

fn can_write(kind: &RoutineKind) -> bool {
    matches!(kind, RoutineKind::ActorFunction(_) | RoutineKind::Method { is_mut: true, .. })
}

impl<'a> Effects<'a> {
    pub fn new(program: &'a Program) -> Self {
        let count =
            if program.routines.iter().any(|routine| can_write(&routine.kind)) { program.exprs.len() } else { 0 };
        Effects { program, has_effect: index_vec![Cell::new(None); count], written_fields: RefCell::default() }
    }

    pub fn has_effect(&self, expr: ExprId) -> bool {
        let Some(known) = self.has_effect.get(expr) else { return false };
        known.get().unwrap_or_else(|| {
            let mut has_effect = self.own_write(expr).is_some();
            self.program.each_operand(expr, &mut |operand| has_effect |= self.has_effect(operand));
            known.set(Some(has_effect));
            has_effect
        })
    }

    fn own_write(&self, expr: ExprId) -> Option<Write> {
        let (callee, receiver) = match self.program[expr].kind {
            ExprKind::Call(callee, _) => (callee, None),
            ExprKind::CallMethod(callee, receiver, _) => (callee, Some(receiver)),
            _ => return None,
        };
        can_write(&self.program[callee].kind).then_some(Write::Call(callee, receiver))
    }

    fn each_write(&self, code: Code, visit: &mut dyn FnMut(Write)) {
        let program = self.program;
        match code {
            Code::Expr(expr) if self.has_effect(expr) => {
                self.own_write(expr).into_iter().for_each(&mut *visit);
                program.each_operand(expr, &mut |operand| self.each_write(Code::Expr(operand), visit));
            }
            Code::Expr(_) => {}
            Code::Arguments(list) => {
                list.iter().for_each(|argument| self.each_write(Code::Expr(argument.value), visit))
            }
            Code::Statements(statements) => {
                for Statement { kind, .. } in statements {
                    if let &(StatementKind::Assign(place, _) | StatementKind::Update { place, .. }) = kind {
                        visit(Write::Place(place));
                    }
                    program.each_expr(kind, &mut |expr| self.each_write(Code::Expr(expr), visit));
                    program.each_block(kind, &mut |block| self.each_write(Code::Statements(&program[block]), visit));
                }
            }
        }
    }

    /// The fields of its struct or actor that a routine can change, by their indices.
    fn written_fields(&self, routine: RoutineId) -> Rc<BTreeSet<u32>> {
        if let Some(known) = self.written_fields.borrow().get(&routine) {
            return known.clone();
        }
        let (program, mut fields) = (self.program, BTreeSet::new());
        self.each_write(Code::Statements(&program[program[routine].body]), &mut |write| {
            let (callee, place) = match write {
                Write::Place(place) => (None, Some(place)),
                Write::Call(callee, receiver) => (Some(callee), receiver),
            };
            match (place.map(|place| (place.root, program[place.projections].first())), callee) {
                (Some((Root::State(field), _)), _) => _ = fields.insert(program[field].index),
                (Some((Root::Receiver(_), Some(&Projection::Field(index)))), _) => _ = fields.insert(index),
                (Some((Root::Receiver(_), _)) | None, Some(callee)) => {
                    fields.extend(with_stack(|| self.written_fields(callee)).iter());
                }
                _ => {}
            }
        });
        self.written_fields.borrow_mut().entry(routine).or_insert(fields.into()).clone()
    }
}

impl Emitter<'_> {
    /// The same data, in a form that the code leaves alone.
    pub(super) fn keep(&mut self, data: Data, ty: TypeId, code: Code) -> Data {
        self.detach(data, ty, &|this, hull| this.changes(code, hull))
    }

    /// Whether code of the current routine can change any of those bytes.
    pub(super) fn changes(&self, code: Code, hull: &Hull) -> bool {
        let mut changes = false;
        self.effects.each_write(code, &mut |write| {
            changes |= match write {
                Write::Call(callee, None) => self.call_changes(callee, None, hull),
                Write::Place(place) | Write::Call(_, Some(place)) => match (self.enclosing(place), write) {
                    (Some((receiver, _, true)), Write::Call(callee, _)) => {
                        self.call_changes(callee, Some(&receiver), hull)
                    }
                    (Some((location, ty, _)), _) => location.hull(&self.program.types, ty).overlaps(hull),
                    (None, _) => false,
                },
            }
        });
        changes
    }

    /// Whether a call of the routine, on that receiver if it is a method, can change any of those bytes.
    pub(super) fn call_changes(&self, callee: RoutineId, receiver: Option<&Location>, hull: &Hull) -> bool {
        let (program, types) = (self.program, &self.program.types);
        let field = |index: u32| match (&program[callee].kind, receiver) {
            (&RoutineKind::Method { receiver: ty, .. }, Some(receiver)) => {
                receiver.clone().part(types, ty, index).hull(types, types.part(ty, index).0)
            }
            _ => {
                let field = program[program.actor_of(callee).expect("it is no method")].fields[index as usize];
                self.memory.field(field).hull(types, program[field].ty)
            }
        };
        can_write(&program[callee].kind)
            && self.effects.written_fields(callee).iter().any(|&index| field(index).overlaps(hull))
    }

    /// As much of an assignable place as comes before its first index, and whether that is all of it. A local that is
    /// yet to be declared is nowhere.
    fn enclosing(&self, place: Place) -> Option<(Location, TypeId, bool)> {
        let (program, types) = (self.program, &self.program.types);
        let mut location = match place.root {
            Root::Local(local) if let Some(Data::Stored(location)) = &self.locals[local] => location.clone(),
            Root::State(field) => self.memory.field(field),
            Root::Receiver(_) => self.activation.receiver.clone()?,
            _ => return None,
        };
        let mut ty = program.root_type(place.root);
        for projection in &program[place.projections] {
            let &Projection::Field(index) = projection else { return Some((location, ty, false)) };
            (location, ty) = (location.part(types, ty, index), types.part(ty, index).0);
        }
        Some((location, ty, true))
    }
}
