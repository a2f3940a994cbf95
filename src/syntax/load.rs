//! From a main file to the trees of all the files that its imports reach.

use std::io::{self, Read};
use std::path::{Component, Path, PathBuf};

use rustc_hash::{FxHashMap, FxHashSet};

use super::ast::{Ast, ExprKind, Imported, Library, Name, Text, TypeKind};
use super::parser::Parser;
use super::symbols::Symbols;
use super::token::Symbol;
use crate::diagnostic::{Check, Diagnostic, listed, quoted};
use crate::library;
use crate::source::{FileId, Source, SourceMap, Span};

/// A program as far as syntax and imports go.
#[derive(Debug)]
pub struct Parsed {
    pub sources: SourceMap,
    pub ast: Ast,
    /// Without [`Ast::too_deep`].
    pub errors: Vec<Diagnostic>,
    /// Whether an encoding, a limit or a flood of errors left a file unread, so that checking it would only mislead.
    pub is_cut_short: bool,
}

/// Gives the bytes of an imported file.
pub type Reader<'a> = &'a mut dyn FnMut(&Path) -> io::Result<Vec<u8>>;

/// The [`Reader`] of files as they are on disk. It reads no more than it takes to refuse one that is too large.
pub fn read_file(path: &Path) -> io::Result<Vec<u8>> {
    let mut bytes = Vec::new();
    std::fs::File::open(path)?.take(Source::LIMIT as u64 + 1).read_to_end(&mut bytes)?;
    Ok(bytes)
}

/// Parses the file at `path`, which holds `bytes`, and all that it imports.
pub fn load(path: &Path, bytes: Vec<u8>, read: Reader) -> Parsed {
    let (source, error) = Source::decode(&path.to_string_lossy(), bytes);
    let mut loader = Loader::new(source, path);
    loader.read(FileId::MAIN, error);
    loader.follow_imports(read);
    loader.finish()
}

/// Parses a program that is in no folder, and so can import only the standard library.
pub fn parse(source: Source) -> Parsed {
    let mut loader = Loader::new(source, Path::new(""));
    loader.read(FileId::MAIN, None);
    loader.follow_imports(&mut |_| Err(io::ErrorKind::NotFound.into()));
    loader.finish()
}

/// Parses one file, and follows none of its imports.
pub fn parse_alone(name: &str, bytes: Vec<u8>) -> Parsed {
    let (source, error) = Source::decode(name, bytes);
    let mut loader = Loader::new(source, Path::new(""));
    loader.read(FileId::MAIN, error);
    loader.finish()
}

/// What makes two imports reach one library.
#[derive(PartialEq, Eq, Hash)]
enum Identity {
    File(PathBuf),
    Standard(Symbol),
}

/// The one path of a file, however it is reached. For one that exists only in an editor, it goes by the names alone.
pub fn identity(path: &Path) -> PathBuf {
    std::fs::canonicalize(path).unwrap_or_else(|_| tidy(path))
}

struct Loader {
    parsed: Parsed,
    symbols: Symbols,
    files: FxHashMap<Identity, FileId>,
    /// Of the files that are not standard.
    paths: FxHashMap<FileId, PathBuf>,
}

impl Loader {
    fn new(main: Source, path: &Path) -> Loader {
        let ast = Ast::for_bytes(main.text().len());
        Loader {
            parsed: Parsed { sources: SourceMap::new(main), ast, errors: Vec::new(), is_cut_short: false },
            symbols: Symbols::new(),
            files: FxHashMap::default(),
            paths: FxHashMap::from_iter([(FileId::MAIN, path.to_owned())]),
        }
    }

    fn finish(mut self) -> Parsed {
        self.parsed.ast.spellings = self.symbols.spellings;
        self.parsed
    }

    /// Parses the newest file of the map, unless decoding it had an error.
    fn read(&mut self, file: FileId, undecodable: Option<Diagnostic>) {
        let Parsed { sources, ast, errors, is_cut_short } = &mut self.parsed;
        let (first_expr, first_type) = (ast.exprs.len(), ast.types.len());
        let mut parser = Parser::new(&sources[file], &mut self.symbols, ast);
        if let Some(mut error) = undecodable {
            let Span { start, end } = error.span();
            error.labels[0].span = sources[file].span_of(start as usize..end as usize);
            parser.report(error);
            parser.skip_file();
        }
        let mut tree = parser.file();
        errors.append(&mut parser.errors);
        *is_cut_short |= parser.is_cut_short;
        if tree.imports.iter().any(|import| matches!(import.library, Library::Standard(_))) {
            tree.qualifiers = qualifiers(ast, first_expr, first_type);
        }
        ast.files.push(tree);
    }

    /// Goes depth first, so that an import of a file that is still open closes a cycle.
    fn follow_imports(&mut self, read: Reader) {
        if self.parsed.ast[FileId::MAIN].imports.iter().any(|import| matches!(import.library, Library::Path(_))) {
            self.files.insert(Identity::File(identity(&self.paths[&FileId::MAIN])), FileId::MAIN);
        }
        // Each open file, with the number of its imports that have been followed.
        let mut open = vec![(FileId::MAIN, 0)];
        let mut finished = FxHashSet::default();
        while let Some((importer, followed)) = open.last_mut() {
            let (importer, index) = (*importer, *followed);
            let Some(import) = self.parsed.ast[importer].imports.get(index) else {
                finished.extend(open.pop().map(|(file, _)| file));
                continue;
            };
            *followed += 1;
            let next = self.parsed.ast.files.next_idx();
            let found = match (import.library, import.brings) {
                (Library::Standard(module), brings) => self.standard(importer, module, brings),
                (Library::Path(path), _) => self.file(importer, path, read).map(Some),
            };
            match found {
                Ok(Some(file)) if file != next && !finished.contains(&file) => {
                    let error = self.cycle(&open, file);
                    self.parsed.errors.push(error);
                }
                Ok(file) => {
                    self.parsed.ast.files[importer].imports[index].file = file;
                    open.extend(file.filter(|&file| file == next).map(|file| (file, 0)));
                }
                Err(error) => self.parsed.errors.push(*error),
            }
        }
    }

