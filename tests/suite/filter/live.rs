//! Pipes that stay open, signals, terminals and full disks.

use std::fs::{self, File};
use std::io::{self, BufRead, BufReader, Read, Write};
use std::os::fd::{AsRawFd, FromRawFd};
use std::os::unix::process::{CommandExt, ExitStatusExt};
use std::process::{Child, Command, ExitStatus, Stdio};
use std::sync::mpsc::{self, Receiver};
use std::time::Duration;
use std::{ptr, thread};

use super::{Filter, PAIR, TOTAL};

/// It only turns a hang into a failure.
const TIMEOUT: Duration = Duration::from_secs(120);

/// A process whose input stays open. It is killed when a test fails.
pub struct Running {
    child: Child,
    lines: Receiver<String>,
}

impl Running {
    pub fn start(filter: &Filter, args: &[&str]) -> Running {
        Running::of(command(filter).args(args))
    }

    pub fn of(command: &mut Command) -> Running {
        // SAFETY: `signal` may be called after a fork. The tests' own process may be a background job, which ignores it.
        unsafe { command.pre_exec(|| Ok(_ = libc::signal(libc::SIGINT, libc::SIG_DFL))) };
        command.stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::null());
        let mut child = command.spawn().unwrap();
        let lines = pieces(child.stdout.take().unwrap(), b'\n');
        Running { child, lines }
    }

    pub fn send(&mut self, bytes: impl AsRef<[u8]>) {
        self.child.stdin.as_mut().unwrap().write_all(bytes.as_ref()).unwrap();
    }

    #[track_caller]
    pub fn line(&self) -> String {
        self.lines.recv_timeout(TIMEOUT).unwrap()
    }

    /// A number from the kernel's page on the process, such as `Threads`.
    pub fn status(&self, key: &str) -> u64 {
        let page = fs::read_to_string(format!("/proc/{}/status", self.child.id())).unwrap();
        let line = page.lines().find(|line| line.starts_with(key)).unwrap();
        line.split_whitespace().nth(1).unwrap().parse().unwrap()
    }

    /// Its device number, or 0 for none.
    pub fn controlling_terminal(&self) -> u64 {
        let page = fs::read_to_string(format!("/proc/{}/stat", self.child.id())).unwrap();
        page.rsplit(')').next().unwrap().split_whitespace().nth(4).unwrap().parse().unwrap()
    }

    fn signal(&self, signal: i32) {
        // SAFETY: `kill` takes any numbers, and the child has not been waited for.
        assert_eq!(unsafe { libc::kill(self.child.id() as i32, signal) }, 0);
    }

    /// Waits for it to end, with its input as it is, and gives the rest of its output.
    pub fn end(mut self) -> (ExitStatus, String) {
        let mut rest = String::new();
        loop {
            match self.lines.recv_timeout(TIMEOUT) {
                Ok(line) => rest += &format!("{line}\n"),
                Err(mpsc::RecvTimeoutError::Disconnected) => return (self.child.wait().unwrap(), rest),
                Err(timeout) => panic!("{timeout}"),
            }
        }
    }
}

impl Drop for Running {
    fn drop(&mut self) {
        self.child.kill().and_then(|()| self.child.wait()).unwrap();
    }
}

fn command(filter: &Filter) -> Command {
    let mut command = Command::new(filter.0.join("program"));
    command.current_dir(filter.0.path());
    command
}

fn pieces(source: impl Read + Send + 'static, end: u8) -> Receiver<String> {
    let (sender, receiver) = mpsc::channel();
    let mut pieces = BufReader::new(source).split(end).map_while(Result::ok);
    thread::spawn(move || pieces.try_for_each(|piece| sender.send(String::from_utf8(piece).unwrap())));
    receiver
}

/// Gives the program each byte once it has read the one before, and returns its output.
pub fn trickle(filter: &Filter, data: &[u8]) -> String {
    let mut running = Running::start(filter, &[]);
    let pipe = running.child.stdin.as_ref().unwrap().as_raw_fd();
    for byte in data {
        running.send([*byte]);
        let mut unread = 1;
        // SAFETY: `FIONREAD` writes one `int`.
        while unsafe { libc::ioctl(pipe, libc::FIONREAD, &mut unread) } == 0 && unread > 0 {
            assert!(running.child.try_wait().unwrap().is_none());
            thread::sleep(Duration::from_micros(50));
        }
    }
    drop(running.child.stdin.take());
    running.end().1
}

/// The side that a user sees, and the side that a program gets.
pub fn terminal() -> (File, File) {
    let (mut outer, mut inner) = (0, 0);
    // SAFETY: `openpty` writes two new descriptors, of which the files become the only owners.
    unsafe {
        let status = libc::openpty(&mut outer, &mut inner, ptr::null_mut(), ptr::null(), ptr::null());
        assert_eq!(status, 0, "{}", io::Error::last_os_error());
        (File::from_raw_fd(outer), File::from_raw_fd(inner))
    }
}

fn on_terminal(command: &mut Command, inner: File, outer: File, end: u8) -> Running {
    Running { child: command.stdout(Stdio::null()).stderr(inner).spawn().unwrap(), lines: pieces(outer, end) }
}

#[test]
fn results_are_written_before_waiting() {
    let filter = Filter::new(TOTAL);
    let mut running = Running::start(&filter, &[]);
    assert_eq!(running.line(), "total");
    running.send("50\n2");
    assert_eq!(running.line(), "2");
    running.send("5\n");
    assert_eq!(running.line(), "6");
}

