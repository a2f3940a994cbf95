//! What gdb shows of structs, optionals, texts, times, methods and libraries.

use crate::support::{Folder, LEVELS};

fn bars(level: &str) -> Folder {
    let folder = Folder::new();
    folder.copy("tests/suite/capi/programs/bars.l1");
    folder.write("trades.csv", "1709303400250,A\"B,Sell,2.5,7,0,0\n1709303401750,CD,Buy,,3,0,0\n");
    folder.l1c(&["build", "bars.l1", level]).run().success();
    folder
}

#[test]
fn values_read_as_in_the_source_in_a_folder_that_gdb_trusts() {
    for level in LEVELS {
        bars(level).console(
            r#"$ gdb -q -iex 'add-auto-load-safe-path /' --args ./bars trades.csv --set limit=6
            (gdb) run
            ...
            (gdb) frame function books.each_trade
            ...
            (gdb) print trade
            $1 = trade_record {at: 2024-03-01T14:30:00.250Z, symbol: "A\"B", side: Side::Sell, price: some(2.5), size: 7, tags: [0, 0]}
            (gdb) print band
            $2 = Range {low: 0, high: 100}"#,
        );
    }
}

#[test]
fn methods_are_frames_and_the_standard_library_has_its_source() {
    bars("-O0").console(
        r#"$ gdb -q -iex 'set auto-load off' --args ./bars trades.csv --out bar=/dev/null
        (gdb) break table.l1:13
        ...
        (gdb) run
        Breakpoint 1[..]Keys<text(6), 4>.number (key=[..]) at [..]/table.l1:13
        13 if let known = find(key) { return known }
        (gdb) print _count
        $1 = 0
        (gdb) up
        #1 books.each_trade () at bars.l1:31
        ...
        (gdb) print last
        $2 = none
        (gdb) print trade.at
        $3 = 1709303400250000000"#,
    );
}

#[test]
fn a_method_shows_the_element_that_it_runs_on_and_an_argument_from_the_record() {
    let folder = Folder::new();
    let source = "input s(door: u8, codes: [u16; 3])
        struct Door {
            opened: u32  code: u16
            mut fn open(codes: [u16; 3]) {
                opened += 1  code = codes[opened % 3]
                assert(opened < 2)
            }
        }
        actor hall { state { doors: [Door; 4] }  on each s { doors[s.door].open(s.codes) } }";
    folder.write("doors.l1", source);
    folder.write("rows.csv", "2,1,2,3\n1,4,5,6\n2,7,8,9\n");
    folder.l1c(&["build", "doors.l1", "-O0"]).run().success();
    folder.console(
        "$ gdb -q -iex 'set auto-load off' --args ./doors rows.csv
        (gdb) run
        ...
        (gdb) frame function Door.open
        ...
        (gdb) print code
        $1 = 9
        (gdb) print codes
        $2 = [7, 8, 9]",
    );
}
