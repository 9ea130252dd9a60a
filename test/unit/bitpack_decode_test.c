// Every decoder agrees with the reference on all that man/gcz.5 allows, and on seeded damage.
#include <string.h>

#include "test/unit/bitpack_writer.h"
#include "test/unit/lzss_payloads.h"
#include "test/unit/mutations.h"
#include "util/crc32c.h"

// This payload was worked out from gcz(5) with no encoder, so it checks the reference decoder too.
TEST_ON_ENGINES(bitpack_decodes_a_worked_example) {
    static const uint8_t packed[32 + 2 * BYTES_FOR_A_BIT + 2] = {
        2,           0x77, [8] = 10,       // two-byte values, a tail, and a step of 10
        [16] = 2,    3,    1,        0x28, // width 2, one outlier of 3 bits, scaled, zigzag
        0xE8,        0x03, 5,        0,    // origin 1,000, base 5
        [32] = 0x0E,                       // residuals 0 and 32 are 2 and 3
        [36] = 0x01,                       // residual 1 is 1
        [288] = 2,   0x14,                 // residual 2 has the upper bits 5, so it is 20
    };
    uint16_t values[201] = {1015, 1010, 1115};
    for (size_t i = 3; i < 200; i++)
        values[i] = (uint16_t)(values[i - 1] + 5 - (i == 32 ? 20 : 0));
    values[200] = 0x77;
    const test_block block = {.label = "the example",
                              .codec = CODEC_PAFL,
                              .packed = packed,
                              .packed_size = sizeof packed,
                              .plain = (const uint8_t *)values,
                              .plain_size = sizeof values - 1,
                              .crc = crc32c(0, values, sizeof values - 1)};
    check_with_reference(&block, 1);
    engine_check_decode(on, &block, 1);
}

TEST_ON_ENGINES(bitpack_decodes_each_width_in_each_mode) {
    prng random = {1};
    test_block blocks[2 * (9 + 17 + 33 + 65)], *next = blocks;
    FOR_FL_AND_PAFL (codec) {
        FOR_EACH_VALUE_SIZE(size) {
            for (unsigned width = 0; width <= 8 * size; width++, next++) {
                written_vector vectors[4] = {0}; // the first only makes the block shrink
                for (unsigned mode = 0; mode < 3; mode++) {
                    vectors[1 + mode] = generate_vector(&random, codec, size, width, VECTOR);
                    vectors[1 + mode].mode = mode;
                }
                *next =
                    join_vectors(&random, codec, size, COUNT_OF(vectors) * VECTOR * size, vectors);
                next->label = make_label("%s of width %u", next->label, width);
                judge_by_reference(next);
                CHECK(next->result == STATUS_OK && next->packed_size < next->plain_size);
            }
        }
    }
    engine_check_decode(on, blocks, COUNT_OF(blocks));
}

// Each value size and codec comes up in any eight in a row.
static test_block generate_nth(prng *random, size_t n, size_t most_values) {
    unsigned size = 1U << n % 4;
    return generate_bitpack_block(random, n / 4 % 2 ? CODEC_FL : CODEC_PAFL, size,
                                  100 + prng_skewed(random, most_values * size));
}

// Odd plain sizes leave the blocks after them unaligned.
TEST_ON_ENGINES(bitpack_decodes_generated_payloads) {
    prng random = {2};
    test_block blocks[600];
    for (size_t i = 0; i < COUNT_OF(blocks); i++)
        blocks[i] = generate_nth(&random, i, 30000);
    engine_check_decode(on, blocks, COUNT_OF(blocks));
}

TEST_ON_ENGINES(bitpack_decodes_generated_payloads_of_many_vectors) {
    prng random = {3};
    const test_block blocks[] = {generate_bitpack_block(&random, CODEC_PAFL, 1, MIB(2) + 1027),
                                 generate_bitpack_block(&random, CODEC_PAFL, 8, MIB(1) - 3),
                                 generate_bitpack_block(&random, CODEC_FL, 4, MIB(1))};
    engine_check_decode(on, blocks, COUNT_OF(blocks));
}

