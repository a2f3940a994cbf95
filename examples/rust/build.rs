//! Compiles `limiter.l1` to a static library, and passes the size of its state on to the host.

use std::error::Error;
use std::{env, fs};

fn main() -> Result<(), Box<dyn Error>> {
    let out = env::var("OUT_DIR")?;
    let (library, header) = (format!("{out}/liblimiter.a"), format!("{out}/limiter.h"));
    for warning in l1c::Build::new("limiter.l1").header(&header).compile(l1c::Emit::Static, library)? {
        warning.to_string().lines().for_each(|line| println!("cargo::warning={line}"));
    }
    println!("cargo::rerun-if-changed=limiter.l1");
    println!("cargo::rustc-link-search={out}");
    println!("cargo::rustc-link-lib=static=limiter");

    let header = fs::read_to_string(header)?;
    let size = header.lines().find_map(|line| line.strip_prefix("#define LIMITER_MAIN_STATE_SIZE "));
    fs::write(format!("{out}/state_size.rs"), size.ok_or("the header gives no size for the state")?)?;
    Ok(())
}
