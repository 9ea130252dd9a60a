// The kernels that find a vector's ranges and the bit lengths of its residuals.
#pragma once

#include "codecs/bitpack/lanes.h"

typedef enum {
    FOLD_LOWEST,
    FOLD_HIGHEST,
    FOLD_SUM,
} fold_kind;

LANES_STEP int64_t fold(lanes numbers, fold_kind kind, size_t size) {
#pragma GCC unroll 6
    for (size_t distance = LANES_SIZE / 2; distance >= size; distance /= 2) {
        lanes others = distance < 8 ? numbers >> 8 * distance : bring_down(numbers, distance);
        if (kind == FOLD_SUM)
            numbers = add(numbers, others, size);
        else if (kind == FOLD_LOWEST)
            numbers = lower(numbers, others, size);
        else
            numbers = higher(numbers, others, size);
    }
    return bitpack_signed(numbers[0], (uint32_t)size);
}

typedef struct {
    lanes lowest, highest;
} extremes;

LANES_STEP extremes extremes_of(lanes numbers) {
    return (extremes){numbers, numbers};
}

// Two registers at a time halve the chain of comparisons, which is slow for numbers of 8 bytes.
LANES_STEP void include(extremes *seen, lanes a, lanes b, size_t size) {
    seen->lowest = lower(seen->lowest, lower(a, b, size), size);
    seen->highest = higher(seen->highest, higher(a, b, size), size);
}

LANES_STEP bitpack_range range_of(extremes seen, size_t size) {
    return (bitpack_range){fold(seen.lowest, FOLD_LOWEST, size),
                           fold(seen.highest, FOLD_HIGHEST, size)};
}

LANES_STEP lanes put_differences(const uint8_t *numbers, size_t at, uint8_t *to, size_t size) {
    lanes differences = subtract(load(numbers + at), load(numbers + at - size), size);
    store(to + at, differences);
    return differences;
}

LANES_STEP void survey_sized(bitpack_series series, uint8_t *differences, bitpack_range *of_series,
                             bitpack_range *of_differences, size_t size) {
    extremes terms = extremes_of(terms_at(series, 0, false, size));
    extremes changes = extremes_of(put_differences(series.numbers, size, differences, size));
    memcpy(differences, differences + size, size);
    // An odd number of registers is left, so the last is taken twice.
    for (size_t at = LANES_SIZE; at < BITPACK_VECTOR * size; at += 2 * sizeof(lanes)) {
        size_t next = MIN(at + LANES_SIZE, BITPACK_VECTOR * size - LANES_SIZE);
        include(&terms, terms_at(series, at, false, size), terms_at(series, next, false, size),
                size);
        lanes first = put_differences(series.numbers, at, differences, size);
        include(&changes, first, put_differences(series.numbers, next, differences, size), size);
    }
    *of_series = range_of(terms, size);
    *of_differences = range_of(changes, size);
}

TARGET_LANES static void survey(const bitpack_series *series, bitpack_numbers *differences,
                                bitpack_range *of_series, bitpack_range *of_differences) {
    WITH_CONSTANT_SIZE(series->size, survey_sized, *series, differences->bytes, of_series,
                       of_differences);
}

LANES_STEP bool divide_sized(bitpack_series series, uint32_t shift, uint64_t inverse,
                             uint8_t *quotients, bitpack_range *of_series, size_t size) {
    extremes seen = extremes_of(terms_at(series, 0, false, size));
    lanes bits = {0}, factor = all(inverse, size);
    for (size_t at = 0; at < BITPACK_VECTOR * size; at += 2 * sizeof(lanes)) {
        lanes a = terms_at(series, at, false, size);
        lanes b = terms_at(series, at + LANES_SIZE, false, size);
        include(&seen, a, b, size);
        bits |= a | b;
        store(quotients + at, multiply(shift_down_signed(a, shift, size), factor, size));
        store(quotients + at + LANES_SIZE,
              multiply(shift_down_signed(b, shift, size), factor, size));
    }
    *of_series = range_of(seen, size);
    return fold(bits & all(((uint64_t)1 << shift) - 1, size), FOLD_HIGHEST, size) == 0;
}

TARGET_LANES static bool divide(const bitpack_series *series, uint32_t shift, uint64_t inverse,
                                bitpack_numbers *quotients, bitpack_range *of_series) {
    return WITH_CONSTANT_SIZE(series->size, divide_sized, *series, shift, inverse, quotients->bytes,
                              of_series);
}

LANES_STEP lanes lower_of_two_at(bitpack_series series, size_t at, size_t size) {
    return lower(terms_at(series, at, false, size), terms_at(series, at + LANES_SIZE, false, size),
                 size);
}

LANES_STEP int64_t lowest_sized(bitpack_series series, size_t size) {
    lanes low = terms_at(series, 0, false, size);
    for (size_t at = 0; at < BITPACK_VECTOR * size; at += 4 * sizeof(lanes)) {
        lanes first = lower_of_two_at(series, at, size);
        lanes second = lower_of_two_at(series, at + 2 * sizeof(lanes), size);
        low = lower(low, lower(first, second, size), size);
    }
    return fold(low, FOLD_LOWEST, size);
}

