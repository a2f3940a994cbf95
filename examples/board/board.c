/* Arm's MPS2 board with a Cortex-M4, from reset on, and without a C library. */
#include <stddef.h>
#include <stdint.h>

#include "board.h"

#define REGISTER(address) (*(volatile uint32_t *)(address))
#define UART_DATA REGISTER(0x40004000)
#define UART_STATE REGISTER(0x40004004)
#define UART_CONTROL REGISTER(0x40004008)
#define UART_DIVIDER REGISTER(0x40004010)
#define SYSTICK_CONTROL REGISTER(0xE000E010)
#define SYSTICK_RELOAD REGISTER(0xE000E014)
#define RESET_CONTROL REGISTER(0xE000ED0C)
#define COPROCESSOR_ACCESS REGISTER(0xE000ED88)

enum { CLOCK_HZ = 25000000, TICKS_A_SECOND = 1000, BAUD = 115200 };

/* From board.ld. */
extern char data_in_flash[], data_start[], data_end[], bss_start[], bss_end[], stack_top[];

/* All that the emitted C may need of a library, unless it takes square roots without a unit for floats. */
void *memcpy(void *restrict to, const void *restrict from, size_t size) {
    for (size_t i = 0; i < size; i++) ((char *)to)[i] = ((const char *)from)[i];
    return to;
}

void *memset(void *to, int byte, size_t size) {
    for (size_t i = 0; i < size; i++) ((char *)to)[i] = (char)byte;
    return to;
}

void board_put(char c) {
    while (UART_STATE & 1) {}
    UART_DATA = (uint8_t)c;
}

/* Asks for a reset, which ends an emulator that was started with -no-reboot. */
static void stop(void) {
    RESET_CONTROL = 0x05FA0004;
    for (;;) {}
}

static void on_tick(void) {
    if (!control_tick()) stop();
}

void on_reset(void) {
    memcpy(data_start, data_in_flash, (uintptr_t)data_end - (uintptr_t)data_start);
    memset(bss_start, 0, (uintptr_t)bss_end - (uintptr_t)bss_start);
    COPROCESSOR_ACCESS |= 0xFu << 20; /* The unit for floats. */
    __asm__ volatile("dsb; isb");
    UART_DIVIDER = CLOCK_HZ / BAUD;
    UART_CONTROL = 1;
    control_start();
    SYSTICK_RELOAD = CLOCK_HZ / TICKS_A_SECOND - 1;
    SYSTICK_CONTROL = 7; /* On, with its interrupt, from the processor's clock. */
    for (;;) __asm__ volatile("wfi");
}

__attribute__((section(".vectors"), used)) static const struct {
    char *stack;
    void (*reset)(void), (*nmi)(void), (*hard_fault)(void), (*unused[11])(void), (*systick)(void);
} vectors = {stack_top, on_reset, stop, stop, {0}, on_tick};
