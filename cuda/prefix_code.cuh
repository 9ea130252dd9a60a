// The part of building a Huffman code that a warp can share.
#pragma once

#include "codecs/prefix_code.h"
#include "cuda/warp.cuh"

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
