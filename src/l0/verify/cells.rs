//! In an emitted core each byte of a region has one type, and no bool is read from bytes that may be anything else.
//! Passes rely on that when they keep cells in registers and drop the checks that a value's type makes needless.

use index_vec::{IndexVec, index_vec};
use rustc_hash::{FxHashMap, FxHashSet};

use super::Subject;
use super::access::extent;
use super::flow::Flow;
use super::lattice::{Lattice, clash};
use super::report::{Invariant, Report, Site};
use crate::interface::{Alignment, Field};
use crate::l0::{Block, Home, Op, Region, RegionId, RegionKind};
use crate::scalar::Scalar;

pub fn check(subject: Subject, flow: &Flow, report: &mut Report) {
    let Subject { function, core, .. } = subject;
    let (mut accesses, mut seen) = (declared(subject), FxHashSet::default());
    let mut first_write: IndexVec<RegionId, Option<Block>> = index_vec![None; core.regions.len()];
    for &block in &flow.cfg.order {
        for &value in &function[block].insts {
            let inst = &function[value];
            let Some(extent) = extent(function, inst) else { continue };
            let (region, site) = (extent.start.region, Site::Inst(block, value));
            let lattice = Lattice::at(extent.start.offset, extent.ty.scalar);
            let lattice = match (inst.op, inst.place()) {
                (Op::Fill(_, count), _) => lattice.repeated(extent.ty.size().into(), count.into()),
                (_, Some(index)) => lattice.indexed(function, index),
                (_, None) => lattice,
            };
            if seen.insert((region, lattice.clone())) {
                accesses.push((region, lattice, site));
            }
            match inst.op {
                _ if !matches!(core.regions[region].home, Home::Frame(_)) => {}
                Op::Load(_) if !first_write[region].is_some_and(|write| flow.dominators.dominates(write, block)) => {
                    report.add(Invariant::Cells, site, "the local may not have been written");
                }
                Op::Store(_) | Op::Fill(..) => _ = first_write[region].get_or_insert(block),
                _ => {}
            }
        }
    }
    accesses.sort_by_key(|&(region, ..)| region);
    for accesses in accesses.chunk_by(|a, b| a.0 == b.0) {
        check_region(&core.regions[accesses[0].0], accesses, report);
    }
}

type CellAccess = (RegionId, Lattice, Site);

fn check_region(region: &Region, accesses: &[CellAccess], report: &mut Report) {
    if accesses.iter().any(|(_, lattice, _)| lattice.scalar != accesses[0].1.scalar) {
        let mut lattices: Vec<_> = accesses.iter().map(|(_, lattice, site)| (lattice.clone(), *site)).collect();
        if let Some([(first, first_site), (second, site)]) = clash(&mut lattices) {
            let site = if let Site::Whole = site { first_site } else { site };
            report.add(Invariant::Cells, site, format!("the same bytes hold both {first} and {second}"));
        }
    }
    let Some(&(.., site)) = accesses.iter().find(|(_, lattice, _)| lattice.scalar == Scalar::Bool) else { return };
    let holds_other_bytes = match &region.home {
        Home::Data(bytes) => bytes.iter().any(|&byte| byte > 1),
        home => home.is_hosts(),
    };
    if holds_other_bytes {
        report.add(Invariant::Cells, site, "a bool is read from bytes that may be neither 0 nor 1");
    }
}

/// The parts of the fields that the interface shows in the state.
fn declared(Subject { interface, outside, core, .. }: Subject) -> Vec<CellAccess> {
    let actors = outside.actors.iter().filter(|actor| !actor.fields.is_empty());
    let actors: FxHashMap<_, _> = actors.map(|actor| (actor.offset, &actor.fields)).collect();
    let (mut accesses, mut parts) = (Vec::new(), Vec::new());
    for (id, region) in core.regions.iter_enumerated() {
        let add = |field: &Field| {
            let (start, alignment) = (Lattice::at(field.offset, Scalar::U8), Alignment::WORD.after(field.offset));
            start.add_parts(interface, &field.shape, alignment, &mut parts);
        };
        match (region.kind, &region.home, &outside.order) {
            (RegionKind::Params, ..) => interface.params.iter().map(|param| &param.field).for_each(add),
            (_, &Home::State(at), Some(order)) if at == order.offset => parts.push(Lattice::at(0, order.key.scalar())),
            (RegionKind::State, Home::State(at), _) => actors.get(at).copied().into_iter().flatten().for_each(add),
            _ => {}
        }
        accesses.extend(parts.drain(..).map(|part| (id, part, Site::Whole)));
    }
    accesses
}
