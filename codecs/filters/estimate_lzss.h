// Estimates the size that lzss would give a filtered block, from a sample. Both devices run this
// code.
//
// The estimate comes from a trial parse: a greedy parse of the sample's second half, whose symbols
// are counted and not written. It differs from the encoder's parse in two ways. Its segments are so
// short that one GPU thread can take each. And it keeps separate counts for each of several groups
// of positions, as the whole block will have separate Huffman codes for its strips.
//
// Positions that are multiples of trial_index_step() are indexed by trial_hash(). A position's
// candidate is the latest of those with the same hash that lies before the aligned TRIAL_WINDOW
// bytes that hold the position. If there is none, it is position 0.
#pragma once

#include "codecs/entropy/price.h"
#include "codecs/filters/sample.h"
#include "codecs/lzss/search.h"

// A far match has its source outside the sample, anywhere earlier in the block. To find some, a
// sparse index maps each far_hash() to the lowest indexed position that has it, or to UINT32_MAX.
// That is enough to meet long repeats and frequent values.
enum {
    FAR_KEY = 8,      // bytes hashed
    FAR_SPACING = 64, // one position in so many is indexed
};

SHARED_INLINE uint32_t far_position_count(uint32_t plain_size) {
    return (plain_size - FAR_KEY) / FAR_SPACING;
}

SHARED_INLINE uint32_t far_index_size(uint32_t plain_size) {
    return plain_size / (FAR_SPACING / 2);
}

// An indexed position. It starts a value of any size, and is jittered so as to meet every column.
SHARED_INLINE uint32_t far_position(uint32_t index, uint32_t prefix) {
    return prefix + index * FAR_SPACING + (index * 0x9E3779B1U >> 29) * FAR_KEY;
}

SHARED_INLINE uint32_t far_hash(const uint8_t *bytes, uint32_t plain_size) {
    uint64_t hash = load64(bytes) * 0x9E3779B185EBCA87U >> 32;
    return (uint32_t)(hash * far_index_size(plain_size) >> 32);
}

// The bytes of the sample that a far match covers.
typedef struct {
    uint32_t start, end;
} far_match;

// The far match around `at`, cut to lie between `start` and `end`, or an empty one. `at` is in the
// second half of an unfiltered sample.
SHARED_INLINE far_match far_match_around(const filter_sample *sample, const uint32_t *index,
                                         uint32_t start, uint32_t at, uint32_t end) {
    uint32_t snippet_size = 2 * sample->half_size / sample->snippets, nth = at / snippet_size;
    uint32_t snippet = 2 * nth - sample->snippets + 1;
    start = MAX(start, nth * snippet_size);
    end = MIN(end, (nth + 1) * snippet_size);
    far_match found = {at, at};
    if (at + FAR_KEY > end)
        return found;
    uint32_t position =
        sample_position(sample, sample_snippet_record(sample, snippet), 0) + at % snippet_size;
    const uint8_t *plain = sample->plain;
    uint32_t source = index[far_hash(plain + position, sample->plain_size)];
    if (source >= position || load64(plain + source) != load64(plain + position))
        return found;
    uint32_t ahead = FAR_KEY, back = 0;
    while (at + ahead < end && plain[source + ahead] == plain[position + ahead])
        ahead++;
    while (back < MIN(at - start, source) && plain[source - back - 1] == plain[position - back - 1])
        back++;
    found.start = at - back;
    found.end = at + ahead;
    return found;
}

enum {
    TRIAL_HASH_BITS = 12,
    TRIAL_WINDOW = 32,
    TRIAL_SHORT_KEY = 4,
    TRIAL_SEGMENT = 260,               // an odd number of words, which avoids bank conflicts
    TRIAL_PADDING = TRIAL_WINDOW + 16, // zeros that follow the filtered bytes
    TRIAL_GROUPS = 32,                 // at most
    TRIAL_GROUP = 1024,                // bytes, unless strips are shorter
    TRIAL_OVERHEAD = 64, // bytes for a block's directory and the sizes of its Huffman parts
};

