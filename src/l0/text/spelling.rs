//! How names, types, constants and operations are spelled. The printer and the reader share it.

use std::fmt::{self, Display};

use rustc_hash::FxHashMap;

use crate::l0::{Bias, Op, RegionKind, Role, Type};
use crate::scalar::{BinaryOp, Bits, Scalar, UnaryOp};

/// The words for the values of a small enum.
pub struct Words<T: 'static>(pub &'static [(T, &'static str)]);

impl<T: Copy + PartialEq> Words<T> {
    pub fn word(&self, value: T) -> &'static str {
        self.0.iter().find(|entry| entry.0 == value).map_or("", |entry| entry.1)
    }

    pub fn value(&self, word: &str) -> Option<T> {
        self.0.iter().find(|entry| entry.1 == word).map(|entry| entry.0)
    }
}

pub const REGION_KINDS: Words<RegionKind> = Words(&[
    (RegionKind::State, "state"),
    (RegionKind::Params, "params"),
    (RegionKind::Queue, "queue"),
    (RegionKind::Control, "control"),
    (RegionKind::Output, "output"),
    (RegionKind::Input, "input"),
    (RegionKind::Local, "local"),
    (RegionKind::Arguments, "arguments"),
    (RegionKind::Constant, "constant"),
]);

pub const ROLES: Words<Role> = Words(&[
    (Role::Graph, "graph"),
    (Role::Setup, "setup"),
    (Role::Step, "step"),
    (Role::Finally, "finally"),
    (Role::Init, "init"),
    (Role::Run, "run"),
    (Role::Finish, "finish"),
    (Role::Recover, "recover"),
]);

pub const BRANCHES: Words<Bias> = Words(&[
    (Bias::Unknown, "branch"),
    (Bias::Likely, "branch.likely"),
    (Bias::Unlikely, "branch.unlikely"),
    (Bias::Erratic, "branch.erratic"),
]);

/// The operations that a word alone describes, beside the unary and binary ones.
const SIMPLE_OPS: Words<Op> = Words(&[
    (Op::Param, "param"),
    (Op::Imm, "imm"),
    (Op::Select, "select"),
    (Op::Cast, "cast"),
    (Op::Convert, "convert"),
    (Op::Bitcast, "bitcast"),
    (Op::Nop, "nop"),
    (Op::CpuLevel, "cpu_level"),
    (Op::Splat, "splat"),
    (Op::Pack, "pack"),
    (Op::Permute, "permute"),
    (Op::Compress, "compress"),
    (Op::MaskBits, "mask_bits"),
    (Op::BitsMask, "bits_mask"),
]);

pub fn simple_op(word: &str) -> Option<Op> {
    let binary = || BinaryOp::ALL.iter().find(|op| op.name() == word).map(|&op| Op::Binary(op));
    let unary = || UnaryOp::ALL.iter().find(|op| op.name() == word).map(|&op| Op::Unary(op));
    binary().or_else(unary).or_else(|| SIMPLE_OPS.value(word))
}

pub fn mnemonic(op: Op) -> &'static str {
    match op {
        Op::Const(_) => "const",
        Op::Undefined => "undefined",
        Op::Unary(op) => op.name(),
        Op::Binary(op) => op.name(),
        Op::Compare(_) => "cmp",
        Op::Index(_) => "index",
        Op::Within(_) => "within",
        Op::Guard(_) => "guard",
        Op::Load(_) => "load",
        Op::Store(_) => "store",
        Op::Fill(..) => "fill",
        Op::CallExtern(_) => "call_extern",
        Op::Bind(_) => "bind",
        Op::HasRecord(_) => "has_record",
        Op::QueuePush(_) => "queue_push",
        Op::QueuePop(_) => "queue_pop",
        Op::Emit(_) => "emit",
        Op::OnFault(_) => "on_fault",
        Op::Call(callee) if callee.can_fault => "invoke",
        Op::Call(_) => "call",
        Op::Extract(_) => "extract",
        Op::Shuffle(_) => "shuffle",
        _ => SIMPLE_OPS.word(op),
    }
}

/// Whether the type after the mnemonic is the first operand's, rather than the result's.
pub fn marks_operand(op: Op) -> bool {
    matches!(op, Op::Unary(_) | Op::Compare(_) | Op::Store(_) | Op::Fill(..) | Op::QueuePush(_))
}

