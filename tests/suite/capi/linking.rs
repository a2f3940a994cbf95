//! Objects and libraries, with each linker and in each kind of output.

use super::{RISK, cc, object};
use crate::support::{Folder, LEVELS, require};

/// It has a constant table, a call into a library and a call back into its host.
const CURVE: &str = "const TABLE: [f64; 4] = [1, 4, 9, 16]
    extern fn cbrt(x: f64) -> f64
    extern fn host_offset(step: u64) -> f64
    input point(index: u8)  output value(y: f64)
    leaf look_up { reads point  process { emit(value(cbrt(TABLE[point.index] * 2) + host_offset(step()))) } }
    pipeline main { point -> look_up }
    core main { leaves: [look_up]  pipelines: [main]  steps: per point }";

/// Uses both programs, and gives 0 if they are right.
const USER: &str = r#"#include "curve.h"
    #include "risk.h"
    double host_offset(uint64_t step) { return 100.0 + (double)step; }
    int use_both(void) {
        risk_main_state risk;
        risk_main_results breaches;
        risk_trade trade = {RISK_SIDE_SELL, 1.0, 2000};
        curve_main_state curve;
        curve_main_results values;
        curve_point point = {1}, outside = {4};
        risk_main_init(&risk);
        curve_main_init(&curve);
        return risk_main_step(&risk, &trade, &breaches) != L1_DONE || breaches.breach.records[0].position != -2000
            || curve_main_step(&curve, &point, &values) != L1_DONE || values.value.records[0].y != 102.0
            || curve_main_step(&curve, &outside, &values) != L1_FAULT || curve.fault.kind != L1_FAULT_INDEX;
    }
    "#;

/// A folder with both programs' objects, `user.o` and `main.o`.
fn parts(level: &str) -> Folder {
    let folder = Folder::new();
    object(&folder, "risk", RISK, &[level]);
    object(&folder, "curve", CURVE, &[level]);
    folder.write("user.c", USER);
    folder.write("main.c", "int use_both(void);\nint main(void) { return use_both(); }\n");
    cc(&folder).args(["-fPIC", "-c", "user.c", "main.c"]).run().success();
    folder
}

#[track_caller]
fn assert_hardened(folder: &Folder, file: &str) {
    let headers = folder.tool("readelf", &["-ldW", file]).run().success().stdout;
    let stack = headers.lines().find(|line| line.contains("GNU_STACK")).unwrap();
    assert!(stack.contains(" RW ") && !headers.contains("TEXTREL"), "{headers}");
}

#[track_caller]
fn link(folder: &Folder, arguments: &[&str]) {
    let linked = folder.tool("gcc", &["-Wl,--fatal-warnings,-rpath,$ORIGIN"]).args(arguments).run().success();
    assert_eq!(linked.stderr, "");
}

fn links_every_way(linker: &str) {
    require(&format!("ld.{linker}"));
    let linker = format!("-fuse-ld={linker}");
    for level in LEVELS {
        let folder = parts(level);
        for kind in ["-pie", "-no-pie", "-static"] {
            link(&folder, &[&linker, kind, "main.o", "user.o", "risk.o", "curve.o", "-lm", "-o", "host"]);
            assert_hardened(&folder, "host");
            folder.program("host").run().success();
        }
        link(&folder, &[&linker, "-shared", "-Wl,-z,defs", "user.o", "risk.o", "curve.o", "-lm", "-o", "libboth.so"]);
        assert_hardened(&folder, "libboth.so");
        link(&folder, &[&linker, "main.o", "-L.", "-lboth", "-o", "host"]);
        folder.program("host").run().success();
    }
}

#[test]
fn with_gnu_ld() {
    links_every_way("bfd");
}

#[test]
fn with_gold() {
    links_every_way("gold");
}

#[test]
fn with_lld() {
    links_every_way("lld");
}

#[test]
fn from_static_and_shared_libraries() {
    for (kind, extension) in [("static", "a"), ("shared", "so")] {
        let folder = parts("-O2");
        for name in ["risk", "curve"] {
            let (source, library) = (format!("{name}.l1"), format!("lib{name}.{extension}"));
            folder.l1c(&["build", &source, "--emit", kind, "-o", &library]).run().success();
        }
        link(&folder, &["main.o", "user.o", "-L.", "-lrisk", "-lcurve", "-lm", "-o", "host"]);
        assert_hardened(&folder, "host");
        folder.program("host").run().success();
    }
}

#[test]
fn an_object_exports_only_its_api_and_needs_only_its_externs() {
    let folder = parts("-O2");
    let symbols = folder.tool("nm", &["--extern-only", "--portability", "curve.o"]).run().success().stdout;
    let mut others: Vec<&str> = symbols.lines().filter(|line| !line.starts_with("curve_main_")).collect();
    others.iter_mut().for_each(|line| *line = &line[..line.find(' ').unwrap() + 2]);
    assert_eq!(others, ["cbrt U", "curve_fault_sites R", "host_offset U", "l1_on_fault W"]);
}
