//! Instructions with effects, checks and their exits, and terminators, as statements.

use super::schedule::Placement;
use super::translator::Translator;
use crate::c::context::Returns;
use crate::c::expression::{CType, Expression};
use crate::c::faults::{FaultPlace, Handler};
use crate::interface::offset;
use crate::l0::{Address, Block, Edge, FaultExit, FaultWrite, FunctionId, Home, Op, Role, Terminator, Value};
use crate::scalar::{BinaryOp, Fault, Scalar};

const STATUSES: [&str; 3] = ["L1_DONE", "L1_FULL", "L1_FAULT"];

impl<'t> Translator<'t, '_, '_> {
    pub fn declaration(&mut self, value: Value) -> String {
        let name = self.name(value);
        self.context.declaration(self.ty(value), &name)
    }

    /// Gives a variable its value, and declares it if that has not been done.
    fn define(&mut self, variable: Value, value: Expression, declares: bool) -> String {
        let declares = declares && self.placement(variable) == Placement::Variable;
        let target = if declares { self.declaration(variable) } else { self.name(variable) };
        format!("{target} = {};", value.fit(self.ty(variable)))
    }

    /// The lines for an instruction. `is_used` tells whether anything reads its result.
    pub fn statement(&mut self, value: Value, is_used: bool) -> Vec<String> {
        let inst = &self.function[value];
        let result = |this: &mut Self, call: Expression| {
            if is_used { this.define(value, call, true) } else { format!("(void){call};") }
        };
        let line = match (inst.op, &inst.args[..]) {
            (Op::OnFault(_), _) => return Vec::new(),
            (Op::Store(_), _) => self.store(value),
            (Op::Fill(_, count), _) => self.fill(value, count),
            (Op::Guard(kind), &[holds]) => {
                let fails = self.condition(holds, false);
                return Vec::from_iter(self.check(value, kind, fails));
            }
            (Op::Index(length), &[index]) => {
                let fails = self.is_out_of_range(index, length);
                return Vec::from_iter(self.check(value, Fault::Index, fails));
            }
            (Op::Binary(op), operands) if inst.can_fault() => return self.checked(value, op, operands),
            (Op::CallExtern(id), arguments) => {
                let name = &self.context.interface.externs[id].declaration.name;
                let call = Expression::call(name, &self.arguments(arguments), inst.ty.scalar);
                result(self, call)
            }
            (Op::Call(callee), arguments) => {
                let call = self.call(callee.id, arguments, None, inst.ty.scalar);
                result(self, call)
            }
            _ => {
                let expression = self.compute(value);
                self.define(value, expression, true)
            }
        };
        vec![line]
    }

    fn call(&mut self, id: FunctionId, arguments: &[Value], returns: Option<Returns>, ty: Scalar) -> Expression {
        let callee =
            self.context.callee(id, arguments.iter().map(|&value| self.parameter_type(value)).collect(), returns);
        let mut all = vec![Expression::atom("state", CType::Io)];
        all.extend(arguments.iter().zip(callee.parameters).map(|(&value, ty)| self.operand(value).fit(ty)));
        Expression::call(&callee.name, &all, ty)
    }

    fn is_out_of_range(&mut self, index: Value, length: u32) -> Expression {
        if self.function.as_constant(index).is_some() {
            return Expression::integer(1, Scalar::Bool);
        }
        let index = self.operand(index);
        let index = match index.ty {
            // A negative index becomes too large.
            CType::Scalar(scalar) if !scalar.is_unsigned() => index.cast(Scalar::integer(scalar.size().max(4), false)),
            _ => index,
        };
        Expression::infix(&index, ">=", &Expression::integer(length.into(), Scalar::U32), Scalar::Bool)
    }

