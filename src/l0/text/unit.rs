//! The portable unit: a version, the source's provenance, the interface, each core in full, and a checksum.

use std::fmt::{self, Formatter};

use serde::{Deserialize, Serialize};

use super::cursor::{self, Cursor, Result, excerpt, take_until};

use super::spelling::json;
use super::{Error, Printer, migrate, read};
use crate::interface::Interface;
use crate::l0::{Checkpoint, RegionKind, Unit};

const MAGIC: &str = "l0 unit";
const VERSION: u32 = 3;
const CORE_HEADING: &str = "=== Core ===";
const END: &str = "=== End ===";

/// The source that a unit was emitted from, and by what.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Provenance {
    pub path: String,
    /// What a relative `path` starts from.
    pub folder: String,
    /// Of the source's text, in hexadecimal.
    pub hash: String,
    /// The derivation key of the unit itself, in hexadecimal.
    pub key: String,
    /// The version of the compiler that emitted it.
    pub compiler: String,
}

pub fn write_unit(unit: &Unit, provenance: &Provenance) -> String {
    let text = fmt::from_fn(|f| write_contents(f, unit, provenance)).to_string();
    let checksum = checksum(&cursor::lines(&text));
    text + END + " " + &checksum + "\n"
}

fn write_contents(f: &mut Formatter, unit: &Unit, provenance: &Provenance) -> fmt::Result {
    let Interface { files, enums, structs, streams, params, externs, cores, fault_sites } = &unit.interface;
    writeln!(f, "{MAGIC} {VERSION}\nsource {}", json(provenance))?;
    files.iter().try_for_each(|item| writeln!(f, "file {}", json(item)))?;
    enums.iter().try_for_each(|item| writeln!(f, "enum {}", json(item)))?;
    structs.iter().try_for_each(|item| writeln!(f, "struct {}", json(item)))?;
    streams.iter().try_for_each(|item| writeln!(f, "stream {}", json(item)))?;
    params.iter().try_for_each(|item| writeln!(f, "param {}", json(item)))?;
    externs.iter().try_for_each(|item| writeln!(f, "extern {}", json(item)))?;
    cores.iter().try_for_each(|item| writeln!(f, "core {}", json(item)))?;
    fault_sites.iter().try_for_each(|item| writeln!(f, "fault_site {}", json(item)))?;
    unit.cores.iter().try_for_each(|core| write!(f, "{CORE_HEADING}\n{}", Printer::full(core, &unit.interface)))
}

/// Line ends, indentation and blank lines do not count, since editors and version control change them.
fn checksum(lines: &[Cursor]) -> String {
    let mut hasher = blake3::Hasher::new();
    for line in lines {
        hasher.update(line.rest().as_bytes()).update(b"\n");
    }
    hasher.finalize().to_hex()[..16].to_owned()
}

/// Reads a unit, which is untrusted until [`verify_unit`](crate::l0::verify::verify_unit) has passed it.
pub fn read_unit(text: &str) -> Result<(Unit, Provenance)> {
    let lines = cursor::lines(text);
    let version = read_version(lines.first().copied())?;
    let (&(mut end), contents) = lines.split_last().expect("the version has a line");
    if !end.eat(END) {
        return end.error(format!("the unit is cut short: its last line is not `{END}`"));
    }
    // Version 3 only adds routines.
    let unit = if version > 1 {
        read_contents(contents)?
    } else {
        let upgraded = migrate::from_version_1(contents)?;
        read_contents(&upgraded.iter().map(|(line, text)| Cursor::new(*line, text)).collect::<Vec<_>>())?
    };
    if !end.is_done() && end.rest() != checksum(contents) {
        return end.error("the unit is damaged: its checksum does not match (remove it if you edited the unit)");
    }
    Ok(unit)
}

/// Reads all but the last line.
fn read_contents(lines: &[Cursor]) -> Result<(Unit, Provenance)> {
    let mut rest = &lines[1..];
    let (interface, provenance) = read_interface(take_until(&mut rest, read::is_heading))?;
    let Some(provenance) = provenance else { return lines[0].error("the unit has no `source` line") };
    if provenance.path.is_empty() || provenance.path.contains('\0') || provenance.folder.contains('\0') {
        return lines[1].error("the source's path is not one that a file can have");
    }
    let mut cores = Vec::new();
    while let Some(&(mut heading)) = rest.split_off_first() {
        heading.expect(CORE_HEADING)?;
        heading.finish()?;
        let core = read::core(take_until(&mut rest, |line| line.sees(CORE_HEADING)), &interface, |region, line| {
            region.home.clone().map_or_else(|| line.expected("the region's home"), Ok)
        })?;
        // Build options add control regions, such as a profile's counters, and passes trust what they find in them.
        let control_regions = core.regions.iter().filter(|region| region.kind == RegionKind::Control).count();
        if core.checkpoint != Checkpoint::Emitted || control_regions > 1 {
            return heading.error("a unit holds each core as it was emitted: a graph, and one control region");
        }
        cores.push(core);
    }
    Ok((Unit { interface, cores }, provenance))
}

fn read_version(first: Option<Cursor>) -> Result<u32> {
    let Some(mut line) = first else { return Err(Error { line: 1, message: "the file is empty".into() }) };
    if !line.eat(MAGIC) {
        return line.error(format!("this is not a unit, which begins with `{MAGIC} {VERSION}`"));
    }
    let known = (1..=VERSION).find(|version| version.to_string() == line.rest());
    let message =
        || format!("the unit is of version `{}`, and this compiler reads 1 to {VERSION}", excerpt(line.rest()));
    known.map_or_else(|| line.error(message()), Ok)
}

fn read_interface(lines: &[Cursor]) -> Result<(Interface, Option<Provenance>)> {
    let (mut interface, mut provenance) = (Interface::default(), None);
    for &start in lines {
        let mut line = start;
        match line.word("a declaration", Some)? {
            "source" => provenance = Some(line.json()?),
            "enum" => _ = interface.enums.push(line.json()?),
            "file" => _ = interface.files.push(line.json()?),
            "struct" => _ = interface.structs.push(line.json()?),
            "fault_site" => interface.fault_sites.push(line.json()?),
            "stream" => _ = interface.streams.push(line.json()?),
            "param" => interface.params.push(line.json()?),
            "extern" => _ = interface.externs.push(line.json()?),
            "core" => interface.cores.push(line.json()?),
            _ => {
                return start.expected(
                    "`source`, `file`, `enum`, `struct`, `stream`, `param`, `extern`, `core` or `fault_site`",
                );
            }
        }
        line.finish()?;
    }
    Ok((interface, provenance))
}
