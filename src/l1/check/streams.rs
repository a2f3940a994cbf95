//! The fields of streams, timers, and the clocks of cores.

use std::sync::Arc;

use super::classes::Class;
use super::names::{self, Namespace};
use super::{Checker, constants, types};
use crate::diagnostic::{Check, Diagnostic, grouped};
use crate::interface::{Footprint, StreamId, StreamKind};
use crate::l1::{Clock, ClockStream, CoreId, Field, Item, Type, TypeId};
use crate::source::{FileId, Span};
use crate::syntax::TimeUnit;
use crate::syntax::ast::{self, ItemId, ItemKind, Name};

impl<'a> Checker<'a> {
    /// Resolves the stream of an `on each`, which may come later in the source than any that has an id yet.
    pub(super) fn stream_declared_as(&mut self, name: Name) -> Option<StreamId> {
        let is_stream = |kind: &ItemKind| matches!(kind, ItemKind::Stream(_));
        let item = self.resolve(name, "stream", is_stream)?;
        if let Some(Item::Stream(id)) = self.items[item].part {
            return Some(id);
        }
        let earlier = self.ast[FileId::MAIN].item_ids().take_while(|&other| other < item);
        Some(StreamId::new(earlier.filter(|&other| is_stream(&self.ast[other].kind)).count()))
    }

    /// The declaration of a stream, whose fields have their types from here on. `span` is the name that needs them.
    pub(super) fn stream_item(&mut self, item: ItemId, span: Span) -> Option<(StreamId, &'a ast::Stream)> {
        let (ItemKind::Stream(stream), Item::Stream(id)) = (&self.ast[item].kind, self.items[item].part?) else {
            return None;
        };
        self.demand_item(item, span, |checker| {
            let fields: Vec<_> = stream.fields.iter().map(|field| checker.stream_field(field)).collect();
            let mut record = Footprint::EMPTY;
            fields.iter().for_each(|field| _ = record.append(checker.program.types.layout(field.ty)));
            checker.forbid_huge(record.size, checker.ast[item].name.span, "record");
            checker.program.streams[id].fields = fields;
            Some(Item::Stream(id))
        })?;
        Some((id, stream))
    }

    fn stream_field(&mut self, field: &ast::StreamField) -> Field {
        let (ty, type_span) = (self.resolve_type(field.ty), self.ast[field.ty].span);
        self.require_cells(ty, type_span, "a stream");
        let cells = self.program.types.contents(ty).cells;
        if let Some(header) = field.header.filter(|_| cells > 1) {
            let error = types::error(header.span, "only a field of one cell can have a header");
            let error = error.also(type_span, format!("this has {} cells", grouped(cells)));
            self.report(error.help("its columns are named after their parts, as in `pos.x`; `--column` renames them"));
        }
        let mut element = ty;
        while let Type::Array { element: inner, .. } | Type::Optional(inner) = self.program[element] {
            element = inner;
        }
        if let Some((_, span)) = field.unit.filter(|_| !Class::TimeOrDuration.admits(&self.program.types, element)) {
            let error = types::error(span, "only a `time` or a `duration` can have a unit");
            self.report(error.also(type_span, format!("this is `{}`", self.program.type_name(ty))));
        }
        Field {
            declaration: self.declaration(field.name, field.span),
            ty,
            header: field.header.map(|header| Arc::clone(&self.ast[header.value])),
            unit: field.unit.map(|(unit, _)| match unit {
                TimeUnit::Seconds => 1_000_000_000,
                TimeUnit::Milliseconds => 1_000_000,
                TimeUnit::Microseconds => 1_000,
                TimeUnit::Nanoseconds => 1,
            }),
        }
    }

    /// Reports a type that cannot be written as a row of cells.
    pub(super) fn require_cells(&mut self, ty: TypeId, span: Span, holder: &str) {
        if self.program.types.contents(ty).has_optional_aggregate {
            let error = types::error(span, format!("in {holder}, only a scalar or a text can be optional"))
                .label(format!("`{}` holds an optional struct or array", self.program.type_name(ty)));
            self.report(
                error.note("`none` is one empty cell").help("make its parts optional, or add a `bool` beside it"),
            );
        }
    }

