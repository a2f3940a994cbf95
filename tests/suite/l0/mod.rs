//! L0's text, verifier and interpreter.

mod interpreter;
mod merge;
mod text;
mod verifier;

use std::fs;
use std::path::Path;

use l1c::l0::Unit;
use l1c::l0::verify::verify_unit;
use l1c::source::Source;
use l1c::{OptLevel, l1, opt, syntax};

use crate::support::{files_under, project};

const PRODUCT: &str = include_str!("product.l0");
const VECTORS: &str = include_str!("vectors.l0");

pub fn try_emit(path: &Path, source: &str) -> Option<Unit> {
    let parsed = syntax::load(path, source.into(), &mut syntax::read_file);
    let (program, _) = l1::check(&parsed).into_result().ok()?;
    l1c::emit::emit(&parsed.sources, &program).ok()
}

/// The verified unit of a program that has no error.
#[track_caller]
pub fn emit(source: &str) -> Unit {
    let parsed = syntax::parse(Source::new("test.l1", source));
    let (program, _) = l1::check(&parsed).into_result().expect(source);
    let unit = l1c::emit::emit(&parsed.sources, &program).unwrap();
    let violations: Vec<String> = verify_unit(&unit).iter().map(ToString::to_string).collect();
    assert!(violations.is_empty(), "{violations:?}\n{source}");
    unit
}

/// A unit of one core as emitted, and in canonical form at `-O0` and `-O2`.
pub fn at_each_level(mut unit: Unit, recoverable: bool) -> [Unit; 3] {
    if recoverable {
        opt::reserve_undo_log(&mut unit).unwrap();
    }
    [None, Some(OptLevel::O0), Some(OptLevel::O2)].map(|level| {
        let mut unit = unit.clone();
        if let Some(level) = level {
            let options = opt::Options { level, recoverable, verify_each: true, ..opt::Options::default() };
            opt::run(&mut unit.cores[0], &unit.interface, 0, options, &mut |_, _| {}).unwrap();
        }
        unit
    })
}

/// The conformance programs that are accepted, by path.
fn conformance_units() -> Vec<(String, Unit)> {
    let paths = files_under(&project("tests/conformance"), "l1");
    let valid = paths.iter().filter(|path| !path.components().any(|part| part.as_os_str() == "errors"));
    let units: Vec<_> = valid
        .filter_map(|path| Some((path.display().to_string(), try_emit(path, &fs::read_to_string(path).unwrap())?)))
        .collect();
    assert!(units.len() > 50);
    units
}
