// Every decoder takes whatever man/gcz.5 allows, well beyond what the encoders write.
#include "test/unit/lzss_payloads.h"

static void check_decode(const engine *const *engines, const test_block *blocks, size_t count) {
    check_with_reference(blocks, count);
    for (const engine *const *on = engines; *on; on++)
        engine_check_decode(*on, blocks, count);
}

// Plain bytes that cost next to nothing, so that a wasteful section still fits in a payload.
static void add_ballast(block_writer *writer, size_t size) {
    add_literals(writer, LITERALS_RANDOM, 251);
    writer_add_match(writer, size - 251, 251);
    writer_end_section(writer);
}

TEST_ON_ENGINE_LIST(lzss_decodes_generated_payloads) {
    test_block blocks[400];
    block_writer *writer = writer_open(&(prng){1});
    for (size_t i = 0; i < COUNT_OF(blocks); i++)
        blocks[i] =
            generate_block(writer, 64 + prng_skewed(writer->random, ENGINE_BLOCK_SIZE - 64));
    check_decode(engines, blocks, COUNT_OF(blocks));
}

TEST_ON_ENGINE_LIST(lzss_decodes_large_generated_payloads) {
    test_block blocks[4];
    block_writer *writer = writer_open(&(prng){2});
    for (size_t i = 0; i < COUNT_OF(blocks); i++)
        blocks[i] = generate_block(writer, prng_between(writer->random, KIB(300), MIB(2)));
    check_decode(engines, blocks, COUNT_OF(blocks));
}

TEST_ON_ENGINE_LIST(lzss_decodes_streams_of_every_count_of_parts) {
    static const size_t counts[] = {1,     2,     31,    33,    127,   129,   8191,  8192, 8193,
                                    16384, 16385, 24577, 32769, 40961, 49153, 57345, 65535};
    test_block blocks[COUNT_OF(counts) * LITERAL_STYLES], *next = blocks;
    block_writer *writer = writer_open(&(prng){3});
    for (literal_style style = 0; style < LITERAL_STYLES; style++) {
        for (size_t i = 0; i < COUNT_OF(counts); i++) {
            add_ballast(writer, BYTES_FOR_A_SECTION);
            add_literals(writer, style, counts[i]);
            *next++ = writer_end_block(writer, "a section without sequences");
        }
    }
    check_decode(engines, blocks, COUNT_OF(blocks));
}

// 13 symbols in 12 bytes is the least that can be coded, and leaves the last part one symbol.
TEST_ON_ENGINE_LIST(lzss_decodes_the_shortest_coded_streams) {
    test_block blocks[120];
    block_writer *writer = writer_open(&(prng){4});
    for (size_t i = 0; i < COUNT_OF(blocks); i++) {
        writer_add_literal(writer, 1);
        writer_add_match(writer, 90, 1);
        for (size_t count = 1; count < 13 + i / 8; count++)
            writer_add_literal(writer, (uint8_t)prng_below(writer->random, 2));
        blocks[i] = writer_end_block(writer, "a few literals of two values");
    }
    check_decode(engines, blocks, COUNT_OF(blocks));
}

// Each offset is that of the sequence `distance` before, back to the start of the section.
static test_block chain_of_recalled_offsets(block_writer *writer, size_t distance) {
    add_ballast(writer, KIB(32));
    for (size_t i = 0; i < distance; i++)
        writer_add_match(writer, 3, 100 + 7 * i);
    for (size_t i = 0; i < 3000; i++) {
        add_literals(writer, LITERALS_RANDOM, i % 2);
        writer_add_match(writer, 2 + i % 5, writer->earlier_offsets[distance - 1]);
    }
    return writer_end_block(writer, "a chain of recalled offsets");
}

// The section before leaves other offsets, which must be forgotten.
static test_block initial_offsets(block_writer *writer, size_t new_offsets) {
    for (size_t i = 0; i < 3; i++) {
        add_literals(writer, LITERALS_RANDOM, 40);
        for (size_t j = 0; j < new_offsets; j++)
            writer_add_match(writer, 5, 20 + j);
        for (size_t j = 0; j < REMEMBERED_OFFSETS; j++) {
            add_literals(writer, LITERALS_RANDOM, 2);
            writer_add_match(writer, 4, j == 0 ? 1 : 30 + j);
        }
        writer_add_match(writer, BYTES_FOR_A_SECTION, 37);
        writer_end_section(writer);
    }
    return writer_end_block(writer, "the offsets before the first sequence");
}

TEST_ON_ENGINE_LIST(lzss_decodes_recalled_offsets) {
    test_block blocks[REMEMBERED_OFFSETS * 5], *next = blocks;
    block_writer *writer = writer_open(&(prng){5});
    for (size_t i = 0; i < REMEMBERED_OFFSETS; i++) {
        *next++ = chain_of_recalled_offsets(writer, i + 1);
        for (size_t again = 0; again < 4; again++)
            *next++ = initial_offsets(writer, i);
    }
    check_decode(engines, blocks, COUNT_OF(blocks));
}

// A block ends with each, where a decoder that copies in wide steps must hold back.
TEST_ON_ENGINE_LIST(lzss_decodes_every_short_offset_at_every_short_length) {
    test_block blocks[70];
    block_writer *writer = writer_open(&(prng){6});
    for (size_t offset = 1; offset <= COUNT_OF(blocks); offset++) {
        add_literals(writer, LITERALS_RANDOM, offset);
        for (size_t i = 0; i < 140; i++) {
            add_literals(writer, LITERALS_RANDOM, 1 + i % 5);
            writer_add_match(writer, 2 + (i + offset) % 140, offset);
        }
        blocks[offset - 1] = writer_end_block(writer, "one offset");
    }
    check_decode(engines, blocks, COUNT_OF(blocks));
}

