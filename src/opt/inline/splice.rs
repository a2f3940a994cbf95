//! Replaces a call with a copy of its callee, which gets locals, scopes and fault sites of its own.

use index_vec::{IndexVec, index_vec};
use rustc_hash::FxHashMap;

use crate::l0::analysis::Cfg;
use crate::l0::{
    self, Address, Args, Block, Function, FunctionId, Home, Inst, Op, Origin, OriginData, Origins, Region,
};
use crate::l0::{RegionId, RegionKind, Regions, ScopeId, ScopeKind, Storage, Terminator, Value};
use crate::opt::edit::Replacements;

/// Expands one function's calls of the routines that are inlined, and gives the size of its frame.
pub fn expand_calls(
    core: &mut l0::Core,
    id: FunctionId,
    is_inlined: &IndexVec<FunctionId, bool>,
    frame_sizes: &IndexVec<FunctionId, u32>,
    regions: &mut Regions,
) -> u32 {
    let (up_to_caller, later) = core.functions.raw.split_at_mut(id.index() + 1);
    let caller = &mut up_to_caller[id.index()];
    let frame_base = frame_size(caller, regions).next_multiple_of(8);
    let (mut frame_end, mut results) = (frame_base, Replacements::default());
    let inlined = |inst: &Inst| inst.op.callee().map(|callee| callee.id).filter(|&callee| is_inlined[callee]);
    for mut block in caller.blocks.indices() {
        if !caller[block].insts.iter().any(|&inst| inlined(&caller[inst]).is_some()) {
            continue;
        }
        let (terminator, origin) = (caller[block].terminator.take(), caller[block].origin);
        for inst in std::mem::take(&mut caller[block].insts) {
            let Some(callee) = inlined(&caller[inst]) else {
                caller[block].insts.push(inst);
                continue;
            };
            frame_end = frame_end.max(frame_base + frame_sizes[callee]);
            let mut renamer = Renamer::new(caller[inst].origin, frame_base, &mut core.origins, regions);
            let result;
            (block, result) = splice(caller, block, inst, &later[callee.index() - id.index() - 1], &mut renamer);
            result.into_iter().for_each(|result| results.set(inst, result));
        }
        (caller[block].terminator, caller[block].origin) = (terminator, origin);
    }
    results.apply(caller);
    frame_end
}

fn frame_size(function: &Function, regions: &Regions) -> u32 {
    let end = |inst: Value| match regions[function[inst].op.cell_or_address()?.region] {
        Region { home: Home::Frame(start), size, .. } => Some(start + size),
        _ => None,
    };
    function.insts().filter_map(end).max().unwrap_or(0)
}

/// Appends the callee to a block. Gives the block in which it returns, and its result.
fn splice(
    caller: &mut Function,
    first: Block,
    call: Value,
    callee: &Function,
    renamer: &mut Renamer,
) -> (Block, Option<Value>) {
    let mut copies: IndexVec<Value, Option<Value>> = index_vec![None; callee.values.len()];
    callee[Block::ENTRY].params.iter().zip(&caller[call].args).for_each(|(&param, &arg)| copies[param] = Some(arg));
    let mut blocks = index_vec![first; callee.blocks.len()];
    for (block, data) in callee.blocks.iter_enumerated().skip(1) {
        blocks[block] = caller.add_block(data.label, Origin::CORE);
        data.params.iter().for_each(|&param| copies[param] = Some(caller.add_param(blocks[block], callee[param].ty)));
    }
    let copy_of = |caller: &mut Function, copies: &IndexVec<Value, Option<Value>>, value: Value| {
        let constant = || callee.as_constant(value).expect("a definition comes before its uses");
        copies[value].unwrap_or_else(|| caller.constant(callee[value].ty, constant()))
    };
    let mut end = (first, None);
    for block in Cfg::new(callee).order {
        for &inst in &callee[block].insts {
            let Inst { op, ty, ref args, origin } = callee[inst];
            let args: Args = args.iter().map(|&arg| copy_of(caller, &copies, arg)).collect();
            copies[inst] = Some(caller.append(blocks[block], renamer.op(op), ty, &args, renamer.origin(origin)));
        }
        let mut terminator = callee[block].terminator.clone();
        terminator.map_values(|value| copy_of(caller, &copies, value));
        terminator.edges_mut().iter_mut().for_each(|edge| edge.target = blocks[edge.target]);
        if let Terminator::Return(results) = &terminator {
            end = (blocks[block], results.first().copied());
        }
        let data = &mut caller[blocks[block]];
        (data.terminator, data.origin) = (terminator, renamer.origin(callee[block].origin));
    }
    end
}

