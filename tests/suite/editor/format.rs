//! `l1c fmt`

use std::fs;
use std::os::unix::fs::PermissionsExt;

use l1c::source::FileId;
use l1c::syntax::{self, Parsed};

use super::{generate, own_programs};
use crate::support::{Folder, files_under, project};

fn parse(text: &str) -> Parsed {
    syntax::parse_alone("case.l1", text.into())
}

#[track_caller]
fn formatted(parsed: &Parsed) -> String {
    l1c::format::format(parsed).unwrap_or_else(|errors| panic!("{}", errors[0].render(&parsed.sources, false)))
}

/// The whole tree, without the places of its nodes.
fn meaning(parsed: &Parsed) -> String {
    let tree = format!("{:?}", parsed.ast);
    tree.split("Span {").map(|piece| piece.split_once('}').map_or(piece, |(_, rest)| rest)).collect()
}

fn comments(parsed: &Parsed) -> Vec<&str> {
    parsed.ast[FileId::MAIN]
        .comments
        .iter()
        .flat_map(|&span| parsed.sources.slice(span).lines().map(str::trim_end))
        .collect()
}

#[track_caller]
fn assert_faithful_and_stable(before: &Parsed) {
    let text = formatted(before);
    let after = parse(&text);
    let both = || format!("{}\n──── became\n{text}", before.sources.main().text());
    assert!(meaning(&after) == meaning(before), "the meaning changed:\n{}", both());
    assert_eq!(comments(&after), comments(before), "{}", both());
    let again = formatted(&after);
    assert!(again == text, "{}\n──── and then\n{again}", both());
}

#[test]
fn generated_programs_keep_their_meaning_and_comments_and_are_stable() {
    (0..600).for_each(|seed| assert_faithful_and_stable(&parse(&generate::program(seed))));
}

#[test]
fn so_do_the_conformance_cases() {
    let cases = files_under(&project("tests/conformance"), "l1").into_iter().map(|path| fs::read(path).unwrap());
    let cases = cases.map(|bytes| syntax::parse_alone("case.l1", bytes));
    let checked = cases.filter(|case| case.errors.is_empty() && case.ast.too_deep.is_none());
    assert!(checked.map(|case| assert_faithful_and_stable(&case)).count() > 50);
}

#[test]
fn the_examples_the_library_and_the_kernels_are_formatted() {
    // The walkthrough's program is fixed to the letter, and ends in an empty line.
    let files = own_programs().into_iter().filter(|path| !path.ends_with("examples/product.l1"));
    Folder::new().l1c(&["fmt", "--check"]).args(files).args(files_under(&project("xtask"), "l1")).run().success();
}

#[test]
fn the_style() {
    insta::assert_snapshot!(formatted(&parse(include_str!("untidy.l1"))));
}

#[test]
fn line_ends_are_kept_and_a_byte_order_mark_is_not() {
    let text = "\u{feff}/* one\r\n two */\r\nconst A=1 // three\r\n";
    assert_eq!(formatted(&parse(text)), "/* one\r\n two */\r\nconst A = 1     // three\r\n");
    assert_eq!(formatted(&parse(" \n\n")), "");
    assert_eq!(formatted(&parse("\n// alone")), "// alone\n");
}

#[test]
fn huge_and_deep_code_is_formatted() {
    let folder = Folder::new();
    let (sum, table) = (" + x".repeat(50_000), "1, ".repeat(50_000));
    let text = format!("const A = x{sum}\nconst B = [{table}]\nconst C = {}1{}", "f(".repeat(250), ")".repeat(250));
    let once = folder.l1c(&["fmt"]).input(text).run().success().stdout;
    folder.l1c(&["fmt", "--check"]).input(once).run().success();
}

#[test]
fn files_are_rewritten_in_place_unless_they_have_syntax_errors() {
    let folder = Folder::new();
    let untidy = folder.write("untidy.l1", "import \"absent.l1\"\nconst  A=unknown");
    fs::set_permissions(&untidy, fs::Permissions::from_mode(0o640)).unwrap();
    folder.write("broken.l1", "const  A=(1");
    folder.write("tidy.l1", "const A = 1\n");

    let checked = folder.l1c(&["fmt", "--check", "tidy.l1", "untidy.l1"]).run().exits(1).says("untidy.l1:2:7");
    assert!(!checked.stderr.contains(" tidy.l1") && folder.read("untidy.l1").ends_with("A=unknown"));

    folder.l1c(&["fmt", "broken.l1", "untidy.l1"]).run().exits(1).says("error[syntax]").says("broken.l1:1:12");
    assert_eq!(folder.read("broken.l1"), "const  A=(1");
    assert_eq!(folder.read("untidy.l1"), "import \"absent.l1\"\nconst A = unknown\n");
    assert_eq!(fs::metadata(untidy).unwrap().permissions().mode() & 0o777, 0o640);
    folder.l1c(&["fmt", "--check", "tidy.l1", "untidy.l1"]).run().success();
}

#[test]
fn without_a_file_it_is_a_filter() {
    let folder = Folder::new();
    assert_eq!(folder.l1c(&["fmt"]).input("const  A=1").run().success().stdout, "const A = 1\n");
    assert_eq!(folder.l1c(&["fmt"]).input("const  A=").run().exits(1).says("error[syntax]").stdout, "");
    assert_eq!(folder.l1c(&["fmt", "--check"]).input("const  A=1").run().exits(1).stdout, "");
}
