//! A piece of a program, as its text beside its meaning, and the machine on which meanings run.

use std::rc::Rc;

use l1c::scalar::Fault;

use super::types::Value;

/// Nothing is recursive, so every variable of a program can have one slot.
#[derive(Clone, Default)]
pub struct Machine {
    pub slots: Vec<Value>,
    pub step: u64,
    /// The records of this step, each with the number of its output.
    pub records: Vec<(usize, Value)>,
    /// The waiting messages, each with the number of its handler.
    pub messages: Vec<(usize, Vec<Value>)>,
}

/// Why code does not run to its end.
pub enum Stop {
    Fault(Fault),
    Break,
    Continue,
    Return(Value),
}

impl From<Fault> for Stop {
    fn from(fault: Fault) -> Stop {
        Stop::Fault(fault)
    }
}

/// What a function without a result gives.
pub const NOTHING: Value = Value::Parts(Vec::new());

type Meaning<T> = Rc<dyn Fn(&mut Machine) -> Result<T, Stop>>;

#[derive(Clone)]
pub struct Code<T = Value> {
    pub text: String,
    meaning: Meaning<T>,
}

/// A statement's text is whole lines.
pub type Statement = Code<()>;

/// A variable, or a part of one, once its indices have been evaluated.
#[derive(Clone)]
pub struct Address {
    pub slot: usize,
    pub parts: Vec<usize>,
}

impl Machine {
    pub fn at(&mut self, address: &Address) -> &mut Value {
        address.parts.iter().fold(&mut self.slots[address.slot], |value, &index| value.part(index))
    }

    pub fn assign(&mut self, slots: &[usize], values: Vec<Value>) {
        slots.iter().zip(values).for_each(|(&slot, value)| self.slots[slot] = value);
    }

    pub fn values(&self, slots: &[usize]) -> Vec<Value> {
        slots.iter().map(|&slot| self.slots[slot].clone()).collect()
    }
}

impl<T> std::fmt::Display for Code<T> {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.write_str(&self.text)
    }
}

impl<T: 'static> Code<T> {
    pub fn new(text: impl Into<String>, meaning: impl Fn(&mut Machine) -> Result<T, Stop> + 'static) -> Self {
        Code { text: text.into(), meaning: Rc::new(meaning) }
    }

    pub fn constant(text: impl Into<String>, value: T) -> Self
    where
        T: Clone,
    {
        Code::new(text, move |_| Ok(value.clone()))
    }

    pub fn run(&self, machine: &mut Machine) -> Result<T, Stop> {
        (self.meaning)(machine)
    }

    /// An operation on the result. In `pattern`, `$` stands for this text.
    pub fn map<U: 'static>(self, pattern: &str, operation: impl Fn(T) -> Result<U, Fault> + 'static) -> Code<U> {
        Code::new(pattern.replace('$', &self.text), move |machine| Ok(operation(self.run(machine)?)?))
    }

    /// Runs each in its turn. The text has `joint` between theirs.
    pub fn all(codes: Vec<Self>, joint: &str) -> Code<Vec<T>> {
        let text = codes.iter().map(|code| code.text.as_str()).collect::<Vec<_>>().join(joint);
        Code::new(text, move |machine| codes.iter().map(|code| code.run(machine)).collect())
    }
}

impl Code {
    /// `(self operator right)`
    pub fn infix(
        self,
        operator: &str,
        right: Code,
        operation: impl Fn(&Value, &Value) -> Result<Value, Fault> + 'static,
    ) -> Code {
        Code::all(vec![self, right], &format!(" {operator} ")).map("($)", move |both| operation(&both[0], &both[1]))
    }
}

impl Statement {
    /// Runs the body of a function or a handler, and gives its result.
    pub fn call(&self, machine: &mut Machine) -> Result<Value, Stop> {
        match self.run(machine) {
            Err(Stop::Return(result)) => Ok(result),
            outcome => outcome.map(|()| NOTHING),
        }
    }
}
