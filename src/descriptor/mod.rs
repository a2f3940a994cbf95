//! What makes an object an executable: the runtime, and the constant that describes the program to it.

#[path = "../../rt/descriptor.rs"]
#[expect(dead_code, reason = "only the runtime decodes")]
mod format;

pub use format::test_plan;

use crate::interface::{
    self, Clock, Element, ExternId, FaultSite, Field, Interface, Order, QUEUE_HEADER, Shape, StreamKind, offset,
};
use crate::l0::{self, Unit};
use crate::l1::libm;
use crate::scalar::{Fault, Scalar};
use crate::tables::Schema;
use crate::target::Architecture;

/// The symbol of the bytes that [`encode`] gives. Its dot keeps it apart from every C name.
pub const BYTES_SYMBOL: &str = "l1.descriptor";

/// The symbol of a table with four addresses for each core: `init`, `run`, `finish`, and `recover` or zero.
pub const CORES_SYMBOL: &str = "l1.cores";

/// The runtime, as one relocatable object, if this compiler was built with it, as it always is for its own machine. It
/// defines `main` and `l1_on_fault`, and needs only the C library and the two symbols above.
pub fn runtime(architecture: Architecture) -> Option<&'static [u8]> {
    let object: &[u8] = match architecture {
        Architecture::X86_64 => include_bytes!(concat!(env!("OUT_DIR"), "/x86_64.o")),
        Architecture::Aarch64 => include_bytes!(concat!(env!("OUT_DIR"), "/aarch64.o")),
        Architecture::Riscv64 => include_bytes!(concat!(env!("OUT_DIR"), "/riscv64.o")),
    };
    (!object.is_empty()).then_some(object)
}

/// What the linker driver needs for the [`runtime`].
pub const RUNTIME_LINK_FLAGS: &[&str] = &["-pthread"];

/// How a program is built, as far as the runtime cares.
#[derive(Default)]
pub struct Options {
    pub recoverable: bool,
    /// Whether the link has inputs of the user's, which may define any function, even one of the math library's names.
    pub has_own_c: bool,
    pub tests: Option<test_plan::Plan>,
}

/// Describes an optimised unit to the runtime.
pub fn encode(Unit { interface, cores }: &Unit, options: Options) -> Vec<u8> {
    let program = format::Program {
        files: interface.files.iter().map(|file| file.path.clone()).collect(),
        recoverable: options.recoverable,
        offsets: format::Offsets {
            fault_kind: offset::FAULT_KIND as usize,
            fault_line: offset::FAULT_LINE as usize,
            fault_column: offset::FAULT_COLUMN as usize,
            fault_site: offset::FAULT_SITE as usize,
            fault_step: offset::FAULT_STEP as usize,
            step_counter: offset::STEP_COUNTER as usize,
            slice: offset::PACE as usize,
        },
        faults: Fault::ALL.map(fault_kind).into(),
        fault_sites: interface.fault_sites.iter().map(|site| fault_site(interface, site)).collect(),
        structs: (interface.structs.iter())
            .map(|member| format::Struct { name: member.full_name(), fields: fields(interface, &member.fields, 0) })
            .collect(),
        enums: interface.enums.iter().map(enumeration).collect(),
        streams: interface.streams.iter().map(|member| stream(interface, member)).collect(),
        params: fields(interface, interface.params.iter().map(|param| &param.field), 0),
        cores: interface
            .cores
            .iter()
            .zip(cores)
            .map(|(member, code)| core(interface, member, code, &options))
            .collect(),
        tests: options.tests,
    };
    program.encode()
}

fn fault_kind(fault: Fault) -> format::FaultKind {
    let meaning = match fault {
        Fault::Overflow => "the result does not fit its type",
        Fault::Divide => "division by zero",
        Fault::Shift => "the shift count is outside the type's width",
        Fault::Index => "the index is outside the array",
        Fault::Cast => "the value does not fit the type that it is cast to",
        Fault::Assert => "the assertion is false",
        Fault::Input => "an enum field of the record is out of range",
        Fault::Order => "the record is earlier than the step before",
        Fault::State => "the core's state is not ready for this call",
    };
    format::FaultKind { name: fault.name().into(), meaning: meaning.into() }
}

fn fault_site(interface: &Interface, site: &FaultSite) -> format::FaultSite {
    let call = site.call.as_ref().map(|interface::Call { function, position, caller }| format::Call {
        function: function.clone(),
        place: format!("{}:{}:{}", interface.files[position.file].path, position.line, position.column),
        caller: caller.index(),
    });
    format::FaultSite { file: site.file.index(), text: site.text.clone(), call, paths: site.paths as usize }
}

fn enumeration(enumeration: &interface::Enum) -> format::Enum {
    type Member = (String, u64);
    let members: Vec<Member> = enumeration.members.iter().map(|member| (member.name.clone(), member.number)).collect();
    let sorted = |key: &dyn Fn(&Member) -> (u64, String)| {
        let mut indices: Vec<usize> = (0..members.len()).collect();
        indices.sort_by_cached_key(|&index| key(&members[index]));
        indices
    };
    format::Enum {
        name: enumeration.declaration.name.clone(),
        scalar: scalar(enumeration.scalar),
        by_number: sorted(&|(_, number)| (*number, String::new())),
        by_name: sorted(&|(name, _)| (name.len() as u64, name.to_ascii_lowercase())),
        members,
    }
}

