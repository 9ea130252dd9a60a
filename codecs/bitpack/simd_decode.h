// The decoder's loops of loops.h, written once for every CPU tier with the operations of simd.h.
#pragma once

#include "codecs/bitpack/loops.h"
#include "codecs/bitpack/simd.h"

// A residual may straddle two words, so two are always loaded. If it does not, the same word is
// loaded twice and the mask drops the second. That avoids a branch, and any read past the vector.
SIMD_TARGET static void unpack(const uint8_t *words, uint32_t width, uint32_t *halves) {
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
            simd_words start = (simd_words)load(first + part * SIMD_SIZE) >> at % 32;
            simd_words rest = (simd_words)load(last + part * SIMD_SIZE) << -at % 32;
            store(row + part * WORD_LANES, (simd)((start | rest) & mask));
        }
    }
}

SIMD_INLINE simd narrowed_words(const uint32_t *words) {
    return narrow(load(words), load(words + WORD_LANES), 4);
}

// Loads the first or second register of residuals from index `first`, at the size of a value.
SIMD_INLINE simd join(const bitpack_residuals *residuals, size_t first, bool second, bool wide,
                      size_t size) {
    if (size == 8) {
        simd low = widen(load(residuals->low + first), second, 4);
        return wide ? low | widen(load(residuals->high + first), second, 4) << 32 : low;
    }
    const uint32_t *words = residuals->low + first + (second ? SIMD_SIZE / size : 0);
    if (size == 1)
        return narrow(narrowed_words(words), narrowed_words(words + SIMD_SIZE / 2), 2);
    return size == 2 ? narrowed_words(words) : load(words);
}

SIMD_INLINE void restore_sized(const bitpack_residuals *residuals, bitpack_descriptor fields,
                               bitpack_mode mode, uint8_t *values, size_t size) {
    simd before = broadcast(fields.origin, size), base = broadcast(fields.base, size);
    simd step = broadcast(fields.step, size);
    bool wide = bitpack_is_wide(fields.shape);
    for (size_t i = 0; i < BITPACK_VECTOR; i += 2 * sizeof(simd) / size) {
#pragma GCC unroll 2
        for (size_t part = 0; part < 2; part++) {
            simd terms = join(residuals, i, part, wide, size);
            if (mode == BITPACK_ZIGZAG)
                terms = unzigzag(terms, size);
            if (UNLIKELY(fields.shape.scaled))
                terms = multiply(terms, step, size);
            terms = add(terms, base, size);
            if (mode != BITPACK_FRAME)
                terms = prefix_sums(terms, size);
            store(values + i * size + part * SIMD_SIZE, add(before, terms, size));
            if (mode != BITPACK_FRAME)
                before = add(before, broadcast_last(terms, size), size);
        }
    }
}

SIMD_INLINE void restore_in_mode(const bitpack_residuals *residuals,
                                 const bitpack_descriptor *fields, bitpack_mode mode,
                                 uint8_t *values) {
    WITH_CONSTANT_SIZE(fields->size, restore_sized, residuals, *fields, mode, values);
}

SIMD_TARGET static void restore(const bitpack_residuals *residuals,
                                const bitpack_descriptor *fields, uint8_t *values) {
    if (fields->shape.mode == BITPACK_FRAME)
        restore_in_mode(residuals, fields, BITPACK_FRAME, values);
    else if (fields->shape.mode == BITPACK_DELTA)
        restore_in_mode(residuals, fields, BITPACK_DELTA, values);
    else
        restore_in_mode(residuals, fields, BITPACK_ZIGZAG, values);
}

#ifdef SIMD_CAN_PERMUTE
// The tier defines these two. Lane i gets words[indexes[i] modulo the number of lanes].
SIMD_INLINE simd_words permute(simd_words words, simd_words indexes);
// Spreads the first words, in order, over the lanes whose bit is set in `flags`. The others get 0.
SIMD_INLINE simd_words expand(simd_words words, uint32_t flags);

// Unpacks `count` fields of `width` bits and shifts each left. It writes whole registers. The
// fields of one register fill whole bytes, so they lie at the same bit positions in every load.
SIMD_INLINE void read_fields(const uint8_t *bytes, uint32_t first_bit, uint32_t width,
                             uint32_t count, uint32_t shift, uint32_t *fields) {
    simd_words starts = (simd_words)prefix_sums(broadcast(width, 4), 4) - width + first_bit % 8;
    simd_words indexes = starts / 32, skipped = starts % 32;
    bytes += first_bit / 8;
    for (size_t i = 0; i < count; i += WORD_LANES, bytes += width * WORD_LANES / 8) {
        simd_words words = (simd_words)load(bytes);
        simd_words start = permute(words, indexes) >> skipped;
        simd_words rest = permute(words, indexes + 1) << 1 << (31 - skipped);
        store(fields + i, (simd)(((start | rest) & word_mask(width)) << shift));
    }
}

SIMD_INLINE bool patch_listed(const uint8_t *outliers, uint32_t outlier_count,
                              const uint32_t *upper_bits, uint32_t count, uint32_t *low) {
    _Alignas(SIMD_SIZE) uint32_t positions[BITPACK_MAX_LISTED + WORD_LANES];
    read_fields(outliers, 0, BITPACK_POSITION_BITS, outlier_count, 0, positions);
    uint32_t least = 0;
    for (size_t i = 0; i < outlier_count; i++) {
        if (UNLIKELY(positions[i] < least))
            return false;
        least = positions[i] + 1;
        low[positions[i]] |= upper_bits[i];
    }
    return least <= count;
}

SIMD_INLINE void patch_mapped(const uint8_t *map, const uint32_t *upper_bits, uint32_t *low) {
#pragma GCC unroll 4
    for (size_t i = 0; i < BITPACK_VECTOR; i += WORD_LANES) {
        uint32_t flags = load16(map + i / 8) & word_mask(WORD_LANES);
        store(low + i, load(low + i) | (simd)expand((simd_words)load(upper_bits), flags));
        upper_bits += __builtin_popcount(flags);
    }
}

SIMD_TARGET static bool patch(const uint8_t *outliers, bitpack_shape shape, uint32_t count,
                              uint32_t *low) {
    _Alignas(SIMD_SIZE) uint32_t upper_bits[BITPACK_VECTOR + WORD_LANES];
    read_fields(outliers, bitpack_position_bits(shape.outlier_count), shape.outlier_width,
                shape.outlier_count, shape.width, upper_bits);
    if (shape.outlier_count <= BITPACK_MAX_LISTED)
        return patch_listed(outliers, shape.outlier_count, upper_bits, count, low);
    if (!bitpack_map_is_valid(outliers, shape.outlier_count, count))
        return false;
    patch_mapped(outliers, upper_bits, low);
    return true;
}
#endif
