//! L0's text, verifier and interpreter.

mod interpreter;
mod text;
mod verifier;

use std::fs;

use l1c::l0::Unit;
use l1c::source::Source;

use crate::support::{files_under, project};

const PRODUCT: &str = include_str!("product.l0");
const VECTORS: &str = include_str!("vectors.l0");

fn emit(source: &str) -> Option<Unit> {
    let source = Source::decode("test.l1", source.into()).0;
    let (program, _) = l1c::l1::check(&source, &l1c::syntax::parse(&source).ok()?).ok()?;
    l1c::emit::emit(&source, &program).ok()
}

/// The conformance programs that are accepted, by path.
fn conformance_units() -> Vec<(String, Unit)> {
    let paths = files_under(&project("tests/conformance"), "l1");
    let valid = paths.iter().filter(|path| !path.components().any(|part| part.as_os_str() == "errors"));
    let units: Vec<_> = valid
        .filter_map(|path| Some((path.display().to_string(), emit(&fs::read_to_string(path).unwrap())?)))
        .collect();
    assert!(units.len() > 50);
    units
}
