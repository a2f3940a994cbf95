//! The command line: where streams go, params, and what a program says of itself.

use std::fmt::Write;

use super::{Filter, PAIR, TOTAL};
use crate::support::Folder;

#[test]
fn help_describes_this_program() {
    let help = Filter::new(TOTAL).shell("./program --help").success().stdout;
    insta::assert_snapshot!(help);
}

#[test]
fn wrong_usage_is_explained() {
    let mut transcript = String::new();
    let mut refuse = |filter: &Filter, lines: &[&str]| {
        for line in lines {
            let outcome = filter.shell(&format!("./program {line}")).exits(2);
            assert_eq!(outcome.stdout, "");
            writeln!(transcript, "{line}\n{}", outcome.stderr).unwrap();
        }
    };
    let for_one_input = [
        "--frobnicate",
        "--set",
        "--set whole",
        "--set hole=1",
        "--set whole=1.5",
        "--set whole=9223372036854775808",
        "--in statement=a",
        "--out entry=a",
        "--out statement=a --out statement=b",
        "--in entry=a b",
        "--missing -1",
        "--skip 1 --input-format jsonl",
        "--column total=a",
        "--time amount=days",
        "--time amount=s --input-format raw",
        "--output-format json",
        "--delimiter ab",
        "--threads 0",
    ];
    refuse(&Filter::new(TOTAL), &for_one_input);
    refuse(&Filter::new(PAIR), &["", "--in left=a", "--in left=- --out doubled=a", "--in left=a --out doubled=-"]);
    refuse(&Filter::copying("ok: bool"), &["--time ok=s", "--hex ok"]);
    insta::assert_snapshot!(transcript);
}

#[test]
fn set_takes_every_type_but_no_nan() {
    let filter = Filter::new(
        "enum Side { Buy, Sell }
         param gain: f32 = 1   param count: u8 = 2   param on: bool = false   param side: Side = Side.Buy
         output shown(gain: f32, count: u8, on: bool, side: Side)
         leaf show { process { emit(shown(gain, count, on, side)) } }
         pipeline main { show -> shown }
         core main { leaves: [show]  pipelines: [main]  steps: 1 }",
    );
    let outcome = filter.shell("./program --set gain=-inf --set=count=0xFF --set on=TRUE --set side=sell");
    assert_eq!(outcome.success().stdout, "gain,count,on,side\n-inf,255,true,Sell\n");
    for setting in ["gain=nan", "gain=1e39", "count=256", "count=-1", "count=", "on=2", "side=Hold"] {
        filter.command(&["--set", setting]).run().exits(2).says(setting);
    }
    assert!(filter.command(&["-h"]).run().success().stdout.contains("side: Side (Buy, Sell) = Buy"));
}

#[test]
fn streams_go_where_they_are_sent() {
    let filter = Filter::new(PAIR);
    filter.0.write("left.csv", "1\n2\n");
    filter.0.write("out.csv", "an older and longer file\n");
    let outcome = filter.command(&["--in", "left=left.csv", "--out", "doubled=out.csv"]).input("50\n").run();
    assert_eq!((outcome.success().stdout, filter.0.read("out.csv")), ("x\n2\n".into(), "x\n2\n4\n".into()));
    filter.shell("./program --in left=left.csv --out doubled=/dev/null --out inverse=/dev/null -- left.csv").success();
}

#[test]
fn an_output_never_overwrites_another_stream() {
    let filter = Filter::new(PAIR);
    filter.shell("echo 1 > in.csv; echo kept > old.csv; ln in.csv hard.csv; ln -s in.csv soft.csv").success();
    for outputs in [
        "--out doubled=in.csv",
        "--out doubled=old.csv --out inverse=hard.csv",
        "--out doubled=new.csv --out inverse=soft.csv",
        "--out doubled=new.csv --out inverse=./new.csv",
        "--out doubled=old.csv >> old.csv",
        "--out doubled=new.csv >> in.csv",
    ] {
        filter.shell(&format!("./program --in left=/dev/null {outputs} < in.csv")).exits(2).says("are the same file");
        assert_eq!([filter.0.read("in.csv"), filter.0.read("old.csv")], ["1\n", "kept\n"]);
        assert!(!filter.0.join("new.csv").exists());
    }
}

