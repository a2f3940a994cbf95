//! A moment as a number of some unit.

use alloc::format;
use alloc::string::String;

use crate::descriptor::{Scalar, Unit};
use crate::memory::Bits;
use crate::moment::Moment;

impl Moment {
    /// As a `time`, if it is within that range.
    #[inline(always)]
    pub fn nanoseconds(self) -> Option<Bits> {
        self.count(Unit(1), Scalar::I64)
    }

    /// The number of units, where that is whole and simple arithmetic gives it in this type.
    #[inline(always)]
    pub fn count(self, Unit(unit): Unit, scalar: Scalar) -> Option<Bits> {
        let within = match self.nanoseconds {
            0 => 0,
            nanoseconds => nanoseconds.is_multiple_of(unit).then_some(nanoseconds / unit)?,
        };
        let units = i64::try_from(i128::from(self.seconds) * i128::from(Unit::SECOND.0 / unit) + i128::from(within));
        match (scalar, units.ok()?) {
            (Scalar::I64, units) => Some(units as Bits),
            (Scalar::F64, units) => Some((units as f64).to_bits()),
            (Scalar::F32, units) => Some((units as f32).to_bits().into()),
            (_, units) => scalar.integer(units < 0, units.unsigned_abs()),
        }
    }

    /// The exact number of units.
    pub fn decimal(self, Unit(unit): Unit) -> String {
        let Moment { seconds, nanoseconds } = self;
        let (sign, seconds, nanoseconds) = match nanoseconds {
            1.. if seconds < 0 => ("-", -seconds - 1, Unit::SECOND.0 - nanoseconds),
            _ => ("", seconds, nanoseconds),
        };
        format!("{sign}{seconds}.{nanoseconds:09}e{}", 9 - unit.ilog10())
    }
}
