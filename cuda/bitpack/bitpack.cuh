// The rows of fl and pafl in the table of GPU codecs.
#pragma once

#include "cuda/codec.cuh"

uint32_t bitpack_gpu_pieces(size_t block_size);
size_t bitpack_gpu_encode_scratch(LaunchLimits limits, const encode_params &params);
GpuEncoder bitpack_gpu_encode;
size_t bitpack_gpu_decode_scratch(LaunchLimits limits);
GpuDecoder fl_gpu_decode;
GpuDecoder pafl_gpu_decode;
