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
        Breakpoint 1, [..]Keys<text(6), 4>.number (key=[..]) at [..]/table.l1:13
        13 let slot = _slot_for(key)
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
