// Every decoder refuses what man/gcz.5 forbids in fl and pafl, and leaves the neighbouring blocks
// intact.
#include <string.h>

#include "test/unit/bitpack_writer.h"
#include "test/unit/lzss_payloads.h"

enum {
    MOST_BLOCKS = 1000,
    VECTORS = 5,
    VALUES = VECTORS * VECTOR,
};

typedef struct {
    prng random;
    test_block blocks[MOST_BLOCKS], neighbour;
    size_t count;
} case_list;

static const char valid[] = "valid", too_wide[] = "a width is too large",
                  too_many[] = "an outlier count is too large",
                  one_is_zero[] = "only one of outlier width and count is 0",
                  bad_mode[] = "a mode is unknown", outside[] = "a position is outside its vector",
                  out_of_order[] = "positions are out of order",
                  wrong_count[] = "a map has the wrong count", cut_off[] = "the payload is cut off",
                  left_over[] = "the payload has bytes left over";

static case_list *open_cases(void) {
    case_list *cases = test_alloc(sizeof *cases);
    cases->neighbour = generate_bitpack_block(&cases->random, CODEC_PAFL, 2, 3001);
    cases->blocks[cases->count++] = cases->neighbour;
    return cases;
}

// Comparing the reference decoder's reason shows that the case breaks the intended rule.
static void add_case(case_list *cases, const char *label, test_block block, const char *reason) {
    block.label = make_label("%s, in %s", label, block.label);
    test_context("%s", block.label);
    CHECK(block.packed_size < block.plain_size && cases->count + 2 <= MOST_BLOCKS);
    const char *found = judge_by_reference(&block);
    if (strcmp(found, reason) != 0)
        FAIL("the reference says \"%s\", not \"%s\"", found, reason);
    cases->blocks[cases->count++] = block;
    cases->blocks[cases->count++] = cases->neighbour;
}

// Gives the vector `count` positions: 0, 1, 2 and so on, but `last` as the last.
static written_vector with_positions(written_vector vector, size_t count, size_t last) {
    uint16_t *positions = test_alloc(count * sizeof *positions);
    for (size_t i = 0; i < count; i++)
        positions[i] = (uint16_t)(i + 1 < count ? i : last);
    vector.positions = positions;
    vector.position_count = count;
    return vector;
}

// The other vectors have width 0. The payload is as long as the shape says, so that only the rule
// at hand can catch it.
static test_block block_around(case_list *cases, codec_id codec, unsigned size, size_t value_count,
                               size_t index, written_vector vector) {
    written_vector *vectors = test_alloc(DIVIDE_UP(value_count, VECTOR) * sizeof *vectors);
    vectors[index] = vector;
    test_block block =
        join_vectors(&cases->random, codec, size, value_count * size + size - 1, vectors);
    block.label = make_label("vector %zu of %s", index, block.label);
    return block;
}

static void add_shape_cases(case_list *cases, codec_id codec, unsigned size) {
    const unsigned bits = 8 * size;
    const char *const if_patched = codec == CODEC_PAFL ? valid : "fl has outliers";
    const struct {
        const char *label, *reason;
        unsigned width, outlier_width, outlier_count, mode;
    } shapes[] = {
        {"the full width", valid, bits, 0, 0, 2},
        {"a width above the type's", too_wide, bits + 1, 0, 0, 0},
        {"a width of 255", too_wide, 255, 0, 0, 0},
        {"a width of 128", too_wide, 128, 0, 0, 1},
        {"widths that fill the type", if_patched, bits - 1, 1, 1, 0},
        {"an outlier as wide as the type", if_patched, 0, bits, 1, 0},
        {"an outlier above the full width", too_wide, bits, 1, 1, 0},
        {"an outlier wider than the type", too_wide, 0, bits + 1, 1, 0},
        {"widths that add up to 256", too_wide, 1, 255, 1, 0},
        {"1,024 outliers", if_patched, 0, 1, VECTOR, 0},
        {"1,025 outliers", too_many, 0, 1, VECTOR + 1, 0},
        {"2,047 outliers", too_many, 0, bits, 2047, 0},
        {"outliers of no width", codec == CODEC_PAFL ? one_is_zero : if_patched, 1, 0, 1, 0},
        {"a width for no outliers", one_is_zero, 1, 1, 0, 0},
        {"mode 3", bad_mode, 1, 0, 0, 3},
        {"mode 4", bad_mode, 1, 0, 0, 4},
        {"mode 8", bad_mode, 0, 0, 0, 8},
    };
    const size_t vectors = 40 / size + 1; // room for the widest
    for (size_t i = 0; i < COUNT_OF(shapes); i++) {
        written_vector vector = {.width = shapes[i].width,
                                 .outlier_width = shapes[i].outlier_width,
                                 .outlier_count = shapes[i].outlier_count,
                                 .mode = shapes[i].mode};
        size_t count = MIN(vector.outlier_count, VECTOR);
        vector = with_positions(vector, count, VECTOR - 1);
        for (size_t index = 0; index < vectors; index += vectors - 1)
            add_case(cases, shapes[i].label,
                     block_around(cases, codec, size, vectors * VECTOR, index, vector),
                     shapes[i].reason);
    }
}

