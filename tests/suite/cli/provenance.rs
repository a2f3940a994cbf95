//! Reproducible builds, derivation keys and `l1c inspect`.

use std::collections::HashSet;

use super::{filter, folder};
use crate::support::Folder;

fn key(folder: &Folder, args: &[&str]) -> String {
    folder.l1c(&["build", "--emit", "obj", "-o", "keyed.o"]).args(args).run().success();
    let shown = folder.l1c(&["inspect", "keyed.o"]).run().success().stdout;
    shown.lines().find(|line| line.starts_with("derivation key")).unwrap().to_owned()
}

#[test]
fn every_artifact_is_the_same_in_any_folder_once_that_is_remapped() {
    let build = |kind: &str, remaps: bool| {
        let folder = Folder::new();
        let source = folder.write("src/calls.l1", filter("extern fn same(x: i64) -> i64", "same(row.x)"));
        let helper = folder.write("same.c", "long same(long x) { return x; }");
        let remap = remaps.then(|| format!("--remap-path-prefix={}=/project", folder.path().display()));
        let inputs = ["exe", "shared"].contains(&kind).then_some(helper);
        folder.l1c(&["build", "--emit", kind, "-o", "-"]).arg(source).args(inputs).args(remap).run().success().raw
    };
    for kind in ["exe", "obj", "static", "shared", "header", "unit"] {
        assert!(build(kind, true) == build(kind, true), "{kind}");
    }
    assert!(build("obj", false) != build("obj", false));
}

#[test]
fn a_fault_names_the_remapped_path_and_the_last_remapping_wins() {
    let folder = folder();
    folder.write("old/double.l1", folder.read("double.l1"));
    let remaps = ["old=lost", "old=new/place", "ol=partial"].map(|remap| format!("--remap-path-prefix={remap}"));
    let ran = folder.l1c(&["old/double.l1"]).args(remaps).input("9223372036854775807\n").run().exits(3);
    assert!(ran.stderr.starts_with("new/place/double.l1:4:"), "{}", ran.stderr);
}

#[test]
fn a_folder_can_be_remapped_to_nothing_but_the_source_cannot() {
    let folder = folder();
    let build = |from: &str| folder.l1c(&["build", "double.l1", "-c", &format!("--remap-path-prefix={from}=")]).run();
    build("double.l1").exits(2).says("leaves nothing of the path `double.l1`");
    build(folder.path().to_str().unwrap()).success();
    let described = folder.tool("llvm-dwarfdump", &["--name=double.l1", "double.o"]).run().success().stdout;
    assert!(described.contains("DW_AT_comp_dir\t(\".\")"), "{described}");
}

#[test]
fn the_key_follows_what_affects_the_bytes_and_nothing_else() {
    let folder = folder();
    let plain = key(&folder, &["double.l1"]);
    assert_eq!(plain, key(&folder, &["double.l1", "-O2", "--verify-each", "--header", "d.h", "--prefix", "double"]));

    let elsewhere = format!("--remap-path-prefix={}=/elsewhere", folder.path().display());
    let options =
        ["-O0", "--target-cpu=x86-64-v3", "--prefix=p", "--recoverable", "--strip", "--instrument", &elsewhere];
    let mut keys: Vec<String> = options.iter().map(|option| key(&folder, &["double.l1", option])).collect();
    keys.extend([plain, key(&folder, &["./double.l1"])]);
    folder.write("double.l1", folder.read("double.l1") + "// more\n");
    keys.push(key(&folder, &["double.l1"]));
    assert_eq!(keys.iter().collect::<HashSet<_>>().len(), keys.len());
}

#[test]
fn inspect_reads_every_artifact() {
    let folder = folder();
    let hash = blake3::hash(&folder.bytes("double.l1")).to_string();
    for (kind, file) in [("exe", "a"), ("obj", "a.o"), ("static", "a.a"), ("shared", "a.so"), ("unit", "a.l0")] {
        folder.l1c(&["build", "double.l1", "--strip", "--emit", kind, "-o", file]).run().success();
        let shown = folder.l1c(&["inspect", file]).run().success().stdout;
        assert!(shown.contains(&format!("{}\noptions         --emit {kind}", l1c::driver::VERSION)), "{shown}");
        for part in
            [&*hash, "input row(x: i64), of size 8", "core main (steps: per row)", "32          8  step_counter"]
        {
            assert!(shown.contains(part), "no {part} in {shown}");
        }
    }
    folder.l1c(&["inspect", "double.l1"]).run().exits(1).says("holds no compiled L1 program");
}

#[test]
fn inspect_finds_every_program_in_a_host() {
    let folder = folder();
    folder.write("host.c", "int main(void) { return 0; }");
    for source in ["double.l1", "product.l1"] {
        folder.l1c(&["build", source, "-c"]).run().success();
    }
    folder.tool("cc", &["host.c", "double.o", "product.o", "-s", "-o", "host"]).run().success();
    let shown = folder.l1c(&["inspect", "host"]).run().success().stdout;
    let sources: Vec<_> = shown.lines().filter_map(|line| line.strip_prefix("source    ")).map(str::trim).collect();
    assert_eq!(sources, ["double.l1", "product.l1"]);
}
