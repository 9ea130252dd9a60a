// Makes random sections in many styles, and asks the reference decoder about blocks.
#include "test/unit/lzss_payloads.h"

#include "test/reference/reference.h"
#include "util/crc32c.h"

static size_t next_literal(prng *random, literal_style style, size_t position) {
    switch (style) {
    case LITERALS_SAME:
        return 255;
    case LITERALS_FEW:
        return prng_below(random, 4) * 85;
    case LITERALS_SKEWED:
        return prng_skewed(random, 256) * 77;
    case LITERALS_BURSTS:
        return position % 512 < 160 ? prng_next(random) : ' ';
    default:
        return prng_next(random);
    }
}

void add_literals(block_writer *writer, literal_style style, size_t count) {
    for (size_t i = 0; i < count; i++)
        writer_add_literal(writer, (uint8_t)next_literal(writer->random, style, writer->size));
}

typedef struct {
    literal_style literals;
    size_t longest_run, longest_match, farthest;
    size_t repeats_in_8; // how many offsets are those of earlier sequences
    bool is_uniform;     // runs and matches are all the longest, so their streams hold one symbol
} section_style;

static section_style random_style(prng *random) {
    static const size_t runs[] = {0, 1, 2, 4, 20, 300, MOST_SYMBOLS};
    static const size_t matches[] = {2, 4, 16, 34, 100, 600, MIB(1)};
    static const size_t reaches[] = {4, 40, 1000, 70000, BLOCK_SIZE_MAX, BLOCK_SIZE_MAX};
    section_style style;
    style.literals = (literal_style)prng_below(random, LITERAL_STYLES);
    style.longest_run = runs[prng_below(random, COUNT_OF(runs))];
    style.longest_match = matches[prng_below(random, COUNT_OF(matches))];
    style.farthest = reaches[prng_below(random, COUNT_OF(reaches))];
    style.repeats_in_8 = prng_below(random, 9);
    style.is_uniform = prng_below(random, 8) == 0;
    return style;
}

static size_t random_offset(block_writer *writer, const section_style *style) {
    prng *random = writer->random;
    size_t farthest = MIN(style->farthest, writer->size);
    if (prng_below(random, 8) < style->repeats_in_8)
        return writer->earlier_offsets[prng_below(random, REMEMBERED_OFFSETS)];
    return prng_below(random, 32) ? prng_skewed(random, farthest) : farthest;
}

static size_t random_size(prng *random, const section_style *style, size_t least, size_t most) {
    return style->is_uniform ? most : least + prng_skewed(random, most - least + 1) - 1;
}

void add_random_sequences(block_writer *writer, size_t size) {
    const section_style style = random_style(writer->random);
    const size_t end = writer->size + size;
    // If the earlier bytes were all equal, a wrong offset would go unnoticed.
    if (writer->size == 0)
        add_literals(writer, LITERALS_RANDOM, prng_skewed(writer->random, MIN(size, 64)));
    while (writer->size < end && writer->counts[STREAM_TOKENS] < MOST_SYMBOLS) {
        size_t room = MOST_SYMBOLS - writer->counts[STREAM_LITERALS];
        size_t run = random_size(writer->random, &style, 0, style.longest_run);
        size_t length = random_size(writer->random, &style, 2, style.longest_match);
        run = MIN(run, room);
        add_literals(writer, style.literals, MIN(run, end - writer->size));
        if (end - writer->size < 2) {
            if (run < room)
                add_literals(writer, style.literals, end - writer->size);
            return;
        }
        writer_add_match(writer, MIN(length, end - writer->size), random_offset(writer, &style));
    }
}

test_block generate_block(block_writer *writer, size_t size) {
    for (;;) {
        size_t sections = prng_skewed(writer->random, DIVIDE_UP(size, BYTES_FOR_A_SECTION));
        for (; sections > 0 && writer->size < size; sections--) {
            size_t left = size - writer->size, share = DIVIDE_UP(left, sections);
            add_random_sequences(
                writer, sections == 1 ? left : prng_between(writer->random, 1, 2 * share - 1));
            writer_end_section(writer);
        }
        bool has_room_for_sections =
            writer->section_count <= DIVIDE_UP(writer->size, BYTES_FOR_A_SECTION);
        test_block block = writer_end_block(writer, "generated");
        if (has_room_for_sections && block.packed_size < block.plain_size)
            return block;
    }
}

const char *judge_by_reference(test_block *block) {
    uint8_t *plain = test_alloc(block->plain_size);
    reference_verdict verdict = reference_decode_payload(
        codecs[block->codec].number, block->packed, block->packed_size, plain, block->plain_size);
    block->result = verdict.outcome == REFERENCE_VALID   ? STATUS_OK
                    : verdict.outcome == REFERENCE_NEWER ? STATUS_NEWER
                                                         : STATUS_BAD_PAYLOAD;
    block->plain = plain;
    block->crc = crc32c(0, plain, block->plain_size);
    return verdict.reason;
}

void check_with_reference(const test_block *blocks, size_t count) {
    for (size_t i = 0; i < count; i++) {
        test_block judged = blocks[i];
        test_context("decoding block %zu (%s, %zu bytes from %zu) with the reference", i,
                     judged.label, judged.plain_size, judged.packed_size);
        CHECK(judged.codec == CODEC_STORED || judged.packed_size < judged.plain_size);
        const char *reason = judge_by_reference(&judged);
        if (judged.result != STATUS_OK)
            FAIL("the payload is corrupt: %s", reason);
        CHECK_BYTES(judged.plain, blocks[i].plain, judged.plain_size);
    }
}
