//! `--target`: what users build for AArch64 and RISC-V, run under qemu beside the same thing built for this machine.

mod executables;
mod linking;
