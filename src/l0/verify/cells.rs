//! In an emitted core each byte of a region has one type, and no bool is read from bytes that may be anything else.
//! Passes rely on that when they keep cells in registers and drop the checks that a value's type makes needless.

use index_vec::{IndexVec, index_vec};
use rustc_hash::FxHashMap;

use super::Subject;
use super::access::{Extent, extent};
use super::flow::Flow;
use super::report::{Invariant, Report, Site};
use crate::interface::Field;
use crate::l0::{Block, Home, Op, RegionId, RegionKind, Type};

pub fn check(subject: Subject, flow: &Flow, report: &mut Report) {
    let Subject { function, core, .. } = subject;
    let mut extents: FxHashMap<Extent, Site> =
        declared(subject).into_iter().map(|extent| (extent, Site::Whole)).collect();
    let mut first_write: IndexVec<RegionId, Option<Block>> = index_vec![None; core.regions.len()];
    for &block in &flow.cfg.order {
        for &value in &function[block].insts {
            let Some(extent) = extent(function, &function[value]) else { continue };
            let (region, site) = (extent.start.region, Site::Inst(block, value));
            extents.insert(extent, site);
            match function[value].op {
                _ if !matches!(core.regions[region].home, Home::Frame(_)) => {}
                Op::Load(_) if !first_write[region].is_some_and(|write| flow.dominators.dominates(write, block)) => {
                    report.add(Invariant::Cells, site, "the local may not have been written");
                }
                Op::Store(_) | Op::Fill(..) => _ = first_write[region].get_or_insert(block),
                _ => {}
            }
        }
    }
    let mut extents: Vec<_> = extents.into_iter().collect();
    extents.sort_unstable_by_key(|&(extent, _)| extent);
    for region in extents.chunk_by(|a, b| a.0.start.region == b.0.start.region) {
        check_region(subject, region, report);
    }
}

/// Checks the sorted extents of one region.
fn check_region(Subject { core, .. }: Subject, extents: &[(Extent, Site)], report: &mut Report) {
    let mut furthest = extents[0];
    for &(extent, site) in extents {
        if u64::from(extent.start.offset) < furthest.0.end && extent.ty != furthest.0.ty {
            let site = if let Site::Whole = site { furthest.1 } else { site };
            report.add(Invariant::Cells, site, format!("the same bytes hold both {} and {}", furthest.0.ty, extent.ty));
        }
        if extent.end > furthest.0.end {
            furthest = (extent, site);
        }
    }
    let Some(&(extent, site)) = extents.iter().find(|(extent, _)| extent.ty == Type::BOOL) else { return };
    let holds_other_bytes = match &core.regions[extent.start.region].home {
        Home::Data(bytes) => bytes.iter().any(|&byte| byte > 1),
        home => home.is_hosts(),
    };
    if holds_other_bytes {
        report.add(Invariant::Cells, site, "a bool is read from bytes that may be neither 0 nor 1");
    }
}

/// The extents of the fields that the interface shows in the state.
fn declared(Subject { interface, outside, core, .. }: Subject) -> Vec<Extent> {
    let actors = outside.actors.iter().filter(|actor| !actor.fields.is_empty());
    let actors: FxHashMap<_, _> = actors.map(|actor| (actor.offset, &actor.fields)).collect();
    let mut extents = Vec::new();
    for (id, region) in core.regions.iter_enumerated() {
        let extent = |field: &Field| {
            let scalar = field.shape.element.scalar();
            Extent { start: id.at(field.offset), end: u64::from(field.offset) + field.shape.size(), ty: scalar.into() }
        };
        match (region.kind, &region.home) {
            (RegionKind::Params, _) => extents.extend(interface.params.iter().map(|param| extent(&param.field))),
            (RegionKind::State, Home::State(at)) => {
                extents.extend(actors.get(at).copied().into_iter().flatten().map(extent))
            }
            _ => {}
        }
    }
    extents
}
