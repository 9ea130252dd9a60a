// About what lzss makes of a filtered sample. Both devices run this code.
//
// It is a greedy parse whose symbols are counted and not written. Unlike the encoder's, it works in
// chunks so short that a GPU thread takes one, and keeps each column's and plane's counts apart, as
// the sections of the whole block will.
//
// A position's candidate is the latest one with its price_slot() that is a multiple of
// price_index_step() and lies before its aligned
// window of PRICE_LAG bytes; failing that, position 0.
#pragma once

#include "codecs/filters/repeats.h"
#include "codecs/filters/sample.h"
#include "codecs/lzss/search.h"

enum {
    PRICE_SLOT_BITS = 12,
    PRICE_LAG = 32,
    PRICE_SHORT_KEY = 4,
    PRICE_CHUNK = 260,              // an odd number of words, so that threads read different banks
    PRICE_PADDING = PRICE_LAG + 16, // zeros that follow the filtered bytes
    PRICE_GROUPS = 32,              // at most
    PRICE_GROUP = 1024,             // bytes, unless columns or planes are shorter
    PRICE_OVERHEAD = 64,  // bytes of a block: its directory, and the sizes of its streams' parts
    PRICE_FRACTION = 256, // of a bit
};

typedef enum {
    ALPHABET_LITERALS,
    ALPHABET_TOKENS,
    ALPHABET_OFFSETS,
    ALPHABETS,
} price_alphabet;

enum {
    PRICE_LITERALS = 256,
    PRICE_LENGTHS = 16, // in a token, with one of 4 runs and whether the offset is new
    PRICE_TOKENS = 4 * PRICE_LENGTHS * 2,
    PRICE_OFFSETS = 64,
    PRICE_SYMBOLS = PRICE_LITERALS + PRICE_TOKENS + PRICE_OFFSETS,
};

typedef struct {
    const filter_sample *sample;
    const uint8_t *bytes;       // aligned to a word
    const uint16_t *candidates; // for the second half
    const uint32_t *repeats; // the block's index of repeats, if the bytes are not filtered; or NULL
    uint16_t *counts;        // PRICE_SYMBOLS for each group; aligned to a word
    uint32_t groups, group_factor;
    uint32_t min_recent, key_size;
} price_parse;

// What a parse spends beside the symbols that it counts.
typedef struct {
    uint32_t extra_bits;
    uint32_t far_matches, far_bytes;
    uint32_t idle_bytes; // in chunks that are one match
} price_extras;

#ifdef __CUDA_ARCH__
SHARED_INLINE uint32_t price_word(const uint8_t *bytes, uint32_t at) {
    const uint32_t *words = (const uint32_t *)bytes + at / 4;
    return __funnelshift_r(words[0], words[1], 8 * at);
}

// No count reaches 2^16, so none carries into its neighbour.
SHARED_INLINE void price_count(uint16_t *counts, uint32_t index) {
    atomicAdd((uint32_t *)counts + index / 2, 1U << 16 * (index % 2));
}
#else
SHARED_INLINE uint32_t price_word(const uint8_t *bytes, uint32_t at) {
    return load32(bytes + at);
}

SHARED_INLINE void price_count(uint16_t *counts, uint32_t index) {
    counts[index]++;
}
#endif

// A block has many times the history of its sample. So a wide value that repeats in the sample, in
// a match too short for lzss, will repeat in the block with some of its neighbours' bytes. Such
// matches count, and are priced as the longer ones that they stand for.
SHARED_INLINE uint32_t price_key_size(const filter_sample *sample) {
    bool is_short = sample->how.value_size >= PRICE_SHORT_KEY &&
                    !(sample->how.flags & FILTER_PLANES) && sample->plain_size >= 4 * SAMPLE_BYTES;
    return is_short ? (uint32_t)PRICE_SHORT_KEY : (uint32_t)SEARCH_HASHED_BYTES;
}

SHARED_INLINE uint32_t price_slot(const uint8_t *bytes, uint32_t at, uint32_t key_size) {
    return (price_word(bytes, at) * 0x9E3779B1U +
            price_word(bytes, at + key_size - PRICE_SHORT_KEY) * 0x85EBCA76U) >>
           (32 - PRICE_SLOT_BITS);
}

