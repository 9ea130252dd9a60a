// Compares each engine's encoder of fl and pafl, byte for byte, with a plain model of choice.h.
#include <inttypes.h>
#include <stdio.h>

#include "codecs/bitpack/format.h"
#include "test/unit/bitpack_model.h"
#include "test/unit/samples.h"

enum {
    COLUMN_COUNT = 40,
    COLUMN_VECTORS = 6, // at most
};

static uint64_t random_bits(prng *random, size_t count) {
    return count ? prng_next(random) >> (64 - count) : 0;
}

// How a stretch of values behaves. There are enough kinds for every plan to win somewhere.
typedef struct {
    bool accumulates, tapers, outliers_signed;
    size_t width, outlier_width, outliers_in_1024;
    uint64_t bias, step;
} behaviour;

static behaviour random_behaviour(prng *random, size_t bits, uint64_t step) {
    behaviour made = {.step = prng_below(random, 8) ? step : 1};
    made.accumulates = prng_below(random, 2);
    made.tapers = prng_below(random, 3) == 0;
    made.outliers_signed = prng_below(random, 2);
    made.width = prng_below(random, 2) ? prng_below(random, bits + 1) : prng_below(random, 5);
    made.outlier_width = prng_between(random, made.width, bits);
    made.outliers_in_1024 = prng_below(random, 4) ? prng_skewed(random, 1024) : 0;
    uint64_t biases[] = {0, -((uint64_t)1 << made.width / 2), -random_bits(random, made.width),
                         prng_next(random)};
    made.bias = biases[prng_below(random, COUNT_OF(biases))];
    return made;
}

static uint64_t random_term(prng *random, const behaviour *how) {
    if (prng_below(random, 1024) >= how->outliers_in_1024)
        return random_bits(random, how->tapers ? prng_below(random, how->width + 1) : how->width);
    uint64_t outlier = random_bits(random, how->outlier_width);
    return how->outliers_signed && prng_below(random, 2) ? -outlier : outlier;
}

static test_block random_column(prng *random, size_t value_size, size_t plain_size) {
    uint8_t *plain = test_alloc(plain_size);
    size_t bits = 8 * value_size;
    uint64_t step = prng_below(random, 2) ? 1 : prng_skewed(random, 1000);
    step <<= prng_below(random, 8) ? 0 : prng_below(random, bits);
    uint64_t origins[] = {0, (uint64_t)1 << (bits - 1), prng_next(random)};
    uint64_t origin = origins[prng_below(random, COUNT_OF(origins))];
    behaviour how = random_behaviour(random, bits, step);
    for (size_t at = 0; at < plain_size; at += value_size) {
        uint64_t value = origin + how.step * (how.bias + random_term(random, &how));
        memcpy(plain + at, &value, MIN(value_size, plain_size - at));
        origin = how.accumulates ? value : origin;
        if (prng_below(random, (at / value_size + 1) % BITPACK_VECTOR ? 8192 : 2) == 0)
            how = random_behaviour(random, bits, step);
    }
    return (test_block){.label = "a random column", .plain = plain, .plain_size = plain_size};
}

static test_block *random_columns(prng *random, size_t value_size) {
    test_block *blocks = test_alloc(COLUMN_COUNT * sizeof *blocks);
    for (size_t i = 0; i < COLUMN_COUNT; i++) {
        size_t size = value_size ? value_size : (size_t)1 << i % 4;
        size_t whole = prng_below(random, COLUMN_VECTORS) * BITPACK_VECTOR * size;
        size_t rest = i % 2 ? prng_skewed(random, BITPACK_VECTOR * size)
                            : prng_between(random, 1, BITPACK_VECTOR * size);
        blocks[i] = random_column(random, size, i == 0 ? ENGINE_BLOCK_SIZE : whole + rest);
    }
    return blocks;
}

typedef struct {
    char text[160];
} vector_fields;

static vector_fields describe(const uint8_t *descriptor, size_t value_size) {
    bitpack_shape shape = bitpack_unpack_shape(load32(descriptor));
    uint64_t origin = 0, base = 0;
    memcpy(&origin, descriptor + BITPACK_SHAPE_SIZE, value_size);
    memcpy(&base, descriptor + BITPACK_SHAPE_SIZE + value_size, value_size);
    vector_fields made;
    snprintf(made.text, sizeof made.text,
             "mode %u, scaled %u, width %u, %u outliers of %u more bits, origin %#" PRIx64
             ", base %#" PRIx64,
             shape.mode, shape.scaled, shape.width, shape.outlier_count, shape.outlier_width,
             origin, base);
    return made;
}

