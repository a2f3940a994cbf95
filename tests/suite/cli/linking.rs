//! Link inputs, the choice of linker, and what is said when a link fails.

use super::{REPORT, filter, folder};
use crate::support::{Folder, L1C, require};

fn with_helper() -> Folder {
    let folder = folder();
    folder.write("calls.l1", filter("extern fn triple(x: i64) -> i64", "triple(row.x)"));
    folder.write("triple.c", "long triple(long x) { return 3 * x; }\n");
    folder
}

#[test]
fn every_kind_of_link_input_defines_an_extern() {
    let folder = with_helper();
    folder.tool("cc", &["-c", "triple.c"]).run().success();
    folder.write("@triple.o", folder.bytes("triple.o"));
    folder.tool("mkdir", &["lib"]).run().success();
    folder.tool("ar", &["rcs", "lib/libtriple.a", "triple.o"]).run().success();
    let inputs: &[&[&str]] =
        &[&["triple.c"], &["@triple.o"], &["triple.o"], &["lib/libtriple.a"], &["-ltriple", "-L", "lib"]];
    for inputs in inputs {
        assert_eq!(folder.l1c(&["calls.l1"]).args(*inputs).input("5\n").run().success().stdout, "y\n15\n");
    }
    folder.l1c(&["build", "calls.l1", "triple.c", "--emit", "shared"]).run().success();
    assert!(folder.tool("nm", &["-D", "libcalls.so"]).run().success().stdout.contains(" T triple\n"));
}

#[test]
fn the_math_library_needs_no_option() {
    let source = filter("extern fn pow(x: f64, y: f64) -> f64", "pow(2, row.x as f64) as i64");
    assert_eq!(folder().build(&source, &[]).input("10\n").run().success().stdout, "y\n1024\n");
}

#[test]
fn an_unresolved_extern_is_shown_at_its_declaration_whatever_the_linker() {
    let folder = with_helper();
    for (linker, tool) in [("bfd", "ld.bfd"), ("gold", "ld.gold"), ("lld", "ld.lld")] {
        require(tool);
        let failed = folder.l1c(&["build", "calls.l1", "--link-arg", &format!("-fuse-ld={linker}")]).run().exits(1);
        insta::allow_duplicates! { insta::assert_snapshot!("unresolved_extern", failed.stderr); }
    }
    folder.l1c(&["build", "calls.l1", "--emit", "unit"]).run().success();
    folder.l1c(&["build", "calls.l0"]).run().exits(1).says("calls.l1:1:11: error: nothing defines");
}

#[test]
fn the_c_compiler_is_heard() {
    let folder = with_helper();
    folder.write("broken.c", "int broken(");
    folder.write("doubtful.c", "#warning look here\n");
    folder.l1c(&["build", "calls.l1", "triple.c", "broken.c"]).run().exits(1).says("broken.c:1").says("linking with");
    folder.l1c(&["build", "calls.l1", "triple.c", "-labsent"]).run().exits(1).says("-labsent");
    folder.l1c(&["build", "calls.l1", "triple.c", "doubtful.c"]).run().success().says("look here");
    folder.l1c(&["build", "calls.l1", "absent.c"]).run().exits(1).says("cannot read `absent.c`");
}

#[test]
fn cc_picks_the_linker_driver_and_may_hold_arguments() {
    let folder = folder();
    require("clang-19");
    folder.l1c(&["build", "product.l1"]).env("CC", "clang-19 -fuse-ld=lld -static").run().success();
    assert_eq!(folder.program("product").run().success().stdout, REPORT);
    assert!(folder.tool("readelf", &["-p", ".comment", "product"]).run().success().stdout.contains("LLD"));
}

#[test]
fn the_variables_of_make_are_split_as_a_shell_would_and_no_others_count() {
    let folder = with_helper();
    folder.write("triple.c", "long triple(long x) { return FACTOR * x; }\n");
    let build = || folder.l1c(&["build", "calls.l1", "triple.c"]);
    let chosen =
        build().env("CC", "cc '-std=c11'").env("CFLAGS", "-DFACTOR='(1 + 2)'").env("LDFLAGS", "-Wl,-rpath,/a\\ b");
    let others = ["HOST_CC", "TARGET_CC", "CC_x86_64_unknown_linux_gnu", "HOST_CFLAGS", "RUSTC_WRAPPER"];
    others.into_iter().fold(chosen, |command, name| command.env(name, "false")).run().success();
    assert_eq!(folder.program("calls").input("5\n").run().success().stdout, "y\n15\n");
    assert!(folder.tool("readelf", &["-d", "calls"]).run().success().stdout.contains("[/a b]"));
    build().env("LDFLAGS", "-L'open").run().exits(2).says("`LDFLAGS` has a quote that is not closed");
}

#[test]
fn cflags_silence_no_warning_and_override_our_defaults() {
    let folder = with_helper();
    folder.write("idle.c", "#ifdef __OPTIMIZE__\n#error optimised\n#endif\nvoid idle(void) { int unused; }\n");
    let build = |flags| folder.l1c(&["build", "calls.l1", "triple.c", "idle.c"]).env("CFLAGS", flags).run();
    build("-O0 -Wall").success().says("unused variable");
    build("-O0 -Wall -Werror").exits(1).says("unused variable");
}

#[test]
fn a_shared_library_is_named_after_its_file_and_bound_when_it_loads() {
    let folder = folder();
    folder.write("lib/.keep", "");
    for (output, soname) in [("lib/libdouble,2.so.1", "[libdouble,2.so.1]"), ("-", "[libdouble.so]")] {
        let built = folder.l1c(&["build", "double.l1", "--emit", "shared", "-o", output]).run().success();
        folder.write("copy", if output == "-" { built.raw } else { folder.bytes(output) });
        let dynamic = folder.tool("readelf", &["-d", "copy"]).run().success().stdout;
        assert!(dynamic.contains(&format!("soname: {soname}")) && dynamic.contains("BIND_NOW"), "{dynamic}");
    }
}

#[test]
fn a_missing_linker_says_what_to_install_and_an_object_needs_none() {
    let folder = folder();
    folder.l1c(&["build", "product.l1"]).env("CC", "absent-cc").run().exits(1).says("`absent-cc` was not found");
    let bare = |args| folder.l1c(args).env("CC", "").env("PATH", folder.path()).run();
    bare(&["build", "product.l1"]).exits(1).says("`cc` was not found").says("install gcc or clang");
    bare(&["build", "product.l1", "--emit", "static"]).success();
}

#[test]
fn the_compiler_is_one_file_that_needs_only_cc() {
    let folder = folder();
    folder.tool("install", &["-D", L1C, "bin/l1c"]).run().success();
    for tool in ["cc", "ld"] {
        std::os::unix::fs::symlink(require(tool), folder.join("bin").join(tool)).unwrap();
    }
    let alone = folder.tool("env", &["-i", &format!("PATH={}", folder.join("bin").display()), "l1c", "product.l1"]);
    assert_eq!(alone.arg("--no-cache").run().success().stdout, REPORT);
}
