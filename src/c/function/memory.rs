//! Loads and stores. Each names a member or an element where C is sure to agree that it is one, and otherwise copies
//! bytes, which no rule on types or bounds forbids.

use super::frame::Storage;
use super::numbering::Extent;
use super::prepare::accessed_scalar;
use super::translator::Translator;
use crate::c::expression::{CType, Expression};
use crate::c::members::{Step, Term, Tree};
use crate::l0::{Address, Home, Op, RegionKind, Value};
use crate::scalar::{BinaryOp, Scalar};

/// The deepest sum in which an index is taken apart.
const MAX_TERM_DEPTH: u32 = 8;

#[derive(Clone, Copy)]
enum Index {
    Value(Value),
    /// That of the loop which does a fill.
    Counter,
    /// All that has been added to a pointer to a record, to give this one within it.
    Interior(Value),
}

const COUNTER: &str = "l1_i";

/// A scalar in memory.
#[derive(Clone, Copy)]
pub struct Access {
    address: Address,
    scalar: Scalar,
    /// For memory of the host's.
    pointer: Option<Value>,
    index: Option<Term<Index>>,
    is_load: bool,
}

enum Place {
    Object(Expression),
    /// A pointer, and whether the bytes there are little-endian on every processor.
    Bytes(String, bool),
}

