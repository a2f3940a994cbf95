//! `cargo xtask bench`.

#[derive(clap::Args)]
pub struct Options {}

pub fn run(_: Options) -> crate::Outcome {
    Err("not written yet".into())
}
