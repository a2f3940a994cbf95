//! Finds, for each stop of gdb, the moments of the interpreter's run that it agrees with.
//!
//! A stop agrees with a moment if its frames and lines are the moment's outer ones, and all the values that it shows
//! are the moment's at once. Optimised code may also run a side of an `if` that the source does not take. A stop
//! there must show the values of the moment of that choice.

use std::collections::HashMap;
use std::rc::Rc;

use l1c::OptLevel;
use l1c::interface::{Element, Field, Interface, Shape, offset};
use l1c::l0::interpret::{Host, Io, Machine, Moment, read_scalar};
use l1c::l0::{
    Address, Core, Home, Origin, RegionId, RegionKind, ScopeKind, Storage, Terminator, Unit, Value, Variable,
};
use l1c::scalar::Scalar;

use super::stops::{Frame, Shown, Stop};

#[derive(Clone, Debug, Default)]
pub struct Verdict {
    /// When the stop could have been, in order. At `-O0` that counts the lines begun, and at `-O2` the steps.
    pub times: Vec<u64>,
    /// The names that are wrong at the moment that comes nearest, if the interpreter was ever there.
    pub wrong: Option<Vec<String>>,
}

/// What a debugger should show at an origin.
#[derive(Default)]
struct View<'a> {
    /// The routine and line of each frame, from the core's inwards.
    backtrace: Vec<(&'a str, u32)>,
    /// For each frame. Of two with one name, the inner comes first.
    variables: Vec<Vec<&'a Variable>>,
    /// The stops that could be here.
    stops: Vec<usize>,
    /// Those that could be in code that a branch from here skips.
    stops_below: Vec<usize>,
}

/// The interpreter's memory at one moment.
type Read<'a> = &'a dyn Fn(Address) -> Option<&'a [u8]>;

struct Oracle<'a> {
    interface: &'a Interface,
    core: &'a Core,
    index: usize,
    level: OptLevel,
    step_counter: RegionId,
    stops: &'a [Stop],
    /// The origin of each branch, by the instruction before it.
    branches: HashMap<Value, Origin>,
    /// And by the first instruction of each side: a branch may be all the code of its line.
    sides: HashMap<Value, Origin>,
    views: HashMap<Origin, Rc<View<'a>>>,
    last: Rc<View<'a>>,
    lines_begun: u64,
    verdicts: Vec<Verdict>,
}

/// Runs the core with that index on the records, and gives a verdict for each stop.
pub fn verdicts(unit: &Unit, index: usize, records: &[u8], level: OptLevel, stops: &[Stop]) -> Vec<Verdict> {
    let (interface, core) = (&unit.interface, &unit.cores[index]);
    let blocks = core.functions[0].blocks.iter().filter(|block| matches!(block.terminator, Terminator::Branch { .. }));
    let sides = blocks.clone().flat_map(|block| {
        let firsts = block.terminator.edges().iter().filter_map(|edge| core.functions[0][edge.target].insts.first());
        firsts.map(|&first| (first, block.origin))
    });
    let oracle = Oracle {
        interface,
        core,
        index,
        level,
        step_counter: core.regions.position(|region| region.home == Home::State(offset::STEP_COUNTER)).unwrap(),
        stops,
        branches: blocks.filter_map(|block| Some((*block.insts.last()?, block.origin))).collect(),
        sides: sides.collect(),
        views: HashMap::new(),
        last: Rc::default(),
        lines_begun: 0,
        verdicts: vec![Verdict::default(); stops.len()],
    };
    let mut machine = Machine::new(core, interface, index, oracle);
    let mut io = Io::new(&interface.cores[index], records);
    machine.init().unwrap();
    machine.run(&mut io).unwrap();
    machine.finish(&mut io).unwrap();

    let state = machine.state().to_vec();
    let at_end = |address: Address| match &core.regions[address.region].home {
        Home::State(start) => Some(&state[(start + address.offset) as usize..]),
        Home::Data(contents) => Some(&contents[address.offset as usize..]),
        _ => None,
    };
    for view in [machine.host.last.clone(), machine.host.view(Origin::CORE)] {
        machine.host.compare(&view, false, &at_end);
    }
    if let Some(fault) = machine.fault() {
        // A vector loop goes on past a fault, to lines that the source never reaches.
        let unreached = machine.host.verdicts.iter_mut().zip(stops).filter(|(verdict, _)| verdict.wrong.is_none());
        unreached.filter(|(_, stop)| stop.is_in_vectors()).for_each(|(verdict, _)| verdict.times.push(fault.step));
    }
    machine.host.verdicts
}

