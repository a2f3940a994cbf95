//! Initial values, of the state and of local arrays.

use rustc_hash::FxHashMap;

use super::Emitter;
use crate::interface::{Element, Shape};
use crate::l0::{Address, Op, Value};
use crate::l1::{Init, Site};
use crate::scalar::{BinaryOp, Bits, Scalar};

/// An array that is being given its value, seen as flat.
#[derive(Clone, Copy)]
pub struct Array {
    start: Address,
    scalar: Scalar,
    length: u32,
    site: Site,
}

impl Array {
    pub fn new(start: Address, shape: &Shape, site: Site) -> Array {
        Array { start, scalar: shape.element.scalar(), length: shape.lengths.iter().product(), site }
    }

    fn element(self, index: u32) -> Address {
        self.start.plus(index * self.scalar.size())
    }
}

/// The scalar that the value repeats throughout, and how often.
fn uniform<T: Copy>(init: &Init<T>) -> Option<(T, u32)> {
    match init {
        Init::Scalar(scalar) => Some((*scalar, 1)),
        Init::List(_) => None,
        Init::Repeat(item, count) => uniform(item).map(|(scalar, inner)| (scalar, inner * count)),
    }
}

impl Emitter<'_> {
    /// The state begins as zeros. Scalars are stored all the same, so that the code shows each one's first value.
    pub(super) fn initial_values(&mut self) {
        let mut zeros: FxHashMap<Scalar, Value> = FxHashMap::default();
        let mut store = |this: &mut Self, address: Address, ty: Scalar, bits: Bits| {
            let value = match bits {
                0 => *zeros.entry(ty).or_insert_with(|| this.literal(ty, 0)),
                _ => this.literal(ty, bits),
            };
            this.perform(Op::Store(address), &[value]);
        };
        let program = self.program;
        for (param, declared) in self.interface.params.iter().zip(&program.params) {
            self.origins.at_span(declared.declaration.span);
            store(self, self.memory.param(param), declared.ty.scalar(), param.default);
        }
        for &id in self.core.actors.iter().flat_map(|&actor| &program[actor].fields) {
            let (field, address) = (&program[id], self.memory.field(id));
            let (ty, site) = (field.shape.element.scalar(), Site { span: field.declaration.span, number: 0 });
            self.origins.near(site);
            match &field.init {
                None if field.shape.lengths.is_empty() => store(self, address, ty, 0),
                None => {}
                Some(Init::Scalar(bits)) => store(self, address, ty, *bits),
                Some(init) => {
                    let unless_zero = |this: &mut Self, bits| (bits != 0).then(|| this.literal(ty, bits));
                    self.initialise(Array::new(address, &field.shape, site), 0, init, &unless_zero);
                }
            }
        }
        self.origins.at_core();
        store(self, self.memory.step_counter, Scalar::U64, 0);
        if let Some(output) = self.memory.output {
            store(self, output.at(0), Scalar::U64, 0);
        }
    }

    /// Gives the elements from `first` on their value, and returns the index after the last. `evaluate` gives
    /// nothing for a scalar that is there already.
    pub(super) fn initialise<T: Copy>(
        &mut self,
        array: Array,
        first: u32,
        init: &Init<T>,
        evaluate: &impl Fn(&mut Self, T) -> Option<Value>,
    ) -> u32 {
        if let Some((scalar, count)) = uniform(init) {
            if let Some(value) = evaluate(self, scalar) {
                let address = array.element(first);
                self.perform(if count == 1 { Op::Store(address) } else { Op::Fill(address, count) }, &[value]);
            }
            return first + count;
        }
        match init {
            Init::Scalar(_) => unreachable!("a scalar is uniform"),
            Init::List(items) => items.iter().fold(first, |next, item| self.initialise(array, next, item, evaluate)),
            Init::Repeat(item, count) => {
                let before = self.graph.appended();
                let period = self.initialise(array, first, item, evaluate) - first;
                let end = first + period * count;
                if *count > 1 && self.graph.appended() > before {
                    self.repeat(array, first + period..end, period);
                }
                end
            }
        }
    }

    /// Copies to each of these elements the one that stands a period before it.
    fn repeat(&mut self, array: Array, elements: std::ops::Range<u32>, period: u32) {
        let (stacks, ty) = (self.memory.stacks(), Scalar::U64);
        let counter = self.memory.add_local("element".into(), &Element::Scalar(ty).into()).at(0);
        self.count(counter, ty, [elements.start.into(), elements.end.into()], array.site, None, |this| {
            let (to, period) = (this.compute(Op::Load(counter), ty, &[]), this.graph.constant(ty, period.into()));
            let from = this.compute(Op::Binary(BinaryOp::SubWrap), ty, &[to, period]);
            let [from, to] = [from, to].map(|index| this.compute(Op::Index(array.length), ty, &[index]));
            let value = this.compute(Op::Load(array.start), array.scalar, &[from]);
            this.perform(Op::Store(array.start), &[value, to]);
        });
        self.memory.cut_back(stacks);
    }
}