static test_block dense_matches(block_writer *writer, size_t run, size_t farthest) {
    add_ballast(writer, KIB(48));
    for (size_t i = 0; i < MOST_SYMBOLS; i++) {
        add_literals(writer, LITERALS_SKEWED, run);
        writer_add_match(writer, 2, prng_skewed(writer->random, farthest));
    }
    return writer_end_block(writer, "65,535 matches of two bytes");
}

// Each match reads the one before it, so none can be copied ahead of its turn.
static test_block chain_of_matches(block_writer *writer, size_t longest) {
    add_literals(writer, LITERALS_RANDOM, longest);
    for (size_t i = 0, length = longest; writer->size < KIB(150); i++) {
        if (writer->counts[STREAM_TOKENS] == 20000)
            writer_end_section(writer);
        add_literals(writer, LITERALS_RANDOM, i % 16 == 0);
        size_t offset = prng_between(writer->random, length / 2 + 1, length);
        length = prng_between(writer->random, longest / 2, longest);
        writer_add_match(writer, length, offset);
    }
    return writer_end_block(writer, "a chain of overlapping matches");
}

TEST_ON_ENGINE_LIST(lzss_decodes_dense_and_dependent_matches) {
    test_block blocks[8], *next = blocks;
    block_writer *writer = writer_open(&(prng){7});
    *next++ = dense_matches(writer, 0, 300);
    *next++ = dense_matches(writer, 1, 4);
    *next++ = dense_matches(writer, 1, 4000);
    for (size_t longest = 6; longest < 2000; longest *= 4)
        *next++ = chain_of_matches(writer, longest);
    check_decode(engines, blocks, (size_t)(next - blocks));
}

static test_block most_sections(block_writer *writer, size_t count, size_t largest) {
    for (size_t i = 1; i < count; i++) {
        add_random_sequences(writer, prng_skewed(writer->random, largest));
        writer_end_section(writer);
    }
    // No symbol stands for a length as great as the largest block.
    size_t left = (count - 1) * BYTES_FOR_A_SECTION + 1 - writer->size;
    writer_add_match(writer, left / 2, writer->size);
    writer_add_match(writer, left - left / 2, writer->size);
    return writer_end_block(writer, "the most sections allowed");
}

TEST_ON_ENGINE_LIST(lzss_decodes_the_most_and_the_smallest_sections) {
    test_block blocks[30], *next = blocks;
    block_writer *writer = writer_open(&(prng){8});
    for (size_t count = 2; count <= ENGINE_BLOCK_SIZE / BYTES_FOR_A_SECTION; count++) {
        *next++ = most_sections(writer, count, 1);
        *next++ = most_sections(writer, count, 3000);
    }
    check_decode(engines, blocks, COUNT_OF(blocks));
}

static test_block full_streams(block_writer *writer) {
    add_literals(writer, LITERALS_RANDOM, 5000);
    writer_end_section(writer);
    for (size_t i = 0; i < MOST_SYMBOLS; i++) {
        add_literals(writer, LITERALS_BURSTS, 1);
        writer_add_match(writer, 32 + prng_skewed(writer->random, 100), 1 + i % 4999);
    }
    writer_end_section(writer);
    for (size_t i = 0; i < MOST_SYMBOLS / 3; i++) {
        add_literals(writer, LITERALS_SKEWED, 3);
        writer_add_match(writer, 2, writer->size);
    }
    return writer_end_block(writer, "the longest streams");
}

// The longest run and match, and then offsets of every width, up to the greatest that has a
// symbol.
static test_block largest_numbers(block_writer *writer) {
    add_literals(writer, LITERALS_RANDOM, MOST_SYMBOLS);
    writer_add_match(writer, BLOCK_SIZE_MAX / 2 - KIB(40), MOST_SYMBOLS);
    writer_add_match(writer, BLOCK_SIZE_MAX / 2 - KIB(40), MOST_SYMBOLS);
    writer_end_section(writer);
    while (writer->size < BLOCK_SIZE_MAX - 100)
        writer_add_match(writer, 7, prng_skewed(writer->random, writer->size));
    writer_add_match(writer, BLOCK_SIZE_MAX - 2 - writer->size, writer->size);
    writer_add_match(writer, 2, BLOCK_SIZE_MAX - 9);
    return writer_end_block(writer, "the largest numbers");
}

static test_block lengths_of_every_width(block_writer *writer) {
    add_literals(writer, LITERALS_RANDOM, 1000);
    for (size_t length = 2; length < MIB(1); length += length / 3 + 1) {
        add_literals(writer, LITERALS_RANDOM, 1);
        writer_add_match(writer, length, prng_skewed(writer->random, writer->size));
    }
    return writer_end_block(writer, "lengths of every width");
}

TEST_ON_ENGINE_LIST(lzss_decodes_the_limits_of_the_format) {
    test_block blocks[4];
    block_writer *writer = writer_open(&(prng){9});
    blocks[0] = full_streams(writer);
    blocks[1] = lengths_of_every_width(writer);
    blocks[2] = largest_numbers(writer);
    blocks[3] = most_sections(writer, BLOCK_SIZE_MAX / BYTES_FOR_A_SECTION, 100);
    check_decode(engines, blocks, COUNT_OF(blocks));
}
