// lzans's row in the table of GPU codecs.
#pragma once

#include "cuda/codec.cuh"

uint32_t lzans_gpu_pieces(size_t block_size);
size_t lzans_gpu_encode_scratch(LaunchLimits limits, const encode_params &params);
GpuEncoder lzans_gpu_encode;
size_t lzans_gpu_decode_scratch(LaunchLimits limits);
uint32_t lzans_gpu_decode_room(const Payload &payload);
GpuDecoder lzans_gpu_decode;
