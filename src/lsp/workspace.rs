//! The documents that the editor has open, over the files on disk.

use std::collections::BTreeMap;
use std::io;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use lsp_types::{Location, Uri};

use super::protocol;
use super::snapshot::Snapshot;
use crate::driver::standard_source;
use crate::source::{Source, Span};
use crate::syntax::{self, identity};

pub struct Document {
    pub uri: Uri,
    pub version: i32,
    text: String,
    snapshot: Option<Arc<Snapshot>>,
    /// Whether the editor has the diagnostics of its text and its imports' as they are now.
    pub is_published: bool,
}

/// Texts to read in place of files, each by its [`identity`].
pub type Overlay = BTreeMap<PathBuf, String>;

pub struct Workspace {
    /// Each by its [`identity`].
    pub documents: BTreeMap<PathBuf, Document>,
    /// The folders of the project, in which to look for a library's importers.
    pub roots: Vec<PathBuf>,
}

fn key(uri: &Uri) -> PathBuf {
    identity(&protocol::path(uri))
}

impl Workspace {
    /// Opens a document, or replaces its text.
    pub fn update(&mut self, uri: Uri, version: i32, text: String) {
        let key = key(&uri);
        self.discard(|input| input == key);
        self.documents.insert(key, Document { uri, version, text, snapshot: None, is_published: false });
    }

    pub fn close(&mut self, uri: &Uri) {
        let key = key(uri);
        self.documents.remove(&key);
        self.discard(|input| input == key);
    }

    /// Forgets what is known of the programs that import a file which may have changed.
    pub fn discard(&mut self, has_changed: impl Fn(&Path) -> bool) {
        for document in self.documents.values_mut() {
            if document.snapshot.as_ref().is_some_and(|snapshot| snapshot.inputs.iter().any(|input| has_changed(input)))
            {
                (document.snapshot, document.is_published) = (None, false);
            }
        }
    }

    /// Of an open document.
    pub fn snapshot(&mut self, uri: &Uri) -> Option<Arc<Snapshot>> {
        let key = key(uri);
        if self.documents.get(&key)?.snapshot.is_none() {
            let snapshot = self.analyse(&protocol::path(uri), &Overlay::new())?;
            self.documents.get_mut(&key)?.snapshot = Some(Arc::new(snapshot));
        }
        self.documents[&key].snapshot.clone()
    }

    /// Checks the program whose main file is at the path, if that can be read.
    pub fn analyse(&self, path: &Path, overlay: &Overlay) -> Option<Snapshot> {
        let mut inputs = Vec::new();
        let parsed = syntax::load(path, self.read(path, overlay).ok()?, &mut |import| {
            inputs.push(identity(import));
            self.read(import, overlay)
        });
        Some(Snapshot::new(parsed, inputs))
    }

    fn read(&self, path: &Path, overlay: &Overlay) -> io::Result<Vec<u8>> {
        let key = identity(path);
        match overlay.get(&key).or_else(|| Some(&self.documents.get(&key)?.text)) {
            Some(text) => Ok(text.clone().into()),
            // Reading a pipe or a device could take for ever, or take the editor's own messages.
            None if !path.metadata()?.is_file() => Err(io::ErrorKind::InvalidInput.into()),
            None => syntax::read_file(path),
        }
    }

    /// The open documents and the project's files in which a word occurs.
    pub fn files_that_mention(&self, word: &str) -> Vec<PathBuf> {
        let is_searched = |entry: &walkdir::DirEntry| {
            let is_hidden = entry.file_name().as_encoded_bytes().starts_with(b".");
            entry.depth() == 0 || !is_hidden && !entry.path().join("CACHEDIR.TAG").exists()
        };
        let entries =
            self.roots.iter().flat_map(|root| walkdir::WalkDir::new(root).into_iter().filter_entry(is_searched));
        let on_disk =
            entries.flatten().filter(|entry| entry.path().extension().is_some_and(|extension| extension == "l1"));
        let mut files: BTreeMap<_, _> = on_disk.map(|entry| (identity(entry.path()), entry.into_path())).collect();
        files.extend(self.documents.iter().map(|(key, document)| (key.clone(), protocol::path(&document.uri))));
        let mentions = |bytes: Vec<u8>| memchr::memmem::find(&bytes, word.as_bytes()).is_some();
        files.into_values().filter(|path| self.read(path, &Overlay::new()).is_ok_and(mentions)).collect()
    }

    pub fn location(&self, snapshot: &Snapshot, span: Span) -> Option<Location> {
        let source = snapshot.parsed.sources.file(span);
        Some(Location::new(self.uri(source)?, protocol::range(source, span)))
    }

    pub fn uri(&self, source: &Source) -> Option<Uri> {
        let path = Path::new(source.name());
        if source.is_standard() {
            return protocol::uri(&standard_source(source.name(), source.text())?);
        }
        self.documents.get(&identity(path)).map(|document| document.uri.clone()).or_else(|| protocol::uri(path))
    }
}
