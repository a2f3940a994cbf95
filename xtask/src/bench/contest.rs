//! Builds one kernel's contestants into one program with the harness.
//!
//! The C peer is built by gcc and clang, at `-O2` and `-O3`, with L1's checks and without. Each contestant is linked
//! at four offsets within a cache line, because the same loop can be much slower at one than at another.

use std::fs;
use std::path::{Path, PathBuf};

use tempfile::TempDir;

use super::asset;
use super::glue::{self, Entrant};
use super::measure::{command, printed};
use crate::Outcome;

pub const C_COMPILERS: [&str; 2] = ["gcc", "clang-19"];
/// Without these a C compiler would compute other bits than L1 does, or pay for `errno`.
pub const C_FLAGS: &str = "-ffp-contract=off -fno-math-errno";
const OFFSETS: [u32; 4] = [0, 16, 32, 48];

/// The names of the contestants begin with these.
pub const CHECKED: &str = "checked";
pub const UNCHECKED: &str = "unchecked";
pub const OURS: &str = "ours";
pub const VARIANT: &str = "variant";

/// A build with this flag gets a profile of the kernel to use.
pub const PROFILED: &str = "--profile-use=kernel.l1prof";

pub struct Contest<'a> {
    l1c: &'a Path,
    /// The name of each L1 contestant, and its flags.
    builds: Vec<(&'static str, String)>,
    c_flags: &'a str,
    folder: TempDir,
}

impl<'a> Contest<'a> {
    /// Builds what all kernels share: the harness, and padding that puts the next object at each offset.
    pub fn new(l1c: &'a Path, builds: Vec<(&'static str, String)>, c_flags: &'a str) -> Outcome<Contest<'a>> {
        let folder = TempDir::new()?;
        printed(command(folder.path(), "gcc", "-O2 -c").arg(asset("harness/harness.c")))?;
        for offset in OFFSETS {
            let padding = format!("__asm__(\".text; .balign 64; .fill {}\");\n", 64 + offset);
            fs::write(folder.path().join(format!("pad{offset}.c")), padding)?;
            printed(&mut command(folder.path(), "gcc", &format!("-c pad{offset}.c")))?;
        }
        Ok(Contest { l1c, builds, c_flags, folder })
    }

    /// Gives the program's path.
    pub fn build(&self, kernel: &Path) -> Outcome<PathBuf> {
        self.build_with(kernel, |folder| self.build_all(kernel, folder))
    }

    /// The same, with the contestants that a function leaves in a folder.
    pub fn build_with(&self, kernel: &Path, build: impl FnOnce(&Path) -> Outcome<Vec<Entrant>>) -> Outcome<PathBuf> {
        let folder = self.folder.path().join(kernel.file_name().ok_or("a kernel is a file")?);
        fs::create_dir(&folder)?;
        link(kernel, &folder, &build(&folder)?)?;
        Ok(folder.join("bench"))
    }

    fn build_all(&self, kernel: &Path, folder: &Path) -> Outcome<Vec<Entrant>> {
        let mut contestants = self.build_peers(kernel, folder)?;
        for (name, flags) in &self.builds {
            if flags.contains(PROFILED) {
                self.train(kernel, folder)?;
            }
            let arguments = format!("build --emit obj -o {name}.o --header {name}.h --prefix {name} {flags}");
            printed(command(folder, self.l1c, &arguments).arg(kernel))?;
            let (contestant, header) = (name.to_string(), Some(name.to_string()));
            contestants.push(Entrant { contestant, prefix: format!("{name}_main"), header });
        }
        Ok(contestants)
    }

    fn train(&self, kernel: &Path, folder: &Path) -> Outcome {
        let arguments = "build --instrument --emit obj -o trained.o --header trained.h --prefix trained";
        printed(command(folder, self.l1c, arguments).arg(kernel))?;
        let mut compile = command(folder, "gcc", "-DGENERATOR -DCHECKED=0 -DPREFIX=unused -o train -I. -include");
        compile.arg(kernel.with_extension("c")).arg("-I").args(["harness", "harness/train.c"].map(asset));
        printed(compile.args(["trained.o", "-lm"]))?;
        Ok(fs::write(folder.join("kernel.l1prof"), printed(&mut command(folder, folder.join("train"), ""))?)?)
    }

    fn build_peers(&self, kernel: &Path, folder: &Path) -> Outcome<Vec<Entrant>> {
        let mut peers = Vec::new();
        for (kind, is_checked) in [(CHECKED, 1), (UNCHECKED, 0)] {
            for (compiler, level) in C_COMPILERS.into_iter().flat_map(|compiler| [(compiler, "O2"), (compiler, "O3")]) {
                let name = format!("{kind}_{}_{level}", compiler.replace('-', ""));
                let flags = format!("-{level} {C_FLAGS} {} -DCHECKED={is_checked} -DPREFIX={name}", self.c_flags);
                let mut compile = command(folder, compiler, &format!("{flags} -c -o {name}.o -I"));
                printed(compile.arg(asset("harness")).arg(kernel.with_extension("c")))?;
                peers.push(Entrant { contestant: name.clone(), prefix: name, header: None });
            }
        }
        Ok(peers)
    }
}

fn link(kernel: &Path, folder: &Path, contestants: &[Entrant]) -> Outcome {
    let (mut entrants, mut objects) = (Vec::new(), String::from("../harness.o"));
    for offset in OFFSETS {
        for Entrant { contestant, prefix, header } in contestants {
            let copy = format!("at{offset}_{contestant}");
            let renames =
                ["init", "run", "finish"].map(|entry| format!("--redefine-sym={prefix}_{entry}={copy}_{entry}"));
            let arguments = format!("--wildcard --keep-global-symbol={copy}_* {contestant}.o {copy}.o");
            printed(command(folder, "objcopy", &arguments).args(renames))?;
            objects += &format!(" ../pad{offset}.o {copy}.o");
            entrants.push(Entrant { contestant: contestant.clone(), prefix: copy, header: header.clone() });
        }
    }
    fs::write(folder.join("glue.c"), glue::write(kernel, &entrants)?)?;
    printed(command(folder, "gcc", &format!("{C_FLAGS} {objects} glue.c -lm -o bench -I")).arg(asset("harness")))?;
    Ok(())
}
