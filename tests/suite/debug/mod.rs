//! Objects and their debug information, as real linkers, debuggers and profilers see them.

mod gdb;
#[allow(dead_code, unused_imports, reason = "the fuzzer uses the rest")]
#[path = "../../../xtask/src/fuzz/generate/mod.rs"]
mod generate;
mod object;
mod oracle;
mod stops;
mod tools;
mod types;
mod values;

use crate::l0::emit as emitted;
use crate::support::Folder;

/// The records that `host.c` holds too. The last one overflows `book.position`.
const TRADES: &str = "side,price,qty\nBuy,1.5,10\nSell,2.25,4\nBuy,3,2000\nBuy,4,9223372036854775807\n";

/// A folder with the executable `risk`, which `run trades.csv --out summary=summary.csv` starts.
fn risk(level: &str) -> Folder {
    let folder = Folder::new();
    folder.copy("tests/suite/debug/risk.l1");
    folder.write("trades.csv", TRADES);
    folder.l1c(&["build", "risk.l1", level, "-o", "risk"]).run().success();
    folder
}

/// A folder with `risk.o`, and the executable `host` that it is linked into.
fn risk_with_host(level: &str) -> Folder {
    let folder = Folder::new();
    folder.copy("tests/suite/debug/risk.l1");
    folder.copy("tests/suite/debug/host.c");
    folder.l1c(&["build", "risk.l1", level, "--emit", "obj", "-o", "risk.o", "--header", "risk.h"]).run().success();
    folder.tool("cc", &["-g", "host.c", "risk.o", "-o", "host"]).run().success();
    folder
}
