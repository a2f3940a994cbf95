//! Compares every build of a program with the interpreter's run of its emitted L0.

use fastrand::Rng;
use l1c::l0::interpret::Machine;
use l1c::l0::{self, Bias, Checkpoint, Terminator, Unit, verify};
use l1c::source::Source;
use l1c::target::{Cpu, OptLevel};
use l1c::{codegen, emit, l1, opt, syntax};

use super::generate;
use super::isolate::{Board, Finding};
use super::native::{Image, processor};
use super::pages::Guarded;
use super::session::{Calls, Foreign, Session, Trace};

pub const REJECTED: &str = "the program is rejected";

/// Blocks that the interpreter may run before the code counts as endless.
const FUEL: u64 = 50_000_000;

/// Compiling takes longer than running, so each core gets several inputs. Each has up to this many records, and
/// fewer if they could take more operations than this.
const INPUTS: [(usize, u64); 3] = [(150, 15_000), (400, 25_000), (2500, 50_000)];

/// A program, and what decides its input.
#[derive(Clone)]
pub struct Case {
    pub source: String,
    pub seed: u64,
    /// The most that an input may have.
    pub records: usize,
    /// The one build to try, by its number. Otherwise all are.
    pub build: Option<usize>,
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
}

impl std::ops::AddAssign for Tally {
    fn add_assign(&mut self, other: Tally) {
        self.programs += other.programs;
        self.with_vectors += other.with_vectors;
        self.steps += other.steps;
        self.faults += other.faults;
        self.accepted += other.accepted;
    }
}

/// One core's input and what it must give: with at most one faulting record, and with all of them.
struct Expectation {
    index: usize,
    seed: u64,
    steps: u64,
    plain: (Vec<u8>, Trace),
    recovered: (Vec<u8>, Trace),
}

pub fn lines(violations: impl IntoIterator<Item = impl ToString>) -> String {
    violations.into_iter().take(5).map(|violation| violation.to_string()).collect::<Vec<_>>().join("\n")
}

/// The verified unit of a source, or else why the source is rejected.
pub fn emitted(text: &str) -> Result<Result<Unit, String>, Finding> {
    let source = Source::new("fuzz.l1", text);
    let unit = syntax::parse(&source)
        .and_then(|ast| l1::check(&source, &ast))
        .and_then(|(program, _)| emit::emit(&source, &program).map_err(|error| vec![error]));
    let violations = unit.as_ref().map_or(Vec::new(), verify::verify_unit);
    match violations.first() {
        Some(first) => Err(Finding::new(format!("emission breaks {:?}", first.invariant), lines(&violations))),
        None => Ok(unit.map_err(|errors| lines(errors.iter().map(|error| error.render(&source, false))))),
    }
}

