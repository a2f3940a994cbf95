//! What the editor shows of the names that no file declares.

use crate::scalar::Scalar;

pub struct BuiltIn {
    /// It begins with the name.
    pub signature: &'static str,
    pub summary: &'static str,
}

impl BuiltIn {
    pub fn name(&self) -> &'static str {
        self.signature.split('(').next().unwrap_or_default()
    }
}

const fn built_in(signature: &'static str, summary: &'static str) -> BuiltIn {
    BuiltIn { signature, summary }
}

pub const FUNCTIONS: &[BuiltIn] = &[
    built_in("abs(x: T) -> T", "The magnitude. The least integer faults (`overflow`)."),
    built_in(
        "assert(condition: bool, message)",
        "Faults (`assert`) unless the condition holds. The message is optional.",
    ),
    built_in("ceil(x: F) -> F", "The least whole float that is not below `x`."),
    built_in("clamp(x: T, low: T, high: T) -> T", "`min(max(x, low), high)`"),
    built_in("emit(record)", "Writes a record to an output or a channel; in a test, to an input."),
    built_in("floor(x: F) -> F", "The greatest whole float that is not above `x`."),
    built_in("forward(actor, message)", "Sends a message to an actor that runs later in this step."),
    built_in("from_bits(bits: U) -> F", "The float with the bits of a `u32` or `u64`."),
    built_in("hash(x: T) -> u64", "A well-mixed hash of any value without a float, the same on every target."),
    built_in("is_finite(x: F) -> bool", "Whether `x` is neither infinite nor NaN."),
    built_in("is_nan(x: F) -> bool", "Whether `x` is NaN."),
    built_in("leading_zeros(x: I) -> I", "The zero bits above the highest one bit."),
    built_in(
        "len(x)",
        "The length of an array, the capacity of a text, or the number of an enum's members. It is constant.",
    ),
    built_in("max(a: T, b: T) -> T", "The greater, or NaN if either is."),
    built_in("min(a: T, b: T) -> T", "The lesser, or NaN if either is."),
    built_in("popcount(x: I) -> I", "The number of one bits."),
    built_in("read(actor.window.field)", "Makes `field` a short name for that field of a window."),
    built_in("rotl(x: I, count: J) -> I", "`x` rotated left, by the count modulo its width."),
    built_in("rotr(x: I, count: J) -> I", "`x` rotated right, by the count modulo its width."),
    built_in("round(x: F) -> F", "The nearest whole float. A half goes away from zero."),
    built_in("sqrt(x: F) -> F", "The square root."),
    built_in("step() -> u64", "The number of steps that the core has completed."),
    built_in("to_bits(x: F) -> U", "The bits of a float, as `u32` or `u64`."),
    built_in("trailing_zeros(x: I) -> I", "The zero bits below the lowest one bit."),
];

pub const TEST_FUNCTIONS: &[BuiltIn] = &[
    built_in("expect(record)", "Takes an output's oldest record, and fails the test if there is none or it differs."),
    built_in("finish()", "Ends the inputs, and runs `finally`."),
    built_in("pending(output) -> u64", "The number of an output's records that `expect` has not taken."),
];

pub fn function(name: &str) -> Option<&'static BuiltIn> {
    FUNCTIONS.iter().chain(TEST_FUNCTIONS).find(|function| function.name() == name)
}

pub fn types() -> impl Iterator<Item = &'static str> {
    Scalar::ALL.map(Scalar::name).into_iter().chain(["time", "duration", "text"])
}
