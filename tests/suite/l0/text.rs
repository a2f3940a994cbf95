//! L0 as text: what the printer writes, the reader takes back, and damage is refused.

use std::fmt::Write;
use std::fs;

use l1c::l0::text::{Printer, Provenance, parse, plain, read_unit, write_unit};
use l1c::l0::verify::verify_unit;
use l1c::l0::{Checkpoint, Function, Unit, Value};
use l1c::opt;

use super::{PRODUCT, VECTORS, conformance_units, emit};
use crate::support::project;

fn product() -> Unit {
    emit(&fs::read_to_string(project("examples/product.l1")).unwrap())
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
    let Unit { interface, mut cores } = emit(source);
    let mut checkpoints = Vec::new();
    let mut observe = |pass, core: &l1c::l0::Core| {
        let text = Printer::new(core, &interface).to_string();
        let again = parse(&text).unwrap_or_else(|error| panic!("after {pass}: {error}\n{text}"));
        assert_eq!(plain(&again), text, "after {pass}");
        checkpoints.push(again.cores[0].checkpoint);
    };
    opt::run(&mut cores[0], &interface, 0, opt::Options::default(), &mut observe).unwrap();
    checkpoints.dedup();
    assert_eq!(checkpoints, [Checkpoint::Emitted, Checkpoint::Split, Checkpoint::Canonical]);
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
        ("l0 unit 3", "l0 unit 4"),
        ("l0 unit 3", "actor ledger {"),
        ("=== End ===", "=== En"),
        ("= imm #7", "= imm #3"),
        ("\"size\":", "\"width\":"),
        ("\"path\":\"dir", "\"path\":\"\\u0000"),
        ("bytes, rw, queue", "bytes, rw, stack"),
        ("bytes, rw, queue", "bytes, rw, control"),
        ("bytes, rw, queue", "bytes, ro, queue"),
        ("\"shape\":\"u64", "\"shape\":\"[u64"),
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
    let is_sound = |text: &str| read_unit(text).is_ok_and(|(unit, _)| verify_unit(&unit).is_empty());
    assert!(is_sound(&unchecked));
    for (sound, wild) in [(r#"{"Steps":4}"#, r#"{"Per":4294967296}"#), (r#""params":40"#, r#""params":4035"#)] {
        assert!(unchecked.contains(sound) && !is_sound(&unchecked.replace(sound, wild)), "{wild}");
    }
}

#[test]
fn a_unit_of_version_1_becomes_one_of_version_2() {
    let (unit, provenance) = read_unit(&fs::read_to_string(project("tests/suite/cli/version1.l0")).unwrap()).unwrap();
    assert_eq!(verify_unit(&unit), []);
    let text = write_unit(&unit, &provenance);
    assert_eq!(read_unit(&text).unwrap().0.interface, unit.interface);
    let is_migrated = |line: &&str| line.contains("{\"") || line.contains(" memory ") || line.contains(" constant ");
    insta::assert_snapshot!(text.lines().filter(is_migrated).collect::<Vec<_>>().join("\n"));
}

#[test]
fn types_that_later_stages_could_not_walk_are_refused() {
    let source = "enum E: u16 { A = 3, B }  struct P { x: f64  e: E }  struct Q { p: [P; 2] }
        param p: bool? = true
        input s(q: Q, at: time)  input t(at: time) every 1s
        fn half(x: f64) -> f64 { assert(x > 0.0)  return x / 2.0 }
        actor a { state { q: Q }  on each s { q = s.q  q.p[0].x = half(1.0) } }
        core main { steps: per s, t by at }";
    let text = write_unit(&emit(source), &provenance());
    let unchecked = format!("{}=== End ===", &text[..text.find("=== End ===").unwrap()]);
    let is_sound = |text: &str| read_unit(text).is_ok_and(|(unit, _)| verify_unit(&unit).is_empty());
    assert!(is_sound(&unchecked));
    for (sound, wild) in [
        ("[2]struct 0", "[2]struct 1"),
        ("[2]struct 0", "[0]struct 0"),
        ("[2]struct 0", &format!("{}[2]struct 0", "[1]".repeat(2000))),
        ("enum 0 u16", "enum 0 i16"),
        ("enum 0 u16", "enum 7 u16"),
        ("?bool", "??bool"),
        (r#""number":4"#, r#""number":3"#),
        (r#""alignment":8"#, r#""alignment":0"#),
        (r#""default":[1,1]"#, r#""default":[2,1]"#),
        (r#""default":[1,1]"#, r#""default":[1]"#),
        (r#""period":1000000000"#, r#""period":0"#),
        (r#""period":1000000000"#, r#""period":null"#),
        (r#""field":"at""#, r#""field":"q""#),
        (r#""caller":0"#, r#""caller":1"#),
        (r#"fault_site {"file":0"#, r#"fault_site {"file":1"#),
        (" fault_site 1", " fault_site 9"),
        ("origin 0 at ", "origin 0 at 5:"),
    ] {
        assert!(unchecked.contains(sound) && !is_sound(&unchecked.replace(sound, wild)), "{wild}");
    }
}
