// fl and pafl find the savings that they are meant to, and lose nothing where there are none.
#include "test/unit/bitpack_columns.h"

enum {
    MOST_CASES = 300,
    VECTORS = 4,
    VALUES = VECTORS * VECTOR,
};

typedef struct {
    prng random;
    test_block blocks[MOST_CASES];
    size_t limits[MOST_CASES], count;
} case_list;

// Each of the column's vectors may take `vector_size` bytes beside its descriptor.
static void add_case(case_list *cases, column how, size_t vector_size) {
    CHECK(cases->count < MOST_CASES);
    how.start = prng_next(&cases->random);
    how.count = VALUES;
    test_block block = make_column(&cases->random, how);
    cases->limits[cases->count] =
        size_before_words(block.plain_size, how.value_size) + VECTORS * vector_size;
    cases->blocks[cases->count++] = block;
}

static size_t words_size(size_t width) {
    return width * BYTES_FOR_A_BIT;
}

static const test_block *check_limits(const engine *on, encode_params params,
                                      const case_list *cases) {
    const test_block *coded = engine_encode(on, params, cases->blocks, cases->count);
    for (size_t i = 0; i < cases->count; i++) {
        name_encoding(on, params, &coded[i]);
        CHECK_EQUAL(coded[i].codec, params.codec);
        if (coded[i].packed_size > cases->limits[i])
            FAIL("it takes %zu bytes, not %zu or less", coded[i].packed_size, cases->limits[i]);
    }
    return coded;
}

static encode_params params_for(codec_id codec, unsigned value_size, delta_choice delta) {
    return (encode_params){
        .codec = codec, .level = LEVEL_DEFAULT, .value_size = value_size, .delta = delta};
}

// pafl is no larger, as the round trips show.
TEST_ON_ENGINES(bitpack_spends_no_more_than_the_width_of_the_numbers) {
    FOR_EACH_VALUE_SIZE(size) {
        case_list *cases = test_alloc(sizeof *cases);
        for (unsigned width = 0; width <= 8 * size; width++) {
            column how = {.value_size = size, .width = width, .ballast = width == 8 * size};
            for (how.pattern = 0; how.pattern <= COLUMN_WANDERING; how.pattern++)
                add_case(cases, how, words_size(width));
        }
        check_limits(on, params_for(CODEC_FL, size, DELTA_AUTO), cases);
    }
}

TEST_ON_ENGINES(bitpack_spends_only_descriptors_on_evenly_spaced_timestamps) {
    static const uint64_t slopes[] = {1, 60, 1000, 86400, 1000000007, (uint64_t)-15};
    case_list *cases = test_alloc(sizeof *cases);
    for (unsigned size = 4; size <= 8; size *= 2) {
        for (size_t i = 0; i < COUNT_OF(slopes); i++)
            add_case(cases, (column){.value_size = size, .slope = slopes[i]}, 0);
    }
    check_limits(on, params_for(CODEC_FL, 0, DELTA_AUTO), cases);
    check_limits(on, params_for(CODEC_PAFL, 0, DELTA_AUTO), cases);
}

TEST_ON_ENGINES(bitpack_detects_the_type_and_divides_by_a_common_factor) {
    static const uint64_t factors[] = {1, 2, 3, 10, 12};
    case_list *cases = test_alloc(sizeof *cases);
    FOR_EACH_VALUE_SIZE(size) {
        for (size_t i = 0; i < (size == 1 ? 1 : COUNT_OF(factors)); i++) {
            column how = {.value_size = size, .width = 3 * size, .factor = factors[i]};
            add_case(cases, how, words_size(how.width));
        }
    }
    const test_block *coded = check_limits(on, params_for(CODEC_FL, 0, DELTA_AUTO), cases);
    for (size_t i = 0; i < cases->count; i++) {
        test_context("the value size of %s on the %s", coded[i].label, on->name);
        CHECK_EQUAL(coded[i].packed[0], coded[i].plain_size / VALUES);
    }
}

// Outliers lie on both sides, and one just below the rest may cost a few bits of width.
TEST_ON_ENGINES(bitpack_patches_outliers_in_pafl) {
    static const unsigned rates[] = {1, 10, MOST_LISTED, MOST_LISTED + 1};
    for (unsigned size = 4; size <= 8; size *= 2) {
        case_list *cases = test_alloc(sizeof *cases);
        for (size_t i = 0; i < COUNT_OF(rates); i++) {
            column how = {
                .value_size = size, .width = 4, .outliers = rates[i], .outlier_width = 8 * size};
            size_t outliers_size = DIVIDE_UP((size_t)rates[i] * (10 + 8 * size), 8);
            for (how.pattern = 0; how.pattern <= COLUMN_WANDERING; how.pattern++)
                add_case(cases, how, words_size(how.width + 2) + 2 * outliers_size);
        }
        check_limits(on, params_for(CODEC_PAFL, size, DELTA_AUTO), cases);
    }
}

TEST_ON_ENGINES(bitpack_obeys_the_choice_of_delta) {
    const size_t first_mode_at = 16 + 3, descriptor_size = 12;
    case_list *cases = test_alloc(sizeof *cases);
    for (column_pattern pattern = COLUMN_UNIFORM; pattern <= COLUMN_SORTED; pattern++)
        add_case(cases, (column){.pattern = pattern, .value_size = 4, .width = 6}, words_size(16));
    FOR_FL_AND_PAFL (codec) {
        for (delta_choice delta = DELTA_AUTO; delta <= DELTA_OFF; delta++) {
            const test_block *coded = check_limits(on, params_for(codec, 4, delta), cases);
            for (size_t i = 0; i < cases->count * VECTORS; i++) {
                size_t pattern = i / VECTORS, at = first_mode_at + i % VECTORS * descriptor_size;
                name_encoding(on, params_for(codec, 4, delta), &coded[pattern]);
                CHECK_EQUAL(coded[pattern].packed[at] >> 4 != 0,
                            delta == DELTA_AUTO ? pattern == COLUMN_SORTED : delta == DELTA_ON);
            }
        }
    }
}

TEST_ON_ENGINES(bitpack_does_not_grow_text_or_random_bytes) {
    static const size_t sizes[] = {ENGINE_BLOCK_SIZE, 1, 17, 1000, 8192, 70001};
    prng random = {1};
    test_block blocks[2 * COUNT_OF(sizes)];
    for (size_t i = 0; i < COUNT_OF(blocks); i++) {
        sample_kind kind = i % 2 ? SAMPLE_RANDOM : SAMPLE_TEXT;
        blocks[i] = (test_block){.label = sample_name(kind),
                                 .plain = sample_make(kind, &random, sizes[i / 2]),
                                 .plain_size = sizes[i / 2]};
    }
    FOR_FL_AND_PAFL (codec) {
        for (unsigned size = 0; size <= 8; size += 8) {
            encode_params params = params_for(codec, size, DELTA_AUTO);
            const test_block *coded = engine_encode(on, params, blocks, COUNT_OF(blocks));
            for (size_t i = 0; i < COUNT_OF(blocks); i++) {
                name_encoding(on, params, &coded[i]);
                CHECK(coded[i].packed_size <= coded[i].plain_size);
                CHECK(i % 2 == 0 || coded[i].codec == CODEC_STORED);
            }
            engine_check_decode(on, coded, COUNT_OF(blocks));
        }
    }
}
