//! Compares several builds of a program with each other, and with the interpreter's run of its emitted L0.

use std::hash::{DefaultHasher, Hasher};

use fastrand::Rng;
use l1c::driver::native_cpu;
use l1c::l0::interpret::Machine;
use l1c::l0::{self, Bias, Checkpoint, Terminator, Unit, verify};
use l1c::opt;
use l1c::target::{Architecture, Cpu, OptLevel};

use super::chain::{accepted, adapted, check_formatting, compile};
use super::expectation::Expectation;
use super::image::Image;
use super::isolate::{Board, Finding};
use super::model::Model;
use super::native::Loaded;
use super::pages::Guarded;
use super::rig::{Reference, Rig};
use super::session::{Foreign, Session};
use super::trace::{Calls, Trace};
use super::{emulated, generate};

/// Blocks that the interpreter may run before the code counts as endless.
const FUEL: u64 = 50_000_000;

/// Compiling takes longer than running, so each core gets several inputs. Each has up to this many records, and
/// fewer if they could take more operations than this. Only the first is short enough to be worth interpreting.
const INPUTS: [(usize, u64); 4] = [(150, 12_000), (200, 60_000), (500, 150_000), (2500, 300_000)];

/// A program, and what decides its input and its builds.
#[derive(Clone, serde::Serialize, serde::Deserialize)]
pub struct Case {
    pub source: String,
    pub seed: u64,
    /// If the source has a model, the pieces that were cut from it.
    pub cuts: Option<Vec<u32>>,
    /// The most that an input may have.
    pub records: usize,
    pub trial: Trial,
}

#[derive(Clone, Copy, PartialEq, serde::Serialize, serde::Deserialize)]
pub enum Trial {
    AllBuilds,
    /// The one with that number, and only against the interpreter.
    Build(usize),
    /// Only the interpreter, against the model.
    NoBuild,
}

/// What a run has covered.
#[derive(Clone, Copy, Debug, Default, serde::Serialize, serde::Deserialize)]
pub struct Tally {
    pub programs: u64,
    pub with_vectors: u64,
    pub steps: u64,
    pub faults: u64,
    /// Of damaged texts.
    pub accepted: u64,
    /// A digest of all the machine code, which shows whether a change to the compiler has changed any.
    pub code: u64,
}

impl std::ops::AddAssign for Tally {
    fn add_assign(&mut self, other: Tally) {
        self.programs += other.programs;
        self.with_vectors += other.with_vectors;
        self.steps += other.steps;
        self.faults += other.faults;
        self.accepted += other.accepted;
        self.code = self.code.wrapping_add(other.code);
    }
}

impl Case {
    pub fn new(source: String, seed: u64) -> Case {
        Case { source, seed, cuts: None, records: usize::MAX, trial: Trial::AllBuilds }
    }

    pub fn modelled(seed: u64, cuts: Vec<u32>) -> Case {
        let source = Model::new(seed, &cuts).source;
        Case { cuts: Some(cuts), ..Case::new(source, seed) }
    }

    /// The reference, which is a recoverable `-O0` for this machine; and for the target a plain `-O2`, and one of the
    /// other kinds. One of the last two is eager, so that cost models hide no transformation.
    pub fn builds(&self, target: Architecture) -> [opt::Options; 3] {
        let mut rng = Rng::with_seed(self.seed.rotate_left(32));
        let common = opt::Options { verify_each: self.seed.is_multiple_of(16), ..opt::Options::default() };
        let [own, named, other] = [Architecture::HOST, target, target].map(|architecture| {
            let cpus: Vec<_> = architecture.cpus().iter().copied().filter(|&cpu| can_run(cpu)).collect();
            cpus[rng.usize(..cpus.len())]
        });
        let reference = opt::Options { level: OptLevel::O0, cpu: own, recoverable: true, ..common };
        let another_level = target.cpus().iter().copied().filter(|&cpu| cpu != named).nth(rng.usize(..4) / 3);
        let last = match rng.u32(..16) {
            0 | 1 => opt::Options { level: OptLevel::O0, cpu: other, ..common },
            2 => opt::Options { level: OptLevel::Os, cpu: other, recoverable: rng.bool(), ..common },
            3..5 => opt::Options { cpu: other, scalar_only: true, ..common },
            5..11 => opt::Options { cpu: other, recoverable: true, ..common },
            _ => another_level.map_or(opt::Options { cpu: other, ..reference }, |cpu| opt::Options { cpu, ..common }),
        };
        let eager = rng.bool();
        [
            reference,
            opt::Options { cpu: named, eager, ..common },
            opt::Options { eager: !eager, keeps_calls: rng.bool(), ..last },
        ]
    }

