//! Calls of functions and methods, and the arguments that they share with structs, messages and records.

use std::rc::Rc;

use super::code::{Address, Code, Machine, Stop};
use super::types::{Field, Type, Value};
use super::writer::{Access, Function, Writer};

/// No call is written that could run more operations than this, with the loops around it.
const MAX_COST: u32 = 250;

impl Writer {
    /// Some by position and then some by name, in any order. They run as written, and are given as declared.
    pub fn arguments(&mut self, fields: &[Field], is_generic: bool, depth: u32) -> Code<Vec<Value>> {
        let unnamed = if self.chance(60) { fields.len() } else { self.rng.usize(..=fields.len()) };
        let mut order: Vec<_> = (0..fields.len()).collect();
        self.rng.shuffle(&mut order[unnamed..]);
        order.retain(|&index| index < unnamed || fields[index].declared.is_none() || self.chance(50));
        let argument = |&index: &usize| {
            let Field { name, ty, .. } = &fields[index];
            let value = if is_generic { self.expression(ty, depth) } else { self.placed(ty, depth) };
            value.map(&if index < unnamed { "$".into() } else { format!("{name}: $") }, Ok)
        };
        let (written, defaults) = (order.iter().map(argument).collect(), fields.iter().map(Field::default));
        let defaults: Vec<_> = defaults.collect();
        Code::all(written, ", ").map("($)", move |written| {
            let mut values = defaults.clone();
            order.iter().zip(written).for_each(|(&index, value)| values[index] = value);
            Ok(values)
        })
    }

    /// A call of a function or method that passes the test, if one can be called here.
    pub fn call(&mut self, fits: impl Fn(&Function) -> bool, depth: u32) -> Option<(Code, Rc<Function>)> {
        let scope = &self.scope;
        let is_allowed = |(function, _): &(&Rc<Function>, bool)| {
            let effects = function.effects;
            fits(function)
                && effects.cost * scope.iterations.max(1) <= MAX_COST
                && !(function.mutates && scope.forbids_mutation
                    || effects.is_dynamic && scope.is_constant
                    || effects.forwards && scope.handlers.is_empty())
        };
        let (bare, methods) = (scope.functions.iter().map(|it| (it, true)), self.methods.iter().map(|it| (it, false)));
        let (function, is_bare) = self.rng.choice(bare.chain(methods).filter(is_allowed).collect::<Vec<_>>())?;
        let function = function.clone();
        let receiver = if is_bare { None } else { Some(self.receiver(&function, depth)?) };
        let arguments = self.arguments(&function.signature.parameters, function.signature.is_generic, depth);
        self.spend(function.effects.cost);
        self.effects.is_dynamic |= function.effects.is_dynamic;
        self.effects.forwards |= function.effects.forwards;

        let prefix = receiver.as_ref().map_or(String::new(), |receiver| format!("{receiver}."));
        let (text, callee) = (format!("{prefix}{}{arguments}", function.signature.name), function.clone());
        let code = Code::new(text, move |machine| {
            let address = receiver.as_ref().map(|receiver| receiver.run(machine)).transpose()?;
            let arguments = arguments.run(machine)?;
            callee.run(address, arguments, machine)
        });
        Some((code, function))
    }

    /// The place on which a method runs. For one that changes nothing, that may be a value in a slot of its own.
    fn receiver(&mut self, method: &Function, depth: u32) -> Option<Code<Address>> {
        let ty = Type::Struct(method.receiver.as_ref()?.0.clone());
        if method.mutates || self.chance(80) {
            return self.place(&|other| *other == ty, method.mutates, depth).map(|(place, _)| place);
        }
        let (value, slot) =
            (self.construction(&ty, depth), self.scoped(|this| this.declare("", &ty, Access::ReadOnly)));
        Some(Code::new(value.text.clone(), move |machine| {
            machine.slots[slot] = value.run(machine)?;
            Ok(Address { slot, parts: Vec::new() })
        }))
    }

    pub fn without_mutation<T>(&mut self, write: impl FnOnce(&mut Self) -> T) -> T {
        let outer = std::mem::replace(&mut self.scope.forbids_mutation, true);
        let written = write(self);
        self.scope.forbids_mutation = outer;
        written
    }
}

impl Function {
    /// A method sees nothing of its caller but its struct, so it can run on a copy of that.
    fn run(&self, receiver: Option<Address>, arguments: Vec<Value>, machine: &mut Machine) -> Result<Value, Stop> {
        machine.assign(&self.slots, arguments);
        let (Some(address), Some((_, fields))) = (receiver, &self.receiver) else { return self.body.call(machine) };
        let (outer, own) = (machine.values(fields), machine.at(&address).clone());
        machine.assign(fields, own.into_parts());
        let result = self.body.call(machine)?;
        *machine.at(&address) = Value::Parts(machine.values(fields));
        machine.assign(fields, outer);
        Ok(result)
    }
}
