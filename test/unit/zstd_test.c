// Holds the zstd encoders to libzstd and to each other, at the edges of the format.
#include <string.h>

#include "codecs/zstd/blocks.h"
#include "codecs/zstd/literals.h"
#include "codecs/zstd/sequences.h"
#include "test/unit/engine.h"
#include "test/unit/samples.h"

enum {
    CASES = 160,
};

// What some payloads use of the format. Each field has a bit for each value that was seen.
typedef struct {
    unsigned block_types, literals_types, literals_formats, tree_forms, count_sizes;
    unsigned table_modes[ZSTD_FIELDS];
    bool has_no_sequences;
} usage;

static const uint8_t *note_literals(usage *seen, const uint8_t *header) {
    uint32_t type = header[0] & 3, format = header[0] >> 2 & 3;
    seen->literals_types |= 1U << type;
    if (!zstd_has_streams(type)) {
        uint32_t size = format % 2 ? 2 + format / 2 : 1;
        uint32_t count = low_bits(load32(header), 8 * size) >> (size == 1 ? 3 : 4);
        return header + size + (type == ZSTD_LITERALS_RLE ? 1 : count);
    }
    uint32_t wider = format - (format > 0), width = 10 + 4 * wider;
    seen->literals_formats |= 1U << format;
    seen->tree_forms |= (unsigned)(type == ZSTD_LITERALS_HUFFMAN) << (header[3 + wider] / 128);
    return header + 3 + wider + low_bits((uint32_t)(load64(header) >> (4 + width)), width);
}

static void note_sequences(usage *seen, const uint8_t *header) {
    uint32_t count_size = 1U + (header[0] >= 128) + (header[0] == 255);
    seen->count_sizes |= 1U << (count_size - 1);
    seen->has_no_sequences |= header[0] == 0;
    for (uint32_t field = 0; header[0] && field < ZSTD_FIELDS; field++)
        seen->table_modes[field] |= 1U << (header[count_size] >> (6 - 2 * field) & 3);
}

static void note_payload(usage *seen, const test_block *coded) {
    uint8_t *payload =
        memcpy(test_alloc(coded->packed_size + 8), coded->packed, coded->packed_size);
    for (const uint8_t *at = payload; at < payload + coded->packed_size;) {
        uint32_t header = low_bits(load32(at), 24), type = header >> 1 & 3;
        CHECK(header % 2 == 0); // the format decides which block is the last
        CHECK(at > payload || type != ZSTD_BLOCK_RLE);
        seen->block_types |= 1U << type;
        at += ZSTD_BLOCK_HEADER_SIZE;
        if (type == ZSTD_BLOCK_COMPRESSED)
            note_sequences(seen, note_literals(seen, at));
        at += type == ZSTD_BLOCK_RLE ? 1 : header >> 3;
    }
}

// Literals and copies in proportions that differ from case to case. Some cases have runs or lengths
// of a single size, few byte values, or copies that follow one another at a few offsets.
static test_block make_case(prng *random) {
    size_t size = prng_skewed(random, ENGINE_BLOCK_SIZE), letters = prng_skewed(random, 256);
    size_t most_run = prng_skewed(random, 2 * size), most_length = prng_skewed(random, 2 * size);
    size_t offsets[] = {1, 1, 1, 1}, first_letter = prng_below(random, 257 - letters);
    bool is_even = prng_below(random, 4) == 0, is_skewed = prng_below(random, 2);
    uint8_t *plain = test_alloc(size);
    for (size_t at = 0; at < size;) {
        size_t run = is_even ? most_run : prng_skewed(random, most_run + 1) - (at > 0);
        for (size_t end = MIN(at + run, size); at < end; at++)
            plain[at] = (uint8_t)(first_letter + (is_skewed ? prng_skewed(random, letters) - 1
                                                            : prng_below(random, letters)));
        size_t *offset = &offsets[prng_below(random, COUNT_OF(offsets))];
        *offset = prng_below(random, 3) ? *offset : prng_skewed(random, at);
        size_t length = 2 + (is_even ? most_length : prng_skewed(random, most_length));
        for (size_t end = MIN(at + length, size); at < end; at++)
            plain[at] = plain[at - *offset];
    }
    return (test_block){.label = "a random case", .plain = plain, .plain_size = size};
}

// The second half is the first with every 40th byte set to one value, which makes its only literal.
static test_block make_one_literal(prng *random) {
    uint8_t *plain = sample_make(SAMPLE_RANDOM, random, ENGINE_BLOCK_SIZE);
    size_t half = ENGINE_BLOCK_SIZE / 2;
    for (size_t at = 0; at < half; at++) {
        plain[at] |= 1;
        plain[half + at] = at % 40 == 20 ? 0 : plain[at];
    }
    return (test_block){.label = "one literal", .plain = plain, .plain_size = 2 * half};
}

