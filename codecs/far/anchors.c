// Finds anchors in two steps. A weak hash, which vector instructions take of many positions at
// once, chooses them. Only the chosen ones get a strong hash. A rolling hash could do both jobs,
// but it takes one byte after another.
#include "codecs/far/anchors.h"

#define XXH_INLINE_ALL
#include <xxhash.h>

#include "codecs/match/spans.h"

enum {
    HASHED_BYTES = 64,
    // The weak hash sees pairs of bytes. Their stride is odd, so that they lie in different columns
    // of a table.
    PAIRS = 8,
    PAIR_STRIDE = 7,
    GROUP = 2 * SPAN, // the positions of one mask
    USUAL_CHOSEN = 4, // few groups have more
    STEP = 4096,      // the bytes of a step are still in the cache for their strong hashes
};

typedef uint16_t pair_vector __attribute__((vector_size(SPAN), aligned(1), may_alias));

// Returns a bit for each of SPAN strings that start at `first` or after it: whether it is chosen.
ALWAYS_INLINE uint32_t choose_in_span(const uint8_t *first, bool wide) {
    static const uint16_t factors[PAIRS] = {0x9E37, 0x79B9, 0xD1B5, 0x4A33,
                                            0x85EB, 0xCA6B, 0xC2B3, 0x27D5};
    pair_vector even = {0}, odd = {0};
    UNROLLED
    for (size_t i = 0; i < PAIRS; i++) {
        even += *(const pair_vector *)(first + i * PAIR_STRIDE) * factors[i];
        odd += *(const pair_vector *)(first + i * PAIR_STRIDE + 1) * factors[i];
    }
    // Each string gets a byte with the top bits of its sum. Zeros have the sum 0, and are not
    // chosen.
    pair_vector tops = even >> (16 - FAR_SPACING_LOG) | odd >> (16 - FAR_SPACING_LOG) << 8;
    pair_vector wanted = (pair_vector){0} + 0x1515;
    return equal_bytes((const uint8_t *)&tops, (const uint8_t *)&wanted, wide);
}

// Lists the starts of the chosen strings, from `start` up to `end`, and returns their number. To
// spare the processor a guess, it writes a few entries for each group whether they count or not.
ALWAYS_INLINE uint32_t choose(const uint8_t *plain, uint32_t size, uint32_t start, uint32_t end,
                              uint32_t *starts, bool wide) {
    uint32_t count = 0;
    for (uint32_t at = start; at < end; at += GROUP) {
        __builtin_prefetch(plain + MIN(at + STEP, size));
        uint64_t chosen = choose_in_span(plain + at, wide) |
                          (uint64_t)choose_in_span(plain + at + SPAN, wide) << SPAN;
        uint32_t *next = starts + count;
        count += (uint32_t)__builtin_popcountll(chosen);
        do {
            UNROLLED
            for (int i = 0; i < USUAL_CHOSEN; i++) {
                *next++ = at + lowest_bit(chosen | UINT64_C(1) << (GROUP - 1));
                chosen &= chosen - 1;
            }
        } while (UNLIKELY(chosen));
    }
    return count;
}

// Data of a short period has the same anchor over and over, and only the first counts.
ALWAYS_INLINE uint32_t find_anchors(const uint8_t *plain, uint32_t size, far_anchor *anchors,
                                    bool wide) {
    uint32_t starts[STEP + USUAL_CHOSEN], count = 0;
    uint32_t end = (size - MIN(size, HASHED_BYTES)) / GROUP * GROUP;
    uint64_t latest = 0;
    for (uint32_t start = 0; start < end; start += STEP) {
        uint32_t chosen = choose(plain, size, start, MIN(start + STEP, end), starts, wide);
        for (uint32_t i = 0; i < chosen; i++) {
            uint64_t hash = XXH3_64bits(plain + starts[i], HASHED_BYTES);
            uint32_t at = starts[i] + HASHED_BYTES - 1;
            anchors[count] = (far_anchor){hash, 0, at};
            count += (hash != latest) & (count + 1 < far_anchor_limit(at));
            latest = hash;
        }
    }
    return count;
}

#ifdef __x86_64__
TARGET_AVX2 __attribute__((flatten)) static uint32_t
find_anchors_avx2(const uint8_t *plain, uint32_t size, far_anchor *anchors) {
    return find_anchors(plain, size, anchors, true);
}
#endif

uint32_t far_find_anchors(const uint8_t *plain, uint32_t size, far_anchor *anchors) {
    return IF_WIDE(cpu_best_tier() >= CPU_AVX2, find_anchors_avx2(plain, size, anchors),
                   find_anchors(plain, size, anchors, false));
}
