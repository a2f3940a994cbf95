//! The header's structs as trees, in which an offset finds the member that C calls it by.

use std::rc::Rc;

use rustc_hash::FxHashMap;

use super::expression::CType;
use crate::interface::{self, CNames, CoreNames, Field, Interface, Order, QUEUE_HEADER, Shape, StreamId, offset};
use crate::scalar::Scalar;

#[derive(Clone)]
pub enum Tree {
    Leaf(CType),
    /// That many `char`s, which L0 reads and writes as little-endian words.
    Text(u32),
    Array {
        item: Rc<Tree>,
        stride: u32,
        length: u32,
    },
    /// In the order of their offsets.
    Struct(Rc<[CMember]>),
}

pub struct CMember {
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
                Tree::Text(_) => return None,
                Tree::Struct(ref members) => {
                    let member = member_at(members, offset)?;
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

    pub fn is_text(&self, offset: u32) -> bool {
        match *self {
            Tree::Leaf(_) => false,
            Tree::Text(capacity) => offset < capacity,
            Tree::Array { ref item, stride, length } => offset / stride < length && item.is_text(offset % stride),
            Tree::Struct(ref members) => {
                member_at(members, offset).is_some_and(|member| member.tree.is_text(offset - member.offset))
            }
        }
    }

    /// The same as a C expression on an unsigned offset, unless there is no text at all.
    pub fn text_test(&self, offset: &str) -> Option<String> {
        match self {
            Tree::Leaf(_) => None,
            Tree::Text(capacity) => Some(format!("{offset} < {capacity}")),
            Tree::Array { item, stride, length } => {
                let within = item.text_test(&format!("{offset} % {stride}"))?;
                Some(format!("({offset} < {} && {within})", stride * length))
            }
            Tree::Struct(members) => {
                let test = |member: &CMember| member.tree.text_test(&format!("({offset} - {})", member.offset));
                members.iter().filter_map(test).reduce(|a, b| format!("{a} || {b}")).map(|any| format!("({any})"))
            }
        }
    }
}

fn member_at(members: &[CMember], offset: u32) -> Option<&CMember> {
    members[..members.partition_point(|member| member.offset <= offset)].last()
}

/// The types through which a core's code reaches the host's memory.
pub struct Members<'a> {
    interface: &'a Interface,
    names: &'a CNames,
    /// One tree serves every use of a struct or an optional, or nested ones could take exponential time.
    shown: FxHashMap<&'a Shape, Tree>,
}

fn member(name: &str, offset: u32, tree: Tree) -> CMember {
    CMember { name: name.to_owned(), offset, tree }
}

fn leaf(scalar: Scalar) -> Tree {
    Tree::Leaf(scalar.into())
}

impl<'a> Members<'a> {
    pub fn new(interface: &'a Interface, names: &'a CNames) -> Self {
        let mut members = Members { interface, names, shown: FxHashMap::default() };
        for shape in interface.shown_types() {
            let tree = match shape {
                &Shape::Struct(id) => members.fields(&interface.structs[id].fields, &names.structs[shape].fields),
                Shape::Optional(value) => {
                    let present = member("present", interface.size_of(value), leaf(Scalar::Bool));
                    Tree::Struct([member("value", 0, members.tree(value)), present].into())
                }
                _ => continue,
            };
            members.shown.insert(shape, tree);
        }
        members
    }

    pub fn record(&self, stream: StreamId) -> Tree {
        self.fields(&self.interface.streams[stream].fields, &self.names.streams[stream].fields)
    }

    /// The offsets are L0's, in which a pointer has eight bytes.
    pub fn io(&self, core: &interface::Core, names: &CoreNames) -> Tree {
        let cursors = core.cursors().zip(&names.cursors);
        let cursor = |((stream, offset), name): ((StreamId, u32), &String)| {
            let [next, end] =
                [("next", 0), ("end", 8)].map(|(name, at)| member(name, at, Tree::Leaf(CType::Cursor(stream))));
            member(name, offset, Tree::Struct([next, end, member("ended", 16, leaf(Scalar::Bool))].into()))
        };
        Tree::Struct(cursors.map(cursor).collect())
    }

    /// Its public members and its phase.
    pub fn state(&self, core: &interface::Core, names: &CoreNames) -> Tree {
        let params = self.interface.params.iter().map(|param| &param.field);
        let fault = [
            member("kind", offset::FAULT_KIND, leaf(Scalar::U32)),
            member("line", offset::FAULT_LINE, leaf(Scalar::U32)),
            member("column", offset::FAULT_COLUMN, leaf(Scalar::U32)),
            member("site", offset::FAULT_SITE, leaf(Scalar::U32)),
            member("step", offset::FAULT_STEP, leaf(Scalar::U64)),
        ];
        let mut members = vec![
            member("fault", 0, Tree::Struct(fault.into())),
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
        if let Some(order) = &core.order {
            let parts = [
                member("latest", Order::LATEST, leaf(order.key.scalar())),
                member("source", Order::SOURCE, leaf(Scalar::U32)),
                member("l1_pauses", Order::PAUSES, leaf(Scalar::U32)),
            ];
            members.push(member(&names.order, order.offset, Tree::Struct(parts.into())));
        }
        members.sort_by_key(|member| member.offset);
        Tree::Struct(members.into())
    }

    fn fields<'f>(&self, fields: impl IntoIterator<Item = &'f Field>, names: &[String]) -> Tree {
        let members =
            fields.into_iter().zip(names).map(|(field, name)| member(name, field.offset, self.tree(&field.shape)));
        Tree::Struct(members.collect())
    }

    fn tree(&self, shape: &Shape) -> Tree {
        match shape {
            Shape::Element(element) => leaf(element.scalar()),
            &Shape::Text(capacity) => Tree::Text(capacity),
            Shape::Array(item, length) => Tree::array(self.tree(item), self.interface.size_of(item), *length),
            Shape::Struct(_) | Shape::Optional(_) => self.shown[shape].clone(),
        }
    }
}
