//! Files as loggers and instruments write them: nothing is lost or swapped in silence.

use super::Filter;

impl Filter {
    /// The exit status, and the records with spaces between them.
    pub(super) fn reads(&self, data: impl AsRef<[u8]>, args: &str) -> (i32, String) {
        let outcome = self.on(data, &args.split_whitespace().collect::<Vec<_>>());
        (outcome.status.unwrap(), outcome.stdout.lines().skip(1).collect::<Vec<_>>().join(" "))
    }

    /// Each case has a file, options, and the status and records that they give.
    #[track_caller]
    pub(super) fn check(&self, cases: &[(&str, &str, i32, &str)]) {
        for &(data, args, status, records) in cases {
            assert_eq!(self.reads(data, args), (status, records.into()), "{data:?} {args}");
        }
    }
}

fn pair() -> Filter {
    Filter::copying("bid: i32, ask: i32")
}

#[test]
fn column_chooses_by_position_and_is_never_ignored() {
    pair().check(&[
        ("101,99\n102,98\n", "--column bid=2 --column ask=1", 0, "99,101 98,102"),
        ("x,7,1,2\ny,8,2,1\n", "--column bid=2 --column ask=4", 0, "7,2 8,1"),
        ("1,x,2\n", "--column ask=3", 0, "1,2"),
        ("Log\na,b,c\n1,2,3\n", "--column bid=3 --column ask=1", 0, "3,1"),
        ("bid,v,v\n1,2,3\n", "--column ask=3", 0, "1,3"),
        ("bid,2020,2\n1,2,3\n", "--column ask=2020", 0, "1,2"),
        ("id,2020,2021\n1,2,3\n", "--column bid=2021 --column ask=2020", 0, "3,2"),
        ("id,2,1\n7,8,9\n", "--column bid=\"1\" --column ask=\"2\"", 0, "9,8"),
        ("1 2 3\n", "--column bid=3 --column ask=1", 0, "3,1"),
        ("7,x\n8,9\n", "--column bid=1 --column ask=2", 1, ""),
        ("1,2\n", "--column bid=2", 1, ""),
        ("1,2\n", "--column bid=3", 1, ""),
        ("1,2\n3,4\n", "--column bid=Nowhere --keep-going", 1, ""),
        ("1,2\n", "--column bid=1 --column bid=2", 2, ""),
    ]);
}

#[test]
fn data_is_never_dropped_as_a_title() {
    let rows = |row: &str, count| row.repeat(count) + "bid,ask,venue\n7,8,x\n";
    let filter = pair();
    filter.check(&[
        (&rows("1,2,x\n", 1), "", 1, ""),
        (&rows("1,2,x\n", 500), "", 1, ""),
        (&rows("1,2,x,y\n", 2), "", 1, ""),
        (&rows("x,1,2,3\n", 500), "", 1, ""),
        (&rows("1,2,x\n", 3), "--skip 3", 0, "7,8"),
        ("mon,1,2\ntue,1,2\nday,bid,ask\nwed,3,4\n", "", 1, ""),
        ("mon,1,2\nday,bid,ask\n", "", 1, ""),
        ("Rate,100,200\nt,bid,ask\n0,3,4\n", "", 0, "3,4"),
        ("1,2\nask,bid\n4,3\n", "", 0, "1,2 3,4"),
    ]);
    filter.on(rows("Gain,1,2,3\n", 1), &[]).success().says("data.csv:1: warning: skipped as a title");
    filter.on("1,2\nask,bid\n", &[]).success().says("data.csv:2: warning: this is a header, but the rows above it");
}

#[test]
fn a_later_header_is_a_header() {
    pair().check(&[
        ("bid,ask\n1,2\nbid,ask\n3,4\n", "", 0, "1,2 3,4"),
        ("bid,ask\nask,bid\n2,1\n\u{FEFF}\"n;o\";Bid;Ask\nx;3;4\n", "", 0, "1,2 3,4"),
        ("bid,ask\nV,V\n1,2\nbid,ask\nV,V\n3,4\n", "", 0, "1,2 3,4"),
        ("a,b\n1,2\na,b\n3,4\n", "--column bid=2 --column ask=1", 0, "2,1 4,3"),
        ("bid,ask\n1,2\nsize,bid\n3,4\n", "--keep-going", 1, "1,2"),
        ("bid,ask\nsize,bid\n3,4\n", "--keep-going", 1, ""),
        ("t,bid,ask\n0,1,2\nt,volts,amps\n0,3,4\n", "--keep-going", 1, "1,2"),
        ("bid,ask\n1,2\nask\n3,4\n", "--keep-going", 1, "1,2"),
        ("bid,ask\n1,2\nn/a,n/a\n3,4\n", "--keep-going", 1, "1,2 3,4"),
    ]);
}