    /// Resolves the fields of a stream, and its period if it is a timer.
    pub(super) fn timer_period(&mut self, item: ItemId) {
        let Some((id, stream)) = self.stream_item(item, self.ast[item].name.span) else { return };
        let (Some(period), [field, others @ ..]) = (stream.period, &stream.fields[..]) else { return };
        if let Some(extra) = others.first() {
            let error =
                types::error(extra.name.span, "a timer has only one field").label("nothing would give it a value");
            self.report(error.also(self.ast[period].span, "this makes the input a timer"));
        }
        let key = self.program[id].fields[0].ty;
        let ty = self.require(Class::Key, key, self.ast[field.ty].span, || "a timer's field".into()).distance();
        let value = self.constant_of_type(period, ty, "a timer's period").map(|value| value.bits());
        if value.is_some_and(|bits| self.program.scalar(ty).to_integer(bits) < 1) {
            self.report(constants::error(self.ast[period].span, "a timer's period must be positive"));
        }
        self.program.streams[id].period = Some(value.unwrap_or(1));
    }

    pub(super) fn clock(&mut self, core: CoreId, steps: Option<ast::Steps>) -> Option<(Clock, Span)> {
        match steps {
            None => {
                let declaration = &self.program[core].declaration;
                let message = format!("the core `{}` has no `steps`", declaration.name);
                let help = "add `steps: 100`, or `steps: per NAME` to run one step for each record of an input";
                let error = Diagnostic::error(Check::Finiteness, declaration.span, message).help(help);
                if self.is_damaged(declaration.span) { None } else { self.fail(error) }
            }
            Some(ast::Steps::Per { streams, by }) => {
                let names = &self.ast[streams];
                let streams: Vec<_> = names.iter().filter_map(|&name| self.clock_stream(name, by)).collect();
                self.require_one_key(&streams);
                Some((Clock::Per(streams), names.first()?.span.to(names.last()?.span)))
            }
            Some(ast::Steps::Count(count)) => {
                let (span, count) = (self.ast[count].span, self.constant_integer(count, "`steps`")?);
                if count < 1 {
                    let error = Diagnostic::error(Check::Finiteness, span, "a core runs at least one step");
                    return self.fail(error.label(format!("this is {count}")));
                }
                Some((Clock::Steps(count as u64), span))
            }
        }
    }

    fn clock_stream(&mut self, name: Name, by: Option<Name>) -> Option<ClockStream> {
        let (stream, text) = (self.stream(name)?, self.text(name.span));
        if self.program[stream].kind == StreamKind::Output {
            let error = names::error(name.span, format!("`{text}` is an output, not an input or a channel"));
            return self.fail(error.help("to feed one core from another, declare a `channel`"));
        }
        let Some(by) = by.filter(|by| !by.is_missing()) else {
            return Some(ClockStream { stream, by: None, span: name.span });
        };
        let Some(field) = self.try_member::<usize>(Namespace::Record(stream), by) else {
            let (key, declared) = (self.text(by.span), self.program[stream].declaration.span);
            let error = types::error(name.span, format!("`{text}` has no field `{key}`"))
                .also(by.span, "every stream is ordered by this field")
                .also(declared, "declared here");
            return if self.is_damaged(declared) { None } else { self.fail(error) };
        };
        Some(ClockStream { stream, by: Some(field as u32), span: name.span })
    }

    fn require_one_key(&mut self, streams: &[ClockStream]) {
        let mut first = None;
        for clock in streams {
            let Some(field) = clock.by.and_then(|by| self.program[clock.stream].fields.get(by as usize)) else {
                continue;
            };
            let (ty, span) = (field.ty, field.declaration.span);
            if self.require(Class::Key, ty, span, || "the field that orders a core's steps".into()) == TypeId::ERROR {
                continue;
            }
            let (wanted, other) = *first.get_or_insert((ty, span));
            if wanted != ty {
                let (wanted, found) = (self.program.type_name(wanted), self.program.type_name(ty));
                let message =
                    format!("the fields that order these streams have different types, `{wanted}` and `{found}`");
                let error = types::error(clock.span, message).also(other, format!("`{wanted}`"));
                self.report(error.also(span, format!("`{found}`")));
            }
        }
    }
}
