//! The functions of C's math library, which an `extern fn` of the same name must match.

use crate::scalar::Scalar::{self, F32, F64, I32, I64};

/// The `double` forms, by their parameters and result. Each has a `float` form whose name ends in `f`.
const FUNCTIONS: [(&str, &[Scalar], Scalar); 7] = [
    (
        "acos acosh asin asinh atan atanh cbrt ceil cos cosh erf erfc exp exp10 exp2 expm1 fabs floor lgamma log log10 \
         log1p log2 logb nearbyint rint round sin sinh sqrt tan tanh tgamma trunc",
        &[F64],
        F64,
    ),
    ("atan2 copysign fdim fmax fmin fmod hypot nextafter pow remainder", &[F64, F64], F64),
    ("fma", &[F64, F64, F64], F64),
    ("ldexp scalbn", &[F64, I32], F64),
    ("scalbln", &[F64, I64], F64),
    ("ilogb", &[F64], I32),
    ("llrint llround lrint lround", &[F64], I64),
];

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct MathFunction {
    pub name: String,
    pub parameters: Vec<Scalar>,
    pub result: Scalar,
}

/// The `double` and `float` forms of the function, if the name is that of either.
pub fn forms(name: &str) -> Option<[MathFunction; 2]> {
    FUNCTIONS.iter().find_map(|&(names, parameters, result)| {
        let stem = names.split(' ').find(|stem| matches!(name.strip_prefix(stem), Some("" | "f")))?;
        Some([("", F64), ("f", F32)].map(|(suffix, float)| {
            let narrowed = |scalar| if scalar == F64 { float } else { scalar };
            let parameters = parameters.iter().copied().map(narrowed).collect();
            MathFunction { name: format!("{stem}{suffix}"), parameters, result: narrowed(result) }
        }))
    })
}

/// Whether the math library has a function of that name, and it keeps no state. `lgamma` sets a global sign.
pub fn is_stateless(name: &str) -> bool {
    forms(name).is_some_and(|[double, _]| double.name != "lgamma")
}

impl std::fmt::Display for MathFunction {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        let parameters: Vec<_> =
            ["x", "y", "z"].iter().zip(&self.parameters).map(|(x, ty)| format!("{x}: {ty}")).collect();
        write!(f, "extern fn {}({}) -> {}", self.name, parameters.join(", "), self.result)
    }
}
