// The numeric codec: round trips on every engine, the same bytes on all, and what each step gains.
#include <string.h>

#include "codecs/filters/format.h"
#include "codecs/numeric/format.h"
#include "test/reference/reference.h"
#include "test/unit/numeric_columns.h"

static test_block encode_column(const engine *on, const test_column *column) {
    test_context("%zu bytes of %s in values of %u, at level %d on the %s", column->block.plain_size,
                 column->block.label, column->params.value_size, column->params.level, on->name);
    return *engine_encode(on, column->params, &column->block, 1);
}

// With the true description, and not the detector's.
static size_t described_size(const test_column *column) {
    encode_params params = column->params;
    params.content = (description){params.kind,       params.value_size,    1,    0,
                                   params.row_length, params.is_big_endian, false};
    size_t size = column->block.plain_size;
    uint8_t *scratch = test_alloc(codec_encode_scratch(CODEC_NUMERIC, size, &params));
    return codecs[CODEC_NUMERIC].encode(column->block.plain, size,
                                        test_alloc(size + CODEC_WRITE_SLACK), &params, scratch);
}

static void check_reference_decodes(const test_block *coded) {
    uint8_t *plain = test_alloc(coded->plain_size);
    reference_verdict verdict = reference_decode_payload(
        codecs[coded->codec].number, coded->packed, coded->packed_size, plain, coded->plain_size);
    if (verdict.outcome != REFERENCE_VALID)
        FAIL("the reference says: %s", verdict.reason);
    CHECK_BYTES(plain, coded->plain, coded->plain_size);
}

// Every engine must write what the best CPU tier writes, and decode it.
static void check_columns(const engine *const *engines, const test_column *columns, size_t count) {
    test_block *coded = test_alloc(count * sizeof *coded);
    for (size_t i = 0; i < count; i++) {
        coded[i] = encode_column(engine_cpu(), &columns[i]);
        check_reference_decodes(&coded[i]);
        for (const engine *const *on = engines; *on; on++) {
            test_block own = *on == engine_cpu() ? coded[i] : encode_column(*on, &columns[i]);
            CHECK_EQUAL(own.packed_size, coded[i].packed_size);
            CHECK_BYTES(own.packed, coded[i].packed, own.packed_size);
        }
    }
    for (const engine *const *on = engines; *on; on++)
        engine_check_decode(*on, coded, count);
}

TEST_ON_ENGINE_LIST(numeric_round_trips_every_kind_and_size_of_value) {
    prng random = {1};
    test_column columns[COLUMN_KINDS * 4];
    for (uint32_t i = 0; i < COUNT_OF(columns); i++) {
        size_t count = (i % 5 == 0 ? NUMERIC_PAGE : 2000) + prng_skewed(&random, 12000);
        columns[i] = make_numeric_column(i / 4, &random, 1U << i % 4, count);
        columns[i].params.level = (int)prng_between(&random, LEVEL_MIN, LEVEL_MAX);
    }
    check_columns(engines, columns, COUNT_OF(columns));
}

TEST_ON_ENGINE_LIST(numeric_round_trips_counts_at_the_edges_of_lanes_and_pages) {
    static const size_t counts[] = {1,    2,     31,    33,    126,        127,  255,
                                    256,  257,   1023,  1025,  8191,       8192, 8193,
                                    9217, 65535, 65536, 65537, 65536 + 257};
    prng random = {2};
    test_column columns[COUNT_OF(counts)];
    for (size_t i = 0; i < COUNT_OF(counts); i++)
        columns[i] = make_numeric_column(i % 2 ? COLUMN_SIGNAL : COLUMN_FEW, &random, 4, counts[i]);
    check_columns(engines, columns, COUNT_OF(columns));
}

