//! Random canonical functions. Each is evaluated while it is built, so what it must leave in memory is known.

use fastrand::Rng;
use l1c::interface::{Status, offset};
use l1c::l0::{
    self, Address, Args, Bias, Block, Edge, FaultExit, FaultWrite, Function, FunctionId, Op, Origin, RegionId, Role,
};
use l1c::l0::{Callee, Terminator, Type, Unit, Value};
use l1c::scalar::{BinaryOp, Bits, Comparison, Fault, Scalar};
use l1c::target::Cpu;

/// The same bytes are reached as the state, and through the pointer that stands for `io`.
pub const STATE: RegionId = RegionId::from_raw_unchecked(0);
pub const HOST: RegionId = RegionId::from_raw_unchecked(1);
const LOCAL: RegionId = RegionId::from_raw_unchecked(2);
const LOCAL_SIZE: u32 = 9000;

const SKELETON: &str = "extern mix(i8, f64, u64, f32, u32) -> i16
=== Regions ===
  region all : 1000000 bytes, rw, state, at state 0
  region host : 1000000 bytes, rw, control, at io
  region scratch : 9000 bytes, rw, local, at frame 0
";

/// A value, and what its lanes hold.
#[derive(Clone)]
pub struct Known {
    pub value: Value,
    pub ty: Type,
    pub lanes: Vec<Bits>,
}

/// A place that is written, and by which function.
pub struct Slot {
    pub offset: usize,
    pub ty: Type,
    pub function: usize,
}

pub struct Program {
    pub unit: Unit,
    pub before: Vec<u8>,
    pub after: Vec<u8>,
    pub slots: Vec<Slot>,
}

/// What a fault would do.
#[derive(Clone, Default)]
struct Exit {
    writes: Vec<(u32, Known)>,
    reports: bool,
}

pub struct Builder<'a> {
    pub rng: Rng,
    pub cpu: Cpu,
    pub function: Function,
    pub io: Value,
    /// Values that dominate the current block.
    pub known: Vec<Known>,
    /// Whether the current block runs.
    pub is_reached: bool,
    pub may_fault: bool,
    has_externs: bool,
    program: &'a mut Program,
    block: Block,
    is_in_loop: bool,
    fault: Option<Fault>,
    exit: Exit,
}

impl Program {
    /// `run` calls each of `count` functions of up to `size` statements, and notes how it ended.
    pub fn new(seed: u64, cpu: Cpu, count: usize, size: usize) -> Program {
        let mut unit = l0::text::parse(SKELETON).unwrap();
        // Calls to C change where the state is kept.
        unit.interface.externs.truncate(usize::from(size > 10));
        let header = vec![0; offset::END as usize];
        let mut program = Program { unit, before: header.clone(), after: header, slots: Vec::new() };
        let mut rng = Rng::with_seed(seed);
        let mut run = Function::new(Role::Run);
        run.cpu = cpu;
        let io = run.add_param(Block::ENTRY, Type::U64);
        for _ in 0..count {
            let first_slot = program.slots.len();
            let mut builder = Builder::new(&mut program, rng.fork(), cpu);
            builder.on_fault();
            builder.statements(rng.usize(1..=size), 2);
            let done = builder.function.constant(Type::U32, Status::Done as u64);
            builder.function[builder.block].terminator = Terminator::Return(Args::from_slice(&[done]));
            let Builder { function, fault, .. } = builder;
            let status = program.slot(Type::U32);
            program.expect(status, Type::U32, &[if fault.is_some() { Status::Fault } else { Status::Done } as u64]);
            let id = program.unit.cores[0].functions.push(function);
            program.slots[first_slot..].iter_mut().for_each(|slot| slot.function = id.index());
            let result = run.append(Block::ENTRY, Op::Call(Callee::infallible(id)), Type::U32, &[io], Origin::CORE);
            run.append(Block::ENTRY, Op::Store(STATE.at(status)), Type::NONE, &[result], Origin::CORE);
        }
        program.unit.cores[0].functions.push(run);
        program
    }

    fn allocate(&mut self, bytes: u32) -> u32 {
        let offset = self.before.len().next_multiple_of(8);
        self.before.resize(offset + bytes as usize, 0xA5);
        self.after.resize(offset + bytes as usize, 0xA5);
        offset as u32
    }

    fn slot(&mut self, ty: Type) -> u32 {
        let offset = self.allocate(ty.size());
        self.slots.push(Slot { offset: offset as usize, ty, function: 0 });
        offset
    }

