//! Constant data, as arrays that mean the same in either byte order.

use rustc_hash::FxHashMap;

use super::expression::{Expression, finite_float};
use super::listing::Listing;
use crate::header::c_type;
use crate::l0::{self, Home, RegionId};
use crate::scalar::Scalar;

const LINE_WIDTH: usize = 110;

/// The array for a region of constants that are all of one type.
#[derive(Clone, Copy)]
pub struct Elements {
    /// The type that the code loads.
    pub loaded: Scalar,
    /// The narrowest that holds them all.
    pub stored: Scalar,
}

/// For each region of constants, its array. That is `None` for little-endian bytes, which serve where there are
/// several types, or a float that no literal spells.
pub fn element_types(core: &l0::Core) -> FxHashMap<RegionId, Option<Elements>> {
    let mut types = FxHashMap::default();
    for inst in core.functions.iter().flat_map(|function| function.insts().map(|inst| &function[inst])) {
        let Some(region) = inst.op.address().map(|address| address.region) else { continue };
        let (Home::Data(bytes), loaded) = (&core.regions[region].home, inst.ty.scalar) else { continue };
        let has_literal = |bytes: &[u8]| match loaded {
            _ if bytes.len() < loaded.size() as usize => false,
            Scalar::F32 | Scalar::F64 => loaded.to_float(loaded.read(bytes)).is_finite(),
            _ => true,
        };
        let is_array = || bytes.chunks(loaded.size() as usize).all(has_literal);
        let first = || is_array().then(|| Elements { loaded, stored: narrowest(loaded, bytes) });
        types.entry(region).or_insert_with(first).take_if(|known| known.loaded != loaded);
    }
    types
}

fn narrowest(scalar: Scalar, bytes: &[u8]) -> Scalar {
    let numbers = || bytes.chunks(scalar.size() as usize).map(|bytes| scalar.to_integer(scalar.read(bytes)));
    let narrower = [Scalar::U8, Scalar::I8, Scalar::U16, Scalar::I16, Scalar::U32, Scalar::I32].into_iter();
    let mut narrower = narrower.filter(|narrow| scalar.is_integer() && narrow.size() < scalar.size());
    narrower.find(|narrow| numbers().all(|number| narrow.holds(number))).unwrap_or(scalar)
}

pub fn define(listing: &mut Listing, qualifiers: &str, name: &str, bytes: &[u8], elements: Option<Elements>) {
    let Elements { loaded: scalar, stored } = elements.unwrap_or(Elements { loaded: Scalar::U8, stored: Scalar::U8 });
    let size = scalar.size() as usize;
    listing.line(format!("{qualifiers} {} {name}[{}] = {{", c_type(stored), bytes.len() / size));
    let before_zeros = bytes.iter().rposition(|&byte| byte != 0).unwrap_or(0) / size + 1;
    let mut line = String::new();
    for bits in bytes.chunks(size).take(before_zeros).map(|bytes| scalar.read(bytes)) {
        let literal = if scalar.is_float() {
            finite_float(scalar, bits)
        } else {
            Expression::integer(scalar.to_integer(bits), stored).to_string()
        };
        if line.len() + literal.len() > LINE_WIDTH {
            listing.line(std::mem::take(&mut line).trim_end());
        }
        line.extend([&literal, ", "]);
    }
    listing.line(line.trim_end());
    listing.line("};");
}
