//! What a debugger finds of optimised code at a fault.

use std::fmt::Write;

use crate::support::Folder;

/// An actor with that many sums, of which the middle one overflows first.
fn sums(count: usize) -> String {
    let (mut fields, mut body) = (String::new(), String::new());
    for n in 0..count {
        write!(fields, "f{n}: i64 = {n}  ").unwrap();
        writeln!(body, "f{n} += {}", if n == count / 2 { "big" } else { "small" }).unwrap();
    }
    format!(
        "input row(tag: u8, small: i64, big: i64)  output total(sum: i64)
        actor sums {{ state {{ {fields} }}  on Add(small: i64, big: i64) {{ {body} emit(total(f0)) }} }}
        leaf feed {{ reads row  process {{ forward(sums, Add(row.small, row.big)) }} }}
        pipeline main {{ feed -> sums }}
        core main {{ actors: [sums]  leaves: [feed]  pipelines: [main]  steps: per row }}"
    )
}

#[test]
fn a_fault_shows_the_record_and_the_fields_wherever_they_are() {
    // Few fields make an unrolled loop, and many are spilled. One row goes through the code for a single record.
    for (count, quiet_rows) in [(2, 0), (2, 5), (24, 0), (24, 5)] {
        let folder = Folder::new();
        drop(folder.build(&sums(count), &[]));
        let rows = format!("tag,small,big\n{}7,10,{}\n", "1,100,1000\n".repeat(quiet_rows), i64::MAX);
        folder.write("rows.csv", rows);
        let field = |n: usize| match n.cmp(&(count / 2)) {
            std::cmp::Ordering::Less => format!("f{n}: {}", n + 100 * quiet_rows + 10),
            std::cmp::Ordering::Equal => format!("f{n}: {}", n + 1000 * quiet_rows),
            std::cmp::Ordering::Greater => format!("f{n}: {}", n + 100 * quiet_rows),
        };
        let fields: Vec<String> = (0..count).map(field).collect();
        folder.console(&format!(
            "$ gdb -q -batch -ex run -ex up -ex 'print row' -ex 'print sums' --args ./program rows.csv | tail -2
            $1 = row_record {{tag: 7, small: 10, big: {}}}
            $2 = sums_state {{{}}}",
            i64::MAX,
            fields.join(", ")
        ));
    }
}

#[test]
fn a_fault_before_any_field_is_read_shows_the_record() {
    let source = "input row(x: i64)  output total(sum: i64)
        actor counter { state { n: u8 = 255 }  on Add(x: i64) { n += 1  emit(total(x)) } }
        leaf feed { reads row  process { forward(counter, Add(row.x)) } }
        pipeline main { feed -> counter }
        core main { actors: [counter]  leaves: [feed]  pipelines: [main]  steps: per row }";
    for level in ["-Os", "-O2"] {
        let folder = Folder::new();
        drop(folder.build(source, &[level]));
        folder.write("rows.csv", "x\n42\n");
        folder.console(
            "$ gdb -q -batch -ex run -ex up -ex 'print row.x' --args ./program rows.csv | tail -1
            $1 = 42",
        );
    }
}
