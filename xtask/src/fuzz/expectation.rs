//! An input for one core, and what every build must make of it.

use fastrand::Rng;
use l1c::interface::offset;
use l1c::l0::Unit;
use l1c::opt;
use l1c::scalar::Scalar;
use l1c::target::Cpu;

use super::generate;
use super::isolate::Finding;
use super::session::{Session, records_run};
use super::trace::Trace;

/// The records of each input, and what they give.
pub type Example = (Vec<Vec<u8>>, Trace);

pub struct Expectation {
    /// The core's, among those of the unit.
    pub index: usize,
    seed: u64,
    pub steps: u64,
    /// For a run that stops at a fault. One input keeps at most one of its faulting records.
    pub plain: Example,
    /// For a run that skips them.
    pub recovered: Example,
}

impl Expectation {
    /// Finds the records that fault. A recoverable run must give what a plain one gives without them.
    pub fn new(
        unit: &Unit,
        index: usize,
        seed: u64,
        records: usize,
        mut oracle: impl FnMut(Session) -> Result<Trace, Finding>,
    ) -> Result<Expectation, Finding> {
        let (interface, core) = (&unit.interface, &unit.interface.cores[index]);
        let inputs = generate::inputs(seed, core, interface, records);
        let session = Session { interface, core, inputs: &inputs, seed, cuts: 0, recovers: true };
        let mut recovered = oracle(session)?;
        let steps =
            recovered.state.as_ref().map_or(0, |state| Scalar::U64.read(&state[offset::STEP_COUNTER as usize..]));
        let faulting: Vec<_> = recovered.faults.iter().map(|&(_, record)| record).collect();
        let plain = match core.input() {
            _ if faulting.is_empty() => (inputs.clone(), recovered.clone()),
            // Without a record, a merge would have other ticks.
            None => (inputs.clone(), oracle(Session { recovers: false, ..session })?),
            Some(stream) => {
                let mut run_keeping = |kept: Option<usize>| {
                    let records =
                        inputs[0].chunks(interface.streams[stream].size as usize).take(records_run(&faulting));
                    let stays = |number: usize| kept == Some(number) || faulting.binary_search(&number).is_err();
                    let records: Vec<_> = records.enumerate().filter_map(|(at, it)| stays(at).then_some(it)).collect();
                    let inputs = vec![records.concat()];
                    oracle(Session { inputs: &inputs, recovers: false, ..session }).map(|trace| (inputs, trace))
                };
                let (clean, mut rng) = (run_keeping(None)?, Rng::with_seed(seed));
                (recovered.outputs, recovered.state) =
                    (clean.1.outputs.clone(), clean.1.state.clone().or(recovered.state));
                let kept = faulting[rng.usize(..faulting.len()).max(rng.usize(..faulting.len()))];
                if rng.bool() { run_keeping(Some(kept))? } else { clean }
            }
        };
        Ok(Expectation { index, seed, steps, plain, recovered: (inputs, recovered) })
    }

    /// Runs the input that suits a build, cut into calls of its own, and compares the result.
    pub fn check(
        &self,
        unit: &Unit,
        options: opt::Options,
        cpu: Cpu,
        run: impl FnOnce(Session) -> Result<Trace, Finding>,
    ) -> Result<(), Finding> {
        let (inputs, expected) = if options.recoverable { &self.recovered } else { &self.plain };
        let (interface, cuts) = (&unit.interface, self.seed.wrapping_mul(64) + options.cpu as u64 * 8 + cpu as u64);
        let core = &interface.cores[self.index];
        let session = Session { interface, core, inputs, seed: self.seed, cuts, recovers: options.recoverable };
        let outcome = run(session).and_then(|found| expected.compare(&found, interface, core));
        outcome.map_err(|finding| Finding { detail: format!("{}, as {}", finding.detail, cpu.name()), ..finding })
    }
}
