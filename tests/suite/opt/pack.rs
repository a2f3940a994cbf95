//! Vectors within a step: the remark says that they are there, and every build gives what `-O0` gives.

use super::vectors::{agree, program, rows};
use crate::support::Folder;

const PACKED: &str = "work within a step is vectorised";

macro_rules! steps {
    ($($name:ident: $remark:expr, $output:literal, $state:literal, $body:literal;)*) => {$(
        #[test]
        fn $name() {
            let rows: Vec<String> = rows().into_iter().filter(|row| !row.contains("NaN")).collect();
            let outcome = agree(&program($output, $state, $body), &rows, $remark).success();
            assert!(outcome.stdout.lines().count() > 10, "the step emits too little to tell");
        }
    )*};
}

steps! {
    bank_of_averages: PACKED, "a: f32, b: f32", "mean: [f32; 24]",
        "for k in 0..24 { mean[k] += (v - mean[k]) * (1.0 / (k + 1) as f32) }  emit(out(mean[0], mean[21]))";
    sums_with_small_weights: PACKED, "a: i32, b: i32", "level: [i32; 16]",
        "for k in 0..16 { level[k] = (level[k] ^ x) *% (2 * k as i32 + 3) >> 1 }
        let a: i32 = 7  let c: i32 = 0
        for k in 0..16 { a +%= level[k] *% (k as i32 % 5 + 1)  c +%= level[k] *% (k as i32 - 6) +% level[0] *% 2 }
        emit(out(a, c))";
    separate_fields: PACKED, "p: f64, q: f64, r: f64, s: f64", "p: f64  q: f64  r: f64  s: f64",
        "let u = v as f64  p = (p + u) / 1.5 + u * 3.0  q = (q + u) / 1.6 - u * 4.0
        r = (r + u) / 1.7 + u  s = (s + u) / 1.8 - u * 3.0  emit(out(p, q, r, s))";
    adaptive_filter: PACKED, "error: f32", "line: [f32; 16]  weight: [f32; 16]",
        "for k in 1..16 { line[16 - k] = line[15 - k] }  line[0] = v
        let error = x as f32  for k in 0..16 { error -= weight[k] * line[k] }
        for k in 0..16 { weight[k] += 0.001 * error * line[k] }  emit(out(error))";
    more_cells_than_registers: PACKED, "sum: u32", "line: [u32; 48]  weight: [u32; 48]",
        "for k in 1..48 { line[48 - k] = line[47 - k] }  line[0] = x as% u32
        let sum: u32 = 0  for k in 0..48 { sum ^= weight[k] *% line[k] }
        for k in 0..48 { weight[k] +%= sum ^ line[k] }  emit(out(sum))";
    reset_now_and_then: PACKED, "power: f32", "s1: [f32; 8]  s2: [f32; 8]",
        "for k in 0..8 { let next = v + (k as f32 * 0.2) * s1[k] - s2[k]  s2[k] = s1[k]  s1[k] = next }
        if b == 3 { for k in 0..8 { emit(out(s1[k] * s2[k]))  s1[k] = 0  s2[k] = k as f32 } }";
    matrix_product: PACKED, "a: f64, b: f64", "m: [[f64; 4]; 4] = [[1, 0, 0, 0], [0, 1, 0, 0], [0, 0, 1, 0], [0, 0, 0, 1]]",
        "let t: [[f64; 4]; 4] = [[0; 4]; 4]
        for i in 0..4 { for j in 0..4 { for k in 0..4 { t[i][j] += m[i][k] * (0.3 - 0.07 * (k * j) as f64 + 0.01 * k as f64) } } }
        for i in 0..4 { for j in 0..4 { m[i][j] = t[i][j] * 0.5 + v as f64 * (i + 2) as f64 } }  emit(out(m[1][2], m[3][0]))";
    faster_than_across_steps: PACKED, "hash: u32, total: u64", "hash: [u32; 16]  total: u64",
        "for k in 0..16 { hash[k] = (hash[k] ^ x as% u32) *% (2 * k as u32 + 3) }
        total += b as u64  emit(out(hash[3], total))";
    row_of_a_table: PACKED, "missing: u32", "table: [[u32; 8]; 16]",
        "let missing: u32 = 0
        for k: u32 in 0..8 { let bit: u32 = 1 << ((x as% u32 *% (k *% 0x9e3779b2 +% 0x1234567)) >> 27)
            missing |= bit & ~table[b & 15][k]  table[b & 15][k] ^= bit }
        emit(out(missing))";
    rows_that_may_be_one: PACKED, "a: i32", "table: [[i32; 8]; 4]",
        "for k in 0..8 { table[b & 3][k] = (table[b & 3][k] *% 3 +% x) / 5 }
        for k in 0..8 { table[b >> 6][k] ^= table[b & 3][7 - k] }  emit(out(table[1][2]))";
    search: PACKED, "found: bool, count: u32", "keys: [i32; 24]",
        "let found = false  let count: u32 = 0
        for k in 0..24 { found |= keys[k] == x  if keys[k] < x { count += 1 } }
        keys[b % 24] = x  emit(out(found, count))";
    mixed_widths: PACKED, "a: f64", "narrow: [f32; 16]  wide: [f64; 16]",
        "for k in 0..16 { narrow[k] = narrow[k] * 0.5 + v * (k + 2) as f32  wide[k] = wide[k] * 0.9 + narrow[k] as f64 }
        emit(out(wide[9]))";
    long_loop_with_a_rest: PACKED, "hot: u32, top: i32", "level: [f32; 303]  score: [i32; 303]",
        "level[b] += v  score[b] = x  let hot: u32 = 0  let top: i32 = -5
        for k: i32 in 0..303 { level[k] = level[k] * 0.99 + k as f32 * 0.0001  if level[k] > 1.0 { hot += 1 }
            score[k] -%= score[k] / 7  top = max(top, score[k] +% k) }
        emit(out(hot, top))";
    long_shift: PACKED, "old: i64, sum: i64", "line: [i64; 500]  mirror: [i64; 500]",
        "for k in 1..500 { line[500 - k] = line[499 - k] }  line[0] = x as i64
        let sum: i64 = 0  for k in 0..500 { mirror[k] +%= line[499 - k] ^ k  if mirror[k] > 0 { sum -%= mirror[k] } }
        emit(out(line[499], sum))";
    iterations_that_need_the_fourth_before: PACKED, "last: u32", "chain: [u32; 400]",
        "chain[b & 3] = x as% u32  for k in 4..400 { chain[k] +%= chain[k - 4] >> 1 }  emit(out(chain[399]))";
    any_and_all: PACKED, "any: bool, all: bool", "wide: [i64; 300]  level: [f32; 300]",
        "wide[b] = x as i64  level[b] = v  let any = false  let all = true
        for k in 0..300 { any |= wide[k] == x as i64 + 1  all &= level[k] < 2.97 }  emit(out(any, all))";
    local_array: PACKED, "a: f32", "level: [f32; 200]",
        "level[b % 200] += v  let next: [f32; 200] = [0; 200]
        for k in 1..199 { next[k] = (level[k - 1] + level[k] + level[k + 1]) * 0.33 }
        for k in 0..200 { level[k] = next[k] }  emit(out(level[77]))";
    bytes: PACKED, "sum: u32", "bytes: [u8; 256]",
        "bytes[b] = x as% u8  let sum: u32 = 0
        for k in 0..256 { sum += bytes[k] as u32  bytes[k] = (bytes[k] as u32 *% 7 >> 3) as% u8 }  emit(out(sum))";
    search_that_ends_early: PACKED, "at: u32", "keys: [i32; 70]",
        "let at: u32 = 99  for k: u32 in 0..70 { if keys[k] == x / 8 { at = k  break } }
        keys[b % 70] = x / 8  emit(out(at))";
    first_of_the_greatest: PACKED, "at: i32, top: f32, low: f32, low_at: i64", "level: [f32; 259]  score: [i64; 300]",
        "level[b] = -abs(v)  level[258 - b as u32] = min(v, 0.0) * 0.0  score[b] = x as i64 / 100
        let top: f32 = -5  let at: i32 = -1  let low: f32 = 9
        for k: i32 in 0..259 { if level[k] > top { top = level[k]  at = k }  low = min(low, level[k]) }
        let least: i64 = -9  let low_at = 0  for k in 0..300 { if score[k] < least { least = score[k]  low_at = k } }
        emit(out(at, top, low, low_at))";
    checked_arithmetic: PACKED, "sum: i32, total: u64", "level: [i32; 260]  total: u64",
        "level[b] = if b == 9 { x * 10000 } else { x }  let sum: i32 = 0
        for k in 0..260 { level[k] = level[k] * 3 / 4 + x - 7  sum += level[k] }
        for k in 0..260 { total += level[k] as% u8 as u64 }  emit(out(sum, total))";
    window_at_an_offset: PACKED, "sum: f32", "line: [f32; 600]  sums: [f32; 300]",
        "line[b] = v  for k: u32 in 0..300 { sums[k] += line[k + x as% u8 as u32] }  emit(out(sums[b]))";
    narrow_reductions: PACKED, "sum: u32, low: u16, high: i8, any: u8", "mv: [u16; 200]  heat: [i8; 200]",
        "mv[b % 200] = x as% u16  heat[b % 200] = x as% i8  let sum: u32 = 0  let low: u16 = 65535  let high: i8 = -128
        let any: u8 = 0
        for k in 0..200 { sum += mv[k] as u32  low = min(low, mv[k] +% 9)  high = max(high, heat[k] *% 3)
            if heat[k] > 120 { any |= 1 }  heat[k] -%= heat[k] >> 3 }
        emit(out(sum, low, high, any))";
    rows_of_a_constant_matrix: PACKED, "error: f32", "past: [f32; 6]",
        "past[b % 6] = v  let error: f32 = 0
        for j in 0..14 { let sum: f32 = 0.5  for k in 0..6 { sum += (SQUARES[j + k] as f32 * 0.01 - 1.5) * past[k] }
            error += max(sum, 0.0) * sum }
        past[0] = 1.0 / (error + 1.0)  emit(out(error))";
    swaps_from_both_ends: PACKED, "y: i32", "left: [i32; 16]  right: [i32; 18]",
        "left[b % 16] = x  right[b % 18] ^= x
        for k in 0..16 { let t = left[k]  left[k] = right[k + 2] +% x  right[15 - k] = t }
        for k in 0..16 { left[k] +%= right[k] }  emit(out(left[b >> 4] ^ right[b & 15]))";
    iterations_that_need_the_one_before: "another iteration may use this element", "last: u32", "chain: [u32; 400]",
        "chain[0] = x as% u32  for k in 1..400 { chain[k] +%= chain[k - 1] }  emit(out(chain[399]))";
}

