// The steps that decode_vectors.h is built from, in the eight lanes of AVX2.
#include "codecs/lzss/decode.h"

#ifdef __x86_64__
#include <immintrin.h>

#define TARGET_LANES TARGET_AVX2

enum {
    LANES = 8
};

typedef int32_t lanes __attribute__((vector_size(4 * LANES)));
typedef lanes lane_set; // -1 in its lanes, and 0 in the others

TARGET_LANES ALWAYS_INLINE lanes lane_numbers(void) {
    return (lanes){0, 1, 2, 3, 4, 5, 6, 7};
}

TARGET_LANES ALWAYS_INLINE lanes widen(const uint8_t *bytes) {
    return (lanes)_mm256_cvtepu8_epi32(_mm_loadl_epi64((const __m128i *)bytes));
}

TARGET_LANES ALWAYS_INLINE lane_set above(lanes a, lanes b) {
    return a > b;
}

TARGET_LANES ALWAYS_INLINE unsigned members(lane_set set) {
    return (unsigned)_mm256_movemask_ps((__m256)set);
}

TARGET_LANES ALWAYS_INLINE lanes choose(lane_set set, lanes inside, lanes outside) {
    return (inside & set) | (outside & ~set);
}

TARGET_LANES ALWAYS_INLINE lanes permute(lanes values, lanes index) {
    return (lanes)_mm256_permutevar8x32_epi32((__m256i)values, (__m256i)index);
}

// Sums within each half, and then carries the first half's into the second.
TARGET_LANES ALWAYS_INLINE lanes running_sums(lanes values) {
    values += (lanes)_mm256_slli_si256((__m256i)values, 4);
    values += (lanes)_mm256_slli_si256((__m256i)values, 8);
    return values + (permute(values, (lanes){0} + 3) & (lane_numbers() > 3));
}

TARGET_LANES ALWAYS_INLINE lanes spread(lane_set set, lanes values) {
    return permute(values, ~running_sums(set)) & set; // ~(-n) is n - 1
}

#include "codecs/lzss/decode_vectors.h"

TARGET_LANES size_t lzss_take_vectors_avx2(lzss_section *section, lzss_batch *batch,
                                           uint32_t *offsets, size_t first) {
    return take_vectors(section, batch, offsets, first);
}
#endif