    pub fn check(&self, board: &mut Board, rig: &mut Rig) -> Result<Tally, Finding> {
        board.post("emission");
        let unit = self.unit()?;
        if self.seed % 16 == 5 {
            check_formatting(&self.source)?;
        }
        let interpreted = if self.trial != Trial::AllBuilds && self.cuts.is_none() { INPUTS.len() } else { 1 };
        let mut expectations =
            self.expect(&unit, 0..interpreted, |index, session| interpret_emitted(&unit, index, session))?;
        if let Some(cuts) = &self.cuts {
            let model = Model::new(self.seed, cuts);
            expectations.iter().try_for_each(|expectation| model.check(&unit.interface, expectation))?;
        }
        let mut tally = Tally { programs: 1, ..Tally::default() };
        let (builds, Rig { buffers, emulator, .. }) = (self.builds(rig.architecture), rig);
        let is_wanted = |number: usize| [Trial::AllBuilds, Trial::Build(number)].contains(&self.trial);

        let mut reference = None;
        if is_wanted(0) || emulator.is_some() {
            let (built, image) = build(&unit, builds[0], board)?;
            tally.code = digest(&image.bytes);
            let reference = reference.insert(Reference::new(built, image, builds[0].cpu));
            expectations.extend(self.expect_of(reference, &unit, interpreted, buffers)?);
            // The reference need not be compared with what it has just said itself, unless records were skipped.
            for (position, expectation) in expectations.iter().enumerate() {
                if position < interpreted * unit.cores.len() || !expectation.recovered.1.faults.is_empty() {
                    let Reference { unit, code, cpu } = reference;
                    let mut native = code.instance(unit, expectation.index, *cpu, buffers);
                    expectation.check(unit, builds[0], *cpu, |session| session.run(&mut native))?;
                }
            }
        }
        for options in (1..builds.len()).filter(|&number| is_wanted(number)).map(|number| builds[number]) {
            let (built, image) = build(&unit, options, board)?;
            tally.code = tally.code.wrapping_add(digest(&image.bytes));
            tally.with_vectors |= u64::from(has_vectors(&built));
            let Some((emulator, reference)) = emulator.as_mut().zip(reference.as_mut()) else {
                check_natively(&built, image, options, &expectations, buffers)?;
                continue;
            };
            for expectation in &expectations {
                let choose = |commands: &mut _| emulated::choose(&built, &image, expectation.index, commands);
                let run =
                    |session: Session| emulator.run(session, &choose, reference.instance(expectation.index, buffers));
                expectation.check(&built, options, options.cpu, run)?;
            }
        }
        for expectation in &expectations {
            tally.faults += expectation.recovered.1.faults.len() as u64;
            tally.steps += expectation.steps;
        }
        Ok(tally)
    }

    /// The first pass after which the interpreter finds fault with a core.
    pub fn blame(&self, options: opt::Options) -> Result<String, Finding> {
        let unit = self.unit()?;
        let expectations =
            self.expect(&unit, 0..INPUTS.len(), |index, session| interpret_emitted(&unit, index, session))?;
        let (mut unit, mut stages) = (adapted(&unit, options)?, Vec::new());
        let options = opt::Options { verify_each: true, ..options };
        compile(&mut unit, options, &mut |index, pass, core| stages.push((index, pass, core.clone())))?;
        // Between the pass that logs writes and the API that empties the log, a recoverable step cannot run twice.
        let logs =
            |core: &l0::Core| options.recoverable && core.checkpoint == Checkpoint::Split && writes_control(core);
        for (index, pass, core) in stages.iter().filter(|(_, _, core)| !logs(core)) {
            for expectation in expectations.iter().filter(|expectation| expectation.index == *index) {
                for cpu in levels(core, options) {
                    let run = |session: Session| interpret(core, *index, session, cpu);
                    if let Err(Finding { detail, .. }) = expectation.check(&unit, options, cpu, run) {
                        return Ok(format!("the pass `{pass}`, after which the interpreter finds: {detail}"));
                    }
                }
            }
        }
        Ok("the back end: the interpreter agrees after every pass".into())
    }

    pub fn unit(&self) -> Result<Unit, Finding> {
        let mut unit = accepted(&self.source)?;
        if self.seed % 8 == 3 {
            bias_branches(&mut unit, &mut Rng::with_seed(self.seed));
        }
        Ok(unit)
    }

    /// The [`INPUTS`] from that one on, with what the reference makes of them.
    pub fn expect_of(
        &self,
        reference: &mut Reference,
        unit: &Unit,
        first: usize,
        buffers: &mut Vec<Guarded>,
    ) -> Result<Vec<Expectation>, Finding> {
        self.expect(unit, first..INPUTS.len(), |index, session| session.run(&mut reference.instance(index, buffers)))
    }

