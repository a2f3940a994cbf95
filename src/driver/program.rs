//! A program on its way down the chain, and the failures that are told in its terms.

use std::borrow::Cow;
use std::path::Path;
use std::sync::Arc;

use super::message::Severity;
use super::{Error, ErrorKind, Message};
use crate::code::Code;
use crate::diagnostic::{Check, Diagnostic};
use crate::harness::Harness;
use crate::interface::{Extern, Prefix};
use crate::l0::Unit;
use crate::l0::text::Provenance;
use crate::scalar::Fault;
use crate::source::{Position, SourceMap};
use crate::target::Architecture;
use crate::{l1, link};

/// A verified unit, with what is known of its source.
pub struct Program {
    pub unit: Unit,
    pub provenance: Provenance,
    pub prefix: Prefix,
    /// Of the file that was read, be it a source or a unit.
    pub input_hash: blake3::Hash,
    /// `None` for a unit that was read from a file.
    pub front: Option<Front>,
}

pub struct Front {
    pub sources: Arc<SourceMap>,
    pub l1: l1::Program,
    pub harness: Option<Harness>,
}

impl Program {
    /// The source and its IR, which `purpose` cannot do without.
    pub fn front(&self, purpose: &str) -> Result<&Front, Error> {
        let missing = || Error::usage(format!("{purpose} needs the source, which a unit lacks"), "name the `.l1` file");
        self.front.as_ref().ok_or_else(missing)
    }

    /// The source file without its folders.
    pub fn source_name(&self) -> Cow<'_, str> {
        Path::new(&self.provenance.path).file_name().unwrap_or_default().to_string_lossy()
    }

    pub fn sources(&self) -> Option<&SourceMap> {
        self.front.as_ref().map(|front| &*front.sources)
    }

    /// An error found after the front end, which shows the source if there is one.
    fn error_at(&self, check: Check, position: Position, text: String, help: &str) -> Message {
        let Some(Front { sources, .. }) = &self.front else {
            return Message::at(Severity::Error, &self.unit.interface.files[position.file].path, position, text);
        };
        Message::in_source(sources, Diagnostic::error(check, sources.word_at(position), text).help(help))
    }

    /// The error of `--deny checks`.
    pub fn unproved(&self, position: Position, fault: Fault) -> Message {
        let text = format!("the `{}` check here was not proved away, and `--deny checks` allows none", fault.name());
        let help = "bound the operands with a comparison, `clamp` or a mask, or use a wrapping or saturating operator";
        self.error_at(Check::Checks, position, text, help)
    }

    /// The files that it imports, as they were opened.
    pub fn imports(&self) -> impl Iterator<Item = &Path> {
        let files = self.front.iter().flat_map(|front| front.sources.files().iter().skip(1));
        files.filter(|file| !file.is_standard()).map(|file| Path::new(file.name()))
    }

    /// Says why a link failed in the program's own terms, where it can.
    pub fn link_error(&self, error: link::Error, architecture: Architecture) -> Error {
        let cross_prefix = link::cross_prefix(architecture);
        match error {
            link::Error::Io(error) => Error::system(format!("cannot link: {error}")),
            link::Error::Unquotable(link::Unquotable(variable)) => {
                let text = format!("cannot link: `{variable}` has a quote that is not closed");
                Error::usage(text, "its value is split into words as a shell would split it")
            }
            link::Error::Missing(compiler) => {
                let text = format!("cannot link: the C compiler `{}` was not found", compiler.display());
                let package =
                    cross_prefix.map_or("build-essential".into(), |it| format!("gcc-{}", it.replace('_', "-")));
                let help = format!(
                    "install gcc or clang for {} (on Debian or Ubuntu, `sudo apt install {package}`), or name one in \
                     `CC`; `--emit obj` needs no linker",
                    architecture.name()
                );
                Error::new(ErrorKind::System, text, Some(&help))
            }
            link::Error::Failed(failure) => {
                let externs = self.unit.interface.externs.iter();
                let undefined = externs.filter(|function| failure.is_undefined(&function.declaration.name));
                let mut messages: Vec<Message> = undefined.map(|function| self.unresolved(function)).collect();
                if messages.is_empty() {
                    let text = format!("linking with `{}` failed", failure.compiler.display());
                    let help = failure.is_for_other_machine().then(|| {
                        format!("the compiler in `CC`, and every link input, must be for {}", architecture.name())
                    });
                    messages.extend((!failure.output.is_empty()).then(|| Message::verbatim(failure.output)));
                    messages.push(Message::plain(Severity::Error, text, help.as_deref()));
                }
                Error::rejected(messages)
            }
        }
    }

    /// Warns that a core's optimised code would have taken that many bytes of stack.
    pub fn unoptimised(&self, core: usize, bytes: u32) -> Message {
        let declaration = &self.unit.interface.cores[core].declaration;
        let text = format!(
            "the program is built as with `-O0`: optimised, core `{}` keeps so many values at once that a call would \
             take {bytes} bytes of stack, which is more than 64 KiB",
            declaration.name
        );
        Message::at(Severity::Warning, &self.provenance.path, declaration.position, text)
    }

    /// Refuses a core that takes that many bytes of stack however it is built.
    pub fn stack_error(&self, core: usize, bytes: u32) -> Error {
        let declaration = &self.unit.interface.cores[core].declaration;
        let text = format!("the core `{}` needs {bytes} bytes of stack, which is more than 64 KiB", declaration.name);
        let help = "compute fewer values at once, or keep some in an array or in an actor's state";
        Error::rejected([self.error_at(Check::Limit, declaration.position, text, help)])
    }

    /// Refuses code that is larger than its target's jumps reach.
    pub fn size_error(&self, code: &Code) -> Error {
        let (size, most) = (code.size() >> 20, code.architecture.max_code_size() >> 20);
        let text = format!("the code takes {size} MiB, and on {} it can take {most} MiB", code.architecture.name());
        let position = self.unit.interface.cores[0].declaration.position;
        Error::rejected([self.error_at(Check::Limit, position, text, "use loops, or build with `-Os`")])
    }

    fn unresolved(&self, Extern { declaration, .. }: &Extern) -> Message {
        let text = format!("nothing defines the extern function `{}`", declaration.name);
        let help = "add the `.c`, `.o` or `.a` file that defines it to the command, or its library with `-l`";
        self.error_at(Check::Link, declaration.position, text, help)
    }
}
