//! Commands, options, exit statuses and the forms of messages.

use serde_json::Value;

use super::{REPORT, filter, folder, names_in};
use crate::support::L1C;

#[test]
fn a_file_alone_is_compiled_and_run() {
    let folder = folder();
    for args in
        [&["product.l1"][..], &["run", "product.l1"], &["-O0", "product.l1"], &["product.l1", "-O0", "-O3", "-g"]]
    {
        let ran = folder.l1c(args).run().success();
        assert_eq!((&*ran.stdout, &*ran.stderr), (REPORT, ""));
    }
    assert_eq!(names_in(folder.path()), [".cache", "double.l1", "product.l1"]);
}

#[test]
fn run_passes_on_arguments_input_and_status() {
    let folder = folder();
    folder.write("rows.csv", "x\n21\n");
    assert_eq!(folder.l1c(&["double.l1", "--", "rows.csv"]).run().success().stdout, "y\n42\n");
    assert_eq!(folder.l1c(&["double.l1"]).input("4\n").run().success().stdout, "y\n8\n");
    folder.l1c(&["double.l1"]).input("9223372036854775807\n").run().exits(3).says("double.l1:4:50: fault[overflow]");
    folder.l1c(&["double.l1", "--", "--no-such-option"]).run().exits(2).says("double");
}

#[test]
fn dump_ir_prints_every_form_and_does_not_run() {
    let dump = folder().l1c(&["product.l1", "--dump-ir"]).run().success().stdout;
    let parts = ["leaf buy { forward(ledger, Purchase(7, 3)); }", "r11 = mul r6, r7", "=== Hex dump", "ret"];
    parts.iter().fold(&*dump, |rest, part| rest.split_once(part).unwrap_or_else(|| panic!("no {part} in {dump}")).1);
    assert!(!dump.contains("Execution complete"));
}

#[test]
fn check_reports_and_writes_nothing() {
    let folder = folder();
    folder.write("wrong.l1", filter("", "row.z"));
    assert_eq!(folder.l1c(&["check", "product.l1"]).run().success().stdout, "");
    folder.l1c(&["check", "wrong.l1"]).run().exits(1).says("error[name]").says("wrong.l1:4:");
    assert_eq!(names_in(folder.path()), ["double.l1", "product.l1", "wrong.l1"]);
}

#[test]
fn wrong_usage_is_status_2_with_advice() {
    let folder = folder();
    let cases: &[(&[&str], &str)] = &[
        (&[], "Usage"),
        (&["build"], "<FILE>"),
        (&["biuld", "product.l1"], "did you mean `l1c build`?"),
        (&["build", "product.l1", "--emit", "object"], "obj"),
        (&["build", "product.l1", "--prefix", "9lives"], "does not begin with a digit"),
        (&["build", "product.l1", "--target-cpu", "skylake"], "x86-64-v3"),
        (&["build", "product.l1", "--target", "aarch64-apple-darwin"], "aarch64-unknown-linux-gnu"),
        (&["build", "product.l1", "--target=riscv64-linux-gnu", "--target-cpu=armv8-a"], "which has rv64gc"),
        (&["product.l1", "--target", "aarch64-linux-gnu"], "cannot run on this x86-64 machine"),
        (&["build", "product.l1", "--target", "nonsense"], "x86_64-unknown-linux-gnu"),
        (&["build", "product.l1", "--print-after", "nothing"], "possible values"),
        (&["build", "product.l1", "--remap-path-prefix", "here"], "between FROM and TO"),
        (&["build", "product.l1", "--emit", "obj", "-lm"], "the link of the host"),
        (&["build", "product.l1", "product"], "name the output with `-o`"),
        (&["build", "product.l1", "double.l1"], "first file imports the others"),
        (&["build", "helper.c", "product.l1"], "the L1 program comes first"),
        (&["double.l1", "rows.csv"], "arguments for the program go after `--`"),
    ];
    for (args, advice) in cases {
        folder.l1c(args).run().exits(2).says(advice);
    }
    assert_eq!(names_in(folder.path()), ["double.l1", "product.l1"]);
}

