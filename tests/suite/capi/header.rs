//! The header: what it says, that it compiles cleanly, and that a wrong one is caught.

use std::fs;

use l1c::header;
use l1c::interface::Prefix;
use l1c::scalar::Fault;

use super::{RISK, STRICT, cc, host, object};
use crate::l0::try_emit;
use crate::support::{Folder, files_under, project};

const DIALECTS: [[&str; 3]; 5] = [
    ["gcc", "-xc", "-std=c99"],
    ["gcc", "-xc", "-std=gnu2x"],
    ["g++", "-xc++", "-std=gnu++20"],
    ["clang-19", "-xc", "-std=c99"],
    ["clang-19", "-xc++", "-std=c++11"],
];

/// The header of a program, unless that is rejected.
fn header_of(prefix: &str, text: &str) -> Option<String> {
    let interface = try_emit("program.l1".as_ref(), text)?.interface;
    let prefix: Prefix = prefix.parse().unwrap();
    Some(header::write(&interface, &header::Options { prefix: &prefix, source_name: "program.l1", recoverable: true }))
}

#[track_caller]
fn compiles_everywhere(text: &str) {
    let folder = Folder::new();
    folder.write("header.h", text);
    folder.write("host", "#include <errno.h>\n#include <math.h>\n#include <stdio.h>\n#include \"header.h\"\n");
    for [compiler, language, standard] in DIALECTS {
        folder.tool(compiler, &[language, standard, "-fsyntax-only", "host"]).args(STRICT).run().success();
    }
}

#[test]
fn it_documents_the_whole_api() {
    let folder = Folder::new();
    object(&folder, "risk", RISK, &[]);
    insta::with_settings!({ omit_expression => true }, { insta::assert_snapshot!(folder.read("risk.h")) });
}

/// Their assertions also hold the compiler's layout to that of the C compilers.
#[test]
fn the_headers_of_all_conformance_cases_compile_together() {
    let cases = files_under(&project("tests/conformance"), "l1");
    let headers = cases
        .iter()
        .enumerate()
        .filter_map(|(number, case)| header_of(&format!("case{number}"), &fs::read_to_string(case).ok()?));
    let headers: Vec<String> = headers.collect();
    assert!(headers.len() > 100);
    compiles_everywhere(&headers.concat());
}

#[test]
fn comments_stay_comments() {
    let comments = [
        "ends early */ #error escaped /* and begins again",
        "**// a trigraph ??/",
        "a splice *\\",
        "/ and its other half \\",
        "controls \0 \x1b \x0c and reordering \u{202e} \u{2066}",
        "Grüße, 温度",
    ];
    let comment: String = comments.iter().map(|line| format!("// {line}\n")).collect();
    let source = format!(
        "{comment}enum Mode {{ On }}\n{comment}param gain: f32 = 1\n{comment}extern fn log2(x: f64) -> f64
        {comment}input row(\n{comment}x: f64)
        // one line that ends in a splice \\
        output out(y: f64)
        {comment}actor a {{ state {{\n{comment}n: u8 }} }}
        leaf l {{ reads row  process {{ emit(out(log2(row.x))) }} }}
        pipeline p {{ l -> a }}
        {comment}core main {{ actors: [a]  leaves: [l]  pipelines: [p]  steps: per row }}"
    );
    let header = header_of("p", &source).unwrap();
    assert_eq!(header.matches("Grüße, 温度").count(), 8);
    assert!(header.contains("ends early * / #error escaped / * and begins again"));
    compiles_everywhere(&header);
}