TEST_ON_ENGINE_LIST(numeric_round_trips_under_a_wrong_description) {
    prng random = {3};
    test_column columns[COLUMN_KINDS * 4];
    for (uint32_t i = 0; i < COUNT_OF(columns); i++) {
        columns[i] =
            make_numeric_column(i / 4, &random, 1U << i % 4, prng_between(&random, 9, 6000));
        columns[i].block.plain_size -= prng_below(&random, 8);
        encode_params *told = &columns[i].params;
        told->value_size = 1U << prng_below(&random, 4);
        told->kind = (data_kind)prng_between(&random, DATA_UNSIGNED,
                                             told->value_size > 1 ? DATA_FLOAT : DATA_SIGNED);
        told->is_big_endian = told->value_size > 1 && prng_below(&random, 2);
        told->columns = (unsigned)prng_skewed(&random, 5);
        told->row_length = (unsigned)prng_skewed(&random, ROW_LENGTH_MAX);
        told->delta = (delta_choice)prng_below(&random, 3);
    }
    check_columns(engines, columns, COUNT_OF(columns));
}

// Its columns are of each kind in turn.
static test_column make_table(prng *random, uint32_t value_size, uint32_t columns, size_t records) {
    test_column table = make_numeric_column(COLUMN_DECIMALS, random, value_size, columns * records);
    for (uint32_t column = 0; column < columns; column++) {
        test_column own = make_numeric_column((COLUMN_DECIMALS + column) % COLUMN_KINDS, random,
                                              value_size, records);
        for (size_t i = 0; i < records; i++)
            memcpy((uint8_t *)table.block.plain + (i * columns + column) * value_size,
                   own.block.plain + i * value_size, value_size);
    }
    table.params.columns = columns;
    table.params.row_length = 0;
    return table;
}

// A length of 0 stands for pages that are not short. The noise makes some pages plain bytes.
TEST_ON_ENGINE_LIST(numeric_gives_columns_that_differ_pages_of_their_own) {
    static const struct {
        uint32_t value_size, columns, records, page_length;
    } shapes[] = {
        {4, 12, 1027, 1024},  {4, 12, 1023, 0}, {8, 5, 3000, 3000},  {2, 7, 2500, 2500},
        {1, 3, 65540, 32772}, {1, 3, 65536, 0}, {4, 64, 1024, 1024},
    };
    prng random = {8};
    test_column tables[COUNT_OF(shapes)];
    for (size_t i = 0; i < COUNT_OF(shapes); i++) {
        tables[i] = make_table(&random, shapes[i].value_size, shapes[i].columns, shapes[i].records);
        const uint8_t *inner = encode_column(engine_cpu(), &tables[i]).packed + FILTER_HEADER_SIZE;
        CHECK_EQUAL(inner[0] & BLOCK_SHORT_PAGES ? load32(inner + NUMERIC_HEADER_SIZE) : 0,
                    shapes[i].page_length);
    }
    check_columns(engines, tables, COUNT_OF(tables));
}

// Half of the values are a fill, and the others are 100 decimals that lie far apart. So a value has
// 1 + log2(100) / 2 bits, or 4.3.
TEST(numeric_finds_a_dictionary_beside_a_frequent_fill) {
    const size_t count = 20000;
    prng random = {9};
    test_column column = make_numeric_column(COLUMN_DECIMALS, &random, 4, count);
    for (size_t i = 0; i < count; i++) {
        size_t draw = prng_below(&random, 200), cents = draw * draw / 20;
        ((float *)column.block.plain)[i] = draw < 100 ? -9999 : (float)cents / 100;
    }
    CHECK(described_size(&column) < count * 45 / 80);
}

// Each limit is a little above what the column's generator draws for a value, and below what it
// costs without the step that it calls for.
TEST(numeric_comes_close_to_the_entropy_of_each_kind) {
    static const struct {
        column_kind kind;
        uint32_t value_size;
        double bits;
    } limits[] = {
        {COLUMN_CONSTANT, 8, 0.01}, {COLUMN_RAMP, 8, 0.02},     {COLUMN_WALK, 4, 2.4},
        {COLUMN_BURSTS, 2, 4.9},    {COLUMN_MULTIPLES, 8, 4.4}, {COLUMN_FEW, 8, 3.8},
        {COLUMN_GRID, 2, 2.1},      {COLUMN_SIGNAL, 2, 6.35},   {COLUMN_DECIMALS, 4, 6},
        {COLUMN_DECIMALS, 8, 6.2},  {COLUMN_WEIGHTS, 2, 10.6},
    };
    prng random = {4};
    for (size_t i = 0; i < COUNT_OF(limits); i++) {
        test_column column =
            make_numeric_column(limits[i].kind, &random, limits[i].value_size, NUMERIC_PAGE);
        double bits = 8.0 * (double)described_size(&column) / NUMERIC_PAGE;
        if (bits > limits[i].bits)
            FAIL("%s: %.3f bits a value, not at most %.3f", column.block.label, bits,
                 limits[i].bits);
    }
}

