//! Emission: the L0 that it gives, the ways in which messages travel, and the limit on memory.

mod order;
mod values;

use crate::support::{Folder, LEVELS};

/// A closed program in which the leaf `l` sends to `a`. Every message shows in the output, in the order handled.
fn sending(process: &str) -> String {
    format!(
        "actor a {{
            on Low(n: u64) {{ emit(n) }}
            on High(n: u64, is_big: bool) {{ emit(n + if is_big {{ 1000 }} else {{ 100 }}) }}
            on Tick {{ emit(99) }}
        }}
        leaf l {{ process {{ let odd = step() % 2 == 1  {process} }} }}
        pipeline main {{ l -> a }}
        core main {{ actors: [a]  leaves: [l]  pipelines: [main]  steps: 2 }}"
    )
}

fn l0(source: &str) -> String {
    let folder = Folder::new();
    folder.write("p.l1", source);
    folder.l1c(&["build", "p.l1", "--emit", "l0"]).run().success().stdout
}

#[derive(Debug, PartialEq)]
enum Way {
    /// With this many copies of handlers.
    Copies(usize),
    Queues,
}

/// `words` is what the report counts for each handler.
#[track_caller]
fn delivers(process: &str, way: Way, values: &[u64], words: [u64; 3]) {
    let (source, folder) = (sending(process), Folder::new());
    let l0 = l0(&source);
    let copies = Way::Copies(l0.matches("queue_push output").count());
    assert_eq!(if l0.contains("\ndrain") { Way::Queues } else { copies }, way, "{l0}");
    let [low, high, tick] = words;
    let ending = format!(
        "  a_low_queue[0] = {low}\n  a_high_queue[0] = {high}\n  a_tick_queue[0] = {tick}\n  \
         output values: {values:?}\n"
    );
    for level in LEVELS {
        let report = folder.build(&source, &[level]).run().success().stdout;
        assert!(report.ends_with(&ending), "{report}");
    }
}

#[test]
fn unconditional_sends_get_a_copy_each() {
    let process = "forward(a, High(1, odd))  forward(a, Tick)  forward(a, High(2, false))";
    delivers(process, Way::Copies(3), &[101, 99, 102, 1001, 99, 102], [0, 8, 2]);
}

#[test]
fn sends_that_exclude_each_other_share_a_copy() {
    delivers("if odd { forward(a, Low(1)) } else { forward(a, Low(2)) }", Way::Copies(1), &[2, 1], [2, 0, 0]);
    let process = "if odd { forward(a, Tick)  forward(a, Low(1)) } else { forward(a, Low(2)) }";
    delivers(process, Way::Copies(2), &[2, 99, 1], [2, 0, 1]);
}

#[test]
fn conditional_and_unconditional_sends_keep_their_order() {
    let process = "if !odd { forward(a, Low(1)) }  forward(a, Low(2))  if odd { return }  forward(a, Tick)";
    delivers(process, Way::Copies(3), &[1, 2, 99, 2], [3, 0, 1]);
}

#[test]
fn opposite_orders_go_through_queues() {
    let process = "if odd { forward(a, Tick)  forward(a, Low(1)) } else { forward(a, Low(2))  forward(a, Tick) }";
    delivers(process, Way::Queues, &[2, 99, 99, 1], [2, 0, 2]);
}

#[test]
fn a_short_loop_is_written_out() {
    let process = "for i: i8 in -2..2 {
        if odd && i == -1 { continue }
        forward(a, Low((i + 2) as u64))
        if !odd && i == 0 { break }
    }
    forward(a, Tick)";
    delivers(process, Way::Copies(5), &[0, 1, 2, 99, 0, 2, 3, 99], [6, 0, 2]);
}

#[test]
fn a_long_loop_goes_through_queues() {
    let process = "for i: u64 in 0..100 {
        if i % 50 == 7 { forward(a, High(i, odd)) }
        if i == 20 { forward(a, Tick) } else if i == 90 { forward(a, Low(i)) }
    }";
    delivers(process, Way::Queues, &[107, 99, 157, 90, 1007, 99, 1057, 90], [2, 8, 2]);
}

#[test]
fn messages_that_double_at_each_stage_do_not_double_the_code() {
    const STAGES: usize = 18;
    let twice = |to: usize| format!("forward(a{to}, M)  forward(a{to}, M)");
    let actors: String = (0..STAGES).map(|n| format!("actor a{n} {{ on M {{ {} }} }}\n", twice(n + 1))).collect();
    let names: Vec<String> = (0..=STAGES).map(|n| format!("a{n}")).collect();
    let source = format!(
        "{actors} actor a{STAGES} {{ state {{ count: u64 }}  on M {{ count += 1 }} }}
        leaf l {{ process {{ forward(a0, M) }} }}
        pipeline main {{ l -> {} }}
        core main {{ actors: [{}]  leaves: [l]  pipelines: [main]  steps: 1 }}",
        names.join(" -> "),
        names.join(", ")
    );
    assert!(l0(&source).lines().count() < 5000);
    let report = Folder::new().build(&source, &["-O0"]).run().success().stdout;
    assert!(report.contains(&format!("a{STAGES}_state[0] = {}\n", 1 << STAGES)), "{report}");
}

