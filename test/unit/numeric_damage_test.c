// Numeric payloads that break one rule each, and seeded damage to valid ones.
#include <string.h>

#include "codecs/numeric/model.h"
#include "test/reference/reference.h"
#include "test/unit/mutations.h"
#include "test/unit/numeric_columns.h"

enum {
    COUNT = 300, // values of four bytes
};

// A page with a dictionary of two entries, which is a sparse stream with two exceptions, and coded
// indexes that are all the same.
typedef struct {
    uint32_t block_steps, page_steps, stream_steps;
    uint32_t positions[2];
    uint32_t index, lag, frequency, state, word_count;
} page_recipe;

static const page_recipe valid = {.page_steps = PAGE_DICTIONARY,
                                  .positions = {0, 1},
                                  .index = 1,
                                  .frequency = SLOTS,
                                  .state = STATE_MIN};

// A valid block's plain bytes are all 7.
static test_block checked_by_reference(test_block block) {
    uint8_t *plain = test_alloc(block.plain_size);
    test_context("%s", block.label);
    reference_outcome outcome = reference_decode_payload(codecs[CODEC_NUMERIC].number, block.packed,
                                                         block.packed_size, plain, block.plain_size)
                                    .outcome;
    CHECK_EQUAL(outcome, block.result == STATUS_OK      ? REFERENCE_VALID
                         : block.result == STATUS_NEWER ? REFERENCE_NEWER
                                                        : REFERENCE_CORRUPT);
    block.plain = memset(plain, 7, block.plain_size);
    return block;
}

static test_block write_page(const char *label, page_recipe recipe, status result) {
    uint8_t *packed = test_alloc(200), *page = packed + NUMERIC_HEADER_SIZE + 4;
    uint8_t *to = put_field(put_field(page, steps_field(recipe.page_steps), 2), 2 - 1, 2);
    to = put_field(put_field(put_field(to, steps_field(STREAM_SPARSE), 2), 0, 4), 2, 2);
    for (size_t i = 0; i < 2; i++)
        to = put_field(put_field(to, recipe.positions[i], 2), 0x07070707, 4);

    to = put_field(put_field(to, steps_field(recipe.stream_steps), 2), recipe.index, 4);
    to = put_field(to, recipe.lag, recipe.stream_steps & STREAM_LAG ? 2 : 0);
    stream_model *model = test_alloc(sizeof *model);
    model->bin_count = model->table_count = 1;
    model->frequencies[0][0] = (uint16_t)recipe.frequency;
    uint32_t model_size = model_write(model, to + 2);
    to = put_field(put_field(to, model_size, 2) + model_size, recipe.word_count, 4);
    for (uint32_t lane = 0; lane < lane_count(COUNT); lane++)
        to = put_field(to, recipe.state, 4);
    to += 2 * (size_t)recipe.word_count;

    put_field(put_field(packed, steps_field(recipe.block_steps) | 4 << 16, 4),
              (uint64_t)(to - page), 4);
    test_block block = {.label = label,
                        .packed = packed,
                        .packed_size = (size_t)(to - packed),
                        .plain_size = 4 * (size_t)COUNT,
                        .crc = NO_CRC,
                        .codec = CODEC_NUMERIC,
                        .result = result};
    return checked_by_reference(block);
}

// Writes the valid page with these statements applied to its `recipe`.
#define CHANGED(label, result, ...)                                                                \
    (recipe = valid, __VA_ARGS__, *next++ = write_page(label, recipe, result))

TEST_ON_ENGINES(numeric_refuses_each_broken_rule) {
    test_block blocks[20], *next = blocks;
    page_recipe recipe;
    const status bad = STATUS_BAD_PAYLOAD;
    *next++ = write_page("no fault", valid, STATUS_OK);
    CHANGED("frequencies that sum to too little", bad, recipe.frequency = SLOTS - 1);
    CHANGED("frequencies that sum to too much", bad, recipe.frequency = SLOTS + 1);
    CHANGED("an index just past the dictionary", bad, recipe.index = 2);
    CHANGED("an index far past the dictionary", bad, recipe.index = UINT32_MAX);
    CHANGED("a row as long as the page", bad, recipe.stream_steps = STREAM_LAG, recipe.lag = COUNT);
    CHANGED("a row longer than the block", bad, recipe.stream_steps = STREAM_LAG,
            recipe.lag = 60000);
    CHANGED("an empty row", bad, recipe.stream_steps = STREAM_LAG);
    CHANGED("exceptions out of order", bad, recipe.positions[0] = 1, recipe.positions[1] = 0);
    CHANGED("two exceptions in one place", bad, recipe.positions[0] = 1);
    CHANGED("an exception past the end", bad, recipe.positions[1] = 2);
    CHANGED("a first state that is too low", bad, recipe.state = STATE_MIN - 1);
    CHANGED("a wrong last state", bad, recipe.state = STATE_MIN + 1);
    CHANGED("a word left over", bad, recipe.word_count = 1);
    CHANGED("two steps for floats", bad, recipe.page_steps |= PAGE_ORDERED | PAGE_SIGN_LOW);
    CHANGED("an unknown step of a block", STATUS_NEWER, recipe.block_steps = 4);
    CHANGED("an unknown step of a page", STATUS_NEWER, recipe.page_steps |= 64);
    CHANGED("an unknown step of a stream", STATUS_NEWER, recipe.stream_steps = 16);
    engine_check_decode(on, blocks, (size_t)(next - blocks));
}

