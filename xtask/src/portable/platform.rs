//! The compilers and processors that emitted C is tried on.

use std::process::Command;

use l1c::target::OptLevel::{self, O0, O2, Os};

/// What every build of emitted C must pass.
const STRICT: &str = "-std=c99 -pipe -Wall -Wextra -Wconversion -pedantic -Werror";

pub struct Platform {
    pub name: &'static str,
    compiler: &'static str,
    flags: &'static str,
    sanitizes: bool,
    pub emulator: Option<&'static str>,
    /// That of `l1c`, for the conformance cases.
    pub level: OptLevel,
    /// Its share of the fuzzer's batches, which is about one over what a program costs on it.
    turns: usize,
}

const fn sanitized(
    name: &'static str,
    compiler: &'static str,
    flags: &'static str,
    level: OptLevel,
    turns: usize,
) -> Platform {
    Platform { name, compiler, flags, sanitizes: true, emulator: None, level, turns }
}

const fn emulated(name: &'static str, tools: [&'static str; 2], flags: &'static str, level: OptLevel) -> Platform {
    Platform { name, compiler: tools[0], flags, sanitizes: false, emulator: Some(tools[1]), level, turns: 3 }
}

/// The last three can fuse a product and a sum, and are told to. Under UBSan, gcc loses track of which narrow values fit.
pub const PLATFORMS: [Platform; 10] = [
    Platform { sanitizes: false, ..sanitized("quick", "clang-19", "-O0", O2, 12) },
    sanitized("gcc-O0", "gcc", "-O0 -Wno-conversion", O2, 1),
    sanitized("gcc-O2", "gcc", "-O2 -Wno-conversion", O2, 1),
    sanitized("clang-O0", "clang-19", "-O0", O0, 6),
    sanitized("clang-O2", "clang-19", "-O2", Os, 1),
    sanitized("plain", "clang-19", "-O0 -DL1_PLAIN_C", Os, 4),
    emulated("i686", ["i686-linux-gnu-gcc", "qemu-i386"], "-O1 -static -msse2 -mfpmath=sse", O0),
    emulated("arm", ["arm-linux-gnueabihf-gcc", "qemu-arm"], "-Os -static -mfpu=vfpv4 -ffp-contract=fast", Os),
    emulated("powerpc", ["powerpc-linux-gnu-gcc", "qemu-ppc"], "-O2 -static -ffp-contract=fast", O2),
    emulated(
        "clang-fused",
        ["clang-19", "qemu-aarch64"],
        "--target=aarch64-linux-gnu -O2 -static -ffp-contract=fast",
        O2,
    ),
];

impl Platform {
    pub fn named(name: &str) -> Result<&'static Platform, String> {
        let names = || PLATFORMS.each_ref().map(|platform| platform.name).join(", ");
        PLATFORMS.iter().find(|platform| platform.name == name).ok_or_else(|| format!("the platforms are {}", names()))
    }

    /// The one that has the batch with that number. Each has had a turn before any has its second.
    pub fn for_turn(platforms: &[&'static Platform], batch: usize) -> &'static Platform {
        let most = platforms.iter().map(|platform| platform.turns).max().unwrap_or(0);
        let round = |round| platforms.iter().copied().filter(move |platform| platform.turns > round);
        let schedule: Vec<_> = (0..most).flat_map(round).collect();
        schedule[batch % schedule.len()]
    }

    pub fn compiler(&self) -> Command {
        let mut compiler = Command::new(self.compiler);
        compiler.args(STRICT.split(' ')).args(self.flags.split(' '));
        if self.sanitizes {
            compiler.args(["-fsanitize=address,undefined,float-cast-overflow", "-fno-sanitize-recover=all"]);
        }
        compiler
    }
}
