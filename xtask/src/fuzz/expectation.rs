//! An input for one core, and what every build must make of it.

use fastrand::Rng;
use l1c::l0::Unit;
use l1c::opt;
use l1c::target::Cpu;

use super::generate;
use super::isolate::Finding;
use super::session::Session;
use super::trace::Trace;

pub struct Expectation {
    /// The core's, among those of the unit.
    pub index: usize,
    seed: u64,
    pub steps: u64,
    /// The input with at most one of its faulting records, and what that gives.
    plain: (Vec<u8>, Trace),
    /// With all of them.
    pub recovered: (Vec<u8>, Trace),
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
        let generate = |stream| generate::records(seed, &interface.streams[stream], interface, records);
        let input = core.input().map(generate).unwrap_or_default();
        let session = Session { interface, core, input: &input, seed, cuts: 0, recovers: true };
        let mut recovered = oracle(session)?;
        let faulting: Vec<_> = recovered.faults.iter().map(|&(_, record)| record).collect();
        let mut run_keeping = |kept: Option<usize>| {
            let records = input.chunks(session.record_size()).take(session.records_run(&faulting)).enumerate();
            let stays = |(number, _): &(usize, _)| kept == Some(*number) || faulting.binary_search(number).is_err();
            let input = records.filter(stays).map(|(_, record)| record).collect::<Vec<_>>().concat();
            let trace = oracle(Session { input: &input, recovers: false, ..session })?;
            Ok((input, trace))
        };
        let clean = if faulting.is_empty() { (input.clone(), recovered.clone()) } else { run_keeping(None)? };
        let mut rng = Rng::with_seed(seed);
        let kept = faulting.get(rng.usize(..=faulting.len()).max(rng.usize(..=faulting.len())).wrapping_sub(1));
        let plain = if kept.is_some() && rng.bool() { run_keeping(kept.copied())? } else { clean.clone() };
        recovered.outputs = clean.1.outputs;
        recovered.state = clean.1.state.or(recovered.state);
        let steps = (clean.0.len() / session.record_size()) as u64;
        Ok(Expectation { index, seed, steps, plain, recovered: (input, recovered) })
    }

    /// Runs the input that suits a build, cut into calls of its own, and compares the result.
    pub fn check(
        &self,
        unit: &Unit,
        options: opt::Options,
        cpu: Cpu,
        run: impl FnOnce(Session) -> Result<Trace, Finding>,
    ) -> Result<(), Finding> {
        let (input, expected) = if options.recoverable { &self.recovered } else { &self.plain };
        let (interface, cuts) = (&unit.interface, self.seed.wrapping_mul(64) + options.cpu as u64 * 8 + cpu as u64);
        let core = &interface.cores[self.index];
        let session = Session { interface, core, input, seed: self.seed, cuts, recovers: options.recoverable };
        let outcome = run(session).and_then(|found| expected.compare(&found, interface, core));
        outcome.map_err(|finding| Finding { detail: format!("{}, as {}", finding.detail, cpu.name()), ..finding })
    }
}
