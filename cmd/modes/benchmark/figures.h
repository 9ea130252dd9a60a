// What a measurement yields, and the median that sums up its runs.
#pragma once

#include <assert.h>
#include <stddef.h>

#include "util/portable.h"
#include "util/status.h"

// The failure of a measurement whose output was not its input.
#define ROUND_TRIP_FAILED ((failure){.code = STATUS_BAD_CHECKSUM})

enum {
    TIMED_RUNS = 3, // after one that warms up
    RUNS_MAX = 25,
};

// Plain bytes a second; 0 where nothing was measured.
typedef struct {
    double encode, decode;
} speeds;

typedef struct {
    double ratio;
    bool ratio_sampled; // from a part of the file's blocks
    speeds kernel, host;
    speeds unchecked;          // the GPU's kernels without the checksum's
    size_t decode_launch_size; // the plain bytes that the GPU's decoder had at once
    double choosing_share;     // the part of the encoding time that choosing filters takes, or 0
} figures;

typedef struct {
    size_t count;
    double seconds[RUNS_MAX];
} run_times;

static inline void run_times_add(run_times *runs, double seconds) {
    assert(runs->count < RUNS_MAX);
    size_t at = runs->count++;
    for (; at > 0 && runs->seconds[at - 1] > seconds; at--)
        runs->seconds[at] = runs->seconds[at - 1];
    runs->seconds[at] = seconds;
}

// The speed of the median run, each of which covered `size` bytes.
static inline double run_times_speed(const run_times *runs, size_t size) {
    double median = (runs->seconds[(runs->count - 1) / 2] + runs->seconds[runs->count / 2]) / 2;
    return median > 0 ? (double)size / median : 0;
}
