//! Spells the fields of instructions, for the listing.

use super::immediates;
use super::isa::ROWS;
use crate::backend::risc::table::{Fields, Table};

pub const TABLE: Table = Table { rows: ROWS, field, expand: |_| None };

const CONDITIONS: [&str; 14] = ["eq", "ne", "hs", "lo", "mi", "pl", "vs", "vc", "hi", "ls", "ge", "lt", "gt", "le"];
const SIZES: [char; 5] = ['b', 'h', 's', 'd', 'q'];
const LANES: [&str; 4] = ["16b", "8h", "4s", "2d"];

fn field(name: &str, word: &mut Fields) -> Option<String> {
    if let &[kind, place] = name.as_bytes() {
        return Some(register(kind.into(), place.into(), word));
    }
    let condition = |number: u32| CONDITIONS.get(number as usize).map(|&name| name.to_owned());
    let unless_zero = |number: i64, prefix: &str| if number == 0 { String::new() } else { format!("{prefix}{number}") };
    Some(match name {
        "addend" => format!("{}{}", word.take(10, 12), unless_zero((12 * word.take(22, 1)).into(), ", lsl #")),
        "shift" | "rotation" => {
            let (kind, count, width) = (word.take(22, 2) as usize, word.take(10, 6), width(word));
            let text = format!(", {} #{count}", ["lsl", "lsr", "asr", "ror"][kind]);
            (count < width && (kind < 3 || name == "rotation")).then_some(())?;
            if kind == 0 && count == 0 { String::new() } else { text }
        }
        "extended" => {
            let (option, shift, width) = (word.take(13, 3) as usize, word.take(10, 3), width(word));
            let source = register(if option % 4 == 3 && width == 64 { 'x' } else { 'w' }, 'm', word);
            let (sign, size) = (['u', 's'][option / 4], ['b', 'h', 'w', 'x'][option % 4]);
            (shift <= 4).then(|| format!("{source}, {sign}xt{size}{}", unless_zero(shift.into(), " #")))?
        }
        "bitmask" => format!("{:#x}", bitmask(word)?),
        "part" => {
            let (shift, width) = (16 * word.take(21, 2), width(word));
            (shift < width).then(|| unless_zero(shift.into(), ", lsl #"))?
        }
        "bitfield" => bitfield(word)?,
        "rotate_count" => {
            let (count, repeated, width) = (word.take(10, 6), word.take(22, 1), width(word));
            (count < width && repeated == width / 64).then(|| count.to_string())?
        }
        "condition" => condition(word.take(12, 4))?,
        "opposite" => condition(word.take(12, 4) ^ 1)?,
        "branch_condition" => condition(word.take(0, 4))?,
        "far" | "near" | "close" => {
            let (position, width) = if name == "far" { (0, 26) } else { (5, if name == "near" { 19 } else { 14 }) };
            let distance = 4 * word.signed(position, width);
            word.target(distance)
        }
        "bit" => (word.take(31, 1) << 5 | word.take(19, 5)).to_string(),
        "float" => {
            let (is_negative, exponent, fraction) = (word.take(20, 1) == 1, word.signed(17, 3) + 1, word.take(13, 4));
            format!("{}{:?}", if is_negative { "-" } else { "" }, f64::from(16 + fraction) * 2f64.powi(exponent - 4))
        }
        "access" => access(word, "r")?,
        "unscaled_access" => access(word, "ur")?,
        "base" => register('x', 'n', word).replace("xzr", "sp"),
        "scaled" => unless_zero((word.take(10, 12) << access_size(word)).into(), ", #"),
        "unscaled" => unless_zero(word.signed(12, 9).into(), ", #"),
        "scale" => match (word.take(12, 1), access_size(word)) {
            (0, _) => String::new(),
            (_, shift) => format!(", lsl #{shift}"),
        },
        "pair" => {
            let kind = ['w', '?', 'x', '?', 's', 'd', 'q', '?'][(word.take(26, 1) << 2 | word.take(30, 2)) as usize];
            let [first, second] = ['d', 'a'].map(|place| register(kind, place, word));
            (kind != '?' && (first != second || word.take(22, 1) == 0)).then(|| format!("{first}, {second}"))?
        }
        "pair_offset" => {
            let (size, is_vector) = (word.take(30, 2), word.take(26, 1) == 1);
            unless_zero((word.signed(15, 7) << (2 + if is_vector { size } else { size / 2 })).into(), ", #")
        }
        _ => vector_field(name, word)?,
    })
}

