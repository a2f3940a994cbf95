//! Several inputs and timers, from files, pipes and channels.

use std::fmt::Write;

use super::Filter;
use super::live::Running;

/// Shows each step. One stream comes through a channel, and a `v` of 0 faults.
const MERGE: &str = "
    input a(at: i64, v: i64)
    input b(at: i64, v: i64)
    input tick(at: i64) every 1000
    channel link(at: i64, v: i64)
    output seen(at: i64, v: i64)
    actor relay { on each b { assert(b.v != 13)  emit(link(b.at, b.v)) } }
    actor show {
        on each a { emit(seen(a.at, 100 / a.v)) }
        on each link { emit(seen(link.at, -100 / link.v)) }
        on each tick { emit(seen(tick.at, 0 / (tick.at - 7_000_000))) }
        finally { emit(seen(-1, -1)) }
    }
    pipeline up { relay }
    pipeline down { show }
    core front { actors: [relay]  pipelines: [up]  steps: per b }
    core back { actors: [show]  pipelines: [down]  steps: per a, link, tick by at }";

/// The times of a dense stream and a sparse one, which has long gaps.
fn streams() -> [Vec<i64>; 2] {
    [(0..300_000).map(|n| 2 * n).collect(), (0..2000).map(|n| n % 500 * 3 + n / 500 * 150_000).collect()]
}

fn csv(times: &[i64]) -> String {
    times.iter().map(|at| format!("{at},1\n")).collect()
}

#[test]
fn records_are_merged_alike_from_files_and_pipes_on_any_threads() {
    let filter = Filter::new(MERGE);
    for [a, b] in [streams(), {
        let [dense, sparse] = streams();
        [sparse, dense]
    }] {
        let ticks = (1..600).map(|n| (1000 * n, 0, 0));
        let mut steps: Vec<_> =
            ticks.chain(a.iter().map(|&at| (at, 1, 100))).chain(b.iter().map(|&at| (at, 2, -100))).collect();
        steps.sort_unstable();
        let mut expected = "at,v\n".to_string();
        steps.iter().chain(&[(-1, 0, -1)]).for_each(|(at, _, v)| writeln!(expected, "{at},{v}").unwrap());
        filter.0.write("a", csv(&a));
        filter.0.write("b", csv(&b));
        for line in [
            "./program --in a=a b",
            "./program --in a=a b --threads 1",
            "./program --in a=<(cat a) <(cat b)",
            // One writer fills the first pipe many times over before it opens the second.
            "mkfifo p q; (cat a > p; cat b > q) & ./program --in a=p q; rm p q",
            "mkfifo p q; (cat b > q; cat a > p) & ./program --in a=p q; rm p q",
        ] {
            assert!(filter.shell(line).success().stdout == expected, "{line}");
        }
    }
}

#[test]
fn a_stream_that_is_cut_short_stops_the_core_when_it_is_needed() {
    let filter = Filter::new(MERGE);
    filter.0.write("a", "1,1\n3,1\n5,1\n7,1\n");
    filter.check(&[
        ("2,1\n4,1\n6,x\n", "--in a=a", 1, "1,100 2,-100 3,100 4,-100"),
        ("2,1\n4,1\n6,13\n", "--in a=a", 3, "1,100 2,-100 3,100 4,-100"),
        ("2,1\n4,x\n6,1\n", "--in a=a --keep-going", 1, "1,100 2,-100 3,100 5,100 6,-100 7,100 -1,-1"),
    ]);
    // Nothing needs the endless stream any more.
    filter.0.write("a", "1,1\n0,1\n");
    filter.shell("yes 5,1 | ./program --in a=a").exits(3).says("fault[order]").says("line 2 of a");
}

#[test]
fn keep_going_skips_the_record_or_tick_that_faulted() {
    let filter = Filter::with_options(MERGE, &["--recoverable"]);
    filter.0.write("a", "6999990,1\n6999992,0\n6999980,1\n7000001,2\n");
    let outcome = filter.on("6999991,0\n6999993,4\n", &["--in", "a=a", "--keep-going"]).exits(3);
    assert_eq!(outcome.stdout, "at,v\n6999990,100\n6999993,-25\n7000001,50\n-1,-1\n");
    outcome.says("line 2 of a").says("line 3 of a").says("skipped 4 faulting steps");
}

#[test]
fn a_step_runs_as_soon_as_every_stream_has_a_record() {
    let filter = Filter::new(MERGE);
    filter.0.write("a", "1,1\n1500,1\n");
    let mut running = Running::start(&filter, &["--in", "a=a"]);
    running.send("2,2\n");
    assert_eq!([running.line(), running.line(), running.line()], ["at,v", "1,100", "2,-50"]);
    running.send("1200,4\n");
    assert_eq!([running.line(), running.line()], ["1000,0", "1200,-25"]);
}
