//! A whole program, and what it does with its input.

use std::ops::Range;

use l1c::scalar::Fault;

use super::code::{Machine, Statement, Stop};
use super::types::{Field, Struct, Type, Value};

pub struct Program {
    /// It holds the constants.
    pub machine: Machine,
    pub params: Record,
    /// As `per` lists them.
    pub inputs: Vec<Input>,
    /// Whether the first field of each input orders the steps.
    pub is_ordered: bool,
    pub outputs: Vec<Record>,
    pub actors: Vec<Actor>,
}

/// Fields that lie as in a C struct, and their slots.
pub struct Record {
    pub name: String,
    pub ty: Type,
    pub slots: Vec<usize>,
}

pub struct Input {
    pub record: Record,
    /// A timer's.
    pub period: Option<i128>,
}

pub struct Actor {
    pub state: Record,
    /// For each input, its `on each`.
    pub on_each: Vec<Option<Statement>>,
    /// The numbers of its handlers, and for each the slots of its parameters and its body.
    pub numbers: Range<usize>,
    pub handlers: Vec<(Vec<usize>, Statement)>,
    pub initially: Option<Statement>,
    pub finally: Option<Statement>,
}

/// What a run gives.
pub struct Outcome {
    /// Each with its step.
    pub faults: Vec<(Fault, u64)>,
    pub outputs: Vec<Vec<Value>>,
    /// Of each actor.
    pub states: Vec<Value>,
}

/// A step to run: the number of its input, its key if the inputs are ordered, and its record if that is sound.
type Event = (usize, Option<i128>, Option<Value>);

impl Record {
    pub fn new(name: &str, fields: &[Field], slots: Vec<usize>) -> Record {
        let ty = Type::Struct(Struct { name: name.into(), arguments: String::new(), fields: fields.into() }.into());
        Record { name: name.into(), ty, slots }
    }
}

impl Program {
    /// Runs the bytes of a host's params and records. A run that `recovers` skips each step that faults.
    pub fn run(&self, params: &[u8], inputs: &[Vec<u8>], max_events: usize, recovers: bool) -> Outcome {
        let mut machine = self.machine.clone();
        machine.assign(&self.params.slots, self.params.ty.read(params, false).expect("params are sound").into_parts());
        for Actor { state, .. } in &self.actors {
            machine.assign(&state.slots, state.ty.default().into_parts());
        }
        let (mut faults, mut outputs, mut latest) = (Vec::new(), vec![Vec::new(); self.outputs.len()], None);
        for event in self.events(inputs).into_iter().take(max_events).map(Some).chain([None]) {
            let before = self.states(&machine);
            let key = event.as_ref().and_then(|event| event.1);
            match self.step(event, key < latest, &mut machine) {
                Ok(()) => {
                    machine.records.drain(..).for_each(|(output, record)| outputs[output].push(record));
                    (machine.step, latest) = (machine.step + 1, key);
                }
                Err(Stop::Fault(fault)) => {
                    faults.push((fault, machine.step));
                    (machine.records, machine.messages) = Default::default();
                    for (actor, state) in self.actors.iter().zip(before) {
                        machine.assign(&actor.state.slots, state.into_parts());
                    }
                    if !recovers {
                        break;
                    }
                }
                Err(_) => unreachable!("only a fault leaves a handler"),
            }
        }
        Outcome { faults, outputs, states: self.states(&machine) }
    }

    fn states(&self, machine: &Machine) -> Vec<Value> {
        self.actors.iter().map(|actor| Value::Parts(machine.values(&actor.state.slots))).collect()
    }

    /// Merges the records by their keys, and puts the ticks of the timers between them.
    fn events(&self, inputs: &[Vec<u8>]) -> Vec<Event> {
        let (timers, supplied): (Vec<_>, Vec<_>) = self.inputs.iter().enumerate().partition(|it| it.1.period.is_some());
        let key_type = self.inputs[0].record.ty.parts()[0];
        let key = |record: &[u8]| self.is_ordered.then(|| key_type.read(record, false)).flatten().map(|it| it.number());
        let mut waiting: Vec<_> = (supplied.into_iter().zip(inputs))
            .map(|((number, Input { record: Record { ty, .. }, .. }), bytes)| {
                bytes.chunks(ty.size()).map(move |record| (number, key(record), ty.read(record, false))).peekable()
            })
            .collect();
        let mut events: Vec<Event> = Vec::new();
        loop {
            let heads = waiting.iter_mut().enumerate().filter_map(|(at, records)| Some((records.peek()?.1, at)));
            let Some(event) = heads.min().and_then(|(_, at)| waiting[at].next()) else { return events };
            if let (Some(&(_, Some(before), _)), Some(now), Some(scalar)) = (events.last(), event.1, key_type.scalar())
            {
                let mut ticks = Vec::new();
                for (number, period) in timers.iter().filter_map(|(number, timer)| Some((*number, timer.period?))) {
                    let multiples = before.div_euclid(period) + 1..=now.div_euclid(period);
                    ticks.extend(multiples.map(|multiple| (multiple * period, number)));
                }
                ticks.sort_unstable();
                let tick = |(at, number)| (number, Some(at), Some(Value::Parts(vec![Value::integer(scalar, at)])));
                events.extend(ticks.into_iter().map(tick));
            }
            events.push(event);
        }
    }

    /// Runs a step, or without an event `finally`.
    fn step(&self, event: Option<Event>, is_late: bool, machine: &mut Machine) -> Result<(), Stop> {
        if machine.step == 0 {
            self.actors.iter().flat_map(|actor| &actor.initially).try_for_each(|it| it.call(machine).map(drop))?;
        }
        let Some((input, _, record)) = event else {
            return self.actors.iter().flat_map(|actor| &actor.finally).try_for_each(|it| it.call(machine).map(drop));
        };
        let record = record.ok_or(Fault::Input)?;
        if is_late {
            return Err(Fault::Order.into());
        }
        machine.assign(&self.inputs[input].record.slots, record.into_parts());
        for actor in &self.actors {
            actor.on_each[input].iter().try_for_each(|body| body.call(machine).map(drop))?;
            let own: Vec<_> = machine.messages.extract_if(.., |(number, _)| actor.numbers.contains(number)).collect();
            for (number, arguments) in own {
                let (slots, body) = &actor.handlers[number - actor.numbers.start];
                machine.assign(slots, arguments);
                body.call(machine)?;
            }
        }
        Ok(())
    }
}
