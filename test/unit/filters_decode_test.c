// Every decoder restores all that man/gcz.5 allows in a filtered block, and refuses the rest.
#include <string.h>

#include "test/unit/bitpack_writer.h"
#include "test/unit/lzss_payloads.h"

// The format's numbers are restated here, so that a mistake in the codec's header is caught.
enum {
    AT_INNER = 0,
    AT_VALUE_SIZE = 1,
    AT_FLAGS = 2,
    AT_RAW_PLANES = 3,
    AT_COLUMNS = 4,
    AT_PREFIX = 8,
    AT_PADDING = 12,
    HEADER_SIZE = 16,

    DELTA = 1,
    PLANES = 2,
    LONGEST_ROW = 1024,

    LEAST_CODED = 600, // enough for any inner codec to win the header back
    MOST_BLOCKS = 1500,
};

typedef struct {
    codec_id inner;
    uint32_t value_size, flags, raw_planes, columns, prefix, rows, tail;
} layout;

typedef struct {
    prng random;
    test_block blocks[MOST_BLOCKS];
    size_t count;
} block_list;

// Copies come from any distance, so that a byte in the wrong place is most likely a wrong byte.
static const uint8_t *random_with_copies(prng *random, size_t size) {
    uint8_t *bytes = test_alloc(size);
    for (size_t at = 0; at < size;) {
        for (size_t run = prng_between(random, 4, 20); run > 0 && at < size; run--)
            bytes[at++] = (uint8_t)prng_next(random);
        size_t offset = prng_between(random, 1, MIN(at, 2000));
        for (size_t run = prng_between(random, 20, 90); run > 0 && at < size; run--, at++)
            bytes[at] = bytes[at - offset];
    }
    return bytes;
}

static test_block make_inner(prng *random, codec_id inner, size_t size) {
    test_block block = {.plain_size = size, .packed_size = size};
    while (block.packed_size + HEADER_SIZE + 1 >= size) {
        if (inner == CODEC_FL || inner == CODEC_PAFL) {
            block = generate_bitpack_block(random, inner, 1U << prng_below(random, 4), size);
        } else {
            block.plain = random_with_copies(random, size);
            block = *engine_encode(engine_cpu(),
                                   (encode_params){.codec = inner, .level = LEVEL_MIN}, &block, 1);
        }
    }
    return block;
}

static void put_field(uint8_t *header, size_t at, uint32_t value) {
    memcpy(header + at, &value, at < AT_COLUMNS ? 1 : sizeof value);
}

// Any filtered bytes are valid, so they are random, and the reference says what they stand for.
static test_block write_block(prng *random, layout how) {
    size_t values = (size_t)how.rows * how.columns;
    size_t plain_size = how.prefix + values * how.value_size + how.tail;
    test_block inner = make_inner(random, how.inner, values * (how.value_size - how.raw_planes));
    size_t raw_size = plain_size - inner.plain_size;
    size_t packed_size = HEADER_SIZE + inner.packed_size + raw_size;
    uint8_t *packed = test_alloc(packed_size);
    put_field(packed, AT_INNER, codecs[how.inner].number);
    put_field(packed, AT_VALUE_SIZE, how.value_size);
    put_field(packed, AT_FLAGS, how.flags);
    put_field(packed, AT_RAW_PLANES, how.raw_planes);
    put_field(packed, AT_COLUMNS, how.columns);
    put_field(packed, AT_PREFIX, how.prefix);
    if (inner.packed)
        memcpy(packed + HEADER_SIZE, inner.packed, inner.packed_size);
    sample_fill(SAMPLE_RANDOM, random, packed + packed_size - raw_size, raw_size);

    test_block block = {.packed = packed, .plain_size = plain_size, .packed_size = packed_size};
    block.codec = CODEC_FILTERED;
    block.label =
        make_label("%s, size %u, flags %u, %u raw, %u columns, prefix %u, %u rows, tail %u",
                   codecs[how.inner].name, how.value_size, how.flags, how.raw_planes, how.columns,
                   how.prefix, how.rows, how.tail);
    test_context("%s", block.label);
    const char *reason = judge_by_reference(&block);
    if (block.result != STATUS_OK)
        FAIL("the payload is corrupt: %s", reason);
    return block;
}

