//! The header's functions: declarations of the API, and inline helpers on top of it.

use super::Header;
use super::text::{Text, string_literal};
use super::types::c_type;
use crate::interface::{Core, CoreNames, Entry};

/// C99 promises string literals of 4,095 characters.
const LITERAL_LENGTH: usize = 1000;

fn purpose(entry: Entry) -> &'static str {
    match entry {
        Entry::Init => "Sets up an instance, whatever its memory held. It also clears a fault.",
        Entry::Run => {
            "Runs whole steps until the input is used up, an output is short of room, or a step faults. After a \
             fault the input's `next` is the faulting record, and the outputs hold the records of the steps before it."
        }
        Entry::Finish => {
            "Runs the `finally` pipelines, or returns L1_FULL if an output is short of room. A second call does \
             nothing."
        }
        Entry::Recover => {
            "Clears a fault. The state is as it was before the faulting step, so the host can skip that record and \
             run on. Calls of `extern fn`s are not undone."
        }
    }
}

impl Header<'_> {
    pub(super) fn api(&self, text: &mut Text, core: &Core, names: &CoreNames) {
        let CoreNames { state, io, .. } = names;
        let prefix = self.options.prefix;
        for entry in Entry::ALL.into_iter().filter(|&entry| entry != Entry::Recover || self.options.recoverable) {
            let name = prefix.symbol(core, entry);
            text.blank();
            text.remark(purpose(entry));
            text.line(match entry {
                Entry::Init | Entry::Recover => format!("void {name}({state} *state)"),
                Entry::Run | Entry::Finish => format!("l1_status {name}({state} *state, {io} *io)"),
            });
            text.line(format!("    L1_LINK_AS(\"{}\");", prefix.checked_symbol(core, entry, self.layout)));
        }
    }

    /// For hosts that get their records one at a time, and would rather not keep cursors.
    pub(super) fn one_record_helpers(&self, text: &mut Text, core: &Core, names: &CoreNames) {
        let Some(input) = core.input() else { return };
        let CoreNames { state, results, step, finish_into, .. } = names;
        let record = &self.names.streams[input].record;
        let mut parameter = String::new();
        if !core.writes.is_empty() {
            parameter = format!(", {results} *results");
            text.blank();
            text.remark("The records of one step, or of `finish`.");
            text.typedef(results, |text| {
                for ((written, cursor), room) in core.writes.iter().zip(&names.cursors[1..]).zip(&names.rooms) {
                    let record = &self.names.streams[written.stream].record;
                    text.line(format!("struct {{ size_t count; {record} records[{room}]; }} {cursor};"));
                }
            });
        }
        text.blank();
        text.remark("Runs one step on one record. It returns L1_DONE or L1_FAULT.");
        let head = format!("static inline l1_status {step}({state} *state, const {record} *record{parameter})");
        text.braces(&head, "", |text| self.call_once(text, core, names, Entry::Run, ["record", "record + 1"]));
        if !core.writes.is_empty() {
            text.blank();
            text.remark("Runs the `finally` pipelines. It returns L1_DONE or L1_FAULT.");
            let head = format!("static inline l1_status {finish_into}({state} *state{parameter})");
            text.braces(&head, "", |text| self.call_once(text, core, names, Entry::Finish, ["NULL", "NULL"]));
        }
    }

    fn call_once(&self, text: &mut Text, core: &Core, names: &CoreNames, entry: Entry, [next, end]: [&str; 2]) {
        let (input, outputs) = (&names.cursors[0], &names.cursors[1..]);
        text.line(format!("{} io;", names.io));
        text.line("l1_status status;");
        text.line(format!("io.{input}.next = {next};"));
        text.line(format!("io.{input}.end = {end};"));
        for (output, room) in outputs.iter().zip(&names.rooms) {
            text.line(format!("io.{output}.next = results->{output}.records;"));
            text.line(format!("io.{output}.end = results->{output}.records + {room};"));
        }
        text.line(format!("status = {}(state, &io);", self.options.prefix.symbol(core, entry)));
        for output in outputs {
            text.line(format!("results->{output}.count = (size_t)(io.{output}.next - results->{output}.records);"));
        }
        text.line("return status;");
    }

    pub(super) fn profile_writer(&self, text: &mut Text, core: &Core, names: &CoreNames) {
        let Some(counters) = &core.counters else { return };
        let CoreNames { state, write_profile, private: [_, private], .. } = names;
        let first = (counters.offset - self.private_offset(core)) / 8;
        text.blank();
        text.remark("Appends the instance's counts to a profile. It returns 0, or EOF if the file has an error.");
        text.braces(&format!("static inline int {write_profile}(const {state} *state, FILE *file)"), "", |text| {
            text.line("size_t i;");
            for part in format!("{}\n", counters.legend).as_bytes().chunks(LITERAL_LENGTH) {
                text.line(format!("fputs({}, file);", string_literal(part)));
            }
            text.braces(&format!("for (i = 0; i != {}; i++)", counters.count), "", |text| {
                let count = format!("(uintmax_t)state->{private}[{first} + i]");
                text.line(format!("fprintf(file, \"%s%ju\", i ? \" \" : \"\", {count});"));
            });
            text.line("return fputc('\\n', file) == EOF || ferror(file) ? EOF : 0;");
        });
    }

    /// Only a comment: a declaration could contradict the C library's own.
    pub(super) fn externs(&self, text: &mut Text) {
        if self.interface.externs.is_empty() {
            return;
        }
        let mut list = String::from("The program calls these functions, which the host or a library defines:\n\n");
        for function in &self.interface.externs {
            let parameters: Vec<&str> = function.parameters.iter().copied().map(c_type).collect();
            let parameters = if parameters.is_empty() { "void".to_owned() } else { parameters.join(", ") };
            list.extend(function.declaration.comment.lines().map(|line| format!("    // {line}\n")));
            let result = function.result.map_or("void", c_type);
            list.push_str(&format!("    {result} {}({parameters});\n", function.declaration.name));
        }
        text.blank();
        text.comment(&list);
    }
}
