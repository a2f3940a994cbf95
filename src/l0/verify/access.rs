//! What an instruction may do with a region: bounds, alignment, access modes and queues.

use index_vec::{IndexVec, index_vec};

use super::Subject;
use super::flow::Flow;
use super::report::{Invariant, Report, Site};
use crate::l0::{Address, Block, Checkpoint, Function, Home, Inst, Op, Region, RegionKind, Role, Type, Value};
use crate::scalar::BinaryOp;

/// The bytes of a region that an instruction may touch, and as what.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Extent {
    pub start: Address,
    pub end: u64,
    pub ty: Type,
}

/// The extent of a well-typed instruction. An index without a proof counts as 0.
pub fn extent(function: &Function, inst: &Inst) -> Option<Extent> {
    let (start, ty, count) = match inst.op {
        Op::Load(address) => (address, inst.ty, 1),
        Op::Store(address) => (address, function[inst.args[0]].ty, 1),
        Op::Fill(address, count) => (address, function[inst.args[0]].ty, count),
        Op::Bind(address) => (address, function[*inst.args.first()?].ty, 1),
        _ => return None,
    };
    let scalars = u64::from(count) * u64::from(ty.lanes);
    let skipped = inst.place().and_then(|place| greatest_index(&function[place])).unwrap_or(0);
    let size = skipped.saturating_add(scalars).saturating_mul(ty.scalar.size().into());
    Some(Extent { start, end: size.saturating_add(start.offset.into()), ty })
}

fn greatest_index(index: &Inst) -> Option<u64> {
    match index.op {
        Op::Index(length) | Op::Within(length) => Some(length.saturating_sub(1).into()),
        Op::Const(bits) => Some(bits),
        _ => None,
    }
}

pub fn check(subject: Subject, block: Block, value: Value, report: &mut Report) {
    let Subject { function, core, .. } = subject;
    let (inst, site) = (&function[value], Site::Inst(block, value));
    let Some(region) = inst.op.region().map(|id| &core.regions[id]) else { return };
    if let Some((invariant, flaw)) = use_flaw(subject, inst, region) {
        report.add(invariant, site, flaw);
    }
    let Some(extent) = extent(function, inst) else { return };
    if region.home.is_hosts() && core.checkpoint == Checkpoint::Canonical && !matches!(inst.op, Op::Bind(_)) {
        if inst.place().is_none_or(|pointer| function[pointer].ty != Type::U64) {
            report.add(Invariant::Access, site, "the host's memory is reached only through a pointer");
        }
        return;
    }
    if inst.place().is_some_and(|place| greatest_index(&function[place]).is_none()) {
        report.add(Invariant::Indices, site, "the index is not the result of `index` or `within`");
    }
    if extent.end > region.size.into() {
        let message = format!("the access can end at byte {} of a region of {} bytes", extent.end, region.size);
        report.add(Invariant::Bounds, site, message);
    }
    let base = if let Home::State(base) | Home::Frame(base) = region.home { base } else { 0 };
    let size = extent.ty.scalar.size();
    if !(base | extent.start.offset).is_multiple_of(size) {
        report.add(Invariant::Alignment, site, format!("the address is not a multiple of {size}"));
    }
}

fn use_flaw(subject: Subject, inst: &Inst, region: &Region) -> Option<(Invariant, &'static str)> {
    use RegionKind::*;
    let Subject { function, core, outside, .. } = subject;
    let is_stream = region.home.is_hosts();
    let writes = matches!(inst.op, Op::Store(_) | Op::Fill(..));
    let runs_steps = !matches!(function.role, Role::Graph | Role::Setup | Role::Init | Role::Helper(_));
    let is_output_type =
        |value: Value| outside.output.is_some_and(|output| function[value].ty.scalar == output.element.scalar());
    Some(match (inst.op, region.kind) {
        (Op::QueuePush(_), Output) if !is_stream && is_output_type(inst.args[0]) => return None,
        (Op::QueuePush(_), Output) if !is_stream => (Invariant::Agreement, "the output holds another type"),
        (Op::QueuePush(_) | Op::QueuePop(_), Queue) | (Op::HasRecord(_), Input) => return None,
        (Op::QueuePush(_) | Op::QueuePop(_), _) => (Invariant::Queues, "the region is not a queue"),
        (Op::Emit(_), Output) if is_stream => return None,
        (Op::Emit(_), _) => (Invariant::Queues, "the region is not a stream that the core writes"),
        (Op::HasRecord(_), _) => (Invariant::Queues, "the region is not the core's input"),
        (Op::Fill(_, 0), _) => (Invariant::Bounds, "it fills nothing"),
        (_, Input | Constant) if writes => (Invariant::Access, "the region is read-only"),
        (_, Params) if writes && runs_steps => (Invariant::Access, "only `init` and the host write params"),
        (_, Output) if is_stream && core.checkpoint != Checkpoint::Canonical => {
            (Invariant::Access, "only `emit` reaches a stream before there are pointers")
        }
        (Op::Bind(cell), _) if cell.offset >= region.size => (Invariant::Bounds, "the cell is outside its region"),
        (Op::Bind(_), kind) if kind != Local && core.checkpoint == Checkpoint::Emitted => {
            (Invariant::Access, "only a local is bound before the split")
        }
        _ => return None,
    })
}

/// Proves each `Within` again, from checked indices, constants and wrapping arithmetic that cannot wrap.
pub fn check_proofs(Subject { function, .. }: Subject, flow: &Flow, report: &mut Report) {
    let mut greatest: IndexVec<Value, u64> = index_vec![u64::MAX; function.values.len()];
    for &block in &flow.cfg.order {
        for &value in &function[block].insts {
            let inst = &function[value];
            let operand = |index: usize| function.as_constant(inst.args[index]).unwrap_or(greatest[inst.args[index]]);
            if matches!(inst.op, Op::Within(length) if operand(0) >= length.into()) {
                report.add(Invariant::Indices, Site::Inst(block, value), "nothing proves this bound");
            }
            greatest[value] = match inst.op {
                _ if inst.ty != Type::U64 => continue,
                Op::Imm => operand(0),
                Op::Binary(BinaryOp::AddWrap) => operand(0).saturating_add(operand(1)),
                Op::Binary(BinaryOp::MulWrap) => operand(0).saturating_mul(operand(1)),
                _ => greatest_index(inst).unwrap_or(u64::MAX),
            };
        }
    }
}
