// Writes and reads one vector's outliers on the CPU.
#pragma once

#include "codecs/bitpack/kernels.h"

// `map` has a bit set for each outlier. Up to 8 bytes after the outliers are overwritten too.
void bitpack_put_outliers(const bitpack_residuals *residuals, bitpack_shape shape,
                          const uint8_t *map, uint8_t *outliers);

// Adds the upper bits to the residuals of a vector of `count` values, or fails if the positions are
// wrong. The shape is sound, and has outliers.
bool bitpack_patch(const uint8_t *outliers, bitpack_shape shape, uint32_t count,
                   bitpack_residuals *residuals);

ALWAYS_INLINE bool bitpack_map_is_sound(const uint8_t *map, uint32_t outlier_count,
                                        uint32_t count) {
    uint32_t found = 0, end = 0;
    for (uint32_t first = 0; first < BITPACK_VECTOR; first += 64) {
        uint64_t flags = load64(map + first / 8);
        found += (uint32_t)__builtin_popcountll(flags);
        end = flags ? first + 64 - (uint32_t)__builtin_clzll(flags) : end;
    }
    return found == outlier_count && end <= count;
}
