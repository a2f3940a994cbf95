//! A record as a JSON value.

use alloc::vec::Vec;

use crate::cell::Column;
use crate::descriptor::{Field, Program, Shape};

pub enum Node {
    /// The index of a column.
    Cell(usize),
    Object(Vec<Member>),
    Array(Vec<Node>),
}

pub struct Member {
    pub key: &'static [u8],
    /// The key in quotes, with its colon.
    pub lead: Vec<u8>,
    pub value: Node,
}

/// The members for a stream's fields, which have these columns.
pub fn layout(program: &'static Program, fields: &'static [Field], columns: &[Column]) -> Vec<Member> {
    Builder { program, columns, next: 0 }.object(fields)
}

struct Builder<'a> {
    program: &'static Program,
    columns: &'a [Column],
    next: usize,
}

impl Builder<'_> {
    fn object(&mut self, fields: &'static [Field]) -> Vec<Member> {
        let member = |field: &'static Field| {
            let (first, value) = (self.next, self.node(&field.shape));
            let choice = self.columns[first].choice.filter(|_| matches!(value, Node::Cell(_)));
            let key = choice.unwrap_or(field.name.as_bytes());
            Member { key, lead: [b"\"", key, b"\":"].concat(), value }
        };
        fields.iter().map(member).collect()
    }

    fn node(&mut self, shape: &Shape) -> Node {
        match shape {
            Shape::Array { item, length, .. } => Node::Array((0..*length).map(|_| self.node(item)).collect()),
            &Shape::Struct(index) => Node::Object(self.object(&self.program.structs[index].fields)),
            _ => {
                self.next += 1;
                Node::Cell(self.next - 1)
            }
        }
    }
}
