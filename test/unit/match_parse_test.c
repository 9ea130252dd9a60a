// Holds the CPU's parser to the model of the search, and the lzss encoder's tiers to each other.
#include "codecs/lzss/lzss.h"
#include "codecs/lzss/search.h"
#include "codecs/match/incompressible.h"
#include "codecs/match/parse.h"
#include "test/unit/engine.h"
#include "test/unit/match_model.h"
#include "test/unit/samples.h"

enum {
    LARGEST = SEARCH_PERIOD + 5 * SEGMENT_SIZE + 3
};

// The encoder's memory, which keeps what earlier blocks left in it.
typedef struct {
    uint8_t *scratch, *packed, *expected, *decoded;
    segment_match *modelled;
    prng random;
} fixture;

static uint8_t *dirty_scratch(size_t size, prng *random) {
    uint8_t *memory = sample_make(SAMPLE_RANDOM, random, size + 64);
    return memory + (0 - (uintptr_t)memory) % 64;
}

static fixture fixture_for(int level) {
    fixture with = {.random = {(uint64_t)level}};
    size_t scratch =
        lzss_encode_scratch(LARGEST, &(encode_params){.codec = CODEC_LZSS, .level = level});
    with.scratch = dirty_scratch(MAX(scratch, lzss_decode_scratch(LARGEST)), &with.random);
    with.packed = test_alloc(LARGEST + CODEC_WRITE_SLACK);
    with.expected = test_alloc(LARGEST + CODEC_READ_SLACK);
    with.decoded = test_alloc(LARGEST);
    with.modelled = test_alloc(LARGEST / LZSS_MIN_MATCH * sizeof(segment_match));
    return with;
}

// Compares the parser's matches with the model's, once those are cut at the seams.
static void check_parse(const fixture *with, const uint8_t *plain, uint32_t size,
                        search_params params, const uint32_t *counts) {
    match_parser parser = match_parser_start(plain, 0, size, params, with->scratch);
    const segment_match *modelled = with->modelled;
    uint32_t begin = 0;
    for (parsed_segment next; match_parser_next(&parser, &next); begin = next.end, counts++) {
        uint32_t kept = 0;
        for (uint32_t i = 0; i < *counts; i++, modelled++) {
            segment_match expected = *modelled;
            expected.start = (uint16_t)MAX(expected.start, begin - next.origin);
            if (expected.start + params.min_length > expected.end)
                continue;
            CHECK(kept < next.count);
            CHECK_BYTES(&next.matches[kept++], &expected, sizeof expected);
        }
        CHECK_EQUAL(next.count, kept);
        CHECK_EQUAL(next.begin, begin);
    }
    CHECK_EQUAL(begin, size);
}

static void model_block(fixture *with, const uint8_t *plain, uint32_t size, search_params params,
                        uint32_t *counts) {
    match_model model = match_model_index(plain, size, params);
    for (uint32_t i = 0, total = 0; i * SEGMENT_SIZE < size; total += counts[i++])
        counts[i] = match_model_parse(&model, i * SEGMENT_SIZE, with->modelled + total);
}

// `plain` is followed by its slack, which differs for each tier.
static void check_block(fixture *with, const char *name, uint8_t *plain, uint32_t size, int level) {
    uint32_t counts[DIVIDE_UP(LARGEST, SEGMENT_SIZE)] = {0};
    search_params params = lzss_search(level);
    params.min_length += size % 2; // formats differ in this
    model_block(with, plain, size, params, counts);

    size_t expected_size = 0;
    for (const engine *const *on = engine_cpu_tiers(); *on; on++) {
        test_context("%u bytes of %s at level %d on the %s", size, name, level, (*on)->name);
        cpu_limit_tier((*on)->tier);
        check_parse(with, plain, size, params, counts);
        size_t packed_size =
            lzss_encode(plain, size, with->packed,
                        &(encode_params){.codec = CODEC_LZSS, .level = level}, with->scratch);
        packed_size = MIN(packed_size, size);
        if (expected_size == 0)
            memcpy(with->expected, with->packed, expected_size = packed_size);
        CHECK_EQUAL(packed_size, expected_size);
        if (packed_size < size)
            CHECK_BYTES(with->packed, with->expected, packed_size);
        sample_fill(SAMPLE_RANDOM, &with->random, plain + size, CODEC_READ_SLACK);
    }
    cpu_limit_tier(CPU_AVX512);
    if (expected_size < size) {
        CHECK_EQUAL(lzss_decode(with->expected, expected_size, with->decoded, size, with->scratch),
                    STATUS_OK);
        CHECK_BYTES(with->decoded, plain, size);
    }
}

