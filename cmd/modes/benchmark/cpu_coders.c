// Measures gcz's codecs, zlib and the counting of keywords, each on one core.
#include "cmd/modes/benchmark/measure.h"

#include <stdlib.h>
#include <string.h>
#include <zlib.h>

#include "codecs/choose/detect.h"
#include "codecs/filters/filters.h"
#include "util/clock.h"

enum {
    SCRATCH_ALIGNMENT = 64,
    CHOOSING_BLOCKS = 16, // at most
    // Far beyond zlib's window, yet small enough that a large file is sampled in many places.
    ZLIB_BLOCK_SIZE = 4 << 20,
};

typedef struct {
    const encode_params *params;
    const sample *file;
    void *scratch;
    codec_id used;         // for the last block
    uint32_t history_size; // of the last block
} codec_state;

// A block that does not shrink is stored, as in an archive.
static size_t own_encode(void *state, const uint8_t *plain, size_t plain_size, uint8_t *packed,
                         size_t room) {
    (void)room;
    codec_state *own = state;
    encode_params params = *own->params;
    own->history_size = params.history_size =
        (uint32_t)MIN(params.history_size, (size_t)(plain - own->file->bytes));
    params.content = detect_whole(plain, (uint32_t)plain_size, &params, own->scratch);
    size_t packed_size =
        choosing_encode(plain, plain_size, packed, &params, own->scratch, &own->used);
    if (packed_size < plain_size)
        return packed_size;
    memcpy(packed, plain, plain_size);
    return plain_size;
}

static bool own_decode(void *state, const uint8_t *packed, size_t packed_size, uint8_t *plain,
                       size_t plain_size) {
    const codec_state *own = state;
    if (packed_size < plain_size)
        return codec_decode(own->used, packed, packed_size, plain, plain_size, own->history_size,
                            own->scratch) == STATUS_OK;
    memcpy(plain, packed, plain_size);
    return true;
}

// In plain bytes a second, on evenly spread blocks.
static double choosing_speed(const task *what, const sample *file, void *scratch) {
    size_t block_count = DIVIDE_UP(file->size, what->block_size), covered = 0;
    size_t spacing = DIVIDE_UP(block_count, CHOOSING_BLOCKS) * what->block_size;
    uint8_t map[BRANCH_MAP_MAX];
    run_times runs = {0};
    while (runs.count < TIMED_RUNS) {
        double start = clock_seconds();
        covered = 0;
        for (size_t at = 0; at < file->size; at += spacing) {
            size_t size = MIN(what->block_size, file->size - at);
            choose_filter(file->bytes + at, (uint32_t)size, &what->params, map, scratch);
            covered += size;
        }
        run_times_add(&runs, clock_seconds() - start);
    }
    return run_times_speed(&runs, covered);
}

failure measure_codec_on_one_core(const task *what, const sample *file, figures *measured) {
    size_t scratch_size = MAX(batch_scratch_size(what), batch_verify_scratch_size(what));
    scratch_size = ROUND_UP(MAX(scratch_size, 1), SCRATCH_ALIGNMENT);
    codec_state state = {&what->params, file,
                         .scratch = aligned_alloc(SCRATCH_ALIGNMENT, scratch_size)};
    if (!state.scratch)
        return NO_RESOURCES;
    memset(state.scratch, 1, scratch_size); // page faults are not timed

    block_coder coder = {what->block_size, &state, own_encode, own_decode,
                         what->params.history_size};
    failure problem = one_core_measure(&coder, file, measured);
    if (!problem.code && choice_is_wanted(&what->params))
        measured->choosing_share =
            measured->kernel.encode / choosing_speed(what, file, state.scratch);
    free(state.scratch);
    return problem;
}

static size_t zlib_encode(void *level, const uint8_t *plain, size_t plain_size, uint8_t *packed,
                          size_t room) {
    uLongf size = room;
    return compress2(packed, &size, plain, plain_size, *(int *)level) == Z_OK ? size : 0;
}

static bool zlib_decode(void *level, const uint8_t *packed, size_t packed_size, uint8_t *plain,
                        size_t plain_size) {
    (void)level;
    uLongf size = plain_size;
    return uncompress(plain, &size, packed, packed_size) == Z_OK && size == plain_size;
}

failure measure_zlib_on_one_core(int level, const sample *file, figures *measured) {
    block_coder coder = {ZLIB_BLOCK_SIZE, &level, zlib_encode, zlib_decode, 0};
    return one_core_measure(&coder, file, measured);
}

#define ENOUGH_SECONDS 0.25 // no pass begins after this

failure measure_counting_on_one_core(const task *what, const sample *file, double *speed) {
    word_counts result = {.counts = calloc(what->keywords->cell_count, sizeof(uint32_t))};
    if (!result.counts)
        return NO_RESOURCES;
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
