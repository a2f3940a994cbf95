//! The chain of stages and gates, from top to bottom.
//!
//! ```text
//! source ─ syntax ─▶ AST ─ l1 ═▶ L1 IR ─ emit ═▶ L0 ─ opt ═▶ L0 ─ backend ─▶ code ─ object ═▶ ELF ─ link ─▶ executable
//!                                  unit file ═▶ ╯
//! ```
//!
//! Each `═▶` is a gate. One that fails on what the user wrote rejects it; any other is a defect of the compiler.

use std::fmt::Display;
use std::path::Path;
use std::sync::Arc;
use std::time::Instant;

use super::message::{MAX_DETAILS, Severity};
use super::program::{Front, Program};
use super::{Build, Emit, Error, ErrorKind, Message, about, cache, files, provenance};
use crate::code::{Code, MAX_STACK};
use crate::diagnostic::Diagnostic;
use crate::interface::Prefix;
use crate::l0::text::{self, Provenance};
use crate::l0::{Unit, verify};
use crate::link::Product;
use crate::source::Source;
use crate::target::{Cpu, OptLevel};
use crate::{c, codegen, descriptor, emit, harness, header, l1, link, object, opt, syntax, tables};

/// What a file is loaded for. Only a build needs it to be a program, and not a library.
#[derive(Clone, Copy)]
pub(super) enum Purpose<'a> {
    Build,
    Check,
    /// With one more core, for the tests whose names hold `filter`.
    Test {
        filter: &'a str,
    },
}

/// One run of the compiler.
pub struct Session<'a> {
    pub(super) build: &'a Build,
    /// Hears of warnings and traces as they arise, so that a later failure does not lose them.
    listener: &'a mut dyn FnMut(Message),
    pub(super) warnings: usize,
    /// When the last stage ended.
    lap: Instant,
}

