// All engines choose the same filter and write the same bytes, and the choice finds what is there.
#include "codecs/filters/format.h"
#include "test/unit/filters_records.h"
#include "test/unit/lzss_payloads.h"

enum {
    MOST_BLOCKS = 300,
    QUICK_LEVEL = 4, // the fastest that searches hash buckets, as the default does
};

static const encode_params automatic = {
    .codec = CODEC_LZSS, .level = QUICK_LEVEL, .automatic = true};

// Every engine is compared with the portable CPU tier, whose output the reference decoder checks.
static const test_block *encode_checked(const engine *on, encode_params params,
                                        const test_block *blocks, size_t count) {
    const test_block *coded = engine_encode(on, params, blocks, count);
    const test_block *expected = engine_encode(engine_cpu_tiers()[0], params, blocks, count);
    for (size_t i = 0; i < count; i++) {
        name_encoding(on, params, &coded[i]);
        CHECK_EQUAL(coded[i].codec, expected[i].codec);
        if (params.codec == CODEC_SNAPPY)
            continue;
        CHECK_BYTES(coded[i].packed, expected[i].packed,
                    MIN(coded[i].packed_size, expected[i].packed_size));
        CHECK_EQUAL(coded[i].packed_size, expected[i].packed_size);
    }
    check_with_reference(coded, count);
    engine_check_decode(on, coded, count);
    return coded;
}

// The tiers between the portable one and the best add nothing to filters.
#define TEST_CHOICE(name)                                                                          \
    static void name(const engine *on, prng *random, test_block *blocks);                          \
    TEST(name##_on_cpu) {                                                                          \
        name(engine_cpu(), &(prng){1}, test_alloc(MOST_BLOCKS * sizeof(test_block)));              \
    }                                                                                              \
    TEST(name##_on_gpu) {                                                                          \
        name(engine_gpu(), &(prng){1}, test_alloc(MOST_BLOCKS * sizeof(test_block)));              \
    }                                                                                              \
    static void name(const engine *on, prng *random, test_block *blocks)

static bool is_filtered(const test_block *block) {
    return block->codec == CODEC_FILTERED || block->codec == CODEC_FILTERED2;
}

static filter filter_of(const test_block *block) {
    test_context("the filter of %s", block->label);
    CHECK(is_filtered(block));
    filter how = {0};
    uint32_t inner_size;
    inner_numbers numbers = filter_inner_numbers();
    CHECK_EQUAL(filter_read_header(block->codec, block->packed, (uint32_t)block->packed_size,
                                   (uint32_t)block->plain_size, &numbers, &how, &inner_size),
                STATUS_OK);
    return how;
}

static test_block random_records(prng *random, uint32_t value_size, uint32_t columns) {
    records how = {.value_size = value_size, .columns = columns};
    how.kind = (records_kind)prng_below(random, RECORDS_KINDS);
    how.prefix = prng_skewed(random, 200) - 1;
    how.size = KIB(4) + prng_below(random, KIB(100));
    return make_records(random, how);
}

TEST_CHOICE(filters_choose_alike_for_1_to_64_columns) {
    test_skip_if_sanitized();
    size_t count = 0, filtered = 0;
    FOR_EACH_VALUE_SIZE(size) {
        for (uint32_t columns = 1; columns <= 64; columns++)
            blocks[count++] = random_records(random, size, columns);
    }
    const test_block *coded = encode_checked(on, automatic, blocks, count);
    for (size_t i = 0; i < count; i++)
        filtered += is_filtered(&coded[i]);
    CHECK(filtered > count / 4);
}

// Full blocks share a batch, and each must still get its own filter.
TEST_CHOICE(filters_choose_alike_for_each_kind_of_data_in_one_batch) {
    size_t count = 0;
    for (uint32_t i = 0; i < 2 * RECORDS_KINDS; i++) {
        records how = {i / 2, 1U << prng_below(random, 4), i % 2 ? 3 : 1, i, ENGINE_BLOCK_SIZE};
        blocks[count++] = make_records(random, how);
        if (i < SAMPLE_KINDS)
            blocks[count++] = (test_block){.label = sample_name(i),
                                           .plain = sample_make(i, random, ENGINE_BLOCK_SIZE),
                                           .plain_size = ENGINE_BLOCK_SIZE};
    }
    encode_checked(on, automatic, blocks, count);
}

