//! The constant bytes that an object exports beside its functions, for the helpers in the header to read.
//!
//! They are not in the header, because they change with the code when the layout does not.

mod encoding;
mod schema;

use encoding::{put_number, put_text};
pub use schema::Schema;

use crate::interface::{Interface, Prefix};
use crate::l0::Unit;

#[derive(Debug)]
pub struct Table {
    pub symbol: String,
    pub bytes: Vec<u8>,
}

/// Those of an optimised unit.
pub fn all(Unit { interface, cores }: &Unit, prefix: &Prefix) -> Vec<Table> {
    let schemas = interface.cores.iter().zip(cores).map(|(outside, core)| Table {
        symbol: prefix.schema(outside),
        bytes: Schema::new(interface, outside).table(&core.assumptions),
    });
    schemas.chain([Table { symbol: prefix.fault_sites(), bytes: fault_sites(interface) }]).collect()
}

/// Their count, and then for each what [`Interface::describe_site`] gives.
fn fault_sites(interface: &Interface) -> Vec<u8> {
    let mut table = Vec::new();
    put_number(&mut table, interface.fault_sites.len() as u64);
    for (numbers, texts) in interface.fault_sites.iter().map(|site| interface.describe_site(site)) {
        numbers.into_iter().for_each(|number| put_number(&mut table, number.into()));
        texts.iter().for_each(|text| put_text(&mut table, text));
    }
    table
}
