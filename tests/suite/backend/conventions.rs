//! What AArch64 and RISC-V code owes to the C around it: arguments, unwinding, protected branches and the stack's bound.

use l1c::target::Architecture;

use super::border::{GAUGE, stated_stack};
use crate::capi::object;
use crate::support::{Cross, Folder, OTHER_TARGETS};

/// At `-Os`, functions stay functions.
const LEVELS: [&str; 3] = ["-O0", "-O2", "-Os"];

const CALLER: &str = "
    extern fn mix(a: i8, p: f32, b: u16, q: f64, c: u32, r: f32, d: i32, s: f64,
                  e: bool, t: f64, f: i64, u: f32, v: f64, w: f64) -> f64
    extern fn to_i8(x: i64) -> i8
    extern fn to_u16(x: i64) -> u16
    extern fn to_u32(x: i64) -> u32
    extern fn to_f32(x: i64) -> f32
    extern fn sum(count: i32, a: f64, b: f64, c: f64) -> f64
    input row(x: i64, y: f64)
    output out(mixed: f64, a: i64, b: i64, c: i64, d: f32, sum: f64)
    actor caller { on each row {
        let x = row.x
        let y = row.y
        let z = y as f32
        let mixed = mix(x as% i8, z, x as% u16, y * 2.0, x as% u32, z * 3.0, x as% i32, y * 4.0,
                        x < 0, y * 5.0, x, z * 6.0, y * 7.0, y * 8.0)
        emit(out(mixed, to_i8(x) as i64, to_u16(x) as i64, to_u32(x) as i64, to_f32(x), sum(3, y, y * 10.0, y * 100.0)))
    } }";

/// Optimised, these trust whatever the convention promises of the bits above an argument.
const CALLEES: &str = "
    #include <stdarg.h>
    double mix(signed char a, float p, unsigned short b, double q, unsigned c, float r, int d, double s,
               _Bool e, double t, long f, float u, double v, double w) {
        long integers = (long)a + 3L * b + 5 * (c == 0xFFFFFFFE) + 7L * d + 11L * e + f % 1000;
        return integers + p + q * 2 + r * 4 + s * 8 + t * 16 + u * 32 + v * 64 + w * 128;
    }
    signed char to_i8(long x) { return x; }
    unsigned short to_u16(long x) { return x; }
    unsigned to_u32(long x) { return x; }
    float to_f32(long x) { return x % 10; }
    double sum(int count, ...) {
        va_list terms;
        double sum = 0;
        va_start(terms, count);
        while (count--) sum += va_arg(terms, double);
        return sum;
    }";

#[test]
fn c_gets_every_kind_of_argument_and_gives_every_kind_of_result() {
    let expected = "mixed,a,b,c,d,sum\n197496.5,-2,65534,4294967294,-2.0,55.5\n3369.0,-128,128,128,4.0,111.0\n";
    for cross in OTHER_TARGETS {
        let folder = Folder::new();
        folder.write("callees.c", CALLEES);
        folder.cross_tool(cross, "gcc", &["-O2", "-c", "callees.c"]).run().success();
        for level in LEVELS {
            _ = folder.build(CALLER, &[level, "--target", cross.triple, "callees.o"]);
            let ran = folder.emulated(cross, "program").input("-2,0.5\n4294967424,1\n").run().success();
            assert_eq!(ran.stdout, expected, "{} {level}", cross.triple);
        }
    }
}

/// A program with that many sums, which faults if `a.x` is the greatest. `last` runs after them.
fn sums(count: usize, last: &str) -> String {
    let fields: String = (0..count).map(|n| format!("f{n}: i64  ")).collect();
    let body: String = (1..count).map(|n| format!("f{n} = f{n} *% 3 ^ f{}\n", n - 1)).collect();
    format!(
        "extern fn look()
        fn grown(n: i64, by: i64) -> i64 {{ return (n + by + 1) % 7 * (n % 5 + 2) + by % 3 * (n % 11) + n / 13 }}
        input a(x: i64, y: f64)  output b(z: f64)
        actor work {{ state {{ {fields} }}  on each a {{ f0 += a.x + 1  {body} {last} emit(b(f{} as f64)) }} }}",
        count - 1
    )
}

