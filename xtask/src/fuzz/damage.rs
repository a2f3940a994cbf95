//! Damaged sources and units. Each must be refused, or else go through the whole chain and run within its memory.

use fastrand::Rng;
use l1c::l0::interpret::Machine;
use l1c::l0::text::{self, Provenance};
use l1c::l0::{Unit, verify};
use l1c::target::{Architecture, OptLevel};
use l1c::{header, interface, object, opt};

use super::chain::{accepted, adapted, compile, emitted, lines};
use super::generate::{self, Family};
use super::image::Image;
use super::isolate::{Board, Finding};
use super::model::Model;
use super::native::Loaded;
use super::session::{Foreign, Session};
use super::trace::Calls;

/// Damage can make a state huge or a loop endless in all but name, which is no defect. Those are not run.
const MAX_STATE: u32 = 1 << 20;
const MAX_OPERATIONS: u64 = 100_000;

#[derive(Clone, Copy, PartialEq, Eq, clap::ValueEnum)]
pub enum Language {
    L1,
    L0,
}

const ODD_TOKENS: &[&str] = &[
    "0",
    "1",
    "255",
    "256",
    "65536",
    "2147483647",
    "4294967295",
    "4294967296",
    "9223372036854775808",
    "18446744073709551615",
    "340282366920938463463374607431768211456",
    "1e999",
    "0x",
    "-",
    "\0",
    "\u{feff}",
    "é",
    "\r",
    "\"",
    "/*",
    "//",
    "%",
    "(",
    "{",
    "[",
    "]",
    "}",
    ")",
    "\n",
    "bool",
    "u8",
    "f64",
];

/// The text of a generated program or of its unit, with a few tokens or lines changed.
pub fn damaged(language: Language, seed: u64) -> Result<String, Finding> {
    let family = [Family::Mixed, Family::Kernel].get(seed as usize % 3);
    let mut text =
        family.map_or_else(|| Model::new(seed, &[]).source, |&family| generate::program(family, seed, false));
    if language == Language::L0 {
        let unit = accepted(&text)?;
        text = text::write_unit(&unit, &Provenance { path: "fuzz.l1".into(), ..Provenance::default() });
        // Without its checksum, or nothing damaged would get further.
        text.truncate(text.rfind(' ').unwrap_or_default());
    }
    let mut rng = Rng::with_seed(!seed);
    for _ in 0..[1, 1, 1, 2, 3, 10][rng.usize(..6)] {
        text = damage(&text, &mut rng);
    }
    Ok(text)
}

fn damage(text: &str, rng: &mut Rng) -> String {
    let by_lines = rng.u32(..4) == 0;
    let is_word = |byte: &u8| byte.is_ascii_alphanumeric() || *byte == b'_' || !byte.is_ascii();
    let pieces =
        text.as_bytes().chunk_by(|a, b| if by_lines { *a != b'\n' } else { is_word(a) && is_word(b) || a == b });
    let mut pieces: Vec<String> = pieces.map(|piece| String::from_utf8_lossy(piece).into_owned()).collect();
    let telling: Vec<_> = (0..pieces.len()).filter(|&at| !pieces[at].trim().is_empty()).collect();
    let (Some(&at), Some(&other)) = (rng.choice(&telling), rng.choice(&telling)) else { return text.to_owned() };
    let first = |piece: &String| piece.bytes().next().map(|byte| if byte.is_ascii_digit() { b'0' } else { byte });
    let alike: Vec<_> = pieces.iter().filter(|piece| first(piece) == first(&pieces[at])).collect();
    match rng.u32(..20) {
        0 => pieces.truncate(at),
        1..3 => _ = pieces.remove(at),
        3..5 => pieces.insert(at, pieces[other].clone()),
        5 => pieces[at] = pieces[at].repeat(rng.usize(2..400)),
        6..8 => pieces.swap(at, other),
        8..11 => pieces[at] = ODD_TOKENS[rng.usize(..ODD_TOKENS.len())].into(),
        11..14 if let Ok(number) = pieces[at].parse::<u64>() => pieces[at] = (number ^ 1 << rng.u32(..4)).to_string(),
        _ => pieces[at] = alike[rng.usize(..alike.len())].clone(),
    }
    pieces.concat()
}

