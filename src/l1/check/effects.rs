//! Statements that reach outside their routine: `forward`, `emit`, `read`, and the built-ins of tests.

use index_vec::{IndexVec, index_vec};

use super::arguments::Formals;
use super::built_ins::built_in;
use super::context::Meaning;
use super::names::Namespace;
use super::operands::{Operand, Ty};
use super::{Checker, types};
use crate::interface::{StreamId, StreamKind};
use crate::l1::{Argument, CoreId, ExprKind, List, Output, RoutineId, RoutineKind, StatementKind, TypeId};
use crate::source::Span;
use crate::syntax::ast::{self, ItemKind, Name};

fn is_stream(kind: &ItemKind) -> bool {
    matches!(kind, ItemKind::Stream(_))
}

impl<'a> Checker<'a> {
    pub(super) fn is_in_test(&self) -> bool {
        self.here.routine.is_some_and(|routine| matches!(self.program[routine].kind, RoutineKind::Test { .. }))
    }

    /// Whether a statement that acts on the program's other parts may stand in this routine.
    fn require_stage(&mut self, keyword: Span) -> bool {
        let (subject, help) = match self.here.routine.map(|routine| &self.program[routine].kind) {
            Some(RoutineKind::Function | RoutineKind::Method { .. }) => {
                ("a `fn`", "do this in the leaf or handler that calls it, or make it a function of that actor")
            }
            Some(RoutineKind::Test { .. }) if self.text(keyword) != "emit" => {
                ("a test", "a test drives the program with `emit`, and reads state as `actor.field`")
            }
            _ => return true,
        };
        self.report(types::error(keyword, format!("{subject} cannot `{}`", self.text(keyword))).help(help));
        false
    }

    pub(super) fn forward(
        &mut self,
        keyword: Span,
        actor: Name,
        message: Name,
        arguments: &[ast::Argument],
    ) -> Option<StatementKind> {
        let is_allowed = self.require_stage(keyword);
        let handler = self.actor(actor).and_then(|actor| self.member(Namespace::Handlers(actor), message));
        let handler: RoutineId = handler.filter(|_| is_allowed).or_else(|| self.give_up(arguments))?;
        self.routines[self.here.routine?].first_forward.get_or_insert(keyword);
        let formals = Formals::Parameters(&self.ast[self.routines[handler].source.parameters]);
        let matched = self.match_arguments(message, self.program[handler].declaration.span, formals, arguments)?;
        Some(StatementKind::Forward(handler, self.fill_parameters(handler, &matched)))
    }

    pub(super) fn emit(&mut self, keyword: Span, value: ast::ExprId) -> Option<StatementKind> {
        let is_allowed = self.require_stage(keyword);
        if is_allowed {
            self.routines[self.here.routine?].first_emit.get_or_insert(keyword);
        }
        if let ast::ExprKind::Call(name, arguments) = self.ast[value].kind
            && !self.program.is_closed()
            && (self.peek_item(name.symbol, is_stream).is_some()
                || !self.is_declared_function(name) && built_in(&self.ast[name.symbol]).is_none())
        {
            let (stream, fields) = self.record(name, &self.ast[arguments], Formals::Record)?;
            self.require_writable(stream, name);
            return is_allowed.then_some(StatementKind::Emit(stream, fields));
        }
        let operand = self.expr(value);
        (is_allowed && (operand.ty != Ty::ERROR || self.program.is_closed())).then(|| self.emit_value(operand))?
    }

    fn require_writable(&mut self, id: StreamId, name: Name) {
        let (stream, text) = (&self.program[id], self.text(name.span));
        let (message, help) = match (stream.kind == StreamKind::Input, self.is_in_test()) {
            (true, true) if stream.period.is_some() => {
                (format!("`{text}` is a timer, and cannot be emitted"), "its steps run when a later record is emitted")
            }
            (true, false) => {
                (format!("`{text}` is an input, and cannot be written"), "`emit` to an `output` or a `channel`")
            }
            (false, true) => (
                format!("a test emits only to inputs, and `{text}` is none"),
                "check what the program writes with `expect`",
            ),
            _ => return,
        };
        self.report(types::error(name.span, message).also(stream.keyword, "declared here").help(help));
    }

