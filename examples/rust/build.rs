//! Compiles `limiter.l1` to a static library, with a safe module around it.

use std::env;
use std::error::Error;

fn main() -> Result<(), Box<dyn Error>> {
    let out = env::var("OUT_DIR")?;
    let mut build = l1c::Build::new("limiter.l1");
    build.rust_module(format!("{out}/limiter.rs"));
    for warning in build.compile(l1c::Emit::Static, format!("{out}/liblimiter.a"))? {
        warning.to_string().lines().for_each(|line| println!("cargo::warning={line}"));
    }
    for source in build.sources()? {
        println!("cargo::rerun-if-changed={}", source.display());
    }
    println!("cargo::rustc-link-search={out}");
    println!("cargo::rustc-link-lib=static=limiter");
    Ok(())
}