TEST_ON_ENGINES(bitpack_refuses_bad_shapes) {
    case_list *cases = open_cases();
    FOR_EACH_VALUE_SIZE(size) {
        add_shape_cases(cases, CODEC_FL, size);
        add_shape_cases(cases, CODEC_PAFL, size);
    }
    engine_check_decode(on, cases->blocks, cases->count);
}

static const struct {
    const char *label, *reason;
    unsigned outlier_count;
    size_t position_count, last_position, value_count;
} position_cases[] = {
    {"a list up to the last value", valid, 3, 3, 499, 500},
    {"a list past the last value", outside, 3, 3, 500, 500},
    {"a list far past the last value", outside, 1, 1, 1023, 1},
    {"the longest list past the last value", outside, 102, 102, 1023, 1023},
    {"a list in order", valid, 3, 3, 2, VECTOR},
    {"a position listed twice", out_of_order, 3, 3, 1, VECTOR},
    {"a list that falls", out_of_order, 3, 3, 0, VECTOR},
    {"the 33rd position as the 32nd", out_of_order, 33, 33, 31, VECTOR},
    {"the 65th position as the 64th", out_of_order, 65, 65, 63, VECTOR},
    {"the longest list, whose end falls", out_of_order, 102, 102, 50, VECTOR},
    {"a map up to the last value", valid, 103, 103, 499, 500},
    {"a map past the last value", outside, 103, 103, 500, 500},
    {"a map one word past the last value", outside, 103, 103, 512, 512},
    {"a map far past the last value", outside, 103, 103, 1023, 200},
    {"more outliers than values", outside, VECTOR, VECTOR, 1023, 1},
    {"a map with a bit too few", wrong_count, 103, 102, 1023, VECTOR},
    {"a map with a bit too many", wrong_count, 103, 104, 1023, VECTOR},
    {"an empty map", wrong_count, VECTOR, 0, 0, VECTOR},
    {"a full map", wrong_count, 103, VECTOR, 1023, VECTOR},
    {"a map whose count holds only with a bit past the end", outside, 104, 104, 900, 500},
};

TEST_ON_ENGINES(bitpack_refuses_bad_positions) {
    case_list *cases = open_cases();
    FOR_EACH_VALUE_SIZE(size) {
        for (size_t i = 0; i < COUNT_OF(position_cases); i++) {
            written_vector vector = {.width = 2,
                                     .outlier_width = 8 * size - 2,
                                     .outlier_count = position_cases[i].outlier_count,
                                     .mode = (unsigned)prng_below(&cases->random, 3)};
            vector = with_positions(vector, position_cases[i].position_count,
                                    position_cases[i].last_position);
            size_t in_last = position_cases[i].value_count;
            size_t index = in_last < VECTOR ? VECTORS - 1 : prng_below(&cases->random, VECTORS);
            add_case(
                cases, position_cases[i].label,
                block_around(cases, CODEC_PAFL, size, VALUES - VECTOR + in_last, index, vector),
                position_cases[i].reason);
        }
    }
    engine_check_decode(on, cases->blocks, cases->count);
}

// Cuts the payload, or adds zeros to it.
static test_block resized(test_block block, size_t size) {
    block.packed = memcpy(test_alloc(size), block.packed, MIN(size, block.packed_size));
    block.packed_size = size;
    return block;
}

static void add_size_cases(case_list *cases, codec_id codec, unsigned size) {
    static const uint8_t bad_value_sizes[] = {0, 3, 5, 6, 7, 9, 16, 0x84, 255};
    written_vector vector = {.width = 3};
    if (codec == CODEC_PAFL)
        vector = with_positions(
            (written_vector){.width = 3, .outlier_width = 3, .outlier_count = 5}, 5, 9);
    const test_block good = block_around(cases, codec, size, VALUES, 1, vector);
    const size_t words_at = size_before_words(good.plain_size, size);
    add_case(cases, "nothing wrong", good, valid);
    add_case(cases, "one byte", resized(good, 1), cut_off);
    add_case(cases, "a short header", resized(good, 15), cut_off);
    add_case(cases, "no descriptors", resized(good, 16), cut_off);
    add_case(cases, "short padding", resized(good, words_at - 1), cut_off);
    add_case(cases, "no words", resized(good, words_at), cut_off);
    add_case(cases, "a byte short", resized(good, good.packed_size - 1), cut_off);
    add_case(cases, "a byte left over", resized(good, good.packed_size + 1), left_over);
    add_case(cases, "128 bytes left over", resized(good, good.packed_size + 128), left_over);

    test_block other = good;
    other.plain_size = VECTOR * (size_t)size;
    add_case(cases, "a plain size of one vector", other, left_over);
    other = resized(good, words_at);
    other.plain_size = ENGINE_BLOCK_SIZE;
    add_case(cases, "a plain size of many vectors", other, cut_off);

    for (size_t i = 0; i < COUNT_OF(bad_value_sizes); i++) {
        other = resized(good, good.packed_size);
        *(uint8_t *)other.packed = bad_value_sizes[i];
        add_case(cases, make_label("a value size of %u", bad_value_sizes[i]), other,
                 "a value size is not 1, 2, 4 or 8");
    }
}

TEST_ON_ENGINES(bitpack_refuses_bad_sizes) {
    case_list *cases = open_cases();
    FOR_EACH_VALUE_SIZE(size) {
        add_size_cases(cases, CODEC_FL, size);
        add_size_cases(cases, CODEC_PAFL, size);
    }
    engine_check_decode(on, cases->blocks, cases->count);
}
