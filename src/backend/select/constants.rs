//! Constants in registers. Those of a hot loop are made once, before it, as far as there is room.

use regalloc2::{RegClass, VReg};

use super::selector::{Select, Selector};
use crate::l0::Block;

impl<I: Select> Selector<'_, I> {
    pub fn is_in_hot_loop(&self) -> bool {
        let block = &self.out.blocks[self.at.piece];
        self.level.is_optimised() && !block.is_cold && self.flow.innermost_loop(self.at.block).is_some()
    }

    /// A constant from before the loop, unless this is no hot loop or it has `room` constants of that class already.
    pub fn hoist(&mut self, recipe: I::Recipe, class: RegClass, room: usize) -> Option<VReg> {
        let is_hot = self.is_in_hot_loop();
        let known = self.hoisted.entry(self.flow.preheader(self.at.block).filter(|_| is_hot)?).or_default();
        if let Some(&(_, register)) = known.iter().find(|(known, _)| *known == recipe) {
            return Some(register);
        }
        let has_room = known.iter().filter(|(_, register)| register.class() == class).count() < room;
        has_room.then(|| self.aliases.fresh(class)).inspect(|&register| known.push((recipe, register)))
    }

    pub(super) fn make_hoisted(&mut self, block: Block) {
        if !self.hoisted.is_empty() {
            let constants = self.hoisted.remove(&block).unwrap_or_default();
            constants.into_iter().for_each(|(recipe, register)| I::follow_recipe(self, recipe, register));
        }
    }
}