// Has `length` bytes of rows or a few more. All else is random.
static layout random_layout(prng *random, uint32_t value_size, uint32_t columns, uint32_t flags,
                            size_t length) {
    layout how = {.value_size = value_size, .columns = columns, .flags = flags};
    how.inner = inner_codec(prng_below(random, INNER_CODECS));
    how.raw_planes = flags & PLANES ? (uint32_t)prng_below(random, value_size) : 0;
    size_t four_rows = (size_t)4 * columns * value_size;
    how.rows = 4 * (uint32_t)DIVIDE_UP(MAX(length, (size_t)LEAST_CODED * value_size), four_rows);
    how.prefix = (uint32_t)prng_skewed(random, 40) - 1;
    how.tail = (uint32_t)prng_skewed(random, four_rows) - 1;
    return how;
}

static void add_block(block_list *list, test_block block) {
    CHECK(list->count < MOST_BLOCKS);
    list->blocks[list->count++] = block;
}

static void add_layout(block_list *list, layout how) {
    add_block(list, write_block(&list->random, how));
}

static void check_blocks(bool on_gpu, void (*add_blocks)(block_list *list, uint32_t size)) {
    const engine *gpu_only[] = {on_gpu ? engine_gpu() : NULL, NULL};
    block_list *list = test_alloc(sizeof *list);
    FOR_EACH_VALUE_SIZE(size) {
        add_blocks(list, size);
    }
    for (const engine *const *on = on_gpu ? gpu_only : engine_cpu_tiers(); *on; on++)
        engine_check_decode(*on, list->blocks, list->count);
}

// The body adds blocks of values of `size` bytes to `list`.
#define TEST_BLOCKS(name)                                                                          \
    static void name(block_list *list, uint32_t size);                                             \
    TEST(name##_on_cpu) {                                                                          \
        check_blocks(false, name);                                                                 \
    }                                                                                              \
    TEST(name##_on_gpu) {                                                                          \
        check_blocks(true, name);                                                                  \
    }                                                                                              \
    static void name(block_list *list, uint32_t size)

TEST_BLOCKS(filters_decode_1_to_64_columns_with_each_flag) {
    for (uint32_t columns = 1; columns <= 64; columns++)
        for (uint32_t flags = 0; flags <= (DELTA | PLANES); flags++)
            add_layout(list, random_layout(&list->random, size, columns, flags,
                                           prng_skewed(&list->random, 80000)));
}

TEST_BLOCKS(filters_decode_long_rows) {
    const uint32_t most = LONGEST_ROW / size;
    const uint32_t counts[] = {65, 100, 127, most / 2 + 1, most * 3 / 4, most - 1, most};
    for (size_t i = 0; i < COUNT_OF(counts); i++)
        for (uint32_t flags = 0; flags <= (DELTA | PLANES); flags++)
            add_layout(list, random_layout(&list->random, size, counts[i], flags,
                                           prng_skewed(&list->random, 200000)));
}

TEST_BLOCKS(filters_decode_each_inner_codec_with_each_count_of_raw_planes) {
    for (size_t nth = 0; nth < INNER_CODECS; nth++) {
        for (uint32_t i = 0; i < 2 * size; i++) {
            uint32_t columns = (uint32_t)prng_skewed(&list->random, 9);
            layout how = random_layout(&list->random, size, columns, PLANES | i % 2, 9000);
            how.inner = inner_codec(nth);
            how.raw_planes = i / 2;
            add_layout(list, how);
        }
    }
}

TEST_BLOCKS(filters_decode_any_prefix_and_the_shortest_and_longest_tails) {
    static const uint32_t long_prefixes[] = {44, 131, 1023, 1024, 4097, 70001};
    for (uint32_t i = 0; i < 17 + COUNT_OF(long_prefixes); i++) {
        for (uint32_t columns = 1; columns <= 3; columns++) {
            layout how = random_layout(&list->random, size, columns, (i + columns) % 4, 5000);
            how.prefix = i < 17 ? i : long_prefixes[i - 17];
            how.tail = prng_below(&list->random, 2) ? 0 : 4 * columns * size - 1;
            add_layout(list, how);
        }
    }
}

// Differences are carried through many tiles.
TEST_BLOCKS(filters_decode_large_blocks) {
    const uint32_t counts[] = {1, 2, 7, LONGEST_ROW / size};
    for (uint32_t i = 0; i < COUNT_OF(counts); i++) {
        uint32_t flags = DELTA | (prng_below(&list->random, 2) ? PLANES : 0);
        size_t bytes = 1U << i == size ? MIB(2) + KIB(100) : KIB(300);
        add_layout(list, random_layout(&list->random, size, counts[i], flags, bytes));
    }
}

