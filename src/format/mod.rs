//! `l1c fmt`: the one layout of L1's source.
//!
//! It walks the tree and the text together, and copies each token as it is written, so only spaces, line breaks and
//! optional separators change. `pretty` chooses the line breaks, by Wadler's algorithm. Comments take no room in its
//! sums, and `writer` puts them back.

mod code;
mod cursor;
mod items;
mod sequence;
mod writer;

use pretty::{Arena, DocAllocator, DocBuilder};

use self::cursor::Cursor;
use self::writer::{Comment, Writer};
use crate::diagnostic::{Check, Diagnostic, Kind};
use crate::source::FileId;
use crate::syntax::{Ast, Parsed};

const WIDTH: usize = 120;
const INDENT: usize = 4;

type Doc<'a> = DocBuilder<'a, Arena<'a, Comment<'a>>, Comment<'a>>;

struct Formatter<'a> {
    arena: &'a Arena<'a, Comment<'a>>,
    ast: &'a Ast,
    cursor: Cursor<'a>,
}

/// The text of the main file in the standard layout, or else its syntax errors.
pub fn format(parsed: &Parsed) -> Result<String, Vec<Diagnostic>> {
    let (source, file) = (parsed.sources.main(), &parsed.ast[FileId::MAIN]);
    let is_obstacle =
        |error: &&Diagnostic| error.kind != Kind::Error(Check::Name) && source.span().contains(error.span());
    let errors: Vec<_> = parsed.errors.iter().chain(&parsed.ast.too_deep).filter(is_obstacle).cloned().collect();
    if !errors.is_empty() {
        return Err(errors);
    }
    let arena = Arena::new();
    let mut formatter =
        Formatter { arena: &arena, ast: &parsed.ast, cursor: Cursor::new(source.text(), &file.comments) };
    let mut writer = Writer::default();
    formatter.file(file).render_raw(WIDTH, &mut writer).expect("the writer takes any text");
    let uses_crlf = source.text().split_once('\n').is_some_and(|(first, _)| first.ends_with('\r'));
    Ok(writer.finish(if uses_crlf { "\r\n" } else { "\n" }))
}

impl<'a> Formatter<'a> {
    fn nil(&self) -> Doc<'a> {
        self.arena.nil()
    }

    /// Nothing, which keeps every group around it from standing on one line.
    fn force_break(&self) -> Doc<'a> {
        self.nil().flat_alt(self.arena.hardline())
    }
}
