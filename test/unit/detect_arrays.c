// Makes the arrays for the detector's tests.
#include "test/unit/detect_arrays.h"

double bell(prng *random) {
    uint64_t bits = prng_next(random);
    double sum = 0;
    for (uint32_t shift = 0; shift < 48; shift += 16)
        sum += (double)(bits >> shift & 0xFFFF) / 32768 - 1;
    return sum;
}

uint64_t float_bits(double value, uint32_t size) {
    float single = (float)value;
    return size == 8 ? load64(&value) : load32(&single);
}

const array_type array_types[ARRAY_TYPES] = {
    {"sound", ARRAY_SOUND, {.kind = DATA_SIGNED, .value_size = 2, .columns = 1}},
    {"stereo", ARRAY_SOUND, {.kind = DATA_SIGNED, .value_size = 2, .columns = 2}},
    {"six channels", ARRAY_SOUND, {.kind = DATA_SIGNED, .value_size = 4, .columns = 6}},
    {"sorted u32", ARRAY_SORTED, {.kind = DATA_UNSIGNED, .value_size = 4, .columns = 1}},
    {"sorted u64", ARRAY_SORTED, {.kind = DATA_UNSIGNED, .value_size = 8, .columns = 1}},
    {"counts", ARRAY_COUNTS, {.kind = DATA_UNSIGNED, .value_size = 4, .columns = 1}},
    {"bf16", ARRAY_WEIGHTS, {.kind = DATA_BFLOAT, .value_size = 2, .columns = 1}},
    {"f32", ARRAY_WEIGHTS, {.kind = DATA_FLOAT, .value_size = 4, .columns = 1}},
    {"f64", ARRAY_WEIGHTS, {.kind = DATA_FLOAT, .value_size = 8, .columns = 1}},
    {"widened f32", ARRAY_WIDENED, {.kind = DATA_FLOAT, .value_size = 4, .columns = 1}},
    {"decimals", ARRAY_DECIMALS, {.kind = DATA_FLOAT, .value_size = 8, .columns = 1}},
    {"rectified", ARRAY_RECTIFIED, {.kind = DATA_FLOAT, .value_size = 4, .columns = 1}},
    {"whole f64", ARRAY_WHOLE, {.kind = DATA_FLOAT, .value_size = 8, .columns = 1}},
};

// `level` is where the value's column has got to.
static uint64_t next_value(const array_type *type, prng *random, double *level) {
    uint32_t size = type->truth.value_size;
    switch (type->kind) {
    case ARRAY_SOUND:
        return (uint64_t)(int64_t)(*level = 0.995 * *level + 200 * bell(random));
    case ARRAY_SORTED:
        return (uint64_t)(*level += (double)prng_below(random, 300));
    case ARRAY_COUNTS:
        return prng_skewed(random, prng_below(random, 20) ? 6 : 2000);
    case ARRAY_WEIGHTS:
        return float_bits(0.02 * bell(random), size) >> (size == 2 ? 16 : 0);
    case ARRAY_WIDENED:
        return float_bits(0.02 * bell(random), size) & 0xFFFF0000;
    case ARRAY_WHOLE:
        return float_bits((double)prng_below(random, 2000), size);
    case ARRAY_RECTIFIED:
        return prng_below(random, 2) ? float_bits(1 + 0.317 * bell(random), size) : 0;
    default:
        *level = 0.99 * *level + 30 * bell(random);
        return float_bits((double)(int64_t)(*level + 600) / 10, size);
    }
}

void put_value(uint8_t *to, uint64_t bits, uint32_t size, bool is_big_endian) {
    for (uint32_t byte = 0; byte < size; byte++)
        to[is_big_endian ? size - 1 - byte : byte] = (uint8_t)(bits >> 8 * byte);
}

void fill_array(const array_type *type, bool is_big_endian, prng *random, uint8_t *bytes,
                size_t size) {
    double levels[FEW_COLUMNS] = {0};
    uint32_t value_size = type->truth.value_size;
    for (size_t i = 0; i < size / value_size; i++)
        put_value(bytes + i * value_size,
                  next_value(type, random, &levels[i % type->truth.columns]), value_size,
                  is_big_endian);
}

uint8_t *new_block(size_t size) {
    return test_alloc(size + CODEC_READ_SLACK);
}

void *new_scratch(void) {
    uint8_t *memory = test_alloc(DETECT_SCRATCH + 64);
    return memory + (0 - (uintptr_t)memory) % 64;
}

// Noise that is smoothed along the rows and then down the columns, so that it is like a landscape.
void fill_grid(const description *truth, prng *random, uint8_t *bytes, size_t size) {
    uint32_t value_size = truth->value_size, row = truth->row_length;
    double *above = test_alloc(row * sizeof *above), along = 0;
    for (size_t i = 0; i < size / value_size; i++) {
        along = 0.9 * along + 20 * bell(random);
        double value = above[i % row] = 0.9 * above[i % row] + along;
        uint64_t bits = truth->kind == DATA_FLOAT ? float_bits(value + 5000, value_size)
                                                  : (uint64_t)(int64_t)value;
        put_value(bytes + i * value_size, bits, value_size, truth->is_big_endian);
    }
}

const description grids[GRIDS] = {
    {.kind = DATA_SIGNED, .value_size = 2, .columns = 1, .row_length = 1059, .is_big_endian = true},
    {.kind = DATA_SIGNED, .value_size = 2, .columns = 1, .row_length = 4321},
    {.kind = DATA_FLOAT, .value_size = 4, .columns = 1, .row_length = 360},
    {.kind = DATA_FLOAT, .value_size = 8, .columns = 1, .row_length = 777, .is_big_endian = true},
};

void fill_even_lines(prng *random, uint8_t *bytes, size_t size) {
    for (size_t at = 0; at < size; at++) {
        size_t column = at % 23;
        bytes[at] = column == 22      ? '\n'
                    : column % 8 == 7 ? ','
                                      : (uint8_t)('0' + prng_below(random, 10));
    }
}

void fill_reports(prng *random, uint8_t *bytes, size_t size) {
    static const double units[] = {1, 10, 100, 7};
    for (size_t i = 0; i < size / 4; i++) {
        size_t column = i % REPORT_COLUMNS, draw = prng_below(random, 4 + 9 * column);
        double value = (double)(90 * column * column + 1 + draw) / units[column % COUNT_OF(units)];
        uint64_t name = 0x41424344 + 0x01030507 * draw;
        put_value(bytes + 4 * i, column == 0 ? name : float_bits(value, 4), 4, true);
    }
}
