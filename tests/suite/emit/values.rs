//! Values that L0 has no type for: what they compute, and what they cost.

use l1c::interface::Status;
use l1c::l0::Unit;
use l1c::l0::interpret::{FaultReport, Io, Machine};
use l1c::l0::verify::most_operations;
use l1c::scalar::Fault;

use crate::l0::{at_each_level, emit};

/// The records of the first output and any fault, which must be the same as emitted and at each level.
#[track_caller]
fn run(source: &str, input: &[u8]) -> (Vec<u8>, Option<FaultReport>) {
    let run = |unit: &Unit| {
        let mut machine = Machine::new(&unit.cores[0], &unit.interface, 0, ());
        let mut io = Io::new(&unit.interface.cores[0], input);
        machine.init().unwrap();
        if machine.run(&mut io) == Ok(Status::Done) {
            machine.finish(&mut io).unwrap();
        }
        (io.outputs.swap_remove(0).records, machine.fault())
    };
    let [emitted, unoptimised, optimised] = at_each_level(emit(source), false).each_ref().map(run);
    assert!(emitted == unoptimised && emitted == optimised, "{source}");
    emitted
}

/// What some code emits to `o`, whose one field is an `i64`, for the inputs 1 and 2 in `s.x`.
#[track_caller]
fn numbers(items: &str) -> Vec<i64> {
    let (records, fault) = run(&format!("input s(x: u8) output o(y: i64) {items}"), &[1, 2]);
    assert_eq!(fault, None);
    records.as_chunks().0.iter().map(|&bytes| i64::from_le_bytes(bytes)).collect()
}

/// Random text of that capacity as a host might leave it, and as it counts.
fn dirty_text(random: &mut fastrand::Rng, capacity: usize) -> [Vec<u8>; 2] {
    let length = if random.bool() { random.usize(..=capacity) } else { capacity.min(random.usize(..3)) };
    let mut clean: Vec<u8> = (0..length).map(|_| random.choice([1, 1, 1, 0x80, 0xFF]).unwrap()).collect();
    let mut dirty = clean.clone();
    dirty.push(0);
    dirty.resize_with(capacity, || random.u8(..));
    clean.resize(capacity, 0);
    [dirty, clean]
}

#[test]
fn texts_of_every_alignment_and_length_agree_with_their_bytes() {
    let random = &mut fastrand::Rng::with_seed(1);
    // The first field decides how the texts after it are aligned.
    for (first, size, [n, m]) in [
        ("u64", 8, [8, 16]),
        ("u64", 8, [12, 4]),
        ("u8", 1, [1, 7]),
        ("u8", 1, [16, 12]),
        ("u16", 2, [6, 8]),
        ("u32", 4, [300, 264]),
        ("u64", 8, [272, 40]),
        ("u8", 1, [41, 296]),
    ] {
        let source = format!(
            "input s(i: {first}, a: text({n}), b: text({m}))
             output o(same: bool, byte: u8, steady: bool, a: text({n}), wide: text(301))
             struct Odd {{ flag: u8  t: text({n}) }}
             actor x {{
                 state {{ kept: [Odd; 3] }}
                 on each s {{
                     kept[step() % 3].t = s.a
                     let copy = kept[step() % 3].t
                     let steady = hash(copy) == hash(s.a) && copy[s.i] == s.a[s.i]
                     emit(o(s.a == s.b, s.a[s.i], steady, kept[step() % 3].t, s.b as text(301)))
                 }}
             }}"
        );
        let (mut input, mut expected) = (Vec::new(), Vec::new());
        for _ in 0..40 {
            let (index, [dirty_a, a], [dirty_b, mut b]) =
                (random.usize(..n.min(256)), dirty_text(random, n), dirty_text(random, m));
            input.extend([&index.to_le_bytes()[..size], &dirty_a, &dirty_b].concat());
            let content = |text: &[u8]| text.iter().copied().filter(|&byte| byte != 0).collect::<Vec<_>>();
            let is_same = content(&a) == content(&b);
            b.resize(301, 0);
            expected.extend([&[is_same.into(), a[index], 1], &a[..], &b].concat());
        }
        assert!(run(&source, &input) == (expected, None), "{source}");
    }
}