/// Returns whether the text was accepted.
pub fn check(language: Language, text: &str, seed: u64, board: &mut Board) -> Result<bool, Finding> {
    board.post("reading");
    let unit = match language {
        Language::L1 => emitted(text)?.ok(),
        Language::L0 => {
            text::read_unit(text).ok().map(|(unit, _)| unit).filter(|unit| verify::verify_unit(unit).is_empty())
        }
    };
    let Some(unit) = unit else { return Ok(false) };
    let level = if seed.is_multiple_of(3) { OptLevel::O0 } else { OptLevel::O2 };
    let cpu = Architecture::HOST.baseline();
    let options =
        opt::Options { level, cpu, recoverable: seed.is_multiple_of(5), verify_each: true, ..opt::Options::default() };
    let Ok(mut built) = adapted(&unit, options) else { return Ok(true) };
    board.post("compiling");
    let code = compile(&mut built, options, &mut |_, _, _| {})?;
    describe(&built, &code)?;
    if !built.interface.externs.is_empty() {
        return Ok(true);
    }
    board.post("running");
    let mut image = Loaded::new(&built, Image::new(&built, &code));
    for (index, core) in built.interface.cores.iter().enumerate().filter(|&(index, _)| is_quick(&unit, index)) {
        let interface = &built.interface;
        let inputs = generate::inputs(seed, core, interface, 40);
        let session = Session { interface, core, inputs: &inputs, seed, cuts: seed, recovers: false };
        let mut machine = Machine::new(&unit.cores[index], interface, index, Foreign(interface, Calls::default()));
        machine.fuel = 100 * MAX_OPERATIONS;
        // A unit may read what it has not written, so only a source's results are sure to be the same. And a unit's
        // setup may fault, so that no call does anything.
        let expected = session.run(&mut machine);
        if machine.fuel > 0 {
            let found = session.run(&mut image.instance(&built, index, cpu, &mut Vec::new()))?;
            expected.and_then(|expected| {
                if language == Language::L1 { expected.compare(&found, interface, core) } else { Ok(()) }
            })?;
        }
    }
    Ok(true)
}

fn is_quick(unit: &Unit, index: usize) -> bool {
    let core = &unit.interface.cores[index];
    let steps = if let interface::Clock::Steps(steps) = core.clock { steps } else { 1 };
    let work = verify::most_operations(&unit.cores[index]).into_iter().max().unwrap_or(0);
    let room = core.writes.iter().map(|written| written.room()).max().unwrap_or(0);
    // A timer may have to tick for ever between two records.
    let has_timer = core.clock.streams().any(|merged| merged.period.is_some());
    !has_timer && core.size < MAX_STATE && room < 1000 && work.saturating_mul(steps) < MAX_OPERATIONS
}

/// Writes the object and the header, which read the names and origins that the passes do not.
fn describe(unit: &Unit, code: &l1c::code::Code) -> Result<(), Finding> {
    let prefix = interface::Prefix::of_file("fuzz.l1".as_ref());
    header::write(&unit.interface, &header::Options { prefix: &prefix, source_name: "fuzz.l1", recoverable: false });
    let descriptor = l1c::descriptor::encode(unit, Default::default());
    let options = object::Options {
        prefix: &prefix,
        tables: &[],
        folder: "/",
        debug: true,
        descriptor: Some(&descriptor),
        about: &[],
    };
    let bytes = object::write(unit, code, &options).map_err(|error| Finding::new("no object", error))?;
    let flaws = object::check(&bytes, unit, &options);
    if flaws.is_empty() { Ok(()) } else { Err(Finding::new("a broken object", lines(flaws))) }
}