#[test]
fn all_rows_may_have_another_width_than_the_header() {
    let many = "1,2,\n".repeat(100);
    pair().check(&[
        ("bid,ask\n1,2,\n3,4,\n", "", 0, "1,2 3,4"),
        ("1;2;\n3;4;\n", "", 0, "1,2 3,4"),
        ("bid,ask,\n1,2\n3,4\n", "", 0, "1,2 3,4"),
        ("bid\task\tComment\n1\t2\n3\t4\n", "", 0, "1,2 3,4"),
        ("bid,ask,size\n1,2,9\n4,9\n", "", 1, "1,2"),
        ("bid,ask,size\n4,9\n1,2,9\n5,6,9\n", "--keep-going", 1, "4,9 5,6"),
        ("bid,ask\n1,2,\n3,4\n", "", 1, "1,2"),
        (&format!("bid,ask\n{many}3,4,5\n"), "", 1, &["1,2"; 100].join(" ")),
        ("\"bid\",\"ask\"\n\"1\",5,\n", "", 1, ""),
        ("bid size ask note\n1 2 3\n", "", 1, ""),
    ]);
}

#[test]
fn rows_of_units_are_skipped_aloud() {
    let filter = Filter::copying("air: f64");
    let outcome = filter.on("\"Site\",\"Logger\"\nRECORD,Air\nRN,Deg C\n,Avg\n0,11.5\n", &[]).success();
    assert_eq!(outcome.says("data.csv:3: warning: skipped as a row of units: \"RN,Deg C\"").stdout, "air\n11.5\n");
    filter.check(&[
        ("t,air\ns,1/s\n0,1\n", "", 0, "1.0"),
        ("air\nm/s^2\n[0.1 V]\nW m-2\n1\n", "", 0, "1.0"),
        ("air\n3.3V\n1\n", "", 1, ""),
        ("air\n#VALUE!\n1\n", "", 1, ""),
        ("t,air\n0,ERR\n1,1\n", "", 1, ""),
        ("air\nn/a\n1\n", "", 1, ""),
        ("air\n1\ndegC\n", "", 1, "1.0"),
        ("air\n1\n\"\"\n3\n", "", 1, "1.0"),
        ("air\n\"\"\n3\n", "", 1, ""),
    ]);
}

#[test]
fn columns_may_be_aligned_with_spaces() {
    pair().check(&[
        ("Buoy 7\nhh  BID\tASK \r\n hr  m   m\r\n10  120  10 \r\n\r\n11   90   9\r\n", "", 0, "120,10 90,9"),
        ("#ask bid\n  2 1\n", "", 0, "1,2"),
        ("# t bid ask\n0 1 2\n# t ask bid\n0 4 3\n", "", 0, "1,2 3,4"),
        ("note bid ask\n\"a b\" 1 2\n", "", 0, "1,2"),
        ("  1  2\n 30 40\n", "", 0, "1,2 30,40"),
        ("The bid and ask\nask;bid\n2;1\n", "", 0, "1,2"),
        ("bid ask\n1 2\n3\n", "", 1, "1,2"),
    ]);
}