#[test]
fn an_absent_value_from_the_host_counts_as_zeros() {
    let source =
        "enum E { A, B }  input s(n: u8?, e: E?, t: text(2)?)  output o(n: u8?, e: E?, t: text(2)?, same: bool)
        actor a { state { before: u8? }  on each s { emit(o(s.n, s.e, s.t, s.n == before))  before = s.n } }";
    let (records, fault) = run(source, &[7, 0, 9, 0, 1, 2, 0, 7, 3, 1, 200, 0, 5, 4, 0, 0, 2, 1, 0, 0, 0]);
    assert_eq!(records, [0, 0, 0, 0, 0, 0, 0, 1, 7, 1, 1, 1, 0, 0, 1, 0]);
    assert_eq!(fault.map(|fault| (fault.kind, fault.step)), Some((Fault::Input, 2)));
}

#[test]
fn the_hash_of_a_variable_is_that_of_the_same_constant() {
    let items = r#"struct K { a: i8  t: text(300)  o: u16?  d: [time; 40]  e: [bool; 2]  short: text(3) }
        const KEY = K(-3, "a key of more than thirty-two bytes", 9, [5 as time; 40], [true, false], "ab")
        const HASH = hash(KEY)
        actor a { state { k: K = KEY }  on each s { emit(o((hash(k) == HASH) as i64))  k.o = none } }"#;
    assert_eq!(numbers(items), [1, 0]);
}

#[test]
fn saturating_operations_give_the_nearest_value() {
    for (ty, least, greatest) in [
        ("i8", i8::MIN as i128, i8::MAX as i128),
        ("u16", 0, u16::MAX.into()),
        ("i32", i32::MIN.into(), i32::MAX.into()),
        ("u64", 0, u64::MAX.into()),
        ("i64", i64::MIN.into(), i64::MAX.into()),
    ] {
        let size = (greatest - least + 1).ilog2() as usize / 8;
        let source = format!(
            "input s(a: {ty}, b: {ty})  output o(r: [{ty}; 3])  actor x {{ on each s {{ emit(o([s.a +| s.b, s.a -| s.b, s.a *| s.b])) }} }}"
        );
        let ends = [least, least + 1, least / 2, -1, 0, 1, 2, greatest.isqrt() + 1, greatest / 2 + 1, greatest];
        let bytes = |number: i128| number.clamp(least, greatest).to_le_bytes().into_iter().take(size);
        let (mut input, mut expected) = (Vec::new(), Vec::new());
        for (a, b) in ends.into_iter().flat_map(|a| ends.map(|b| (a.max(least), b.max(least)))) {
            input.extend([a, b].into_iter().flat_map(bytes));
            expected.extend([a + b, a - b, a.saturating_mul(b)].into_iter().flat_map(bytes));
        }
        assert_eq!(run(&source, &input), (expected, None), "{ty}");
    }
}

#[test]
fn a_saturating_cast_of_a_float_is_exact_at_the_ends() {
    let source = "input s(x: f32)  output o(a: i64, b: u64, c: i32, d: i16, e: u8, f: i8)
        actor a { on each s { emit(o(s.x as| i64, s.x as| u64, s.x as| i32, s.x as| i16, s.x as| u8, s.x as| i8)) } }";
    let ends = [0.9, 127.5, 255.0, 32768.0, 2f32.powi(31), 2f32.powi(63), 2f32.powi(64), f32::INFINITY];
    let values = ends.into_iter().flat_map(|end| [end, end.next_down(), -end, (-end).next_down()]);
    let input: Vec<u8> = values.clone().chain([f32::NAN]).flat_map(f32::to_le_bytes).collect();
    let record = |x: f32| {
        let wide = [(x as i64).to_le_bytes(), (x as u64).to_le_bytes()].concat();
        [&wide[..], &(x as i32).to_le_bytes(), &(x as i16).to_le_bytes(), &[x as u8, x as i8 as u8]].concat()
    };
    let (records, fault) = run(source, &input);
    assert_eq!((records, fault.unwrap().kind), (values.flat_map(record).collect(), Fault::Cast));
}

