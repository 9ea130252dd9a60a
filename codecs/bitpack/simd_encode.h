// The encoder's loops of loops.h, written once for every CPU tier with the operations of simd.h.
#pragma once

#include "codecs/bitpack/simd.h"

typedef enum {
    REDUCE_MIN,
    REDUCE_MAX,
    REDUCE_SUM,
} reduction;

// Combines all lanes into one number.
SIMD_INLINE int64_t reduce(simd numbers, reduction kind, size_t size) {
#pragma GCC unroll 6
    for (size_t distance = SIMD_SIZE / 2; distance >= size; distance /= 2) {
        simd others = distance < 8 ? numbers >> 8 * distance : move_down(numbers, distance);
        if (kind == REDUCE_SUM)
            numbers = add(numbers, others, size);
        else if (kind == REDUCE_MIN)
            numbers = minimum(numbers, others, size);
        else
            numbers = maximum(numbers, others, size);
    }
    return bitpack_signed(numbers[0], (uint32_t)size);
}

typedef struct {
    simd lowest, highest;
} extremes;

SIMD_INLINE extremes extremes_of(simd numbers) {
    return (extremes){numbers, numbers};
}

// Taking two registers at once halves the chain of dependent comparisons, which is slow at 8 bytes.
SIMD_INLINE void include(extremes *seen, simd a, simd b, size_t size) {
    seen->lowest = minimum(seen->lowest, minimum(a, b, size), size);
    seen->highest = maximum(seen->highest, maximum(a, b, size), size);
}

SIMD_INLINE bitpack_range range_of(extremes seen, size_t size) {
    return (bitpack_range){reduce(seen.lowest, REDUCE_MIN, size),
                           reduce(seen.highest, REDUCE_MAX, size)};
}

SIMD_INLINE simd put_differences(const uint8_t *numbers, size_t at, uint8_t *to, size_t size) {
    simd differences = subtract(load(numbers + at), load(numbers + at - size), size);
    store(to + at, differences);
    return differences;
}

SIMD_INLINE void differentiate_sized(bitpack_series series, uint8_t *differences,
                                     bitpack_range *of_series, bitpack_range *of_differences,
                                     size_t size) {
    extremes terms = extremes_of(series_at(series, 0, false, size));
    extremes changes = extremes_of(put_differences(series.numbers, size, differences, size));
    memcpy(differences, differences + size, size);
    // An odd number of registers is left, so the last is taken twice.
    for (size_t at = SIMD_SIZE; at < BITPACK_VECTOR * size; at += 2 * sizeof(simd)) {
        size_t next = MIN(at + SIMD_SIZE, BITPACK_VECTOR * size - SIMD_SIZE);
        include(&terms, series_at(series, at, false, size), series_at(series, next, false, size),
                size);
        simd first = put_differences(series.numbers, at, differences, size);
        include(&changes, first, put_differences(series.numbers, next, differences, size), size);
    }
    *of_series = range_of(terms, size);
    *of_differences = range_of(changes, size);
}

SIMD_TARGET static void differentiate(const bitpack_series *series, bitpack_numbers *differences,
                                      bitpack_range *of_series, bitpack_range *of_differences) {
    WITH_CONSTANT_SIZE(series->size, differentiate_sized, *series, differences->bytes, of_series,
                       of_differences);
}

SIMD_INLINE bool divide_sized(bitpack_series series, uint32_t shift, uint64_t inverse,
                              uint8_t *quotients, bitpack_range *of_series, size_t size) {
    extremes seen = extremes_of(series_at(series, 0, false, size));
    simd bits = {0}, factor = broadcast(inverse, size);
    for (size_t at = 0; at < BITPACK_VECTOR * size; at += 2 * sizeof(simd)) {
        simd a = series_at(series, at, false, size);
        simd b = series_at(series, at + SIMD_SIZE, false, size);
        include(&seen, a, b, size);
        bits |= a | b;
        store(quotients + at, multiply(shift_right_signed(a, shift, size), factor, size));
        store(quotients + at + SIMD_SIZE,
              multiply(shift_right_signed(b, shift, size), factor, size));
    }
    *of_series = range_of(seen, size);
    return reduce(bits & broadcast(((uint64_t)1 << shift) - 1, size), REDUCE_MAX, size) == 0;
}

SIMD_TARGET static bool divide(const bitpack_series *series, uint32_t shift, uint64_t inverse,
                               bitpack_numbers *quotients, bitpack_range *of_series) {
    return WITH_CONSTANT_SIZE(series->size, divide_sized, *series, shift, inverse, quotients->bytes,
                              of_series);
}

