// The detector finds what a block holds.
#include "test/unit/detect_arrays.h"
#include "test/unit/filters_records.h"

#include <string.h>

// Every tier must find just this.
static void check_description(const uint8_t *plain, size_t size, encode_params params,
                              description truth) {
    void *scratch = new_scratch();
    for (const engine *const *on = engine_cpu_tiers(); *on; on++) {
        cpu_limit_tier((*on)->tier);
        description found = detect_whole(plain, (uint32_t)size, &params, scratch);
        cpu_limit_tier(CPU_AVX512);
        CHECK_EQUAL(found.value_size, truth.value_size);
        CHECK_EQUAL(found.kind, truth.kind);
        CHECK_EQUAL(found.is_big_endian, truth.is_big_endian);
        CHECK_EQUAL(found.prefix, truth.prefix);
        CHECK_EQUAL(found.columns, truth.columns);
        CHECK_EQUAL(found.row_length, truth.row_length);
    }
}

TEST(detect_finds_each_type_in_both_byte_orders_and_behind_headers) {
    static const uint32_t headers[] = {0, 44, 131};
    const size_t size = KIB(200);
    prng random = {1};
    uint8_t *plain = new_block(size);
    for (const array_type *type = array_types; type < array_types + COUNT_OF(array_types); type++) {
        for (size_t i = 0; i < 2 * COUNT_OF(headers); i++) {
            description truth = type->truth;
            uint32_t header = headers[i / 2];
            truth.is_big_endian = i % 2;
            truth.prefix = header % truth.value_size;
            test_context("%s, big-endian %d, behind %u bytes", type->name, truth.is_big_endian,
                         header);
            // Moving their zeros makes these the aligned integers of the other byte order.
            if (type->kind == ARRAY_WIDENED && truth.prefix > 0)
                continue;
            sample_fill(SAMPLE_TEXT, &random, plain, header);
            fill_array(type, truth.is_big_endian, &random, plain + header, size - header);
            check_description(plain, size, automatic, truth);
        }
    }
}

// HDF5 and zip files put arrays at any offset, and packed grids have few significant bits.
TEST(detect_finds_round_floats_at_any_offset) {
    const size_t size = KIB(200);
    uint8_t *plain = new_block(size);
    for (uint32_t prefix = 0; prefix < 4; prefix++) {
        prng random = {1};
        test_context("behind %u bytes", prefix);
        double level = 0;
        for (size_t at = prefix; at + 4 <= size; at += 4) {
            level = 0.99 * level + 60 * bell(&random);
            put_value(plain + at, float_bits(280 + (double)(int64_t)level / 16, 4), 4, false);
        }
        check_description(plain, size, automatic,
                          (description){DATA_FLOAT, 4, .columns = 1, .prefix = prefix});
    }
}

// With the zero bytes at the other end, the differences of these values would wrap, and seem small.
TEST(detect_keeps_the_unused_bytes_of_random_integers_at_the_top) {
    const size_t size = KIB(200);
    uint8_t *plain = new_block(size);
    for (uint32_t value_size = 2; value_size <= 8; value_size *= 2) {
        prng random = {value_size};
        test_context("values of %u bytes", value_size);
        for (size_t at = 0; at < size; at += value_size)
            put_value(plain + at, prng_next(&random) >> (72 - 8 * value_size), value_size, false);
        check_description(plain, size, automatic,
                          (description){DATA_UNSIGNED, value_size, .columns = 1});
    }
}

TEST(detect_gives_random_values_of_a_given_type_no_prefix) {
    encode_params params = automatic;
    params.kind = DATA_UNSIGNED;
    params.value_size = 8;
    uint8_t *plain = new_block(KIB(20));
    for (uint64_t seed = 0; seed < 8; seed++) {
        sample_fill(SAMPLE_RANDOM, &(prng){seed}, plain, KIB(20));
        CHECK_EQUAL(detect_whole(plain, KIB(20), &params, new_scratch()).prefix, 0);
    }
}

TEST(detect_finds_the_rows_of_grids) {
    const size_t size = KIB(300);
    uint8_t *plain = new_block(size);
    for (size_t i = 0; i < COUNT_OF(grids); i++) {
        test_context("rows of %u", grids[i].row_length);
        fill_grid(&grids[i], &(prng){i}, plain, size);
        check_description(plain, size, automatic, grids[i]);
    }
}

// Gentle hills in whole numbers, so that many rows are alike. A few pixels are spaces.
static void fill_hills(uint32_t row, prng *random, uint8_t *bytes, size_t size) {
    double *levels = test_alloc(size * sizeof *levels), lowest = 0, highest = 0;
    for (size_t i = 0; i < size; i++)
        levels[i] = bell(random);
    for (uint32_t pass = 0; pass < 6; pass++)
        for (size_t lag = pass % 2 ? row : 1, i = lag; i < size; i++)
            levels[i] += 0.85 * levels[i - lag];
    for (size_t i = 0; i < size; i++) {
        lowest = MIN(lowest, levels[i]);
        highest = MAX(highest, levels[i]);
    }
    for (size_t i = 0; i < size; i++)
        bytes[i] = i % 997 ? (uint8_t)(40 + 150 * (levels[i] - lowest) / (highest - lowest)) : ' ';
}

