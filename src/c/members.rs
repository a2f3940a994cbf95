//! The header's structs as trees, in which an offset finds the member that C calls it by.

use std::rc::Rc;

use super::expression::CType;
use crate::interface::{self, CNames, CURSOR_SIZE, CoreNames, Field, Interface, QUEUE_HEADER, StreamId, offset};
use crate::scalar::Scalar;

#[derive(Clone)]
pub enum Tree {
    Leaf(CType),
    Array {
        item: Rc<Tree>,
        stride: u32,
        length: u32,
    },
    /// In the order of their offsets.
    Struct(Rc<[Member]>),
}

pub struct Member {
    name: String,
    offset: u32,
    tree: Tree,
}

/// A part of an address that varies: `index` is below `count`, and is multiplied by `stride`.
#[derive(Clone, Copy)]
pub struct Term<I> {
    pub index: I,
    pub stride: u32,
    pub count: u32,
}

pub enum Step<I> {
    Member(String),
    /// A sum of terms, whose strides count elements, and a constant.
    Subscript(Vec<Term<I>>, u32),
}

impl Tree {
    pub fn array(item: Tree, stride: u32, length: u32) -> Tree {
        Tree::Array { item: item.into(), stride, length }
    }

    /// The way to a scalar, and its type. There is none unless every subscript is sure to stay within its own array.
    pub fn path<I: Copy>(&self, mut offset: u32, terms: &[Term<I>]) -> Option<(Vec<Step<I>>, CType)> {
        let (mut tree, mut terms, mut steps) = (self, terms.to_vec(), Vec::new());
        loop {
            match *tree {
                Tree::Leaf(ty) => return (offset == 0 && terms.is_empty()).then_some((steps, ty)),
                Tree::Struct(ref members) => {
                    let member = members[..members.partition_point(|member| member.offset <= offset)].last()?;
                    steps.push(Step::Member(member.name.clone()));
                    (tree, offset) = (&member.tree, offset - member.offset);
                }
                Tree::Array { ref item, stride, length } => {
                    let own = terms.extract_if(.., |term| term.stride % stride == 0);
                    let own: Vec<_> = own.map(|term| Term { stride: term.stride / stride, ..term }).collect();
                    let reach: u64 = own.iter().map(|term| u64::from(term.stride) * u64::from(term.count - 1)).sum();
                    if reach + u64::from(offset / stride) >= length.into() {
                        return None;
                    }
                    steps.push(Step::Subscript(own, offset / stride));
                    (tree, offset) = (item, offset % stride);
                }
            }
        }
    }
}

/// The types through which a core's code reaches the host's memory.
pub struct Members<'a> {
    pub interface: &'a Interface,
    pub names: &'a CNames,
}

fn member(name: &str, offset: u32, tree: Tree) -> Member {
    Member { name: name.to_owned(), offset, tree }
}

fn leaf(scalar: Scalar) -> Tree {
    Tree::Leaf(scalar.into())
}

impl Members<'_> {
    pub fn record(&self, stream: StreamId) -> Tree {
        self.fields(&self.interface.streams[stream].fields, &self.names.streams[stream].fields)
    }

    /// The offsets are L0's, in which a pointer has eight bytes.
    pub fn io(&self, core: &interface::Core, names: &CoreNames) -> Tree {
        let cursors = core.io().zip((0..).step_by(CURSOR_SIZE as usize)).zip(&names.cursors);
        let cursor = |((stream, offset), name): ((StreamId, u32), &String)| {
            let pointer = Tree::Leaf(CType::Cursor(stream));
            member(name, offset, Tree::Struct([member("next", 0, pointer.clone()), member("end", 8, pointer)].into()))
        };
        Tree::Struct(cursors.map(cursor).collect())
    }

    /// Its public members and its phase.
    pub fn state(&self, core: &interface::Core, names: &CoreNames) -> Tree {
        let params = self.interface.params.iter().map(|param| &param.field);
        let mut members = vec![
            member(&names.private[0], offset::PHASE, Tree::array(leaf(Scalar::U32), 4, 2)),
            member("step_counter", offset::STEP_COUNTER, leaf(Scalar::U64)),
            member("params", core.params, self.fields(params, &self.names.params)),
        ];
        for (actor, names) in core.actors.iter().zip(&names.actors).filter(|(actor, _)| !actor.fields.is_empty()) {
            members.push(member(&names.member, actor.offset, self.fields(&actor.fields, &names.fields)));
        }
        if let Some(output) = core.output {
            let scalar = output.element.scalar();
            let values = member("values", QUEUE_HEADER, Tree::array(leaf(scalar), scalar.size(), output.capacity));
            let parts = [member("count", 0, leaf(Scalar::U64)), values];
            members.push(member("output", output.offset, Tree::Struct(parts.into())));
        }
        members.sort_by_key(|member| member.offset);
        Tree::Struct(members.into())
    }

    fn fields<'f>(&self, fields: impl IntoIterator<Item = &'f Field>, names: &[String]) -> Tree {
        let members = fields.into_iter().zip(names).map(|(field, name)| member(name, field.offset, self.tree(field)));
        Tree::Struct(members.collect())
    }

    fn tree(&self, field: &Field) -> Tree {
        let scalar = field.shape.element.scalar();
        let wrap = |(item, size), &length| (Tree::array(item, size, length), size * length);
        field.shape.lengths.iter().rev().fold((leaf(scalar), scalar.size()), wrap).0
    }
}