// Values of two bytes in constant pages, which are right for the stated length if that is not 0.
// The first page has steps of its own.
static test_block write_pages(const char *label, uint32_t length, uint32_t first_steps,
                              uint32_t later_steps, status result) {
    const uint32_t count = 70000, page_size = 10, pages = length ? (count - 1) / length + 1 : 1;
    uint8_t *packed = test_alloc(8 + (size_t)pages * (4 + page_size));
    uint8_t *to =
        put_field(put_field(packed, steps_field(BLOCK_SHORT_PAGES) | 2 << 16, 4), length, 4);
    for (uint32_t page = 0; page < pages; page++)
        to = put_field(to, page_size, 4);
    for (uint32_t page = 0; page < pages; page++) {
        to = put_field(to, steps_field(page == 0 ? first_steps : later_steps), 2);
        to = put_field(to, steps_field(STREAM_SPARSE), 2);
        to = put_field(put_field(to, 0x0707, 4), 0, 2);
    }
    return checked_by_reference((test_block){.label = label,
                                             .packed = packed,
                                             .packed_size = (size_t)(to - packed),
                                             .plain_size = 2 * (size_t)count,
                                             .crc = NO_CRC,
                                             .codec = CODEC_NUMERIC,
                                             .result = result});
}

static test_block write_short_pages(const char *label, uint32_t length, status result) {
    return write_pages(label, length, 0, 0, result);
}

TEST_ON_ENGINES(numeric_reports_the_first_of_several_faulty_pages) {
    const uint32_t unknown = 64, clashing = PAGE_ORDERED | PAGE_SIGN_LOW;
    const test_block blocks[] = {
        write_pages("newer, then corrupt", 2048, unknown, clashing, STATUS_NEWER),
        write_pages("corrupt, then newer", 2048, clashing, unknown, STATUS_BAD_PAYLOAD),
        write_pages("whole, then newer", 2048, 0, unknown, STATUS_NEWER),
    };
    engine_check_decode(on, blocks, COUNT_OF(blocks));
}

TEST_ON_ENGINES(numeric_refuses_pages_of_a_wrong_length) {
    const test_block blocks[] = {
        write_short_pages("the shortest pages", 2048, STATUS_OK),
        write_short_pages("the longest short pages", NUMERIC_PAGE - 4, STATUS_OK),
        write_short_pages("empty pages", 0, STATUS_BAD_PAYLOAD),
        write_short_pages("pages that are too short", 2044, STATUS_BAD_PAYLOAD),
        write_short_pages("a length that is no multiple of 4", 2050, STATUS_BAD_PAYLOAD),
        write_short_pages("pages that are not short", NUMERIC_PAGE, STATUS_BAD_PAYLOAD),
        write_short_pages("a length whose size wraps", 0x80001000, STATUS_BAD_PAYLOAD),
    };
    engine_check_decode(on, blocks, COUNT_OF(blocks));
}

TEST_ON_ENGINES(numeric_agrees_with_the_reference_on_mutated_payloads) {
    prng random = {1};
    test_block originals[2 * COLUMN_NOISE + 1];
    originals[COUNT_OF(originals) - 1] = write_short_pages("short pages", 20000, STATUS_OK);
    for (uint32_t i = 0; i + 1 < COUNT_OF(originals); i++) {
        test_column column = make_numeric_column(i / 2, &random, i % 2 ? 8 : 4 >> i / 2 % 2,
                                                 prng_between(&random, 1100, 1800));
        originals[i] = *engine_encode(engine_cpu(), column.params, &column.block, 1);
        CHECK_EQUAL(originals[i].codec, CODEC_NUMERIC);
    }
    check_mutations(on, &random, originals, COUNT_OF(originals));
}
