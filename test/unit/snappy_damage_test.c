// Damaged Snappy: every engine gives the same verdict, and leaves the blocks around it alone.
#include "test/unit/mutations.h"
#include "test/unit/snappy_streams.h"
#include "util/bytes.h"
#include "util/crc32c.h"

// Puts a valid block on both sides of each of `blocks`, to show up any write out of bounds.
static void check_between_valid_blocks(const engine *on, const test_block *blocks, size_t count) {
    prng random = {1};
    test_block *list = test_alloc((2 * count + 1) * sizeof *list);
    for (size_t i = 0; i <= 2 * count; i++)
        list[i] = i % 2 ? blocks[i / 2]
                        : libsnappy_encode_block(SAMPLE_PERIODS, &random,
                                                 prng_between(&random, 100, 200));
    engine_check_decode(on, list, 2 * count + 1);
}

#define STREAM(label, plain_size, bytes)                                                           \
    { label, plain_size, bytes, sizeof(bytes) - 1 }

// The bytes are in octal. \14 is a literal of 4, \16 and \17 are copies
// of 4 with offsets of two and four bytes, and \1 is one with an offset of one byte.
static const struct {
    const char *label;
    size_t plain_size;
    const char *bytes;
    size_t size;
} bad_streams[] = {
    STREAM("nothing", 4, ""),
    STREAM("only a preamble", 4, "\4"),
    STREAM("preamble cut short", 4, "\204"),
    STREAM("preamble too small", 4, "\3\14wxyz"),
    STREAM("preamble too large", 4, "\5\14wxyz"),
    STREAM("sound, but of another size", 5, "\4\14wxyz"),
    STREAM("preamble of six bytes", 4, "\204\200\200\200\200\0\14wxyz"),
    STREAM("preamble past 32 bits", 4, "\204\200\200\200\20\14wxyz"),
    STREAM("too few bytes", 5, "\5\14wxyz"),
    STREAM("literal past the input", 4, "\4\14wxy"),
    STREAM("literal past the output", 3, "\3\14wxyz"),
    STREAM("literal length missing", 4, "\4\360"),
    STREAM("literal length cut short", 4, "\4\374\3\0\0"),
    STREAM("literal length with a high byte", 4, "\4\374\3\0\0\1wxyz"),
    STREAM("literal length with the sign bit", 4, "\4\374\3\0\0\200wxyz"),
    STREAM("literal length that wraps to 0", 4, "\4\374\377\377\377\377\14wxyz"),
    STREAM("literal length that wraps the position", 4, "\4\374\372\377\377\377wxyz"),
    STREAM("tag after the end", 4, "\4\14wxyz\0"),
    STREAM("literal after the end", 4, "\4\14wxyz\0w"),
    STREAM("copy after the end", 4, "\4\14wxyz\1\4"),
    STREAM("copy first", 4, "\4\1\1"),
    STREAM("copy past the output", 7, "\7\14wxyz\1\4"),
    STREAM("one-byte offset of 0", 8, "\10\14wxyz\1\0"),
    STREAM("two-byte offset of 0", 8, "\10\14wxyz\16\0\0"),
    STREAM("four-byte offset of 0", 8, "\10\14wxyz\17\0\0\0\0"),
    STREAM("one-byte offset before the start", 8, "\10\14wxyz\1\5"),
    STREAM("two-byte offset before the start", 8, "\10\14wxyz\16\5\0"),
    STREAM("four-byte offset before the start", 8, "\10\14wxyz\17\5\0\0\0"),
    STREAM("offset with bits in the tag", 8, "\10\14wxyz\41\4"),
    STREAM("offset past 16 bits", 8, "\10\14wxyz\17\4\0\1\0"),
    STREAM("offset of all ones", 8, "\10\14wxyz\17\377\377\377\377"),
    STREAM("one-byte offset missing", 8, "\10\14wxyz\1"),
    STREAM("two-byte offset cut short", 8, "\10\14wxyz\16\4"),
    STREAM("four-byte offset cut short", 8, "\10\14wxyz\17\4\0\0"),
};

