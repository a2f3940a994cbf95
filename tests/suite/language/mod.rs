//! The front end: what it accepts, what it makes of that, and what it says about the rest.

mod accepted;
mod corners;
mod editor;
mod evaluate;
mod examples;
mod functions;
mod grammar;
mod libraries;
mod limits;
mod messages;
mod streams;
mod structure;
mod syntax_errors;
mod text;
mod values;
mod warnings;

use std::cell::LazyCell;
use std::io;
use std::path::Path;

use l1c::diagnostic::{Check, Diagnostic, Kind};
use l1c::l1::{self, Program};
use l1c::source::Source;
use l1c::syntax::{self, Parsed};

/// A program, and the part of it that a snapshot shows.
struct Case {
    shown: String,
    source: Source,
    /// Some cases nest too deeply for a test's stack, and only ever go to `l1c`.
    parsed: LazyCell<Parsed, Box<dyn FnOnce() -> Parsed>>,
}

fn whole(text: &str) -> Case {
    importing(text, &[])
}

/// A program with the files that it may import.
fn importing(text: &str, files: &'static [(&str, &str)]) -> Case {
    let mut read = move |path: &Path| {
        let file = files.iter().find(|(name, _)| path.ends_with(name)).ok_or(io::ErrorKind::NotFound)?;
        Ok(file.1.into())
    };
    let bytes = text.into();
    let parsed = LazyCell::new(Box::new(move || syntax::load(Path::new("case.l1"), bytes, &mut read)) as _);
    Case { shown: text.into(), source: Source::new("case.l1", text), parsed }
}

/// Items, in a program that does nothing.
fn items(text: &str) -> Case {
    Case { shown: text.into(), ..whole(&format!("{text}\ncore main {{ steps: 1 }}\n")) }
}

/// Statements, in a leaf that has something of every kind to name.
fn statements(text: &str) -> Case {
    let program = format!(
        "leaf work {{
    reads row, tally.view
    process {{
        {text}
    }}
}}
input row(x: i64, f: f64, byte: u8, side: Side)
output out(y: i64)
enum Side {{ Buy, Sell }}
const SIZE = 4
const TABLE: [u8; SIZE] = [1, 2, 4, 8]
param gain: i64 = 2
fn twice(n: i64) -> i64 {{ return n * 2 }}
extern fn srand(seed: u32)
actor tally {{
    state {{ count: u64  secret: u64 }}
    window view : (count) readers(work)
}}
actor sink {{ on Put(n: i64) {{ emit(out(n)) }} }}
pipeline main {{ tally -> work -> sink }}
core main {{ actors: [tally, sink]  leaves: [work]  pipelines: [main]  steps: per row }}
"
    );
    Case { shown: text.into(), ..whole(&program) }
}

/// A program of two cores, with each text replaced by the one beside it.
fn edited(edits: &[(&str, &str)]) -> Case {
    let mut program = "input row(x: i64)
channel link(x: i64)
output out(y: i64)
actor tally {
    state { sum: i64 }
    window view : (sum) readers(show)
    on Add(n: i64) { sum += n }
}
leaf feed { reads row  process { forward(tally, Add(row.x)) } }
leaf show { reads tally.view  process { emit(link(tally.view.sum)) } }
leaf pass { reads link  process { emit(out(link.x)) } }
pipeline first { feed -> tally -> show }
pipeline second { link -> pass -> out }
core front { actors: [tally]  leaves: [feed, show]  pipelines: [first]  steps: per row }
core back { leaves: [pass]  pipelines: [second]  steps: per link }
"
    .to_owned();
    for (old, new) in edits {
        assert!(program.contains(old), "{old}");
        program = program.replacen(old, new, 1);
    }
    let shown: Vec<_> = edits.iter().map(|(old, new)| format!("{old}  ==>  {new}")).collect();
    Case { shown: shown.join("\n"), ..whole(&program) }
}

/// Statements, in an actor that has a value of every kind to name.
fn in_actor(text: &str) -> Case {
    let program = format!(
        "actor work {{
    on each row {{
        {text}
    }}
    state {{ n: i64  point: Point  counter: Counter  totals: [i64; Side]  last: i64?  spot: Point?  name: text(4) }}
    fn bump() -> bool {{ emit(out(n))  return true }}
    finally {{ bump() }}
}}
input row(x: i64, f: f64, byte: u8, side: Side, at: time, span: duration, word: text(8))
output out(y: i64)
enum Side {{ Buy, Sell }}
struct Point {{ x: i64  y: i64  weight: f64 = 1 }}
struct Counter {{
    count: i64
    fn value() -> i64 {{ return count }}
    mut fn next() -> bool {{ count += 1  return true }}
}}
struct Pair<T> {{ first: T  second: T }}
fn larger<T>(a: T, b: T) -> T {{ return max(a, b) }}
fn top<T>() -> T {{ return T.MAX }}
fn ends<const N>(a: [i64; N], b: [i64; N]) -> i64 {{ return a[0] + b[N - 1] }}
fn nothing() {{ }}
"
    );
    Case { shown: text.into(), ..whole(&program) }
}

/// Each case, and then its messages.
fn page(cases: impl IntoIterator<Item = Case>, messages: impl Fn(&Case) -> String) -> String {
    cases.into_iter().map(|case| format!("──── {}\n{}\n", case.shown, messages(&case))).collect()
}

fn errors(check: Check, cases: impl IntoIterator<Item = Case>) -> String {
    page(cases, |case| case.rejected(check))
}

impl Case {
    fn check(&self) -> Result<(Program, Vec<Diagnostic>), Vec<Diagnostic>> {
        l1::check(&self.parsed).into_result()
    }

    fn rendered(&self, diagnostics: &[Diagnostic]) -> String {
        diagnostics.iter().map(|diagnostic| diagnostic.render(&self.parsed.sources, false)).collect()
    }

    #[track_caller]
    fn accepted(&self) -> Program {
        self.check().unwrap_or_else(|errors| panic!("{}", self.rendered(&errors))).0
    }

    /// The messages, of which the first must be of that check.
    #[track_caller]
    fn rejected(&self, check: Check) -> String {
        let Err(errors) = self.check() else { panic!("accepted: {:.200}", self.shown) };
        let messages = self.rendered(&errors);
        assert_eq!(errors[0].kind, Kind::Error(check), "{:.200}\n{messages}", self.shown);
        messages
    }
}
