//! What lies beyond the short fields of AArch64's and RISC-V's instructions, and NEON, against this machine's results.

use crate::support::{Folder, OTHER_TARGETS, Outcome};

/// Runs a program on every target, and gives what they all do.
fn agree(source: &str, options: &[&str], input: &str) -> Outcome {
    let folder = Folder::new();
    let expected = folder.build(source, options).input(input).run();
    for cross in OTHER_TARGETS {
        _ = folder.build(source, &[options, &["--target", cross.triple]].concat());
        let found = folder.emulated(cross, "program").input(input).run();
        let outcomes = [&found, &expected].map(|it| (it.status, &it.stdout, &it.stderr));
        assert_eq!(outcomes[0], outcomes[1], "{} {options:?}", cross.triple);
    }
    expected
}

#[test]
fn branches_and_faults_cross_more_than_a_megabyte_of_code() {
    let sums = "n += x + x + x + x + x + x + x + x\n".repeat(3200);
    let source = format!(
        "input row(x: i64)  output out(n: i64)
        actor a {{ state {{ n: i64 }}  on each row {{ let x = row.x  if x & 1 == 0 {{\n{sums} }}  emit(out(n)) }} }}"
    );
    let outcome = agree(&source, &["-O0", "--strip"], "2\n3\n4611686018427387904\n").exits(3);
    assert_eq!(outcome.says("program.l1:3:8: fault[overflow]").stdout, "n\n51200\n51200\n");
}

#[test]
fn states_frames_and_constants_are_larger_than_any_offset() {
    let source = "
        fn squares() -> [u32; 20000] { let all: [u32; 20000] = [0; 20000]  for i in 0..20000 { all[i] = (i * i) as u32 }  return all }
        const SQUARES = squares()
        input row(at: u32)  output out(near: u64, far: u64, last: u8, half: f32, local: u32, square: u32)
        actor a {
            state { odd: [u8; 4099]  cells: [u64; 2_200_001]  last: u8 = 250  half: f32 = 1 }
            on each row {
                let local = [row.at; 9000]
                local[row.at % 9000] = 7
                cells[row.at] += 0x1234_5678_9abc_def1
                odd[row.at % 4099] += 1
                half /= 2.0
                last += odd[4098] + 2
                let square = SQUARES[19999] - SQUARES[row.at % 20000]
                emit(out(cells[1], cells[2_200_000], last, half, local[8999] + local[row.at % 8999], square))
            }
        }";
    for options in [&["-O0"][..], &["-O2"], &["-O2", "--recoverable"]] {
        let outcome = agree(source, options, "1\n2200000\n8999\n").exits(3).says("fault[overflow]");
        assert!(outcome.stdout.ends_with("\n1311768467463790321,1311768467463790321,254,0.25,4400000,399960001\n"));
    }
}

#[test]
fn both_vectorisers_use_neon() {
    let across =
        "state { a: f32  b: f32 }  on each row { emit(out(row.x * 0.5 + a * 0.25 + b / 3.0))  b = a  a = row.x }";
    let within = "state { means: [f32; 24] }
        on each row { for k in 0..24 { means[k] += (row.x - means[k]) * (1.0 / (k + 2) as f32) }  emit(out(means[21])) }";
    let rows: String = (0..2500).map(|n| format!("{}\n", n * n % 1009)).collect();
    for (actor, remark) in [(across, "steps are vectorised, 4 at a time"), (within, "work within a step is vectorised")]
    {
        let (folder, source) = (Folder::new(), format!("input row(x: f32)  output out(y: f32)  actor a {{ {actor} }}"));
        folder.write("p.l1", &source);
        let arguments = ["build", "p.l1", "--target", "aarch64-linux-gnu", "--remarks", "--emit", "asm", "-o", "-"];
        assert!(folder.l1c(&arguments).run().success().says(remark).stdout.contains(".4s"));
        assert_eq!(agree(&source, &["-O2"], &rows).success().stdout.lines().count(), 2501);
    }
}

#[test]
fn two_lanes_read_narrow_fields_of_a_long_record() {
    let source = "input row(x: u32, rest: [u32; 16])  output out(all: [u32; 16])
        actor a { on each row { let all = row.rest  all[0] = row.x *| 3  for k in 0..4 { emit(out(all)) } } }";
    let row = |n: u32| Vec::from_iter((n..n + 17).map(|cell| cell.to_string())).join(",") + "\n";
    let printed = agree(source, &["-O2"], &String::from_iter((0..300).map(row))).success().stdout;
    assert!(printed.ends_with("\n897,301,302,303,304,305,306,307,308,309,310,311,312,313,314,315\n"), "{printed}");
}
