//! Statements.

use std::ops::RangeInclusive;

use l1c::scalar::{Fault, Scalar};

use super::code::{Code, NOTHING, Statement, Stop};
use super::types::{I64, Type, Value};
use super::writer::{Access, Writer};

const MAX_NESTING: u32 = 2;
/// How often the loops around a statement may run it.
const MAX_ITERATIONS: u32 = 20;

impl Writer {
    /// Braces around some statements, and then those that `end` gives.
    pub fn block(&mut self, count: RangeInclusive<usize>, end: impl FnOnce(&mut Self) -> Vec<Statement>) -> Statement {
        self.scoped(|this| {
            let mut statements = this.several(count, |this| (!this.is_cut(), this.statement()));
            statements.extend(end(this).into_iter().map(|statement| (true, statement)));
            let kept = statements.into_iter().filter_map(|(is_kept, statement)| is_kept.then_some(statement));
            Code::all(kept.map(|statement| statement.map("$\n", Ok)).collect(), "").map("{\n$}", |_| Ok(()))
        })
    }

    fn statement(&mut self) -> Statement {
        let may_nest = self.scope.nesting < MAX_NESTING;
        match self.rng.u32(..100) {
            0..11 if may_nest => self.either(1, &mut |this, _| this.arm()),
            11..16 if may_nest => self.matching(1, "\n", &mut |this, _| this.arm()),
            16..25 if may_nest && let Some(code) = self.for_loop() => code,
            25..31 if self.scope.may_emit && self.scope.iterations < 5 => {
                let output = self.rng.usize(..self.outputs.len());
                self.emit(output)
            }
            31..37 if !self.scope.handlers.is_empty() && self.scope.iterations < 4 => {
                let handler = self.rng.usize(self.scope.handlers.clone());
                self.forward(handler)
            }
            37..39 if self.chance(10 * self.risk) => self
                .condition(1)
                .map("assert($, \"as required\")", |it| it.is_true().then_some(()).ok_or(Fault::Assert)),
            39..54 if let Some((call, _)) = self.call(|it| it.mutates || it.result.is_none(), 1) => {
                call.map("$", |_| Ok(()))
            }
            39..85 if let Some(code) = self.assignment() => code,
            _ => self.local(),
        }
    }

    fn local(&mut self) -> Statement {
        let (ty, name) = (self.any_type(), self.name("v"));
        let value = match self.rng.u32(..10) {
            0 => Code::constant(format!(": {}", self.spell(&ty)), ty.default()),
            1..5 => self.placed(&ty, 2).map(&format!(": {} = $", self.spell(&ty)), Ok),
            _ => self.expression(&ty, 2).map(" = $", Ok),
        };
        let slot = self.declare(&name, &ty, Access::Assignable);
        Code::new(format!("let {name}{value}"), move |machine| value.run(machine).map(|it| machine.slots[slot] = it))
    }

    /// The indices come first. With an operator, the place is read before the right side is evaluated.
    fn assignment(&mut self) -> Option<Statement> {
        let (place, ty) = self.place(&|_| true, true, 1)?;
        let (operator, operation, right) =
            self.operator(&ty).filter(|_| self.chance(50)).unwrap_or(("", |_, new| Ok(new.clone()), ty));
        let value = self.placed(&right, 2);
        Some(Code::new(format!("{place} {operator}= {value}"), move |machine| {
            let address = place.run(machine)?;
            let (old, new) = (machine.at(&address).clone(), value.run(machine)?);
            *machine.at(&address) = operation(&old, &new)?;
            Ok(())
        }))
    }

    pub fn emit(&mut self, output: usize) -> Statement {
        let signature = self.outputs[output].clone();
        let fields = self.arguments(&signature.parameters, false, 1);
        Code::new(format!("emit({}{fields})", signature.name), move |machine| {
            fields.run(machine).map(|fields| machine.records.push((output, Value::Parts(fields))))
        })
    }

    pub fn forward(&mut self, handler: usize) -> Statement {
        let (actor, signature) = self.handlers[handler].clone();
        let arguments = self.arguments(&signature.parameters, false, 1);
        self.effects.forwards = true;
        Code::new(format!("forward({actor}, {}{arguments})", signature.name), move |machine| {
            arguments.run(machine).map(|arguments| machine.messages.push((handler, arguments)))
        })
    }

    pub fn result(&mut self) -> Statement {
        let value = match self.scope.result.clone() {
            Some(ty) => self.placed(&ty, 2).map(" $", Ok),
            None => Code::constant("", NOTHING),
        };
        Code::new(format!("return{value}"), move |machine| Err(Stop::Return(value.run(machine)?)))
    }

    /// A block that may end by leaving.
    fn arm(&mut self) -> Statement {
        self.scope.nesting += 1;
        let block = self.block(0..=2, |this| {
            let exit = match this.rng.u32(..100) {
                0..12 if this.scope.iterations > 0 => Code::new("break", |_| Err(Stop::Break)),
                12..24 if this.scope.iterations > 0 => Code::new("continue", |_| Err(Stop::Continue)),
                24..32 => this.result(),
                _ => return Vec::new(),
            };
            if this.is_cut() { Vec::new() } else { vec![exit] }
        });
        self.scope.nesting -= 1;
        block
    }

    /// Over a range, the members of an enum, or a copy of an array.
    fn for_loop(&mut self) -> Option<Statement> {
        let ty = self.any_type();
        let (values, element, count) = match &ty {
            Type::Enum(kind) => {
                let members = kind.numbers.iter().filter_map(|&number| kind.member(number)).collect();
                (Code::constant(kind.name.clone(), members), ty.clone(), kind.numbers.len())
            }
            _ if let Some((element, length)) = ty.elements() => {
                (self.expression(&ty, 1).map("$", |array| Ok(array.into_parts())), element.clone(), length)
            }
            _ => {
                let count = self.rng.usize(1..5);
                let numbers = (0..count as i128).map(|number| Value::integer(Scalar::I64, number)).collect();
                (Code::constant(format!("0..{}", self.spell_length(count)), numbers), I64, count)
            }
        };
        let iterations = Some(self.scope.iterations.max(1) * count as u32).filter(|&it| it <= MAX_ITERATIONS)?;
        let name = self.name("k");
        let (slot, body) = self.scoped(|this| {
            (this.scope.iterations, this.scope.nesting) = (iterations, this.scope.nesting + 1);
            (this.declare(&name, &element, Access::ReadOnly), this.block(1..=2, |_| Vec::new()))
        });
        Some(Code::new(format!("for {name} in {values} {body}"), move |machine| {
            for value in values.run(machine)? {
                machine.slots[slot] = value;
                match body.run(machine) {
                    Ok(()) | Err(Stop::Continue) => {}
                    Err(Stop::Break) => break,
                    Err(stop) => return Err(stop),
                }
            }
            Ok(())
        }))
    }
}