#[test]
fn names_give_way_to_those_of_c_and_of_the_header() {
    let source = "enum Side { buy, Buy }
        param class: u8 = 1
        input main_state(long: u8, long_: u16, errno: u8, unix: u8, uint8_t: u8, p_main_run: u8, min: u8, _Bool: u8)
        output main_run(NULL: u8, L1_DONE: u8, P_MAIN_MAIN_RUN_MAX: u8, __LINE__: u8)
        actor params { state { new: u8  params: [[u16; 3]; 1] } }
        actor fault { state { fault: bool } }
        actor l1_phase { state { x: u8 } }
        actor idle { on Nothing {} }
        leaf l { process { emit(main_run(class, 0, 0, 0)) } }
        pipeline p { l -> params -> fault -> l1_phase -> idle }
        core main { actors: [params, fault, l1_phase, idle]  leaves: [l]  pipelines: [p]  steps: per main_state }";
    let user = "
        int user(p_main_state *s, p_main_state_ *in, p_main_run_ *out) {
            return in->long__ + in->long_ + in->errno_ + in->unix_ + in->uint8_t_ + in->p_main_run__ + in->min
                + in->_Bool_ + out->NULL_ + out->L1_DONE_ + out->P_MAIN_MAIN_RUN_MAX_ + out->__LINE___
                + s->params.class_ + s->params_.new_ + s->params_.params[0][2] + s->fault_.fault + s->l1_phase.x
                + P_SIDE_BUY + P_SIDE_BUY_;
        }
        L1_ASSERT_LAYOUT(sizeof ((p_main_state_ *)0)->long_ == 2);
    ";
    compiles_everywhere(&(header_of("p", source).unwrap() + user + "\n"));
}

#[test]
fn private_types_of_the_standard_library_have_no_double_underscore() {
    let source = "import std.temporal  import std.window  struct Clock { n: u8 }  input row(x: u8)
        actor a { state { held: temporal.HeldFor  most: window.Max<u8, 20>  own: Clock }  on each row {} }";
    let header = header_of("p", source).unwrap();
    let mut words = header.split(|c: char| !c.is_alphanumeric() && c != '_');
    assert_eq!(words.find(|word| word.starts_with("p_") && word.contains("__")), None);
    compiles_everywhere(&(header + "L1_ASSERT_LAYOUT(sizeof(p_Clock) == 1);\n"));
}

#[test]
fn a_library_may_have_any_file_name() {
    for name in ["größe.l1", "a+b.l1"] {
        let folder = Folder::new();
        folder.write(name, "struct Point { x: u8 }");
        let source = format!(
            "import \"{name}\" as geo  struct Boxed<T> {{ inner: T }}  input row(x: u8)
            actor a {{ state {{ last: Boxed<geo.Point> }}  on each row {{ last.inner.x = row.x }} }}"
        );
        object(&folder, "program", &source, &[]);
        compiles_everywhere(&folder.read("program.h"));
    }
}

#[test]
fn the_prefix_comes_from_the_file_unless_it_is_given() {
    let folder = Folder::new();
    for (file, options, function) in [
        ("my-risk.v2.l1", &[][..], "my_risk_v2_main_run("),
        ("9lives.l1", &[], "l1_9lives_main_run("),
        ("größe.l1", &[], "gr__e_main_run("),
        ("_probe.l1", &[], "_probe_main_run("),
        ("温度.l1", &[], "___main_run("),
        ("risk.l1", &["--prefix", "desk"], "desk_main_run("),
    ] {
        folder.write(file, RISK);
        folder.l1c(&["build", file, "--emit", "header", "-o", "out.h"]).args(options).run().success();
        let (header, stem) = (folder.read("out.h"), function.trim_end_matches("_run("));
        assert!(header.contains(&format!("l1_status {function}{stem}_state *state, {stem}_io *io)")), "{file}");
        assert!(header.contains(&format!("#define {}_BREACH_MAX ", stem.to_uppercase())), "{file}");
    }
}

