//! Files as they are saved all give the clean file's result.

use super::Filter;

const CLEAN: &str = "unit_price,qty,side\n1.5,2,Buy\n-0.25,30,Sell\n";

/// Other ways to save [`CLEAN`].
pub const FORMS: &[(&str, &[u8])] = &[
    ("byte-order mark", b"\xEF\xBB\xBFunit_price,qty,side\n1.5,2,Buy\n-0.25,30,Sell\n"),
    ("CRLF", b"unit_price,qty,side\r\n1.5,2,Buy\r\n-0.25,30,Sell\r\n"),
    ("CR", b"unit_price,qty,side\r1.5,2,Buy\r-0.25,30,Sell\r"),
    ("CR CR LF", b"unit_price,qty,side\r\r\n1.5,2,Buy\r\r\n-0.25,30,Sell\r\r\n"),
    ("mixed line ends", b"unit_price,qty,side\r\n1.5,2,Buy\n-0.25,30,Sell\r\n"),
    ("no last line end", b"unit_price,qty,side\n1.5,2,Buy\n-0.25,30,Sell"),
    ("semicolons", b"unit_price;qty;side\n1.5;2;Buy\n-0.25;30;Sell\n"),
    ("decimal commas", b"unit_price;qty;side\n1,5;2,0;Buy\n-2,5E-01;30;Sell\n"),
    ("both decimal marks", b"unit_price;qty;side\n1,5;2;Buy\n-0.25;30;Sell\n"),
    ("tabs", b"note, long\tunit_price\tqty\tside\na,b;c\t1.5\t2\tBuy\n\t-0.25\t30\tSell\n"),
    ("sep line", b"\xEF\xBB\xBFsep=|\r\nunit_price|qty|side\r\n1.5|2|Buy\r\n-0.25|30|Sell\r\n"),
    ("sep line, no header", b"sep=;\n1,5;2;Buy\n-0,25;30;Sell\n"),
    (
        "titles",
        b"Sales; 2024,,\n\n# rate: 100\nqty,17\n\"Two\nlines\"\nunit_price,qty,side\n1.5,2,Buy\n-0.25,30,Sell\n",
    ),
    ("a title with commas", b"North, south, east\nunit_price;qty;side\n1,5;2;Buy\n-0,25;30;Sell\n"),
    ("blank rows", b"\n,,\nunit_price,qty,side\n\n1.5,2,Buy\n  \n,,\n\"\",\"\"\n-0.25,30,Sell\n,,,,\n\n"),
    ("header as words", b" SIDE , Unit Price,Qty \nBuy,1.5,2\nSell,-0.25,30\n"),
    ("no header", b"1.5,2,Buy\n-0.25,30,Sell\n"),
    ("no header, tabs", b"1.5\t2\tBuy\n-0.25\t30\tSell\n"),
    ("no header, decimal commas", b"1,5;2;Buy\n-0,25;30;Sell\n"),
    ("all quoted", b"\"unit_price\",\"qty\",\"side\"\r\n\"1.5\",\"2\",\"Buy\"\r\n\"-0.25\",\" 30 \",\"Sell\"\r\n"),
    ("spaces", b"unit_price, note, qty, side\n1.5, \"a, b\", 2, Buy\n  -0.25\t, c, \"30\" , Sell \n"),
    ("trailing delimiters", b"unit_price,qty,side,\n1.5,2,Buy,\n-0.25,30,Sell,\n"),
    ("line breaks in quotes", b"\"a\nnote\",unit_price,qty,side\n\"x,\r\n\"\"y\"\"\n\",1.5,2,Buy\n,-0.25,30,Sell\n"),
    ("any bytes", b"\xE9,unit_price,qty,side,\xE9\n\0\xFF\r\x1B,1.5,2,Buy,5\" pipe\n\"Big\" Jim,-0.25,30,Sell,\"\n\""),
    ("other spellings", b"unit_price,qty,side\n+15E-1,0x2,BUY\n-.25,+3.0e1,sell\n"),
];

#[test]
fn every_form_gives_the_clean_result() {
    let filter = Filter::copying("unit_price: f64, qty: i64, side: Side");
    for (form, data) in FORMS {
        let outcome = filter.on(data, &[]);
        assert_eq!((outcome.status, &*outcome.stdout, &*outcome.stderr), (Some(0), CLEAN, ""), "{form}");
    }
}

#[test]
fn every_form_gives_the_clean_result_when_it_comes_byte_by_byte() {
    let filter = Filter::copying("unit_price: f64, qty: i64, side: Side");
    for (form, data) in FORMS {
        assert_eq!(super::live::trickle(&filter, data), CLEAN, "{form}");
    }
}

#[test]
fn input_without_records_gives_only_the_header() {
    let filter = Filter::copying("a: i64, b: i64");
    for data in ["", "\n\n", "\u{FEFF}", "a,b", "Title\nb,a\n,\n", "sep=;\n"] {
        assert_eq!(filter.on(data, &[]).success().stdout, "a,b\n", "{data:?}");
    }
}

