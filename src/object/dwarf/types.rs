//! The entries for types. They come first in the unit, so that every reference to one looks back.

use gimli::constants::*;
use index_vec::IndexVec;
use rustc_hash::FxHashMap;

use super::entries::{Entries, EntryId};
use crate::interface::{Actor, Element, Enum, EnumId, Field, Interface, Shape, StreamId};
use crate::l0::{Storage, Unit};
use crate::scalar::Scalar;

pub struct Types<'a> {
    interface: &'a Interface,
    scalars: [EntryId; Scalar::ALL.len()],
    enums: IndexVec<EnumId, EntryId>,
    /// Every other type that something has.
    shapes: FxHashMap<&'a Shape, EntryId>,
    pub records: IndexVec<StreamId, EntryId>,
    /// For each core, each of its actors.
    pub actors: Vec<Vec<EntryId>>,
    /// What `run` and `finish` return.
    pub status: EntryId,
}

/// The bytes from an actor's first field to the end of its last.
pub fn actor_size(interface: &Interface, actor: &Actor) -> u32 {
    actor.fields.last().map_or(0, |field| field.offset + interface.size_of(&field.shape))
}

impl<'a> Types<'a> {
    pub fn describe(unit: &'a Unit, entries: &mut Entries) -> Types<'a> {
        // All scalars are described, used or not, so that a debugger can cast to them.
        let scalars = Scalar::ALL.map(|scalar| base_type(scalar.name(), scalar, entries));
        let base = |scalar: Scalar| (scalar, scalars[scalar as usize]);
        let interface = &unit.interface;
        let statuses = ["L1_DONE", "L1_FULL", "L1_FAULT"].into_iter().zip(0..);
        let mut types = Types {
            interface,
            scalars,
            enums: interface.enums.iter().map(|of| describe_enum(of, base(of.scalar), entries)).collect(),
            shapes: FxHashMap::default(),
            records: IndexVec::new(),
            actors: Vec::new(),
            status: enumeration("l1_status", statuses, base(Scalar::U32), entries),
        };
        for stream in &interface.streams {
            let name = format!("{}_record", stream.declaration.name);
            let record = types.add_struct(&name, &stream.fields, stream.size, entries);
            types.records.push(record);
        }
        for (core, declared) in unit.cores.iter().zip(&interface.cores) {
            let add_actor = |actor: &'a Actor| {
                let name = format!("{}_state", actor.declaration.name);
                types.add_struct(&name, &actor.fields, actor_size(interface, actor), entries)
            };
            let actors = declared.actors.iter().map(add_actor).collect();
            types.actors.push(actors);
            for variable in core.origins.scopes.iter().flat_map(|scope| &scope.variables) {
                if let Storage::Memory(shape, _) | Storage::Displaced { shape, .. } | Storage::Constant(shape, _) =
                    &variable.storage
                {
                    types.add(shape, entries);
                }
            }
        }
        types
    }

    pub fn of_shape(&self, shape: &Shape) -> EntryId {
        self.find(shape).expect("every variable's type has been described")
    }

    /// Whether any type is one that DWARF has no way to show as the source would.
    pub fn needs_printers(&self) -> bool {
        self.shapes.keys().any(|shape| matches!(shape, Shape::Element(_) | Shape::Text(_)))
    }

    fn find(&self, shape: &Shape) -> Option<EntryId> {
        match *shape {
            Shape::Element(Element::Scalar(scalar)) => Some(self.scalars[scalar as usize]),
            Shape::Element(Element::Enum(id, _)) => Some(self.enums[id]),
            _ => self.shapes.get(shape).copied(),
        }
    }

    fn add(&mut self, shape: &'a Shape, entries: &mut Entries) -> EntryId {
        if let Some(known) = self.find(shape) {
            return known;
        }
        let (name, size) = (self.interface.spell(shape), self.interface.size_of(shape));
        let id = match shape {
            Shape::Element(element) => base_type(&name, element.scalar(), entries),
            Shape::Text(_) => entries.add(DW_TAG_string_type).name(&name).number(DW_AT_byte_size, size).end(),
            Shape::Optional(value) => self.add_optional(&name, size, value, entries),
            Shape::Array(item, length) => {
                let item = self.add(item, entries);
                let array = entries.add(DW_TAG_array_type).of_type(item).open();
                let index = self.scalars[Scalar::U64 as usize];
                entries.add(DW_TAG_subrange_type).of_type(index).number(DW_AT_count, *length).end();
                entries.close();
                array
            }
            Shape::Struct(id) => self.add_struct(&name, &self.interface.structs[*id].fields, size, entries),
        };
        self.shapes.insert(shape, id);
        id
    }

