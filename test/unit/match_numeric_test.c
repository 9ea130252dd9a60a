// Holds the search to its purpose on tables of numbers, where a deeper one is easily misled.
#include <stdio.h>

#include "test/unit/engine.h"
#include "test/unit/samples.h"

enum {
    FIRST_LEVEL = 4,
    LINE_SIZE = 80,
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

static uint8_t *make_table(int (*write_line)(char *, size_t, prng *), prng *random) {
    char *text = test_alloc(ENGINE_BLOCK_SIZE + LINE_SIZE);
    for (size_t at = 0, row = 0; at < ENGINE_BLOCK_SIZE; row++)
        at += (size_t)write_line(text + at, row, random);
    return (uint8_t *)text;
}

static void check_levels(codec_id codec, const char *name, const uint8_t *plain) {
    const test_block block = {.label = name, .plain = plain, .plain_size = ENGINE_BLOCK_SIZE};
    size_t least = ENGINE_BLOCK_SIZE;
    for (int level = FIRST_LEVEL; level <= LEVEL_FAST_MAX; level++) {
        const encode_params params = {.codec = codec, .level = level};
        size_t size = engine_encode(engine_cpu(), params, &block, 1)->packed_size;
        if (size > least + least / 50)
            FAIL("%s in %s: -%d gives %zu bytes, and a lower level only %zu", name,
                 codecs[codec].name, level, size, least);
        least = MIN(least, size);
    }
}

static void check_tables(codec_id codec) {
    prng random = {1};
    check_levels(codec, "counters", sample_make(SAMPLE_TABLE, &random, ENGINE_BLOCK_SIZE));
    check_levels(codec, "one count", make_table(write_count, &random));
    check_levels(codec, "hourly readings", make_table(write_reading, &random));
    check_levels(codec, "events", make_table(write_event, &random));
}

TEST(numeric_tables_grow_at_most_two_percent_with_the_level_in_lzss) {
    check_tables(CODEC_LZSS);
}

TEST(numeric_tables_grow_at_most_two_percent_with_the_level_in_zstd) {
    check_tables(CODEC_ZSTD);
}
