// The test for incompressible blocks on the CPU.
#include "codecs/match/incompressible.h"

#include "codecs/match/spans.h"

enum {
    CHECKED_RUNS = 64, // of the sample, between two checks whether it can still be flat
};

// With four sets of counters, no increment in a run of one byte waits for the one before.
typedef uint32_t byte_counts[4][256];

static uint32_t count_of(byte_counts counts, size_t byte) {
    return counts[0][byte] + counts[1][byte] + counts[2][byte] + counts[3][byte];
}

// In most blocks one byte soon has so many samples that no others can make up for it.
static bool may_become_flat(byte_counts counts, uint32_t plain_size) {
    uint32_t most = 0;
    for (size_t byte = 0; byte < 256; byte++)
        most = MAX(most, count_of(counts, byte));
    uint64_t all = byte_sample_size(plain_size), others = all - most;
    return most <= all / 256 ||
           byte_sample_is_flat(plain_size, (uint64_t)most * most + others * others / 255);
}

static bool is_flat(const uint8_t *plain, uint32_t plain_size) {
    byte_counts counts = {0};
    for (uint32_t run = 0; run < plain_size / BYTE_SAMPLE_STRIDE; run++) {
        uint32_t at = run * BYTE_SAMPLE_STRIDE;
        __builtin_prefetch(plain + MIN(at + 16 * BYTE_SAMPLE_STRIDE, plain_size));
#pragma GCC unroll 32
        for (size_t i = 0; i < BYTE_SAMPLE_RUN; i++)
            counts[i % 4][plain[at + i]]++;
        if ((run + 1) % CHECKED_RUNS == 0 && !may_become_flat(counts, plain_size))
            return false;
    }
    uint64_t squares = 0;
    for (size_t byte = 0; byte < 256; byte++)
        squares += (uint64_t)count_of(counts, byte) * count_of(counts, byte);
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
