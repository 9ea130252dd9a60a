// Chooses each block's filter: steps 1 to 3 of codecs/filters/choice.h, and the plan of step 4.
#pragma once

#include "codecs/filters/choice.h"
#include "cuda/codec.cuh"

namespace filters {

// No codec takes a block that is marked with this.
constexpr codec_id NO_CODEC = CODEC_FILTERED;

// A block that is not to be filtered gets no columns, and only its codec.
size_t choose_scratch(RunLimits limits, const encode_params &params);
void choose(Blocks blocks, const encode_params &params, filter *chosen, void *scratch,
            cudaStream_t stream);

} // namespace filters
