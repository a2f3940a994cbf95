//! Runs a table of passes, keeps the analyses that they declare up to date, and verifies their work.

use index_vec::IndexVec;
use rustc_hash::{FxHashMap, FxHashSet};

use super::interval::Interval;
use super::memory::InitialState;
use super::{Defect, Options, Remark};
use crate::interface::{self, Interface};
use crate::l0::analysis::{Cfg, Dominators, Loops};
use crate::l0::{
    self, Address, Bias, Function, FunctionId, Home, Origin, Region, RegionId, RegionKind, Regions, Storage,
    Terminator, Value,
};
use crate::target::OptLevel;

/// How often a repeated row may run. Loops nested deeper than this stay loops.
const ROUNDS: usize = 4;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Fact {
    Cfg,
    Dominators,
    Loops,
}

/// What a pass that leaves every edge alone preserves.
pub const CONTROL_FLOW: &[Fact] = &[Fact::Cfg, Fact::Dominators, Fact::Loops];

/// A transformation of one function.
pub struct Pass {
    pub name: &'static str,
    pub requires: &'static [Fact],
    pub preserves: &'static [Fact],
    /// Returns whether it changed anything.
    pub run: fn(&mut Function, &Facts, &mut Context) -> bool,
}

/// The analyses of one function that are up to date.
#[derive(Default)]
pub struct Facts {
    cfg: Option<Cfg>,
    dominators: Option<Dominators>,
    loops: Option<Loops>,
}

impl Facts {
    pub fn cfg(&self) -> &Cfg {
        self.cfg.as_ref().expect("the pass requires the control-flow graph")
    }

    pub fn dominators(&self) -> &Dominators {
        self.dominators.as_ref().expect("the pass requires dominators")
    }

    pub fn loops(&self) -> &Loops {
        self.loops.as_ref().expect("the pass requires loops")
    }

    pub fn provide(&mut self, function: &Function, required: &[Fact]) {
        for fact in required {
            let cfg = self.cfg.get_or_insert_with(|| Cfg::new(function));
            match fact {
                Fact::Cfg => {}
                Fact::Dominators => _ = self.dominators.get_or_insert_with(|| Dominators::new(cfg)),
                Fact::Loops => _ = self.loops.get_or_insert_with(|| Loops::new(cfg)),
            }
        }
    }

    fn keep(&mut self, preserved: &[Fact]) {
        self.cfg.take_if(|_| !preserved.contains(&Fact::Cfg));
        self.dominators.take_if(|_| !preserved.contains(&Fact::Dominators));
        self.loops.take_if(|_| !preserved.contains(&Fact::Loops));
    }

    /// The first fact that is held to be up to date and is not.
    fn stale(&self, function: &Function) -> Option<Fact> {
        let cfg = Cfg::new(function);
        let differs = [
            self.cfg.as_ref().is_some_and(|held| *held != cfg),
            self.dominators.as_ref().is_some_and(|held| *held != Dominators::new(&cfg)),
            self.loops.as_ref().is_some_and(|held| *held != Loops::new(&cfg)),
        ];
        CONTROL_FLOW.iter().zip(differs).find_map(|(&fact, differs)| differs.then_some(fact))
    }
}

impl Pass {
    pub fn apply(&self, function: &mut Function, facts: &mut Facts, context: &mut Context) -> bool {
        facts.provide(function, self.requires);
        let changed = (self.run)(function, facts, context);
        if changed {
            facts.keep(self.preserves);
        }
        changed
    }
}

/// What a pass may see and change outside its function.
pub struct Context<'a> {
    pub interface: &'a Interface,
    pub core: &'a interface::Core,
    pub options: Options,
    /// The core's, lent while a pass runs.
    pub regions: Regions,
    /// The regions that hold a variable of the source.
    pub visible: FxHashSet<RegionId>,
    pub initial: InitialState,
    /// What `ranges` has proved of cells of the state. It stays true when the branches that showed it are gone.
    pub proven: FxHashMap<Address, Interval>,
    /// The origins of the branches that a profile saw change direction often, and of their conditions.
    pub erratic: FxHashSet<Origin>,
    /// The step's stores that `if-convert` has made to run always. Where the source skips one, it changes nothing.
    pub speculated: FxHashSet<Value>,
    pub remarks: Vec<Remark>,
    /// Whether some write goes to the undo log.
    pub logs_writes: bool,
    index: usize,
    frame_size: u32,
}

