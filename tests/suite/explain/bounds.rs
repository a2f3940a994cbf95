//! The stated bounds, held against what programs really use.

use std::fs;

use l1c::interface::{Element, ExternId, Status, Stream};
use l1c::l0::Unit;
use l1c::l0::interpret::{Host, Io, Machine, write_scalar};
use l1c::scalar::{Bits, Scalar};

use crate::capi::shapes::{BUILDS, SHAPES, lines, samples};
use crate::capi::{RISK, host, object};
use crate::support::{Folder, files_under, project};

fn resources(folder: &Folder, source: &str, options: &[&str]) -> String {
    folder.write("p.l1", source);
    folder.l1c(&["check", "p.l1", "--resources"]).args(options).run().success().stdout
}

/// The figure in each row that has this name.
fn stated(report: &str, row: &str) -> Vec<u64> {
    let rows = report.lines().filter_map(|line| line.trim_start().strip_prefix(row)?.strip_prefix("  "));
    rows.map(|rest| rest.split_whitespace().next().unwrap().parse().unwrap()).collect()
}

#[test]
fn no_call_uses_more_stack_than_is_stated() {
    let folder = Folder::new();
    for shape in &SHAPES {
        for build in BUILDS.into_iter().chain([&["--recoverable"][..]]) {
            let bound = stated(&resources(&folder, &shape.source(), build), "stack")[0];
            object(&folder, "p", &shape.source(), build);
            // Bound at load time, a call into libc does not run the dynamic linker on this stack.
            let measured = host(&folder, "stack", &["p.o", "-Wl,-z,now"]).input(lines(&samples())).run().success();
            let used: u64 = measured.stdout.trim().parse().unwrap();
            let context = format!("{} with {build:?} used {used} bytes of {bound}", shape.name);
            assert!(used <= bound && bound <= 64 << 10, "{context}");
            // Optimised code has paths for other inputs and processors, so only this bound must be near.
            assert!(build != ["-O0"] || bound <= used + 256, "{context}");
        }
    }
}

struct AnyExtern;

impl Host for AnyExtern {
    fn call(&mut self, _: ExternId, _: &[Bits]) -> Option<Bits> {
        Some(0)
    }
}

/// Records of small numbers, which fault seldom and take both sides of most branches.
fn records(stream: &Stream) -> Vec<u8> {
    let mut bytes = vec![0; 24 * stream.size as usize];
    for (index, record) in bytes.chunks_mut(stream.size as usize).enumerate() {
        for (place, field) in stream.fields.iter().enumerate() {
            let number = (index * (2 * place + 5) % 11) as u64;
            let element = field.shape.element().unwrap();
            let bits = match element {
                Element::Enum(..) | Element::Scalar(Scalar::Bool) => number % 2,
                Element::Scalar(float) if float.is_float() => float.nearest(number as f64),
                _ => number,
            };
            write_scalar(&mut record[field.offset as usize..], element.scalar(), bits);
        }
    }
    bytes
}

/// For each core, the most operations that a step and `finally` ran.
fn operations_run(text: &str) -> Vec<[u64; 2]> {
    let Unit { interface, cores } = crate::l0::emit(text);
    let run = |(index, outside): (usize, &l1c::interface::Core)| {
        let input = outside.input().map_or(Vec::new(), |stream| records(&interface.streams[stream]));
        let (mut machine, mut io) =
            (Machine::new(&cores[index], &interface, index, AnyExtern), Io::new(outside, &input));
        machine.init().unwrap();
        if machine.run(&mut io).unwrap() == Status::Done {
            machine.finish(&mut io).unwrap();
        }
        machine.most_operations
    };
    interface.cores.iter().enumerate().map(run).collect()
}

fn operations_stated(text: &str) -> Vec<[u64; 2]> {
    let report = resources(&Folder::new(), text, &["-O0"]);
    stated(&report, "work a step").into_iter().zip(stated(&report, "work in finally")).map(Into::into).collect()
}

