//! Bad input ends the run with its place and cause, or is skipped with `--keep-going`.

use std::fmt::Write;

use super::{Filter, TOTAL};

#[test]
fn each_message_names_the_place_and_cause() {
    let filter = Filter::copying("n: i8, x: f32, ok: bool, side: Side");
    let rows = [
        ",1,1,Buy",
        "abc,1,1,Buy",
        "2.5,1,1,Buy",
        "1.0000000000000000000001,1,1,Buy",
        "128,1,1,Buy",
        "0xFF,1,1,Buy",
        "1e+30,1,1,Buy",
        "\"1,200\",1,1,Buy",
        "2024-01-31,1,1,Buy",
        "\"1\"2,1,1,Buy",
        "1,1e39,1,Buy",
        "1,0x10,1,Buy",
        "1,\u{1b}[2J\u{a0}5,1,Buy",
        "1,1,yes,Buy",
        "1,1,1,2",
        "\"1\n\",1,1,Hold",
        "1,1",
        "1,1,1,Buy,1",
        "1,\"1,1,Buy",
    ];
    let files: [&[u8]; 19] = [
        b"Title\nN,Price,OK\n1,1,1\n",
        b"p,q,r,s\n1,1,1,Buy\n",
        b"n|x|ok|side\n1|1|1|Buy\n",
        b"n,x,ok,side,N\n",
        b"1,1,1\n1,1,1\n",
        b"1;one;1;Buy\n1;1;1;Buy\n",
        b"n;x;ok;side\n1;1,5;1;Buy\n1;1.200;1;Buy\n",
        b"n;x;ok;side\n1;1.200;1;Buy\n1;1,5;1;Buy\n",
        b"n;x;ok;side\n1.000;1;1;Buy\n",
        b"n,x,ok,side,note\n1,1,1,Buy,\"a\n2,2,1,Buy,\"b\n",
        b"\xFF\xFEn\0,\0x\0\r\0\n\0",
        b"\x1F\x8B\x08,\"\0",
        b"\0\x01\0\0",
        b"{\"n\":1,\"x\":1}\n{\"n\":2,\"x\":1}\n",
        b"[\n  {\"n\": 1}\n]\n",
        b"\"n\",\"x\",\"ok\",\"side\"\n\"1\",1,1,TRUE,\"Buy\"\n",
        b"Title\n1,1,1,Buy\n2,1,1,Buy\n",
        b"n x ok kind\n1 1 1 Buy\n",
        b"1,1,1,Buy,a\nn,x,ok,side,note\n1,1,1,Buy,a\n",
    ];
    let mut transcript = String::new();
    let mut show = |shown: &[u8], data: &[u8]| {
        writeln!(transcript, "{}\n{}", shown.escape_ascii(), filter.on(data, &[]).exits(1).stderr).unwrap();
    };
    rows.iter().for_each(|row| show(row.as_bytes(), format!("N,x,ok,side\n\n{row}\n").as_bytes()));
    files.iter().for_each(|file| show(file, file));
    insta::assert_snapshot!(transcript);
}

#[test]
fn a_bad_time_is_not_guessed() {
    let filter = Filter::copying("at: i32");
    let with_time = |cell: &str| filter.on(format!("at\n{cell}\n"), &["--time", "at=s"]).exits(1).says("data.csv:2:");
    for cell in ["01/02/2024", "2023-02-29", "45322", "2024-01-31T25:00:00", "2024-01-31T10:00[Europe/Paris]"] {
        with_time(cell).says("is not an ISO 8601 date or time");
    }
    with_time("2024-01-31 10:00:00.5").says("use a finer unit");
    with_time("2040-01-01").says("outside the range of i32");
    filter.on("2024-01-31\n", &[]).exits(1).says("data.csv:1: error: column 1 (field at)").says("--time at=s");
}

#[test]
fn one_column_with_a_comma_is_doubtful() {
    Filter::copying("a: f64").on("1,5\n", &[]).exits(1).says("the row has 2 cells").says("--delimiter ';'");
}

