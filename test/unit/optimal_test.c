// Tests the parts of the optimal parse on the CPU. The codecs' tests hold the GPU to it.
#include <string.h>

#include "codecs/match/optimal.h"
#include "codecs/match/parse.h"
#include "codecs/zstd/search.h"
#include "test/unit/samples.h"
#include "util/cpu.h"

TEST(ladder_keeps_the_longest_match_and_only_useful_ones) {
    prng random = {1};
    for (int round = 0; round < 2000; round++) {
        ladder matches = ladder_empty();
        uint32_t longest = 0;
        for (int offered = 0; offered < 12; offered++) {
            uint32_t offset = (uint32_t)prng_skewed(&random, 1 << 23);
            uint32_t length = (uint32_t)prng_between(&random, LADDER_MIN_LENGTH, 40);
            if (length < ladder_needs(&matches, offset, LADDER_MIN_LENGTH))
                continue;
            ladder_add(&matches, offset, length);
            longest = MAX(longest, length);
        }
        CHECK_EQUAL(rung_length(ladder_top(&matches)), longest);
        for (int i = 1; i < LADDER_RUNGS && matches.rungs[i] != RUNG_EMPTY; i++) {
            CHECK(rung_offset(matches.rungs[i]) > rung_offset(matches.rungs[i - 1]));
            CHECK(rung_length(matches.rungs[i]) > rung_length(matches.rungs[i - 1]));
        }
    }
}

TEST(prices_have_a_symbol_for_every_number) {
    cost_model models[] = {zstd_search(LEVEL_MAX).costs,
                           {0, 0, 5, 8, 1, 2, REPEATS_TOKEN},
                           {0, 0, 3, UINT32_MAX, 1, 0, REPEATS_NONE}};
    CHECK(run_number(PARSE_POSITIONS + 1).symbol < PRICED_LENGTHS);
    for (const cost_model *model = models; model < models + COUNT_OF(models); model++) {
        CHECK(length_number(model, PARSE_MARGIN + SEGMENT_SIZE + SEGMENT_OVERLAP).symbol <
              PRICED_KINDS);
        CHECK(offset_number(model, BLOCK_SIZE_MAX).symbol < PRICED_SYMBOLS);
        CHECK(offset_number(model, 1).extra_price <= 2 * PRICE_BIT);
    }
}

typedef struct {
    uint32_t matches, literals, farthest, hash;
} summary;

// Checks each match, with a scratch that starts as `dirt`.
static summary parse(const uint8_t *plain, uint32_t history, uint32_t size, search_params params,
                     sample_kind dirt) {
    size_t scratch_size = match_parser_scratch(params, history + size);
    uint8_t *scratch = sample_make(dirt, &(prng){2}, scratch_size + 64);
    match_parser parser =
        match_parser_start(plain, history, size, params, scratch + (0 - (uintptr_t)scratch) % 64);
    summary found = {0};
    uint32_t at = history;
    for (parsed_segment next; match_parser_next(&parser, &next); at = next.end) {
        for (const segment_match *match = next.matches; match < next.matches + next.count;
             match++) {
            uint32_t start = next.origin + match->start, end = next.origin + match->end;
            CHECK(start >= at && end >= start + params.min_length && match->offset - 1 < start);
            CHECK_BYTES(plain + start, plain + start - match->offset, end - start);
            found = (summary){found.matches + 1, found.literals + start - at,
                              MAX(found.farthest, match->offset),
                              (found.hash + start + match->offset) * 0x9E3779B1U + end};
            at = end;
        }
        found.literals += next.end - at;
    }
    CHECK_EQUAL(at, history + size);
    return found;
}

// The size takes the parser into a second zone.
TEST(optimal_parse_depends_on_neither_the_scratch_nor_the_cpu_tier) {
    uint32_t size = ZONE_SEGMENTS * SEGMENT_SIZE + SEGMENT_SIZE + 5;
    const uint8_t *plain = sample_make(SAMPLE_MIXED, &(prng){3}, size + CODEC_READ_SLACK);
    search_params params = zstd_search(14);
    summary expected = parse(plain, 0, size, params, SAMPLE_ZEROS);
    cpu_limit_tier(CPU_PORTABLE);
    summary actual = parse(plain, 0, size, params, SAMPLE_RANDOM);
    cpu_limit_tier(CPU_AVX512);
    CHECK(expected.matches > 0);
    CHECK_BYTES(&actual, &expected, sizeof expected);
}

TEST(optimal_parse_reaches_into_the_history_but_not_past_the_window) {
    uint32_t size = 2 * SEGMENT_SIZE;
    uint8_t *plain = sample_make(SAMPLE_RANDOM, &(prng){4}, 2 * (size_t)size + CODEC_READ_SLACK);
    memcpy(plain + size, plain, size);
    search_params params = zstd_search(LEVEL_MAX);
    summary found = parse(plain, size, size, params, SAMPLE_ZEROS);
    CHECK_EQUAL(found.literals, 0);
    CHECK_EQUAL(found.farthest, size);
    params.costs.window = size - 1;
    CHECK(parse(plain, size, size, params, SAMPLE_ZEROS).farthest < size);
}

// The bytes change their range at the start of a segment, well before a section would be full.
TEST(optimal_parse_starts_a_section_where_the_data_changes) {
    uint32_t size = 4 * SEGMENT_SIZE;
    uint8_t *plain = sample_make(SAMPLE_RANDOM, &(prng){5}, size + CODEC_READ_SLACK);
    for (uint32_t at = 0; at < size; at++)
        plain[at] = (uint8_t)(plain[at] % 64 + (at < size / 2 ? 0 : 128));
    search_params params = zstd_search(LEVEL_FAST_MAX + 1);
    uint8_t *scratch = test_alloc(match_parser_scratch(params, size) + 64);
    match_parser parser =
        match_parser_start(plain, 0, size, params, scratch + (0 - (uintptr_t)scratch) % 64);
    for (parsed_segment next; match_parser_next(&parser, &next);)
        CHECK_EQUAL(match_parser_starts_section(&parser, 0, 0), next.origin == size / 2);
}