SIMD_INLINE simd minimum_of_two_at(bitpack_series series, size_t at, size_t size) {
    return minimum(series_at(series, at, false, size),
                   series_at(series, at + SIMD_SIZE, false, size), size);
}

SIMD_INLINE int64_t lowest_sized(bitpack_series series, size_t size) {
    simd low = series_at(series, 0, false, size);
    for (size_t at = 0; at < BITPACK_VECTOR * size; at += 4 * sizeof(simd)) {
        simd first = minimum_of_two_at(series, at, size);
        simd second = minimum_of_two_at(series, at + 2 * sizeof(simd), size);
        low = minimum(low, minimum(first, second, size), size);
    }
    return reduce(low, REDUCE_MIN, size);
}

SIMD_TARGET static int64_t lowest(const bitpack_series *series) {
    return WITH_CONSTANT_SIZE(series->size, lowest_sized, *series);
}

// Few processors can count leading zeros in SIMD, but all can convert integers to floats. The
// float's exponent is 0 for 0, above 255 if the top bit is set, and otherwise EXPONENT_OFFSET plus
// the bit length.
enum {
    EXPONENT_OFFSET = 126,
};

SIMD_INLINE simd_words exponents(simd_words words) {
    return (simd_words) __builtin_convertvector((SIMD_OF(int32_t))words, SIMD_OF(float)) >> 23;
}

// Replaces each number, of up to 4 bytes, with its exponent.
SIMD_INLINE simd exponents_in_place(simd numbers, size_t size) {
    simd_words words = (simd_words)numbers, found = {0};
    if (size == 4)
        return (simd)exponents(words & ~(words >> 1)); // the mask prevents rounding up
    uint32_t bits = 8 * (uint32_t)size;
#pragma GCC unroll 4
    for (uint32_t at = 0; at < 32; at += bits)
        found |= exponents(words >> at & word_mask(bits)) << at;
    return (simd)found;
}

// Turns `size` registers of numbers, of up to 4 bytes, into one register of their bit lengths.
SIMD_INLINE simd narrow_bit_lengths(const simd *numbers, size_t size) {
    simd found[4];
#pragma GCC unroll 4
    for (size_t i = 0; i < size; i++)
        found[i] = exponents_in_place(numbers[i], size);
    if (size == 4) {
        found[0] = narrow(found[0], found[1], 4);
        found[1] = narrow(found[2], found[3], 4);
    }
    // Clamp the exponents to the 33 that are valid. Flipping the top bit makes signed comparisons
    // fit.
    simd centred = (size == 1 ? found[0] : narrow(found[0], found[1], 2)) ^ broadcast(0x80, 1);
    simd least = broadcast(EXPONENT_OFFSET ^ 0x80, 1), most = add(least, broadcast(32, 1), 1);
    return subtract(minimum(maximum(centred, least, 1), most, 1), least, 1);
}

// The same, for numbers of up to 8 bytes.
SIMD_INLINE simd bit_lengths(const simd *numbers, size_t size) {
    if (size < 8)
        return narrow_bit_lengths(numbers, size);
    simd lows[4], highs[4];
#pragma GCC unroll 4
    for (size_t i = 0; i < 4; i++) {
        lows[i] = narrow(numbers[2 * i], numbers[2 * i + 1], 8);
        highs[i] = narrow(numbers[2 * i] >> 32, numbers[2 * i + 1] >> 32, 8);
    }
    simd high = narrow_bit_lengths(highs, 4);
    high = add(high, broadcast(32, 1), 1) & greater(high, broadcast(0, 1), 1);
    return maximum(high, narrow_bit_lengths(lows, 4), 1);
}

SIMD_INLINE void measure_sized(bitpack_series series, bool as_zigzags, uint8_t *lengths,
                               size_t size) {
    for (size_t i = 0; i < BITPACK_VECTOR; i += SIMD_SIZE) {
        simd terms[8];
#pragma GCC unroll 8
        for (size_t part = 0; part < size; part++)
            terms[part] = series_at(series, i * size + part * SIMD_SIZE, as_zigzags, size);
        store(lengths + i, bit_lengths(terms, size));
    }
}

SIMD_TARGET static void measure(const bitpack_series *series, bitpack_lengths *lengths) {
    if (series->zigzag)
        WITH_CONSTANT_SIZE(series->size, measure_sized, *series, true, lengths->of);
    else
        WITH_CONSTANT_SIZE(series->size, measure_sized, *series, false, lengths->of);
}

