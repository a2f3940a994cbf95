//! The header's functions: declarations of the API, and inline helpers on top of it.

use super::Header;
use super::text::{Text, string_literal};
use super::types::c_type;
use crate::interface::{Clock, Core, CoreNames, Entry};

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
        let CoreNames { state, results, finish_into, .. } = names;
        let (steps, remark) = match core.clock {
            Clock::Steps(_) => return,
            Clock::Per(_) => {
                (std::slice::from_ref(&names.step), "Runs one step on one record. It returns L1_DONE or L1_FAULT.")
            }
            Clock::Merge(_) => (
                &names.input_steps[..],
                "Runs one step on one record, without waiting for other inputs. If a timer's step is due first, it \
                 runs that in its place and returns L1_FULL: take the results, and call again.",
            ),
        };
        let outputs = &names.cursors[steps.len()..];
        let mut parameter = String::new();
        if !core.writes.is_empty() {
            parameter = format!(", {results} *results");
            text.blank();
            text.remark("The records of one step, or of `finish`.");
            text.typedef(results, |text| {
                for ((written, cursor), room) in core.writes.iter().zip(outputs).zip(&names.rooms) {
                    let record = &self.names.streams[written.stream].record;
                    text.line(format!("struct {{ size_t count; {record} records[{room}]; }} {cursor};"));
                }
            });
        }
        for (index, (input, step)) in core.inputs().zip(steps).enumerate() {
            let record = &self.names.streams[input].record;
            text.blank();
            text.remark(remark);
            let head = format!("static inline l1_status {step}({state} *state, const {record} *record{parameter})");
            text.braces(&head, "", |text| self.call_once(text, core, names, Some(index)));
        }
        if !core.writes.is_empty() {
            text.blank();
            text.remark("Runs the `finally` pipelines. It returns L1_DONE or L1_FAULT.");
            let head = format!("static inline l1_status {finish_into}({state} *state{parameter})");
            text.braces(&head, "", |text| self.call_once(text, core, names, None));
        }
    }

    /// Calls `run` on one record of the input with that index, or else `finish`.
    fn call_once(&self, text: &mut Text, core: &Core, names: &CoreNames, input: Option<usize>) {
        let (inputs, outputs) = names.cursors.split_at(core.inputs().count());
        let is_merge = matches!(core.clock, Clock::Merge(_));
        text.line(format!("{} io;", names.io));
        text.line("l1_status status;");
        for (index, cursor) in inputs.iter().enumerate() {
            let [next, end] = if input == Some(index) { ["record", "record + 1"] } else { ["NULL", "NULL"] };
            text.line(format!("io.{cursor}.next = {next};"));
            text.line(format!("io.{cursor}.end = {end};"));
            if is_merge {
                text.line(format!("io.{cursor}.ended = true;"));
            }
        }
        for (output, room) in outputs.iter().zip(&names.rooms) {
            text.line(format!("io.{output}.next = results->{output}.records;"));
            text.line(format!("io.{output}.end = results->{output}.records + {room};"));
        }
        let entry = if input.is_some() { Entry::Run } else { Entry::Finish };
        let call = format!("status = {}(state, &io);", self.options.prefix.symbol(core, entry));
        if is_merge && input.is_some() {
            let pauses = |value| format!("state->{}.l1_pauses = {value};", names.order);
            [pauses(1), call, pauses(0)].iter().for_each(|line| text.line(line));
        } else {
            text.line(call);
        }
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
