//! The C file that tells the harness about one kernel and its contestants.

use std::fmt::Write;
use std::fs;
use std::path::Path;

use l1c::interface::StreamKind;
use l1c::source::Source;

use crate::Outcome;

/// One linked copy of a contestant.
pub struct Entrant {
    pub contestant: String,
    /// Of its `init`, `run` and `finish`.
    pub prefix: String,
    /// For L1 code, the prefix and file stem of its header.
    pub header: Option<String>,
}

struct Record {
    name: String,
    fields: Vec<String>,
}

/// The kernel's one input and one output.
fn records(kernel: &Path) -> Outcome<[Record; 2]> {
    let source = Source::new(kernel.display().to_string(), fs::read_to_string(kernel)?);
    let parsed = l1c::syntax::parse(source);
    let checked = l1c::l1::check(&parsed).into_result();
    let (program, _) = checked.map_err(|errors| errors[0].render(&parsed.sources, false))?;
    let record = |kind| {
        let stream = program.streams.iter().find(|stream| stream.kind == kind);
        let stream = stream.ok_or("a kernel has one input and one output")?;
        let fields = stream.fields.iter().map(|field| field.declaration.name.to_string()).collect();
        Outcome::Ok(Record { name: stream.declaration.name.to_string(), fields })
    };
    Ok([record(StreamKind::Input)?, record(StreamKind::Output)?])
}

pub fn write(kernel: &Path, entrants: &[Entrant]) -> Outcome<String> {
    let [input, output] = records(kernel)?;
    let mut c = String::from("#define GENERATOR\n#define CHECKED 0\n#define PREFIX unused\n");
    writeln!(c, "#include \"{}\"", kernel.with_extension("c").display())?;
    for header in entrants.iter().filter_map(|entrant| entrant.header.as_ref()) {
        writeln!(c, "#include \"{header}.h\"")?;
        let mut same = vec![format!("sizeof(Io) == sizeof({header}_main_io)")];
        for (peer, Record { name, fields }) in [("Input", &input), ("Output", &output)] {
            same.push(format!("sizeof({peer}) == sizeof({header}_{name})"));
            same.extend(
                fields.iter().map(|field| format!("offsetof({peer}, {field}) == offsetof({header}_{name}, {field})")),
            );
        }
        writeln!(c, "_Static_assert({}, \"the header and the C peer disagree on a layout\");", same.join(" && "))?;
    }
    let is_declared = |it: &Entrant| it.header.as_ref().is_some_and(|header| it.prefix == format!("{header}_main"));
    for Entrant { prefix, .. } in entrants.iter().filter(|entrant| !is_declared(entrant)) {
        writeln!(c, "void {prefix}_init(void *); int {prefix}_run(void *, Io *), {prefix}_finish(void *, Io *);")?;
    }
    writeln!(c, "static const Contestant contestants[] = {{")?;
    for Entrant { contestant, prefix, header } in entrants {
        let state = header.as_ref().map_or("Instance".into(), |header| format!("{header}_main_state"));
        let functions = ["init", "run", "finish"].map(|entry| format!("(void *){prefix}_{entry}")).join(", ");
        writeln!(c, "{{\"{contestant}\", sizeof({state}), {functions}}},")?;
    }
    writeln!(c, "{{0}}}};\nstatic const Field fields[] = {{")?;
    for field in &output.fields {
        writeln!(c, "{{\"{field}\", offsetof(Output, {field}), sizeof ((Output *)0)->{field}}},")?;
    }
    writeln!(
        c,
        "{{0}}}};\nconst Kernel kernel = {{sizeof(Input), sizeof(Output), (void *)generate, fields, contestants}};"
    )?;
    Ok(c)
}
