//! What C compilers make of the file: in which modes they take it, and what it then needs and defines.

use super::{COMPILERS, strict, translate};
use crate::support::{Folder, project};

const CORTEX_M4: &str = "-mcpu=cortex-m4 -mthumb -mfloat-abi=hard -mfpu=fpv4-sp-d16 -ffreestanding -fno-math-errno";

/// The product of `a` and `b` is 1 + 2^-11 + 2^-24, whose last term only a fused sum would keep.
const FUSIBLE: &str = "
    input  row(a: f32, b: f32, c: f32)
    output sum(x: f32)
    actor adder { on each row { emit(sum(row.a * row.b + row.c)) } }";

const ALL_OF_F32: &str = "
    input  row(x: f32, n: i64)
    output result(y: f32, whole: i64, natural: u64)
    actor sums {
        state { past: [f32; 300] }
        on each row {
            past[row.n] = sqrt(abs(row.x)) * 0.1 + floor(row.x) + ceil(row.x) + round(row.x) / row.n as f32
            emit(result(min(past[7], f32.INF), row.x as i64, row.x as| u64))
        }
    }";

fn undefined_symbols(folder: &Folder, object: &str) -> Vec<String> {
    let listed = folder.tool("arm-none-eabi-nm", &["--undefined-only", "--just-symbols", object]).run().success();
    listed.stdout.lines().map(String::from).collect()
}

#[test]
fn a_program_in_f32_needs_no_library_and_no_double() {
    let folder = Folder::new();
    translate(&folder, ALL_OF_F32, &["-Os"]);
    for level in ["-O0", "-Os"] {
        strict(&folder, "arm-none-eabi-gcc", &format!("{CORTEX_M4} {level} -Wdouble-promotion -c program.c"))
            .run()
            .success();
        let mut needed = undefined_symbols(&folder, "program.o");
        // The processor cannot convert 64 bits to a float. The compiler's routine for that uses no `double`.
        needed.retain(|symbol| !["memcpy", "memset", "sqrtf", "__aeabi_l2f"].contains(&symbol.as_str()));
        assert!(needed.is_empty(), "{needed:?}");
    }
}

#[test]
fn no_mode_fuses_a_product_with_a_sum() {
    let folder = Folder::new();
    translate(&folder, FUSIBLE, &[]);
    let host = "#include \"program.h\"
        int main(void) {
            static program_main_state state;
            static volatile float near_one = 0x1.001p0f;
            const program_row row = {near_one, near_one, -0x1.002p0f};
            program_main_results results;
            program_main_init(&state);
            return program_main_step(&state, &row, &results) != L1_DONE || results.sum.records[0].x != 0;
        }\n";
    folder.write("host.c", host);
    for compiler in COMPILERS {
        for mode in ["-std=gnu11", "-ffp-contract=fast", "-ffp-contract=fast -DL1_PLAIN_C"] {
            strict(&folder, compiler, &format!("-O2 -mfma {mode} host.c program.c -o host")).run().success();
            folder.tool("qemu-x86_64", &["./host"]).run().success();
        }
    }
}

#[test]
fn inexact_modes_are_refused_if_there_are_floats() {
    let folder = Folder::new();
    let modes = [
        ("-ffast-math", "without -ffast-math"),
        ("-ffinite-math-only", "without -ffast-math"),
        ("-m32 -march=i686 -mfpmath=387", "without excess precision"),
    ];
    for (compiler, (mode, advice)) in COMPILERS.into_iter().flat_map(|compiler| modes.map(|mode| (compiler, mode))) {
        let check = || strict(&folder, compiler, &format!("{mode} -ffreestanding -fsyntax-only program.c")).run();
        translate(&folder, FUSIBLE, &[]);
        check().exits(1).says(advice);
        translate(&folder, &FUSIBLE.replace("f32", "i64"), &[]);
        check().success();
    }
}

#[test]
fn it_compiles_for_other_systems() {
    let folder = Folder::new();
    translate(&folder, ALL_OF_F32, &["--recoverable"]);
    let targets = "arm64-apple-macos11 x86_64-pc-windows-msvc i686-w64-mingw32 thumbv6m-none-eabi riscv32-unknown-elf";
    for target in targets.split(' ') {
        let floats = if target.starts_with("i686") { "-msse2" } else { "" };
        strict(&folder, "clang-19", &format!("--target={target} {floats} -O1 -ffreestanding -c program.c"))
            .run()
            .success();
    }
}

