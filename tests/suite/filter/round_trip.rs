//! Seeded property tests: what is written reads back, however the file is then saved.

use proptest::collection::vec;
use proptest::prelude::*;
use proptest::sample::select;
use proptest::test_runner::{RngSeed, TestRunner};

use super::Filter;

pub fn runner(cases: u32) -> TestRunner {
    let config = ProptestConfig::with_cases(cases);
    TestRunner::new(ProptestConfig {
        rng_seed: RngSeed::Fixed(1),
        failure_persistence: None,
        max_shrink_iters: 200,
        ..config
    })
}

const EVERY_TYPE: &str =
    "a: u8, b: u16, c: u32, d: u64, e: i8, f: i16, g: i32, h: i64, i: f32, j: f64, k: bool, l: Odd";

/// A raw record of [`EVERY_TYPE`], and its integers and bool as text.
fn record() -> impl Strategy<Value = (Vec<u8>, [String; 9])> {
    let word =
        prop_oneof![(any::<i64>(), 0..64u32).prop_map(|(bits, shift)| bits >> shift), Just(i64::MIN), Just(i64::MAX)];
    let double =
        prop_oneof![prop::num::f64::ANY, (any::<i32>(), 0..10).prop_map(|(n, places)| n as f64 / 10f64.powi(places))];
    (word, prop::num::f32::ANY, double, any::<bool>(), 0..3u8).prop_map(|(n, single, double, flag, member)| {
        let single = if single.is_nan() { f32::NAN } else { single };
        let double = if double.is_nan() { f64::NAN } else { double };
        let word = n.to_le_bytes();
        let integers = [&word[..1], &[0], &word[..2], &word[..4], &word].concat();
        let rest =
            [&single.to_le_bytes()[..], &[0; 4], &double.to_le_bytes(), &[flag.into(), member], &[0; 6]].concat();
        let texts: [&dyn ToString; 9] =
            [&(n as u8), &(n as u16), &(n as u32), &(n as u64), &(n as i8), &(n as i16), &(n as i32), &n, &flag];
        ([&integers[..], &integers, &rest].concat(), texts.map(ToString::to_string))
    })
}

#[test]
fn every_type_is_written_and_read_back() {
    let filter = Filter::copying(EVERY_TYPE);
    let check = |records: Vec<(Vec<u8>, [String; 9])>| {
        let raw: Vec<u8> = records.iter().flat_map(|(raw, _)| raw.clone()).collect();
        let csv = filter.on(&raw, &["--input-format", "raw"]).success().stdout;
        for (row, (_, texts)) in csv.lines().skip(1).zip(&records) {
            let cells: Vec<_> = row.split(',').collect();
            prop_assert_eq!([&cells[..8], &cells[10..11]].concat(), texts);
        }
        prop_assert!(filter.on(&csv, &["--output-format", "raw"]).success().raw == raw, "{csv}");
        Ok(())
    };
    runner(16).run(&vec(record(), 0..2000), check).unwrap();
}

/// How a cell is dressed. Most are plain, so that the batch reader and the general one keep taking turns.
fn dress() -> impl Strategy<Value = (&'static str, &'static str)> {
    let others = [("\"", "\""), (" ", ""), (" \"", "\" "), ("\" ", "\""), ("", "  "), ("\"\n", "\"")];
    prop_oneof![20 => Just(("", "")), 1 => select(others.to_vec())]
}

#[test]
fn any_mix_of_forms_gives_the_clean_result() {
    let filter = Filter::copying("n: i32, x: f64");
    let notes = ["", "plain", "\"a,b;c\"", "\"\"\"\"", "5\" pipe", "\"a\"b\"", "\"1,2\n3,4\"", " \"a,b\"", "a\rb"];
    let note = prop_oneof![select(notes.to_vec()).prop_map(String::from), "\"[a,;]{60,200}\"", "[a-z]{0,9}"];
    let end = prop_oneof![20 => Just("\n"), 1 => select(vec!["\r\n", "\n\n", "\n,,\n"])];
    let rows = vec((any::<i32>(), -99_999..99_999i32, dress(), dress(), note, end), 0..3000);
    let check = |(rows, delimiter, always): (Vec<(i32, i32, _, _, _, _)>, &str, (&str, &str))| {
        let (mut saved, mut clean) = (["x", "note", "n\n"].join(delimiter), "n,x\n".to_string());
        for (n, hundredths, x_dress, n_dress, note, end) in rows {
            let x = format!("{:?}", f64::from(hundredths) / 100.0);
            clean += &format!("{n},{x}\n");
            let x = if delimiter == ";" { x.replace('.', ",") } else { x };
            let wear = |dress, text: &str| {
                let (before, after) = if dress == ("", "") { always } else { dress };
                format!("{before}{text}{after}")
            };
            saved += &[wear(x_dress, &x), note, wear(n_dress, &n.to_string())].join(delimiter);
            saved += &str::replace(end, ',', delimiter);
        }
        prop_assert!(filter.on(&saved, &[]).success().stdout == clean, "{saved}");
        Ok(())
    };
    let always = select(vec![("", ""), ("\"", "\""), (" ", "")]);
    runner(24).run(&(rows, select(vec![",", ";", "\t"]), always), check).unwrap();
}

#[test]
fn raw_output_has_one_nan() {
    let raw = |single: u32, double: u64| [&single.to_le_bytes()[..], &[0; 4], &double.to_le_bytes()].concat();
    let [infinite, odd] = [raw(0xFF80_0000, 0x7FF0 << 48), raw(0xFF80_0001, u64::MAX)];
    let outcome = Filter::copying("x: f32, y: f64")
        .on([odd, infinite.clone()].concat(), &["--input-format=raw", "--output-format=raw"]);
    assert_eq!(outcome.success().raw, [raw(0x7FC0_0000, 0x7FF8 << 48), infinite].concat());
}
