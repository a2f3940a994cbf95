//! The types of operands and results, and which operations each checkpoint allows.

use super::report::{Invariant, Report, Site};
use super::{Subject, roles};
use crate::l0::{Block, Checkpoint, Home, Inst, Op, Terminator, Type, Value};
use crate::scalar::{BinaryOp, Comparison, Scalar, UnaryOp};

/// Returns whether the instruction has the operands that its operation takes. `operands` is scratch space.
pub fn check(subject: Subject, block: Block, value: Value, operands: &mut Vec<Type>, report: &mut Report) -> bool {
    let Subject { function, core, .. } = subject;
    let (inst, site) = (&function[value], Site::Inst(block, value));
    operands.clear();
    operands.extend(inst.args.iter().map(|&arg| function.values[arg].ty));
    if operands.contains(&Type::NONE) {
        // That is reported with the definitions.
        return false;
    }
    if !is_well_typed(subject, inst, operands) {
        let result = if inst.ty == Type::NONE { String::new() } else { format!(" and give {}", inst.ty) };
        let operands: Vec<_> = operands.iter().map(Type::to_string).collect();
        report.add(Invariant::Types, site, format!("the operation cannot take ({}){result}", operands.join(", ")));
        return false;
    }
    if !is_allowed(core.checkpoint, inst, operands) {
        report.add(Invariant::Operations, site, "the operation has no place at this checkpoint");
    }
    if let Op::OnFault(exit) = inst.op {
        roles::check_fault_exit(subject, &function.fault_exits[exit], &operands[1..], site, report);
    }
    let mut vectors = operands.iter().chain([&inst.ty]).filter(|ty| ty.is_vector());
    if let Some(flaw) = vectors.find_map(|&ty| vector_flaw(subject, Some(inst), ty)) {
        report.add(Invariant::Vectors, site, flaw);
    }
    true
}

pub fn check_edges(subject: Subject, block: Block, report: &mut Report) {
    let function = subject.function;
    let (data, site) = (&function[block], Site::Terminator(block));
    let type_of = |value: &Value| function[*value].ty;
    for ty in data.params.iter().map(type_of) {
        if ty == Type::NONE {
            report.add(Invariant::Types, Site::Header(block), "a parameter has no type");
        } else if ty.is_vector()
            && let Some(flaw) = vector_flaw(subject, None, ty)
        {
            report.add(Invariant::Vectors, Site::Header(block), flaw);
        }
    }
    if matches!(&data.terminator, Terminator::Branch { condition, .. } if type_of(condition) != Type::BOOL) {
        report.add(Invariant::Types, site, "the condition is not a bool");
    }
    for edge in data.terminator.edges() {
        if !edge.args.iter().map(type_of).eq(function[edge.target].params.iter().map(type_of)) {
            report.add(Invariant::Edges, site, "the arguments differ in number or type from the target's parameters");
        }
    }
}

fn is_well_typed(subject: Subject, inst: &Inst, operands: &[Type]) -> bool {
    let Subject { interface, core, function, .. } = subject;
    let (ty, is_none) = (inst.ty, inst.ty == Type::NONE);
    let is_number = |ty: Type| ty.scalar != Scalar::Bool;
    let is_vector_of_numbers = ty.is_vector() && is_number(ty);
    let mask = ty.with(Scalar::Bool);
    match (inst.op, operands) {
        (Op::Imm, &[a]) => a == ty && function.as_constant(inst.args[0]).is_some(),
        (Op::Unary(op), &[a]) => unary_applies(op, a.scalar) && ty == a.with(op.result(a.scalar)),
        (Op::Binary(op), &[a, b]) => {
            let is_count = takes_count(op) && !a.is_vector() && b.lanes == 1 && b.scalar.is_integer();
            binary_applies(op, a.scalar) && ty == a && (a == b || is_count)
        }
        (Op::Compare(comparison), &[a, b]) => {
            let is_equality = matches!(comparison, Comparison::Eq | Comparison::Ne);
            a == b && ty == a.with(Scalar::Bool) && (is_equality || is_number(a))
        }
        (Op::Select, &[condition, a, b]) => condition == mask && a == ty && b == ty,
        (Op::Cast | Op::Convert, &[a]) => {
            a.lanes == ty.lanes && is_number(ty) && (is_number(a) || ty.scalar.is_integer())
        }
        (Op::Bitcast, &[a]) => a.size() == ty.size() && is_number(a) && is_number(ty),
        (Op::Index(length), &[a]) => length > 0 && a.lanes == 1 && a.scalar.is_integer() && ty == Type::U64,
        (Op::Within(length), &[a]) => length > 0 && a == ty && ty == Type::U64,
        (Op::Guard(_), &[condition]) => is_none && condition == Type::BOOL,
        (Op::Load(_), [] | [Type::U64]) => !is_none,
        (Op::Store(_), [_] | [_, Type::U64]) | (Op::Bind(_), []) | (Op::Nop, []) => is_none,
        (Op::Fill(..) | Op::Bind(_) | Op::QueuePush(_), &[a]) => is_none && a.lanes == 1,
        (Op::CallExtern(id), _) => {
            let callee = &interface.externs[id];
            ty == callee.result.map_or(Type::NONE, Type::of) && are(operands, callee.parameters.iter().copied())
        }
        (Op::HasRecord(_), []) => ty == Type::BOOL,
        (Op::QueuePop(_), []) => ty.lanes == 1,
        (Op::Emit(region), [Type::BOOL, fields @ ..]) => {
            let Home::Stream(stream) = core.regions[region].home else { return is_none };
            // A slot and its padding take less than 16 bytes, so a huge record is refused before it is taken apart.
            let declared = interface.streams.get(stream).filter(|stream| stream.size as usize <= 16 * fields.len());
            is_none
                && declared.is_some_and(|stream| are(fields, interface.slots(stream).iter().map(|slot| slot.scalar)))
        }
        (Op::OnFault(exit), [Type::U64, values @ ..]) => {
            is_none && values.len() == function.fault_exits[exit].writes.len()
        }
        (Op::Call(callee), _) => roles::accepts(&core.functions[callee.id], operands, (!is_none).then_some(ty)),
        (Op::CpuLevel, []) => ty == Type::U32,
        (Op::Splat, &[a]) => ty.is_vector() && a == Type::of(ty.scalar),
        (Op::Pack, _) => ty.is_vector() && are(operands, std::iter::repeat_n(ty.scalar, ty.lanes.into())),
        (Op::Extract(lane), &[a]) => a.is_vector() && lane < a.lanes && ty == Type::of(a.scalar),
        (Op::Shuffle(pattern), &[a, b]) => {
            let (lanes, count) = (&function.patterns[pattern], usize::from(ty.lanes));
            let fits = lanes.len() == count && lanes.iter().all(|&lane| usize::from(lane) < 2 * count);
            ty.is_vector() && a == ty && b == ty && fits
        }
        (Op::Permute, &[table, indices]) => {
            let are_indices =
                indices.scalar.is_integer() && indices.with(indices.scalar.unsigned()) == ty.with(ty.scalar.unsigned());
            is_vector_of_numbers && table == ty && are_indices
        }
        (Op::Compress, &[chosen, a]) => is_vector_of_numbers && chosen == mask && a == ty,
        (Op::BitsMask, &[bits]) => ty.is_mask() && bits == Type::U32,
        (Op::MaskBits, &[a]) => a.is_vector() && !is_number(a) && ty == Type::U32,
        _ => false,
    }
}

