// Passes over a file's blocks on one core, with a round trip for each.
#include "cmd/reports/benchmark/method.h"

#include <stdlib.h>
#include <string.h>

#include "util/bits.h"
#include "util/clock.h"

#define PASS_SECONDS_MAX 2.0 // a pass takes no more blocks after this
#define ENOUGH_SECONDS 0.15  // no pass begins after this
#define GOLDEN_SECTION 0.6180339887

typedef struct {
    const block_coder *coder;
    const sample *file;
    size_t block_count, stride;
    uint8_t *packed, *restored;
    size_t packed_room;
} measurement;

typedef struct {
    size_t plain_size, packed_size;
    double encode_seconds, decode_seconds;
} pass_totals;

// Returns a number of blocks to step by. It has no factor in common with their count, so a pass
// visits each once, and it is near the golden section, so one that stops early is evenly spread.
static size_t spreading_stride(size_t block_count) {
    size_t stride = (size_t)((double)block_count * GOLDEN_SECTION);
    while (greatest_common_divisor(block_count, stride) != 1)
        stride++;
    return stride;
}

static bool round_trip(const measurement *run, size_t index, pass_totals *totals) {
    const block_coder *coder = run->coder;
    size_t at = index * coder->block_size;
    const uint8_t *plain = run->file->bytes + at;
    size_t size = MIN(coder->block_size, run->file->size - at);
    size_t history_size = MIN(coder->history_size, at);
    memcpy(run->restored - history_size, plain - history_size, history_size);
    // Output left by an earlier pass must not hide a decoder that writes nothing.
    memset(run->restored, ~plain[0], size);

    double start = clock_seconds();
    size_t packed_size = coder->encode(coder->state, plain, size, run->packed, run->packed_room);
    double middle = clock_seconds();
    bool decoded =
        packed_size && coder->decode(coder->state, run->packed, packed_size, run->restored, size);
    totals->decode_seconds += clock_seconds() - middle;
    totals->encode_seconds += middle - start;
    totals->plain_size += size;
    totals->packed_size += packed_size;
    return decoded && memcmp(plain, run->restored, size) == 0;
}

static bool run_pass(const measurement *run, double deadline, pass_totals *totals) {
    *totals = (pass_totals){0};
    for (size_t step = 0; step < run->block_count; step++) {
        if (!round_trip(run, step * run->stride % run->block_count, totals))
            return false;
        if (clock_seconds() > deadline)
            break;
    }
    return true;
}

static failure run_passes(const measurement *run, figures *measured) {
    run_times encodes = {0}, decodes = {0};
    pass_totals totals;
    double start = clock_seconds();
    do {
        if (!run_pass(run, clock_seconds() + PASS_SECONDS_MAX, &totals))
            return ROUND_TRIP_FAILED;
        // Times are per byte, since a pass may be cut short.
        run_times_add(&encodes, totals.encode_seconds / (double)totals.plain_size);
        run_times_add(&decodes, totals.decode_seconds / (double)totals.plain_size);
    } while (encodes.count < RUNS_MAX && clock_seconds() - start < ENOUGH_SECONDS);

    measured->ratio = (double)totals.plain_size / (double)totals.packed_size;
    measured->ratio_sampled = totals.plain_size < run->file->size;
    measured->kernel = (speeds){run_times_speed(&encodes, 1), run_times_speed(&decodes, 1)};
    return (failure){0};
}

failure one_core_measure(const block_coder *coder, const sample *file, figures *measured) {
    size_t largest = MIN(coder->block_size, file->size);
    measurement run = {.coder = coder, .file = file};
    run.block_count = DIVIDE_UP(file->size, coder->block_size);
    run.stride = spreading_stride(run.block_count);
    run.packed_room = largest + largest / 4 + CODEC_WRITE_SLACK;
    run.packed = malloc(run.packed_room + CODEC_READ_SLACK);
    uint8_t *history = malloc(coder->history_size + largest);

    failure problem = NO_RESOURCES;
    if (run.packed && history) {
        run.restored = history + coder->history_size;
        memset(run.packed, 1, run.packed_room + CODEC_READ_SLACK); // page faults are not timed
        problem = run_passes(&run, measured);
    }
    free(run.packed);
    free(history);
    return problem;
}
