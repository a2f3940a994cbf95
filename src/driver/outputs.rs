//! `l1c build`: every kind of output, and the files that go beside it. All are ready before any is written.

use std::ffi::OsString;
use std::path::{Path, PathBuf};

use super::files::{self, Staged};
use super::program::Program;
use super::{Destination, Emit, Error, Session, dependencies, provenance};
use crate::bindings::{python, rust};
use crate::l0::text;
use crate::link::Product;
use crate::{codegen, header, object};

/// A file beside the output.
struct Extra {
    path: PathBuf,
    bytes: Vec<u8>,
    is_executable: bool,
}

impl Extra {
    fn text(path: &Path, text: impl Into<Vec<u8>>) -> Extra {
        Extra { path: path.to_owned(), bytes: text.into(), is_executable: false }
    }
}

impl Session<'_> {
    pub fn build(&mut self, emit: Emit, output: &Destination) -> Result<Vec<u8>, Error> {
        self.check_options(emit)?;
        let mut program = self.load()?;
        // A unit is the program itself, whatever the options.
        let unit =
            (emit == Emit::Unit).then(|| text::write_unit(&program.unit, &provenance::for_unit(&program.provenance)));
        self.adapt(&mut program.unit)?;
        self.enforce_denials(&program)?;

        let mut extras = Vec::new();
        let bytes = match emit {
            Emit::Exe => self.link(&mut program, self.build.executable()?)?,
            Emit::Shared => {
                let unnamed = OsString::from(format!("lib{}.so", program.prefix));
                let soname = output.path().and_then(Path::file_name).unwrap_or(&unnamed);
                self.link(&mut program, Product::Library { soname, helpers: None })?
            }
            Emit::Obj => self.object(&mut program, emit)?.0,
            Emit::Static => {
                let (object, _) = self.object(&mut program, emit)?;
                let archive = object::archive(&[(&format!("{}.o", program.prefix), &object)]);
                archive.map_err(|why| Error::defect("no archive was written", [why]))?
            }
            Emit::Header => self.header(&program).into(),
            Emit::Unit => unit.unwrap_or_default().into(),
            Emit::C => self.c_source(&mut program)?.into(),
            Emit::Python => self.python_module(&mut program, output, &mut extras)?.into(),
            Emit::L1 => program.front("`--emit l1`")?.l1.to_string().into(),
            Emit::L0 => text::plain(&program.unit).into(),
            Emit::Asm => {
                let code = self.generate(&mut program)?;
                codegen::listing(&program.unit, &code, program.sources()).into()
            }
        };
        self.add_extras(&program, output, &mut extras)?;

        self.check_outputs(&program, output.path().into_iter().chain(extras.iter().map(|extra| &*extra.path)))?;
        let extras = extras.iter().map(|extra| Staged::new(&extra.path, &extra.bytes, extra.is_executable));
        let extras = extras.collect::<Result<Vec<_>, _>>()?;
        let returned = deliver(bytes, output, matches!(emit, Emit::Exe | Emit::Shared))?;
        extras.into_iter().try_for_each(Staged::commit)?;
        self.finished("write");
        Ok(returned)
    }

    pub(super) fn check_outputs<'p>(
        &self,
        program: &Program,
        outputs: impl IntoIterator<Item = &'p Path>,
    ) -> Result<(), Error> {
        files::check_distinct(self.build.inputs().chain(program.imports()), &Vec::from_iter(outputs))
    }

    fn check_options(&self, emit: Emit) -> Result<(), Error> {
        if !self.build.link.is_empty() && !emit.is_linked() {
            let text = "link inputs go only into an executable or a shared library".to_owned();
            return Err(Error::usage(text, "give them to the link of the host"));
        }
        if self.build.rust_module.is_some() && !matches!(emit, Emit::Obj | Emit::Static | Emit::Shared) {
            return Err(Error::usage("a Rust module wraps an object or a library".into(), "ask for one of those"));
        }
        Ok(())
    }

    fn add_extras(&self, program: &Program, output: &Destination, extras: &mut Vec<Extra>) -> Result<(), Error> {
        let build = self.build;
        extras.extend(build.header.as_deref().map(|path| Extra::text(path, self.header(program))));
        let options = rust::Options { prefix: &program.prefix, recoverable: build.recoverable };
        extras.extend(build.rust_module.as_deref().map(|path| Extra::text(path, rust::write(&program.unit, &options))));
        if let Some(path) = &build.dep_file {
            let outputs = output.path().into_iter().chain(extras.iter().map(|extra| &*extra.path));
            extras.push(Extra::text(path, dependencies::rule(outputs, build.inputs(), program.imports())?));
        }
        Ok(())
    }

    fn header(&self, program: &Program) -> String {
        let (prefix, source_name, recoverable) = (&program.prefix, &program.source_name(), self.build.recoverable);
        header::write(&program.unit.interface, &header::Options { prefix, source_name, recoverable })
    }

    /// Its library is not named `STEM.so`, which Python would import in the module's place.
    fn python_module(
        &mut self,
        program: &mut Program,
        output: &Destination,
        extras: &mut Vec<Extra>,
    ) -> Result<String, Error> {
        let unnamed =
            || Error::usage("a Python module needs a file to lie beside its library".into(), "name one with `-o`");
        let module = output.path().ok_or_else(unnamed)?;
        let library = format!("lib{}.so", module.file_stem().ok_or_else(unnamed)?.display());
        let helpers = header::exported_helpers();
        let bytes = self.link(program, Product::Library { soname: library.as_ref(), helpers: Some(&helpers) })?;
        extras.push(Extra { path: module.with_file_name(&library), bytes, is_executable: true });
        let (prefix, source_name, recoverable) = (&program.prefix, &program.source_name(), self.build.recoverable);
        Ok(python::write(
            &program.unit.interface,
            &python::Options { prefix, source_name, library: &library, recoverable },
        ))
    }
}

/// Writes an output, or gives it back if it is for the caller.
pub(super) fn deliver(bytes: Vec<u8>, output: &Destination, is_executable: bool) -> Result<Vec<u8>, Error> {
    match output.path() {
        Some(path) => Staged::new(path, &bytes, is_executable)?.commit().map(|()| Vec::new()),
        None => Ok(bytes),
    }
}