TEST_ON_ENGINES(snappy_rejects_bad_streams) {
    test_block blocks[COUNT_OF(bad_streams) + 1];
    for (size_t i = 0; i < COUNT_OF(bad_streams); i++)
        blocks[i] = snappy_wrap_stream(bad_streams[i].label, bad_streams[i].bytes,
                                       bad_streams[i].size, NULL, bad_streams[i].plain_size);
    blocks[COUNT_OF(bad_streams)] =
        snappy_wrap_stream("what they were made from", "\10\14wxyz\1\4", 8, "wxyzwxyz", 8);
    check_between_valid_blocks(on, blocks, COUNT_OF(blocks));
}

// Two pieces of zeros, all in copies of 64. One copy in the second has the given offset.
static test_block zeros_with_offset(size_t copy_index, size_t offset) {
    enum {
        COPIES = SNAPPY_PIECE / SNAPPY_MAX_COPY - 1,
        PLAIN_SIZE = 2 * SNAPPY_PIECE
    };
    static const uint8_t opening[5 + SNAPPY_MAX_COPY] = {0x80, 0x80, 4, 0360, SNAPPY_MAX_COPY - 1};
    size_t piece_size = sizeof opening + (size_t)3 * COPIES,
           size = 2 * (SNAPPY_SIZE_BYTES + piece_size);
    uint8_t *packed = test_alloc(size), *out = packed + (size_t)2 * SNAPPY_SIZE_BYTES;
    for (size_t piece = 0; piece < 2; piece++) {
        store32(packed + piece * SNAPPY_SIZE_BYTES, (uint32_t)piece_size);
        out = mempcpy(out, opening, sizeof opening);
        for (size_t i = 0; i < COPIES; i++, out += 3) {
            *out = SNAPPY_COPY_2 | (SNAPPY_MAX_COPY - 1) << 2;
            store16(out + 1, (uint16_t)(piece == 1 && i == copy_index ? offset : SNAPPY_MAX_COPY));
        }
    }
    static const uint8_t zeros[PLAIN_SIZE];
    return (test_block){"one odd offset",
                        zeros,
                        packed,
                        PLAIN_SIZE,
                        size,
                        crc32c(0, zeros, PLAIN_SIZE),
                        CODEC_SNAPPY,
                        .result = STATUS_OK};
}

// The bytes before the piece are zeros too, so the checksum would not catch a lax decoder.
TEST_ON_ENGINES(snappy_keeps_offsets_within_their_piece) {
    static const size_t copy_indexes[] = {0, 1, 31, 32, 500, 1022};
    test_block blocks[3 * COUNT_OF(copy_indexes)], *next = blocks;
    for (size_t i = 0; i < COUNT_OF(copy_indexes); i++, next += 3) {
        size_t to_start = (copy_indexes[i] + 1) * SNAPPY_MAX_COPY;
        next[0] = zeros_with_offset(copy_indexes[i], to_start);
        next[1] = zeros_with_offset(copy_indexes[i], to_start + 1);
        next[2] = zeros_with_offset(copy_indexes[i], 0);
        next[1].result = next[2].result = STATUS_BAD_PAYLOAD;
    }
    check_between_valid_blocks(on, blocks, COUNT_OF(blocks));
}

// Gives the block a payload of its own, cut or padded to exactly `size` bytes.
static uint8_t *resize_payload(test_block *block, size_t size) {
    uint8_t *packed = memcpy(test_alloc(size), block->packed, MIN(size, block->packed_size));
    block->packed = packed;
    block->packed_size = size;
    return packed;
}

TEST_ON_ENGINES(snappy_rejects_bad_size_tables) {
    const test_block valid = libsnappy_encode_block(SAMPLE_TEXT, &(prng){2}, 2 * SNAPPY_PIECE + 99);
    const uint32_t first = load32(valid.packed), second = load32(valid.packed + SNAPPY_SIZE_BYTES);
    const size_t size = valid.packed_size;
    const struct {
        const char *label;
        uint32_t first, second;
        size_t payload_size;
    } tables[] = {
        {"payload of one byte", first, second, 1},
        {"payload ends in the table", first, second, (size_t)3 * SNAPPY_SIZE_BYTES - 1},
        {"only the table", first, second, (size_t)3 * SNAPPY_SIZE_BYTES},
        {"last byte missing", first, second, size - 1},
        {"a byte after the last piece", first, second, size + 1},
        {"boundary too early", first - 1, second + 1, size},
        {"boundary too late", first + 1, second - 1, size},
        {"empty piece", 0, first + second, size},
        {"size past the payload", first, (uint32_t)size, size},
        {"size of all ones", UINT32_MAX, second, size},
        {"sum that wraps to the right total", first + (1U << 31), second + (1U << 31), size},
    };
    test_block blocks[COUNT_OF(tables)];
    for (size_t i = 0; i < COUNT_OF(tables); i++) {
        blocks[i] = valid;
        blocks[i].label = tables[i].label;
        blocks[i].result = STATUS_BAD_PAYLOAD;
        uint32_t sizes[] = {tables[i].first, tables[i].second};
        memcpy(resize_payload(&blocks[i], tables[i].payload_size), sizes,
               MIN(sizeof sizes, tables[i].payload_size));
    }
    check_between_valid_blocks(on, blocks, COUNT_OF(blocks));
}

