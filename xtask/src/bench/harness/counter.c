/* A plug-in for qemu 7 and 8 that counts instructions. Debian has no header for these functions. */
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>

#include "counter.h"

typedef struct Block {
    struct Block *next;
    uint64_t runs;
    size_t length;
    uint64_t addresses[];
} Block;

void qemu_plugin_register_vcpu_tb_trans_cb(uint64_t id, void (*translated)(uint64_t id, void *block));
void qemu_plugin_register_vcpu_tb_exec_cb(void *block, void (*runs)(unsigned cpu, void *own), int flags, void *own);
void qemu_plugin_register_vcpu_syscall_cb(uint64_t id, void (*called)(uint64_t id, unsigned cpu, int64_t number));
size_t qemu_plugin_tb_n_insns(const void *block);
void *qemu_plugin_tb_get_insn(const void *block, size_t index);
uint64_t qemu_plugin_insn_vaddr(const void *instruction);

const int qemu_plugin_version = 1;

static Block *blocks;
static int64_t mode = STOP;

static void print(const Block *block, uint64_t runs)
{
    for (size_t i = 0; i < block->length; i++) printf("%" PRIx64 " %" PRIu64 "\n", block->addresses[i], runs);
}

static void on_run(unsigned cpu, void *block)
{
    if (mode == COUNT) ((Block *)block)->runs++;
    if (mode == TRACE) print(block, 1);
}

static void on_translation(uint64_t id, void *translated)
{
    size_t length = qemu_plugin_tb_n_insns(translated);
    Block *block = malloc(sizeof *block + length * sizeof *block->addresses);
    *block = (Block){blocks, 0, length};
    for (size_t i = 0; i < length; i++) block->addresses[i] = qemu_plugin_insn_vaddr(qemu_plugin_tb_get_insn(translated, i));
    blocks = block;
    qemu_plugin_register_vcpu_tb_exec_cb(translated, on_run, 0, block);
}

static void on_system_call(uint64_t id, unsigned cpu, int64_t number)
{
    if (number >= COUNT && number <= STOP) mode = number;
    if (number != STOP) return;
    for (Block *block = blocks; block; block->runs = 0, block = block->next)
        if (block->runs) print(block, block->runs);
    putchar('\n');
    fflush(stdout);
}

int qemu_plugin_install(uint64_t id, const void *info, int argc, char **argv)
{
    qemu_plugin_register_vcpu_tb_trans_cb(id, on_translation);
    qemu_plugin_register_vcpu_syscall_cb(id, on_system_call);
    return 0;
}