#[test]
fn a_decimal_mark_that_any_column_shows_counts() {
    let whole = "1;950;230\n".repeat(200);
    let read = ["950.0"; 201].join(" ");
    Filter::copying("w: f64").check(&[
        ("h;w;v\n1;950;229,5\n2;1.050;230\n", "", 1, "950.0"),
        ("h;w;v\n1;1.050;1.229,5\n", "", 1, ""),
        ("h;w;v\n1;1.050;230\n2;950;229,5\n", "", 1, "1.05"),
        (&format!("h;w;v\n{whole}1;950;229,5\n2;1.050;230\n"), "", 1, &read),
        ("d;w\n01.02.2024;1,050\n", "", 0, "1.05"),
        ("h\tw\n0\t0,250000\n1\t1,500\n", "", 0, "0.25 1.5"),
        ("h\tw\n0,5\t1,500\n", "", 0, "1.5"),
        ("h\tw\n0\t1.500\n", "", 0, "1.5"),
        ("h\tw\n0\t1,500\n", "", 1, ""),
        ("h\tw\n0\t1,500\n", "--decimal ,", 0, "1.5"),
        ("h;w\n0;1,5\n0;1.500\n", "--decimal ,", 1, "1.5"),
        ("w\n−1.5e−1\n", "", 0, "-0.15"),
    ]);
}

#[test]
fn bare_hexadecimal_is_no_exponent() {
    let filter = Filter::copying("id: u32");
    filter.on("id\n000001E2\n", &[]).exits(1).says("--hex id");
    filter.check(&[
        ("id\n1.2e3\n1e+05\n1E2\n", "", 1, "1200 100000"),
        ("id\n120\n120\n000001E2\n0xff\n", "--hex id", 0, "288 288 482 255"),
        ("id\nFF\n1\n", "--hex id", 0, "255 1"),
        ("id\n1\nFF\n", "", 1, "1"),
    ]);
}

#[test]
fn times_are_read_as_loggers_write_them() {
    let filter = Filter::copying("t: i64");
    let spellings = "t\n2022.03.04 09:00:01\n2022/03/04 09:00:01 UTC\n2022/3/4 9:00:01\n2022-03-04 10:00:01 +0100\n";
    let leap =
        "t\n2016-12-31T23:59:59.9Z\n2016-12-31T23:59:60.1Z\n2017-01-01T00:59:60+01:00\n2017-01-01T00:00:00.05Z\n";
    filter.check(&[
        (spellings, "--time t=s", 0, &["1646384401"; 4].join(" ")),
        (
            "Time,x,Date\n09:00:01,,2022-03-04\n09:00:02,,2022-03-04\n",
            "--time t=s --column t=Date+Time",
            0,
            "1646384401 1646384402",
        ),
        ("2022-03-04,09:00:01\n2022-03-04,\n", "--time t=s --column t=1+2", 1, "1646384401"),
        (leap, "--time t=ms", 0, "1483228799900 1483228800000 1483228800000 1483228800050"),
    ]);
    for impossible in ["2022-03-04 10:00:60", "2022-03-04T10:00+15:00", "2022-03-04T10:00+01:00 UTC", "2022/03.04"] {
        filter.on(format!("t\n{impossible}\n"), &["--time", "t=s"]).exits(1).says("is not an ISO 8601");
    }
}

#[test]
fn line_ends_within_quotes_do_not_set_the_kind() {
    pair().check(&[
        ("bid,ask,\"no\nte\"\r1,2,a\r3,4,b\r", "", 0, "1,2 3,4"),
        ("bid,ask,\"no\rte\"\n1,2,a\rb\n", "", 0, "1,2"),
    ]);
}

#[test]
fn several_files_each_have_their_header() {
    let filter = pair();
    filter.0.write("a.csv", "bid,ask\n1,2");
    filter.0.write("b.csv", "\u{FEFF}Title\r\nask;bid\r\n4;3\r\n");
    filter.0.write("c.csv", "5,6\nx,7\n");
    assert_eq!(
        filter.shell("echo 7,8 | ./program a.csv - /dev/null b.csv").success().stdout,
        "bid,ask\n1,2\n7,8\n3,4\n"
    );
    let outcome = filter.shell("./program --in row=b.csv --in row=c.csv --in row=a.csv").exits(1);
    assert_eq!(outcome.says("c.csv:2: error").stdout, "bid,ask\n3,4\n5,6\n");
    assert_eq!(filter.shell("./program a.csv absent.csv").exits(1).says("cannot read absent.csv").stdout, "");
    assert_eq!(filter.shell("ulimit -n 20; ./program $(yes a.csv | head -100) | wc -l").stdout, "101\n");
}