typedef enum {
    ALPHABET_LITERALS,
    ALPHABET_TOKENS,
    ALPHABET_OFFSETS,
    ALPHABETS,
} trial_alphabet;

enum {
    TRIAL_LITERALS = 256,
    TRIAL_LENGTHS = 16, // a token has a length, one of 4 runs, and a flag for a new offset
    TRIAL_TOKENS = 4 * TRIAL_LENGTHS * 2,
    TRIAL_OFFSETS = 64,
    TRIAL_SYMBOLS = TRIAL_LITERALS + TRIAL_TOKENS + TRIAL_OFFSETS,
};

typedef struct {
    const filter_sample *sample;
    const uint8_t *bytes;       // aligned to a word
    const uint16_t *candidates; // for the second half
    const uint32_t *far_index;  // NULL unless far matches are wanted
    uint16_t *counts;           // TRIAL_SYMBOLS for each group; aligned to a word
    uint32_t groups, group_factor;
    uint32_t min_repeat, key_size;
} trial_parse;

// What a trial parse finds besides the symbols that it counts.
typedef struct {
    uint32_t extra_bits;
    uint32_t far_matches, far_bytes;
    uint32_t free_bytes; // in segments that one match covers
} trial_totals;

#ifdef __CUDA_ARCH__
SHARED_INLINE uint32_t trial_word(const uint8_t *bytes, uint32_t at) {
    const uint32_t *words = (const uint32_t *)bytes + at / 4;
    return __funnelshift_r(words[0], words[1], 8 * at);
}

// Two counts share a word. No count reaches 2^16, so none carries into the other.
SHARED_INLINE void trial_count(uint16_t *counts, uint32_t index) {
    atomicAdd((uint32_t *)counts + index / 2, 1U << 16 * (index % 2));
}
#else
SHARED_INLINE uint32_t trial_word(const uint8_t *bytes, uint32_t at) {
    return load32(bytes + at);
}

SHARED_INLINE void trial_count(uint16_t *counts, uint32_t index) {
    counts[index]++;
}
#endif

// The bytes that a candidate must match. A block has far more history than its sample. So where a
// wide value repeats in the sample, in a match too short for lzss, the block will have a longer
// match that takes in some neighbouring bytes. The trial accepts the short match in its place.
SHARED_INLINE uint32_t trial_key_size(const filter_sample *sample) {
    bool is_short = sample->how.value_size >= TRIAL_SHORT_KEY &&
                    !(sample->how.flags & FILTER_PLANES) && sample->plain_size >= 4 * SAMPLE_BYTES;
    return is_short ? (uint32_t)TRIAL_SHORT_KEY : (uint32_t)SEARCH_HASHED_BYTES;
}

SHARED_INLINE uint32_t trial_hash(const uint8_t *bytes, uint32_t at, uint32_t key_size) {
    return (trial_word(bytes, at) * 0x9E3779B1U +
            trial_word(bytes, at + key_size - TRIAL_SHORT_KEY) * 0x85EBCA76U) >>
           (32 - TRIAL_HASH_BITS);
}

SHARED_INLINE uint32_t trial_index_step(const filter *how) {
    return how->flags & FILTER_PLANES ? 1 : how->value_size;
}

// The caller sets the arrays. There are no more groups than the block would have sections.
SHARED_INLINE trial_parse trial_start(const filter_sample *sample, int level) {
    uint32_t strips = sample_strip_count(&sample->how);
    uint32_t groups = strips * MAX(sample->half_size / TRIAL_GROUP / strips, 1U);
    groups = MIN(MIN(groups, (uint32_t)TRIAL_GROUPS), 1 + sample->plain_size / LZSS_SECTION_WEIGHT);
    trial_parse parse = {sample,
                         NULL,
                         NULL,
                         NULL,
                         NULL,
                         groups,
                         (groups << 26) / sample->half_size,
                         search_effort_of(level).min_repeat,
                         trial_key_size(sample)};
    return parse;
}

