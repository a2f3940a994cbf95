//! Fills in a record from one line.

use alloc::borrow::Cow;
use alloc::boxed::Box;
use alloc::format;
use alloc::string::String;

use super::layout::{Member, Node};
use super::scanner::{Expected, Scanner};
use crate::cell::{Cell, Column, Specialised};
use crate::console::{counted, quoted};

/// Why a line is no record.
pub enum Misfit {
    Syntax(Expected),
    Value(Box<BadValue>),
}

pub struct BadValue {
    /// Such as `.pts[1].x`.
    pub path: String,
    pub cause: String,
    pub help: Option<String>,
}

pub struct Reader<'a> {
    pub scanner: Scanner<'a>,
    pub columns: &'a [Column],
}

impl From<Expected> for Misfit {
    fn from(expected: Expected) -> Misfit {
        Misfit::Syntax(expected)
    }
}

impl Misfit {
    #[cold]
    fn value(cause: String, help: Option<String>) -> Misfit {
        Misfit::Value(Box::new(BadValue { path: String::new(), cause, help }))
    }

    #[cold]
    fn within(mut self, joint: String) -> Misfit {
        if let Misfit::Value(bad) = &mut self {
            bad.path.insert_str(0, &joint);
        }
        self
    }

    #[cold]
    fn in_member(self, member: &Member) -> Misfit {
        self.within(format!(".{}", String::from_utf8_lossy(member.key)))
    }
}

