//! A run that is cut in two, with its state saved in between.

use std::fs;
use std::os::unix::fs::PermissionsExt;

use super::{Filter, TOTAL};

/// Two cores, with a merge, a timer, a ring and every kind of value.
const MONITOR: &str = "
    enum Mode: u8 { Calm = 1, Busy = 7 }
    struct Seen { at: time   name: text(3)   level: f32? }
    input quote(at: time in s, name: text(3), level: f32?)
    input trade(at: time in s, size: i64)
    input tick(at: time in s) every 7s
    channel sum(n: u64, total: i64, old: Seen, mode: Mode)
    output report(n: u64, total: i64, old: Seen, mode: Mode, all: i64)
    actor watch {
        state { ring: [Seen; 5]   head: u32   total: i64   mode: Mode }
        initially { total = 1000 }
        on each quote {
            ring[head] = Seen(quote.at, quote.name, quote.level)
            head = if head == 4 { 0 } else { head + 1 }
        }
        on each trade {
            total += trade.size
            mode = if trade.size > 5 { Mode.Busy } else { Mode.Calm }
        }
        on each tick { emit(sum(step(), total, ring[head], mode)) }
        finally { emit(sum(step(), -1, ring[head], mode)) }
    }
    actor tell {
        state { all: i64 }
        on each sum { all += sum.total  emit(report(sum.n, sum.total, sum.old, sum.mode, all)) }
    }
    pipeline up { watch }
    pipeline down { tell }
    core second { actors: [watch]  pipelines: [up]  steps: per quote, trade, tick by at }
    core first { actors: [tell]  pipelines: [down]  steps: per sum }";

/// Runs the records of these seconds, and gives the rows without their header.
#[track_caller]
fn run(filter: &Filter, seconds: std::ops::Range<u32>, options: &[&str]) -> super::Outcome {
    let quote = |at| format!("{at},q{},{}\n", at % 100, if at % 5 == 0 { String::new() } else { format!("{at}.5") });
    filter.0.write("quotes", seconds.clone().filter(|at| at % 3 == 0).map(quote).collect::<String>());
    let trades: String = seconds.filter(|at| at % 40 < 20).map(|at| format!("{at},{}\n", at % 11)).collect();
    let mut outcome = filter.on(trades, &[&["--in", "quote=quotes"], options].concat());
    outcome.stdout = outcome.stdout.split_once('\n').unwrap_or_default().1.into();
    outcome
}

#[test]
fn a_run_that_is_cut_anywhere_gives_the_whole_runs_records() {
    let builds = [["-O0", "--strip"], ["-O2", "--recoverable"], ["-O2", "--target-cpu=native"]];
    let (builds, mut random) =
        (builds.map(|options| Filter::with_options(MONITOR, &options)), fastrand::Rng::with_seed(1));
    let whole = run(&builds[0], 0..300, &[]).success().stdout;
    assert_eq!(whole.lines().count(), 43);
    let state = builds[0].0.join("state").display().to_string();
    for _ in 0..10 {
        let mut cuts = [0, random.u32(..300), random.u32(..300), random.u32(..300), 300];
        cuts.sort_unstable();
        let mut pieces = String::new();
        for (index, cut) in cuts.windows(2).enumerate() {
            let options = ["--load-state", &state, "--save-state", &state];
            let options = &options[if index == 0 { 2 } else { 0 }..if index == 3 { 2 } else { 4 }];
            pieces += &run(&builds[random.usize(..3)], cut[0]..cut[1], options).success().stdout;
        }
        assert_eq!(pieces, whole, "{cuts:?}");
    }
}

#[test]
fn a_damaged_state_is_refused_and_a_forged_one_is_refused_or_harmless() {
    let (careful, optimised) = (Filter::with_options(MONITOR, &["-O0"]), Filter::new(MONITOR));
    run(&careful, 0..50, &["--save-state", "state"]).success();
    let good = careful.0.bytes("state");
    let load = |filter: &Filter, bytes: &[u8]| {
        filter.0.write("state", bytes);
        run(filter, 50..80, &["--load-state", "state"])
    };
    for length in [0, 5, good.len() / 2, good.len() - 1] {
        load(&optimised, &good[..length]).exits(1).says("cannot load state");
    }
    load(&optimised, &[&good[..], b"x"].concat()).exits(1).says("holds more than");

    let second = good.windows(9).rposition(|start| start == b"l1 state ").unwrap();
    let values = second + good[second..].windows(2).position(|pair| pair == b"\n\n").unwrap() + 2;
    let (end, mut harmless) = (good.len() - 8, 0);
    for at in values..end {
        let mut bad = good.clone();
        bad[at] ^= 0x48;
        if at % 16 == 0 {
            load(&optimised, &bad).exits(1).says("it is damaged");
        }
        let fnv = |hash: u64, &byte: &u8| (hash ^ u64::from(byte)).wrapping_mul(0x100_0000_01B3);
        let checksum = bad[second..end].iter().fold(0xCBF2_9CE4_8422_2325, fnv);
        bad[end..].copy_from_slice(&checksum.to_le_bytes());
        // The first value is the latest time. An earlier one is good, and has ticks to run for years.
        if at < values + 8 {
            continue;
        }
        let outcome = load(&optimised, &bad);
        if !outcome.stderr.contains("cannot load") {
            let expected = load(&careful, &bad);
            assert_eq!((outcome.status, outcome.stdout), (expected.status, expected.stdout), "byte {at}");
            harmless += 1;
        }
    }
    assert!(harmless > 0);
}

