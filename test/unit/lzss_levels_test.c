// What the lzss encoders must write, at every level and on every engine.
#include <stdio.h>
#include <string.h>

#include "test/unit/lzss_payloads.h"
#include "util/bytes.h"

enum {
    TEXT_SIZE = 200,
};

typedef struct {
    test_block *blocks;
    size_t count;
} block_list;

static test_block sample_block(sample_kind kind, prng *random, size_t size) {
    return (test_block){
        .label = sample_name(kind), .plain = sample_make(kind, random, size), .plain_size = size};
}

static block_list every_kind(uint64_t seed, const size_t *sizes, size_t size_count) {
    prng random = {seed};
    block_list list = {test_alloc(size_count * SAMPLE_KINDS * sizeof(test_block)), 0};
    for (size_t i = 0; i < size_count; i++)
        for (sample_kind kind = 0; kind < SAMPLE_KINDS; kind++)
            list.blocks[list.count++] = sample_block(kind, &random, sizes[i]);
    return list;
}

static block_list small_samples(void) {
    static const size_t sizes[] = {1, 2, 9, 37, 64, 300, 4097, 16383, 16384, 16385, 32769, 65540};
    return every_kind(1, sizes, COUNT_OF(sizes));
}

// The full blocks come first, so that they share batches.
static block_list medium_samples(void) {
    static const size_t sizes[] = {ENGINE_BLOCK_SIZE, 32767, 32768, 49153, 65535, 65536, 131075};
    return every_kind(2, sizes, COUNT_OF(sizes));
}

static block_list large_samples(void) {
    prng random = {3};
    block_list list = {test_alloc(3 * sizeof(test_block)), 3};
    list.blocks[0] = sample_block(SAMPLE_MIXED, &random, MIB(2) + 16385);
    list.blocks[1] = sample_block(SAMPLE_TEXT, &random, MIB(1) - 1);
    list.blocks[2] = sample_block(SAMPLE_ZEROS, &random, MIB(2) + 1);
    return list;
}

static block_list large_samples_of_every_kind(void) {
    return every_kind(4, &(size_t){MIB(2) + 49151}, 1);
}

// Labels each block with its level and its encoder, for the messages of later checks.
static test_block *encode(const engine *on, int level, block_list samples) {
    const encode_params params = {.codec = CODEC_LZSS, .level = level};
    test_block *coded = engine_encode(on, params, samples.blocks, samples.count);
    for (size_t i = 0; i < samples.count; i++) {
        char *label = test_alloc(TEXT_SIZE);
        snprintf(label, TEXT_SIZE, "%s at -%d from the %s", coded[i].label, level, on->name);
        coded[i].label = label;
    }
    return coded;
}

static void name_block(const test_block *block) {
    test_context("%zu bytes of %s", block->plain_size, block->label);
}

static size_t count_entries(const test_block *block) {
    if (block->codec != CODEC_LZSS || block->packed_size < DIRECTORY_AT)
        return 0;
    return MIN(load16(block->packed), (block->packed_size - DIRECTORY_AT) / ENTRY_SIZE);
}

static const uint8_t *entry_of(const test_block *block, size_t index) {
    return block->packed + DIRECTORY_AT + index * ENTRY_SIZE;
}

static void print_entry(const char *whose, const test_block *block, size_t index) {
    static const char *const names[STREAMS] = {"literals", "tokens", "runs", "lengths", "offsets"};
    const uint8_t *entry = entry_of(block, index);
    printf("# %s, entry %zu of %zu: plain %u, extra %u", whose, index, count_entries(block),
           load32(entry), load32(entry + 4));
    for (size_t i = 0; i < STREAMS; i++)
        printf(", %u %s in %u", load16(entry + 8 + 4 * i), names[i], load16(entry + 10 + 4 * i));
    putchar('\n');
}

// The counts and sizes tell a different parse from a different code.
static void print_first_differing_entries(const test_block *actual, const test_block *expected) {
    for (size_t i = 0; i < MIN(count_entries(actual), count_entries(expected)); i++) {
        if (memcmp(entry_of(actual, i), entry_of(expected, i), ENTRY_SIZE) != 0) {
            print_entry(actual->label, actual, i);
            print_entry(expected->label, expected, i);
            return;
        }
    }
}

static void check_same_payload(const test_block *actual, const test_block *expected) {
    size_t at = 0, common = MIN(actual->packed_size, expected->packed_size);
    while (at < common && actual->packed[at] == expected->packed[at])
        at++;
    if (at == actual->packed_size && at == expected->packed_size)
        return;
    name_block(actual);
    print_first_differing_entries(actual, expected);
    FAIL("byte %zu differs: %zu bytes of %s in %zu sections, not %zu of %s in %zu", at,
         actual->packed_size, codecs[actual->codec].name, count_entries(actual),
         expected->packed_size, codecs[expected->codec].name, count_entries(expected));
}

