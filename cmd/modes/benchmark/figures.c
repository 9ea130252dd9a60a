// The median of a few timed runs.
#include "cmd/modes/benchmark/figures.h"

#include <assert.h>

void run_times_add(run_times *runs, double seconds) {
    assert(runs->count < RUNS_MAX);
    size_t at = runs->count++;
    for (; at > 0 && runs->seconds[at - 1] > seconds; at--)
        runs->seconds[at] = runs->seconds[at - 1];
    runs->seconds[at] = seconds;
}

double run_times_speed(const run_times *runs, size_t size) {
    double median = (runs->seconds[(runs->count - 1) / 2] + runs->seconds[runs->count / 2]) / 2;
    return median > 0 ? (double)size / median : 0;
}
