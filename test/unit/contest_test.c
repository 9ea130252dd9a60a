// The default never loses to plain lzss, and takes only the steps that it needs.
#include <stdio.h>

#include "codecs/choose/choose.h"
#include "codecs/lzss/format.h"
#include "test/unit/varied_inputs.h"

static encode_params automatic_at(int level) {
    return (encode_params){
        .codec = codec_at_level(CODEC_LZSS, level), .level = level, .automatic = true};
}

// A contest, and the steps that it took.
typedef struct {
    chooser result;
    uint32_t steps, plain_encodings;
} record;

static record *hold_contest(const test_block *block, encode_params params) {
    record *held = test_alloc(sizeof *held);
    uint8_t *scratch = test_alloc(choosing_encode_scratch(block->plain_size, &params) + 64);
    uint8_t *plain = test_alloc(block->plain_size + CODEC_READ_SLACK);
    memcpy(plain, block->plain, block->plain_size);
    chooser_start(&held->result, plain, block->plain_size,
                  test_alloc(block->plain_size + CODEC_WRITE_SLACK), &params,
                  scratch + (0 - (uintptr_t)scratch) % 64);
    for (const contest *state = &held->result.state; state->step != STEP_DONE; held->steps++) {
        const filter *how = &state->current.how;
        held->plain_encodings +=
            state->step == STEP_ENCODE && filter_is_none(how) && how->inner == params.codec;
        CHECK(chooser_take_step(&held->result));
    }
    return held;
}

static void check_no_loss(size_t size, const test_block *block, int level) {
    encode_params plain = automatic_at(level);
    plain.automatic = false;
    size_t other = engine_encode(engine_cpu(), plain, block, 1)->packed_size;
    test_context("%s at level %d: %zu bytes, and %zu by lzss", block->label, level, size, other);
    CHECK(size <= other + other / 50);
}

static void check_varied_inputs(int level, uint64_t count, size_t least, size_t most) {
    for (uint64_t seed = 0; seed < count; seed++) {
        prng random = {seed << 8 | (uint64_t)level};
        test_block block = make_varied_input(&random, prng_between(&random, least, most));
        const test_block *coded = engine_encode(engine_cpu(), automatic_at(level), &block, 1);
        engine_check_decode(engine_cpu(), coded, 1);
        check_no_loss(coded->packed_size, &block, level);
    }
}

TEST(auto_never_loses_to_lzss_at_level_1) {
    check_varied_inputs(LEVEL_MIN, 60, KIB(8), KIB(200));
}

TEST(auto_never_loses_to_lzss_at_level_6) {
    check_varied_inputs(LEVEL_DEFAULT, 60, KIB(8), KIB(200));
}

// Only these have a sample that may rule lzss out, although it finds matches.
TEST(auto_never_loses_to_lzss_in_large_blocks) {
    check_varied_inputs(LEVEL_DEFAULT - 1, 16, KIB(512), KIB(640));
}

// The pool's groups are worth a few bytes each to a codec for numbers, and are too many for a
// sample to see one twice.
static void check_groups_from_a_pool(uint8_t *values, size_t size, size_t group_size, size_t pool) {
    prng random = {pool};
    for (size_t at = pool * group_size; at + group_size <= size; at += group_size)
        memcpy(values + at, values + prng_below(&random, pool) * group_size, group_size);
    test_block block = {.label = "groups from a pool", .plain = values, .plain_size = size};
    check_no_loss(engine_encode(engine_cpu(), automatic_at(LEVEL_DEFAULT), &block, 1)->packed_size,
                  &block, LEVEL_DEFAULT);
}

TEST(auto_never_loses_to_lzss_on_pairs_of_decimals_from_a_pool) {
    prng random = {1};
    double *values = test_alloc(MIB(1));
    for (size_t i = 0; i < MIB(1) / sizeof *values; i++)
        values[i] = (double)prng_below(&random, 1 << 15) / 100;
    check_groups_from_a_pool((uint8_t *)values, MIB(1), 2 * sizeof *values, 1300);
}

