//! The C as a reviewer reads it, whatever the source's names and size.

use super::{COMPILERS, strict, translate};
use crate::support::Folder;

const SURVEY: &str = "\
param limit: u16 = 40
struct Cell { level: u16  strikes: u8 }
input  frame(row: u8, column: u8, level: u16)
output alarm(worst: u16)
actor pack {
    state { cells: [[Cell; 30]; 20] }
    on each frame {
        cells[frame.row][frame.column].level = frame.level
        let worst: u16 = 0
        for n in 0..30 {
            if cells[frame.row][n].level > limit && cells[frame.row][n].strikes < 3 {
                cells[frame.row][n].strikes += 1
                worst = max(worst, cells[frame.row][n].level)
            }
        }
        if worst > 0 { emit(alarm(worst)) }
    }
}
";

fn compiles(folder: &Folder) {
    COMPILERS.into_iter().for_each(|compiler| _ = strict(folder, compiler, "-c program.c").run().success());
}

#[test]
fn it_has_the_names_and_the_shape_of_the_source() {
    let text = translate(&Folder::new(), SURVEY, &["-Os", "--strip"]);
    for expected in [
        "state->pack.cells[frame->row][frame->column].level = frame->level;",
        "while (n < 30) {",
        "> state->params.limit",
        "worst = l1_max_u16(worst, ",
        "n = n + 1;",
        "->worst = worst;",
        "INDEX_AT_8_14",
    ] {
        assert!(text.contains(expected), "no {expected:?} in:\n{text}");
    }
    assert!(!text.contains("goto") && !text.contains("#line"), "{text}");
}

const BANK: &str = "\
const GAINS: [i32; 3] = [3, 200, 7]
input  frame(a: i16, b: i16, c: i16)
output levels(all: [i32; 3])
fn soften(x: i32, limit: i32) -> i32 {
    let over = abs(x) - limit
    if over <= 0 { return x }
    let soft = limit + over / 4 + over / 16 + over / 64 + over / 256 + over / 1024 + over / 4096
    return if x < 0 { -soft } else { soft }
}
actor bank {
    state { level: [i32; 3] }
    on Sample(channel: u8, x: i16) {
        let wanted = soften(x as i32 * GAINS[channel], 9000)
        level[channel] += soften(wanted - level[channel], 100) / 4
    }
    on Report { emit(levels(level)) }
}
leaf feed {
    reads frame
    process {
        forward(bank, Sample(0, frame.a))
        forward(bank, Sample(1, frame.b))
        forward(bank, Sample(2, frame.c))
        forward(bank, Report)
    }
}
pipeline main { feed -> bank }
core main { actors: [bank]  leaves: [feed]  pipelines: [main]  steps: per frame }
";

#[test]
fn for_size_a_function_and_a_handler_are_written_once() {
    let folder = Folder::new();
    let text = translate(&folder, BANK, &["-Os", "--strip"]);
    for (piece, count) in [
        ("program_main_soften(state, ", 2),
        ("state->fault.kind != 0", 2),
        ("program_GAINS[", 2),
        ("uint8_t program_GAINS[3]", 1),
    ] {
        assert_eq!(text.matches(piece).count(), count, "{piece} in:\n{text}");
    }
    compiles(&folder);
    let outcome = |level| folder.build(BANK, &[level]).input("1,2,3\n-4000,500,6\n").run().success().stdout;
    assert_eq!(outcome("-Os"), outcome("-O0"));
}

#[test]
fn a_function_that_needs_no_state_draws_no_warning() {
    let polynomial = (1..20).fold("x".to_owned(), |inner, term| format!("({inner} + {term}) * x"));
    let source = format!(
        "input a(x: f64)  output b(x: f64)
        fn f(x: f64) -> f64 {{ return {polynomial} }}
        actor c {{ on each a {{ emit(b(f(f(a.x)))) }} }}"
    );
    let folder = Folder::new();
    assert!(translate(&folder, &source, &["-Os"]).contains("program_main_f(state, "));
    compiles(&folder);
}

#[test]
fn bools_as_numbers_draw_no_warning() {
    let source = "input a(p: bool, q: bool, r: bool, s: bool)  output b(both: i8, either: u8)
        actor c { on each a { emit(b(a.p as i8 & a.q as i8, a.r as u8 | a.s as u8)) } }";
    let folder = Folder::new();
    translate(&folder, source, &[]);
    compiles(&folder);
}

