//! What the sections of a core share as they are read.

use std::sync::{LazyLock, Mutex, PoisonError};

use rustc_hash::FxHashSet;

use super::cursor::{Cursor, Names, Result};
use crate::interface::ExternId;
use crate::l0::{Address, FunctionId, RegionId};

/// The names that a function's body may use.
pub struct Context<'a> {
    pub regions: Names<'a, RegionId>,
    pub functions: Names<'a, FunctionId>,
    pub externs: Names<'a, ExternId>,
}

pub fn address(line: &mut Cursor, regions: &Names<RegionId>) -> Result<Address> {
    let region = regions.read(line)?;
    line.expect("[")?;
    let offset = line.number()?;
    line.expect("]")?;
    Ok(region.at(offset))
}

/// Labels are static strings, since the compiler makes them from a few words. Each distinct one is kept once.
pub fn intern(label: &str) -> &'static str {
    static LABELS: LazyLock<Mutex<FxHashSet<&'static str>>> = LazyLock::new(Mutex::default);
    let mut labels = LABELS.lock().unwrap_or_else(PoisonError::into_inner);
    labels.get(label).copied().unwrap_or_else(|| {
        let kept = &*String::from(label).leak();
        labels.insert(kept);
        kept
    })
}
