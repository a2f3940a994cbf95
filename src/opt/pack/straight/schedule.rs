//! Places the vector accesses of a block among its instructions.
//!
//! A vector access is one more node of the block's dependence graph: it follows all its lanes, and precedes whatever
//! depends on any of them. A schedule is always a topological order of the whole graph, with every access that it has
//! admitted, so no two packs can cross unseen.

use smallvec::SmallVec;

use super::dependences::Dependences;

/// Instructions are named by their positions in the block, and vector accesses by a `P`.
#[derive(Clone)]
pub enum Scheduled<P> {
    Inst(usize),
    Access(P, SmallVec<[usize; 16]>),
}

pub struct Schedule<P> {
    pub order: Vec<Scheduled<P>>,
}

/// How a node stands to the access that is being placed.
#[derive(Clone, Copy, Default)]
struct Standing {
    is_lane: bool,
    /// It must follow the access.
    is_delayed: bool,
    /// What depends on it must.
    delays: bool,
}

impl<P: Copy> Schedule<P> {
    /// The block in its own order.
    pub fn new(length: usize) -> Self {
        Schedule { order: (0..length).map(Scheduled::Inst).collect() }
    }

    /// Puts an access after the last of its lanes, and moves behind it all that depends on the others. Fails, and
    /// changes nothing, if that would be one of the lanes: the graph would then have a cycle.
    pub fn admit(&mut self, access: P, lanes: &[usize], graph: &Dependences) -> bool {
        let mut marks = vec![Standing::default(); graph.predecessors.len()];
        lanes.iter().for_each(|&lane| marks[lane] = Standing { is_lane: true, is_delayed: false, delays: true });
        let is_lane = |node: &Scheduled<P>| matches!(*node, Scheduled::Inst(position) if marks[position].is_lane);
        let (Some(first), Some(last)) = (self.order.iter().position(is_lane), self.order.iter().rposition(is_lane))
        else {
            return false;
        };
        let (mut before, mut after) = (Vec::new(), vec![Scheduled::Access(access, lanes.into())]);
        for node in &self.order[first..=last] {
            let is_delayed = match *node {
                Scheduled::Inst(position) => {
                    let is_delayed = graph.predecessors[position].iter().any(|&earlier| marks[earlier].delays);
                    if is_delayed && marks[position].is_lane {
                        return false;
                    }
                    marks[position].is_delayed = is_delayed;
                    marks[position].delays |= is_delayed;
                    is_delayed
                }
                Scheduled::Access(_, ref others) => {
                    let is_delayed = others.iter().any(|&lane| marks[lane].is_delayed);
                    others.iter().for_each(|&lane| marks[lane].delays |= is_delayed);
                    is_delayed
                }
            };
            if is_delayed { &mut after } else { &mut before }.push(node.clone());
        }
        self.order.splice(first..=last, before.into_iter().chain(after));
        true
    }

    /// Takes back some accesses. What is left is still in order.
    pub fn withdraw(&mut self, is_gone: impl Fn(P) -> bool) {
        self.order.retain(|node| !matches!(*node, Scheduled::Access(access, _) if is_gone(access)));
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    /// Whether every edge of the graph, with the admitted accesses, goes forwards.
    fn is_in_order(schedule: &Schedule<usize>, graph: &Dependences) -> bool {
        let place = |inst| schedule.order.iter().position(|node| matches!(*node, Scheduled::Inst(own) if own == inst));
        let follows = |later: usize, inst: usize| place(inst).is_some_and(|earlier| earlier < later);
        let dependents = |lane| (0..graph.predecessors.len()).filter(move |&it| graph.predecessors[it].contains(&lane));
        schedule.order.iter().enumerate().all(|(at, node)| match node {
            Scheduled::Inst(inst) => graph.predecessors[*inst].iter().all(|&earlier| follows(at, earlier)),
            Scheduled::Access(_, lanes) => {
                lanes.iter().all(|&lane| follows(at, lane) && dependents(lane).all(|later| !follows(at, later)))
            }
        })
    }

    #[test]
    fn accesses_that_would_cross_are_not_both_admitted() {
        // 1 depends on 0, and 3 on 2. Each of the accesses {0, 3} and {1, 2} would have to precede the other.
        let graph = Dependences { predecessors: [&[][..], &[0], &[], &[2]].map(SmallVec::from_slice).into() };
        let mut schedule = Schedule::new(4);
        assert!(schedule.admit(0, &[0, 3], &graph));
        assert!(!schedule.admit(1, &[1, 2], &graph));
        schedule.withdraw(|access| access == 0);
        assert!(schedule.admit(1, &[1, 2], &graph));
    }

    #[test]
    fn any_schedule_keeps_every_dependence() {
        let (mut rng, mut admitted) = (fastrand::Rng::with_seed(1), 0);
        for _ in 0..200 {
            let predecessors = (0..20).map(|inst| (0..inst).filter(|_| rng.u32(..10) == 0).collect()).collect();
            let (graph, mut schedule) = (Dependences { predecessors }, Schedule::new(20));
            for access in 0..10 {
                admitted += usize::from(schedule.admit(access, &[rng.usize(..10), rng.usize(10..20)], &graph));
                assert!(is_in_order(&schedule, &graph));
            }
        }
        assert!((500..1900).contains(&admitted), "{admitted}");
    }
}