#[test]
fn a_bad_first_record_is_not_split_at_its_decimal_comma() {
    Filter::copying("a: f64, b: f64").on("1,5;n/a\n", &[]).exits(1).says("column 2 (field b): \"n/a\"");
}

#[test]
fn the_records_before_are_delivered_and_finally_does_not_run() {
    let data = format!("amount\n{}oops\n1\n", "100\n".repeat(70_000));
    let outcome = Filter::new(TOTAL).command(&[]).input(data).run().exits(1).says("<stdin>:70002: error: column 1");
    assert_eq!((outcome.stdout.lines().count(), outcome.stdout.lines().last()), (70_001, Some("70000")));
}

#[test]
fn a_truncated_raw_record_is_bad_input() {
    let outcome = Filter::new(TOTAL).on(b"\x32\0\0\0\0\0\0\0abc", &["--input-format", "raw"]).exits(1);
    assert_eq!(outcome.says("data.csv: error: record 2 is truncated: it has 3 bytes").stdout, "total\n2\n");
}

#[test]
fn a_raw_enum_out_of_range_faults() {
    let outcome = Filter::copying("side: Side, ok: bool").on([1, 7, 2, 0], &["--input-format", "raw"]).exits(3);
    assert_eq!(outcome.says("fault[input]").says("number 2 of data.csv").stdout, "side,ok\nSell,true\n");
}

#[test]
fn a_row_may_have_16_mib_and_no_more() {
    let filter = Filter::copying("a: i64");
    let with_row_of = |length: usize| format!("a,note\n1,{}\r\n2,\n", "x".repeat(length - 2));
    assert_eq!(filter.on(with_row_of(16 << 20), &[]).success().stdout, "a\n1\n2\n");
    filter
        .on(with_row_of((16 << 20) + 1), &["--keep-going"])
        .exits(1)
        .says("data.csv:2: error: column 2: the row is longer");
    filter
        .shell("(echo a; echo '\"'; yes) | ./program")
        .exits(1)
        .says("<stdin>:2:")
        .says("unclosed at the limit of 16 MiB");
    filter.shell("./program /dev/zero").exits(1).says("16 MiB");
}

#[test]
fn a_fault_names_the_source_and_the_row() {
    let outcome = Filter::new(TOTAL).on("amount,note\n50,\"two\nlines\"\n\n25,\n0,\n1,\n", &[]).exits(3);
    assert_eq!(outcome.stdout, "total\n2\n6\n");
    let fault = "program.l1:12:24: fault[divide]: division by zero, at step 2";
    assert_eq!(outcome.stderr, format!("{fault}\n  note: the record is from line 6 of data.csv\n"));
}

#[test]
fn keep_going_skips_bad_rows_but_stops_at_a_fault() {
    let filter = Filter::new(TOTAL);
    let outcome = filter.on("1.5\n50\n1,2\n25\n", &["--keep-going"]).exits(1).says("data.csv:1:").says("data.csv:3:");
    assert!(outcome.stderr.ends_with("error: skipped 2 bad rows\n"));
    assert_eq!(outcome.stdout, "total\n2\n6\n-6\n");
    assert_eq!(filter.on("50\n0\n25\n", &["--keep-going"]).exits(3).stdout, "total\n2\n");
    assert_eq!(filter.on("50\n", &["--keep-going"]).success().stderr, "");
}

#[test]
fn keep_going_skips_faulting_steps_in_a_recoverable_build() {
    let filter = Filter::with_options(TOTAL, &["--recoverable"]);
    let outcome = filter.on("50\n0\nx\n0\n25\n0\n", &["--keep-going", "--state"]).exits(3);
    assert_eq!(outcome.stdout, "total\n2\n6\n-6\n");
    outcome.says("line 4 of").says("recent = [[0, 50], [0, 25]]").says("skipped 1 bad row and 3 faulting steps");
    assert_eq!(filter.on("50\n0\n25\n", &[]).exits(3).stdout, "total\n2\n");
}
