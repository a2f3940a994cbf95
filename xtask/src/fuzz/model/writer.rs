//! What is known while a program is being written: its types, names and functions so far.

use std::ops::RangeInclusive;
use std::rc::Rc;

use fastrand::Rng;

use super::code::{Machine, NOTHING, Statement};
use super::types::{Field, Struct, Type};

#[derive(Clone, Copy, PartialEq)]
pub enum Access {
    Constant,
    /// A param, which no constant may reach.
    Param,
    ReadOnly,
    Assignable,
}

#[derive(Clone)]
pub struct Variable {
    pub name: String,
    pub ty: Type,
    pub slot: usize,
    pub access: Access,
}

/// A function, a message or an output.
#[derive(Clone)]
pub struct Signature {
    pub name: String,
    pub parameters: Vec<Field>,
    /// Whether the arguments must have types of their own, from which generics are inferred.
    pub is_generic: bool,
}

pub struct Function {
    pub signature: Signature,
    pub result: Option<Type>,
    /// For a method, its struct and the slots of that one's fields.
    pub receiver: Option<(Rc<Struct>, Vec<usize>)>,
    /// Whether it is a `mut fn` or an actor's function.
    pub mutates: bool,
    pub slots: Vec<usize>,
    pub body: Statement,
    pub effects: Effects,
}

/// What some code does, with all that it calls.
#[derive(Clone, Copy, Default)]
pub struct Effects {
    /// Roughly the operations that it can run.
    pub cost: u32,
    pub is_dynamic: bool,
    pub forwards: bool,
}

/// What the code that is being written can see and do.
#[derive(Clone, Default)]
pub struct Scope {
    pub variables: Vec<Variable>,
    /// What is called by its bare name: functions, and those of the struct or actor around.
    pub functions: Vec<Rc<Function>>,
    /// What `T` and `N` stand for.
    pub generic: (Option<Type>, Option<usize>),
    pub is_constant: bool,
    /// On the right of `&&`, `||` and `??`.
    pub forbids_mutation: bool,
    pub may_emit: bool,
    /// The handlers that can be sent to, by number.
    pub handlers: std::ops::Range<usize>,
    /// What a `return` must give, in a function with a result.
    pub result: Option<Type>,
    /// How often the loops around run it, which is 0 outside any.
    pub iterations: u32,
    pub nesting: u32,
}

#[derive(Default)]
pub struct Writer {
    pub rng: Rng,
    /// The percentage of operations that are not kept from faulting.
    pub risk: u32,
    /// The few types that this program uses, so that values meet.
    pub palette: Vec<Type>,
    pub scope: Scope,
    pub methods: Vec<Rc<Function>>,
    pub outputs: Vec<Signature>,
    /// Each with the name of its actor.
    pub handlers: Vec<(String, Signature)>,
    /// Of the body that is being written, so far.
    pub effects: Effects,
    /// It holds the constants.
    pub machine: Machine,
    /// The pieces that shrinking has left out, by number, and the count of pieces so far.
    pub cuts: Vec<u32>,
    pub pieces: u32,
    names: u32,
}

impl Writer {
    pub fn new(seed: u64, cuts: &[u32]) -> Writer {
        let mut rng = Rng::with_seed(seed);
        Writer { risk: [0, 0, 2, 8][rng.usize(..4)], rng, cuts: cuts.into(), ..Writer::default() }
    }

    pub fn name(&mut self, stem: &str) -> String {
        self.names += 1;
        format!("{stem}{}", self.names)
    }

    pub fn chance(&mut self, percent: u32) -> bool {
        self.rng.u32(..100) < percent
    }

    pub fn dares(&mut self) -> bool {
        self.chance(self.risk)
    }

    pub fn pick<T: Clone>(&mut self, choices: &[T]) -> T {
        choices[self.rng.usize(..choices.len())].clone()
    }

    pub fn several<T>(&mut self, count: RangeInclusive<usize>, mut make: impl FnMut(&mut Self) -> T) -> Vec<T> {
        (0..self.rng.usize(count)).map(|_| make(self)).collect()
    }

    /// Numbers a piece, and says whether it is left out. It is written all the same, so that the rest stays as it is.
    pub fn is_cut(&mut self) -> bool {
        self.pieces += 1;
        self.cuts.contains(&self.pieces)
    }

    pub fn any_type(&mut self) -> Type {
        self.palette[self.rng.usize(..self.palette.len())].clone()
    }

    pub fn type_that(&mut self, fits: impl Fn(&Type) -> bool) -> Option<Type> {
        self.rng.choice(self.palette.iter().filter(|ty| fits(ty)).collect::<Vec<_>>()).cloned()
    }

    /// Gives a name a slot, and makes it visible.
    pub fn declare(&mut self, name: &str, ty: &Type, access: Access) -> usize {
        let slot = self.machine.slots.len();
        self.machine.slots.push(NOTHING);
        self.scope.variables.push(Variable { name: name.into(), ty: ty.clone(), slot, access });
        slot
    }

    pub fn declare_all(&mut self, prefix: &str, fields: &[Field], access: Access) -> Vec<usize> {
        fields.iter().map(|field| self.declare(&format!("{prefix}{}", field.name), &field.ty, access)).collect()
    }

    /// Writes something, and then forgets whatever that did to the scope.
    pub fn scoped<T>(&mut self, write: impl FnOnce(&mut Self) -> T) -> T {
        let outer = self.scope.clone();
        let written = write(self);
        self.scope = outer;
        written
    }

    /// Counts work against the body that is being written.
    pub fn spend(&mut self, cost: u32) {
        self.effects.cost += cost * self.scope.iterations.max(1);
    }

    pub fn spell(&self, ty: &Type) -> String {
        match ty {
            _ if self.scope.generic.0.as_ref() == Some(ty) => "T".into(),
            Type::Scalar(scalar) => scalar.name().into(),
            Type::Time => "time".into(),
            Type::Duration => "duration".into(),
            Type::Enum(kind) => kind.name.clone(),
            Type::Text(capacity) => format!("text({})", self.spell_length(*capacity)),
            Type::Optional(inner) => format!("{}?", self.spell(inner)),
            Type::Array(element, length) => format!("[{}; {}]", self.spell(element), self.spell_length(*length)),
            Type::Table(element, kind) => format!("[{}; {}]", self.spell(element), kind.name),
            Type::Struct(own) => format!("{}{}", own.name, own.arguments),
        }
    }

    pub fn spell_length(&self, length: usize) -> String {
        if self.scope.generic.1 == Some(length) { "N".into() } else { length.to_string() }
    }
}
