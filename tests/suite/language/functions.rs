//! Methods, functions of actors, generics, and calls in constants and of C.

use insta::assert_snapshot;

use super::*;

#[test]
fn methods() {
    let types = [
        "counter.value()",
        "max(n, 1)",
        "for c in [counter] { c.next() }",
        "Counter().next()",
        "let a = row.x > 0 && counter.next()",
        "let a = row.x > 0 || !bump()",
        "let a = row.x > 0 & counter.next()",
        "let a = last ?? bump() as i64",
    ];
    let declared = [
        "struct S { n: u8  fn f() { n = 1 } }",
        "struct S { n: u8  mut fn f() { }  fn g() { f() } }",
        "struct S { n: u8  mut fn f() { } }\nfn g(s: S) { s.f() }",
        "struct S { n: u8  fn f() { emit(n) } }",
        "fn f() { return 1 }",
        "fn f(b: bool) -> u8 { match b { true => { return 1 }  false => { } } }",
    ];
    let names = [
        "actor a { fn f() { } }\nfn g() { f() }",
        "actor a { fn f() { } }\nfn g() { a.f() }",
        "actor a { state { f: u8 }  fn f() { } }",
    ];
    assert_snapshot!(
        errors(Check::Type, types.map(in_actor).into_iter().chain(declared.map(items)))
            + &errors(Check::Name, names.map(items))
    );
}

#[test]
fn generics() {
    let types = [
        "let a = larger(row.x, row.byte)",
        "let a = ends([1, 2], [1, 2, 3])",
        "let a = larger(1, \"a\")",
        "let a = top()",
        "let a = Pair()",
        "let a = larger(point, point)",
        "let a: Pair",
        "let a: Point<u8>",
        "let a: Pair<3>",
    ];
    let declared = [
        "struct B<const N> { a: [u8; N] }\nconst A: B<u8> = B()",
        "fn first<N>(a: [u8; N]) -> u8 { return a[0] }\nconst A = first([1])",
        "fn same<const T>(x: T) -> T { return x }\nconst A = same(1)",
        "fn rest<T>(x: T) -> T { return x % 2 }\nfn twice<T>(x: T) -> T { return rest(x) * 2 }\nconst A = twice(1.5)",
    ];
    let names = [
        "fn f<T, T>() { }",
        "fn f<u8>() { }",
        "struct S<T> { x: T  fn f<T>() { } }",
        "fn f<const N>(a: [N; N]) { }\nfn g() { f([1]) }",
    ];
    let itself = [
        "fn f<T>(x: T) { f([x]) }\nfn g() { f(1) }",
        "fn f<T>(x: T) { f(x[0]) }\nfn g() { f([[1]]) }",
        "struct S<T> { x: T  fn f() { S([x]).f() } }\nfn g() { S(1).f() }",
        "struct S<T> { x: S<[T; 2]> }\nconst A: S<u8> = S()",
    ];
    assert_snapshot!(
        errors(Check::Type, types.map(in_actor).into_iter().chain(declared.map(items)))
            + &errors(Check::Name, names.map(items))
            + &errors(Check::Recursion, itself.map(items))
    );
}

