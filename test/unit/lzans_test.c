// What the lzans encoders must write, and what its decoders must make of any payload.
#include <stdio.h>
#include <string.h>

#include "codecs/lzans/model.h"
#include "test/unit/lzss_payloads.h"
#include "test/unit/mutations.h"
#include "util/crc32c.h"

enum {
    ALL_KINDS = (1 << LZSS_STREAMS) - 1,
    ROOM = 2048, // for a payload that is written by hand
};

// The models do not depend on how the matches were found, so a fast level will do.
static const encode_params lzans = {.codec = CODEC_LZANS, .level = LEVEL_DEFAULT};

// Rows whose fields follow each other so regularly that contexts pay in every kind of stream.
static test_block table_block(prng *random, size_t size) {
    static const char *const units[] = {
        "metres, by the tape that hangs in the north shed",
        "feet, roughly, as paced out from the gate to the wall by night", "ells", "rods or poles"};
    char *text = test_alloc(size + 200);
    for (size_t at = 0; at < size;) {
        size_t unit = prng_below(random, COUNT_OF(units));
        at += (size_t)snprintf(
            text + at, 200, "%08zx is the key of %zu %s; %c%c%c\n", prng_below(random, 1U << 31),
            prng_skewed(random, 90000), units[unit], (int)('A' + prng_below(random, 26)),
            (int)('a' + prng_below(random, 26)), (int)('a' + prng_below(random, 26)));
    }
    return (test_block){.label = "a table", .plain = (uint8_t *)text, .plain_size = size};
}

static lzans_header header_of(const test_block *block) {
    lzans_header header;
    CHECK_EQUAL(block->codec, CODEC_LZANS);
    CHECK_EQUAL(lzans_read_header(block->packed, (uint32_t)block->packed_size, &header), STATUS_OK);
    return header;
}

// Compares in the order of the encoder's stages, so that a failure names the first at fault.
static void check_same_payload(const test_block *actual, const test_block *expected) {
    test_context("%zu bytes of %s", actual->plain_size, actual->label);
    CHECK_EQUAL(actual->codec, expected->codec);
    if (expected->codec == CODEC_STORED)
        return;
    lzans_header own = header_of(actual), wanted = header_of(expected);
    for (size_t i = 0; i < LZSS_STREAMS; i++) {
        test_context("%zu bytes of %s, model %zu", actual->plain_size, actual->label, i);
        CHECK_BYTES(actual->packed + own.model_at[i], expected->packed + wanted.model_at[i],
                    MIN(own.model_sizes[i], wanted.model_sizes[i]));
        CHECK_EQUAL(own.model_sizes[i], wanted.model_sizes[i]);
    }
    size_t sections = load16(expected->packed + wanted.directory_at);
    size_t entry_at = wanted.directory_at + LZSS_COUNT_SIZE,
           at = entry_at + sections * LZSS_ENTRY_SIZE;
    CHECK_EQUAL(load16(actual->packed + own.directory_at), sections);
    for (size_t section = 0; section < sections; section++, entry_at += LZSS_ENTRY_SIZE) {
        lzss_entry entry = lzss_read_entry(expected->packed + entry_at);
        for (size_t i = 0; i < LZSS_STREAMS; at += entry.sizes[i++]) {
            test_context("%zu bytes of %s, section %zu, stream %zu of %u symbols",
                         actual->plain_size, actual->label, section, i, entry.counts[i]);
            CHECK_EQUAL(lzss_read_entry(actual->packed + entry_at).sizes[i], entry.sizes[i]);
            CHECK_BYTES(actual->packed + at, expected->packed + at, entry.sizes[i]);
        }
        at += entry.extra_size;
    }
    CHECK_EQUAL(actual->packed_size, expected->packed_size);
    CHECK_BYTES(actual->packed, expected->packed, expected->packed_size);
}