// Where the counts start for the group that has this position.
SHARED_INLINE uint32_t trial_counts_at(const trial_parse *parse, uint32_t at) {
    return ((at - parse->sample->half_size) * parse->group_factor >> 26) * TRIAL_SYMBOLS;
}

typedef struct {
    uint32_t start, end;
    uint32_t offset; // 0 for a far match
    int gain;
} trial_match;

SHARED_INLINE uint32_t trial_match_length(const uint8_t *bytes, uint32_t at, uint32_t offset,
                                          uint32_t end) {
    for (uint32_t length = 0; at + length < end; length += 4) {
        uint32_t unlike = trial_word(bytes, at + length) ^ trial_word(bytes, at + length - offset);
        if (unlike)
            return MIN(length + floor_log2(unlike & (0 - unlike)) / 8, end - at);
    }
    return end - at;
}

SHARED_INLINE trial_match trial_better(trial_match best, uint32_t start, uint32_t end,
                                       uint32_t offset, int gain) {
    trial_match other = {start, end, offset, gain};
    return gain > best.gain ? other : best;
}

// The best match at `at`. It may be extended back to `literals`, where the previous match ended.
SHARED_INLINE trial_match trial_best_match(const trial_parse *parse, const uint32_t *repeat_offsets,
                                           uint32_t min_repeat, uint32_t literals, uint32_t at,
                                           uint32_t end) {
    const uint8_t *bytes = parse->bytes;
    trial_match best = {at, at, 0, 0};
    for (uint32_t age = 0; age < 2; age++) {
        uint32_t length = trial_match_length(bytes, at, repeat_offsets[age], end);
        if (length >= min_repeat)
            best = trial_better(best, at, at + length, repeat_offsets[age],
                                search_repeat_gain(length, age));
    }
    uint32_t offset = at - parse->candidates[at - parse->sample->half_size];
    uint32_t length = offset ? trial_match_length(bytes, at, offset, end) : 0;
    if (length >= parse->key_size) {
        uint32_t start = at;
        while (start > MAX(literals, offset) && bytes[start - 1] == bytes[start - 1 - offset])
            start--;
        best =
            trial_better(best, start, at + length, offset,
                         search_candidate_gain(
                             at + length - start + SEARCH_HASHED_BYTES - parse->key_size, offset));
    }
    if (parse->far_index) {
        far_match far = far_match_around(parse->sample, parse->far_index, literals, at, end);
        best = trial_better(best, far.start, far.end, 0,
                            search_candidate_gain(far.end - far.start, parse->sample->plain_size));
    }
    return best;
}

SHARED_INLINE void trial_count_literals(const trial_parse *parse, uint32_t start, uint32_t end) {
    for (uint32_t at = start; at < end; at++)
        trial_count(parse->counts, trial_counts_at(parse, at) + parse->bytes[at]);
}

// Counts the token and the offset, and returns the extra bits.
SHARED_INLINE uint32_t trial_count_sequence(const trial_parse *parse,
                                            const uint32_t *repeat_offsets, uint32_t run,
                                            trial_match match) {
    uint32_t tokens = trial_counts_at(parse, match.start) + TRIAL_LITERALS;
    uint32_t length = match.end - match.start - LZSS_MIN_MATCH,
             is_new = match.offset != repeat_offsets[0];
    uint32_t short_run = MIN(run, 3U), short_length = MIN(length, TRIAL_LENGTHS - 1U);
    trial_count(parse->counts, tokens + (short_length * 4 + short_run) * 2 + is_new);
    uint32_t bits = (run < 3 ? 0 : 2 + floor_log2(run - 2)) +
                    (length < TRIAL_LENGTHS - 1 ? 0 : 1 + floor_log2(length - short_length + 2));
    if (!is_new)
        return bits;
    // As in the format, the offset's two low bits are part of the symbol.
    uint32_t magnitude = floor_log2(match.offset | 2);
    bool is_repeat = match.offset == repeat_offsets[1];
    trial_count(parse->counts,
                tokens + TRIAL_TOKENS + (is_repeat ? 0 : 4 * magnitude + match.offset % 4));
    uint32_t spared =
        short_length < TRIAL_LENGTHS - 1 && parse->key_size == TRIAL_SHORT_KEY ? 3 : 2;
    return bits + (is_repeat ? 0 : MAX(magnitude, spared) - spared);
}

