//! The `l1c` command as its users meet it.

mod cache;
mod commands;
mod conformance;
mod docs;
mod integration;
mod limits;
mod linking;
mod outputs;
mod profiles;
mod provenance;
mod testing;
mod units;

use crate::support::Folder;

const REPORT: &str = "\
Execution complete.
  step_counter[0] = 4
  output[0] = 4
  ledger_state[0] = 12
  ledger_purchase_queue[0] = 8
  output values: [21, 42, 63, 84]
";

/// A filter that gives the value of `expression` for each `row.x`.
fn filter(items: &str, expression: &str) -> String {
    format!(
        "{items}
input row(x: i64)
output result(y: i64)
leaf map {{ reads row process {{ emit(result({expression})) }} }}
pipeline main {{ row -> map }}
core main {{ leaves: [map] pipelines: [main] steps: per row }}
"
    )
}

/// A folder with `product.l1`, which prints [`REPORT`], and `double.l1`, a filter.
fn folder() -> Folder {
    let folder = Folder::new();
    folder.copy("examples/product.l1");
    folder.write("double.l1", filter("", "row.x * 2"));
    folder
}

/// The names in a folder, in order.
fn names_in(folder: &std::path::Path) -> Vec<String> {
    let entries = std::fs::read_dir(folder).into_iter().flatten();
    let mut names: Vec<String> = entries.map(|entry| entry.unwrap().file_name().into_string().unwrap()).collect();
    names.sort();
    names
}
