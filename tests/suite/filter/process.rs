//! What the process does to its files, and what it takes from its surroundings.

use std::fs::File;
use std::os::fd::AsRawFd;
use std::thread;
use std::time::Duration;

use super::live::Running;
use super::{Filter, PAIR, TOTAL};
use crate::support::Folder;

#[test]
fn nothing_is_truncated_before_the_headers_are_accepted() {
    let filter = Filter::new(PAIR);
    filter.0.write("good.csv", "x\n1\n");
    filter.0.write("bad.csv", "y\n1\n");
    let outputs = "--out doubled=one --out inverse=two";
    for inputs in [
        "--in left=good.csv bad.csv",
        "--in left=good.csv good.csv bad.csv",
        "--in left=good.csv < bad.csv",
        "--in left=<(cat bad.csv) <(cat bad.csv)",
    ] {
        filter.shell(&format!("echo old | tee one > two; ./program {outputs} {inputs}")).exits(1).says("no column");
        assert_eq!([filter.0.read("one"), filter.0.read("two")], ["old\n"; 2], "{inputs}");
    }
    filter.shell(&format!("./program {outputs} --in left=/dev/null < good.csv")).success();
    assert_eq!([filter.0.read("one"), filter.0.read("two")], ["x\n", "x\n100\n"]);
}

#[test]
fn an_inherited_file_is_written_where_it_stands() {
    let filter = Filter::new(TOTAL);
    filter.shell("ln -s /dev/stdout link").success();
    for path in ["/dev/stdout", "/dev/fd/3", "/proc/self/fd/3", "link"] {
        filter
            .shell(&format!("{{ echo a; echo 100 | ./program --out statement={path}; echo z; }} > log 3>&1"))
            .success();
        assert_eq!(filter.0.read("log"), "a\ntotal\n1\n-1\nz\n", "{path}");
    }
}

#[test]
fn pipes_that_are_read_in_step_do_not_deadlock() {
    let filter = Filter::new(
        "input a(x: i64)  channel link(x: i64)  output b(x: i64)  output c(x: i64)  output d(x: i64)
         leaf first { reads a  process { emit(b(a.x))  emit(c(a.x * 1_000_000_000))  emit(link(a.x)) } }
         leaf second { reads link  process { emit(d(link.x)) } }
         pipeline up { a -> first }  pipeline down { link -> second }
         core one { leaves: [first]  pipelines: [up]  steps: per a }
         core two { leaves: [second]  pipelines: [down]  steps: per link }",
    );
    let line =
        "seq 300000 > in; mkfifo b c d; ./program in --out b=b --out c=c --out d=d & paste d c b | tail -1; wait $!";
    assert_eq!(filter.shell(line).success().stdout, "300000\t300000000000000\t300000\n");
}

#[test]
fn an_ignored_interrupt_stays_ignored() {
    let line = "mkfifo in out; ./program in > out & exec 4< out 3> in; read header <&4; kill -INT $!
                echo 50 >&3; read first <&4; echo 25 >&3; exec 3>&-; cat <&4; wait $!";
    assert_eq!(Filter::new(TOTAL).shell(line).success().stdout, "6\n-6\n");
}

#[test]
fn a_signal_that_cannot_kill_gives_the_shells_status() {
    // Like process 1, this one survives the signal that it sends itself.
    let folder = Folder::new();
    folder.write(
        "block.c",
        "#include <signal.h>
         void stop(void) { sigset_t all; sigfillset(&all); raise(SIGTERM); sigprocmask(SIG_BLOCK, &all, 0); }",
    );
    let source = "extern fn stop()  input a(x: i64)  output b(x: i64)
         leaf l { reads a  process { stop()  emit(b(a.x)) } }
         pipeline main { a -> l }  core main { leaves: [l]  pipelines: [main]  steps: per a }";
    assert_eq!(folder.build(source, &["block.c"]).input("1\n").run().exits(143).stdout, "x\n1\n");
}

