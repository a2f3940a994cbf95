//! Text is parsed and formatted on other threads, with the same bytes and messages.

use std::fmt::Write;

use super::Filter;

/// Runs it on a file and on a pipe, alone and with help, and gives what all of those print.
#[track_caller]
fn agreed(filter: &Filter, data: &str, options: &str) -> (String, String) {
    filter.0.write("data", data);
    let run = |line: String| {
        let outcome = filter.shell(&line);
        (outcome.stdout, outcome.stderr)
    };
    let alone = run(format!("./program {options} --threads 1 < data"));
    assert!(run(format!("./program {options} < data")) == alone);
    assert!(run(format!("cat data | ./program {options}")) == alone);
    alone
}

#[test]
fn csv_does_not_depend_on_threads() {
    let (filter, mut random) = (Filter::copying("a: i64, b: f64"), fastrand::Rng::with_seed(1));
    let (mut data, mut clean) = ("a,b,note\n".to_string(), "a,b\n".to_string());
    let (mut is_swapped, mut bad_lines, mut line) = (false, Vec::new(), 1);
    for a in 0..400_000 {
        // A note that is longer than a block, and whose lines would pass for rows.
        let note = if a % 100_000 == 99_999 { format!("\"{}\"", "\n7,7,".repeat(40_000)) } else { String::new() };
        match random.u32(..30_000) {
            0 => {
                is_swapped = !is_swapped;
                data += if is_swapped { "b,a,note\n" } else { "a,b,note\n" };
            }
            1 => {
                data += "1,x,\n";
                bad_lines.push(line + 1);
            }
            2 => data += "\n",
            _ => {
                let (first, second) = if is_swapped { (a % 97, a) } else { (a, a % 97) };
                writeln!(data, "{first},{second},{note}").unwrap();
                writeln!(clean, "{a},{}.0", a % 97).unwrap();
                line += note.matches('\n').count();
            }
        }
        line += 1;
    }
    let (output, messages) = agreed(&filter, &data, "--keep-going");
    assert!(output == clean);
    let told: Vec<usize> = messages.lines().filter_map(|message| message.split(':').nth(1)?.parse().ok()).collect();
    assert_eq!(told, bad_lines);
}

#[test]
fn json_does_not_depend_on_threads_and_a_fault_finds_its_line() {
    let data: String = (0..200_000).map(|line| format!("{{\"amount\":{}}}\n", i32::from(line != 180_000))).collect();
    let (output, messages) = agreed(&Filter::new(super::TOTAL), &data, "--input-format jsonl --output-format jsonl");
    assert!(output.lines().eq((1..=180_000).map(|step| format!("{{\"total\":{}}}", 100 * step))));
    assert!(messages.ends_with("the record is from line 180001 of <stdin>\n"), "{messages}");
}

#[test]
fn results_stay_prompt_once_other_threads_help() {
    let filter = Filter::copying("a: i64");
    let mut running = super::live::Running::start(&filter, &[]);
    running.send("1000000\n".repeat(300_000));
    (0..=300_000).for_each(|_| drop(running.line()));
    for record in ["1", "2"] {
        running.send(format!("{record}\n"));
        assert_eq!(running.line(), record);
    }
}