// A block must shrink, so no archive has these; but a decoder must be safe at any size.
TEST(bitpack_decodes_blocks_with_no_whole_value) {
    static const uint8_t packed[16 + CODEC_READ_SLACK] = {8, 't', 'a', 'i', 'l', 'e', 'n', 'd', 9};
    FOR_FL_AND_PAFL (codec) {
        for (size_t size = 1; size < 8; size++) {
            test_context("%zu bytes with %s", size, codecs[codec].name);
            test_block block = {
                .codec = codec, .packed = packed, .packed_size = 16, .plain_size = size};
            judge_by_reference(&block);
            CHECK_EQUAL(block.result, STATUS_OK);
            CHECK_BYTES(block.plain, "tailend", size);

            uint8_t *plain = test_alloc(size);
            CHECK_EQUAL(codecs[codec].decode(packed, 16, plain, size, NULL), STATUS_OK);
            CHECK_BYTES(plain, "tailend", size);
        }
    }
}

// Only the shapes at the start and the outliers at the end can be invalid, so damage goes there.
static size_t choose_place(prng *random, const test_block *block) {
    size_t value_size = block->packed[0];
    size_t vector = prng_below(random, DIVIDE_UP(block->plain_size / value_size, VECTOR));
    switch (prng_below(random, 8)) {
    case 0:
        return prng_skewed(random, 16) - 1;
    case 1:
    case 2:
    case 3:
        return 16 + vector * (4 + 2 * value_size) + prng_below(random, 4);
    case 4:
        return prng_below(random, block->packed_size);
    default:
        return block->packed_size - prng_skewed(random, block->packed_size);
    }
}

static test_block mutate(prng *random, test_block block) {
    uint8_t *packed = memcpy(test_alloc(block.packed_size), block.packed, block.packed_size);
    size_t at = choose_place(random, &block);
    switch (prng_below(random, 10)) {
    case 0:
        packed[at] = (uint8_t)prng_next(random);
        break;
    case 1:
        memset(packed + at, prng_below(random, 2) ? 0xFF : 0,
               prng_skewed(random, block.packed_size - at));
        break;
    case 2: // keeps the count of a map
        packed[at] = (uint8_t)(packed[at] << 4 | packed[at] >> 4);
        break;
    case 3:
        block.packed_size = MAX(at, 1);
        break;
    case 4: // the last vector may lose the values that its outliers are for
        block.plain_size -= prng_skewed(random, block.plain_size - block.packed_size) - 1;
        break;
    case 5:
        block.codec = block.codec == CODEC_FL ? CODEC_PAFL : CODEC_FL;
        break;
    default:
        packed[at] ^= (uint8_t)(1 << prng_below(random, 8));
    }
    block.packed = packed;
    const char *reason = judge_by_reference(&block);
    block.label = make_label("%s, changed at %zu: %s", block.label, at, reason);
    return block;
}

TEST_ON_ENGINES(bitpack_agrees_with_the_reference_on_mutated_payloads) {
    const size_t count = 2400, copies = 20;
    prng random = {4};
    test_block *blocks = test_alloc(count * sizeof *blocks);
    size_t corrupt = 0;
    for (size_t first = 0; first < count; first += copies) {
        test_block original = generate_nth(&random, first / copies, 8000);
        for (size_t i = first; i < first + copies; i++) {
            blocks[i] = i % 5 == 0 ? original : mutate(&random, original); // whole neighbours
            corrupt += blocks[i].result != STATUS_OK;
        }
    }
    CHECK(corrupt > count / 5 && corrupt < count * 3 / 4); // both outcomes are common
    engine_check_decode(on, blocks, count);
    check_writes_stay_inside(on, blocks, count);
}
