//! Steps that are large enough for quiet runs, on input that now and then breaks each guess.

use super::{ROWS, agree, program, rows};
use crate::support::Folder;

/// Each step also emits `w`, which is work enough for vectors to pay. It follows from `trim`, which loud steps
/// change, so it cannot be computed ahead.
fn large(output: &str, state: &str, body: &str) -> String {
    let work = "let w = x as f32 + trim  for k in 0..16 { w = w * 0.5 / (b as f32 + (k + 1) as f32) + x as f32 }";
    program(&format!("w: f32, {output}"), &format!("trim: f32  {state}"), &format!("{work}\n{body}"))
}

macro_rules! steps {
    ($($name:ident: $remark:literal, $output:literal, $state:literal, $body:literal;)*) => {$(
        #[test]
        fn $name() {
            let source = large($output, $state, &format!("{}\nif abs(x) > 990 {{ emit(out(0, {}))  trim = w / 8 }}", $body, zeros($output)));
            let outcome = agree(&source, &rows(), $remark).success();
            assert!(outcome.stdout.lines().count() > ROWS + 10, "no step is loud");
        }
    )*};
}

fn zeros(output: &str) -> String {
    vec!["0"; output.split(',').count()].join(", ")
}

steps! {
    rare_record: "guessed to be rare", "y: i32", "", "emit(out(w, x))";
    rare_loop: "guessed to be rare", "total: i32", "total: i32  recent: [i32; 300]",
        "if abs(v) > 2.97 { for k in 0..300 { recent[k] = recent[k] / 2 + x  total ^= recent[k] } }  emit(out(w, total))";
    mode_with_a_timer: "guessed to stay as it is", "mode: u8, ticks: u16", "mode: u8  ticks: u16",
        "if mode == 0 { if x > 985 { mode = 1  ticks = 0 } }
         else if mode == 1 { ticks += 1  if ticks > 70 { mode = 2 } }
         else if b == 3 { mode = 0 }
         emit(out(w, mode, ticks))";
    countdown: "guessed to go on as it did", "left: u8", "left: u8",
        "left = if x > 980 { 40 } else if left > 0 { left - 1 } else { 0 }  emit(out(w, left))";
    timer_that_is_only_compared: "this timer follows from the steps that restart it", "late: u8, due: u8", "n: u16",
        "n = if x > -800 { min(n + 1, 40) } else { 0 }  emit(out(w, (n >= 5) as u8, (n == 21) as u8))";
    timer_without_a_limit: "this timer follows from the steps that restart it", "late: u8", "n: u32 = 7",
        "n += 1  if b < 20 { n = 2 }  emit(out(w, (n > 9) as u8))";
    latch: "as the bits of an integer", "on: u8", "on: bool",
        "on = x > 800 || on && b > 25  emit(out(w, on as u8))";
    latch_that_toggles: "as the bits of an integer", "on: u8", "on: bool",
        "on = if b < 10 { true } else { on != (x > 500) }  emit(out(w, on as u8))";
    streak_that_never_settles: "guessed to go on as it did", "n: u32", "n: u32",
        "n = if x > 0 { min(n + 1, 5) } else { 0 }  emit(out(w, n))";
    filter_that_mostly_rests: "guessed to go on as it did", "y: f32", "y: f32",
        "if b < 4 { y += 0.5 * (x as f32 - y) }  emit(out(w, y))";
    vectors_between_two_filters: "needs its own from the step before", "y: f32", "mean: f32  y: f32",
        "mean += 0.001 * (w - mean)  let z = sqrt(abs(mean)) / (b as f32 + 1) / sqrt(abs(w) + 1)  y += 0.001 * (z - y)
         emit(out(w, y))";
    value_that_is_mostly_held: "held value", "y: i32", "held: i32", "if b < 6 { held = x }  emit(out(w, held))";
    sums_of_a_block: "guessed to be rare", "y: i32", "sum: i32  peak: i32  n: u32",
        "sum += x  peak = max(peak, x)  n += 1  emit(out(w, x))
         if n == 100 { emit(out(peak as f32, sum))  sum = 0  peak = 0  n = 0 }";
    shift_register: "steps are vectorised", "y: i32", "taps: [i32; 19]  twin: i32 = 7",
        "let y = twin  twin = taps[2]  for k in 1..19 { taps[19 - k] = taps[18 - k]  y ^= taps[19 - k] * k as i32 }
         taps[0] = x  emit(out(w, y))";
    small_array: "each element of this small array", "y: i32", "last: [i32; 3]",
        "let y = x - last[b % 3]  last[b % 3] = x  emit(out(w, y))";
    array_that_only_reads_pick_from: "each element of this small array", "y: i32", "sums: [i32; 12]",
        "for k in 0..12 { sums[k] += x + k as i32 }  emit(out(w, sums[b % 12]))";
    ring_of_the_good_samples: "guessed to happen in every step", "y: i32", "ring: [i32; 20]  head: u32  old: i32",
        "if b > 0 { old = ring[head]  ring[head] = x  head = (head + 1) % 20 }  emit(out(w, old))";
    array_that_is_seldom_written: "one lane after another", "y: i32", "seen: [i32; 256]",
        "emit(out(w, seen[b]))  if abs(x) > 990 { seen[b] = x }";
}

/// The overflow is in a guessed timer, and in the cycle of a scalar loop.
#[test]
fn a_fault_keeps_its_step_in_every_lane() {
    let timer = "n = if x > 0 { min(n + 1, 50) } else { 0 }  if b > 0 { n += 2_147_483_647 }";
    for update in [timer, "n += 1000 - (n >> 4) + b as i32 * 2_147_480_000"] {
        let body = format!("{update}\nemit(out(w, n))  if abs(x) > 990 {{ emit(out(0, 0))  trim = w / 8 }}");
        let (source, folder) = (large("n: i32", "n: i32", &body), Folder::new());
        agree(&source, &vec!["1,0,0\n".to_owned(); 400], "one step at a time").success();
        folder.build(&source, &[]).input("").run().success();
        for step in 100..118 {
            let mut rows = vec!["1,0,0\n"; 400];
            rows[step] = "1,0,1\n";
            let outcome = folder.program("program").input(rows.concat()).run().exits(3);
            assert_eq!(
                outcome.says("fault[overflow]").says(&format!("at step {step}")).stdout.lines().count(),
                1 + step
            );
        }
    }
}
