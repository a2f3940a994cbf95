//! What build systems and CI ask of the command, and what imports mean for them.

use super::{filter, folder};
use crate::support::{Folder, L1C};

fn with_library() -> Folder {
    let folder = folder();
    folder.write("my lib/scale#1.l1", "import std.table\nfn scale(x: i64) -> i64 {\n    return x * 2\n}\n");
    folder.write("uses.l1", filter("import \"my lib/scale#1.l1\" (scale)", "scale(row.x)"));
    folder
}

#[test]
fn make_rebuilds_when_a_library_changes_or_goes() {
    let folder = with_library();
    folder.write("Makefile", format!("uses.o: uses.l1\n\t{L1C} build $< -c --dep-file uses.d\n-include uses.d\n"));
    let is_current = || folder.tool("make", &["-q"]).run().status == Some(0);
    folder.tool("make", &[]).run().success();
    assert!(is_current());
    folder.tool("touch", &["-d", "1 hour", "my lib/scale#1.l1"]).run().success();
    assert!(!is_current());
    folder.write("uses.l1", filter("", "row.x"));
    folder.tool("rm", &["-r", "my lib"]).run().success();
    folder.tool("make", &[]).run().success();
}

#[test]
fn a_library_counts_in_the_cache_in_units_and_as_an_input() {
    let folder = with_library();
    let run = |file| folder.l1c(&[file]).input("5\n4611686018427387904\n").run().exits(3);
    assert_eq!(
        run("uses.l1").says("my lib/scale#1.l1:3:14: fault[overflow]").says("called at uses.l1:4:").stdout,
        "y\n10\n"
    );
    folder.write("my lib/scale#1.l1", "fn scale(x: i64) -> i64 { return x * 3 }");
    assert_eq!(run("uses.l1").stdout, "y\n15\n");

    folder.l1c(&["build", "uses.l1", "-c", "-o", "my lib/scale#1.l1"]).run().exits(2).says("would overwrite the input");
    folder.l1c(&["check", "my lib/scale#1.l1"]).run().success();
    folder.l1c(&["build", "uses.l1", "--emit", "unit"]).run().success();
    folder.tool("rm", &["-r", "my lib"]).run().success();
    run("uses.l0").says("my lib/scale#1.l1:1:36: fault[overflow]");
}

#[test]
fn modules_that_are_imported_and_not_used_add_no_code() {
    let folder = folder();
    let imports = String::from_iter(l1c::library::modules().map(|module| format!("import std.{module} ")));
    let code = |items: &str| {
        folder.write("p.l1", filter(items, "row.x * 2"));
        folder.l1c(&["build", "p.l1", "--emit", "l0"]).run().success().stdout
    };
    assert_eq!(code(&imports), code(""));
}

#[test]
fn denials_reject_warnings_and_the_checks_that_remain() {
    let folder = folder();
    folder.write("idle.l1", filter("param idle: u8 = 1", "(row.x & 7) * 2"));
    folder.l1c(&["build", "idle.l1", "-c", "--deny", "checks"]).run().success();
    folder.l1c(&["build", "idle.l1", "--deny", "warnings"]).run().exits(1).says("1 warning, and `--deny warnings`");
    assert!(!folder.join("idle").exists());

    let refused =
        folder.l1c(&["check", "double.l1", "--deny", "warnings,checks", "--error-format", "short"]).run().exits(1);
    let expected = "double.l1:4:50: error[checks]: the `overflow` check here was not proved away, and `--deny checks` allows none\n";
    assert_eq!(refused.stderr, expected);
}

#[test]
fn an_unknown_command_is_called_that() {
    folder().l1c(&["frobnicate", "double.l1"]).run().exits(2).says("there is no file or command `frobnicate`");
}
