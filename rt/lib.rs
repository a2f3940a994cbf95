//! The runtime: `main` for the executables that `l1c` builds.
//!
//! It knows a program only through its [`descriptor`] and the C API of its cores. [`options`] reads the command line.
//! [`stream`] turns files into batches of records and back, through [`csv`], [`json`] and [`encoder`], which share the
//! spellings of [`cell`] and [`value`]. [`run`] moves the batches through the cores, and [`report`] prints what is left
//! at the end. `unsafe` stays in [`sys`], [`instance`], [`simd`] and this file.
//!
//! `build.rs` compiles it into one object. Cargo also knows it as a test target, so that clippy and tests cover it.

#![cfg_attr(not(test), no_std)]

extern crate alloc;

mod buffer;
mod cell;
mod checkpoint;
mod console;
mod csv;
mod decoder;
#[expect(dead_code, reason = "only the compiler encodes")]
mod descriptor;
mod encoder;
mod help;
mod instance;
mod json;
mod memory;
mod moment;
mod options;
mod pool;
mod report;
mod run;
mod saved;
mod simd;
mod stream;
mod sys;
mod test;
mod value;
mod writer;

use alloc::boxed::Box;
use alloc::format;
use alloc::vec::Vec;
use core::ffi::{c_char, c_int};
use core::slice;

use console::{Problem, Status, printable};
use descriptor::Program;
use instance::{Api, Instance};
use options::{Command, Options, Word};
use sys::{STDOUT, Waker, stop};

unsafe extern "C" {
    /// The count of the bytes that follow it.
    #[link_name = "l1.descriptor"]
    static DESCRIPTOR: [u8; 8];
    #[link_name = "l1.cores"]
    static CORES: [Api; 0];
}

/// # Safety
/// Only the C library calls it, in an executable that holds the two symbols above as the compiler writes them.
#[cfg_attr(not(test), unsafe(export_name = "main"))]
pub unsafe extern "C" fn start(count: c_int, values: *const *const c_char) -> c_int {
    // SAFETY: the caller's promise.
    let (program, apis, arguments) = unsafe {
        let bytes = slice::from_raw_parts((&raw const DESCRIPTOR).add(1).cast(), usize::from_le_bytes(DESCRIPTOR));
        let program = &*Box::leak(Box::new(Program::decode(bytes).expect("the compiler wrote it")));
        let apis = slice::from_raw_parts((&raw const CORES).cast(), program.cores.len());
        (program, apis, sys::arguments(count, values))
    };
    stop::take_signals();
    sys::reset_floating_point();
    let command = printable(arguments.first().unwrap_or(&program.files[0].as_bytes()));
    if let Err(problem) = obey(program, apis, &command, arguments.get(1..).unwrap_or_default()) {
        let help = matches!(problem.status, Status::Usage).then(|| format!("run {command} with --help"));
        problem.with("help", help).report();
    }
    sys::flush_c_streams();
    stop::pass_signal_on();
    console::exit_status().into()
}

fn obey(program: &'static Program, apis: &'static [Api], command: &str, arguments: &[Word]) -> Result<(), Problem> {
    if let Some(plan) = &program.tests {
        if !test::run_all(program, plan, apis).map_err(|error| Problem::io("write", stream::STDOUT_NAME, error))? {
            Status::Failed.raise();
        }
        return Ok(());
    }
    match options::parse(program, arguments).map_err(Problem::usage)? {
        Command::Help => printed(STDOUT.write_all(help::text(program, apis, command).as_bytes())),
        Command::Run(options) => execute(program, apis, Box::leak(Box::new(options))),
    }
}

fn execute(program: &'static Program, apis: &'static [Api], options: &'static Options) -> Result<(), Problem> {
    let is_closed = program.streams.is_empty();
    let cores = program.cores.iter().zip(apis);
    let mut instances: Vec<_> = cores.map(|(core, api)| Instance::new(program, core, api, &options.params)).collect();
    options.load_state.map_or(Ok(()), |path| checkpoint::load(path, &mut instances))?;
    let streams = stream::open_all(program, options)?;
    let cannot_start = |error| Problem::io("start", "the run", error);
    if !is_closed {
        stop::listen().map_err(cannot_start)?;
    }
    let (cores, tally) = run::all(instances, streams, Box::leak(Box::new(Waker::new().map_err(cannot_start)?)));
    sys::flush_c_streams();

    if is_closed && console::exit_status() == 0 {
        printed(report::closed_program(program, &cores))?;
    }
    if let Some(Err(problem)) = options.save_state.map(|path| checkpoint::save(path, &cores)) {
        problem.report();
    }
    report::profile(&cores);
    if options.state {
        printed(report::state(program, &cores))?;
    }
    if options.stats {
        console::say(&tally.stats(program, &cores));
    }
    if let Some(skipped) = tally.skipped() {
        console::say(&skipped);
    }
    Ok(())
}

/// A reader that has seen enough is no problem.
fn printed(result: Result<(), sys::Error>) -> Result<(), Problem> {
    match result {
        Ok(()) | Err(sys::Error::BROKEN_PIPE) => Ok(()),
        Err(error) => Err(Problem::io("write", stream::STDOUT_NAME, error)),
    }
}

/// So many cases, which are the same in every run.
#[cfg(test)]
fn seeded(cases: u32) -> proptest::test_runner::Config {
    let rng_seed = proptest::test_runner::RngSeed::Fixed(1);
    proptest::test_runner::Config { cases, rng_seed, failure_persistence: None, ..Default::default() }
}
