//! Types, functions and constants. Each gives the text of its item.

use std::ops::RangeInclusive;
use std::rc::Rc;

use l1c::scalar::Scalar;

use super::code::Code;
use super::types::{BOOL, Enum, Field, Struct, Type};
use super::writer::{Access, Effects, Function, Signature, Writer};

/// Larger values are copied in other ways than small ones, so a few types may be this large.
const MAX_SIZE: usize = 400;

impl Writer {
    /// The text of an item, unless shrinking has left it out.
    pub fn item(&mut self, write: impl FnOnce(&mut Self) -> String) -> String {
        let (is_cut, text) = (self.is_cut(), write(self));
        if is_cut { String::new() } else { text }
    }

    /// Fills the palette, each type being made of those before it.
    pub fn types(&mut self) -> String {
        let integers = &Scalar::ALL[..8];
        self.palette = vec![Type::Scalar(self.pick(integers)), Type::Scalar(self.pick(&Scalar::ALL))];
        self.several(2..=6, |this| this.item(Self::new_type)).concat()
    }

    fn new_type(&mut self) -> String {
        let small = self.type_that(|ty| ty.size() <= MAX_SIZE / 6).unwrap_or(BOOL);
        let index = self.type_that(|ty| matches!(ty, Type::Enum(kind) if kind.is_plain));
        let ty = match (self.rng.u32(..100), index) {
            (0..27, _) => return self.structure(),
            (27..38, _) => return self.enumeration(),
            (38..56, _) if !small.is_optional() => small.optional(),
            (56..68, _) => Type::Text(self.pick(&[1, 2, 3, 4, 7, 8, 9, 12, 16, 17, 40, 100])),
            (68..76, _) => {
                self.palette.push(Type::Duration);
                Type::Time
            }
            (76..90, Some(Type::Enum(kind))) => Type::Table(small.into(), kind),
            _ => {
                let length = self.pick(&[1, 2, 2, 3, 3, 4, 5, 8, 20, 70]).min(MAX_SIZE / small.size());
                Type::Array(small.into(), length)
            }
        };
        self.palette.push(ty);
        String::new()
    }

    fn enumeration(&mut self) -> String {
        let (name, is_plain, has_type) = (self.name("E"), self.chance(50), self.chance(60));
        let scalar = if has_type { self.pick(&Scalar::ALL[..8]) } else { Scalar::U8 };
        let (mut numbers, mut members) = (Vec::new(), Vec::new());
        for index in 0..self.rng.usize(1..6) {
            let next = numbers.last().map_or(0, |last| last + 1);
            let own = self.pick(&[scalar.least(), scalar.greatest() - 9, 3, 30, 64, 100]);
            let is_free = |number: i128| numbers.iter().all(|other: &i128| (other - number).abs() > 5);
            let is_given = !is_plain && (index == 0 || self.chance(50)) && is_free(own);
            numbers.push(if is_given { own } else { next });
            members.push(if is_given { format!("M{index} = {own}") } else { format!("M{index}") });
        }
        let head = if has_type { format!("{name}: {scalar}") } else { name.clone() };
        self.palette.push(Type::Enum(Enum { name, scalar, numbers, is_plain }.into()));
        format!("enum {head} {{ {} }}\n", members.join(", "))
    }

    /// Fields of types that pass the test, of which this percentage have declared values.
    pub fn fields(&mut self, count: RangeInclusive<usize>, declared: u32, fits: impl Fn(&Type) -> bool) -> Vec<Field> {
        self.several(count, |this| {
            let ty = this.type_that(&fits).unwrap_or(BOOL);
            Field { name: this.name("x"), declared: this.chance(declared).then(|| this.value(&ty)), ty }
        })
    }

    pub fn spell_fields(&self, fields: &[Field], joint: &str) -> String {
        let spell = |Field { name, ty, declared }: &Field| {
            let value = declared.as_ref().map(|value| format!(" = {}", self.spell_value(ty, value, false)));
            format!("{name}: {}{}", self.spell(ty), value.unwrap_or_default())
        };
        fields.iter().map(spell).collect::<Vec<_>>().join(joint)
    }