TEST(auto_never_loses_to_lzss_on_pairs_of_weights_from_a_pool) {
    prng random = {1};
    uint16_t *values = test_alloc(KIB(128));
    for (size_t i = 0; i < KIB(128) / sizeof *values; i++) {
        uint64_t exponent = 124 - trailing_zeros64(prng_next(&random) | 1 << 20);
        values[i] = (uint16_t)((prng_next(&random) & 0x807F) | exponent << 7);
    }
    check_groups_from_a_pool((uint8_t *)values, KIB(128), 2 * sizeof *values, 1500);
}

TEST(auto_never_loses_to_lzss_at_level_19) {
    check_varied_inputs(LEVEL_MAX, 12, KIB(3), KIB(24));
}

TEST(auto_never_loses_to_lzss_in_small_blocks) {
    check_varied_inputs(HURRIED_LEVEL_MAX, 60, KIB(2), QUICK_BLOCK_LIMIT);
    check_varied_inputs(LEVEL_DEFAULT, 60, KIB(2), QUICK_BLOCK_LIMIT);
}

TEST(auto_never_loses_to_lzss_by_a_wrong_description) {
    for (uint64_t seed = 0; seed < 60; seed++) {
        prng random = {seed};
        test_block block = make_varied_input(&random, prng_skewed(&random, KIB(100)) + KIB(2));
        encode_params params = automatic_at(LEVEL_DEFAULT);
        uint32_t size = 1U << prng_below(&random, 4);
        params.content = (description){DATA_UNSIGNED, size,
                                       (uint32_t)prng_skewed(&random, RECORD_SIZE_MAX / size),
                                       .prefix = (uint32_t)prng_below(&random, size)};
        check_no_loss(hold_contest(&block, params)->result.state.best_size, &block, params.level);
    }
}

// Blocks of all sizes share the launch, and need different steps and levels.
TEST(auto_chooses_alike_for_varied_inputs_on_gpu) {
    static const int levels[] = {LEVEL_MIN, HASTY_LEVEL_MAX + 1, LEVEL_DEFAULT, LEVEL_LZANS_MIN,
                                 POLISH_LEVEL_MIN};
    const engine *gpu = engine_gpu();
    for (size_t i = 0; i < COUNT_OF(levels); i++) {
        prng random = {i};
        test_block blocks[100];
        size_t count = is_slow_level(levels[i]) ? 20 : COUNT_OF(blocks);
        for (size_t k = 0; k < count; k++) {
            size_t most = k % 4 ? QUICK_BLOCK_LIMIT : KIB(200);
            blocks[k] = make_varied_input(
                &random, k % 4 == 1 ? ENGINE_BLOCK_SIZE : prng_between(&random, KIB(2), most));
        }
        encode_params params = automatic_at(levels[i]);
        const test_block *expected = engine_encode(engine_cpu(), params, blocks, count);
        const test_block *actual = engine_encode(gpu, params, blocks, count);
        for (size_t k = 0; k < count; k++) {
            test_context("level %d, block %zu (%s): %s in %zu bytes, but %s in %zu", levels[i], k,
                         blocks[k].label, codecs[expected[k].codec].name, expected[k].packed_size,
                         codecs[actual[k].codec].name, actual[k].packed_size);
            CHECK_EQUAL(actual[k].codec, expected[k].codec);
            CHECK_EQUAL(actual[k].packed_size, expected[k].packed_size);
            CHECK_BYTES(actual[k].packed, expected[k].packed, expected[k].packed_size);
        }
    }
}

static test_block make_weights(prng *random, size_t size) {
    test_block block =
        make_records(random, (records){RECORDS_RANDOM_LOW, 4, 1, 0, size + CODEC_READ_SLACK});
    block.plain_size = size;
    return block;
}

static encode_params for_weights(void) {
    encode_params params = automatic_at(LEVEL_DEFAULT);
    params.content = (description){DATA_FLOAT, 4, .columns = 1};
    return params;
}

TEST(contest_of_a_block_that_is_no_table_is_one_encoding) {
    test_block block = make_weights(&(prng){1}, KIB(64));
    const record *held = hold_contest(&block, automatic_at(LEVEL_DEFAULT));
    CHECK_EQUAL(held->steps, 1);
    CHECK_EQUAL(held->plain_encodings, 1);
}