#[test]
fn an_offset_that_is_a_shift_is_added_whole() {
    let source = "struct Cell { tag: u8  wide: i64 }
        input a(at: u8, x: u8)  output b(x: u8, wide: i64)
        actor c {
            on each a {
                let cells = [Cell(1, 3); 40]
                cells[a.at] = Cell(a.x, 4)
                emit(b(cells[a.x].tag, cells[a.x].wide))
            }
        }";
    let folder = Folder::new();
    assert!(translate(&folder, source, &["-Os"]).contains("cells + ((uint64_t)a->x << 4)"));
    compiles(&folder);
}

#[test]
fn a_unit_gives_the_same_c_as_its_source() {
    let folder = Folder::new();
    let text = translate(&folder, SURVEY, &[]);
    folder.l1c(&["build", "program.l1", "--emit", "unit"]).run().success();
    assert_eq!(folder.l1c(&["build", "program.l0", "--emit", "c", "-o", "-"]).run().success().stdout, text);
}

#[test]
fn lines_name_the_file_that_they_are_in() {
    let folder = Folder::new();
    folder.write("lib/scale.l1", "\n\nfn twice(x: i32) -> i32 { return x * 2 }\n");
    let source = "import \"lib/scale.l1\"\ninput a(x: i32)\noutput b(x: i32)\nactor c { on each a { emit(b(scale.twice(a.x))) } }";
    folder.write("a \"b\" ??).l1", source);
    folder.l1c(&["build", "a \"b\" ??).l1", "--emit", "c", "-O0", "-o", "program.c"]).run().success();
    let text = folder.read("program.c");
    assert!(text.contains("#line 3 \"lib/scale.l1\"\n") && text.contains(r#"#line 4 "a \"b\" \?\?).l1""#), "{text}");
    compiles(&folder);
}

#[test]
fn any_name_of_the_source_is_safe() {
    let names = "io site t1 int errno memset sin size_t NULL _Bool l1_on_fault L1_INLINE program_main_state INT32_C";
    let lets: String = names
        .split(' ')
        .map(|name| format!("let {name}_ = a.x  let {name} = {name}_ * total  total += {name}\n"))
        .collect();
    let source = format!(
        "extern fn sin(x: f64) -> f64
        const main_fault = [1, 2, 3]
        input a(x: i64)
        output b(x: i64, y: f64)
        actor c {{ state {{ total: i64 }} on each a {{ {lets} emit(b(main_fault[total], total as f64)) }} }}"
    );
    for level in ["-O0", "-O2"] {
        let folder = Folder::new();
        translate(&folder, &source, &[level]);
        compiles(&folder);
    }
}

#[test]
fn an_extern_that_c_cannot_declare_is_refused() {
    let folder = Folder::new();
    folder.write("program.l1", "extern fn long()\ninput a(x: u8)\nactor c { on each a { long() } }");
    folder.l1c(&["build", "program.l1", "--emit", "c"]).run().exits(1).says("`long` cannot be declared in C");
    assert!(!folder.join("program.c").exists());
}

#[test]
fn a_long_chain_of_else_ifs_stays_within_the_nesting_of_c() {
    let arms: String = (0..400).map(|n| format!("if a.x + {n} == total {{ total = {n} }} else ")).collect();
    let source =
        format!("input a(x: i64)\nactor c {{ state {{ total: i64 }} on each a {{ {arms} {{ total += 1 }} }} }}");
    let folder = Folder::new();
    translate(&folder, &source, &["-O0"]);
    strict(&folder, "clang-19", "-fbracket-depth=63 -fsyntax-only program.c").run().success();
}

#[test]
fn arrays_that_take_turns_share_the_stack() {
    let scope = |n: usize| {
        format!("if a.x > {n} {{ let table{n} = [a.x; {}]  table{n}[total] = 1  total = table{n}[a.x] }}\n", 1000 + n)
    };
    let scopes: String = (0..40).map(scope).collect();
    let folder = Folder::new();
    translate(&folder, &format!("input a(x: i64)\nactor c {{ state {{ total: i64 }} on each a {{ {scopes} }} }}"), &[]);
    strict(&folder, "gcc", "-O1 -Wstack-usage=17000 -c program.c").run().success();
}
