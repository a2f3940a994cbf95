//! What a failed check calls. A check names its site, and a table has what the state's `fault` is to say of it.

use rustc_hash::FxHashMap;

use super::listing::Listing;
use super::names::Names;
use crate::header::c_type;
use crate::interface::FaultSiteId;
use crate::scalar::{Fault, Scalar};
use crate::source::Position;

/// The members of `l1_fault` that the table fills in, besides the kind.
const MEMBERS: [&str; 3] = ["line", "column", "site"];

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub struct Site {
    pub kind: Fault,
    pub position: Position,
    pub id: FaultSiteId,
}

impl Site {
    fn members(self) -> [u32; MEMBERS.len()] {
        [self.position.line, self.position.column, self.id.raw()]
    }
}

/// The part of a fault's exit that needs no value of the faulting function.
#[derive(PartialEq)]
pub struct Handler {
    pub writes: Vec<String>,
    pub reports: bool,
    /// A function to call with the state.
    pub then: Option<String>,
}

/// Those of one core.
#[derive(Default)]
pub struct Faults {
    sites: Vec<(Site, String)>,
    numbers: FxHashMap<Site, usize>,
    handlers: Vec<(Handler, String)>,
}

impl Faults {
    /// The constant that stands for a site.
    pub fn site(&mut self, site: Site, names: &mut Names) -> &str {
        let number = *self.numbers.entry(site).or_insert_with(|| {
            let (kind, Position { line, column, .. }) = (site.kind.name().to_uppercase(), site.position);
            self.sites.push((site, names.global(&format!("{kind}_AT_{line}_{column}"))));
            self.sites.len() - 1
        });
        &self.sites[number].1
    }

    /// The function that takes the state and a site, and returns `L1_FAULT`.
    pub fn handler(&mut self, handler: Handler, stem: &str, names: &mut Names) -> &str {
        let number = self.handlers.iter().position(|(known, _)| *known == handler).unwrap_or_else(|| {
            self.handlers.push((handler, names.global(&format!("{stem}_fault"))));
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
            listing.line(format!("\nL1_COLD static l1_status {name}({state_type} *state, unsigned site) {{"));
            writes.iter().for_each(|write| listing.line(write));
            match (reports, then) {
                (true, None) => listing.line(format!("return {report}(state, site);")),
                _ => {
                    listing.line(if *reports { format!("{report}(state, site);") } else { "(void)site;".to_owned() });
                    then.iter().for_each(|then| listing.line(format!("{then}(state);")));
                    listing.line("return L1_FAULT;");
                }
            }
            listing.line("}");
        }
    }

    fn define_report(&self, listing: &mut Listing, name: &str, state_type: &str) {
        let member = |(index, member): (usize, &&str)| {
            let greatest = self.sites.iter().map(|(site, _)| site.members()[index]).max().unwrap_or(0);
            let narrowest = [Scalar::U8, Scalar::U16].into_iter().find(|scalar| scalar.holds(greatest.into()));
            format!(" {} {member};", c_type(narrowest.unwrap_or(Scalar::U32)))
        };
        let members: String = MEMBERS.iter().enumerate().map(member).collect();
        listing.line(format!("\nL1_COLD static l1_status {name}({state_type} *state, unsigned site) {{"));
        listing.line(format!("static const struct {{{members} uint8_t kind; }} sites[] = {{"));
        for (site, name) in &self.sites {
            let members = site.members().map(|number| number.to_string()).join(", ");
            listing.line(format!("[{name}] = {{{members}, L1_FAULT_{}}},", site.kind.name().to_uppercase()));
        }
        listing.line("};");
        for member in ["kind"].iter().chain(&MEMBERS) {
            listing.line(format!("state->fault.{member} = sites[site].{member};"));
        }
        listing.line("state->fault.step = state->step_counter;");
        listing.line("l1_on_fault();");
        listing.line("return L1_FAULT;");
        listing.line("}");
    }
}
