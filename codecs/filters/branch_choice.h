// How a block's map for the branch filter is chosen, defined once so that both devices write the
// same bytes.
//
// The filter pays where branches repeat more often with absolute targets than they do as they are.
// That is so in linked programs. It is not in other data, nor in object files, whose distances are
// still 0, nor in code of which the block has a second copy, since the filter would make the two
// differ.
//
// 1. Note both forms of all that looks like a branch, of any kind, in a table of hashes.
// 2. Count for each region and kind how many more of its branches repeat in their absolute form.
// 3. Give each region the kind with the highest count, if that is clearly above chance.
// 4. Judge by the sum of those counts whether the filter may pay, or even must.
//
// No result depends on the order within a step.
#pragma once

#include "codecs/filters/format.h"

enum {
    // The table has two bits for each hash.
    BRANCH_SEEN = 1,
    BRANCH_REPEATED = 2,
    BRANCH_HASHES_PER_WORD = 16,

    BRANCH_CONTEXT = 2,   // a branch counts as a repeat only together with so many bytes before it
    BRANCH_MIN_GAIN = 16, // repeats in a region
    BRANCH_GAIN_SHARE = 16, // a region must also gain a repeat for every so many branches
};

// The table has about one hash value for every two bytes of the block.
SHARED_INLINE uint32_t branch_table_words(uint32_t plain_size) {
    return DIVIDE_UP(plain_size, 2 * BRANCH_HASHES_PER_WORD);
}

typedef struct {
    uint32_t relative, absolute;
} branch_hashes;

SHARED_INLINE uint32_t branch_hash(uint64_t context, uint32_t word, uint32_t plain_size) {
    uint64_t mixed = (context << 32 | word) * UINT64_C(0x9E3779B97F4A7C15);
    mixed = (mixed ^ mixed >> 32) * UINT64_C(0x9E3779B97F4A7C15) >> 32;
    return (uint32_t)(mixed * branch_table_words(plain_size) * BRANCH_HASHES_PER_WORD >> 32);
}

SHARED_INLINE branch_hashes branch_hash_forms(const branch_scan *scan, uint32_t plain_size) {
    uint32_t word = load32(scan->block + scan->at), context = 0;
    for (uint32_t back = 1; back <= BRANCH_CONTEXT && back <= scan->at; back++)
        context = context << 8 | scan->block[scan->at - back];
    branch_hashes hashes = {
        branch_hash(context, word, plain_size),
        branch_hash(context, branch_converted(word, scan->kind, scan->at, false), plain_size)};
    return hashes;
}

// Sets bits, and returns the word as it was. On the GPU, reading first avoids most atomic
// operations on a frequent hash, which would queue up.
SHARED_INLINE uint32_t branch_set_bits(uint32_t *word, uint32_t bits) {
#ifdef __CUDA_ARCH__
    return __ldcg(word) & bits ? bits : atomicOr(word, bits);
#else
    uint32_t before = *word;
    *word |= bits;
    return before;
#endif
}

SHARED_INLINE void branch_note(uint32_t *table, uint32_t hash) {
    uint32_t *word = table + hash / BRANCH_HASHES_PER_WORD;
    uint32_t shift = hash % BRANCH_HASHES_PER_WORD * 2;
    if (branch_set_bits(word, (uint32_t)BRANCH_SEEN << shift) >> shift & BRANCH_SEEN)
        branch_set_bits(word, (uint32_t)BRANCH_REPEATED << shift);
}

SHARED_INLINE bool branch_repeats(const uint32_t *table, uint32_t hash) {
    return table[hash / BRANCH_HASHES_PER_WORD] >> hash % BRANCH_HASHES_PER_WORD * 2 &
           BRANCH_REPEATED;
}

// Step 1, for the tile at `start`, and for BRANCHES_X86 or BRANCHES_ANY_ARM.
SHARED_INLINE void branch_note_tile(const uint8_t *plain, uint32_t plain_size, uint32_t start,
                                    uint32_t kind, uint32_t *table) {
    for (branch_scan scan = branch_scan_tile(plain, plain_size, start, kind); branch_next(&scan);) {
        branch_hashes hashes = branch_hash_forms(&scan, plain_size);
        branch_note(table, hashes.relative);
        branch_note(table, hashes.absolute);
    }
}

typedef struct {
    int32_t branches, gain;
    int32_t as_they_are; // the branches that repeat without the filter
} branch_votes;

// Step 2, for the same tile and kinds. It adds to each kind's count, its votes.
SHARED_INLINE void branch_vote_tile(const uint8_t *plain, uint32_t plain_size, uint32_t start,
                                    uint32_t kind, const uint32_t *table,
                                    branch_votes votes[BRANCH_KINDS]) {
    for (branch_scan scan = branch_scan_tile(plain, plain_size, start, kind); branch_next(&scan);) {
        branch_hashes hashes = branch_hash_forms(&scan, plain_size);
        branch_votes *own = &votes[kind == BRANCHES_X86 ? kind : BRANCHES_ARM + scan.at % 4];
        own->branches++;
        bool repeats_as_it_is = branch_repeats(table, hashes.relative);
        own->gain += branch_repeats(table, hashes.absolute) - repeats_as_it_is;
        own->as_they_are += repeats_as_it_is;
    }
}

// Step 3: the kind of code in a region.
SHARED_INLINE uint32_t branch_best_kind(const branch_votes votes[BRANCH_KINDS]) {
    uint32_t best = BRANCHES_NONE;
    for (uint32_t kind = BRANCHES_X86; kind < BRANCH_KINDS; kind++)
        if (votes[kind].gain > votes[best].gain &&
            votes[kind].gain >= BRANCH_MIN_GAIN + votes[kind].branches / BRANCH_GAIN_SHARE)
            best = kind;
    return best;
}

// Step 4. A repeat saves a few bytes, so this many pay for the header and the map several times
// over.
SHARED_INLINE bool branch_filter_may_pay(const branch_votes *total, uint32_t plain_size) {
    return (uint32_t)total->gain > FILTER_HEADER_SIZE + branch_map_size(plain_size);
}

// Whether the filter pays even at worst. That is if each repeat that it makes saves 2 bytes, each
// that it may break costs 3, and each absolute target that does not repeat costs 1 more than a
// distance.
SHARED_INLINE bool branch_filter_must_pay(const branch_votes *total) {
    int32_t single = total->branches - total->gain - total->as_they_are;
    return 2 * total->gain > 3 * total->as_they_are + single;
}
