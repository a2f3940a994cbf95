//! The entries for types. They come first in the unit, so that every reference to one looks back.

use gimli::constants::*;
use index_vec::IndexVec;
use rustc_hash::FxHashMap;

use super::entries::{Entries, EntryId};
use crate::interface::{Actor, Element, Enum, EnumId, Field, Shape, StreamId};
use crate::l0::{Storage, Unit};
use crate::scalar::Scalar;

pub struct Types<'a> {
    scalars: [EntryId; Scalar::ALL.len()],
    enums: IndexVec<EnumId, EntryId>,
    arrays: FxHashMap<&'a Shape, EntryId>,
    pub records: IndexVec<StreamId, EntryId>,
    /// For each core, each of its actors.
    pub actors: Vec<Vec<EntryId>>,
    /// What `run` and `finish` return.
    pub status: EntryId,
}

/// The bytes from an actor's first field to the end of its last.
pub fn actor_size(actor: &Actor) -> u32 {
    actor.fields.last().map_or(0, |field| field.offset + field.shape.size() as u32)
}

impl<'a> Types<'a> {
    pub fn describe(unit: &'a Unit, entries: &mut Entries) -> Types<'a> {
        // All scalars are described, used or not, so that a debugger can cast to them.
        let scalars = Scalar::ALL.map(|scalar| describe_scalar(scalar, entries));
        let base = |scalar: Scalar| (scalars[scalar as usize], scalar.size());
        let interface = &unit.interface;
        let mut types = Types {
            scalars,
            enums: interface.enums.iter().map(|of| describe_enum(of, base(Scalar::U8), entries)).collect(),
            arrays: FxHashMap::default(),
            records: IndexVec::new(),
            actors: Vec::new(),
            status: enumeration("l1_status", &["L1_DONE", "L1_FULL", "L1_FAULT"], base(Scalar::U32), entries),
        };
        for stream in &interface.streams {
            let record =
                types.add_struct(&format!("{}_record", stream.declaration.name), &stream.fields, stream.size, entries);
            types.records.push(record);
        }
        for (core, declared) in unit.cores.iter().zip(&interface.cores) {
            let add_actor = |actor: &'a Actor| {
                types.add_struct(
                    &format!("{}_state", actor.declaration.name),
                    &actor.fields,
                    actor_size(actor),
                    entries,
                )
            };
            let actors = declared.actors.iter().map(add_actor).collect();
            types.actors.push(actors);
            for variable in core.origins.scopes.iter().flat_map(|scope| &scope.variables) {
                if let Storage::Memory(shape, _) | Storage::Constant(shape, _) = &variable.storage {
                    types.add_if_array(shape, entries);
                }
            }
        }
        types
    }

    fn of_element(&self, element: Element) -> EntryId {
        match element {
            Element::Scalar(scalar) => self.scalars[scalar as usize],
            Element::Enum(id) => self.enums[id],
        }
    }

    pub fn of_shape(&self, shape: &Shape) -> EntryId {
        if shape.lengths.is_empty() { self.of_element(shape.element) } else { self.arrays[shape] }
    }

    fn add_if_array(&mut self, shape: &'a Shape, entries: &mut Entries) {
        if shape.lengths.is_empty() || self.arrays.contains_key(shape) {
            return;
        }
        let array = shape.lengths.iter().rfold(self.of_element(shape.element), |element, &length| {
            let array = entries.add(DW_TAG_array_type).of_type(element).open();
            let index = self.of_element(Element::Scalar(Scalar::U64));
            entries.add(DW_TAG_subrange_type).of_type(index).number(DW_AT_count, length).end();
            entries.close();
            array
        });
        self.arrays.insert(shape, array);
    }

    fn add_struct(&mut self, name: &str, fields: &'a [Field], size: u32, entries: &mut Entries) -> EntryId {
        fields.iter().for_each(|field| self.add_if_array(&field.shape, entries));
        let entry = entries.add(DW_TAG_structure_type).name(name).number(DW_AT_byte_size, size);
        if fields.is_empty() {
            return entry.end();
        }
        let id = entry.open();
        for field in fields {
            let member = entries.add(DW_TAG_member).name(&field.declaration.name).of_type(self.of_shape(&field.shape));
            member.number(DW_AT_data_member_location, field.offset).end();
        }
        entries.close();
        id
    }
}

fn describe_scalar(scalar: Scalar, entries: &mut Entries) -> EntryId {
    let encoding = match scalar {
        Scalar::Bool => DW_ATE_boolean,
        _ if scalar.is_float() => DW_ATE_float,
        _ if scalar.is_signed() => DW_ATE_signed,
        _ => DW_ATE_unsigned,
    };
    let entry = entries.add(DW_TAG_base_type).name(scalar.name());
    entry.number(DW_AT_encoding, encoding.0.into()).number(DW_AT_byte_size, scalar.size()).end()
}

/// A debugger spells a member `Side::Buy`. So that the source's `Side.Buy` works too, `Side` is also a constant
/// with a field for each member.
fn describe_enum(Enum { declaration, members }: &Enum, base: (EntryId, u32), entries: &mut Entries) -> EntryId {
    let id = enumeration(&declaration.name, members, base, entries);
    let all = entries.add(DW_TAG_structure_type).number(DW_AT_byte_size, members.len() as u32).open();
    for (number, member) in (0..).zip(members) {
        entries.add(DW_TAG_member).name(member).of_type(id).number(DW_AT_data_member_location, number).end();
    }
    entries.close();
    let numbers: Vec<u8> = (0..=u8::MAX).take(members.len()).collect();
    entries.add(DW_TAG_variable).name(&declaration.name).of_type(all).constant(&numbers).end();
    id
}

fn enumeration(
    name: &str,
    members: &[impl AsRef<str>],
    (base, size): (EntryId, u32),
    entries: &mut Entries,
) -> EntryId {
    let entry = entries.add(DW_TAG_enumeration_type).name(name).of_type(base);
    let id = entry.number(DW_AT_byte_size, size).flag(DW_AT_enum_class).open();
    for (number, member) in (0..).zip(members) {
        entries.add(DW_TAG_enumerator).name(member.as_ref()).number(DW_AT_const_value, number).end();
    }
    entries.close();
    id
}
