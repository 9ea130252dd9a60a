// Draws columns of numbers, and names them for messages.
#include "test/unit/bitpack_columns.h"

#include <inttypes.h>
#include <stdarg.h>
#include <stdio.h>
#include <string.h>

const char *make_label(const char *format, ...) {
    const size_t capacity = 200;
    char *label = test_alloc(capacity);
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(label, capacity, format, arguments);
    va_end(arguments);
    return label;
}

void name_encoding(const engine *on, encode_params params, const test_block *block) {
    static const char *const deltas[] = {
        [DELTA_AUTO] = "auto", [DELTA_ON] = "on", [DELTA_OFF] = "off"};
    test_context("%s on the %s, value size %u, delta %s: %zu bytes, %s", codecs[params.codec].name,
                 on->name, params.value_size, deltas[params.delta], block->plain_size,
                 block->label);
}

size_t size_before_words(size_t plain_size, unsigned value_size) {
    return 16 + ROUND_UP(DIVIDE_UP(plain_size / value_size, VECTOR) * (4 + 2 * value_size), 16);
}

static uint64_t draw_bits(prng *random, unsigned width) {
    return width == 0 ? 0 : prng_next(random) >> (64 - width);
}

static uint64_t draw_signed(prng *random, unsigned width) {
    return width == 0 ? 0 : draw_bits(random, width) - ((uint64_t)1 << (width - 1));
}

static uint64_t draw_extreme(prng *random, unsigned value_size, uint64_t distance) {
    uint64_t lowest = (uint64_t)prng_below(random, 2) << (8 * value_size - 1);
    return prng_below(random, 2) ? lowest + distance : lowest - 1 - distance;
}

static const char *describe(column how) {
    static const char *const patterns[] = {"uniform", "sorted", "wandering", "extreme"};
    return make_label("%s %u-byte values of width %u from %#" PRIx64 ", slope %#" PRIx64
                      ", factor %#" PRIx64 ", %u outliers of width %u",
                      patterns[how.pattern], how.value_size, how.width, how.start, how.slope,
                      how.factor, how.outliers, how.outlier_width);
}

test_block make_column(prng *random, column how) {
    size_t size = (how.ballast * VECTOR + how.count) * how.value_size + how.tail;
    uint8_t *plain = test_alloc(size), *next = plain;
    for (size_t i = 0; i < how.ballast * VECTOR; i++, next += how.value_size)
        memcpy(next, &how.start, how.value_size);

    uint64_t level = how.start;
    size_t outliers_left = 0;
    for (size_t i = 0; i < how.count; i++, next += how.value_size) {
        if (i % VECTOR == 0)
            outliers_left = how.outliers;
        uint64_t number = how.pattern == COLUMN_WANDERING ? draw_signed(random, how.width)
                                                          : draw_bits(random, how.width);
        if (outliers_left > 0 && prng_below(random, VECTOR - i % VECTOR) < outliers_left) {
            number = draw_signed(random, how.outlier_width);
            outliers_left--;
        }
        number *= MAX(how.factor, 1);
        uint64_t value = how.pattern == COLUMN_EXTREMES
                             ? draw_extreme(random, how.value_size, number)
                             : level + number;
        memcpy(next, &value, how.value_size);
        level = (how.pattern == COLUMN_UNIFORM ? level : value) + how.slope;
    }
    sample_fill(SAMPLE_RANDOM, random, next, how.tail);
    return (test_block){.label = describe(how), .plain = plain, .plain_size = size};
}
