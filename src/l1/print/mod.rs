//! The printed form of L1: every operation in parentheses, constants evaluated, and each routine on one line.

mod code;
mod values;

use std::fmt::{self, Display, Write};

use super::*;
use crate::source::Span;
use crate::syntax::DURATION_UNITS;

impl Program {
    /// The printed form, with marks that say: from this byte on, the text comes from that span of the source.
    pub fn printed(&self) -> (String, Vec<(usize, Span)>) {
        let mut printer = Printer::new(self, usize::MAX);
        for &item in &self.items {
            printer.item(item);
        }
        (printer.text, printer.marks)
    }

    /// A value as the source would write it, cut short if it is long.
    pub fn value_text(&self, value: &Value, ty: TypeId) -> String {
        const MAX_PARTS: usize = 32;
        let mut printer = Printer::new(self, MAX_PARTS);
        printer.value(value, ty);
        printer.text
    }
}

impl Display for Program {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.printed().0)
    }
}

struct Printer<'a> {
    program: &'a Program,
    text: String,
    marks: Vec<(usize, Span)>,
    /// How many more parts of values are shown.
    parts_left: usize,
}

impl<'a> Printer<'a> {
    fn new(program: &'a Program, parts_left: usize) -> Printer<'a> {
        Printer { program, text: String::new(), marks: Vec::new(), parts_left }
    }

    fn put(&mut self, text: impl Display) -> &mut Self {
        write!(self.text, "{text}").expect("a string takes any text");
        self
    }

    fn mark(&mut self, span: Span) -> &mut Self {
        self.marks.push((self.text.len(), span));
        self
    }

    fn joined<T>(
        &mut self,
        separator: &str,
        parts: &[T],
        mut part: impl for<'s> FnMut(&'s mut Self, &T) -> &'s mut Self,
    ) -> &mut Self {
        for (index, each) in parts.iter().enumerate() {
            part(self.put(if index == 0 { "" } else { separator }), each);
        }
        self
    }

    fn names<I: Copy>(&mut self, ids: &[I], item: fn(I) -> Item) -> &mut Self {
        self.joined(", ", ids, |out, &id| out.put(out.program.name(item(id))))
    }

    fn item(&mut self, item: Item) {
        let (program, declaration) = (self.program, self.program.declaration(item));
        self.mark(declaration.span);
        if matches!(item, Item::Function(id) if matches!(program[id].kind, RoutineKind::Method { is_mut: true, .. })) {
            self.put("mut ");
        }
        self.put(program.keyword(item)).put(" ");
        match item {
            Item::Function(id) => self.put(program.routine_name(id)),
            Item::Test(_) => self.text(declaration.name.as_bytes()),
            _ => self.put(declaration.path()),
        };
        match item {
            Item::Enum(id) => self.enumeration(&program[id]),
            Item::Struct(id) => {
                self.put(program.types.arguments_name(&program[id].arguments)).put(" { ");
                let fields = &program[id].fields;
                self.joined(", ", fields, |out, field| {
                    out.field(&field.declaration, field.ty, field.declared.as_ref())
                });
                self.put(" }")
            }
            Item::Constant(id) => {
                let Constant { ty, is_untyped, ref value, .. } = program[id];
                if !is_untyped {
                    self.put(": ").ty(ty);
                }
                self.put(" = ").value(value, ty)
            }
            Item::Param(id) => self.put(": ").ty(program[id].ty).put(" = ").value(&program[id].default, program[id].ty),
            Item::Stream(id) => {
                let Stream { fields, period, .. } = &program[id];
                period
                    .iter()
                    .fold(self.fields(fields), |out, &bits| out.put(" every ").scalar(bits, fields[0].ty.distance()))
            }
            Item::Extern(id) => self.fields(&program[id].parameters).result(program[id].result.unwrap_or(TypeId::UNIT)),
            Item::Function(id) | Item::Leaf(id) | Item::Test(id) => self.routine(&program[id]),
            Item::Actor(id) => self.actor(id).mark(declaration.span).put("}"),
            Item::Pipeline(id) => {
                self.put(" { ")
                    .joined(" -> ", &program[id].stages, |out, &(node, span)| out.mark(span).put(program.name(node)));
                self.put(" }")
            }
            Item::Core(id) => self.core(&program[id]),
        };
        self.put("\n");
    }

    fn enumeration(&mut self, enumeration: &Enum) -> &mut Self {
        let &Enum { scalar, ref members, is_numbered, .. } = enumeration;
        if TypeId::of(scalar) != TypeId::U8 {
            self.put(": ").put(scalar.name());
        }
        self.put(" { ").joined(", ", members, |out, member| {
            out.put(&member.declaration.name);
            if is_numbered { out.put(" = ").put(scalar.to_integer(member.number)) } else { out }
        });
        self.put(" }")
    }

