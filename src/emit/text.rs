//! Texts, which are copied, compared and hashed a word at a time.
//!
//! Each lies in the widest little-endian words that its place allows. Two texts are worked on in pieces as wide as the
//! wider of their words, and past its capacity a text reads as zeros.

use std::sync::Arc;

use super::Emitter;
use super::data::Data;
use super::location::{Location, Subscript};
use super::places::ElementIndex;
use super::shapes::MAX_STRAIGHT;
use crate::l0::{Args, Op, Value};
use crate::l1::TypeId;
use crate::scalar::BinaryOp::{And, MulWrap, Or, Shl, Shr, SubWrap, Xor};
use crate::scalar::{Comparison, Fault, Scalar};

enum Text {
    /// One that is too short for a loop.
    Literal(Arc<[u8]>),
    Stored(TextWords),
}

struct TextWords {
    start: Location,
    word: Scalar,
    capacity: u32,
}

/// The bytes of a text that one integer covers.
#[derive(Clone, Copy)]
struct Piece {
    ty: Scalar,
    offset: u32,
    /// In a loop, in which each text holds all of every piece or nothing of any.
    subscript: Option<Subscript>,
}

impl Text {
    fn capacity(&self) -> u32 {
        match self {
            Text::Literal(bytes) => bytes.len() as u32,
            Text::Stored(words) => words.capacity,
        }
    }

    fn word(&self) -> Scalar {
        if let Text::Stored(words) = self { words.word } else { Scalar::U8 }
    }
}

impl TextWords {
    fn new(start: Location, capacity: u32) -> TextWords {
        TextWords { word: start.alignment.text_word(capacity), start, capacity }
    }

    /// Those of a piece, each with its distance in bits from the piece's low end.
    fn within(&self, piece: Piece) -> impl Iterator<Item = (Location, u64)> {
        let offsets =
            (piece.offset..self.capacity.min(piece.offset + piece.ty.size())).step_by(self.word.size() as usize);
        offsets.map(move |offset| {
            let word = piece.subscript.into_iter().fold(self.start.clone().member(offset), Location::element);
            (word, u64::from(offset - piece.offset) * 8)
        })
    }
}

fn wider(a: Scalar, b: Scalar) -> Scalar {
    if a.size() < b.size() { b } else { a }
}

