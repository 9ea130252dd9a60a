// Tells a block of noise, which is not worth a search.
#include "codecs/lzss/encode.h"
#include "codecs/lzss/find_bytes.h"

static bool is_flat(const uint8_t *plain, uint32_t plain_size) {
    uint32_t counts[4][256] = {0}; // so that a repeated byte does not wait for its own count
    for (uint32_t at = 0; at + LZSS_SAMPLE_STRIDE <= plain_size; at += LZSS_SAMPLE_STRIDE) {
        __builtin_prefetch(plain + MIN(at + 16 * LZSS_SAMPLE_STRIDE, plain_size));
#pragma GCC unroll 32
        for (size_t i = 0; i < LZSS_SAMPLE_RUN; i++)
            counts[i % 4][plain[at + i]]++;
    }
    uint64_t squares = 0;
    for (size_t i = 0; i < 256; i++) {
        uint64_t count = counts[0][i] + counts[1][i] + counts[2][i] + counts[3][i];
        squares += count * count;
    }
    return lzss_sample_is_flat(plain_size, squares);
}

ALWAYS_INLINE bool has_unique_anchors(const uint8_t *plain, uint32_t plain_size, uint8_t *seen,
                                      bool wide) {
    memset(seen, 0, LZSS_NOISE_SCRATCH);
    uint32_t end = lzss_search_end(plain_size), anchors = 0, repeats = 0;
    for (uint32_t span = 0; span < end; span += SPAN) {
        for (uint32_t found = equal_bytes(plain + span, plain + span + 1, wide); found;
             found &= found - 1) {
            uint32_t at = span + lowest_bit(found);
            if (at >= end)
                break;
            uint32_t slot = lzss_anchor_slot(load64(plain + at));
            anchors++;
            repeats += seen[slot / 8] >> slot % 8 & 1;
            seen[slot / 8] |= (uint8_t)(1 << slot % 8);
        }
    }
    return lzss_anchors_are_unique(plain_size, anchors, repeats);
}

#ifdef __x86_64__
TARGET_AVX2 static bool has_unique_anchors_avx2(const uint8_t *plain, uint32_t plain_size,
                                                uint8_t *seen) {
    return has_unique_anchors(plain, plain_size, seen, true);
}
#endif

bool lzss_is_noise(const uint8_t *plain, uint32_t plain_size, void *scratch) {
    return plain_size >= LZSS_NOISE_MIN_SIZE && is_flat(plain, plain_size) &&
           IF_WIDE(cpu_best_tier() >= CPU_AVX2, has_unique_anchors_avx2(plain, plain_size, scratch),
                   has_unique_anchors(plain, plain_size, scratch, false));
}
