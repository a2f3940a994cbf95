//! A core's regions, and their homes.
//!
//! The private part of a state holds the queues and the cells that carry messages between stages, and after those
//! the locals for which the frame has no room. Locals are stacked, so disjoint scopes share bytes.

use std::sync::Arc;

use index_vec::IndexVec;
use rustc_hash::FxHashMap;

use super::allocator::{Allocator, PART_ALIGNMENT};
use super::location::{Location, Writer};
use super::payload::word_count;
use super::shapes::Inventory;
use crate::diagnostic::Diagnostic;
use crate::interface::{self, Alignment, Footprint, Interface, QUEUE_HEADER, QUEUE_WORD, StreamId, offset};
use crate::l0::{Address, Home, Region, RegionId, RegionKind, Regions};
use crate::l1::{self, ActorId, ConstantId, FieldId, LocalId, Program, RoutineId, TypeId, Work};
use crate::scalar::Scalar;

/// Bytes of the frame that locals may have. Spills and calls get the rest of the promised stack.
const MAX_FRAME: u64 = 16 << 10;
/// And of a routine's frame, many of which can be on the stack at once.
const MAX_ROUTINE_FRAME: u64 = 1 << 10;

/// The messages that a queue holds at the least in a closed program. Elsewhere it holds just its bound.
const MIN_QUEUE_LENGTH: u32 = 16;

pub struct Memory<'a> {
    program: &'a Program,
    core: &'a l1::Core,
    interface: &'a Interface,
    inventory: &'a Inventory,
    regions: Regions,
    /// All of the state but the locals.
    state: Allocator,
    stacks: Stacks,
    frame_limit: u64,
    /// The most that `stacks.state` has held, and the locals that are there.
    deepest: u64,
    locals_in_state: Vec<RegionId>,
    /// For each actor with state, its index in the core and its region.
    actors: FxHashMap<ActorId, (u32, RegionId)>,
    /// Of all cores, since each field is in one.
    fields: &'a mut IndexVec<FieldId, Option<Address>>,
    /// The most messages that each handler gets in a step or in `finally`.
    bounds: FxHashMap<RoutineId, u32>,
    queues: FxHashMap<RoutineId, RegionId>,
    parcels: FxHashMap<LocalId, Parcels>,
    constants: FxHashMap<ConstantId, Location>,
    /// Constants without a name, by their type and bytes.
    literals: FxHashMap<(TypeId, Arc<[u8]>), Location>,
    streams: FxHashMap<StreamId, Location>,
    params: Option<RegionId>,
    pub step_counter: Address,
    pub output: Option<RegionId>,
    /// With `by`, the key of the latest step.
    pub latest_key: Option<Location>,
}

/// The array in which the long arguments for one parameter of a handler wait.
#[derive(Clone, Copy)]
pub struct Parcels {
    pub region: RegionId,
    pub count: u32,
    /// The cell that counts them, if there can be several.
    pub posted: Option<RegionId>,
}

/// The locals in scope.
#[derive(Clone, Copy, Default)]
pub struct Stacks {
    frame: Allocator,
    state: Allocator,
}

impl<'a> Memory<'a> {
    /// Declares the regions that the outside knows of, and tells `outside` where the report finds its counts.
    pub fn new(
        program: &'a Program,
        core: &'a l1::Core,
        interface: &'a Interface,
        inventory: &'a Inventory,
        outside: &mut interface::Core,
        fields: &'a mut IndexVec<FieldId, Option<Address>>,
    ) -> Self {
        let mut memory = Memory {
            program,
            core,
            interface,
            inventory,
            regions: Regions::new(),
            state: Allocator { size: outside.size.into() },
            stacks: Stacks::default(),
            frame_limit: MAX_FRAME,
            deepest: 0,
            locals_in_state: Vec::new(),
            actors: FxHashMap::default(),
            fields,
            bounds: message_bounds(core),
            queues: FxHashMap::default(),
            parcels: FxHashMap::default(),
            literals: FxHashMap::default(),
            constants: FxHashMap::default(),
            streams: FxHashMap::default(),
            params: None,
            step_counter: RegionId::new(0).at(0),
            output: None,
            latest_key: None,
        };
        if !interface.params.is_empty() {
            let size = interface.footprint_of_fields(interface.params.iter().map(|param| &param.field)).size;
            memory.params = Some(memory.add("params", size, RegionKind::Params, Home::State(outside.params)));
        }
        for (index, (&actor, outside)) in core.actors.iter().zip(&mut outside.actors).enumerate() {
            memory.add_actor(actor, index as u32, outside);
        }
        memory.step_counter =
            memory.add("step_counter", 8, RegionKind::Control, Home::State(offset::STEP_COUNTER)).at(0);
        memory.output = outside
            .output
            .map(|output| memory.add("output", output.size(), RegionKind::Output, Home::State(output.offset)));
        memory.latest_key = outside.order.as_ref().map(|order| {
            let size = order.key.scalar().size().into();
            Location::of(memory.add("latest_key", size, RegionKind::State, Home::State(order.offset)))
        });
        let read = outside.clock.streams().map(|merged| (merged.stream, RegionKind::Input));
        for (id, kind) in read.chain(outside.writes.iter().map(|written| (written.stream, RegionKind::Output))) {
            let (stream, name) = (&interface.streams[id], program[id].declaration.name.clone());
            let region = memory.add(name, stream.size.into(), kind, Home::Stream(id));
            memory.streams.insert(id, Location::new(region, interface.record_alignment(stream), Writer::HostRecord));
        }
        memory
    }

