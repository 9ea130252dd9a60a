// Places the pieces of a payload.
#pragma once

#include "cuda/codec.cuh"
#include "cuda/warp.cuh"

// Sets each piece's `at`, and returns the payload's size. One warp is enough for hundreds of
// pieces.
DEVICE_INLINE uint32_t warp_place_pieces(Piece *pieces, uint32_t count) {
    WarpCursor payload = {0};
    for (uint32_t first = 0; first < count; first += WARP) {
        uint32_t index = first + lane_id();
        uint32_t at = payload.take(index < count ? pieces[index].size : 0);
        if (index < count)
            pieces[index].at = at;
    }
    return payload.position;
}
