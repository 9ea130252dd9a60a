// Writes lzss sequences a SIMD vector at a time, one in each lane. A CPU tier defines these first:
//
//   LANES, simd                a number of uint32_t, and a vector of that many
//   lane_mask                  a selection of its lanes, which & narrows
//   SIMD_TARGET                the tier's function attribute
//   first_lanes(n)             the mask of the first n lanes
//   at_least(a, n)             the mask of the lanes in which a >= n; both are below 2^31
//   equal(a, b)                the mask of the lanes in which a == b
//   blend(mask, a, b)          a in the selected lanes, and b in the others
//   capped(a, n)               the lesser of a and n
//   store_low_bytes(to, a)     stores the low byte of each lane
//   compress(mask, a)          the selected lanes of a, in order, in the first lanes
//   lane_count(mask)           how many lanes are selected
#pragma once

#include "codecs/lzss/encode_symbols.h"

#define SIMD_INLINE SIMD_TARGET ALWAYS_INLINE

typedef struct {
    simd value, width;
} lane_fields;

SIMD_INLINE simd broadcast(uint32_t value) {
    return (simd){0} + value;
}

SIMD_INLINE simd load(const uint32_t *from) {
    simd values;
    memcpy(&values, from, sizeof values);
    return values;
}

SIMD_INLINE void store(uint32_t *to, simd values) {
    memcpy(to, &values, sizeof values);
}

SIMD_INLINE void put_symbols(uint8_t **next, simd symbols, lane_mask present) {
    store_low_bytes(*next, compress(present, symbols));
    *next += lane_count(present);
}

// A float holds any of these values exactly.
SIMD_INLINE simd floor_log2_lanes(simd values) {
    typedef int32_t integers __attribute__((vector_size(sizeof(simd))));
    typedef float floats __attribute__((vector_size(sizeof(simd))));
    return ((simd) __builtin_convertvector((integers)values, floats) >> 23) - 127;
}

SIMD_INLINE lane_fields low_bits_lanes(simd values, simd width) {
    return (lane_fields){values & ((broadcast(1) << width) - 1), width};
}

// As lzss_split_length(). `least` is above 0, so that lanes of zeros write nothing.
SIMD_INLINE lane_fields put_lengths(uint8_t **next, simd values, uint32_t least) {
    lane_mask split = at_least(values, least + LZSS_PLAIN_LENGTHS);
    simd beyond = values - least;
    simd width = blend(split, floor_log2_lanes(beyond) - 3, broadcast(0));
    put_symbols(next, blend(split, 32 + 8 * width + (beyond >> width), beyond),
                at_least(values, least));
    return low_bits_lanes(beyond, width);
}

SIMD_INLINE simd ages_of(const uint32_t *offsets) {
    simd ages = broadcast(LZSS_PAST_OFFSETS);
#pragma GCC unroll 16
    for (uint32_t back = LZSS_PAST_OFFSETS; back > 0; back--)
        ages = blend(equal(load(offsets), load(offsets - back)), broadcast(back - 1), ages);
    return ages;
}

// As lzss_split_offset().
SIMD_INLINE lane_fields put_offsets(uint8_t **next, simd offsets, simd ages, lane_mask present) {
    lane_mask in_full = present & at_least(ages, LZSS_PAST_OFFSETS);
    simd upper = offsets / 4 + 2;
    simd width = blend(in_full, floor_log2_lanes(upper) - 1, broadcast(0));
    put_symbols(next, blend(in_full, 8 * width + 4 * (upper >> width) + offsets % 4, ages - 1),
                present & at_least(ages, 1));
    return low_bits_lanes(upper, width);
}

SIMD_INLINE void write_vectors(lzss_symbol_writer *shared, const lzss_sequences *list,
                               uint32_t count) {
    lzss_symbol_writer writer = *shared; // a copy, which the stores of symbols cannot alias
    // A sequence's extra bits: the first 32, the rest, and their number.
    _Alignas(64) uint32_t lows[LZSS_SEQUENCES_AT_ONCE], highs[LZSS_SEQUENCES_AT_ONCE],
        widths[LZSS_SEQUENCES_AT_ONCE];
    for (uint32_t i = 0; i < count; i += LANES) {
        uint32_t left = MIN(count - i, LANES);
        lane_mask present = first_lanes(left);
        const uint32_t *offsets = list->offsets + LZSS_PAST_OFFSETS + i;
        simd runs = blend(present, load(list->runs + i), broadcast(0));
        simd lengths = blend(present, load(list->lengths + i), broadcast(0));
        simd ages = ages_of(offsets);
        simd tokens = capped(runs, LZSS_LONG_RUN) |
                      capped(lengths - LZSS_MIN_MATCH, LZSS_LONG_MATCH) << 2 |
                      capped(ages, 1) * LZSS_NEW_OFFSET;
        store_low_bytes(writer.next[LZSS_TOKENS], tokens);
        writer.next[LZSS_TOKENS] += left;
        lane_fields run = put_lengths(&writer.next[LZSS_RUNS], runs, LZSS_LONG_RUN);
        lane_fields length = put_lengths(&writer.next[LZSS_LENGTHS], lengths, LZSS_LONG_LENGTH);
        lane_fields offset = put_offsets(&writer.next[LZSS_OFFSETS], load(offsets), ages, present);
        simd before = run.width + length.width;
        store(lows + i, run.value | length.value << run.width | offset.value << before);
        store(highs + i, offset.value >> 1 >> (31 - before));
        store(widths + i, before + offset.width);
    }
    for (size_t i = 0; i < count; i++)
        bits_put(&writer.extra, (uint64_t)highs[i] << 32 | lows[i], widths[i]);
    *shared = writer;
}