#[test]
fn no_step_runs_more_operations_than_are_stated() {
    let groups = ["control", "programs", "schedule", "seed", "streams"];
    let cases = groups.iter().flat_map(|group| files_under(&project("tests/conformance").join(group), "l1"));
    let mut steps_seen = 0;
    for case in cases {
        let text = fs::read_to_string(&case).unwrap();
        let (run, bounds) = (operations_run(&text), operations_stated(&text));
        assert_eq!(run.len(), bounds.len());
        for (run, bound) in run.iter().zip(&bounds) {
            assert!(run[0] <= bound[0] && run[1] <= bound[1], "{} ran {run:?} of {bound:?}", case.display());
            steps_seen += usize::from(run[0] > 0);
        }
    }
    assert!(steps_seen > 40);
}

#[test]
fn the_bound_on_operations_is_reached_by_the_longest_path() {
    let source = "actor a {
            state { table: [u64; 40] }
            on Add(n: u64) { if step() == 1 { for i in 0..40 { table[i] += n } } else { table[0] = 0 } }
        }
        leaf l { process { for n: u64 in 0..100 { forward(a, Add(n)) } } }
        leaf last { process { let zeros: [u8; 500] = [0; 500]  emit(zeros[step()]) } }
        pipeline main { l -> a }
        pipeline end { a -> last }
        core main { actors: [a]  leaves: [l, last]  pipelines: [main]  finally: [end]  steps: 3 }";
    let ([step, finally], [step_bound, finally_bound]) = (operations_run(source)[0], operations_stated(source)[0]);
    assert!(step > 100 * 40 * 5 && (step..step + step / 100).contains(&step_bound), "{step} of {step_bound}");
    assert!(finally > 500 && finally == finally_bound, "{finally} of {finally_bound}");
}

#[test]
fn the_report_gives_memory_and_traffic() {
    let report = resources(&Folder::new(), RISK, &[]);
    let tables: Vec<&str> = report.split("\n\n").collect();
    assert_eq!(stated(tables[1], "state"), [96]);
    insta::with_settings!({ omit_expression => true }, { insta::assert_snapshot!(tables[2..4].join("\n\n")) });
}

#[test]
fn a_call_of_the_standard_library_is_one_check_of_the_kind_that_its_caller_can_cause() {
    let source = "import std.table  input row(key: u64)  output out(number: u32)
        actor a { state { keys: table.Keys<u64, 4> }
            on each row { emit(out(keys.number(row.key))) } }";
    for level in ["-O0", "-Os", "-O2"] {
        let report = resources(&Folder::new(), source, &[level]);
        let last = report.lines().last().unwrap().split_whitespace();
        assert_eq!(Vec::from_iter(last.take(4)), ["3", "-", "1", "assert"], "{report}");
    }
}

#[test]
fn the_report_tells_proved_checks_from_remaining_ones() {
    let source = "input row(x: u8, n: i64)  output out(y: i64)
        const TABLE: [i64; 16] = [7; 16]
        leaf l { reads row  process {
            let small = row.x as i64 * 2 + 1
            let masked = TABLE[row.x & 15]
            let any = TABLE[row.x]
            emit(out(small *% masked *% any *% (100 / row.n)))
        } }
        pipeline p { row -> l }
        core main { leaves: [l]  pipelines: [p]  steps: per row }";
    let checks = |level| {
        let report = resources(&Folder::new(), source, &[level]);
        let lines = report[report.find("Run-time checks").unwrap()..].lines();
        lines.map(|line| line.split_whitespace().collect::<Vec<_>>().join(" ")).collect::<Vec<_>>()
    };
    assert_eq!(
        checks("-O2"),
        [
            "Run-time checks: 3 proved away, 2 remaining",
            "line proved away remaining source",
            "4 2 overflow - let small = row.x as i64 * 2 + 1",
            "5 1 index - let masked = TABLE[row.x & 15]",
            "6 - 1 index let any = TABLE[row.x]",
            "7 - 1 divide emit(out(small *% masked *% any *% (100 / row.n)))",
        ]
    );
    assert_eq!(checks("-O0")[0], "Run-time checks: 0 proved away, 5 remaining");
}
