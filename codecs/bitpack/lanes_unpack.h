// The kernels that turn a vector's words into residuals, and those into values.
#pragma once

#include "codecs/bitpack/lanes.h"

// A field within one word takes that word twice, and the mask drops the second. So there is no
// branch, and no read past the vector's words.
TARGET_LANES static void unpack(const uint8_t *words, uint32_t width, uint32_t *halves) {
    if (width == 0) {
        memset(halves, 0, BITPACK_VECTOR * sizeof *halves);
        return;
    }
    uint32_t mask = word_mask(width), at = 0;
    for (uint32_t *row = halves; row < halves + BITPACK_VECTOR; row += BITPACK_LANES, at += width) {
        const uint8_t *first = words + (size_t)(at / 32) * BITPACK_BYTES_PER_BIT;
        const uint8_t *last = words + (size_t)((at + width - 1) / 32) * BITPACK_BYTES_PER_BIT;
#pragma GCC unroll 8
        for (size_t part = 0; part < ROW_PARTS; part++) {
            word_lanes start = (word_lanes)load(first + part * LANES_SIZE) >> at % 32;
            word_lanes rest = (word_lanes)load(last + part * LANES_SIZE) << -at % 32;
            store(row + part * WORD_LANES, (lanes)((start | rest) & mask));
        }
    }
}

LANES_STEP lanes narrowed_words(const uint32_t *words) {
    return narrow(load(words), load(words + WORD_LANES), 4);
}

// One of the two registers of residuals from `first` on.
LANES_STEP lanes join(const bitpack_residuals *residuals, size_t first, bool second, bool wide,
                      size_t size) {
    if (size == 8) {
        lanes low = widen(load(residuals->low + first), second, 4);
        return wide ? low | widen(load(residuals->high + first), second, 4) << 32 : low;
    }
    const uint32_t *words = residuals->low + first + (second ? LANES_SIZE / size : 0);
    if (size == 1)
        return narrow(narrowed_words(words), narrowed_words(words + LANES_SIZE / 2), 2);
    return size == 2 ? narrowed_words(words) : load(words);
}

LANES_STEP void restore_sized(const bitpack_residuals *residuals, bitpack_recipe recipe,
                              bitpack_mode mode, uint8_t *values, size_t size) {
    lanes before = all(recipe.origin, size), base = all(recipe.base, size);
    lanes step = all(recipe.step, size);
    bool wide = bitpack_is_wide(recipe.shape);
    for (size_t i = 0; i < BITPACK_VECTOR; i += 2 * sizeof(lanes) / size) {
#pragma GCC unroll 2
        for (size_t part = 0; part < 2; part++) {
            lanes terms = join(residuals, i, part, wide, size);
            if (mode == BITPACK_ZIGZAG)
                terms = unzigzag(terms, size);
            if (UNLIKELY(recipe.shape.scaled))
                terms = multiply(terms, step, size);
            terms = add(terms, base, size);
            if (mode != BITPACK_FRAME)
                terms = running_sums(terms, size);
            store(values + i * size + part * LANES_SIZE, add(before, terms, size));
            if (mode != BITPACK_FRAME)
                before = add(before, all_as_last(terms, size), size);
        }
    }
}

LANES_STEP void restore_in_mode(const bitpack_residuals *residuals, const bitpack_recipe *recipe,
                                bitpack_mode mode, uint8_t *values) {
    WITH_CONSTANT_SIZE(recipe->size, restore_sized, residuals, *recipe, mode, values);
}

TARGET_LANES static void restore(const bitpack_residuals *residuals, const bitpack_recipe *recipe,
                                 uint8_t *values) {
    if (recipe->shape.mode == BITPACK_FRAME)
        restore_in_mode(residuals, recipe, BITPACK_FRAME, values);
    else if (recipe->shape.mode == BITPACK_DELTA)
        restore_in_mode(residuals, recipe, BITPACK_DELTA, values);
    else
        restore_in_mode(residuals, recipe, BITPACK_ZIGZAG, values);
}
