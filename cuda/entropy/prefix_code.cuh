// The steps in building a Huffman code that many threads can share.
#pragma once

#include "codecs/entropy/prefix_code.h"
#include "cuda/warp.cuh"

// Visits the vector's bytes from `from` up to `to`.
template <typename Visit>
DEVICE_INLINE void for_each_byte(uint4 vector, uint32_t from, uint32_t to, Visit visit) {
    uint32_t words[] = {vector.x, vector.y, vector.z, vector.w};
#pragma unroll
    for (uint32_t i = 0; i < 16; i++)
        if (i >= from && i < to)
            visit(words[i / 4] >> i % 4 * 8 & 0xFF, i);
}

// Adds to the frequency of each byte value. `threads` threads share the work.
DEVICE_INLINE void count_bytes(const uint4 *bytes, uint32_t count, uint32_t *frequencies,
                               uint32_t thread, uint32_t threads) {
#pragma unroll 2
    for (uint32_t at = 16 * thread; at < count; at += 16 * threads)
        for_each_byte(bytes[at / 16], 0, count - at,
                      [&](uint32_t value, uint32_t) { atomicAdd(&frequencies[value], 1); });
}

// Leaves the keys of the used symbols in `sorted`, and returns how many there are. With so few,
// counting the smaller ones beats a real sort.
DEVICE_INLINE uint32_t sort_used_symbols(const uint32_t *frequencies, uint32_t symbols,
                                         uint32_t *spare, uint32_t *sorted) {
    WarpCursor used = {0};
    for (uint32_t first = 0; first < symbols; first += WARP) {
        uint32_t symbol = first + lane_id(), frequency = symbol < symbols ? frequencies[symbol] : 0;
        uint32_t at = used.take_one_if(frequency > 0);
        if (frequency > 0)
            spare[at] = prefix_key(frequency, symbol);
    }
    __syncwarp();
    for (uint32_t i = lane_id(); i < used.position; i += WARP) {
        uint32_t key = spare[i], smaller = 0;
        for (uint32_t j = 0; j < used.position; j++)
            smaller += spare[j] < key;
        sorted[smaller] = key;
    }
    __syncwarp();
    return used.position;
}
