//! Steps through one core in gdb, and reads back what `backtrace full` shows at each stop.

use std::ops::Range;
use std::path::Path;

use l1c::OptLevel;
use l1c::interface::{self, Interface};
use l1c::target::Architecture;

use crate::support::{Cross, Folder};

/// What `stepper.c` leaves in five registers, and that its frame pointer is just above its stack pointer.
const SAVED: &str = "saved 3 12 13 14 15 1";

fn saved_registers(architecture: Architecture) -> &'static str {
    match architecture {
        Architecture::X86_64 => "$rbx, $r12, $r13, $r14, $r15, $rbp > $sp",
        Architecture::Aarch64 => "$x19, $x20, $x21, $x27, $x28, $x29 == (long)$sp",
        Architecture::Riscv64 => "$s1, $s2, $s3, $s10, $s11, $fp > $sp",
    }
}

/// A value as gdb prints it.
#[derive(Debug)]
pub enum Shown {
    OptimisedOut,
    Scalar(String),
    /// The elements of an array or the fields of a struct.
    Parts(Vec<Shown>),
}

#[derive(Debug)]
pub struct Frame {
    /// Empty for the core's own frame.
    pub routine: String,
    pub line: u32,
    /// Of two with one name, the inner comes first.
    pub variables: Vec<(String, Shown)>,
}

#[derive(Debug)]
pub struct Stop {
    /// The frames of L1 code, from the core's inwards.
    pub frames: Vec<Frame>,
    /// The steps that this call of the API may run.
    pub steps: Range<u64>,
    pub text: String,
}

impl Stop {
    pub fn is_in_stage(&self) -> bool {
        self.frames.len() > 1
    }

    pub fn is_in_vectors(&self) -> bool {
        self.is_in_stage() && [".avx", ".neon"].iter().any(|name| self.text.contains(name))
    }
}

/// How to go through a core.
pub struct Walk<'a> {
    pub level: OptLevel,
    /// What goes from one stop to the next.
    pub command: &'a str,
    pub options: &'a [&'a str],
    /// In each call of the API.
    pub most_stops: usize,
    /// Without one, the code is for this machine.
    pub cross: Option<Cross>,
}

/// Fails unless every stop unwinds to `main` with its registers.
pub fn walk(source: &str, interface: &Interface, core: &interface::Core, records: &[u8], how: &Walk) -> Vec<Stop> {
    let folder = Folder::new();
    folder.write("program.l1", source);
    folder.write("records", records);
    folder.copy("tests/suite/debug/stepper.c");
    let level = if how.level == OptLevel::O0 { "-O0" } else { "-O2" };
    let architecture = how.cross.map_or(Architecture::HOST, |cross| cross.architecture);
    let build = folder.l1c(&["build", "program.l1", level, "--emit", "obj", "-o", "program.o"]);
    build.args(["--target", architecture.triple()]).args(how.options).run().success();

    let name = format!("program_{}", core.declaration.name);
    let (record_size, count) = match core.clock {
        interface::Clock::Steps(steps) => (0, steps),
        interface::Clock::Merge(_) => unreachable!("these programs have one input"),
        interface::Clock::Per(id) => {
            (interface.streams[id].size, records.len() as u64 / u64::from(interface.streams[id].size))
        }
    };
    let sizes = [("RECORD_SIZE", record_size.into()), ("RECORDS", count)];
    let link = ["-g", "stepper.c", "program.o", "-lm", "-Wl,-z,now", "-o", "stepper"];
    let cc =
        how.cross.map_or_else(|| folder.tool("cc", &link), |it| folder.cross_tool(it, "gcc", &link).arg("-static"));
    cc.arg(format!("-DCORE={name}")).args(sizes.map(|(name, size)| format!("-D{name}={size}"))).run().success();

    let Walk { command, most_stops, .. } = how;
    let saved = saved_registers(architecture);
    let (gdb, connect, start) = match how.cross {
        Some(cross) => ("gdb-multiarch", emulate(cross, &folder.join("gdb.socket")), "continue"),
        None => ("gdb", String::new(), "run"),
    };
    let script = format!(
        r#"set print elements unlimited
        set print repeats unlimited
        set print frame-arguments all
        set print entry-values no
        set max-value-size unlimited
        set print address off
        {connect}
        break *{name}_run
        break *{name}_finish
        {start}
        while $_isvoid($_exitcode)
            # A call that pushes nothing has returned once the code is the host's, which comes first.
            frame apply -1 -q set $main = $pc
            set $top = $sp
            set $left = {most_stops}
            while $left > 0 && ($sp < $top || $sp == $top && $pc > $main)
                set $left = $left - 1
                echo \n<stop>\n
                backtrace full
                frame apply -1 -q printf "saved %d %d %d %d %d %d\n", {saved}
                x/i $pc
                echo </stop>\n
                {command}
            end
            continue
        end"#
    );
    folder.write("walk.gdb", script);
    let settings = ["-nx", "-batch", "-iex", "set debug-file-directory /nonexistent"];
    let printed = folder.tool(gdb, &settings).args(["-x", "walk.gdb", "stepper"]).run().success().stdout;
    printed.split("<stop>\n").skip(1).map(|rest| parse_stop(rest.split("</stop>").next().unwrap(), &name)).collect()
}

