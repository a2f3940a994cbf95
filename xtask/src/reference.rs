//! `cargo xtask reference`: the standard library's page of the manual, from the comments in its source.

use std::path::PathBuf;

use l1c::library;

use crate::{Outcome, root};

const INTRODUCTION: &str = "\
# The standard library

`import std.math` makes a module's items `math.sin` and so on. The library is written in L1, lives in the compiler, and
costs nothing unless it is used. A struct holds only state and starts from its default value.

`cargo xtask reference` writes this page from the comments in [`src/library`](../src/library).
";

fn path() -> PathBuf {
    root().join("docs/library.md")
}

pub fn run() -> Outcome {
    Ok(std::fs::write(path(), page())?)
}

fn page() -> String {
    let modules = library::modules().filter_map(|name| Some(section(name, library::source(name)?)));
    INTRODUCTION.to_owned() + &modules.collect::<String>()
}

/// The source is formatted, so each declaration begins a line, and its indentation says whether it is a member.
fn section(name: &str, source: &str) -> String {
    let (mut rows, mut comment, mut is_public) = (String::new(), Vec::new(), false);
    let summary = Vec::from_iter(source.lines().map_while(|line| line.strip_prefix("// "))).join("\n");
    for line in source.lines() {
        if let Some(words) = line.trim_start().strip_prefix("// ") {
            comment.push(words);
            continue;
        }
        let description = std::mem::take(&mut comment).join(" ");
        let Some((declaration, is_member)) = declaration(line) else { continue };
        let is_hidden = declaration
            .split(['(', '<', ':'])
            .next()
            .is_some_and(|head| head.split(' ').any(|word| word.starts_with('_')));
        if !is_member {
            is_public = !is_hidden;
        }
        if is_public && !is_hidden {
            let indent = if is_member { "&emsp;" } else { "" };
            rows += &format!("| {indent}`{declaration}` | {description} |\n");
        }
    }
    format!("\n## `std.{name}`\n\n{summary}\n\n| Item | What it is |\n|---|---|\n{rows}")
}

/// What a line declares, without a body or a constant's value, and whether it is a struct's member.
fn declaration(line: &str) -> Option<(&str, bool)> {
    let member = line.strip_prefix("    ");
    let text = member.unwrap_or(line);
    let is_field = member.is_some() && text.split_once(": ").is_some_and(|(name, _)| !name.contains([' ', '(']));
    let shown = match text.split(' ').next()? {
        "const" => text.split(" = ").next()?,
        "fn" | "mut" => text.split(" {").next()?,
        "struct" => text.trim_end_matches(" {"),
        _ if is_field => text,
        _ => return None,
    };
    Some((shown, member.is_some()))
}

#[test]
fn the_page_is_as_the_comments_have_it() {
    assert!(std::fs::read_to_string(path()).unwrap() == page(), "run `cargo xtask reference`");
}
