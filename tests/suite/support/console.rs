//! Transcripts of a terminal, as tests.

use std::env;
use std::path::{Path, PathBuf};

use super::{Folder, L1C};

const PROMPT: &str = "(gdb) ";

/// Lines of gdb's that depend on the machine, and that a transcript may show or leave out.
const CHATTER: [&str; 7] = [
    "Reading symbols from",
    "Starting program:",
    "Continuing.",
    "Run till exit",
    "[Thread debugging using",
    "Using host libthread_db",
    "warning: Error disabling address space",
];

const PRELUDE: &str = r#"
exec 2>&1
cargo() {
    if [[ $1 == run && " $* " == *" -- "* ]]; then while [[ $1 != -- ]]; do shift; done; shift; l1c "$@"
    else command cargo "$@"; fi
}
gdb() { command gdb -nx -iex 'set width 0' -iex 'set confirm off' \
    -iex 'set debuginfod enabled off' -iex 'set debug-file-directory /nonexistent' "$@"; }
trap 'pwd > "$LAST_FOLDER"' EXIT
"#;

impl Folder {
    /// Runs each `$ command` in bash, with `l1c` on the `PATH`. It must print the lines below it, or succeed if there
    /// are none. Lines that begin with `(gdb)` are typed into it.
    ///
    /// Blank lines and the width of spaces do not count. A line `...` stands for any lines, and `[..]` for any part of
    /// a line.
    #[track_caller]
    pub fn console(&self, transcript: &str) {
        if let Err(why) = self.try_console(transcript) {
            panic!("{why}");
        }
    }

    pub fn try_console(&self, transcript: &str) -> Result<(), String> {
        let body: Vec<&str> = transcript.trim().lines().map(str::trim_start).collect();
        let compiler = Path::new(L1C).parent().unwrap().to_owned();
        let path =
            env::join_paths([compiler].into_iter().chain(env::split_paths(&env::var_os("PATH").unwrap()))).unwrap();
        let (mut current, mut status) = (self.path().to_owned(), 0);
        for entry in body.chunk_by(|_, next| !next.starts_with("$ ")) {
            let (command, shown) = entry.split_at(1 + entry.iter().take_while(|line| line.ends_with('\\')).count());
            let command = command.join("\n");
            let command = command.strip_prefix("$ ").ok_or("a console block begins with `$ `")?;
            let typed: Vec<&str> = shown.iter().filter_map(|line| line.strip_prefix(PROMPT)).collect();

            let script = format!("{PRELUDE}cd \"$0\"; (exit {status})\n{command}");
            let bash = self.tool("bash", &["-c", &script]).arg(&current).env("PATH", &path);
            let ran = bash
                .env("LAST_FOLDER", self.join(".folder"))
                .input(typed.join("\n") + &"\n"[..typed.len().min(1)])
                .run();
            (current, status) = (PathBuf::from(self.read(".folder").trim_end()), ran.status.unwrap_or(-1));

            let printed = if typed.is_empty() { ran.stdout } else { with_typing(&ran.stdout, &typed) };
            let shown = shown.join("\n");
            if !shows(&shown, &printed) || (shown.trim().is_empty() && status != 0) {
                return Err(format!("`{command}` ended with status {status} and printed:\n{printed}"));
            }
        }
        Ok(())
    }
}

/// What a terminal would have shown, up to the last prompt.
fn with_typing(printed: &str, typed: &[&str]) -> String {
    let mut answers = printed.split(PROMPT);
    let greeting = answers.next().unwrap_or_default().to_owned();
    typed.iter().zip(answers).fold(greeting, |all, (line, answer)| format!("{all}\n{PROMPT}{line}\n{answer}"))
}

fn shows(shown: &str, printed: &str) -> bool {
    let lines = |text: &str| -> Vec<String> {
        let lines = text.lines().map(|line| line.split_whitespace().collect::<Vec<_>>().join(" "));
        lines.filter(|line| !line.is_empty() && !CHATTER.iter().any(|start| line.starts_with(start))).collect()
    };
    matches_lines(&lines(shown), &lines(printed))
}

fn matches_lines(shown: &[String], printed: &[String]) -> bool {
    match (shown, printed) {
        ([gap, rest @ ..], _) if gap == "..." => (0..=printed.len()).any(|skip| matches_lines(rest, &printed[skip..])),
        ([pattern, shown @ ..], [line, printed @ ..]) => matches_line(pattern, line) && matches_lines(shown, printed),
        _ => shown.is_empty() && printed.is_empty(),
    }
}

fn matches_line(pattern: &str, line: &str) -> bool {
    let Some((start, rest)) = pattern.split_once("[..]") else { return pattern == line };
    line.strip_prefix(start)
        .is_some_and(|line| (0..=line.len()).filter_map(|skip| line.get(skip..)).any(|end| matches_line(rest, end)))
}

#[test]
fn shown_output_is_matched_strictly_but_for_its_gaps() {
    assert!(shows("a   b\n\n...\nc [..] e", "a\tb\nx\ny\nc d d e\n"));
    assert!(!shows("a\nb", "a\nb\nc") && !shows("a [..] c", "a b d") && !shows("...\nb", "a"));
}
