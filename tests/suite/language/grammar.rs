//! The TextMate grammar, against the compiler's own lexer.

use std::collections::BTreeMap;
use std::fs;

use l1c::source::Span;
use l1c::syntax::Highlight;

use super::*;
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
    let files = ["examples", "xtask/kernels"].into_iter().flat_map(|folder| files_under(&project(folder), "l1"));
    let source = Source::new("all.l1", String::from_iter(files.map(|file| fs::read_to_string(file).unwrap())));
    let (scopes, highlights) = (scopes(&source), syntax::highlights(&source));
    assert!(highlights.len() > 500);
    for (span, highlight) in highlights {
        let prefixes: &[_] = match highlight {
            Highlight::Keyword => &["keyword", "storage", "constant.language"],
            Highlight::Type => &["support.type"],
            Highlight::Number => &["constant.numeric"],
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
    let source = whole(
        "extern fn sin(input: f64, steps: u8) -> f64 /* two\nlines */\n\
         on on { state = window as% u8 +%= 1e-3  for core in 0..0x1F { leaf(len(per)) } }",
    )
    .source;
    let pieces = scopes(&source).into_iter().map(|(span, scope)| format!("{:?} {scope}\n", source.slice(span)));
    insta::assert_snapshot!(String::from_iter(pieces));
}
