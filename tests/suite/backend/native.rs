//! Runs random programs on this processor or under qemu, and compares all of their memory.

use std::io::Write;

use l1c::l0::FunctionId;
use l1c::l0::text::Printer;
use l1c::target::{Cpu, OptLevel};
use l1c::{codegen, object};

use super::encodings::assert_spelled;
use super::program::{Program, from_bytes};
use crate::support::{Folder, OTHER_TARGETS};

const HOST: &str = "
#include <stdio.h>
static _Alignas(64) char state[1000000];
void random_main_run(void *state, void *io);
/* It leaves garbage above its result and in the registers that it may change, and needs an aligned stack. */
int mix(signed char a, double b, unsigned long c, float d, unsigned e) {
    int result = (a ^ c >> 1 ^ e >> 2) + (b < d);
#if __aarch64__
    __asm__ volatile(\"mov x1, -1; mov x15, -1; movi v16.2d, -1; mov v8.d[1], x1\" ::: \"x1\", \"x15\", \"v16\");
#elif __riscv
    __asm__ volatile(\"li a1, -1; li t6, -1; fmv.d.x ft0, a1\" ::: \"a1\", \"t6\", \"ft0\");
#else
    __asm__ volatile(\"movaps %%xmm0, -64(%%rbp); mov $-1, %%rdi; mov $-1, %%r11; pcmpeqd %%xmm8, %%xmm8\" ::: \"rdi\", \"r11\");
#endif
    return result;
}
int main(void) {
    size_t size = fread(state, 1, sizeof state, stdin);
    random_main_run(state, state);
    return fwrite(state, 1, size, stdout) != size;
}";

fn check(seed: u64, cpu: Cpu, level: OptLevel, program: &Program, verify: bool) {
    let case = format!("seed {seed}, {cpu:?}, {level:?}");
    let code = codegen::compile(&program.unit, level, verify).unwrap_or_else(|defect| panic!("{case}: {defect}"));
    let prefix = &"random".parse().unwrap();
    let options = object::Options { prefix, tables: &[], folder: "", debug: false, descriptor: None, about: &[] };
    let folder = Folder::new();
    folder.write("random.o", object::write(&program.unit, &code, &options).unwrap());
    folder.write("host.c", HOST);
    let host = match OTHER_TARGETS.into_iter().find(|cross| cross.architecture == code.architecture) {
        Some(cross) => {
            folder.cross_tool(cross, "gcc", &["host.c", "random.o", "-o", "host"]).run().success();
            folder.emulated(cross, "host")
        }
        None => {
            folder.tool("cc", &["host.c", "random.o", "-o", "host"]).run().success();
            folder.program("host")
        }
    };
    let memory = host.input(program.before.clone()).run().success().raw;
    assert_spelled(&program.unit, &code);

    let mut expected = program.after.clone();
    for slot in &program.slots {
        let (scalar, range) = (slot.ty.scalar, slot.offset..slot.offset + slot.ty.size() as usize);
        let [found, wanted] = [&memory, &expected].map(|bytes| {
            let lanes = from_bytes(scalar, &bytes[range.clone()]).into_iter();
            lanes
                .map(|lane| (!scalar.is_float() || !scalar.to_float(lane).is_nan()).then_some(lane))
                .collect::<Vec<_>>()
        });
        if found != wanted {
            let id = FunctionId::new(slot.function);
            let source = Printer::new(&program.unit.cores[0], &program.unit.interface).function(id).to_string();
            let lines = codegen::disassemble(&program.unit, &code, 0, id);
            let listing: String = lines.iter().map(|line| format!("{:4x} {}\n", line.offset, line.text)).collect();
            panic!("{source}{listing}{case}: the {} at {} is {found:x?}, not {wanted:x?}", slot.ty, slot.offset);
        }
        expected[range.clone()].copy_from_slice(&memory[range]);
    }
    assert_eq!(memory.iter().zip(&expected).position(|(found, wanted)| found != wanted), None, "{case}");
}

/// `L1_BACKEND_SEEDS` asks for a longer run.
fn agrees_with_evaluation(cpu: Cpu) {
    let is_able = match cpu {
        Cpu::V3 => is_x86_feature_detected!("avx2"),
        Cpu::V4 => is_x86_feature_detected!("avx512vl"),
        _ => true,
    };
    if !is_able {
        // The test harness captures `eprintln!`, and would hide this.
        let notice = format!("note: this processor cannot run {} code, so that level is not tested\n", cpu.name());
        return std::io::stderr().write_all(notice.as_bytes()).unwrap();
    }
    let seeds = std::env::var("L1_BACKEND_SEEDS").map_or(1, |count| count.parse().unwrap());
    for seed in 0..seeds {
        for (count, size) in [(600, 3), (15, 40), (1, 200)] {
            let program = Program::new(seed, cpu, count, size);
            // The allocation checker is too slow for the largest function.
            [OptLevel::O2, OptLevel::O0].into_iter().for_each(|level| check(seed, cpu, level, &program, count > 1));
        }
    }
}

#[test]
fn v2_code_agrees_with_evaluation() {
    agrees_with_evaluation(Cpu::V2);
}

#[test]
fn v3_code_agrees_with_evaluation() {
    agrees_with_evaluation(Cpu::V3);
}

#[test]
fn v4_code_agrees_with_evaluation() {
    agrees_with_evaluation(Cpu::V4);
}

#[test]
fn aarch64_code_agrees_with_evaluation() {
    agrees_with_evaluation(Cpu::Armv8);
}

#[test]
fn riscv_code_agrees_with_evaluation() {
    agrees_with_evaluation(Cpu::Rv64gc);
}
