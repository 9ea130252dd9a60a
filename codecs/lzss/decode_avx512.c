// The operations that decode_vectors.h needs, for the sixteen lanes of AVX-512.
#include "codecs/lzss/decode.h"

#ifdef __x86_64__
#include <immintrin.h>

#define SIMD_TARGET TARGET_AVX512

enum {
    LANES = 16
};

typedef int32_t simd __attribute__((vector_size(4 * LANES)));
typedef __mmask16 lane_mask;

SIMD_TARGET ALWAYS_INLINE simd lane_numbers(void) {
    return (simd){0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15};
}

SIMD_TARGET ALWAYS_INLINE simd widen(const uint8_t *bytes) {
    return (simd)_mm512_cvtepu8_epi32(_mm_loadu_si128((const __m128i *)bytes));
}

SIMD_TARGET ALWAYS_INLINE lane_mask greater(simd a, simd b) {
    return _mm512_cmpgt_epi32_mask((__m512i)a, (__m512i)b);
}

SIMD_TARGET ALWAYS_INLINE unsigned mask_bits(lane_mask mask) {
    return mask;
}

SIMD_TARGET ALWAYS_INLINE simd blend(lane_mask mask, simd inside, simd outside) {
    return (simd)_mm512_mask_mov_epi32((__m512i)outside, mask, (__m512i)inside);
}

SIMD_TARGET ALWAYS_INLINE simd expand(lane_mask mask, simd values) {
    return (simd)_mm512_maskz_expand_epi32(mask, (__m512i)values);
}

SIMD_TARGET ALWAYS_INLINE simd permute(simd values, simd index) {
    return (simd)_mm512_permutexvar_epi32((__m512i)index, (__m512i)values);
}

SIMD_TARGET ALWAYS_INLINE simd prefix_sums(simd values) {
    __m512i zero = _mm512_setzero_si512();
    values += (simd)_mm512_alignr_epi32((__m512i)values, zero, LANES - 1);
    values += (simd)_mm512_alignr_epi32((__m512i)values, zero, LANES - 2);
    values += (simd)_mm512_alignr_epi32((__m512i)values, zero, LANES - 4);
    values += (simd)_mm512_alignr_epi32((__m512i)values, zero, LANES - 8);
    return values;
}

#include "codecs/lzss/decode_vectors.h"

SIMD_TARGET size_t lzss_take_vectors_avx512(lzss_section *section, lzss_sequences *list,
                                            uint32_t *offsets, size_t first) {
    return take_vectors(section, list, offsets, first);
}
#endif
