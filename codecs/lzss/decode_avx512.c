// The steps that decode_vectors.h is built from, in the sixteen lanes of AVX-512.
#include "codecs/lzss/decode.h"

#ifdef __x86_64__
#include <immintrin.h>

#define TARGET_LANES TARGET_AVX512

enum {
    LANES = 16
};

typedef int32_t lanes __attribute__((vector_size(4 * LANES)));
typedef __mmask16 lane_set;

TARGET_LANES ALWAYS_INLINE lanes lane_numbers(void) {
    return (lanes){0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15};
}

TARGET_LANES ALWAYS_INLINE lanes widen(const uint8_t *bytes) {
    return (lanes)_mm512_cvtepu8_epi32(_mm_loadu_si128((const __m128i *)bytes));
}

TARGET_LANES ALWAYS_INLINE lane_set above(lanes a, lanes b) {
    return _mm512_cmpgt_epi32_mask((__m512i)a, (__m512i)b);
}

TARGET_LANES ALWAYS_INLINE unsigned members(lane_set set) {
    return set;
}

TARGET_LANES ALWAYS_INLINE lanes choose(lane_set set, lanes inside, lanes outside) {
    return (lanes)_mm512_mask_mov_epi32((__m512i)outside, set, (__m512i)inside);
}

TARGET_LANES ALWAYS_INLINE lanes spread(lane_set set, lanes values) {
    return (lanes)_mm512_maskz_expand_epi32(set, (__m512i)values);
}

TARGET_LANES ALWAYS_INLINE lanes permute(lanes values, lanes index) {
    return (lanes)_mm512_permutexvar_epi32((__m512i)index, (__m512i)values);
}

TARGET_LANES ALWAYS_INLINE lanes running_sums(lanes values) {
    __m512i zero = _mm512_setzero_si512();
    values += (lanes)_mm512_alignr_epi32((__m512i)values, zero, LANES - 1);
    values += (lanes)_mm512_alignr_epi32((__m512i)values, zero, LANES - 2);
    values += (lanes)_mm512_alignr_epi32((__m512i)values, zero, LANES - 4);
    values += (lanes)_mm512_alignr_epi32((__m512i)values, zero, LANES - 8);
    return values;
}

#include "codecs/lzss/decode_vectors.h"

TARGET_LANES size_t lzss_take_vectors_avx512(lzss_section *section, lzss_batch *batch,
                                             uint32_t *offsets, size_t first) {
    return take_vectors(section, batch, offsets, first);
}
#endif