/// Frames of every kind: none, saved registers, spills, calls of C and of the program's own functions, and a large one.
fn programs() -> [String; 5] {
    let large = "let cells: [i64; 3000] = [f0; 3000]  cells[a.x & 1023] = 1  f1 += cells[f0 & 2047]";
    let calls = "f1 = grown(grown(grown(f0, 1), 2), grown(f1 & 7, 3))";
    [sums(2, ""), sums(60, ""), sums(30, "look()"), sums(2, calls), sums(2, large)]
}

/// Fails unless the unwinder that C++ and `backtrace` use always gets from generated code to `main`. With an argument,
/// it calls past a landing pad.
const UNWINDER: &str = r#"
#include <unwind.h>
#include "p.h"

int main(int count, char **arguments);
static int looks, arrivals;

static _Unwind_Reason_Code note(struct _Unwind_Context *frame, void *unused) {
    arrivals += _Unwind_GetRegionStart(frame) == (_Unwind_Ptr)main;
    return _URC_NO_REASON;
}

void look(void) { looks++, _Unwind_Backtrace(note, 0); }
void l1_on_fault(void) { look(); }

int main(int count, char **arguments) {
    void (*volatile init)(p_main_state *) = (void *)((char *)p_main_init + 4 * (count - 1));
    l1_status (*volatile run)(p_main_state *, p_main_io *) = p_main_run;
    static p_main_state state;
    p_a in[] = {{1}, {2}, {3}, {4}, {INT64_MAX}};
    p_b out[5];
    for (int first = 0; first < 5; first += 4) {
        p_main_io io = {{in + first, in + 5}, {out, out + 5}};
        init(&state);
        if (run(&state, &io) != L1_FAULT) return 1;
    }
    return looks < 2 || arrivals != looks;
}"#;

/// Makes `libp.so`. Debian's start files would take away its marks for protected branches.
fn library(folder: &Folder, cross: Cross, source: &str, level: &str) {
    object(folder, "p", source, &[level, "--target", cross.triple]);
    folder.cross_tool(cross, "gcc", &["-shared", "-nostartfiles", "p.o", "-o", "libp.so"]).run().success();
}

fn link(folder: &Folder, cross: Cross, host: &str) {
    folder.write("host.c", host);
    let arguments = ["-funwind-tables", "host.c", "libp.so", "-rdynamic", "-Wl,-rpath,.", "-o", "host"];
    folder.cross_tool(cross, "gcc", &arguments).run().success();
}

#[test]
fn faults_and_calls_unwind_to_the_host_on_a_processor_that_checks_returns_and_branches() {
    for cross in OTHER_TARGETS {
        let (folder, is_protected) = (Folder::new(), cross.architecture == Architecture::Aarch64);
        let host = || match is_protected {
            true => {
                folder.tool("qemu-aarch64", &["-cpu", "max,pauth-impdef=on", "-L", "/usr/aarch64-linux-gnu", "host"])
            }
            false => folder.emulated(cross, "host"),
        };
        for source in programs() {
            for level in LEVELS {
                library(&folder, cross, &source, level);
                link(&folder, cross, UNWINDER);
                assert_eq!(host().run().status, Some(0), "{} {level}\n{source}", cross.triple);
            }
        }
        if is_protected {
            host().arg("astray").run().says("Illegal instruction");
            folder.console("$ readelf --notes libp.so | grep -o 'AArch64 feature: .*'\nAArch64 feature: BTI, PAC");
        }
    }
}

#[test]
fn calls_keep_to_the_stated_stack() {
    for cross in OTHER_TARGETS {
        let folder = Folder::new();
        for source in programs().into_iter().filter(|source| source.matches("look()").count() == 1) {
            library(&folder, cross, &source, "-O2");
            link(&folder, cross, GAUGE);
            let stated = stated_stack(&folder, &["--target", cross.triple]);
            for (x, status) in [(1, 0), (i64::MAX, 2)] {
                let printed = folder.emulated(cross, "host").arg(x.to_string()).run().success().stdout;
                let numbers: Vec<u32> = printed.split(' ').take(2).map(|word| word.parse().unwrap()).collect();
                assert!(numbers[0] <= stated && numbers[1] == status, "{printed}, with {stated} stated\n{source}");
            }
        }
    }
}
