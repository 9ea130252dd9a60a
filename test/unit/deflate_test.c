// DEFLATE for gzip output: zlib reads what each engine writes, and damage is caught.
#include "codecs/deflate/deflate.h"

#include <string.h>
#define ZLIB_CONST
#include <zlib.h>

#include "test/unit/foreign_blocks.h"

enum {
    BGZF_BLOCK = 65280,
};

static task deflate_task(int level) {
    return (task){.params = {.codec = CODEC_DEFLATE, .level = level},
                  .block_size = BGZF_BLOCK,
                  .layout = {.gap_cut = 2, .never_stored = true}};
}

static void check_zlib_inflates(const test_block *coded) {
    uint8_t *plain = test_alloc(coded->plain_size);
    z_stream stream = {.next_in = coded->packed,
                       .avail_in = (uInt)coded->packed_size,
                       .next_out = plain,
                       .avail_out = (uInt)coded->plain_size};
    CHECK_EQUAL(inflateInit2(&stream, -MAX_WBITS), Z_OK);
    int result = inflate(&stream, Z_FINISH);
    const char *complaint = stream.msg;
    inflateEnd(&stream);
    if (result != Z_STREAM_END)
        FAIL("zlib gives %d: %s", result, complaint ? complaint : "the stream does not end");
    CHECK_EQUAL(stream.total_in, coded->packed_size);
    CHECK_EQUAL(stream.total_out, coded->plain_size);
    CHECK_BYTES(plain, coded->plain, coded->plain_size);
}

static void check_task(const engine *on, task what, uint64_t seed) {
    block_list plain = foreign_blocks(seed, what.block_size);
    const test_block *coded = foreign_encode(on, what, plain);
    for (const test_block *next = coded; next < coded + plain.count; next++) {
        test_context("%zu bytes of %s at -%d on the %s", next->plain_size, next->label,
                     what.params.level, on->name);
        CHECK_EQUAL(next->codec, CODEC_DEFLATE);
        CHECK(next->packed_size <= next->plain_size + DEFLATE_GROWTH_LIMIT);
        check_zlib_inflates(next);
        if (!what.layout.unchecked)
            CHECK_EQUAL(next->crc, crc32_z(0, next->plain, next->plain_size));
    }
    engine_check_decode(on, coded, plain.count);
}

static void check_levels_and_layouts(const engine *on) {
    FOR_EACH_TESTED_LEVEL (level, LEVEL_MAX)
        check_task(on, deflate_task(level), (uint64_t)level);
    task what = deflate_task(LEVEL_DEFAULT);
    what.layout = (block_layout){.gap_cut = BLOCK_GAP, .never_stored = true, .unchecked = true};
    check_task(on, what, 10);
}

// libdeflate picks its own instructions, so gcz's tiers make no difference.
TEST(deflate_is_read_by_zlib_on_cpu) {
    check_levels_and_layouts(engine_cpu());
}

TEST(deflate_is_read_by_zlib_on_gpu) {
    check_levels_and_layouts(engine_gpu());
}

// A loose bound, which catches a match finder or a choice of codes that has stopped working.
TEST_ON_ENGINES(deflate_is_about_as_small_as_zlib) {
    const test_block *plain = foreign_blocks(11, BGZF_BLOCK).items;
    const test_block *coded =
        engine_encode_task(on, deflate_task(LEVEL_DEFAULT), plain, SAMPLE_KINDS);
    for (const test_block *next = coded; next < coded + SAMPLE_KINDS; next++) {
        uLongf theirs = compressBound(BGZF_BLOCK);
        CHECK_EQUAL(compress(test_alloc(theirs), &theirs, next->plain, next->plain_size), Z_OK);
        test_context("%s on the %s: %zu bytes against %lu", next->label, on->name,
                     next->packed_size, theirs);
        CHECK(next->packed_size <= theirs + theirs / 8 + 64);
    }
}