/// The stores would sink to the last of them and the loads rise to the first, each of which is right alone.
#[test]
fn packed_loads_do_not_pass_the_packed_stores_that_they_need() {
    let source = include_str!("../../../xtask/src/fuzz/found/packs_that_cross.l1");
    let outcome = Folder::new().build(source, &[]).input("15\n15\n15\n").run().success();
    assert_eq!(outcome.stdout, "y\n15\n30\n45\n");
}

#[test]
fn a_fault_keeps_its_place_and_step() {
    let body = "for k in 0..300 { hash[k] = (hash[k] ^ x as% u32) *% (2 * k as u32 + 3) }
        total += b as u16  emit(out(hash[3], total))";
    let source = program("hash: u32, total: u16", "hash: [u32; 300]  total: u16", body);
    agree(&source, &rows(), PACKED).exits(3).says(":8:15: fault[overflow]");
}

#[test]
fn the_first_iteration_to_fault_is_the_one_reported() {
    let body = "for k in 0..300 { up[k] += b as u32 * 4000 + k as u32 * 100
        down[k] -= b as i32 * 2000 + k as i32 * 49 }  emit(out(up[7]))";
    let source =
        program("up: u32", "up: [u32; 300] = [4_000_000_000; 300]  down: [i32; 300] = [-2_000_000_000; 300]", body);
    agree(&source, &rows(), PACKED).exits(3).says("fault[overflow]");
}

