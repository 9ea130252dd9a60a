// Tests blocks that are longer than the optimal parse's window, or than the GPU's bands.
#include <string.h>

#include "codecs/lzss/search.h"
#include "codecs/match/parse.h"
#include "cuda/gpu.h"
#include "test/unit/engine.h"
#include "test/unit/samples.h"

enum {
    FIRST_SLOW_LEVEL = LEVEL_FAST_MAX + 1,
    REPEAT_SIZE = 4 << 10,
};

// Parses random bytes that stand so far after a copy of them. All before them is history,
// which is quick to take in. Returns how many bytes are matched.
static uint32_t matched_at_distance(uint8_t *plain, uint32_t distance, void *scratch) {
    uint32_t history = BLOCK_SIZE_MAX / 2 + 2 * SEGMENT_SIZE, matched = 0;
    const uint8_t *repeat = sample_make(SAMPLE_RANDOM, &(prng){distance}, REPEAT_SIZE);
    memcpy(plain + history - distance, repeat, REPEAT_SIZE);
    memcpy(plain + history, repeat, REPEAT_SIZE);
    match_parser parser =
        match_parser_start(plain, history, REPEAT_SIZE, lzss_search(FIRST_SLOW_LEVEL), scratch);
    parsed_segment next;
    CHECK(match_parser_next(&parser, &next));
    for (const segment_match *match = next.matches; match < next.matches + next.count; match++)
        matched += match->offset == distance ? (uint32_t)(match->end - match->start) : 0;
    return matched;
}

TEST(large_blocks_have_matches_to_the_end_of_the_window_and_no_further) {
    uint8_t *plain = sample_make(SAMPLE_ZEROS, &(prng){1}, BLOCK_SIZE_MAX / 2 + MIB(1));
    uint8_t *scratch =
        test_alloc(match_parser_scratch(lzss_search(FIRST_SLOW_LEVEL), BLOCK_SIZE_MAX) + 64);
    scratch += (0 - (uintptr_t)scratch) % 64;
    CHECK_EQUAL(matched_at_distance(plain, LADDER_MAX_OFFSET, scratch), REPEAT_SIZE);
    CHECK_EQUAL(matched_at_distance(plain, LADDER_MAX_OFFSET + 1, scratch), 0);
}

// This is arithmetic, which needs no GPU.
TEST(large_blocks_fit_half_a_gib_of_gpu_memory) {
    if (!gpu_cuda_version())
        SKIP("built without CUDA");
    task what = {.params = {.codec = CODEC_LZANS, .level = LEVEL_MAX, .automatic = true},
                 .block_size = BLOCK_SIZE_MAX};
    what = gpu_fit_task(what, BLOCK_SIZE_MAX, MIB(512));
    CHECK(gpu_worker_memory(&what, BLOCK_SIZE_MAX, 1) <= MIB(512));
}

static void check_bands(const engine *gpu, task what, const test_block *blocks, size_t count) {
    const test_block *expected = engine_encode_task(engine_cpu(), what, blocks, count);
    const uint32_t sizes[] = {0, (uint32_t)what.block_size / 4};
    for (size_t i = 0; i < COUNT_OF(sizes); i++) {
        what.params.band_size = sizes[i];
        const test_block *actual = engine_encode_task(gpu, what, blocks, count);
        for (size_t block = 0; block < count; block++) {
            test_context("%s, block %zu of %zu bytes, in bands of %u",
                         codecs[what.params.codec].name, block, blocks[block].plain_size, sizes[i]);
            CHECK_EQUAL(actual[block].packed_size, expected[block].packed_size);
            CHECK_BYTES(actual[block].packed, expected[block].packed, expected[block].packed_size);
        }
    }
    if (codecs[what.params.codec].in_gcz)
        engine_check_decode(gpu, expected, count);
}

// The blocks differ in size, and for zstd in history, so their bands do too.
TEST(large_blocks_are_the_same_in_bands_on_gpu) {
    const engine *gpu = engine_gpu();
    const uint8_t *plain = sample_make(SAMPLE_MIXED, &(prng){2}, MIB(2));
    test_block blocks[] = {
        {.label = "a mix", .plain = plain, .plain_size = MIB(1)},
        {.label = "a mix", .plain = plain + MIB(1), .plain_size = KIB(512) + 77}};
    task what = {.params = {.codec = CODEC_LZANS, .level = 14}, .block_size = MIB(1)};
    check_bands(gpu, what, blocks, COUNT_OF(blocks));
    what.params = (encode_params){.codec = CODEC_ZSTD, .level = 16, .history_size = MIB(1)};
    what.layout = (block_layout){.never_stored = true, .unchecked = true};
    blocks[1].history_size = MIB(1);
    check_bands(gpu, what, blocks, COUNT_OF(blocks));
}

// Each MiB of the second half starts with a repeat from about the end of the window.
TEST(large_blocks_of_the_largest_size_are_the_same_on_gpu) {
    const engine *gpu = engine_gpu();
    uint8_t *plain = sample_make(SAMPLE_MIXED, &(prng){3}, BLOCK_SIZE_MAX);
    for (size_t at = MIB(17), distance = LADDER_MAX_OFFSET - 7; at < BLOCK_SIZE_MAX; at += MIB(1))
        memcpy(plain + at, plain + at - distance++, REPEAT_SIZE);
    test_block block = {.label = "a mix", .plain = plain, .plain_size = BLOCK_SIZE_MAX};
    task what = {.params = {.codec = CODEC_LZANS, .level = FIRST_SLOW_LEVEL},
                 .block_size = BLOCK_SIZE_MAX};
    check_bands(gpu, what, &block, 1);
}

// This needs no GPU either.
TEST(large_blocks_are_decoded_within_the_memory_of_a_gpu_worker) {
    if (!gpu_cuda_version())
        SKIP("built without CUDA");
    task what = {.decode = true};
    size_t for_one = gpu_worker_memory(&what, BLOCK_SIZE_MAX, 1);
    size_t for_four = gpu_worker_memory(&what, BLOCK_SIZE_MAX, 4);
    what.worker_memory = 2 * for_one + 1;
    CHECK(for_four > what.worker_memory);
    CHECK(gpu_worker_memory(&what, BLOCK_SIZE_MAX, 4) <= what.worker_memory);
    CHECK(gpu_worker_memory(&what, BLOCK_SIZE_MAX, 4) > what.worker_memory - KIB(1));
    CHECK_EQUAL(gpu_worker_memory(&what, BLOCK_SIZE_MAX, 1), for_one);
    // The worst batch must fit, whatever is asked.
    what.worker_memory = 1;
    CHECK(gpu_worker_memory(&what, BLOCK_SIZE_MAX, 4) >= for_one);
}
