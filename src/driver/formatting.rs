//! `l1c fmt`, on files or on standard input.

use std::io::{self, Read};
use std::path::{Path, PathBuf};
use std::sync::Arc;

use super::files::{self, Staged};
use super::message::Severity;
use super::{Error, Message};
use crate::source::{Source, Span};
use crate::{format, syntax};

/// Formats every file that can be, and fails if any cannot. Without files, it gives standard input's text. With
/// `only_check` it writes nothing, and fails if that would have changed anything.
pub fn format_files(paths: &[PathBuf], only_check: bool) -> Result<Vec<u8>, Error> {
    if paths.is_empty() {
        let (name, mut bytes) = (Path::new("<stdin>"), Vec::new());
        io::stdin().take(Source::LIMIT as u64 + 1).read_to_end(&mut bytes).map_err(Error::cannot("read", name))?;
        return formatted(name, &bytes, only_check).map(|text| if only_check { Vec::new() } else { text });
    }
    let failures = paths.iter().filter_map(|path| format_file(path, only_check).err());
    let messages: Vec<Message> = failures.flat_map(|error| error.messages().to_vec()).collect();
    if messages.is_empty() { Ok(Vec::new()) } else { Err(Error::rejected(messages)) }
}

fn format_file(path: &Path, only_check: bool) -> Result<(), Error> {
    let bytes = files::read(path, Source::LIMIT)?;
    let text = formatted(path, &bytes, only_check)?;
    if text == bytes {
        return Ok(());
    }
    let staged = Staged::new(path, &text, false)?;
    if let Staged::File { temporary, .. } = &staged {
        let permissions = path.metadata().map(|file| file.permissions());
        permissions.and_then(|it| temporary.as_file().set_permissions(it)).map_err(Error::cannot("write", path))?;
    }
    staged.commit()
}

fn formatted(path: &Path, bytes: &[u8], must_be_unchanged: bool) -> Result<Vec<u8>, Error> {
    let parsed = syntax::parse_alone(&path.to_string_lossy(), bytes.into());
    let (outcome, sources) = (format::format(&parsed), Arc::new(parsed.sources));
    let show = |error| Message::in_source(&sources, error);
    let text = outcome.map_err(|errors| Error::rejected(errors.into_iter().map(show)))?;
    if must_be_unchanged && text.as_bytes() != bytes {
        let source = sources.main();
        // Not the source's text, which has lost any byte order mark.
        let same = bytes.iter().zip(text.as_bytes()).take_while(|(old, new)| old == new).count();
        let position = source.position(Span::at(source.text().floor_char_boundary(same) as u32));
        let words = "`l1c fmt` would change the layout from here on".to_owned();
        return Err(Error::rejected([Message::at(Severity::Error, source.name(), position, words)]));
    }
    Ok(text.into())
}
