//! What a failed check calls. A check names its site, and a table has what the state's `fault` is to say of it.

use rustc_hash::FxHashMap;

use super::listing::Listing;
use super::names::Names;
use crate::header::c_type;
use crate::interface::FaultSiteId;
use crate::scalar::{Fault, Scalar};
use crate::source::Position;

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub struct FaultPlace {
    pub kind: Fault,
    pub position: Position,
    pub id: FaultSiteId,
}

/// A member of `l1_fault`, and the number that a site gives it.
type FaultMember = (&'static str, fn(&FaultPlace) -> u32);

/// Those besides the kind.
const MEMBERS: [FaultMember; 3] =
    [("line", |site| site.position.line), ("column", |site| site.position.column), ("site", |site| site.id.raw())];

/// The part of a fault's exit that needs no value of the faulting function.
#[derive(Default, PartialEq)]
pub struct Handler {
    pub writes: Vec<String>,
    pub reports: bool,
    /// A function to call with the state.
    pub then: Option<String>,
}

/// Those of one core.
#[derive(Default)]
pub struct Faults {
    sites: Vec<(FaultPlace, String)>,
    numbers: FxHashMap<FaultPlace, usize>,
    handlers: Vec<(Handler, String)>,
}

impl Faults {
    /// The constant that stands for a site.
    pub fn site(&mut self, site: FaultPlace, names: &mut Names) -> &str {
        let number = *self.numbers.entry(site).or_insert_with(|| {
            let (kind, Position { line, column, .. }) = (site.kind.name().to_uppercase(), site.position);
            self.sites.push((site, names.global(&format!("{kind}_AT_{line}_{column}"))));
            self.sites.len() - 1
        });
        &self.sites[number].1
    }

    /// The function that takes the state, and the site if it reports. It has no result, or compilers would make a tail call of it, and
    /// give that an epilogue of its own.
    pub fn handler(&mut self, handler: Handler, stem: &str, names: &mut Names) -> &str {
        let number = self.handlers.iter().position(|(known, _)| *known == handler).unwrap_or_else(|| {
            let name = names.global(&format!("{stem}_{}", if handler.reports { "fault" } else { "unwind" }));
            self.handlers.push((handler, name));
            self.handlers.len() - 1
        });
        &self.handlers[number].1
    }

    pub fn define(&self, listing: &mut Listing, stem: &str, state_type: &str, names: &mut Names) {
        let report = names.global(&format!("{stem}_report"));
        listing.line("\nenum {");
        self.sites.iter().for_each(|(_, name)| listing.line(format!("{name},")));
        listing.line("};");
        self.define_report(listing, &report, state_type);
        for (Handler { writes, reports, then }, name) in &self.handlers {
            let site = if *reports { ", unsigned site" } else { "" };
            listing.line(format!("\nL1_COLD static void {name}({state_type} *state{site}) {{"));
            writes.iter().for_each(|write| listing.line(write));
            if *reports {
                listing.line(format!("{report}(state, site);"));
            }
            then.iter().for_each(|then| listing.line(format!("{then}(state);")));
            listing.line("}");
        }
    }

    fn define_report(&self, listing: &mut Listing, name: &str, state_type: &str) {
        let greatest = |&(_, number): &FaultMember| self.sites.iter().map(|(site, _)| number(site)).max().unwrap_or(0);
        let (listed, zeros): (Vec<FaultMember>, Vec<FaultMember>) =
            MEMBERS.iter().partition(|member| greatest(member) > 0);
        let declaration = |member: &FaultMember| {
            let narrowest = [Scalar::U8, Scalar::U16].into_iter().find(|scalar| scalar.holds(greatest(member).into()));
            format!("{} {}; ", c_type(narrowest.unwrap_or(Scalar::U32)), member.0)
        };
        let members: String = listed.iter().map(declaration).collect();
        listing.line(format!("\nL1_COLD static void {name}({state_type} *state, unsigned site) {{"));
        listing.line(format!("static const struct {{ {members}uint8_t kind; }} sites[] = {{"));
        for (site, name) in &self.sites {
            let numbers: String = listed.iter().map(|(_, number)| format!("{}, ", number(site))).collect();
            listing.line(format!("[{name}] = {{{numbers}L1_FAULT_{}}},", site.kind.name().to_uppercase()));
        }
        listing.line("};");
        for member in ["kind"].into_iter().chain(listed.iter().map(|&(member, _)| member)) {
            listing.line(format!("state->fault.{member} = sites[site].{member};"));
        }
        zeros.iter().for_each(|(member, _)| listing.line(format!("state->fault.{member} = 0;")));
        listing.line("state->fault.step = state->step_counter;");
        listing.line("l1_on_fault();");
        listing.line("}");
    }
}
