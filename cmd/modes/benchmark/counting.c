// Counts a file's keywords again and again, in runs as long as the pipeline's batches.
#include "cmd/modes/benchmark/counting.h"

#include <stdlib.h>

#include "util/clock.h"

#define ENOUGH_SECONDS 0.25 // no pass begins after this

failure counting_measure(const task *what, const sample *file, double *speed) {
    word_counts result = {.counts = calloc(what->keywords->slot_count, sizeof(uint32_t))};
    if (!result.counts)
        return OUT_OF_MEMORY;
    size_t capacity = batch_capacity(what->block_size);
    run_times passes = {0};
    double start = clock_seconds();
    do {
        double pass_start = clock_seconds();
        for (size_t at = 0; at < file->size; at += capacity)
            words_count(what->keywords, file->bytes + at, (uint32_t)MIN(capacity, file->size - at),
                        &result);
        run_times_add(&passes, clock_seconds() - pass_start);
    } while (passes.count < RUNS_MAX && clock_seconds() - start < ENOUGH_SECONDS);
    free(result.counts);
    *speed = run_times_speed(&passes, file->size);
    return (failure){0};
}
