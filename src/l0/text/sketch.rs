//! Reads the plain form, and makes up the homes and the interface that it leaves out.

use super::cursor::{self, Cursor, Result, take_until};
use super::read::{self, RegionLine};
use crate::interface::{self, Clock, Declaration, Element, Extern, Field, Interface, MAX_SIZE, Output, QUEUE_HEADER};
use crate::interface::{FaultSite, SourceFile, Stream, StreamKind, Written, offset};
use crate::l0::{Core, Home, Op, RegionKind, Unit};
use crate::scalar::Scalar;

/// Reads one core in the plain form, at the checkpoint that its functions' roles show.
///
/// Before the first heading may stand `steps N` (by default the bound in `loop_check`, or 1), `per_step N` and
/// `in_finish N` (the most records for each output, by default 1), and `extern name(types) -> type`.
pub fn parse(text: &str) -> Result<Unit> {
    let lines = cursor::lines(text);
    let mut lines = &lines[..];
    let mut sketch = Sketch::new();
    let mut interface = Interface::default();
    interface.files.push(SourceFile { path: "sketch".into(), embedded_text: None });
    interface.fault_sites.push(FaultSite::default());
    for &line in take_until(&mut lines, read::is_heading) {
        sketch.setting(line, &mut interface)?;
    }
    let core = read::core(lines, &interface, |region, line| sketch.house(region, line))?;
    if sketch.outside.clock == Clock::Steps(0) {
        sketch.outside.clock = Clock::Steps(bound_in_loop_check(&core).unwrap_or(1));
    }
    interface.streams = sketch.streams.into();
    interface.cores.push(sketch.outside);
    Ok(Unit { interface, cores: vec![core] })
}

struct Sketch {
    outside: interface::Core,
    streams: Vec<Stream>,
    per_step: u32,
    in_finish: u32,
    frame_size: u32,
}

fn named(name: &str) -> Declaration {
    Declaration { name: name.to_owned(), ..Declaration::default() }
}

fn bound_in_loop_check(core: &Core) -> Option<u64> {
    let graph = &core.functions[core.function(crate::l0::Role::Graph)?];
    let insts = graph.blocks.raw.get(1)?.insts.iter();
    insts.flat_map(|&value| &graph[value].args).find_map(|&arg| match graph.values.get(arg)?.op {
        Op::Const(bits) => Some(bits),
        _ => None,
    })
}

impl Sketch {
    fn new() -> Sketch {
        let outside = interface::Core {
            declaration: named("main"),
            clock: Clock::Steps(0),
            order: None,
            writes: Vec::new(),
            params: offset::END,
            actors: Vec::new(),
            output: None,
            calls: Vec::new(),
            counters: None,
            size: offset::END,
            tag: 16,
        };
        Sketch { outside, streams: Vec::new(), per_step: 1, in_finish: 1, frame_size: 0 }
    }

    fn setting(&mut self, mut line: Cursor, interface: &mut Interface) -> Result<()> {
        if line.eat("steps") {
            self.outside.clock = Clock::Steps(line.number()?);
        } else if line.eat("per_step") {
            self.per_step = line.number()?;
        } else if line.eat("in_finish") {
            self.in_finish = line.number()?;
        } else if line.eat("extern") {
            let declaration = named(line.word("a name", Some)?);
            let parameters = line.expect("(").and_then(|()| read::scalars(&mut line))?;
            let result = if line.eat("->") { Some(line.word("a type", Scalar::from_name)?) } else { None };
            interface.externs.push(Extern { declaration, parameters, result });
        } else {
            return line.expected(&format!("`{}`", read::REGIONS_HEADING));
        }
        line.finish()
    }

    fn house(&mut self, region: &RegionLine, line: &Cursor) -> Result<Home> {
        let home = match (&region.home, region.kind) {
            (Some(home), _) => home.clone(),
            _ if !region.fields.is_empty() => Home::Stream(self.add_stream(region).into()),
            (_, RegionKind::Input) => return line.expected("the record's types, as in `input(u8, f64)`"),
            (_, RegionKind::Constant) => return line.expected("the contents, as in `, at data 00ff`"),
            (_, RegionKind::Local) => Home::Frame(self.frame_size),
            (_, RegionKind::Control) if &*region.name == "step_counter" => Home::State(offset::STEP_COUNTER),
            _ => Home::State(self.outside.size),
        };
        let (start, used) = match home {
            Home::State(start) => (start, &mut self.outside.size),
            Home::Frame(start) => (start, &mut self.frame_size),
            _ => return Ok(home),
        };
        match start.checked_add(region.size) {
            Some(end) if u64::from(end) <= MAX_SIZE => *used = end.next_multiple_of(8).max(*used),
            _ => return line.error("the regions take more than 1 GiB"),
        }
        match region.kind {
            RegionKind::Params => self.outside.params = start,
            RegionKind::Output => {
                let capacity = region.size.saturating_sub(QUEUE_HEADER) / 8;
                self.outside.output = Some(Output { element: Element::Scalar(Scalar::U64), offset: start, capacity });
            }
            _ => {}
        }
        Ok(home)
    }

    fn add_stream(&mut self, region: &RegionLine) -> usize {
        let (index, mut end) = (self.streams.len(), 0u32);
        let field = |(number, &scalar): (usize, &Scalar)| {
            let offset = end.next_multiple_of(scalar.size());
            end = offset + scalar.size();
            Field { declaration: named(&format!("f{number}")), shape: scalar.into(), offset, header: None, unit: None }
        };
        let fields = region.fields.iter().enumerate().map(field).collect();
        let kind = if region.kind == RegionKind::Input {
            self.outside.clock = Clock::Per(index.into());
            StreamKind::Input
        } else {
            let Sketch { per_step, in_finish, .. } = *self;
            self.outside.writes.push(Written { stream: index.into(), per_step, in_finish });
            StreamKind::Output
        };
        self.streams.push(Stream { declaration: named(&region.name), kind, fields, size: region.size });
        index
    }
}
