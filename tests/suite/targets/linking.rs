//! Objects, archives and shared libraries in a C host, and what is said when the linker is the wrong one.

use crate::support::{Folder, OTHER_TARGETS};

fn risk() -> Folder {
    let folder = Folder::new();
    folder.copy("tests/suite/debug/risk.l1");
    folder.copy("tests/suite/debug/host.c");
    folder
}

#[test]
fn a_c_host_links_with_each_kind_of_output() {
    let folder = risk();
    for cross in OTHER_TARGETS {
        for (kind, file) in [("obj", "risk.o"), ("static", "librisk.a"), ("shared", "librisk.so")] {
            let build =
                ["build", "risk.l1", "--target", cross.triple, "--emit", kind, "-o", file, "--header", "risk.h"];
            folder.l1c(&build).run().success();
            let link = ["host.c", file, "-Wl,-rpath,$ORIGIN,--fatal-warnings", "-o", "host"];
            folder.cross_tool(cross, "gcc", &link).run().success();
            folder.emulated(cross, "host").run().success();
        }
    }
}

#[test]
fn a_wrong_or_missing_linker_is_explained() {
    let folder = risk();
    let build = || folder.l1c(&["build", "risk.l1", "--target", "aarch64-unknown-linux-gnu"]);
    build().env("CC", "gcc").run().exits(1).says("the compiler in `CC`, and every link input, must be for AArch64");
    build().env("PATH", "").run().exits(1).says("sudo apt install gcc-aarch64-linux-gnu");
    assert!(!folder.join("risk").exists());
    build().env("PATH", "").arg("-c").run().success();
}
