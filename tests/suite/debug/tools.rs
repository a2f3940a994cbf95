//! Tools other than gdb.

use super::{risk, risk_with_host};
use crate::support::{Folder, LEVELS, files_under, project};

/// A ledger whose time all goes into one line.
const BUSY: &str = "actor mixer { state { hash: u64 = 1 }  on Mix(n: u64) {
    hash = (hash ^ n) *% 6364136223846793005 % (n | 1)
} }
leaf feed { process { forward(mixer, Mix(step())) } }
pipeline main { feed -> mixer }
core main { actors: [mixer]  leaves: [feed]  pipelines: [main]  steps: 30_000_000 }";

fn readers_have_no_complaint(level: &str) {
    let folder = Folder::new();
    let mut objects = Vec::new();
    for (number, case) in files_under(&project("tests/conformance"), "l1").iter().enumerate() {
        let is_library = case.parent().unwrap().ancestors().take(2).any(|folder| folder.ends_with("lib"));
        if !is_library && !std::fs::read_to_string(case).unwrap().lines().any(|line| line.starts_with("// error:")) {
            objects.push(format!("{number}-{}.o", case.file_stem().unwrap().display()));
            folder.l1c(&["build", level, "--emit", "obj", "-o", objects.last().unwrap()]).arg(case).run().success();
        }
    }
    let verified = folder.tool("llvm-dwarfdump", &["--verify"]).args(&objects).run().success();
    assert_eq!(verified.stdout.matches("No errors.").count(), objects.len());
    assert!(!verified.stdout.contains("warning") && verified.stderr.is_empty(), "{verified:?}");
    // The sections are named because readelf does not know the one that holds gdb's printers.
    let sections = "--debug-dump=info,abbrev,rawline,loc,Ranges,frames,aranges";
    let dumped = folder.tool("readelf", &[sections, "--wide"]).args(&objects).run().success();
    assert_eq!(dumped.stdout.matches("DW_TAG_compile_unit)").count(), objects.len());
    assert_eq!(dumped.stderr, "");
}

#[test]
fn readers_have_no_complaint_about_any_unoptimised_conformance_program() {
    readers_have_no_complaint("-O0");
}

#[test]
fn readers_have_no_complaint_about_any_optimised_conformance_program() {
    readers_have_no_complaint("-O2");
}

#[test]
fn addr2line_and_objdump_show_lines_and_inlined_frames() {
    for level in LEVELS {
        risk(level).console(
            r"$ address=$(readelf --debug-dump=decodedline risk | awk '$2 == 16 { print $3; exit }'); \
            addr2line --inlines --functions --pretty-print --basenames -e risk $address
            cost at risk.l1:16
            (inlined by) book.Fill at risk.l1:31
            (inlined by) risk_main[..] at risk.l1:74
            $ objdump --source --no-show-raw-insn --no-addresses risk | grep -A 8 'let gross' | grep -m 1 -o mulsd
            mulsd",
        );
    }
}

#[test]
fn lldb_stops_on_lines_and_shows_frames_and_variables() {
    risk_with_host("-O0").console(
        r"$ lldb --no-lldbinit --batch host -o 'settings set target.disable-aslr false' \
        -o 'breakpoint set --basename cost' -o 'breakpoint set --file risk.l1 --line 32' \
        -o run -o bt -o continue -o 'frame variable side book.cash'
        ...
        * frame #0: [..]cost(qty=10, price=1.5) at risk.l1:16:[..]
        frame #1: [..] at risk.l1:31:17
        frame #2: [..]risk_main_run at risk.l1:74:8
        frame #3: [..]feed_all([..]) at host.c:10[..]
        ...
        -> 32 last = side
        ...
        (Side) side = Buy
        (double) book.cash = -35",
    );
}

#[test]
fn valgrind_blames_the_line_that_reads_past_a_buffer() {
    for level in LEVELS {
        let folder = risk_with_host(level);
        let host = folder.read("host.c").replace("{trades, trades + 4}", "{(risk_trade *)8, (risk_trade *)8 + 1}");
        folder.write("wild.c", host);
        folder.console(
            "$ valgrind --quiet --error-exitcode=9 ./host
            $ cc -gdwarf-4 wild.c risk.o -o wild && (ulimit -c 0; valgrind --quiet ./wild; true)
            ==[..]== Invalid read of size [..]
            ==[..]== at [..]: risk_main[..] (risk.l1:6)
            ==[..]== by [..]: feed_all (wild.c:10)
            ==[..]== by [..]: main (wild.c:17)
            ...",
        );
    }
}

#[test]
fn perf_finds_the_hot_line() {
    let folder = Folder::new();
    _ = folder.build(BUSY, &["-O2"]);
    folder.console(
        "$ perf record -o perf.data --quiet --no-buildid-cache --event cpu-clock:u ./program > /dev/null
        $ perf report -i perf.data --stdio --quiet --sort sym | head -1
        [..]% [.] program_main[..]
        $ perf annotate -i perf.data --stdio --source | grep -o -m 1 'hash = .*'
        hash = (hash ^ n) *% 6364136223846793005 % (n | 1)
        $ perf report -i perf.data --stdio --quiet --sort srcline | head -1
        [..]% program.l1:[..]",
    );
}