#[test]
fn it_keeps_the_protocol_of_native_objects() {
    let folder = Folder::new();
    folder.copy("tests/suite/capi/programs/risk.l1");
    folder.l1c(&["build", "risk.l1", "--emit", "c", "--header", "risk.h"]).run().success();
    let compile = folder.tool("gcc", &["-I.", "-fsanitize=undefined", "-fno-sanitize-recover", "risk.c", "-o", "host"]);
    compile.arg(project("tests/suite/capi/hosts/protocol.c")).run().success();
    folder.program("host").run().success();
}

#[test]
fn two_programs_link_together_but_a_stale_header_does_not() {
    let folder = Folder::new();
    folder.write("other.c", translate(&folder, FUSIBLE, &["--prefix", "other"]));
    translate(&folder, FUSIBLE, &[]);
    let host = "#include \"program.h\"
        void other_main_init(void *);
        int main(void) { static program_main_state state; program_main_init(&state); other_main_init(&state); }\n";
    folder.write("host.c", host);
    strict(&folder, "gcc", "-c host.c").run().success();
    strict(&folder, "gcc", "host.o program.c other.c").run().success();
    translate(&folder, &FUSIBLE.replace("c: f32", "c: f32, d: u8"), &[]);
    strict(&folder, "gcc", "host.o program.c other.c").run().exits(1).says("program_main_init_layout_");
}

#[test]
fn neighbouring_doubles_are_rounded_to_f32() {
    let folder = Folder::new();
    let source = "input row(x: f64, y: f64)\noutput near(x: f64, y: f64)
        actor rounder { on each row { emit(near(row.x as f32 as f64, row.y as f32 as f64)) } }";
    translate(&folder, source, &[]);
    let host = "#include \"program.h\"
        int main(void) {
            static program_main_state state;
            const program_row row = {0.1, 0.2};
            program_main_results results;
            program_main_init(&state);
            program_main_step(&state, &row, &results);
            return results.near.records[0].x != 0x1.99999ap-4 || results.near.records[0].y != 0x1.99999ap-3;
        }\n";
    folder.write("host.c", host);
    strict(&folder, "gcc", "-O2 host.c program.c -o host").run().success();
    folder.program("host").run().success();
}

/// The second step faults, and is taken back, after it has written a text.
#[test]
fn a_big_endian_processor_saves_the_same_state() {
    let folder = Folder::new();
    let source = "struct Entry { count: u16  name: text(8)  mean: f64 }
        input row(name: text(8), n: u8)
        actor book {
            state { entries: [Entry; 100]  total: u8 }
            on each row { entries[row.n] = Entry(258, row.name, 1.5)  total += row.n + 150 }
        }";
    let host = "#include <stdio.h>\n#include \"program.h\"
        int main(void) {
            static program_main_state state;
            static unsigned char saved[PROGRAM_MAIN_SAVED_SIZE];
            const program_row first = {\"first\", 3}, second = {\"second\", 3};
            char why[100];
            program_main_init(&state);
            if (program_main_step(&state, &first) != L1_DONE || program_main_step(&state, &second) != L1_FAULT) return 1;
            puts(program_describe_fault(&state.fault, why, sizeof why));
            program_main_recover(&state);
            if (!program_main_save(&state, saved) || !program_main_load(&state, saved, sizeof saved, why, sizeof why)) return 2;
            printf(\"%s %d\\n\", state.book.entries[3].name, state.book.entries[3].count);
            return fwrite(saved, sizeof saved, 1, stdout) != 1;
        }\n";
    folder.write("host.c", host);
    translate(&folder, source, &["--recoverable", "-Os"]);
    let build =
        |flags| strict(&folder, "powerpc-linux-gnu-gcc", &format!("{flags} -static host.c program.c -o big")).run();
    build("").exits(1).says("undefined reference");
    build("-DL1_TABLES").success();
    let big = folder.tool("qemu-ppc", &["./big"]).run().success();
    assert!(big.stdout.contains("overflow") && big.stdout.contains("\nfirst 258\n"), "{}", big.stdout);

    folder.l1c(&["build", "program.l1", "-c", "--recoverable"]).run().success();
    strict(&folder, "gcc", "host.c program.o -o little").run().success();
    assert_eq!(folder.program("little").run().success().raw, big.raw);
}
