// Valid Snappy: gcz and libsnappy read each other, and gcz reads all that the format allows.
#include "codecs/snappy/snappy.h"

#include <glob.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>

#include "test/unit/snappy_streams.h"

static const encode_params snappy = {.codec = CODEC_SNAPPY, .level = LEVEL_DEFAULT};

static test_block *libsnappy_blocks(uint64_t seed, size_t count) {
    prng random = {seed};
    test_block *blocks = test_alloc(count * sizeof *blocks);
    for (size_t i = 0; i < count; i++) {
        size_t size =
            i < SAMPLE_KINDS ? ENGINE_BLOCK_SIZE : prng_skewed(&random, ENGINE_BLOCK_SIZE);
        blocks[i] = libsnappy_encode_block((sample_kind)(i % SAMPLE_KINDS), &random, size);
    }
    return blocks;
}

TEST_ON_ENGINES(snappy_is_read_by_libsnappy) {
    enum {
        COUNT = 120
    };
    const test_block *coded = engine_encode(on, snappy, libsnappy_blocks(1, COUNT), COUNT);
    size_t compared = 0;
    for (const test_block *block = coded; block < coded + COUNT; block++) {
        if (block->codec == CODEC_STORED)
            continue;
        test_context("%zu bytes of %s from the %s", block->plain_size, block->label, on->name);
        const uint8_t *plain = libsnappy_decode_block(block);
        CHECK(plain);
        CHECK_BYTES(plain, block->plain, block->plain_size);
        compared++;
    }
    CHECK(compared >= COUNT / 4);
}

TEST_ON_ENGINES(snappy_reads_libsnappy) {
    enum {
        COUNT = 120
    };
    engine_check_decode(on, libsnappy_blocks(2, COUNT), COUNT);
}

// A loose bound, which catches a match finder that has stopped working.
TEST_ON_ENGINES(snappy_is_about_as_small_as_libsnappy) {
    const test_block *theirs = libsnappy_blocks(3, SAMPLE_KINDS);
    const test_block *ours = engine_encode(on, snappy, theirs, SAMPLE_KINDS);
    for (size_t i = 0; i < SAMPLE_KINDS; i++) {
        test_context("%s on the %s: %zu bytes against %zu", ours[i].label, on->name,
                     ours[i].packed_size, theirs[i].packed_size);
        CHECK(ours[i].packed_size <= theirs[i].packed_size + theirs[i].packed_size / 4);
    }
}

TEST_ON_ENGINES(snappy_reads_every_form_of_element) {
    enum {
        COUNT = 300
    };
    prng random = {4};
    test_block *blocks = test_alloc(COUNT * sizeof *blocks);
    for (size_t i = 0; i < COUNT; i++) {
        blocks[i] = snappy_generate_block(&random, i % 16 ? prng_skewed(&random, ENGINE_BLOCK_SIZE)
                                                          : SNAPPY_PIECE);
        test_context("libsnappy on generated block %zu", i);
        const uint8_t *plain = libsnappy_decode_block(&blocks[i]);
        CHECK(plain);
        CHECK_BYTES(plain, blocks[i].plain, blocks[i].plain_size);
    }
    engine_check_decode(on, blocks, COUNT);
}

// The buffers are exact, so a sanitizer sees any step outside them.
static void check_raw_decode(const uint8_t *packed, size_t packed_size, const uint8_t *plain,
                             size_t plain_size) {
    const uint8_t *exact = memcpy(test_alloc(packed_size), packed, packed_size);
    uint8_t *decoded = test_alloc(plain_size);
    CHECK_EQUAL(snappy_decode_raw(exact, packed_size, decoded, plain_size, NULL), STATUS_OK);
    CHECK_BYTES(decoded, plain, plain_size);
}

TEST(snappy_reads_raw_streams_of_any_length) {
    enum {
        SHORT_STREAMS = 600,
        LONG_STREAMS = 20,
        LONG_SIZE = 5 * SNAPPY_PIECE
    };
    prng random = {5};
    uint8_t *plain = test_alloc(LONG_SIZE), *packed = test_alloc(snappy_generated_bound(LONG_SIZE));
    for (size_t i = 0; i < SHORT_STREAMS + LONG_STREAMS; i++) {
        size_t size = i < SHORT_STREAMS ? i : LONG_SIZE;
        test_context("stream %zu", i);
        check_raw_decode(packed, snappy_generate_raw(&random, plain, size, packed), plain, size);
    }
}

TEST(snappy_writes_raw_streams_within_their_bound_whatever_follows_the_input) {
    enum {
        SHORT_STREAMS = 1800,
        LONG_STREAMS = 60
    };
    prng random = {6};
    void *scratch = test_alloc(snappy_encode_scratch(SNAPPY_PIECE, &snappy));
    uint8_t *first = test_alloc(SNAPPY_PIECE_BOUND), *second = test_alloc(SNAPPY_PIECE_BOUND);
    for (size_t i = 0; i < SHORT_STREAMS + LONG_STREAMS; i++) {
        sample_kind kind = (sample_kind)(i % SAMPLE_KINDS);
        size_t size = i < SHORT_STREAMS ? i / SAMPLE_KINDS : SNAPPY_PIECE;
        test_context("%zu bytes of %s", size, sample_name(kind));
        uint8_t *plain = sample_make(kind, &random, size + CODEC_READ_SLACK);
        size_t packed_size = snappy_encode_raw(plain, size, first, &snappy, scratch);
        CHECK(packed_size <= SNAPPY_PIECE_BOUND);
        check_raw_decode(first, packed_size, plain, size);
        sample_fill(SAMPLE_RANDOM, &random, plain + size, CODEC_READ_SLACK);
        CHECK_EQUAL(snappy_encode_raw(plain, size, second, &snappy, scratch), packed_size);
        CHECK_BYTES(second, first, packed_size);
    }
}

static uint8_t *read_file(const char *path, size_t *size) {
    struct stat info;
    FILE *file = fopen(path, "rb");
    if (!file || fstat(fileno(file), &info) != 0)
        FAIL("cannot read %s", path);
    uint8_t *bytes = test_alloc((size_t)info.st_size);
    *size = fread(bytes, 1, (size_t)info.st_size, file);
    fclose(file);
    return bytes;
}

// Each NAME.rawsnappy lies beside its NAME. Only those of one piece can go through an engine.
TEST_ON_ENGINES(snappy_reads_files_from_other_programs) {
    const char *folder = getenv("SNAPPY_SAMPLES");
    if (!folder || !*folder)
        SKIP("SNAPPY_SAMPLES does not name a folder of other programs' Snappy files");
    char pattern[4096];
    snprintf(pattern, sizeof pattern, "%s/*.rawsnappy", folder);
    glob_t found;
    if (glob(pattern, 0, NULL, &found) != 0)
        FAIL("%s has no .rawsnappy files", folder);
    for (size_t i = 0; i < found.gl_pathc; i++) {
        char *path = found.gl_pathv[i];
        test_context("%s", path);
        size_t packed_size, plain_size;
        const uint8_t *packed = read_file(path, &packed_size);
        *strrchr(path, '.') = '\0';
        const uint8_t *plain = read_file(path, &plain_size);
        check_raw_decode(packed, packed_size, plain, plain_size);
        if (plain_size > 0 && plain_size <= SNAPPY_PIECE) {
            test_block block = snappy_wrap_stream(path, packed, packed_size, plain, plain_size);
            engine_check_decode(on, &block, 1);
        }
    }
    globfree(&found);
}
