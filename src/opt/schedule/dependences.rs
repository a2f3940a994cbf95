//! Which statements of a sequence must keep their order.
//!
//! A use follows its definition, and accesses to one region of memory keep their order unless both only read. So do
//! the records of one stream. Checks and calls of C keep theirs, so the same fault comes first, and what is safe only
//! because of a check stays behind it. Stores and records may pass a check, as a step that faults leaves neither.

use index_vec::IndexVec;
use rustc_hash::{FxHashMap, FxHashSet};
use smallvec::SmallVec;

use super::sequence::{Sequence, Statement};
use crate::l0::{Address, Block, Function, Op, RegionId, RegionKind, Regions, Value};

/// The instructions and blocks in one region. A sequence with a larger one stays as it is, which bounds the work.
const MAX_REGION_SIZE: usize = 3000;

/// The earlier statements that one must follow, and the one of them that makes what it tests.
#[derive(Default)]
pub struct Needs {
    pub earlier: SmallVec<[u32; 4]>,
    pub source: Option<(u32, Value)>,
    /// Whether it does nothing but compute values.
    pub is_pure: bool,
}

/// What statements can get in each other's way over.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
enum Resource {
    Region(RegionId),
    /// Locals take turns in the same bytes.
    Frame,
    /// What a debugger shows of a local that is now a value.
    Variable(Address),
    Checks,
}

#[derive(Default)]
struct Users {
    writer: Option<u32>,
    readers: SmallVec<[u32; 4]>,
}

/// For each value, the first block of the sequence that defines it, and its statement there.
pub type Makers = IndexVec<Value, Option<(Block, u32)>>;

struct Finder<'a> {
    function: &'a Function,
    regions: &'a Regions,
    first: Block,
    makers: &'a mut Makers,
    users: FxHashMap<Resource, Users>,
    found: Vec<Needs>,
    current: Needs,
}

/// The needs of each statement, unless the sequence holds something that nothing may pass.
pub fn find(function: &Function, regions: &Regions, sequence: &Sequence, makers: &mut Makers) -> Option<Vec<Needs>> {
    let (users, current) = Default::default();
    let found = Vec::with_capacity(sequence.statements.len());
    let mut finder = Finder { function, regions, first: sequence.blocks[0], makers, users, found, current };
    for &statement in &sequence.statements {
        finder.current.is_pure = true;
        match statement {
            Statement::Inst(inst) => {
                finder.instruction(inst)?;
                finder.define(inst);
            }
            Statement::Region { head, join } => finder.region(head, join)?,
            Statement::End(last) => finder.note_source(last),
        }
        finder.found.push(std::mem::take(&mut finder.current));
    }
    Some(finder.found)
}

impl Finder<'_> {
    fn index(&self) -> u32 {
        self.found.len() as u32
    }

    fn define(&mut self, value: Value) {
        self.makers[value] = Some((self.first, self.index()));
    }

    fn maker(&self, value: Value) -> Option<u32> {
        self.makers[value].filter(|&(first, _)| first == self.first).map(|(_, index)| index)
    }

    fn follow(&mut self, earlier: Option<u32>) {
        let is_new = |&earlier: &u32| earlier != self.index() && self.current.earlier.last() != Some(&earlier);
        let earlier = earlier.filter(is_new);
        self.current.earlier.extend(earlier);
    }

    fn note_source(&mut self, head: Block) {
        let tested = super::sequence::tested(self.function, head);
        self.current.source = tested.and_then(|value| Some((self.maker(value)?, value)));
    }

    fn region(&mut self, head: Block, join: Block) -> Option<()> {
        self.note_source(head);
        let (function, mut room) = (self.function, MAX_REGION_SIZE);
        let (mut pending, mut seen) = (vec![head], FxHashSet::default());
        while let Some(block) = pending.pop() {
            let data = &function[block];
            if block != head {
                room = room.checked_sub(data.insts.len() + 1)?;
                data.insts.iter().try_for_each(|&inst| self.instruction(inst))?;
            }
            data.terminator.values().for_each(|value| self.follow(self.maker(value)));
            let targets = data.terminator.edges().iter().map(|edge| edge.target);
            pending.extend(targets.filter(|&target| target != join && seen.insert(target)));
        }
        // What dominates the join is in sight after it.
        for block in seen {
            function[block].params.iter().chain(&function[block].insts).for_each(|&value| self.define(value));
        }
        function[join].params.iter().for_each(|&param| self.define(param));
        Some(())
    }

    fn instruction(&mut self, value: Value) -> Option<()> {
        let inst = &self.function[value];
        inst.args.iter().for_each(|&arg| self.follow(self.maker(arg)));
        let memory = |address: Address| match self.regions[address.region].kind {
            RegionKind::Local => Resource::Frame,
            _ => Resource::Region(address.region),
        };
        match inst.op {
            Op::Load(address) => self.read(memory(address)),
            Op::Store(address) | Op::Fill(address, _) => self.write(memory(address)),
            // An actor's fields change in the order of the source, which is what a debugger shows at a fault.
            Op::Bind(cell) if self.regions[cell.region].kind == RegionKind::State => self.write(memory(cell)),
            Op::Bind(cell) => self.write(Resource::Variable(cell)),
            Op::Emit(stream) => self.write(Resource::Region(stream)),
            Op::CallExtern(_) => self.write(Resource::Checks),
            Op::Call(_) => return None,
            _ if inst.can_fault() && matches!(inst.op, Op::Binary(_) | Op::Index(_) | Op::Guard(_)) => {
                self.write(Resource::Checks)
            }
            _ if inst.has_effect() => return None,
            // A division by a constant has never had a check.
            Op::Binary(_) if self.function.as_integer(inst.args[1]).is_some_and(|divisor| divisor > 0) => {}
            _ if inst.has_precondition() => {
                self.follow(self.users.get(&Resource::Checks).and_then(|users| users.writer))
            }
            _ => {}
        }
        Some(())
    }

    fn read(&mut self, resource: Resource) {
        let index = self.index();
        let users = self.users.entry(resource).or_default();
        users.readers.push(index);
        let writer = users.writer;
        self.follow(writer);
    }

    fn write(&mut self, resource: Resource) {
        let now = Users { writer: Some(self.index()), readers: SmallVec::new() };
        let before = self.users.insert(resource, now).unwrap_or_default();
        before.readers.into_iter().chain(before.writer).for_each(|earlier| self.follow(Some(earlier)));
        self.current.is_pure &= matches!(resource, Resource::Variable(_));
    }
}
