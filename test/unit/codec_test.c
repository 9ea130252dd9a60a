// What must hold for every codec in the table, on every engine.
#include <string.h>

#include "test/unit/engine.h"
#include "test/unit/samples.h"
#include "util/crc32c.h"

#define FOR_EACH_CHOICE(params)                                                                    \
    for (encode_params params = {.level = LEVEL_DEFAULT}; (params).codec < CODEC_COUNT;            \
         (params).codec++)                                                                         \
        if (codecs[(params).codec].in_filter)

// The full blocks come first, so that they share a batch with each other and with a short one.
static const size_t awkward_sizes[] = {
    ENGINE_BLOCK_SIZE,
    ENGINE_BLOCK_SIZE,
    65537,
    1,
    2,
    3,
    4,
    5,
    7,
    8,
    15,
    16,
    17,
    21,
    31,
    32,
    33,
    60,
    61,
    63,
    64,
    65,
    127,
    128,
    129,
    255,
    256,
    257,
    1023,
    2049,
    4095,
    4096,
    16384,
    32769,
    65535,
    65536,
    65540,
    131071,
    131072 + 67,
};

enum {
    AWKWARD_COUNT = SAMPLE_KINDS * COUNT_OF(awkward_sizes),
};

static test_block sample_block(sample_kind kind, prng *random, size_t size) {
    return (test_block){
        .label = sample_name(kind), .plain = sample_make(kind, random, size), .plain_size = size};
}

static test_block *awkward_blocks(uint64_t seed) {
    prng random = {seed};
    test_block *blocks = test_alloc(AWKWARD_COUNT * sizeof *blocks), *next = blocks;
    for (sample_kind kind = 0; kind < SAMPLE_KINDS; kind++)
        for (size_t i = 0; i < COUNT_OF(awkward_sizes); i++)
            *next++ = sample_block(kind, &random, awkward_sizes[i]);
    return blocks;
}

static void name_block(const engine *on, encode_params params, const test_block *block) {
    test_context("%zu bytes of %s, encoded with %s on the %s", block->plain_size, block->label,
                 codecs[params.codec].name, on->name);
}

// Encodes, and checks all that can be checked without decoding.
static test_block *encode(const engine *on, encode_params params, const test_block *blocks,
                          size_t count) {
    test_block *coded = engine_encode(on, params, blocks, count);
    for (const test_block *block = coded; block < coded + count; block++) {
        name_block(on, params, block);
        CHECK_EQUAL(block->crc, crc32c(0, block->plain, block->plain_size));
        if (block->codec == CODEC_STORED) {
            CHECK_EQUAL(block->packed_size, block->plain_size);
            CHECK_BYTES(block->packed, block->plain, block->plain_size);
        } else {
            // A codec that is told of columns has a filter separate them.
            if (block->codec != CODEC_FILTERED2 || !codecs[params.codec].needs_description)
                CHECK_EQUAL(block->codec, params.codec);
            CHECK(block->packed_size < block->plain_size);
        }
    }
    return coded;
}

static void check_same_payloads(const engine *on, encode_params params, const test_block *actual,
                                const test_block *expected, size_t count) {
    for (size_t i = 0; i < count; i++) {
        name_block(on, params, &actual[i]);
        CHECK_EQUAL(actual[i].packed_size, expected[i].packed_size);
        CHECK_BYTES(actual[i].packed, expected[i].packed, expected[i].packed_size);
    }
}

TEST(codecs_have_rows_that_agree_with_themselves) {
    FOR_EACH_CODEC (id) {
        const codec *row = &codecs[id];
        CHECK(row->name);
        test_context("%s", row->name);
        CHECK_EQUAL(!!row->decode + !!row->decode_with_history + !!row->decode_bounded, 1);
        CHECK_EQUAL(row->encode_limit > 0, row->encode != NULL);
        CHECK(row->encode || !row->gpu_encodes);
        CHECK(row->gpu_encodes || !row->same_bytes);
        CHECK(row->checksum == CHECKSUM_CRC32C || !(row->in_gcz || row->gpu_decode_limit));
        if (row->selectable || row->in_filter)
            CHECK(row->in_gcz && row->encode_limit == BLOCK_SIZE_MAX);
        if (row->in_filter)
            CHECK(row->gpu_encodes && codec_decodes_on_gpu(id, BLOCK_SIZE_MAX));
        codec_id found;
        if (row->in_gcz)
            CHECK(row->decode && codec_with_number(row->number, &found) && found == id);
    }
}

TEST(codecs_keep_their_released_numbers) {
    static const char *const released[] = {"stored", "snappy", "lzss", "fl", "pafl", "filtered"};
    codec_id found;
    for (unsigned number = 0; number < COUNT_OF(released); number++)
        CHECK(codec_with_number(number, &found) &&
              strcmp(codecs[found].name, released[number]) == 0);
    CHECK(codec_with_number(6, &found) && found == CODEC_LZANS);
    CHECK(codec_with_number(7, &found) && found == CODEC_FILTERED2);
    CHECK(codec_with_number(8, &found) && found == CODEC_NUMERIC);
    CHECK(!codec_with_number(255, &found));
}