/// Makes what one copy of a routine needs outside its function, when that is first named.
struct Renamer<'a> {
    call: Origin,
    /// Where the copy's locals begin in its caller's frame.
    frame_base: u32,
    origins: &'a mut Origins,
    regions: &'a mut Regions,
    places: FxHashMap<Origin, Origin>,
    scopes: FxHashMap<ScopeId, ScopeId>,
    locals: FxHashMap<RegionId, RegionId>,
}

impl<'a> Renamer<'a> {
    fn new(call: Origin, frame_base: u32, origins: &'a mut Origins, regions: &'a mut Regions) -> Renamer<'a> {
        let scopes = [(ScopeId::CORE, origins[call].scope)].into_iter().collect();
        Renamer {
            call,
            frame_base,
            origins,
            regions,
            scopes,
            places: FxHashMap::default(),
            locals: FxHashMap::default(),
        }
    }

    fn op(&mut self, op: Op) -> Op {
        match op {
            Op::Load(address) => Op::Load(self.address(address)),
            Op::Store(address) => Op::Store(self.address(address)),
            Op::Fill(address, count) => Op::Fill(self.address(address), count),
            Op::Bind(address) => Op::Bind(self.address(address)),
            _ => op,
        }
    }

    fn address(&mut self, address: Address) -> Address {
        if self.regions[address.region].kind != RegionKind::Local {
            return address;
        }
        let copy = self.locals.entry(address.region).or_insert_with(|| {
            let mut copy = self.regions[address.region].clone();
            if let Home::Frame(start) = &mut copy.home {
                *start += self.frame_base;
            }
            self.regions.push(copy)
        });
        copy.at(address.offset)
    }

    fn origin(&mut self, origin: Origin) -> Origin {
        if let Some(&known) = self.places.get(&origin) {
            return known;
        }
        let place = self.origins[origin];
        let copy = match self.origins.scopes[place.scope].kind {
            // Parameters get their values before the frame begins.
            ScopeKind::Routine(routine) if self.origins.routines[routine].position == place.position => self.call,
            _ => {
                let fault_site = place.fault_site.plus(self.origins[self.call].fault_site.raw());
                let scope = self.scope(place.scope);
                self.origins.places.push(OriginData { scope, fault_site, ..place })
            }
        };
        *self.places.entry(origin).or_insert(copy)
    }

    fn scope(&mut self, scope: ScopeId) -> ScopeId {
        let around = std::iter::successors(Some(scope), |&scope| self.origins.scopes[scope].parent());
        let missing: Vec<ScopeId> = around.take_while(|scope| !self.scopes.contains_key(scope)).collect();
        for original in missing.into_iter().rev() {
            let l0::Scope { kind, mut variables, .. } = self.origins.scopes[original].clone();
            let parent = self.scopes[&self.origins.scopes[original].parent().unwrap_or(ScopeId::CORE)];
            let kind = match kind {
                ScopeKind::Core | ScopeKind::Block { .. } => ScopeKind::Block { parent },
                ScopeKind::Expansion { routine, call, .. } => ScopeKind::Expansion { parent, routine, call },
                ScopeKind::Routine(routine) => {
                    ScopeKind::Expansion { parent, routine, call: self.origins[self.call].position }
                }
            };
            for variable in &mut variables {
                match &mut variable.storage {
                    Storage::Memory(_, at) => *at = self.address(*at),
                    Storage::Displaced { base, distance, .. } => {
                        [*base, *distance] = [*base, *distance].map(|at| self.address(at));
                    }
                    Storage::Constant(..) | Storage::Actor(..) | Storage::Record(_) => {}
                }
            }
            self.scopes.insert(original, self.origins.add_scope(kind, variables));
        }
        self.scopes[&scope]
    }
}
