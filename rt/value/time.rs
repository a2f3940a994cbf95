//! ISO 8601 dates and times, as numbers of units since 1970.

use alloc::format;

use jiff::civil::{Date, Time};
use jiff::fmt::temporal::Pieces;

use super::{Bits, Flaw, Type};
use crate::descriptor::Scalar;

#[derive(Clone, Copy)]
pub struct Unit {
    per_second: u32,
    nanoseconds: u32,
}

impl Unit {
    pub fn from_name(name: &[u8]) -> Option<Unit> {
        let per_second = match name {
            b"s" => 1,
            b"ms" => 1_000,
            b"us" => 1_000_000,
            b"ns" => 1_000_000_000,
            _ => return None,
        };
        Some(Unit { per_second, nanoseconds: 1_000_000_000 / per_second })
    }
}

#[derive(Clone, Copy)]
pub struct Moment {
    seconds: i64,
    /// After the second began.
    nanoseconds: u32,
}

impl Moment {
    /// A time without an offset is in UTC, and a date alone is its midnight.
    pub fn parse(text: &[u8]) -> Option<Moment> {
        let pieces = Pieces::parse(text).ok()?;
        let offset = match pieces.to_numeric_offset() {
            Some(offset) => offset.seconds(),
            // The name of a zone says nothing without a table of zones.
            None if pieces.time_zone_annotation().is_some() => return None,
            None => 0,
        };
        let time = pieces.time().unwrap_or(Time::midnight());
        let clock = [time.hour().into(), time.minute().into(), i32::from(time.second()) - offset];
        Some(Moment::new(pieces.date(), clock, time.subsec_nanosecond() as u32))
    }

    #[inline(always)]
    pub fn new(date: Date, [hours, minutes, seconds]: [i32; 3], nanoseconds: u32) -> Moment {
        const EPOCH: Date = Date::constant(1970, 1, 1);
        let seconds = date.duration_since(EPOCH).as_secs() + i64::from((hours * 60 + minutes) * 60 + seconds);
        Moment { seconds, nanoseconds }
    }

    /// The number of units, as a value of a number type.
    #[inline(always)]
    pub fn count(self, unit: Unit, scalar: Scalar) -> Result<Bits, Flaw> {
        let (within, rest) = match self.nanoseconds {
            0 => (0, 0),
            nanoseconds => (nanoseconds / unit.nanoseconds, nanoseconds % unit.nanoseconds),
        };
        let units = i128::from(self.seconds) * i128::from(unit.per_second) + i128::from(within);
        match (scalar, i64::try_from(units)) {
            (Scalar::I64, Ok(units)) if rest == 0 => Ok(units as Bits),
            (Scalar::F64, Ok(units)) if rest == 0 => Ok((units as f64).to_bits()),
            (Scalar::F32 | Scalar::F64, _) => self.nearest(unit, scalar),
            _ if rest != 0 => Err(Flaw::NotWhole),
            _ => {
                let magnitude = u64::try_from(units.unsigned_abs()).ok();
                magnitude.and_then(|magnitude| scalar.integer(units < 0, magnitude)).ok_or(Flaw::OutOfRange)
            }
        }
    }

    /// Goes through decimal text, which rounds only once.
    fn nearest(self, unit: Unit, scalar: Scalar) -> Result<Bits, Flaw> {
        let Moment { seconds, nanoseconds } = self;
        let (sign, seconds, nanoseconds) = match nanoseconds {
            1.. if seconds < 0 => ("-", -seconds - 1, 1_000_000_000 - nanoseconds),
            _ => ("", seconds, nanoseconds),
        };
        let exponent = unit.per_second.ilog10();
        Type::from(scalar).parse(format!("{sign}{seconds}.{nanoseconds:09}e{exponent}").as_bytes())
    }
}
