//! The C that joins one program to the server, and to the proxy.

use std::fmt::Write;

use l1c::descriptor::{BYTES_SYMBOL, CORES_SYMBOL};
use l1c::header::c_type;
use l1c::interface::{
    self, CNames, Clock, Content, Entry, Extern, Field, Interface, Order, Prefix, QUEUE_HEADER, offset,
};
use l1c::scalar::Scalar;

/// Scalars of one size, side by side: the first one's offset, that size, and their number.
type Run = [u32; 3];

fn runs_of<'a>(interface: &Interface, fields: impl IntoIterator<Item = &'a Field>, base: u32) -> Vec<Run> {
    let mut runs: Vec<Run> = Vec::new();
    for column in interface.columns(fields) {
        let Content::Element(element) = column.content else { continue };
        let (start, size) = (base + column.offset, element.scalar().size());
        match runs.last_mut() {
            Some([first, own, count]) if *own == size && *first + size * *count == start => *count += 1,
            _ => runs.push([start, size, 1]),
        }
    }
    runs
}

/// All that a client reads or writes in a state.
fn state_runs(interface: &Interface, core: &interface::Core) -> Vec<Run> {
    let mut runs = vec![[offset::FAULT_KIND, 4, 4], [offset::FAULT_STEP, 8, 1], [offset::PHASE, 4, 2]];
    runs.push([offset::STEP_COUNTER, 8, 1]);
    runs.extend(runs_of(interface, interface.params.iter().map(|param| &param.field), core.params));
    if let Some(order) = &core.order {
        runs.extend([
            [order.offset + Order::LATEST, order.key.scalar().size(), 1],
            [order.offset + Order::SOURCE, 4, 2],
        ]);
    }
    for actor in &core.actors {
        runs.extend(runs_of(interface, &actor.fields, actor.offset));
        runs.extend(actor.queues.iter().map(|queue| [queue.count, 8, 1]));
    }
    if let Some(output) = core.output {
        let values = [output.offset + QUEUE_HEADER, output.element.scalar().size(), output.capacity];
        runs.extend([[output.offset, 8, 1], values]);
    }
    runs
}

/// How many of its first cursors have an `ended`.
fn merged_inputs(core: &interface::Core) -> usize {
    if let Clock::Merge(_) = core.clock { core.inputs().count() } else { 0 }
}

fn list(runs: impl IntoIterator<Item = Run>) -> String {
    let runs: String =
        runs.into_iter().map(|[offset, size, count]| format!("{{{offset}, {size}, {count}}}, ")).collect();
    format!("(const remote_run[]){{{runs}{{0, 0, 0}}}}")
}

fn to_bits(scalar: Scalar, value: &str) -> String {
    match scalar {
        Scalar::F32 | Scalar::F64 => format!("REMOTE_PUN({}, {}, {value})", c_type(scalar), c_type(scalar.unsigned())),
        _ => format!("(uint64_t){value}"),
    }
}

fn from_bits(scalar: Scalar, bits: &str) -> String {
    let (ty, unsigned) = (c_type(scalar), c_type(scalar.unsigned()));
    if scalar.is_float() {
        format!("REMOTE_PUN({unsigned}, {ty}, ({unsigned}){bits})")
    } else {
        format!("({ty}){bits}")
    }
}

fn head(name: &str, Extern { parameters, result, .. }: &Extern) -> String {
    let parameters: Vec<_> =
        parameters.iter().enumerate().map(|(n, &scalar)| format!("{} a{n}", c_type(scalar))).collect();
    let parameters = if parameters.is_empty() { "void".to_owned() } else { parameters.join(", ") };
    format!("{} {name}({parameters})", result.map_or("void", c_type))
}