impl Translator<'_, '_, '_> {
    fn access(&self, inst: Value) -> Access {
        let (data, scalar) = (&self.function[inst], accessed_scalar(self.function, inst));
        let address = data.op.address().expect("it is an access");
        let (pointer, index) = match (self.regions[address.region].home.is_hosts(), data.place()) {
            (true, pointer) => (pointer, None),
            (false, index) => (None, index),
        };
        let mut access = Access { address, scalar, pointer, index: None, is_load: data.is_load() };
        if let Some(interior) = pointer.filter(|_| data.is_load()) {
            let (record, addends) = self.addends(interior);
            access.pointer = Some(record);
            let term = Term { index: Index::Interior(interior), stride: 1, count: u32::MAX };
            access.index = Some(term).filter(|_| !addends.is_empty());
        }
        match index.map(|index| (index, self.function[index].op, &self.function[index].args[..])) {
            Some((_, Op::Const(index), _)) => access.address = address.plus(index as u32 * scalar.size()),
            // Its check always fails, so the access is never reached.
            Some((_, _, &[operand])) if self.function.as_constant(operand).is_some() => {}
            Some((index, Op::Index(count) | Op::Within(count), _)) => {
                access.index = Some(Term { index: Index::Value(index), stride: scalar.size(), count });
            }
            Some(_) => unreachable!("the verifier knows the bound of every index"),
            None => {}
        }
        access
    }

    /// A pointer without the bytes that have been added to it, and those.
    fn addends(&self, mut pointer: Value) -> (Value, Vec<Value>) {
        let mut addends = Vec::new();
        while let (Op::Binary(BinaryOp::AddWrap), &[a, b]) =
            (self.function[pointer].op, &self.function[pointer].args[..])
        {
            pointer = if self.ty(a).is_pointer() { a } else { b };
            addends.push(if pointer == a { b } else { a });
        }
        (pointer, addends)
    }

    pub fn load(&mut self, inst: Value) -> Expression {
        self.reads.memory.extend(Extent::of(self.function, inst, self.regions));
        let access = self.access(inst);
        match self.place(access) {
            Place::Object(object) => object,
            Place::Bytes(pointer, is_little_endian) => {
                let name = if is_little_endian { "load_le" } else { "load" };
                let load = self.context.file.helpers.typed(name, access.scalar);
                Expression::atom(format!("{load}({pointer})"), access.scalar)
            }
        }
    }

    pub fn store(&mut self, inst: Value) -> String {
        let (access, value) = (self.access(inst), self.function[inst].args[0]);
        let is_anywhere = access.index.is_some() && self.regions[access.address.region].home == Home::State(0);
        if is_anywhere && access.scalar.size() > 1 && self.context.state.text_test("").is_some() {
            return self.restore(access, value);
        }
        let value = self.operand(value);
        self.assign(access, value)
    }

    /// A store of the undo log's, which learns only as it runs whether its word is one of a text.
    fn restore(&mut self, access: Access, value: Value) -> String {
        let [text, other] = [true, false].map(|is_little_endian| {
            let (pointer, value) = (self.bytes(access), self.operand(value));
            self.store_bytes(&pointer, is_little_endian, access.scalar, value)
        });
        let offset = self.sum(access.index.as_slice(), access.address.offset).cast(CType::Size);
        let context = &mut *self.context;
        let is_text =
            context.is_text.get_or_insert_with(|| context.file.names.global(&format!("{}_is_text", context.stem)));
        format!("if ({is_text}({offset})) {text} else {other}")
    }

    fn store_bytes(&mut self, pointer: &str, is_little_endian: bool, scalar: Scalar, value: Expression) -> String {
        let store = self.context.file.helpers.typed(if is_little_endian { "store_le" } else { "store" }, scalar);
        format!("{store}({pointer}, {});", value.fit(scalar))
    }

    /// A store to the state, or through `io`.
    pub fn write(&mut self, address: Address, scalar: Scalar, io: Value, value: Expression) -> String {
        let pointer = Some(io).filter(|_| self.regions[address.region].home.is_hosts());
        self.assign(Access { address, scalar, pointer, index: None, is_load: false }, value)
    }

    pub fn fill(&mut self, inst: Value, count: u32) -> String {
        let (access, value) = (self.access(inst), self.function[inst].args[0]);
        if self.function.as_constant(value) == Some(0) {
            return format!("L1_MEMSET({}, 0, {});", self.bytes(access), count * access.scalar.size());
        }
        let index = Some(Term { index: Index::Counter, stride: access.scalar.size(), count });
        let value = self.operand(value);
        let store = self.assign(Access { index, ..access }, value);
        format!("for (size_t {COUNTER} = 0; {COUNTER} < {count}; {COUNTER}++) {store}")
    }

    fn assign(&mut self, access: Access, value: Expression) -> String {
        match self.place(access) {
            Place::Object(object) => {
                let value = value.fit(object.ty);
                // clang warns of assigning a variable to itself.
                if value.to_string() == object.to_string() {
                    format!("(void){value};")
                } else {
                    format!("{object} = {value};")
                }
            }
            Place::Bytes(pointer, is_little_endian) => {
                self.store_bytes(&pointer, is_little_endian, access.scalar, value)
            }
        }
    }

    fn place(&mut self, access: Access) -> Place {
        let (id, scalar) = (access.address.region, access.scalar);
        let region = &self.regions[id];
        let array =
            |element: Scalar| Tree::array(Tree::Leaf(element.into()), element.size(), region.size / element.size());
        let (tree, base) = match region.home {
            Home::State(_) if matches!(region.kind, RegionKind::Local | RegionKind::Arguments) => (None, 0),
            Home::State(base) => (Some(self.context.state.clone()), base),
            Home::Io => (Some(self.context.io.clone()), 0),
            Home::Stream(stream) => {
                // A step that writes several records may reach them all from the first.
                let (record, size) =
                    (self.context.records[&stream].clone(), self.context.interface.streams[stream].size);
                let before = access.address.offset / size;
                (Some(if before == 0 { record } else { Tree::array(record, size, before + 1) }), 0)
            }
            Home::Data(_) => (self.context.table_types[&id].map(|elements| array(elements.loaded)), 0),
            Home::Frame(_) => match self.prepared.frame.locals[self.prepared.frame.homes[&id].0].storage {
                Storage::Variable(ty) => (Some(Tree::Leaf(ty)), 0),
                Storage::Array(element) => (Some(array(element)), 0),
                Storage::Bytes => (None, 0),
            },
        };
        let is_own = matches!(region.kind, RegionKind::Local | RegionKind::Arguments | RegionKind::Constant);
        let is_text = tree.as_ref().is_some_and(|tree| tree.is_text(base + access.address.offset));
        let path = tree.and_then(|tree| self.path(&tree, base + access.address.offset, access.index));
        match path.filter(|&(_, ty)| !matches!(ty, CType::Scalar(own) if own.size() != scalar.size())) {
            Some((steps, ty)) if let Some(Some(elements)) = self.context.table_types.get(&id).copied() => {
                Place::Object(Expression::atom(self.spell(access, steps), elements.stored).cast(ty))
            }
            Some((steps, ty)) if is_own || ty.is_pointer() || ty == scalar.into() => {
                Place::Object(Expression::atom(self.spell(access, steps), ty))
            }
            // A host's bool may be any byte.
            Some((steps, _)) => Place::Bytes(format!("&{}", self.spell(access, steps)), false),
            None => Place::Bytes(self.bytes(access), (is_own || is_text) && scalar.size() > 1),
        }
    }

    fn path(&self, tree: &Tree, offset: u32, index: Option<Term<Index>>) -> Option<(Vec<Step<Index>>, CType)> {
        tree.path(offset, index.as_slice()).or_else(|| {
            let Term { index, stride, .. } = index?;
            let parts = match index {
                Index::Value(index) if matches!(self.function[index].op, Op::Within(_)) => {
                    vec![self.function[index].args[0]]
                }
                Index::Interior(pointer) => self.addends(pointer).1,
                Index::Value(_) | Index::Counter => return None,
            };
            let (mut offset, mut terms) = (offset, Vec::new());
            parts.into_iter().try_for_each(|part| self.take_apart(part, stride, &mut offset, &mut terms, 0))?;
            tree.path(offset, &terms)
        })
    }

    /// Finds the indices of an array of arrays again in the one that was made of them.
    fn take_apart(
        &self,
        sum: Value,
        stride: u32,
        offset: &mut u32,
        terms: &mut Vec<Term<Index>>,
        depth: u32,
    ) -> Option<()> {
        let small = |value| u32::try_from(self.function.as_constant(value)?).ok();
        let mut part = |value, factor: u32| {
            self.take_apart(
                value,
                stride.checked_mul(factor)?,
                offset,
                terms,
                Some(depth + 1).filter(|&depth| depth < MAX_TERM_DEPTH)?,
            )
        };
        match (self.function[sum].op, &self.function[sum].args[..]) {
            (Op::Binary(BinaryOp::AddWrap), &[a, b]) => part(a, 1).and_then(|()| part(b, 1))?,
            (Op::Binary(BinaryOp::MulWrap), &[a, b]) => part(a, small(b)?)?,
            (Op::Binary(BinaryOp::ShiftLeft), &[a, b]) => part(a, 1u32.checked_shl(small(b)?)?)?,
            (Op::Index(count) | Op::Within(count), &[operand]) if self.function.as_constant(operand).is_none() => {
                terms.push(Term { index: Index::Value(sum), stride, count });
            }
            _ => *offset = offset.checked_add(small(sum)?.checked_mul(stride)?)?,
        }
        Some(())
    }

    /// The variable, or the pointer, through which a region is reached.
    fn root(&mut self, access: Access) -> String {
        let id = access.address.region;
        match (&self.regions[id].home, access.pointer) {
            (_, Some(pointer)) => self.operand(pointer).as_base(),
            (Home::Data(_), _) => self.context.table(id).to_owned(),
            (Home::Frame(_), _) => self.local_name(self.prepared.frame.homes[&id].0, access.is_load),
            _ => "state".to_owned(),
        }
    }

    fn spell(&mut self, access: Access, steps: Vec<Step<Index>>) -> String {
        let mut text = self.root(access);
        for (number, step) in steps.into_iter().enumerate() {
            match step {
                Step::Member(name) => text.extend([if number == 0 { "->" } else { "." }, &name]),
                Step::Subscript(terms, constant) => text += &format!("[{}]", self.sum(&terms, constant)),
            }
        }
        text
    }

    /// A pointer to the first byte of an access.
    fn bytes(&mut self, access: Access) -> String {
        let (id, mut offset) = (access.address.region, access.address.offset);
        let start = match self.regions[id].home {
            Home::State(_) => self.view_name(id),
            Home::Data(_) => self.root(access),
            _ => {
                offset += self.prepared.frame.homes.get(&id).map_or(0, |&(_, start)| start);
                format!("({}unsigned char *){}", if access.is_load { "const " } else { "" }, self.root(access))
            }
        };
        if access.index.is_none() && offset == 0 {
            start
        } else {
            let (start, distance) = (Expression::atom(start, CType::Io), self.sum(access.index.as_slice(), offset));
            Expression::infix(&start, "+", &distance, start.ty).to_string()
        }
    }

    fn sum(&mut self, terms: &[Term<Index>], constant: u32) -> Expression {
        let number = |number: u32| Expression::integer(number.into(), Scalar::I32);
        let mut parts = Vec::new();
        for term in terms {
            let index = match term.index {
                Index::Value(index) => self.subscript(self.function[index].args[0]),
                Index::Counter => Expression::atom(COUNTER, CType::Size),
                Index::Interior(pointer) => {
                    parts
                        .extend(self.addends(pointer).1.into_iter().map(|bytes| self.operand(bytes).cast(CType::Size)));
                    continue;
                }
            };
            // A lone index stays within `int`, like any offset.
            let index = if terms.len() > 1 { index.cast(CType::Size) } else { index };
            parts.push(if term.stride == 1 {
                index
            } else {
                Expression::infix(&index, "*", &number(term.stride), index.ty)
            });
        }
        parts.extend((constant > 0 || parts.is_empty()).then(|| number(constant)));
        parts.into_iter().reduce(|sum, part| Expression::infix(&sum, "+", &part, sum.ty)).expect("there is a part")
    }

    /// An index that is in range, in whatever type it had before it was widened.
    fn subscript(&mut self, index: Value) -> Expression {
        match (self.function[index].op, &self.function[index].args[..]) {
            (Op::Convert, &[narrow])
                if self.function[index].ty.size() == 8 && self.function[narrow].ty.scalar.is_integer() =>
            {
                self.subscript(narrow)
            }
            _ => self.operand(index),
        }
    }
}