    fn add_struct(&mut self, name: &str, fields: &'a [Field], size: u32, entries: &mut Entries) -> EntryId {
        let member = |field: &'a Field| (&*field.declaration.name, self.add(&field.shape, entries), field.offset);
        let members: Vec<_> = fields.iter().map(member).collect();
        structure(name, size, &members, entries)
    }

    /// A variant record, as Rust's `Option` is, so that a debugger shows only a value that is present.
    fn add_optional(&mut self, name: &str, size: u32, value: &'a Shape, entries: &mut Entries) -> EntryId {
        let present = self.interface.size_of(value);
        let value = self.add(value, entries);
        let variants = [("none", &[][..]), ("some", &[("__0", value, 0)])];
        let variants = variants.map(|(name, members)| (name, structure(name, size, members, entries)));

        let id = entries.add(DW_TAG_structure_type).name(name).number(DW_AT_byte_size, size).open();
        entries.add(DW_TAG_variant_part).refer_to_next(DW_AT_discr).open();
        let discriminant = entries.add(DW_TAG_member).of_type(self.scalars[Scalar::U8 as usize]);
        discriminant.number(DW_AT_data_member_location, present).flag(DW_AT_artificial).end();
        for (is_default, (name, ty)) in [false, true].into_iter().zip(variants) {
            // Any byte but 0 from a host means that the value is present.
            let variant = entries.add(DW_TAG_variant);
            if is_default { variant } else { variant.number(DW_AT_discr_value, 0) }.open();
            entries.add(DW_TAG_member).name(name).of_type(ty).number(DW_AT_data_member_location, 0).end();
            entries.close();
        }
        entries.close();
        entries.close();
        id
    }
}

fn base_type(name: &str, scalar: Scalar, entries: &mut Entries) -> EntryId {
    let encoding = match scalar {
        Scalar::Bool => DW_ATE_boolean,
        _ if scalar.is_float() => DW_ATE_float,
        _ if scalar.is_signed() => DW_ATE_signed,
        _ => DW_ATE_unsigned,
    };
    let entry = entries.add(DW_TAG_base_type).name(name);
    entry.number(DW_AT_encoding, encoding.0.into()).number(DW_AT_byte_size, scalar.size()).end()
}

/// Each member has a name, a type and an offset.
fn structure(name: &str, size: u32, members: &[(&str, EntryId, u32)], entries: &mut Entries) -> EntryId {
    let entry = entries.add(DW_TAG_structure_type);
    let entry = if name.is_empty() { entry } else { entry.name(name) }.number(DW_AT_byte_size, size);
    if members.is_empty() {
        return entry.end();
    }
    let id = entry.open();
    for &(name, ty, offset) in members {
        entries.add(DW_TAG_member).name(name).of_type(ty).number(DW_AT_data_member_location, offset).end();
    }
    entries.close();
    id
}

/// A debugger spells a member `Side::Buy`. So that the source's `Side.Buy` works too, `Side` is also a constant
/// with a field for each member.
fn describe_enum(of: &Enum, base: (Scalar, EntryId), entries: &mut Entries) -> EntryId {
    let (name, size) = (&of.declaration.name, of.scalar.size());
    let id = enumeration(name, of.members.iter().map(|member| (&*member.name, member.number)), base, entries);
    let fields: Vec<_> = of.members.iter().zip(0..).map(|(member, index)| (&*member.name, id, index * size)).collect();
    let numbers = of.members.iter().flat_map(|member| member.number.to_le_bytes().into_iter().take(size as usize));
    let numbers: Vec<u8> = numbers.collect();
    let all = structure("", numbers.len() as u32, &fields, entries);
    entries.add(DW_TAG_variable).name(name).of_type(all).constant(&numbers).end();
    id
}

fn enumeration<'m>(
    name: &str,
    members: impl Iterator<Item = (&'m str, u64)>,
    (scalar, base): (Scalar, EntryId),
    entries: &mut Entries,
) -> EntryId {
    let entry = entries.add(DW_TAG_enumeration_type).name(name).of_type(base);
    let id = entry.number(DW_AT_byte_size, scalar.size()).flag(DW_AT_enum_class).open();
    for (name, number) in members {
        entries.add(DW_TAG_enumerator).name(name).integer(DW_AT_const_value, scalar.to_integer(number)).end();
    }
    entries.close();
    id
}