TARGET_LANES static int64_t lowest(const bitpack_series *series) {
    return WITH_CONSTANT_SIZE(series->size, lowest_sized, *series);
}

// Few processors count leading zeros in a register, but all convert to floats. The exponent is 0
// for 0, above 255 for a word with its top bit set, and else EXPONENT_OFFSET + the bit length.
enum {
    EXPONENT_OFFSET = 126,
};

LANES_STEP word_lanes exponents(word_lanes words) {
    return (word_lanes) __builtin_convertvector((LANES_OF(int32_t))words, LANES_OF(float)) >> 23;
}

// For numbers of up to 4 bytes, each in its own place.
LANES_STEP lanes exponents_in_place(lanes numbers, size_t size) {
    word_lanes words = (word_lanes)numbers, found = {0};
    if (size == 4)
        return (lanes)exponents(words & ~(words >> 1)); // so that none rounds up to a power of 2
    uint32_t bits = 8 * (uint32_t)size;
#pragma GCC unroll 4
    for (uint32_t at = 0; at < 32; at += bits)
        found |= exponents(words >> at & word_mask(bits)) << at;
    return (lanes)found;
}

// Takes `size` registers, up to 4, to make one of bytes.
LANES_STEP lanes short_bit_lengths(const lanes *numbers, size_t size) {
    lanes found[4];
#pragma GCC unroll 4
    for (size_t i = 0; i < size; i++)
        found[i] = exponents_in_place(numbers[i], size);
    if (size == 4) {
        found[0] = narrow(found[0], found[1], 4);
        found[1] = narrow(found[2], found[3], 4);
    }
    lanes centred = (size == 1 ? found[0] : narrow(found[0], found[1], 2)) ^ all(0x80, 1);
    lanes least = all(EXPONENT_OFFSET ^ 0x80, 1), most = add(least, all(32, 1), 1);
    return subtract(lower(higher(centred, least, 1), most, 1), least, 1);
}

// The same for any size.
LANES_STEP lanes bit_lengths(const lanes *numbers, size_t size) {
    if (size < 8)
        return short_bit_lengths(numbers, size);
    lanes lows[4], highs[4];
#pragma GCC unroll 4
    for (size_t i = 0; i < 4; i++) {
        lows[i] = narrow(numbers[2 * i], numbers[2 * i + 1], 8);
        highs[i] = narrow(numbers[2 * i] >> 32, numbers[2 * i + 1] >> 32, 8);
    }
    lanes high = short_bit_lengths(highs, 4);
    high = add(high, all(32, 1), 1) & above(high, all(0, 1), 1);
    return higher(high, short_bit_lengths(lows, 4), 1);
}

LANES_STEP void measure_sized(bitpack_series series, bool as_zigzags, uint8_t *lengths,
                              size_t size) {
    for (size_t i = 0; i < BITPACK_VECTOR; i += LANES_SIZE) {
        lanes terms[8];
#pragma GCC unroll 8
        for (size_t part = 0; part < size; part++)
            terms[part] = terms_at(series, i * size + part * LANES_SIZE, as_zigzags, size);
        store(lengths + i, bit_lengths(terms, size));
    }
}

TARGET_LANES static void measure(const bitpack_series *series, bitpack_lengths *lengths) {
    if (series->zigzag)
        WITH_CONSTANT_SIZE(series->size, measure_sized, *series, true, lengths->of);
    else
        WITH_CONSTANT_SIZE(series->size, measure_sized, *series, false, lengths->of);
}

TARGET_LANES static uint32_t longest(const bitpack_lengths *lengths) {
    lanes high = {0};
#pragma GCC unroll 4
    for (const uint8_t *at = lengths->of; at < lengths->of + BITPACK_VECTOR; at += 2 * sizeof high)
        high = higher(high, higher(load(at), load(at + LANES_SIZE), 1), 1);
    return (uint32_t)fold(high, FOLD_HIGHEST, 1);
}

LANES_STEP lanes longer(const bitpack_lengths *lengths, size_t at, uint32_t width) {
    return above(load(lengths->of + at), all(width, 1), 1);
}

TARGET_LANES static uint32_t count_longer(const bitpack_lengths *lengths, uint32_t width) {
    lanes even = {0}, odd = {0};
#pragma GCC unroll 8
    for (size_t at = 0; at < BITPACK_VECTOR; at += 2 * sizeof(lanes)) {
        even = subtract(even, longer(lengths, at, width), 1);
        odd = subtract(odd, longer(lengths, at + LANES_SIZE, width), 1);
    }
    lanes counts = add(even, odd, 1);
    return (uint32_t)fold(add(counts & all(0xFF, 2), shift_down(counts, 8, 2), 2), FOLD_SUM, 2);
}

TARGET_LANES static void map_longer(const bitpack_lengths *lengths, uint32_t width, uint8_t *map) {
#pragma GCC unroll 4
    for (size_t at = 0; at < BITPACK_VECTOR; at += LANES_SIZE) {
        uint64_t flags = byte_flags(longer(lengths, at, width));
        memcpy(map + at / 8, &flags, LANES_SIZE / 8);
    }
}