#[test]
fn an_enum_with_many_gaps_takes_just_its_numbers() {
    let numbers: Vec<i8> = (0..11).map(|index| index * index - 60).chain([-128, 127]).collect();
    let members: String =
        (0..).zip(&numbers).map(|(index, number): (u8, _)| format!("M{index} = {number}, ")).collect();
    let unit = emit(&format!(
        "enum E: i8 {{ {members} }}  input s(e: [E; 1])  output o(e: E)  actor a {{ on each s {{ emit(o(s.e[0])) }} }}"
    ));
    for unit in at_each_level(unit, false) {
        for number in i8::MIN..=i8::MAX {
            let mut machine = Machine::new(&unit.cores[0], &unit.interface, 0, ());
            machine.init().unwrap();
            let status = machine.run(&mut Io::new(&unit.interface.cores[0], &[number as u8]));
            assert_eq!(status == Ok(Status::Done), numbers.contains(&number), "{number}");
        }
    }
}

const BIG: &str = "const N = 100_000
    struct Store {
        items: [i64; N]  count: i64
        fn last() -> i64 { return items[N - 1] }
        fn all() -> [i64; N] { return items }
        mut fn note(other: [i64; N]) -> i64 { count += 1  return other[5] }
        mut fn overwrite(other: [i64; N]) -> i64 { items[5] += 1  return other[5] }
    }
    fn pick(a: [i64; N], i: i64) -> i64 { return a[i] }
    fn same(a: [i64; N]) -> [i64; N] { return a }";

fn with_big(code: &str) -> String {
    format!(
        "{BIG} actor a {{
            state {{ one: Store  two: [Store; 2]  n: i64 }}
            fn count() -> i64 {{ n += 1  return 5 }}
            fn bump() -> i64 {{ one.items[5] += 1  return 5 }}
            on each s {{ {code} }}
        }}"
    )
}

#[test]
fn a_large_value_is_copied_just_when_the_copy_could_be_seen() {
    for (code, is_copied, values) in [
        ("emit(o(pick(one.items, 5) + two[s.x - 1].last()))", false, [0, 0]),
        ("emit(o(pick(same(one.all()), count())))", false, [0, 0]),
        ("emit(o(one.note(one.items) + one.overwrite(two[1].items)))", false, [0, 1]),
        ("let kept = one.items  one.count += count()  two[0].items[5] = 9  emit(o(kept[5]))", false, [0, 0]),
        ("emit(o(pick(one.items, bump())))", true, [0, 1]),
        ("emit(o(one.overwrite(one.items)))", true, [0, 1]),
        ("emit(o(same(one.items)[bump()]))", true, [0, 1]),
        ("let kept = one.all()  if s.x > 0 { bump() }  emit(o(kept[5]))", true, [0, 1]),
        ("let kept = two[s.x - 1].items  two[1].items[5] += 3  emit(o(kept[5]))", true, [0, 3]),
        ("let own = one.items  own[5] += 1  emit(o(own[5] + one.items[5]))", true, [1, 1]),
    ] {
        let unit = emit(&format!("input s(x: u8) output o(y: i64) {}", with_big(code)));
        assert_eq!(most_operations(&unit.cores[0])[0] > 1000, is_copied, "{code}");
        assert!(unit.cores[0].functions[0].values.len() < 1000, "{code}");
        assert_eq!(numbers(&with_big(code).replace("100_000", "100")), values, "{code}");
    }
}

