//! The conversation with the editor: which message goes to which feature.

use std::error::Error;
use std::path::PathBuf;
use std::sync::{Arc, Weak, mpsc};

use lsp_server::{Connection, ErrorCode, Message, Notification, Request, RequestId, Response, ResponseError};
use lsp_types::notification::{self as notice, Notification as _};
use lsp_types::request::{self, Request as _};
use lsp_types::*;
use serde::de::DeserializeOwned;
use serde_json::{Value, json};

use super::features::{completion, diagnostics, hints, hover, navigation, rename, signature, symbols};
use super::protocol;
use super::snapshot::Snapshot;
use super::workspace::Workspace;
use crate::driver::{VERSION, guarded};
use crate::format;
use crate::source::Span;

type Answer<T = Value> = Result<T, ResponseError>;

/// Serves one editor on standard input and output, until it leaves.
pub fn serve() -> Result<(), crate::Error> {
    converse().map_err(|why| crate::Error::system(format!("the language server has stopped: {why}")))
}

fn converse() -> Result<(), Box<dyn Error>> {
    let (connection, io_threads) = Connection::stdio();
    let (id, parameters) = connection.initialize_start()?;
    let result = json!({ "capabilities": capabilities(), "serverInfo": { "name": "l1c", "version": VERSION } });
    connection.initialize_finish(id, result)?;

    let (hint_requests, queue) = mpsc::channel::<HintRequest>();
    let sender = connection.sender.clone();
    let optimiser =
        std::thread::spawn(move || queue.into_iter().try_for_each(|request| sender.send(request.answer().into()).ok()));
    let workspace = Workspace { documents: Default::default(), roots: roots(&parameters) };
    Server { connection, workspace, hint_requests }.run()?;
    _ = optimiser.join();
    Ok(io_threads.join()?)
}

fn capabilities() -> Value {
    json!({
        "textDocumentSync": { "openClose": true, "change": TextDocumentSyncKind::FULL, "save": true },
        "codeActionProvider": { "codeActionKinds": [CodeActionKind::QUICKFIX] },
        "completionProvider": { "triggerCharacters": ["."] },
        "definitionProvider": true,
        "documentFormattingProvider": true,
        "documentHighlightProvider": true,
        "documentSymbolProvider": true,
        "hoverProvider": true,
        "inlayHintProvider": true,
        "referencesProvider": true,
        "renameProvider": { "prepareProvider": true },
        "signatureHelpProvider": { "triggerCharacters": ["(", ","] },
    })
}

fn roots(initialize: &Value) -> Vec<PathBuf> {
    let folders = initialize["workspaceFolders"].as_array().into_iter().flatten().map(|folder| &folder["uri"]);
    let uris = folders.chain([&initialize["rootUri"]]).filter_map(|uri| uri.as_str()?.parse().ok());
    let mut roots: Vec<PathBuf> = uris.map(|uri| protocol::path(&uri)).collect();
    roots.sort();
    roots.dedup();
    roots
}

fn failure(code: ErrorCode, message: impl ToString) -> ResponseError {
    ResponseError { code: code as i32, message: message.to_string(), data: None }
}

fn decode<T: DeserializeOwned>(parameters: Value) -> Answer<T> {
    serde_json::from_value(parameters).map_err(|why| failure(ErrorCode::InvalidParams, why))
}

/// A defect of the compiler fails one answer, and not the server.
fn contained<T>(work: impl FnOnce() -> Answer<T>) -> Answer<T> {
    guarded(|| Ok(work())).unwrap_or_else(|defect| Err(failure(ErrorCode::InternalError, defect)))
}

struct HintRequest {
    id: RequestId,
    /// It is gone if the text has changed while the request waited.
    snapshot: Weak<Snapshot>,
    shown: Span,
}

impl HintRequest {
    fn answer(self) -> Response {
        let response_result = contained(|| {
            let snapshot =
                self.snapshot.upgrade().ok_or_else(|| failure(ErrorCode::ContentModified, "the text has changed"))?;
            Ok(json!(hints::inlay_hints(&snapshot, self.shown)))
        });
        Response { id: self.id, response_result }
    }
}

struct Server {
    connection: Connection,
    workspace: Workspace,
    hint_requests: mpsc::Sender<HintRequest>,
}

impl Server {
    fn run(mut self) -> Result<(), Box<dyn Error>> {
        loop {
            match self.connection.receiver.recv().map_err(|_| "the editor left without `shutdown`")? {
                Message::Request(request) if self.connection.handle_shutdown(&request)? => return Ok(()),
                Message::Request(Request { id, method, params }) => {
                    if let Some(response_result) = contained(|| self.answer(&id, &method, params)).transpose() {
                        self.connection.sender.send(Response { id, response_result }.into())?;
                    }
                }
                Message::Notification(Notification { method, params }) => {
                    if let Err(error) = self.take_notice(&method, params) {
                        self.log(error);
                    }
                }
                Message::Response(_) => {}
            }
            // Of a burst of edits, only the last is worth checking.
            if self.connection.receiver.is_empty() {
                self.publish_diagnostics();
            }
        }
    }

