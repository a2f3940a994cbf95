//! The `Origins` section of the full form: routines, scopes with their variables, and places.

use std::fmt::{self, Formatter};

use super::context::address;
use super::cursor::{Cursor, Names, Result};
use super::spelling::{Words, json};
use crate::interface::FaultSiteId;
use crate::l0::{Address, OriginData, Origins, RegionId, Routine, RoutineKind, ScopeKind};
use crate::l0::{Storage, Variable, VariableKind};
use crate::source::Position;

pub const HEADING: &str = "=== Origins ===";

const ROUTINE_KINDS: Words<RoutineKind> =
    Words(&[(RoutineKind::Handler, "handler"), (RoutineKind::Leaf, "leaf"), (RoutineKind::Function, "fn")]);
const VARIABLE_KINDS: Words<VariableKind> =
    Words(&[(VariableKind::Parameter, "parameter"), (VariableKind::Local, "local"), (VariableKind::Outer, "outer")]);

fn position(position: Position) -> impl fmt::Display {
    fmt::from_fn(move |f| {
        if !position.file.is_main() {
            write!(f, "{}:", position.file.index())?;
        }
        write!(f, "{}:{}", position.line, position.column)
    })
}

pub fn write<A: fmt::Display>(f: &mut Formatter, origins: &Origins, spelled: impl Fn(Address) -> A) -> fmt::Result {
    writeln!(f, "{HEADING}")?;
    for (id, routine) in origins.routines.iter_enumerated() {
        let (kind, name, at) = (ROUTINE_KINDS.word(routine.kind), json(&routine.name), position(routine.position));
        let library = if routine.is_standard { " standard" } else { "" };
        writeln!(f, "  routine {} {kind} {name} at {at} fingerprint {}{library}", id.index(), routine.fingerprint)?;
    }
    for (id, scope) in origins.scopes.iter_enumerated() {
        write!(f, "  scope {}", id.index())?;
        if let Some(parent) = scope.parent() {
            write!(f, " in {}", parent.index())?;
        }
        match scope.kind {
            ScopeKind::Expansion { routine, call, .. } => {
                write!(f, " expands {} at {}", routine.index(), position(call))?
            }
            ScopeKind::Routine(routine) => write!(f, " runs {}", routine.index())?,
            ScopeKind::Core | ScopeKind::Block { .. } => {}
        }
        writeln!(f)?;
        for Variable { name, kind, line, storage } in &scope.variables {
            write!(f, "    {} {} line {line} ", VARIABLE_KINDS.word(*kind), json(name))?;
            match storage {
                Storage::Memory(ty, at) => writeln!(f, "memory {} {}", spelled(*at), json(ty))?,
                Storage::Displaced { shape, base, distance } => {
                    writeln!(f, "displaced {} by {} {}", spelled(*base), spelled(*distance), json(shape))?;
                }
                Storage::Constant(ty, bits) => writeln!(f, "constant {bits} {}", json(ty))?,
                Storage::Actor(actor, at) => writeln!(f, "actor {actor} {}", spelled(*at))?,
                Storage::Record(stream) => writeln!(f, "record {}", stream.index())?,
            }
        }
    }
    for (id, place) in origins.places.iter_enumerated() {
        let (at, scope) = (position(place.position), place.scope.index());
        write!(f, "  origin {} at {at} in {scope} site {}", id.index(), place.site)?;
        if place.fault_site != FaultSiteId::PLAIN {
            write!(f, " fault_site {}", place.fault_site.index())?;
        }
        writeln!(f)?;
    }
    origins.record.map_or(Ok(()), |cell| writeln!(f, "  record {}", spelled(cell)))
}

pub fn read(lines: &[Cursor], regions: &Names<RegionId>) -> Result<Origins> {
    let mut origins = Origins::default();
    for mut line in lines.iter().copied() {
        let line = &mut line;
        if line.eat("routine") {
            expect_number(line, origins.routines.len())?;
            origins.routines.push(read_routine(line)?);
        } else if line.eat("scope") {
            expect_number(line, origins.scopes.len())?;
            origins.add_scope(read_scope_kind(line)?, Vec::new());
        } else if line.eat("origin") {
            expect_number(line, origins.places.len())?;
            origins.places.push(read_place(line)?);
        } else if line.eat("record") {
            origins.record = Some(address(line, regions)?);
        } else {
            let variable = read_variable(line, regions)?;
            let Some(scope) = origins.scopes.last_mut() else { return line.error("a variable follows its scope") };
            scope.variables.push(variable);
        }
        line.finish()?;
    }
    Ok(origins)
}

fn expect_number(line: &mut Cursor, next: usize) -> Result<()> {
    if line.number::<usize>()? == next { Ok(()) } else { line.error(format!("expected number {next} here")) }
}

fn read_routine(line: &mut Cursor) -> Result<Routine> {
    let (kind, name) = (line.one_of("a kind of routine", &ROUTINE_KINDS)?, line.json()?);
    let position = line.expect("at").and_then(|()| line.position())?;
    let fingerprint = line.expect("fingerprint").and_then(|()| line.number())?;
    Ok(Routine { name, kind, position, fingerprint, is_standard: line.eat("standard") })
}

fn read_scope_kind(line: &mut Cursor) -> Result<ScopeKind> {
    if !line.eat("in") {
        return Ok(ScopeKind::Core);
    }
    let parent = line.id()?;
    if line.eat("runs") {
        return Ok(ScopeKind::Routine(line.id()?));
    }
    if !line.eat("expands") {
        return Ok(ScopeKind::Block { parent });
    }
    let routine = line.id()?;
    line.expect("at")?;
    Ok(ScopeKind::Expansion { parent, routine, call: line.position()? })
}

fn read_place(line: &mut Cursor) -> Result<OriginData> {
    let position = line.expect("at").and_then(|()| line.position())?;
    let scope = line.expect("in").and_then(|()| line.id())?;
    let site = line.expect("site").and_then(|()| line.number())?;
    let fault_site = if line.eat("fault_site") { line.id()? } else { FaultSiteId::PLAIN };
    Ok(OriginData { position, scope, site, fault_site })
}

fn read_variable(line: &mut Cursor, regions: &Names<RegionId>) -> Result<Variable> {
    let (kind, name) = (line.one_of("a routine, scope, variable or origin", &VARIABLE_KINDS)?, line.json()?);
    let declared = line.expect("line").and_then(|()| line.number())?;
    let storage = if line.eat("memory") {
        let at = address(line, regions)?;
        Storage::Memory(line.json()?, at)
    } else if line.eat("displaced") {
        let base = address(line, regions)?;
        let distance = line.expect("by").and_then(|()| address(line, regions))?;
        Storage::Displaced { shape: line.json()?, base, distance }
    } else if line.eat("constant") {
        let bits = line.number()?;
        Storage::Constant(line.json()?, bits)
    } else if line.eat("actor") {
        Storage::Actor(line.number()?, address(line, regions)?)
    } else if line.eat("record") {
        Storage::Record(line.id()?)
    } else {
        return line.expected("`memory`, `displaced`, `constant`, `actor` or `record`");
    };
    Ok(Variable { name, kind, line: declared, storage })
}
