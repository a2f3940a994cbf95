//! Runs every program and command that the README and `docs/` show.
//!
//! Each page runs from top to bottom in a folder of its own, with a copy of `examples` and `l1c` on the `PATH`.
//!
//! | Block | What happens |
//! |---|---|
//! | `LANGUAGE file=NAME` | It is saved under that name. |
//! | `LANGUAGE append=NAME` | It is added to that file. |
//! | `l1` | It must pass `l1c check`, unless it is marked `l1 fragment`. |
//! | `console` | It must hold as a transcript: see [`Folder::console`]. |
//! | `sh` | It is not run, so it may only install or build the project. |

use std::path::Path;
use std::{fs, thread};

use crate::support::{Folder, files_under, project};

#[test]
fn every_page_is_true() {
    let pages = files_under(&project("docs"), "md").into_iter().chain([project("README.md")]);
    let runs: Vec<_> = pages.map(|page| thread::spawn(move || run_page(&page))).collect();
    let failures: Vec<String> = runs.into_iter().filter_map(|run| run.join().unwrap().err()).collect();
    assert!(failures.is_empty(), "{}", failures.join("\n\n"));
}

fn run_page(page: &Path) -> Result<(), String> {
    let text = fs::read_to_string(page).map_err(|error| format!("{}: {error}", page.display()))?;
    let folder = Folder::new();
    folder.tool("cp", &["-R"]).arg(project("examples")).arg(".").run().success();
    let mut lines = (1..).zip(text.lines());
    while let Some((number, line)) = lines.next() {
        let Some(info) = line.trim_start().strip_prefix("```") else { continue };
        let indent = &line[..line.len() - line.trim_start().len()];
        let body = lines.by_ref().map(|(_, line)| line.strip_prefix(indent).unwrap_or(line));
        let body: Vec<&str> = body.take_while(|line| *line != "```").collect();
        run_block(&folder, info, &body).map_err(|why| format!("{}:{number}: {why}", page.display()))?;
    }
    Ok(())
}

fn run_block(folder: &Folder, info: &str, body: &[&str]) -> Result<(), String> {
    let contents = body.join("\n") + "\n";
    match info {
        _ if let Some((_, name)) = info.split_once(" file=") => _ = folder.write(name, contents),
        _ if let Some((_, name)) = info.split_once(" append=") => _ = folder.write(name, folder.read(name) + &contents),
        "l1" => {
            folder.write("shown.l1", contents);
            let checked = folder.l1c(&["check", "shown.l1"]).run();
            return if checked.status == Some(0) { Ok(()) } else { Err(checked.stderr) };
        }
        "console" => return folder.try_console(&contents),
        "sh" | "bash" | "shell" => {
            let is_chore = |line: &&&str| {
                ["cargo ", "git ", "sudo ", "cd ", ".ci/run", "#"].iter().any(|word| line.starts_with(word))
            };
            if let Some(line) = body.iter().find(|line| !line.is_empty() && !is_chore(line)) {
                return Err(format!("`{line}` belongs in a console block, where it is run"));
            }
        }
        _ => {}
    }
    Ok(())
}
