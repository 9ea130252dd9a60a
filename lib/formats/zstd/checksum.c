// Feeds xxhash as fast as one core can, because a frame's bytes must be hashed in order.
#include "lib/formats/zstd/checksum.h"

enum {
    CACHE_LINE = 64,
    LINES_PER_STEP = 4,
    STEP = LINES_PER_STEP * CACHE_LINE,
    PREFETCH_DISTANCE = 4 << 10,
    TO_SECOND_LEVEL_CACHE = 2, // it can await more lines at once than the first level can
};

void zstd_checksum_begin(zstd_checksum *self) {
    XXH64_reset(self, 0);
}

// Other cores have read the bytes, so they are not in this one's cache, and the hardware stops
// prefetching at the end of each page. With xxhash inlined and a copy of the state, which cannot
// alias the bytes, the sums stay in registers.
__attribute__((flatten)) void zstd_checksum_add(zstd_checksum *self, const uint8_t *plain,
                                                size_t size) {
    zstd_checksum state = *self;
    for (; size >= PREFETCH_DISTANCE + STEP; plain += STEP, size -= STEP) {
#pragma GCC unroll 4
        for (size_t line = 0; line < LINES_PER_STEP; line++)
            __builtin_prefetch(plain + PREFETCH_DISTANCE + line * CACHE_LINE, 0,
                               TO_SECOND_LEVEL_CACHE);
        XXH64_update(&state, plain, STEP);
    }
    XXH64_update(&state, plain, size);
    *self = state;
}

uint32_t zstd_checksum_value(const zstd_checksum *self) {
    return (uint32_t)XXH64_digest(self);
}

uint32_t zstd_checksum_of(const uint8_t *plain, size_t size) {
    zstd_checksum checksum;
    zstd_checksum_begin(&checksum);
    zstd_checksum_add(&checksum, plain, size);
    return zstd_checksum_value(&checksum);
}
