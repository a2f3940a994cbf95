//! One step for each kind of recurrence: the remark names it, and every build gives what `-O0` gives.

mod ahead;
mod quiet;

use proptest::prelude::Rng;
use proptest::test_runner::{RngAlgorithm, TestRng};

use crate::support::{Folder, Outcome};

/// More than two chunks, and no multiple of the lanes.
const ROWS: usize = 2500;

pub fn program(output: &str, state: &str, body: &str) -> String {
    format!(
        "const SQUARES: [u16; 20] = [0, 1, 4, 9, 16, 25, 36, 49, 64, 81, 100, 121, 144, 169, 196, 225, 256, 289, 324, 361]
input row(x: i32, v: f32, b: u8)
output out({output})
actor a {{
    state {{ {state} }}
    on M(x: i32, v: f32, b: u8) {{
{body}
    }}
}}
leaf feed {{ reads row  process {{ forward(a, M(row.x, row.v, row.b)) }} }}
pipeline main {{ feed -> a }}
core main {{ actors: [a]  leaves: [feed]  pipelines: [main]  steps: per row }}"
    )
}

/// Small numbers, with zeros of both signs and now and then a NaN.
pub fn rows() -> Vec<String> {
    let mut random = TestRng::deterministic_rng(RngAlgorithm::ChaCha);
    let row = |_| {
        let bits = random.next_u64();
        let x = (bits % 2001) as i32 - 1000;
        let v = match (bits >> 16) % 400 {
            0 => f32::NAN,
            1..=4 => -0.0,
            5..=8 => 0.0,
            other => other as f32 / 100.0 - 1.0,
        };
        format!("{x},{v},{}\n", (bits >> 32) as u8)
    };
    (0..ROWS).map(row).collect()
}

/// Runs the program at `-O0`, and checks that the other builds agree and that the remarks hold a phrase.
pub fn agree(source: &str, rows: &[String], remark: &str) -> Outcome {
    let folder = Folder::new();
    folder.write("step.l1", source);
    folder.l1c(&["build", "step.l1", "--emit", "obj", "--remarks"]).run().success().says(remark);
    let run = |options: &[&str]| folder.build(source, options).arg("--state").input(rows.concat()).run();
    let expected = run(&["-O0"]);
    let mut builds = vec![vec!["-O2"]];
    builds.extend(is_x86_feature_detected!("avx2").then(|| vec!["--target-cpu", "x86-64-v3"]));
    for options in builds {
        let got = run(&options);
        assert_eq!((got.status, &got.stdout), (expected.status, &expected.stdout), "{options:?}");
        // After a fault the state is unspecified, but the message is not.
        let compared = |outcome: &Outcome| {
            outcome
                .stderr
                .lines()
                .take(if expected.status == Some(0) { usize::MAX } else { 1 })
                .map(String::from)
                .collect::<Vec<_>>()
        };
        assert_eq!(compared(&got), compared(&expected), "{options:?}");
    }
    expected
}

macro_rules! steps {
    ($($name:ident: $remark:literal, $output:literal, $state:literal, $body:literal;)*) => {$(
        #[test]
        fn $name() {
            let outcome = agree(&program($output, $state, $body), &rows(), $remark).success();
            assert!(outcome.stdout.lines().count() > 10, "the step emits too little to tell");
        }
    )*};
}

