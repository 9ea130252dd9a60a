// The kernels that turn a vector's numbers into residuals, and those into words.
#pragma once

#include "codecs/bitpack/lanes.h"

// For numbers of up to 4 bytes.
LANES_STEP void store_as_words(uint32_t *to, lanes numbers, size_t size) {
    if (size == 4) {
        store(to, numbers);
        return;
    }
#pragma GCC unroll 4
    for (size_t part = 0; part < 4 / size; part++) {
        lanes pairs = size == 1 ? widen(numbers, part / 2, 1) : numbers;
        store(to + part * WORD_LANES, widen(pairs, part % 2, 2));
    }
}

LANES_STEP void split_sized(bitpack_series series, bool as_zigzags, bitpack_residuals *residuals,
                            size_t size) {
    for (size_t i = 0; i < BITPACK_VECTOR; i += 2 * sizeof(lanes) / size) {
        lanes a = terms_at(series, i * size, as_zigzags, size);
        lanes b = terms_at(series, i * size + LANES_SIZE, as_zigzags, size);
        if (size == 8) {
            store(residuals->low + i, narrow(a, b, 8));
            store(residuals->high + i, narrow(a >> 32, b >> 32, 8));
        } else {
            store_as_words(residuals->low + i, a, size);
            store_as_words(residuals->low + i + LANES_SIZE / size, b, size);
        }
    }
}

TARGET_LANES static void split(const bitpack_series *series, bitpack_residuals *residuals) {
    if (series->zigzag)
        WITH_CONSTANT_SIZE(series->size, split_sized, *series, true, residuals);
    else
        WITH_CONSTANT_SIZE(series->size, split_sized, *series, false, residuals);
}

TARGET_LANES static void pack(const uint32_t *halves, uint32_t width, uint8_t *words) {
    if (width == 0)
        return;
    word_lanes pending[ROW_PARTS] = {{0}};
    uint32_t mask = word_mask(width), filled = 0;
    for (const uint32_t *row = halves; row < halves + BITPACK_VECTOR; row += BITPACK_LANES) {
        word_lanes fields[ROW_PARTS];
#pragma GCC unroll 8
        for (size_t part = 0; part < ROW_PARTS; part++) {
            fields[part] = (word_lanes)load(row + part * WORD_LANES) & mask;
            pending[part] |= fields[part] << filled;
        }
        filled += width;
        if (filled < 32)
            continue;
        filled -= 32;
#pragma GCC unroll 8
        for (size_t part = 0; part < ROW_PARTS; part++) {
            store(words + part * LANES_SIZE, (lanes)pending[part]);
            pending[part] = fields[part] >> 1 >> (width - filled - 1); // in all, up to 32
        }
        words += BITPACK_BYTES_PER_BIT;
    }
}