    fn add(&mut self, name: impl Into<Arc<str>>, size: u64, kind: RegionKind, home: Home) -> RegionId {
        // A size that does not fit is past the limit, which `finish` reports.
        self.regions.push(Region { name: name.into(), size: size as u32, kind, home })
    }

    fn add_private(&mut self, name: impl Into<Arc<str>>, size: u64, kind: RegionKind) -> RegionId {
        let home = Home::State(self.state.claim(size, size.min(PART_ALIGNMENT.into()) as u32));
        self.add(name, size, kind, home)
    }

    fn add_actor(&mut self, id: ActorId, index: u32, outside: &mut interface::Actor) {
        let actor = &self.program[id];
        if !actor.fields.is_empty() {
            let name = [&actor.declaration.name, "_state"].concat();
            let size = self.interface.footprint_of_fields(&outside.fields).size;
            let region = self.add(name, size, RegionKind::State, Home::State(outside.offset));
            self.actors.insert(id, (index, region));
            for (&id, field) in actor.fields.iter().zip(&outside.fields) {
                self.fields[id] = Some(region.at(field.offset));
            }
        }
        if self.program.is_closed() {
            for &handler in &actor.handlers {
                let queue = self.queue(handler);
                let Home::State(count) = self.regions[queue].home else { unreachable!("queues are in the state") };
                let message = self.program[handler].declaration.name.to_string();
                outside.queues.push(interface::Queue { message, count });
            }
        }
    }

    /// The actor's index in the core and its region, if it has state.
    pub fn actor(&self, actor: ActorId) -> Option<(u32, RegionId)> {
        self.actors.get(&actor).copied()
    }

    pub fn field(&self, field: FieldId) -> Location {
        let address = self.fields[field].expect("a core names only its own fields");
        Location::of(address.region).member(address.offset)
    }

    pub fn param(&self, param: &interface::Param) -> Location {
        let region = self.params.expect("a program with params has their region");
        Location::new(region, Alignment::WORD, Writer::HostParam).member(param.field.offset)
    }

    pub fn record(&self, stream: StreamId) -> Location {
        self.streams[&stream].clone()
    }

    pub fn kind(&self, region: RegionId) -> RegionKind {
        self.regions[region].kind
    }

    /// No region so far has this id or a later one.
    pub fn next_region(&self) -> RegionId {
        self.regions.next_idx()
    }

    pub fn word_count(&self, handler: RoutineId) -> u64 {
        word_count(self.program, self.interface, self.inventory, handler)
    }

    pub fn parcels(&mut self, handler: RoutineId, parameter: LocalId) -> Parcels {
        if let Some(&parcels) = self.parcels.get(&parameter) {
            return parcels;
        }
        let (local, count) = (&self.program[parameter], self.bounds.get(&handler).map_or(1, |&most| most.max(1)));
        let size = self.program.types.layout(local.ty).size.saturating_mul(count.into());
        let region = self.add_private(self.name_after(handler, &local.name), size, RegionKind::Local);
        let posted = (count > 1).then(|| self.add_cell(self.name_after(handler, "posted"), Scalar::U64));
        *self.parcels.entry(parameter).or_insert(Parcels { region, count, posted })
    }

    /// `ledger_purchase` and then the suffix.
    pub fn name_after(&self, handler: RoutineId, suffix: &str) -> String {
        let routine = &self.program[handler];
        let actor = self.program.actor_of(handler).expect("only handlers get messages");
        let (actor, message) = (&*self.program[actor].declaration.name, &*routine.declaration.name);
        let mut name = [actor, message, suffix].join("_");
        name[actor.len()..][..=message.len()].make_ascii_lowercase();
        name
    }

    pub fn queue(&mut self, handler: RoutineId) -> RegionId {
        if let Some(&queue) = self.queues.get(&handler) {
            return queue;
        }
        let messages = self.bounds.get(&handler).copied().unwrap_or(0);
        let queue = self.add_queue(self.name_after(handler, "queue"), messages, self.word_count(handler));
        self.queues.insert(handler, queue);
        queue
    }

