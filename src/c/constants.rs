//! Constant data, as arrays that mean the same in either byte order.

use rustc_hash::FxHashMap;

use super::expression::{Expression, finite_float};
use super::listing::Listing;
use crate::header::c_type;
use crate::l0::{self, Home, RegionId};
use crate::scalar::Scalar;

const LINE_WIDTH: usize = 110;

/// For each region of constants, the type of its array. It is `None` for little-endian bytes, which serve where there
/// are several types, or a float that no literal spells.
pub fn element_types(core: &l0::Core) -> FxHashMap<RegionId, Option<Scalar>> {
    let mut types = FxHashMap::default();
    for inst in core.functions.iter().flat_map(|function| function.insts().map(|inst| &function[inst])) {
        let Some(region) = inst.op.address().map(|address| address.region) else { continue };
        let (Home::Data(bytes), scalar) = (&core.regions[region].home, inst.ty.scalar) else { continue };
        let has_literal = |bytes: &[u8]| match scalar {
            _ if bytes.len() < scalar.size() as usize => false,
            Scalar::F32 | Scalar::F64 => scalar.to_float(scalar.read(bytes)).is_finite(),
            _ => true,
        };
        let first = || bytes.chunks(scalar.size() as usize).all(has_literal).then_some(scalar);
        types.entry(region).or_insert_with(first).take_if(|known| *known != scalar);
    }
    types
}

pub fn define(listing: &mut Listing, qualifiers: &str, name: &str, bytes: &[u8], element: Option<Scalar>) {
    let scalar = element.unwrap_or(Scalar::U8);
    let size = scalar.size() as usize;
    listing.line(format!("{qualifiers} {} {name}[{}] = {{", c_type(scalar), bytes.len() / size));
    let before_zeros = bytes.iter().rposition(|&byte| byte != 0).unwrap_or(0) / size + 1;
    let mut line = String::new();
    for bits in bytes.chunks(size).take(before_zeros).map(|bytes| scalar.read(bytes)) {
        let literal = if scalar.is_float() {
            finite_float(scalar, bits)
        } else {
            Expression::integer(scalar.to_integer(bits), scalar).to_string()
        };
        if line.len() + literal.len() > LINE_WIDTH {
            listing.line(std::mem::take(&mut line).trim_end());
        }
        line.extend([&literal, ", "]);
    }
    listing.line(line.trim_end());
    listing.line("};");
}