TEST_CHOICE(filters_choose_alike_for_the_smallest_and_for_large_blocks) {
    static const size_t sizes[] = {1, 15, 16, 17, 1023, 1024, 1025, 2047, 2048, 4095, 4096, 4097};
    for (size_t i = 0; i < COUNT_OF(sizes); i++)
        blocks[i] = make_records(random, (records){RECORDS_SMOOTH, 4, 2, 0, sizes[i]});
    encode_checked(on, automatic, blocks, COUNT_OF(sizes));
    blocks[0] = make_records(random, (records){RECORDS_SMOOTH, 2, 6, 44, MIB(3) + 1});
    blocks[1] = make_records(random, (records){RECORDS_RANDOM_LOW, 8, 1, 3, MIB(1) + 77});
    encode_checked(on, automatic, blocks, 2);
}

// This must hold wherever the table lies, and so whether or not the sample hits it.
TEST_CHOICE(filters_spare_a_block_that_is_only_partly_records) {
    const size_t size = KIB(512), parts = 4;
    for (size_t i = 0; i < parts; i++) {
        test_block table = make_records(random, (records){RECORDS_SMOOTH, 8, 50, 0, size / parts});
        uint8_t *plain = sample_make(SAMPLE_TEXT, random, size);
        memcpy(plain + i * table.plain_size, table.plain, table.plain_size);
        blocks[i] = (test_block){.label = "text and a table", .plain = plain, .plain_size = size};
    }
    const test_block *coded = encode_checked(on, automatic, blocks, parts);
    for (size_t i = 0; i < parts; i++)
        CHECK(coded[i].codec == CODEC_LZSS || filter_of(&coded[i]).columns == 1);
}

TEST_CHOICE(filters_find_the_size_columns_and_prefix) {
    static const uint32_t counts[] = {2, 3, 6, 17, 50};
    records shapes[MOST_BLOCKS];
    size_t count = 0;
    for (uint32_t size = 2; size <= 8; size *= 2) {
        for (size_t i = 0; i < COUNT_OF(counts); i++, count++) {
            shapes[count] = (records){RECORDS_WANDERING, size, counts[i], prng_below(random, 200),
                                      MAX(KIB(40), KIB(1) * size * counts[i] + 999)};
            blocks[count] = make_records(random, shapes[count]);
        }
    }
    const test_block *coded = encode_checked(on, automatic, blocks, count);
    for (size_t i = 0; i < count; i++) {
        filter how = filter_of(&coded[i]);
        CHECK_EQUAL(filter_stride(&how), shapes[i].value_size * shapes[i].columns);
        CHECK(coded[i].packed_size < coded[i].plain_size / shapes[i].value_size * 6 / 10);
    }
}

TEST_CHOICE(filters_spend_next_to_nothing_on_random_planes) {
    encode_params params = {.codec = CODEC_LZSS, .level = QUICK_LEVEL, .columns = 1};
    for (uint32_t i = 0; i < 3; i++) {
        params.value_size = 2U << i;
        *blocks = make_records(random, (records){RECORDS_RANDOM_LOW, 2U << i, 1, i, KIB(192) << i});
        const test_block *coded = encode_checked(on, params, blocks, 1);
        filter how = filter_of(coded);
        CHECK_EQUAL(how.value_size, 2U << i);
        // The top byte of a value takes under three bits.
        CHECK(coded->packed_size < coded->plain_size - KIB(96) * 5 / 8);
    }
}

