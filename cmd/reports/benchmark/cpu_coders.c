// Measures gcz's codecs, zlib and the counting of keywords, each on one core.
#include "cmd/reports/benchmark/measure.h"

#include <stdlib.h>
#include <string.h>
#include <zlib.h>

#include "lib/private.h"
#include "util/clock.h"

enum {
    SCRATCH_ALIGNMENT = 64,
    CHOOSING_BLOCKS = 16, // at most
    // Far beyond zlib's window, yet small enough that a large file is sampled in many places.
    ZLIB_BLOCK_SIZE = 4 << 20,
};

#define CHOOSING_SECONDS 2.0 // no block begins after this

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

typedef struct {
    double all, winners; // seconds
} contest_times;

// Only the encoding that wins would be needed without a choice. If none wins, that is the last.
static bool time_contest(const uint8_t *plain, uint32_t size, encode_params params, uint8_t *packed,
                         void *scratch, contest_times *times) {
    double start = clock_seconds(), winner = 0;
    params.content = detect_whole(plain, size, &params, scratch);
    chooser watched;
    chooser_start(&watched, plain, size, packed, &params, scratch);
    while (watched.state.step != STEP_DONE) {
        uint32_t best_size = watched.state.best_size;
        double step_start = clock_seconds();
        if (!chooser_take_step(&watched))
            return false;
        if (watched.state.best_size < best_size || best_size == size)
            winner = clock_seconds() - step_start;
    }
    times->all += clock_seconds() - start;
    times->winners += winner;
    return true;
}

// On evenly spread blocks.
static failure measure_choosing(const task *what, const sample *file, void *scratch,
                                figures *measured) {
    size_t block_count = DIVIDE_UP(file->size, what->block_size);
    size_t spacing = DIVIDE_UP(block_count, CHOOSING_BLOCKS) * what->block_size;
    uint8_t *packed = malloc(what->block_size + CODEC_WRITE_SLACK);
    bool has_memory = packed;
    contest_times times = {0};
    for (size_t at = 0; at < file->size && has_memory && times.all < CHOOSING_SECONDS;
         at += spacing)
        has_memory =
            time_contest(file->bytes + at, (uint32_t)MIN(what->block_size, file->size - at),
                         what->params, packed, scratch, &times);
    free(packed);
    if (!has_memory)
        return NO_RESOURCES;
    measured->choosing_share = 1 - times.winners / times.all;
    return (failure){0};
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
        problem = measure_choosing(what, file, state.scratch, measured);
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

failure measure_counting_on_one_core(const task *what, const sample *file, figures *measured) {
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
    measured->counting = run_times_speed(&passes, file->size);
    return (failure){0};
}