impl<'a> Context<'a> {
    pub fn new(core: &l0::Core, interface: &'a Interface, index: usize, options: Options) -> Self {
        let variables = core.origins.scopes.iter().flat_map(|scope| &scope.variables);
        let visible = variables.filter_map(|variable| match variable.storage {
            Storage::Memory(_, address) | Storage::Actor(_, address) => Some(address.region),
            Storage::Constant(..) | Storage::Record(_) => None,
        });
        let frame_ends = core.regions.iter().map(|region| match region.home {
            Home::Frame(offset) => offset + region.size,
            _ => 0,
        });
        let blocks =
            core.functions.iter().flat_map(|function| function.blocks.iter().map(move |block| (function, block)));
        let erratic = blocks.filter_map(|(function, block)| match block.terminator {
            Terminator::Branch { condition, bias: Bias::Erratic, .. } => {
                Some([block.origin, function[condition].origin])
            }
            _ => None,
        });
        Context {
            interface,
            core: &interface.cores[index],
            options,
            regions: Regions::new(),
            visible: if options.level == OptLevel::O2 { visible.collect() } else { FxHashSet::default() },
            initial: InitialState::default(),
            proven: FxHashMap::default(),
            erratic: erratic.flatten().collect(),
            speculated: FxHashSet::default(),
            remarks: Vec::new(),
            logs_writes: false,
            index,
            frame_size: frame_ends.max().unwrap_or(0),
        }
    }

    pub fn add_region(&mut self, name: &str, size: u32, kind: RegionKind, home: Home) -> RegionId {
        self.regions.push(Region { name: format!("{name}.{}", self.regions.len()).into(), size, kind, home })
    }

    /// A new local that shares its bytes with no other.
    pub fn add_local(&mut self, name: &str, size: u32) -> RegionId {
        let offset = self.frame_size.next_multiple_of(if size >= 64 { 64 } else { 8 });
        self.frame_size = offset + size;
        self.add_region(name, size, RegionKind::Local, Home::Frame(offset))
    }

    /// Runs `build`, and lets later locals reuse the frame bytes of those that it added.
    pub fn with_own_frame<T>(&mut self, build: impl FnOnce(&mut Self) -> T) -> T {
        let frame_size = self.frame_size;
        let result = build(self);
        self.frame_size = frame_size;
        result
    }
}

/// Replaces a core's functions.
type CorePass = fn(&mut l0::Core, &mut Context);

enum Work {
    Core(&'static str, CorePass),
    Functions { pass: &'static Pass, rounds: usize, clean_up: &'static [&'static Pass] },
}

pub struct Row {
    levels: &'static [OptLevel],
    work: Work,
}

impl Row {
    pub const fn core(name: &'static str, levels: &'static [OptLevel], run: CorePass) -> Row {
        Row { levels, work: Work::Core(name, run) }
    }

    pub const fn once(pass: &'static Pass, levels: &'static [OptLevel], clean_up: &'static [&'static Pass]) -> Row {
        Row { levels, work: Work::Functions { pass, rounds: 1, clean_up } }
    }

    /// A row that runs again on the functions that it changed.
    pub const fn repeated(pass: &'static Pass, levels: &'static [OptLevel], clean_up: &'static [&'static Pass]) -> Row {
        Row { levels, work: Work::Functions { pass, rounds: ROUNDS, clean_up } }
    }

    pub fn pass(&self) -> Option<&'static Pass> {
        match self.work {
            Work::Core(..) => None,
            Work::Functions { pass, .. } => Some(pass),
        }
    }

    pub fn names(&self) -> Vec<&'static str> {
        match self.work {
            Work::Core(name, _) => vec![name],
            Work::Functions { pass, clean_up, .. } => [pass].iter().chain(clean_up).map(|pass| pass.name).collect(),
        }
    }
}

pub struct Manager<'a> {
    core: &'a mut l0::Core,
    context: Context<'a>,
    facts: IndexVec<FunctionId, Facts>,
    observe: &'a mut dyn FnMut(&'static str, &l0::Core),
}

