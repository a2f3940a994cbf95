//! What the checks make of text that is being typed, and what they tell an editor.

use super::*;

const PROGRAM: &str = "import std.math
enum Side { Buy, Sell }
const SIZE = 2 * 2
struct Ring<T, const N> {
    items: [T; N]  next: u8 = 0
    mut fn push(x: T) { items[next] = x  next = (next + 1) % N }
    fn unused() -> T? { return if next > 0 { items[0] } else { none } }
}
input row(side: Side, x: f64, name: text(4), at: time)
output out(y: f64)
actor work {
    state { ring: Ring<f64, SIZE>  last: f64?  totals: [f64; Side] }
    fn show(value: f64) { emit(out(y: value)) }
    on each row {
        ring.push(math.PI * row.x)
        for item in ring.items { totals[row.side] += item }
        if let before = last { show(before) } else { last = 1.5 }
        match row.name { \"a\" | \"b\" => { return }  _ => { assert(row.at % 1s == 0s, \"whole\") } }
    }
}
test \"it\" { emit(row(Side.Buy, 1, \"a\", \"2024-01-01\" as time))  assert(pending(out) == 0) }
";

#[test]
fn a_syntax_error_hides_no_error_elsewhere_and_causes_none() {
    let case = whole(&PROGRAM.replace("items[next] = x", "items[next] = = x").replace("last = 1.5", "last = true"));
    let kinds: Vec<_> = case.check().unwrap_err().iter().map(|error| error.kind).collect();
    assert_eq!(kinds, [Kind::Error(Check::Syntax), Kind::Error(Check::Type)]);
}

#[test]
fn text_without_any_one_token_is_analysed() {
    let program = &PROGRAM.replace("import std.math", "").replace("math.PI", "3");
    let mut noise = Vec::new();
    for token in syntax::tokens(&Source::new("case.l1", program)) {
        let (before, after) = (&program[..token.span.start as usize], &program[token.span.end as usize..]);
        l1::check_for_editor(&whole(before).parsed);
        let case = whole(&format!("{before} {after}"));
        let diagnostics = l1::check(&case.parsed).diagnostics;
        assert_eq!(diagnostics, l1::check_for_editor(&case.parsed).diagnostics, "{}", case.shown);
        // Only the uses of a name whose declaration has gone may follow a syntax error.
        let lost = &program[token.span.start as usize..token.span.end as usize];
        let is_syntax = |error: &Diagnostic| error.kind == Kind::Error(Check::Syntax);
        let is_noise = |error: &Diagnostic| !is_syntax(error) && case.source.slice(error.span()) != lost;
        if diagnostics.iter().any(is_syntax) && diagnostics.iter().any(is_noise) {
            noise.push(format!("without `{lost}`:\n{}", case.rendered(&diagnostics)));
        }
    }
    // A few gaps leave a whole construct that means something else, such as `items: T` before `; N]`.
    assert!(noise.len() <= 7, "{}", noise.concat());
}

#[test]
fn every_name_leads_to_its_declaration() {
    let case = whole(PROGRAM);
    let (index, sources) = (l1::check_for_editor(&case.parsed).index, &case.parsed.sources);
    let uses = |declaration: &str| {
        let start = PROGRAM.find(declaration).unwrap() as u32;
        let mut uses: Vec<_> =
            index.references.iter().filter(|it| it.declaration.start == start).map(|it| it.name).collect();
        uses.sort();
        uses.dedup();
        uses.into_iter().map(|span| sources.position(span).line).collect::<Vec<_>>()
    };
    assert_eq!(uses("items: ["), [6, 7, 16]);
    assert_eq!(uses("N> {"), [5, 6]);
    assert_eq!(uses("Buy,"), [21]);
    assert_eq!(uses("SIZE ="), [12]);
    assert_eq!(uses("y: f64)\nactor"), [13]);
    assert_eq!(uses("math\n"), [15]);
    assert_eq!(uses("before ="), [17]);
    let typed = |name| index.declarations.iter().find(|it| sources.slice(it.name) == name).unwrap();
    assert_eq!((typed("item").ty.as_str(), typed("x").ty.as_str()), ("f64", "f64"));
    assert_eq!(typed("SIZE").value.as_deref(), Some("4"));
}
