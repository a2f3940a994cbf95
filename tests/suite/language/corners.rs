//! The corners of the rules, each as some items and the statements of a handler.

use super::*;

fn program((items, statements): (&str, &str)) -> Case {
    whole(&format!("{items}\ninput row(x: i64)\nactor work {{ on each row {{\n{statements}\n}} }}"))
}

/// Each must get that error, and no other.
#[track_caller]
fn assert_one_error(check: Check, cases: &[(&str, &str)]) {
    for case in cases.iter().copied().map(program) {
        assert_eq!(case.rejected(check).matches("error[").count(), 1, "{}", case.shown);
    }
}

#[test]
fn these_are_programs() {
    let cases = [
        ("struct P { x: u8 }", "let a: [P?; 2] = [P(1), none]  let b = a[0] == P(1)"),
        ("fn top<T>() -> T { return T.MAX }", "let a: i8 = -top()  let b: u8 = top() / top()"),
        (
            "fn top<T>() -> T { return T.MAX }",
            "let b: u8 = if row.x > 0 { top() } else { 1 }  let c: u8 = min(top(), 3)  let d: u8 = top() >> 1",
        ),
        (
            "fn f<T, const N>(a: [T; N]) -> T { return a[0] }",
            "let a: f32 = f([1, 2]) let b = f([1, 2.5]) let c = f([\"a\", \"bcd\"]) assert(len(c) == 3)",
        ),
        (
            "import std.matrix",
            "let m: [[f32; 2]; 2] = matrix.identity()  let n: [[f32; 2]; 2] = matrix.mul(m, matrix.identity())",
        ),
        ("struct B<const N> { x: u8 = N  fn n() -> i8 { return -N } }", "let a: B<128>  let b = a.n()"),
        ("struct B<const N> { x: i8 = N }  const M = -3", "let a: B<M>  let b: B<(1 - 4)>  let c = a == b"),
        ("struct B<const N> { x: i8 = N }  const M: u8 = 3", "let a: B<M>  let b: B<3>  let c = a == b"),
        (
            "enum E { A, B }  fn f<K>(a: [u8; K], k: K) -> u8 { for m in K { } return a[k] + len(K) }",
            "let a: [u8; E]  let b = f(a, E.A)",
        ),
        (
            "enum E { A, B }  fn f<const N>(a: [[u8; N]; N]) -> [u8; N] { return a[0] }",
            "let a: [[u8; E]; E]  let b = f(a)[1]  let c = f([[1; E]; E])",
        ),
        ("enum E { A, B }", "let a = [0; E]  a[E.A] = 1  let t = a == [1, 0]  let u = [1, 0] == a"),
        ("", "let a = \"ab\" == \"abc\"  let b = \"ab\" as text(1) == \"a\""),
        ("param duration: duration = 1s  const time = 3", "let a: time = 0 as time + duration * time"),
        ("struct time { x: u8 }", "let a: time = time(1)"),
        ("struct hash { x: u8 }", "let a = hash(1).x"),
        ("const hash = 1 const clamp = 2", "let a = hash(hash) + clamp(1, clamp, 3)"),
        ("enum none { A }", "let a: u8? = none  let b: none = none.A"),
        ("fn none() -> u8 { return 1 }", "let a: u8? = none  let b = none()"),
        ("struct S { none: u8  fn f() -> u8 { return none } }", "let a = S(1).f()"),
        ("struct S { min: u8  fn f() -> u8 { return min(min, 3) } }", "let a = S(1).f()"),
        ("struct S { a: u8  fn len() -> u8 { return 1 }  fn g() -> u8 { return len() } }", "let a = S(1).g()"),
        ("param k: u8 = 1  struct S { k: u8  fn f() -> u8 { return k } }  const C = S(2).f()", "let a = C"),
        (
            "struct S { k: u8 mut fn f() -> bool { return true } }",
            "let s: S  let a = s.f() && true  let b = true & s.f()  let c = true && len([s.f()]) == 1",
        ),
        (
            "struct P<A, B> { a: A  b: B  fn with<C>(c: C) -> P<A, C> { return P(a, c) } }",
            "let p = P(1, true).with(\"x\").with(2.5)  let q: P<i64, f32> = P(1, 2).with(3)",
        ),
        (
            "struct P<T> { a: T  n: u8 = 3 }",
            "let p: P<u8>? = P(1)  let q: [P<f32>; 2] = [P(1), P()]  let r = q[0] == P(a: 1)",
        ),
        (
            "struct R<T, const N> { a: [T; N] }  fn f<T, const N>(r: R<T, N>) -> R<T, (N + 1)> { return R() }",
            "let p = f(f(R([1, 2])))  assert(len(p.a) == 4)",
        ),
        (
            "const A = f(3)  fn f(n: u8) -> [u8; B] { return [n; B] }  const B = g()  fn g() -> u8 { return 2 }",
            "let a: [u8; A[0]]",
        ),
        (
            "param p: [u8; 3] = [1, 2, 3]  const N = len(p)  fn f() -> u8 { return len(p) }  const M = f()",
            "let a: [u8; M]",
        ),
        (
            "const O: u8? = 3  const A = O ?? 1  const B = if let x = O { x } else { 0 }",
            "let a: [u8; if let x = O { x } else { 1 }]",
        ),
        (
            "enum E: u64 { A = u64.MAX }  enum F: i64 { A = i64.MIN, B }",
            "for m in E { } let a = F.B as i64  match E.A { E.A => { } }",
        ),
        ("enum E: i16 { A, B }", "let a: [u8; E]  for m in E { a[m] = 1 }"),
        ("", "let a: u8 = f64.BITS let b = [0; u8.BITS] let c = f32.INF > 1"),
        ("", "let a = hash(1) ^ hash(\"a\") ^ hash(1s) ^ hash([true])"),
        ("extern fn f(t: time, d: duration) -> time", "let t = f(d: 1s, t: 0 as time)"),
        ("", "let a: [u8; 2]  a = [a[1], a[0]]  let x: i64  x += 1  let e = len([[0; 3]; 2][0])"),
        ("struct S { a: u8 } const C = S(1) fn f(C: u8) -> u8 { return C.a + C }", "let a = f(1)"),
        ("struct S { x: u8 }", "let row = S(1)  let a: u8 = row.x"),
        ("struct S { row: u8  fn f() -> u8 { return row } }", ""),
        (
            "struct S { x: u8  fn same(o: S) -> bool { return o.x == x }  fn copy() -> S { return S(x) } }",
            "let a = S(1).copy().same(S())",
        ),
        ("struct S { x: u8 = 1 y: u8 = 2 }", "let a = S(5)  let b = S(y: 5)"),
    ];
    for case in cases {
        program(case).accepted();
    }
}

