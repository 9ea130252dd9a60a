// Finds the best option at one position. codecs/match/search.h says what an option is.
#pragma once

#include "codecs/match/finder_buckets.h"
#include "codecs/match/numeric.h"

// An option in one number, so that the better of two is the greater and no branch need choose. From
// the top: its gain, whether it has a repeat offset, how near that is, and its length.
typedef int64_t option;

enum {
    OPTION_NEARNESS_SHIFT = 16,
    OPTION_REPEAT_SHIFT = 40,
    OPTION_GAIN_SHIFT = 41,
    OPTION_FARTHEST = FAST_BLOCK_SIZE_MAX - 1,
};

ALWAYS_INLINE option option_of(int gain, bool is_repeat, uint32_t offset, uint32_t length) {
    return gain * ((option)1 << OPTION_GAIN_SHIFT) + ((option)is_repeat << OPTION_REPEAT_SHIFT) +
           ((option)(OPTION_FARTHEST - offset) << OPTION_NEARNESS_SHIFT) + length;
}

// Only options with a higher gain are above this.
ALWAYS_INLINE option option_bar(int gain) {
    return (gain + 1) * ((option)1 << OPTION_GAIN_SHIFT) - 1;
}

ALWAYS_INLINE int option_gain(option choice) {
    return (int)(choice >> OPTION_GAIN_SHIFT);
}

ALWAYS_INLINE uint32_t option_offset(option choice) {
    return ~(uint32_t)(choice >> OPTION_NEARNESS_SHIFT) & OPTION_FARTHEST;
}

ALWAYS_INLINE uint32_t option_length(option choice) {
    return (uint16_t)choice;
}

// A position being searched.
typedef struct {
    const uint8_t *plain;
    uint32_t at;
    uint32_t most;      // bytes that count towards a length
    uint32_t predicted; // in a numeric segment, a bit for each predicted byte
} site;

ALWAYS_INLINE uint32_t length_from(site here, uint32_t from, search_plan plan) {
    const uint8_t *a = here.plain + here.at, *b = here.plain + from;
    if (plan.effort.horizon > SPAN)
        return common_length(a, b, here.most, plan.wide);
    uint32_t length = span_length(a, b, plan.wide);
    return MIN(length, here.most);
}

ALWAYS_INLINE option better_of(option best, option other, bool allowed) {
    other &= -(option)allowed;
    return MAX(best, other);
}

ALWAYS_INLINE int candidate_gain(uint32_t length, uint32_t offset, uint32_t order,
                                 uint32_t predicted, search_plan plan) {
    return plan.numeric ? numeric_candidate_gain(length, offset, order, predicted)
                        : search_candidate_gain(length, offset);
}

ALWAYS_INLINE option try_repeat(option best, site here, uint32_t offset, uint32_t age,
                                search_plan plan) {
    uint32_t length = length_from(here, here.at - offset, plan);
    int gain = plan.numeric ? numeric_repeat_gain(length, age) : search_repeat_gain(length, age);
    return better_of(best, option_of(gain, true, offset, length), length >= plan.effort.min_repeat);
}

ALWAYS_INLINE option try_candidate(option best, site here, uint32_t entry, uint32_t order,
                                   search_plan plan) {
    uint32_t from = entry_position(entry), offset = here.at - from;
    uint32_t length = length_from(here, from, plan);
    int gain = candidate_gain(length, offset, order, here.predicted, plan);
    return better_of(best, option_of(gain, false, offset, length),
                     length >= plan.effort.min_candidate);
}

// No shorter match lets this entry, or any farther one, beat `best`.
ALWAYS_INLINE uint32_t length_to_beat(option best, site here, uint32_t entry, uint32_t order,
                                      search_plan plan) {
    uint32_t per_byte = plan.numeric ? NUMERIC_LITERAL_BITS : SEARCH_LITERAL_BITS;
    uint32_t offset = here.at - entry_position(entry);
    int cost = -candidate_gain(0, offset, order, 0, plan);
    uint32_t length = (uint32_t)(option_gain(best) + cost) / per_byte + 1;
    length = MAX(length, (uint32_t)SEARCH_HASHED_BYTES);
    if (!plan.numeric || length > NUMERIC_SHORT_LENGTH)
        return length;
    // A longer match pays for at least the same predicted bytes, as long as it is short.
    int lacking = option_gain(best) - numeric_candidate_gain(length, offset, order, here.predicted);
    length += (uint32_t)MAX(lacking + (int)per_byte, 0) / per_byte;
    return MIN(length, NUMERIC_SHORT_LENGTH + 1U);
}