/// The commands that start `stepper` under qemu, and attach to it once its socket has the flag of one that listens.
fn emulate(cross: Cross, socket: &Path) -> String {
    let (machine, socket) = (cross.triple.split('-').next().unwrap().trim_end_matches("gc"), socket.display());
    format!(
        "shell timeout -s KILL 300 qemu-{machine} -g {socket} stepper > /dev/null 2>&1 &
        shell for n in $(seq 3000); do grep -q ' 00010000 .* {socket}' /proc/net/unix && break; sleep 0.02; done
        target remote {socket}"
    )
}

fn parse_stop(text: &str, core: &str) -> Stop {
    assert!(text.contains(" main () at stepper.c") && text.contains(SAVED), "unwinding went wrong:\n{text}");
    let lines: Vec<&str> = text.lines().collect();
    let mut stop = Stop { frames: Vec::new(), steps: 0..0, text: text.to_owned() };
    for frame in lines.chunk_by(|_, next| !next.starts_with('#')) {
        let (_, header) = frame[0].split_once(' ').unwrap();
        let Some((routine, rest)) = header.trim_start().split_once(" (") else { continue };
        let Some((arguments, place)) = rest.rsplit_once(") at ") else { continue };
        let arguments = arguments.split(", ").filter_map(|argument| argument.split_once('='));
        if let Some(line) = place.strip_prefix("program.l1:") {
            let locals = frame[1..].iter().filter_map(|line| line.trim_start().split_once(" = "));
            let variables = locals.chain(arguments).map(|(name, mut value)| (name.to_owned(), parse_value(&mut value)));
            let routine = if routine.starts_with(core) { "" } else { routine }.to_owned();
            stop.frames.insert(0, Frame { routine, line: line.parse().unwrap(), variables: variables.collect() });
        } else if routine == "call" {
            let numbers: Vec<u64> = arguments.filter_map(|(_, value)| value.parse().ok()).collect();
            stop.steps = numbers[0]..numbers[1];
        }
    }
    assert!(!stop.frames.is_empty() && !text.contains("<error"), "gdb is lost:\n{text}");
    // A helper that calls another stands for the same frame of the source.
    let outer = stop.frames.iter().rposition(|frame| frame.routine.is_empty()).unwrap();
    stop.frames.drain(..outer);
    stop
}

/// Reads one value from the start of the text: `7`, `[1, 2]` or `book {cash: 1.5, last: Side::Buy}`.
fn parse_value(text: &mut &str) -> Shown {
    let (word, rest) = text.split_at(text.find([',', '[', ']', '{', '}']).unwrap_or(text.len()));
    *text = rest;
    let Some(inside) = rest.strip_prefix(['[', '{']) else {
        return if word.ends_with("<optimized out>") { Shown::OptimisedOut } else { Shown::Scalar(word.to_owned()) };
    };
    let is_struct = rest.starts_with('{');
    *text = inside;
    let mut parts = Vec::new();
    loop {
        if is_struct {
            *text = text.split_once(": ").unwrap().1;
        }
        parts.push(parse_value(text));
        let Some(next) = text.strip_prefix(", ") else { break };
        *text = next;
    }
    *text = &text[1..];
    Shown::Parts(parts)
}
