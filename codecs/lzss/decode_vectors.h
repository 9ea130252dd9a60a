// Takes lzss sequences a vector at a time, one in each lane. Its includer defines, for one tier:
//
//   LANES, lanes       a vector of so many int32_t
//   lane_set           a choice among its lanes
//   TARGET_LANES       the tier's attribute
//   lane_numbers()     0, 1, 2 and so on
//   widen(bytes)       a byte in each lane
//   above(a, b)        the lanes in which a > b
//   members(set)       a bit for each lane
//   choose(set, a, b)  a in those lanes, and b in the others
//   spread(set, a)     the first lanes of a, in order, in those lanes, and 0 in the others
//   permute(a, index)  a[index modulo LANES]
//   running_sums(a)    the sum of each lane and those before it
#pragma once

#include "codecs/lzss/decode.h"

#define LANE_STEP TARGET_LANES ALWAYS_INLINE

enum {
    FURTHEST_RECENT = LZSS_RECENT_OFFSETS + 1,
    // With no more extra bits to a sequence, one vector holds those of all its lanes.
    MOST_EXTRA_BITS = 31,
};

typedef uint32_t unsigned_lanes __attribute__((vector_size(sizeof(lanes))));

LANE_STEP lanes every(int32_t value) {
    return (lanes){0} + value;
}

LANE_STEP lanes load_lanes(const void *from) {
    lanes values;
    memcpy(&values, from, sizeof values);
    return values;
}

LANE_STEP void store_lanes(uint32_t *to, lanes values) {
    memcpy(to, &values, sizeof values);
}

LANE_STEP uint32_t last_lane(lanes values) {
    return (uint32_t)values[LANES - 1];
}

// What the lanes take from one of the streams that only some tokens call on.
typedef struct {
    lanes symbols, widths;
    size_t count;
} side_symbols;

LANE_STEP side_symbols peek_symbols(const lzss_section *section, lzss_stream stream,
                                    lane_set takers) {
    return (side_symbols){.symbols = spread(takers, widen(section->streams[stream].next)),
                          .count = (size_t)__builtin_popcount(members(takers))};
}

LANE_STEP side_symbols peek_numbers(const lzss_section *section, lzss_stream stream,
                                    lane_set takers) {
    side_symbols side = peek_symbols(section, stream, takers);
    side.widths = choose(above(side.symbols, every(LZSS_PLAIN_LENGTHS - 1)),
                         (side.symbols >> 3) - 5, every(0));
    return side;
}

LANE_STEP side_symbols peek_offsets(const lzss_section *section, lane_set takers) {
    side_symbols side = peek_symbols(section, LZSS_OFFSETS, takers);
    side.widths = choose(above(side.symbols, every(LZSS_RECENT_OFFSETS - 1)),
                         (side.symbols >> 3) - 1, every(0));
    return side;
}

// The 32 extra bits from each of `starts`, which count from the next bit to be taken.
LANE_STEP lanes peek_extra(const lzss_section *section, lanes starts) {
    lanes words = load_lanes(section->extra + section->extra_taken / 8);
    starts += (int32_t)(section->extra_taken % 8);
    unsigned_lanes low = (unsigned_lanes)permute(words, starts >> 5);
    unsigned_lanes high = (unsigned_lanes)permute(words, (starts >> 5) + 1);
    return (lanes)(low >> (starts & 31) | high << 1 << (~starts & 31));
}

LANE_STEP lanes take_fields(lanes *extra, lanes widths) {
    lanes fields = *extra & ~(lanes)((unsigned_lanes)every(-1) << widths);
    *extra >>= widths;
    return fields;
}

// As lzss_join_length().
LANE_STEP lanes join_numbers(side_symbols side, lanes *extra) {
    lanes upper = choose(above(side.symbols, every(LZSS_PLAIN_LENGTHS - 1)), (side.symbols & 7) | 8,
                         side.symbols);
    return upper << side.widths | take_fields(extra, side.widths);
}

// As lzss_join_offset().
LANE_STEP lanes join_offsets(side_symbols side, lanes *extra) {
    lanes upper = ((side.symbols >> 2 & 1) | 2) << side.widths | take_fields(extra, side.widths);
    return (upper - 2) * 4 + (side.symbols & 3);
}

