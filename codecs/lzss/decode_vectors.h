// Reads lzss sequences a SIMD vector at a time, one in each lane. A CPU tier defines these first:
//
//   LANES, simd         a number of int32_t, and a vector of that many
//   lane_mask           a selection of its lanes
//   SIMD_TARGET         the tier's function attribute
//   lane_numbers()      0, 1, 2 and so on
//   widen(bytes)        a byte in each lane
//   greater(a, b)       the mask of the lanes in which a > b
//   mask_bits(mask)     a bit for each lane
//   blend(mask, a, b)   a in the selected lanes, and b in the others
//   expand(mask, a)     the first lanes of a, in order, in the selected lanes, and 0 in the others
//   permute(a, index)   a[index modulo LANES]
//   prefix_sums(a)      the sum of each lane and those before it
#pragma once

#include "codecs/lzss/decode.h"

#define SIMD_INLINE SIMD_TARGET ALWAYS_INLINE

enum {
    FURTHEST_REPEAT = LZSS_REPEAT_OFFSETS + 1,
    // If no sequence has more extra bits than this, one load fetches those of all lanes.
    MOST_EXTRA_BITS = 31,
};

typedef uint32_t unsigned_simd __attribute__((vector_size(sizeof(simd))));

SIMD_INLINE simd broadcast(int32_t value) {
    return (simd){0} + value;
}

SIMD_INLINE simd load(const void *from) {
    simd values;
    memcpy(&values, from, sizeof values);
    return values;
}

SIMD_INLINE void store(uint32_t *to, simd values) {
    memcpy(to, &values, sizeof values);
}

SIMD_INLINE uint32_t last_lane(simd values) {
    return (uint32_t)values[LANES - 1];
}

// The symbols that the lanes take from a stream that only some tokens use, and their extra bits'
// widths.
typedef struct {
    simd symbols, widths;
    size_t count;
} side_symbols;

SIMD_INLINE side_symbols peek_symbols(const lzss_section *section, lzss_stream stream,
                                      lane_mask takers) {
    return (side_symbols){.symbols = expand(takers, widen(section->streams[stream].next)),
                          .count = (size_t)__builtin_popcount(mask_bits(takers))};
}

SIMD_INLINE side_symbols peek_numbers(const lzss_section *section, lzss_stream stream,
                                      lane_mask takers) {
    side_symbols side = peek_symbols(section, stream, takers);
    side.widths = blend(greater(side.symbols, broadcast(LZSS_PLAIN_LENGTHS - 1)),
                        (side.symbols >> 3) - 5, broadcast(0));
    return side;
}

SIMD_INLINE side_symbols peek_offsets(const lzss_section *section, lane_mask takers) {
    side_symbols side = peek_symbols(section, LZSS_OFFSETS, takers);
    side.widths = blend(greater(side.symbols, broadcast(LZSS_REPEAT_OFFSETS - 1)),
                        (side.symbols >> 3) - 1, broadcast(0));
    return side;
}

// The 32 extra bits from each of `starts`, which count from the next bit to be taken.
SIMD_INLINE simd peek_extra(const lzss_section *section, simd starts) {
    simd words = load(section->extra + section->extra_taken / 8);
    starts += (int32_t)(section->extra_taken % 8);
    unsigned_simd low = (unsigned_simd)permute(words, starts >> 5);
    unsigned_simd high = (unsigned_simd)permute(words, (starts >> 5) + 1);
    return (simd)(low >> (starts & 31) | high << 1 << (~starts & 31));
}

SIMD_INLINE simd take_fields(simd *extra, simd widths) {
    simd fields = *extra & ~(simd)((unsigned_simd)broadcast(-1) << widths);
    *extra >>= widths;
    return fields;
}

// As lzss_join_length().
SIMD_INLINE simd join_numbers(side_symbols side, simd *extra) {
    simd upper = blend(greater(side.symbols, broadcast(LZSS_PLAIN_LENGTHS - 1)),
                       (side.symbols & 7) | 8, side.symbols);
    return upper << side.widths | take_fields(extra, side.widths);
}

// As lzss_join_offset().
SIMD_INLINE simd join_offsets(side_symbols side, simd *extra) {
    simd upper = ((side.symbols >> 2 & 1) | 2) << side.widths | take_fields(extra, side.widths);
    return (upper - 2) * 4 + (side.symbols & 3);
}

