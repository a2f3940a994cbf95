//! Valid L1 programs, and input for them, from a seed. The debugger's tests mount this module too.
//!
//! Every statement has a line of its own and every operation its brackets, which is what the shrinker cuts along.

/// Appends a line whose parts may draw on the generator.
macro_rules! say {
    ($generator:expr, $($format:tt)*) => {{
        let line = format!($($format)*);
        $generator.line(&line)
    }};
}

mod arrays;
mod expression;
mod idioms;
mod input;
mod kernel;
mod loops;
mod monitor;
mod scans;
mod schedule;
mod statement;

use fastrand::Rng;
#[allow(unused_imports, reason = "the debugger's tests use it")]
pub use input::records;
pub use input::{WORDS, boundary, inputs, params, variant};
use l1c::scalar::Scalar;

/// The most `extern fn`s that a program declares.
pub const MAX_EXTERNS: usize = 2;

/// A kind of program.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Family {
    /// Any construct, in any order.
    #[default]
    Mixed,
    /// Shapes that vectorise across steps.
    Kernel,
    /// Shapes that vectorise within a step.
    Loops,
    Monitor,
}

pub fn program(family: Family, seed: u64, with_externs: bool) -> String {
    let mut rng = Rng::with_seed(seed);
    let risks = if matches!(family, Family::Mixed | Family::Kernel) { [0, 2, 5, 15] } else { [0, 0, 1, 4] };
    let risk = risks[rng.usize(..4)];
    let mut generator = Generator { seed, rng, risk, family, iterations: 1, ..Generator::default() };
    generator.shared_items(with_externs && family == Family::Mixed);
    match family {
        Family::Mixed => generator.cores(),
        Family::Kernel | Family::Loops => generator.kernel(),
        Family::Monitor => generator.monitor(),
    }
    generator.text + &generator.late_items
}

#[derive(Clone, Copy, PartialEq, Eq)]
enum Type {
    Scalar(Scalar),
    /// The one enum, which has this many members.
    Enum(u32),
}

const BOOL: Type = Type::Scalar(Scalar::Bool);

fn is_number(scalar: Scalar) -> bool {
    scalar != Scalar::Bool
}

impl std::fmt::Display for Type {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        match self {
            Type::Scalar(scalar) => scalar.fmt(f),
            Type::Enum(_) => f.write_str("Kind"),
        }
    }
}

/// Anything that an expression can name.
#[derive(Clone)]
struct Variable {
    path: String,
    ty: Type,
    lengths: Vec<u32>,
    is_writable: bool,
}

impl Variable {
    fn read_only(path: String, ty: Type) -> Variable {
        Variable { path, ty, lengths: Vec::new(), is_writable: false }
    }

    /// As seen from outside: `prefix.path`.
    fn through(&self, prefix: &str) -> Variable {
        Variable { path: format!("{prefix}.{}", self.path), is_writable: false, ..self.clone() }
    }

    fn declaration(&self) -> String {
        let ty = self.lengths.iter().rfold(self.ty.to_string(), |inner, length| format!("[{inner}; {length}]"));
        format!("{}: {ty}", self.path)
    }
}

/// A function, message or stream.
#[derive(Clone)]
struct Signature {
    name: String,
    fields: Vec<Variable>,
    result: Option<Type>,
}

impl std::fmt::Display for Signature {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        write!(f, "{}({})", self.name, self.fields.iter().map(Variable::declaration).collect::<Vec<_>>().join(", "))?;
        self.result.map_or(Ok(()), |result| write!(f, " -> {result}"))
    }
}

/// What a leaf or handler can do to the world.
#[derive(Clone)]
enum Effect {
    Forward(String, Signature),
    Emit(Signature),
    EmitValue(Type),
}

#[derive(Default)]
struct Generator {
    seed: u64,
    rng: Rng,
    text: String,
    /// Items that were thought of in the middle of another.
    late_items: String,
    depth: usize,
    names: u32,
    family: Family,
    /// The percentage of operations that are not kept from faulting.
    risk: u32,
    /// The few types that this program uses most, so that values meet.
    palette: Vec<Type>,
    scope: Vec<Variable>,
    functions: Vec<Signature>,
    effects: Vec<Effect>,
    /// Of the `fn` that is being written.
    result: Option<Type>,
    /// How often the loops around the current statement run it.
    iterations: u32,
    is_in_loop: bool,
}

impl Generator {
    fn line(&mut self, line: &str) {
        self.depth -= usize::from(line.starts_with('}'));
        self.text += &format!("{}{line}\n", "    ".repeat(self.depth));
        self.depth += usize::from(line.ends_with('{'));
    }

    fn name(&mut self, stem: &str) -> String {
        self.names += 1;
        format!("{stem}{}", self.names)
    }

    fn chance(&mut self, percent: u32) -> bool {
        self.rng.u32(..100) < percent
    }

    fn dares(&mut self) -> bool {
        self.chance(self.risk)
    }

