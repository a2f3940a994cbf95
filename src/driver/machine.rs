//! The machine that a build is for: how users name it, and what can be done for it on this one.

use target_lexicon::Triple;

use super::{Build, Error, ErrorKind};
use crate::descriptor;
use crate::link::Product;
use crate::target::{Architecture, Cpu};

/// The architecture of a triple, whatever its vendor, and in Rust's spelling or in GNU's.
pub fn architecture_named(triple: &str) -> Option<Architecture> {
    let essentials = |text: &str| {
        let triple: Triple = text.replace("riscv64-", "riscv64gc-").parse().ok()?;
        Some((triple.architecture, triple.operating_system, triple.environment))
    };
    let wanted = essentials(triple)?;
    Architecture::ALL.into_iter().find(|architecture| essentials(architecture.triple()) == Some(wanted))
}

/// What to say of any other triple.
pub fn known_targets() -> String {
    let triples = Architecture::ALL.map(Architecture::triple).join(", ");
    format!("the targets are {triples}; `--emit c` serves any other")
}

/// The best level that this machine's processor has.
pub fn native_cpu() -> Cpu {
    cfg_select! {
        target_arch = "x86_64" => {
            macro_rules! has {
                ($($feature:tt)*) => { $(std::arch::is_x86_feature_detected!($feature))&&* };
            }
            let is_v3 = has!("avx2" "bmi1" "bmi2" "f16c" "fma" "lzcnt" "movbe");
            match (is_v3, has!("avx512f" "avx512bw" "avx512cd" "avx512dq" "avx512vl")) {
                (true, true) => Cpu::V4,
                (true, false) => Cpu::V3,
                (false, _) => Cpu::V2,
            }
        }
        _ => { Architecture::HOST.baseline() }
    }
}

impl Build {
    pub(crate) fn cpu(&self) -> Cpu {
        self.cpu.filter(|&cpu| cpu != Cpu::Portable).unwrap_or(Architecture::HOST.baseline())
    }

    pub(super) fn architecture(&self) -> Architecture {
        Architecture::of(self.cpu()).expect("only the portable processor has none")
    }

    /// What to link for an executable, if this compiler has the target's runtime.
    pub(super) fn executable(&self) -> Result<Product<'static>, Error> {
        let architecture = self.architecture();
        descriptor::runtime(architecture).map(|runtime| Product::Executable { runtime }).ok_or_else(|| {
            let text =
                format!("this l1c was built without the runtime that executables for {} need", architecture.name());
            let help = format!(
                "run `rustup target add {}`, and install l1c again; objects and libraries need no runtime",
                architecture.triple()
            );
            Error::new(ErrorKind::System, text, Some(&help))
        })
    }

    /// Refuses to make a program for running here that is for another machine.
    pub(super) fn check_runs_here(&self) -> Result<(), Error> {
        let (wanted, own) = (self.architecture().name(), Architecture::HOST.name());
        if wanted == own {
            return Ok(());
        }
        let text = format!("a program for {wanted} cannot run on this {own} machine");
        Err(Error::usage(text, "make it with `l1c build`, and run it there or under qemu"))
    }
}
