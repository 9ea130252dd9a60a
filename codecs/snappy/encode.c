// The snappy encoder: a greedy parse with one candidate for each hash.
//
// Mispredicted branches limit its speed, so the common case of each step has no branch.
#include "codecs/snappy/snappy.h"

#include "util/bytes.h"

#ifdef __SSE2__
#include <emmintrin.h>
#endif

enum {
    HASH_BITS = 14,
    HASHED_BYTES = 5, // with four, short matches would push the longer ones out of the table
    WORD = 8,
    VECTOR = 16,
    QUICK_LITERAL = 2 * VECTOR, // literals up to this are copied at this fixed size
    BURST = 8,                  // positions that the search tries in a row
    SKIP_RATE = 8,              // between bursts it skips 1/8 of the bytes since the last match
    // A burst needs room for a shortest match at its last position, and for one more word to
    // compare.
    BURST_MARGIN = BURST + SNAPPY_MIN_MATCH + WORD,
};

// The latest position in the piece for each hash.
typedef struct {
    uint16_t latest[1 << HASH_BITS];
} position_table;

ALWAYS_INLINE size_t hash_of(uint64_t bytes) {
    return (bytes * (0x9E3779B185EBCA87U << (64 - 8 * HASHED_BYTES))) >> (64 - HASH_BITS);
}

ALWAYS_INLINE void index_position(position_table *table, const uint8_t *plain, size_t at) {
    table->latest[hash_of(load64(plain + at))] = (uint16_t)at;
}

// Tries BURST positions from `*at`, and stops at the first whose candidate matches.
ALWAYS_INLINE bool search_burst(position_table *table, const uint8_t *plain, size_t *at,
                                size_t *source) {
#pragma GCC unroll 8
    for (unsigned i = 0; i < BURST; i++, ++*at) {
        uint64_t bytes = load64(plain + *at);
        uint16_t *entry = &table->latest[hash_of(bytes)];
        *source = *entry;
        *entry = (uint16_t)*at;
        if (load32(plain + *source) == (uint32_t)bytes)
            return true;
    }
    return false;
}

// How many leading bytes agree, up to VECTOR.
ALWAYS_INLINE size_t common_in_vector(const uint8_t *a, const uint8_t *b) {
#ifdef __SSE2__
    __m128i equal =
        _mm_cmpeq_epi8(_mm_loadu_si128((const void *)a), _mm_loadu_si128((const void *)b));
    return (size_t)__builtin_ctz(~(unsigned)_mm_movemask_epi8(equal));
#else
    for (size_t at = 0; at < VECTOR; at += WORD) {
        uint64_t difference = load64(a + at) ^ load64(b + at);
        if (difference)
            return at + (size_t)__builtin_ctzll(difference) / 8;
    }
    return VECTOR;
#endif
}

// How many bytes agree, up to `limit`, which is at least WORD. Most matches end in the first word,
// and the next search waits for the result, so that word avoids the latency of SIMD registers.
ALWAYS_INLINE size_t common_after(const uint8_t *a, const uint8_t *b, size_t limit) {
    uint64_t difference = load64(a) ^ load64(b);
    if (difference)
        return (size_t)__builtin_ctzll(difference) / 8;
    for (size_t length = WORD; length < limit; length += VECTOR) {
        size_t more = common_in_vector(a + length, b + length);
        if (more < VECTOR)
            return MIN(length + more, limit);
    }
    return limit;
}

// How many bytes agree just before. It looks at one word, as matches seldom reach further back.
ALWAYS_INLINE size_t common_before(const uint8_t *a, const uint8_t *b, size_t limit) {
    uint64_t difference = load64(a - WORD) ^ load64(b - WORD);
    size_t length = (size_t)__builtin_clzll(difference | 1) / 8;
    return MIN(length, limit);
}

