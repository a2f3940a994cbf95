//! What a user can ask for, each put together from the stages of the chain.
//!
//! A command gives back the bytes of any output whose destination is the caller.

use std::os::unix::ffi::OsStrExt;
use std::path::Path;

use super::build::Tracing;
use super::chain::{Purpose, is_unit};
use super::files::{self, Staged};
use super::outputs::deliver;
use super::program::{Front, Program};
use super::provenance::{Derivation, hash_parts};
use super::{Build, Destination, Emit, Error, ErrorKind, Session, about, cache};
use crate::l0::text;
use crate::profile::Coverage;
use crate::source::FileId;
use crate::{codegen, explain, link};

impl Session<'_> {
    /// `l1c check`
    pub fn check(&mut self) -> Result<Vec<u8>, Error> {
        let mut program = self.load_for(Purpose::Check)?;
        self.adapt(&mut program.unit)?;
        self.enforce_denials(&program).map(|()| Vec::new())
    }

    /// The executable for `l1c test`, unless no test's name holds `filter`. It is also written to any `output`.
    pub fn tests(&mut self, filter: &str, output: Option<&Path>) -> Result<Option<Vec<u8>>, Error> {
        let mut program = self.load_for(Purpose::Test { filter })?;
        self.check_outputs(&program, output)?;
        self.adapt(&mut program.unit)?;
        self.enforce_denials(&program)?;
        if program.front("`l1c test`")?.harness.as_ref().is_none_or(|harness| harness.cases.is_empty()) {
            return Ok(None);
        }
        let executable = self.link(&mut program, self.build.executable()?)?;
        output.map(|path| Staged::new(path, &executable, true)?.commit()).transpose()?;
        Ok(Some(executable))
    }

    /// The executable for `l1c run`, from the cache if it may be.
    pub fn executable(&mut self, use_cache: bool) -> Result<Vec<u8>, Error> {
        self.build.check_runs_here()?;
        // The program is checked every time, so that its warnings are always shown.
        let mut program = self.load()?;
        self.adapt(&mut program.unit)?;
        self.enforce_denials(&program)?;

        // A link input can change through a header or a library path that no key sees.
        let use_cache = use_cache && self.build.link.is_empty() && self.build.tracing == Tracing::default();
        let derivation = self.build.derivation(Emit::Exe, &program)?.key;
        let toolchain = link::settings();
        let toolchain = toolchain.each_ref().map(|setting| setting.as_bytes());
        let key = hash_parts(&[&[derivation.as_bytes(), program.input_hash.as_slice()], &toolchain[..]].concat());
        let entry = cache::CacheEntry::new(key).filter(|_| use_cache);
        if let Some(executable) = entry.as_ref().and_then(cache::CacheEntry::load) {
            return Ok(executable);
        }
        let executable = self.link(&mut program, self.build.executable()?)?;
        entry.inspect(|entry| entry.store(&executable));
        Ok(executable)
    }

    /// `l1c FILE --dump-ir`
    pub fn dump_ir(&mut self) -> Result<Vec<u8>, Error> {
        let mut program = self.load()?;
        self.adapt(&mut program.unit)?;
        let mut sections = Vec::from_iter(program.front.as_ref().map(|front| ("L1 IR", front.l1.to_string())));
        sections.push(("L0 IR", text::plain(&program.unit)));
        let code = self.generate(&mut program)?;
        sections.push(("Hex dump", codegen::hex_dump(&program.unit, &code)));
        sections.push(("Annotated disassembly", codegen::listing(&program.unit, &code, program.sources())));
        let sections = sections.iter().map(|(title, text)| format!("=== {title} ===\n{}\n", text.trim_end()));
        Ok(sections.collect::<Vec<_>>().join("\n").into())
    }

    /// `l1c explain`
    pub fn explain(&mut self, output: &Destination) -> Result<Vec<u8>, Error> {
        let program = self.load()?;
        self.check_outputs(&program, output.path())?;
        deliver(self.present(program, "`l1c explain`", explain::page)?, output, false)
    }

    /// `l1c check --resources`
    pub fn resources(&mut self) -> Result<Vec<u8>, Error> {
        let program = self.load()?;
        self.present(program, "`--resources`", explain::resources)
    }

    /// `l1c profile`: the annotated source, or else an lcov file.
    pub fn coverage(&mut self, lcov: Option<&Destination>) -> Result<Vec<u8>, Error> {
        let program = self.load_for(Purpose::Test { filter: "" })?;
        self.check_outputs(&program, lcov.and_then(Destination::path))?;
        let mut coverage = Coverage::new(&program.unit, &self.read_profiles(&program.unit)?);
        if let Some(Front { sources, l1, .. }) = &program.front {
            coverage.add_uncalled(&program.unit, sources, l1);
        }
        let (folder, files) = (Path::new(&program.provenance.folder), &program.unit.interface.files);
        let path_of = |file: FileId| folder.join(&files[file].path).to_string_lossy().into_owned();
        match lcov {
            Some(output) => deliver(coverage.lcov(path_of).into(), output, false),
            None => Ok(coverage.annotate(&program.front("the annotated listing")?.sources).into()),
        }
    }

    /// Takes the program through every gate, and shows all its forms to `present`.
    fn present(
        &mut self,
        mut program: Program,
        purpose: &str,
        present: fn(&explain::Stages) -> String,
    ) -> Result<Vec<u8>, Error> {
        program.front(purpose)?;
        self.adapt(&mut program.unit)?;
        self.enforce_denials(&program)?;
        let emitted = &program.unit.clone();
        let (_, code) = &self.object(&mut program, Emit::Obj)?;
        let Front { sources, l1, .. } = program.front(purpose)?;
        let options = &self.build.spelled();
        Ok(present(&explain::Stages { sources, l1, emitted, optimised: &program.unit, code, options }).into())
    }
}

/// `l1c inspect`
pub fn inspect(artifact: &Path) -> Result<Vec<u8>, Error> {
    if is_unit(artifact) {
        let program = Session::new(&Build::new(artifact), &mut |_| {}).load()?;
        return Ok(about::describe(&program, &Derivation::of_unit(&program.provenance)).into());
    }
    about::find(&files::read(artifact, files::MAX_FILE_SIZE)?).map(String::into_bytes).ok_or_else(|| {
        let help = "`l1c inspect` reads the executables, objects, libraries and units that `l1c build` makes";
        Error::new(ErrorKind::Rejected, format!("`{}` holds no compiled L1 program", artifact.display()), Some(help))
    })
}
