//! Portable units.

use std::fs;

use super::{REPORT, folder};
use crate::support::{Folder, LEVELS, files_under, project};

#[test]
fn every_conformance_program_gives_the_same_object_through_a_unit() {
    let folder = Folder::new();
    let cases = files_under(&project("tests/conformance"), "l1");
    let programs = cases.iter().filter(|case| !case.ancestors().take(3).any(|folder| folder.ends_with("lib")));
    let accepted = programs.filter(|case| !fs::read_to_string(case).unwrap().contains("// error:"));
    for case in accepted {
        folder.l1c(&["build", "--emit", "unit", "-o", "case.l0"]).arg(case).run().success();
        for level in LEVELS {
            let object = |file| folder.l1c(&["build", level, "--emit", "obj", "-o", "-"]).arg(file).run().success().raw;
            assert!(object(case) == object(&folder.join("case.l0")), "{} {level}", case.display());
        }
    }
}

#[test]
fn a_unit_holds_no_option_and_builds_for_any_processor_without_its_source() {
    let folder = folder();
    let unit =
        |options: &[&str]| folder.l1c(&["build", "product.l1", "--emit=unit", "-o-"]).args(options).run().success();
    assert_eq!(unit(&[]).raw, unit(&["-O0", "--target-cpu=x86-64-v4", "--recoverable", "--instrument"]).raw);
    folder.write("moved.l0", unit(&[]).raw);
    fs::remove_file(folder.join("product.l1")).unwrap();
    for cpu in ["x86-64-v2", "x86-64-v3", "x86-64-v4"] {
        folder.l1c(&["build", "moved.l0", "--emit", "obj", "--header", "moved.h", "--target-cpu", cpu]).run().success();
    }
    assert!(folder.read("moved.h").contains("product_main_run"));
    assert_eq!(folder.l1c(&["moved.l0"]).run().success().stdout, REPORT);
    folder.l1c(&["build", "moved.l0", "--emit", "l1"]).run().exits(2).says("needs the source");
}

#[test]
fn a_damaged_unit_is_refused_with_the_cause() {
    let folder = folder();
    folder.l1c(&["build", "product.l1", "--emit", "unit"]).run().success();
    let unit = folder.read("product.l0");
    let cases = [
        (unit.replacen('3', "99", 1), "of version `99`"),
        (unit[..unit.len() / 2].to_owned(), "cannot use the unit `damaged.l0"),
        (unit.replacen("mul", "add", 1), "cannot use the unit `damaged.l0"),
        (String::new(), "cannot use the unit `damaged.l0"),
        (folder.read("product.l1"), "cannot use the unit `damaged.l0"),
    ];
    for (text, cause) in cases {
        folder.write("damaged.l0", text);
        folder.l1c(&["build", "damaged.l0"]).run().exits(1).says(cause);
    }
    assert!(!folder.join("damaged").exists());
}

#[test]
fn a_well_formed_unit_still_faces_the_verifier() {
    use l1c::l0::text::{read_unit, write_unit};
    let folder = folder();
    folder.l1c(&["build", "product.l1", "--emit", "unit"]).run().success();
    let (mut unit, provenance) = read_unit(&folder.read("product.l0")).unwrap();
    unit.cores[0].regions.iter_mut().find(|region| &*region.name == "ledger_state").unwrap().size = 8;
    folder.write("product.l0", write_unit(&unit, &provenance));
    folder.l1c(&["build", "product.l0"]).run().exits(1).says("cannot use the unit").says("ledger_state");
}

/// Every later release must build this file as it is.
#[test]
fn a_unit_of_version_1_still_builds() {
    let folder = Folder::new();
    folder.copy("tests/suite/cli/version1.l0");
    for level in LEVELS {
        let run = |rows| folder.l1c(&["version1.l0", level, "--", "--set", "scale=2"]).input(rows).run();
        let rows = "Buy,9.0,3\nSell,16.0,1\nBuy,4.0,2\n";
        assert_eq!(run(rows).success().stdout, "lot,root\n60,3.0\n-40,4.0\n120,2.0\n4,0.0\n");
        run("Buy,1.0,0\n").exits(3).says("version1.l1:23:9: fault[assert]");
    }
}

/// And this one.
#[test]
fn a_unit_of_version_2_still_builds() {
    let folder = Folder::new();
    folder.copy("tests/suite/cli/version2.l0");
    let outcome = folder.l1c(&["version2.l0"]).input("name,x\nab,12\ncd,\nef,-1\n").run().exits(3);
    assert_eq!(outcome.stdout, "name,x\nab,9\ncd,1\n");
    outcome
        .says("version2.l1:7:5: fault[assert]")
        .says("too low, at step 2\n  note: in check, called at version2.l1:16:29");
}