static const test_block *make_cases(void) {
    prng random = {15};
    test_block *cases = test_alloc(CASES * sizeof *cases), *next = cases;
    for (sample_kind kind = 0; kind < SAMPLE_KINDS; kind++)
        *next++ = (test_block){.label = sample_name(kind),
                               .plain = sample_make(kind, &random, ENGINE_BLOCK_SIZE),
                               .plain_size = ENGINE_BLOCK_SIZE};
    *next++ = make_one_literal(&random);
    while (next < cases + CASES)
        *next++ = make_case(&random);
    return cases;
}

static test_block *encode(const engine *on, int level, const test_block *blocks, size_t count) {
    task what = {.params = {.codec = CODEC_ZSTD, .level = level},
                 .block_size = MAX(blocks->plain_size, (size_t)ENGINE_BLOCK_SIZE),
                 .layout = {.never_stored = true, .unchecked = true}};
    return engine_encode_task(on, what, blocks, count);
}

static void check_restored(const test_block *coded, size_t count, int level, usage *seen) {
    uint8_t *scratch = test_alloc(zstd_decode_blocks_scratch(coded->plain_size));
    uint8_t *restored = test_alloc(coded->plain_size);
    for (const test_block *next = coded; next < coded + count; next++) {
        test_context("%zu bytes of %s at level %d", next->plain_size, next->label, level);
        CHECK_EQUAL(next->codec, CODEC_ZSTD);
        CHECK(next->packed_size <= next->plain_size + 3 * DIVIDE_UP(next->plain_size, KIB(64)));
        CHECK_EQUAL(zstd_decode_blocks(next->packed, next->packed_size, restored, next->plain_size,
                                       0, scratch),
                    STATUS_OK);
        CHECK_BYTES(restored, next->plain, next->plain_size);
        note_payload(seen, next);
    }
}

static void check_same_bytes(const engine *on, int level, const test_block *blocks, size_t count) {
    const test_block *expected = encode(engine_cpu(), level, blocks, count);
    const test_block *actual = encode(on, level, blocks, count);
    for (size_t i = 0; i < count; i++) {
        test_context("case %zu, %zu bytes of %s, at level %d on the %s", i, blocks[i].plain_size,
                     blocks[i].label, level, on->name);
        CHECK_EQUAL(actual[i].codec, CODEC_ZSTD);
        CHECK_BYTES(actual[i].packed, expected[i].packed,
                    MIN(actual[i].packed_size, expected[i].packed_size));
        CHECK_EQUAL(actual[i].packed_size, expected[i].packed_size);
    }
}

TEST(zstd_blocks_of_every_form_are_restored_by_libzstd) {
    const test_block *cases = make_cases();
    usage seen = {0};
    FOR_EACH_TESTED_LEVEL (level, LEVEL_MAX)
        check_restored(encode(engine_cpu(), level, cases, CASES), CASES, level, &seen);
    test_context("the forms that were used");
    CHECK_EQUAL(seen.block_types, 7);
    CHECK_EQUAL(seen.literals_types, 15);
    CHECK_EQUAL(seen.literals_formats, 15);
    CHECK_EQUAL(seen.tree_forms, 3);
    CHECK_EQUAL(seen.count_sizes & 3, 3);
    CHECK(seen.has_no_sequences);
    for (size_t field = 0; field < ZSTD_FIELDS; field++)
        CHECK_EQUAL(seen.table_modes[field], 15);
}

TEST_ON_ENGINES(zstd_bytes_are_the_same) {
    test_skip_if_sanitized();
    const test_block *cases = make_cases();
    for (int level = LEVEL_MIN; level <= LEVEL_FAST_MAX; level += on->is_gpu ? 1 : 5)
        check_same_bytes(on, level, cases, CASES);
    check_same_bytes(on, LEVEL_FAST_MAX + 1, cases, CASES);
    if (on->is_gpu)
        check_same_bytes(on, LEVEL_MAX, cases, CASES);
}

TEST(zstd_bytes_of_the_largest_blocks_are_the_same_on_gpu) {
    const engine *gpu = engine_gpu();
    prng random = {16};
    test_block blocks[SAMPLE_KINDS];
    for (sample_kind kind = 0; kind < SAMPLE_KINDS; kind++)
        blocks[kind] = (test_block){.label = sample_name(kind),
                                    .plain = sample_make(kind, &random, ZSTD_PLAIN_LIMIT),
                                    .plain_size = ZSTD_PLAIN_LIMIT};
    for (int level = LEVEL_MIN; level <= LEVEL_DEFAULT; level += 5) {
        check_same_bytes(gpu, level, blocks, SAMPLE_KINDS);
        check_restored(encode(gpu, level, blocks, SAMPLE_KINDS), SAMPLE_KINDS, level, &(usage){0});
    }
}

