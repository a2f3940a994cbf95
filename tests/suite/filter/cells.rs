//! Structs, arrays, optionals, text, enums, times and durations, as cells and as JSON.

use proptest::collection::vec;
use proptest::prelude::*;

use super::Filter;

const TYPES: &str = "
    struct Point { x: i8  y: f32? }
    enum Id: i16 { Low = -3, None = 30, High }";

/// A program that copies records whose fields have these names and what follows them.
fn copying(fields: &[(&str, &str)]) -> Filter {
    let declared = fields.iter().map(|(name, rest)| format!("{name} {rest}")).collect::<Vec<_>>().join(", ");
    let values = fields.iter().map(|(name, _)| format!("row.{name}")).collect::<Vec<_>>().join(", ");
    Filter::new(&format!(
        "{TYPES} input row({declared})  output copy({declared})  actor pass {{ on each row {{ emit(copy({values})) }} }}"
    ))
}

#[test]
fn structs_and_arrays_have_a_column_for_each_scalar() {
    let filter = copying(&[("pts", ": [Point; 2]"), ("rain", "\"Rain, mm\": u8")]);
    let csv = "pts[0].x,pts[0].y,pts[1].x,pts[1].y,\"Rain, mm\"\n1,2.5,3,,4\n";
    let json = "{\"pts\":[{\"x\":1,\"y\":2.5},{\"x\":3,\"y\":null}],\"rain\":4}\n";
    for (data, options) in [
        (csv, &[][..]),
        ("1,2.5,3,NA,4\n", &[]),
        ("RAIN, MM;pts_1_y;pts_1_x;pts_0_y;PTS[0].X\n4;;3;2,5;1\n", &[]),
        ("a,pts_0_y,pts_1_x,pts_1_y,b\n1,2.5,3,,4\n", &["--column", "pts[0].x=a", "--column", "row.rain=b"]),
        (json, &["--input-format", "jsonl"]),
        (r#"{"rain":4,"pts":[{"y":2.5,"x":1},{"x":3}]}"#, &["--input-format", "jsonl"]),
    ] {
        assert_eq!(filter.on(data, options).success().stdout, csv, "{data}");
    }
    assert_eq!(filter.on(csv, &["--output-format", "jsonl"]).success().stdout, json);
    filter.on(csv, &["--column", "pts=a"]).exits(2).says("name one, such as pts[0].x");
    filter
        .on(r#"{"pts":[{"x":1},{"y":1}]}"#, &["--input-format", "jsonl"])
        .exits(1)
        .says("key pts[1].x: it is missing");
    filter.on(r#"{"pts":[{"x":1}]}"#, &["--input-format", "jsonl"]).exits(1).says("has 1 item, but must have 2");
}

#[test]
fn none_has_several_spellings() {
    // The first record goes through the general reader, and the others through the shortcut.
    copying(&[("n", ": i32?"), ("id", ": Id?"), ("word", ": text(5)?")]).check(&[
        ("n,id,word\n1,-3,a\nNA,none,NA\n#n/a,NULL,\n,,\n\nNone,31,\"\"\n", "", 0, "1,Low,a ,None,NA ,, ,, ,High,"),
        ("-9999,High,-9999\n-9999,?,-9999\n-9998,Low,x\n", "--missing -9999 --missing ?", 0, ",High, ,, -9998,Low,x"),
        ("1,0,a\n", "", 1, ""),
    ]);
    copying(&[("n", ": i32?")]).check(&[("n\n1\n\"\"\n\nna\n", "", 0, "1 \"\" \"\"")]);
    Filter::copying("a: f64, b: f64").on("1,\n", &[]).exits(1).says("give the field the type f64?");
}

#[test]
fn text_is_quoted_and_never_a_formula() {
    let filter = copying(&[("word", ": text(6)"), ("n", ": u8")]);
    let rows = "a,0\n b ,0\n\" b\",0\n\"x;\"\"\",0\n=1+2,0\n'=1+2+3,0\n''@a,0\n-1.5,0\n-,0\n'a,0\n,0\n";
    let written = "a,0\nb,0\n\" b\",0\n\"x;\"\"\",0\n'=1+2,0\n'=1+2+3,0\n''@a,0\n-1.5,0\n-,0\n'a,0\n,0\n";
    assert_eq!(filter.on(rows, &[]).success().stdout, format!("word,n\n{written}"));
    filter.check(&[
        ("=a,0\n'=a,0\n", "--verbatim", 0, "=a,0 '=a,0"),
        ("a,0\nabcdeé,0\n", "", 1, "a,0"),
        ("a,0\na\0,0\n", "", 1, "a,0"),
    ]);
}

#[test]
fn a_stream_of_text_alone_needs_a_header() {
    copying(&[("a", ": text(4)"), ("b", ": text(4)")]).check(&[
        ("x,y\nz,w\n", "", 1, ""),
        ("Title\na,b\nx,y\na,a\nB,A\nw,z\n", "", 0, "x,y a,a z,w"),
        ("x,y\n", "--column a=2 --column b=1", 0, "y,x"),
    ]);
    copying(&[("a", ": text(4)")]).check(&[("a\nx\na\n\n\"\"\n", "", 0, "x a \"\"")]);
}

#[test]
fn any_text_is_written_and_read_back() {
    let filter = copying(&[("short", ": text(7)"), ("long", ": text(24)"), ("n", ": u8")]);
    let texts = ("[a-c]{0,7}|[-=@'\",; \t\r\n1.\\\\]{0,7}", "[a-z ]{0,24}|[é\u{1}\"'+]{0,12}");
    let check = |records: Vec<(String, String)>| {
        let raw: String =
            records.iter().map(|(short, long)| format!("{short:\0<7}{long}{}", "\0".repeat(25 - long.len()))).collect();
        for format in ["csv", "jsonl"] {
            let text = filter.on(&raw, &["--input-format", "raw", "--output-format", format]).success().stdout;
            prop_assert!(
                filter.on(&text, &["--input-format", format, "--output-format", "raw"]).success().stdout == raw,
                "{text}"
            );
        }
        Ok(())
    };
    super::round_trip::runner(8).run(&vec(texts, 0..1000), check).unwrap();
}

#[test]
fn times_and_durations_are_exact() {
    let filter = copying(&[("at", ": time"), ("span", ": duration"), ("sent", ": time in ms")]);
    let rows =
        "2024/03/01 14:30 UTC,-200ms,1.5\n2024-03-01T15:30:00.0001+01:00,1.5min,-0.000001\n2024-03-01,0d,1970-01-02\n";
    filter.check(&[
        (
            rows,
            "",
            0,
            "2024-03-01T14:30:00Z,-0.2s,1.5 2024-03-01T14:30:00.000100Z,90s,-0.000001 2024-03-01T00:00:00Z,0s,86400000",
        ),
        ("1.5;2,5;3\n", "--time at=s --time span=us --time sent=s --decimal .", 1, ""),
        ("1.5,2.5,3\n", "--time at=s --time span=us --time sent=s", 0, "1970-01-01T00:00:01.500Z,0.0000025s,3000"),
        ("1970-01-02,1s,0\n", "--time copy.at=s", 0, "86400,1s,0"),
    ]);
    let json = filter.on("1970-01-02,1s,2\n", &["--output-format", "jsonl"]).success().stdout;
    assert_eq!(json, "{\"at\":\"1970-01-02T00:00:00Z\",\"span\":\"1s\",\"sent\":2}\n");
    filter.on("5,1s,0\n", &[]).exits(1).says("declare the field as `time in s`");
    filter.on("2300-01-01,1s,0\n", &[]).exits(1).says("the years 1677 to 2262");
    filter.on("2024-01-01,1s,0.0000001\n", &[]).exits(1).says("not a whole number of nanoseconds");
}

const PARAMS: &str = r#"
    struct Point { x: i8  y: f32? }
    // Corners, clockwise.
    param fence: [Point; 2] = [Point(1, 2), Point(3, none)]
    param label: text(8) = "a \"b\""
    param wait: duration = 90s
    input row(at "Time": time in us, pos: Point)
    output seen(n: u8)
    actor keep {
        state { fence_now: [Point; 2]  label_now: text(8)  until: time? }
        on each row {
            fence_now = fence
            label_now = label
            until = row.at + wait
            emit(seen(1))
        }
    }"#;

#[test]
fn set_takes_a_path_and_state_shows_every_type() {
    let filter = Filter::new(PARAMS);
    let state = filter.shell(
        "echo 0,1,1 | ./program --state --set 'fence[0].y=' --set 'fence[1].y=-1' --set 'label= x' --set wait=1h",
    );
    assert_eq!(
        state.success().stderr,
        "keep.fence_now = [Point(x: 1, y: none), Point(x: 3, y: -1.0)]\nkeep.label_now = \" x\"\nkeep.until = 1970-01-01T01:00:00Z\n"
    );
    for (setting, cause) in [
        ("fence=1", "the elements fence[0] to fence[1]"),
        ("fence[2].x=1", "the elements fence[0] to fence[1]"),
        ("fence[1].z=1", "fence[1] is a struct, with the fields x, y"),
        ("fence[1].y=nan", "cannot be NaN"),
        ("label[0]=1", "label has no parts"),
        ("label=123456789", "too many for text(8)"),
    ] {
        filter.command(&["--set", setting]).run().exits(2).says(cause);
    }
    insta::assert_snapshot!(filter.shell("./program --help").success().stdout);
}

#[test]
fn a_fault_names_its_file_its_text_and_its_calls() {
    let folder = crate::support::Folder::new();
    folder.write("lib/rules.l1", "fn inner(x: i64) { assert(x > 0, \"REQ-12\") }\nfn outer(x: i64) { inner(x) }\n");
    let source = "import \"lib/rules.l1\"\ninput row(x: i64)\nactor check { on each row { rules.outer(row.x) } }\n";
    let expected = "lib/rules.l1:1:20: fault[assert]: the assertion is false: REQ-12, at step 1
  note: in rules.inner, called at lib/rules.l1:2:20
  note: in rules.outer, called at program.l1:3:35
  note: the record is from line 2 of <stdin>\n";
    assert_eq!(folder.build(source, &[]).input("1\n0\n").run().exits(3).stderr, expected);
}