impl Host for Oracle<'_> {
    fn observe(&mut self, moment: Moment) {
        let (view, read) = (self.view(moment.inst.origin), |address| moment.read(address));
        let last = std::mem::replace(&mut self.last, view.clone());
        let begins_line = last.backtrace != view.backtrace;
        self.lines_begun += u64::from(begins_line);
        if let Some(&branch) = self.sides.get(&moment.value) {
            let view = self.view(branch);
            if view.backtrace != last.backtrace {
                self.compare(&view, false, &read);
            }
        }
        if self.level == OptLevel::O0 {
            if begins_line {
                self.compare(&view, false, &read);
            }
            return;
        }
        // A stop late in a line sees what its last instruction did.
        self.compare(&last, false, &read);
        self.compare(&view, false, &read);
        if let Some(&branch) = self.branches.get(&moment.value) {
            let view = self.view(branch);
            self.compare(&view, true, &read);
        }
    }
}

impl<'a> Oracle<'a> {
    fn view(&mut self, origin: Origin) -> Rc<View<'a>> {
        let (origins, stops) = (&self.core.origins, self.stops);
        let view = self.views.entry(origin).or_insert_with(|| {
            let mut view = View::default();
            let (mut line, mut variables) = (origins[origin].position.line, Vec::new());
            let innermost = &origins.scopes[origins[origin].scope];
            for scope in std::iter::successors(Some(innermost), |scope| Some(&origins.scopes[scope.parent()?])) {
                variables.extend(&scope.variables);
                let (name, call) = match scope.kind {
                    ScopeKind::Block { .. } => continue,
                    ScopeKind::Core => ("", 0),
                    ScopeKind::Routine(_) => unreachable!("the oracle's cores are inlined"),
                    ScopeKind::Expansion { routine, call, .. } => (&*origins.routines[routine].name, call.line),
                };
                view.backtrace.insert(0, (name, std::mem::replace(&mut line, call)));
                view.variables.insert(0, std::mem::take(&mut variables));
            }
            let (&(routine, line), callers) = view.backtrace.split_last().unwrap();
            for (number, stop) in stops.iter().enumerate() {
                let shown: Vec<(&str, u32)> = stop.frames.iter().map(|frame| (&*frame.routine, frame.line)).collect();
                // gdb hides inner frames at their first instruction, and the code between steps is on the core's line.
                if view.backtrace.starts_with(&shown) || shown == [("", origins[Origin::CORE].position.line)] {
                    view.stops.push(number);
                }
                if matches!(shown.strip_prefix(callers), Some([inner, ..]) if inner.0 == routine && inner.1 >= line) {
                    view.stops_below.push(number);
                }
            }
            Rc::new(view)
        });
        view.clone()
    }

    fn compare(&mut self, view: &View, is_branch: bool, read: Read) {
        let step = read_scalar(read(self.step_counter.at(0)).unwrap(), Scalar::U64);
        let time = if self.level == OptLevel::O0 { self.lines_begun } else { step };
        for &number in if is_branch { &view.stops_below } else { &view.stops } {
            let (stop, verdict) = (&self.stops[number], &self.verdicts[number]);
            // Between steps the count may already be that of the next call, and any one time will do.
            let steps = stop.steps.start..stop.steps.end + u64::from(!stop.is_in_stage());
            if !steps.contains(&step) || verdict.times.last().is_some_and(|&last| last == time || !stop.is_in_stage()) {
                continue;
            }
            let is_wrong = |frame: &Frame, variables: &[&Variable], position: usize| {
                let (name, shown) = &frame.variables[position];
                let hidden = frame.variables[position + 1..].iter().filter(|(other, _)| other == name).count();
                match (shown, variables.iter().rev().filter(|variable| *variable.name == **name).nth(hidden)) {
                    (Shown::OptimisedOut, _) => false,
                    (_, Some(variable)) => self.variable_agrees(shown, variable, read) != Some(true),
                    (Shown::Scalar(number), None) if name == "step_counter" => *number != step.to_string(),
                    (_, None) => !is_branch,
                }
            };
            let wrong = stop.frames.iter().zip(&view.variables).rev().flat_map(|(frame, variables)| {
                let positions = (0..frame.variables.len()).filter(|&position| is_wrong(frame, variables, position));
                positions.map(|position| frame.variables[position].0.clone())
            });
            let fewest = verdict.wrong.as_ref().map_or(usize::MAX, Vec::len);
            let wrong: Vec<String> = wrong.take(fewest.max(1)).collect();
            let verdict = &mut self.verdicts[number];
            verdict.times.extend(wrong.is_empty().then_some(time));
            if wrong.len() < fewest {
                verdict.wrong = Some(wrong);
            }
        }
    }

    fn variable_agrees(&self, shown: &Shown, variable: &Variable, read: Read) -> Option<bool> {
        let fields_agree = |fields: &[Field], bytes: &[u8]| {
            let agrees =
                |(shown, field): (&Shown, &Field)| self.agrees(shown, &field.shape, &bytes[field.offset as usize..]);
            matches!(shown, Shown::Parts(parts) if parts.len() == fields.len() && parts.iter().zip(fields).all(agrees))
        };
        Some(match &variable.storage {
            Storage::Constant(shape, bits) => self.agrees(shown, shape, &bits.to_le_bytes()),
            Storage::Memory(shape, address) => self.agrees(shown, shape, read(*address)?),
            Storage::Displaced { shape, base, distance } => {
                self.agrees(shown, shape, &read(*base)?[Scalar::U64.read(read(*distance)?) as usize..])
            }
            Storage::Actor(actor, address) => {
                fields_agree(&self.interface.cores[self.index].actors[*actor as usize].fields, read(*address)?)
            }
            Storage::Record(stream) => {
                let record = self.core.regions.position(|region| region.kind == RegionKind::Input)?;
                fields_agree(&self.interface.streams[*stream].fields, read(record.at(0))?)
            }
        })
    }

    fn agrees(&self, shown: &Shown, shape: &Shape, bytes: &[u8]) -> bool {
        match (shown, shape) {
            (Shown::OptimisedOut, _) => true,
            (Shown::Scalar(text), &Shape::Element(element)) => self.spells(text, element, bytes),
            (Shown::Parts(parts), Shape::Array(item, length)) => {
                let mut elements = parts.iter().zip(bytes.chunks(self.interface.size_of(item) as usize));
                parts.len() == *length as usize && elements.all(|(part, bytes)| self.agrees(part, item, bytes))
            }
            _ => false,
        }
    }

    fn spells(&self, text: &str, element: Element, bytes: &[u8]) -> bool {
        let scalar = element.scalar();
        let bits = read_scalar(bytes, scalar);
        match element {
            Element::Enum(id, _) => {
                let of = &self.interface.enums[id];
                let member =
                    of.members.get(bits as usize).map(|member| format!("{}::{}", of.declaration.name, member.name));
                // Only a record that is about to fault holds a number that is no member.
                member.is_none_or(|member| text == member)
            }
            // In a record any byte but zero is true, and gdb prints those above one as numbers.
            _ if scalar == Scalar::Bool && bytes[0] > 1 => text == bytes[0].to_string(),
            _ if scalar == Scalar::Bool => text.parse() == Ok(bits == 1),
            _ if scalar.is_integer() => text.parse() == Ok(scalar.to_integer(bits)),
            _ if scalar.to_float(bits).is_nan() => text.contains("nan"),
            _ => text.parse().is_ok_and(|number| scalar.nearest(number) == bits),
        }
    }
}