TEST_CHOICE(filters_keep_nan_payloads) {
    size_t count = 0;
    for (uint32_t size = 2; size <= 8; size *= 2)
        for (uint32_t columns = 1; columns <= 3; columns++)
            blocks[count++] =
                make_records(random, (records){RECORDS_NANS, size, columns, 0, 50001});
    encode_params params = automatic;
    for (params.delta = DELTA_AUTO; params.delta <= DELTA_OFF; params.delta++)
        encode_checked(on, params, blocks, count);
}

// The repeats are too far apart for the sample to show, and planes would cut each into eight.
TEST_CHOICE(filters_see_values_repeat_from_afar) {
    enum {
        DISTINCT = 4000
    };
    const uint8_t *values =
        make_records(random, (records){RECORDS_RANDOM_LOW, 8, 1, 0, (size_t)8 * DISTINCT}).plain;
    uint8_t *plain = test_alloc(MIB(1));
    for (size_t at = 0; at < MIB(1); at += 8)
        memcpy(plain + at, values + 8 * prng_below(random, DISTINCT), 8);
    *blocks = (test_block){.label = "a dictionary's values", .plain = plain, .plain_size = MIB(1)};
    CHECK_EQUAL(encode_checked(on, automatic, blocks, 1)->codec, CODEC_LZSS);
}

TEST_CHOICE(filters_leave_text_and_random_bytes_alone) {
    static const sample_kind kinds[] = {SAMPLE_TEXT, SAMPLE_RANDOM};
    for (size_t i = 0; i < COUNT_OF(kinds); i++)
        blocks[i] = (test_block){.label = sample_name(kinds[i]),
                                 .plain = sample_make(kinds[i], random, ENGINE_BLOCK_SIZE),
                                 .plain_size = ENGINE_BLOCK_SIZE};
    const test_block *coded = encode_checked(on, automatic, blocks, COUNT_OF(kinds));
    CHECK_EQUAL(coded[0].codec, CODEC_LZSS);
    CHECK_EQUAL(coded[1].codec, CODEC_STORED);
}

// There are few sets of options, since each opens a GPU worker.
static const encode_params wishes[] = {
    {.codec = CODEC_LZSS, .automatic = true, .value_size = 1, .columns = 1024},
    {.codec = CODEC_LZSS, .automatic = true, .value_size = 2, .columns = 5, .delta = DELTA_ON},
    {.codec = CODEC_LZSS, .automatic = true, .value_size = 8, .columns = 128},
    {.codec = CODEC_LZSS, .value_size = 4, .columns = 3, .delta = DELTA_OFF},
    {.codec = CODEC_LZSS, .value_size = 1, .columns = 3},
    {.codec = CODEC_SNAPPY, .value_size = 4, .columns = 64},
    {.codec = CODEC_FL, .value_size = 2, .columns = 2},
    {.codec = CODEC_PAFL, .value_size = 8, .columns = 7, .delta = DELTA_ON},
};

TEST_CHOICE(filters_follow_the_given_codec_type_columns_and_delta) {
    for (size_t wish = 0; wish < COUNT_OF(wishes); wish++) {
        encode_params params = wishes[wish];
        params.level = QUICK_LEVEL;
        for (records_kind kind = 0; kind < RECORDS_KINDS; kind++)
            blocks[kind] =
                make_records(random, (records){kind, params.value_size, params.columns, kind,
                                               prng_between(random, 90000, 150000)});
        const test_block *coded = encode_checked(on, params, blocks, RECORDS_KINDS);
        size_t filtered = 0;
        for (size_t i = 0; i < RECORDS_KINDS; i++) {
            if (!is_filtered(&coded[i]))
                continue;
            filtered++;
            filter how = filter_of(&coded[i]);
            CHECK_EQUAL(how.value_size, params.value_size);
            CHECK_EQUAL(how.columns, params.columns);
            CHECK(params.automatic || how.inner == params.codec);
            if (params.delta != DELTA_AUTO && how.inner == CODEC_LZSS)
                CHECK_EQUAL(how.flags & FILTER_DELTA, params.delta == DELTA_ON);
        }
        test_context("wish %zu", wish);
        CHECK(filtered > 0);
    }
}
