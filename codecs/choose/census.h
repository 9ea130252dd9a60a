// A census reads all of a block, to show what a sample cannot: how much of it repeats, at any
// distance, and how well Huffman codes would do in each part. Both devices run this code.
//
// It counts the distinct substrings of one length. Only the anchors are counted, which are those
// whose hash starts with enough zero bits. That depends on the bytes and not on their position, so
// every copy of an anchor is an anchor too. No result depends on the order of the work.
#pragma once

#include "codecs/entropy/price.h"

enum {
    CENSUS_LENGTH_MAX = 64,
    CENSUS_ANCHOR_BITS = 14, // a block has about 2^14 to 2^15 anchors
    CENSUS_HASH_BITS = 20,   // the table has a bit for each hash
    CENSUS_TABLE_WORDS = (1 << CENSUS_HASH_BITS) / 32,
    CENSUS_TILE = 32 << 10, // has an entropy of its own; it is shorter than a section of literals
};

typedef struct {
    uint32_t anchors;
    uint32_t bits_set;     // in the table
    uint32_t entropy_size; // the order-0 entropies of the tiles, in bytes
} census;

// The state holds a substring, with each byte `shift` bits above the next. Older bytes drop out at
// its top, so the shift sets the length: 64 / shift bytes, rounded up.
SHARED_INLINE uint64_t census_roll(uint64_t state, uint8_t byte, uint32_t shift) {
    return (state << shift) + byte;
}

// One substring in 2^rarity is an anchor. A small block has no more than 2^CENSUS_ANCHOR_BITS.
SHARED_INLINE uint32_t census_rarity(uint32_t size) {
    return MAX(floor_log2(size), CENSUS_ANCHOR_BITS + 4U) - CENSUS_ANCHOR_BITS;
}

// The constant keeps a run of zeros from being an anchor, which would be slow.
SHARED_INLINE uint64_t census_hash(uint64_t state) {
    return state * UINT64_C(0x9E3779B97F4A7C15) + UINT64_C(0xC2B2AE3D27D4EB4F);
}

SHARED_INLINE bool census_is_anchor(uint64_t hash, uint32_t rarity) {
    return hash <= UINT64_MAX >> rarity;
}

// An anchor's bit in the table.
SHARED_INLINE uint32_t census_bit(uint64_t hash) {
    return (uint32_t)((hash ^ hash >> 32) * UINT64_C(0x9E3779B97F4A7C15) >>
                      (64 - CENSUS_HASH_BITS));
}

// The price of all the copies of one byte value in a tile.
SHARED_INLINE uint32_t census_price(uint32_t count, uint32_t tile_size) {
    return count > 0 ? count * (price_log2(tile_size) - price_log2(count)) : 0;
}

// A few distinct anchors share a bit by chance.
SHARED_INLINE uint32_t census_distinct_anchors(const census *counted) {
    uint64_t bits = counted->bits_set;
    return MIN((uint32_t)(bits + (bits * bits >> (CENSUS_HASH_BITS + 1))), counted->anchors);
}

// How many of a block's positions have a substring that came before, give or take 1% of the block.
SHARED_INLINE uint32_t census_repeated_size(const census *counted, uint32_t size) {
    uint64_t new_size = (uint64_t)census_distinct_anchors(counted) << census_rarity(size);
    return size - (uint32_t)MIN(new_size, (uint64_t)size);
}

// The same by the share of the anchors that came before. Runs and other repeats of only a few
// substrings seldom have an anchor, so this tells how much the rest of the block repeats.
SHARED_INLINE uint32_t census_varied_repeats(const census *counted, uint32_t size) {
    uint64_t copies = counted->anchors - census_distinct_anchors(counted);
    return counted->anchors > 0 ? (uint32_t)(copies * size / counted->anchors) : 0;
}

// The census on the CPU. The scratch is CENSUS_TABLE_WORDS words.
census take_census(const uint8_t *bytes, uint32_t size, uint32_t shift, void *scratch);
