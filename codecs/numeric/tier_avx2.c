// The numeric codec for AVX2, which moves words between the lanes and memory by permutations.
#include "util/cpu.h"

#ifdef __x86_64__
#define NUMERIC_TARGET TARGET_AVX2
#include "codecs/numeric/tiers.h"
#define VECTOR_LANES 8
#include "codecs/numeric/vector_lanes.h"

// For each mask of eight lanes, a table has eight indexes of four bits.
#define SET_BITS(mask) ((uint32_t)__builtin_popcount(mask))
#define FOR_LANES(term, mask)                                                                      \
    (term(mask, 0) | term(mask, 1) | term(mask, 2) | term(mask, 3) | term(mask, 4) |               \
     term(mask, 5) | term(mask, 6) | term(mask, 7))
#define FOUR(term, mask)                                                                           \
    FOR_LANES(term, mask), FOR_LANES(term, (mask) + 1), FOR_LANES(term, (mask) + 2),               \
        FOR_LANES(term, (mask) + 3)
#define SIXTEEN(term, mask)                                                                        \
    FOUR(term, mask), FOUR(term, (mask) + 4), FOUR(term, (mask) + 8), FOUR(term, (mask) + 12)
#define SIXTY_FOUR(term, mask)                                                                     \
    SIXTEEN(term, mask), SIXTEEN(term, (mask) + 16), SIXTEEN(term, (mask) + 32),                   \
        SIXTEEN(term, (mask) + 48)
#define FOR_MASKS(term)                                                                            \
    SIXTY_FOUR(term, 0U), SIXTY_FOUR(term, 64U), SIXTY_FOUR(term, 128U), SIXTY_FOUR(term, 192U)

// Each lane's word, and the lanes of the mask moved to the end.
#define WORD_OF_LANE(mask, lane) (SET_BITS((mask) % (1U << (lane))) << 4 * (lane))
#define LANE_OF_WORD(mask, lane)                                                                   \
    (((mask) >> (lane)&1) * (lane) << 4 * (7 - SET_BITS((mask) >> (lane) >> 1)))
static const uint32_t word_of_lane[256] = {FOR_MASKS(WORD_OF_LANE)};
static const uint32_t lane_of_word[256] = {FOR_MASKS(LANE_OF_WORD)};

TEAM_LOOP __m256i permute(__m256i elements, uint32_t indexes) {
    vector shifts = {0, 4, 8, 12, 16, 20, 24, 28};
    return _mm256_permutevar8x32_epi32(elements, (__m256i)(((vector){0} + indexes) >> shifts));
}

TEAM_LOOP vector gather_words(const uint32_t *table, vector indexes) {
    return (vector)_mm256_i32gather_epi32((const int *)table, (__m256i)indexes, 4);
}

TEAM_LOOP vector gather_bytes(const uint8_t *table, vector indexes) {
    return (vector)_mm256_i32gather_epi32((const int *)table, (__m256i)indexes, 1) & 0xFF;
}

TEAM_LOOP vector take_words(vector states, const uint8_t *words, uint32_t *taken) {
    signed_vector low = states >> WORD_BITS == 0;
    uint32_t mask = (uint32_t)_mm256_movemask_ps((__m256)low);
    __m256i next = _mm256_cvtepu16_epi32(_mm_loadu_si128((const __m128i *)words));
    *taken += set_bit_count(mask);
    return select_where(low, states << WORD_BITS | (vector)permute(next, word_of_lane[mask]),
                        states);
}

TEAM_LOOP vector give_words(vector states, vector high, vector limit, uint16_t **next) {
    signed_vector full = (signed_vector)high >= (signed_vector)limit;
    uint32_t mask = (uint32_t)_mm256_movemask_ps((__m256)full);
    __m256i words = permute((__m256i)(states % STATE_MIN), lane_of_word[mask]);
    _mm_storeu_si128(
        (__m128i *)(*next - VECTOR_LANES),
        _mm_packus_epi32(_mm256_castsi256_si128(words), _mm256_extracti128_si256(words, 1)));
    *next -= set_bit_count(mask);
    return select_where(full, states >> WORD_BITS, states);
}

const page_coder numeric_avx2 = {encode_page, decode_page};
#endif