    fn checked(&mut self, value: Value, op: BinaryOp, operands: &[Value]) -> Vec<String> {
        // Where a sum has a flag for overflow, a product often has none.
        let doubled = [operands[0]; 2];
        let is_double = op == BinaryOp::Mul && self.function.as_integer(operands[1]) == Some(2);
        let (op, operands) = if is_double { (BinaryOp::Add, &doubled[..]) } else { (op, operands) };
        let name = match op {
            BinaryOp::Add => "add_overflows",
            BinaryOp::Sub => "sub_overflows",
            BinaryOp::Mul => "mul_overflows",
            _ => unreachable!("{op:?} is not checked in canonical code"),
        };
        let mut arguments = self.arguments(operands);
        arguments.push(Expression::atom(format!("&{}", self.name(value)), CType::Io));
        let helper = self.context.file.helpers.typed(name, self.function[value].ty.scalar);
        let declaration =
            (self.placement(value) == Placement::Variable).then(|| format!("{};", self.declaration(value)));
        let fails = Expression::call(&helper, &arguments, Scalar::Bool);
        declaration.into_iter().chain(self.check(value, Fault::Overflow, fails)).collect()
    }

    fn check(&mut self, inst: Value, kind: Fault, fails: Expression) -> Option<String> {
        if fails.as_integer() == Some(0) || self.schedule.is_none() {
            return None;
        }
        let on_fault = self.prepared.governors[inst].expect("the verifier has seen an exit");
        let (position, id) = self.context.core.origins.fault(self.function[inst].origin);
        let (reports, context) = (self.exit(on_fault).reports, &mut *self.context);
        let site =
            reports.then(|| context.faults.site(FaultPlace { kind, position, id }, &mut context.file.names).to_owned());
        let action = if self.own_writes(on_fault).next().is_none() {
            self.call_handler(on_fault, site)
        } else {
            let names = &mut self.context.file.names;
            let label = self.exits.entry(on_fault).or_insert_with(|| names.local("faulted"));
            let note = |site| format!("{} = {site}; ", self.site.get_or_insert_with(|| names.local("site")));
            format!("{}goto {label};", site.map(note).unwrap_or_default())
        };
        Some(if fails.as_integer().is_some() { action } else { format!("if ({fails}) {{ {action} }}") })
    }

