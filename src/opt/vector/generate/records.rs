//! Takes a vector of records apart into columns of words, and puts columns together into records.

use std::ops::Range;

use super::lanes::SQUARE_BYTES;
use super::pending::Advance;
use super::vector_loop::VectorLoop;
use crate::interface::Slot;
use crate::l0::{Op, Type, Value};
use crate::opt::abi::Port;
use crate::opt::vector::phases::{ChunkPhase, MAX_WORDS};
use crate::opt::vector::producer::Producer;
use crate::scalar::BinaryOp::*;
use crate::scalar::{Scalar, UnaryOp};

/// A field within its word.
#[derive(Clone, Copy)]
struct Subword {
    offset: u32,
    scalar: Scalar,
    /// In the step.
    value: Value,
}

impl VectorLoop<'_, '_, '_> {
    /// The field at an offset of each step's record.
    pub fn field(&mut self, offset: u32, scalar: Scalar) -> Value {
        let port = self.chunk.shared.abi.input.expect("a step that reads a record has an input");
        let size = self.plan.word(port.stream).size();
        // A field that is a whole word is extended as it is loaded. Shuffles move nothing under four bytes.
        let (is_whole, count) = (scalar.is_integer() && scalar.size() == size, port.stream.size / size);
        let word = self.plan.vector(Scalar::integer(size, is_whole && scalar.is_signed() && size < 4));
        let wide = Scalar::integer(
            if scalar.is_float() || count > 1 { size.max(4) } else { self.plan.lane_size() },
            word.scalar.is_signed(),
        );
        let row = |row: u32| {
            let words = self.b.load(word, port.region.at(row * word.size()), self.record);
            self.b.convert(words, wide)
        };
        let is_narrow = word.size() <= 2 * SQUARE_BYTES;
        let has_squares = size >= 4 && word.size().min(port.stream.size) >= SQUARE_BYTES;
        let column = if has_squares && (is_narrow || count > MAX_WORDS) {
            self.word_from_squares(port, word, offset / size)
        } else if size >= 4
            && word.size() == self.plan.cpu.vector_size()
            && !is_narrow
            && (3..=2 * self.plan.lanes).contains(&count)
        {
            let fields = self.plan.analysis.flat.insts().iter().map(|&inst| self.plan.analysis.producers[inst]);
            let offsets =
                fields.filter_map(|producer| if let Producer::Field(at) = producer { Some(at) } else { None });
            let mut used: Vec<u32> = offsets.map(|offset| offset / size).collect();
            used.sort_unstable();
            used.dedup();
            self.gather_words(port, word, 0..self.plan.lanes, &used, offset / size).0
        } else {
            let rows: Vec<Value> = (0..count).map(row).collect();
            self.b.column(&rows, offset / size)
        };
        if is_whole && scalar.is_signed() == word.scalar.is_signed() {
            return self.b.convert(column, self.plan.holder(scalar).scalar);
        }
        self.unpack(column, offset % size * 8, scalar)
    }

    /// A vector with that word of some records, and which words of the input are in its lanes. Those that it has room for
    /// come along from among the `used`, so that a tree of permutes is shared between the fields.
    fn gather_words(
        &mut self,
        port: Port,
        ty: Type,
        records: Range<u32>,
        used: &[u32],
        word: u32,
    ) -> (Value, Vec<u32>) {
        let (lanes, count) = (u32::from(ty.lanes), port.stream.size / ty.scalar.size());
        let mut batches = used.chunks(lanes as usize / records.len());
        let batch = batches.find(|batch| batch.contains(&word)).expect("the step reads this word");
        let wanted: Vec<u32> =
            batch.iter().flat_map(|word| records.clone().map(move |record| record * count + word)).collect();
        let (first, last) = (wanted[0], wanted[wanted.len() - 1]);
        let rows = [first / lanes * lanes, first].into_iter().find(|row| last < row + 2 * lanes);
        let sources = match rows {
            Some(row) => [row, row + lanes].map(|row| {
                let row = row.min((count - 1) * lanes);
                let load = || self.b.load(ty, port.region.at(row * ty.scalar.size()), self.record);
                (*self.columns.entry(row).or_insert_with(load), (row..row + lanes).collect())
            }),
            None => {
                let middle = records.start.midpoint(records.end);
                [records.start..middle, middle..records.end].map(|half| self.gather_words(port, ty, half, used, word))
            }
        };
        let source = |lane: u32| {
            let wanted = wanted[lane as usize % wanted.len()];
            let found = (0..).zip(&sources).find_map(|(side, (_, held))| {
                held.iter().position(|&known| known == wanted).map(|place| side * lanes + place as u32)
            });
            found.expect("one half holds the word")
        };
        (self.b.shuffle(sources[0].0, sources[1].0, source), wanted)
    }

    /// The words with that index in each record, and with them their neighbours within 16 bytes. Loads at the right
    /// distances bring those bytes to their part of a vector, so that no shuffle has to cross between parts.
    fn word_from_squares(&mut self, port: Port, ty: Type, index: u32) -> Value {
        if let Some(&known) = self.columns.get(&index) {
            return known;
        }
        let (size, lanes) = (ty.scalar.size(), u32::from(ty.lanes));
        let side = SQUARE_BYTES / size;
        let first = (index / side * side).min(port.stream.size / size - side);
        let row = |row: u32| {
            let parts = (0..lanes / side).map(|part| {
                let offset = (part * side + row) * port.stream.size + first * size - part * SQUARE_BYTES;
                self.b.load(ty, port.region.at(offset), self.record)
            });
            let parts: Vec<Value> = parts.collect();
            self.b.blend(&parts, |lane| Some(lane / side))
        };
        let rows: Vec<Value> = (0..side).map(row).collect();
        for word in 0..side {
            let column = self.b.column_of_squares(&rows, word);
            self.columns.entry(first + word).or_insert(column);
        }
        self.columns[&index]
    }

    /// The value that lies that many bits up in each of these unsigned words.
    pub fn unpack(&mut self, words: Value, below: u32, scalar: Scalar) -> Value {
        let holder = self.plan.holder(scalar).scalar;
        if scalar.is_signed() {
            let (signed, spare) = (self.b.convert(words, holder), holder.bits() - scalar.bits());
            let raised = self.b.binary_with(ShiftLeft, signed, spare - below);
            return self.b.binary_with(ShiftRight, raised, spare);
        }
        let lowered = self.b.binary_with(ShiftRight, words, below);
        if scalar.is_float() {
            let bits = self.b.convert(lowered, scalar.unsigned());
            return self.b.bitcast(bits, scalar);
        }
        let is_highest = below + scalar.bits() == self.b.ty(words).scalar.bits();
        let bits = if is_highest { lowered } else { self.b.extend_low(lowered, scalar) };
        self.b.convert(bits, holder)
    }

    /// Emits this iteration's records, and lists the steps whose records the sparse loop emits. Gives the list's length.
    pub fn emit_records(&mut self) -> Option<Value> {
        let (shared, function) = (self.chunk.shared, &self.plan.analysis.flat.function);
        for port in &shared.abi.outputs {
            let emits = self.plan.emits(port.region, ChunkPhase::After);
            let Some(&first) = emits.first() else { continue };
            self.b.origin = function[first].origin;
            let mask = self.vector(function[first].args[0]);
            let rows = self.fieldwise_rows(port, &emits).unwrap_or_else(|| {
                let columns: Vec<Value> = emits.iter().flat_map(|&emit| self.columns(port, emit, mask)).collect();
                self.b.interleave(&columns)
            });
            self.write(port, &rows, mask, emits.len() as u32);
        }
        let list = shared.list?;
        let conditions: Vec<Value> =
            self.plan.values(ChunkPhase::Sparse).map(|emit| self.vector(function[emit].args[0])).collect();
        let emits = conditions.into_iter().reduce(|a, b| self.b.binary(Or, a, b))?;
        let ty = self.plan.vector(Scalar::U32);
        let (positions, length) =
            (self.sequence(ty, |this| this.b.constant(ty, 0), 1), self.carry(|this| this.b.constant(Type::U64, 0)));
        let (chosen, end) = (self.compress(emits, positions), self.b.within(length, self.plan.chunk + 1));
        self.b.store(list.at(0), Some(end), chosen);
        let added = self.count(emits);
        let longer = self.b.binary(AddWrap, length, added);
        self.pass_on(length, longer);
        self.advances.push(Advance { from: length, mask: emits, stride: 1, cursor: None });
        Some(longer)
    }

    /// The words of the records of the chosen lanes, with zeros for padding.
    fn columns(&mut self, port: &Port, emit: Value, mask: Value) -> Vec<Value> {
        let (size, values) = (self.plan.word(port.stream).size(), &self.plan.analysis.flat.function[emit].args[1..]);
        let part = |(slot, &value): (&Slot, &Value)| Subword { offset: slot.offset % size, scalar: slot.scalar, value };
        let slots = port.slots();
        let column = |word: u32| {
            let fields = slots.iter().zip(values);
            let parts: Vec<Subword> = fields.filter(|(field, _)| field.offset / size == word).map(part).collect();
            let column = self.passed_through(&parts, size).unwrap_or_else(|| self.join(&parts, size));
            let column = self.b.convert(column, Scalar::integer(size.max(4), false));
            self.compress(mask, column)
        };
        (0..port.stream.size / size).map(column).collect()
    }

    /// The input's word, if these fields fill a word and come unchanged from the same places in one.
    fn passed_through(&mut self, parts: &[Subword], size: u32) -> Option<Value> {
        self.chunk.shared.abi.input.filter(|input| self.plan.word(input.stream).size() == size)?;
        let producers = &self.plan.analysis.producers;
        let Producer::Field(first) = producers[parts.first()?.value] else { return None };
        let is_unchanged =
            parts.iter().all(|&Subword { offset, value, .. }| producers[value] == Producer::Field(first + offset));
        let is_whole = first.is_multiple_of(size) && parts.iter().map(|part| part.scalar.size()).sum::<u32>() == size;
        (is_unchanged && is_whole).then(|| self.field(first, Scalar::integer(size, false)))
    }

    fn join(&mut self, parts: &[Subword], size: u32) -> Value {
        let wide = Scalar::integer(size.max(4), false);
        parts.iter().fold(self.b.constant(self.plan.vector(wide), 0), |word, &Subword { offset, scalar, value }| {
            let vector = self.vector(value);
            let bits = match scalar {
                Scalar::F32 | Scalar::F64 => self.b.bitcast(vector, scalar.unsigned()),
                _ if scalar.is_signed() && scalar.size() < size => self.own_bits(vector, scalar),
                _ => vector,
            };
            let bits = self.b.convert(bits, wide);
            let placed = self.b.binary_with(ShiftLeft, bits, offset * 8);
            self.b.binary(Or, word, placed)
        })
    }

    /// Stores whole vectors, and moves the cursor past the records that count.
    fn write(&mut self, port: &Port, rows: &[Value], mask: Value, records_a_step: u32) {
        let (cursor, mut offset) = (self.b.load(Type::U64, port.cursor, None), 0);
        for &row in rows {
            let row = self.b.convert(row, self.plan.word(port.stream));
            self.b.store(port.region.at(offset), Some(cursor), row);
            offset += self.b.ty(row).size();
        }
        let steps = self.count(mask);
        let records = self.b.binary_with(MulWrap, steps, records_a_step);
        let next = port.skip(self.b, cursor, records);
        self.b.store(port.cursor, None, next);
        let stride = records_a_step * port.stream.size;
        self.advances.push(Advance { from: cursor, mask, stride, cursor: Some(port.cursor) });
    }

    fn compress(&mut self, mask: Value, vector: Value) -> Value {
        let is_settled = self.b.function.as_constant(mask).or(self.b.function.as_constant(vector)).is_some();
        if is_settled { vector } else { self.b.build(Op::Compress, self.b.ty(vector), &[mask, vector]) }
    }

    /// The lanes that are set, as a `u64`.
    fn count(&mut self, mask: Value) -> Value {
        if let Some(all) = self.b.function.as_constant(mask) {
            return self.b.constant(Type::U64, all * u64::from(self.plan.lanes));
        }
        let bits = self.b.build(Op::MaskBits, Type::U32, &[mask]);
        let count = self.b.unary(UnaryOp::Popcount, bits);
        self.b.convert(count, Scalar::U64)
    }
}