SHARED_INLINE uint32_t price_index_step(const filter *how) {
    return how->flags & FILTER_PLANES ? 1 : how->value_size;
}

// The caller sets the arrays. A small block has fewer sections than columns and planes.
SHARED_INLINE price_parse price_start(const filter_sample *sample, int level) {
    uint32_t runs = sample_run_count(&sample->how);
    uint32_t groups = runs * MAX(sample->half_size / PRICE_GROUP / runs, 1U);
    groups = MIN(MIN(groups, (uint32_t)PRICE_GROUPS), 1 + sample->plain_size / LZSS_SECTION_WEIGHT);
    price_parse parse = {sample,
                         NULL,
                         NULL,
                         NULL,
                         NULL,
                         groups,
                         (groups << 26) / sample->half_size,
                         search_effort_of(level).min_repeat,
                         price_key_size(sample)};
    return parse;
}

SHARED_INLINE uint32_t price_counts_at(const price_parse *parse, uint32_t at) {
    return ((at - parse->sample->half_size) * parse->group_factor >> 26) * PRICE_SYMBOLS;
}

typedef struct {
    uint32_t start, end;
    uint32_t offset; // 0 for a far match, whose source is outside the sample
    int gain;
} price_match;

SHARED_INLINE uint32_t price_match_length(const uint8_t *bytes, uint32_t at, uint32_t offset,
                                          uint32_t end) {
    for (uint32_t length = 0; at + length < end; length += 4) {
        uint32_t unlike = price_word(bytes, at + length) ^ price_word(bytes, at + length - offset);
        if (unlike)
            return MIN(length + floor_log2(unlike & (0 - unlike)) / 8, end - at);
    }
    return end - at;
}

SHARED_INLINE price_match price_better(price_match best, uint32_t start, uint32_t end,
                                       uint32_t offset, int gain) {
    price_match other = {start, end, offset, gain};
    return gain > best.gain ? other : best;
}

// `literals` is where the bytes that no match covers begin. Candidates are extended back to there.
SHARED_INLINE price_match price_best_match(const price_parse *parse, const uint32_t *recents,
                                           uint32_t min_recent, uint32_t literals, uint32_t at,
                                           uint32_t end) {
    const uint8_t *bytes = parse->bytes;
    price_match best = {at, at, 0, 0};
    for (uint32_t age = 0; age < 2; age++) {
        uint32_t length = price_match_length(bytes, at, recents[age], end);
        if (length >= min_recent)
            best =
                price_better(best, at, at + length, recents[age], search_repeat_gain(length, age));
    }
    uint32_t offset = at - parse->candidates[at - parse->sample->half_size];
    uint32_t length = offset ? price_match_length(bytes, at, offset, end) : 0;
    if (length >= parse->key_size) {
        uint32_t start = at;
        while (start > MAX(literals, offset) && bytes[start - 1] == bytes[start - 1 - offset])
            start--;
        best =
            price_better(best, start, at + length, offset,
                         search_candidate_gain(
                             at + length - start + SEARCH_HASHED_BYTES - parse->key_size, offset));
    }
    if (parse->repeats) {
        repeat far = repeat_around(parse->sample, parse->repeats, literals, at, end);
        best = price_better(best, far.start, far.end, 0,
                            search_candidate_gain(far.end - far.start, parse->sample->plain_size));
    }
    return best;
}

SHARED_INLINE void price_literals(const price_parse *parse, uint32_t start, uint32_t end) {
    for (uint32_t at = start; at < end; at++)
        price_count(parse->counts, price_counts_at(parse, at) + parse->bytes[at]);
}

// Counts the token and the offset, and returns the extra bits.
SHARED_INLINE uint32_t price_sequence(const price_parse *parse, const uint32_t *recents,
                                      uint32_t run, price_match match) {
    uint32_t tokens = price_counts_at(parse, match.start) + PRICE_LITERALS;
    uint32_t length = match.end - match.start - LZSS_MIN_MATCH, is_new = match.offset != recents[0];
    uint32_t short_run = MIN(run, 3U), short_length = MIN(length, PRICE_LENGTHS - 1U);
    price_count(parse->counts, tokens + (short_length * 4 + short_run) * 2 + is_new);
    uint32_t bits = (run < 3 ? 0 : 2 + floor_log2(run - 2)) +
                    (length < PRICE_LENGTHS - 1 ? 0 : 1 + floor_log2(length - short_length + 2));
    if (!is_new)
        return bits;
    // As in the format, the two low bits are in the symbol.
    uint32_t magnitude = floor_log2(match.offset | 2);
    bool is_recent = match.offset == recents[1];
    price_count(parse->counts,
                tokens + PRICE_TOKENS + (is_recent ? 0 : 4 * magnitude + match.offset % 4));
    uint32_t spared =
        short_length < PRICE_LENGTHS - 1 && parse->key_size == PRICE_SHORT_KEY ? 3 : 2;
    return bits + (is_recent ? 0 : MAX(magnitude, spared) - spared);
}

