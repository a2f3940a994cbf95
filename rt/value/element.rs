//! The types whose values are one scalar.

use alloc::format;
use alloc::string::String;
use core::fmt;

use crate::console::abridged;
use crate::descriptor::{Enum, Scalar, Unit};
use crate::memory::Bits;

#[derive(Clone, Copy)]
pub enum Element {
    Scalar(Scalar),
    Enum(&'static Enum),
    /// With the unit, if it is spelled as a number.
    Time(Option<Unit>),
    Duration(Option<Unit>),
}

impl Element {
    /// How it lies in memory.
    #[inline(always)]
    pub fn scalar(self) -> Scalar {
        match self {
            Element::Scalar(scalar) | Element::Enum(&Enum { scalar, .. }) => scalar,
            Element::Time(_) | Element::Duration(_) => Scalar::I64,
        }
    }

    pub fn is_number(self) -> bool {
        matches!(self, Element::Scalar(scalar) if scalar != Scalar::Bool)
    }

    pub fn is_integer(self) -> bool {
        self.is_number() && !matches!(self.scalar(), Scalar::F32 | Scalar::F64)
    }

    pub fn is_nan(self, bits: Bits) -> bool {
        match self.scalar() {
            Scalar::F32 => f32::from_bits(bits as u32).is_nan(),
            Scalar::F64 => f64::from_bits(bits).is_nan(),
            _ => false,
        }
    }

    /// Its name and its details.
    pub fn in_full(self) -> String {
        format!("{self}{}", self.details())
    }

    /// An enum's members or a time's unit, to follow its name.
    pub fn details(self) -> String {
        match self {
            Element::Enum(Enum { members, .. }) => format!(" ({})", abridged(members.iter().map(|(name, _)| name))),
            Element::Time(Some(unit)) | Element::Duration(Some(unit)) => format!(" in {}", unit.name()),
            _ => String::new(),
        }
    }
}

impl fmt::Display for Element {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let names = ["u8", "u16", "u32", "u64", "i8", "i16", "i32", "i64", "f32", "f64", "bool"];
        f.write_str(match self {
            Element::Scalar(scalar) => names[*scalar as usize],
            Element::Enum(enumeration) => &enumeration.name,
            Element::Time(_) => "time",
            Element::Duration(_) => "duration",
        })
    }
}

impl Enum {
    #[inline]
    pub fn name_of(&self, number: Bits) -> Option<&str> {
        let index = match self.members.get(number as usize) {
            Some((_, own)) if *own == number => number as usize,
            _ => self.by_number[self.by_number.binary_search_by_key(&number, |&index| self.members[index].1).ok()?],
        };
        Some(&self.members[index].0)
    }

    /// The members that have this name in any letter case.
    pub fn named(&self, name: &[u8]) -> impl Iterator<Item = &(String, Bits)> {
        let is_before = |&index: &usize| {
            let own = self.members[index].0.as_bytes();
            let [own_letters, letters] = [own, name].map(|name| name.iter().map(u8::to_ascii_lowercase));
            own.len().cmp(&name.len()).then_with(|| own_letters.cmp(letters)).is_lt()
        };
        let from = self.by_name[self.by_name.partition_point(is_before)..].iter().map(|&index| &self.members[index]);
        from.take_while(move |(own, _)| own.as_bytes().eq_ignore_ascii_case(name))
    }
}

impl Unit {
    pub const SECOND: Unit = Unit(1_000_000_000);
    const SYMBOLS: [(&str, Unit); 4] =
        [("s", Unit::SECOND), ("ms", Unit(1_000_000)), ("us", Unit(1000)), ("ns", Unit(1))];

    pub fn from_name(name: &[u8]) -> Option<Unit> {
        Unit::SYMBOLS.iter().find(|(own, _)| own.as_bytes() == name).map(|&(_, unit)| unit)
    }

    pub fn name(self) -> &'static str {
        Unit::SYMBOLS.iter().find(|&&(_, unit)| unit == self).map_or("", |(name, _)| name)
    }
}
