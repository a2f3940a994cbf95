//! Parsers for the values of options.

use std::path::PathBuf;

use clap::builder::{PathBufValueParser, PossibleValuesParser, TypedValueParser};

use crate::driver::{Destination, architecture_named, known_targets, native_cpu};
use crate::interface::{InvalidPrefix, Prefix};
use crate::opt;
use crate::target::{Architecture, Cpu, OptLevel};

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

pub fn target(text: &str) -> Result<Architecture, String> {
    architecture_named(text).ok_or_else(|| format!("l1c cannot build for it: {}", known_targets()))
}