impl<'a> Manager<'a> {
    pub fn new(
        core: &'a mut l0::Core,
        context: Context<'a>,
        observe: &'a mut dyn FnMut(&'static str, &l0::Core),
    ) -> Self {
        let facts = core.functions.iter().map(|_| Facts::default()).collect();
        Manager { core, context, facts, observe }
    }

    pub fn run(mut self, table: &[Row]) -> Result<Vec<Remark>, Defect> {
        let level = self.context.options.level;
        for row in table.iter().filter(|row| row.levels.contains(&level)) {
            match row.work {
                Work::Core(name, run) => self.checked(name, |manager| {
                    run(manager.core, &mut manager.context);
                    manager.facts = manager.core.functions.iter().map(|_| Facts::default()).collect();
                })?,
                Work::Functions { pass, rounds, clean_up } => {
                    let mut functions: Vec<FunctionId> = self.core.functions.indices().collect();
                    for _ in 0..rounds {
                        functions = self.apply(pass, &functions)?;
                        if functions.is_empty() {
                            break;
                        }
                        for pass in clean_up {
                            self.apply(pass, &functions)?;
                        }
                    }
                }
            }
        }
        Ok(self.context.remarks)
    }

    /// Gives the functions that the pass changed.
    fn apply(&mut self, pass: &Pass, functions: &[FunctionId]) -> Result<Vec<FunctionId>, Defect> {
        self.checked(pass.name, |Manager { core, facts, context, .. }| {
            let changes = |&id: &FunctionId| pass.apply(&mut core.functions[id], &mut facts[id], context);
            functions.iter().copied().filter(changes).collect()
        })
    }

    /// Does a pass's work with the regions lent to it, then shows and verifies the core.
    fn checked<T>(&mut self, pass: &'static str, work: impl FnOnce(&mut Self) -> T) -> Result<T, Defect> {
        std::mem::swap(&mut self.core.regions, &mut self.context.regions);
        let result = work(self);
        std::mem::swap(&mut self.core.regions, &mut self.context.regions);
        (self.observe)(pass, self.core);
        let violations = if self.context.options.verify_each { self.violations() } else { Vec::new() };
        if violations.is_empty() { Ok(result) } else { Err(Defect { pass, violations }) }
    }

    fn violations(&self) -> Vec<String> {
        let broken = l0::verify::verify(self.core, self.context.interface, self.context.index);
        if !broken.is_empty() {
            return broken.iter().map(ToString::to_string).collect();
        }
        let stale = self.facts.iter().zip(&self.core.functions).filter_map(|(facts, function)| facts.stale(function));
        stale.map(|fact| format!("the pass claims to preserve {fact:?}, and does not")).collect()
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::l0::Block;

    const STEP: &str = "=== Regions ===
  region row : 1 bytes, ro, input(u8)
=== Blocks: setup ===
entry:
  terminate
=== Blocks: step ===
step(r0):
  r1 = load.8 row[0]
  r2 = cmp.eq.u8 r1, #0
  branch r2 -> then, join
then:
  jump -> join
join:
  terminate
=== Blocks: finally ===
exit:
  terminate
";

    /// Sends both sides of the step's branch the first way.
    fn bypass(function: &mut Function, _: &Facts, _: &mut Context) -> bool {
        let Terminator::Branch { edges, .. } = &mut function[Block::ENTRY].terminator else { return false };
        edges[1] = edges[0].clone();
        true
    }

    fn verdict(table: &[Row]) -> Result<Vec<Remark>, Defect> {
        let mut unit = l0::text::parse(STEP).expect("the text is a core");
        let options = Options { verify_each: true, ..Options::default() };
        let context = Context::new(&unit.cores[0], &unit.interface, 0, options);
        Manager::new(&mut unit.cores[0], context, &mut |_, _| {}).run(table)
    }

    #[test]
    fn a_false_claim_to_preserve_a_fact_is_caught() {
        const HONEST: Pass = Pass { name: "honest", requires: CONTROL_FLOW, preserves: &[], run: bypass };
        const BOASTFUL: Pass = Pass { name: "boastful", preserves: &[Fact::Dominators], ..HONEST };
        assert!(verdict(&[Row::once(&HONEST, &[OptLevel::O2], &[])]).is_ok());
        let defect = verdict(&[Row::once(&BOASTFUL, &[OptLevel::O2], &[])]).expect_err("the dominators changed");
        assert_eq!(defect.pass, "boastful");
        assert_eq!(defect.violations, ["the pass claims to preserve Dominators, and does not"]);
    }
}
