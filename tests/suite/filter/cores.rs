//! Several cores: channels, threads, and how far a fault reaches.

use super::live::Running;
use super::{Filter, PAIR};
use crate::support::Folder;

/// Two busy cores in a row. The second shows the records that were 0, and its `finally` shows a 0.
pub const CHAIN: &str = "
    param rounds: u64 = 200
    param first_fails: u64 = 1_000_000_000
    param second_fails: u64 = 1_000_000_000
    input row(x: u64)
    channel link(x: u64, mixed: u64)
    output result(n: u64, x: u64)
    fn mix(seed: u64) -> u64 {
        let x = seed
        for i: u64 in 0..1000 { if i >= rounds { break }  x = rotl(x *% 0x9E37_79B9_7F4A_7C15, 23) +% i }
        return x
    }
    leaf first { reads row  process { assert(step() != first_fails)  emit(link(row.x, mix(row.x ^ step()))) } }
    leaf second { reads link  process { assert(step() != second_fails)  forward(sum, Add(link.x, mix(link.mixed))) } }
    actor sum {
        state { all: u64 }
        on Add(x: u64, mixed: u64) { all = all *% 31 +% mixed  if x == 0 { emit(result(step(), all)) } }
    }
    leaf close { process { emit(result(step(), 0)) } }
    pipeline up { row -> first }
    pipeline down { second -> sum }
    pipeline end { close -> result }
    core front { leaves: [first]  pipelines: [up]  steps: per row }
    core back { actors: [sum]  leaves: [second, close]  pipelines: [down]  finally: [end]  steps: per link }";

#[test]
fn results_do_not_depend_on_threads() {
    let filter = Filter::new(CHAIN);
    let good = "1\n2\n3\n0\n".repeat(25_000);
    let bad = format!("{good}oops\n");
    for (data, options, status, rows) in [
        (&good, "", 0, 25_001),
        (&bad, "", 1, 25_000),
        (&good, "--set first_fails=80000", 3, 20_000),
        (&good, "--set second_fails=80000", 3, 20_000),
        (&good, "--set second_fails=80000 --set first_fails=80001", 3, 20_000),
        (&bad, "--set second_fails=99999 --keep-going", 3, 24_999),
    ] {
        filter.0.write("data.csv", data);
        let run =
            |threads| filter.shell(&format!("./program data.csv --state --threads {threads} {options}")).exits(status);
        let (alone, together) = (run(1), run(2));
        assert_eq!(alone.stdout.lines().count(), 1 + rows, "{options}");
        assert!(alone.stdout == together.stdout, "{options}");
        assert_eq!(alone.stderr, together.stderr, "{options}");
    }
}

#[test]
fn a_busy_core_gets_a_thread_and_stays_live() {
    let filter = Filter::new(CHAIN);
    let mut running = Running::start(&filter, &["--threads", "2", "--set", "second_fails=100001"]);
    assert_eq!((&*running.line(), running.status("Threads")), ("n,x", 1));
    running.send("1\n".repeat(100_000) + "0\n");
    assert!(running.line().starts_with("100000,"));
    assert_eq!(running.status("Threads"), 2);
    // Nothing can reach an output after this fault, so the open pipe is not waited for.
    running.send("1\n");
    assert_eq!(running.end().0.code(), Some(3));
}

#[test]
fn a_core_whose_records_reach_nothing_stops() {
    Filter::new(CHAIN).shell("yes 1 | ./program --set second_fails=50000").exits(3).says("at step 50000");
}

#[test]
fn other_cores_run_to_their_end() {
    let filter = Filter::new(PAIR);
    filter.0.write("left.csv", "1\n".repeat(200_000));
    let outcome = filter.on("0\n", &["--in", "left=left.csv", "--out", "inverse=out.csv"]).exits(3);
    assert_eq!(outcome.says("fault[divide]").stdout.lines().count(), 200_001);
}

#[test]
fn cores_that_share_the_state_of_c_code_take_turns() {
    let folder = Folder::new();
    folder.write("ticket.c", "long ticket(void) { static long next; return next++; }\n");
    let source = "
        extern fn ticket() -> i64
        channel link(first: i64)
        output result(first: i64, second: i64)
        leaf send { process { emit(link(ticket())) } }
        leaf take { reads link  process { emit(result(link.first, ticket())) } }
        pipeline up { send -> link }
        pipeline down { link -> take }
        core front { leaves: [send]  pipelines: [up]  steps: 50000 }
        core back { leaves: [take]  pipelines: [down]  steps: per link }";
    let rows: String = (0..50_000).map(|step| format!("{},{}\n", 2 * step, 2 * step + 1)).collect();
    assert!(folder.build(source, &["ticket.c"]).run().success().stdout == format!("first,second\n{rows}"));
}

#[test]
fn a_long_chain_of_cores_needs_no_large_stack() {
    const LENGTH: usize = 300;
    let mut source = format!("input s0(x: i64)  output s{LENGTH}(x: i64)\n");
    for (this, next) in (0..LENGTH).zip(1..) {
        source += &format!(
            "{} leaf l{this} {{ reads s{this}  process {{ emit(s{next}(s{this}.x + 1)) }} }}
             pipeline p{this} {{ s{this} -> l{this} }}
             core c{this} {{ leaves: [l{this}]  pipelines: [p{this}]  steps: per s{this} }}\n",
            if next < LENGTH { format!("channel s{next}(x: i64)") } else { String::new() }
        );
    }
    let outcome = Filter::with_options(&source, &["-O0"]).shell("echo 5 | (ulimit -s 64; ./program)");
    assert_eq!(outcome.success().stdout, "x\n305\n");
}
