//! L0 as text: what the printer writes, the reader takes back, and damage is refused.

use std::fmt::Write;
use std::fs;

use l1c::l0::text::{Printer, Provenance, parse, plain, read_unit, write_unit};
use l1c::l0::{Checkpoint, Function, Unit, Value};
use l1c::opt;

use super::{PRODUCT, VECTORS, conformance_units, emit};
use crate::support::project;

fn product() -> Unit {
    emit(&fs::read_to_string(project("examples/product.l1")).unwrap()).unwrap()
}

fn provenance() -> Provenance {
    Provenance { path: "dir/a \"b\".l1".into(), folder: "/ü".into(), hash: "00ff".into(), ..Provenance::default() }
}

#[test]
fn the_product_tracker_prints_to_the_letter() {
    assert_eq!(plain(&product()), PRODUCT);
}

#[test]
fn the_plain_form_reads_back() {
    assert_eq!(plain(&parse(PRODUCT).unwrap()), PRODUCT);
    assert!(VECTORS.ends_with(&plain(&parse(VECTORS).unwrap())));
}

#[test]
fn one_instruction_prints_as_it_does_in_its_function() {
    let unit = product();
    let printer = Printer::new(&unit.cores[0], &unit.interface);
    let (function, step) = (printer.function(0.into()), 2.into());
    let lines: String = function.shown(step).map(|value| format!("  {}\n", function.inst(value))).collect();
    assert!(PRODUCT.contains(&format!("{}\n{lines}  {}\n", function.header(step), function.terminator(step))));
}

#[test]
fn what_each_pass_prints_reads_back() {
    let source = "input s(x: f32, n: i64) output o(y: f32, z: i64)
        actor a { state { t: i64 h: [f32; 4] } on M(x: f32, n: i64) {
            t += n / 3 h[n & 3] = x if x > 0.5 { emit(o(round(x), t)) } } }
        leaf l { reads s process { forward(a, M(s.x, s.n)) } }
        pipeline p { l -> a } core c { actors: [a] leaves: [l] pipelines: [p] steps: per s }";
    let Unit { interface, mut cores } = emit(source).unwrap();
    let mut checkpoints = Vec::new();
    let mut observe = |pass, core: &l1c::l0::Core| {
        let text = Printer::new(core, &interface).to_string();
        let again = parse(&text).unwrap_or_else(|error| panic!("after {pass}: {error}\n{text}"));
        assert_eq!(plain(&again), text, "after {pass}");
        checkpoints.push(again.cores[0].checkpoint);
    };
    opt::run(&mut cores[0], &interface, 0, opt::Options::default(), &mut observe).unwrap();
    checkpoints.dedup();
    assert_eq!(checkpoints, [Checkpoint::Split, Checkpoint::Canonical]);
}

/// Everything that a pass can see of a function.
fn contents(function: &Function) -> String {
    let held = |value: &Value| (*value, function[*value].clone());
    let params = function.blocks.iter().flat_map(|block| &block.params);
    let values: Vec<_> = function.insts().chain(params.copied()).map(|value| held(&value)).collect();
    let constants: Vec<_> = function.values.indices().map(|value| function.as_constant(value)).collect();
    format!("{:?} {values:?} {constants:?} {:?}", function.blocks, function.promoted)
}

#[test]
fn every_conformance_unit_reads_back_exactly() {
    for (path, unit) in conformance_units() {
        let (again, source) =
            read_unit(&write_unit(&unit, &provenance())).unwrap_or_else(|error| panic!("{path}: {error}"));
        assert_eq!(
            (&again.interface, source, again.cores.len()),
            (&unit.interface, provenance(), unit.cores.len()),
            "{path}"
        );
        for (core, again) in unit.cores.iter().zip(&again.cores) {
            assert_eq!((&core.regions, &core.origins), (&again.regions, &again.origins), "{path}");
            assert_eq!(contents(&core.functions[0]), contents(&again.functions[0]), "{path}");
        }
    }
}

#[test]
fn a_unit_survives_an_editor_and_version_control() {
    let text = write_unit(&product(), &provenance());
    let saved = format!("\u{feff}{}\r\n", text.replace('\n', " \r\n").replace("\n  ", "\n\t"));
    assert_eq!(write_unit(&read_unit(&saved).unwrap().0, &provenance()), text);
}

#[test]
fn a_damaged_unit_is_refused_with_the_line_and_the_cause() {
    let text = write_unit(&product(), &provenance());
    let mut messages = String::new();
    for (old, new) in [
        ("l0 unit 1", "l0 unit 2"),
        ("l0 unit 1", "actor ledger {"),
        ("=== End ===", "=== En"),
        ("= imm #7", "= imm #3"),
        ("\"size\":", "\"width\":"),
        ("\"path\":\"dir", "\"path\":\"\\u0000"),
        ("bytes, rw, queue", "bytes, rw, stack"),
        ("bytes, rw, queue", "bytes, rw, control"),
        ("bytes, rw, queue", "bytes, ro, queue"),
        (", at state 32", ""),
        ("scope 1 ", "scope 7 "),
        ("values ", "values 4000000000 // "),
        ("= mul ", "= multiply "),
        ("= mul ", "= mul.u65 "),
        ("= imm #7", "= imm.u8 #700"),
        ("cmp.lt", "cmp.lt.f32"),
        ("queue_push output", "queue_push outpt"),
        ("-> step,", "-> stop,"),
        ("exit:", "step:"),
        ("  terminate", "  nop"),
    ] {
        assert!(text.contains(old), "{old}");
        let damaged = text.replacen(old, new, 1);
        let error = read_unit(&damaged).err().unwrap_or_else(|| panic!("{new:?} is accepted"));
        let line = damaged.lines().nth(error.line as usize - 1).unwrap().trim();
        let start =
            line.split(' ').find(|word| word.bytes().all(|byte| byte.is_ascii_alphabetic() || b"_:".contains(&byte)));
        writeln!(messages, "{old:?} to {new:?}, near {:?}: {}", start.unwrap_or_default(), error.message).unwrap();
    }
    insta::assert_snapshot!(messages);
}

#[test]
fn no_part_of_a_unit_is_taken_for_the_whole() {
    let text = write_unit(&product(), &provenance());
    for length in (0..text.rfind("=== End").unwrap()).filter(|&length| text.is_char_boundary(length)).step_by(7) {
        assert!(read_unit(&text[..length]).is_err(), "{length}");
    }
}

#[test]
fn wild_numbers_in_a_units_interface_are_refused() {
    let text = write_unit(&product(), &provenance());
    let unchecked = format!("{}=== End ===", &text[..text.find("=== End ===").unwrap()]);
    let is_sound = |text: &str| read_unit(text).is_ok_and(|(unit, _)| l1c::l0::verify::verify_unit(&unit).is_empty());
    assert!(is_sound(&unchecked));
    for (sound, wild) in [(r#"{"Steps":4}"#, r#"{"Per":4294967296}"#), (r#""params":40"#, r#""params":4035"#)] {
        assert!(unchecked.contains(sound) && !is_sound(&unchecked.replace(sound, wild)), "{wild}");
    }
}
