//! The printed form of L1: every operation in parentheses, constants evaluated, and each routine on one line.

use std::fmt::{self, Display, Write};

use super::*;
use crate::interface::{Clock, Element, Shape};
use crate::scalar::{BinaryOp, Bits, Scalar, UnaryOp};
use crate::source::Span;
use crate::syntax::{operator_text, relation_text};

impl Program {
    /// The printed form, with marks that say: from this byte on, the text comes from that span of the source.
    pub fn printed(&self) -> (String, Vec<(usize, Span)>) {
        let mut printer = Printer { program: self, text: String::new(), marks: Vec::new() };
        for &item in &self.items {
            printer.item(item);
        }
        (printer.text, printer.marks)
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
}

impl Printer<'_> {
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
        self.mark(declaration.span).put(program.keyword(item)).put(" ").put(&declaration.name);
        match item {
            Item::Enum(id) => {
                self.put(" { ").joined(", ", &program[id].members, |out, member| out.put(&member.name)).put(" }")
            }
            Item::Constant(id) => {
                let Constant { shape, is_untyped, value, .. } = &program[id];
                if !is_untyped {
                    self.put(": ").shape(shape);
                }
                self.put(" = ").values(value, shape.element)
            }
            Item::Param(id) => self.put(": ").ty(program[id].ty).put(" = ").value(program[id].default, program[id].ty),
            Item::Stream(id) => self.fields(&program[id].fields),
            Item::Extern(id) => self.fields(&program[id].parameters).result(program[id].result),
            Item::Function(id) | Item::Leaf(id) => self.routine(&program[id]),
            Item::Actor(id) => self.actor(&program[id]).mark(declaration.span).put("}"),
            Item::Pipeline(id) => {
                self.put(" { ")
                    .joined(" -> ", &program[id].stages, |out, &(node, span)| out.mark(span).put(program.name(node)));
                self.put(" }")
            }
            Item::Core(id) => self.core(&program[id]),
        };
        self.put("\n");
    }

    fn actor(&mut self, actor: &Actor) -> &mut Self {
        let program = self.program;
        self.put(" {\n");
        if !actor.fields.is_empty() {
            self.put("  state {\n");
            for StateField { declaration, shape, init, .. } in actor.fields.iter().map(|&id| &program[id]) {
                self.mark(declaration.span).put("    ").put(&declaration.name).put(": ").shape(shape);
                if let Some(init) = init {
                    self.put(" = ").values(init, shape.element);
                }
                self.put("\n");
            }
            self.mark(actor.declaration.span).put("  }\n");
        }
        for Window { declaration, fields, readers, .. } in actor.windows.iter().map(|&id| &program[id]) {
            self.mark(declaration.span).put("  window ").put(&declaration.name).put(" : (");
            self.joined(", ", fields, |out, &field| out.put(&program[field].declaration.name));
            self.put(") readers(").names(readers, Item::Leaf).put(")\n");
        }
        for handler in actor.handlers.iter().map(|&id| &program[id]) {
            self.mark(handler.declaration.span).put("  on ").put(&handler.declaration.name).routine(handler).put("\n");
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
        match core.clock {
            Clock::Steps(count) => self.put(count),
            Clock::Per(stream) => self.put(format!("per {}", self.program.name(Item::Stream(stream)))),
        };
        self.put("\n").mark(core.declaration.span).put("}")
    }

    /// All that follows a routine's name. A leaf is a list of actions, each of which ends in `;`.
    fn routine(&mut self, routine: &Routine) -> &mut Self {
        let program = self.program;
        let result = match routine.kind {
            RoutineKind::Function { result } => Some(result),
            RoutineKind::Handler { .. } => None,
            RoutineKind::Leaf { ref reads } => {
                self.put(" { ")
                    .joined("", reads, |out, &reads| out.put("reads ").put(program.reads_name(reads)).put("; "));
                return self.joined("", &program[routine.body], |out, action| out.statement(action).put("; ")).put("}");
            }
        };
        self.put("(").joined(", ", &routine.parameters, |out, &local| out.local(local)).put(")");
        self.result(result).put(" ").block(routine.body)
    }

    fn fields(&mut self, fields: &[Field]) -> &mut Self {
        self.put("(")
            .joined(", ", fields, |out, field| out.put(&field.declaration.name).put(": ").ty(field.ty))
            .put(")")
    }

    fn result(&mut self, result: Option<Element>) -> &mut Self {
        result.into_iter().fold(self, |out, ty| out.put(" -> ").ty(ty))
    }

    fn local(&mut self, id: LocalId) -> &mut Self {
        let local = &self.program[id];
        self.put(&local.name).put(": ").shape(&local.shape)
    }

    fn ty(&mut self, ty: Element) -> &mut Self {
        self.put(self.program.type_name(ty))
    }

    fn shape(&mut self, shape: &Shape) -> &mut Self {
        self.put("[".repeat(shape.lengths.len())).ty(shape.element);
        shape.lengths.iter().rev().fold(self, |out, length| out.put("; ").put(length).put("]"))
    }

    fn value(&mut self, bits: Bits, ty: Element) -> &mut Self {
        match ty {
            Element::Enum(id) => {
                let member = &self.program[id].members[bits as usize];
                self.ty(ty).put(".").put(&member.name)
            }
            Element::Scalar(Scalar::Bool) => self.put(bits != 0),
            Element::Scalar(Scalar::F32) => self.put(format_args!("{:?}", f32::from_bits(bits as u32))),
            Element::Scalar(Scalar::F64) => self.put(format_args!("{:?}", f64::from_bits(bits))),
            Element::Scalar(scalar) => self.put(scalar.to_integer(bits)),
        }
    }

    fn values(&mut self, init: &Init<Bits>, ty: Element) -> &mut Self {
        self.init(init, &|out, bits| out.value(bits, ty))
    }

    fn init<T: Copy>(&mut self, init: &Init<T>, scalar: &dyn Fn(&mut Self, T) -> &mut Self) -> &mut Self {
        match init {
            Init::Scalar(value) => scalar(self, *value),
            Init::List(elements) => {
                self.put("[").joined(", ", elements, |out, element| out.init(element, scalar)).put("]")
            }
            Init::Repeat(element, count) => self.put("[").init(element, scalar).put("; ").put(count).put("]"),
        }
    }

    fn block(&mut self, block: Block) -> &mut Self {
        let statements = &self.program[block];
        self.put("{ ").joined("; ", statements, Self::statement).put(if block.is_empty() { "}" } else { " }" })
    }

    fn statement(&mut self, statement: &Statement) -> &mut Self {
        let program = self.program;
        self.mark(statement.site.span);
        match statement.kind {
            StatementKind::Let(local, ref init) => self.put("let ").local(local).put(" = ").init(init, &Self::expr),
            StatementKind::Assign(place, value) => self.place(place).put(" = ").expr(value),
            StatementKind::Update { place, op, value, .. } => {
                self.place(place).put(" ").put(operator_text(op)).put("= ").expr(value)
            }
            StatementKind::If(arms, otherwise) => {
                self.joined(" else ", &program[arms], |out, arm| {
                    out.mark(arm.site.span).put("if ").expr(arm.condition).put(" ").block(arm.body)
                });
                if otherwise.is_empty() { self } else { self.put(" else ").block(otherwise) }
            }
            StatementKind::For { variable, start, end, body, .. } => {
                let ty = program[variable].shape.element;
                self.put("for ")
                    .local(variable)
                    .put(" in ")
                    .value(start, ty)
                    .put("..")
                    .value(end, ty)
                    .put(" ")
                    .block(body)
            }
            StatementKind::Break => self.put("break"),
            StatementKind::Continue => self.put("continue"),
            StatementKind::Return(value) => {
                value.into_iter().fold(self.put("return"), |out, value| out.put(" ").expr(value))
            }
            StatementKind::Forward(handler, arguments) => {
                self.put("forward(").names(program.actor_of(handler).as_slice(), Item::Actor).put(", ");
                self.call(&program[handler].declaration.name, &program[arguments]).put(")")
            }
            StatementKind::Emit(id, fields) => {
                self.put("emit(").call(&program[id].declaration.name, &program[fields]).put(")")
            }
            StatementKind::EmitValue(value) => self.call("emit", &[value]),
            StatementKind::Read(window, field) => self.put("read(").variable(Variable::Window(window, field)).put(")"),
            StatementKind::Assert(condition) => self.call("assert", &[condition]),
            StatementKind::CallExtern(id, arguments) => self.call(&program[id].declaration.name, &program[arguments]),
        }
    }

    fn call(&mut self, name: &str, arguments: &[ExprId]) -> &mut Self {
        self.put(name).put("(").operands(", ", arguments).put(")")
    }

    fn operands(&mut self, separator: &str, operands: &[ExprId]) -> &mut Self {
        self.joined(separator, operands, |out, &operand| out.expr(operand))
    }

    fn variable(&mut self, variable: Variable) -> &mut Self {
        let program = self.program;
        match variable {
            Variable::Local(id) => self.put(&program[id].name),
            Variable::State(id) => self.put(&program[id].declaration.name),
            Variable::Window(window, id) => {
                self.put(program.reads_name(Reads::Window(window))).put(".").variable(Variable::State(id))
            }
            Variable::Record(id, field) => self
                .put(&program[id].declaration.name)
                .put(".")
                .put(&program[id].fields[field as usize].declaration.name),
            Variable::Param(id) => self.put(&program[id].declaration.name),
            Variable::Constant(id) => self.put(&program[id].declaration.name),
        }
    }

    fn place(&mut self, place: Place) -> &mut Self {
        let indices = &self.program[place.indices];
        self.variable(place.variable).joined("", indices, |out, index| out.put("[").expr(index.value).put("]"))
    }

    fn expr(&mut self, id: ExprId) -> &mut Self {
        let (program, Expr { kind, ty, .. }) = (self.program, self.program[id]);
        match kind {
            ExprKind::Const(_, Some(constant)) => self.variable(Variable::Constant(constant)),
            ExprKind::Const(bits, None) => self.value(bits, ty),
            ExprKind::Load(place) => self.place(place),
            ExprKind::Step => self.call("step", &[]),
            ExprKind::Unary(UnaryOp::Neg, operand) => self.put("(-").expr(operand).put(")"),
            ExprKind::Unary(UnaryOp::Not, operand) => {
                self.put(if ty.scalar() == Scalar::Bool { "(!" } else { "(~" }).expr(operand).put(")")
            }
            ExprKind::Unary(op, operand) => self.call(op.name(), &[operand]),
            ExprKind::Chain(first, links) => self.chain(first, &program[links]),
            ExprKind::Compare(comparison, left, right) => {
                self.put("(").expr(left).put(" ").put(relation_text(comparison)).put(" ").expr(right).put(")")
            }
            ExprKind::All(operands) => self.put("(").operands(" && ", &program[operands]).put(")"),
            ExprKind::Any(operands) => self.put("(").operands(" || ", &program[operands]).put(")"),
            ExprKind::If(choices, otherwise) => {
                self.joined("", &program[choices], |out, choice| {
                    out.put("if ").expr(choice.condition).put(" { ").expr(choice.value).put(" } else ")
                });
                self.put("{ ").expr(otherwise).put(" }")
            }
            ExprKind::Call(id, arguments) => self.call(&program[id].declaration.name, &program[arguments]),
            ExprKind::CallExtern(id, arguments) => self.call(&program[id].declaration.name, &program[arguments]),
        }
    }

    fn chain(&mut self, first: ExprId, links: &[Link]) -> &mut Self {
        use BinaryOp::{Max, Min, Rotl, Rotr};
        if let [Link { kind: LinkKind::Binary(op @ (Min | Max | Rotl | Rotr), second), .. }] = *links {
            return self.call(op.name(), &[first, second]);
        }
        self.put("(".repeat(links.len())).expr(first).joined("", links, |out, link| {
            match link.kind {
                LinkKind::Binary(op, operand) => out.put(" ").put(operator_text(op)).put(" ").expr(operand),
                LinkKind::Cast => out.put(" as ").ty(link.ty),
                LinkKind::Wrap => out.put(" as% ").ty(link.ty),
            }
            .put(")")
        })
    }
}