// Runs of values recur, so lzss wins.
// Most of these prices are in quarters, but too few for that factor to pay. The picks of some seeds
// have more of them by chance.
TEST(numeric_takes_no_factor_that_misses_too_many_decimals) {
    const size_t count = 8192, digit_bits = 20;
    for (uint64_t seed = 0; seed < 60; seed++) {
        prng random = {seed};
        test_column column = make_numeric_column(COLUMN_DECIMALS, &random, 8, count);
        for (size_t i = 0; i < count; i++) {
            uint64_t cents = prng_below(&random, 1 << digit_bits);
            cents -= prng_below(&random, 100) < 84 ? cents % 25 : 0;
            ((double *)column.block.plain)[i] = (double)cents / 100;
        }
        CHECK(described_size(&column) < count * digit_bits / 8 * 102 / 100);
    }
}

TEST_ON_ENGINE_LIST(auto_codes_big_endian_repeats_as_tightly) {
    prng random = {6};
    test_column column = make_numeric_column(COLUMN_CONSTANT, &random, 4, 30000);
    uint32_t *values = (uint32_t *)column.block.plain;
    for (size_t i = 0, back = 0; i < 30000; i++) {
        back = i % 12 == 0 ? prng_below(&random, i + 1) : back;
        values[i] =
            back > 0 && i % 12 > 0 ? values[i - back] : 256 + (uint32_t)prng_below(&random, 300);
    }
    column.params.codec = CODEC_LZSS;
    column.params.automatic = true;
    test_column swapped = swap_column(column);
    CHECK(encode_column(engine_cpu(), &swapped).packed_size <=
          encode_column(engine_cpu(), &column).packed_size + FILTER_HEADER_SIZE);
    CHECK(encode_column(engine_cpu(), &swapped).packed[2] == FILTER_BIG_ENDIAN);
    check_columns(engines, &swapped, 1);
}

// The values never repeat, but their steps do, so differences and matches win together.
TEST_ON_ENGINE_LIST(auto_filters_big_endian_values_as_tightly) {
    prng random = {7};
    test_column column = make_numeric_column(COLUMN_CONSTANT, &random, 4, 30000);
    uint32_t *values = (uint32_t *)column.block.plain, steps[300];
    for (size_t i = 0; i < COUNT_OF(steps); i++)
        steps[i] = (uint32_t)prng_below(&random, 500);
    for (size_t i = 1, at = 0; i < 30000; i++, at++) {
        at = i % 16 == 0 ? 16 * prng_below(&random, COUNT_OF(steps) / 16) : at;
        values[i] = values[i - 1] + steps[at];
    }
    column.params.codec = CODEC_LZSS;
    column.params.automatic = true;
    test_column swapped = swap_column(column);
    test_block coded = encode_column(engine_cpu(), &swapped);
    CHECK_EQUAL(coded.packed[2] & ~FILTER_PLANES, FILTER_BIG_ENDIAN | FILTER_DELTA);
    CHECK_EQUAL(coded.packed_size, encode_column(engine_cpu(), &column).packed_size);
    check_columns(engines, &swapped, 1);
}

TEST_ON_ENGINE_LIST(numeric_codes_big_endian_values_as_tightly) {
    prng random = {5};
    test_column swapped[COLUMN_KINDS];
    for (column_kind kind = 0; kind < COLUMN_KINDS; kind++) {
        test_column column = make_numeric_column(kind, &random, 2U << kind % 3, 3000);
        swapped[kind] = swap_column(column);
        CHECK_EQUAL(described_size(&swapped[kind]), described_size(&column));
    }
    check_columns(engines, swapped, COUNT_OF(swapped));
}