#[test]
fn a_terminal_is_not_adopted() {
    let (filter, (mut outer, inner)) = (Filter::new(TOTAL), super::live::terminal());
    let path = std::fs::read_link(format!("/proc/self/fd/{}", inner.as_raw_fd())).unwrap();
    let running = Running::of(std::process::Command::new("setsid").arg(filter.0.join("program")).arg(path));
    std::io::Write::write_all(&mut outer, b"50\n").unwrap();
    assert_eq!([running.line(), running.line()], ["total", "2"]);
    assert_eq!(running.controlling_terminal(), 0);
}

#[test]
fn a_leased_file_opens() {
    let filter = Filter::new(TOTAL);
    let file = File::options().write(true).open(filter.0.write("data.csv", "50\n")).unwrap();
    // SAFETY: these commands take any numbers.
    let control = |command, argument: i32| unsafe { libc::fcntl(file.as_raw_fd(), command, argument) };
    assert_eq!(control(libc::F_SETLEASE, libc::F_WRLCK), 0);
    // Without an owner, no signal tells that the lease is wanted.
    control(libc::F_SETOWN, 0);
    let running = Running::start(&filter, &["data.csv"]);
    while control(libc::F_GETLEASE, 0) == libc::F_WRLCK {
        thread::sleep(Duration::from_millis(1));
    }
    control(libc::F_SETLEASE, libc::F_UNLCK);
    assert_eq!(running.end().1, "total\n2\n-2\n");
}

#[test]
fn the_floating_point_mode_is_the_runtimes_own() {
    let folder = Folder::new();
    folder.write("mode.c", "__attribute__((constructor)) void flush(void) { __builtin_ia32_ldmxcsr(0xFFC0); }");
    let source = "input a(x: f64)  output b(x: f64)  leaf l { reads a  process { emit(b(a.x * 0.1)) } }
         pipeline main { a -> l }  core main { leaves: [l]  pipelines: [main]  steps: per a }";
    let outcome = folder.build(source, &["mode.c"]).input("1e-310\n3\n").run();
    assert_eq!(outcome.success().stdout, "x\n1e-311\n0.30000000000000004\n");
}

#[test]
fn a_core_that_calls_c_stays_on_one_thread() {
    let folder = Folder::new();
    // The user's own function may have any name, that of a pure one too.
    folder.write(
        "own.c",
        "double cbrt(double x) { static _Thread_local double n; for (volatile int i = 0; i < 100; i++); return x + n++; }",
    );
    let source = "extern fn cbrt(x: f64) -> f64
         input a(x: i64)  channel c(x: i64)  output b(n: u64)
         leaf p { reads a  process { emit(c(a.x)) } }
         leaf q { process { if cbrt(0.0) != step() as f64 { emit(b(step())) } } }
         pipeline p { a -> p }  pipeline q { c -> q }
         core one { leaves: [p]  pipelines: [p]  steps: per a }
         core two { leaves: [q]  pipelines: [q]  steps: per c }";
    let outcome = folder.build(source, &["own.c"]).args(["--threads", "4"]).input("1\n".repeat(100_000)).run();
    assert_eq!(outcome.success().stdout, "n\n");
}

#[test]
fn a_run_that_skipped_records_writes_a_usable_profile() {
    let source = "input r(x: f64, odd: bool, c: bool)  output o(y: f64)
        actor A {
            state { a: [f64; 2] }
            on M(x: f64, odd: bool, c: bool) {
                if odd { for k in 0..2 { a[k] += (if c { x as u8 } else { 1 }) as f64 } }
                emit(o(a[0]))
            }
        }
        leaf l { reads r  process { forward(A, M(r.x, r.odd, r.c)) } }
        pipeline p { l -> A }
        core main { actors: [A]  leaves: [l]  pipelines: [p]  steps: per r }";
    let profile = |level, data| {
        let filter = Filter::with_options(source, &["--instrument", "--recoverable", level]);
        filter.on(data, &["--keep-going"]);
        filter.0.l1c(&["build", "program.l1", "-c", "--profile-use", "default.l1prof"]).run().success();
        filter.0.read("default.l1prof")
    };
    for level in crate::support::LEVELS {
        assert_eq!(profile(level, "1,0,0\nNaN,1,1\n2,1,0\nNaN,1,1\n"), profile(level, "1,0,0\n2,1,0\n"));
    }
}