    fn exit(&self, on_fault: Value) -> &'t FaultExit {
        let Op::OnFault(exit) = self.function[on_fault].op else { unreachable!("it governs faults") };
        &self.function.fault_exits[exit]
    }

    /// An exit's writes with their values, and whether each is the same for every function: it sets the phase.
    fn writes(&self, on_fault: Value) -> impl Iterator<Item = (FaultWrite, Value, bool)> + use<'t> {
        let (function, phase) = (self.function, self.phase_cell());
        let writes = self.exit(on_fault).writes.iter().zip(&function[on_fault].args[1..]);
        writes.map(move |(&write, &value)| {
            (write, value, Some(write.address) == phase && function.as_constant(value).is_some())
        })
    }

    fn phase_cell(&self) -> Option<Address> {
        let mut addresses = self.function.fault_exits.iter().flat_map(|exit| &exit.writes).map(|write| write.address);
        addresses.find(|address| self.regions[address.region].home == Home::State(0) && address.offset == offset::PHASE)
    }

    fn own_writes(&self, on_fault: Value) -> impl Iterator<Item = (FaultWrite, Value, bool)> + use<'t> {
        self.writes(on_fault).filter(|&(.., is_shared)| !is_shared)
    }

    fn fault_write(&mut self, on_fault: Value, FaultWrite { address, addend }: FaultWrite, value: Value) -> String {
        let (mut written, scalar) = (self.operand(value), self.function[value].ty.scalar);
        if addend != 0 {
            let size =
                if let CType::Cursor(stream) = written.ty { self.context.interface.streams[stream].size } else { 1 };
            let amount = Expression::integer((addend.unsigned_abs() / size).into(), Scalar::U32);
            let base = written.cast(self.parameter_type(value));
            written = Expression::infix(&base, if addend < 0 { "-" } else { "+" }, &amount, base.ty);
        }
        self.write(address, scalar, self.function[on_fault].args[0], written)
    }

    /// The writes of an exit that need the function's own values.
    pub fn exit_writes(&mut self, on_fault: Value) -> Vec<String> {
        self.own_writes(on_fault).map(|(write, value, _)| self.fault_write(on_fault, write, value)).collect()
    }

    /// Does the rest of an exit, and returns. One that reports its fault needs the site.
    pub fn call_handler(&mut self, on_fault: Value, site: Option<String>) -> String {
        let (shared, exit) = (self.writes(on_fault).filter(|&(.., is_shared)| is_shared), self.exit(on_fault));
        let writes = shared.map(|(write, value, _)| self.fault_write(on_fault, write, value)).collect();
        let then = exit.then.map(|then| self.context.callee(then, Vec::new(), None).name);
        let (handler, context) = (Handler { writes, reports: exit.reports, then }, &mut *self.context);
        if handler == Handler::default() {
            return self.leave();
        }
        let site = site.filter(|_| exit.reports).map(|site| format!(", {site}")).unwrap_or_default();
        let handler = context.faults.handler(handler, &context.stem, &mut context.file.names).to_owned();
        format!("{handler}(state{site}); {}", self.leave())
    }

    /// The return after a fault. A routine's caller looks for that in the state, and not in the result.
    fn leave(&self) -> String {
        let statement = match (self.signature.returns, self.function.role) {
            (Returns::Nothing, _) => "return;",
            (_, Role::Routine(_)) => "return 0;",
            _ => "return L1_FAULT;",
        };
        statement.to_owned()
    }

    /// A block's return or tail call.
    pub fn returning(&mut self, block: Block) -> String {
        match (&self.function[block].terminator, self.signature.returns) {
            (Terminator::TailCall(id, arguments), returns) => {
                let call = self.call(*id, arguments, Some(returns), Scalar::U32);
                if returns == Returns::Nothing { format!("{call}; return;") } else { format!("return {call};") }
            }
            (_, Returns::Nothing) => "return;".to_owned(),
            (terminator, Returns::Scalar(scalar)) => {
                format!("return {};", self.operand(terminator.operands()[0]).fit(scalar))
            }
            (terminator, Returns::Status) => {
                let status = self.operand(terminator.operands()[0]);
                match status.as_integer() {
                    Some(number) => format!("return {};", STATUSES[number as usize]),
                    None => format!("return (l1_status){};", status.as_base()),
                }
            }
        }
    }

    /// The parameters that an edge changes, with their new values.
    pub fn copies(&self, edge: &'t Edge) -> impl Iterator<Item = (Value, Value)> {
        let pairs = self.function[edge.target].params.iter().copied().zip(edge.args.iter().copied());
        pairs.filter(|&(param, arg)| self.owner(param) != self.owner(arg) && self.placement(param) != Placement::Unused)
    }

    /// Assigns the parameters as if all at once: each waits for the others that read it.
    pub fn pass_arguments(&mut self, edge: &'t Edge, declares: bool) -> Vec<String> {
        let mut pending = Vec::new();
        for (param, arg) in self.copies(edge).collect::<Vec<_>>() {
            self.reads.values.clear();
            let value = self.operand(arg);
            let reads: Vec<_> = self.reads.values.iter().map(|&read| self.owner(read)).collect();
            // clang warns of assigning a variable to itself.
            if value.to_string() != self.name(param) {
                pending.push((param, value, reads));
            }
        }
        let (mut lines, mut last) = (Vec::new(), Vec::new());
        while !pending.is_empty() {
            let is_free = |param: &Value| {
                pending.iter().all(|(other, _, reads)| other == param || !reads.contains(&self.owner(*param)))
            };
            let free = pending.iter().position(|(param, ..)| is_free(param));
            let (param, mut value, _) = pending.remove(free.unwrap_or(0));
            if free.is_none() {
                let (name, ty) = (self.temporary(), self.ty(param));
                lines.push(format!("{} = {};", self.context.declaration(ty, &name), value.fit(ty)));
                value = Expression::atom(name, ty);
            }
            if free.is_some() { &mut lines } else { &mut last }.push(self.define(param, value, declares));
        }
        lines.extend(last);
        lines
    }
}