TEST(auto_at_the_fastest_levels_takes_a_small_block_as_bytes_unless_described) {
    test_block large = make_records(&(prng){1}, (records){RECORDS_WANDERING, 4, 1, 0, KIB(33)});
    test_block small = large;
    large.plain_size = QUICK_BLOCK_LIMIT;
    small.plain_size = QUICK_BLOCK_LIMIT - 4;
    encode_params fast = automatic_at(HASTY_LEVEL_MAX), next = automatic_at(HASTY_LEVEL_MAX + 1);
    CHECK_EQUAL(engine_encode(engine_cpu(), fast, &small, 1)->codec, CODEC_LZSS);
    CHECK(engine_encode(engine_cpu(), fast, &large, 1)->codec != CODEC_LZSS);
    CHECK(engine_encode(engine_cpu(), next, &small, 1)->codec != CODEC_LZSS);
    // The GPU describes every block, so the contest must pass over that description.
    fast.content = (description){DATA_UNSIGNED, 4, .columns = 1};
    CHECK_EQUAL(hold_contest(&small, fast)->result.state.best_codec, CODEC_LZSS);
    fast.kind = DATA_UNSIGNED;
    fast.value_size = 4;
    CHECK(engine_encode(engine_cpu(), fast, &small, 1)->codec != CODEC_LZSS);
}

TEST(contest_of_a_small_block_takes_the_optimal_parse_only_at_the_last_levels) {
    test_block block = make_weights(&(prng){1}, KIB(8));
    memcpy((uint8_t *)block.plain + KIB(4), block.plain, KIB(4));
    for (int level = LEVEL_FAST_MAX; level <= LEVEL_MAX; level++) {
        encode_params params = automatic_at(level);
        for (int is_table = 0; is_table <= 1; is_table++) {
            params.content = is_table ? for_weights().content : (description){0};
            test_context("level %d, table %d", level, is_table);
            CHECK_EQUAL(hold_contest(&block, params)->result.state.params.level,
                        level < POLISH_LEVEL_MIN ? LEVEL_FAST_MAX : level);
        }
    }
}

TEST(contest_of_a_small_table_polishes_lzss_only_if_it_does_well) {
    test_block block = make_records(&(prng){1}, (records){RECORDS_WANDERING, 4, 1, 0, KIB(16)});
    encode_params params = automatic_at(HASTY_LEVEL_MAX + 1);
    params.content = (description){DATA_UNSIGNED, 4, .columns = 1};
    CHECK_EQUAL(hold_contest(&block, params)->plain_encodings, 1);
    memcpy((uint8_t *)block.plain + KIB(8), block.plain, KIB(8));
    memcpy((uint8_t *)block.plain + KIB(4), block.plain, KIB(4));
    memcpy((uint8_t *)block.plain + KIB(12), block.plain, KIB(4));
    CHECK_EQUAL(hold_contest(&block, params)->plain_encodings, 2);
}

TEST(contest_runs_lzss_on_random_numbers_only_if_some_repeat) {
    test_block block = make_weights(&(prng){1}, MIB(1));
    CHECK_EQUAL(hold_contest(&block, for_weights())->plain_encodings, 0);
    // The copy is not aligned with the values.
    memcpy((uint8_t *)block.plain + KIB(100) + 1, block.plain, KIB(32));
    CHECK_EQUAL(hold_contest(&block, for_weights())->plain_encodings, 1);
}

// One byte in five is new, so few substrings of the census are whole in the copy.
TEST(contest_runs_lzss_on_a_far_copy_with_many_changes) {
    prng random = {1};
    test_block block = make_weights(&random, MIB(1));
    uint8_t *plain = (uint8_t *)block.plain;
    for (size_t at = KIB(960); at < MIB(1); at++)
        plain[at] = prng_below(&random, 5) ? plain[at - KIB(200)] : plain[at];
    CHECK_EQUAL(hold_contest(&block, for_weights())->plain_encodings, 1);
}

