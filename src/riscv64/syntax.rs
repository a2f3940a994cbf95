//! Spells the fields of instructions, for the listing. A compressed one is shown as what it is short for.

use super::compressed;
use super::isa::{BRANCH_DISTANCE, COUNT, IMMEDIATE, JUMP_DISTANCE, Layout, ON_WORDS, ROWS, STORE_OFFSET};
use crate::backend::risc::table::{Fields, Table};

pub const TABLE: Table = Table { rows: ROWS, field, expand: compressed::expand };

fn field(name: &str, word: &mut Fields) -> Option<String> {
    let mut number = |layout: Layout| layout.get(word.bits(layout.mask()));
    Some(match name {
        "immediate" => number(IMMEDIATE).to_string(),
        "offset" => number(STORE_OFFSET).to_string(),
        "count" => {
            let (count, is_on_words) = (number(COUNT), word.bits(ON_WORDS) != 0);
            (count < 32 || !is_on_words).then(|| count.to_string())?
        }
        "near" | "far" => {
            let distance = number(if name == "near" { BRANCH_DISTANCE } else { JUMP_DISTANCE });
            word.target(distance as i32)
        }
        "upper" => format!("{:#x}", word.take(12, 20)),
        "twice" => {
            let [first, second] = [15, 20].map(|position| word.take(position, 5));
            (first == second).then(|| float_register(first))?
        }
        _ => {
            let number =
                word.take([('a', 15), ('b', 20)].iter().find(|it| name.ends_with(it.0)).map_or(7, |it| it.1), 5);
            if name.starts_with('f') { float_register(number) } else { general_register(number) }
        }
    })
}

fn general_register(number: u32) -> String {
    match number {
        0..5 => ["zero", "ra", "sp", "gp", "tp"][number as usize].to_owned(),
        5..8 => format!("t{}", number - 5),
        28.. => format!("t{}", number - 25),
        _ => argument_or_saved(number),
    }
}

fn float_register(number: u32) -> String {
    match number {
        0..8 => format!("ft{number}"),
        28.. => format!("ft{}", number - 20),
        _ => format!("f{}", argument_or_saved(number)),
    }
}

fn argument_or_saved(number: u32) -> String {
    match number {
        8 | 9 => format!("s{}", number - 8),
        10..18 => format!("a{}", number - 10),
        _ => format!("s{}", number - 16),
    }
}