#[test]
fn faults_have_the_compilers_numbers_and_names() {
    let folder = Folder::new();
    folder.write("risk.h", header_of("risk", RISK).unwrap());
    let checks = Fault::ALL.map(|fault| {
        let (name, constant) = (fault.name(), format!("L1_FAULT_{}", fault.name().to_uppercase()));
        format!("CHECK({constant} == {} && !strcmp(l1_fault_name({constant}), \"{name}\"));\n", fault as u32)
    });
    let includes = "#include <string.h>\n#include \"check.h\"\n#include \"risk.h\"\n";
    let unknown = "return strcmp(l1_fault_name(99), \"unknown\");";
    folder.write("host.c", format!("{includes}int main(void) {{ {} {unknown} }}\n", checks.concat()));
    cc(&folder).args(["host.c", "-o", "host"]).run().success();
    folder.program("host").run().success();
}

#[test]
fn another_layout_does_not_compile() {
    let folder = Folder::new();
    folder.write("risk.h", header_of("risk", &format!("{RISK}param flag: u8 = 0\nparam gap: u32 = 0")).unwrap());
    folder.write("host.c", "#pragma pack(1)\n#include \"risk.h\"\n");
    cc(&folder).args(["-c", "host.c"]).run().exits(1).says("l1_layout_differs");
    cc(&folder).args(["-std=c11", "-c", "host.c"]).run().exits(1).says("the layout differs");
}

#[test]
fn a_stale_header_does_not_link() {
    let folder = Folder::new();
    object(&folder, "risk", RISK, &[]);
    cc(&folder).arg(project("tests/suite/capi/hosts/protocol.c")).args(["-c", "-o", "host.o"]).run().success();
    for (old, new) in [
        ("price: f64, qty: i64)", "qty: i64, price: f64)"),
        ("Buy, Sell", "Sell, Buy"),
        ("cash: f64 = 0", "cash: f64 = 0  fees: f64"),
        ("if abs(position) > limit {", "if abs(position) > limit { emit(breach(0, 0))"),
    ] {
        object(&folder, "risk", &RISK.replacen(old, new, 1), &[]);
        folder.tool("gcc", &["host.o", "risk.o"]).run().exits(1).says("risk_main_run_layout_");
    }
}

#[test]
fn a_header_outlives_edits_to_code_and_comments() {
    let folder = Folder::new();
    object(&folder, "risk", RISK, &[]);
    let header = folder.read("risk.h");
    object(
        &folder,
        "risk",
        &RISK.replace("One execution", "A fill").replace("abs(position) > limit", "limit < abs(position)"),
        &[],
    );
    folder.write("risk.h", header);
    host(&folder, "protocol", &["risk.o"]).run().success();
}

#[test]
fn a_state_from_another_program_is_refused() {
    let folder = Folder::new();
    object(&folder, "risk", RISK, &[]);
    object(&folder, "twin", &RISK.replace("> limit", ">= limit"), &[]);
    folder.write(
        "host.c",
        r#"#include "risk.h"
        #include "twin.h"
        int main(void) {
            union { risk_main_state risk; twin_main_state twin; } state;
            risk_trade trade = {RISK_SIDE_BUY, 1.0, 1};
            risk_main_results results;
            twin_main_init(&state.twin);
            return risk_main_step(&state.risk, &trade, &results) != L1_FAULT || state.risk.fault.kind != L1_FAULT_STATE;
        }
        "#,
    );
    cc(&folder).args(["host.c", "risk.o", "twin.o", "-o", "host"]).run().success();
    folder.program("host").run().success();
}

#[test]
fn an_instrumented_header_writes_a_profile_that_the_compiler_reads() {
    let folder = Folder::new();
    object(&folder, "risk", RISK, &["--instrument"]);
    compiles_everywhere(&folder.read("risk.h"));
    folder.write("risk.profile", host(&folder, "profile", &["risk.o"]).run().success().stdout);
    let listing = folder.l1c(&["profile", "risk.l1", "risk.profile"]).run().success().stdout;
    let count = |code: &str| listing.lines().find(|line| line.contains(code)).unwrap().split_whitespace().next();
    assert_eq!(count("position += qty"), Some("3"), "{listing}");
}
