// Finds each block's value size and step from a sample, as codecs/bitpack/choice.h defines.
#pragma once

#include "cuda/codec.cuh"

namespace bitpack {

struct BlockType {
    uint32_t value_size;
    uint32_t step_zeros; // the step is an odd number shifted up by so many bits
    uint64_t step, odd_inverse;
};

// A block of another codec gets the value size 0.
void sample_blocks(Blocks blocks, const encode_params &params, BlockType *types,
                   cudaStream_t stream);

} // namespace bitpack
