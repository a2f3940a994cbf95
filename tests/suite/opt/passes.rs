//! Each file in `passes/` holds a step, and names on its second line the passes to run on it.

use l1c::l0::text;

use crate::support::{files_under, project};

const STEP: &str = "=== Blocks: step ===";
const SETUP: &str = "=== Blocks: setup ===\nentry:\n  terminate\n";
const FINALLY: &str = "=== Blocks: finally ===";

#[test]
fn each_pass_does_its_job() {
    let files = files_under(&project("tests/suite/opt/passes"), "l0");
    assert!(!files.is_empty());
    for file in files {
        let before = std::fs::read_to_string(&file).unwrap();
        let passes: Vec<&str> =
            before.lines().find_map(|line| line.strip_prefix("// passes: ")).unwrap().split(' ').collect();
        assert!(passes.iter().all(|pass| l1c::opt::pass_names().any(|known| known == *pass)), "{passes:?}");
        let core = format!("{}{FINALLY}\nexit:\n  terminate\n", before.replace(STEP, &format!("{SETUP}{STEP}")));
        let mut unit = text::parse(&core).unwrap_or_else(|error| panic!("{}: {error:?}", file.display()));
        l1c::opt::run_only(&passes, &mut unit.cores[0], &unit.interface).unwrap();
        let after = text::plain(&unit);
        let step = &after[after.find(STEP).unwrap()..after.find(FINALLY).unwrap()];
        insta::assert_snapshot!(file.file_stem().unwrap().to_str().unwrap(), step, &before);
    }
}
