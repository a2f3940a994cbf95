//! JSON Lines, in and out.

use std::fmt::Write;

use super::Filter;

const IN: &str = "--input-format jsonl";

#[test]
fn a_record_is_an_object_with_keys_in_any_order() {
    let filter = Filter::copying("n: i64, x: f64, ok: bool, side: Side");
    let clean = "9007199254740993,1.5,true,Sell";
    for line in [
        r#"{"n":9007199254740993,"x":1.5,"ok":true,"side":"Sell"}"#,
        "\u{FEFF} { \"side\" : \"sell\" ,\t\"ok\": true, \"x\": 15e-1, \"n\": 9007199254740993.0 } \r",
        r#"{"n":"9007199254740993","a":{"n":[1,{"b":"}\"\\"},[]],"c":{}},"\u0078":1.5,"ok":true,"z":null,"side":1}"#,
    ] {
        filter.check(&[(&format!("{line}\n\n{line}"), IN, 0, &format!("{clean} {clean}"))]);
    }
    let renamed = r#"{"at":"1970-01-02","x":NaN,"ok":false,"side":"Buy"}"#;
    filter.check(&[(renamed, &format!("{IN} --column n=at --time n=s"), 0, "86400,NaN,false,Buy")]);
}

#[test]
fn what_is_written_is_json_and_reads_back() {
    let filter = Filter::copying("n: u8, x: f32, y: f64, ok: bool, side: Side");
    let csv = "n,x,y,ok,side\n1,0.1,-inf,true,Buy\n2,NaN,1e+300,false,Sell\n";
    let json = filter.on(csv, &["--output-format", "jsonl"]).success().stdout;
    let expected = r#"{"n":1,"x":0.1,"y":"-inf","ok":true,"side":"Buy"}
{"n":2,"x":"NaN","y":1e+300,"ok":false,"side":"Sell"}
"#;
    assert_eq!(json, expected);
    assert_eq!(filter.on(json, &["--input-format", "jsonl"]).success().stdout, csv);
}

#[test]
fn each_message_names_the_line_and_the_key() {
    let filter = Filter::copying("n: i8, x: f64");
    let deep = format!("{{\"a\":{}", "[".repeat(200));
    let lines = [
        r#"{"n":300,"x":1}"#,
        r#"{"n":1}"#,
        r#"{"n":1,"x":null}"#,
        r#"{"n":1,"x":2,"n":3}"#,
        r#"{"n":[1, 2],"x":1}"#,
        r#"{"n":true,"x":1}"#,
        r#"{"n":1,"x":one}"#,
        r#"{"n":1 "x":1}"#,
        r#"{"n":1,"x":1,}"#,
        r#"{"n":1,"x":1}{"#,
        r#"{"n":1,"x":"1\"#,
        r#"{"n":1,"x":"\ud800"}"#,
        r#"[{"n":1,"x":1}]"#,
        "n,x",
        &deep,
    ];
    let outcome = filter.on(lines.join("\n") + "\n{\"n\":1,\"x\":2}", &["--input-format", "jsonl", "--keep-going"]);
    let mut transcript = outcome.exits(1);
    assert_eq!(transcript.stdout, "n,x\n1,2.0\n");
    write!(transcript.stderr, "{}", filter.on(b"\x1F\x8B\x08", &["--input-format", "jsonl"]).exits(1).stderr).unwrap();
    insta::assert_snapshot!(transcript.stderr);
}