#[test]
fn a_quiet_input_holds_up_no_other() {
    let filter = Filter::new(PAIR);
    filter.0.tool("mkfifo", &["quiet"]).run().success();
    for threads in ["1", "2"] {
        let mut running =
            Running::start(&filter, &["--in", "left=quiet", "--out", "doubled=out", "--threads", threads]);
        running.send("50\n");
        assert_eq!([running.line(), running.line()], ["x", "2"]);
        filter.0.write("quiet", "4\n");
        drop(running.child.stdin.take());
        assert!(running.end().0.success());
        assert_eq!(filter.0.read("out"), "x\n8\n");
    }
}

#[test]
fn a_wrong_header_is_told_without_waiting_for_the_end() {
    let filter = Filter::new(TOTAL);
    let mut running = Running::start(&filter, &[]);
    running.send("day,sum\nMonday,1\n");
    assert_eq!(running.end().0.code(), Some(1));
}

#[test]
fn a_signal_delivers_the_completed_steps_and_skips_finally() {
    let filter = Filter::new(TOTAL);
    for signal in [libc::SIGINT, libc::SIGTERM] {
        let mut running = Running::start(&filter, &[]);
        running.send("50\n2");
        assert_eq!([running.line(), running.line()], ["total", "2"]);
        running.signal(signal);
        let (status, rest) = running.end();
        assert_eq!((status.signal(), &*rest), (Some(signal), ""));
    }
}

/// It would run for centuries.
const COUNTER: &str = "
    param last: u64 = 0xFFFF_FFFF_FFFF_FFFF
    output tick(n: u64)
    leaf count { process { if step() <= last { emit(tick(step())) } } }
    pipeline main { count -> tick }
    core main { leaves: [count]  pipelines: [main]  steps: 0x7FFF_FFFF_FFFF_FFFF }";

#[test]
fn a_signal_stops_a_busy_core_after_a_whole_row() {
    let filter = Filter::new(COUNTER);
    let running = Running::start(&filter, &[]);
    assert_eq!(running.line(), "n");
    running.signal(libc::SIGTERM);
    let (status, rest) = running.end();
    assert_eq!(status.signal(), Some(libc::SIGTERM));
    assert!(rest.lines().zip(0u64..).all(|(line, step)| line.parse() == Ok(step)));
}

#[test]
fn a_core_that_seldom_emits_still_delivers_and_stops() {
    let filter = Filter::new(COUNTER);
    let running = Running::start(&filter, &["--set", "last=1"]);
    assert_eq!([running.line(), running.line(), running.line()], ["n", "0", "1"]);
    running.signal(libc::SIGINT);
    assert_eq!(running.end().0.signal(), Some(libc::SIGINT));
}

#[test]
fn a_closed_pipe_ends_it_quietly() {
    let outcome = Filter::new(COUNTER).shell("set -o pipefail; ./program | head -2").success();
    assert_eq!((&*outcome.stdout, &*outcome.stderr), ("n\n0\n", ""));
}

#[test]
fn a_closed_pipe_that_cuts_another_output_short_is_no_success() {
    let line = "./program --in left=<(yes 1) --in right=<(yes 1) --out doubled=out | head -1; exit ${PIPESTATUS[0]}";
    let filter = Filter::new(PAIR);
    assert_eq!(filter.shell(line).exits(128 + libc::SIGPIPE).stderr, "");
    assert!(filter.0.read("out").ends_with('\n'));
}

#[test]
fn a_full_disk_is_an_error() {
    Filter::new(TOTAL).shell("echo 1 | ./program > /dev/full").exits(1).says("cannot write <stdout>: No space left");
    Filter::new(COUNTER)
        .shell("ulimit -f 8; ./program --out tick=out")
        .exits(1)
        .says("cannot write out: File too large");
}

#[test]
fn waiting_on_a_terminal_says_so() {
    let (filter, (outer, inner)) = (Filter::new(TOTAL), terminal());
    let running = on_terminal(command(&filter).stdin(inner.try_clone().unwrap()), inner, outer, b'\r');
    assert_eq!(running.line(), "note: waiting for entry (amount) from the terminal; Ctrl-D ends the input");
}

#[test]
fn a_long_run_on_a_file_shows_progress_on_a_terminal() {
    let filter = Filter::new(
        "extern fn usleep(microseconds: u32) -> i32
         input row(x: u32)
         leaf wait { reads row  process { assert(usleep(row.x) == 0) } }
         pipeline main { row -> wait }
         core main { leaves: [wait]  pipelines: [main]  steps: per row }",
    );
    filter.0.write("data.csv", "1000\n".repeat(200_000));
    let (outer, inner) = terminal();
    let running = on_terminal(command(&filter).arg("data.csv"), inner, outer, b')');
    let line = running.line();
    assert!(line.contains("% (") && line.ends_with(" of 1.0 MB"), "{line:?}");
}

#[test]
fn memory_does_not_grow_with_the_input() {
    let filter = Filter::new(super::cores::CHAIN);
    let mut running = Running::start(&filter, &["--set", "rounds=0"]);
    assert_eq!(running.line(), "n,x");
    let mut peak_after = |millions: usize| {
        (0..millions).for_each(|_| running.send("1\n".repeat(1_000_000)));
        running.send("0\n");
        running.line();
        running.status("VmHWM")
    };
    let (early, late) = (peak_after(1), peak_after(10));
    assert!(late < early + 4096, "{early} kB, then {late} kB");
}
