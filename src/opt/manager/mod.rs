//! Runs a table of passes, keeps the analyses that they declare up to date, and verifies their work.

mod context;
mod pass;

pub use context::{Context, Vectorised, Wide};
use index_vec::IndexVec;
pub use pass::{CONTROL_FLOW, Fact, Facts, Pass};

use super::options::{Defect, Options, Remark};
use crate::l0::{self, FunctionId};

/// How often a repeated row may run. Loops nested deeper than this stay loops.
const ROUNDS: usize = 4;

/// Whether a row runs in a build.
pub type Applies = fn(Options) -> bool;

/// Replaces a core's functions.
type CorePass = fn(&mut l0::Core, &mut Context);

enum Work {
    Core(&'static str, CorePass),
    Functions { pass: &'static Pass, rounds: usize, clean_up: &'static [&'static Pass] },
}

pub struct Row {
    applies: Applies,
    work: Work,
}

impl Row {
    pub const fn core(name: &'static str, applies: Applies, run: CorePass) -> Row {
        Row { applies, work: Work::Core(name, run) }
    }

    pub const fn once(pass: &'static Pass, applies: Applies, clean_up: &'static [&'static Pass]) -> Row {
        Row { applies, work: Work::Functions { pass, rounds: 1, clean_up } }
    }

    /// A row that runs again on the functions that it changed.
    pub const fn repeated(pass: &'static Pass, applies: Applies, clean_up: &'static [&'static Pass]) -> Row {
        Row { applies, work: Work::Functions { pass, rounds: ROUNDS, clean_up } }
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
        let options = self.context.options;
        for row in table.iter().filter(|row| (row.applies)(options)) {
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
        self.core.assumptions = self.context.assumptions.into_list();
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
    use crate::l0::{Block, Function, Terminator};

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
        assert!(verdict(&[Row::once(&HONEST, |_| true, &[])]).is_ok());
        let defect = verdict(&[Row::once(&BOASTFUL, |_| true, &[])]).expect_err("the dominators changed");
        assert_eq!(defect.pass, "boastful");
        assert_eq!(defect.violations, ["the pass claims to preserve Dominators, and does not"]);
    }
}
