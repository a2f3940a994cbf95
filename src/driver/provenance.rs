//! Where an artifact comes from: recorded paths, and the key that stands for all that decides its bytes.

use std::fs::File;
use std::os::unix::ffi::OsStrExt;
use std::path::Path;

use blake3::{Hash, Hasher};

use super::{Build, Emit, Error, VERSION};
use crate::interface::Prefix;
use crate::l0::text::Provenance;

impl Build {
    /// A path as artifacts record it.
    pub(super) fn remap(&self, path: &Path) -> String {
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
        format!("-{:?} --target-cpu {}{switches}", self.level, self.cpu.name())
    }

    /// All the options that affect an artifact's bytes.
    pub(super) fn spelled_for(&self, emit: Emit, prefix: &Prefix) -> String {
        format!("--emit {} --prefix {prefix} {}", format!("{emit:?}").to_lowercase(), self.spelled())
    }

    /// A source and the unit made from it have the same key.
    pub(super) fn derivation_key(&self, emit: Emit, prefix: &Prefix, source: &Provenance) -> Result<Hash, Error> {
        let options = self.spelled_for(emit, prefix);
        let mut parts = [VERSION, &source.hash, &source.path, &source.folder, &options].map(str::as_bytes).to_vec();
        let hashes = self.profiles.iter().chain(&self.link.files).map(|path| hash_file(path));
        let hashes = hashes.collect::<Result<Vec<Hash>, Error>>()?;
        parts.extend(hashes.iter().map(Hash::as_slice));
        parts.extend(self.link.arguments.iter().map(|argument| argument.as_bytes()));
        Ok(hash_parts(&parts))
    }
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
