//! Programs as C: a batch of them is compiled for one platform into one server, and compared with the reference.

use fastrand::Rng;
use l1c::driver::guarded;
use l1c::interface::Prefix;
use l1c::l0::Unit;
use l1c::target::{Architecture, Cpu, OptLevel};
use l1c::{c, header, opt};

use super::chain::{adapted, flags, optimise};
use super::differential::{Case, Tally, build, interpret_emitted};
use super::isolate::{Board, Finding};
use super::pages::Guarded;
use super::remote::Server;
use super::rig::Reference;
use super::session::Session;
use crate::Outcome;
use crate::portable::{Batch, Platform, Program};
use crate::remote::Commands;

/// Gives the findings, each with its seed.
pub fn check(cases: &[Case], platform: &'static Platform, tally: &mut Tally) -> Outcome<Vec<(u64, Finding)>> {
    let (mut programs, mut units) = (Vec::new(), Vec::new());
    for (number, case) in cases.iter().enumerate() {
        let (emitted, built, program) = translate(case, Batch::prefix(number))
            .map_err(|it| format!("seed {}: {}: {}", case.seed, it.kind, it.detail))?;
        units.push((emitted, built));
        programs.push(program);
    }
    let batch = Batch::compile(platform, &programs)?;
    let (mut server, mut buffers, mut findings) = (Server::new(batch.command(), None), Vec::new(), Vec::new());
    for (number, (case, (emitted, built))) in cases.iter().zip(&units).enumerate() {
        let outcome = match batch.rejection(number) {
            Some(why) => Err(Finding::new("the C does not compile", why)),
            None => compare(case, [emitted, built], number, &mut server, &mut buffers).map(|more| *tally += more),
        };
        if let Err(Finding { kind, detail }) = outcome {
            let detail = format!("{detail}\non {} with {}", platform.name, flags(options(case.seed)));
            findings.push((case.seed, Finding { kind, detail }));
        }
    }
    Ok(findings)
}

fn options(seed: u64) -> opt::Options {
    let mut rng = Rng::with_seed(seed.rotate_left(16));
    let level = [OptLevel::O0, OptLevel::Os, OptLevel::O2, OptLevel::O2][rng.usize(..4)];
    opt::Options {
        level,
        cpu: Cpu::Portable,
        recoverable: rng.u32(..3) == 0,
        eager: rng.u32(..4) == 0,
        keeps_calls: rng.u32(..4) == 0,
        ..opt::Options::default()
    }
}

/// A case's unit as emitted and as optimised, and its C.
fn translate(case: &Case, prefix: Prefix) -> Result<(Unit, Unit, Program), Finding> {
    let (emitted, options) = (case.unit()?, options(case.seed));
    let mut built = adapted(&emitted, options)?;
    optimise(&mut built, options, &mut |_, _, _| {})?;
    let header = header::Options { prefix: &prefix, source_name: "fuzz.l1", recoverable: options.recoverable };
    let favours_size = options.level == OptLevel::Os;
    let c =
        guarded(|| Ok(c::write(&built, &c::Options { header, source_path: None, has_tables: false, favours_size })));
    let c = c.map_err(|why| Finding::new("no C", why))?.map_err(|why| Finding::new("no C", why))?;
    let program = Program::new(&c, &built.interface, &prefix, options.recoverable);
    Ok((emitted, built, program))
}

fn compare(
    case: &Case,
    [emitted, built]: [&Unit; 2],
    number: usize,
    server: &mut Server,
    buffers: &mut Vec<Guarded>,
) -> Result<Tally, Finding> {
    let [native, ..] = case.builds(Architecture::HOST);
    let (unit, image) = build(emitted, native, &mut Board::unread())?;
    let mut reference = Reference::new(unit, image, native.cpu);
    let mut expectations = case.expect(emitted, 0..1, |index, session| interpret_emitted(emitted, index, session))?;
    expectations.extend(case.expect_of(&mut reference, emitted, 1, buffers)?);

    let mut tally = Tally { programs: 1, ..Tally::default() };
    for expectation in &expectations {
        let choose = |commands: &mut Commands| commands.choose(&[number as u64, expectation.index as u64], &[]);
        let run = |session: Session| server.run(session, &choose, reference.instance(expectation.index, buffers));
        expectation.check(built, options(case.seed), Cpu::Portable, run)?;
        tally.faults += expectation.recovered.1.faults.len() as u64;
        tally.steps += expectation.steps;
    }
    Ok(tally)
}
