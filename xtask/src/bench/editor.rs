//! How long `l1c lsp` takes to answer after an edit to a large program.

use std::fs;
use std::io::BufReader;
use std::path::Path;
use std::process::{Command, Stdio};
use std::time::Instant;

use lsp_server::{Message, Notification, Request};
use serde_json::{Value, json};
use tempfile::TempDir;

use super::twins;
use crate::Outcome;

const LINES: usize = 10_000;
const EDITS: usize = 41;

pub fn run(l1c: &Path) -> Outcome {
    let folder = TempDir::new()?;
    let path = folder.path().join("large.l1");
    twins::write(&path, LINES)?;
    let (uri, program) = (format!("file://{}", path.display()), fs::read_to_string(path)?);

    let mut server = Command::new(l1c).arg("lsp").stdin(Stdio::piped()).stdout(Stdio::piped()).spawn()?;
    let (mut input, mut output) =
        (server.stdin.take().ok_or("no pipe")?, BufReader::new(server.stdout.take().ok_or("no pipe")?));
    let mut exchange = |messages: Vec<Message>, replies: usize| -> Outcome {
        messages.iter().try_for_each(|message| message.write(&mut input))?;
        (0..replies).try_for_each(|_| Ok(Message::read(&mut output)?.map(drop).ok_or("the server has ended")?))
    };
    let request = |method: &str, params: Value| Message::from(Request::new(0.into(), method.into(), params));
    let notice = |method: &str, params: Value| Message::from(Notification::new(method.into(), params));
    exchange(vec![request("initialize", json!({ "capabilities": {} })), notice("initialized", json!({}))], 1)?;
    let opened = json!({ "textDocument": { "uri": uri, "version": 0, "languageId": "l1", "text": program } });
    exchange(vec![notice("textDocument/didOpen", opened)], 1)?;

    println!("\nms from an edit of {LINES} lines to{:>10}{:>10}", "median", "most");
    let position = json!({ "line": program.lines().count(), "character": "fn f(x: i64) -> i64 { return ".len() });
    for method in [None, Some("hover"), Some("completion"), Some("formatting")] {
        let mut times = Vec::new();
        for version in 0..EDITS {
            let text = format!("{program}fn f(x: i64) -> i64 {{ return x + {version} }}\n");
            let params = json!({ "textDocument": { "uri": uri, "version": version }, "position": position });
            let change = json!({ "textDocument": params["textDocument"], "contentChanges": [{ "text": text }] });
            let mut messages = vec![notice("textDocument/didChange", change)];
            messages.extend(method.map(|method| request(&format!("textDocument/{method}"), params)));
            let (start, replies) = (Instant::now(), messages.len());
            exchange(messages, replies)?;
            times.push(start.elapsed().as_secs_f64() * 1000.0);
        }
        times.sort_by(f64::total_cmp);
        println!("{:33}{:10.1}{:10.1}", method.unwrap_or("diagnostics"), times[EDITS / 2], times[EDITS - 1]);
    }
    exchange(vec![request("shutdown", Value::Null), notice("exit", Value::Null)], 1)?;
    Ok(server.wait().map(drop)?)
}
