//! Each example that comes with data, run on that data.

use crate::support::{Folder, files_under, project};

#[test]
fn each_gives_its_results_without_a_warning() {
    let mut results = String::new();
    for data in
        files_under(&project("examples"), "csv").iter().filter(|data| data.parent() == Some(&project("examples")))
    {
        let source = data.with_extension("l1");
        let ran = Folder::new().l1c(&["run"]).arg(&source).arg("--").arg(data).run().success();
        assert_eq!(ran.stderr, "");
        results += &format!("──── {}\n{}", source.file_name().unwrap().display(), ran.stdout);
    }
    insta::assert_snapshot!(results);
}