SHARED_INLINE price_extras price_add(price_extras a, price_extras b) {
    price_extras sum = {a.extra_bits + b.extra_bits, a.far_matches + b.far_matches,
                        a.far_bytes + b.far_bytes, a.idle_bytes + b.idle_bytes};
    return sum;
}

// Chunks start at the second half. A match at a chunk's start is taken to go on from the chunk
// before, for nothing. The first recent offsets are guesses, so they must match as candidates must.
SHARED_INLINE price_extras price_chunk(const price_parse *parse, uint32_t start) {
    const filter *how = &parse->sample->how;
    uint32_t end = MIN(start + PRICE_CHUNK, 2 * parse->sample->half_size), literals = start;
    uint32_t min_recent = SEARCH_HASHED_BYTES;
    uint32_t recents[2] = {price_index_step(how), 2 * how->value_size};
    price_extras extras = {0, 0, 0, 0};
    for (uint32_t at = start; at < end;) {
        price_match match = price_best_match(parse, recents, min_recent, literals, at, end);
        if (match.gain == 0) {
            at += 1 + (at - literals) / 32;
            continue;
        }
        price_literals(parse, literals, match.start);
        if (match.start > start && match.offset == 0)
            extras.far_matches++;
        else if (match.start > start)
            extras.extra_bits += price_sequence(parse, recents, match.start - literals, match);
        if (match.offset != 0 && match.offset != recents[0]) {
            recents[1] = recents[0];
            recents[0] = match.offset;
        }
        extras.far_bytes += match.offset == 0 ? match.end - match.start : 0;
        extras.idle_bytes += match.start == start && match.end == end ? end - start : 0;
        min_recent = parse->min_recent;
        at = literals = match.end;
    }
    price_literals(parse, literals, end);
    return extras;
}

// In 1/PRICE_FRACTION, to within 0.01: a parabola between the powers of two. `value` is below 2^16.
SHARED_INLINE uint32_t price_log2(uint32_t value) {
    uint32_t whole = floor_log2(value), part = (value << 8 >> whole) - 256;
    return whole * PRICE_FRACTION + part + (part * (256 - part) * 89 >> 16);
}

// The Huffman codes of one of the `groups * ALPHABETS` streams, in bits.
SHARED_INLINE uint32_t price_stream(const price_parse *parse, uint32_t stream) {
    uint32_t alphabet = stream % ALPHABETS;
    uint32_t first = alphabet == ALPHABET_LITERALS ? 0
                     : alphabet == ALPHABET_TOKENS ? (uint32_t)PRICE_LITERALS
                                                   : (uint32_t)PRICE_LITERALS + PRICE_TOKENS;
    uint32_t symbols = (uint32_t)PRICE_LITERALS >> alphabet, total = 0, used = 0, price = 0;
    const uint16_t *counts = parse->counts + (size_t)(stream / ALPHABETS) * PRICE_SYMBOLS + first;
    for (uint32_t i = 0; i < symbols; i++) {
        total += counts[i];
        used += counts[i] > 0;
    }
    if (used < 2)
        return 0;
    uint32_t log_total = price_log2(total);
    for (uint32_t i = 0; i < symbols; i++)
        if (counts[i] > 0)
            price += counts[i] * MAX(log_total - price_log2(counts[i]), (uint32_t)PRICE_FRACTION);
    // A sample's entropy is low by 0.75 bits for each symbol used, and a table takes about 3.
    uint32_t table = 3 * PRICE_FRACTION * parse->sample->half_size / parse->sample->plain_size;
    price += (used - 1) * MAX(PRICE_FRACTION * 3U / 4, table);
    return MIN(price / PRICE_FRACTION, total * 8);
}