#[test]
fn generics_come_from_typed_arguments_then_the_place_then_defaults() {
    let functions = "enum Side { Buy, Sell }  struct Pair<T> { a: T  b: T }  const BYTE: u8 = 1  const MAYBE: u8? = 2
        const SIDES: [u8; Side] = [1, 2]
        fn same<T>(x: T) -> T { return x }
        fn first<T>(x: T, _y: T) -> T { return x }
        fn top<T>() -> T { return T.MAX }
        fn some<T>(x: T) -> T? { return x }
        fn or<T>(x: T?, y: T) -> T { return x ?? y }
        fn copy<T, const N>(a: [T; N]) -> [T; N] { return a }
        fn zeros<T, const N>() -> [T; N] { return [0; N] }
        fn longer<const N>(a: text(N), _b: text(N)) -> text(N + 1) { return a as text(N + 1) }
        fn none_of<T>() -> T { let x: T  return x }
        fn flipped<T>(p: Pair<T>) -> Pair<T> { return Pair(p.b, p.a) }
        fn scaled<T>(p: Pair<T>, k: T) -> T { return p.a * k }
        fn joined<T, const N>(a: [T; N], _b: [T; N]) -> [T; N] { return a }
        fn left<T>(p: Pair<T>) -> T { return p.a }";
    let cases = [
        ("same(1)", "i64"),
        ("first(1, 2.5)", "f64"),
        ("first(1, BYTE)", "u8"),
        ("same(1) + BYTE", "u8"),
        ("BYTE * (same(1) + 1)", "u8"),
        ("top() - 1 - BYTE", "u8"),
        ("top() / top() + BYTE", "u8"),
        ("~top() + BYTE", "u8"),
        ("copy([[1; Side]; Side])", "[[i64; Side]; 2]"),
        ("first(top(), BYTE)", "u8"),
        ("first(same(1), BYTE)", "u8"),
        ("if true { top() } else { BYTE }", "u8"),
        ("[top(), BYTE]", "[u8; 2]"),
        ("MAYBE ?? top()", "u8"),
        ("some(1) ?? BYTE", "u8"),
        ("or(some(1), BYTE)", "u8"),
        ("or(BYTE, 1)", "u8"),
        ("or(none, 1.5)", "f64"),
        ("same(MAYBE)", "u8?"),
        ("first(some([BYTE]), some([BYTE])) ?? [2]", "[u8; 1]"),
        ("copy(SIDES)", "[u8; 2]"),
        ("copy([1; Side])", "[i64; 2]"),
        ("same(SIDES)", "[u8; Side]"),
        ("first(zeros(), [BYTE; 3])", "[u8; 3]"),
        ("longer(\"a\", \"abc\")", "text(4)"),
        ("Pair(1, BYTE)", "Pair<u8>"),
        ("[Pair(1, 2), Pair(BYTE, 2)]", "[Pair<u8>; 2]"),
        ("left(Pair(1, 2.5))", "f64"),
        ("1s * same(2)", "duration"),
        ("BYTE + if true { top() } else { top() } % 2", "u8"),
        ("!none_of()", "bool"),
        ("left(Pair(1.5, 2)) * 2", "f64"),
        ("left(Pair(1, 2)) < 2.5", "bool"),
        ("left(flipped(Pair(1, 2.5))) * 2", "f64"),
        ("scaled(Pair(1.5, 2), 2)", "f64"),
        ("scaled(Pair(1, 2), 2.5)", "f64"),
        ("joined(copy([1.5]), [2])", "[f64; 1]"),
        ("joined(copy([1, 2]), copy([BYTE, 2]))", "[u8; 2]"),
        ("joined(copy([1, 2]), copy([2.5, 2]))", "[f64; 2]"),
        ("or(some(1.5), 2)", "f64"),
    ];
    for (value, ty) in cases {
        let program = items(&format!("const A = {value}\n{functions}")).accepted();
        let constant = program.constants.iter().find(|constant| &*constant.declaration.name == "A").unwrap();
        assert_eq!((program.type_name(constant.ty).as_str(), constant.is_untyped), (ty, false), "{value}");
    }
}

#[test]
fn a_generic_is_checked_only_where_it_is_called() {
    let unchecked = "fn _f<T>(x: T) -> T { return missing(x) }";
    let method = "struct S<T> { x: T  fn half() -> T { return x / 2 } }  const _A = S(true)";
    items(unchecked).accepted();
    assert_eq!(items(method).check().unwrap().1, []);
}

#[test]
fn a_method_may_call_its_namesake_on_a_part() {
    items(
        "struct One { n: u8  fn size() -> u8 { return 1 } }
        struct Two<T> { parts: [T; 2]  fn size() -> u8 { return parts[0].size() * 2 } }
        const A: Two<Two<One>> = Two()  const B: [u8; A.size()] = [1, 2, 3, 4]",
    )
    .accepted();
}

#[test]
fn calls_in_constants() {
    let constants = [
        "param p: u8 = 1\nfn f() -> u8 { return if false { p } else { 1 } }\nfn g() -> u8 { return f() }\nconst A = g()",
        "extern fn cbrt(x: f64) -> f64\nconst A = cbrt(8)",
        "fn f(n: u8) -> u8 { return n * 2 }\nfn g() -> u8 { return f(200) }\nconst A = g()",
        "import std.table\nfn f() -> u8 { let keys: table.Keys<u8, 4>  return keys.key(0) }\nconst A = f()",
        "fn f() -> u8 { return A }\nconst A = f()",
        "struct P { x: u8 = ORIGIN.x }\nconst ORIGIN = P(0)",
        "struct S { n: u8  fn size() -> u8 { return 2 }  fn f() { for i in 0..size() { } } }",
    ];
    let itself = ["fn f() -> u8 { for i in 0..f() { }  return 1 }", "fn f() -> u8 { return f() }\nconst A = f()"];
    let limits = ["const BIG = [0 as u8; 1 << 30]\nconst A = hash(BIG)", "struct S { a: [u8; 1 << 30]  b: u8 }"];
    assert_snapshot!(
        errors(Check::Constant, constants.map(items))
            + &errors(Check::Recursion, itself.map(items))
            + &errors(Check::Limit, limits.map(items))
    );
}

#[test]
fn the_c_math_library_has_its_own_types() {
    items("extern fn sinf(x: f32) -> f32  extern fn ldexp(x: f64, n: i32) -> f64  extern fn erf(x: f64) -> f64")
        .accepted();
    let cases = ["extern fn sin(x: f32) -> f32", "extern fn powf(x: f64, y: f64) -> f64", "extern fn log(code: u32)"];
    assert_snapshot!(errors(Check::Type, cases.map(items)));
}
