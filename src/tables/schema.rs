//! The saved state of a core: what its file holds, and the table by which a host writes and checks one.
//!
//! `docs/saved-state.md` gives the file's format. The table belongs to one build, and is read by `rt/saved.rs` and by
//! `src/header/tables.h`:
//!
//! ```text
//! table = the file's heading, the file's size, row…, 0
//! row   = size, flags, offset, least, span, name, dimension count, (count, stride)…
//! ```
//!
//! A row is an array of scalars of that size. Each must lie within `span` above `least`, counting modulo its width,
//! and for a float in the order of [`ordinal`].

use std::fmt::Write;

use super::encoding::{put_number, put_text};
use crate::interface::{Core, Element, Interface, Order, Shape, offset};
use crate::l0::Assumption;
use crate::scalar::{Bits, Scalar};

const FIRST_LINE: &str = "l1 state 1\n";
const CHECKSUM_SIZE: u64 = 8;

/// The row is in the file. One that is not only checks what other rows have loaded.
const IS_SAVED: u64 = 1;
const IS_FLOAT: u64 = 2;

/// The scalars at one path in the state, such as `all[64].bid`.
#[derive(Clone)]
struct SchemaRow {
    path: String,
    /// The type at the path. An enum is spelled with its members.
    spelling: String,
    scalar: Scalar,
    offset: u32,
    /// Counts and strides, from the outside in.
    dimensions: Vec<(u32, u32)>,
    /// The least and the greatest value, unless any will do.
    bounds: Option<(Bits, Bits)>,
}

/// The rows of one core's file, in the file's order.
pub struct Schema<'a> {
    interface: &'a Interface,
    core: &'a Core,
    rows: Vec<SchemaRow>,
}

impl<'a> Schema<'a> {
    pub fn new(interface: &'a Interface, core: &'a Core) -> Schema<'a> {
        let mut schema = Schema { interface, core, rows: Vec::new() };
        schema.add("step()", &Scalar::U64.into(), offset::STEP_COUNTER, &[]);
        for actor in &core.actors {
            for field in &actor.fields {
                let path = format!("{}.{}", actor.declaration.name, field.declaration.name);
                schema.add(&path, &field.shape, actor.offset + field.offset, &[]);
            }
        }
        if let Some(order) = &core.order {
            let streams = core.clock.streams().map(|merged| &*interface.streams[merged.stream].declaration.name);
            let source = format!("per({})", Vec::from_iter(streams).join(", "));
            schema.add(&format!("by({})", order.field), &order.key.into(), order.offset + Order::LATEST, &[]);
            schema.add(&source, &Scalar::U32.into(), order.offset + Order::SOURCE, &[]);
        }
        schema.rows.sort_by_cached_key(SchemaRow::line);
        schema
    }

    /// The bytes of a file.
    pub fn size(&self) -> u64 {
        let bytes = |row: &SchemaRow| {
            row.dimensions.iter().fold(row.scalar.size().into(), |all: u64, &(count, _)| all * u64::from(count))
        };
        self.heading().len() as u64 + self.rows.iter().map(bytes).sum::<u64>() + CHECKSUM_SIZE
    }

    /// For code that relies on these assumptions.
    pub fn table(&self, assumptions: &[Assumption]) -> Vec<u8> {
        let mut table = Vec::new();
        put_text(&mut table, &self.heading());
        put_number(&mut table, self.size());
        self.rows.iter().for_each(|row| row.encode(IS_SAVED, &mut table));
        assumptions.iter().for_each(|assumption| self.row_of(assumption).encode(0, &mut table));
        put_number(&mut table, 0);
        table
    }

    fn heading(&self) -> String {
        let core = &self.core.declaration.name;
        self.rows.iter().fold(FIRST_LINE.to_owned(), |heading, row| heading + core + "." + &row.line()) + "\n"
    }

    fn add(&mut self, path: &str, shape: &Shape, offset: u32, dimensions: &[(u32, u32)]) {
        let interface = self.interface;
        let mut push = |spelling, scalar, inner: Option<(u32, u32)>, bounds| {
            let dimensions = dimensions.iter().copied().chain(inner).collect();
            self.rows.push(SchemaRow { path: path.to_owned(), spelling, scalar, offset, dimensions, bounds });
        };
        match shape {
            &Shape::Element(Element::Enum(id, scalar)) => {
                let mut members = Vec::from_iter(
                    interface.enums[id].members.iter().map(|it| (scalar.to_integer(it.number), &it.name)),
                );
                members.sort();
                let mut spelling = format!("enum {scalar}");
                members.iter().for_each(|(number, name)| _ = write!(spelling, " {name}={number}"));
                // An absent optional holds a zero.
                let bounds = (members[0].0.min(0) as Bits, members[members.len() - 1].0.max(0) as Bits);
                push(spelling, scalar, None, Some(bounds));
            }
            Shape::Element(element) => {
                push(
                    interface.spell(shape),
                    element.scalar(),
                    None,
                    (element.scalar() == Scalar::Bool).then_some((0, 1)),
                );
            }
            &Shape::Text(capacity) => push(interface.spell(shape), Scalar::U8, Some((capacity, 1)), None),
            Shape::Optional(value) => {
                self.add(&format!("{path}?"), value, offset, dimensions);
                self.add(
                    &format!("{path}?present"),
                    &Scalar::Bool.into(),
                    offset + interface.size_of(value),
                    dimensions,
                );
            }
            Shape::Array(item, length) => {
                let dimensions = [dimensions, &[(*length, interface.size_of(item))]].concat();
                self.add(&format!("{path}[{length}]"), item, offset, &dimensions);
            }
            &Shape::Struct(id) => {
                for field in &interface.structs[id].fields {
                    self.add(
                        &format!("{path}.{}", field.declaration.name),
                        &field.shape,
                        offset + field.offset,
                        dimensions,
                    );
                }
            }
        }
    }

    fn row_of(&self, &Assumption { offset, scalar, count, stride, least, greatest }: &Assumption) -> SchemaRow {
        let path = self.rows.iter().find(|row| row.covers(offset)).map_or("the state", |row| &row.path).to_owned();
        SchemaRow {
            path,
            spelling: String::new(),
            scalar,
            offset,
            dimensions: vec![(count, stride)],
            bounds: Some((least, greatest)),
        }
    }
}