    fn actor(&mut self, id: ActorId) -> &mut Self {
        let (program, actor) = (self.program, &self.program[id]);
        self.put(" {\n");
        if !actor.fields.is_empty() {
            self.put("  state {\n");
            for StateField { declaration, ty, init, .. } in actor.fields.iter().map(|&id| &program[id]) {
                self.mark(declaration.span).put("    ").field(declaration, *ty, init.as_ref()).put("\n");
            }
            self.mark(actor.declaration.span).put("  }\n");
        }
        for Window { declaration, fields, readers, .. } in actor.windows.iter().map(|&id| &program[id]) {
            self.mark(declaration.span).put("  window ").put(&declaration.name).put(" : (");
            self.joined(", ", fields, |out, &field| out.put(&program[field].declaration.name));
            self.put(") readers(").names(readers, Item::Leaf).put(")\n");
        }
        for routine in actor.functions.iter().copied().chain(actor.routines()).map(|id| &program[id]) {
            let keyword = match routine.kind {
                RoutineKind::Handler { .. } => "on ",
                RoutineKind::Each { .. } => "on each ",
                RoutineKind::ActorFunction(_) => "fn ",
                _ => "",
            };
            self.mark(routine.declaration.span).put("  ").put(keyword).put(&routine.declaration.name);
            self.put(program.types.arguments_name(&routine.arguments)).routine(routine).put("\n");
        }
        self
    }

    fn core(&mut self, core: &Core) -> &mut Self {
        self.put(" {\n  actors: [").names(&core.actors, Item::Actor);
        self.put("]\n  leaves: [").names(&core.leaves, Item::Leaf);
        self.put("]\n  pipelines: [").names(&core.step.pipelines, Item::Pipeline);
        if !core.finally.pipelines.is_empty() {
            self.put("]\n  finally: [").names(&core.finally.pipelines, Item::Pipeline);
        }
        self.put("]\n").mark(core.clock_span).put("  steps: ");
        let program = self.program;
        match &core.clock {
            Clock::Steps(count) => self.put(count),
            Clock::Per(streams) => {
                self.put("per ").joined(", ", streams, |out, clock| out.put(program.name(Item::Stream(clock.stream))));
                let by = streams.first().and_then(|clock| Some(&program[clock.stream].fields[clock.by? as usize]));
                by.into_iter().fold(&mut *self, |out, field| out.put(" by ").put(&field.declaration.name))
            }
        };
        self.put("\n").mark(core.declaration.span).put("}")
    }

    /// All that follows a routine's name. A leaf is a list of actions, each of which ends in `;`.
    fn routine(&mut self, routine: &Routine) -> &mut Self {
        let program = self.program;
        match routine.kind {
            RoutineKind::Leaf { ref reads } => {
                self.put(" { ")
                    .joined("", reads, |out, &reads| out.put("reads ").put(program.reads_name(reads)).put("; "));
                return self.joined("", &program[routine.body], |out, action| out.statement(action).put("; ")).put("}");
            }
            RoutineKind::Test { faults: Some(fault) } => _ = self.put(" faults(").put(fault.name()).put(")"),
            RoutineKind::Test { .. }
            | RoutineKind::Each { .. }
            | RoutineKind::Initially(_)
            | RoutineKind::Finally(_) => {}
            _ => _ = self.put("(").joined(", ", &routine.parameters, |out, &local| out.typed_local(local)).put(")"),
        }
        self.result(routine.result).put(" ").block(routine.body)
    }

    fn field(&mut self, declaration: &Declaration, ty: TypeId, value: Option<&Value>) -> &mut Self {
        value
            .into_iter()
            .fold(self.put(&declaration.name).put(": ").ty(ty), |out, value| out.put(" = ").value(value, ty))
    }

    fn fields(&mut self, fields: &[Field]) -> &mut Self {
        self.put("(").joined(", ", fields, |out, field| {
            out.put(&field.declaration.name);
            if let Some(header) = &field.header {
                out.put(" ").text(header.as_bytes());
            }
            out.put(": ").ty(field.ty);
            let unit = DURATION_UNITS.iter().find(|&&(_, nanoseconds)| Some(nanoseconds) == field.unit.map(u64::from));
            unit.into_iter().fold(out, |out, (name, _)| out.put(" in ").put(name))
        });
        self.put(")")
    }

    fn result(&mut self, result: TypeId) -> &mut Self {
        if result == TypeId::UNIT { self } else { self.put(" -> ").ty(result) }
    }

    fn ty(&mut self, ty: TypeId) -> &mut Self {
        self.put(self.program.type_name(ty))
    }
}
