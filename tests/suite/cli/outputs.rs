//! Where outputs go, and what a failure leaves behind.

use std::fs;
use std::os::unix::fs::{PermissionsExt, symlink};

use super::{REPORT, filter, folder, names_in};
use crate::support::L1C;

#[test]
fn artifacts_are_named_after_the_program_in_the_current_folder() {
    let folder = folder();
    folder.write("below/risk.l1", folder.read("product.l1"));
    for kind in ["exe", "obj", "static", "shared", "header", "unit"] {
        assert_eq!(folder.l1c(&["build", "below/risk.l1", "--emit", kind]).run().success().stdout, "");
    }
    let made = ["below", "double.l1", "librisk.a", "librisk.so", "product.l1", "risk", "risk.h", "risk.l0", "risk.o"];
    assert_eq!(names_in(folder.path()), made);
    assert_eq!(folder.program("risk").run().success().stdout, REPORT);
    assert_eq!(fs::metadata(folder.join("risk.o")).unwrap().permissions().mode() & 0o111, 0);
}

#[test]
fn forms_for_reading_go_to_standard_output_and_a_header_goes_beside_any() {
    let folder = folder();
    for (kind, sign) in [("l1", "pipeline main {"), ("l0", "loop_check:"), ("asm", "ret")] {
        let header = format!("{kind}.h");
        let printed = folder.l1c(&["build", "product.l1", "--emit", kind, "--header", &header]).run().success().stdout;
        assert!(printed.contains(sign), "{printed}");
        assert!(folder.read(header).contains("product_main_run"));
    }
    folder.l1c(&["build", "product.l1", "--emit", "header", "--header", "only.h"]).run().success();
    assert_eq!(folder.read("only.h"), folder.read("l0.h"));
    assert!(!folder.join("product.h").exists());
}

#[test]
fn a_failure_leaves_existing_files_alone_and_makes_none() {
    let folder = folder();
    folder.write("rejected.l1", "actor");
    folder.write("unlinked.l1", filter("extern fn absent(x: i64) -> i64", "absent(row.x)"));
    folder.write("out", "old");
    folder.write("out.h", "old");
    let before = names_in(folder.path());
    for source in ["rejected.l1", "unlinked.l1"] {
        folder.l1c(&["build", source, "-o", "out", "--header", "out.h"]).run().exits(1);
        folder.l1c(&["build", source]).run().exits(1);
    }
    folder
        .l1c(&["build", "product.l1", "-o", "out", "--header", "absent/out.h"])
        .run()
        .exits(1)
        .says("`absent/out.h`: No such file or directory (os error 2)\n");
    folder.l1c(&["build", "product.l1", "-o", ".", "--header", "out.h"]).run().exits(1).says("Is a directory");
    assert_eq!((folder.read("out"), folder.read("out.h")), ("old".into(), "old".into()));
    assert_eq!(names_in(folder.path()), before);
}

#[test]
fn no_output_overwrites_an_input_or_another_output() {
    let folder = folder();
    let source = folder.read("product.l1");
    folder.write("helper.c", "int helper;");
    folder.write("bare", &source);
    symlink("product.l1", folder.join("soft")).unwrap();
    fs::hard_link(folder.join("product.l1"), folder.join("hard")).unwrap();
    let cases: &[&[&str]] = &[
        &["product.l1", "-o", "product.l1"],
        &["product.l1", "-o", "./soft"],
        &["product.l1", "-o", "hard", "--emit", "l1"],
        &["product.l1", "--header", "product.l1"],
        &["product.l1", "helper.c", "-o", "helper.c"],
        &["product.l1", "-o", "new", "--header", "./new"],
        &["bare"],
    ];
    for args in cases {
        folder.l1c(&["build"]).args(*args).run().exits(2).says("would overwrite");
    }
    assert_eq!([folder.read("product.l1"), folder.read("bare")], [&*source; 2]);
}

#[test]
fn devices_are_written_and_links_are_followed() {
    let folder = folder();
    let printed = folder.l1c(&["build", "product.l1", "--emit=l1", "-o", "/dev/stdout"]).run().success().stdout;
    assert!(printed.starts_with("actor ledger"));

    folder.tool("mkfifo", &["pipe"]).run().success();
    let script = "cat pipe > copy & \"$0\" build product.l1 --emit=l1 -o pipe; wait; test -p pipe";
    folder.tool("sh", &["-c", script, L1C]).run().success();
    assert_eq!(folder.read("copy"), printed);

    folder.write("target", "old");
    symlink("target", folder.join("link")).unwrap();
    folder.l1c(&["build", "product.l1", "--emit=l1", "-o", "link"]).run().success();
    assert!(folder.join("link").is_symlink());
    assert_eq!(folder.read("target"), printed);
}

#[test]
fn a_closed_pipe_is_no_error_and_a_full_disk_is_one() {
    let folder = folder();
    let (reader, writer) = std::io::pipe().unwrap();
    drop(reader);
    let mut dump = std::process::Command::new(L1C);
    let ended = dump.arg(folder.join("product.l1")).arg("--dump-ir").stdout(writer).output().unwrap();
    assert_eq!((ended.status.code(), &*ended.stderr), (Some(0), &[][..]));

    folder.tool("sh", &["-c", "\"$0\" product.l1 --dump-ir > /dev/full", L1C]).run().exits(1).says("No space left");
}

#[test]
fn unusual_file_names_stay_names() {
    let folder = folder();
    for name in ["my prog;$(x).l1", "1st-größe.l1", "-.l1"] {
        folder.write(name, folder.read("product.l1"));
        assert_eq!(folder.l1c(&[&format!("./{name}")]).run().success().stdout, REPORT);
    }
}
