// The test for incompressible blocks on the GPU.
#pragma once

#include "cuda/codec.cuh"

size_t incompressible_gpu_scratch(size_t block_count, size_t block_size);

// Changes each incompressible block of this codec to CODEC_STORED. The plain bytes need only be
// aligned to 4.
void incompressible_gpu_mark(Blocks blocks, codec_id codec, void *scratch, cudaStream_t stream);