TEST(detect_finds_the_rows_of_smooth_pictures_without_dark_pixels) {
    const size_t size = KIB(200);
    uint8_t *plain = new_block(size);
    for (uint32_t row = 200; row < 700; row += 41) {
        test_context("rows of %u", row);
        fill_hills(row, &(prng){row}, plain, size);
        check_description(plain, size, automatic,
                          (description){DATA_UNSIGNED, 1, 1, .row_length = row});
    }
}

// The corners of each cell of a curved grid, which it shares with its neighbours.
static void fill_corners(uint32_t value_size, uint8_t *bytes, size_t size) {
    const size_t row = 200;
    for (size_t i = 0; i < size / value_size; i++) {
        size_t corner = i % 4, x = i / 4 % row + (corner == 1 || corner == 2),
               y = i / 4 / row + corner / 2;
        double value = 10 + (double)(x * (900 + x + y)) / 7001 + (double)(y * (50 + y)) / 3001;
        put_value(bytes + i * value_size, float_bits(value, value_size), value_size, true);
    }
}

// The closest values are three apart.
TEST(detect_finds_the_four_corners_of_cells) {
    const size_t size = KIB(300);
    uint8_t *plain = new_block(size);
    for (uint32_t value_size = 4; value_size <= 8; value_size *= 2) {
        for (uint32_t header = 0; header < 4 * value_size; header += value_size) {
            test_context("values of %u bytes, behind %u", value_size, header);
            fill_corners(value_size, plain + header, size - header);
            description found = detect_whole(plain, (uint32_t)size, &automatic, new_scratch());
            CHECK_EQUAL(found.value_size, value_size);
            CHECK_EQUAL(found.columns, 4);
        }
    }
}

TEST(detect_tells_whether_columns_differ) {
    const size_t size = KIB(200);
    prng random = {1};
    uint8_t *plain = new_block(size);
    fill_reports(&random, plain, size);
    description found = detect_whole(plain, (uint32_t)size, &automatic, new_scratch());
    CHECK_EQUAL(found.columns, REPORT_COLUMNS);
    CHECK(found.columns_differ);
    fill_array(&array_types[2], false, &random, plain, size);
    found = detect_whole(plain, (uint32_t)size, &automatic, new_scratch());
    CHECK_EQUAL(found.columns, 6);
    CHECK(!found.columns_differ);
}

// No reading suits these, so each tile may take them for values of another size.
TEST(detect_finds_the_records_of_stereo_sound_in_24_bits) {
    const size_t size = KIB(600);
    prng random = {1};
    uint8_t *plain = new_block(size);
    double levels[2] = {0};
    for (size_t i = 0; i < size / 3; i++) {
        levels[i % 2] = 0.995 * levels[i % 2] + 50000 * bell(&random);
        put_value(plain + 3 * i, (uint64_t)(int64_t)levels[i % 2], 3, false);
    }
    description found = detect_whole(plain, (uint32_t)size, &automatic, new_scratch());
    CHECK_EQUAL(description_record_size(&found), 6);
}

TEST(detect_takes_text_for_a_table_only_if_its_lines_are_even) {
    const size_t size = KIB(300);
    prng random = {1};
    uint8_t *plain = new_block(size);
    fill_even_lines(&random, plain, size);
    check_description(plain, size, automatic,
                      (description){.kind = DATA_TEXT, .value_size = 1, .columns = 23});
    sample_fill(SAMPLE_TEXT, &random, plain, size);
    check_description(plain, size, automatic, (description){.kind = DATA_TEXT});
    sample_fill(SAMPLE_RANDOM, &random, plain, size);
    check_description(plain, size, automatic, (description){.kind = DATA_BYTES});
    sample_fill(SAMPLE_ZEROS, &random, plain, size);
    check_description(plain, size, automatic, (description){.kind = DATA_BYTES});
}

TEST(detect_takes_the_users_word_as_far_as_the_block_allows) {
    const size_t size = KIB(20);
    uint8_t *plain = new_block(size);
    sample_fill(SAMPLE_ZEROS, &(prng){1}, plain, size);
    description given = {DATA_FLOAT, 4, 5, 0, 1023, true, false};
    encode_params params = automatic;
    params.kind = given.kind;
    params.value_size = given.value_size;
    params.columns = given.columns;
    params.row_length = given.row_length;
    params.is_big_endian = given.is_big_endian;
    check_description(plain, size, params, given);
    given.row_length = 0;
    check_description(plain, size - 1, params, given);
    check_description(plain, 20, params, given);
    check_description(plain, 19, params, (description){0});
}

// A sanitizer sees any read outside the block and its slack.
TEST(detect_gives_valid_descriptions_of_anything) {
    prng random = {1};
    void *scratch = new_scratch();
    for (int round = 0; round < 150; round++) {
        records how = {(records_kind)prng_below(&random, RECORDS_KINDS),
                       1U << prng_below(&random, 4), (uint32_t)prng_skewed(&random, 128), 0,
                       prng_skewed(&random, KIB(300))};
        test_block table = make_records(&random, how);
        test_context("%s", table.label);
        uint8_t *plain = memcpy(new_block(how.size), table.plain, how.size);
        description found = detect_whole(plain, (uint32_t)how.size, &automatic, scratch);
        if (!description_is_table(&found))
            continue;
        uint32_t record_size = description_record_size(&found);
        CHECK(is_value_size(found.value_size) && found.prefix < found.value_size);
        CHECK(record_size <= RECORD_SIZE_MAX);
        CHECK(found.row_length < (how.size - found.prefix) / record_size);
    }
}
