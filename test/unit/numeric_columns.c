// Makes columns of numbers for the tests of the numeric codec.
#include "test/unit/numeric_columns.h"

#include <string.h>

#include "util/bytes.h"

static const char *const names[COLUMN_KINDS] = {
    "a constant", "a ramp",   "a walk",       "bursts",   "multiples", "a few values",
    "a grid",     "a signal", "wide numbers", "decimals", "weights",   "noise",
};

typedef struct {
    prng *random;
    uint32_t value_size;
    uint64_t seed;
    int64_t last, before_last;
} column_maker;

static int64_t around_zero(prng *random, size_t reach) {
    return (int64_t)prng_below(random, 2 * reach + 1) - (int64_t)reach;
}

// Two bytes are the upper half of a single.
static uint64_t float_bits(double value, uint32_t size) {
    float single = (float)value;
    return size == 8 ? load64(&value) : load32(&single) >> 8 * (4 - size);
}

static uint64_t special_float(prng *random, uint32_t size) {
    uint64_t sign = (uint64_t)1 << (8 * size - 1), infinity = float_bits(1e308 * 10, size);
    const uint64_t specials[] = {0, infinity, sign - 1, infinity + prng_between(random, 1, 99),
                                 prng_between(random, 1, 99)};
    return specials[prng_below(random, COUNT_OF(specials))] | prng_below(random, 2) * sign;
}

static uint64_t scrambled(uint64_t seed) {
    return prng_next(&(prng){seed});
}

static uint64_t next_value(column_maker *self, column_kind kind, size_t index) {
    prng *random = self->random;
    bool is_rare = prng_below(random, 200) == 0;
    switch (kind) {
    case COLUMN_CONSTANT:
        return self->seed;
    case COLUMN_RAMP:
        return self->seed + 3 * index + index / 9000 * 77;
    case COLUMN_WALK:
        return self->seed + (uint64_t)(self->last += around_zero(random, 2));
    case COLUMN_BURSTS:
        return (uint64_t)around_zero(random, index / 100 % 2 ? 60 : 1);
    case COLUMN_MULTIPLES:
        return self->seed / 4 + 300 * (uint64_t)(self->last += around_zero(random, 9)) + is_rare;
    case COLUMN_FEW:
        return scrambled(self->seed + prng_below(random, 13));
    case COLUMN_GRID:
        return scrambled(index % GRID_ROW_LENGTH) % 4000 + index / GRID_ROW_LENGTH * 5 +
               prng_below(random, 2);
    case COLUMN_SIGNAL: {
        int64_t next = (10 * self->last - 15 * self->before_last) / 16 + around_zero(random, 31);
        self->before_last = self->last;
        return (uint64_t)(self->last = next);
    }
    case COLUMN_WIDE:
        return prng_next(random) >> (64 - prng_between(random, 1, 8 * (size_t)self->value_size));
    case COLUMN_DECIMALS:
        self->last += around_zero(random, 20);
        return is_rare ? special_float(random, self->value_size)
                       : float_bits((double)self->last / 100, self->value_size);
    case COLUMN_WEIGHTS:
        return float_bits((double)(around_zero(random, 1 << 20) + around_zero(random, 1 << 20)) /
                              77e6,
                          self->value_size);
    default:
        return prng_next(random);
    }
}

test_column make_numeric_column(column_kind kind, prng *random, uint32_t value_size, size_t count) {
    column_maker maker = {random, value_size, prng_next(random), 0, 0};
    uint8_t *plain = test_alloc(count * value_size);
    for (size_t i = 0; i < count; i++) {
        uint64_t value = next_value(&maker, kind, i);
        memcpy(plain + i * value_size, &value, value_size);
    }
    bool has_floats = (kind == COLUMN_DECIMALS || kind == COLUMN_WEIGHTS) && value_size > 1;
    data_kind floats = value_size == 2 ? DATA_BFLOAT : DATA_FLOAT;
    return (test_column){{.label = names[kind], .plain = plain, .plain_size = count * value_size},
                         {.codec = CODEC_NUMERIC,
                          .level = LEVEL_DEFAULT,
                          .value_size = value_size,
                          .columns = 1,
                          .kind = has_floats ? floats : DATA_SIGNED,
                          .row_length = kind == COLUMN_GRID ? GRID_ROW_LENGTH : 0}};
}

test_column swap_column(test_column column) {
    uint8_t *swapped = test_alloc(column.block.plain_size);
    for (size_t i = 0; i < column.block.plain_size; i++)
        swapped[i] = column.block.plain[i ^ (column.params.value_size - 1)];
    column.block.plain = swapped;
    column.params.is_big_endian = column.params.value_size > 1;
    return column;
}