    /// A module that cannot be used is not even parsed.
    fn standard(
        &mut self,
        importer: FileId,
        module: Name,
        brings: Imported,
    ) -> Result<Option<FileId>, Box<Diagnostic>> {
        if module.is_missing() {
            return Ok(None);
        }
        let name = self.symbols.spellings[module.symbol].clone();
        let Some(text) = library::source(&name) else {
            let error = Diagnostic::error(Check::Name, module.span, format!("there is no module `std.{name}`"))
                .help(format!("import {}", listed(library::modules())));
            return Err(error.suggest(module.span, &name, library::modules()).into());
        };
        if matches!(brings, Imported::Module(name) if !self.parsed.ast[importer].qualifiers.contains(&name.symbol)) {
            return Ok(None);
        }
        let identity = Identity::Standard(module.symbol);
        let known = self.files.get(&identity).copied();
        Ok(Some(known.unwrap_or_else(|| self.add(identity, Source::standard(&name, text), None))))
    }

    fn file(&mut self, importer: FileId, written: Text, read: Reader) -> Result<FileId, Box<Diagnostic>> {
        let folder = self.paths.get(&importer).and_then(|path| path.parent()).unwrap_or(Path::new(""));
        let path = folder.join(&*self.parsed.ast[written.value]);
        let real_path = identity(&path);
        let key = Identity::File(real_path.clone());
        if let Some(&file) = self.files.get(&key) {
            return Ok(file);
        }
        // Without its `..`s the path reads better, but a symbolic link can make it another file's.
        let path = Some(tidy(&path)).filter(|tidy| identity(tidy) == real_path).unwrap_or(path);
        let bytes = read(&path).map_err(|why| unreadable(&path, written.span, &why))?;
        if self.parsed.sources.size() + bytes.len() > SourceMap::LIMIT {
            let message = format!("the program's files are larger than the limit of {} MiB", SourceMap::LIMIT >> 20);
            return Err(Diagnostic::error(Check::Limit, written.span, message).into());
        }
        let (source, error) = Source::decode(&path.to_string_lossy(), bytes);
        let file = self.add(key, source, error);
        // Its own imports start from where it really is, so that they do not depend on the way that it was reached.
        self.paths.insert(file, if path.is_symlink() { real_path } else { path });
        Ok(file)
    }

    fn add(&mut self, identity: Identity, source: Source, undecodable: Option<Diagnostic>) -> FileId {
        let file = self.parsed.sources.add(source);
        self.files.insert(identity, file);
        self.read(file, undecodable);
        file
    }

    /// The last of the open files imports `target`, which is among them.
    fn cycle(&self, open: &[(FileId, usize)], target: FileId) -> Diagnostic {
        /// Of the other imports on the cycle.
        const MAX_SHOWN: usize = 8;
        let Parsed { sources, ast, .. } = &self.parsed;
        let span = |&(file, followed): &(FileId, usize)| ast[file].imports[followed - 1].span;
        let cycle = &open[open.iter().rposition(|&(file, _)| file == target).unwrap_or(0)..];
        let message = format!("{} imports itself", quoted(sources[target].name()));
        let error = Diagnostic::error(Check::Name, span(&cycle[cycle.len() - 1]), message);
        if cycle.len() == 1 {
            return error.help("leave out the import");
        }
        let others = cycle[..cycle.len() - 1].iter().take(MAX_SHOWN);
        let error =
            others.fold(error.label("this closes the cycle"), |error, at| error.also(span(at), "by way of this"));
        error.help("move what the files share into one that imports none of them")
    }
}

/// The names that stand before a dot in the expressions and types from those on.
fn qualifiers(ast: &Ast, first_expr: usize, first_type: usize) -> FxHashSet<Symbol> {
    let in_exprs = ast.exprs.raw[first_expr..].iter().filter_map(|expr| match expr.kind {
        ExprKind::Postfix(first, _) if let ExprKind::Name(symbol) = ast[first].kind => Some(symbol),
        _ => None,
    });
    let in_types = ast.types.raw[first_type..].iter().filter_map(|ty| match ty.kind {
        TypeKind::Named(path, _) if path.len() > 1 => Some(ast[path][0].symbol),
        _ => None,
    });
    in_exprs.chain(in_types).collect()
}

fn unreadable(path: &Path, span: Span, why: &io::Error) -> Diagnostic {
    let error = |message| Diagnostic::error(Check::Name, span, message);
    if why.kind() != io::ErrorKind::NotFound {
        return error(format!("cannot read `{}`: {}", path.display(), why.kind()));
    }
    let help = match path.extension() {
        None => "the path has the file's whole name, with `.l1`",
        Some(_) => "the path starts from the folder of the file that imports it",
    };
    error(format!("there is no file `{}`", path.display())).help(help)
}

/// The path without `.`, and without a `..` that follows a folder's name.
fn tidy(path: &Path) -> PathBuf {
    let mut tidy = PathBuf::new();
    for component in path.components() {
        match component {
            Component::CurDir => {}
            Component::ParentDir if tidy.file_name().is_some() => _ = tidy.pop(),
            _ => tidy.push(component),
        }
    }
    tidy
}