#[test]
fn an_assignment_may_read_what_it_replaces() {
    let items = "struct Pair { a: [i64; 40]  b: [i64; 40] }
        actor x {
            state { p: Pair = Pair([1; 40], [2; 40])  rows: [[i64; 2]; 2] = [[1, 2], [3, 4]] }
            on each s {
                p = Pair(p.b, p.a)
                rows = [rows[1], rows[0]]
                emit(o(p.a[39] * 1000 + p.b[0] * 100 + rows[0][1] * 10 + rows[1][0]))
            }
        }";
    assert_eq!(numbers(items), [2141, 1223]);
}

#[test]
fn messages_carry_short_and_long_values_in_every_way() {
    let send = "row[0] += 1  forward(sum, Add(row: row, tag: Tag(row[0], \"abc\")))";
    for (process, values) in [
        (send.to_owned(), &[12, 13][..]),
        (format!("if s.x == 2 {{ {send} }}  {send}"), &[12, 13, 24]),
        (format!("for i in 0..100 {{ if i < s.x as i64 {{ {send} }} }}"), &[12, 13, 24]),
    ] {
        let items = format!(
            "struct Tag {{ n: i64?  name: text(3) }}
             leaf l {{ reads s  process {{ let row = [0; 50]  row[49] = s.x as i64  {process}  row[0] = 7 }} }}
             actor sum {{
                 on Add(tag: Tag, row: [i64; 50]) {{ assert(tag.name == \"abc\")  emit(o(row[0] * 10 + (tag.n ?? 0) + row[49])) }}
             }}"
        );
        assert_eq!(numbers(&items), values, "{process}");
    }
}

#[test]
fn a_message_takes_no_copy_of_what_cannot_change() {
    for (other, is_copied, last) in [("s.frame.data", false, 7), ("s.spare", true, 9), ("[8; N]", true, 8)] {
        let source = format!(
            "const N = 2000  struct Frame {{ data: [u8; N] }}
             input s(frame: Frame, spare: [u8; N])  output o(byte: u8)
             leaf l {{ reads s  process {{ forward(a, Look(s.frame.data))  if step() == 0 {{ forward(a, Look({other})) }} }} }}
             actor a {{ on Look(data: [u8; N]) {{ emit(o(data[N - 1 - step()])) }} }}"
        );
        assert_eq!(most_operations(&emit(&source).cores[0])[0] > 1000, is_copied, "{other}");
        assert_eq!(run(&source, &[[7; 2000], [9; 2000]].concat()), (vec![7, last], None), "{other}");
    }
}

#[test]
fn a_fault_site_has_the_text_and_the_calls_outside_the_standard_library() {
    let source = "import std.table\ninput s(x: u8)  output o(n: u32)
struct Book { keys: table.Keys<u8, 1>  mut fn find(x: u8) -> u32 { check(x)  return keys.number(x) } }
fn check(x: u8) { assert(x < 9, \"REQ-1\") }
actor a { state { book: Book }  on each s { emit(o(book.find(s.x))) } }";
    let interface = emit(source).interface;
    let report = |input: &[u8]| {
        let fault = run(source, input).1.unwrap();
        let calls = interface
            .chain_of(fault.site)
            .flat_map(|site| &site.call)
            .map(|call| format!(" in {} at {}", call.function, call.position.line));
        let site = interface.chain_of(fault.site).next().unwrap();
        (
            format!("{}:{}:{}{}", site.file.index(), fault.line, fault.column, calls.collect::<String>()),
            site.text.clone(),
        )
    };
    assert_eq!(report(&[9]), ("0:4:19 in check at 3 in Book.find at 5".into(), Some("REQ-1".into())));
    assert_eq!(report(&[1, 2]).0, "0:3:90 in Book.find at 5");
}

#[test]
fn the_tag_follows_the_code_and_not_the_text() {
    let tag = |code: &str| {
        emit(&format!("input s(x: u8)  actor a {{ state {{ n: u8 }}  on each s {{ {code} }} }}")).interface.cores[0].tag
    };
    assert_eq!(tag("let next = n + 1  n = next % 4"), tag("// Goes round.\n let m = n+1\n n = m % 4"));
    assert_ne!(tag("n = (n + 1) % 4"), tag("n = (n + 1) % 8"));
}
