//! Describes a program's [`Interface`], laying out its records and the public part of each state as C would.

use rustc_hash::FxHashSet;

use super::allocator::{Allocator, PART_ALIGNMENT};
use super::shapes::{element, shape};
use crate::diagnostic::Diagnostic;
use crate::interface::{self, Clock, Field, Footprint, Interface, Member, Merged, Order, QUEUE_HEADER, SourceFile};
use crate::interface::{StreamKind, TimeUnit, offset};
use crate::l0;
use crate::l1::{self, Declaration, GenericArgument, Program, TypeId};
use crate::source::SourceMap;

/// A name in ASCII, though it may have been cut short.
pub fn plain(name: &str) -> String {
    name.replace('…', "...")
}

fn fields<'a>(
    sources: &SourceMap,
    program: &Program,
    members: impl Iterator<Item = (&'a Declaration, TypeId)>,
) -> Vec<Field> {
    let mut extent = Allocator::default();
    let field = |(declaration, ty): (&Declaration, TypeId)| {
        let Footprint { size, alignment } = program.types.layout(ty);
        let (shape, offset) = (shape(&program.types, ty), extent.claim(size, alignment));
        Field { declaration: declaration.describe(sources), shape, offset, header: None, unit: None }
    };
    members.map(field).collect()
}

/// The interface's types, streams and `extern fn`s, and its params without their defaults.
pub fn shared(sources: &SourceMap, program: &Program) -> Interface {
    let (types, mut interface) = (&program.types, Interface::default());
    interface.enums.extend(types.enums.iter().map(|declared| {
        let member = |member: &l1::Member| Member { name: member.declaration.name.to_string(), number: member.number };
        let (scalar, members) = (declared.scalar, declared.members.iter().map(member).collect());
        interface::Enum { declaration: declared.declaration.describe(sources), scalar, members }
    }));
    for declared in &types.structs {
        let fields = fields(sources, program, declared.fields.iter().map(|field| (&field.declaration, field.ty)));
        let arguments = declared.arguments.iter().map(|&argument| match argument {
            // A library's type is named after its file, which may be called anything.
            GenericArgument::Type(ty) => {
                plain(&types.name(ty)).replace(|c| !interface::Struct::is_argument_character(c), "_")
            }
            GenericArgument::Number(number) => number.to_string(),
        });
        let (declaration, footprint) = (declared.declaration.describe(sources), interface.footprint_of_fields(&fields));
        interface.structs.push(interface::Struct { declaration, arguments: arguments.collect(), fields, footprint });
    }
    interface.streams = program.streams.iter().map(|declared| stream(sources, program, declared, &interface)).collect();
    let params = fields(sources, program, program.params.iter().map(|param| (&param.declaration, param.ty)));
    interface.params.extend(params.into_iter().map(|field| interface::Param { field, default: Vec::new() }));
    interface.externs.extend(program.externs.iter().map(|function| interface::Extern {
        declaration: function.declaration.describe(sources),
        parameters: function.parameters.iter().map(|parameter| program.scalar(parameter.ty)).collect(),
        result: function.result.map(|ty| program.scalar(ty)),
    }));
    interface
}

fn stream(sources: &SourceMap, program: &Program, stream: &l1::Stream, interface: &Interface) -> interface::Stream {
    let mut fields = fields(sources, program, stream.fields.iter().map(|field| (&field.declaration, field.ty)));
    for (field, declared) in fields.iter_mut().zip(&stream.fields) {
        field.header = declared.header.as_deref().map(str::to_owned);
        field.unit = TimeUnit::ALL.into_iter().find(|unit| Some(unit.nanoseconds()) == declared.unit.map(i64::from));
    }
    let kind = if stream.period.is_some() { StreamKind::Timer } else { stream.kind };
    let Footprint { size, .. } = interface.footprint_of_fields(&fields);
    interface::Stream { declaration: stream.declaration.describe(sources), kind, fields, size: size as u32 }
}

/// Adds what waits for the cores: the defaults, now known to be within the limit, and the files that code comes from.
pub fn complete(interface: &mut Interface, sources: &SourceMap, program: &Program, cores: &[l0::Core]) {
    for (param, declared) in interface.params.iter_mut().zip(&program.params) {
        param.default = program.types.bytes(declared.ty, &declared.default);
    }
    let used: FxHashSet<_> =
        cores.iter().flat_map(|core| &core.origins.routines).map(|routine| routine.position.file).collect();
    interface.files.extend(sources.files().iter().map(|file| {
        let text = if used.contains(&file.id()) { file.text() } else { "" };
        SourceFile { path: file.name().to_owned(), embedded_text: file.is_standard().then(|| text.to_owned()) }
    }));
}

fn clock(program: &Program, clock: &l1::Clock) -> Clock {
    match clock {
        &l1::Clock::Steps(steps) => Clock::Steps(steps),
        l1::Clock::Per(streams) if let [only] = streams[..] => Clock::Per(only.stream),
        l1::Clock::Per(streams) => Clock::Merge(
            streams.iter().map(|clock| Merged { stream: clock.stream, period: program[clock.stream].period }).collect(),
        ),
    }
}

/// A core without its private members: those add to its `size`, and give its actors their `queues`.
pub fn core(
    sources: &SourceMap,
    program: &Program,
    core: &l1::Core,
    interface: &Interface,
) -> Result<interface::Core, Diagnostic> {
    let mut state = Allocator { size: offset::END.into() };
    let params = state
        .claim(interface.footprint_of_fields(interface.params.iter().map(|param| &param.field)).size, PART_ALIGNMENT);

    let actors = core.actors.iter().map(|&actor| {
        let declared = program[actor].fields.iter().map(|&field| &program[field]);
        let fields = fields(sources, program, declared.map(|field| (&field.declaration, field.ty)));
        let offset = state.claim(interface.footprint_of_fields(&fields).size, PART_ALIGNMENT);
        interface::Actor {
            declaration: program[actor].declaration.describe(sources),
            offset,
            fields,
            queues: Vec::new(),
        }
    });
    let actors = actors.collect();
    state.within_limit(core, "the state of its actors")?;

    let output = core.output.map(|output| {
        let l1::Clock::Steps(steps) = core.clock else { unreachable!("a closed program has no stream to clock it") };
        let capacity = steps.saturating_mul(output.per_step).saturating_add(output.in_finish).max(1);
        let values = capacity.saturating_mul(program.scalar(output.ty).size().into());
        let offset = state.claim(values.saturating_add(QUEUE_HEADER.into()), PART_ALIGNMENT);
        interface::Output { element: element(&program.types, output.ty), offset, capacity: capacity as u32 }
    });
    let order = core.clock.streams().first().and_then(|first| {
        let key = &program[first.stream].fields[first.by? as usize];
        let offset = state.claim(Order::SIZE.into(), PART_ALIGNMENT);
        Some(Order { field: key.declaration.name.to_string(), key: element(&program.types, key.ty), offset })
    });
    Ok(interface::Core {
        declaration: core.declaration.describe(sources),
        clock: clock(program, &core.clock),
        order,
        writes: core.writes.clone(),
        params,
        actors,
        output,
        calls: Vec::new(),
        counters: None,
        size: state.within_limit(core, "the values that it emits over the whole run")?,
        tag: 0,
    })
}
