// The keywords' hash table: its layout, its hash and its lookups, for both devices.
//
// It is a perfect hash table. A word's hash picks a bucket. Each bucket has a pilot, a number
// chosen when the table was built, which is mixed into the hash to give the only cell that could
// hold the word. So a lookup is one comparison, with no branch to mispredict or to diverge on.
#pragma once

#include "codecs/words/text.h"

enum {
    SHORT_WORD_MAX = 15
};

// A short word is its own key: each of its bytes xor a space, so that none is 0, and then zeros. A
// long keyword has its position in the table's text in `low`, and long_key_mark() in `high`. An
// empty cell is all zeros.
typedef struct __attribute__((aligned(16))) {
    uint64_t low, high;
} word_key;

// Counts are kept in arrays with an entry for each cell.
typedef struct {
    const word_key *keys;   // for each cell
    const uint32_t *pilots; // for each bucket
    const uint8_t *text;
    uint32_t cell_count, bucket_count, text_size;
    uint32_t longest;    // the size of the longest keyword
    uint64_t multiplier; // odd
    bool fold;
} word_table;

// This cannot be taken for a short key, whose last byte is 0.
SHARED_INLINE uint64_t long_key_mark(uint32_t size) {
    return (uint64_t)size << 56;
}

// The key of sixteen bytes, of which `mask` covers the word's.
SHARED_INLINE word_key short_key(word_key bytes, word_key mask, bool fold) {
    word_key key = {((bytes.low | case_bits(fold)) ^ EVERY_BYTE(' ')) & mask.low,
                    ((bytes.high | case_bits(fold)) ^ EVERY_BYTE(' ')) & mask.high};
    return key;
}

SHARED_INLINE uint64_t hash_step(const word_table *table, uint64_t hash, uint64_t bytes) {
    return ((hash ^ hash >> 32) + bytes) * table->multiplier;
}

SHARED_INLINE uint64_t hash_short(const word_table *table, word_key key) {
    return hash_step(table, hash_step(table, 0, key.low), key.high);
}

// Each eight bytes get two steps. After only one, the next eight could cancel out their last byte.
SHARED_INLINE uint64_t hash_long(const word_table *table, const uint8_t *word, uint32_t size) {
    uint64_t hash = hash_step(table, 0, size);
    for (uint32_t at = 0; at < size; at += 8) {
        uint64_t bytes = load64(word + MIN(at, size - 8)) | case_bits(table->fold);
        hash = hash_step(table, hash_step(table, hash, bytes), 0);
    }
    return hash;
}

SHARED_INLINE uint32_t scale_hash(uint64_t hash, uint32_t range) {
    return (uint32_t)((hash >> 32) * range >> 32);
}

SHARED_INLINE uint32_t bucket_of(const word_table *table, uint64_t hash) {
    return scale_hash(hash, table->bucket_count);
}

SHARED_INLINE uint32_t steered_cell(const word_table *table, uint64_t hash, uint32_t pilot) {
    return scale_hash((hash ^ pilot) * table->multiplier, table->cell_count);
}

SHARED_INLINE uint32_t cell_of(const word_table *table, uint64_t hash) {
    return steered_cell(table, hash, table->pilots[bucket_of(table, hash)]);
}

typedef struct {
    uint32_t cell; // in range even if the word was not found
    bool found;
} word_match;

SHARED_INLINE word_match find_short(const word_table *table, word_key key) {
    uint32_t cell = cell_of(table, hash_short(table, key));
    word_key held = table->keys[cell];
    word_match match = {cell, ((held.low ^ key.low) | (held.high ^ key.high)) == 0};
    return match;
}

// Looks up a word of more than SHORT_WORD_MAX letters. A byte that is no letter must follow it.
SHARED_INLINE word_match find_long(const word_table *table, const uint8_t *word) {
    uint32_t size = SHORT_WORD_MAX + 1;
    while (size <= table->longest && is_letter(word[size], table->fold))
        size++;
    word_match match = {0, false};
    if (size > table->longest)
        return match;
    match.cell = cell_of(table, hash_long(table, word, size));
    word_key held = table->keys[match.cell];
    match.found = held.high == long_key_mark(size);
    for (uint32_t i = 0; match.found && i < size; i++)
        match.found = (uint8_t)(word[i] | case_bits(table->fold)) == table->text[held.low + i];
    return match;
}

// The key of a short word. It reads nothing past the word.
static inline word_key short_key_of(const uint8_t *word, size_t size, bool fold) {
    word_key bytes = {0, 0}, mask = {0, 0};
    memcpy(&bytes, word, size);
    memset(&mask, 0xFF, size);
    return short_key(bytes, mask, fold);
}
