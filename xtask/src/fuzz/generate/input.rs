//! Records and params. A field's values follow from the seed and its name, so they outlast the shrinker's cuts.

use std::hash::{DefaultHasher, Hash, Hasher};

use fastrand::Rng;
use l1c::interface::{Element, Field, Interface, Stream};
use l1c::l0::interpret::write_scalar;
use l1c::scalar::{self, Bits, Scalar};

/// The seed of another input for the same program.
pub fn variant(seed: u64, number: u8) -> u64 {
    seed ^ u64::from(number) << 56
}

/// A number at or beside one of two that a program and all its inputs favour, so that its comparisons are close.
pub fn favourite(seed: u64, rng: &mut Rng) -> i64 {
    let mut own = Rng::with_seed(seed << 8);
    [own.i64(1..9), own.i64(1..127)][rng.usize(..3) / 2] + [-1, 0, 0, 1][rng.usize(..4)]
}

/// A value at which something changes.
pub fn boundary(rng: &mut Rng, scalar: Scalar) -> Bits {
    let power = 1u64 << [7, 8, 15, 16, 24, 31, 32, 52, 53, 63][rng.usize(..10)];
    if !scalar.is_float() {
        let centre = [0, scalar.least() as u64, scalar.greatest() as u64, power, power.wrapping_neg()][rng.usize(..5)];
        return scalar.wrap(centre.wrapping_add_signed(rng.i64(-1..=1)));
    }
    let infinity = scalar.nearest(f64::INFINITY);
    let magnitude = match rng.u32(..8) {
        0 => scalar.canonical_nan() + rng.u64(..4),
        1 => infinity,
        2 => infinity - 1,
        3 => rng.u64(..2),
        4 => 0,
        5 => scalar.nearest([0.5, 1.5, 2.5][rng.usize(..3)]) - rng.u64(..2),
        _ => scalar.nearest(power as f64).wrapping_add_signed(rng.i64(-1..=1)),
    };
    magnitude | u64::from(rng.bool()) << (scalar.bits() - 1)
}

/// The values of one field, step by step: of one habit, with or without outliers.
fn column(seed: u64, field: &Field, interface: &Interface) -> impl FnMut(usize) -> Bits {
    let mut hasher = DefaultHasher::new();
    (seed, &field.declaration.name).hash(&mut hasher);
    let mut rng = Rng::with_seed(hasher.finish());
    let (habit, one_outlier_in) = (rng.u32(..16), [u32::MAX, u32::MAX, 200, 40, 5][rng.usize(..5)]);
    let (element, mut level) = (field.shape.element, rng.i64(0..1000));
    move |step| {
        let is_outlier = rng.u32(..one_outlier_in) == 0;
        let scalar = match element {
            Element::Enum(_) if is_outlier => return rng.u64(..256),
            Element::Enum(id) => return rng.u64(..interface.enums[id].members.len() as u64),
            Element::Scalar(Scalar::Bool) => {
                return if is_outlier { rng.u64(..256) } else { (rng.u32(..16) <= habit).into() };
            }
            Element::Scalar(scalar) if is_outlier => return boundary(&mut rng, scalar),
            Element::Scalar(scalar) => scalar,
        };
        level += rng.i64(0..4);
        let number = match habit {
            0 => return scalar.wrap(rng.u64(..)),
            1 => return scalar.wrap(rng.u64(..) >> rng.u32(..64)),
            2 => level,
            3 => 2000 - level,
            4 => (step / 23 % 3) as i64,
            5 | 6 => rng.i64(0..5),
            7 | 8 if scalar.is_signed() || scalar.is_float() => rng.i64(-50..50),
            9..12 => favourite(seed, &mut rng),
            12 if rng.bool() => return boundary(&mut rng, scalar),
            _ => rng.i64(1..100),
        };
        match scalar.is_float() {
            true if number == 0 => scalar.nearest(if rng.bool() { 0.0 } else { -0.0 }),
            true if matches!(habit, 3 | 7 | 13 | 14) => scalar.nearest(number as f64 / 7.0),
            _ => scalar::convert(Scalar::I64, scalar, number as u64),
        }
    }
}

/// In one input of three, as in a plant that is running well, each value stays for a long time or only wavers.
fn calmed(seed: u64, scalar: Scalar, mut value: impl FnMut(usize) -> Bits) -> impl FnMut(usize) -> Bits {
    let one_change_in = [1, 1, 1, 1, 1, 1, 25, 100, 400][Rng::with_seed(!seed).usize(..9)];
    let mut level = value(0);
    let mut rng = Rng::with_seed(seed ^ level.wrapping_add(value(0) << 7));
    let wavers = one_change_in > 1 && scalar.is_float() && rng.bool();
    move |step| match rng.u32(..2 * one_change_in) {
        _ if one_change_in == 1 => value(step),
        0 => value(step),
        1 => {
            level = value(step);
            level
        }
        _ if wavers => scalar.nearest(scalar.to_float(level) + rng.f64() / 8.0),
        _ => level,
    }
}

/// That many records in the C layout, with junk in their padding. Some may hold a bad enum.
pub fn records(seed: u64, stream: &Stream, interface: &Interface, count: usize) -> Vec<u8> {
    let mut bytes = vec![0xEE; count * stream.size as usize];
    for field in &stream.fields {
        let mut value = calmed(seed, field.shape.element.scalar(), column(seed, field, interface));
        for (step, record) in bytes.chunks_mut(stream.size as usize).enumerate() {
            write_scalar(&mut record[field.offset as usize..], field.shape.element.scalar(), value(step));
        }
    }
    bytes
}

/// Changes some of the params, which begin at the start of `bytes`.
pub fn params(seed: u64, interface: &Interface, bytes: &mut [u8]) {
    for field in interface.params.iter().map(|param| &param.field).filter(|_| seed.is_multiple_of(2)) {
        let (value, scalar) = (column(seed, field, interface)(0), field.shape.element.scalar());
        let value = match field.shape.element {
            Element::Enum(id) => value % interface.enums[id].members.len() as u64,
            Element::Scalar(_) => scalar.wrap(value),
        };
        write_scalar(&mut bytes[field.offset as usize..], scalar, value);
    }
}