#[test]
fn the_forms_of_control_flow() {
    let source = "input row(x: i32, kind: Kind)  output out(y: i32)
        enum Kind { Plain, Marked }
        fn sign(x: i32) -> i32 { if x < 0 { return -1 } return 1 }
        actor grid {
            state { cells: [[i32; 2]; 3] = [[0, 5]; 3] }
            on Mark(x: i32) { for i in 0..3 { if x > 0 && x < 9 { cells[i][1] += sign(x) } }  emit(out(cells[2][1])) }
        }
        leaf l { reads row  process { if row.kind == Kind.Marked { forward(grid, Mark(row.x)) } } }
        pipeline main { l -> grid }
        core main { actors: [grid]  leaves: [l]  pipelines: [main]  steps: per row }";
    insta::with_settings!({ omit_expression => true }, { insta::assert_snapshot!(l0(source)) });
}

#[test]
fn repeated_lists_are_evaluated_once_and_fill_their_arrays() {
    let source = "const TABLE: [[[u16; 2]; 3]; 2] = [[[1, 2]; 3], [[3; 2], [4, 5], [6; 2]]]
        extern fn rand() -> i32
        actor a {
            state { first: u8 = 7  rows: [[[i64; 2]; 3]; 2] = [[[0, -1]; 3]; 2]  last: u8 }
            window w : (rows, last) readers(l)
        }
        leaf l { reads a.w  process {
            let pairs: [[i32; 2]; 50] = [[rand(), 8]; 50]
            assert(pairs[49][0] == pairs[0][0] && pairs[49][1] == 8 && a.w.last == 0)
            for i in 0..2 { for j in 0..3 { emit(TABLE[i][j][1] as i64 * a.w.rows[i][j][1] + a.w.rows[i][j][0]) } }
        } }
        pipeline main { a -> l }
        core main { actors: [a]  leaves: [l]  pipelines: [main]  steps: 1 }";
    for level in LEVELS {
        let report = Folder::new().build(source, &[level]).run().success().stdout;
        assert!(report.ends_with("output values: [-2, -2, -2, -3, -5, -6]\n"), "{report}");
    }
}

#[test]
fn every_kind_of_memory_counts_towards_the_limit() {
    const HALF: &str = "[u8; 1 << 29]";
    let check = |state: &str, process: &str, steps: &str| {
        let parameters: String = (0..200).map(|n| format!("p{n}: u8, ")).collect();
        let folder = Folder::new();
        folder.write(
            "p.l1",
            format!(
                "actor a {{ state {{ {state} }}  on Wide({parameters}) {{}} }}
                leaf l {{ process {{ emit(step())  {process} }} }}
                pipeline main {{ l -> a }}
                core main {{ actors: [a]  leaves: [l]  pipelines: [main]  steps: {steps} }}"
            ),
        );
        folder.l1c(&["check", "p.l1"]).run()
    };
    let local = format!("let big: {HALF} = [0; 1 << 29]");
    let flood = format!("for i in 0..1 << 20 {{ forward(a, Wide({})) }}", "0, ".repeat(200));
    for (outcome, cause) in [
        (check(&(0..9).map(|n| format!("x{n}: {HALF} ")).collect::<String>(), "", "1"), "the state of its actors"),
        (check("", "", "1 << 27"), "the values that it emits"),
        (check("", "", "0xFFFF_FFFF_FFFF_FFFF"), "the values that it emits"),
        (check("", &flood, "1"), "its queues"),
        (check("", &local.repeat(9).replace("]let", "] let"), "1"), "its local arrays"),
    ] {
        outcome.exits(1).says("error[limit]: the core `main` needs more than 1 GiB").says(cause);
    }
    // Scopes that do not overlap share their bytes.
    check("", &format!("if step() == 0 {{ {local} }} ").repeat(3), "1").success();
}

#[test]
fn a_record_may_have_more_scalars_than_the_stack_has_room_for() {
    let source = "input s(data: [u8; 9000])  output o(n: u8, data: [u8; 9000])
        actor a { state { before: [u8; 9000] }  on each s { emit(o(1, s.data))  emit(o(2, before))  before = s.data } }";
    let [first, second] = [251, 241].map(|period| (0..9000).map(|index| (index % period) as u8).collect::<Vec<_>>());
    let expected = [&[1], &first[..], &[2], &[0; 9000], &[1], &second, &[2], &first].concat();
    for level in LEVELS {
        let folder = Folder::new();
        let program = folder.build(source, &[level]).args(["--input-format", "raw", "--output-format", "raw"]);
        assert!(program.input([&first[..], &second].concat()).run().success().raw == expected, "{level}");
    }
}

#[test]
fn a_product_with_a_sparse_matrix_is_packed() {
    let source = "import std.matrix
        input s(dt: f64)  output o(x: f64)
        actor a {
            state { p: [[f64; 6]; 6] = [[1; 6]; 6] }
            fn is_long(dt: f64) -> bool { if dt > 1.0 { return true }  return false }
            on each s {
                let f: [[f64; 6]; 6] = matrix.identity()
                for i in 0..3 { f[i][i + 3] = s.dt }
                p = matrix.mul(matrix.mul(f, p), matrix.transpose(f))
                if is_long(s.dt) { emit(o(p[0][0])) }
            }
        }";
    let folder = Folder::new();
    folder.write("p.l1", source);
    let built = folder.l1c(&["build", "p.l1", "--remarks", "--emit", "obj"]).run().success();
    built.says("work within a step is vectorised");
}
