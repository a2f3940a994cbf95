/* `save` runs half of the stream and writes the state to a file. `restore`, another process, goes on from there. */
#include "stream.h"

int main(int argc, char **argv) {
    static Results results;
    static p_main_state saved;
    bool saves = argc > 1 && !strcmp(argv[1], "save");
    FILE *file = fopen("checkpoint", saves ? "wb" : "rb");
    CHECK(file);
    read_samples();
    if (saves) {
        p_main_init(&saved);
        call(&saved, 0, SAMPLES / 2 + 1, false, &results);
        CHECK(fwrite(&saved, sizeof saved, 1, file) == 1);
    } else {
        /* On the heap, with no more alignment than its type has. */
        uint64_t *words = malloc(sizeof saved + sizeof *words);
        p_main_state *restored = (p_main_state *)(words + 1);
        CHECK(fread(restored, sizeof saved, 1, file) == 1);
        call(restored, SAMPLES / 2 + 1, SAMPLES, false, &results);
        call(restored, SAMPLES, SAMPLES, true, &results);
    }
    CHECK(!fclose(file));
    print(&results);
    return 0;
}
