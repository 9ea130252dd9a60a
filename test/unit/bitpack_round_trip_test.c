// For columns of every kind, all engines write the same bytes, and all decoders restore them.
#include "test/unit/bitpack_columns.h"
#include "test/unit/lzss_payloads.h"

enum {
    MOST_COLUMNS = 500,
    BALLAST = 2, // constant vectors, whose savings pay for descriptors and unused words
};

typedef struct {
    prng random;
    test_block blocks[MOST_COLUMNS];
    unsigned value_sizes[MOST_COLUMNS];
    size_t count;
} column_list;

static void add_column(column_list *list, column how) {
    CHECK(list->count < MOST_COLUMNS);
    list->value_sizes[list->count] = how.value_size;
    list->blocks[list->count++] = make_column(&list->random, how);
}

// Adds a whole vector and the start of another, after the ballast.
static void add_short_column(column_list *list, column how) {
    how.ballast = BALLAST;
    how.count = VECTOR + prng_skewed(&list->random, VECTOR);
    how.tail = prng_below(&list->random, how.value_size);
    add_column(list, how);
}

// There are few sets of options, since each opens a GPU worker. Each set takes a stated fraction of
// the columns with its value size, and of the other columns. A value size of 0 is detected.
static const struct {
    unsigned value_size;
    delta_choice delta;
    size_t own_one_in, others_one_in;
} settings[] = {
    {1, DELTA_AUTO, 1, 13}, {2, DELTA_AUTO, 1, 13}, {4, DELTA_AUTO, 1, 13},
    {8, DELTA_AUTO, 1, 13}, {0, DELTA_AUTO, 0, 4},  {0, DELTA_ON, 0, 4},
    {0, DELTA_OFF, 0, 4},   {8, DELTA_ON, 4, 50},   {4, DELTA_OFF, 2, 50},
};

static size_t choose_blocks(column_list *list, size_t setting, test_block *chosen) {
    size_t count = 0;
    for (size_t i = 0; i < list->count; i++) {
        bool is_own = list->value_sizes[i] == settings[setting].value_size;
        size_t one_in = is_own ? settings[setting].own_one_in : settings[setting].others_one_in;
        if (prng_below(&list->random, one_in) == 0)
            chosen[count++] = list->blocks[i];
    }
    CHECK(count > 0);
    return count;
}

// With the bytes the same, decoding one engine's output covers every pairing.
static void check_engine(const engine *on, encode_params params, const test_block *expected,
                         size_t count) {
    const test_block *coded = engine_encode(on, params, expected, count);
    for (size_t i = 0; i < count; i++) {
        name_encoding(on, params, &coded[i]);
        CHECK_EQUAL(coded[i].codec, expected[i].codec);
        CHECK_BYTES(coded[i].packed, expected[i].packed,
                    MIN(coded[i].packed_size, expected[i].packed_size));
        CHECK_EQUAL(coded[i].packed_size, expected[i].packed_size);
        CHECK_EQUAL(coded[i].crc, expected[i].crc);
    }
    engine_check_decode(on, coded, count);
}

// Every engine is compared with the portable CPU tier, whose output the reference decoder checks.
static const test_block *check_codec(bool on_gpu, encode_params params, const test_block *blocks,
                                     size_t count) {
    const engine *const *tiers = engine_cpu_tiers();
    const test_block *coded = engine_encode(tiers[0], params, blocks, count);
    if (on_gpu) {
        check_engine(engine_gpu(), params, coded, count);
        return coded;
    }
    check_with_reference(coded, count);
    engine_check_decode(tiers[0], coded, count);
    for (const engine *const *on = tiers + 1; *on; on++)
        check_engine(*on, params, coded, count);
    return coded;
}

static void check_columns(bool on_gpu, void (*add_columns)(column_list *list, unsigned size)) {
    if (on_gpu)
        engine_gpu(); // skips before any work is done
    column_list *list = test_alloc(sizeof *list);
    FOR_EACH_VALUE_SIZE(size) {
        add_columns(list, size);
    }
    test_block *blocks = test_alloc(list->count * sizeof *blocks);
    size_t packed = 0, total = 0;
    for (size_t setting = 0; setting < COUNT_OF(settings); setting++) {
        size_t count = choose_blocks(list, setting, blocks);
        encode_params params = {.codec = CODEC_FL,
                                .level = LEVEL_DEFAULT,
                                .value_size = settings[setting].value_size,
                                .delta = settings[setting].delta};
        const test_block *fl = check_codec(on_gpu, params, blocks, count);
        params.codec = CODEC_PAFL;
        const test_block *pafl = check_codec(on_gpu, params, blocks, count);
        for (size_t i = 0; i < count; i++) {
            name_encoding(engine_cpu_tiers()[0], params, &pafl[i]);
            CHECK(pafl[i].packed_size <= fl[i].packed_size);
            packed += pafl[i].codec == CODEC_PAFL;
        }
        total += count;
    }
    test_context("all columns");
    CHECK(packed > total / 2); // stored blocks would test little
}

// The body adds columns of values of `size` bytes to `list`.
#define TEST_COLUMNS(name)                                                                         \
    static void name(column_list *list, unsigned size);                                            \
    TEST(name##_on_cpu) {                                                                          \
        check_columns(false, name);                                                                \
    }                                                                                              \
    TEST(name##_on_gpu) {                                                                          \
        check_columns(true, name);                                                                 \
    }                                                                                              \
    static void name(column_list *list, unsigned size)