// A bit for each of the first `count` entries that has the tag of `own`, and `word` at its position
// in `bytes`.
ALWAYS_INLINE uint32_t sift_portable(const uint32_t *entries, uint32_t count, uint32_t own,
                                     const uint8_t *bytes, uint32_t word) {
    uint32_t passed = 0;
    for (uint32_t i = 0; i < count; i++) {
        uint32_t agrees = tags_agree(entries[i], own);
        passed |= (agrees & (load32(bytes + (entry_position(entries[i]) & -agrees)) == word)) << i;
    }
    return passed;
}

#ifdef __x86_64__
TARGET_AVX2 static inline uint32_t sift_avx2(const uint32_t *entries, uint32_t count, uint32_t own,
                                             const uint8_t *bytes, uint32_t word) {
    __m256i lanes = load256(entries), words = each_lane(word);
    __m256i wanted = _mm256_and_si256(agreeing_tags(lanes, each_lane(own)),
                                      _mm256_cmpgt_epi32(each_lane(count), lane_numbers()));
    __m256i theirs = _mm256_mask_i32gather_epi32(each_lane(~word), (const void *)bytes,
                                                 _mm256_srli_epi32(lanes, 8), wanted, 1);
    return top_bits(_mm256_cmpeq_epi32(theirs, words));
}
#endif

// Tries entries that are in order, nearest first, and follow `order` others. To beat `best`, a
// match needs a certain length, and a look at the last four of those bytes rules most entries out.
ALWAYS_INLINE option try_entries(option best, site here, const uint32_t *entries, uint32_t count,
                                 uint32_t order, uint32_t own, search_plan plan) {
    for (uint32_t done = 0; done < count; done += FIND_LANES, entries += FIND_LANES) {
        uint32_t needed = length_to_beat(best, here, entries[0], order + done, plan);
        if (needed > here.most)
            break;
        const uint8_t *probe = here.plain + needed - 4;
        uint32_t lanes = MIN(count - done, (uint32_t)FIND_LANES), word = load32(probe + here.at);
        uint32_t passed = IF_WIDE(plan.wide, sift_avx2(entries, lanes, own, probe, word),
                                  sift_portable(entries, lanes, own, probe, word));
        for (; passed; passed &= passed - 1)
            best = try_candidate(best, here, entries[lowest_bit(passed)],
                                 order + done + lowest_bit(passed), plan);
    }
    return best;
}

ALWAYS_INLINE uint32_t tried_depth(search_plan plan) {
    if (plan.shallow)
        return search_effort_of(SHALLOW_STEP).depth;
    return plan.numeric ? MIN(plan.effort.depth, (uint32_t)NUMERIC_DEPTH_MAX) : plan.effort.depth;
}

ALWAYS_INLINE option try_bucket(option best, site here, const finder *find, bool first,
                                search_plan plan) {
    size_t place = in_window(here.at);
    const uint32_t *entries = find->found + place * plan.effort.depth;
    if (first || tried_depth(plan) < 4) {
        uint32_t hint = find->hints[place];
        for (hint = plan.shallow ? low_bits(hint, tried_depth(plan)) : hint; hint; hint &= hint - 1)
            best = try_candidate(best, here, entries[lowest_bit(hint)], lowest_bit(hint), plan);
        return best;
    }
    return try_entries(best, here, entries, plan.effort.depth, 0, find->entries[place], plan);
}

ALWAYS_INLINE option try_ring(option best, site here, finder *find, search_plan plan) {
    rings_index_to(find, here.at, plan);
    uint32_t depth = plan.effort.depth, own = find->entries[in_window(here.at)];
    uint32_t bucket = find->indexes[in_window(here.at)], count = ring_counts(find)[bucket];
    const uint32_t *ring = ring_of(find, bucket, depth);
    uint32_t latest = ring_latest(count, depth), tried = MIN(count, tried_depth(plan));
    uint32_t unwrapped = MIN(depth - latest, tried);
    best = try_entries(best, here, ring + latest, unwrapped, 0, own, plan);
    return try_entries(best, here, ring, tried - unwrapped, unwrapped, own, plan);
}

ALWAYS_INLINE option try_chain(option best, site here, finder *find, search_plan plan) {
    const uint32_t *links = chain_links(find);
    uint32_t from = here.at;
    for (uint32_t i = 0; i < tried_depth(plan) && from > 0; i++) {
        // In a numeric segment, a shorter match may still gain more.
        if (!plan.numeric && option_length(best) == here.most)
            break;
        best = try_candidate(best, here, links[from], i, plan);
        from = entry_position(links[from]);
    }
    return best;
}

ALWAYS_INLINE option try_candidates(option best, site here, finder *find, bool first,
                                    search_plan plan) {
    switch (plan.kind) {
    case FIND_TABLE:
        return try_candidate(best, here, find->found[in_window(here.at)], 0, plan);
    case FIND_BUCKETS:
        return try_bucket(best, here, find, first, plan);
    case FIND_RINGS:
        return try_ring(best, here, find, plan);
    default:
        return try_chain(best, here, find, plan);
    }
}