/// The type that goes without saying.
pub fn usual_type(op: Op) -> Type {
    match op {
        Op::HasRecord(_) => Type::BOOL,
        Op::CpuLevel | Op::MaskBits => Type::U32,
        _ => Type::U64,
    }
}

pub fn access_mode(kind: RegionKind) -> &'static str {
    if matches!(kind, RegionKind::Params | RegionKind::Input | RegionKind::Constant) { "ro" } else { "rw" }
}

pub fn role_name(role: Role) -> &'static str {
    if let Role::Helper(name) = role { name } else { ROLES.word(role) }
}

/// Reads `i32`, `f64x4`, or a width alone for an unsigned integer.
pub fn read_type(word: &str) -> Option<Type> {
    let (scalar, lanes) = match word.split_once('x') {
        Some((scalar, lanes)) => (scalar, lanes.parse().ok().filter(|&lanes| lanes > 1)?),
        None => (word, 1),
    };
    let unsigned = || Scalar::ALL[..4].iter().copied().find(|unsigned| unsigned.name()[1..] == *scalar);
    Some(Type { scalar: Scalar::from_name(scalar).or_else(unsigned)?, lanes })
}

/// A constant, without its `#`. A NaN is written as its bits.
pub fn literal(scalar: Scalar, bits: Bits) -> impl Display {
    fmt::from_fn(move |f| match scalar {
        Scalar::Bool => write!(f, "{}", bits != 0),
        _ if scalar.is_integer() => write!(f, "{}", scalar.to_integer(bits)),
        _ if scalar.to_float(bits).is_nan() => write!(f, "{bits:#x}"),
        Scalar::F32 => write!(f, "{:?}", f32::from_bits(bits as u32)),
        _ => write!(f, "{:?}", f64::from_bits(bits)),
    })
}

pub fn read_literal(scalar: Scalar, text: &str) -> Option<Bits> {
    if let Some(digits) = text.strip_prefix("0x") {
        let raw = u64::from_str_radix(digits, 16).ok()?;
        return (scalar != Scalar::Bool && scalar.unsigned().holds(raw.into())).then(|| scalar.wrap(raw));
    }
    match scalar {
        Scalar::Bool => text.parse::<bool>().ok().map(Bits::from),
        Scalar::F32 => text.parse::<f32>().ok().map(|number| number.to_bits().into()),
        Scalar::F64 => text.parse::<f64>().ok().map(f64::to_bits),
        _ => text.parse().ok().filter(|&number| scalar.holds(number)).map(|number| number as Bits),
    }
}

pub fn is_word_byte(byte: u8) -> bool {
    byte.is_ascii_alphanumeric() || byte == b'_' || byte == b'.'
}

/// Splits `then.3` into `then` and the number that makes it unique.
pub fn without_number(word: &str) -> &str {
    word.rsplit_once('.').filter(|(_, end)| end.bytes().all(|byte| byte.is_ascii_digit())).map_or(word, |parts| parts.0)
}

/// A spelling for each name that no other has: one that repeats gets its index, and one that is no word gets quotes.
pub fn distinct<'a>(names: impl Iterator<Item = &'a str> + Clone) -> Vec<String> {
    let mut repeats = FxHashMap::default();
    for name in names.clone() {
        repeats.entry(name).and_modify(|repeated| *repeated = true).or_insert(false);
    }
    let spell = |(index, name): (usize, &str)| {
        let is_word = !name.is_empty() && name.bytes().all(is_word_byte) && without_number(name) == name;
        let name_text = if is_word { name.to_owned() } else { json(&name) };
        if repeats[name] { format!("{name_text}.{index}") } else { name_text }
    };
    names.enumerate().map(spell).collect()
}

pub fn json(value: &impl serde::Serialize) -> String {
    serde_json::to_string(value).expect("plain data has a JSON form")
}

/// The items with commas between them.
pub fn list<T: Display>(items: impl IntoIterator<Item = T> + Clone) -> impl Display {
    fmt::from_fn(move |f| {
        let mut separated = items.clone().into_iter().enumerate();
        separated.try_for_each(|(index, item)| write!(f, "{}{item}", if index == 0 { "" } else { ", " }))
    })
}