    fn expect(&mut self, offset: u32, ty: Type, lanes: &[Bits]) {
        let bytes = to_bytes(ty.scalar, lanes);
        self.after[offset as usize..][..bytes.len()].copy_from_slice(&bytes);
    }
}

pub fn to_bytes(scalar: Scalar, lanes: &[Bits]) -> Vec<u8> {
    lanes.iter().flat_map(|lane| lane.to_le_bytes().into_iter().take(scalar.size() as usize)).collect()
}

pub fn from_bytes(scalar: Scalar, bytes: &[u8]) -> Vec<Bits> {
    let lane = |bytes: &[u8]| scalar.wrap(bytes.iter().rev().fold(0, |bits, &byte| bits << 8 | u64::from(byte)));
    bytes.chunks(scalar.size() as usize).map(lane).collect()
}

impl<'a> Builder<'a> {
    fn new(program: &'a mut Program, mut rng: Rng, cpu: Cpu) -> Builder<'a> {
        let mut function = Function::new(Role::Helper("case"));
        function.cpu = cpu;
        let (io, may_fault) = (function.add_param(Block::ENTRY, Type::U64), rng.u8(..3) == 0);
        let (known, exit, block) = (Vec::new(), Exit::default(), Block::ENTRY);
        Builder {
            rng,
            cpu,
            function,
            io,
            known,
            is_reached: true,
            may_fault,
            has_externs: !program.unit.interface.externs.is_empty(),
            program,
            block,
            is_in_loop: false,
            fault: None,
            exit,
        }
    }

    pub fn push(&mut self, op: Op, ty: Type, args: &[Value]) -> Value {
        self.function.append(self.block, op, ty, args, Origin::CORE)
    }

    /// Puts data in memory before the program starts.
    pub fn input(&mut self, scalar: Scalar, lanes: &[Bits]) -> u32 {
        let bytes = to_bytes(scalar, lanes);
        let offset = self.program.allocate(bytes.len() as u32);
        self.program.before[offset as usize..].copy_from_slice(&bytes);
        self.program.after[offset as usize..].copy_from_slice(&bytes);
        offset
    }

    /// One of the ways to name a place in the state.
    pub fn place(&mut self, offset: u32, scalar: Scalar) -> (Address, Option<Value>) {
        let (unit, way) = (scalar.size(), self.rng.u8(..8));
        if way > 3 {
            return if way == 4 { (HOST.at(offset), Some(self.io)) } else { (STATE.at(offset), None) };
        }
        let (count, shift, addend) = (self.rng.u32(..2), self.rng.u32(..2), self.rng.u32(..3));
        let counted = self.input(Scalar::U64, &[count.into()]);
        let mut index = self.push(Op::Load(STATE.at(counted)), Type::U64, &[]);
        for (op, constant) in [(BinaryOp::ShiftLeft, shift), (BinaryOp::AddWrap, addend)] {
            if constant != 0 {
                let constant = self.function.constant(Type::U64, constant.into());
                index = self.push(Op::Binary(op), Type::U64, &[index, constant]);
            }
        }
        let steps = (count << shift) + addend;
        match way {
            0 => {
                (HOST.at(offset - steps), Some(self.push(Op::Binary(BinaryOp::AddWrap), Type::U64, &[self.io, index])))
            }
            1 => (STATE.at(offset - steps * unit), Some(self.push(Op::Index(5), Type::U64, &[index]))),
            _ => (STATE.at(offset - steps * unit), Some(self.push(Op::Within(5), Type::U64, &[index]))),
        }
    }

    fn runs(&self) -> bool {
        self.is_reached && self.fault.is_none()
    }

    /// Notes that the last instruction faults, if it runs.
    pub fn faults(&mut self, fault: Fault) {
        if self.runs() {
            self.fault = Some(fault);
            if self.exit.reports {
                self.program.expect(offset::FAULT_KIND, Type::U32, &[fault as u64, 1, 1]);
            }
            self.exit.writes.iter().for_each(|(offset, known)| self.program.expect(*offset, known.ty, &known.lanes));
        }
    }

    fn store(&mut self, known: &Known, offset: u32, (address, place): (Address, Option<Value>)) {
        self.push(Op::Store(address), Type::NONE, &[known.value].into_iter().chain(place).collect::<Args>());
        if self.runs() {
            self.program.expect(offset, known.ty, &known.lanes);
        }
    }

    fn observe(&mut self, mut known: Known) {
        if known.ty.is_vector() && known.ty.scalar == Scalar::Bool {
            known = self.mask_bits(&known);
        }
        let offset = self.program.slot(known.ty);
        let place = self.place(offset, known.ty.scalar);
        self.store(&known, offset, place);
    }

    /// A function that writes a mark in the state, and that write.
    fn marker(&mut self) -> (FunctionId, (u32, Known)) {
        let (mut function, offset) = (Function::new(Role::Helper("marker")), self.program.slot(Type::U32));
        function.cpu = self.cpu;
        let value = function.constant(Type::U32, 7);
        function.append(Block::ENTRY, Op::Store(STATE.at(offset)), Type::NONE, &[value], Origin::CORE);
        (self.program.unit.cores[0].functions.push(function), (offset, Known { value, ty: Type::U32, lanes: vec![7] }))
    }

    fn on_fault(&mut self) {
        let scalars: Vec<Known> = self.known.iter().filter(|known| !known.ty.is_vector()).cloned().collect();
        let (mut args, mut writes) = (vec![self.io], Vec::new());
        self.exit = Exit { writes: Vec::new(), reports: self.rng.bool() };
        for mut known in self.rng.choose_multiple(scalars, 3) {
            let (offset, addend) =
                (self.program.slot(known.ty), if known.ty == Type::U64 { self.rng.i32(-2..3) } else { 0 });
            writes.push(FaultWrite { address: if self.rng.bool() { STATE } else { HOST }.at(offset), addend });
            args.push(known.value);
            known.lanes[0] = known.lanes[0].wrapping_add(addend as u64);
            self.exit.writes.push((offset, known));
        }
        let then = (self.rng.u8(..4) == 0).then(|| self.marker()).map(|(id, write)| {
            self.exit.writes.push(write);
            id
        });
        let exit = self.function.fault_exits.push(FaultExit { writes, reports: self.exit.reports, then });
        self.push(Op::OnFault(exit), Type::NONE, &args);
    }

    /// Observes some of the values that the statements made only at their end, so that registers run short.
    fn statements(&mut self, count: usize, depth: u32) {
        let outer = self.known.len();
        (0..count).for_each(|_| self.statement(count, depth));
        for index in outer..self.known.len() {
            if self.rng.u8(..4) != 0 {
                self.observe(self.known[index].clone());
            }
        }
    }

    fn statement(&mut self, count: usize, depth: u32) {
        let ty = self.any_type();
        match self.rng.u8(..24) {
            0 | 1 if depth > 0 => self.diamond(count / 3, depth - 1),
            2 if depth > 0 => self.repeat(count / 2, depth - 1),
            3 => self.on_fault(),
            4 => self.fill(),
            5 | 6 if !self.is_in_loop => self.update(),
            7 => {
                let condition = self.expression(Type::BOOL, 2);
                if condition.lanes[0] == 1 || self.may_fault {
                    self.push(Op::Guard(Fault::Assert), Type::NONE, &[condition.value]);
                    (condition.lanes[0] == 0).then(|| self.faults(Fault::Assert));
                }
            }
            8 if ty.scalar != Scalar::Bool => {
                let (known, local) = (self.expression(ty, 1), LOCAL.at(self.rng.u32(..(LOCAL_SIZE - 64) / 8) * 8));
                self.push(Op::Store(local), Type::NONE, &[known.value]);
                let value = self.push(Op::Load(local), ty, &[]);
                self.known.push(Known { value, ..known });
            }
            9 if self.rng.u8(..4) == 0 => {
                let (id, (offset, mark)) = self.marker();
                if self.runs() {
                    self.program.expect(offset, mark.ty, &mark.lanes);
                }
                self.push(Op::Call(Callee::infallible(id)), Type::NONE, &[]);
            }
            16 if self.has_externs => {
                let args = [Scalar::I8, Scalar::F64, Scalar::U64, Scalar::F32, Scalar::U32]
                    .map(|scalar| self.expression(scalar.into(), 0));
                let [a, b, c, d, e] = args.each_ref().map(|known| known.lanes[0]);
                let is_less = Scalar::F64.to_float(b) < Scalar::F32.to_float(d);
                let value = self.push(Op::CallExtern(0.into()), Scalar::I16.into(), &args.map(|known| known.value));
                let lanes = vec![Scalar::I16.wrap((a ^ c >> 1 ^ e >> 2).wrapping_add(is_less.into()))];
                self.known.push(Known { value, ty: Scalar::I16.into(), lanes });
            }
            10..=15 => {
                let known = self.expression(ty, 3);
                self.observe(known);
            }
            _ => {
                let known = self.expression(ty, 2);
                self.known.push(known);
            }
        }
    }

    fn fill(&mut self) {
        let ty = Type::of(self.rng.choice(Scalar::ALL).unwrap());
        let (known, count) = (self.expression(ty, 0), self.rng.choice([1, 3, 4, 17, 99]).unwrap());
        let all = Type { lanes: count, ..ty };
        let offset = self.program.slot(all);
        self.push(Op::Fill(STATE.at(offset), count.into()), Type::NONE, &[known.value]);
        if self.runs() {
            self.program.expect(offset, all, &vec![known.lanes[0]; count.into()]);
        }
    }

    /// `cell = cell ∘ change`
    fn update(&mut self) {
        use BinaryOp::*;
        let ty = Type::of(self.rng.choice(&Scalar::ALL[..8]).copied().unwrap());
        let (change, lanes) = (self.expression(ty, 1), vec![self.bits(ty.scalar)]);
        let offset = self.input(ty.scalar, &lanes);
        let (address, place) = self.place(offset, ty.scalar);
        let old = Known { value: self.push(Op::Load(address), ty, place.as_slice()), ty, lanes };
        let op = self.rng.choice([Add, Sub, AddWrap, SubWrap, And, Or, Xor]).unwrap();
        if let Some(new) = self.binary(op, &old, &change) {
            self.store(&new, offset, (address, place));
        }
    }

    fn add_block(&mut self) -> Block {
        self.function.add_block("block", Origin::CORE)
    }

    fn edge(target: Block, args: &[Known]) -> Edge {
        Edge { target, args: args.iter().map(|known| known.value).collect() }
    }

    fn branch(&mut self, condition: Value, edges: [Edge; 2]) {
        let bias = self.rng.choice([Bias::Unknown, Bias::Likely, Bias::Unlikely]).unwrap();
        self.function[self.block].terminator = Terminator::Branch { condition, edges, bias };
    }

    fn add_params(&mut self, block: Block, contents: Vec<Known>) -> Vec<Known> {
        contents.into_iter().map(|known| Known { value: self.function.add_param(block, known.ty), ..known }).collect()
    }

    /// A branch whose arms join. An arm without statements is a critical edge.
    fn diamond(&mut self, count: usize, depth: u32) {
        let types: Vec<Type> = (0..self.rng.usize(..4)).map(|_| self.any_type()).collect();
        let results = |this: &mut Self| types.iter().map(|&ty| this.expression(ty, 1)).collect::<Vec<_>>();
        let (early, condition, join) = (results(self), self.expression(Type::BOOL, 3), self.add_block());
        let (start, outer, is_reached, exit) = (self.block, self.known.len(), self.is_reached, self.exit.clone());
        let mut chosen = early.clone();
        let edges = [1, 0].map(|outcome| {
            if self.rng.u8(..3) == 0 {
                return Self::edge(join, &early);
            }
            let arm = self.add_block();
            (self.block, self.is_reached) = (arm, is_reached && condition.lanes[0] == outcome);
            self.statements(count, depth);
            let results = results(self);
            self.function[self.block].terminator = Terminator::Jump(Self::edge(join, &results));
            if condition.lanes[0] == outcome {
                chosen = results;
            }
            self.known.truncate(outer);
            self.exit.clone_from(&exit);
            Edge::to(arm)
        });
        self.block = start;
        self.branch(condition.value, edges);
        (self.block, self.is_reached) = (join, is_reached);
        let params = self.add_params(join, chosen);
        self.known.extend(params);
    }

    /// A loop that does the same each time, while some values go round among its parameters.
    fn repeat(&mut self, count: usize, depth: u32) {
        let (ty, trips) = (self.any_type(), self.rng.usize(1..4));
        let mut first: Vec<Known> = (0..self.rng.usize(1..5)).map(|_| self.expression(ty, 0)).collect();
        first.push(self.constant(Type::U32, trips as u64));
        let (header, after, was_in_loop) = (self.add_block(), self.add_block(), self.is_in_loop);
        self.function[self.block].terminator = Terminator::Jump(Self::edge(header, &first));
        (self.block, self.is_in_loop) = (header, true);
        let mut params = self.add_params(header, first);
        self.statements(count, depth);
        let (counter, one, zero) = (params.pop().unwrap(), self.constant(Type::U32, 1), self.constant(Type::U32, 0));
        let left = self.binary(BinaryOp::SubWrap, &counter, &one).unwrap();
        let again = self.compare(Comparison::Ne, &left, &zero);
        let mut next = params.clone();
        next.rotate_left(1);
        next.push(left);
        self.branch(again.value, [Self::edge(header, &next), Edge::to(after)]);
        (self.block, self.is_in_loop) = (after, was_in_loop);
        let last =
            |index: usize| Known { value: params[index].value, ..params[(index + trips - 1) % params.len()].clone() };
        self.known.extend((0..params.len()).map(last));
    }
}
