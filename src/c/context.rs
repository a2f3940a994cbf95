//! What the functions of one core share as they are translated.

use rustc_hash::FxHashMap;

use super::constants::{self, Elements};
use super::expression::CType;
use super::faults::Faults;
use super::helpers::Helpers;
use super::members::{Members, Tree};
use super::names::Names;
use crate::header::c_type;
use crate::interface::{CNames, CoreNames, Interface, Prefix, StreamId};
use crate::l0::{self, Function, FunctionId, RegionId, Role, Terminator, Unit};
use crate::scalar::Scalar;

/// What all cores share.
pub struct File<'a> {
    pub prefix: &'a Prefix,
    pub header: CNames,
    pub names: Names,
    pub helpers: Helpers,
    pub favours_size: bool,
}

#[derive(Clone, Copy, PartialEq)]
pub enum Returns {
    Nothing,
    Status,
    Scalar(Scalar),
}

/// A function's head. It takes the state before its parameters.
#[derive(Clone)]
pub struct Signature {
    pub id: FunctionId,
    pub name: String,
    pub parameters: Vec<CType>,
    pub returns: Returns,
}

pub struct Context<'a, 'f> {
    pub file: &'f mut File<'a>,
    pub interface: &'a Interface,
    pub core: &'a l0::Core,
    index: usize,
    /// What the core's own names begin with.
    pub stem: String,
    pub state: Tree,
    pub io: Tree,
    pub records: FxHashMap<StreamId, Tree>,
    pub table_types: FxHashMap<RegionId, Option<Elements>>,
    /// The tables and functions that the code has named so far.
    pub tables: Vec<(RegionId, String)>,
    pub functions: Vec<Signature>,
    pub faults: Faults,
    /// The function that tells whether an offset in the state is within a text, once the code has named it.
    pub is_text: Option<String>,
}

impl<'a, 'f> Context<'a, 'f> {
    pub fn new(unit: &'a Unit, index: usize, file: &'f mut File<'a>) -> Self {
        let (interface, core, outside) = (&unit.interface, &unit.cores[index], &unit.interface.cores[index]);
        let (members, names) = (Members::new(interface, &file.header), &file.header.cores[index]);
        Context {
            interface,
            core,
            index,
            stem: format!("{}_{}", file.prefix, outside.declaration.name),
            state: members.state(outside, names),
            io: members.io(outside, names),
            records: outside.io().map(|stream| (stream, members.record(stream))).collect(),
            table_types: constants::element_types(core),
            tables: Vec::new(),
            functions: Vec::new(),
            faults: Faults::default(),
            is_text: None,
            file,
        }
    }

    pub fn own_names(&self) -> &CoreNames {
        &self.file.header.cores[self.index]
    }

    pub fn table(&mut self, region: RegionId) -> &str {
        let number = self.tables.iter().position(|&(known, _)| known == region).unwrap_or_else(|| {
            let wanted = format!("{}_{}", self.file.prefix, self.core.regions[region].name);
            self.tables.push((region, self.file.names.global(&wanted)));
            self.tables.len() - 1
        });
        &self.tables[number].1
    }

    /// A function that the code calls with arguments of these types.
    pub fn callee(&mut self, id: FunctionId, arguments: Vec<CType>, returns: Option<Returns>) -> Signature {
        if let Some(known) = self.functions.iter().find(|signature| signature.id == id) {
            return known.clone();
        }
        let function = &self.core.functions[id];
        let name = if let Role::Helper(name) = function.role { name } else { "function" };
        let name = self.core.origins.routine_of(function.role).map_or(name, |routine| &routine.name);
        let words: Vec<&str> =
            name.split(|c: char| !c.is_ascii_alphanumeric()).filter(|word| !word.is_empty()).collect();
        let name = self.file.names.global(&format!("{}_{}", self.stem, words.join("_")));
        let returns = returns.unwrap_or_else(|| result_of(function));
        self.functions.push(Signature { id, name, parameters: arguments, returns });
        self.functions[self.functions.len() - 1].clone()
    }

    /// Declares a variable or a parameter.
    pub fn declaration(&self, ty: CType, name: &str) -> String {
        match ty {
            CType::Scalar(scalar) => format!("{} {name}", c_type(scalar)),
            CType::Size => format!("size_t {name}"),
            CType::Io => format!("{} *restrict {name}", self.own_names().io),
            CType::Cursor(stream) => {
                let is_written = self.interface.cores[self.index].writes.iter().any(|written| written.stream == stream);
                let qualifier = if is_written { "" } else { "const " };
                format!("{qualifier}{} *{name}", self.file.header.streams[stream].record)
            }
        }
    }

    pub fn head(&self, signature: &Signature, parameter_names: &[String]) -> String {
        // Inlined into a host, code would take on the host's way with floats; and `run` would pay for its helper's frame.
        let storage = match self.core.functions[signature.id].role {
            Role::Routine(_) => "static ",
            Role::Helper(_) => "L1_APART static ",
            _ => "L1_APART ",
        };
        let result = match signature.returns {
            Returns::Nothing => "void",
            Returns::Status => "l1_status",
            Returns::Scalar(scalar) => c_type(scalar),
        };
        let parameters = signature.parameters.iter().zip(parameter_names);
        let parameters: String = parameters.map(|(&ty, name)| format!(", {}", self.declaration(ty, name))).collect();
        format!("{storage}{result} {}({} *restrict state{parameters})", signature.name, self.own_names().state)
    }
}

fn result_of(function: &Function) -> Returns {
    let returned = function.blocks.iter().find_map(|block| match &block.terminator {
        Terminator::Return(results) => results.first(),
        _ => None,
    });
    returned.map_or(Returns::Nothing, |&value| Returns::Scalar(function[value].ty.scalar))
}