// The payload is one block of one sequence, which copies the whole history.
TEST(zstd_verifies_with_history_that_starts_like_a_dictionary) {
    enum {
        SIZE = 29
    };
    static const uint8_t payload[] = {7 << 3 | 2 << 1, 0, 0, 0, 1, 0x54, 0, 5, SIZE - 3, SIZE + 3};
    uint8_t history[2 * SIZE] = "\x37\xA4\x30\xEC is a dictionary's magic", *plain = history + SIZE;
    void *scratch = test_alloc(zstd_decode_blocks_scratch(SIZE));
    CHECK_EQUAL(zstd_decode_blocks(payload, sizeof payload, plain, SIZE, SIZE, scratch), STATUS_OK);
    CHECK_BYTES(plain, history, SIZE);
    CHECK_EQUAL(zstd_decode_blocks(payload, sizeof payload, plain, SIZE, SIZE - 1, scratch),
                STATUS_BAD_PAYLOAD);
}

// The first blocks share a batch, and the last starts one. Their size leaves gaps on a GPU, or not.
static void check_blocks_with_history(const engine *on, uint32_t size) {
    enum {
        COUNT = 4
    };
    prng random = {size};
    const uint8_t *plain = sample_make(SAMPLE_MIXED, &random, (size_t)(COUNT + 1) * size);
    test_block blocks[COUNT];
    for (size_t i = 0; i < COUNT; i++)
        blocks[i] = (test_block){.plain = plain + (i + (i == COUNT - 1)) * size,
                                 .plain_size = size,
                                 .history_size = i ? size : 0};
    task what = {.params = {.codec = CODEC_ZSTD, .level = LEVEL_MAX, .history_size = size},
                 .block_size = size,
                 .layout = {.never_stored = true, .unchecked = true}};
    const test_block *coded = engine_encode_task(on, what, blocks, COUNT);
    const test_block *expected =
        on->is_gpu ? engine_encode_task(engine_cpu(), what, blocks, COUNT) : coded;
    uint8_t *restored = (uint8_t *)test_alloc(2 * (size_t)size) + size;
    void *scratch = test_alloc(zstd_decode_blocks_scratch(size));
    for (size_t i = 0; i < COUNT; i++) {
        test_context("block %zu of %u bytes on the %s", i, size, on->name);
        size_t history = blocks[i].history_size;
        memcpy(restored - history, blocks[i].plain - history, history);
        CHECK_EQUAL(zstd_decode_blocks(coded[i].packed, coded[i].packed_size, restored, size,
                                       history, scratch),
                    STATUS_OK);
        CHECK_BYTES(restored, blocks[i].plain, size);
        CHECK_EQUAL(coded[i].packed_size, expected[i].packed_size);
        CHECK_BYTES(coded[i].packed, expected[i].packed, coded[i].packed_size);
    }
}

TEST(zstd_blocks_with_history_are_restored_on_cpu) {
    check_blocks_with_history(engine_cpu(), 70001);
}

TEST(zstd_blocks_with_history_are_the_same_on_gpu) {
    check_blocks_with_history(engine_gpu(), 70001);
    check_blocks_with_history(engine_gpu(), ENGINE_BLOCK_SIZE);
    check_blocks_with_history(engine_gpu(), ZSTD_PLAIN_LIMIT);
}

// In RFC 8878 each symbol starts where the one before ends, so the codes can be checked by
// counting.
static void check_codes(zstd_code (*code_of)(uint32_t), uint32_t last_symbol) {
    zstd_code code = code_of(0);
    for (uint32_t value = 0, symbol = 0; value < ZSTD_BLOCK_MAX; symbol++) {
        code = code_of(value);
        CHECK_EQUAL(code.symbol, symbol);
        CHECK_EQUAL(low_bits(value, code.extra_count), 0);
        value += 1U << code.extra_count;
        CHECK_EQUAL(code_of(value - 1).symbol, symbol);
    }
    CHECK_EQUAL(code.symbol, last_symbol);
}

TEST(zstd_codes_cover_every_run_and_length) {
    check_codes(zstd_run_code, 35);
    check_codes(zstd_length_code, 52);
}

TEST(zstd_names_repeat_offsets_differently_after_no_literals) {
    repeat_offsets repeats = {10, 20, 30};
    for (uint32_t age = 0; age < REPEAT_COUNT; age++)
        CHECK_EQUAL(zstd_offset_value(repeats, 10 + 10 * age, 1), age + 1);
    CHECK_EQUAL(zstd_offset_value(repeats, 20, 0), 1);
    CHECK_EQUAL(zstd_offset_value(repeats, 30, 0), 2);
    CHECK_EQUAL(zstd_offset_value(repeats, 1, 0), 4);
}

TEST(zstd_counts_sequences_in_up_to_three_bytes) {
    static const zstd_field_coder coders[ZSTD_FIELDS];
    uint8_t header[4];
    CHECK_EQUAL(zstd_write_sequences_header(header, coders, 0x7EFF, false), 3);
    CHECK_BYTES(header, "\xFE\xFF", 2);
    CHECK_EQUAL(zstd_write_sequences_header(header, coders, 0x7F00 + 0x1234, false), 4);
    CHECK_BYTES(header, "\xFF\x34\x12", 3);
}
