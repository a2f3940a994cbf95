//! A client of `l1c lsp`, which names places by the text at them.

use std::collections::BTreeMap;
use std::io::BufReader;
use std::process::{Child, ChildStdout, Command, Stdio};

use lsp_server::{Message, Notification, Request};
use serde_json::{Value, json};

use crate::support::{Folder, L1C};

pub struct Client {
    pub folder: Folder,
    server: Child,
    replies: BufReader<ChildStdout>,
    /// Of the open documents.
    texts: BTreeMap<String, String>,
    /// The latest for each URI, with the version that they are for.
    published: BTreeMap<String, Value>,
    counter: i32,
}

impl Client {
    /// Starts a server in a project with these files.
    pub fn new(files: &[(&str, &str)]) -> Client {
        let folder = Folder::new();
        files.iter().for_each(|(name, text)| _ = folder.write(name, text));
        let mut command = Command::new(L1C);
        command.arg("lsp").env("XDG_CACHE_HOME", folder.join(".cache")).stdin(Stdio::piped()).stdout(Stdio::piped());
        let mut server = command.spawn().unwrap();
        let replies = BufReader::new(server.stdout.take().unwrap());
        let mut client =
            Client { folder, server, replies, texts: BTreeMap::new(), published: BTreeMap::new(), counter: 0 };
        client.request("initialize", json!({ "rootUri": client.uri(""), "capabilities": {} })).unwrap();
        client.notify("initialized", json!({}));
        client
    }

    pub fn uri(&self, name: &str) -> String {
        format!("file://{}", self.folder.join(name).display()).replace(' ', "%20")
    }

    pub fn notify(&mut self, method: &str, params: Value) {
        self.send(Notification::new(method.into(), params).into());
    }

    fn send(&mut self, message: Message) {
        message.write(self.server.stdin.as_mut().unwrap()).unwrap();
    }

    /// Takes one message, and gives it if it is a response.
    fn receive(&mut self) -> Option<Result<Value, String>> {
        match Message::read(&mut self.replies).unwrap().expect("the server is alive") {
            Message::Response(response) => return Some(response.response_result.map_err(|error| error.message)),
            Message::Notification(Notification { method, params }) if method == "textDocument/publishDiagnostics" => {
                self.published.insert(params["uri"].as_str().unwrap().into(), params);
            }
            other => panic!("{other:?}"),
        }
        None
    }

    pub fn request(&mut self, method: &str, params: Value) -> Result<Value, String> {
        self.counter += 1;
        self.send(Request::new(self.counter.into(), method.into(), params).into());
        std::iter::repeat_with(|| self.receive()).flatten().next().unwrap()
    }

    /// Opens a document or changes its text, and gives its diagnostics.
    pub fn edit(&mut self, name: &str, text: &str) -> Vec<Value> {
        self.counter += 1;
        let (uri, version) = (self.uri(name), self.counter);
        let document = json!({ "uri": uri, "version": version, "languageId": "l1", "text": text });
        let method = if self.texts.insert(name.into(), text.into()).is_some() { "didChange" } else { "didOpen" };
        self.published.remove(&uri);
        self.notify(
            &format!("textDocument/{method}"),
            json!({ "textDocument": document, "contentChanges": [{ "text": text }] }),
        );
        self.diagnostics(name, Some(version))
    }

    pub fn open(&mut self, name: &str) -> Vec<Value> {
        self.edit(name, &self.folder.read(name))
    }

    /// Waits for diagnostics that have not been taken yet.
    pub fn diagnostics(&mut self, name: &str, version: Option<i32>) -> Vec<Value> {
        loop {
            match self.published.remove(&self.uri(name)) {
                Some(found) if version.is_none_or(|version| found["version"] == version) => {
                    return found["diagnostics"].as_array().unwrap().clone();
                }
                _ => assert_eq!(self.receive(), None),
            }
        }
    }

    /// Asks about the place in an open document where `marked` stands, at its `‸`. A range runs to the end.
    pub fn ask(&mut self, method: &str, name: &str, marked: &str, mut params: Value) -> Result<Value, String> {
        let (text, (before, after)) = (&self.texts[name], marked.split_once('‸').unwrap());
        let offset = text.find(&format!("{before}{after}")).unwrap_or_else(|| panic!("no `{marked}`")) + before.len();
        let (line, last) = text[..offset].split('\n').enumerate().last().unwrap();
        params["textDocument"] = json!({ "uri": self.uri(name) });
        params["position"] = json!({ "line": line, "character": last.encode_utf16().count() });
        params["range"] = json!({ "start": params["position"], "end": { "line": u32::MAX, "character": 0 } });
        self.request(&format!("textDocument/{method}"), params)
    }

    fn text(&self, uri: &str) -> String {
        let open = self.texts.iter().find(|(name, _)| self.uri(name) == uri).map(|(_, text)| text.clone());
        open.unwrap_or_else(|| self.folder.read(uri.replace("%20", " ").trim_start_matches("file://")))
    }

    /// The file's name, and the line with the range in «».
    pub fn show(&self, uri: &Value, range: &Value) -> String {
        let (uri, text) = (uri.as_str().unwrap(), self.text(uri.as_str().unwrap()));
        let (start, end) = (offset(&text, &range["start"]), offset(&text, &range["end"]));
        let (before, after) = (text[..start].rsplit('\n').next().unwrap(), text[end..].split('\n').next().unwrap());
        format!("{}: {}«{}»{after}", uri.rsplit('/').next().unwrap(), before.trim_start(), &text[start..end])
    }

    /// The text of a document after the edits.
    pub fn applied(&self, name: &str, edits: &Value) -> String {
        let mut text = self.text(&self.uri(name));
        for edit in edits.as_array().unwrap().iter().rev() {
            let range = offset(&text, &edit["range"]["start"])..offset(&text, &edit["range"]["end"]);
            text.replace_range(range, edit["newText"].as_str().unwrap());
        }
        text
    }

    /// Whether the server ends with success.
    pub fn shut_down(mut self) -> bool {
        self.request("shutdown", Value::Null).unwrap();
        self.notify("exit", Value::Null);
        self.server.wait().unwrap().success()
    }
}

impl Drop for Client {
    fn drop(&mut self) {
        _ = self.server.kill();
        _ = self.server.wait();
    }
}

fn offset(text: &str, position: &Value) -> usize {
    let number = |name: &str| position[name].as_u64().unwrap() as usize;
    let start: usize = text.split_inclusive('\n').take(number("line")).map(str::len).sum();
    start + String::from_utf16(&Vec::from_iter(text[start..].encode_utf16().take(number("character")))).unwrap().len()
}
