// Distant candidates, which let the hash table's search see long repeats anywhere in a block. Both
// devices find the same ones.
//
// The hash table forgets a position after some tens of kilobytes. A second table keeps only
// anchors, and forgets none. The block is cut into intervals of DISTANT_INTERVAL positions, and an
// interval's anchor is the position with the least distant_rank(). That depends mostly on the
// bytes, so a long repeat shares many anchors with its source.
//
// An anchor's source is the block's first anchor with the same distant_index(). If the source is
// earlier and has the same DISTANT_LENGTH bytes, it replaces the anchor's candidate from the hash
// table. The parse finds the rest of the repeat by extending that match.
#pragma once

#include "codecs/match/search.h"

enum {
    DISTANT_INTERVAL = 64,
    DISTANT_LENGTH = 16,
    DISTANT_SMALL_BLOCK = 64 << 10, // up to this size the hash table is enough
};

// Only whole intervals count, in which every position is followed by DISTANT_LENGTH bytes.
SHARED_INLINE uint32_t distant_interval_count(uint32_t plain_size) {
    return plain_size > DISTANT_SMALL_BLOCK ? (plain_size - DISTANT_LENGTH) / DISTANT_INTERVAL : 0;
}

// The table has at least as many entries as there are anchors. Twice as many would gain 0.1%.
SHARED_INLINE uint32_t distant_table_bits(uint32_t intervals) {
    return floor_log2(intervals - 1) + 1;
}

// Takes the four bytes at a position, and its place in its interval. The rank modulo
// DISTANT_INTERVAL is that place. The complement keeps zeros, which say little, from ranking first.
SHARED_INLINE uint32_t distant_rank(uint32_t bytes, uint32_t place) {
    return (~bytes * 0x9E3779B1U & ~(DISTANT_INTERVAL - 1U)) | place;
}

// A key is a hash of an anchor's DISTANT_LENGTH bytes, above its place in its interval.
SHARED_INLINE uint32_t distant_key(uint64_t low, uint64_t high, uint32_t place) {
    uint64_t hash = (low * 0x9E3779B185EBCA87U + high) * 0xC2B2AE3D27D4EB4FU;
    return ((uint32_t)(hash >> 32) & ~(DISTANT_INTERVAL - 1U)) | place;
}

SHARED_INLINE uint32_t distant_index(uint32_t key, uint32_t table_bits) {
    return key >> (32 - table_bits);
}

// As in search_entry(), a position stands above a tag. So the least entry is the earliest.
SHARED_INLINE uint32_t distant_entry(uint32_t key, uint32_t interval) {
    uint32_t position = interval * DISTANT_INTERVAL + key % DISTANT_INTERVAL;
    return position << 8 | (key / DISTANT_INTERVAL & 0xFF);
}

// Whether it is worth comparing the bytes of an anchor with those of the table's entry.
SHARED_INLINE bool distant_may_match(uint32_t own, uint32_t earliest) {
    return earliest < own && (own - earliest) % 256 == 0;
}
