//! Parsers for the values of options.

use std::path::PathBuf;

use clap::builder::{PathBufValueParser, PossibleValuesParser, TypedValueParser};
use target_lexicon::Triple;

use crate::driver::Destination;
use crate::interface::{InvalidPrefix, Prefix};
use crate::target::{Cpu, OptLevel};
use crate::{link, opt};

pub fn destination() -> impl TypedValueParser<Value = Destination> {
    PathBufValueParser::new()
        .map(|path| if path.as_os_str() == "-" { Destination::Caller } else { Destination::File(path) })
}

pub fn level() -> impl TypedValueParser<Value = OptLevel> {
    PossibleValuesParser::new(["0", "1", "2", "3", "s"]).map(|level| match &*level {
        "0" => OptLevel::O0,
        "s" => OptLevel::Os,
        _ => OptLevel::O2,
    })
}

pub fn cpu() -> impl TypedValueParser<Value = Cpu> {
    PossibleValuesParser::new(Cpu::ALL.map(Cpu::name).into_iter().chain(["native"]))
        .map(|name| Cpu::ALL.into_iter().find(|cpu| cpu.name() == name).unwrap_or_else(native_cpu))
}

pub fn pass() -> PossibleValuesParser {
    let mut names = vec!["all"];
    for name in opt::pass_names() {
        if !names.contains(&name) {
            names.push(name);
        }
    }
    PossibleValuesParser::new(names)
}

pub fn prefix(text: &str) -> Result<String, InvalidPrefix> {
    text.parse::<Prefix>().map(|_| text.to_owned())
}

pub fn remap(text: &str) -> Result<(PathBuf, PathBuf), &'static str> {
    text.rsplit_once('=').map(|(from, to)| (from.into(), to.into())).ok_or("it must hold a `=` between FROM and TO")
}

/// Accepts any spelling of the target, whatever its vendor.
pub fn target(text: &str) -> Result<Triple, String> {
    let essentials = |triple: &Triple| (triple.architecture, triple.operating_system, triple.environment);
    let supported = link::TARGET.parse().ok().as_ref().map(essentials);
    let triple = text.parse().ok().filter(|triple| Some(essentials(triple)) == supported);
    triple.ok_or_else(|| format!("l1c cannot build for it; the targets that it can build for are: {}", link::TARGET))
}

fn native_cpu() -> Cpu {
    macro_rules! has {
        ($($feature:tt)*) => { $(std::arch::is_x86_feature_detected!($feature))&&* };
    }
    let is_v3 = has!("avx2" "bmi1" "bmi2" "f16c" "fma" "lzcnt" "movbe");
    match (is_v3, has!("avx512f" "avx512bw" "avx512cd" "avx512dq" "avx512vl")) {
        (true, true) => Cpu::V4,
        (true, false) => Cpu::V3,
        (false, _) => Cpu::V2,
    }
}
