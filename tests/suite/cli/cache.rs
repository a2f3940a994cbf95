//! The cache of `l1c run`. A run that finds no linker on its `PATH` succeeds only if it hits.

use std::fs::{self, File};
use std::time::{Duration, SystemTime};

use super::{REPORT, filter, folder, names_in};
use crate::support::{Command, Folder, L1C};

fn hits(command: Command) -> bool {
    let ran = command.env("PATH", "/nonexistent").run();
    assert!(ran.status == Some(0) || ran.stderr.contains("was not found"), "{ran:?}");
    ran.status == Some(0)
}

fn entries(folder: &Folder) -> Vec<String> {
    names_in(&folder.join(".cache/l1c"))
}

fn warmed() -> Folder {
    let folder = folder();
    assert!(!hits(folder.l1c(&["product.l1"])));
    folder.l1c(&["product.l1"]).run().success();
    assert!(hits(folder.l1c(&["product.l1"])));
    folder
}

#[test]
fn a_change_of_source_option_or_linker_misses() {
    let folder = warmed();
    for option in ["-O0", "--target-cpu=x86-64-v3", "--recoverable", "--strip", "--no-cache", "--time-passes"] {
        assert!(!hits(folder.l1c(&["product.l1", option])), "{option}");
    }
    for (variable, value) in [("CC", "another-cc"), ("CFLAGS", "-static"), ("LDFLAGS", "-static")] {
        assert!(!hits(folder.l1c(&["product.l1"]).env(variable, value)), "{variable}");
    }
    folder.write("product.l1", folder.read("product.l1").replace("Purchase(7, 3)", "Purchase(8, 3)"));
    assert!(folder.l1c(&["product.l1"]).run().success().stdout.contains("[24, 48, 72, 96]"));
}

#[test]
fn a_change_of_compiler_misses() {
    let folder = warmed();
    let (mut compiler, version) = (fs::read(L1C).unwrap(), l1c::driver::VERSION.as_bytes());
    for start in memchr::memmem::find_iter(&compiler, version).collect::<Vec<_>>() {
        compiler[start + version.len() - 2] = b'x';
    }
    // A child makes the file that runs: one that this process wrote could still be open in another test's fork.
    folder.write("image", compiler);
    folder.tool("install", &["image", "other-l1c"]).run().success();
    assert!(!hits(folder.program("other-l1c").arg("product.l1")));
}

#[test]
fn a_damaged_entry_is_rebuilt() {
    let folder = warmed();
    let entry = format!(".cache/l1c/{}", entries(&folder)[0]);
    let whole = folder.bytes(&entry);
    let mut flipped = whole.clone();
    flipped[whole.len() / 2] ^= 1;
    for damaged in [&flipped[..], &whole[..whole.len() - 1], &[]] {
        folder.write(&entry, damaged);
        assert_eq!(folder.l1c(&["product.l1"]).run().success().stdout, REPORT);
        assert!(folder.bytes(&entry) == whole);
    }
}

#[test]
fn link_inputs_are_never_cached() {
    let folder = folder();
    folder.write("calls.l1", filter("extern fn scale(x: i64) -> i64", "scale(row.x)"));
    folder.write("scale.c", "#include \"factor.h\"\nlong scale(long x) { return FACTOR * x; }");
    for factor in [2, 3] {
        folder.write("factor.h", format!("#define FACTOR {factor}"));
        assert_eq!(folder.l1c(&["calls.l1", "scale.c"]).input("1\n").run().success().stdout, format!("y\n{factor}\n"));
    }
    assert!(entries(&folder).is_empty());
}

#[test]
fn a_hit_still_shows_the_warnings() {
    let folder = folder();
    folder.write("idle.l1", filter("param idle: u8 = 1", "row.x"));
    for _ in 0..2 {
        folder.l1c(&["idle.l1"]).run().success().says("warning");
    }
}

#[test]
fn concurrent_runs_share_one_entry() {
    let folder = folder();
    std::thread::scope(|scope| {
        for _ in 0..8 {
            scope.spawn(|| assert_eq!(folder.l1c(&["product.l1"]).run().success().stdout, REPORT));
        }
    });
    assert_eq!(entries(&folder).len(), 1);
}

#[test]
fn the_least_recently_used_entries_go() {
    let folder = warmed();
    let add = |name: &str, age: u64, size: u64| {
        let file = File::create(folder.join(".cache/l1c").join(name)).unwrap();
        file.set_len(size).unwrap();
        file.set_modified(SystemTime::now() - Duration::from_secs(60 + age)).unwrap();
    };
    (0..200).for_each(|age| add(&format!("old{age:03}"), age, 1));
    folder.l1c(&["double.l1"]).run().success();
    assert_eq!((entries(&folder).len(), &**entries(&folder).last().unwrap()), (128, "old125"));

    add("huge", 10, 128 << 20);
    folder.l1c(&["double.l1", "-O0"]).run().success();
    assert!(!entries(&folder).contains(&"huge".into()) && hits(folder.l1c(&["product.l1"])));
}

#[test]
fn a_run_needs_no_cache_folder() {
    let folder = folder();
    folder.write(".cache", "a file, where the folder should be");
    assert_eq!(folder.l1c(&["product.l1"]).run().success().stdout, REPORT);
}