steps! {
    filter: "steps are vectorised", "x: i32, v: f32", "", "if v > 1.0 { emit(out(x, v)) }";
    alerts: "steps are vectorised", "at: u64, x: i32", "",
        "if x > 990 { emit(out(step(), x)) }  if b == 7 { emit(out(step(), 0)) }";
    running_sum: "running sum is a prefix scan", "sum: i64", "sum: i64", "sum += x as i64 * b as i64  emit(out(sum))";
    streak: "running sum is a prefix scan", "n: u16", "n: u16", "if x > -500 { n += 1 } else { n = 0 }  emit(out(n))";
    block_average: "running sum is a prefix scan", "mean: i32", "sum: i32  n: u8",
        "sum += x  n += 1  if n == 10 { emit(out(sum / 10))  sum = 0  n = 0 }";
    float_extreme: "minimum or maximum is a prefix scan", "low: f32", "low: f32 = 0",
        "if abs(v) * v < low { low = abs(v) * v }  emit(out(low))";
    extreme_that_keeps_nan: "minimum or maximum is a prefix scan", "high: f32", "high: f32", "high = max(high, v)  emit(out(high))";
    held_value: "held value", "x: i32", "held: i32", "if b < 30 { held = x }  emit(out(held))";
    warm_up: "16 at a time", "y: i32", "last: i32",
        "emit(out(if step() < 70 { 0 } else if step() == 99 { 1 } else { x - last }))  last = x";
    delay: "steps are vectorised", "change: i32", "last: i32", "emit(out(x - last))  last = x";
    rolling_hash: "linear recurrence", "h: u32", "h: u32", "h = if b == 0 { 7 } else { h *% 31 +% b as u32 }  emit(out(h))";
    history_of_bits: "linear recurrence", "h: u16", "h: u16", "h = (h << 1 | (x > 0) as u16) & 0x3ff  emit(out(h))";
    hysteresis: "state machine", "on: bool", "on: bool",
        "if on && v < 0.0 { on = false } else if !on && v > 2.0 { on = true }  emit(out(on))";
    debounce: "state machine", "stable: bool", "stable: bool  n: u8",
        "if (x > 0) == stable { n = 0 } else { n += 1  if n >= 3 { stable = !stable  n = 0 } }  emit(out(stable))";
    moving_sum: "ring buffer", "sum: i32", "sum: i32  ring: [i32; 50]",
        "sum += x - ring[step() % 50]  ring[step() % 50] = x  emit(out(sum))";
    ring_that_counts_down: "ring buffer", "v: f32", "head: u32  ring: [f32; 12]",
        "head = (head + 11) % 12  ring[head] = v  emit(out(ring[(head + 1) % 12] - ring[(head + 7) % 12]))";
    every_slot_of_a_ring: "ring buffer", "x: i32", "head: u8  ring: [i32; 6]",
        "ring[head] = x  head = (head + 1) % 6  let m = 0 as i32  for k in 0..6 { m = m * 2 + ring[k] }  emit(out(m))";
    ring_wider_than_its_values: "ring buffer", "x: i32", "head: i32  ring: [i64; 8]",
        "ring[head] = 1  head = (head + 1) % 8  emit(out(x))";
    table: "steps are vectorised", "square: u16", "", "emit(out(SQUARES[b % 20]))";
    division: "steps are vectorised", "a: i64, b: u64", "",
        "emit(out((x as i64 << 40) / 1000 + x as i64 % (b as i64 + 1), (x as% u64 *% 0x9e3779b97f4a7c15) % 1000))";
    scatter: "computed ahead in vectors", "n: u32", "counts: [u32; 64]",
        "let bin = (x as% u32 *% 2654435761 ^ b as u32 * 77) / 3 % 64  counts[bin] += 1  emit(out(counts[bin]))";
    serial_between_vectors: "computed one step at a time", "y: f32", "y: f32",
        "y += sqrt(abs(x as f32))  emit(out(sqrt(y) / 3.0))";
    filter_that_forgets: "segment of the steps", "y: f32", "y: f32", "y += 0.25 * (x as f32 - y)  emit(out(y))";
    filter_that_forgets_too_slowly: "segment of the steps", "y: f32", "y: f32", "y += 0.0001 * (x as f32 - y)  emit(out(y))";
    clamped_sum: "segment of the steps", "at: u64, level: i32", "level: i32",
        "level = max(0, level + x - 200)  if level > 1500 { emit(out(step(), level)) }";
    hash_of_each_word: "segment of the steps", "h: u32", "h: u32",
        "if b < 40 { emit(out(h))  h = 0x811c_9dc5 } else { h = (h ^ b as u32) *% 0x0100_0193 }";
    unsigned_floats: "steps are vectorised", "a: f32, b: u32", "",
        "emit(out((x as% u32 *% 2654435761) as f32, (abs(x) as f32 * 4_294_000.5) as u32))";
    bitwise_crc: "not vectorised", "crc: u32", "crc: u32 = 0xffff_ffff",
        "crc ^= b as u32  for k in 0..8 { crc = if crc & 1 != 0 { crc >> 1 ^ 0xedb8_8320 } else { crc >> 1 } }  emit(out(crc))";
    float_sum_keeps_its_order: "needs its own from the step before", "sum: f32", "sum: f32", "sum += x as f32 / 8  emit(out(sum))";
}

#[test]
fn a_fault_keeps_its_step_in_every_lane() {
    let source = program("sum: i32", "sum: i32", "sum += x * 2  emit(out(sum))");
    let folder = Folder::new();
    folder.build(&source, &[]).input("").run().success();
    let program = || folder.program("program");
    for step in (1024..1042).chain([0, ROWS - 1]) {
        let mut rows = vec!["1,0,0\n"; ROWS];
        rows[step] = "2000000000,0,0\n";
        let outcome = program()
            .input(rows.concat())
            .run()
            .exits(3)
            .says(":7:10: fault[overflow]")
            .says(&format!("at step {step}"));
        assert_eq!(outcome.stdout.lines().count(), 1 + step);
        assert_eq!(
            outcome.stdout.lines().last().filter(|_| step > 0),
            (step > 0).then(|| (2 * step).to_string()).as_deref()
        );
    }
}

#[test]
fn operands_beyond_the_guess_give_exact_products() {
    let source = program("product: i64", "", "emit(out((x as i64 << 30) * b as i64 * (b as i64 + 1)))");
    let outcome = agree(&source, &vec!["1000,0,200\n".to_owned(); ROWS], "steps are vectorised").success();
    assert!(outcome.stdout.lines().skip(1).all(|line| line == ((1000i64 << 30) * 200 * 201).to_string()));
}

/// The vector loop is made of the step without `initially`, which must still count for what the state can hold.
#[test]
fn what_only_the_first_step_writes_is_not_forgotten() {
    let body = "at = (at + 1) % 8  emit(out(wide[b % 4] + x as i64, at))";
    let source = program("sum: i64, at: u32", "wide: [i64; 4]  at: u32", body)
        .replace("    on M", "    initially { for k in 0..4 { wide[k] = 1 << 40 }  at = 4_000_000_001 }\n    on M");
    agree(&source, &rows(), "").success();
}