SHARED_INLINE trial_totals trial_add(trial_totals a, trial_totals b) {
    trial_totals sum = {a.extra_bits + b.extra_bits, a.far_matches + b.far_matches,
                        a.far_bytes + b.far_bytes, a.free_bytes + b.free_bytes};
    return sum;
}

// Parses one segment of the second half. A match at the segment's start is assumed to continue one
// from the segment before, and so costs nothing. The first repeat offsets are only guesses, so
// until there is a match they must match as many bytes as a candidate.
SHARED_INLINE trial_totals trial_parse_segment(const trial_parse *parse, uint32_t start) {
    const filter *how = &parse->sample->how;
    uint32_t end = MIN(start + TRIAL_SEGMENT, 2 * parse->sample->half_size), literals = start;
    uint32_t min_repeat = SEARCH_HASHED_BYTES;
    uint32_t repeat_offsets[2] = {trial_index_step(how), 2 * how->value_size};
    trial_totals totals = {0, 0, 0, 0};
    for (uint32_t at = start; at < end;) {
        trial_match match = trial_best_match(parse, repeat_offsets, min_repeat, literals, at, end);
        if (match.gain == 0) {
            at += 1 + (at - literals) / 32;
            continue;
        }
        trial_count_literals(parse, literals, match.start);
        if (match.start > start && match.offset == 0)
            totals.far_matches++;
        else if (match.start > start)
            totals.extra_bits +=
                trial_count_sequence(parse, repeat_offsets, match.start - literals, match);
        if (match.offset != 0 && match.offset != repeat_offsets[0]) {
            repeat_offsets[1] = repeat_offsets[0];
            repeat_offsets[0] = match.offset;
        }
        totals.far_bytes += match.offset == 0 ? match.end - match.start : 0;
        totals.free_bytes += match.start == start && match.end == end ? end - start : 0;
        min_repeat = parse->min_repeat;
        at = literals = match.end;
    }
    trial_count_literals(parse, literals, end);
    return totals;
}

// Estimates the bits that Huffman codes would take for one alphabet of one group.
SHARED_INLINE uint32_t trial_stream_bits(const trial_parse *parse, uint32_t stream) {
    uint32_t alphabet = stream % ALPHABETS;
    uint32_t first = alphabet == ALPHABET_LITERALS ? 0
                     : alphabet == ALPHABET_TOKENS ? (uint32_t)TRIAL_LITERALS
                                                   : (uint32_t)TRIAL_LITERALS + TRIAL_TOKENS;
    uint32_t symbols = (uint32_t)TRIAL_LITERALS >> alphabet, total = 0, used = 0, cost = 0;
    const uint16_t *counts = parse->counts + (size_t)(stream / ALPHABETS) * TRIAL_SYMBOLS + first;
    for (uint32_t i = 0; i < symbols; i++) {
        total += counts[i];
        used += counts[i] > 0;
    }
    if (used < 2)
        return 0;
    uint32_t log_total = price_log2(total);
    for (uint32_t i = 0; i < symbols; i++)
        if (counts[i] > 0)
            cost += counts[i] * MAX(log_total - price_log2(counts[i]), (uint32_t)PRICE_BIT);
    // Each used symbol costs extra: a sample understates the entropy by about 0.75 bits for it, or
    // in a small block its 3 bits in the code table weigh more.
    uint32_t table = 3 * PRICE_BIT * parse->sample->half_size / parse->sample->plain_size;
    cost += (used - 1) * MAX(PRICE_BIT * 3U / 4, table);
    return MIN(cost / PRICE_BIT, total * 8);
}
