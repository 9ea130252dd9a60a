// What the GPU's encoder and decoder of fl and pafl share.
//
// A warp goes through a vector in 8 passes, in each of which a lane has a quad: 4 neighbouring
// values. So a pass is one wide, coalesced access, and a lane's residuals lie in neighbouring
// words.
#pragma once

#include "codecs/bitpack/format.h"
#include "cuda/codec.cuh"
#include "cuda/quads.cuh"
#include "util/bits.h"

namespace bitpack {

constexpr uint32_t PASS_VALUES = QUAD * WARP;
constexpr uint32_t PASSES = BITPACK_VECTOR / PASS_VALUES;

DEVICE_INLINE uint32_t quad_start(uint32_t pass) {
    return pass * PASS_VALUES + lane_id() * QUAD;
}

// The instruction gives the highest bit, or -1. The compiler finds no such short way from __clz().
DEVICE_INLINE uint32_t bit_length(uint32_t value) {
    uint32_t highest;
    asm("bfind.u32 %0, %1;" : "=r"(highest) : "r"(value));
    return highest + 1;
}

DEVICE_INLINE uint32_t bit_length(uint64_t value) {
    uint32_t highest;
    asm("bfind.u64 %0, %1;" : "=r"(highest) : "l"(value));
    return highest + 1;
}

template <typename Word> DEVICE_INLINE Word low_mask(uint32_t count) {
    return count >= 8 * sizeof(Word) ? ~Word{0} : (Word{1} << count) - 1;
}

// Loads a descriptor's origin or base, which may be unaligned.
template <typename T> DEVICE_INLINE T load_value(const uint8_t *from) {
    T value;
    memcpy(&value, from, sizeof value);
    return value;
}

struct BlockType {
    uint32_t value_size;
    uint32_t step_zeros; // the step is an odd number shifted up by this many bits
    uint64_t step, odd_inverse;
};

// Finds each block's value size and step from a sample, as codecs/bitpack/choice.h defines them. A
// block of another codec gets the value size 0.
void sample_blocks(Blocks blocks, const encode_params &params, BlockType *types,
                   cudaStream_t stream);

} // namespace bitpack
