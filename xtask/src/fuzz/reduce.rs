//! Takes a failing case down to one build, a short input and the least source.

use l1c::target::Architecture;

use super::differential::{Case, Trial};
use super::isolate::isolate;
use super::model::{self, Model};
use super::{MAX_SECONDS, chain, shrink};

/// The least source that fails, and the build, input and pass that it fails with.
pub fn shrink_case(
    mut case: Case,
    target: Architecture,
    kind: &str,
    mut fails: impl FnMut(&Case) -> bool,
) -> (String, String) {
    if kind == model::DISAGREES {
        return (shrink_model(case, fails), "blame the checker or the emitter\n".into());
    }
    case.cuts = None;
    let builds = case.builds(target);
    let failing = (0..builds.len()).find(|&build| fails(&Case { trial: Trial::Build(build), ..case.clone() }));
    case.trial = failing.map_or(Trial::AllBuilds, Trial::Build);
    // A short input makes each cut quick to try, and a small program may do with a shorter one still.
    for _ in 0..2 {
        let mut lengths = (0..12).map(|power| 1 << power).filter(|&records| records < case.records);
        case.records = lengths.find(|&records| fails(&Case { records, ..case.clone() })).unwrap_or(case.records);
        let fails = |source: &str| fails(&Case { source: source.into(), ..case.clone() });
        case.source = shrink::shrink(case.source.clone(), fails);
    }
    let options = builds[failing.unwrap_or(0)];
    let blame = isolate(MAX_SECONDS, |_| case.blame(options))
        .unwrap_or_else(|finding| format!("{}: {}", finding.kind, finding.detail));
    let circumstances = format!("with {} and at most {} records; blame {blame}\n", chain::flags(options), case.records);
    (case.source, circumstances)
}

/// The least source that disagrees with its model. Cutting its text would leave the model behind.
fn shrink_model(mut case: Case, mut fails: impl FnMut(&Case) -> bool) -> String {
    loop {
        let length = case.source.len();
        for piece in 1..=Model::new(case.seed, &[]).pieces {
            let cuts = case.cuts.iter().flatten().copied().chain([piece]).collect();
            let smaller = Case { trial: Trial::NoBuild, ..Case::modelled(case.seed, cuts) };
            if smaller.source.len() < case.source.len() && fails(&smaller) {
                case = smaller;
            }
        }
        if case.source.len() == length {
            return case.source;
        }
    }
}
