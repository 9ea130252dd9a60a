// snappy's row in the table of GPU codecs.
#pragma once

#include "cuda/codec.cuh"

uint32_t snappy_gpu_pieces(size_t block_size);
size_t snappy_gpu_encode_scratch(LaunchLimits limits, const encode_params &params);
GpuEncoder snappy_gpu_encode;
GpuDecoder snappy_gpu_decode;
