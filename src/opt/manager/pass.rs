//! A pass, and the analyses that it requires and preserves.

use super::context::Context;
use crate::l0::Function;
use crate::l0::analysis::{Cfg, Dominators, Loops};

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
    pub(super) fn stale(&self, function: &Function) -> Option<Fact> {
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
