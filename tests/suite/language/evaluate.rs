//! The evaluator of L1, on its own and against compiled code.

use l1c::l1::evaluate::{Cause, Evaluator, Sent, World};
use l1c::l1::{ActorId, Value};
use l1c::scalar::Fault;

use super::*;
use crate::support::{Folder, LEVELS};

#[test]
fn it_runs_a_handler_on_the_state() {
    let program = whole(
        "input row(x: u8)  output out(sum: u8, step: u64)  param gain: u8 = 2
        actor a { state { sums: [u8; 2] = [1, 5] }  on each row { sums[1] += row.x * gain  emit(out(step: step(), sum: sums[1])) } }",
    )
    .accepted();
    let (mut evaluator, handler) = (Evaluator::new(World::of(&program), 100), program[ActorId::new(0)].each[0].1);
    (evaluator.world.record, evaluator.world.step) = (vec![Value::Scalar(100)], 7);
    evaluator.routine(&program, handler, Vec::new()).unwrap();
    let [Sent::Record(_, fields)] = &evaluator.world.sent[..] else { panic!("{:?}", evaluator.world.sent) };
    assert_eq!(fields, &[Value::Scalar(205), Value::Scalar(7)]);
    assert_eq!(evaluator.routine(&program, handler, Vec::new()).unwrap_err().cause, Cause::Fault(Fault::Overflow));
}

#[test]
fn it_stops_when_its_operations_are_spent() {
    let program = items("fn f() { let n = 0  for i in 0..100 { n += i } }").accepted();
    let run = |operations| Evaluator::new(World::default(), operations).routine(&program, 0.into(), Vec::new());
    assert!(run(102).is_ok());
    assert_eq!(run(101).unwrap_err().cause, Cause::OutOfOperations);
}

/// The values are those of the manual's definition, worked out in Python.
#[test]
fn hash_is_the_function_that_the_manual_defines() {
    let cases = [
        ("0", 0x8B85_6898_CDB5_78AA),
        ("-1 as i8", 0x8B1F_575A_FFC0_7E82),
        ("\"abcdefghi\" as text(17)", 0x2EC6_5AAB_F8F9_C813),
        ("Key(true, none, [7, 8])", 0xEBE9_39F4_4EF3_701F),
    ];
    for (value, hash) in cases {
        let program =
            items(&format!("const A = hash({value})  struct Key {{ a: bool  b: u8?  c: [u16?; 2] }}")).accepted();
        assert_eq!(program.constants[0].value.bits(), hash, "{value}");
    }
}

#[test]
fn a_constant_equals_the_same_call_at_run_time() {
    let program = "param given: i64 = 3
        enum Id: i16 { Low = -5, High = 300 }
        struct Cell { n: i16 = 7  tag: text(9)?  id: Id
            mut fn add(k: i64) -> i64 { n = (n as i64 *| k) as| i16  return n as i64 } }
        fn mixed(seed: i64) -> u64 {
            let grid: [[Cell; 3]; 2]
            let before = grid
            for id in Id { grid[1][seed % 3].id = id }
            for row in grid { grid[0][2].add(grid[0][2].add(row[0].n as i64 * seed)) }
            grid[0][1].tag = match seed { 0..3 => none, 3 => \"three\", _ => \"more\" }
            let tag = grid[0][1].tag ?? \"\"
            return hash(grid) ^ hash(before == grid) ^ hash(tag as text(5)) ^ hash(-seed as time % 1ms)
        }
        const KNOWN = mixed(3)
        leaf work { process { emit(mixed(given) == KNOWN) } }
        core main { steps: 1 }";
    let folder = Folder::new();
    folder.write("case.l1", program);
    for level in LEVELS {
        let report = folder.l1c(&["run", "case.l1", level]).run().success().stdout;
        assert!(report.contains("output values: [true]"), "{report}");
    }
}