impl SchemaRow {
    fn line(&self) -> String {
        format!("{}: {}\n", self.path, self.spelling)
    }

    fn covers(&self, offset: u32) -> bool {
        let within = |rest: u32, &(count, stride): &(u32, u32)| (rest / stride < count).then_some(rest % stride);
        let rest = offset.checked_sub(self.offset).and_then(|rest| self.dimensions.iter().try_fold(rest, within));
        rest.is_some_and(|rest| rest < self.scalar.size())
    }

    fn encode(&self, flags: u64, table: &mut Vec<u8>) {
        let ones = u64::MAX >> (64 - 8 * self.scalar.size());
        let key = |bits| if self.scalar.is_float() { ordinal(bits, ones) } else { bits & ones };
        let (least, span) = self
            .bounds
            .map_or((0, ones), |(least, greatest)| (key(least), key(greatest).wrapping_sub(key(least)) & ones));
        let flags = flags | if self.scalar.is_float() { IS_FLOAT } else { 0 };
        [self.scalar.size().into(), flags, self.offset.into(), least, span]
            .into_iter()
            .for_each(|number| put_number(table, number));
        put_text(table, if self.bounds.is_some() { &self.path } else { "" });
        let dimensions = self.dimensions.iter().flat_map(|&(count, stride)| [count, stride]);
        [self.dimensions.len() as u32]
            .into_iter()
            .chain(dimensions)
            .for_each(|number| put_number(table, number.into()));
    }
}

/// A float's bits as a number that rises with it, from the negative NaNs to the positive ones. Both zeros share one.
fn ordinal(bits: Bits, ones: u64) -> u64 {
    let (middle, magnitude) = (ones / 2, bits & (ones / 2));
    if bits & ones > middle { middle - magnitude } else { middle + magnitude }
}
