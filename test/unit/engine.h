// Encodes and decodes lists of blocks on the CPU at a given tier, or on the GPU.
#pragma once

#include "codecs/batch.h"
#include "test/unit/harness.h"
#include "util/cpu.h"

typedef struct {
    const char *name;
    bool is_gpu;
    cpu_tier tier;
} engine;

// This machine's tiers that differ in their codecs, lowest first, and then NULL.
const engine *const *engine_cpu_tiers(void);
const engine *engine_cpu(void); // the best of them
const engine *engine_gpu(void); // skips the test where there is none

// Defines the tests NAME_on_cpu, which runs the body for each tier, and NAME_on_gpu. The body has
// its engine in `on`.
#define TEST_ON_ENGINES(name)                                                                      \
    static void name(const engine *on);                                                            \
    TEST(name##_on_cpu) {                                                                          \
        for (const engine *const *tier = engine_cpu_tiers(); *tier; tier++)                        \
            name(*tier);                                                                           \
    }                                                                                              \
    TEST(name##_on_gpu) {                                                                          \
        name(engine_gpu());                                                                        \
    }                                                                                              \
    static void name(const engine *on)

// The same for a body whose inputs or expected results are slow to make. It runs only once, with a
// list of `engines` that ends in NULL.
#define TEST_ON_ENGINE_LIST(name)                                                                  \
    static void name(const engine *const *engines);                                                \
    TEST(name##_on_cpu) {                                                                          \
        name(engine_cpu_tiers());                                                                  \
    }                                                                                              \
    TEST(name##_on_gpu) {                                                                          \
        name((const engine *[]){engine_gpu(), NULL});                                              \
    }                                                                                              \
    static void name(const engine *const *engines)

#define FOR_FL_AND_PAFL(id)                                                                        \
    for (codec_id id = CODEC_FL; (id) != CODEC_COUNT;                                              \
         (id) = (id) == CODEC_FL ? CODEC_PAFL : CODEC_COUNT)

enum {
    INNER_CODECS = 4,
};

// Goes round the codecs that gcz(5) allows inside a filter.
static inline codec_id inner_codec(size_t nth) {
    static const codec_id inner[INNER_CODECS] = {CODEC_SNAPPY, CODEC_LZSS, CODEC_FL, CODEC_PAFL};
    return inner[nth % INNER_CODECS];
}

// One block, with bytes of its own.
typedef struct {
    const char *label; // for messages
    const uint8_t *plain, *packed;
    size_t plain_size, packed_size;
    uint32_t crc; // or NO_CRC
    codec_id codec;
    status result;
    uint32_t history_size; // encoding: earlier input that stands just before `plain`
} test_block;

enum {
    // Lists with no larger block are cheap to run. Blocks of just this size share a batch when they
    // are encoded; any block may when it is decoded.
    ENGINE_BLOCK_SIZE = 256 << 10,
    NO_CRC = 0x0BADC0DE, // the block's format has no checksums
};

// Each returns a copy of the list, from test_alloc(), with `packed` or `plain` filled in. Decoding
// ignores `plain`, and runs on the CPU any block that the GPU cannot take.
test_block *engine_encode(const engine *on, encode_params params, const test_block *blocks,
                          size_t count);
test_block *engine_decode(const engine *on, const test_block *blocks, size_t count);

// Encodes as for another tool's format. Blocks of just the task's `block_size` share a batch.
// If the task has history, they do so only where they follow each other in memory.
test_block *engine_encode_task(const engine *on, task what, const test_block *blocks, size_t count);

typedef struct {
    test_block *items;
    size_t count;
} test_blocks;

// Encodes one input as the pipeline does. Only here may the engine cut blocks. The task's block
// size is at most 2 MiB, and the input at most 16 batches of that size.
test_blocks engine_encode_stream(const engine *on, task what, const uint8_t *plain, size_t size);

// Checks that each block decodes with the status in its `result` and, if that is STATUS_OK, to its
// `plain`.
void engine_check_decode(const engine *on, const test_block *blocks, size_t count);

// Goes through the levels up to `last`. Of the slow ones it takes only the first and the last,
// and tests give even those only small inputs.
#define FOR_EACH_TESTED_LEVEL(level, last)                                                         \
    for (int(level) = LEVEL_MIN; (level) <= (last);                                                \
         (level) = (level) == LEVEL_FAST_MAX + 1 ? LEVEL_MAX : (level) + 1)
