// zstd's row in the table of GPU codecs. Only the CPU decodes it.
#pragma once

#include "cuda/codec.cuh"

uint32_t zstd_gpu_pieces(size_t block_size);
size_t zstd_gpu_encode_scratch(LaunchLimits limits, const encode_params &params);
void zstd_gpu_encode(Blocks blocks, const encode_params &params, Piece *pieces, void *scratch,
                     cudaStream_t stream);
