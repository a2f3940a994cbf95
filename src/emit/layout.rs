//! Describes a program's [`Interface`], laying out its records and the public part of each state as C would.

use crate::diagnostic::{Check, Diagnostic};
use crate::interface::{self, Clock, Element, Field, Interface, QUEUE_HEADER, Shape, offset};
use crate::l1::{self, Declaration, Program};
use crate::source::Source;

/// The most memory that one core may have.
const MEMORY_LIMIT: u64 = 1 << 30;

/// Each part of a state begins at a multiple of this.
pub const PART_ALIGNMENT: u32 = 8;

/// Hands out the bytes of a struct. Offsets mean nothing once the size is past the limit.
#[derive(Clone, Copy, Default)]
pub struct Extent {
    pub size: u64,
}

impl Extent {
    pub fn claim(&mut self, size: u64, alignment: u32) -> u32 {
        let offset = self.size.checked_next_multiple_of(alignment.into()).unwrap_or(u64::MAX);
        self.size = offset.saturating_add(size);
        offset.min(MEMORY_LIMIT) as u32
    }

    /// The size of a state, or the error that it is too large. `cause` is the last part that it was given.
    pub fn within_limit(mut self, core: &l1::Core, cause: &str) -> Result<u32, Diagnostic> {
        let rounded = self.claim(0, PART_ALIGNMENT);
        if self.size <= MEMORY_LIMIT {
            return Ok(rounded);
        }
        let Declaration { name, span, .. } = &core.declaration;
        Err(Diagnostic::error(Check::Limit, *span, format!("the core `{name}` needs more than 1 GiB of memory"))
            .label(format!("with {cause} it needs at least {} bytes", self.size))
            .note("a core's memory holds its actors' state, its queues, its local arrays and its built-in `output`"))
    }
}

/// The bytes of a C struct with these members.
pub fn struct_size<'a>(shapes: impl IntoIterator<Item = &'a Shape>) -> u64 {
    let (mut extent, mut widest) = (Extent::default(), 1);
    for shape in shapes {
        extent.claim(shape.size(), shape.alignment());
        widest = widest.max(shape.alignment());
    }
    extent.claim(0, widest);
    extent.size
}

fn fields<'a>(source: &Source, members: impl Iterator<Item = (&'a Declaration, Shape)>) -> Vec<Field> {
    let mut extent = Extent::default();
    let field = |(declaration, shape): (&Declaration, Shape)| {
        let offset = extent.claim(shape.size(), shape.alignment());
        Field { declaration: declaration.describe(source), shape, offset }
    };
    members.map(field).collect()
}

/// All of the interface but its cores.
pub fn shared(source: &Source, program: &Program) -> Interface {
    let enums = program.enums.iter().map(|declared| interface::Enum {
        declaration: declared.declaration.describe(source),
        members: declared.members.iter().map(|member| member.name.to_string()).collect(),
    });
    let streams = program.streams.iter().map(|stream| {
        let fields = fields(source, stream.fields.iter().map(|field| (&field.declaration, field.ty.into())));
        let size = struct_size(fields.iter().map(|field| &field.shape)) as u32;
        interface::Stream { declaration: stream.declaration.describe(source), kind: stream.kind, fields, size }
    });
    let params = fields(source, program.params.iter().map(|param| (&param.declaration, param.ty.into())));
    let params = params.into_iter().zip(&program.params);
    let externs = program.externs.iter().map(|function| interface::Extern {
        declaration: function.declaration.describe(source),
        parameters: function.parameters.iter().map(|parameter| parameter.ty.scalar()).collect(),
        result: function.result.map(Element::scalar),
    });
    Interface {
        enums: enums.collect(),
        streams: streams.collect(),
        params: params.map(|(field, param)| interface::Param { field, default: param.default }).collect(),
        externs: externs.collect(),
        cores: Vec::new(),
    }
}

/// A core without its private members: those add to its `size`, and give its actors their `queues`.
pub fn core(
    source: &Source,
    program: &Program,
    core: &l1::Core,
    interface: &Interface,
) -> Result<interface::Core, Diagnostic> {
    let mut state = Extent { size: offset::END.into() };
    let params = state.claim(struct_size(interface.params.iter().map(|param| &param.field.shape)), PART_ALIGNMENT);

    let actors = core.actors.iter().map(|&actor| {
        let declared = program[actor].fields.iter().map(|&field| &program[field]);
        let fields = fields(source, declared.map(|field| (&field.declaration, field.shape.clone())));
        let offset = state.claim(struct_size(fields.iter().map(|field| &field.shape)), PART_ALIGNMENT);
        interface::Actor {
            declaration: program[actor].declaration.describe(source),
            offset,
            fields,
            queues: Vec::new(),
        }
    });
    let actors = actors.collect();
    state.within_limit(core, "the state of its actors")?;

    let output = core.output.map(|output| {
        let Clock::Steps(steps) = core.clock else { unreachable!("a closed program has no stream to clock it") };
        let capacity = steps.saturating_mul(output.per_step).saturating_add(output.in_finish).max(1);
        let values = capacity.saturating_mul(output.ty.scalar().size().into());
        let offset = state.claim(values.saturating_add(QUEUE_HEADER.into()), PART_ALIGNMENT);
        interface::Output { element: output.ty, offset, capacity: capacity as u32 }
    });
    Ok(interface::Core {
        declaration: core.declaration.describe(source),
        clock: core.clock,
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