#[test]
fn these_fail_the_check_type() {
    let cases = [
        ("enum E { A, B }  fn f<T, const N>(a: [T; N]) -> [T; N] { return a }", "let a: [u8; E]  a = f(a)"),
        ("enum E { A, B } enum F { A, B }", "let a: [u8; E]  let b: [u8; F] = a"),
        ("const T: text(3) = \"abc\"", "let a: text(8) = T"),
        ("", "let a = row.x as f64 as time"),
        ("const T = \"2024-01-01\"", "let a = T as time"),
        ("", "let a = (\"2024-01-01\") as time"),
        ("struct S { k: u8 mut fn f() { } }  const C = S(1)", "C.f()"),
        ("struct S { k: u8 mut fn f() { } }  param C: S = S(1)", "C.f()"),
        ("struct S { k: u8 mut fn f() { } }", "let o: S? = none  if let s = o { s.f() }"),
        (
            "struct S { k: u8 mut fn f() -> bool { return true } }",
            "let s: S  let a = true && (if s.f() { true } else { false })",
        ),
        ("struct S { k: u8 mut fn f() -> bool { return true } }", "let s: S  if false { } else if true && s.f() { }"),
        ("struct S { k: u8 }", "S(1)"),
        ("fn f() { }", "let a = [f()]"),
        ("fn f() { } fn g<T>(x: T) { }", "g(f())"),
        ("fn f() { }", "f().x = 1"),
        ("fn f<const N>() -> i64 { return N }", "let a = f()"),
        ("fn f<const N>(a: [u8; N + 1]) { }", "f([1, 2])"),
        ("fn f<T>(a: T, b: T) { }", "let o: u8? = 1  f(o, 1 as u8)"),
        ("fn f<T>(a: T) -> T? { return a }", "let o: u8? = 1  let p = f(o)"),
        ("fn f<T>(a: T?) { }", "f(none)"),
        ("enum E { A, B }", "let a = E.A < E.B"),
        ("enum E { A, B } enum F { A }", "let a = E.A as F"),
        ("", "match 1s { _ => { } }"),
        ("", "let o: u8? = 1 match o { _ => { } }"),
        ("", "match true { 1 => { } _ => { } }"),
        ("", "match row.x { 1.0 => { } _ => { } }"),
        ("", "match row.x { u8.MAX => { } _ => { } }"),
        ("", "match row.x { }"),
        ("", "let a = bool.MAX"),
        ("", "let a = 1.5 +| 2"),
        ("", "let a: f64 = 1 +| 2"),
        ("", "let a = 1s +| 1s"),
        ("", "let a = 1s as| i64"),
        ("", "let a = 1s as% i64"),
        ("", "let a = hash(1.0)"),
        ("", "let a: f32? = none let b = hash(a)"),
        ("", "let d = 1s  d /= 1s"),
        ("", "let n = 1  n *= 1s"),
        ("", "let a = 1s * 1s"),
        ("", "let a = 2 / 1s"),
        ("", "let a = 1s % 2"),
        ("", "let a = 1s << 1"),
        ("", "let a = 1 << 1s"),
        ("", "for i in 0s..1s { }"),
        ("", "let a = sqrt(1s)"),
        ("", "let a = min(1s, 0)"),
        ("", "let a = abs(0 as time)"),
        ("extern fn f(t: u8?)", ""),
        ("extern fn f() -> text(2)", ""),
        ("", "let a = none ?? 1"),
        ("", "let a = none == none"),
        ("", "let a = [none, 1]"),
        ("", "let a = [0; 2.0]"),
    ];
    assert_one_error(Check::Type, &cases);
}

