//! The TextMate grammar, against the compiler's own lexer.

use std::collections::BTreeMap;
use std::fs;

use l1c::source::{Source, Span};
use l1c::syntax::{self, Highlight};

use crate::support::{Folder, files_under, project};

fn scopes(source: &Source) -> BTreeMap<Span, String> {
    let files = ["tests/suite/language/scopes.py", "docs/l1.tmLanguage.json"].map(project);
    let printed = Folder::new().tool("python3", &[]).args(files).input(source.text()).run().success().stdout;
    let piece = |line: &str| {
        let words: Vec<_> = line.split(' ').collect();
        (Span::new(words[0].parse().unwrap(), words[1].parse().unwrap()), words[2].to_owned())
    };
    printed.lines().map(piece).collect()
}

#[test]
fn it_finds_what_the_lexer_finds() {
    let files =
        ["examples", "src/library", "xtask/kernels"].into_iter().flat_map(|folder| files_under(&project(folder), "l1"));
    let source = Source::new("all.l1", String::from_iter(files.map(|file| fs::read_to_string(file).unwrap())));
    let (scopes, highlights) = (scopes(&source), syntax::highlights(&source));
    assert!(highlights.len() > 500);
    for (span, highlight) in highlights {
        let prefixes: &[_] = match highlight {
            Highlight::Keyword => &["keyword", "storage", "constant.language"],
            Highlight::Type => &["support.type"],
            Highlight::Number => &["constant.numeric"],
            Highlight::Text => &["string"],
            Highlight::Comment => &["comment"],
        };
        let scope = scopes.get(&span).map_or("none", String::as_str);
        let line = source.slice(source.line(source.position(span).line));
        assert!(
            prefixes.iter().any(|prefix| scope.starts_with(prefix)),
            "`{}` is {scope} in: {line}",
            source.slice(span)
        );
    }
}

#[test]
fn words_of_the_grammar_are_plain_as_names() {
    let source = Source::new(
        "case.l1",
        r#"extern fn sin(input: f64, steps: u8) -> f64 /* two
lines */
on on { state = window as% u8 +%= 1e-3  for core in 0..0x1F { leaf(len(per)) } }
import std.text  input test(read "a \" // b": time in ms, time: text(4)?) every 1.5s
struct each<const N> { mut fn next() { match s.read as| u8 { 1..=2 => { every = s.min(none ?? by) } } } }"#,
    );
    let pieces = scopes(&source).into_iter().map(|(span, scope)| format!("{:?} {scope}\n", source.slice(span)));
    insta::assert_snapshot!(String::from_iter(pieces));
}
