//! Dates and times, as ISO 8601 and loggers write them. The compiler reads its literals with this file too.

extern crate alloc;

use alloc::vec::Vec;

use jiff::civil::{Date, Time};
use jiff::fmt::temporal::Pieces;

const DAY: i64 = 24 * 3600;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Moment {
    /// Since 1970.
    pub seconds: i64,
    /// After the second began.
    pub nanoseconds: u32,
}

impl Moment {
    /// No place on Earth is more seconds from UTC.
    pub const MAX_OFFSET: i32 = 14 * 3600;

    /// A time without an offset is in UTC, and a date alone is its midnight.
    pub fn parse(text: &[u8]) -> Option<Moment> {
        let (text, says_utc) = match text.split_last_chunk() {
            Some((before, zone)) if b" UTC".eq_ignore_ascii_case(zone as &[u8; 4]) => (before, true),
            _ => (text, false),
        };
        let (date, clock) = text.split_at(text.iter().position(|byte| b"Tt ".contains(byte)).unwrap_or(text.len()));
        let clock = clock.get(1..).map(<[u8]>::trim_ascii_start);
        let standard = standard_form(date, clock);
        let pieces = Pieces::parse(&standard).ok()?;
        let offset = match pieces.to_numeric_offset() {
            Some(offset) => offset.seconds(),
            // The name of a zone says nothing without a table of zones.
            None if pieces.time_zone_annotation().is_some() => return None,
            None => 0,
        };
        if offset.abs() > if says_utc { 0 } else { Moment::MAX_OFFSET } {
            return None;
        }
        let time = pieces.time().unwrap_or(Time::midnight());
        let clock_less_offset = [time.hour().into(), time.minute().into(), i32::from(time.second()) - offset];
        let moment = Moment::new(pieces.date(), clock_less_offset, time.subsec_nanosecond() as u32);

        // The parser reads second 60 as 59. All of a leap second counts as the midnight after it, so no time goes back.
        let digits = clock.unwrap_or_default().iter().filter(|&&byte| byte != b':');
        if time.second() == 59 && digits.take_while(|byte| byte.is_ascii_digit()).last() == Some(&b'0') {
            return Some(Moment { seconds: moment.seconds + 1, nanoseconds: 0 }).filter(|end| end.seconds % DAY == 0);
        }
        Some(moment)
    }

    #[inline(always)]
    pub fn new(date: Date, [hours, minutes, seconds]: [i32; 3], nanoseconds: u32) -> Moment {
        const EPOCH: Date = Date::constant(1970, 1, 1);
        let seconds = date.duration_since(EPOCH).as_secs() + i64::from((hours * 60 + minutes) * 60 + seconds);
        Moment { seconds, nanoseconds }
    }
}

/// Turns `2024/3/1` and `9:05:00 +0100` into `2024-03-01T09:05:00+0100`.
fn standard_form(date: &[u8], clock: Option<&[u8]>) -> Vec<u8> {
    let mut text = Vec::with_capacity(40);
    match date.split_at_checked(4) {
        Some((year, [joint @ (b'-' | b'/' | b'.'), rest @ ..])) => {
            text.extend(year);
            for number in rest.split(|byte| byte == joint) {
                text.extend(if number.len() == 1 { &b"-0"[..] } else { b"-" });
                text.extend(number);
            }
        }
        _ => text.extend(date),
    }
    if let Some(clock) = clock {
        text.extend(if clock.get(1) == Some(&b':') { &b"T0"[..] } else { b"T" });
        let is_before_offset = |at: usize| clock[at] == b' ' && matches!(clock.get(at + 1), Some(b'+' | b'-'));
        text.extend((0..clock.len()).filter(|&at| !is_before_offset(at)).map(|at| clock[at]));
    }
    text
}