impl<'a> Session<'a> {
    pub fn new(build: &'a Build, listener: &'a mut dyn FnMut(Message)) -> Session<'a> {
        Session { build, listener, warnings: 0, lap: Instant::now() }
    }

    /// From the program's file to portable L0.
    pub(super) fn load(&mut self) -> Result<Program, Error> {
        self.load_for(Purpose::Build)
    }

    pub(super) fn load_for(&mut self, purpose: Purpose) -> Result<Program, Error> {
        let path = &self.build.program;
        let mut program = if is_unit(path) { self.load_unit(path)? } else { self.load_source(path, purpose)? };
        if let Some(prefix) = &self.build.prefix {
            program.prefix = prefix.parse().map_err(|why| {
                Error::usage(format!("`{prefix}` cannot be the prefix of C names"), &format!("{why}"))
            })?;
        }
        self.build.record_paths(&mut program)?;
        Ok(program)
    }

    fn load_source(&mut self, path: &Path, purpose: Purpose) -> Result<Program, Error> {
        let bytes = files::read(path, Source::LIMIT)?;
        let mut hashes = vec![blake3::hash(&bytes)];
        self.finished("read");

        let parsed = syntax::load(path, bytes, &mut |import| {
            syntax::read_file(import).inspect(|bytes| hashes.push(blake3::hash(bytes)))
        });
        self.finished("parse");

        let checked = l1::check(&parsed);
        let checked =
            if let Purpose::Build = purpose { checked.into_result() } else { checked.into_program_or_library() };
        let sources = Arc::new(parsed.sources);
        let show = |diagnostic| Message::in_source(&sources, diagnostic);
        let reject = |errors: Vec<Diagnostic>| Error::rejected(errors.into_iter().map(show));
        let (mut l1, warnings) = checked.map_err(reject)?;
        drop(parsed.ast);
        warnings.into_iter().for_each(|warning| self.warn(show(warning)));
        self.finished("check");

        let harness = match purpose {
            Purpose::Test { filter } if l1.tests().next().is_some() => Some(harness::add(&mut l1, &sources, filter)),
            _ => None,
        };
        let unit = emit::emit(&sources, &l1).map_err(|error| reject(vec![error]))?;
        self.finished("emit");
        // A library by itself has nothing to emit.
        if !unit.cores.is_empty() {
            self.gate("emission", verify::verify_unit(&unit))?;
        }

        let folder = files::current_folder()?.to_string_lossy().into_owned();
        let input_hash = provenance::hash_sources(&hashes);
        let provenance = Provenance {
            path: sources.main().name().to_owned(),
            folder,
            hash: input_hash.to_string(),
            ..Provenance::default()
        };
        Ok(Program {
            unit,
            provenance,
            prefix: Prefix::of_file(path),
            input_hash,
            front: Some(Front { sources, l1, harness }),
        })
    }

    fn load_unit(&mut self, path: &Path) -> Result<Program, Error> {
        let damaged = |place: String, cause: &dyn Display| {
            Message::plain(Severity::Error, format!("cannot use the unit `{}{place}`: {cause}", path.display()), None)
        };
        let text = files::read_text(path, files::MAX_FILE_SIZE)?;
        let (unit, provenance) = text::read_unit(&text)
            .map_err(|error| Error::rejected([damaged(format!(":{}", error.line), &error.message)]))?;
        self.finished("read");

        let violations = verify::verify_unit(&unit);
        if !violations.is_empty() {
            let shown = violations.iter().take(MAX_DETAILS);
            return Err(Error::rejected(shown.map(|violation| damaged(String::new(), violation))));
        }
        self.finished("verify");

        let prefix = Prefix::of_file(Path::new(&provenance.path));
        Ok(Program { unit, provenance, prefix, input_hash: blake3::hash(text.as_bytes()), front: None })
    }

    /// Optimises the unit in place, and selects its machine code, within the promised stack.
    pub(super) fn generate(&mut self, program: &mut Program) -> Result<Code, Error> {
        let too_deep = |code: &Code| (0..code.cores.len()).find(|&core| code.stack_bound(core) > MAX_STACK);
        let emitted = (self.build.level != OptLevel::O0).then(|| program.unit.cores.clone());
        let mut code = self.generate_at(self.build.level, program)?;
        // Unoptimised code keeps in the state the locals that its frame has no room for.
        if let Some((core, emitted)) = too_deep(&code).zip(emitted) {
            self.warn(program.unoptimised(core, code.stack_bound(core)));
            program.unit.cores = emitted;
            code = self.generate_at(OptLevel::O0, program)?;
        }
        match too_deep(&code) {
            Some(core) => Err(program.stack_error(core, code.stack_bound(core))),
            None if code.size() > code.architecture.max_code_size() => Err(program.size_error(&code)),
            None => Ok(code),
        }
    }

    fn generate_at(&mut self, level: OptLevel, program: &mut Program) -> Result<Code, Error> {
        self.optimise(level, self.build.cpu(), &mut program.unit)?;
        let code = codegen::compile(&program.unit, level, self.build.tracing.verifies_each());
        self.finished("backend");
        code.map_err(|defect| Error::defect("the back end failed", [defect]))
    }

    /// From portable L0 to C.
    pub(super) fn c_source(&mut self, program: &mut Program) -> Result<String, Error> {
        self.optimise(self.build.level, Cpu::Portable, &mut program.unit)?;
        let (source_name, recoverable) = (&program.source_name(), self.build.recoverable);
        let header = header::Options { prefix: &program.prefix, source_name, recoverable };
        let source_path = (!self.build.strip).then_some(&*program.provenance.path);
        let favours_size = self.build.level == OptLevel::Os;
        let source =
            c::write(&program.unit, &c::Options { header, source_path, has_tables: !favours_size, favours_size });
        self.finished("c");
        source.map_err(|why| Error::new(ErrorKind::Rejected, why.to_string(), None))
    }

    /// Across the border: from portable L0 to the canonical L0 of one target.
    pub(super) fn optimise(
        &mut self,
        level: OptLevel,
        cpu: Cpu,
        Unit { interface, cores }: &mut Unit,
    ) -> Result<(), Error> {
        let Build { recoverable, scalar_only, ref tracing, .. } = *self.build;
        let options = opt::Options {
            level,
            cpu,
            recoverable,
            scalar_only,
            verify_each: tracing.verifies_each(),
            ..opt::Options::default()
        };
        for (index, core) in cores.iter_mut().enumerate() {
            let remarks = opt::run(core, interface, index, options, &mut |pass, core| {
                self.finished(pass);
                if tracing.print_after.iter().any(|wanted| wanted == pass || wanted == "all") {
                    let (name, text) = (&interface.cores[index].declaration.name, text::Printer::new(core, interface));
                    self.say(Message::verbatim(format!("=== core {name} after {pass} ===\n{text}")));
                }
            });
            let remarks = remarks.map_err(|opt::Defect { pass, violations }| gate_failed(pass, violations))?;
            for opt::Remark { origin, message } in remarks.into_iter().filter(|_| tracing.remarks) {
                let position = core.origins[origin].position;
                self.say(Message::at(Severity::Remark, &interface.files[position.file].path, position, message));
            }
            self.gate("optimisation", verify::verify(core, interface, index))?;
        }
        Ok(())
    }

    /// From portable L0 to a relocatable object, for an output of that kind, and the code in it.
    pub(super) fn object(&mut self, program: &mut Program, emit: Emit) -> Result<(Vec<u8>, Code), Error> {
        if !self.build.strip && self.build.remaps.is_empty() {
            program.unit.interface.files.iter_mut().for_each(cache::place_standard_source);
        }
        let about = about::describe(program, &self.build.derivation(emit, program)?);
        self.finished("describe");

        let code = self.generate(program)?;

        let Program { unit, prefix, provenance: Provenance { folder, .. }, front, .. } = &*program;
        let (recoverable, has_own_c) = (self.build.recoverable, !self.build.link.is_empty());
        let tests =
            front.as_ref().and_then(|front| front.harness.as_ref()).map(|harness| harness.plan(&unit.interface));
        let built = descriptor::Options { recoverable, has_own_c, tests };
        let descriptor = (emit == Emit::Exe).then(|| descriptor::encode(unit, built));
        let tables = if emit == Emit::Exe { Vec::new() } else { tables::all(unit, prefix) };
        let options = object::Options {
            tables: &tables,
            prefix,
            folder,
            debug: !self.build.strip,
            descriptor: descriptor.as_deref(),
            about: about.as_bytes(),
        };
        let object =
            object::write(unit, &code, &options).map_err(|why| Error::defect("no object was written", [why]))?;
        self.finished("object");
        self.gate("the object writer", object::check(&object, unit, &options))?;
        Ok((object, code))
    }

    /// From portable L0 to an executable or a shared library.
    pub(super) fn link(&mut self, program: &mut Program, product: Product) -> Result<Vec<u8>, Error> {
        let emit = match product {
            Product::Executable { .. } => Emit::Exe,
            Product::Library { .. } => Emit::Shared,
        };
        let (object, _) = self.object(program, emit)?;
        let architecture = self.build.architecture();
        let options = link::Options {
            architecture,
            product,
            inputs: &self.build.link,
            has_externs: !program.unit.interface.externs.is_empty(),
            optimise: self.build.level != OptLevel::O0,
            strip: self.build.strip,
            remaps: &self.build.remaps,
        };
        let linked = link::link(&object, &options).map_err(|error| program.link_error(error, architecture))?;
        self.finished("link");
        if !linked.warnings.is_empty() {
            self.say(Message::verbatim(linked.warnings));
        }
        Ok(linked.bytes)
    }

    pub(super) fn gate(&mut self, after: &str, violations: Vec<impl Display>) -> Result<(), Error> {
        self.finished("verify");
        if violations.is_empty() { Ok(()) } else { Err(gate_failed(after, violations)) }
    }

    /// Notes the end of a stage for `--time-passes`.
    pub(super) fn finished(&mut self, stage: &str) {
        if self.build.tracing.time_passes {
            let milliseconds = self.lap.elapsed().as_secs_f64() * 1000.0;
            self.say(Message::verbatim(format!("time: {milliseconds:9.3} ms  {stage}")));
        }
    }

    pub(super) fn warn(&mut self, warning: Message) {
        self.warnings += 1;
        self.say(warning);
    }

    fn say(&mut self, message: Message) {
        (self.listener)(message);
        self.lap = Instant::now();
    }
}

pub(super) fn is_unit(path: &Path) -> bool {
    path.extension().is_some_and(|extension| extension == "l0")
}

fn gate_failed(after: &str, violations: Vec<impl Display>) -> Error {
    Error::defect(&format!("verification failed after {after}"), violations)
}
