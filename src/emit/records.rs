//! Records: the checks on one that comes in, and the writing of one that goes out.

use rustc_hash::FxHashSet;

use super::Emitter;
use super::data::Data;
use super::location::Location;
use crate::interface::StreamId;
use crate::l0::{Args, Op, Value};
use crate::l1::{Argument, ClockStream, ExprKind, Place, Program, Root, Site, Type, TypeId};
use crate::scalar::{BinaryOp, Comparison, Fault, Scalar};

/// The params and the fields of records that are texts of which some code reads a byte, in the order of their first use.
pub fn roots_read_by_byte(program: &Program) -> Vec<Root> {
    let mut seen = FxHashSet::default();
    let roots = program.exprs.iter().filter_map(|expr| match expr.kind {
        ExprKind::Load(Place { root: root @ (Root::Param(_) | Root::Record(..)), projections }) => {
            let is_text = matches!(program[program.root_type(root)], Type::Text(_));
            (is_text && !program[projections].is_empty() && seen.insert(root)).then_some(root)
        }
        _ => None,
    });
    roots.collect()
}

impl Emitter<'_> {
    pub(super) fn record_field(&self, stream: StreamId, index: u32) -> Location {
        self.memory.record(stream).member(self.interface.streams[stream].fields[index as usize].offset)
    }

    /// Faults unless each enum in the record numbers a member, and its key is in order.
    pub(super) fn check_record(&mut self, ClockStream { stream, by, .. }: ClockStream) {
        let declared = &self.program[stream];
        for (index, field) in (0..).zip(&declared.fields) {
            if self.makeup(field.ty).has_enum {
                self.origins.at_span(declared.keyword);
                self.check_members(&Data::Stored(self.record_field(stream, index)), field.ty, None);
            }
        }
        if let Some((index, latest)) = by.zip(self.memory.latest_key.clone()) {
            self.origins.at_span(declared.keyword);
            let ty = self.program.scalar(declared.fields[index as usize].ty);
            let (key, before) = (self.load(&self.record_field(stream, index), ty), self.load(&latest, ty));
            let is_in_order = self.compare(Comparison::Ge, key, before);
            self.perform(Op::Guard(Fault::Order), &[is_in_order]);
            self.store(&latest, key);
        }
    }

    fn check_members(&mut self, data: &Data, ty: TypeId, is_absent: Option<Value>) {
        match self.program[ty] {
            _ if !self.makeup(ty).has_enum => {}
            Type::Enum(id) => {
                let number = self.scalar(data, ty);
                let Some(is_member) = self.is_member(number, id) else { return };
                let is_sound = is_absent.map_or(is_member, |is_absent| self.binary(BinaryOp::Or, is_absent, is_member));
                self.perform(Op::Guard(Fault::Input), &[is_sound]);
            }
            Type::Optional(value) => {
                let is_present = self.is_present(data, ty);
                let is_absent = self.not(is_present);
                self.check_members(&self.part(data, ty, 0), value, Some(is_absent));
            }
            _ => {
                self.fold_parts([data], ty, None, |this, [part], ty, _| {
                    this.check_members(&part, ty, None);
                    None
                });
            }
        }
    }

    /// Clears the ends of the host's texts whose bytes are read, so that a loop over one does not do it for each byte.
    pub(super) fn clean_roots(&mut self, is_readable: impl Fn(Root) -> bool) {
        for &root in self.read_by_byte.iter().filter(|&&root| is_readable(root)) {
            let (data, ty) = self.place(root.into());
            let copy = self.snapshot(&data, ty);
            self.cleaned_roots.insert(root, copy);
        }
    }

    pub(super) fn emit_record(&mut self, stream: StreamId, arguments: &[Argument], site: Site) {
        let operands = self.operands(arguments);
        self.origins.near(site);
        let mut scalars = Args::from_slice(&[self.graph.constant(Scalar::Bool, 1)]);
        for (index, data) in (0..).zip(&operands) {
            let (ty, alignment) =
                (self.program[stream].fields[index as usize].ty, self.record_field(stream, index).alignment);
            self.flatten(data, ty, alignment, &mut scalars);
        }
        self.perform(Op::Emit(self.memory.record(stream).address.region), &scalars);
    }
}
