// The kernel that patches outliers in, for the tiers that can permute words freely.
#pragma once

#include "codecs/bitpack/lanes.h"
#include "codecs/bitpack/outliers.h"

// An index wraps at the number of lanes.
LANES_STEP word_lanes permute(word_lanes words, word_lanes indexes);
// Deals the words, in order, to the lanes whose bit is set in `flags`. The others get 0.
LANES_STEP word_lanes deal(word_lanes words, uint32_t flags);

// Writes each field, shifted up, and fills the last register. A register's worth of fields is whole
// bytes, so every load has them in the same places.
LANES_STEP void read_fields(const uint8_t *bytes, uint32_t first_bit, uint32_t width,
                            uint32_t count, uint32_t shift, uint32_t *fields) {
    word_lanes starts = (word_lanes)running_sums(all(width, 4), 4) - width + first_bit % 8;
    word_lanes indexes = starts / 32, skipped = starts % 32;
    bytes += first_bit / 8;
    for (size_t i = 0; i < count; i += WORD_LANES, bytes += width * WORD_LANES / 8) {
        word_lanes words = (word_lanes)load(bytes);
        word_lanes start = permute(words, indexes) >> skipped;
        word_lanes rest = permute(words, indexes + 1) << 1 << (31 - skipped);
        store(fields + i, (lanes)(((start | rest) & word_mask(width)) << shift));
    }
}

LANES_STEP bool patch_listed(const uint8_t *outliers, uint32_t outlier_count,
                             const uint32_t *uppers, uint32_t count, uint32_t *low) {
    _Alignas(LANES_SIZE) uint32_t positions[BITPACK_MAX_LISTED + WORD_LANES];
    read_fields(outliers, 0, BITPACK_POSITION_BITS, outlier_count, 0, positions);
    uint32_t least = 0;
    for (size_t i = 0; i < outlier_count; i++) {
        if (UNLIKELY(positions[i] < least))
            return false;
        least = positions[i] + 1;
        low[positions[i]] |= uppers[i];
    }
    return least <= count;
}

LANES_STEP void patch_mapped(const uint8_t *map, const uint32_t *uppers, uint32_t *low) {
#pragma GCC unroll 4
    for (size_t i = 0; i < BITPACK_VECTOR; i += WORD_LANES) {
        uint32_t flags = load16(map + i / 8) & word_mask(WORD_LANES);
        store(low + i, load(low + i) | (lanes)deal((word_lanes)load(uppers), flags));
        uppers += __builtin_popcount(flags);
    }
}

TARGET_LANES static bool patch(const uint8_t *outliers, bitpack_shape shape, uint32_t count,
                               uint32_t *low) {
    _Alignas(LANES_SIZE) uint32_t uppers[BITPACK_VECTOR + WORD_LANES];
    read_fields(outliers, bitpack_position_bits(shape.outlier_count), shape.outlier_width,
                shape.outlier_count, shape.width, uppers);
    if (shape.outlier_count <= BITPACK_MAX_LISTED)
        return patch_listed(outliers, shape.outlier_count, uppers, count, low);
    if (!bitpack_map_is_sound(outliers, shape.outlier_count, count))
        return false;
    patch_mapped(outliers, uppers, low);
    return true;
}
