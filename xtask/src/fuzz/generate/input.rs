//! Records and params. A field's values follow from the seed and its name, so they outlast the shrinker's cuts.

use std::hash::{DefaultHasher, Hash, Hasher};

use fastrand::Rng;
use l1c::interface::{Column, Content, Core, Element, Interface, Stream};
use l1c::l0::interpret::write_scalar;
use l1c::scalar::{self, Bits, Scalar};

/// The texts that programs and inputs are made of, cut to fit. Some differ only late, or only in length.
pub const WORDS: &[&str] = &[
    "",
    "a",
    "ab",
    "abc",
    "AAPL",
    "AAPM",
    "a\"b\\c\n",
    "eight by",
    "eight bytes",
    "eight bytes and more",
    "eight bytes and then some",
];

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

fn rng_for(seed: u64, name: &str) -> Rng {
    let mut hasher = DefaultHasher::new();
    (seed, name).hash(&mut hasher);
    Rng::with_seed(hasher.finish())
}

/// The values of one cell, step by step: of one habit, with or without outliers.
fn series(seed: u64, path: &str, element: Element, interface: &Interface) -> impl FnMut(usize) -> Bits {
    let mut rng = rng_for(seed, path);
    let (habit, one_outlier_in) = (rng.u32(..16), [u32::MAX, u32::MAX, 200, 40, 5][rng.usize(..5)]);
    let mut level = rng.i64(0..1000);
    // One bad element would spoil every record.
    let may_be_bad = !path.contains('[') || path.ends_with("[0]");
    move |step| {
        let is_outlier = rng.u32(..one_outlier_in) == 0;
        let scalar = match element {
            Element::Enum(_, scalar) if is_outlier && may_be_bad => return scalar.wrap(rng.u64(..256)),
            Element::Enum(id, _) => {
                let members = &interface.enums[id].members;
                return members[rng.u64(..members.len() as u64) as usize].number;
            }
            Element::Scalar(Scalar::Bool) => {
                return if is_outlier { rng.u64(..256) } else { (rng.u32(..16) <= habit).into() };
            }
            _ if is_outlier => return boundary(&mut rng, element.scalar()),
            _ => element.scalar(),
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

/// Fills one column of some records. Whatever a host may leave after a text or in an absent value is junk.
fn fill(seed: u64, column: &Column, interface: &Interface, records: &mut [u8], size: usize) {
    let element = if let Content::Element(element) = column.content { element } else { Element::Scalar(Scalar::U8) };
    let mut value = calmed(seed, element.scalar(), series(seed, &column.path, element, interface));
    let mut present =
        column.presence.map(|offset| (offset, series(!seed, &column.path, Element::Scalar(Scalar::Bool), interface)));
    for (step, record) in records.chunks_mut(size).enumerate() {
        let cell = &mut record[column.offset as usize..];
        match column.content {
            Content::Element(_) => write_scalar(cell, element.scalar(), value(step)),
            Content::Text(capacity) => {
                let text = WORDS[value(step) as usize % WORDS.len()].bytes().chain([0]).chain(std::iter::repeat(0xEE));
                cell[..capacity as usize].iter_mut().zip(text).for_each(|(byte, own)| *byte = own);
            }
        }
        if let Some((offset, present)) = &mut present {
            record[*offset as usize] = present(step) as u8;
        }
    }
}

/// That many records in the C layout, with junk in their padding. Some may hold a bad enum.
pub fn records(seed: u64, stream: &Stream, interface: &Interface, count: usize) -> Vec<u8> {
    let mut bytes = vec![0xEE; count * stream.size as usize];
    for column in interface.columns(&stream.fields) {
        fill(seed, &column, interface, &mut bytes, stream.size as usize);
    }
    bytes
}

/// Records for each input of a core, about that many in all. Their keys rise slowly, and in a few runs one falls.
pub fn inputs(seed: u64, core: &Core, interface: &Interface, count: usize) -> Vec<Vec<u8>> {
    let input = |stream| {
        let stream: &Stream = &interface.streams[stream];
        let Some((order, key)) = core.order.as_ref().and_then(|order| Some((order, order.key_of(stream)?))) else {
            return records(seed, stream, interface, count);
        };
        let (scalar, mut rng) = (order.key.scalar(), rng_for(seed, &stream.declaration.name));
        let starts = [0, 7, scalar.least(), scalar.least().max(-60), scalar.greatest() - 200];
        let mut at = starts[Rng::with_seed(seed).usize(..starts.len())] + rng.i128(0..9);
        let mut bytes = records(seed, stream, interface, rng.usize(..=count) / core.inputs().count());
        let one_fall_in = if rng.u32(..6) == 0 { 60 } else { u32::MAX };
        for record in bytes.chunks_mut(stream.size as usize) {
            at += if rng.u32(..one_fall_in) == 0 { -2 } else { [0, 0, 1, 1, 2, 3, 5, 13][rng.usize(..8)] };
            write_scalar(
                &mut record[key.offset as usize..],
                scalar,
                at.clamp(scalar.least(), scalar.greatest()) as u64,
            );
        }
        bytes
    };
    core.inputs().map(input).collect()
}

/// Changes the params of every other seed, which begin at the start of `bytes`. A host must give them sound enums and
/// bools.
pub fn params(seed: u64, interface: &Interface, bytes: &mut [u8]) {
    let fields = interface.params.iter().map(|param| &param.field).filter(|_| seed.is_multiple_of(2));
    for column in interface.columns(fields) {
        fill(seed, &column, interface, bytes, bytes.len());
        let flag = (column.content == Content::Element(Element::Scalar(Scalar::Bool))).then_some(column.offset);
        flag.into_iter().chain(column.presence).for_each(|offset| bytes[offset as usize] &= 1);
        if let Content::Element(Element::Enum(id, scalar)) = column.content {
            let (cell, members) = (&mut bytes[column.offset as usize..], &interface.enums[id].members);
            if members.iter().all(|member| member.number != scalar.read(cell)) {
                write_scalar(cell, scalar, members[0].number);
            }
        }
    }
}