    /// `stream(arguments)`
    fn record(
        &mut self,
        name: Name,
        arguments: &[ast::Argument],
        formals: fn(&'a [ast::StreamField]) -> Formals<'a>,
    ) -> Option<(StreamId, List<Argument>)> {
        let stream = self.resolve(name, "stream", is_stream).and_then(|item| self.stream_item(item, name.span));
        let (id, syntax) = stream.or_else(|| self.give_up(arguments))?;
        let matched =
            self.match_arguments(name, self.program[id].declaration.span, formals(&syntax.fields), arguments)?;
        // A record is written cell by cell.
        let cells = self.program[id].fields.iter().map(|field| self.program.types.contents(field.ty).cells - 1);
        self.here.size = cells.fold(self.here.size, u64::saturating_add).min(u64::MAX / 2);
        Some((
            id,
            self.fill(&matched, formals(&syntax.fields), |checker, position| checker.program[id].fields[position].ty),
        ))
    }

    /// `emit(e)`
    fn emit_value(&mut self, mut value: Operand) -> Option<StatementKind> {
        if self.is_in_test() {
            let error = types::error(value.span, "a test emits only records, to the program's inputs");
            return self.fail(error.help("in a closed program, `finish()` runs all the steps"));
        }
        if !self.program.is_closed() {
            let help = match self.program.streams.iter().find(|stream| stream.kind != StreamKind::Input) {
                Some(stream) => format!("name the stream, as in `emit({}(…))`", stream.declaration.name),
                None => "declare `output result(value: i64)`, and write `emit(result(…))`".into(),
            };
            return self
                .fail(types::error(value.span, "a program with streams emits records, not bare values").help(help));
        }
        if !matches!(value.ty, Ty::Number(_)) {
            let ty = self.by_default(value);
            if ty != TypeId::ERROR && self.program.types.scalar(ty).is_none() {
                let error =
                    types::error(value.span, format!("`emit` takes a scalar, not `{}`", self.program.type_name(ty)));
                return self
                    .fail(error.help("emit its parts one by one, or declare an `output` with a field of this type"));
            }
            value.ty = Ty::Typed(ty);
        }
        self.emitted_values.push((self.here.routine?, value));
        Some(StatementKind::EmitValue(value.id))
    }

    /// Gives all the `emit(e)`s of each core one type.
    pub(super) fn settle_emitted_values(&mut self) {
        let (mut emitted, checked) = (std::mem::take(&mut self.emitted_values), self.routines.next_idx());
        let mut cores: IndexVec<RoutineId, Option<CoreId>> = index_vec![None; self.program.routines.len()];
        for (id, core) in self.program.cores.iter_enumerated() {
            let functions = core.actors.iter().flat_map(|&actor| &self.program[actor].functions).copied();
            self.program.routines_of(core).chain(functions).for_each(|routine| _ = cores[routine].get_or_insert(id));
        }
        emitted.sort_by_key(|&(routine, value)| (cores[routine], value.span));
        // What is in no core has no others to agree with.
        for group in emitted.chunk_by(|a, b| cores[a.0].is_some() && cores[a.0] == cores[b.0]) {
            let mut values: Vec<Operand> = group.iter().map(|&(_, value)| value).collect();
            let shared = self.shared_type(&mut values, "the values that a core emits");
            let ty = self.default_type(Operand { ty: shared, ..values[0] });
            values.into_iter().for_each(|value| _ = self.coerce(value, ty, None));
            if let Some(core) = cores[group[0].0] {
                self.program.cores[core].output = Some(Output { ty, per_step: 0, in_finish: 0 });
            }
        }
        self.check_bodies_from(checked);
    }

    pub(super) fn read(&mut self, keyword: Span, [actor, window, name]: [Name; 3]) -> Option<StatementKind> {
        self.require_stage(keyword);
        let window = self.window(actor, window);
        let field = window.and_then(|window| self.field_in_window(window, name, actor.span.to(name.span)));
        // A handler's `read` of its own field is an error of the window, not of the name.
        let own = self.own_fields().and_then(|fields| self.names.find(fields, name.symbol));
        if own.is_none_or(|own| field.is_none_or(|field| field != own.number)) {
            self.declare(name, Meaning::Read(field));
        }
        Some(StatementKind::Read(window?, field?))
    }

    /// Whether a call of that name is the `expect` or `finish` of a test.
    pub(super) fn is_test_statement(&self, name: Name) -> bool {
        matches!(&*self.ast[name.symbol], "expect" | "finish") && self.is_in_test() && !self.is_declared_function(name)
    }

    pub(super) fn test_statement(&mut self, name: Name, arguments: &[ast::Argument]) -> Option<StatementKind> {
        let record = match (self.text(name.span), arguments) {
            ("finish", []) => return Some(StatementKind::Finish),
            ("finish", _) => return self.fail(self.wrong_count(name, 0, arguments.len())),
            (_, [ast::Argument { name: None, value }]) => self.ast[*value],
            _ => return self.fail(self.wrong_count(name, 1, arguments.len()).help("write `expect(OUTPUT(…))`")),
        };
        let ast::ExprKind::Call(output, fields) = record.kind else {
            let error = types::error(record.span, "`expect` takes a record of an output");
            return self.fail(error.help("write `expect(OUTPUT(…))`, or check a condition with `assert`"));
        };
        let (stream, fields) = self.record(output, &self.ast[fields], Formals::Expected)?;
        self.require_output(stream, output.span, name).then_some(StatementKind::Expect(stream, fields))
    }

    /// `pending(OUTPUT)`
    pub(super) fn pending(&mut self, name: Name, arguments: &[ast::Argument]) -> Option<Operand> {
        let &[ast::Argument { name: None, value }] = arguments else {
            return self.fail(self.wrong_count(name, 1, arguments.len()));
        };
        let ast::Expr { kind: ast::ExprKind::Name(symbol), span } = self.ast[value] else {
            return self.fail(types::error(self.ast[value].span, "`pending` takes the name of an output"));
        };
        let stream = self.stream(Name { symbol, span }).filter(|&stream| self.require_output(stream, span, name))?;
        self.at_run_time(name.span, "`pending`");
        let site = self.site(name.span);
        Some(Operand::typed(self.push(ExprKind::Pending(stream), TypeId::U64, site), TypeId::U64, name.span))
    }

    fn require_output(&mut self, stream: StreamId, span: Span, built_in: Name) -> bool {
        let is_output = self.program[stream].kind == StreamKind::Output;
        if !is_output {
            let message = format!("`{}` takes an output, and `{}` is none", self.text(built_in.span), self.text(span));
            self.report(types::error(span, message).also(self.program[stream].keyword, "declared here"));
        }
        is_output
    }
}
