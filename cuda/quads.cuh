// A quad is four neighbouring numbers that one lane holds. It is loaded or stored in one wide
// access.
#pragma once

#include <type_traits>

#include "cuda/memory.cuh"
#include "util/portable.h"

constexpr uint32_t QUAD = 4;

// The register that holds a value of type T.
template <typename T> using Wide = std::conditional_t<sizeof(T) == 8, uint64_t, uint32_t>;

template <typename T> struct alignas(MIN(QUAD * sizeof(T), 16)) Quad { T of[QUAD]; };

template <typename T> DEVICE_INLINE Quad<T> narrow(Quad<Wide<T>> quad) {
    return {{static_cast<T>(quad.of[0]), static_cast<T>(quad.of[1]), static_cast<T>(quad.of[2]),
             static_cast<T>(quad.of[3])}};
}

template <typename Word> DEVICE_INLINE Word unzigzag(Word value) {
    return value >> 1 ^ (0 - (value & 1));
}

// Turns differences into values, starting from `before`, across each group of `lanes` lanes.
// Returns the group's last value.
template <typename Word> DEVICE_INLINE Word add_up(Quad<Word> &quad, Word before, uint32_t lanes) {
#pragma unroll
    for (uint32_t i = 1; i < QUAD; i++)
        quad.of[i] += quad.of[i - 1];
    Word through_mine = before + running_sum_within(quad.of[QUAD - 1], lanes);
    before = through_mine - quad.of[QUAD - 1];
#pragma unroll
    for (Word &value : quad.of)
        value += before;
    return from_lane(through_mine, lane_id() | (lanes - 1));
}

// Calls `action` with a zero of the unsigned type of that size.
template <typename Action> DEVICE_INLINE void with_type(uint32_t value_size, Action action) {
    if (value_size == 1)
        action(uint8_t{});
    else if (value_size == 2)
        action(uint16_t{});
    else if (value_size == 4)
        action(uint32_t{});
    else
        action(uint64_t{});
}
