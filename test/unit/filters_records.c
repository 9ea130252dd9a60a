// Makes arrays of records.
#include "test/unit/filters_records.h"

#include <string.h>

typedef struct {
    uint64_t start, value, step;
} column_state;

static uint64_t special_float(prng *random, uint32_t size) {
    uint32_t exponent_bits = size == 8 ? 11 : size == 4 ? 8 : 5;
    uint32_t mantissa_bits = 8 * size - 1 - exponent_bits;
    uint64_t sign = prng_below(random, 2) << (8 * size - 1);
    uint64_t infinity = (((uint64_t)1 << exponent_bits) - 1) << mantissa_bits;
    uint64_t quiet = prng_below(random, 2) << (mantissa_bits - 1);
    return prng_below(random, 16) ? sign | infinity | quiet | prng_below(random, 200) : sign;
}

static uint64_t next_value(prng *random, const records *how, column_state *state) {
    uint32_t low_bits = 8 * how->value_size - 8;
    switch (how->kind) {
    case RECORDS_WANDERING:
        return state->value += prng_below(random, 7) - 3;
    case RECORDS_SMOOTH:
        state->step = prng_below(random, 50) ? state->step : prng_below(random, 4);
        return state->value += state->step;
    case RECORDS_UNIFORM:
        return state->start + prng_below(random, (size_t)4 << how->value_size);
    case RECORDS_RANDOM_LOW:
        return (prng_skewed(random, 9) * 29) << low_bits |
               (prng_next(random) & (((uint64_t)1 << low_bits) - 1));
    case RECORDS_FEW:
        return state->start * prng_skewed(random, 20);
    default:
        return special_float(random, how->value_size);
    }
}

test_block make_records(prng *random, records how) {
    CHECK(how.columns > 0);
    uint8_t *plain = test_alloc(how.size);
    sample_fill(SAMPLE_TEXT, random, plain, how.prefix);
    column_state *states = test_alloc(how.columns * sizeof *states);
    for (size_t i = 0; i < how.columns; i++)
        states[i].start = states[i].value = prng_next(random);
    for (size_t at = how.prefix, i = 0; at < how.size; at += how.value_size, i++) {
        uint64_t value = next_value(random, &how, &states[i % how.columns]);
        memcpy(plain + at, &value, MIN(how.value_size, how.size - at));
    }
    const char *label = make_label("records of kind %d, size %u, %u columns, prefix %zu, %zu bytes",
                                   how.kind, how.value_size, how.columns, how.prefix, how.size);
    return (test_block){.label = label, .plain = plain, .plain_size = how.size};
}
