// Builds canonical Huffman codes of at most `limit` bits, on either device.
#pragma once

#include "util/bits.h"

enum {
    PREFIX_MAX_LENGTH = 15,
    PREFIX_SYMBOL_BITS = 9,
};

// Room for a number for each length. The caller provides it, so that a kernel can keep it in shared
// memory. A local array may be put into registers, where each indexed access takes a dozen steps.
typedef struct {
    uint32_t of_length[PREFIX_MAX_LENGTH + 2];
} prefix_tally;

// Keys sort symbols by their frequency.
SHARED_INLINE uint32_t prefix_key(uint32_t frequency, uint32_t symbol) {
    return frequency << PREFIX_SYMBOL_BITS | symbol;
}

SHARED_INLINE uint32_t prefix_symbol(uint32_t key) {
    return low_bits(key, PREFIX_SYMBOL_BITS);
}

// Counts the leaves at each depth of a Huffman tree, the too deep ones at the limit. `weights`
// ascend; the tree is built in their place, as Moffat and Katajainen showed.
SHARED_INLINE void prefix_count_depths(uint32_t *weights, uint32_t used, uint32_t limit,
                                       uint32_t *at_depth) {
    uint32_t leaf = 0, node = 0;
    for (uint32_t next = 0; next + 1 < used; next++) {
        uint32_t sum = 0;
        for (int child = 0; child < 2; child++) {
            if (leaf < used && (node == next || weights[leaf] <= weights[node])) {
                sum += weights[leaf++];
            } else {
                sum += weights[node];
                weights[node++] = next; // now its parent
            }
        }
        weights[next] = sum;
    }
    weights[used - 2] = 0;
    at_depth[1] = 2;
    for (uint32_t i = used - 2; i-- > 0;) {
        uint32_t depth = weights[i] = weights[weights[i]] + 1;
        at_depth[MIN(depth, limit)]--;
        at_depth[MIN(depth + 1, limit)] += 2;
    }
}

// Leaves that were moved up to the limit overfill the tree. This makes room for them, by moving the
// deepest of the other leaves down.
SHARED_INLINE void prefix_limit_depths(uint32_t limit, uint32_t *at_depth) {
    uint32_t filled = 0;
    for (uint32_t depth = 1; depth <= limit; depth++)
        filled += at_depth[depth] << (limit - depth);
    for (; filled > 1U << limit; filled--) {
        uint32_t depth = limit - 1;
        while (at_depth[depth] == 0)
            depth--;
        at_depth[depth]--;
        at_depth[depth + 1] += 2;
        at_depth[limit]--;
    }
}

// `keys` are those of the used symbols, at least two, in ascending order; `spare` has room for as
// many. Sets those symbols' lengths, and returns the bits that all their codes will take.
SHARED_INLINE uint32_t prefix_choose_lengths(const uint32_t *keys, uint32_t used, uint32_t limit,
                                             uint32_t *spare, prefix_tally *tally,
                                             uint8_t *lengths) {
    memset(tally, 0, sizeof *tally);
    uint32_t *at_depth = tally->of_length;
    for (uint32_t i = 0; i < used; i++)
        spare[i] = keys[i] >> PREFIX_SYMBOL_BITS;
    prefix_count_depths(spare, used, limit, at_depth);
    prefix_limit_depths(limit, at_depth);
    uint32_t bits = 0;
    for (uint32_t length = limit; length > 0; length--) {
        for (uint32_t i = 0; i < at_depth[length]; i++, keys++) {
            lengths[prefix_symbol(*keys)] = (uint8_t)length;
            bits += (*keys >> PREFIX_SYMBOL_BITS) * length;
        }
    }
    return bits;
}

SHARED_INLINE uint32_t prefix_reverse(uint32_t code, uint32_t length) {
#ifdef __CUDA_ARCH__
    return __brev(code) >> (32 - length);
#else
    code = (code & 0x5555) << 1 | (code >> 1 & 0x5555);
    code = (code & 0x3333) << 2 | (code >> 2 & 0x3333);
    code = (code & 0x0F0F) << 4 | (code >> 4 & 0x0F0F);
    return ((code & 0xFF) << 8 | code >> 8) >> (16 - length);
#endif
}

// The canonical code of each used symbol, with its first bit lowest.
SHARED_INLINE void prefix_assign_codes(const uint8_t *lengths, uint32_t symbols, uint32_t limit,
                                       prefix_tally *tally, uint16_t *codes) {
    memset(tally, 0, sizeof *tally);
    uint32_t *next = tally->of_length;
    for (uint32_t symbol = 0; symbol < symbols; symbol++)
        if (lengths[symbol])
            next[lengths[symbol] + 1]++;
    for (uint32_t length = 2; length <= limit; length++)
        next[length] = 2 * (next[length] + next[length - 1]);
    for (uint32_t symbol = 0; symbol < symbols; symbol++)
        if (lengths[symbol])
            codes[symbol] = (uint16_t)prefix_reverse(next[lengths[symbol]]++, lengths[symbol]);
}