impl Emitter<'_> {
    /// As it lies, with whatever the host has left after its end.
    fn raw_text(&mut self, data: &Data, ty: TypeId) -> Text {
        match data {
            Data::Known(value) if value.text().len() as u64 <= MAX_STRAIGHT => Text::Literal(value.text().into()),
            _ => Text::Stored(TextWords::new(self.in_memory(data, ty), self.program.types.part_count(ty))),
        }
    }

    /// The same text, with nothing but zeros after its end.
    pub(super) fn cleaned_text(&mut self, data: &Data, ty: TypeId) -> Data {
        match data {
            Data::Stored(location) if location.is_hosts() => Data::Stored(self.snapshot(data, ty)),
            _ => data.clone(),
        }
    }

    fn text(&mut self, data: &Data, ty: TypeId) -> Text {
        let data = self.cleaned_text(data, ty);
        self.raw_text(&data, ty)
    }

    /// The piece must be at least as wide as the text's words.
    fn read_piece(&mut self, text: &Text, piece: Piece) -> Value {
        let words = match text {
            Text::Stored(words) => words,
            Text::Literal(bytes) => {
                let bytes = bytes.iter().skip(piece.offset as usize).take(piece.ty.size() as usize);
                return self.graph.constant(piece.ty, bytes.rfold(0, |bits, &byte| bits << 8 | u64::from(byte)));
            }
        };
        let mut whole = None;
        for (location, shift) in words.within(piece) {
            let word = self.load(&location, words.word);
            let word = self.wrap(word, piece.ty);
            whole = Some(whole.map_or(word, |lower| {
                let upper = self.binary_with(Shl, word, shift);
                self.binary(Or, lower, upper)
            }));
        }
        whole.unwrap_or_else(|| self.graph.constant(piece.ty, 0))
    }

    /// The integer of that type which begins so many bits from a piece's low end.
    fn extract(&mut self, piece: Value, shift: u64, ty: Scalar) -> Value {
        let shifted = if shift == 0 { piece } else { self.binary_with(Shr, piece, shift) };
        self.wrap(shifted, ty)
    }

    /// Goes through the pieces of the first `length` bytes, of texts with these capacities.
    fn fold_pieces(
        &mut self,
        ty: Scalar,
        length: u32,
        capacities: [u32; 2],
        first: Option<Value>,
        mut visit: impl FnMut(&mut Self, Piece, Option<Value>) -> Option<Value>,
    ) -> Option<Value> {
        let (stride, last) = (ty.size(), length.div_ceil(ty.size()));
        let ends = capacities.into_iter().flat_map(|capacity| [capacity / stride, capacity.div_ceil(stride)]);
        let mut cuts: Vec<u32> = ends.filter(|&cut| cut < last).chain([0, last]).collect();
        cuts.sort_unstable();
        cuts.windows(2).fold(first, |carried, run| {
            let (piece, count) =
                (|number: u32, subscript| Piece { ty, offset: number * stride, subscript }, run[1] - run[0]);
            if u64::from(count) <= MAX_STRAIGHT {
                return (run[0]..run[1]).fold(carried, |carried, number| visit(self, piece(number, None), carried));
            }
            self.fold_range(count, carried, |this, index, carried| {
                visit(this, piece(run[0], Some(Subscript { index, count, stride })), carried)
            })
        })
    }

    /// Goes through a text's whole capacity in pieces of a type that is no narrower than its words.
    pub(super) fn fold_text(
        &mut self,
        data: &Data,
        ty: TypeId,
        piece: Scalar,
        first: Option<Value>,
        mut visit: impl FnMut(&mut Self, Value, Option<Value>) -> Option<Value>,
    ) -> Option<Value> {
        let (text, capacity) = (self.text(data, ty), self.program.types.part_count(ty));
        self.fold_pieces(piece, capacity, [capacity, text.capacity()], first, |this, piece, carried| {
            let value = this.read_piece(&text, piece);
            visit(this, value, carried)
        })
    }

    /// Appends a text's whole capacity as words of a type that tiles it.
    pub(super) fn text_words(&mut self, data: &Data, ty: TypeId, word: Scalar, words: &mut Args) {
        let text = self.text(data, ty);
        let piece = wider(word, text.word());
        for offset in (0..self.program.types.part_count(ty)).step_by(piece.size() as usize) {
            let value = self.read_piece(&text, Piece { ty: piece, offset, subscript: None });
            let shifts = (0..piece.bits().into()).step_by(word.bits() as usize);
            words.extend(shifts.map(|shift| self.extract(value, shift, word)));
        }
    }

    pub(super) fn equal_texts(&mut self, sides: [&Data; 2], types: [TypeId; 2]) -> Value {
        let texts = [0, 1].map(|side| self.text(sides[side], types[side]));
        let (ty, [left, right]) = (wider(texts[0].word(), texts[1].word()), texts.each_ref().map(Text::capacity));
        // Where the shorter has ended, the other has too if its next byte is zero.
        let length = left.max(right).min(left.min(right) + 1);
        let none = self.graph.constant(ty, 0);
        let differences = self.fold_pieces(ty, length, [left, right], Some(none), |this, piece, so_far| {
            let [left, right] = texts.each_ref().map(|text| this.read_piece(text, piece));
            let difference = this.binary(Xor, left, right);
            Some(this.binary(Or, so_far?, difference))
        });
        self.compare_with(Comparison::Eq, differences.expect("each piece passes it on"), 0)
    }

    /// Stores as much of a text as the destination has room for.
    pub(super) fn copy_text(&mut self, to: &Location, to_type: TypeId, data: &Data, ty: TypeId) {
        let is_hosts = matches!(data, Data::Stored(location) if location.is_hosts());
        let goes_on = is_hosts.then(|| self.graph.constant(Scalar::Bool, 1));
        self.copy_text_while(goes_on, to, to_type, data, ty);
    }

    /// A copy of a text from the host if the condition holds, and otherwise empty text.
    pub(super) fn text_if(&mut self, condition: Value, data: &Data, ty: TypeId) -> Location {
        let copy = self.temporary(ty);
        self.touch(&copy, ty);
        self.copy_text_while(Some(condition), &copy, ty, data, ty);
        copy
    }

    /// With a condition, it writes zeros from where that fails or the text has a zero.
    fn copy_text_while(&mut self, goes_on: Option<Value>, to: &Location, to_type: TypeId, data: &Data, ty: TypeId) {
        let (from, to) = (self.raw_text(data, ty), TextWords::new(to.clone(), self.program.types.part_count(to_type)));
        let (ty, capacities) = (wider(from.word(), to.word), [from.capacity(), to.capacity]);
        self.fold_pieces(ty, to.capacity, capacities, goes_on, |this, piece, goes_on| {
            let value = this.read_piece(&from, piece);
            let (value, goes_on) = goes_on.map_or((value, None), |goes_on| this.cut_at_zero(value, goes_on));
            for (location, shift) in to.within(piece) {
                let word = this.extract(value, shift, to.word);
                this.store(&location, word);
            }
            goes_on
        });
    }

    /// A piece without what follows its first zero byte, and whether the text goes on after it.
    fn cut_at_zero(&mut self, piece: Value, goes_on: Value) -> (Value, Option<Value>) {
        let ty = self.graph.scalar_of(piece);
        let (ones, zero) = (ty.wrap(u64::MAX / 0xFF), self.graph.constant(ty, 0));
        let piece = self.select(goes_on, piece, zero);
        // Mycroft's test: the lowest bit of `marks` is the top bit of the first zero byte.
        let (borrowed, inverse) = (self.binary_with(SubWrap, piece, ones), self.not(piece));
        let marks = self.binary(And, borrowed, inverse);
        let marks = self.binary_with(And, marks, ones << 7);
        let before = self.binary_with(SubWrap, marks, 1);
        let through = self.binary(Xor, before, marks);
        (self.binary(And, piece, through), Some(self.compare_with(Comparison::Eq, marks, 0)))
    }

    /// `t[i]`
    pub(super) fn byte(&mut self, data: &Data, ty: TypeId, position: ElementIndex) -> Value {
        let data = self.cleaned_text(data, ty);
        let TextWords { start, word, capacity } =
            TextWords::new(self.in_memory(&data, ty), self.program.types.part_count(ty));
        let (size, count) = (word.size(), capacity / word.size());
        match position {
            ElementIndex::Fixed(index) => {
                let value = self.load(&start.member(index - index % size), word);
                self.extract(value, u64::from(index % size) * 8, Scalar::U8)
            }
            ElementIndex::Checked(index) if size == 1 => {
                self.load(&start.element(Subscript { index, count, stride: 1 }), word)
            }
            ElementIndex::Checked(index) => {
                let location = if count == 1 {
                    start
                } else {
                    let number = self.binary_with(Shr, index, size.ilog2().into());
                    let index = self.compute(Op::Index(count), Scalar::U64, &[number]);
                    start.element(Subscript { index, count, stride: size })
                };
                let (value, within) = (self.load(&location, word), self.binary_with(And, index, (size - 1).into()));
                let shift = self.binary_with(MulWrap, within, 8);
                let shifted = self.binary(Shr, value, shift);
                self.wrap(shifted, Scalar::U8)
            }
        }
    }

    /// `t as text(M)`
    pub(super) fn resize(&mut self, data: Data, from: TypeId, to: TypeId) -> Data {
        if from == to {
            return data;
        }
        let (data, capacity) = (self.cleaned_text(&data, from), self.program.types.part_count(to));
        if capacity < self.program.types.part_count(from) {
            let next = self.byte(&data, from, ElementIndex::Fixed(capacity));
            let has_ended = self.compare_with(Comparison::Eq, next, 0);
            self.perform(Op::Guard(Fault::Cast), &[has_ended]);
        }
        let copy = self.temporary(to);
        self.touch(&copy, to);
        self.copy_text(&copy, to, &data, from);
        Data::Stored(copy)
    }
}