// Corrects the table of sizes, so that the damage reaches the stream's decoder.
static void resize_last_piece(prng *random, test_block *block) {
    size_t entry =
        (size_t)(snappy_piece_count((uint32_t)block->plain_size) - 1) * SNAPPY_SIZE_BYTES;
    size_t old_size = load32(block->packed + entry);
    size_t new_size = old_size + 3 - prng_skewed(random, old_size + 3);
    store32(resize_payload(block, block->packed_size - old_size + new_size) + entry,
            (uint32_t)new_size);
}

static void alter_bytes(prng *random, test_block *block) {
    size_t size = block->packed_size;
    uint8_t *packed = resize_payload(block, size);
    for (size_t edits = prng_skewed(random, 3); edits; edits--) {
        size_t at =
            prng_below(random, 4) ? prng_below(random, size) : size - prng_skewed(random, size);
        switch (prng_below(random, 4)) {
        case 0:
            packed[at] ^= (uint8_t)(1U << prng_below(random, 8));
            break;
        case 1:
            packed[at] = (uint8_t)prng_next(random);
            break;
        case 2:
            memset(packed + at, 0, prng_between(random, 1, MIN(3, size - at)));
            break;
        default:
            memmove(packed + at, packed + at + 1, size - at - 1);
        }
    }
}

// Expects what libsnappy makes of the result. Of the mutants that still decode, half get a CRC to
// match, so that their bytes are compared too.
static test_block mutate(prng *random, test_block block) {
    (prng_below(random, 8) ? alter_bytes : resize_last_piece)(random, &block);
    block.plain = libsnappy_decode_block(&block);
    block.result = STATUS_BAD_PAYLOAD;
    if (block.plain) {
        uint32_t crc = crc32c(0, block.plain, block.plain_size);
        if (prng_below(random, 2))
            block.crc = crc;
        block.result = block.crc == crc ? STATUS_OK : STATUS_BAD_CHECKSUM;
    }
    return block;
}

enum {
    MUTANTS = 2000,
    MUTANTS_PER_ORIGINAL = 10,
};

static test_block *mutants(uint64_t seed) {
    prng random = {seed};
    test_block *blocks = test_alloc(MUTANTS * sizeof *blocks);
    for (size_t i = 0; i < MUTANTS;) {
        size_t size = prng_below(&random, 32) ? 16 + prng_skewed(&random, KIB(16))
                                              : SNAPPY_PIECE + prng_skewed(&random, SNAPPY_PIECE);
        sample_kind kind = (sample_kind)prng_below(&random, SAMPLE_KINDS);
        test_block original = prng_below(&random, 2) ? snappy_generate_block(&random, size)
                                                     : libsnappy_encode_block(kind, &random, size);
        for (size_t round = 0; round < MUTANTS_PER_ORIGINAL; round++)
            blocks[i++] = mutate(&random, original);
    }
    return blocks;
}

static size_t count_with(const test_block *blocks, status result) {
    size_t count = 0;
    for (size_t i = 0; i < MUTANTS; i++)
        count += blocks[i].result == result;
    return count;
}

TEST_ON_ENGINES(snappy_agrees_with_libsnappy_on_mutants) {
    const test_block *blocks = mutants(3);
    CHECK(count_with(blocks, STATUS_OK) > MUTANTS / 20);
    CHECK(count_with(blocks, STATUS_BAD_CHECKSUM) > MUTANTS / 20);
    CHECK(count_with(blocks, STATUS_BAD_PAYLOAD) > MUTANTS / 20);
    check_between_valid_blocks(on, blocks, MUTANTS);
    check_writes_stay_inside(on, blocks, MUTANTS);
}