    fn notify<N: notice::Notification>(&self, parameters: N::Params) {
        // If the editor has gone, the next `recv` says so.
        _ = self.connection.sender.send(Notification::new(N::METHOD.into(), parameters).into());
    }

    fn log(&self, error: ResponseError) {
        self.notify::<notice::LogMessage>(LogMessageParams { typ: MessageType::ERROR, message: error.message });
    }

    fn take_notice(&mut self, method: &str, parameters: Value) -> Answer<()> {
        match method {
            notice::DidOpenTextDocument::METHOD => {
                let TextDocumentItem { uri, version, text, .. } =
                    decode::<DidOpenTextDocumentParams>(parameters)?.text_document;
                self.workspace.update(uri, version, text);
            }
            notice::DidChangeTextDocument::METHOD => {
                let DidChangeTextDocumentParams { text_document, mut content_changes } = decode(parameters)?;
                if let Some(change) = content_changes.pop() {
                    self.workspace.update(text_document.uri, text_document.version, change.text);
                }
            }
            notice::DidCloseTextDocument::METHOD => {
                let uri = decode::<DidCloseTextDocumentParams>(parameters)?.text_document.uri;
                self.workspace.close(&uri);
                self.notify::<notice::PublishDiagnostics>(PublishDiagnosticsParams::new(uri, Vec::new(), None));
            }
            notice::DidSaveTextDocument::METHOD | notice::DidChangeWatchedFiles::METHOD => {
                self.workspace.discard(|_| true)
            }
            _ => {}
        }
        Ok(())
    }

    fn publish_diagnostics(&mut self) {
        let stale = self.workspace.documents.values_mut().filter_map(|document| {
            (!std::mem::replace(&mut document.is_published, true)).then(|| (document.uri.clone(), document.version))
        });
        for (uri, version) in Vec::from_iter(stale) {
            match contained(|| self.snapshot(&uri).map(|snapshot| diagnostics::diagnostics(&self.workspace, &snapshot)))
            {
                Ok(found) => {
                    self.notify::<notice::PublishDiagnostics>(PublishDiagnosticsParams::new(uri, found, Some(version)))
                }
                Err(error) => self.log(error),
            }
        }
    }

    fn snapshot(&mut self, uri: &Uri) -> Answer<Arc<Snapshot>> {
        self.workspace.snapshot(uri).ok_or_else(|| failure(ErrorCode::InvalidParams, "the document is not open"))
    }

    /// `None` if another thread will answer. Every request is about one document, and perhaps a place in it.
    fn answer(&mut self, id: &RequestId, method: &str, parameters: Value) -> Answer<Option<Value>> {
        let unknown = || failure(ErrorCode::MethodNotFound, format!("`{method}` is not supported"));
        if !method.starts_with("textDocument/") {
            return Err(unknown());
        }
        let field = |name: &str| parameters[name].clone();
        let snapshot = &self.snapshot(&decode::<TextDocumentIdentifier>(field("textDocument"))?.uri)?;
        let (workspace, source) = (&self.workspace, snapshot.source());
        let cursor = || decode(field("position")).map(|position| protocol::offset(source, position));
        let selection = || decode(field("range")).map(|range| protocol::span(source, range));
        let refused = |why: String| failure(ErrorCode::RequestFailed, why);
        Ok(Some(match method {
            request::CodeActionRequest::METHOD => json!(diagnostics::code_actions(workspace, snapshot, selection()?)),
            request::Completion::METHOD => json!(completion::completions(snapshot, cursor()?)),
            request::DocumentHighlightRequest::METHOD => json!(navigation::highlights(snapshot, cursor()?)),
            request::DocumentSymbolRequest::METHOD => json!(symbols::document_symbols(snapshot)),
            request::Formatting::METHOD => json!(format::format(&snapshot.parsed).ok().map(|text| {
                Vec::from_iter(
                    (text != source.text()).then(|| TextEdit::new(protocol::range(source, source.span()), text)),
                )
            })),
            request::GotoDefinition::METHOD => json!(navigation::definition(workspace, snapshot, cursor()?)),
            request::HoverRequest::METHOD => json!(hover::hover(snapshot, cursor()?)),
            request::InlayHintRequest::METHOD => {
                let request = HintRequest { id: id.clone(), snapshot: Arc::downgrade(snapshot), shown: selection()? };
                return self
                    .hint_requests
                    .send(request)
                    .map(|()| None)
                    .map_err(|why| failure(ErrorCode::InternalError, why));
            }
            request::PrepareRenameRequest::METHOD => {
                json!(rename::prepare(snapshot, cursor()?).map_err(refused)?)
            }
            request::References::METHOD => {
                let context: ReferenceContext = decode(field("context"))?;
                json!(navigation::references(workspace, snapshot, cursor()?, context.include_declaration))
            }
            request::Rename::METHOD => {
                let name: String = decode(field("newName"))?;
                json!(rename::rename(workspace, snapshot, cursor()?, &name).map_err(refused)?)
            }
            request::SignatureHelpRequest::METHOD => json!(signature::signature_help(snapshot, cursor()?)),
            _ => return Err(unknown()),
        }))
    }
}
