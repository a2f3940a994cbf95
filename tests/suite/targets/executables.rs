//! Executables read, write, save and count the same on every target.

use crate::support::{Command, Cross, Folder, OTHER_TARGETS};

const LEDGER: &str = "\
input  entry(at: time, name: text(8), amount: i64, rate: f64, share: f32)
output total(at: time, name: text(8), amount: i64, sum: i64, rate: f64, share: f32)
actor ledger {
    state { sum: i64  last: text(8) }
    on each entry {
        sum += entry.amount
        last = entry.name
        emit(total(entry.at, last, entry.amount, sum, entry.rate, entry.share))
    }
}
";

const HEADER: &str = "at,name,amount,rate,share\n";

/// Numbers of every length that the vectors of the reader and the writer take, and some longer.
fn entries(count: usize) -> String {
    let mut rng = fastrand::Rng::with_seed(1);
    let mut digits = |most: usize| String::from_iter((0..rng.usize(1..=most)).map(|_| rng.digit(10)));
    let mut line = |number: usize| {
        let (sign, name) = (["", "-"][number % 2], ["plain", "\"a,b\"", "\"\"\"\""][number % 3]);
        let at = format!("20{:02}-0{}-1{}T0{3}:5{3}:3{3}Z", number % 100, 1 + number % 9, number % 10, number % 7);
        let [amount, whole, fraction, tenths] = [15, 10, 9, 5].map(&mut digits);
        format!("{at},{name},{sign}{amount},{sign}{whole}.{fraction},0.{tenths}\n")
    };
    (0..count).map(&mut line).collect()
}

/// Beside the `program` for this machine.
fn build(folder: &Folder, cross: Cross, options: &[&str]) -> impl Fn() -> Command {
    folder.l1c(&["build", "program.l1", "--target", cross.triple, "-o", "other"]).args(options).run().success();
    move || folder.emulated(cross, "other")
}

#[test]
fn cells_faults_and_saved_states_are_the_same() {
    let (folder, good) = (Folder::new(), HEADER.to_owned() + &entries(3000));
    let overflowing = format!("{good}{}", "2024-01-01,big,9223372036854775807,0,0\n".repeat(2));
    let expected = folder.build(LEDGER, &["--recoverable"]).input(&*overflowing).run().exits(3);
    assert!(expected.stdout.lines().count() > 3000);
    folder.program("program").args(["--save-state", "ours"]).input(&*good).run().success();
    let resumed = folder.program("program").args(["--load-state", "ours"]).input(&*good).run().success();

    for cross in OTHER_TARGETS {
        let other = build(&folder, cross, &["--recoverable"]);
        let faulted = other().input(&*overflowing).run().exits(3).says("program.l1:6:13: fault[overflow]");
        assert!(faulted.stdout == expected.stdout, "{cross:?}");
        other().args(["--save-state", "theirs"]).input(&*good).run().success();
        assert_eq!(folder.bytes("theirs"), folder.bytes("ours"));
        assert!(other().args(["--load-state", "ours"]).input(&*good).run().success().stdout == resumed.stdout);
    }
}

#[test]
fn a_profile_from_one_target_serves_the_others() {
    let (folder, input) = (Folder::new(), HEADER.to_owned() + &entries(10));
    folder.build(LEDGER, &["--instrument"]).input(&*input).run().success();
    let listing = || folder.l1c(&["profile", "program.l1"]).run().success().stdout;
    let expected = listing();
    for cross in OTHER_TARGETS {
        std::fs::remove_file(folder.join("default.l1prof")).unwrap();
        build(&folder, cross, &["--instrument"])().input(&*input).run().success();
        assert_eq!(listing(), expected);
        let _ = build(&folder, cross, &["--profile-use", "default.l1prof", "--deny", "warnings"]);
    }
}

#[test]
fn a_function_can_fault_after_it_has_chosen_its_result() {
    let source = "param p: u16 = 2
        input row(x: u16)
        output out(a: u16, b: u16)
        fn greater(x: u16) -> u16 {
            let a = x ^ x >> 1 ^ x >> 2 ^ x >> 3 ^ x >> 4 ^ x >> 5 ^ x >> 6 ^ x >> 7 ^ x >> 8 ^ x >> 9 ^ x >> 10
            return max(if a <= 65532 { a + 3 } else { a }, x * p)
        }
        actor pair {
            on each row { emit(out(greater(row.x), greater(row.x / 2))) }
            finally { emit(out(greater(1), greater(2))) }
        }";
    let folder = Folder::new();
    folder.write("program.l1", source);
    for cross in OTHER_TARGETS {
        let run = build(&folder, cross, &["-Os", "--verify-each"])().input("x\n8\n40000\n").run();
        assert_eq!(run.exits(3).says("fault[overflow]").stdout, "a,b\n18,10\n");
    }
}
