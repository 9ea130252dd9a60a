// Compares and hashes bytes for the search, 32 at a time where the CPU can.
//
// Each step takes `wide`, a constant that says whether its caller is compiled for AVX2.
#pragma once

#include "codecs/match/search.h"
#include "util/cpu.h"

#ifdef __x86_64__
#include <immintrin.h>
#define IF_WIDE(wide, vector, portable) ((wide) ? (vector) : (portable))
#else
#define IF_WIDE(wide, vector, portable) ((void)(wide), (portable))
#endif

enum {
    SPAN = 32 // positions or bytes in one step
};

#define EACH_BYTE(value) (0x0101010101010101U * (value))

ALWAYS_INLINE uint32_t lowest_bit(uint64_t bits) {
    return (uint32_t)__builtin_ctzll(bits);
}

ALWAYS_INLINE uint32_t equal_bytes_portable(const uint8_t *a, const uint8_t *b) {
    uint32_t equal = 0;
#pragma GCC unroll 4
    for (uint32_t i = 0; i < SPAN; i += 8) {
        uint64_t change = load64(a + i) ^ load64(b + i);
        uint64_t tops =
            ~(((change & EACH_BYTE(0x7F)) + EACH_BYTE(0x7F)) | change) & EACH_BYTE(0x80);
        equal |= (uint32_t)(tops * 0x0002040810204081U >> 56) << i;
    }
    return equal;
}

ALWAYS_INLINE uint32_t span_length_portable(const uint8_t *a, const uint8_t *b) {
    for (uint32_t i = 0; i < SPAN; i += 8) {
        uint64_t change = load64(a + i) ^ load64(b + i);
        if (change)
            return i + lowest_bit(change) / 8;
    }
    return SPAN;
}

ALWAYS_INLINE void hash_span_portable(const uint8_t *plain, uint32_t first, uint32_t *indexes,
                                      uint32_t *entries) {
    for (uint32_t i = 0; i < SPAN; i++) {
        uint32_t hash = search_hash(load64(plain + first + i));
        indexes[i] = search_bucket(hash);
        entries[i] = search_entry(hash, first + i);
    }
}

#ifdef __x86_64__
TARGET_AVX2 static inline __m256i load256(const void *from) {
    return _mm256_loadu_si256(from);
}

TARGET_AVX2 static inline __m256i each_lane(uint32_t value) {
    return _mm256_set1_epi32((int)value);
}

TARGET_AVX2 static inline __m256i lane_numbers(void) {
    return _mm256_setr_epi32(0, 1, 2, 3, 4, 5, 6, 7);
}

TARGET_AVX2 static inline uint32_t top_bits(__m256i lanes) {
    return (uint32_t)_mm256_movemask_ps(_mm256_castsi256_ps(lanes));
}

TARGET_AVX2 static inline uint32_t equal_bytes_avx2(const uint8_t *a, const uint8_t *b) {
    return (uint32_t)_mm256_movemask_epi8(_mm256_cmpeq_epi8(load256(a), load256(b)));
}

TARGET_AVX2 static inline uint32_t span_length_avx2(const uint8_t *a, const uint8_t *b) {
    return _tzcnt_u32(~equal_bytes_avx2(a, b));
}

// The four bytes at each of eight positions, from the one `skip` bytes on.
TARGET_AVX2 static inline __m256i words_at(const uint8_t *bytes, uint32_t skip) {
    __m256i places = _mm256_add_epi32(_mm256_mullo_epi32(lane_numbers(), each_lane(0x01010101)),
                                      each_lane(0x03020100 + skip * 0x01010101));
    return _mm256_shuffle_epi8(_mm256_broadcastsi128_si256(_mm_loadu_si128((const void *)bytes)),
                               places);
}

// The same at eight even positions.
TARGET_AVX2 static inline __m256i even_words_at(const uint8_t *bytes, uint32_t skip) {
    __m256i places = _mm256_broadcastsi128_si256(_mm_add_epi8(
        _mm_setr_epi32(0x03020100, 0x05040302, 0x07060504, 0x09080706), _mm_set1_epi8((char)skip)));
    return _mm256_shuffle_epi8(_mm256_loadu2_m128i((const void *)(bytes + 8), (const void *)bytes),
                               places);
}

// The top bit of each lane says whether its tags agree.
TARGET_AVX2 static inline __m256i agreeing_tags(__m256i a, __m256i b) {
    return _mm256_slli_epi32(_mm256_cmpeq_epi8(a, b), 24);
}

TARGET_AVX2 static inline void hash_span_avx2(const uint8_t *plain, uint32_t first,
                                              uint32_t *indexes, uint32_t *entries) {
    __m256i positions = _mm256_slli_epi32(_mm256_add_epi32(each_lane(first), lane_numbers()), 8);
#pragma GCC unroll 4
    for (uint32_t i = 0; i < SPAN; i += 8) {
        const uint8_t *bytes = plain + first + i;
        __m256i head = _mm256_mullo_epi32(words_at(bytes, 0), each_lane(0x9E3779B1U));
        __m256i tail = _mm256_mullo_epi32(words_at(bytes, 1), each_lane(0x85EBCA77U));
        __m256i hash = _mm256_add_epi32(head, tail);
        __m256i tags = _mm256_srli_epi32(_mm256_slli_epi32(hash, SEARCH_BUCKET_BITS), 24);
        _mm256_storeu_si256((void *)(indexes + i),
                            _mm256_srli_epi32(hash, 32 - SEARCH_BUCKET_BITS));
        _mm256_storeu_si256((void *)(entries + i), _mm256_or_si256(positions, tags));
        positions = _mm256_add_epi32(positions, each_lane(8 << 8));
    }
}
#endif

// Returns a bit for each byte of a span, which is set where `a` and `b` are equal.
ALWAYS_INLINE uint32_t equal_bytes(const uint8_t *a, const uint8_t *b, bool wide) {
    return IF_WIDE(wide, equal_bytes_avx2(a, b), equal_bytes_portable(a, b));
}

// The bytes of a span that are equal before the first that is not.
ALWAYS_INLINE uint32_t span_length(const uint8_t *a, const uint8_t *b, bool wide) {
    return IF_WIDE(wide, span_length_avx2(a, b), span_length_portable(a, b));
}

// Reads up to a span past `most`. The loads of a long match do not wait for each other's results.
ALWAYS_INLINE uint32_t common_length(const uint8_t *a, const uint8_t *b, uint32_t most, bool wide) {
    uint32_t length = span_length(a, b, wide);
    for (uint32_t done = SPAN; UNLIKELY(length == done) && done < most; done += SPAN)
        length = done + span_length(a + done, b + done, wide);
    return MIN(length, most);
}

// Gives each position of a span the index of its bucket, and its search_entry().
ALWAYS_INLINE void hash_span(const uint8_t *plain, uint32_t first, uint32_t *indexes,
                             uint32_t *entries, bool wide) {
    IF_WIDE(wide, hash_span_avx2(plain, first, indexes, entries),
            hash_span_portable(plain, first, indexes, entries));
}

ALWAYS_INLINE uint32_t entry_position(uint32_t entry) {
    return entry >> 8;
}

ALWAYS_INLINE bool tags_agree(uint32_t a, uint32_t b) {
    return (uint8_t)a == (uint8_t)b;
}