// Resolves repeat offsets: a lane takes the offset of the sequence `ages` before it, or at age 0
// keeps its own. That sequence may repeat another in turn, so such chains are followed by pointer
// jumping. `past_offsets` points just past the offsets of the sequences before this vector.
SIMD_INLINE simd recall_offsets(simd offsets, simd ages, const uint32_t *past_offsets) {
    simd links = lane_numbers() - ages;
    simd earlier = permute(load(past_offsets - LANES), links);
    if ((int)LANES < FURTHEST_REPEAT)
        earlier = blend(greater(broadcast(-LANES), links),
                        broadcast((int32_t)past_offsets[-FURTHEST_REPEAT]), earlier);
    lane_mask is_past = greater(broadcast(0), links);
    links = blend(is_past, lane_numbers(), links);
#pragma GCC unroll 4
    for (int reach = 1; reach < LANES; reach *= 2)
        links = permute(links, links);
    return permute(blend(is_past, earlier, offsets), links);
}

SIMD_INLINE simd ages_of(lane_mask changes, simd symbols) {
    simd ages = blend(changes, symbols + 2, broadcast(1));
    return blend(greater(symbols, broadcast(LZSS_REPEAT_OFFSETS - 1)), broadcast(0), ages);
}

// Reads one vector of sequences. If any is rare or corrupt, it changes nothing and returns false.
SIMD_INLINE bool take_vector(lzss_section *section, lzss_sequences *list, uint32_t *offsets,
                             size_t at) {
    simd tokens = widen(section->streams[LZSS_TOKENS].next);
    simd run = tokens & LZSS_LONG_RUN, match = tokens >> 2 & LZSS_LONG_MATCH;
    lane_mask changes = greater(tokens, broadcast(LZSS_NEW_OFFSET - 1));
    side_symbols runs =
        peek_numbers(section, LZSS_RUNS, greater(run, broadcast(LZSS_LONG_RUN - 1)));
    side_symbols lengths =
        peek_numbers(section, LZSS_LENGTHS, greater(match, broadcast(LZSS_LONG_MATCH - 1)));
    side_symbols changed = peek_offsets(section, changes);
    simd widths = runs.widths + lengths.widths + changed.widths;
    if (UNLIKELY(mask_bits(greater(runs.symbols, broadcast(LZSS_LENGTH_SYMBOLS - 1))) |
                 mask_bits(greater(lengths.symbols, broadcast(LZSS_LENGTH_SYMBOLS - 1))) |
                 mask_bits(greater(changed.symbols, broadcast(LZSS_OFFSET_SYMBOLS - 1))) |
                 mask_bits(greater(widths, broadcast(MOST_EXTRA_BITS)))))
        return false;

    simd extra_ends = prefix_sums(widths), extra = peek_extra(section, extra_ends - widths);
    run += join_numbers(runs, &extra);
    simd length = match + LZSS_MIN_MATCH + join_numbers(lengths, &extra);
    simd offset = recall_offsets(join_offsets(changed, &extra), ages_of(changes, changed.symbols),
                                 offsets + at);
    simd ends = prefix_sums(run + length) + (int32_t)section->position;
    simd source = ends - length - offset;
    size_t literals = last_lane(prefix_sums(run));
    size_t extra_taken = section->extra_taken + last_lane(extra_ends);
    if (UNLIKELY(mask_bits(greater(broadcast(0), source | (offset - 1))) ||
                 last_lane(ends) > section->end ||
                 literals > lzss_symbols_left(section, LZSS_LITERALS) ||
                 runs.count > lzss_symbols_left(section, LZSS_RUNS) ||
                 lengths.count > lzss_symbols_left(section, LZSS_LENGTHS) ||
                 changed.count > lzss_symbols_left(section, LZSS_OFFSETS) ||
                 extra_taken > section->extra_count))
        return false;

    store(list->runs + at, run);
    store(list->lengths + at, length);
    store(list->sources + at, source);
    store(offsets + at, offset);
    section->streams[LZSS_LITERALS].next += literals;
    section->streams[LZSS_TOKENS].next += LANES;
    section->streams[LZSS_RUNS].next += runs.count;
    section->streams[LZSS_LENGTHS].next += lengths.count;
    section->streams[LZSS_OFFSETS].next += changed.count;
    section->extra_taken = extra_taken;
    section->position = last_lane(ends);
    return true;
}

SIMD_INLINE size_t take_vectors(lzss_section *restrict section, lzss_sequences *restrict list,
                                uint32_t *restrict offsets, size_t at) {
    while (at + LANES <= list->count && take_vector(section, list, offsets, at))
        at += LANES;
    return at;
}
