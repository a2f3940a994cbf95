//! Variables, and the fields and indices that lead into values.

use l1c::scalar::{Fault, Scalar};

use super::code::{Address, Code};
use super::types::{Type, Value};
use super::writer::{Access, Writer};

/// A test of a type.
pub type Fits<'a> = &'a dyn Fn(&Type) -> bool;

impl Writer {
    /// A variable or a part of one. Later variables are likelier, so that computations build on each other.
    pub fn place(&mut self, fits: Fits, is_assigned: bool, depth: u32) -> Option<(Code<Address>, Type)> {
        let is_allowed = |access: Access| match (is_assigned, self.scope.is_constant) {
            (true, _) => access == Access::Assignable,
            (_, true) => access == Access::Constant,
            _ => true,
        };
        let fitting: Vec<_> =
            self.scope.variables.iter().filter(|it| is_allowed(it.access) && it.ty.reaches(fits)).collect();
        let mut draw = || self.rng.usize(..fitting.len().max(1));
        let variable = (*fitting.get(draw().max(draw()))?).clone();
        self.effects.is_dynamic |= variable.access == Access::Param;
        let ((parts, ty), slot) = (self.projections(&variable.ty, fits, depth), variable.slot);
        Some((parts.map(&format!("{}$", variable.name), move |parts| Ok(Address { slot, parts })), ty))
    }

    /// Reads a place, which happens after its last index has been evaluated.
    pub fn read(&mut self, fits: Fits, depth: u32) -> Option<(Code, Type)> {
        let (place, ty) = self.place(fits, false, depth)?;
        let code = Code::new(place.text.clone(), move |machine| {
            let address = place.run(machine)?;
            Ok(machine.at(&address).clone())
        });
        Some((code, ty))
    }

    /// A part of a value that is no variable, and so is fixed before the indices are evaluated.
    pub fn part_of(&mut self, whole: Code, ty: &Type, wanted: &Type, depth: u32) -> Code {
        let (parts, _) = self.projections(ty, &|ty| ty == wanted, depth);
        Code::new(format!("{whole}{parts}"), move |machine| {
            let mut value = whole.run(machine)?;
            Ok(parts.run(machine)?.into_iter().fold(&mut value, Value::part).clone())
        })
    }

    fn projections(&mut self, mut ty: &Type, fits: Fits, depth: u32) -> (Code<Vec<usize>>, Type) {
        let mut steps = Vec::new();
        loop {
            let parts = ty.parts();
            let leading: Vec<_> = (0..parts.len()).filter(|&index| parts[index].reaches(fits)).collect();
            if leading.is_empty() || fits(ty) && self.chance(35) {
                return (Code::all(steps, ""), ty.clone());
            }
            let index = self.pick(&leading);
            steps.push(match ty {
                Type::Struct(own) => Code::constant(format!(".{}", own.fields[index].name), index),
                Type::Table(_, kind) => {
                    let kind = Type::Enum(kind.clone());
                    let member = if depth == 0 { self.literal(&kind) } else { self.expression(&kind, depth - 1) };
                    member.map("[$]", |member| Ok(member.number() as usize))
                }
                _ => self.index(parts.len(), depth),
            });
            ty = parts[index];
        }
    }

    /// `[i]`, which mostly stays below the length.
    pub fn index(&mut self, length: usize, depth: u32) -> Code<usize> {
        if depth == 0 || self.chance(35) {
            let index = self.rng.usize(..length);
            return Code::constant(format!("[{index}]"), index);
        }
        let (ty, bound) = (self.integer_type(), length + usize::from(self.dares()));
        let index = self.expression(&Type::Scalar(ty), depth - 1);
        let check = move |index: i128| usize::try_from(index).ok().filter(|&index| index < length).ok_or(Fault::Index);
        match self.rng.bool() {
            _ if self.dares() => index.map("[$]", move |index| check(index.number())),
            true => index.map(&format!("[clamp($, 0, {})]", bound - 1), move |index| {
                check(index.number().clamp(0, bound as i128 - 1))
            }),
            false => index.map(&format!("[($ as% u8) % {bound}]"), move |index| {
                check(i128::from(index.number() as u8) % bound as i128)
            }),
        }
    }

    pub fn integer_type(&mut self) -> Scalar {
        let ty = self.type_that(|ty| matches!(ty, Type::Scalar(scalar) if scalar.is_integer()));
        ty.and_then(|ty| ty.scalar()).expect("every palette has an integer")
    }

    /// A byte of a text, which is 0 past its end.
    pub fn byte(&mut self, depth: u32) -> Option<Code> {
        let (place, Type::Text(capacity)) = self.place(&|ty| matches!(ty, Type::Text(_)), false, depth)? else {
            return None;
        };
        let index = self.index(capacity, depth);
        Some(Code::new(format!("{place}{index}"), move |machine| {
            let (address, index) = (place.run(machine)?, index.run(machine)?);
            Ok(Value::integer(Scalar::U8, machine.at(&address).text().get(index).map_or(0, |&byte| byte.into())))
        }))
    }
}
