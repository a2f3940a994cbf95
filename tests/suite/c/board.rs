//! `examples/board` on an emulated Cortex-M4.

use crate::support::{Command, Folder, L1C, require};

fn make(folder: &Folder, arguments: &[&str]) -> Command {
    for file in ["Makefile", "board.c", "board.h", "board.ld", "control.c", "motor.l1"] {
        folder.copy(format!("examples/board/{file}"));
    }
    ["arm-none-eabi-gcc", "qemu-system-arm", "gdb-multiarch"].into_iter().for_each(|tool| _ = require(tool));
    folder.tool("make", &["-s", &format!("L1C={L1C}")]).args(arguments)
}

#[test]
fn the_board_prints_what_native_code_does() {
    let folder = Folder::new();
    let on_board = make(&folder, &["run"]).run().success().stdout;
    assert!(on_board.ends_with("600 ms: rpm 1500, duty in percent 37\n650 ms: tripped at rpm 0, duty in percent 0\n"));

    let host = "#include <stdio.h>\n#include \"board.h\"
        void board_put(char c) { putchar(c); }
        int main(void) { for (control_start(); control_tick();) {} }";
    folder.write("host.c", host);
    folder.l1c(&["build", "motor.l1", "-c"]).run().success();
    folder.tool("cc", &["host.c", "control.c", "motor.o", "-o", "host"]).run().success();
    assert_eq!(folder.program("host").run().success().stdout, on_board);
}

#[test]
fn gdb_stops_on_a_line_of_l1_in_the_interrupt() {
    let folder = Folder::new();
    folder.write("script", "break motor.l1:16\ncontinue\nprint error\nprint state->speed\nbacktrace\nnext\nkill\n");
    let session = make(&folder, &["debug", "OPTIMISE=-O0", "GDBFLAGS=-batch -x script"]).run().success().stdout;
    for expected in [
        "16\t        let duty = clamp(gain * error + integral, 0, 1)\n",
        "$1 = 1500\n$2 = {integral = 0.119999997, stalled = 0}\n",
        "on_tick () at board.c",
        "<signal handler called>",
        "17\t        if stalled < STALL {\n",
    ] {
        assert!(session.contains(expected), "no {expected:?} in:\n{session}");
    }
}
