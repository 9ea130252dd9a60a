// Follows the repeat offsets through 32 matches at a time.
#pragma once

#include "codecs/match/repeats.h"
#include "cuda/warp.cuh"

// The value of the nearest lower lane that is `marked`, or else `earlier`.
DEVICE_INLINE uint32_t from_last_marked(bool marked, uint32_t value, uint32_t earlier) {
    uint32_t below = lanes_where(marked) & lanes_below();
    uint32_t found = from_lane(value, highest_bit(below | 1));
    return below ? found : earlier;
}

// The first `count` lanes have an offset each. Returns the repeat offsets that this lane's match
// meets, and moves `repeats` past them all. Each of the three is what the one above it was before
// the last match that moved it down, so no lane has to wait for another.
DEVICE_INLINE repeat_offsets pass_repeats(repeat_offsets &repeats, uint32_t offset,
                                          uint32_t count) {
    uint32_t first = __shfl_up_sync(ALL_LANES, offset, 1);
    first = lane_id() ? first : repeats.first;
    uint32_t second = from_last_marked(offset != first, first, repeats.second);
    uint32_t third = from_last_marked(offset != first && offset != second, second, repeats.third);
    repeat_offsets before = {first, second, third}, after = repeats_after(before, offset);
    repeats = {from_lane(after.first, count - 1), from_lane(after.second, count - 1),
               from_lane(after.third, count - 1)};
    return before;
}