// Gives each lane the offset of the sequence `ages` before it; at age 0 it keeps its own. `history`
// ends at the first lane. Chains within the vector are halved until each is a single link.
LANE_STEP lanes recall_offsets(lanes offsets, lanes ages, const uint32_t *history) {
    lanes links = lane_numbers() - ages;
    lanes earlier = permute(load_lanes(history - LANES), links);
    if ((int)LANES < FURTHEST_RECENT)
        earlier =
            choose(above(every(-LANES), links), every((int32_t)history[-FURTHEST_RECENT]), earlier);
    lane_set in_history = above(every(0), links);
    links = choose(in_history, lane_numbers(), links);
#pragma GCC unroll 4
    for (int reach = 1; reach < LANES; reach *= 2)
        links = permute(links, links);
    return permute(choose(in_history, earlier, offsets), links);
}

LANE_STEP lanes ages_of(lane_set changes, lanes symbols) {
    lanes ages = choose(changes, symbols + 2, every(1));
    return choose(above(symbols, every(LZSS_RECENT_OFFSETS - 1)), every(0), ages);
}

// Moves the section on only if all is well.
LANE_STEP bool take_vector(lzss_section *section, lzss_batch *batch, uint32_t *offsets, size_t at) {
    lanes tokens = widen(section->streams[LZSS_TOKENS].next);
    lanes run = tokens & LZSS_LONG_RUN, match = tokens >> 2 & LZSS_LONG_MATCH;
    lane_set changes = above(tokens, every(LZSS_NEW_OFFSET - 1));
    side_symbols runs = peek_numbers(section, LZSS_RUNS, above(run, every(LZSS_LONG_RUN - 1)));
    side_symbols lengths =
        peek_numbers(section, LZSS_LENGTHS, above(match, every(LZSS_LONG_MATCH - 1)));
    side_symbols changed = peek_offsets(section, changes);
    lanes widths = runs.widths + lengths.widths + changed.widths;
    if (UNLIKELY(members(above(runs.symbols, every(LZSS_LENGTH_SYMBOLS - 1))) |
                 members(above(lengths.symbols, every(LZSS_LENGTH_SYMBOLS - 1))) |
                 members(above(changed.symbols, every(LZSS_OFFSET_SYMBOLS - 1))) |
                 members(above(widths, every(MOST_EXTRA_BITS)))))
        return false;

    lanes extra_ends = running_sums(widths), extra = peek_extra(section, extra_ends - widths);
    run += join_numbers(runs, &extra);
    lanes length = match + LZSS_MIN_MATCH + join_numbers(lengths, &extra);
    lanes offset = recall_offsets(join_offsets(changed, &extra), ages_of(changes, changed.symbols),
                                  offsets + at);
    lanes ends = running_sums(run + length) + (int32_t)section->position;
    lanes source = ends - length - offset;
    size_t literals = last_lane(running_sums(run));
    size_t extra_taken = section->extra_taken + last_lane(extra_ends);
    if (UNLIKELY(members(above(every(0), source | (offset - 1))) ||
                 last_lane(ends) > section->end ||
                 literals > lzss_symbols_left(section, LZSS_LITERALS) ||
                 runs.count > lzss_symbols_left(section, LZSS_RUNS) ||
                 lengths.count > lzss_symbols_left(section, LZSS_LENGTHS) ||
                 changed.count > lzss_symbols_left(section, LZSS_OFFSETS) ||
                 extra_taken > section->extra_count))
        return false;

    store_lanes(batch->runs + at, run);
    store_lanes(batch->lengths + at, length);
    store_lanes(batch->sources + at, source);
    store_lanes(offsets + at, offset);
    section->streams[LZSS_LITERALS].next += literals;
    section->streams[LZSS_TOKENS].next += LANES;
    section->streams[LZSS_RUNS].next += runs.count;
    section->streams[LZSS_LENGTHS].next += lengths.count;
    section->streams[LZSS_OFFSETS].next += changed.count;
    section->extra_taken = extra_taken;
    section->position = last_lane(ends);
    return true;
}

LANE_STEP size_t take_vectors(lzss_section *restrict section, lzss_batch *restrict batch,
                              uint32_t *restrict offsets, size_t at) {
    while (at + LANES <= batch->count && take_vector(section, batch, offsets, at))
        at += LANES;
    return at;
}
