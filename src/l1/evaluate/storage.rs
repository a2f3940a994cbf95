//! Variables and places. A value is copied only when it is changed while something else shares it.

use std::sync::Arc;

use index_vec::IndexVec;
use smallvec::SmallVec;

use super::{Cause, Evaluator, Outcome, stop};
use crate::l1::{LocalId, Place, Program, Projection, Root, Value};
use crate::scalar::Fault;
use crate::source::Span;

/// The most fields and elements that exist at once, which keeps the compiler's memory near 1 GiB.
const MAX_PARTS: u64 = 1 << 25;

/// The projections of a place, with its indices evaluated.
pub type Path = SmallVec<[u32; 4]>;

#[derive(Default)]
pub struct Storage {
    /// There is no recursion, so a local has one value at a time.
    locals: IndexVec<LocalId, Value>,
    /// The locals in scope that may have parts.
    aggregates: Vec<LocalId>,
    /// Of the methods that are running.
    pub receivers: Vec<Value>,
    parts: u64,
}

impl Storage {
    pub fn prepare(&mut self, program: &Program) {
        self.locals.resize(program.locals.len(), Value::Zero);
    }

    pub fn bind(&mut self, local: LocalId, value: Value) {
        if !matches!(value, Value::Scalar(_)) {
            self.aggregates.push(local);
        }
        self.locals[local] = value;
    }

    pub fn mark(&self) -> usize {
        self.aggregates.len()
    }

    pub fn end_scope(&mut self, mark: usize) {
        while self.aggregates.len() > mark
            && let Some(local) = self.aggregates.pop()
        {
            let value = std::mem::take(&mut self.locals[local]);
            self.release(value);
        }
    }

    /// Counts parts that are about to be made.
    pub fn claim(&mut self, parts: u64, span: Span) -> Outcome<()> {
        claim(&mut self.parts, parts, span)
    }

    /// Drops a value, and no longer counts the parts that only it held.
    pub fn release(&mut self, value: Value) {
        if let Value::Parts(mut parts) = value
            && let Some(parts) = Arc::get_mut(&mut parts)
        {
            self.parts = self.parts.saturating_sub(parts.len() as u64);
            parts.iter_mut().for_each(|part| self.release(std::mem::take(part)));
        }
    }
}

fn claim(held: &mut u64, parts: u64, span: Span) -> Outcome<()> {
    if *held + parts > MAX_PARTS {
        return stop(Cause::OutOfMemory, span);
    }
    *held += parts;
    Ok(())
}

fn part_at(whole: &Value, path: &[u32]) -> Value {
    match (whole, path) {
        (_, []) => whole.clone(),
        (Value::Parts(parts), [index, rest @ ..]) => part_at(&parts[*index as usize], rest),
        (_, [index, rest @ ..]) => part_at(&whole.part(*index), rest),
    }
}

impl Evaluator {
    pub(super) fn path(&mut self, program: &Program, place: Place) -> Outcome<Path> {
        let mut path = Path::new();
        for &projection in &program[place.projections] {
            path.push(match projection {
                Projection::Field(field) => field,
                Projection::Index(index) => {
                    self.spend(1, index.site.span)?;
                    let value = self.bits(program, index.value)?;
                    if value >= index.length.into() {
                        return stop(Cause::Fault(Fault::Index), index.site.span);
                    }
                    value as u32
                }
            });
        }
        Ok(path)
    }

    /// Evaluates all that a place needs before it is read: the value of its temporary, and its indices.
    pub(super) fn locate(&mut self, program: &Program, place: Place) -> Outcome<(Option<Value>, Path)> {
        let temporary = if let Root::Temporary(value) = place.root { Some(self.value(program, value)?) } else { None };
        Ok((temporary, self.path(program, place)?))
    }

    pub(super) fn read(&mut self, program: &Program, root: Root, (temporary, path): (Option<Value>, Path)) -> Value {
        let Some(whole) = temporary else { return self.load(program, root, &path) };
        let part = part_at(&whole, &path);
        self.storage.release(whole);
        part
    }

    pub(super) fn load(&self, program: &Program, root: Root, path: &[u32]) -> Value {
        let whole = match root {
            Root::Local(local) => &self.storage.locals[local],
            Root::State(field) | Root::Window(_, field) => &self.world.state[field],
            Root::Record(_, field) => &self.world.record[field as usize],
            Root::Param(param) => &self.world.params[param],
            Root::Constant(constant) => &program[constant].value,
            Root::Receiver(_) => self.storage.receivers.last().expect("a method has a receiver"),
            Root::Temporary(_) => unreachable!("a temporary is no variable"),
        };
        part_at(whole, path)
    }

    pub(super) fn store(
        &mut self,
        program: &Program,
        root: Root,
        path: &[u32],
        value: Value,
        span: Span,
    ) -> Outcome<()> {
        let old = self.replace(program, root, path, value, span)?;
        self.storage.release(old);
        Ok(())
    }

    /// Puts a value in a place, and gives what was there.
    pub(super) fn replace(
        &mut self,
        program: &Program,
        root: Root,
        path: &[u32],
        value: Value,
        span: Span,
    ) -> Outcome<Value> {
        let mut slot = match root {
            Root::Local(local) => &mut self.storage.locals[local],
            Root::State(field) => &mut self.world.state[field],
            Root::Param(param) => &mut self.world.params[param],
            Root::Receiver(_) => self.storage.receivers.last_mut().expect("a method has a receiver"),
            _ => unreachable!("nothing else is assigned"),
        };
        let (mut ty, mut copied) = (program.root_type(root), 0);
        for &index in path {
            if !matches!(slot, Value::Parts(parts) if Arc::strong_count(parts) == 1) {
                let count = program.types.part_count(ty);
                claim(&mut self.storage.parts, count.into(), span)?;
                copied += u64::from(count);
                *slot = Value::Parts((0..count).map(|part| slot.part(part)).collect());
            }
            let Value::Parts(parts) = slot else { unreachable!("it has just been taken apart") };
            (slot, ty) = (&mut Arc::make_mut(parts)[index as usize], program.types.part(ty, index).0);
        }
        let old = std::mem::replace(slot, value);
        self.spend_on_parts(copied, span)?;
        Ok(old)
    }
}