SIMD_TARGET static uint32_t longest(const bitpack_lengths *lengths) {
    simd high = {0};
#pragma GCC unroll 4
    for (const uint8_t *at = lengths->of; at < lengths->of + BITPACK_VECTOR; at += 2 * sizeof high)
        high = maximum(high, maximum(load(at), load(at + SIMD_SIZE), 1), 1);
    return (uint32_t)reduce(high, REDUCE_MAX, 1);
}

SIMD_INLINE simd longer(const bitpack_lengths *lengths, size_t at, uint32_t width) {
    return greater(load(lengths->of + at), broadcast(width, 1), 1);
}

SIMD_TARGET static uint32_t count_longer(const bitpack_lengths *lengths, uint32_t width) {
    simd even = {0}, odd = {0};
#pragma GCC unroll 8
    for (size_t at = 0; at < BITPACK_VECTOR; at += 2 * sizeof(simd)) {
        even = subtract(even, longer(lengths, at, width), 1);
        odd = subtract(odd, longer(lengths, at + SIMD_SIZE, width), 1);
    }
    simd counts = add(even, odd, 1);
    return (uint32_t)reduce(add(counts & broadcast(0xFF, 2), shift_right(counts, 8, 2), 2),
                            REDUCE_SUM, 2);
}

SIMD_TARGET static void map_longer(const bitpack_lengths *lengths, uint32_t width, uint8_t *map) {
#pragma GCC unroll 4
    for (size_t at = 0; at < BITPACK_VECTOR; at += SIMD_SIZE) {
        uint64_t flags = byte_mask(longer(lengths, at, width));
        memcpy(map + at / 8, &flags, SIMD_SIZE / 8);
    }
}

// Stores numbers of up to 4 bytes as 32-bit words.
SIMD_INLINE void store_as_words(uint32_t *to, simd numbers, size_t size) {
    if (size == 4) {
        store(to, numbers);
        return;
    }
#pragma GCC unroll 4
    for (size_t part = 0; part < 4 / size; part++) {
        simd pairs = size == 1 ? widen(numbers, part / 2, 1) : numbers;
        store(to + part * WORD_LANES, widen(pairs, part % 2, 2));
    }
}

SIMD_INLINE void split_sized(bitpack_series series, bool as_zigzags, bitpack_residuals *residuals,
                             size_t size) {
    for (size_t i = 0; i < BITPACK_VECTOR; i += 2 * sizeof(simd) / size) {
        simd a = series_at(series, i * size, as_zigzags, size);
        simd b = series_at(series, i * size + SIMD_SIZE, as_zigzags, size);
        if (size == 8) {
            store(residuals->low + i, narrow(a, b, 8));
            store(residuals->high + i, narrow(a >> 32, b >> 32, 8));
        } else {
            store_as_words(residuals->low + i, a, size);
            store_as_words(residuals->low + i + SIMD_SIZE / size, b, size);
        }
    }
}

SIMD_TARGET static void split(const bitpack_series *series, bitpack_residuals *residuals) {
    if (series->zigzag)
        WITH_CONSTANT_SIZE(series->size, split_sized, *series, true, residuals);
    else
        WITH_CONSTANT_SIZE(series->size, split_sized, *series, false, residuals);
}

SIMD_TARGET static void pack(const uint32_t *halves, uint32_t width, uint8_t *words) {
    if (width == 0)
        return;
    simd_words pending[ROW_PARTS] = {{0}};
    uint32_t mask = word_mask(width), filled = 0;
    for (const uint32_t *row = halves; row < halves + BITPACK_VECTOR; row += BITPACK_LANES) {
        simd_words fields[ROW_PARTS];
#pragma GCC unroll 8
        for (size_t part = 0; part < ROW_PARTS; part++) {
            fields[part] = (simd_words)load(row + part * WORD_LANES) & mask;
            pending[part] |= fields[part] << filled;
        }
        filled += width;
        if (filled < 32)
            continue;
        filled -= 32;
#pragma GCC unroll 8
        for (size_t part = 0; part < ROW_PARTS; part++) {
            store(words + part * SIMD_SIZE, (simd)pending[part]);
            pending[part] = fields[part] >> 1 >> (width - filled - 1); // one shift may not reach 32
        }
        words += BITPACK_BYTES_PER_BIT;
    }
}
