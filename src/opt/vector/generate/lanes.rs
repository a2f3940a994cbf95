//! Moves values between lanes, and between vectors and scalars.

use crate::l0::{Op, Type, Value};
use crate::opt::edit::Builder;
use crate::scalar::{Comparison, Scalar};

impl Builder<'_> {
    /// Word `index` of each record, from vectors that hold the records back to back.
    pub fn column(&mut self, rows: &[Value], index: u32) -> Value {
        let count = rows.len() as u32;
        if count.is_multiple_of(2) {
            let halves: Vec<Value> =
                rows.chunks(2).map(|pair| self.shuffle(pair[0], pair[1], |lane| 2 * lane + index % 2)).collect();
            return self.column(&halves, index / 2);
        }
        let lanes = u32::from(self.ty(rows[0]).lanes);
        self.gather(rows, |lane| ((lane * count + index) / lanes, (lane * count + index) % lanes))
    }

    /// The vectors that hold these columns' records back to back.
    pub fn interleave(&mut self, columns: &[Value]) -> Vec<Value> {
        let (count, lanes) = (columns.len() as u32, u32::from(self.ty(columns[0]).lanes));
        if !count.is_multiple_of(2) {
            return (0..count)
                .map(|row| self.gather(columns, |lane| ((row * lanes + lane) % count, (row * lanes + lane) / count)))
                .collect();
        }
        let [even, odd] =
            [0, 1].map(|first| self.interleave(&columns[first..].iter().copied().step_by(2).collect::<Vec<_>>()));
        let halves = even.into_iter().zip(odd).flat_map(|pair| [(pair, 0), (pair, lanes / 2)]);
        halves.map(|((even, odd), first)| self.shuffle(even, odd, |lane| first + lane / 2 + lane % 2 * lanes)).collect()
    }

    /// A vector whose every lane comes from the source and lane that `from` names.
    fn gather(&mut self, producers: &[Value], from: impl Fn(u32) -> (u32, u32)) -> Value {
        let lanes = u32::from(self.ty(producers[0]).lanes);
        let mut used = (0..producers.len() as u32).filter(|&source| (0..lanes).any(|lane| from(lane).0 == source));
        let first = used.next().expect("a lane comes from somewhere");
        let (mut result, mut is_placed) = (producers[first as usize], false);
        for source in used {
            result = self.shuffle(result, producers[source as usize], |lane| match from(lane) {
                (wanted, at) if wanted == source => lanes + at,
                _ if is_placed => lane,
                (_, at) => at,
            });
            is_placed = true;
        }
        result
    }

    /// `convert`, which also makes a bool of an integer that is 0 or 1.
    pub fn convert_or_test(&mut self, value: Value, to: Scalar) -> Value {
        if to == Scalar::Bool && self.ty(value).scalar != to {
            self.compare_with(Comparison::Ne, value, 0)
        } else {
            self.convert(value, to)
        }
    }

    /// The last lane, as a scalar of that type.
    pub fn last_scalar(&mut self, vector: Value, scalar: Scalar) -> Value {
        let ty = self.ty(vector);
        let lane = self.build(Op::Extract(ty.lanes - 1), ty.scalar.into(), &[vector]);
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
