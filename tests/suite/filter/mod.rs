//! Executables as Unix filters: their files, options, pipes, signals and threads.

mod bad_input;
mod cells;
mod cores;
mod forms;
mod instruments;
mod json;
mod live;
mod merges;
mod options;
mod process;
mod round_trip;
mod saved;
mod threads;

use crate::support::{Command, Folder, Outcome};

/// A built program, in its folder.
struct Filter(Folder);

impl Filter {
    #[track_caller]
    fn new(source: &str) -> Filter {
        Filter::with_options(source, &[])
    }

    #[track_caller]
    fn with_options(source: &str, options: &[&str]) -> Filter {
        let folder = Folder::new();
        let _ = folder.build(source, options);
        Filter(folder)
    }

    /// A program that writes each record as it reads it. `fields` is like `a: i64, b: f64`.
    #[track_caller]
    fn copying(fields: &str) -> Filter {
        let values: Vec<_> =
            fields.split(',').map(|field| format!("row.{}", field.split(':').next().unwrap().trim())).collect();
        Filter::new(&format!(
            "enum Side {{ Buy, Sell }}
             enum Odd {{ ab, AB, A_name_that_is_longer_than_any_number_can_ever_be }}
             input row({fields})
             output copy({fields})
             leaf pass {{ reads row  process {{ emit(copy({})) }} }}
             pipeline main {{ row -> pass }}
             core main {{ leaves: [pass]  pipelines: [main]  steps: per row }}",
            values.join(", ")
        ))
    }

    fn command(&self, args: &[&str]) -> Command {
        self.0.program("program").args(args)
    }

    /// Runs it on the file `data.csv`.
    fn on(&self, data: impl AsRef<[u8]>, args: &[&str]) -> Outcome {
        self.0.write("data.csv", data);
        self.command(args).arg("data.csv").run()
    }

    /// Runs a line of bash in its folder.
    fn shell(&self, line: &str) -> Outcome {
        self.0.tool("bash", &["-c", line]).run()
    }
}

/// A running total, with a record for each step and one from `finally`.
const TOTAL: &str = "\
// What each amount is divided into.
param whole: i64 = 100

input  entry(amount: i64)
output statement(total: i64)

actor ledger {
    state { total: i64   recent: [[i64; 2]; 2] }
    window view : (total) readers(report, close)
    on Add(amount: i64) {
        recent[step() % 2][1] = amount
        total += whole / amount
    }
}
leaf feed { reads entry  process { forward(ledger, Add(entry.amount)) } }
leaf report { reads ledger.view  process { emit(statement(ledger.view.total)) } }
leaf close { reads ledger.view  process { emit(statement(-ledger.view.total)) } }

pipeline main { feed -> ledger -> report }
pipeline end { ledger -> close }
core main { actors: [ledger]  leaves: [feed, report, close]  pipelines: [main]  finally: [end]  steps: per entry }
";

/// Two cores that have nothing to do with each other.
const PAIR: &str = "
    input left(x: i64)   output doubled(x: i64)
    input right(x: i64)  output inverse(x: i64)
    leaf double { reads left  process { emit(doubled(left.x * 2)) } }
    leaf invert { reads right  process { emit(inverse(100 / right.x)) } }
    pipeline first { left -> double }
    pipeline second { right -> invert }
    core one { leaves: [double]  pipelines: [first]  steps: per left }
    core two { leaves: [invert]  pipelines: [second]  steps: per right }";
