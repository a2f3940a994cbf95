//! Statements.

use std::mem;
use std::ops::RangeInclusive;

use l1c::scalar::Scalar;

use super::{BOOL, Effect, Family, Generator, Type, Variable};

/// Blocks nest no deeper than this, counting the item and routine around them.
const MAX_DEPTH: usize = 5;

impl Generator {
    pub(super) fn statements(&mut self, count: RangeInclusive<u32>) {
        self.several(count, Self::statement);
    }

    fn statement(&mut self) {
        let may_nest = self.depth < MAX_DEPTH;
        match self.rng.u32(..100) {
            0..18 if may_nest => self.choice(),
            18..26 if may_nest && self.iterations < 9 => self.for_loop(),
            26..40 if !self.effects.is_empty() && self.iterations < 7 => {
                let effect = self.pick(&self.effects.clone());
                self.effect(&effect);
            }
            40..44 if self.risk > 0 => say!(self, "assert(({} || {}))", self.condition(1), self.condition(1)),
            44..50 if let Some(function) = self.functions.iter().find(|it| it.name.starts_with("c_")).cloned() => {
                say!(self, "{}", self.arguments(&function, 1));
            }
            50..52
                if let Some(local) = self.variable_that(|it| {
                    it.path.starts_with('v') && it.lengths.is_empty() && !it.path.ends_with(']')
                }) =>
            {
                say!(self, "let {} = {}", local.path, self.expression(local.ty, 1));
            }
            52..88 if let Some(target) = self.variable_that(|it| it.is_writable) => self.assign(&target),
            _ => {
                let local = self.variable("v", if self.family == Family::Mixed { 15 } else { 0 });
                let depth = if local.lengths.is_empty() { 2 } else { 0 };
                say!(
                    self,
                    "let {} = {}",
                    local.declaration(),
                    self.initial(&local.lengths, &|this| this.operand(local.ty, depth))
                );
                self.scope.push(local);
            }
        }
    }

    pub(super) fn effect(&mut self, effect: &Effect) {
        let depth = self.rng.u32(0..=2);
        match effect {
            Effect::Forward(actor, message) => say!(self, "forward({actor}, {})", self.arguments(message, depth)),
            Effect::Emit(stream) => say!(self, "emit({})", self.arguments(stream, depth)),
            Effect::EmitValue(ty) => say!(self, "emit({})", self.expression(*ty, depth)),
        }
    }

    fn assign(&mut self, target: &Variable) {
        let place = self.element(target, 1);
        let operator = match target.ty {
            _ if self.chance(45) => "",
            Type::Enum(_) => "",
            BOOL => self.pick(&["&", "|", "^"]),
            Type::Scalar(scalar) if scalar.is_float() => self.pick(&["+", "+", "-", "*", "/"]),
            _ if self.dares() => self.pick(&["+", "-", "*"]),
            Type::Scalar(scalar) if scalar.size() == 8 && self.chance(30) => "+",
            _ => self.pick(&["+%", "+%", "-%", "*%", "&", "|", "^", "<<", ">>", "/", "%"]),
        };
        let value = match (operator, target.ty) {
            ("<<" | ">>", Type::Scalar(scalar)) => self.index(scalar.bits(), 1),
            ("/" | "%", Type::Scalar(scalar)) if scalar.is_integer() => self.divisor(scalar, 1),
            _ => self.operand(target.ty, 2),
        };
        say!(self, "{place} {operator}= {value}");
    }

    fn choice(&mut self) {
        say!(self, "if {} {{", self.condition(1));
        self.arm();
        while self.chance(15) {
            say!(self, "}} else if {} {{", self.condition(1));
            self.arm();
        }
        if self.chance(45) {
            self.line("} else {");
            self.arm();
        }
        self.line("}");
    }

    fn arm(&mut self) {
        self.scoped(&[], |this| {
            this.statements(1..=2);
            match (this.rng.u32(..100), this.result) {
                (0..30, _) if this.is_in_loop => say!(this, "{}", this.pick(&["break", "continue"])),
                (30..55, Some(ty)) => say!(this, "return {}", this.operand(ty, 1)),
                (30..38, None) => this.line("return"),
                _ => {}
            }
        });
    }

    fn for_loop(&mut self) {
        let scalar = self.scalar_that(Scalar::is_integer);
        let array = self.variable_that(|it| it.is_writable && matches!(it.lengths[..], [..=17]));
        let iterations =
            array.as_ref().map_or(self.pick(&[0, 1, 2, 2, 3, 3, 4, 5, 9, 20, 70]), |array| array.lengths[0]);
        let start = match self.rng.u32(..12) {
            _ if array.is_some() => 0,
            0 => scalar.least(),
            1 => scalar.greatest() - i128::from(iterations),
            2 => scalar.least().max(-2) + 1,
            _ => 0,
        };
        let counter = Variable::read_only(self.name("i"), Type::Scalar(scalar));
        let head = format!("for {} in {start}..{}", counter.declaration(), start + i128::from(iterations));
        let element = array.map(|array| Variable {
            path: format!("{}[{}]", array.path, counter.path),
            lengths: Vec::new(),
            ..array
        });
        let outer = (self.iterations, mem::replace(&mut self.is_in_loop, true));
        self.iterations *= iterations.max(1);
        self.block(&head, &Vec::from_iter([counter].into_iter().chain(element)), |this| this.statements(1..=3));
        (self.iterations, self.is_in_loop) = outer;
    }
}