    /// Lets `T` and `N` stand for what one field has, so that they can be inferred from it. Generic code is checked
    /// where it is used, so it may do all that those allow. Gives the generics, and the arguments for them.
    fn generalise(&mut self, field: &Field) -> [String; 2] {
        let (ty, length) = match &field.ty {
            Type::Array(element, length) => (Some(&**element), Some(*length)),
            Type::Text(capacity) if self.chance(50) => (None, Some(*capacity)),
            Type::Optional(inner) => (Some(&**inner), None),
            ty => (Some(ty), None),
        };
        let pairs = [ty.map(|ty| ("T", self.spell(ty))), length.map(|length| ("const N", length.to_string()))];
        let (generics, arguments): (Vec<_>, Vec<_>) = pairs.into_iter().flatten().unzip();
        self.scope.generic = (ty.cloned(), length);
        [generics.join(", "), arguments.join(", ")].map(|list| format!("<{list}>"))
    }

    fn structure(&mut self) -> String {
        let (name, mut fields) = (self.name("S"), self.fields(1..=4, 30, |ty| ty.size() <= MAX_SIZE / 2));
        let (own, methods, text) = self.scoped(|this| {
            let [generics, arguments] = if this.chance(30) { this.generalise(&fields[0]) } else { Default::default() };
            fields[0].declared.take_if(|_| !generics.is_empty());
            let own = Rc::new(Struct { name: name.clone(), arguments, fields });
            let (first, slots) = (this.scope.variables.len(), this.declare_all("", &own.fields, Access::ReadOnly));
            let (known, mut text) = (this.scope.functions.len(), this.spell_fields(&own.fields, "\n") + "\n");
            // Those that change nothing come first, as they cannot call the others.
            for mutates in [false, true] {
                text += &this
                    .several(usize::from(mutates)..=2, |this| {
                        this.function(Some((own.clone(), slots.clone())), mutates)
                    })
                    .concat();
                this.scope.variables[first..].iter_mut().for_each(|field| field.access = Access::Assignable);
            }
            (own, this.scope.functions.split_off(known), format!("struct {name}{generics} {{\n{text}}}\n"))
        });
        self.methods.extend(methods);
        self.palette.extend([Type::Struct(own.clone()), Type::Struct(own)]);
        text
    }

    /// A function, which the code after it in this scope can call.
    pub fn function(&mut self, receiver: Option<(Rc<Struct>, Vec<usize>)>, mutates: bool) -> String {
        let (is_cut, name, parameters) = (self.is_cut(), self.name("fun"), self.fields(0..=3, 0, |_| true));
        let result = (!mutates && self.chance(90) || self.chance(70)).then(|| self.any_type());
        let is_generic = !parameters.is_empty() && self.scope.generic == (None, None) && self.chance(30);
        self.effects = Effects::default();
        let (head, slots, body) = self.scoped(|this| {
            let [generics, _] = if is_generic { this.generalise(&parameters[0]) } else { Default::default() };
            let arrow = result.as_ref().map(|ty| format!(" -> {}", this.spell(ty))).unwrap_or_default();
            let head = format!("fn {name}{generics}({}){arrow}", this.spell_fields(&parameters, ", "));
            let slots = this.declare_all("", &parameters, Access::ReadOnly);
            (this.scope.result, this.scope.nesting) = (result.clone(), 1);
            let count = if mutates { 1..=3 } else { 0..=2 };
            (head, slots, this.block(count, |this| result.iter().map(|_| this.result()).collect()))
        });
        let text = format!("{}{head} {body}\n", if mutates && receiver.is_some() { "mut " } else { "" });
        let (signature, effects) = (Signature { name, parameters, is_generic }, self.effects);
        self.scope.functions.push(Function { signature, result, receiver, mutates, slots, body, effects }.into());
        if is_cut { String::new() } else { text }
    }

    /// A constant, which the compiler's own evaluator must get right.
    pub fn constant(&mut self) -> String {
        let (name, ty) = (self.name("C"), self.any_type());
        let code = self.scoped(|this| {
            this.scope.is_constant = true;
            this.placed(&ty, 3)
        });
        let (value, code) = match code.run(&mut self.machine) {
            Ok(value) => (value, code),
            Err(_) => (ty.default(), Code::constant(self.spell_value(&ty, &ty.default(), false), ty.default())),
        };
        let slot = self.declare(&name, &ty, Access::Constant);
        self.machine.slots[slot] = value;
        format!("const {name}: {} = {code}\n", self.spell(&ty))
    }
}