#[test]
fn every_spelling_of_the_target_is_taken() {
    let folder = folder();
    for triple in ["x86_64-unknown-linux-gnu", "x86_64-pc-linux-gnu", "x86_64-linux-gnu"] {
        assert_eq!(
            folder.l1c(&["product.l1", "--target", triple, "--target-cpu=native"]).run().success().stdout,
            REPORT
        );
    }
}

#[test]
fn an_unreadable_program_is_named() {
    let folder = folder();
    folder.l1c(&["build", "absent.l1"]).run().exits(1).says("cannot read `absent.l1`: No such file");
    folder.l1c(&["check", "."]).run().exits(1).says("cannot read `.`: Is a directory");
    folder.l1c(&["check", "/dev/zero"]).run().exits(1).says("error[limit]");
}

#[test]
fn messages_have_colour_only_when_asked_or_on_a_terminal() {
    let folder = folder();
    folder.write("wrong.l1", "actor");
    for file in ["wrong.l1", "absent.l1"] {
        assert!(!folder.l1c(&["check", file]).run().exits(1).stderr.contains('\x1b'));
        folder.l1c(&["check", file, "--color", "always"]).run().exits(1).says("\x1b[");
    }
    let on_terminal = |no_color| {
        let script = folder.tool("script", &["-qec", "\"$L1C\" check wrong.l1", "/dev/null"]);
        script.env("L1C", L1C).env("TERM", "xterm").env("NO_COLOR", no_color).run().exits(1).stdout
    };
    assert!(on_terminal("").contains('\x1b') && !on_terminal("1").contains('\x1b'));
}

#[test]
fn json_messages_are_one_object_a_line() {
    let folder = folder();
    folder.write("wrong.l1", filter("", "row.z"));
    let first = |file| -> Value {
        let printed = folder.l1c(&["build", file, "--error-format", "json"]).run().exits(1).stderr;
        printed.lines().map(|line| serde_json::from_str(line).unwrap()).collect::<Vec<Value>>().remove(0)
    };
    let (wrong, absent) = (first("wrong.l1"), first("absent.l1"));
    assert_eq!((&wrong["code"], &wrong["line"]), (&"name".into(), &4.into()));
    assert_eq!(absent["level"], "error");
}

#[test]
fn tracing_shows_the_work_and_changes_nothing() {
    let folder = folder();
    let build =
        |options: &[&str]| folder.l1c(&["build", "double.l1", "--emit=obj", "-o-"]).args(options).run().success();
    let pass = l1c::opt::pass_names().next().unwrap();
    let traced = build(&["--time-passes", "--verify-each", "--remarks", "--print-after", pass]);
    assert_eq!(traced.raw, build(&[]).raw);
    traced.says(" ms  parse\n").says(&format!(" ms  {pass}\n")).says(&format!("=== core main after {pass} ===\n"));
}

#[test]
fn a_panic_is_a_defect_that_asks_for_a_report() {
    let error = l1c::driver::guarded::<()>(|| panic!("the {} went wrong", 1 + 1)).unwrap_err();
    assert_eq!(error.kind(), l1c::ErrorKind::Defect);
    assert!(error.to_string().contains("the 2 went wrong") && error.to_string().contains("please report it"));
}

#[test]
fn the_library_gives_warnings_and_errors_as_values() {
    let folder = folder();
    let (source, object) = (folder.write("idle.l1", filter("param idle: u8 = 1", "row.x")), folder.join("idle.o"));
    let warnings = l1c::Build::new(&source).prefix("m").header(folder.join("m.h")).compile(l1c::Emit::Obj, &object);
    assert!(warnings.unwrap()[0].to_string().contains("`idle`"));
    assert!(folder.read("m.h").contains("m_main_run"));

    let kind = |build: &mut l1c::Build| build.compile(l1c::Emit::Obj, &object).unwrap_err().kind();
    assert_eq!(kind(l1c::Build::new(&source).prefix("a b")), l1c::ErrorKind::Usage);
    assert_eq!(kind(&mut l1c::Build::new(folder.join("absent.l1"))), l1c::ErrorKind::System);
    assert_eq!(kind(&mut l1c::Build::new(folder.write("wrong.l1", "actor"))), l1c::ErrorKind::Rejected);
}