static void check_round_trips(const engine *const *engines, const test_block *blocks,
                              size_t count) {
    const test_block *expected = engine_encode(engine_cpu(), lzans, blocks, count);
    for (size_t i = 0; i < count; i++)
        if (expected[i].codec == CODEC_LZANS)
            check_with_reference(&expected[i], 1);
    for (; *engines; engines++) {
        engine_check_decode(*engines, expected, count);
        const test_block *coded = engine_encode(*engines, lzans, blocks, count);
        for (size_t i = 0; i < count; i++)
            check_same_payload(&coded[i], &expected[i]);
    }
}

TEST_ON_ENGINE_LIST(lzans_writes_the_same_valid_payloads_everywhere) {
    static const size_t sizes[] = {ENGINE_BLOCK_SIZE, 1, 300, 32767, 32768, 65536, 100001};
    prng random = {1};
    test_block blocks[2 * COUNT_OF(sizes)];
    for (size_t i = 0; i < COUNT_OF(sizes); i++) {
        blocks[2 * i] = table_block(&random, sizes[i]);
        blocks[2 * i + 1] = (test_block){.label = "a mixture",
                                         .plain = sample_make(SAMPLE_MIXED, &random, sizes[i]),
                                         .plain_size = sizes[i]};
    }
    check_round_trips(engines, blocks, COUNT_OF(blocks));
}

// The GPU makes the models of only some blocks at once.
TEST(lzans_models_many_blocks_and_large_ones_on_gpu) {
    const engine *gpu[] = {engine_gpu(), NULL};
    prng random = {2};
    test_block blocks[50];
    for (size_t i = 0; i < COUNT_OF(blocks); i++)
        blocks[i] = table_block(&random, ENGINE_BLOCK_SIZE);
    check_round_trips(gpu, blocks, COUNT_OF(blocks));
    blocks[0] = table_block(&random, FAST_BLOCK_SIZE_MAX);
    check_round_trips(gpu, blocks, 1);
}

TEST(lzans_models_every_kind_of_stream_where_that_pays) {
    prng random = {3};
    test_block table = table_block(&random, MIB(1));
    const test_block *coded = engine_encode(engine_cpu(), lzans, &table, 1);
    encode_params lzss = {.codec = CODEC_LZSS, .level = lzans.level};
    CHECK_EQUAL(header_of(coded).modelled, ALL_KINDS);
    CHECK(coded->packed_size <
          engine_encode(engine_cpu(), lzss, &table, 1)->packed_size * 95 / 100);
    check_with_reference(coded, 1);
}

TEST(lzans_takes_at_most_one_byte_more_than_lzss) {
    prng random = {4};
    encode_params lzss = {.codec = CODEC_LZSS, .level = lzans.level};
    for (size_t i = 0; i < 4 * (size_t)SAMPLE_KINDS; i++) {
        size_t size = 30000 + prng_skewed(&random, 200000);
        test_block sample = {.plain = sample_make(i % SAMPLE_KINDS, &random, size),
                             .plain_size = size};
        test_context("%zu bytes of %s", size, sample_name(i % SAMPLE_KINDS));
        CHECK(engine_encode(engine_cpu(), lzans, &sample, 1)->packed_size <=
              engine_encode(engine_cpu(), lzss, &sample, 1)->packed_size + 1);
    }
}

TEST(lzans_keeps_a_section_within_its_histograms) {
    uint32_t contexts = 0;
    for (uint32_t i = 0; i < LZSS_STREAMS; i++) {
        lzans_class_limits limits = lzans_class_limits_of(i);
        CHECK(limits.previous * limits.hints <= LZANS_MAX_CONTEXTS);
        contexts += limits.previous * limits.hints;
    }
    CHECK(contexts <= LZANS_SECTION_CONTEXTS);
}

TEST(lzans_does_the_work_of_lzss_at_the_slow_levels_only) {
    CHECK_EQUAL(codec_at_level(CODEC_LZSS, 11), CODEC_LZSS);
    CHECK_EQUAL(codec_at_level(CODEC_LZSS, 12), CODEC_LZANS);
    CHECK_EQUAL(codec_at_level(CODEC_SNAPPY, LEVEL_MAX), CODEC_SNAPPY);
}