    /// Gives the code from here on queues of its own. The verifier bounds a queue by all the pushes before its loop,
    /// so the alternatives of a merge cannot share one.
    pub fn forget_queues(&mut self) {
        self.queues.clear();
    }

    pub fn add_queue(&mut self, name: String, messages: u32, words: u64) -> RegionId {
        let least = if self.program.is_closed() { MIN_QUEUE_LENGTH } else { 1 };
        let size = u64::from(QUEUE_HEADER) + u64::from(messages.max(least)) * words * u64::from(QUEUE_WORD);
        self.add_private(name, size, RegionKind::Queue)
    }

    /// A scalar that lives from one stage to a later one.
    pub fn add_cell(&mut self, name: String, ty: Scalar) -> RegionId {
        self.add_private(name, ty.size().into(), RegionKind::Local)
    }

    /// The region through which a routine gets and gives what is no operand.
    pub fn add_arguments(&mut self, routine: &str, size: u64) {
        self.add_private(format!("{routine}_arguments"), size.next_multiple_of(8), RegionKind::Arguments);
    }

    /// From here on locals are another function's, and share no bytes with those so far.
    pub fn begin_routine(&mut self) {
        self.stacks = Stacks { frame: Allocator::default(), state: Allocator { size: self.deepest } };
        self.frame_limit = MAX_ROUTINE_FRAME;
    }

    /// A variable that lives until the stacks are cut back.
    pub fn add_local(&mut self, name: Arc<str>, Footprint { size, alignment }: Footprint) -> RegionId {
        let mut frame = self.stacks.frame;
        let offset = frame.claim(size, alignment);
        if frame.size < self.frame_limit {
            self.stacks.frame = frame;
            return self.add(name, size, RegionKind::Local, Home::Frame(offset));
        }
        let offset = self.stacks.state.claim(size, alignment);
        self.deepest = self.deepest.max(self.stacks.state.size);
        let region = self.add(name, size, RegionKind::Local, Home::State(offset));
        self.locals_in_state.push(region);
        region
    }

    pub fn stacks(&self) -> Stacks {
        self.stacks
    }

    pub fn cut_back(&mut self, stacks: Stacks) {
        self.stacks = stacks;
    }

    pub fn has_constant(&self, id: ConstantId) -> bool {
        self.constants.contains_key(&id)
    }

    pub fn constant(&mut self, id: ConstantId) -> Location {
        if let Some(location) = self.constants.get(&id) {
            return location.clone();
        }
        let l1::Constant { declaration, ty, value, .. } = &self.program[id];
        let location = self.add_data(&declaration.name, self.program.types.bytes(*ty, value).into());
        self.constants.entry(id).or_insert(location).clone()
    }

    pub fn literal(&mut self, ty: TypeId, value: &l1::Value) -> Location {
        self.shared_data("literal", ty, self.program.types.bytes(ty, value).into())
    }

    /// An array of integers.
    pub fn table(&mut self, name: &str, ty: Scalar, numbers: &[i128]) -> Location {
        let bytes = numbers.iter().flat_map(|number| number.to_le_bytes().into_iter().take(ty.size() as usize));
        self.shared_data(name, TypeId::of(ty), bytes.collect())
    }

    fn shared_data(&mut self, name: &str, ty: TypeId, bytes: Arc<[u8]>) -> Location {
        let key = (ty, bytes);
        if let Some(location) = self.literals.get(&key) {
            return location.clone();
        }
        let location = self.add_data(name, key.1.clone());
        self.literals.entry(key).or_insert(location).clone()
    }

    fn add_data(&mut self, name: &str, bytes: Arc<[u8]>) -> Location {
        let writer = if bytes.iter().all(|&byte| byte <= 1) { Writer::Core } else { Writer::Compiler };
        Location::new(
            self.add(name, bytes.len() as u64, RegionKind::Constant, Home::Data(bytes)),
            Alignment::WORD,
            writer,
        )
    }

    /// The regions, and the size of the state.
    pub fn finish(mut self) -> Result<(Regions, u32), Diagnostic> {
        self.state.within_limit(self.core, "its queues")?;
        let base = self.state.claim(self.deepest, PART_ALIGNMENT);
        let size = self.state.within_limit(self.core, "its local arrays")?;
        for region in self.locals_in_state {
            if let Home::State(offset) = &mut self.regions[region].home {
                *offset += base;
            }
        }
        Ok((self.regions, size))
    }
}

fn message_bounds(core: &l1::Core) -> FxHashMap<RoutineId, u32> {
    let mut bounds = FxHashMap::default();
    for stage in core.step.stages.iter().chain(&core.finally.stages) {
        let Work::Actor { inbox, .. } = &stage.work else { continue };
        for delivery in inbox {
            let bound = bounds.entry(delivery.handler).or_default();
            *bound = delivery.most.max(*bound);
        }
    }
    bounds
}