/// The distances are zeros of both signs, of which `min` keeps the first.
#[test]
fn a_chain_of_float_minima_keeps_its_order_and_its_nans() {
    let body = "let least: f32 = 9
        for k in 0..18 {
            if x == SQUARES[k] as i32 { emit(out(-1)) }
            let d = (v - k as f32 * 0.25) * (last + k as f32 * 0.125 + 3.0)
            least = min(least, d * max(d * d * (d + 2.0) - 1.0, 0.0) * 0.0)
        }
        last = sqrt(abs(last + x as f32))  emit(out(least))";
    let outcome = agree(&program("least: f32", "last: f32", body), &rows(), PACKED).success();
    assert!(["\n0.0\n", "\n-0.0\n", "\nNaN\n"].iter().all(|cell| outcome.stdout.contains(cell)));
}

#[test]
fn a_nan_is_the_greatest() {
    let body = "level[b & 3] = v  let top: f32 = 0  for k in 0..300 { top = max(top, level[299 - k]) }  emit(out(top))";
    let outcome = agree(&program("top: f32", "level: [f32; 300]", body), &rows(), PACKED).success();
    assert!(outcome.stdout.to_lowercase().contains("nan"));
}

#[test]
fn a_faulting_step_is_taken_back_from_carried_vectors() {
    let body = "for k in 0..32 { hash[k] = (hash[k] ^ x as% u32) *% (2 * k as u32 + 3) }
        assert(b > 20)  emit(out(hash[3] ^ hash[30]))";
    let (folder, source) = (Folder::new(), program("hash: u32", "hash: [u32; 32]", body));
    folder.write("step.l1", &source);
    folder.l1c(&["build", "step.l1", "--emit", "obj", "--recoverable", "--remarks"]).run().success().says(PACKED);
    let [plain, packed] = ["-O0", "-O2"].map(|level| {
        folder.build(&source, &[level, "--recoverable"]).arg("--keep-going").input(rows().concat()).run().stdout
    });
    assert!(plain.lines().count() > 2000);
    assert_eq!(packed, plain);
}

#[test]
fn no_vectorise_leaves_a_step_scalar() {
    let folder = Folder::new();
    folder.write("step.l1", program("a: f32", "a: [f32; 300]", "for k in 0..300 { a[k] += v }  emit(out(a[b]))"));
    let listing = |options: &[&str]| {
        folder.l1c(&["build", "step.l1", "--emit", "asm", "-o", "-"]).args(options).run().success().stdout
    };
    assert!(listing(&[]).contains("addps"));
    assert!(!listing(&["--no-vectorise"]).contains("addps"));
}
