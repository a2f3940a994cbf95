//! Code that must stay tight, from small pieces of canonical L0, and the listings that show it.

use l1c::target::OptLevel;
use l1c::{codegen, l0};

use crate::support::{Folder, files_under, project};

#[test]
fn selected_instructions() {
    for path in files_under(&project("tests/suite/backend/cases"), "l0") {
        let unit = l0::text::parse(&std::fs::read_to_string(&path).unwrap()).unwrap();
        let code = codegen::compile(&unit, OptLevel::O2, true).unwrap();
        insta::assert_snapshot!(path.file_stem().unwrap().to_str().unwrap(), codegen::listing(&unit, &code, None));
    }
}

#[test]
fn selected_instructions_of_the_other_targets() {
    for (case, cpu) in ["scalar", "frames"].into_iter().flat_map(|case| [(case, "armv8-a"), (case, "rv64gc")]) {
        let text = std::fs::read_to_string(project(format!("tests/suite/backend/cases/{case}.l0"))).unwrap();
        let unit = l0::text::parse(&text.replace("x86-64-v2", cpu).replace("x86-64-v3", cpu)).unwrap();
        let code = codegen::compile(&unit, OptLevel::O2, true).unwrap();
        insta::assert_snapshot!(format!("{case}_{cpu}"), codegen::listing(&unit, &code, None));
    }
}

#[test]
fn an_operation_that_is_not_canonical_is_a_defect_that_names_it() {
    let text = "=== Blocks: run, x86-64-v2 ===\nentry(r0):\n  r1 = div r0, r0\n  return r1\n";
    let defect = codegen::compile(&l0::text::parse(text).unwrap(), OptLevel::O2, true).unwrap_err();
    assert_eq!(defect.to_string(), "in Run: no instructions of x86-64-v2 were found for Binary(Div) of type u64");
}

#[test]
fn the_hex_dump_and_the_listing_show_the_same_code_under_its_source() {
    let folder = Folder::new();
    folder.copy("examples/product.l1");
    let dump = folder.l1c(&["product.l1", "--dump-ir"]).run().success().stdout;
    let headings: Vec<&str> = dump.lines().filter(|line| line.starts_with("; === main.")).collect();
    let (hex, listing) = headings.split_at(headings.len() / 2);
    assert_eq!(hex, listing);
    let size = |heading: &&str| heading.split(' ').nth(3).unwrap().parse::<usize>().unwrap();
    let total = hex.iter().map(size).sum::<usize>();
    assert!(dump.contains(&format!("\n{total} bytes of x86-64 machine code.")), "{dump}");
    assert!(dump.lines().any(|line| line.starts_with("; line ") && line.contains("price * qty")), "{dump}");
}
