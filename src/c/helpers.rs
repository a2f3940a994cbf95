//! The small functions that generated code calls. A file defines only those that it uses.

use super::expression::finite_float;
use crate::header::c_type;
use crate::scalar::Scalar;

const TEMPLATES: &str = include_str!("text/helpers.c.in");

#[derive(Default)]
pub struct Helpers {
    defined: Vec<(&'static str, Scalar)>,
    /// Each comes after those that it calls.
    definitions: Vec<String>,
}

impl Helpers {
    /// Defines a template's instance for a type, and gives its name.
    pub fn typed(&mut self, name: &'static str, scalar: Scalar) -> String {
        self.define(name, scalar);
        format!("l1_{name}_{scalar}")
    }

    /// The same, for a template that is the same for all types.
    pub fn untyped(&mut self, name: &'static str) -> String {
        self.define(name, Scalar::U8);
        format!("l1_{name}")
    }

    pub fn definitions(&self) -> impl Iterator<Item = &str> {
        self.definitions.iter().map(String::as_str)
    }

    fn define(&mut self, name: &'static str, scalar: Scalar) {
        if self.defined.contains(&(name, scalar)) {
            return;
        }
        self.defined.push((name, scalar));
        let (callees, template) = template(name, scalar);
        for callee in callees.split_whitespace() {
            let named = callee.rsplit_once('_').and_then(|(callee, ty)| Some((callee, Scalar::from_name(ty)?)));
            let (callee, scalar) = named.unwrap_or((callee, scalar));
            self.define(callee, scalar);
        }
        let words = words(scalar).into_iter();
        let definition =
            words.fold(template.trim_end().to_owned(), |text, (word, meaning)| text.replace(word, &meaning));
        if !self.definitions.contains(&definition) {
            self.definitions.push(definition);
        }
    }
}

/// The helpers that a template calls, and its text.
fn template(name: &str, scalar: Scalar) -> (&'static str, &'static str) {
    let suitable = TEMPLATES.split("\n@").skip(1).find_map(|template| {
        let (heading, text) = template.split_once('\n')?;
        let (subject, callees) = heading.split_once(':').unwrap_or((heading, ""));
        let (own_name, types) = subject.split_once(' ').unwrap_or((subject, ""));
        let suits = types.is_empty() || types.split_whitespace().any(|ty| ty == scalar.name());
        (own_name == name && suits).then_some((callees, text))
    });
    suitable.expect("every helper has a template")
}

fn words(scalar: Scalar) -> [(&'static str, String); 11] {
    let integer = |size, is_signed| c_type(Scalar::integer(size, is_signed)).to_owned();
    let suffix = match scalar {
        Scalar::F32 => "f",
        Scalar::I64 | Scalar::U64 => "ll",
        _ => "",
    };
    [
        ("$t", scalar.name().to_owned()),
        ("$T", c_type(scalar).to_owned()),
        ("$BITS", scalar.bits().to_string()),
        ("$SIGNED", integer(scalar.size(), true)),
        ("$UNSIGNED", integer(scalar.size(), false)),
        // An unsigned type that is not promoted to `int`.
        ("$WORD", integer(scalar.size().max(4), false)),
        ("$WIDE", integer(8, scalar.is_signed())),
        ("$SUFFIX", suffix.to_owned()),
        // From here on every float is a whole number.
        ("$WHOLE", if scalar == Scalar::F32 { "0x1p23f" } else { "0x1p52" }.to_owned()),
        ("$F32_FITS", fits(Scalar::F32, scalar)),
        ("$F64_FITS", fits(Scalar::F64, scalar)),
    ]
}

/// Tests whether C defines the conversion of `a` to an integer type. A cast's own check makes the same comparisons,
/// so the C compiler drops these.
fn fits(float: Scalar, integer: Scalar) -> String {
    let [below, above] = [integer.least() - 1, integer.greatest() + 1].map(|bound| float.nearest(bound as f64));
    let comparison = if float.to_float(below) == integer.least() as f64 { ">=" } else { ">" };
    format!("a {comparison} {} && a < {}", finite_float(float, below), finite_float(float, above))
}
