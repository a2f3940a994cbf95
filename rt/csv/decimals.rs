//! How a file marks decimals, where either a point or a comma might.

use super::row::Delimiter;
use crate::value::with_ascii_minus;

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Decimals {
    Fixed(u8),
    /// The first mark in any column sets the custom.
    Open {
        first: Option<Mark>,
        has_both: bool,
        /// Except between semicolons, a comma that might separate thousands needs the support of an earlier one.
        presumes_point: bool,
    },
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub struct Mark {
    pub byte: u8,
    /// Whether it might separate thousands, as in `1.200`.
    might_group: bool,
}

/// A mark, or an earlier one, could be for decimals or for thousands.
pub struct Doubtful;

impl Decimals {
    pub fn beside(delimiter: Delimiter) -> Decimals {
        match delimiter {
            Delimiter::COMMA => Decimals::Fixed(b'.'),
            _ => Decimals::Open { first: None, has_both: false, presumes_point: delimiter != Delimiter::Byte(b';') },
        }
    }

    /// The mark that can be read without a second look.
    pub fn settled(self) -> Option<u8> {
        match self {
            Decimals::Fixed(byte) | Decimals::Open { first: Some(Mark { byte, .. }), has_both: false, .. } => {
                Some(byte)
            }
            Decimals::Open { .. } => None,
        }
    }

    /// Learns from a cell of any column, if it leaves no doubt of its mark.
    pub fn observe(&mut self, cell: &[u8]) -> Result<(), Doubtful> {
        if let Decimals::Open { first, has_both, .. } = self
            && let Some(mark) = Mark::of(cell).filter(|mark| !mark.might_group)
            && let first = first.get_or_insert(mark)
            && first.byte != mark.byte
        {
            if first.might_group {
                return Err(Doubtful);
            }
            *has_both = true;
        }
        Ok(())
    }

    /// Decides whether a number that is to be read has a decimal comma.
    pub fn has_comma(&mut self, number: &[u8], is_integer: bool) -> Result<bool, Doubtful> {
        match self {
            Decimals::Fixed(b'.') => Ok(false),
            Decimals::Fixed(_) if Mark::of(number).is_some_and(|mark| mark.byte == b'.') => Err(Doubtful),
            Decimals::Fixed(_) => Ok(number.contains(&b',') && !number.contains(&b'.')),
            Decimals::Open { first, has_both, presumes_point } => {
                let Some(mark) = Mark::of(number) else { return Ok(false) };
                if mark.might_group {
                    let is_presumed = *presumes_point && mark.byte == b'.';
                    let agrees = first.map_or(is_presumed || !*presumes_point, |first| first.byte == mark.byte);
                    if *has_both || !agrees || is_integer && !is_presumed {
                        return Err(Doubtful);
                    }
                    first.get_or_insert(mark);
                }
                Ok(mark.byte == b',' && !number.contains(&b'.'))
            }
        }
    }
}

impl Mark {
    /// The decimal mark of a number such as `-1,5`, `1.5e3` or `1.200,5`.
    fn of(cell: &[u8]) -> Option<Mark> {
        let at = cell.iter().rposition(|byte| b".,".contains(byte))?;
        let (byte, before) = (cell[at], with_ascii_minus(&cell[..at]));
        let ([b'-' | b'+', before @ ..] | before) = &*before;
        let (places, exponent) =
            cell[at + 1..].split_at(cell[at + 1..].iter().take_while(|byte| byte.is_ascii_digit()).count());
        let thousands = if byte == b'.' { b',' } else { b'.' };
        let mut groups = before.split(|&other| other == thousands);
        let lead = groups.next()?;
        let is_number = lead.iter().all(u8::is_ascii_digit)
            && groups.all(|group| group.len() == 3 && group.iter().all(u8::is_ascii_digit))
            && matches!(exponent, [] | [b'e' | b'E', .., b'0'..=b'9'])
            && lead.len() + places.len() > 0;
        let might_group =
            matches!(before, [b'1'..=b'9', ..]) && before.len() <= 3 && places.len() == 3 && exponent.is_empty();
        is_number.then_some(Mark { byte, might_group })
    }
}