static void check_sample(fixture *with, sample_kind kind, size_t size, int level) {
    uint8_t *plain = sample_make(kind, &with->random, size + CODEC_READ_SLACK);
    check_block(with, sample_name(kind), plain, (uint32_t)size, level);
}

TEST(lzss_encodes_tiny_blocks_as_modelled) {
    for (int level = LEVEL_MIN; level <= LEVEL_FAST_MAX; level++) {
        fixture with = fixture_for(level);
        for (size_t size = 1; size <= 80; size++) {
            check_sample(&with, SAMPLE_ZEROS, size, level);
            check_sample(&with, SAMPLE_PERIODS, size, level);
        }
    }
}

TEST(lzss_encodes_each_kind_of_sample_as_modelled) {
    for (int level = LEVEL_MIN; level <= LEVEL_FAST_MAX; level++) {
        fixture with = fixture_for(level);
        for (sample_kind kind = 0; kind < SAMPLE_KINDS; kind++) {
            check_sample(&with, kind, prng_skewed(&with.random, SEGMENT_SIZE), level);
            // The last segment is too short to search, or the one before can reach across it.
            check_sample(&with, kind, SEGMENT_SIZE + prng_between(&with.random, 1, 8), level);
            check_sample(&with, kind, SEGMENT_SIZE + prng_below(&with.random, SEGMENT_OVERLAP),
                         level);
            check_sample(&with, kind, prng_between(&with.random, KIB(64), KIB(160)), level);
        }
    }
}

// These cross a table's period, and are too large for chains at any level.
TEST(lzss_encodes_large_blocks_as_modelled) {
    for (int level = LEVEL_MIN; level <= LEVEL_FAST_MAX; level++) {
        fixture with = fixture_for(level);
        check_sample(&with, SAMPLE_MIXED, LARGEST - (size_t)level % 2, level);
        check_sample(&with, SAMPLE_ZEROS, LARGEST, level);
    }
}

// Few letters make for full buckets, many ties and matches of the least length.
TEST(lzss_encodes_small_alphabets_as_modelled) {
    for (int level = LEVEL_MIN; level <= LEVEL_FAST_MAX; level++) {
        fixture with = fixture_for(level);
        for (uint8_t letters = 2; letters <= 8; letters *= 2) {
            uint32_t size = 100 << 10;
            uint8_t *plain = sample_make(SAMPLE_RANDOM, &with.random, size + CODEC_READ_SLACK);
            for (size_t i = 0; i < size; i++)
                plain[i] %= letters;
            check_block(&with, "a few letters", plain, size, level);
        }
    }
}

// The parser indexes only the end of a long run. The same runs come again, at other lengths, so
// that their matches depend on which positions the buckets hold.
TEST(lzss_encodes_long_runs_as_modelled) {
    for (int level = LEVEL_MIN; level <= LEVEL_FAST_MAX; level++) {
        fixture with = fixture_for(level);
        uint32_t size = 600 << 10;
        const uint8_t *pattern = sample_make(SAMPLE_RANDOM, &with.random, 64);
        uint8_t *plain = test_alloc(size + CODEC_READ_SLACK);
        for (size_t at = 0; at < size;) {
            size_t period = prng_skewed(&with.random, 64);
            size_t run = prng_skewed(&with.random, KIB(40));
            for (size_t i = 0; i < run && at < size; i++)
                plain[at++] = pattern[i % period];
        }
        check_block(&with, "long runs", plain, size, level);
    }
}

TEST(incompressible_blocks_are_told_from_those_that_can_shrink) {
    prng random = {1};
    uint32_t size = 1 << 20;
    uint8_t *scratch = dirty_scratch(INCOMPRESSIBLE_SCRATCH, &random);
    uint8_t *plain = sample_make(SAMPLE_RANDOM, &random, size + CODEC_READ_SLACK);
    CHECK(is_incompressible(plain, size, scratch));
    CHECK(!is_incompressible(plain, INCOMPRESSIBLE_MIN_SIZE - 1, scratch));

    memcpy(plain + size / 2 + 1, plain, size / 16);
    CHECK(!is_incompressible(plain, size, scratch));

    sample_fill(SAMPLE_RANDOM, &random, plain, size);
    for (size_t i = 0; i < size; i++)
        plain[i] %= 200;
    CHECK(!is_incompressible(plain, size, scratch));
}
