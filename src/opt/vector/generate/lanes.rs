//! Moves values between lanes, and between vectors and scalars.

use crate::l0::{Op, Type, Value};
use crate::opt::edit::Builder;
use crate::scalar::{Comparison, Scalar};

/// Shuffles are cheapest within this many bytes.
pub const SQUARE_BYTES: u32 = 16;

impl Builder<'_> {
    /// Word `index` of each record, from vectors that hold the records back to back.
    pub fn column(&mut self, rows: &[Value], index: u32) -> Value {
        let count = rows.len() as u32;
        if count.is_multiple_of(2) {
            let halves: Vec<Value> =
                rows.chunks(2).map(|pair| self.shuffle(pair[0], pair[1], |lane| 2 * lane + index % 2)).collect();
            return self.column(&halves, index / 2);
        }
        if count == 1 {
            return rows[0];
        }
        // With an odd count, no two of the column's words are in the same lane of their rows.
        let lanes = u32::from(self.ty(rows[0]).lanes);
        let row_at = |place: u32| (0..count).find(|row| (row * lanes + place) % count == index);
        let blended = self.blend(rows, row_at);
        self.shuffle(blended, blended, |lane| (lane * count + index) % lanes)
    }

    /// The vectors that hold these columns' records back to back.
    pub fn interleave(&mut self, columns: &[Value]) -> Vec<Value> {
        let (count, lanes) = (columns.len() as u32, u32::from(self.ty(columns[0]).lanes));
        if count == 1 {
            return columns.to_vec();
        }
        if !count.is_multiple_of(2) {
            let place = |(index, &column): (u32, &Value)| {
                let lane_for = |place| (0..lanes).find(|lane| (lane * count + index) % lanes == place);
                self.shuffle(column, column, |place| lane_for(place).expect("an odd stride reaches every lane"))
            };
            let placed: Vec<Value> = (0..).zip(columns).map(place).collect();
            return (0..count).map(|row| self.blend(&placed, |place| Some((row * lanes + place) % count))).collect();
        }
        let [even, odd] =
            [0, 1].map(|first| self.interleave(&columns[first..].iter().copied().step_by(2).collect::<Vec<_>>()));
        let halves = even.into_iter().zip(odd).flat_map(|pair| [(pair, 0), (pair, lanes / 2)]);
        halves.map(|((even, odd), first)| self.shuffle(even, odd, |lane| first + lane / 2 + lane % 2 * lanes)).collect()
    }

    /// A vector whose every lane is the same lane of the source that `from` names.
    pub fn blend(&mut self, sources: &[Value], from: impl Fn(u32) -> Option<u32>) -> Value {
        let lanes = u32::from(self.ty(sources[0]).lanes);
        let mut used = (0..).zip(sources).filter(|&(index, _)| (0..lanes).any(|lane| from(lane) == Some(index)));
        let (_, &first) = used.next().expect("a lane comes from somewhere");
        used.fold(first, |blended, (index, &source)| {
            self.shuffle(blended, source, |lane| if from(lane) == Some(index) { lanes + lane } else { lane })
        })
    }

    /// Transposes the square that each 16 bytes of these rows make, and gives one row of the result.
    pub fn column_of_squares(&mut self, rows: &[Value], index: u32) -> Value {
        let ty = self.ty(rows[0]);
        let (lanes, side) = (u32::from(ty.lanes), SQUARE_BYTES / ty.scalar.size());
        let source =
            |lane: u32| lane % side / (side / 2) * lanes + lane / side * side + lane % (side / 2) * 2 + index % 2;
        let halves: Vec<Value> = rows.chunks(2).map(|pair| self.shuffle(pair[0], pair[1], source)).collect();
        if let [column] = halves[..] { column } else { self.column_of_squares(&halves, index / 2) }
    }

    /// `convert`, which also makes a bool of an integer that is 0 or 1.
    pub fn convert_or_test(&mut self, value: Value, to: Scalar) -> Value {
        let ty = self.ty(value);
        if to == Scalar::Bool && ty.scalar != to && ty.is_vector() {
            // Vectors have no "unequal" everywhere.
            let signed = self.convert(value, Scalar::integer(ty.scalar.size(), true));
            self.compare_with(Comparison::Gt, signed, 0)
        } else if to == Scalar::Bool && ty.scalar != to {
            self.compare_with(Comparison::Ne, value, 0)
        } else {
            self.convert(value, to)
        }
    }

    /// One lane, as a scalar of that type.
    pub fn scalar_at(&mut self, vector: Value, lane: u32, scalar: Scalar) -> Value {
        let lane = self.build(Op::Extract(lane as u8), self.ty(vector).scalar.into(), &[vector]);
        self.convert_or_test(lane, scalar)
    }

    /// Whether any lane of a mask is set.
    pub fn any(&mut self, mask: Value) -> Value {
        if let Some(truth) = self.function.as_constant(mask) {
            return self.boolean(truth == 1);
        }
        let bits = self.build(Op::MaskBits, Type::U32, &[mask]);
        self.compare_with(Comparison::Ne, bits, 0)
    }
}
