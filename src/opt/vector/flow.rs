//! Which values of a flat step need which, within a step and from one step to the next.

use index_vec::{IndexVec, index_vec};
use smallvec::SmallVec;

use super::flat::FlatStep;
use crate::l0::{Args, Value};

/// A set of a step's values.
pub type ValueSet = IndexVec<Value, bool>;

pub struct Dependences {
    /// A cell needs its value after the step before.
    needs: IndexVec<Value, Args>,
    users: IndexVec<Value, SmallVec<[Value; 4]>>,
}

impl Dependences {
    /// `needs` gives those of an instruction or parameter.
    pub fn new(flat: &FlatStep, needs: impl Fn(Value) -> Args) -> Dependences {
        let count = flat.function.values.len();
        let mut flow = Dependences { needs: index_vec![Args::new(); count], users: index_vec![SmallVec::new(); count] };
        for value in flat.cells.iter().map(|cell| cell.before).chain(flat.insts().iter().copied()) {
            flow.needs[value] = needs(value);
            flow.needs[value].iter().for_each(|&needed| flow.users[needed].push(value));
        }
        flow
    }

    pub fn needs(&self, value: Value) -> &[Value] {
        &self.needs[value]
    }

    pub fn users(&self, value: Value) -> &[Value] {
        &self.users[value]
    }

    /// These values and all that they need.
    pub fn upstream(&self, values: impl IntoIterator<Item = Value>) -> ValueSet {
        closure(&self.needs, values)
    }

    /// These values and all that need them.
    pub fn downstream(&self, values: impl IntoIterator<Item = Value>) -> ValueSet {
        closure(&self.users, values)
    }

    /// The values on the cycles through one.
    pub fn cycle(&self, value: Value) -> ValueSet {
        let (mut cycle, downstream) = (self.upstream(self.needs(value).iter().copied()), self.downstream([value]));
        cycle.iter_mut().zip(downstream).for_each(|(is_upstream, is_downstream)| *is_upstream &= is_downstream);
        cycle
    }
}

pub fn members(set: &ValueSet) -> impl Iterator<Item = Value> + Clone {
    set.iter_enumerated().filter_map(|(value, &is_member)| is_member.then_some(value))
}

fn closure(edges: &IndexVec<Value, Args>, values: impl IntoIterator<Item = Value>) -> ValueSet {
    let (mut set, mut pending) = (index_vec![false; edges.len()], Vec::from_iter(values));
    while let Some(value) = pending.pop() {
        if !std::mem::replace(&mut set[value], true) {
            pending.extend_from_slice(&edges[value]);
        }
    }
    set
}