    fn pick<T: Clone>(&mut self, choices: &[T]) -> T {
        choices[self.rng.usize(..choices.len())].clone()
    }

    fn several<T>(&mut self, count: std::ops::RangeInclusive<u32>, mut make: impl FnMut(&mut Self) -> T) -> Vec<T> {
        (0..self.rng.u32(count)).map(|_| make(self)).collect()
    }

    fn any_type(&mut self) -> Type {
        if self.chance(92) { self.pick(&self.palette.clone()) } else { Type::Scalar(self.pick(&Scalar::ALL)) }
    }

    /// A type that passes the test, from the palette if that has one.
    fn scalar_that(&mut self, fits: fn(Scalar) -> bool) -> Scalar {
        loop {
            match self.any_type() {
                Type::Scalar(scalar) if fits(scalar) => return scalar,
                _ => {}
            }
        }
    }

    fn signature(&mut self, stem: &str, fields: std::ops::RangeInclusive<u32>) -> Signature {
        let fields = self.several(fields, |this| Variable::read_only(this.name("x"), this.any_type()));
        Signature { name: self.name(stem), fields, result: None }
    }

    /// A writable scalar or, by this chance, array.
    fn variable(&mut self, stem: &str, array_chance: u32) -> Variable {
        let lengths = match self.chance(array_chance) {
            false => Vec::new(),
            true if self.chance(75) => vec![self.pick(&[1, 2, 3, 4, 5, 8, 16, 17, 64, 256, 300])],
            true => self.several(2..=3, |this| this.rng.u32(1..5)),
        };
        Variable { path: self.name(stem), ty: self.any_type(), lengths, is_writable: true }
    }

    /// An initial value whose scalars come from `scalar`.
    fn initial(&mut self, lengths: &[u32], scalar: &impl Fn(&mut Self) -> String) -> String {
        match *lengths {
            [] => scalar(self),
            [length, ref inner @ ..] if length > 17 || self.chance(40) => {
                format!("[{}; {length}]", self.initial(inner, scalar))
            }
            [length, ref inner @ ..] => {
                format!("[{}]", self.several(length..=length, |this| this.initial(inner, scalar)).join(", "))
            }
        }
    }

    fn shared_items(&mut self, with_externs: bool) {
        use Scalar::*;
        let wide = [U32, U64, I32, I64, F32, F64];
        let is_kernel = matches!(self.family, Family::Kernel | Family::Loops);
        let common = if is_kernel && self.chance(75) { &wide[..] } else { &Scalar::ALL };
        self.palette = self.several(1..=3, |this| Type::Scalar(this.pick(common)));
        if self.chance(if is_kernel {
            10
        } else if self.family == Family::Monitor {
            70
        } else {
            30
        }) {
            let count = self.pick(&[1, 2, 3, 4, 5, 5, 256]);
            let ty = Type::Enum(count);
            say!(
                self,
                "enum {ty} {{ {} }}",
                (0..count).map(|member| format!("M{member}")).collect::<Vec<_>>().join(", ")
            );
            self.palette.push(ty);
        }
        self.several(0..=2, |this| {
            let param = Variable::read_only(this.name("p"), this.any_type());
            say!(this, "param {} = {}", param.declaration(), this.literal(param.ty));
            this.scope.push(param);
        });
        self.several(0..=2, |this| this.constant(50));
        if with_externs && self.chance(20) {
            self.several(1..=MAX_EXTERNS as u32, |this| {
                let result = this.chance(70).then(|| Type::Scalar(this.scalar_that(|_| true)));
                let function = Signature { result, ..this.signature("c_", 0..=6) };
                say!(this, "extern fn {function}");
                this.functions.push(function);
            });
        }
        self.several(0..=if self.family == Family::Mixed { 2 } else { 1 }, Self::function);
    }

    fn constant(&mut self, array_chance: u32) {
        let constant = Variable { is_writable: false, ..self.variable("C", array_chance) };
        let value = self.initial(&constant.lengths, &|this| this.literal(constant.ty));
        say!(self, "const {} = {value}", constant.declaration());
        self.scope.push(constant);
    }

    fn function(&mut self) {
        let result = self.any_type();
        let function = Signature { result: Some(result), ..self.signature("f", 0..=3) };
        self.result = function.result;
        self.block(&format!("fn {function}"), &function.fields, |this| {
            this.statements(if this.family == Family::Mixed { 0..=2 } else { 0..=1 });
            say!(this, "return {}", this.operand(result, 2));
        });
        self.result = None;
        self.functions.push(function);
    }

    /// `head { … }`, within which `names` are visible.
    fn block(&mut self, head: &str, names: &[Variable], body: impl FnOnce(&mut Self)) {
        say!(self, "{head} {{");
        self.scoped(names, body);
        self.line("}");
    }

    fn scoped(&mut self, names: &[Variable], body: impl FnOnce(&mut Self)) {
        let outer = self.scope.len();
        self.scope.extend_from_slice(names);
        body(self);
        self.scope.truncate(outer);
    }
}
