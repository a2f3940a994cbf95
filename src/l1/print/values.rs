//! Values, as the source would write them.

use super::Printer;
use crate::l1::{Type, TypeId, Value};
use crate::scalar::{Bits, Scalar};
use crate::syntax::{DURATION_UNITS, quote};

impl Printer<'_> {
    pub(super) fn value(&mut self, value: &Value, ty: TypeId) -> &mut Self {
        match (self.program[ty], value) {
            (Type::Text(_), _) => self.text(value.text()),
            (Type::Optional(inner), _) => match value.content() {
                Some(content) => self.value(&content, inner),
                None => self.put("none"),
            },
            (Type::Array { .. }, Value::Parts(parts)) => self.put("[").parts(parts, ty).put("]"),
            (Type::Array { element, length, .. }, _) => {
                self.put("[").value(&value.part(0), element).put("; ").put(length).put("]")
            }
            // Spelt out, a default could be exponentially longer than the source.
            (Type::Struct(_), _) if self.is_default(value, ty) => self.ty(ty).put("()"),
            (Type::Struct(_), _) => {
                let fields: Vec<_> = (0..self.program.types.part_count(ty)).map(|index| value.part(index)).collect();
                self.ty(ty).put("(").parts(&fields, ty).put(")")
            }
            _ => self.scalar(value.bits(), ty),
        }
    }

    fn is_default(&self, value: &Value, ty: TypeId) -> bool {
        match (value, &self.program.types.default_value(ty)) {
            (Value::Parts(ours), Value::Parts(default)) => std::sync::Arc::ptr_eq(ours, default),
            (value, default) => value.is_blank() && default.is_blank(),
        }
    }

    fn parts(&mut self, parts: &[Value], whole: TypeId) -> &mut Self {
        for (index, part) in (0..).zip(parts) {
            self.put(if index == 0 { "" } else { ", " });
            let Some(left) = self.parts_left.checked_sub(1) else { return self.put("…") };
            self.parts_left = left;
            self.value(part, self.program.types.part(whole, index).0);
        }
        self
    }

    pub(super) fn scalar(&mut self, bits: Bits, ty: TypeId) -> &mut Self {
        match self.program[ty] {
            Type::Enum(id) if let Some(member) = self.program[id].member(bits) => {
                self.ty(ty).put(".").put(&member.declaration.name)
            }
            Type::Duration => {
                let nanoseconds = bits as i64;
                let is_whole = |&&(_, unit): &&(&str, u64)| nanoseconds != 0 && nanoseconds % unit as i64 == 0;
                let &(suffix, unit) = DURATION_UNITS.iter().rfind(is_whole).unwrap_or(&("s", 1));
                self.put(nanoseconds / unit as i64).put(suffix)
            }
            Type::Time if let Ok(time) = jiff::Timestamp::from_nanosecond((bits as i64).into()) => {
                self.put(format_args!("\"{time}\" as time"))
            }
            Type::Scalar(Scalar::Bool) => self.put(bits != 0),
            Type::Scalar(Scalar::F32) => self.put(format_args!("{:?}", f32::from_bits(bits as u32))),
            Type::Scalar(Scalar::F64) => self.put(format_args!("{:?}", f64::from_bits(bits))),
            Type::Scalar(scalar) => self.put(scalar.to_integer(bits)),
            _ => self.put(bits).put(" as ").ty(ty),
        }
    }

    pub(super) fn text(&mut self, bytes: &[u8]) -> &mut Self {
        self.put(quote(&String::from_utf8_lossy(bytes)))
    }
}
