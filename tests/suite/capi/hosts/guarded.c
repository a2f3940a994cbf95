/* The state and both buffers border on pages that cannot be touched, and the input cannot be written. */
#define _DEFAULT_SOURCE
#include <sys/mman.h>
#include <unistd.h>

#include "stream.h"

typedef struct {
    char *start;
    size_t size;
} Area;

static Area between_guards(size_t least) {
    size_t page = (size_t)sysconf(_SC_PAGESIZE), size = (least + page - 1) / page * page;
    char *pages = mmap(NULL, size + 2 * page, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    CHECK(pages != MAP_FAILED && !mprotect(pages + page, size, PROT_READ | PROT_WRITE));
    return (Area){pages + page, size};
}

static void *place(Area area, size_t size, bool at_end) {
    return at_end ? area.start + area.size - size : area.start;
}

int main(void) {
    static Results expected, got;
    Area states = between_guards(sizeof(p_main_state)), inputs = between_guards(sizeof samples);
    Area outputs = between_guards(sizeof got.records);
    read_samples();
    for (size_t count = 0; count <= SAMPLES; count++) {
        for (int at_end = 0; at_end < 2; at_end++) {
            p_main_state *state = place(states, sizeof *state, at_end);
            run_whole(state, count, &expected);

            /* No more room than always suffices for the last step. */
            size_t room = expected.count + P_MAIN_RESULT_MAX < RESULTS ? expected.count + P_MAIN_RESULT_MAX : RESULTS;
            p_sample *input = place(inputs, count * sizeof *input, at_end);
            p_result *output = place(outputs, room * sizeof *output, at_end);
            CHECK(!mprotect(inputs.start, inputs.size, PROT_READ | PROT_WRITE));
            memcpy(input, samples, count * sizeof *input);
            CHECK(!mprotect(inputs.start, inputs.size, PROT_READ));

            p_main_io io = {{input, input + count}, {output, output + room}};
            p_main_init(state);
            CHECK(p_main_run(state, &io) == L1_DONE && p_main_finish(state, &io) == L1_DONE);
            got.count = (size_t)(io.result.next - output);
            memcpy(got.records, output, got.count * sizeof *output);
            CHECK(same(&got, &expected));
        }
    }
    print(&got);
    return 0;
}
