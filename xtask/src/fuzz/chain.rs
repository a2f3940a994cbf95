//! The compiler's stages and gates, as the fuzzer drives them in its own process.

use l1c::code::Code;
use l1c::emit::Sharing;
use l1c::l0::{self, Unit, verify};
use l1c::source::Source;
use l1c::{codegen, emit, format, l1, opt, syntax};

use super::isolate::Finding;

pub const REJECTED: &str = "the program is rejected";

pub fn lines(violations: impl IntoIterator<Item = impl ToString>) -> String {
    violations.into_iter().take(5).map(|violation| violation.to_string()).collect::<Vec<_>>().join("\n")
}

/// The verified unit of a source, or else why the source is rejected.
pub fn emitted(text: &str) -> Result<Result<Unit, String>, Finding> {
    let parsed = syntax::parse(Source::new("fuzz.l1", text));
    let checked = l1::check(&parsed).into_result();
    let sharing = if text.len().is_multiple_of(2) { Sharing::WhereverLegal } else { Sharing::WhereItPays };
    let unit = checked
        .and_then(|(program, _)| emit::emit_with(&parsed.sources, &program, sharing).map_err(|error| vec![error]));
    let violations = unit.as_ref().map_or(Vec::new(), verify::verify_unit);
    match violations.first() {
        Some(first) => Err(Finding::new(format!("emission breaks {:?}", first.invariant), lines(&violations))),
        None => Ok(unit.map_err(|errors| lines(errors.iter().map(|error| error.render(&parsed.sources, false))))),
    }
}

/// The unit of a source that ought to be accepted.
pub fn accepted(text: &str) -> Result<Unit, Finding> {
    emitted(text)?.map_err(|errors| Finding::new(REJECTED, errors))
}

/// Formatting an accepted source must keep its meaning, and formatting it again must change nothing.
pub fn check_formatting(text: &str) -> Result<(), Finding> {
    let read = |text: &str| {
        let parsed = syntax::parse(Source::new("fuzz.l1", text));
        Some((format::format(&parsed).ok()?, l1::check(&parsed).into_result().ok()?.0.to_string()))
    };
    let first = read(text).ok_or_else(|| Finding::new("the formatter refuses the program", ""))?;
    let is_stable = read(&first.0).is_some_and(|second| second == first);
    if is_stable { Ok(()) } else { Err(Finding::new("formatting changes the program, or changes it twice", first.0)) }
}

/// A copy of an emitted unit, with what those options add to it before the passes.
pub fn adapted(unit: &Unit, options: opt::Options) -> Result<Unit, Finding> {
    let mut unit = unit.clone();
    if options.recoverable {
        opt::reserve_undo_log(&mut unit).map_err(|error| Finding::new("no room for the log", error))?;
    }
    Ok(unit)
}

/// Takes a unit to machine code through every gate. `observe` sees each core after each pass.
pub fn compile(
    unit: &mut Unit,
    options: opt::Options,
    observe: &mut dyn FnMut(usize, &'static str, &l0::Core),
) -> Result<Code, Finding> {
    optimise(unit, options, observe)?;
    codegen::compile(unit, options.level, options.verify_each).map_err(|why| Finding::new("the back end fails", why))
}

/// The same, as far as canonical L0.
pub fn optimise(
    unit: &mut Unit,
    options: opt::Options,
    observe: &mut dyn FnMut(usize, &'static str, &l0::Core),
) -> Result<(), Finding> {
    for (index, core) in unit.cores.iter_mut().enumerate() {
        opt::run(core, &unit.interface, index, options, &mut |pass, core| observe(index, pass, core))
            .map_err(|defect| Finding::new(format!("`{}` breaks the IR", defect.pass), lines(defect.violations)))?;
        let violations = verify::verify(core, &unit.interface, index);
        if !violations.is_empty() {
            return Err(Finding::new("the passes break the IR", lines(violations)));
        }
    }
    Ok(())
}

/// The options as a command line has them.
pub fn flags(options: opt::Options) -> String {
    let switches = [
        (options.recoverable, " --recoverable"),
        (options.scalar_only, " --no-vectorise"),
        (options.eager, ", eager"),
        (options.keeps_calls, ", with calls"),
    ];
    let switches: String = switches.into_iter().filter_map(|(is_on, text)| is_on.then_some(text)).collect();
    format!("-{:?} --target-cpu {}{switches}", options.level, options.cpu.name())
}
