//! A message's arguments as words.
//!
//! A scalar is one word, and a short aggregate one for each of its scalars. A long one is a parcel: the sender copies
//! it into an array that has room for all of a step's, and the word is its index there. But if every sender
//! passes the same part of the record, a param or a constant, none of which changes in a step, the handler reads that.

use rustc_hash::FxHashMap;
use smallvec::SmallVec;

use super::Emitter;
use super::data::Data;
use super::graph::InsertionPoint;
use super::location::{Location, Subscript};
use super::shapes::{Inventory, shape};
use crate::interface::{Alignment, Interface, Slot};
use crate::l0::{Args, Op, Value};
use crate::l1::{
    Argument, Block, ExprKind, LocalId, Place, Program, Projection, Root, RoutineId, Site, StatementKind, TypeId,
};
use crate::scalar::{BinaryOp, Scalar};

/// For each long parameter of a handler that is sent to, the steady place that all its senders pass, if there is one.
pub type SteadyArguments = FxHashMap<LocalId, Option<Place>>;

pub fn steady_arguments(program: &Program, inventory: &Inventory) -> SteadyArguments {
    let is_long = |parameter: LocalId| inventory.of(&program.types, program[parameter].ty).is_long();
    let mut found = SteadyArguments::default();
    let mut handlers = program.actors.iter().flat_map(|actor| &actor.handlers);
    if handlers.any(|&handler| program[handler].parameters.iter().copied().any(is_long)) {
        program.routines.iter().for_each(|routine| note_arguments(program, routine.body, &mut found));
        found.retain(|&parameter, _| is_long(parameter));
    }
    found
}

fn note_arguments(program: &Program, block: Block, found: &mut SteadyArguments) {
    let path = |place: Place| {
        let field = |step: &Projection| if let Projection::Field(index) = *step { Some(index) } else { None };
        let is_steady = matches!(place.root, Root::Record(..) | Root::Param(_) | Root::Constant(_));
        let fields: Option<Vec<u32>> = program[place.projections].iter().map(field).collect();
        fields.filter(|_| is_steady).map(|fields| (place.root, fields))
    };
    for statement in &program[block] {
        program.each_block(&statement.kind, &mut |inner| note_arguments(program, inner, found));
        let StatementKind::Forward(handler, arguments) = statement.kind else { continue };
        for &Argument { position, value } in &program[arguments] {
            let own = if let ExprKind::Load(place) = program[value].kind { Some(place) } else { None };
            let common = found.entry(program[handler].parameters[position as usize]).or_insert(own);
            common.take_if(|common| own.and_then(path).is_none_or(|own| Some(own) != path(*common)));
        }
    }
}

/// The words of one argument. For a parcel there are none but its index.
fn slots(program: &Program, interface: &Interface, inventory: &Inventory, ty: TypeId) -> Option<Vec<Slot>> {
    (!inventory.of(&program.types, ty).is_long()).then(|| {
        let mut slots = Vec::new();
        interface.push_slots(&shape(&program.types, ty), 0, Alignment::WORD, &mut slots);
        slots
    })
}

/// The words of a queue that one of the handler's messages takes.
pub fn word_count(program: &Program, interface: &Interface, inventory: &Inventory, handler: RoutineId) -> u64 {
    let words = program[handler].parameters.iter().map(|&parameter| match program[parameter].ty {
        ty if program.types.scalar(ty).is_some() => 1,
        ty => slots(program, interface, inventory, ty).map_or(1, |slots| slots.len() as u64),
    });
    words.sum::<u64>().max(1)
}

impl Emitter<'_> {
    /// Evaluates a message's arguments, and gives each word with a point at which it may be pushed.
    pub(super) fn pack(
        &mut self,
        handler: RoutineId,
        arguments: &[Argument],
        site: Site,
    ) -> SmallVec<[(Value, InsertionPoint); 2]> {
        let is_plain = |(argument, position): (&Argument, u32)| {
            argument.position == position
                && self.program.types.scalar(self.program[argument.value].ty).is_some()
                && !self.effects.has_effect(argument.value)
        };
        if arguments.iter().zip(0..).all(is_plain) {
            return arguments.iter().map(|argument| (self.expression(argument.value), self.graph.point())).collect();
        }
        let (operands, mut words) = (self.operands(arguments), Args::new());
        self.origins.near(site);
        for (&parameter, data) in self.program[handler].parameters.iter().zip(&operands) {
            let ty = self.program[parameter].ty;
            if let Some(Some(_)) = self.steady_arguments.get(&parameter) {
                words.push(self.graph.constant(Scalar::U64, 0));
            } else if self.makeup(ty).is_long() {
                words.push(self.post_parcel(handler, parameter, data));
            } else {
                self.flatten(data, ty, Alignment::WORD, &mut words);
            }
        }
        words.into_iter().map(|word| (word, self.graph.point())).collect()
    }

    fn post_parcel(&mut self, handler: RoutineId, parameter: LocalId, data: &Data) -> Value {
        let index = match self.memory.parcels(handler, parameter).posted {
            None => self.graph.constant(Scalar::U64, 0),
            Some(posted) => {
                if let Some(start) = self.post.first_parcel(parameter) {
                    self.insert_store(start, posted, Scalar::U64, 0);
                }
                let index = self.load(&Location::of(posted), Scalar::U64);
                let next = self.binary_with(BinaryOp::AddWrap, index, 1);
                self.store(&Location::of(posted), next);
                index
            }
        };
        let parcel = self.parcel(handler, parameter, index);
        self.copy(&parcel, data, self.program[parameter].ty);
        index
    }

    fn parcel(&mut self, handler: RoutineId, parameter: LocalId, index: Value) -> Location {
        let parcels = self.memory.parcels(handler, parameter);
        let (count, stride) = (parcels.count, self.program.types.layout(self.program[parameter].ty).size as u32);
        if parcels.posted.is_none() {
            return Location::of(parcels.region);
        }
        let index = self.compute(Op::Index(count), Scalar::U64, &[index]);
        Location::of(parcels.region).element(Subscript { index, count, stride })
    }

    /// Binds a parameter that is no scalar, given a way to get its next word.
    pub(super) fn unpack(
        &mut self,
        handler: RoutineId,
        parameter: LocalId,
        mut next: impl FnMut(&mut Self, Scalar) -> Value,
    ) {
        let Some(slots) = slots(self.program, self.interface, self.inventory, self.program[parameter].ty) else {
            let index = next(self, Scalar::U64);
            let data = match self.steady_arguments.get(&parameter) {
                Some(&Some(place)) => self.place(place).0,
                _ => Data::Stored(self.parcel(handler, parameter, index)),
            };
            return self.bind(parameter, data, None, &|_, _| true);
        };
        let location = self.allocate(parameter);
        for Slot { offset, scalar } in slots {
            let word = next(self, scalar);
            self.store(&location.clone().member(offset), word);
        }
    }
}