TEST_ON_ENGINES(lzans_agrees_with_the_reference_on_mutated_output) {
    prng random = {5};
    test_block samples[6];
    for (size_t i = 0; i < COUNT_OF(samples); i++) {
        // Zeros make room for more tables, and keep the payload short enough to be hit everywhere.
        samples[i] = table_block(&random, 32768 * (3 + i));
        size_t kept = 50000 + prng_below(&random, 10000);
        memset((uint8_t *)samples[i].plain + kept, 0, samples[i].plain_size - kept);
    }
    const test_block *originals = engine_encode(engine_cpu(), lzans, samples, COUNT_OF(samples));
    for (size_t i = 0; i < COUNT_OF(samples); i++)
        CHECK(header_of(&originals[i]).modelled != 0);
    check_mutations(on, &random, originals, COUNT_OF(samples));
}

// A block of one letter, whose literals have a model with no other symbol. So they take no words,
// and no state ever changes. Each field bends or breaks one rule.
typedef struct {
    const char *label;
    status result;
    uint32_t plain_size, first_byte;
    uint32_t more_tables, more_previous, more_hints, more_parts; // than 1
    uint32_t first_class, first_table;
    int level_change, list_growth, model_growth, stream_growth, state_change;
    bool is_short; // it has fewer literals than parts could hold
} variation;

static int put_list(uint8_t *bytes, uint32_t list, const variation *how) {
    field_writer writer = field_writer_to(bytes);
    uint32_t level = (uint32_t)(LZANS_MAX_LEVEL + how->level_change);
    for (uint32_t symbol = list; symbol < LZANS_SYMBOLS;
         symbol += lzans_list_count(1 + how->more_tables)) {
        field_put(&writer, symbol == 'z', 1);
        for (uint32_t table = 0; symbol == 'z' && table <= how->more_tables; table++)
            lzans_write_level(&writer, level, table > 0 ? level : 0);
    }
    return (int)field_finish(&writer);
}

static uint8_t *put_model(uint8_t *bytes, const variation *how) {
    field_writer writer = field_writer_to(bytes + LZANS_MODEL_SIZE_BYTES);
    field_put(&writer, how->more_tables, LZANS_COUNT_BITS);
    lzans_write_classes(&writer,
                        &(lzans_classes){1 + how->more_previous, {(uint8_t)how->first_class}});
    lzans_write_classes(&writer, &(lzans_classes){1 + how->more_hints, {0}});
    uint8_t *end = writer.bytes + field_finish(&writer);
    uint32_t lists = lzans_list_count(1 + how->more_tables);
    for (uint32_t list = 0; list + 1 < lists; list++) {
        int size = put_list(end + LZANS_MODEL_SIZE_BYTES, list, how) + how->list_growth;
        store16(end, (uint16_t)size);
        end += LZANS_MODEL_SIZE_BYTES + MIN(size, 100);
    }
    end += put_list(end, lists - 1, how) + how->model_growth;
    store16(bytes, (uint16_t)(end - writer.bytes));
    return end;
}

static uint32_t put_literals(uint8_t *bytes, const variation *how) {
    field_writer writer = field_writer_to(bytes);
    field_put(&writer, how->more_parts, LZANS_COUNT_BITS);
    for (uint32_t i = 0; i < (1 + how->more_previous) * (1 + how->more_hints); i++)
        field_put(&writer, i > 0 ? 0 : how->first_table, lzans_index_bits(1 + how->more_tables));
    uint32_t size = field_finish(&writer);
    for (uint32_t part = 0; part <= how->more_parts; part++, size += LZANS_STATE_SIZE)
        store32(bytes + size,
                (uint32_t)(LZANS_LOW_STATE + (part == how->more_parts ? how->state_change : 0)));
    return (uint32_t)((int)size + how->stream_growth);
}

