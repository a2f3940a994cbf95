//! Where the runtime finds what a program's tests work on.

use std::ops::Range;

use super::scratch;
use crate::descriptor::test_plan::{Case, Check, Mirror, Plan};
use crate::interface::{Actor, Interface};

/// What the runtime needs beside the interface, whose last core runs the tests.
pub struct Harness {
    pub cases: Vec<Case>,
    pub checks: Vec<Check>,
}

impl Harness {
    pub fn plan(&self, interface: &Interface) -> Plan {
        let (runner, cores) = interface.cores.split_last().expect("one core runs the tests");
        let bytes = |actor: &Actor| -> Range<usize> {
            let start = actor.offset as usize;
            start..start + interface.footprint_of_fields(&actor.fields).size as usize
        };
        let (records, copies) = runner.actors[scratch::RECORDS..].split_at(interface.streams.len());
        let originals =
            cores.iter().enumerate().flat_map(|(index, core)| core.actors.iter().map(move |actor| (index, actor)));
        let mirrors = originals.filter_map(|(core, actor)| {
            let copy = copies.iter().find(|copy| copy.declaration == actor.declaration)?;
            Some(Mirror { copy: bytes(copy), core, offset: actor.offset as usize })
        });
        Plan {
            cases: self.cases.clone(),
            checks: self.checks.clone(),
            params: bytes(&runner.actors[scratch::PARAMS]),
            sides: scratch::SIDES,
            steps: runner.actors[scratch::SIDES].offset as usize,
            records: records.iter().map(|record| record.offset as usize).collect(),
            mirrors: mirrors.collect(),
        }
    }
}