static void check_descriptors(const test_block *actual, const test_block *expected) {
    uint32_t size = expected->packed[0];
    uint32_t vector_count = bitpack_vector_count((uint32_t)expected->plain_size, size);
    CHECK(actual->packed_size >= bitpack_words_at(vector_count, size));
    for (uint32_t index = 0; index < vector_count; index++) {
        const uint8_t *found = actual->packed + bitpack_descriptor_at(index, size);
        const uint8_t *wanted = expected->packed + bitpack_descriptor_at(index, size);
        if (memcmp(found, wanted, bitpack_descriptor_size(size)) != 0)
            FAIL("vector %u of %u, with values of %u bytes, has %s; the model has %s", index,
                 vector_count, size, describe(found, size).text, describe(wanted, size).text);
    }
}

static void check_block(const test_block *actual, const test_block *expected) {
    if (expected->packed_size >= expected->plain_size) {
        CHECK_EQUAL(actual->codec, CODEC_STORED);
        return;
    }
    CHECK_EQUAL(actual->codec, expected->codec);
    CHECK(actual->packed_size >= BITPACK_HEADER_SIZE);
    CHECK_BYTES(actual->packed, expected->packed, BITPACK_HEADER_SIZE);
    check_descriptors(actual, expected);
    CHECK_EQUAL(actual->packed_size, expected->packed_size);
    CHECK_BYTES(actual->packed, expected->packed, expected->packed_size);
}

static void check_against_model(const engine *const *engines, encode_params params,
                                const test_block *blocks, size_t count) {
    test_block *expected = test_alloc(count * sizeof *expected);
    for (size_t i = 0; i < count; i++)
        expected[i] = bitpack_model_encode(params, blocks[i]);
    for (const engine *const *on = engines; *on; on++) {
        const test_block *coded = engine_encode(*on, params, blocks, count);
        for (size_t i = 0; i < count; i++) {
            test_context(
                "block %zu (%zu bytes of %s), with %s, value size %u and delta %d on the %s", i,
                blocks[i].plain_size, blocks[i].label, codecs[params.codec].name, params.value_size,
                (int)params.delta, (*on)->name);
            check_block(&coded[i], &expected[i]);
        }
        engine_check_decode(*on, coded, count);
    }
}

TEST_ON_ENGINE_LIST(bitpack_encodes_columns_as_the_model_does) {
    static const unsigned value_sizes[] = {0, 1, 2, 4, 8};
    prng random = {1};
    FOR_FL_AND_PAFL (id) {
        for (delta_choice delta = DELTA_AUTO; delta <= DELTA_OFF; delta++) {
            for (size_t i = 0; i < COUNT_OF(value_sizes); i++) {
                encode_params params = {.codec = id,
                                        .level = LEVEL_DEFAULT,
                                        .value_size = value_sizes[i],
                                        .delta = delta};
                check_against_model(engines, params, random_columns(&random, value_sizes[i]),
                                    COLUMN_COUNT);
            }
        }
    }
}

TEST_ON_ENGINE_LIST(bitpack_encodes_other_data_as_the_model_does) {
    static const size_t sizes[] = {7, 17, 49, 511, 512, 513, 528, 8192, 20011};
    prng random = {2};
    test_block blocks[SAMPLE_KINDS * COUNT_OF(sizes)];
    for (size_t i = 0; i < COUNT_OF(blocks); i++) {
        sample_kind kind = (sample_kind)(i % SAMPLE_KINDS);
        size_t size = sizes[i / SAMPLE_KINDS];
        blocks[i] = (test_block){.label = sample_name(kind),
                                 .plain = sample_make(kind, &random, size),
                                 .plain_size = size};
    }
    FOR_FL_AND_PAFL (id)
        check_against_model(engines, (encode_params){.codec = id, .level = LEVEL_DEFAULT}, blocks,
                            COUNT_OF(blocks));
}
