//! What makes an object an executable: the runtime, and the constant that describes the program to it.

#[path = "../../rt/descriptor.rs"]
#[expect(dead_code, reason = "only the runtime decodes")]
mod format;

use crate::interface::{self, Clock, Element, Interface, QUEUE_HEADER, StreamKind, offset};
use crate::scalar::{Fault, Scalar};

/// The symbol of the bytes that [`encode`] gives. Its dot keeps it apart from every C name.
pub const BYTES_SYMBOL: &str = "l1.descriptor";

/// The symbol of a table with four addresses for each core: `init`, `run`, `finish`, and `recover` or zero.
pub const CORES_SYMBOL: &str = "l1.cores";

/// The runtime, as one relocatable object. It defines `main` and `l1_on_fault`, and needs only the C library and the
/// two symbols above.
pub const RUNTIME_OBJECT: &[u8] = include_bytes!(concat!(env!("OUT_DIR"), "/runtime.o"));

/// What the linker driver needs for [`RUNTIME_OBJECT`].
pub const RUNTIME_LINK_FLAGS: &[&str] = &["-pthread"];

/// Functions of the C math library that keep no state, without the `f` of their `float` forms.
const STATELESS: &[&str] = &[
    "acos",
    "acosh",
    "asin",
    "asinh",
    "atan",
    "atan2",
    "atanh",
    "cbrt",
    "copysign",
    "cos",
    "cosh",
    "erf",
    "erfc",
    "exp",
    "exp2",
    "expm1",
    "fabs",
    "fdim",
    "fma",
    "fmax",
    "fmin",
    "fmod",
    "hypot",
    "ldexp",
    "log",
    "log10",
    "log1p",
    "log2",
    "pow",
    "remainder",
    "rint",
    "sin",
    "sinh",
    "sqrt",
    "tan",
    "tanh",
    "tgamma",
    "trunc",
];

/// Describes a program to the runtime. Faults name `source_path`.
pub fn encode(interface: &Interface, source_path: &str, recoverable: bool) -> Vec<u8> {
    let program = format::Program {
        source: source_path.into(),
        recoverable,
        cores_share_c: interface.cores.iter().filter(|core| calls_stateful_c(interface, core)).count() > 1,
        offsets: format::Offsets {
            fault_kind: offset::FAULT_KIND as usize,
            fault_line: offset::FAULT_LINE as usize,
            fault_column: offset::FAULT_COLUMN as usize,
            fault_step: offset::FAULT_STEP as usize,
            step_counter: offset::STEP_COUNTER as usize,
            slice: offset::PACE as usize,
        },
        faults: Fault::ALL.map(fault_kind).into(),
        enums: interface.enums.iter().map(enumeration).collect(),
        streams: interface.streams.iter().map(stream).collect(),
        params: interface.params.iter().map(param).collect(),
        cores: interface.cores.iter().map(core).collect(),
    };
    program.encode()
}

fn calls_stateful_c(interface: &Interface, core: &interface::Core) -> bool {
    let is_stateless = |name: &str| STATELESS.iter().any(|known| matches!(name.strip_prefix(known), Some("" | "f")));
    core.calls.iter().any(|&callee| !is_stateless(&interface.externs[callee].declaration.name))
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
        Fault::State => "the core's state is not ready for this call",
    };
    format::FaultKind { name: fault.name().into(), meaning: meaning.into() }
}

fn enumeration(enumeration: &interface::Enum) -> format::Enum {
    format::Enum { name: enumeration.declaration.name.clone(), members: enumeration.members.clone() }
}

fn stream(stream: &interface::Stream) -> format::Stream {
    format::Stream {
        name: stream.declaration.name.clone(),
        comment: stream.declaration.comment.clone(),
        kind: match stream.kind {
            StreamKind::Input => format::StreamKind::Input,
            StreamKind::Output => format::StreamKind::Output,
            StreamKind::Channel => format::StreamKind::Channel,
        },
        fields: stream.fields.iter().map(|member| field(member, 0)).collect(),
        size: stream.size as usize,
    }
}

fn param(param: &interface::Param) -> format::Param {
    format::Param { field: field(&param.field, 0), default: param.default }
}

fn core(core: &interface::Core) -> format::Core {
    format::Core {
        name: core.declaration.name.clone(),
        clock: match core.clock {
            Clock::Steps(steps) => format::Clock::Steps(steps),
            Clock::Per(stream) => format::Clock::Per(stream.index()),
        },
        writes: (core.writes.iter())
            .map(|written| format::Written { stream: written.stream.index(), room: written.room() as usize })
            .collect(),
        size: core.size as usize,
        params: core.params as usize,
        actors: core.actors.iter().map(actor).collect(),
        output: core.output.map(|output| format::BuiltInOutput {
            count: output.offset as usize,
            first: unnamed_field(output.element, output.offset + QUEUE_HEADER),
        }),
        counters: core.counters.as_ref().map(|counters| format::Counters {
            offset: counters.offset as usize,
            count: counters.count as usize,
            legend: counters.legend.clone(),
        }),
    }
}

fn actor(actor: &interface::Actor) -> format::Actor {
    format::Actor {
        name: actor.declaration.name.clone(),
        fields: actor.fields.iter().map(|member| field(member, actor.offset)).collect(),
        queues: (actor.queues.iter())
            .map(|queue| format::Queue { message: queue.message.clone(), count: queue.count as usize })
            .collect(),
    }
}

fn field(field: &interface::Field, base: u32) -> format::Field {
    format::Field {
        name: field.declaration.name.clone(),
        comment: field.declaration.comment.clone(),
        lengths: field.shape.lengths.iter().map(|&length| length as usize).collect(),
        ..unnamed_field(field.shape.element, base + field.offset)
    }
}

fn unnamed_field(element: Element, offset: u32) -> format::Field {
    format::Field {
        name: String::new(),
        comment: String::new(),
        scalar: match element.scalar() {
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
        },
        enumeration: match element {
            Element::Scalar(_) => None,
            Element::Enum(id) => Some(id.index()),
        },
        lengths: Vec::new(),
        offset: offset as usize,
    }
}