/// A program's C with its `extern fn`s sent to the client, and then its cores as `PREFIX_cores`.
pub fn served(
    c: &str,
    interface: &Interface,
    prefix: &Prefix,
    is_recoverable: bool,
) -> Result<String, std::fmt::Error> {
    let (names, mut text) = (CNames::new(interface, prefix), format!("#line 1 \"{prefix}.c\"\n"));
    for (id, function) in interface.externs.iter_enumerated() {
        writeln!(text, "#define {} {prefix}_extern_{}", function.declaration.name, id.index())?;
    }
    writeln!(text, "{c}#line 1 \"{prefix}.glue\"\n#include \"remote.h\"")?;
    for (id, function) in interface.externs.iter_enumerated() {
        let arguments =
            function.parameters.iter().enumerate().map(|(n, &scalar)| to_bits(scalar, &format!("a{n}")) + ", ");
        let (id, count, arguments) = (id.index(), function.parameters.len(), String::from_iter(arguments));
        let call = format!("remote_extern({id}, {count}, ((const uint64_t[]){{{arguments}0}}))");
        let body = function.result.map_or(call.clone(), |scalar| format!("return {}", from_bits(scalar, &call)));
        writeln!(text, "{} {{ {body}; }}", head(&function.declaration.name, function))?;
    }
    let mut rows = String::new();
    for (number, (core, own)) in interface.cores.iter().zip(&names.cores).enumerate() {
        let [init, run, finish, recover] = Entry::ALL.map(|entry| prefix.symbol(core, entry));
        writeln!(
            text,
            "static uint32_t {prefix}_call_{number}(uint64_t entry, void *state, remote_cursor *cursors) {{"
        )?;
        writeln!(text, "{} io; l1_status status = L1_DONE; (void)cursors;", own.io)?;
        for (n, cursor) in own.cursors.iter().enumerate() {
            writeln!(text, "io.{cursor}.next = cursors[{n}].next, io.{cursor}.end = cursors[{n}].end;")?;
        }
        for (n, cursor) in own.cursors.iter().enumerate().take(merged_inputs(core)) {
            writeln!(text, "io.{cursor}.ended = cursors[{n}].ended;")?;
        }
        writeln!(text, "if (entry == REMOTE_INIT) {init}(state);")?;
        writeln!(text, "if (entry == REMOTE_RUN) status = {run}(state, &io);")?;
        writeln!(text, "if (entry == REMOTE_FINISH) status = {finish}(state, &io);")?;
        if is_recoverable {
            writeln!(text, "if (entry == REMOTE_RECOVER) {recover}(state);")?;
        }
        for (n, cursor) in own.cursors.iter().enumerate() {
            writeln!(text, "cursors[{n}].next = (void *)io.{cursor}.next;")?;
        }
        writeln!(text, "return (uint32_t)status;\n}}")?;

        let streams = core.io().map(|id| {
            let (stream, is_input) = (&interface.streams[id], core.inputs().any(|input| input == id));
            format!("{{{}, {}, {is_input}}}, ", stream.size, list(runs_of(interface, &stream.fields, 0)))
        });
        let streams =
            format!("{}, (const remote_stream[]){{{}{{0, 0, 0}}}}", own.cursors.len(), String::from_iter(streams));
        writeln!(rows, "{{{prefix}_call_{number}, {}, {}, {streams}}},", core.size, list(state_runs(interface, core)))?;
    }
    writeln!(text, "const remote_core {prefix}_cores[] = {{\n{rows}}};")?;
    interface.externs.iter().try_for_each(|function| writeln!(text, "#undef {}", function.declaration.name))?;
    Ok(text)
}

/// What the runtime of executables needs, with the proxy in place of the program's code.
pub fn proxied(interface: &Interface, descriptor: &[u8]) -> Result<String, std::fmt::Error> {
    let mut text = String::from("#include \"proxy.h\"\n");
    let mut cases = String::new();
    for &id in interface.cores.iter().flat_map(|core| &core.calls).collect::<std::collections::BTreeSet<_>>() {
        let function = &interface.externs[id];
        let arguments =
            function.parameters.iter().enumerate().map(|(n, &scalar)| from_bits(scalar, &format!("arguments[{n}]")));
        let call = format!("{}({})", function.declaration.name, Vec::from_iter(arguments).join(", "));
        let result = function.result.map_or(format!("{call}, 0"), |scalar| to_bits(scalar, &call));
        writeln!(text, "{};", head(&function.declaration.name, function))?;
        writeln!(cases, "if (number == {}) return {result};", id.index())?;
    }
    writeln!(text, "uint64_t proxy_extern(uint64_t number, const uint64_t *arguments) {{\n{cases}return 0;\n}}")?;
    for (number, core) in interface.cores.iter().enumerate() {
        let stream = |(n, (_, at))| format!("{{{at}, {}, {}}}, ", n < core.inputs().count(), n < merged_inputs(core));
        let streams: String = core.cursors().enumerate().map(stream).collect();
        let streams = format!("{}, (const proxy_stream[]){{{streams}{{0}}}}", core.io().count());
        writeln!(text, "static const proxy_core core{number} = {{{number}, {}, {streams}}};", core.size)?;
        writeln!(text, "PROXY_API(core{number})")?;
    }
    let rows: String = (0..interface.cores.len()).map(|number| format!("PROXY_ROW(core{number}), ")).collect();
    writeln!(text, "void *const proxy_cores[] __asm__(\"{CORES_SYMBOL}\") = {{{rows}}};")?;
    let bytes: String = descriptor.iter().map(|byte| format!("{byte},")).collect();
    writeln!(text, "const unsigned char proxy_descriptor[] __asm__(\"{BYTES_SYMBOL}\") = {{{bytes}}};")?;
    Ok(text)
}
