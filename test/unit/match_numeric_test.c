// Holds the search to its purpose on tables of numbers, where a deeper one is easily misled.
#include <stdio.h>

#include "codecs/match/optimal.h"
#include "test/unit/engine.h"
#include "test/unit/samples.h"

enum {
    FIRST_LEVEL = 4,
    LINE_SIZE = 80,
    TABLE_SIZE = 64 << 10,
};

static int write_count(char *line, size_t row, prng *random) {
    (void)random;
    return snprintf(line, LINE_SIZE, "%zu\n", 100000 + row);
}

static int write_reading(char *line, size_t row, prng *random) {
    size_t tenths = 500 + 10 * MIN(row % 24, 24 - row % 24) + row / 240 + prng_below(random, 3);
    return snprintf(line, LINE_SIZE, "%zu.%zu,2010/%02zu/%02zu %02zu:00:00\n", tenths / 10,
                    tenths % 10, 1 + row / 720, 1 + row / 24 % 30, row % 24);
}

static int write_event(char *line, size_t row, prng *random) {
    size_t user = prng_below(random, 10000), score = prng_below(random, 10000);
    return snprintf(line, LINE_SIZE, "%zu,user%zu,%zu,0.%04zu\n", row, user, 1600000000 + 3 * row,
                    score);
}

static int write_multiples(char *line, size_t row, prng *random) {
    (void)random;
    return snprintf(line, LINE_SIZE, "%zu,%zu,%zu\n", row, 2 * row, 3 * row);
}

// Its few states recur so often that a deep search finds many of them together by chance.
static int write_status(char *line, size_t row, prng *random) {
    static const char *const states[] = {"OK20", "north18", "north6", "FAIL3", "x11", "sensor7"};
    size_t time = 1000 * row, state = prng_below(random, COUNT_OF(states));
    return snprintf(line, LINE_SIZE, "2007-%02zu-%02zuT%02zu:%02zu:%02zu,%s,%zu,0.%02zu\n",
                    1 + time / 86400 / 30, 1 + time / 86400 % 30, time / 3600 % 24, time / 60 % 60,
                    time % 60, states[state], prng_skewed(random, 9), row / 40 % 20);
}

// Its lines have more letters than digits.
static int write_object(char *line, size_t row, prng *random) {
    static const char *const sides[] = {"north", "south", "east", "west"};
    const char *side = sides[prng_below(random, COUNT_OF(sides))];
    return snprintf(line, LINE_SIZE, "{\"side\": %s, \"id\": %zu, \"row\": %zu, \"load\": %zu}\n",
                    side, 1000 + row, row, prng_below(random, 300));
}

static uint8_t *make_table(int (*write_line)(char *, size_t, prng *), prng *random) {
    char *text = test_alloc(TABLE_SIZE + LINE_SIZE);
    for (size_t at = 0, row = 0; at < TABLE_SIZE; row++)
        at += (size_t)write_line(text + at, row, random);
    return (uint8_t *)text;
}

static void check_levels(codec_id codec, const char *name, const uint8_t *plain) {
    const test_block block = {.label = name, .plain = plain, .plain_size = TABLE_SIZE};
    size_t least = TABLE_SIZE;
    for (int level = FIRST_LEVEL; level <= LEVEL_MAX; level++) {
        const encode_params params = {.codec = codec_at_level(codec, level), .level = level};
        size_t size = engine_encode(engine_cpu(), params, &block, 1)->packed_size;
        if (size > least + least / 50)
            FAIL("%s in %s: -%d gives %zu bytes, and a lower level only %zu", name,
                 codecs[codec].name, level, size, least);
        least = MIN(least, size);
    }
}

static void check_tables(codec_id codec) {
    prng random = {1};
    check_levels(codec, "counters", sample_make(SAMPLE_TABLE, &random, TABLE_SIZE));
    check_levels(codec, "one count", make_table(write_count, &random));
    check_levels(codec, "multiples", make_table(write_multiples, &random));
    check_levels(codec, "hourly readings", make_table(write_reading, &random));
    check_levels(codec, "events", make_table(write_event, &random));
    check_levels(codec, "objects", make_table(write_object, &random));
}

TEST(numeric_tables_are_searched_no_deeper_at_level_9_than_at_7) {
    const test_block block = {.plain = make_table(write_status, &(prng){1}),
                              .plain_size = TABLE_SIZE};
    size_t sizes[2];
    for (int i = 0; i < 2; i++) {
        const encode_params params = {.codec = CODEC_LZSS, .level = LEVEL_FAST_MAX - 2 * i};
        sizes[i] = engine_encode(engine_cpu(), params, &block, 1)->packed_size;
    }
    CHECK_EQUAL(sizes[0], sizes[1]);
}

TEST(numeric_tables_grow_at_most_two_percent_with_the_level_in_lzss) {
    check_tables(CODEC_LZSS);
}

TEST(numeric_tables_grow_at_most_two_percent_with_the_level_in_zstd) {
    check_tables(CODEC_ZSTD);
}

// Otherwise a level could not parse a regular zone as the others do.
TEST(regular_zones_need_no_candidate_that_a_level_lacks) {
    optimal_effort regular = regular_effort();
    for (int level = LEVEL_FAST_MAX + 1; level <= LEVEL_MAX; level++) {
        optimal_effort effort = optimal_effort_of(level);
        for (const uint8_t *size = regular.prefix_sizes; *size; size++)
            CHECK(depth_for_prefix(&effort, *size) >= regular.depth);
    }
}

// A GPU runs the passes of both kinds of zone side by side.
TEST(regular_zones_among_others_get_the_same_bytes_on_gpu) {
    const engine *gpu = engine_gpu();
    prng random = {2};
    size_t size = 3 * ZONE_SIZE + SEGMENT_SIZE + 1;
    uint8_t *plain = sample_make(SAMPLE_TABLE, &random, size);
    sample_fill(SAMPLE_TEXT, &random, plain + ZONE_SIZE + 100, ZONE_SIZE);
    const test_block block = {.label = "text in a table", .plain = plain, .plain_size = size};
    for (int level = LEVEL_FAST_MAX + 1; level <= LEVEL_MAX; level += 3) {
        const encode_params params = {.codec = CODEC_ZSTD, .level = level};
        const test_block *expected = engine_encode(engine_cpu(), params, &block, 1);
        const test_block *actual = engine_encode(gpu, params, &block, 1);
        test_context("-%d", level);
        CHECK_EQUAL(actual->packed_size, expected->packed_size);
        CHECK_BYTES(actual->packed, expected->packed, expected->packed_size);
    }
}
