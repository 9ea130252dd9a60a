// The method and the output of -b, which the programs in test/bench/ share to measure other tools.
#pragma once

#include <assert.h>

#include "lib/private.h"

// Of a longer file only this much is taken, because -b holds it four times over.
#define SAMPLE_SIZE_MAX GIB(8)
// A GPU needs this much to be busy for long enough to time, so a smaller file is tiled: repeated.
#define TILED_SIZE GIB(1)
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
    double counting;           // with --count-words, the only speed: of the kernels, or of one core
    uint32_t keywords;         // how many were counted, or 0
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

// A file held in memory to be measured.
typedef struct {
    const char *name;
    uint8_t *bytes; // followed by CODEC_READ_SLACK more
    size_t size;    // never 0
} sample;

// Any block codec, to be timed on one core.
typedef struct {
    size_t block_size;
    void *state;
    // Returns the packed size, or 0 on failure. `room` is a quarter more than `plain_size`, and
    // CODEC_WRITE_SLACK on top.
    size_t (*encode)(void *state, const uint8_t *plain, size_t plain_size, uint8_t *packed,
                     size_t room);
    bool (*decode)(void *state, const uint8_t *packed, size_t packed_size, uint8_t *plain,
                   size_t plain_size);
    // Both functions find this many of the file's earlier bytes before `plain`, or all that it has.
    size_t history_size;
} block_coder;

typedef struct {
    const sample *file;
    const char *tool, *codec, *device;
    const char *version; // of a peer; NULL for gcz
    int level;           // 0 where the codec has none
    figures measured;
} report_row;

BEGIN_C_API

// "-" is standard input. Returns false after a message.
bool sample_load(sample *file, const char *path);
void sample_free(sample *file);

// The size to repeat the file to, if `wanted` bytes are needed. A larger file is taken as it is. So
// is one below the smallest block size, because a codec would find the repeats.
size_t sample_tiled_size(const sample *file, size_t wanted);

// Sets the kernel speeds, and the ratio of the bare blocks. A file too large to finish in a few
// seconds is judged by evenly spread blocks.
failure one_core_measure(const block_coder *coder, const sample *file, figures *measured);

// Opens a file's table, of codecs or of counting.
void report_heading(const sample *file, bool counts);

// Prints the row, or a message if the measurement ended in `problem`. Returns true for a row.
bool report_outcome(const report_row *row, failure problem, bool json);

END_C_API