fn are(types: &[Type], scalars: impl Iterator<Item = Scalar>) -> bool {
    types.iter().copied().eq(scalars.map(Type::of))
}

fn takes_count(op: BinaryOp) -> bool {
    use BinaryOp::*;
    matches!(op, Shl | Shr | ShiftLeft | ShiftRight | Rotl | Rotr)
}

fn binary_applies(op: BinaryOp, scalar: Scalar) -> bool {
    use BinaryOp::*;
    match op {
        Add | Sub | Mul | Div | Min | Max => scalar != Scalar::Bool,
        And | Or | Xor => !scalar.is_float(),
        Lesser | Greater => scalar.is_float(),
        MulHalves => matches!(scalar, Scalar::U64 | Scalar::I64),
        _ => scalar.is_integer(),
    }
}

fn unary_applies(op: UnaryOp, scalar: Scalar) -> bool {
    use UnaryOp::*;
    match op {
        Neg | Abs => scalar.is_signed() || scalar.is_float(),
        Not => !scalar.is_float(),
        Popcount | LeadingZeros | TrailingZeros => scalar.is_integer(),
        FromBits => matches!(scalar, Scalar::U32 | Scalar::U64),
        Sqrt | Floor | Ceil | Round | Trunc | IsNan | IsFinite | ToBits => scalar.is_float(),
    }
}

fn is_allowed(checkpoint: Checkpoint, inst: &Inst, operands: &[Type]) -> bool {
    use {BinaryOp::*, UnaryOp::*};
    let is_float = inst.ty.scalar.is_float();
    let (is_emitted, is_canonical) = (checkpoint == Checkpoint::Emitted, checkpoint == Checkpoint::Canonical);
    match inst.op {
        Op::Binary(Quotient | Remainder | ShiftLeft | ShiftRight | MulHalves | Lesser | Greater) => !is_emitted,
        Op::Unary(Trunc) | Op::Bitcast => !is_emitted,
        Op::Convert => !is_emitted || is_float || !operands[0].scalar.is_float(),
        Op::Binary(Div | Rem | Shl | Shr) | Op::Unary(Neg | Abs) => is_float || !is_canonical,
        Op::Binary(Min | Max) => !is_float || !is_canonical,
        Op::Unary(Round | IsNan | IsFinite | ToBits | FromBits) => !is_canonical,
        Op::Cast | Op::HasRecord(_) | Op::QueuePush(_) | Op::QueuePop(_) | Op::Emit(_) => !is_canonical,
        Op::Call(callee) => !(callee.can_fault && is_canonical),
        Op::OnFault(_) | Op::CpuLevel => is_canonical,
        _ => true,
    }
}

/// What is wrong with a vector type that this instruction, or else a block, takes or gives.
fn vector_flaw(subject: Subject, inst: Option<&Inst>, ty: Type) -> Option<&'static str> {
    let is_access = inst.is_some_and(|inst| inst.op.address().is_some());
    let only_moves = is_access
        || inst.is_none_or(|inst| {
            matches!(inst.op, Op::Convert | Op::Bitcast) || (inst.op == Op::Permute && ty.scalar.size() == 1)
        });
    let widest = subject.function.cpu.vector_size();
    Some(match ty.scalar {
        _ if subject.core.checkpoint != Checkpoint::Canonical => "there are no vectors before the canonical checkpoint",
        _ if !ty.lanes.is_power_of_two() => "the number of lanes is not a power of two",
        _ if ty.size() > widest => "the vector is too wide for the function's processor",
        _ if inst.is_some_and(Inst::can_fault) => "an operation on vectors is checked",
        Scalar::Bool if is_access => "a mask has no form in memory",
        Scalar::Bool => return None,
        narrow if narrow.size() < 4 && !only_moves => "narrow lanes are only moved and converted",
        _ => return None,
    })
}
