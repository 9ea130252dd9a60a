// The operations that decode_vectors.h needs, for the eight lanes of AVX2.
#include "codecs/lzss/decode.h"

#ifdef __x86_64__
#include <immintrin.h>

#define SIMD_TARGET TARGET_AVX2

enum {
    LANES = 8
};

typedef int32_t simd __attribute__((vector_size(4 * LANES)));
typedef simd lane_mask; // -1 in its lanes, and 0 in the others

SIMD_TARGET ALWAYS_INLINE simd lane_numbers(void) {
    return (simd){0, 1, 2, 3, 4, 5, 6, 7};
}

SIMD_TARGET ALWAYS_INLINE simd widen(const uint8_t *bytes) {
    return (simd)_mm256_cvtepu8_epi32(_mm_loadl_epi64((const __m128i *)bytes));
}

SIMD_TARGET ALWAYS_INLINE lane_mask greater(simd a, simd b) {
    return a > b;
}

SIMD_TARGET ALWAYS_INLINE unsigned mask_bits(lane_mask mask) {
    return (unsigned)_mm256_movemask_ps((__m256)mask);
}

SIMD_TARGET ALWAYS_INLINE simd blend(lane_mask mask, simd inside, simd outside) {
    return (inside & mask) | (outside & ~mask);
}

SIMD_TARGET ALWAYS_INLINE simd permute(simd values, simd index) {
    return (simd)_mm256_permutevar8x32_epi32((__m256i)values, (__m256i)index);
}

// Sums within each half, and then carries the first half's into the second.
SIMD_TARGET ALWAYS_INLINE simd prefix_sums(simd values) {
    values += (simd)_mm256_slli_si256((__m256i)values, 4);
    values += (simd)_mm256_slli_si256((__m256i)values, 8);
    return values + (permute(values, (simd){0} + 3) & (lane_numbers() > 3));
}

SIMD_TARGET ALWAYS_INLINE simd expand(lane_mask mask, simd values) {
    return permute(values, ~prefix_sums(mask)) & mask; // ~(-n) is n - 1
}

#include "codecs/lzss/decode_vectors.h"

SIMD_TARGET size_t lzss_take_vectors_avx2(lzss_section *section, lzss_sequences *list,
                                          uint32_t *offsets, size_t first) {
    return take_vectors(section, list, offsets, first);
}
#endif