// All tiers write the same bytes, so decoding one tier's output covers every pairing.
TEST(codecs_round_trip_between_cpu_tiers) {
    const test_block *blocks = awkward_blocks(1);
    FOR_EACH_CHOICE (params) {
        const test_block *coded = encode(engine_cpu(), params, blocks, AWKWARD_COUNT);
        for (const engine *const *on = engine_cpu_tiers(); *on; on++) {
            check_same_payloads(*on, params, encode(*on, params, blocks, AWKWARD_COUNT), coded,
                                AWKWARD_COUNT);
            engine_check_decode(*on, coded, AWKWARD_COUNT);
        }
    }
}

TEST(codecs_round_trip_from_cpu_to_gpu) {
    const engine *gpu = engine_gpu();
    const test_block *blocks = awkward_blocks(2);
    FOR_EACH_CHOICE (params) {
        engine_check_decode(gpu, encode(engine_cpu(), params, blocks, AWKWARD_COUNT),
                            AWKWARD_COUNT);
    }
}

TEST(codecs_round_trip_from_gpu_to_every_engine) {
    const engine *gpu = engine_gpu();
    const test_block *blocks = awkward_blocks(3);
    FOR_EACH_CHOICE (params) {
        const test_block *coded = encode(gpu, params, blocks, AWKWARD_COUNT);
        if (codecs[params.codec].same_bytes)
            check_same_payloads(gpu, params, coded,
                                encode(engine_cpu(), params, blocks, AWKWARD_COUNT), AWKWARD_COUNT);
        for (const engine *const *on = engine_cpu_tiers(); *on; on++)
            engine_check_decode(*on, coded, AWKWARD_COUNT);
        engine_check_decode(gpu, coded, AWKWARD_COUNT);
    }
}

// Another list in between leaves other bytes in the scratch and after each block's end.
TEST_ON_ENGINES(codecs_write_the_same_bytes_every_time) {
    test_skip_if_sanitized();
    const test_block *blocks = awkward_blocks(4), *others = awkward_blocks(5);
    FOR_EACH_CHOICE (params) {
        const test_block *first = encode(on, params, blocks, AWKWARD_COUNT);
        encode(on, params, others + 2, AWKWARD_COUNT - 2);
        check_same_payloads(on, params, encode(on, params, blocks, AWKWARD_COUNT), first,
                            AWKWARD_COUNT);
    }
}

TEST_ON_ENGINES(codecs_store_only_what_does_not_shrink) {
    prng random = {6};
    test_block blocks[SAMPLE_KINDS];
    for (sample_kind kind = 0; kind < SAMPLE_KINDS; kind++)
        blocks[kind] = sample_block(kind, &random, ENGINE_BLOCK_SIZE);
    FOR_EACH_CHOICE (params) {
        const test_block *coded = encode(on, params, blocks, SAMPLE_KINDS);
        bool finds_matches = codecs[params.codec].estimate != ESTIMATE_BY_ENCODING;
        for (sample_kind kind = 0; kind < SAMPLE_KINDS; kind++) {
            if (!finds_matches && kind != SAMPLE_ZEROS && kind != SAMPLE_RANDOM)
                continue; // the others may go either way
            name_block(on, params, &coded[kind]);
            CHECK_EQUAL(coded[kind].codec, kind == SAMPLE_RANDOM ? CODEC_STORED : params.codec);
        }
    }
}

TEST_ON_ENGINES(codecs_report_a_wrong_checksum_for_that_block_alone) {
    test_skip_if_sanitized();
    test_block *blocks = awkward_blocks(7);
    FOR_EACH_CHOICE (params) {
        test_block *coded = encode(engine_cpu(), params, blocks, AWKWARD_COUNT);
        for (size_t i = 0; i < AWKWARD_COUNT; i += 2) {
            coded[i].crc ^= 1U << (i / 2 % 32);
            coded[i].result = STATUS_BAD_CHECKSUM;
        }
        engine_check_decode(on, coded, AWKWARD_COUNT);
    }
}

// A codec with levels takes more only at the slow ones, which have tests of their own.
static void round_trip_the_largest_blocks(const engine *on) {
    prng random = {8};
    test_block blocks[] = {sample_block(SAMPLE_MIXED, &random, BLOCK_SIZE_MAX),
                           sample_block(SAMPLE_RANDOM, &random, BLOCK_SIZE_MAX)};
    FOR_EACH_CHOICE (params) {
        blocks[0].plain_size = blocks[1].plain_size =
            codecs[params.codec].has_levels ? FAST_BLOCK_SIZE_MAX : BLOCK_SIZE_MAX;
        engine_check_decode(on, encode(on, params, blocks, COUNT_OF(blocks)), COUNT_OF(blocks));
    }
}

TEST(codecs_round_trip_the_largest_blocks_on_cpu) {
    round_trip_the_largest_blocks(engine_cpu());
}

TEST(codecs_round_trip_the_largest_blocks_on_gpu) {
    round_trip_the_largest_blocks(engine_gpu());
}
