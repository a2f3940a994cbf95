//! Holds the tables of instructions against LLVM's assembler, which must make the same bytes of what the listing says.

use fastrand::Rng;
use l1c::backend::risc::table::Table;
use l1c::code::Code;
use l1c::codegen::{self, TABLES};
use l1c::l0::Unit;
use l1c::target::Architecture;

use crate::support::Folder;

const SAMPLES_PER_ROW: usize = 200;

/// Assembles each text, and expects the bytes beside it.
fn assert_assembled(options: &[&str], samples: &[(String, Vec<u8>)]) {
    let source: String = samples.iter().map(|(text, _)| format!("{text}\n")).collect();
    let listing = Folder::new().tool("llvm-mc", options).arg("--show-encoding").input(source).run().success().stdout;
    let encodings: Vec<&str> = listing.lines().filter_map(|line| Some(line.split_once("encoding: ")?.1)).collect();
    assert_eq!(encodings.len(), samples.len());
    for ((text, bytes), theirs) in samples.iter().zip(encodings) {
        let ours: Vec<String> = bytes.iter().map(|byte| format!("{byte:#04x}")).collect();
        assert_eq!(format!("[{}]", ours.join(",")), theirs, "{text}");
    }
}

/// Every row, with random bits in its fields.
fn samples(table: &Table) -> Vec<(String, Vec<u8>)> {
    let (mut rng, free_bits, mut all) = (Rng::with_seed(0), table.free_bits(), Vec::new());
    for (&(bits, syntax), &free) in table.rows.iter().zip(&free_bits) {
        let words = (0..SAMPLES_PER_ROW).map(|_| bits & !free | rng.u32(..) & free);
        let spelled = words.filter_map(|word| Some((table.text(&free_bits, word, 0)?, word.to_le_bytes().to_vec())));
        let before = all.len();
        all.extend(spelled);
        assert!(all.len() > before, "nothing is spelled as `{syntax}`");
    }
    all
}

fn table(architecture: Architecture) -> &'static Table {
    TABLES.iter().find(|(of, _)| *of == architecture).unwrap().1
}

/// Checks that code has only instructions of its table, so that the tests below speak for all of it.
pub fn assert_spelled(unit: &Unit, code: &Code) {
    let lines = unit.cores[0].functions.indices().flat_map(|id| codegen::disassemble(unit, code, 0, id));
    assert_eq!(lines.map(|line| line.text).find(|text| text.starts_with(".word")), None);
}

#[test]
fn every_aarch64_word_is_the_assemblers() {
    assert_assembled(&["--triple=aarch64"], &samples(table(Architecture::Aarch64)));
}

#[test]
fn every_riscv_word_is_the_assemblers() {
    assert_assembled(&["--triple=riscv64", "--mattr=+m,+d"], &samples(table(Architecture::Riscv64)));
}

#[test]
fn every_compressed_riscv_instruction_is_the_assemblers() {
    let table = table(Architecture::Riscv64);
    let free_bits = table.free_bits();
    let spell =
        |half: u16| Some((table.text(&free_bits, (table.expand)(half)?, 0).unwrap(), half.to_le_bytes().to_vec()));
    let samples: Vec<_> = (0..=u16::MAX).filter_map(spell).collect();
    assert!(samples.len() > 30_000, "{}", samples.len());
    assert_assembled(&["--triple=riscv64", "--mattr=+m,+d,+c"], &samples);
}