#[test]
fn these_fail_the_check_name() {
    let cases = [
        ("struct S { k: u8  fn f() { for k in 0..2 { } } }", ""),
        ("struct S { k: u8  fn f(o: u8?) { if let k = o { } } }", ""),
        ("struct S<T> { k: T  fn f(k: u8) { } }", "let s = S(1) s.f(1)"),
        ("", "let a = row.x()"),
        ("struct S { a: u8 }", "let s = S.a"),
        ("struct S { x: u8 = 1  y: u8 = x }", ""),
    ];
    assert_one_error(Check::Name, &cases);
}

#[test]
fn these_fail_the_check_constant() {
    let cases = [
        ("fn f() -> u8 { return g() } fn g() -> u8 { if false { return step() as u8 } return 1 }", "let a: [u8; f()]"),
        ("fn f() -> u8 { assert(false, \"x\") return 1 }  const M = f()", ""),
        ("enum E: u8 { A = 255, B }", ""),
        ("struct S { x: u8 = p } param p: u8 = 1", ""),
        ("", "let a = [0; 0]"),
        ("", "let a = [0; row.x]"),
    ];
    assert_one_error(Check::Constant, &cases);
}

#[test]
fn these_fail_the_check_recursion() {
    let cases = [
        ("struct S { x: u8  fn a() { b() }  fn b() { a() } }", ""),
        ("struct W<T> { x: T }  struct S { w: W<S> }", ""),
        ("fn f<T>(x: T) { g() } fn g() { f(1) }", ""),
        ("fn f<T>(x: T) { g([x]) } fn g<T>(x: T) { f(x) }", "f(1)"),
    ];
    assert_one_error(Check::Recursion, &cases);
}

#[test]
fn these_fail_the_check_limit() {
    let cases = [("", "let a: [[u8; 1 << 20]; 1 << 20]"), ("", "let a = [[0; 1 << 20]; 1 << 20]")];
    assert_one_error(Check::Limit, &cases);
}