    /// Some of the [`INPUTS`] for each core, with what an oracle makes of them.
    pub fn expect(
        &self,
        unit: &Unit,
        inputs: std::ops::Range<usize>,
        mut oracle: impl FnMut(usize, Session) -> Result<Trace, Finding>,
    ) -> Result<Vec<Expectation>, Finding> {
        let operations: Vec<_> = unit.cores.iter().map(|core| verify::most_operations(core)[0]).collect();
        let mut expectations = Vec::new();
        for variant in inputs {
            let (seed, (longest, budget)) = (generate::variant(self.seed, variant as u8), INPUTS[variant]);
            for (index, operations) in operations.iter().enumerate() {
                let longest = longest.min((budget / operations) as usize).max(6 << variant);
                let records = Rng::with_seed(seed).usize(longest / 2..=longest).min(self.records);
                expectations.push(Expectation::new(unit, index, seed, records, |session| oracle(index, session))?);
            }
        }
        Ok(expectations)
    }
}

/// Takes a copy of an emitted unit to machine code.
pub fn build(unit: &Unit, options: opt::Options, board: &mut Board) -> Result<(Unit, Image), Finding> {
    board.post("compiling");
    let mut built = adapted(unit, options)?;
    let code = compile(&mut built, options, &mut |_, _, _| {})?;
    let image = Image::new(&built, &code);
    board.post("running");
    Ok((built, image))
}

/// Runs a build for this machine as each level that it has code for.
fn check_natively(
    built: &Unit,
    image: Image,
    options: opt::Options,
    expectations: &[Expectation],
    buffers: &mut Vec<Guarded>,
) -> Result<(), Finding> {
    let mut code = Loaded::new(built, image);
    for (position, expectation) in expectations.iter().enumerate() {
        let (index, is_short) = (expectation.index, position < built.cores.len());
        for cpu in levels(&built.cores[index], options) {
            if can_run(cpu) {
                let mut native = code.instance(built, index, cpu, buffers);
                expectation.check(built, options, cpu, |session| session.run(&mut native))?;
            } else if is_short {
                expectation
                    .check(built, options, cpu, |session| interpret(&built.cores[index], index, session, cpu))?;
            }
        }
    }
    Ok(())
}

/// Whether this machine has that level. The emulator has only another target's baseline.
fn can_run(cpu: Cpu) -> bool {
    Architecture::of(cpu)
        .is_some_and(|own| cpu <= if own == Architecture::HOST { native_cpu() } else { own.baseline() })
}

/// The processor levels for which a core has code of its own.
fn levels(core: &l0::Core, options: opt::Options) -> impl Iterator<Item = Cpu> {
    let upgrades = options.cpu.upgrades().iter().rev().copied();
    [options.cpu].into_iter().chain(upgrades.filter(|&cpu| core.functions.iter().any(|function| function.cpu == cpu)))
}

fn digest(image: &[u8]) -> u64 {
    let mut hasher = DefaultHasher::new();
    hasher.write(image);
    hasher.finish()
}

fn has_vectors(unit: &Unit) -> bool {
    let mut functions = unit.cores.iter().flat_map(|core| &core.functions);
    functions.any(|function| function.insts().any(|value| function[value].ty.is_vector()))
}

/// As a profile might, right or wrong.
fn bias_branches(unit: &mut Unit, rng: &mut Rng) {
    for data in unit.cores.iter_mut().flat_map(|core| &mut core.functions).flat_map(|function| &mut function.blocks) {
        if let Terminator::Branch { bias, .. } = &mut data.terminator {
            *bias = [Bias::Unknown, Bias::Likely, Bias::Unlikely, Bias::Erratic][rng.usize(..4)];
        }
    }
}

fn writes_control(core: &l0::Core) -> bool {
    let is_control =
        |op: l0::Op| op.address().is_some_and(|at| core.regions[at.region].kind == l0::RegionKind::Control);
    core.functions.iter().any(|function| function.insts().any(|value| is_control(function[value].op)))
}

pub fn interpret_emitted(unit: &Unit, index: usize, session: Session) -> Result<Trace, Finding> {
    interpret(&unit.cores[index], index, session, Cpu::default())
}

fn interpret(core: &l0::Core, index: usize, session: Session, cpu: Cpu) -> Result<Trace, Finding> {
    let mut machine = Machine::new(core, session.interface, index, Foreign(session.interface, Calls::default()));
    (machine.cpu, machine.recoverable, machine.fuel) = (cpu, session.recovers, FUEL);
    let trace = session.run(&mut machine)?;
    if core.checkpoint == Checkpoint::Emitted && session.recovers {
        let (ran, bound) = (machine.most_operations, verify::most_operations(core));
        if ran[0] > bound[0] || ran[1] > bound[1] {
            return Err(Finding::new("more operations than the bound", format!("{ran:?} ran, of at most {bound:?}")));
        }
    }
    Ok(trace)
}
