// The test for incompressible blocks on the CPU.
#include "codecs/match/incompressible.h"

#include "codecs/match/spans.h"

static bool is_flat(const uint8_t *plain, uint32_t plain_size) {
    // With four sets of counters, no increment in a run of one byte waits for the one before.
    uint32_t counts[4][256] = {0};
    for (uint32_t at = 0; at + BYTE_SAMPLE_STRIDE <= plain_size; at += BYTE_SAMPLE_STRIDE) {
        __builtin_prefetch(plain + MIN(at + 16 * BYTE_SAMPLE_STRIDE, plain_size));
#pragma GCC unroll 32
        for (size_t i = 0; i < BYTE_SAMPLE_RUN; i++)
            counts[i % 4][plain[at + i]]++;
    }
    uint64_t squares = 0;
    for (size_t i = 0; i < 256; i++) {
        uint64_t count = counts[0][i] + counts[1][i] + counts[2][i] + counts[3][i];
        squares += count * count;
    }
    return byte_sample_is_flat(plain_size, squares);
}

ALWAYS_INLINE bool has_unique_anchors(const uint8_t *plain, uint32_t plain_size, uint8_t *seen,
                                      bool wide) {
    memset(seen, 0, INCOMPRESSIBLE_SCRATCH);
    uint32_t end = search_end_of(plain_size), anchors = 0, repeats = 0;
    for (uint32_t span = 0; span < end; span += SPAN) {
        for (uint32_t found = equal_bytes(plain + span, plain + span + 1, wide); found;
             found &= found - 1) {
            uint32_t at = span + lowest_bit(found);
            if (at >= end)
                break;
            uint32_t hash = anchor_hash(load64(plain + at));
            anchors++;
            repeats += seen[hash / 8] >> hash % 8 & 1;
            seen[hash / 8] |= (uint8_t)(1 << hash % 8);
        }
    }
    return anchors_are_unique(plain_size, anchors, repeats);
}

#ifdef __x86_64__
TARGET_AVX2 static bool has_unique_anchors_avx2(const uint8_t *plain, uint32_t plain_size,
                                                uint8_t *seen) {
    return has_unique_anchors(plain, plain_size, seen, true);
}
#endif

bool is_incompressible(const uint8_t *plain, uint32_t plain_size, void *scratch) {
    return plain_size >= INCOMPRESSIBLE_MIN_SIZE && is_flat(plain, plain_size) &&
           IF_WIDE(cpu_best_tier() >= CPU_AVX2, has_unique_anchors_avx2(plain, plain_size, scratch),
                   has_unique_anchors(plain, plain_size, scratch, false));
}