impl Reader<'_> {
    /// Reads an object, and the line feed after it.
    #[inline]
    pub fn line(&mut self, members: &[Member], record: &mut [u8]) -> Result<(), Misfit> {
        if !self.scanner.take(b'{') {
            return Err(Expected("an object").into());
        }
        self.members(members, record)?;
        self.scanner.take(b'\n').then_some(()).ok_or(Expected("the end of the line").into())
    }

    /// Reads what follows an object's `{`.
    fn members(&mut self, members: &[Member], record: &mut [u8]) -> Result<(), Misfit> {
        // Keys mostly come in the order of the fields. For as long as they do, counting them is enough.
        let mut in_order = 0;
        let mut has_more = !self.scanner.take(b'}');
        while has_more
            && let Some(member) = members.get(in_order)
            && self.scanner.peek() == b'"'
            && self.scanner.take_all(&member.lead)
        {
            self.value(&member.value, record).map_err(|misfit| misfit.in_member(member))?;
            in_order += 1;
            has_more = self.scanner.has_more(b'}')?;
        }
        if !has_more && in_order == members.len() {
            Ok(())
        } else {
            self.other_members(members, in_order, has_more, record)
        }
    }

    fn other_members(
        &mut self,
        members: &[Member],
        in_order: usize,
        mut has_more: bool,
        record: &mut [u8],
    ) -> Result<(), Misfit> {
        let (mut few, mut many) = ([false; 64], alloc::vec::Vec::new());
        let seen = few.get_mut(..members.len()).unwrap_or_else(|| {
            many.resize(members.len(), false);
            &mut many
        });
        seen[..in_order].fill(true);
        let mut next = in_order;
        while has_more {
            let key = self.scanner.key()?;
            let key = if key.has_escapes {
                Cow::Owned(self.scanner.unescape(&key)?)
            } else {
                self.scanner.bytes(key.range).into()
            };
            let is_named =
                |&index: &usize| members[index].key.len() == key.len() && members[index].key.iter().eq(&*key);
            match (next..members.len()).chain(0..next).find(is_named) {
                Some(index) if core::mem::replace(&mut seen[index], true) => {
                    return Err(Misfit::value("it comes twice".into(), None).in_member(&members[index]));
                }
                Some(index) => {
                    self.value(&members[index].value, record).map_err(|misfit| misfit.in_member(&members[index]))?;
                    next = index + 1;
                }
                None => self.scanner.skip_value(0)?,
            }
            has_more = self.scanner.has_more(b'}')?;
        }
        for (member, _) in members.iter().zip(&*seen).filter(|(_, is_seen)| !**is_seen) {
            self.absent(&member.value, "it is missing", record).map_err(|misfit| misfit.in_member(member))?;
        }
        Ok(())
    }

    #[inline(always)]
    fn value(&mut self, node: &Node, record: &mut [u8]) -> Result<(), Misfit> {
        match node {
            &Node::Cell(index) => self.cell(&self.columns[index], record),
            _ => self.aggregate(node, record),
        }
    }

    fn aggregate(&mut self, node: &Node, record: &mut [u8]) -> Result<(), Misfit> {
        match node {
            Node::Object(members) if self.scanner.take(b'{') => self.members(members, record),
            Node::Array(items) if self.scanner.take(b'[') => {
                let (mut count, mut has_more) = (0, !self.scanner.take(b']'));
                while has_more {
                    match items.get(count) {
                        Some(item) => self.value(item, record).map_err(|misfit| misfit.within(format!("[{count}]")))?,
                        None => self.scanner.skip_value(0)?,
                    }
                    (count, has_more) = (count + 1, self.scanner.has_more(b']')?);
                }
                let cause =
                    || format!("the array has {}, but must have {}", counted(count as u64, "item"), items.len());
                if count == items.len() { Ok(()) } else { Err(Misfit::value(cause(), None)) }
            }
            _ => Err(self.wrong_kind(if matches!(node, Node::Object(_)) { "an object" } else { "an array" })),
        }
    }

    #[inline(never)]
    fn cell(&mut self, column: &Column, record: &mut [u8]) -> Result<(), Misfit> {
        let (range, string) = match self.scanner.peek() {
            b'"' => self.scanner.string().map(|string| (string.range, Some(string.has_escapes)))?,
            b'{' | b'[' => return Err(self.wrong_kind(&format!("a value of type {}", column.part.content))),
            _ => (self.scanner.word(), None),
        };
        // The shortcuts know more spellings than JSON does, but for numbers not many.
        let may_be_quick = string.map_or(column.is_decimal(), |has_escapes| !has_escapes) && column.missing.is_empty();
        if may_be_quick
            && let Some(cell) = self.scanner.cell(&range)
            && column.specialise(b'.', One { cell, record }).is_some()
        {
            column.part.set_present(record, true);
            return Ok(());
        }
        self.unusual_cell(column, range, string, record)
    }

    /// For a string, `string` tells whether it has escapes.
    #[inline(never)]
    fn unusual_cell(
        &mut self,
        column: &Column,
        range: core::ops::Range<usize>,
        string: Option<bool>,
        record: &mut [u8],
    ) -> Result<(), Misfit> {
        let mut text = Cow::Borrowed(self.scanner.bytes(range.clone()));
        match string {
            None if *text == *b"null" => return self.absent_cell(column, "it is null", record),
            None => self.scanner.check(&range)?,
            Some(true) => text = self.scanner.unescape(&super::scanner::Quoted { range, has_escapes: true })?.into(),
            Some(false) => {}
        }
        // JSON can tell empty text from none.
        let read = if column.is_text() && text.is_empty() { Column::read_value } else { Column::read };
        read(column, &text, record).map_err(|refusal| {
            let (cause, help) = column.explain(&text, refusal);
            Misfit::value(cause, help)
        })
    }

    fn absent(&self, node: &Node, cause: &str, record: &mut [u8]) -> Result<(), Misfit> {
        match node {
            &Node::Cell(index) => self.absent_cell(&self.columns[index], cause, record),
            _ => Err(Misfit::value(cause.into(), None)),
        }
    }

    fn absent_cell(&self, Column { part, .. }: &Column, cause: &str, record: &mut [u8]) -> Result<(), Misfit> {
        if part.presence.is_none() {
            let help = format!("if a value may be missing, give the field the type {}?", part.content);
            return Err(Misfit::value(cause.into(), Some(help)));
        }
        part.store_none(record);
        Ok(())
    }

    #[cold]
    fn wrong_kind(&mut self, wanted: &str) -> Misfit {
        let start = self.scanner.at;
        match self.scanner.skip_value(0) {
            Ok(()) => {
                Misfit::value(format!("{} is not {wanted}", quoted(self.scanner.bytes(start..self.scanner.at))), None)
            }
            Err(expected) => expected.into(),
        }
    }
}

/// A cell, and the record that it goes to.
struct One<'a> {
    cell: Cell<'a>,
    record: &'a mut [u8],
}

impl Specialised for One<'_> {
    type Output = Option<()>;

    #[inline(always)]
    fn run(self, read: impl Fn(Cell, &mut [u8]) -> Option<()>) -> Option<()> {
        read(self.cell, self.record)
    }
}
