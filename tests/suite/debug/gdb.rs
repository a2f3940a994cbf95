//! Sessions in stock gdb, as a user would type them.

use super::{risk, risk_with_host};
use crate::support::{Folder, LEVELS};

const START: &str = "$ gdb -q --args ./risk trades.csv --out summary=summary.csv";

#[test]
fn breakpoints_go_by_line_handler_leaf_and_function() {
    risk("-O0").console(&format!(
        "{START}
        (gdb) tbreak risk.l1:61
        Temporary breakpoint 1 at [..]: file risk.l1, line 61.
        (gdb) tbreak book.Fill
        Temporary breakpoint 2 at [..]: file risk.l1, line 30.
        (gdb) tbreak feed
        Temporary breakpoint 3 at [..]: file risk.l1, line 51.
        (gdb) tbreak directed
        Temporary breakpoint 4 at [..]: directed. (2 locations)
        (gdb) tbreak risk.l1:59
        Temporary breakpoint 5 at [..]: file risk.l1, line 59.
        (gdb) run
        Temporary breakpoint 3, feed () at risk.l1:51
        51 let qty = directed(trade.side, trade.qty)
        (gdb) continue
        Temporary breakpoint 4[..], directed (side=Side::Buy, qty=10) at risk.l1:11
        11 let size = abs(qty)
        (gdb) continue
        Temporary breakpoint 2, book.Fill (side=Side::Buy, qty=10, price=1.5) at risk.l1:30
        30 position += qty
        (gdb) continue
        Temporary breakpoint 5, watch () at risk.l1:59
        59 read(book.totals.position)
        (gdb) continue
        Temporary breakpoint 1, watch () at risk.l1:61
        61 emit(breach(step(), position))"
    ));
}

#[test]
fn conditions_see_parameters_enums_other_actors_and_the_step_count() {
    risk("-O0").console(&format!(
        "{START}
        (gdb) break book.Fill if side == Side.Sell && qty < 0
        Breakpoint 1 at [..]
        (gdb) break audit.Note if book.position > limit
        Breakpoint 2 at [..]
        (gdb) break feed if step_counter == 3
        Breakpoint 3 at [..]
        (gdb) run
        Breakpoint 1, book.Fill (side=Side::Sell, qty=-4, price=2.25) at risk.l1:30
        ...
        (gdb) continue
        Breakpoint 2, audit.Note (long=true) at risk.l1:43
        ...
        (gdb) print step_counter
        $1 = 2
        (gdb) continue
        Breakpoint 3, feed () at risk.l1:51
        ...
        (gdb) print trade.qty
        $2 = 9223372036854775807"
    ));
}

#[test]
fn next_walks_the_statements_and_then_the_stages() {
    risk("-O0").console(&format!(
        "{START}
        (gdb) break feed
        ...
        (gdb) run
        ...
        (gdb) next
        52 forward(book, Fill(trade.side, qty, trade.price))
        (gdb) next
        53 }}
        (gdb) next
        risk_main_run () at risk.l1:74
        74 -> book
        (gdb) next
        75 -> watch
        (gdb) step
        watch () at risk.l1:59
        59 read(book.totals.position)
        (gdb) next
        60 if abs(position) > limit {{
        (gdb) next
        63 forward(audit, Note(position > 0))
        (gdb) next
        64 }}
        (gdb) next
        risk_main_run () at risk.l1:76
        76 -> audit
        (gdb) next
        80 core main {{"
    ));
}

