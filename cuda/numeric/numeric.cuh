// The numeric codec's row in the table of GPU codecs.
#pragma once

#include "cuda/codec.cuh"

uint32_t numeric_gpu_pieces(size_t block_size);
size_t numeric_gpu_encode_scratch(LaunchLimits limits, const encode_params &params);
GpuEncoder numeric_gpu_encode;
size_t numeric_gpu_decode_scratch(LaunchLimits limits);
GpuDecoder numeric_gpu_decode;
