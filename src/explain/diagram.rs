//! Diagrams of who sends what to whom.

use std::collections::{BTreeMap, BTreeSet};

use rustc_hash::{FxHashMap, FxHashSet};

use super::Stages;
use super::svg::{self, Arrow, Node};
use crate::interface::StreamId;
use crate::l1::{self, ActorId, Block, CoreId, Program, Reads, RoutineId, RoutineKind, StatementKind, WindowId, Work};

/// A diagram with more arrows is cut into sheets, so that each stays legible and quick to lay out.
const MAX_ARROWS: usize = 32;

/// The messages that one arrow lists.
const MAX_LISTED: usize = 4;

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
enum Part {
    Core(CoreId),
    Actor(ActorId),
    Leaf(RoutineId),
    Window(WindowId),
    Stream(StreamId),
    BuiltInOutput,
}

/// An arrow, or without a target a part that may have none.
struct Link {
    from: Part,
    to: Option<Part>,
    label: String,
}

fn link(from: Part, to: Part) -> Link {
    Link { from, to: Some(to), label: String::new() }
}

fn alone(part: Part) -> Link {
    Link { from: part, to: None, label: String::new() }
}

/// The cores and their streams, if there are several cores.
pub fn of_channels(stages: &Stages) -> String {
    if stages.l1.cores.len() < 2 {
        return String::new();
    }
    let mut links = Vec::new();
    for (id, core) in stages.l1.cores.iter_enumerated() {
        links.extend(core.clock.streams().iter().map(|clock| link(Part::Stream(clock.stream), Part::Core(id))));
        links.extend(core.clock.streams().is_empty().then(|| alone(Part::Core(id))));
        links.extend(core.writes.iter().map(|written| link(Part::Core(id), Part::Stream(written.stream))));
    }
    figure(stages, &links, "<span class=\"core\">core</span> <span class=\"stream\">stream</span>")
}

pub fn of_core(stages: &Stages, core: &l1::Core) -> String {
    let scheduled = core.step.stages.iter().chain(&core.finally.stages).map(|stage| match stage.work {
        Work::Leaf(leaf) => Part::Leaf(leaf),
        Work::Actor { actor, .. } => Part::Actor(actor),
    });
    let (mut links, mut seen) = (Vec::new(), FxHashSet::default());
    for part in scheduled.chain(core.actors.iter().map(|&actor| Part::Actor(actor))).filter(|&part| seen.insert(part)) {
        add_links(stages.l1, part, &mut links);
    }
    // A stream that no stage reads still makes steps.
    for stream in core.clock.streams().iter().map(|clock| Part::Stream(clock.stream)) {
        if links.iter().all(|link| link.from != stream) {
            links.push(alone(stream));
        }
    }
    let key =
        ["actor", "leaf", "window", "stream"].map(|kind| format!("<span class=\"{kind}\">{kind}</span> ")).concat();
    figure(stages, &links, &format!("{key} Solid arrows carry messages and records; dashed ones are reads of state."))
}

fn add_links(program: &Program, from: Part, links: &mut Vec<Link>) {
    let before = links.len();
    let mut targets = BTreeMap::new();
    match from {
        Part::Leaf(leaf) => {
            if let RoutineKind::Leaf { reads } = &program[leaf].kind {
                links.extend(reads.iter().map(|&reads| match reads {
                    Reads::Stream(stream) => link(Part::Stream(stream), from),
                    Reads::Window(window) => link(Part::Window(window), from),
                }));
            }
            find_targets(program, program[leaf].body, &mut targets);
        }
        Part::Actor(actor) => {
            links.extend(program[actor].windows.iter().map(|&window| link(from, Part::Window(window))));
            links.extend(program[actor].each.iter().map(|&(stream, _)| link(Part::Stream(stream), from)));
            for routine in program[actor].routines().chain(program[actor].functions.iter().copied()) {
                find_targets(program, program[routine].body, &mut targets);
            }
        }
        _ => {}
    }
    for (to, handlers) in targets {
        let names = handlers.iter().take(MAX_LISTED).map(|&handler| &*program[handler].declaration.name);
        let label = names.chain((handlers.len() > MAX_LISTED).then_some("...")).collect::<Vec<_>>().join("\n");
        links.push(Link { from, to: Some(to), label });
    }
    if links.len() == before {
        links.push(alone(from));
    }
}

/// Where a block sends anything, with the handlers of its messages.
fn find_targets(program: &Program, block: Block, targets: &mut BTreeMap<Part, BTreeSet<RoutineId>>) {
    for statement in &program[block] {
        match statement.kind {
            StatementKind::Forward(handler, _) => {
                if let Some(actor) = program.actor_of(handler) {
                    targets.entry(Part::Actor(actor)).or_default().insert(handler);
                }
            }
            StatementKind::Emit(stream, _) => _ = targets.entry(Part::Stream(stream)).or_default(),
            StatementKind::EmitValue(_) => _ = targets.entry(Part::BuiltInOutput).or_default(),
            _ => program.each_block(&statement.kind, &mut |inner| find_targets(program, inner, targets)),
        }
    }
}

fn node(stages: &Stages, part: Part) -> Node {
    let program = stages.l1;
    let (class, declaration) = match part {
        Part::Core(id) => ("core", &program[id].declaration),
        Part::Actor(id) => ("actor", &program[id].declaration),
        Part::Leaf(id) => ("leaf", &program[id].declaration),
        Part::Window(id) => ("window", &program[id].declaration),
        Part::Stream(id) => ("stream", &program[id].declaration),
        Part::BuiltInOutput => return Node { name: "output".to_owned(), class: "stream", line: None },
    };
    Node { name: declaration.name.to_string(), class, line: stages.line(declaration.span) }
}

fn sheet(stages: &Stages, links: &[Link]) -> String {
    let (mut nodes, mut numbers, mut arrows) = (Vec::new(), FxHashMap::default(), Vec::new());
    let mut number = |part: Part| {
        *numbers.entry(part).or_insert_with(|| {
            nodes.push(node(stages, part));
            nodes.len() - 1
        })
    };
    for Link { from, to, label } in links {
        let start = number(*from);
        if let Some(to) = *to {
            let is_dashed = matches!(from, Part::Window(_)) || matches!(to, Part::Window(_));
            arrows.push(Arrow { from: start, to: number(to), label, is_dashed });
        }
    }
    svg::draw(&nodes, &arrows)
}

fn figure(stages: &Stages, links: &[Link], caption: &str) -> String {
    let sheets = links.chunks(MAX_ARROWS).enumerate().map(|(index, chunk)| {
        let picture = sheet(stages, chunk);
        if links.len() <= MAX_ARROWS {
            return picture;
        }
        let subject = |link: &Link| match link {
            Link { from: Part::Stream(_) | Part::Window(_), to: Some(reader), .. } => node(stages, *reader).name,
            _ => node(stages, link.from).name,
        };
        let (first, last) = (subject(&chunk[0]), subject(&chunk[chunk.len() - 1]));
        format!(
            "<details{}><summary>{first} to {last}</summary>{picture}</details>",
            if index == 0 { " open" } else { "" }
        )
    });
    let sheets: String = sheets.collect();
    format!("<figure class=\"card\"><div class=\"scroll\">{sheets}</div><figcaption>{caption}</figcaption></figure>\n")
}
