//! The bytes that an access can touch when its index has strides, as in an array of structs, and whether accesses of
//! different types can meet.

use smallvec::SmallVec;

use crate::interface::{Alignment, Interface, Shape};
use crate::l0::{Function, Op, Value};
use crate::scalar::{BinaryOp, Scalar};

/// An index of more terms than this counts as reaching everything below its bound. No array of 1 GiB has as many
/// dimensions that are longer than one.
const MAX_TERMS: usize = 32;

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
struct Axis {
    stride: u64,
    count: u64,
}

/// A scalar at `start`, and at each sum of steps along the axes from there.
#[derive(Clone, PartialEq, Eq, Hash)]
pub struct Lattice {
    start: u64,
    pub scalar: Scalar,
    axes: SmallVec<[Axis; 2]>,
}

impl Lattice {
    pub fn at(start: u32, scalar: Scalar) -> Lattice {
        Lattice { start: start.into(), scalar, axes: SmallVec::new() }
    }

    /// Repeated that often, at that distance in bytes.
    pub fn repeated(mut self, stride: u64, count: u64) -> Lattice {
        self.axes.extend((count > 1 && stride > 0).then_some(Axis { stride, count }));
        self
    }

    /// Moved on by each value of an index, whose `within` has been proved.
    pub fn indexed(self, function: &Function, index: Value) -> Lattice {
        let size = self.scalar.size().into();
        let mut exact = self.clone();
        match function[index].op {
            _ if exact.add_term(function, index, size, &mut (4 * MAX_TERMS)).is_some() => exact,
            Op::Within(length) => self.repeated(size, length.into()),
            _ => self,
        }
    }

    fn add_term(&mut self, function: &Function, term: Value, scale: u64, fuel: &mut usize) -> Option<()> {
        *fuel = fuel.checked_sub(1)?;
        match (function[term].op, &function[term].args[..]) {
            (Op::Const(bits), _) => self.start = self.start.checked_add(bits.checked_mul(scale)?)?,
            (Op::Index(length), _) => *self = self.clone().repeated(scale, length.into()),
            (Op::Within(_) | Op::Imm, &[inner]) => self.add_term(function, inner, scale, fuel)?,
            (Op::Binary(BinaryOp::AddWrap), &[left, right]) => {
                self.add_term(function, left, scale, fuel)?;
                self.add_term(function, right, scale, fuel)?;
            }
            (Op::Binary(BinaryOp::MulWrap), &[left, right]) => {
                self.add_term(function, left, scale.checked_mul(function.as_constant(right)?)?, fuel)?;
            }
            _ => return None,
        }
        Some(())
    }

    fn end(&self) -> u64 {
        let reaches = self.axes.iter().map(|axis| axis.stride.saturating_mul(axis.count - 1));
        reaches.fold(self.start.saturating_add(self.scalar.size().into()), u64::saturating_add)
    }

    /// Adds one for each part of a value that lies wherever `self` does.
    pub fn add_parts(&self, interface: &Interface, shape: &Shape, alignment: Alignment, parts: &mut Vec<Lattice>) {
        let moved = |bytes: u32, scalar| Lattice { start: self.start + u64::from(bytes), scalar, ..self.clone() };
        match shape {
            Shape::Element(element) => parts.push(moved(0, element.scalar())),
            &Shape::Text(capacity) => {
                let word = alignment.text_word(capacity);
                parts.push(moved(0, word).repeated(word.size().into(), (capacity / word.size()).into()));
            }
            Shape::Optional(value) => {
                self.add_parts(interface, value, alignment, parts);
                parts.push(moved(interface.size_of(value), Scalar::Bool));
            }
            Shape::Array(item, length) => {
                let stride = interface.size_of(item);
                let elements = self.clone().repeated(stride.into(), (*length).into());
                elements.add_parts(interface, item, alignment.after(stride), parts);
            }
            Shape::Struct(id) => {
                for field in &interface.structs[*id].fields {
                    let start = moved(field.offset, self.scalar);
                    start.add_parts(interface, &field.shape, alignment.after(field.offset), parts);
                }
            }
        }
    }
}

/// Two of them, of different types, that may share a byte.
pub fn clash<T: Copy>(lattices: &mut [(Lattice, T)]) -> Option<[(Scalar, T); 2]> {
    lattices.sort_by_key(|(lattice, _)| lattice.start);
    let mut rest = lattices;
    while let Some((first, _)) = rest.first() {
        let mut reach = first.end();
        let overlaps = |(lattice, _): &&(Lattice, T)| {
            let is_within = lattice.start < reach;
            reach = reach.max(if is_within { lattice.end() } else { 0 });
            is_within
        };
        let count = 1 + rest[1..].iter().take_while(overlaps).count();
        let (cluster, later) = rest.split_at_mut(count);
        if let Some(other) = cluster.iter().find(|(lattice, _)| lattice.scalar != cluster[0].0.scalar) {
            let suspects = [&cluster[0], other].map(|(lattice, tag)| (lattice.scalar, *tag));
            if let found @ Some(_) = if fold(cluster).is_some() { clash(cluster) } else { Some(suspects) } {
                return found;
            }
        }
        rest = later;
    }
    None
}

/// Takes all addresses modulo the longest stride, which lays the elements of an array over each other. What meets
/// before still meets afterwards. It fails if they do not fit that pattern.
fn fold<T>(cluster: &mut [(Lattice, T)]) -> Option<()> {
    let period = cluster.iter().flat_map(|(lattice, _)| &lattice.axes).map(|axis| axis.stride).max()?;
    for (lattice, _) in cluster.iter_mut() {
        lattice.axes.retain(|axis| axis.stride != period);
        lattice.start %= period;
        // So each fold at least halves the period.
        lattice.axes.iter().all(|axis| axis.stride <= period / 2).then_some(())?;
    }
    // An element need not begin at a multiple of the period, so count from a place that nothing lies across.
    cluster.sort_by_key(|(lattice, _)| lattice.start);
    let mut reach = cluster.iter().map(|(lattice, _)| lattice.end()).max()?.saturating_sub(period);
    let origin = cluster.iter().find_map(|(lattice, _)| {
        let is_clear = reach <= lattice.start;
        reach = reach.max(lattice.end());
        is_clear.then_some(lattice.start)
    })?;
    cluster.iter_mut().for_each(|(lattice, _)| lattice.start = (lattice.start + period - origin) % period);
    Some(())
}