TEST_COLUMNS(bitpack_round_trips_each_width) {
    for (unsigned width = 0; width <= 8 * size; width++) {
        for (column_pattern pattern = 0; pattern <= COLUMN_WANDERING; pattern++) {
            add_short_column(list, (column){.pattern = pattern,
                                            .value_size = size,
                                            .width = width,
                                            .start = prng_next(&list->random)});
        }
    }
}

// Unsigned values wrap at 0, and signed ones at the sign bit.
TEST_COLUMNS(bitpack_round_trips_extremes_and_wrap_around) {
    const uint64_t sign = (uint64_t)1 << (8 * size - 1);
    const uint64_t starts[] = {0, UINT64_MAX, UINT64_MAX - 9, sign, sign - 1, sign - 10};
    const uint64_t slopes[] = {1, UINT64_MAX, sign, sign - 1, sign + 1, sign / 2};
    for (size_t i = 0; i < COUNT_OF(starts); i++) {
        column how = {.value_size = size, .start = starts[i]};
        for (how.pattern = 0; how.pattern < COLUMN_PATTERNS; how.pattern++) {
            for (how.width = 0; how.width <= 5; how.width += 5)
                add_short_column(list, how);
        }
        how = (column){.value_size = size, .start = starts[i], .slope = slopes[i]};
        for (how.width = 0; how.width <= 2; how.width++)
            add_short_column(list, how);
    }
}

TEST_COLUMNS(bitpack_round_trips_outliers_from_none_to_all) {
    static const unsigned rates[] = {0,   1,   2,   31,  32,  33,  101,  102,
                                     103, 104, 110, 300, 512, 800, 1023, VECTOR};
    for (size_t i = 0; i < COUNT_OF(rates); i++) {
        for (column_pattern pattern = 0; pattern <= COLUMN_WANDERING; pattern++) {
            column how = {.pattern = pattern, .value_size = size, .outliers = rates[i]};
            how.start = prng_next(&list->random);
            how.width = (unsigned)prng_skewed(&list->random, 6 * (size_t)size) - 1;
            how.outlier_width = 8 * size;
            if (prng_below(&list->random, 2))
                how.outlier_width -= (unsigned)prng_below(&list->random, 8 * size - how.width);
            add_short_column(list, how);
        }
    }
}

// A few values are not multiples of the factor, and the encoder's sample may miss them.
TEST_COLUMNS(bitpack_round_trips_common_factors) {
    const uint64_t sign = (uint64_t)1 << (8 * size - 1);
    const uint64_t factors[] = {2,     3,          10,           16,   1000,
                                86400, 1000000007, sign / 2 + 1, sign, sign - 1};
    for (size_t i = 0; i < COUNT_OF(factors); i++) {
        for (unsigned variant = 0; variant < 6; variant++) {
            column how = {.pattern = variant % 3, .value_size = size, .factor = factors[i]};
            how.start = prng_next(&list->random);
            how.width = (unsigned)prng_skewed(&list->random, 4 * (size_t)size);
            how.outliers = variant < 3 ? 0 : 5;
            how.outlier_width = how.width + 4;
            add_short_column(list, how);
            if (prng_below(&list->random, 3) == 0) {
                test_block *block = &list->blocks[list->count - 1];
                ((uint8_t *)block->plain)[prng_below(&list->random, block->plain_size)] ^= 1;
                block->label = make_label("%s, one slip", block->label);
            }
        }
    }
}

TEST_COLUMNS(bitpack_round_trips_odd_lengths) {
    static const size_t counts[] = {0,   1,   2,   31,  32,  33,  63,   64,   65,   127,  129,
                                    341, 342, 511, 513, 682, 683, 1023, 1024, 1025, 2047, 2049};
    for (size_t i = 0; i < COUNT_OF(counts); i++) {
        for (size_t ballast = 0; ballast <= 1; ballast++) {
            column how = {.value_size = size, .ballast = ballast, .count = counts[i]};
            how.pattern = (column_pattern)prng_below(&list->random, COLUMN_WANDERING + 1);
            how.start = prng_next(&list->random);
            how.width = (unsigned)prng_below(&list->random, 3);
            how.outliers = (unsigned)prng_below(&list->random, 2) * 20;
            how.outlier_width = 7;
            how.tail = counts[i] == 0 ? size - 1 : prng_below(&list->random, size);
            if (how.ballast + how.count + how.tail > 0)
                add_column(list, how);
        }
    }
}

// Full blocks share a batch, and have enough vectors to spread over the GPU.
TEST_COLUMNS(bitpack_round_trips_full_blocks) {
    for (unsigned i = 0; i < 12; i++) {
        column how = {.pattern = i % 3, .value_size = size, .outlier_width = 8 * size};
        how.start = prng_next(&list->random);
        how.width = (unsigned)prng_skewed(&list->random, 6 * (size_t)size);
        how.outliers = (unsigned)prng_skewed(&list->random, 200) - 1;
        how.count = i < 2 ? ENGINE_BLOCK_SIZE / size : prng_between(&list->random, 3000, 9000);
        add_column(list, how);
    }
}
