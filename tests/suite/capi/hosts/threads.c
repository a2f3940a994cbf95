/* Many instances at once, each on a thread with a 128 KiB stack. */
#define _DEFAULT_SOURCE
#include <pthread.h>

#include "stream.h"

enum { THREADS = 8, ROUNDS = 20 };

typedef struct {
    pthread_t thread;
    p_main_state state;
    Results first, later;
} Worker;

static pthread_barrier_t start;

static void *work(void *argument) {
    Worker *worker = argument;
    pthread_barrier_wait(&start);
    run_whole(&worker->state, SAMPLES, &worker->first);
    for (int round = 0; round < ROUNDS; round++) {
        run_whole(&worker->state, SAMPLES, &worker->later);
        CHECK(same(&worker->later, &worker->first));
    }
    return NULL;
}

int main(void) {
    static Worker workers[THREADS];
    pthread_attr_t small;
    read_samples();
    CHECK(!pthread_attr_init(&small) && !pthread_attr_setstacksize(&small, 128 << 10));
    CHECK(!pthread_barrier_init(&start, NULL, THREADS));
    for (int i = 0; i < THREADS; i++) {
        CHECK(!pthread_create(&workers[i].thread, &small, work, &workers[i]));
    }
    for (int i = 0; i < THREADS; i++) {
        CHECK(!pthread_join(workers[i].thread, NULL) && same(&workers[i].first, &workers[0].first));
    }
    print(&workers[0].first);
    return 0;
}
