// How a warp holds a vector: in each of 8 steps, each lane has 4 neighbouring values. So a step is
// one wide, coalesced access to the plain bytes, and a lane's values lie in neighbouring words.
#pragma once

#include "codecs/bitpack/format.h"
#include "cuda/codec.cuh"
#include "cuda/quads.cuh"
#include "util/bits.h"

namespace bitpack {

constexpr uint32_t STEP_VALUES = QUAD * WARP;
constexpr uint32_t STEPS = BITPACK_VECTOR / STEP_VALUES;

DEVICE_INLINE uint32_t quad_start(uint32_t step) {
    return step * STEP_VALUES + lane_id() * QUAD;
}

DEVICE_INLINE uint32_t bit_length(uint32_t value) {
    return 32 - leading_zeros(value);
}

DEVICE_INLINE uint32_t bit_length(uint64_t value) {
    return bit_length64(value);
}

template <typename Word> DEVICE_INLINE Word low_mask(uint32_t count) {
    return count >= 8 * sizeof(Word) ? ~Word{0} : (Word{1} << count) - 1;
}

// A descriptor's origin or base. It is aligned only to 2 bytes, or for bytes not at all.
template <typename T> DEVICE_INLINE T load_value(const uint8_t *from) {
    T value;
    memcpy(&value, from, sizeof value);
    return value;
}

} // namespace bitpack
