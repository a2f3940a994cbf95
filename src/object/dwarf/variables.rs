//! The entries for variables.

use gimli::constants::*;

use super::Sections;
use super::lists::Lists;
use super::locations::{Layout, Locator, Sought, Whereabouts};
use super::types::{Types, actor_size};
use crate::interface::{self, Interface};
use crate::l0::{self, Home, ScopeId, Storage, Unit, Variable, VariableKind};
use crate::object::section::SectionName;
use crate::scalar::Scalar;

/// Describes the variables of one core.
pub struct Variables<'a> {
    pub core: &'a l0::Core,
    pub declared: &'a interface::Core,
    pub types: &'a Types<'a>,
    /// The step count, under the name that the C API gives it.
    pub step_counter: Option<Variable>,
    interface: &'a Interface,
    index: usize,
}

impl<'a> Variables<'a> {
    pub fn new(unit: &'a Unit, index: usize, types: &'a Types) -> Variables<'a> {
        let core = &unit.cores[index];
        let step_counter = super::step_counter(core).map(|cell| {
            let storage = Storage::Memory(Scalar::U64.into(), cell);
            Variable { name: "step_counter".into(), kind: VariableKind::Outer, line: 0, storage }
        });
        Variables {
            core,
            declared: &unit.interface.cores[index],
            types,
            step_counter,
            interface: &unit.interface,
            index,
        }
    }

    /// Adds the variable's entry. `locate` is asked for it unless it is a constant.
    pub fn add<'l>(
        &self,
        variable: &Variable,
        output: &mut Sections,
        locate: impl FnOnce(Sought, &mut Lists) -> Whereabouts<'l>,
    ) {
        let tag = if variable.kind == VariableKind::Parameter { DW_TAG_formal_parameter } else { DW_TAG_variable };
        let entry = output.entries.add(tag).name(&variable.name).of_type(match &variable.storage {
            Storage::Memory(shape, _) | Storage::Displaced { shape, .. } | Storage::Constant(shape, _) => {
                self.types.of_shape(shape)
            }
            Storage::Actor(actor, _) => self.types.actors[self.index][*actor as usize],
            Storage::Record(stream) => self.types.records[*stream],
        });
        let entry = match &variable.storage {
            Storage::Constant(shape, bits) => {
                entry.constant(&bits.to_le_bytes()[..self.interface.size_of(shape) as usize])
            }
            Storage::Memory(_, address) if let Home::Data(contents) = &self.core.regions[address.region].home => {
                entry.located_in_read_only(output.read_only.table(contents) + address.offset)
            }
            _ => match self.sought(variable).map(|sought| locate(sought, &mut output.locations)) {
                None | Some(Whereabouts::Nowhere) => entry,
                Some(Whereabouts::Fixed(expression)) => entry.located_by(expression),
                Some(Whereabouts::List(offset)) => entry.offset(DW_AT_location, SectionName::Locations, offset),
            },
        };
        entry.end();
    }

    fn sought<'v>(&'v self, variable: &'v Variable) -> Option<Sought<'v>> {
        let (address, size, layout) = match variable.storage {
            Storage::Constant(..) => return None,
            Storage::Memory(ref shape, address) => {
                (address, self.interface.size_of(shape), Layout::Value(self.interface, shape))
            }
            Storage::Displaced { base, distance, .. } => {
                let is_in_record = self.core.regions[base.region].home.is_hosts();
                (distance, 8, Layout::Distance { base, record: self.core.origins.record.filter(|_| is_in_record) })
            }
            Storage::Actor(index, address) => {
                let actor = &self.declared.actors[index as usize];
                (address, actor_size(self.interface, actor), Layout::Fields(self.interface, &actor.fields))
            }
            Storage::Record(_) => (self.core.origins.record?, super::ADDRESS_SIZE.into(), Layout::Record),
        };
        Some(Sought { address, size, layout })
    }
}

/// Repeats the variables of the cores' own scopes at the top of the unit, where gdb looks when a stage's frame lacks
/// a name. Their lists cover only the functions of these locators, so a host's frame shows no garbage. A param has
/// one entry for all its cores.
pub fn describe_in_unit(cores: &mut [(Variables, Vec<Locator>)], output: &mut Sections) {
    let mut all = Vec::new();
    for (index, (variables, _)) in cores.iter().enumerate() {
        all.extend(variables.core.origins.scopes[ScopeId::CORE].variables.iter().map(|variable| (index, variable)));
    }
    if cores.len() > 1 {
        all.sort_by_key(|(_, variable)| &variable.name);
    }
    let (cores, mut locators): (Vec<_>, Vec<_>) = cores.iter_mut().map(|(core, locators)| (&*core, locators)).unzip();
    for copies in all.chunk_by(|(_, a), (_, b)| a.name == b.name) {
        let (first, variable) = copies[0];
        cores[first].add(variable, output, |_, lists| {
            for (index, sought) in copies.iter().filter_map(|&(index, copy)| Some((index, cores[index].sought(copy)?)))
            {
                locators[index].iter_mut().for_each(|locator| locator.extend_list(sought, lists));
            }
            Whereabouts::of_list(lists.end_list())
        });
    }
}