TEST(deflate_rejects_wrong_sizes_and_checksums) {
    enum {
        CUT,
        TRAILING_BYTE,
        SHORTER,
        LONGER,
        WRONG_CRC,
        FAULT_COUNT
    };
    block_list plain = foreign_blocks(12, BGZF_BLOCK);
    test_block *coded = engine_encode_task(engine_cpu(), deflate_task(1), plain.items, plain.count);
    for (size_t i = 0; i < plain.count; i++) {
        test_block *next = &coded[i];
        size_t fault = next->plain_size > 1 ? i % FAULT_COUNT : CUT;
        next->packed = memcpy(test_alloc(next->packed_size + 1), next->packed, next->packed_size);
        next->packed_size = next->packed_size + (fault == TRAILING_BYTE) - (fault == CUT);
        next->plain_size = next->plain_size + (fault == LONGER) - (fault == SHORTER);
        next->crc ^= fault == WRONG_CRC;
        next->result = fault == WRONG_CRC ? STATUS_BAD_CHECKSUM : STATUS_BAD_PAYLOAD;
    }
    engine_check_decode(engine_cpu(), coded, plain.count);
}

TEST(deflate_stream_verifies_only_whole_open_blocks_with_their_history) {
    enum {
        SIZE = 5000
    };
    prng random = {13};
    uint8_t *history = test_alloc(2 * SIZE + CODEC_READ_SLACK), *plain = history + SIZE;
    memcpy(history, sample_make(SAMPLE_RANDOM, &random, SIZE), SIZE);
    memcpy(plain, history, SIZE);
    encode_params params = {.level = LEVEL_DEFAULT, .history_size = SIZE};
    void *scratch = test_alloc(deflate_stream_encode_scratch(SIZE, &params));
    uint8_t *packed = test_alloc(SIZE + CODEC_WRITE_SLACK);
    size_t size = deflate_stream_encode(plain, SIZE, packed, &params, scratch);
    CHECK(size < SIZE / 10);

    memset(plain, 0, SIZE);
    CHECK_EQUAL(deflate_stream_decode(packed, size, plain, SIZE, SIZE, scratch), STATUS_OK);
    CHECK_BYTES(plain, history, SIZE);
    CHECK_EQUAL(deflate_stream_decode(packed, size, plain, SIZE, SIZE / 2, scratch),
                STATUS_BAD_PAYLOAD);
    for (size_t cut = 1; cut <= 4; cut++)
        CHECK_EQUAL(deflate_stream_decode(packed, size - cut, plain, SIZE, SIZE, scratch),
                    STATUS_BAD_PAYLOAD);
    size = deflate_encode(history, SIZE, packed, &params, NULL);
    CHECK_EQUAL(deflate_stream_decode(packed, size, plain, SIZE, 0, scratch), STATUS_BAD_PAYLOAD);
}

// Over so many sizes the final block is of every type, and starts and ends at every bit of a byte.
TEST(deflate_stream_is_left_open_at_the_slow_levels) {
    enum {
        LARGEST = 400 << 10 // more than libdeflate puts into one block
    };
    prng random = {14};
    encode_params params = {.level = LEVEL_FAST_MAX + 1};
    void *scratch = test_alloc(deflate_stream_encode_scratch(LARGEST, &params));
    uint8_t *packed = test_alloc(LARGEST + CODEC_WRITE_SLACK), *restored = test_alloc(LARGEST);
    for (size_t round = 0; round < 100; round++) {
        sample_kind kind = round ? (sample_kind)(round % SAMPLE_KINDS) : SAMPLE_MIXED;
        size_t size = round ? 1 + prng_skewed(&random, KIB(32)) : LARGEST;
        const uint8_t *plain = sample_make(kind, &random, size);
        test_context("%zu bytes of %s", size, sample_name(kind));
        size_t packed_size = deflate_stream_encode(plain, size, packed, &params, scratch);
        CHECK_EQUAL(deflate_stream_decode(packed, packed_size, restored, size, 0, scratch),
                    STATUS_OK);
        CHECK_BYTES(restored, plain, size);
    }
}
