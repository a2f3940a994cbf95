//! Reads the sections of one core.

use std::sync::Arc;

use index_vec::{IndexVec, index_vec};

use super::context::{Context, intern};
use super::cursor::{Cursor, Names, Result, take_until};
use super::spelling::{self, REGION_KINDS, ROLES};
use super::{body, origins};
use crate::interface::Interface;
use crate::l0::{Checkpoint, Core, Function, FunctionId, Home, OriginData, Origins, Region, RegionId};
use crate::l0::{RegionKind, Role, Routine, RoutineKind, ScopeId, ScopeKind};
use crate::scalar::Scalar;
use crate::source::Position;
use crate::target::Cpu;

pub const REGIONS_HEADING: &str = "=== Regions ===";

/// A region as its line gives it.
pub struct RegionLine {
    pub name: Arc<str>,
    pub size: u32,
    pub kind: RegionKind,
    /// The types in a stream's record, which only the plain form gives.
    pub fields: Vec<Scalar>,
    pub home: Option<Home>,
}

/// Reads a core from its first heading on. `housing` gives the home of each region.
pub fn core<'a>(
    mut lines: &[Cursor<'a>],
    interface: &'a Interface,
    mut housing: impl FnMut(&RegionLine, &Cursor) -> Result<Home>,
) -> Result<Core> {
    let mut context =
        Context { regions: Names::new("region"), functions: Names::new("function"), externs: Names::new("extern") };
    let mut regions = IndexVec::new();
    for mut line in section(&mut lines, REGIONS_HEADING)?.unwrap_or_default().iter().copied() {
        let region = region(&mut line, &mut context.regions)?;
        let home = housing(&region, &line)?;
        regions.push(Region { name: region.name, size: region.size, kind: region.kind, home });
    }
    let mut origins = match section(&mut lines, origins::HEADING)? {
        Some(lines) => origins::read(lines, &context.regions)?,
        None => bare_origins(),
    };
    let mut bodies = Vec::new();
    while let Some(&(mut heading)) = lines.split_off_first() {
        let function = function_heading(&mut heading, &mut context.functions, &mut origins)?;
        bodies.push((function, heading, take_until(&mut lines, is_heading)));
    }
    if let Some((_, heading, _)) = bodies.first() {
        interface.externs.iter().try_for_each(|callee| context.externs.declare(&callee.declaration.name, heading))?;
    }
    let read_body = |(function, heading, lines)| body::read(function, heading, lines, &context, &mut origins);
    let functions: IndexVec<_, _> = bodies.into_iter().map(read_body).collect::<Result<_>>()?;
    let checkpoint = match functions.first().map(|function| function.role) {
        None | Some(Role::Graph) => Checkpoint::Emitted,
        Some(Role::Setup | Role::Step | Role::Finally) => Checkpoint::Split,
        Some(_) => Checkpoint::Canonical,
    };
    Ok(Core { checkpoint, regions, functions, origins, assumptions: Vec::new() })
}

pub fn is_heading(line: Cursor) -> bool {
    line.sees("===")
}

fn section<'l, 'a>(lines: &mut &'l [Cursor<'a>], heading: &str) -> Result<Option<&'l [Cursor<'a>]>> {
    let Some((&(mut first), rest)) = lines.split_first() else { return Ok(None) };
    if !first.eat(heading) {
        return Ok(None);
    }
    first.finish()?;
    *lines = rest;
    Ok(Some(take_until(lines, is_heading)))
}

fn bare_origins() -> Origins {
    let place = OriginData::plain(Position { line: 1, column: 1, ..Position::default() });
    let mut origins = Origins { places: index_vec![place], ..Origins::default() };
    origins.add_scope(ScopeKind::Core, Vec::new());
    origins
}

/// The plain form gives only a routine's name.
fn bare_scope(name: String, origins: &mut Origins) -> ScopeId {
    let position = Position { line: 1, column: 1, ..Position::default() };
    let routine = Routine { name, kind: RoutineKind::Function, position, fingerprint: 0, is_standard: false };
    let routine = origins.routines.push(routine);
    origins.add_scope(ScopeKind::Routine(routine), Vec::new())
}

fn region<'a>(line: &mut Cursor<'a>, names: &mut Names<'a, RegionId>) -> Result<RegionLine> {
    line.expect("region")?;
    let name = line.name()?;
    names.declare(name.spelled, line)?;
    line.expect(":")?;
    let size = line.number()?;
    line.expect("bytes,")?;
    let mode = line.word("`ro` or `rw`", Some)?;
    line.expect(",")?;
    let kind = line.one_of("a kind of region", &REGION_KINDS)?;
    if mode != spelling::access_mode(kind) {
        return line.error(format!("a {} region is `{}`", REGION_KINDS.word(kind), spelling::access_mode(kind)));
    }
    let fields = if line.eat("(") { scalars(line)? } else { Vec::new() };
    let home = if line.eat(",") { Some(home(line)?) } else { None };
    line.finish()?;
    Ok(RegionLine { name: name.meant.into(), size, kind, fields, home })
}

/// A list of types, after its `(`.
pub fn scalars(line: &mut Cursor) -> Result<Vec<Scalar>> {
    line.list(")", |line| line.word("a type", Scalar::from_name))
}

fn home(line: &mut Cursor) -> Result<Home> {
    line.expect("at")?;
    let start = *line;
    Ok(match line.word("a home", Some)? {
        "state" => Home::State(line.number()?),
        "frame" => Home::Frame(line.number()?),
        "stream" => Home::Stream(line.id()?),
        "io" => Home::Io,
        "data" => Home::Data(line.word("pairs of hexadecimal digits", |digits| {
            let byte = |at| u8::from_str_radix(digits.get(at..at + 2)?, 16).ok();
            (0..digits.len()).step_by(2).map(byte).collect()
        })?),
        _ => return start.expected("`state`, `frame`, `data`, `stream` or `io`"),
    })
}

fn function_heading<'a>(
    line: &mut Cursor<'a>,
    names: &mut Names<'a, FunctionId>,
    origins: &mut Origins,
) -> Result<Function> {
    line.expect("=== Blocks")?;
    let mut function = Function::new(Role::Graph);
    let mut spelled = ROLES.word(Role::Graph);
    if line.eat(":") {
        let (is_helper, is_routine, start) = (line.eat("helper"), line.eat("routine"), *line);
        let name = line.name()?;
        spelled = name.spelled;
        let role = match () {
            _ if is_helper => Some(Role::Helper(intern(&name.meant))),
            _ if is_routine && line.eat("in") => Some(Role::Routine(line.id()?)),
            _ if is_routine => Some(Role::Routine(bare_scope(name.meant.to_string(), origins))),
            _ => ROLES.value(&name.meant),
        };
        function.role = role.map_or_else(|| start.expected("a function's role"), Ok)?;
    }
    if line.eat(",") {
        let cpu = Cpu::ALL.into_iter().find(|cpu| line.eat(cpu.name()));
        function.cpu = cpu.map_or_else(|| line.expected("a processor level"), Ok)?;
    }
    names.declare(spelled, line)?;
    line.expect("===")?;
    line.finish()?;
    Ok(function)
}