// A literal of length 0 adds nothing to the output.
ALWAYS_INLINE uint8_t *put_literal(uint8_t *out, const uint8_t *from, size_t length) {
    if (LIKELY(length <= QUICK_LITERAL)) {
        *out = (uint8_t)((length - 1) << 2);
        memcpy(out + 1, from, QUICK_LITERAL);
        return out + length + (length != 0);
    }
    size_t length_bytes = (size_t)(length > SNAPPY_MAX_SHORT_LITERAL) + (length > 256);
    *out = (uint8_t)(((length_bytes ? SNAPPY_MAX_SHORT_LITERAL + length_bytes : length) - 1) << 2);
    store16(out + 1, (uint16_t)(length - 1));
    out += 1 + length_bytes;
    memcpy(out, from, length);
    return out + length;
}

ALWAYS_INLINE size_t long_copy_tag(size_t length) {
    return SNAPPY_COPY_2 + ((length - 1) << 2);
}

ALWAYS_INLINE uint8_t *put_copy(uint8_t *out, size_t offset, size_t length) {
    size_t is_short = (length <= SNAPPY_MAX_SHORT_COPY) & (offset < SNAPPY_SHORT_COPY_REACH);
    size_t long_tag = long_copy_tag(length);
    size_t short_tag = SNAPPY_COPY_1 + ((length - SNAPPY_MIN_MATCH) << 2) + (offset >> 8 << 5);
    size_t tag = long_tag + ((short_tag - long_tag) & -is_short);
    store32(out, (uint32_t)(tag | offset << 8));
    return out + 3 - is_short;
}

ALWAYS_INLINE uint8_t *put_match(uint8_t *out, size_t offset, size_t length) {
    while (UNLIKELY(length > SNAPPY_MAX_COPY)) {
        size_t part = MIN(length - SNAPPY_MIN_MATCH, SNAPPY_MAX_COPY);
        store32(out, (uint32_t)(long_copy_tag(part) | offset << 8));
        out += 3;
        length -= part;
    }
    return put_copy(out, offset, length);
}

size_t snappy_encode_raw(const uint8_t *plain, size_t plain_size, uint8_t *packed,
                         const encode_params *params, void *scratch) {
    (void)params;
    position_table *table = scratch;
    memset(table, 0, sizeof *table);
    uint8_t *out = snappy_put_preamble(packed, plain_size);
    size_t done = 0;
    for (size_t at = 1, source; at + BURST_MARGIN <= plain_size;) {
        if (!search_burst(table, plain, &at, &source)) {
            at += (at - done) / SKIP_RATE;
            continue;
        }
        size_t rest = at + SNAPPY_MIN_MATCH;
        size_t end =
            rest + common_after(plain + rest, plain + source + SNAPPY_MIN_MATCH, plain_size - rest);
        size_t start = at;
        if (LIKELY(source >= WORD))
            start -= common_before(plain + at, plain + source, at - done);
        out = put_literal(out, plain + done, start - done);
        out = put_match(out, at - source, end - start);
        index_position(table, plain, at + 1);
        index_position(table, plain, end - 2);
        index_position(table, plain, end - 1);
        at = done = end;
    }
    return (size_t)(put_literal(out, plain + done, plain_size - done) - packed);
}

size_t snappy_encode(const uint8_t *plain, size_t plain_size, uint8_t *packed,
                     const encode_params *params, void *scratch) {
    _Static_assert((size_t)SNAPPY_PIECE_BOUND <= CODEC_WRITE_SLACK,
                   "a piece may start at the plain size");
    size_t count = snappy_piece_count((uint32_t)plain_size);
    size_t packed_size = count * SNAPPY_SIZE_BYTES;
    for (size_t i = 0; i < count && packed_size < plain_size; i++) {
        size_t at = i * SNAPPY_PIECE;
        size_t size = snappy_encode_raw(plain + at, MIN(plain_size - at, SNAPPY_PIECE),
                                        packed + packed_size, params, scratch);
        store32(packed + i * SNAPPY_SIZE_BYTES, (uint32_t)size);
        packed_size += size;
    }
    return packed_size;
}

size_t snappy_encode_scratch(size_t plain_size, const encode_params *params) {
    (void)plain_size;
    (void)params;
    return sizeof(position_table);
}
