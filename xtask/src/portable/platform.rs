//! The compilers and processors that emitted C is tried on.

use std::process::Command;

use l1c::target::OptLevel::{self, O0, O2, Os};

/// What every build of emitted C must pass.
const STRICT: &str = "-std=c99 -Wall -Wextra -Wconversion -pedantic -Werror";

pub struct Platform {
    pub name: &'static str,
    compiler: &'static str,
    flags: &'static str,
    sanitizes: bool,
    pub emulator: Option<&'static str>,
    /// That of `l1c`, for the conformance cases.
    pub level: OptLevel,
}

const fn sanitized(name: &'static str, compiler: &'static str, flags: &'static str, level: OptLevel) -> Platform {
    Platform { name, compiler, flags, sanitizes: true, emulator: None, level }
}

const fn emulated(name: &'static str, tools: [&'static str; 2], flags: &'static str, level: OptLevel) -> Platform {
    Platform { name, compiler: tools[0], flags, sanitizes: false, emulator: Some(tools[1]), level }
}

/// The last three can fuse a product and a sum, and are told to.
pub const PLATFORMS: [Platform; 9] = [
    sanitized("gcc-O0", "gcc", "-O0", O2),
    sanitized("gcc-O2", "gcc", "-O2", O2),
    sanitized("clang-O0", "clang-19", "-O0", O0),
    sanitized("clang-O2", "clang-19", "-O2", Os),
    sanitized("plain", "gcc", "-O0 -DL1_PLAIN_C", Os),
    emulated("i686", ["i686-linux-gnu-gcc", "qemu-i386"], "-O1 -static -msse2 -mfpmath=sse", O0),
    emulated("arm", ["arm-linux-gnueabihf-gcc", "qemu-arm"], "-Os -static -mfpu=vfpv4 -ffp-contract=fast", Os),
    emulated("powerpc", ["powerpc-linux-gnu-gcc", "qemu-ppc"], "-O2 -static -ffp-contract=fast", O2),
    emulated("clang-fused", ["clang-19", "qemu-x86_64"], "-O2 -mfma -ffp-contract=fast", O2),
];

impl Platform {
    pub fn named(name: &str) -> Result<&'static Platform, String> {
        let names = || PLATFORMS.each_ref().map(|platform| platform.name).join(", ");
        PLATFORMS.iter().find(|platform| platform.name == name).ok_or_else(|| format!("the platforms are {}", names()))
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