#[test]
fn step_enters_handlers_and_functions_and_finish_leaves_them() {
    risk("-O0").console(&format!(
        "{START}
        (gdb) break risk.l1:74
        ...
        (gdb) run
        ...
        (gdb) step
        book.Fill (side=Side::Buy, qty=10, price=1.5) at risk.l1:30
        30 position += qty
        (gdb) next
        31 cash -= cost(qty, price)
        (gdb) step
        cost (qty=10, price=1.5) at risk.l1:16
        16 let gross = price * qty as f64
        (gdb) next
        17 return gross + (directed(Side.Buy, qty) * FEE) as f64
        (gdb) step
        directed (side=Side::Buy, qty=10) at risk.l1:11
        11 let size = abs(qty)
        (gdb) backtrace
        #0 directed (side=Side::Buy, qty=10) at risk.l1:11
        #1 cost (qty=10, price=1.5) at risk.l1:17
        #2 book.Fill (side=Side::Buy, qty=10, price=1.5) at risk.l1:31
        #3 risk_main_run () at risk.l1:74
        ...
        #[..] in main ()
        (gdb) finish
        cost (qty=10, price=1.5) at risk.l1:17
        17 return gross + (directed(Side.Buy, qty) * FEE) as f64
        (gdb) finish
        book.Fill (side=Side::Buy, qty=10, price=1.5) at risk.l1:31
        31 cash -= cost(qty, price)
        (gdb) next 4
        35 marks[side as u8][i] = qty
        (gdb) next
        33 for i in 0..3 {{
        (gdb) finish
        risk_main_run () at risk.l1:75
        75 -> watch"
    ));
}

#[test]
fn every_kind_of_name_prints() {
    risk("-O0").console(&format!(
        "{START}
        (gdb) break risk.l1:35 if step_counter == 1 && i == 2
        ...
        (gdb) run
        ...
        (gdb) info args
        side = Side::Sell
        qty = -4
        price = 2.25
        (gdb) info locals
        qty = 67
        i = 2
        position = 6
        cash = -34
        last = Side::Sell
        marks = [[65, 66, 67], [65, 66, 0]]
        book = book_state {{position: 6, cash: -34, last: Side::Sell, marks: [[65, 66, 67], [65, 66, 0]]}}
        WEIGHTS = [65, 66, 67]
        step_counter = 1
        (gdb) print qty as f64 * price
        $1 = 150.75
        (gdb) print marks[1][0] + WEIGHTS[1] + FEE + limit
        $2 = 1133
        (gdb) print trade
        $3 = trade_record {{side: Side::Sell, price: 2.25, qty: 4}}
        (gdb) print audit
        $4 = audit_state {{seen: 1, is_long: true}}
        (gdb) advance 37
        ...
        (gdb) print qty
        $5 = -4
        (gdb) print i
        No symbol 'i' in current context
        (gdb) tbreak 60
        ...
        (gdb) continue
        ...
        (gdb) print position
        $6 = 6
        (gdb) up
        #1 risk_main_run () at risk.l1:75
        ...
        (gdb) print audit.seen + trade.price
        $7 = 3.25"
    ));
}

#[test]
fn set_var_changes_what_the_program_computes() {
    let folder = risk("-O0");
    folder.write("trades.csv", "side,price,qty\nBuy,2,10\n");
    folder.console(&format!(
        "{START}
        (gdb) break risk.l1:52
        ...
        (gdb) break book.Fill
        ...
        (gdb) run
        ...
        (gdb) set var qty = 20
        (gdb) set var limit = 100
        (gdb) continue
        Breakpoint 2, book.Fill (side=Side::Buy, qty=20, price=2) at risk.l1:30
        ...
        (gdb) set var price = 0.5
        (gdb) set var position = 500
        (gdb) continue
        step,position
        0,520
        [Inferior 1 (process [..]) exited normally]
        $ cat summary.csv
        cash
        -50[..]"
    ));
}

#[test]
fn a_watchpoint_on_a_field_outlives_its_handler() {
    risk("-O0").console(&format!(
        "{START}
        (gdb) tbreak book.Fill
        ...
        (gdb) run
        ...
        (gdb) watch -l position
        Hardware watchpoint 2: -location position
        (gdb) continue
        Hardware watchpoint 2: -location position
        Old value = 0
        New value = 10
        book.Fill (side=Side::Buy, qty=10, price=1.5) at risk.l1:31
        31 cash -= cost(qty, price)
        (gdb) continue 2
        ...
        Old value = 6
        New value = 2006
        ...
        (gdb) continue
        Program received signal SIGTRAP, Trace/breakpoint trap.
        ..."
    ));
}

#[test]
fn an_executable_stops_at_its_fault_and_then_reports_it() {
    for level in LEVELS {
        risk(level).console(&format!(
            "{START}
            (gdb) run
            Program received signal SIGTRAP, Trace/breakpoint trap.
            [..] in l1_on_fault ()
            (gdb) backtrace
            #0 [..] in l1_on_fault ()
            #1 [..] in book.Fill (side=Side::Buy, qty=9223372036854775807, price=4) at risk.l1:30
            #2 risk_main[..] () at risk.l1:74
            ...
            #[..] in main ()
            (gdb) continue
            ...
            risk.l1:30:18: fault[overflow]: [..], at step 3
            ...
            [Inferior 1 (process [..]) exited with code 03]"
        ));
    }
}

#[test]
fn a_host_breaks_on_a_fault_from_any_folder() {
    for level in LEVELS {
        risk_with_host(level).console(
            "$ mkdir elsewhere; cd elsewhere
            $ gdb -q ../host
            (gdb) break l1_on_fault
            ...
            (gdb) run
            Breakpoint 1, [..] in l1_on_fault ()
            (gdb) backtrace
            #0 [..] in l1_on_fault ()
            #1 [..] in book.Fill (side=Side::Buy, qty=9223372036854775807, price=4) at risk.l1:30
            #2 risk_main[..] () at risk.l1:74
            #3 [..] in feed_all (state=[..]) at host.c:10
            #4 [..] in main () at host.c:17
            (gdb) up
            #1 [..]
            30 position += qty
            (gdb) frame 3
            ...
            (gdb) print state->fault.line
            $1 = 30
            (gdb) print book
            $2 = <optimized out>",
        );
    }
}

#[test]
fn breakpoints_and_frames_work_in_a_shared_library() {
    risk_with_host("-O0").console(
        "$ l1c build risk.l1 -O0 --emit shared -o librisk.so 2>/dev/null
        $ cc -g host.c -L. -lrisk -Wl,-rpath,'$ORIGIN' -o dynamic
        $ gdb -q -iex 'set breakpoint pending on' ./dynamic
        (gdb) break cost if qty > 100
        ...
        (gdb) run
        Breakpoint 1, cost (qty=2000, price=3) at risk.l1:16
        ...
        (gdb) print WEIGHTS
        $1 = [65, 66, 67]
        (gdb) backtrace -1
        #4 [..] in main () at host.c:17",
    );
}

#[test]
fn optimised_code_has_breakpoints_frames_and_arguments() {
    risk_with_host("-O2").console(
        "$ gdb -q ./host
        (gdb) break cost
        Breakpoint 1 at [..]
        (gdb) run
        Breakpoint 1[..], cost (qty=10, price=1.5) at risk.l1:16
        16 let gross = price * qty as f64
        (gdb) continue
        ...
        (gdb) backtrace
        #0 cost (qty=-4, price=2.25) at risk.l1:16
        #1 book.Fill (side=Side::Sell, qty=-4, price=2.25) at risk.l1:31
        #2 risk_main[..] () at risk.l1:74
        #3 [..] in feed_all (state=[..]) at host.c:10
        #4 [..] in main () at host.c:17
        (gdb) print book.position
        $1 = 6",
    );
}

#[test]
fn a_backtrace_goes_through_an_extern_function() {
    for level in LEVELS {
        let folder = Folder::new();
        folder.write("probe.c", "long probe(long x) {\n    return x + 1;\n}\n");
        folder.write(
            "calls.l1",
            "extern fn probe(x: i64) -> i64
            actor sum { state { total: i64 }  on Add(x: i64) {
                total += probe(x * 2) * x
            } }
            leaf feed { process { forward(sum, Add(step() as i64 + 5)) } }
            pipeline main { feed -> sum }
            core main { actors: [sum]  leaves: [feed]  pipelines: [main]  steps: 100 }",
        );
        folder.console(&format!(
            "$ cc -g -c probe.c && l1c build calls.l1 probe.o {level} -o calls
            $ gdb -q ./calls
            (gdb) break probe if x == 12
            ...
            (gdb) run
            ...
            (gdb) backtrace
            #0 probe (x=12) at probe.c:2
            #1 [..] in sum.Add (x=6) at calls.l1:3
            #2 calls_main[..] () at calls.l1:6
            ...
            #[..] in main ()
            (gdb) up
            ...
            (gdb) print total
            $1 = 55"
        ));
    }
}

#[test]
fn each_core_shows_its_own_params_and_step_count() {
    let folder = Folder::new();
    folder.write("rows.csv", "x\n1\n2\n3\n4\n");
    folder.write(
        "two.l1",
        "param least: u8 = 3
        input row(x: u8)  channel large(x: u8)  output out(x: u8)
        leaf pick { reads row  process { if row.x >= least { emit(large(row.x)) } } }
        leaf show { reads large  process {
            emit(out(large.x))
        } }
        pipeline first { row -> pick }  pipeline second { large -> show }
        core front { leaves: [pick]  pipelines: [first]  steps: per row }
        core back { leaves: [show]  pipelines: [second]  steps: per large }",
    );
    folder.console(
        "$ l1c build two.l1 -O0 -o two
        $ gdb -q --args ./two rows.csv
        (gdb) break show if large.x == 4
        ...
        (gdb) run
        ...
        (gdb) backtrace 2
        #0 show () at two.l1:5
        #1 two_back_run () at two.l1:7
        ...
        (gdb) print least * 10 + step_counter
        $1 = 31",
    );
}

#[test]
fn scopes_too_deep_for_a_debugger_still_have_their_lines() {
    let lets: String = (1..3000).map(|n| format!("let v{n} = v{} + 1\n", n - 1)).collect();
    let folder = Folder::new();
    let source = format!(
        "leaf deep {{ process {{ let v0 = step()\n{lets}emit(v2999) }} }}
        leaf idle {{ process {{ emit(0) }} }}
        pipeline main {{ deep -> idle }}
        core main {{ leaves: [deep, idle]  pipelines: [main]  steps: 1 }}"
    );
    _ = folder.build(&source, &["-O0"]);
    folder.console(
        "$ gdb -q ./program
        (gdb) break program.l1:3000
        ...
        (gdb) run
        Breakpoint 1, deep () at program.l1:3000
        3000 let v2999 = v2998 + 1
        (gdb) print v400
        $1 = 400",
    );
}

#[test]
fn a_breakpoint_stops_in_every_step_of_an_unrolled_loop() {
    let folder = Folder::new();
    folder.copy("xtask/kernels/tuned/small/ledger.l1");
    folder.console(
        "$ l1c build ledger.l1 --no-vectorise -o ledger; seq -f %g,2 23 > entries.csv
        $ gdb -q --args ./ledger entries.csv --out statement=/dev/null
        (gdb) break ledger.Purchase if qty == 2
        ...
        (gdb) break 8
        ...
        (gdb) ignore 1 100
        ...
        (gdb) ignore 2 100
        ...
        (gdb) run
        ...
        (gdb) info breakpoints
        ...
        breakpoint already hit 23 times
        ...
        breakpoint already hit 23 times
        ...",
    );
}