/// Takes a unit to machine code through every gate. `observe` sees each core after each pass.
pub fn compile(
    unit: &mut Unit,
    options: opt::Options,
    observe: &mut dyn FnMut(usize, &'static str, &l0::Core),
) -> Result<l1c::code::Code, Finding> {
    for (index, core) in unit.cores.iter_mut().enumerate() {
        opt::run(core, &unit.interface, index, options, &mut |pass, core| observe(index, pass, core))
            .map_err(|defect| Finding::new(format!("`{}` breaks the IR", defect.pass), lines(defect.violations)))?;
        let violations = verify::verify(core, &unit.interface, index);
        if !violations.is_empty() {
            return Err(Finding::new("the passes break the IR", lines(violations)));
        }
    }
    codegen::compile(unit, options.level, options.verify_each)
        .map_err(|defect| Finding::new("the back end fails", defect))
}

pub fn flags(options: opt::Options) -> String {
    let recoverable = if options.recoverable { " --recoverable" } else { "" };
    format!("-{:?} --target-cpu {}{recoverable}", options.level, options.cpu.name())
}

impl Case {
    pub fn new(source: String, seed: u64) -> Case {
        Case { source, seed, records: usize::MAX, build: None }
    }

    /// `-O2` for each level that this processor has, `-O0`, and a recoverable build.
    pub fn builds(&self) -> Vec<opt::Options> {
        let mut rng = Rng::with_seed(self.seed);
        let cpus: Vec<_> = Cpu::ALL.into_iter().filter(|&cpu| cpu <= processor()).collect();
        let common = opt::Options { verify_each: self.seed.is_multiple_of(16), ..opt::Options::default() };
        let mut any_cpu = || cpus[rng.usize(..cpus.len())];
        let level = if self.seed % 4 == 1 { OptLevel::O0 } else { OptLevel::O2 };
        let mut builds = vec![opt::Options { level: OptLevel::O0, cpu: any_cpu(), ..common }];
        builds.extend(cpus.iter().map(|&cpu| opt::Options { cpu, ..common }));
        builds.push(opt::Options { level, cpu: any_cpu(), recoverable: true, ..common });
        builds
    }

    pub fn check(&self, board: &mut Board, buffers: &mut Vec<Guarded>) -> Result<Tally, Finding> {
        board.post("emission");
        let (unit, expectations) = self.prepare()?;
        let mut tally = Tally { programs: 1, ..Tally::default() };
        for Expectation { recovered: (_, trace), steps, .. } in &expectations {
            tally.faults += trace.faults.len() as u64;
            tally.steps += steps;
        }
        for (number, options) in self.builds().into_iter().enumerate() {
            if self.build.is_none_or(|only| only == number) {
                let has_vectors = self.check_build(adapted(&unit, options)?, options, &expectations, board, buffers)?;
                tally.with_vectors |= u64::from(has_vectors);
            }
        }
        Ok(tally)
    }

    /// The first pass after which the interpreter finds fault with a core.
    pub fn blame(&self, options: opt::Options) -> Result<String, Finding> {
        let (unit, expectations) = self.prepare()?;
        let (mut unit, mut stages) = (adapted(&unit, options)?, Vec::new());
        let options = opt::Options { verify_each: true, ..options };
        compile(&mut unit, options, &mut |index, pass, core| stages.push((index, pass, core.clone())))?;
        // Between the pass that logs writes and the API that empties the log, a recoverable step cannot run twice.
        let logs =
            |core: &l0::Core| options.recoverable && core.checkpoint == Checkpoint::Split && writes_control(core);
        for (index, pass, core) in stages.iter().filter(|(_, _, core)| !logs(core)) {
            let own = expectations.iter().filter(|expectation| expectation.index == *index);
            let cpus = Cpu::ALL.into_iter().filter(|&cpu| cpu >= options.cpu);
            for (expectation, cpu) in own.flat_map(|expectation| cpus.clone().map(move |cpu| (expectation, cpu))) {
                let (session, expected) = expectation.session(&unit, options, cpu);
                if let Err(finding) = interpret(core, *index, session, cpu).and_then(|found| expected.compare(&found)) {
                    return Ok(format!("the pass `{pass}`, after which the interpreter finds: {}", finding.detail));
                }
            }
        }
        Ok("the back end: the interpreter agrees after every pass".into())
    }

    fn prepare(&self) -> Result<(Unit, Vec<Expectation>), Finding> {
        let mut unit = emitted(&self.source)?.map_err(|errors| Finding::new(REJECTED, errors))?;
        if self.seed % 8 == 3 {
            bias_branches(&mut unit, &mut Rng::with_seed(self.seed));
        }
        let mut expectations = Vec::new();
        for (index, core) in unit.cores.iter().enumerate() {
            let operations = verify::most_operations(core)[0];
            for ((longest, budget), variant) in INPUTS.into_iter().zip(0..) {
                let seed = generate::variant(self.seed, variant);
                let longest = longest.min((budget / operations) as usize).max(12);
                let records = Rng::with_seed(seed).usize(longest / 2..=longest).min(self.records);
                expectations.push(Expectation::new(&unit, index, seed, records)?);
            }
        }
        Ok((unit, expectations))
    }

    /// Returns whether the build has vectors.
    fn check_build(
        &self,
        mut unit: Unit,
        options: opt::Options,
        expectations: &[Expectation],
        board: &mut Board,
        buffers: &mut Vec<Guarded>,
    ) -> Result<bool, Finding> {
        board.post("compiling");
        let code = compile(&mut unit, options, &mut |_, _, _| {})?;
        board.post("running");
        let mut image = Image::new(&unit, &code);
        let best = if image.dispatches() { processor() } else { options.cpu };
        for cpu in Cpu::ALL.into_iter().filter(|cpu| (options.cpu..=best).contains(cpu)) {
            for expectation in expectations {
                let (session, expected) = expectation.session(&unit, options, cpu);
                let compared = session
                    .run(&mut image.instance(expectation.index, cpu, buffers))
                    .and_then(|found| expected.compare(&found));
                compared.map_err(|finding| Finding {
                    detail: format!("{}, as {}", finding.detail, cpu.name()),
                    ..finding
                })?;
            }
        }
        let mut functions = unit.cores.iter().flat_map(|core| &core.functions);
        Ok(functions.any(|function| function.insts().any(|value| function[value].ty.is_vector())))
    }
}

impl Expectation {
    /// Finds the records that fault. A recoverable run must give what a plain one gives without them.
    fn new(unit: &Unit, index: usize, seed: u64, records: usize) -> Result<Expectation, Finding> {
        let (interface, core) = (&unit.interface, &unit.interface.cores[index]);
        let generate = |stream| generate::records(seed, &interface.streams[stream], interface, records);
        let input = core.input().map(generate).unwrap_or_default();
        let session = Session { interface, core, input: &input, seed, cuts: 0, recovers: true };
        let mut recovered = interpret(&unit.cores[index], index, session, Cpu::V2)?;
        let faulting: Vec<_> = recovered.faults.iter().map(|&(_, record)| record).collect();
        let run_keeping = |kept: Option<usize>| {
            let records = input.chunks(session.record_size()).enumerate();
            let stays = |(number, _): &(usize, _)| kept == Some(*number) || faulting.binary_search(number).is_err();
            let input: Vec<u8> = records.filter(stays).flat_map(|(_, record)| record).copied().collect();
            let trace =
                interpret(&unit.cores[index], index, Session { input: &input, recovers: false, ..session }, Cpu::V2)?;
            Ok((input, trace))
        };
        let clean = run_keeping(None)?;
        let mut rng = Rng::with_seed(seed);
        let kept = faulting.get(rng.usize(..=faulting.len()).max(rng.usize(..=faulting.len())).wrapping_sub(1));
        let plain = if kept.is_some() && rng.bool() { run_keeping(kept.copied())? } else { clean.clone() };
        recovered.outputs = clean.1.outputs;
        if clean.1.faults.is_empty() {
            recovered.state = clean.1.state;
        }
        let steps = (clean.0.len() / session.record_size()) as u64;
        Ok(Expectation { index, seed, steps, plain, recovered: (input, recovered) })
    }

    fn session<'a>(&'a self, unit: &'a Unit, options: opt::Options, cpu: Cpu) -> (Session<'a>, &'a Trace) {
        let (input, trace) = if options.recoverable { &self.recovered } else { &self.plain };
        let (interface, cuts) = (&unit.interface, self.seed.wrapping_mul(64) + options.cpu as u64 * 8 + cpu as u64);
        let core = &interface.cores[self.index];
        (Session { interface, core, input, seed: self.seed, cuts, recovers: options.recoverable }, trace)
    }
}

/// As a profile might, right or wrong.
fn bias_branches(unit: &mut Unit, rng: &mut Rng) {
    for data in unit.cores.iter_mut().flat_map(|core| &mut core.functions[0].blocks) {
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

pub fn adapted(unit: &Unit, options: opt::Options) -> Result<Unit, Finding> {
    let mut unit = unit.clone();
    if options.recoverable {
        opt::reserve_undo_log(&mut unit).map_err(|error| Finding::new("no room for the log", error))?;
    }
    Ok(unit)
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
