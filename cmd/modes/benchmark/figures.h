// What a measurement yields, and the median that sums up its runs.
#pragma once

#include <stdbool.h>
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

BEGIN_C_API

void run_times_add(run_times *runs, double seconds);
// The speed of the median run, each of which covered `size` bytes.
double run_times_speed(const run_times *runs, size_t size);

END_C_API