#[test]
fn a_state_is_written_whole_and_never_after_a_failure() {
    let filter = Filter::new(TOTAL);
    let first = "mkdir kept; ln -s kept/state link; echo 50 | ./program --save-state link; chmod 600 link";
    assert_eq!(filter.shell(first).success().stdout, "total\n2\n");
    let saved = filter.0.bytes("kept/state");
    for (line, status) in [
        ("printf '1\\nx\\n' | ./program --save-state link", 1),
        ("echo 0 | ./program --save-state link", 3),
        ("echo 1 | ./program --save-state link > /dev/full", 1),
        ("echo 1 | (ulimit -f 0; ./program --save-state link)", 1),
        ("echo 1 | ./program --load-state link --out statement=link", 2),
        ("./program --save-state link link", 2),
    ] {
        filter.shell(line).exits(status);
        assert_eq!(
            (filter.0.bytes("link"), fs::read_dir(filter.0.join("kept")).unwrap().count()),
            (saved.clone(), 1),
            "{line}"
        );
    }
    filter
        .shell("printf 'x\\n25\\n' | (echo 100; cat) | ./program --keep-going --load-state link --save-state link")
        .exits(1);
    assert_eq!(filter.shell("./program --load-state <(cat kept/state) --set whole=0").success().stdout, "total\n-7\n");
    assert_eq!(fs::metadata(filter.0.join("link")).unwrap().permissions().mode() & 0o777, 0o600);
}

#[test]
fn a_state_that_cannot_be_loaded_or_saved_leaves_the_outputs() {
    let filter = Filter::new(TOTAL);
    filter.0.write("old", "kept");
    for (option, cause) in [
        ("--load-state absent", "cannot load absent: No such file"),
        ("--load-state /dev/zero", "it is no saved state"),
        ("--save-state absent/state", "cannot write absent/state: No such file"),
        ("--save-state .", "Is a directory"),
    ] {
        filter.shell(&format!("echo 1 | ./program --out statement=old {option}")).exits(1).says(cause);
        assert_eq!(filter.0.read("old"), "kept");
    }
}

/// The file is what release 0.2.0 saved after the first 150 seconds.
#[test]
fn a_state_of_version_1_loads() {
    let filter = Filter::with_options(MONITOR, &["-O2"]);
    let state = filter.0.join("state").display().to_string();
    fs::write(&state, include_bytes!("version1.state")).unwrap();
    let rest = run(&filter, 150..300, &["--load-state", &state]).success().stdout;
    assert_eq!(rest.lines().count(), 22);
    assert!(run(&filter, 0..300, &[]).success().stdout.ends_with(&rest));
}

/// The private fields of the library's structs are saved too, so their names and meanings must last. The file is what
/// release 0.2.0 saved after 45 records.
#[test]
fn a_state_of_the_standard_library_loads() {
    const PROGRAM: &str = "
        import std.table
        import std.window
        input sample(at: time in s, x: i64)
        output seen(number: u32, old: i64?, least: i64, sum: i64, median: i64, greatest: i64)
        actor watch {
            state {
                keys: table.Keys<i64, 40>   delay: window.Delay<i64, 5>     least: window.Min<i64, 7>
                sum: window.Sum<i64, 8>     median: window.Median<i64, 5>   greatest: window.MaxWithin<i64, 6>
            }
            on each sample {
                let x = sample.x
                emit(seen(keys.number(x), delay.next(x), least.next(x), sum.next(x), median.next(x), greatest.next(sample.at, x, 3s)))
            }
        }";
    let filter = Filter::with_options(PROGRAM, &["-O2"]);
    let state = filter.0.join("state").display().to_string();
    fs::write(&state, include_bytes!("library.state")).unwrap();
    let rows_from = |first: u32| String::from_iter((first..90).map(|at| format!("{at},{}\n", at * at * 7 % 61)));
    let rest = filter.on(rows_from(45), &["--load-state", &state]).success().stdout;
    let whole = filter.on(rows_from(0), &[]).success().stdout;
    assert_eq!(Vec::from_iter(rest.lines().skip(1)), Vec::from_iter(whole.lines().skip(46)));
}
