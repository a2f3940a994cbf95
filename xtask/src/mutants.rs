//! `cargo xtask mutants`: plants the mistakes that `cargo-mutants` lists, and says which the fuzzer misses.
//!
//! A build for each would take hours. So they are all compiled into one copy of the project, as mutant schemata: each
//! function begins by testing a number from the environment, and may then run a mutated copy of its body.

use std::collections::{BTreeMap, BTreeSet};
use std::fs;
use std::ops::Range;
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};

use serde::Deserialize;

use crate::fuzz::special_build;
use crate::process::{plain_cargo, run_to_success};
use crate::{Outcome, root};

/// What is added to the copy of `src/lib.rs`.
const SWITCH: &str = r#"
fn mutant() -> usize {
    static NUMBER: std::sync::OnceLock<usize> = std::sync::OnceLock::new();
    *NUMBER.get_or_init(|| std::env::var("L1C_MUTANT").map_or(usize::MAX, |number| number.parse().unwrap()))
}
"#;

#[derive(clap::Args)]
pub struct Options {
    /// Try only the mutants whose descriptions hold this text
    #[arg(long, default_value = "")]
    only: String,
    /// Try only the mutants that this file lists, as an earlier run printed them
    #[arg(long, value_name = "FILE")]
    listed: Option<PathBuf>,
    /// Arguments for `cargo xtask fuzz`
    #[arg(last = true, default_values = ["--count", "250"])]
    fuzz: Vec<String>,
}

/// As `cargo mutants --list --json` gives it.
#[derive(Deserialize)]
struct Mutant {
    name: String,
    file: PathBuf,
    function: Option<Function>,
    span: Span,
    replacement: String,
}

#[derive(Deserialize)]
struct Function {
    return_type: String,
    span: Span,
}

#[derive(Deserialize)]
struct Span {
    start: Position,
    end: Position,
}

#[derive(Deserialize)]
struct Position {
    line: usize,
    column: usize,
}

pub fn run(options: Options) -> Outcome {
    let folder = root().join("target/mutants");
    let (copy, fuzzer) = (folder.join("project"), folder.join("fuzzer"));
    let mut mutants = list()?;
    fs::create_dir_all(&copy)?;
    let parts = ["Cargo.toml", "Cargo.lock", "build.rs", "README.md", "src", "rt", "xtask"];
    run_to_success(Command::new("cp").current_dir(root()).arg("-a").args(parts).arg(&copy))?;
    fs::write(copy.join("src/lib.rs"), fs::read_to_string(root().join("src/lib.rs"))? + SWITCH)?;
    while drop_unviable(&mut mutants, &copy)? {}
    special_build::build(&mut special_build::cargo(&copy), &fuzzer)?;

    let fuzz = |mutant: usize| {
        let mut command = Command::new(&fuzzer);
        command.args(["fuzz", "--fail-fast"]).args(&options.fuzz).env("L1C_MUTANT", mutant.to_string());
        let output = command.output()?;
        let digest = String::from_utf8(output.stdout)?.split_whitespace().last().map(String::from);
        Outcome::Ok(digest.filter(|_| output.status.success()))
    };
    let unchanged = fuzz(usize::MAX)?.ok_or("the fuzzer has findings without any mutant")?;
    let listed = options.listed.as_ref().map(fs::read_to_string).transpose()?;
    let is_wanted = |name: &str| name.contains(&options.only) && listed.as_ref().is_none_or(|list| list.contains(name));
    let mut counts = BTreeMap::<&str, usize>::new();
    for (&number, mutant) in mutants.iter().filter(|(_, mutant)| is_wanted(&mutant.name)) {
        let verdict = match fuzz(number)? {
            None => "caught",
            Some(digest) if digest == unchanged => "same code",
            Some(_) => "other code",
        };
        println!("{verdict:10} {number:5}  {}", mutant.name);
        *counts.entry(verdict).or_default() += 1;
    }
    counts.iter().for_each(|(verdict, count)| println!("{count:6} × {verdict}"));
    Ok(())
}

