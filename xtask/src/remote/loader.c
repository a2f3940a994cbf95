/* Makes a server of machine code that the client sends, so that no program needs a link or an emulator of its own.
 *
 * The client chooses by sending the size of the state; each entry's offset; the number of cursors, and for each whether
 * it is an input and whether it has an `ended`; for each extern function whether its result is a float; and a length
 * and an image, as `fuzz/image.rs` lays it out.
 */
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>

#include "remote.h"

enum { PAGE = 4096, EXTERNS = 2, BAND = 128, FILLER = 0xC3 };

static unsigned char *image;
static uint64_t entries[REMOTE_ENTRIES];
static remote_stream streams[REMOTE_MAX_STREAMS];
static bool can_end[REMOTE_MAX_STREAMS];
static remote_core core;

static unsigned char *map(size_t length, int access) {
    void *pages = mmap(NULL, length, access, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    if (pages == MAP_FAILED) remote_fail("cannot map memory");
    return pages;
}

/* Each stands for any function with at most six parameters of each class, and passes their registers on. */
#define BITS(value) REMOTE_PUN(double, uint64_t, value)
#define EXTERN(Result, name, number) \
    static Result name(uint64_t a, uint64_t b, uint64_t c, uint64_t d, uint64_t e, uint64_t f, \
                       double g, double h, double i, double j, double k, double l) { \
        const uint64_t registers[] = {a, b, c, d, e, f, BITS(g), BITS(h), BITS(i), BITS(j), BITS(k), BITS(l)}; \
        return REMOTE_PUN(uint64_t, Result, remote_extern(number, 12, registers)); \
    }
EXTERN(uint64_t, first_integer, 0) EXTERN(double, first_float, 0)
EXTERN(uint64_t, second_integer, 1) EXTERN(double, second_float, 1)
static void *const externs[EXTERNS][2] = {{first_integer, first_float}, {second_integer, second_float}};

/* Values that last through the call fill the registers that the callee must preserve. */
#define TWELVE(each) each(1) each(2) each(3) each(4) each(5) each(6) each(7) each(8) each(9) each(10) each(11) each(12)
#define LOAD(n) const uint64_t integer##n = integers[n]; const double float##n = floats[n];
#define CHECK(n) if (integer##n != integers[n] || float##n != floats[n]) remote_fail("it changed a preserved register");
#define SAMPLE(n) n * 0x01234567,

static __attribute__((noinline)) uint32_t enter(uint32_t (*entry)(void *, void *), void *state, void *io) {
    static volatile uint64_t integers[] = {0, TWELVE(SAMPLE)};
    static volatile double floats[] = {0, TWELVE(SAMPLE)};
    TWELVE(LOAD)
    const uint32_t status = entry(state, io);
    TWELVE(CHECK)
    return status;
}

static uint32_t call(uint64_t entry, void *state, remote_cursor *cursors) {
    void *io[3 * REMOTE_MAX_STREAMS], **word = io;
    for (size_t i = 0; i < core.stream_count; i++) {
        *word++ = cursors[i].next, *word++ = cursors[i].end;
        /* A bool, and junk in the padding after it. */
        if (can_end[i]) *word++ = (void *)(~(uintptr_t)0xFF | cursors[i].ended);
    }
    const uint32_t status = enter((void *)(image + entries[entry]), state, word == io ? NULL : io);
    word = io;
    for (size_t i = 0; i < core.stream_count; word += 2 + can_end[i++]) {
        if (word[1] != cursors[i].end) remote_fail("it moved the end of a buffer");
        cursors[i].next = word[0];
    }
    return entry == REMOTE_RUN || entry == REMOTE_FINISH ? status : 0;
}

/* An image that is sent again stays as it is, and so does the emulator's translation of it. */
static void load(void *const functions[EXTERNS]) {
    static unsigned char *loaded;
    static size_t loaded_length;
    const size_t length = remote_receive_number();
    unsigned char *bytes = malloc(length);
    remote_receive(bytes, length);
    if (length != loaded_length || memcmp(bytes, loaded, length) != 0) {
        if (image) munmap(image, loaded_length);
        image = memcpy(map(length, PROT_READ | PROT_WRITE), bytes, length);
        ((uintptr_t *)image)[1 + EXTERNS] += (uintptr_t)image;
        mprotect(image + PAGE, length - PAGE, PROT_READ | PROT_EXEC);
        __builtin___clear_cache((char *)image + PAGE, (char *)image + length);
    }
    memcpy((void **)image + 1, functions, EXTERNS * sizeof *functions);
    free(loaded);
    loaded = bytes, loaded_length = length;
}

const remote_core *remote_choose(void) {
    void *functions[EXTERNS];
    core = (remote_core){.call = call, .state_size = remote_receive_number(), .streams = streams};
    for (size_t i = 0; i < REMOTE_ENTRIES; i++) entries[i] = remote_receive_number();
    core.stream_count = remote_receive_number();
    for (size_t i = 0; i < core.stream_count; i++) {
        streams[i].is_input = remote_receive_number();
        can_end[i] = remote_receive_number();
    }
    for (size_t i = 0; i < EXTERNS; i++) functions[i] = externs[i][remote_receive_number()];
    load(functions);
    return &core;
}

/* A buffer touches a guard page on one side, which is mostly its end, and has a band of known bytes on the other. */
static struct { unsigned char *start, *band; size_t capacity, uses; } slots[1 + REMOTE_MAX_STREAMS];

unsigned char *remote_allocate(size_t number, size_t length) {
    typeof(&slots[0]) slot = &slots[number];
    if (slot->capacity < length + BAND) {
        if (slot->start) munmap(slot->start - PAGE, slot->capacity + 2 * PAGE);
        slot->capacity = (2 * length / PAGE + 1) * PAGE;
        slot->start = map(slot->capacity + 2 * PAGE, PROT_NONE) + PAGE;
        mprotect(slot->start, slot->capacity, PROT_READ | PROT_WRITE);
    }
    unsigned char *bytes = ++slot->uses % 4 == 0 ? slot->start : slot->start + slot->capacity - length;
    slot->band = memset(bytes == slot->start ? bytes + length : bytes - BAND, FILLER, BAND);
    return bytes;
}

void remote_free(size_t number, unsigned char *bytes) {
    const unsigned char *band = slots[number].band;
    if (band[0] != FILLER || memcmp(band, band + 1, BAND - 1) != 0) remote_fail("it wrote outside a buffer");
}
