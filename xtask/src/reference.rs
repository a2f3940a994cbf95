//! `cargo xtask reference`: the standard library's page of the manual, from the comments in its source.

use std::path::PathBuf;

use l1c::library;
use l1c::source::Span;
use l1c::syntax::ast::{FunctionId, Item, ItemKind, Name};
use l1c::syntax::{self, Parsed, comment_text};

use crate::{Outcome, root};

const INTRODUCTION: &str = "\
# The standard library

`import std.math` makes a module's items `math.sin` and so on. The library is written in L1, lives in the compiler, and
costs nothing unless it is used. A struct holds only state and starts from its default value.

`cargo xtask reference` writes this page from the comments in [`src/library`](../src/library).
";

/// It sets a struct's members off from items.
const INDENT: &str = "&emsp;";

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

fn section(name: &str, source: &str) -> String {
    let module = syntax::parse_alone(name, source.into());
    let summary = comment_text(module.sources.slice(module.ast.opening_comment(module.sources.main())));
    let rows: String = module.ast.items.iter().map(|item| item_rows(&module, item)).collect();
    format!("\n## `std.{name}`\n\n{summary}\n\n| Item | What it is |\n|---|---|\n{rows}")
}

/// The rows of an item and of its members, for those that other files can see.
fn item_rows(module: &Parsed, item: &Item) -> String {
    let Parsed { sources, ast, .. } = module;
    let is_public = |name: Name| !sources.slice(name.span).starts_with('_');
    let before = |whole: Span, mark: char| sources.slice(whole).split(mark).next().unwrap_or_default();
    let row = |indent: &str, declaration: &str, whole: Span| {
        let comment = comment_text(sources.slice(ast.comment(sources, whole)));
        format!("| {indent}`{}` | {} |\n", on_one_line(declaration), on_one_line(&comment))
    };
    let method_row = |&id: &FunctionId| {
        let method = &ast.functions[id];
        is_public(method.name).then(|| row(INDENT, before(method.span, '{'), method.span))
    };
    match &item.kind {
        _ if !is_public(item.name) => String::new(),
        ItemKind::Const { .. } => row("", before(item.span, '='), item.span),
        ItemKind::Struct(members) if sources.slice(item.span).contains('\n') => {
            let fields = members.fields.iter().filter(|field| is_public(field.name));
            let fields = fields.map(|field| row(INDENT, sources.slice(field.span), field.span));
            let members: String = fields.chain(members.methods.iter().filter_map(method_row)).collect();
            row("", before(item.span, '{'), item.span) + &members
        }
        ItemKind::Function(_) => row("", before(item.span, '{'), item.span),
        _ => row("", sources.slice(item.span), item.span),
    }
}

fn on_one_line(text: &str) -> String {
    Vec::from_iter(text.lines().map(str::trim)).join(" ").replace("( ", "(").replace(", )", ")")
}

#[test]
fn the_page_is_as_the_comments_have_it() {
    assert!(std::fs::read_to_string(path()).unwrap() == page(), "run `cargo xtask reference`");
}