/// The mutants that `.cargo/mutants.toml` asks for, by number.
fn list() -> Outcome<BTreeMap<usize, Mutant>> {
    let mut cargo = plain_cargo();
    let listed = cargo.current_dir(root()).args(["mutants", "--list", "--json"]).stderr(Stdio::inherit()).output()?;
    if !listed.status.success() {
        return Err("cannot list the mutants; `cargo install cargo-mutants` provides the tool".into());
    }
    let mutants: Vec<Mutant> = serde_json::from_slice(&listed.stdout)?;
    // Two copies of a body would give two types for one `impl`.
    let can_be_copied = |mutant: &Mutant| mutant.function.as_ref().is_some_and(|it| !it.return_type.contains("impl"));
    Ok(mutants.into_iter().filter(can_be_copied).enumerate().collect())
}

/// Plants the mutants in the copy, and drops those that do not compile. Says whether there were any.
fn drop_unviable(mutants: &mut BTreeMap<usize, Mutant>, copy: &Path) -> Outcome<bool> {
    let mut places = BTreeMap::new();
    for file in mutants.values().map(|mutant| mutant.file.clone()).collect::<BTreeSet<_>>() {
        let own = mutants.iter().filter(|(_, mutant)| mutant.file == file);
        let (text, ranges) = plant(&fs::read_to_string(root().join(&file))?, own.map(|(&number, it)| (number, it)));
        fs::write(copy.join(&file), text)?;
        places.insert(file, ranges);
    }
    let (count, messages) = (mutants.len(), special_build::messages(&mut special_build::cargo(copy))?);
    let errors = messages.iter().map(|message| &message["message"]).filter(|message| message["level"] == "error");
    for span in errors.filter_map(|error| error["spans"].as_array()).flatten() {
        let ranges = span["file_name"].as_str().and_then(|file| places.get(Path::new(file)));
        let start = span["byte_start"].as_u64().unwrap_or_default() as usize;
        for (number, _) in ranges.into_iter().flatten().filter(|(_, range)| range.contains(&start)) {
            mutants.remove(number);
        }
    }
    Ok(mutants.len() < count)
}

/// The text of a file with its mutants, and the bytes that each of them takes there.
fn plant<'a>(text: &str, mutants: impl Iterator<Item = (usize, &'a Mutant)>) -> (String, Vec<(usize, Range<usize>)>) {
    let mut insertions: Vec<_> = mutants.filter_map(|(number, mutant)| Some((mutant.body(text)?, number))).collect();
    insertions.sort();
    let (mut planted, mut ranges, mut done) = (String::new(), Vec::new(), 0);
    for ((start, body), number) in insertions {
        planted += &text[done..start];
        let before = planted.len();
        planted += &format!("if crate::mutant() == {number} {{ return {{{body}; }}");
        ranges.push((number, before..planted.len()));
        done = start;
    }
    (planted + &text[done..], ranges)
}

impl Mutant {
    /// Where its function's body starts, after the brace, and the rest of the function once it is mutated.
    fn body(&self, text: &str) -> Option<(usize, String)> {
        let (function, own) = (self.function.as_ref()?.span.range(text), self.span.range(text));
        let mut lines = text[function.clone()].split_inclusive('\n');
        let comments: usize = lines.by_ref().take_while(|line| line.trim_start().starts_with("//")).map(str::len).sum();
        let start = function.start + comments + text[function.start + comments..].find('{')? + 1;
        Some((start, [text.get(start..own.start)?, &self.replacement, &text[own.end..function.end]].concat()))
    }
}

impl Span {
    fn range(&self, text: &str) -> Range<usize> {
        let offset = |&Position { line, column }: &Position| {
            let start: usize = text.split_inclusive('\n').take(line - 1).map(str::len).sum();
            start + text[start..].chars().take(column - 1).map(char::len_utf8).sum::<usize>()
        };
        offset(&self.start)..offset(&self.end)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_function_gets_a_mutated_copy_of_its_body() {
        let span = |[from, to]: [(usize, usize); 2]| {
            let [start, end] = [from, to].map(|(line, column)| Position { line, column });
            Span { start, end }
        };
        let function = Some(Function { return_type: "-> bool".into(), span: span([(1, 1), (2, 30)]) });
        let (name, file) = Default::default();
        let mutant = Mutant { name, file, function, span: span([(2, 25), (2, 26)]), replacement: ">".into() };
        let (text, ranges) = plant("/// {é}\nfn f(a: u8) -> bool { a < 1 }\n", [(7, &mutant)].into_iter());
        assert_eq!(text, "/// {é}\nfn f(a: u8) -> bool {if crate::mutant() == 7 { return { a > 1 }; } a < 1 }\n");
        assert_eq!(&text[ranges[0].1.clone()], "if crate::mutant() == 7 { return { a > 1 }; }");
    }
}
