//! Where an artifact comes from: recorded paths, and the key that stands for all that decides its bytes.

use std::fs::File;
use std::os::unix::ffi::OsStrExt;
use std::path::Path;

use blake3::{Hash, Hasher};

use super::program::Program;
use super::{Build, Emit, Error, VERSION};
use crate::l0::text::Provenance;
use crate::source::FileId;

/// No other option affects a unit.
const UNIT_OPTIONS: &str = "--emit unit";

/// How an artifact was made from its source.
pub struct Derivation {
    /// A hash, in hexadecimal, of the source and its place, the compiler, the options and any other inputs.
    pub key: String,
    pub compiler: String,
    pub options: String,
}

impl Derivation {
    fn new(source: &Provenance, options: String, other_inputs: Vec<&[u8]>) -> Derivation {
        let parts = [VERSION, &source.hash, &source.path, &source.folder, &options].map(str::as_bytes);
        let key = hash_parts(&[&parts[..], &other_inputs].concat()).to_string();
        Derivation { key, compiler: VERSION.into(), options }
    }

    /// As the unit recorded it.
    pub fn of_unit(recorded: &Provenance) -> Derivation {
        Derivation { key: recorded.key.clone(), compiler: recorded.compiler.clone(), options: UNIT_OPTIONS.into() }
    }
}

impl Build {
    /// Changes the paths of the sources and of the folder to those that artifacts record.
    pub(super) fn record_paths(&self, Program { unit, provenance, .. }: &mut Program) -> Result<(), Error> {
        for file in unit.interface.files.iter_mut().filter(|file| file.embedded_text.is_none()) {
            let path = self.remap(Path::new(&file.path));
            if path.is_empty() {
                let text = format!("`--remap-path-prefix` leaves nothing of the path `{}`", file.path);
                return Err(Error::usage(text, "a debugger needs a name for the source: give one after the `=`"));
            }
            file.path = path;
        }
        let folder = self.remap(Path::new(&provenance.folder));
        provenance.folder = if folder.is_empty() { ".".into() } else { folder };
        provenance.path.clone_from(&unit.interface.files[FileId::MAIN].path);
        Ok(())
    }

    fn remap(&self, path: &Path) -> String {
        let remapped = self.remaps.iter().rev().find_map(|(from, to)| {
            let rest = path.strip_prefix(from).ok()?;
            Some(to.components().chain(rest.components()).collect())
        });
        remapped.unwrap_or_else(|| path.to_owned()).to_string_lossy().into_owned()
    }

    /// The options that affect the code, as the command line spells them.
    pub(super) fn spelled(&self) -> String {
        let switches = [
            (self.recoverable, " --recoverable"),
            (self.scalar_only, " --no-vectorise"),
            (self.strip, " --strip"),
            (self.instrument, " --instrument"),
            (!self.profiles.is_empty(), " --profile-use"),
        ];
        let switches: String = switches.into_iter().filter_map(|(is_on, name)| is_on.then_some(name)).collect();
        format!("-{:?} --target-cpu {}{switches}", self.level, self.cpu().name())
    }

    /// A source and the unit made from it have the same derivation.
    pub(super) fn derivation(&self, emit: Emit, program: &Program) -> Result<Derivation, Error> {
        let kind = format!("{emit:?}").to_lowercase();
        let options = format!("--emit {kind} --prefix {} {}", program.prefix, self.spelled());
        let files = self.profiles.iter().chain(&self.link.files).map(|path| hash_file(path));
        let files = files.collect::<Result<Vec<Hash>, Error>>()?;
        let paths = program.unit.interface.files.iter().skip(1).map(|file| file.path.as_bytes());
        let arguments = self.link.arguments.iter().map(|argument| argument.as_bytes());
        Ok(Derivation::new(
            &program.provenance,
            options,
            files.iter().map(Hash::as_slice).chain(arguments).chain(paths).collect(),
        ))
    }
}

/// What a unit records of its source and of itself.
pub fn for_unit(source: &Provenance) -> Provenance {
    let Derivation { key, compiler, .. } = Derivation::new(source, UNIT_OPTIONS.into(), Vec::new());
    Provenance { key, compiler, ..source.clone() }
}

/// One hash for a program's own file and those that it imports. That of a single file is the file's.
pub fn hash_sources(files: &[Hash]) -> Hash {
    if let [only] = files { *only } else { hash_parts(&Vec::from_iter(files.iter().map(Hash::as_slice))) }
}

/// Hashes a list so that no two ways to cut the same bytes agree.
pub fn hash_parts(parts: &[&[u8]]) -> Hash {
    let mut hasher = Hasher::new();
    for part in parts {
        hasher.update(&(part.len() as u64).to_le_bytes()).update(part);
    }
    hasher.finalize()
}

fn hash_file(path: &Path) -> Result<Hash, Error> {
    let hash = || Ok(Hasher::new().update_reader(File::open(path)?)?.finalize());
    hash().map_err(Error::cannot("read", path))
}