// Comparing the reference decoder's reason, if one is given, shows that the case breaks the
// intended rule. A valid block follows it, and must still decode.
static void add_damaged(block_list *list, test_block damaged, test_block valid,
                        const char *reason) {
    test_context("%s", damaged.label);
    const char *found = judge_by_reference(&damaged);
    if (damaged.result == STATUS_OK || (reason && strcmp(found, reason) != 0))
        FAIL("the reference says \"%s\", not \"%s\"", found, reason ? reason : "corrupt");
    add_block(list, damaged);
    add_block(list, valid);
}

static test_block resized(test_block block, size_t packed_size) {
    block.packed =
        memcpy(test_alloc(packed_size), block.packed, MIN(packed_size, block.packed_size));
    block.packed_size = packed_size;
    return block;
}

static void add_bad_field(block_list *list, test_block valid, size_t at, uint32_t value,
                          const char *reason) {
    test_block damaged = resized(valid, valid.packed_size);
    put_field((uint8_t *)damaged.packed, at, value);
    damaged.label = make_label("%u at byte %zu of %s", value, at, valid.label);
    add_damaged(list, damaged, valid, reason);
}

TEST_BLOCKS(filters_refuse_each_bad_field) {
    static const uint32_t inners[] = {0, 5, 6, 7, 128, 255};
    static const uint32_t value_sizes[] = {0, 3, 5, 6, 7, 9, 16, 255};
    const uint32_t counts[] = {0, LONGEST_ROW / size + 1, 0x10003, 1U << 29, 1U << 31, UINT32_MAX};
    for (uint32_t flags = 0; flags <= PLANES; flags += PLANES) {
        test_block valid =
            write_block(&list->random, random_layout(&list->random, size, 3, flags, 5000));
        uint32_t plain_size = (uint32_t)valid.plain_size;
        for (size_t i = 0; i < COUNT_OF(inners); i++)
            add_bad_field(list, valid, AT_INNER, inners[i], "the inner codec is out of range");
        for (size_t i = 0; i < COUNT_OF(value_sizes); i++)
            add_bad_field(list, valid, AT_VALUE_SIZE, value_sizes[i], NULL);
        for (uint32_t bit = 4; bit < 256; bit *= 2)
            add_bad_field(list, valid, AT_FLAGS, flags | bit, "a filter's flag is unknown");
        add_bad_field(list, valid, AT_RAW_PLANES, flags ? size : 1, "too many planes are raw");
        add_bad_field(list, valid, AT_RAW_PLANES, 255, "too many planes are raw");
        for (size_t i = 0; i < COUNT_OF(counts); i++)
            add_bad_field(list, valid, AT_COLUMNS, counts[i],
                          "the number of columns is out of range");
        add_bad_field(list, valid, AT_PREFIX, plain_size, "the prefix is too long");
        add_bad_field(list, valid, AT_PREFIX, UINT32_MAX, "the prefix is too long");
        add_bad_field(list, valid, AT_PREFIX, plain_size - 1, "a filter has no rows");
        add_bad_field(list, valid, AT_PREFIX, plain_size - 12 * size + 1, "a filter has no rows");
        add_bad_field(list, valid, AT_PREFIX, plain_size - 12 * size,
                      "the inner payload is missing");
        for (uint32_t byte = 0; byte < 4; byte++)
            add_bad_field(list, valid, AT_PADDING, 1U << 8 * byte, "a filter's padding is not 0");
    }
}

TEST_BLOCKS(filters_refuse_payloads_of_the_wrong_size) {
    for (size_t nth = 0; nth < INNER_CODECS; nth++) {
        layout how = random_layout(&list->random, size, 2, DELTA | PLANES, 5000);
        how.inner = inner_codec(nth);
        how.prefix = 5;
        test_block valid = write_block(&list->random, how);
        size_t no_inner = HEADER_SIZE + how.prefix + how.tail + how.rows * 2 * how.raw_planes;
        const size_t sizes[] = {
            1,        HEADER_SIZE - 1, HEADER_SIZE,           no_inner - 1,
            no_inner, no_inner + 1,    valid.packed_size - 1, valid.packed_size + 1};
        for (size_t i = 0; i < COUNT_OF(sizes); i++)
            add_damaged(list, resized(valid, sizes[i]), valid, NULL);
    }
}