#[test]
fn a_file_that_cannot_be_opened_is_an_error() {
    let filter = Filter::new(TOTAL);
    filter.0.write("old.csv", "kept");
    filter.shell("./program absent.csv --out statement=old.csv").exits(1).says("cannot read absent.csv: No such file");
    filter.shell("./program . --out statement=old.csv").exits(1).says("cannot read .: Is a directory");
    filter.shell("./program --out statement=absent/a.csv").exits(1).says("cannot write absent/a.csv");
    assert_eq!(filter.0.read("old.csv"), "kept");
}

#[test]
fn a_file_never_stands_in_for_a_closed_standard_stream() {
    let filter = Filter::new(TOTAL);
    filter.shell("printf '1\\nx\\n' | ./program --keep-going --out statement=out.csv 2>&-").exits(1);
    assert_eq!(filter.0.read("out.csv"), "total\n100\n-100\n");
    filter.shell("./program out.csv >&-").exits(1).says("cannot write <stdout>");
}

#[test]
fn state_shows_every_field_unless_a_fault_spoiled_it() {
    let filter = Filter::new(TOTAL);
    let state = "ledger.total = 6\nledger.recent = [[0, 50], [0, 25]]\n";
    assert_eq!(filter.on("50\n25\n", &["--state"]).success().stderr, state);
    filter.on("50\n25\nx\n", &["--state"]).exits(1).says(state);
    filter.on("0\n", &["--state"]).exits(3).says("core main has no final state");
}

#[test]
fn stats_give_records_and_rate() {
    let outcome = Filter::new(TOTAL).on("1\n2\n3\n", &["--stats"]).success();
    outcome.says("input entry: 3 records, ").says("output statement: 4 records, ").says(" records/s\ntime: ");
}

#[test]
fn a_closed_program_takes_params_and_no_file() {
    let filter = Filter::new(
        "param first: i8 = 1
         leaf count { process { emit(first - step() as i8) } }
         leaf again { process { emit(first) } }
         pipeline main { count -> again }
         core main { leaves: [count, again]  pipelines: [main]  steps: 2 }",
    );
    let report = "Execution complete.\n  step_counter[0] = 2\n  output[0] = 4\n  output values: [-5, -5, -6, -5]\n";
    assert_eq!(filter.shell("./program --set first=-5").success().stdout, report);
    assert_eq!(filter.shell("./program --set first=-128").exits(3).says("fault[overflow]").stdout, "");
    filter.shell("./program data.csv").exits(2);
    filter.shell("./program --save-state state").exits(2);
    filter.shell("./program > /dev/full").exits(1).says("No space left on device");
}

#[test]
fn extern_fns_may_have_the_names_of_system_calls() {
    let folder = Folder::new();
    let names = ["unlink", "write", "open", "close", "poll", "signal", "raise"];
    folder.write("own.c", names.map(|name| format!("long {name}(long x) {{ return x + 1; }}\n")).concat());
    let source = format!(
        "{} input row(x: i64)  output result(y: i64)
         leaf call {{ reads row  process {{ emit(result({}row.x{})) }} }}
         pipeline main {{ row -> call }}
         core main {{ leaves: [call]  pipelines: [main]  steps: per row }}",
        names.map(|name| format!("extern fn {name}(x: i64) -> i64\n")).concat(),
        names.map(|name| format!("{name}(")).concat(),
        ")".repeat(names.len()),
    );
    assert_eq!(folder.build(&source, &["own.c"]).input("1\n").run().success().stdout, "y\n8\n");
}