static void check_same_as_best_cpu(const engine *const *engines, block_list samples,
                                   int last_level) {
    FOR_EACH_TESTED_LEVEL (level, last_level) {
        const test_block *expected = encode(engine_cpu(), level, samples);
        for (const engine *const *on = engines; *on; on++) {
            const test_block *actual = encode(*on, level, samples);
            for (size_t i = 0; i < samples.count; i++)
                check_same_payload(&actual[i], &expected[i]);
        }
    }
}

TEST_ON_ENGINE_LIST(lzss_writes_the_same_small_blocks) {
    test_skip_if_sanitized();
    check_same_as_best_cpu(engines, small_samples(), LEVEL_MAX);
}

TEST(lzss_writes_the_same_medium_blocks_on_gpu) {
    const engine *gpu[] = {engine_gpu(), NULL};
    check_same_as_best_cpu(gpu, medium_samples(), LEVEL_MAX);
}

TEST(lzss_writes_the_same_large_blocks_on_gpu) {
    const engine *gpu[] = {engine_gpu(), NULL};
    check_same_as_best_cpu(gpu, large_samples_of_every_kind(), LEVEL_FAST_MAX);
}

static void check_every_decoder(const engine *encoder, const engine *gpu, block_list samples,
                                int last_level) {
    FOR_EACH_TESTED_LEVEL (level, last_level) {
        const test_block *coded = encode(encoder, level, samples);
        check_with_reference(coded, samples.count);
        for (const engine *const *on = engine_cpu_tiers(); *on; on++)
            engine_check_decode(*on, coded, samples.count);
        if (gpu)
            engine_check_decode(gpu, coded, samples.count);
    }
}

// The other tiers write the same bytes as the best.
TEST(lzss_levels_round_trip_on_cpu) {
    check_every_decoder(engine_cpu(), NULL, small_samples(), LEVEL_MAX);
    check_every_decoder(engine_cpu(), NULL, medium_samples(), LEVEL_FAST_MAX);
    check_every_decoder(engine_cpu(), NULL, large_samples(), LEVEL_FAST_MAX);
}

TEST(lzss_levels_round_trip_from_cpu_to_gpu) {
    const engine *gpu = engine_gpu();
    check_every_decoder(engine_cpu(), gpu, small_samples(), LEVEL_MAX);
    check_every_decoder(engine_cpu(), gpu, large_samples(), LEVEL_FAST_MAX);
}

TEST(lzss_levels_round_trip_from_gpu_to_every_engine) {
    const engine *gpu = engine_gpu();
    check_every_decoder(gpu, gpu, small_samples(), LEVEL_MAX);
    check_every_decoder(gpu, gpu, large_samples(), LEVEL_FAST_MAX);
}

TEST(lzss_levels_are_each_no_larger_than_the_one_before) {
    block_list samples = every_kind(5, &(size_t){ENGINE_BLOCK_SIZE}, 1);
    samples.count = SAMPLE_TABLE; // tables have a rule and a test of their own, from -4 up
    size_t totals[LEVEL_FAST_MAX + 1] = {0};
    for (int level = LEVEL_MIN; level <= LEVEL_FAST_MAX; level++) {
        const test_block *coded = encode(engine_cpu(), level, samples);
        for (size_t i = 0; i < samples.count; i++)
            totals[level] += coded[i].packed_size;
        if (level > LEVEL_MIN && totals[level] > totals[level - 1])
            FAIL("-%d gives %zu bytes, and -%d only %zu", level, totals[level], level - 1,
                 totals[level - 1]);
    }
    CHECK(totals[LEVEL_FAST_MAX] < totals[LEVEL_MIN]);
}

// The fast levels keep small tables, which random bytes soon fill. Level 3 has distant candidates.
static size_t odd_distance_within_reach(int level) {
    if (level <= 2)
        return 20011;
    return level == 4 || level == 5 ? 300007 : 1000003;
}

// An encoder that samples a block to give up early must not miss a repeat that is out of step.
static void check_random_bytes(const engine *on) {
    prng random = {6};
    for (int level = LEVEL_MIN; level <= LEVEL_FAST_MAX; level++) {
        const size_t distance = odd_distance_within_reach(level), size = 2 * distance;
        uint8_t *twice = sample_make(SAMPLE_RANDOM, &random, size);
        memcpy(twice + distance, twice, distance);
        test_block blocks[] = {sample_block(SAMPLE_RANDOM, &random, size),
                               {.label = "random bytes twice", .plain = twice, .plain_size = size}};
        const test_block *coded = encode(on, level, (block_list){blocks, COUNT_OF(blocks)});
        name_block(&coded[0]);
        CHECK_EQUAL(coded[0].codec, CODEC_STORED);
        name_block(&coded[1]);
        if (coded[1].packed_size > size * 3 / 4)
            FAIL("%zu bytes of %s miss the repeat", coded[1].packed_size,
                 codecs[coded[1].codec].name);
        check_with_reference(coded, COUNT_OF(blocks));
    }
}

TEST(lzss_stores_random_bytes_unless_they_repeat_on_cpu) {
    check_random_bytes(engine_cpu());
}

TEST(lzss_stores_random_bytes_unless_they_repeat_on_gpu) {
    check_random_bytes(engine_gpu());
}
