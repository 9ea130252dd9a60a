// Chooses each block's filter: steps 1 to 3 of codecs/filters/choice.h, but for the raw planes.
#pragma once

#include "codecs/filters/choice.h"
#include "cuda/codec.cuh"

namespace filters {

// A block that is not to be filtered gets no columns, and only its codec.
size_t choose_scratch(RunLimits limits);
void choose(Blocks blocks, const encode_params &params, filter *chosen, void *scratch,
            cudaStream_t stream);

} // namespace filters