fn vector_field(name: &str, word: &mut Fields) -> Option<String> {
    Some(match name {
        "table" => format!("{{{}.16b}}", register('v', 'n', word)),
        "byte" => (word.take(16, 3) << 5 | word.take(5, 5)).to_string(),
        "factor_lane" => match (word.take(22, 1), word.take(11, 1), word.take(21, 1)) {
            (0, high, low) => format!("s[{}]", 2 * high + low),
            (_, high, low) => (low == 0).then(|| format!("d[{high}]"))?,
        },
        "shifted_lanes" | "left_count" | "right_count" => {
            let number = word.take(16, 7);
            let size = (number / 8).checked_ilog2()?;
            match name {
                "shifted_lanes" => LANES[size as usize].to_owned(),
                "left_count" => (number - (8 << size)).to_string(),
                _ => ((16 << size) - number).to_string(),
            }
        }
        _ => {
            let (number, source) = (word.take(16, 5), if name == "source_lane" { word.take(11, 4) } else { 0 });
            let is_wide = name == "lane_taker" && word.take(30, 1) == 1;
            let size = Some(number.trailing_zeros() as usize).filter(|&size| size < 4)?;
            let holder = if size == 3 { "x" } else { "w" }.to_owned();
            match name {
                "lane" => format!("{}[{}]", SIZES[size], number >> (size + 1)),
                "source_lane" if source % (1 << size) == 0 => format!("{}[{}]", SIZES[size], source >> size),
                "lane_size" => SIZES[size].to_string(),
                "copied_lanes" => LANES[size].to_owned(),
                "broadcast_lanes" if number == 1 << size => LANES[size].to_owned(),
                "lane_holder" => holder,
                "lane_taker" if is_wide == (size == 3) => holder,
                _ => return None,
            }
        }
    })
}

/// The bits of a general register.
fn width(word: &mut Fields) -> u32 {
    32 << word.take(31, 1)
}

fn register(kind: char, place: char, word: &mut Fields) -> String {
    let number = word.take([('n', 5), ('m', 16), ('a', 10)].iter().find(|it| it.0 == place).map_or(0, |it| it.1), 5);
    let letter = match kind {
        'r' | 'p' => ['w', 'x'][word.take(31, 1) as usize],
        'f' => SIZES[2 + word.take(22, 1) as usize],
        'i' => return format!("v{number}.{}", LANES[word.take(22, 2) as usize]),
        'l' => return format!("v{number}.{}", LANES[2 + word.take(22, 1) as usize]),
        letter => letter,
    };
    match (number, letter) {
        (31, 'w') if kind == 'p' => "wsp".to_owned(),
        (31, 'x') if kind == 'p' => "sp".to_owned(),
        (31, 'w' | 'x') => format!("{letter}zr"),
        _ => format!("{letter}{number}"),
    }
}

fn bitmask(word: &mut Fields) -> Option<u64> {
    let (field, width) = (word.bits(0x1FFF << 10), width(word));
    let (rotation, length) = (field >> 16 & 0x3F, field >> 10 & 0x3F);
    let period = 1 << (field >> 22 << 6 | !length & 0x3F).checked_ilog2()?;
    let run = u64::MAX >> (63 - length % period);
    let bits =
        (0..64).step_by(period as usize).fold(0, |all, at| all | run << at).rotate_right(rotation) >> (64 - width);
    (immediates::bitmask(bits, width / 8) == Some(field)).then_some(bits)
}

/// A move of a bit field, by the name that people know it by.
fn bitfield(word: &mut Fields) -> Option<String> {
    let (first, last, repeated, width) = (word.take(16, 6), word.take(10, 6), word.take(22, 1), width(word));
    let (sign, shift) = if word.take(30, 1) == 0 { ('s', "asr") } else { ('u', "lsr") };
    let registers = format!("{}, {}", register('r', 'd', word), register('r', 'n', word));
    (first < width && last < width && repeated == width / 64).then(|| match last {
        _ if last == width - 1 => format!("{shift} {registers}, #{first}"),
        _ if last >= first => format!("{sign}bfx {registers}, #{first}, #{}", last - first + 1),
        _ if last + 1 == first && sign == 'u' => format!("lsl {registers}, #{}", width - first),
        _ => format!("{sign}bfiz {registers}, #{}, #{}", width - first, last + 1),
    })
}

/// The logarithm of the bytes that an access moves.
fn access_size(word: &mut Fields) -> u32 {
    (word.take(26, 1) & word.take(23, 1)) << 2 | word.take(30, 2)
}

/// The name of a load or a store, and its register.
fn access(word: &mut Fields, infix: &str) -> Option<String> {
    let (size, is_vector, operation) = (access_size(word) as usize, word.take(26, 1) == 1, word.take(22, 2));
    let suffix = |index: usize| ["b", "h", "", "", "sb", "sh", "sw"].get(index).copied();
    let (is_load, suffix, kind) = match operation {
        _ if is_vector => (operation % 2 == 1, Some(""), SIZES.get(size).copied()),
        0 | 1 => (operation == 1, suffix(size), Some(if size == 3 { 'x' } else { 'w' })),
        2 => (true, suffix(4 + size), Some('x')),
        _ => (true, suffix(4 + size), (size < 2).then_some('w')),
    };
    let data = register(kind.unwrap_or('?'), 'd', word);
    kind.and(suffix).map(|suffix| format!("{}{infix}{suffix} {data}", if is_load { "ld" } else { "st" }))
}
