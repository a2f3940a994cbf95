//! Which kernels a benchmark takes.

use std::path::{Path, PathBuf};

use super::{Set, kernels_in};
use crate::Outcome;

#[derive(clap::Args)]
pub struct Choice {
    /// Only the kernels with these names
    names: Vec<String>,
    /// The set of kernels
    #[arg(long, default_value = "programs")]
    set: Set,
    /// The kernels in this folder
    #[arg(long, conflicts_with = "set")]
    folder: Option<PathBuf>,
}

impl Choice {
    pub fn kernels(&self) -> Outcome<Vec<PathBuf>> {
        let folder = match &self.folder {
            Some(folder) => std::path::absolute(folder)?,
            None => self.set.folder(),
        };
        let named: Vec<_> = self.names.iter().map(|name| folder.join(format!("{name}.l1"))).collect();
        let kernels = if named.is_empty() { kernels_in(&folder)? } else { named };
        if kernels.is_empty() || !kernels.iter().all(|kernel| kernel.exists()) {
            return Err(format!("no such kernel in {}", folder.display()).into());
        }
        Ok(kernels)
    }
}

pub fn name(kernel: &Path) -> String {
    kernel.file_stem().unwrap_or_default().to_string_lossy().into_owned()
}