// One sequence has a literal and a match with the first offset, and the other literals follow it.
static test_block vary(const variation *how) {
    uint8_t *packed = test_alloc(ROOM + CODEC_READ_SLACK), *directory = put_model(packed + 1, how);
    packed[0] = (uint8_t)(how->first_byte | 1U << LZSS_LITERALS);
    uint32_t size = how->plain_size ? how->plain_size : 3 * LZANS_BYTES_PER_TABLE;
    uint32_t literals = how->is_short ? 161 : 1001, length = size - literals;
    lzss_number number = lzss_split_length(length - LZSS_MIN_MATCH - LZSS_LONG_MATCH);
    uint8_t *next = directory + LZSS_COUNT_SIZE + LZSS_ENTRY_SIZE;
    lzss_entry entry = {size,
                        DIVIDE_UP(number.extra_count, 8),
                        {literals, 1, 0, 1},
                        {put_literals(next, how), 1, 0, 1}};
    store16(directory, 1);
    lzss_write_entry(directory + LZSS_COUNT_SIZE, &entry);
    next += entry.sizes[LZSS_LITERALS];
    *next++ = (uint8_t)lzss_token(1, length, false);
    *next++ = (uint8_t)number.symbol;
    store32(next, number.extra);
    const uint8_t *plain = memset(test_alloc(size), 'z', size);
    return (test_block){how->label,
                        plain,
                        packed,
                        size,
                        (size_t)(next - packed) + entry.extra_size,
                        crc32c(0, plain, size),
                        CODEC_LZANS,
                        how->result,
                        0};
}

TEST_ON_ENGINES(lzans_keeps_to_each_limit_of_its_format) {
    const status bad = STATUS_BAD_PAYLOAD;
    const variation variations[] = {
        {.label = "the plainest model"},
        {"a reserved bit", STATUS_NEWER, .first_byte = 32},
        {"the highest reserved bit, and damage", STATUS_NEWER, .first_byte = 128,
         .model_growth = 1},
        {"a model that is missing", bad, .first_byte = 2},
        {"the smallest block with a model", .plain_size = 32768},
        {"a block too small for a model", bad, .plain_size = 32767},
        {"as many tables as fit", .more_tables = 2, .first_table = 2},
        {"a table too many", bad, .more_tables = 3},
        {"the most tables", .plain_size = 1 << 20, .more_tables = 31, .first_table = 31},
        {"a table that is not there", bad, .more_tables = 2, .first_table = 3},
        {"the most contexts", .more_previous = 7, .more_hints = 3, .first_class = 7},
        {"a context too many", bad, .more_previous = 2, .more_hints = 10},
        {"a class that is not there", bad, .more_previous = 2, .first_class = 3},
        {"the lowest level", .level_change = 1 - LZANS_MAX_LEVEL},
        {"a level too high", bad, .level_change = 1},
        {"a table with no symbol", bad, .level_change = -LZANS_MAX_LEVEL},
        {"a model with a byte left over", bad, .model_growth = 1},
        {"a model that is cut off", bad, .model_growth = -1},
        {"two lists", .plain_size = 1 << 20, .more_tables = 4},
        {"a list with a byte left over", bad, 1 << 20, .more_tables = 4, .list_growth = 1},
        {"a list that is cut off", bad, 1 << 20, .more_tables = 4, .list_growth = -1},
        {"a list that ends past its model", bad, 1 << 20, .more_tables = 4, .list_growth = 60000},
        {"the most parts", .more_parts = 31},
        {"parts with no symbols", .more_parts = 31, .is_short = true},
        {"a wrong state in such a part", bad, .more_parts = 31, .is_short = true,
         .state_change = 1},
        {"a state that ends too high", bad, .state_change = 1},
        {"a word that is missing", bad, .state_change = -1},
        {"a state that is cut off", bad, .stream_growth = -2},
        {"a byte left over", bad, .stream_growth = 1},
        {"a word left over", bad, .stream_growth = 2},
    };
    test_block blocks[COUNT_OF(variations)];
    for (size_t i = 0; i < COUNT_OF(variations); i++) {
        test_block judged = blocks[i] = vary(&variations[i]);
        test_context("%s: the reference says \"%s\"", judged.label, judge_by_reference(&judged));
        CHECK_EQUAL(judged.result, variations[i].result);
    }
    engine_check_decode(on, blocks, COUNT_OF(blocks));
    check_writes_stay_inside(on, blocks, COUNT_OF(blocks));
}