#[test]
fn without_a_header_the_first_record_is_kept() {
    let filter = Filter::copying("a: i64");
    assert_eq!(filter.on("7\n", &[]).success().stdout, "a\n7\n");
    assert_eq!(filter.on("7\n\n\"8\n", &[]).exits(1).says("data.csv:3:").stdout, "a\n7\n");
    assert_eq!(filter.on("7\nb\n9\n", &["--keep-going"]).exits(1).says("data.csv:2:").stdout, "a\n7\n9\n");
    assert_eq!(Filter::copying("buy: Side").on("sell\nbuy\n", &[]).success().stdout, "buy\nSell\nBuy\n");
}

#[test]
fn delimiter_overrides_what_is_found() {
    let filter = Filter::copying("a: f64");
    assert_eq!(filter.on("a\n1,5\n", &["--delimiter", ";"]).success().stdout, "a\n1.5\n");
    assert_eq!(filter.on("sep=,\nb,c|a\n1,2|3\n", &["--delimiter=|"]).success().stdout, "a\n3.0\n");
    assert_eq!(filter.on("b a\n1 2\n", &["--delimiter", " "]).success().stdout, "a\n2.0\n");
    assert_eq!(filter.on("b\ta\n1\t2\n", &["--delimiter", "tab"]).success().stdout, "a\n2.0\n");
}

#[test]
fn column_gives_a_field_another_header() {
    let filter = Filter::copying("t: f64, x: i64");
    let data = "t,\"Time, \"\"s\"\"\",DÉBIT=2\n9,0.5,7\n";
    let outcome = filter.on(data, &["--column", "t=time, \"s\"", "--column", "row.x=débit=2"]);
    assert_eq!(outcome.success().stdout, "t,x\n0.5,7\n");
    assert_eq!(filter.on("t\n4\n", &["--column", "x=t"]).success().stdout, "t,x\n4.0,4\n");
}

#[test]
fn names_that_differ_only_in_case_are_matched_exactly() {
    let filter = Filter::copying("x: Odd, X: Odd");
    assert_eq!(filter.on("X,x\nab,AB\n", &[]).success().stdout, "x,X\nAB,ab\n");
    filter.on("x,X\nab,Ab\n", &[]).exits(1).says("\"Ab\" could be several members of Odd");
}

#[test]
fn integers_are_exact_in_every_spelling() {
    let filter = Filter::copying("a: i64, b: u64, c: bool");
    let data = "-0x8000000000000000,0XfFFFFFFFFFFFFFFF,TRUE\n9007199254740993.0,1.8446744073709551615e19,0\n\
                -0,-0.0,1\n000000000000000000000000000000000012.,1200e-2,False\n0e+999999999999999999999,.0,0\n";
    let expected = "a,b,c\n-9223372036854775808,18446744073709551615,true\n\
                    9007199254740993,18446744073709551615,false\n0,0,true\n12,12,false\n0,0,false\n";
    assert_eq!(filter.on(data, &[]).success().stdout, expected);
}

#[test]
fn floats_may_be_infinite_or_not_numbers() {
    let outcome = Filter::copying("a: f32, b: f64").on("nan,-INF\n+inf,Infinity\n-0,1e-999\n", &[]);
    assert_eq!(outcome.success().stdout, "a,b\nNaN,-inf\ninf,inf\n-0.0,0.0\n");
}

#[test]
fn time_reads_iso_8601() {
    let filter = Filter::copying("at: i64, seconds: f64");
    for (text, milliseconds, seconds) in [
        ("2024-02-29", 1709164800000i64, "1709164800.0"),
        ("2024-02-29 13:45", 1709214300000, "1709214300.0"),
        ("2024-02-29 13:45:07", 1709214307000, "1709214307.0"),
        ("2024-02-29t13:45:07.25z", 1709214307250, "1709214307.25"),
        ("2024-02-29T13:45:07.123Z", 1709214307123, "1709214307.123"),
        ("2024-02-29T19:15:07+05:30", 1709214307000, "1709214307.0"),
        ("20240229T084507-0500", 1709214307000, "1709214307.0"),
        ("1969-12-31T23:59:59.9", -100, "-0.1"),
    ] {
        let outcome = filter.on(format!("{text},{text}\n"), &["--time", "at=ms", "--time", "seconds=s"]);
        assert_eq!(outcome.success().stdout, format!("at,seconds\n{milliseconds},{seconds}\n"), "{text}");
    }
    for (unit, count) in [("s", "1"), ("us", "1000000"), ("ns", "1000000000")] {
        let outcome = filter.on("1970-01-01 00:00:01,0\n", &["--time", &format!("at={unit}")]);
        assert_eq!(outcome.success().stdout, format!("at,seconds\n{count},0.0\n"));
    }
}
