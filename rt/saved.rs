//! Saves and loads a core's state, by the table that the compiler has made for it.

extern crate alloc;

use alloc::collections::BTreeSet;
use alloc::format;
use alloc::string::String;
use alloc::vec::Vec;

const IS_SAVED: u64 = 1;
const IS_FLOAT: u64 = 2;
const CHECKSUM_SIZE: usize = 8;
/// The differing fields that a refusal lists.
const MAX_LISTED: usize = 20;

/// The bytes of a file for that state.
pub fn save(table: &[u8], state: &[u8]) -> Vec<u8> {
    let mut table = Table(table);
    let mut file = Vec::from(table.text());
    file.reserve(table.number() as usize);
    for row in table.filter(|row| row.flags & IS_SAVED != 0) {
        row.each_offset(&mut |offset| file.extend(&row.canonical(row.read(state, offset)).to_le_bytes()[..row.size]));
    }
    let checksum = checksum(&file);
    file.extend(checksum.to_le_bytes());
    file
}

/// Loads the file with which `bytes` begin into a state that has been set up, and gives what follows it. After a
/// refusal, which says why, the state must be set up again.
pub fn load<'a>(table: &[u8], state: &mut [u8], bytes: &'a [u8]) -> Result<&'a [u8], String> {
    let mut table = Table(table);
    let (heading, size) = (table.text(), table.number() as usize);
    if !bytes.starts_with(heading) {
        return Err(mismatch(&String::from_utf8_lossy(heading), bytes));
    }
    let (file, rest) = bytes.split_at_checked(size).ok_or("it is cut short")?;
    let (contents, sum) = file.split_at(size - CHECKSUM_SIZE);
    if sum != checksum(contents).to_le_bytes() {
        return Err("it is damaged".into());
    }
    let mut values = &contents[heading.len()..];
    for row in table {
        let mut is_sound = true;
        row.each_offset(&mut |offset| {
            if row.flags & IS_SAVED != 0 {
                let value = values.split_off(..row.size).expect("the size counts every row");
                state[offset..][..row.size].copy_from_slice(value);
            }
            is_sound &= row.admits(row.read(state, offset));
        });
        if !is_sound {
            return Err(format!(
                "`{}` holds a value that this program never gives it",
                String::from_utf8_lossy(row.name)
            ));
        }
    }
    Ok(rest)
}

/// Says how the heading of a file differs from ours.
fn mismatch(ours: &str, bytes: &[u8]) -> String {
    let Some(end) = bytes.windows(2).position(|pair| pair == b"\n\n").filter(|_| bytes.starts_with(b"l1 state "))
    else {
        return "it is no saved state, or it is cut short".into();
    };
    let theirs = String::from_utf8_lossy(&bytes[..end]).replace(|c: char| c.is_control() && c != '\n', "?");
    if ours.lines().next() != theirs.lines().next() {
        return "it is of a later version than this program reads".into();
    }
    let [ours, theirs] = [ours.trim_end(), &theirs].map(|heading| BTreeSet::from_iter(heading.lines()));
    let lines = ours.symmetric_difference(&theirs).take(MAX_LISTED);
    let lines = lines
        .map(|line| format!("\n  only the {} has {line}", if ours.contains(line) { "program" } else { "saved state" }));
    lines.fold("its fields are not this program's".into(), |all, line| all + &line)
}

/// FNV-1a
fn checksum(bytes: &[u8]) -> u64 {
    bytes.iter().fold(0xCBF2_9CE4_8422_2325, |hash, &byte| (hash ^ u64::from(byte)).wrapping_mul(0x100_0000_01B3))
}

/// What is left to read of a table.
struct Table<'a>(&'a [u8]);

struct Row<'a> {
    size: usize,
    flags: u64,
    offset: usize,
    least: u64,
    span: u64,
    name: &'a [u8],
    dimensions: Vec<[usize; 2]>,
}

impl<'a> Table<'a> {
    fn through(&mut self, is_last: fn(&u8) -> bool) -> &'a [u8] {
        let end = self.0.iter().position(is_last).expect("the compiler wrote it");
        self.0.split_off(..=end).unwrap_or_default()
    }

    fn number(&mut self) -> u64 {
        self.through(|&byte| byte < 0x80).iter().rfold(0, |number, &byte| number << 7 | u64::from(byte & 0x7F))
    }

    fn text(&mut self) -> &'a [u8] {
        let text = self.through(|&byte| byte == 0);
        &text[..text.len() - 1]
    }
}

impl<'a> Iterator for Table<'a> {
    type Item = Row<'a>;

    fn next(&mut self) -> Option<Row<'a>> {
        let size = Some(self.number() as usize).filter(|&size| size > 0)?;
        let ([flags, offset, least, span], name) = ([(); 4].map(|()| self.number()), self.text());
        let dimensions = (0..self.number()).map(|_| [(); 2].map(|()| self.number() as usize)).collect();
        Some(Row { size, flags, offset: offset as usize, least, span, name, dimensions })
    }
}

impl Row<'_> {
    fn each_offset(&self, visit: &mut dyn FnMut(usize)) {
        fn walk(start: usize, dimensions: &[[usize; 2]], visit: &mut dyn FnMut(usize)) {
            let [[count, stride], inner @ ..] = dimensions else { return visit(start) };
            (0..*count).for_each(|index| walk(start + index * stride, inner, visit));
        }
        walk(self.offset, &self.dimensions, visit);
    }

    fn ones(&self) -> u64 {
        u64::MAX >> (64 - 8 * self.size)
    }

    /// Every target that runs this is little-endian.
    fn read(&self, state: &[u8], offset: usize) -> u64 {
        state[offset..][..self.size].iter().rfold(0, |bits, &byte| bits << 8 | u64::from(byte))
    }

    /// Every NaN is saved with the same bits.
    fn canonical(&self, bits: u64) -> u64 {
        let [infinity, nan] = if self.size == 4 { [0x7F80 << 16, 0x7FC0 << 16] } else { [0x7FF0 << 48, 0x7FF8 << 48] };
        if self.flags & IS_FLOAT != 0 && bits & (self.ones() / 2) > infinity { nan } else { bits }
    }

    fn admits(&self, bits: u64) -> bool {
        let middle = self.ones() / 2;
        let ordinal = if bits > middle { middle - (bits & middle) } else { middle + bits };
        let key = if self.flags & IS_FLOAT != 0 { ordinal } else { bits };
        key.wrapping_sub(self.least) & self.ones() <= self.span
    }
}