fn stream(interface: &Interface, stream: &interface::Stream) -> format::Stream {
    format::Stream {
        name: stream.declaration.name.clone(),
        comment: stream.declaration.comment.clone(),
        kind: match stream.kind {
            StreamKind::Input => format::StreamKind::Input,
            StreamKind::Output => format::StreamKind::Output,
            StreamKind::Channel => format::StreamKind::Channel,
            StreamKind::Timer => format::StreamKind::Timer,
        },
        fields: fields(interface, &stream.fields, 0),
        size: stream.size as usize,
    }
}

fn core(interface: &Interface, core: &interface::Core, code: &l0::Core, options: &Options) -> format::Core {
    let may_keep_state =
        |&callee: &ExternId| options.has_own_c || !libm::is_stateless(&interface.externs[callee].declaration.name);
    format::Core {
        name: core.declaration.name.clone(),
        clock: clock(core),
        reads: core.inputs().map(|stream| stream.index()).collect(),
        writes: (core.writes.iter())
            .map(|written| format::Written { stream: written.stream.index(), room: written.room() as usize })
            .collect(),
        schema: Schema::new(interface, core).table(&code.assumptions),
        calls_c: core.calls.iter().any(may_keep_state),
        size: core.size as usize,
        params: core.params as usize,
        actors: core.actors.iter().map(|member| actor(interface, member)).collect(),
        output: core.output.map(|output| format::BuiltInOutput {
            count: output.offset as usize,
            values: (output.offset + QUEUE_HEADER) as usize,
            item: shape(interface, &output.element.into()),
            stride: output.element.scalar().size() as usize,
        }),
        counters: core.counters.as_ref().map(|counters| format::Counters {
            offset: counters.offset as usize,
            count: counters.count as usize,
            legend: counters.legend.clone(),
        }),
    }
}

fn clock(core: &interface::Core) -> format::Clock {
    match (&core.clock, &core.order) {
        (&Clock::Steps(steps), _) => format::Clock::Steps(steps),
        (Clock::Merge(streams), Some(order)) => format::Clock::Merge {
            source: (order.offset + Order::SOURCE) as usize,
            sources: streams.iter().map(|merged| core.inputs().position(|input| input == merged.stream)).collect(),
        },
        _ => format::Clock::Per,
    }
}

fn actor(interface: &Interface, actor: &interface::Actor) -> format::Actor {
    format::Actor {
        name: actor.declaration.name.clone(),
        fields: fields(interface, &actor.fields, actor.offset),
        queues: (actor.queues.iter())
            .map(|queue| format::Queue { message: queue.message.clone(), count: queue.count as usize })
            .collect(),
    }
}

fn fields<'a>(interface: &Interface, fields: impl IntoIterator<Item = &'a Field>, base: u32) -> Vec<format::Field> {
    let field = |field: &Field| format::Field {
        name: field.declaration.name.clone(),
        comment: field.declaration.comment.clone(),
        shape: shape(interface, &field.shape),
        offset: (base + field.offset) as usize,
        type_name: interface.spell(&field.shape),
        header: field.header.clone(),
        unit: field.unit.map(|unit| format::Unit(unit.nanoseconds() as u32)),
    };
    fields.into_iter().map(field).collect()
}

fn shape(interface: &Interface, whole: &Shape) -> format::Shape {
    let (inner, size) = (|part| Box::new(shape(interface, part)), |part| interface.size_of(part) as usize);
    match whole {
        &Shape::Element(Element::Scalar(own)) => format::Shape::Scalar(scalar(own)),
        Shape::Element(Element::Enum(id, _)) => format::Shape::Enum(id.index()),
        Shape::Element(Element::Time) => format::Shape::Time,
        Shape::Element(Element::Duration) => format::Shape::Duration,
        &Shape::Text(capacity) => format::Shape::Text(capacity as usize),
        Shape::Optional(value) => format::Shape::Optional { value: inner(value), presence: size(value) },
        Shape::Array(item, length) => {
            format::Shape::Array { item: inner(item), length: *length as usize, stride: size(item) }
        }
        Shape::Struct(id) => format::Shape::Struct(id.index()),
    }
}

fn scalar(scalar: Scalar) -> format::Scalar {
    match scalar {
        Scalar::U8 => format::Scalar::U8,
        Scalar::U16 => format::Scalar::U16,
        Scalar::U32 => format::Scalar::U32,
        Scalar::U64 => format::Scalar::U64,
        Scalar::I8 => format::Scalar::I8,
        Scalar::I16 => format::Scalar::I16,
        Scalar::I32 => format::Scalar::I32,
        Scalar::I64 => format::Scalar::I64,
        Scalar::F32 => format::Scalar::F32,
        Scalar::F64 => format::Scalar::F64,
        Scalar::Bool => format::Scalar::Bool,
    }
}