TEST(contest_of_noisy_floats_is_one_encoding_and_a_census) {
    test_block block = make_weights(&(prng){1}, MIB(1));
    const record *held = hold_contest(&block, for_weights());
    CHECK_EQUAL(held->steps, 2);
    CHECK_EQUAL(held->result.state.best_codec, CODEC_NUMERIC);
    CHECK_EQUAL(held->result.state.censuses, 1);
}

TEST(contest_tries_no_codec_for_numbers_on_records_that_lzss_suits) {
    test_block block = {.plain = sample_make(SAMPLE_TEXT, &(prng){1}, KIB(256)),
                        .plain_size = KIB(256)};
    encode_params params = automatic_at(LEVEL_FAST_MAX);
    params.content = (description){DATA_UNSIGNED, 4, .columns = 6};
    CHECK_EQUAL(hold_contest(&block, params)->steps, 2);
    params.level++;
    CHECK(hold_contest(&block, params)->steps > 2);
}

// The columns of these lines have repeats that are much longer than the spans of a sample.
TEST(auto_finds_the_columns_of_long_lines_at_every_level) {
    const size_t size = KIB(256), field = 15;
    char *text = test_alloc(size + field + CODEC_READ_SLACK);
    for (size_t i = 0, at = 0; at < size; i++) {
        size_t row = i / 380;
        double value = 1 + 8 / (1 + (double)(i % 380) / 200) + (double)row / 1e4;
        at += (size_t)snprintf(text + at, field + 2, i % 5 == 4 ? "%15.7E\n" : "%15.7E", value);
    }
    test_block block = {.label = "long lines", .plain = (uint8_t *)text, .plain_size = size};
    for (int level = 4; level <= LEVEL_LZANS_MIN; level += 2) {
        test_context("level %d", level);
        CHECK(engine_encode(engine_cpu(), automatic_at(level), &block, 1)->codec !=
              codec_at_level(CODEC_LZSS, level));
    }
}

// The top byte of each value is one of a few, at random, so matches in its plane would only cost.
TEST(contest_leaves_random_planes_as_literals) {
    test_block block = make_weights(&(prng){1}, MIB(1));
    encode_params params = for_weights();
    params.automatic = false;
    params.columns = 1;
    const chooser *result = &hold_contest(&block, params)->result;
    CHECK_EQUAL(result->state.best_codec, CODEC_FILTERED);
    const uint8_t *payload = result->packed + FILTER_HEADER_SIZE;
    for (size_t i = 0; i < load16(payload); i++) {
        lzss_entry entry = lzss_read_entry(payload + LZSS_COUNT_SIZE + i * LZSS_ENTRY_SIZE);
        CHECK_EQUAL(entry.counts[LZSS_LITERALS], entry.plain_size);
    }
    CHECK(result->state.best_size < block.plain_size * 86 / 100);
}

static census census_of(const uint8_t *bytes, size_t size) {
    return take_census(bytes, (uint32_t)size, 8, test_alloc(CENSUS_TABLE_WORDS * sizeof(uint32_t)));
}

static void check_near(uint32_t actual, size_t expected, size_t tolerance) {
    test_context("%u, expected to be near %zu", actual, expected);
    CHECK(actual + tolerance >= expected && actual <= expected + tolerance);
}

TEST(census_measures_repeats_and_the_entropy_of_each_part) {
    const size_t size = MIB(1);
    uint8_t *bytes = sample_make(SAMPLE_RANDOM, &(prng){1}, size);
    census counted = census_of(bytes, size);
    check_near(census_repeated_size(&counted, size), 0, size / 50);
    check_near(counted.entropy_size, size, size / 200);
    check_near(census_varied_repeats(&counted, size), 0, size / 200);

    memcpy(bytes + size / 2 + 3, bytes, size / 4);
    memset(bytes + size / 8 * 7, 7, size / 8);
    counted = census_of(bytes, size);
    check_near(census_repeated_size(&counted, size), size / 8 * 3, size / 50);
    check_near(counted.entropy_size, size / 8 * 7, size / 200);
    check_near(census_varied_repeats(&counted, size), size / 7 * 2, size / 50);
}
