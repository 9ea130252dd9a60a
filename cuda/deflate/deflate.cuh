// DEFLATE's row in the table of GPU codecs. Only the CPU decodes it.
#pragma once

#include "cuda/codec.cuh"

// A block has under 64 KiB, so that it can be stored as one.
uint32_t deflate_gpu_pieces(size_t block_size);
size_t deflate_gpu_encode_scratch(RunLimits limits, const encode_params &params);
void deflate_gpu_encode(Blocks blocks, const encode_params &params, Piece *pieces, void *scratch,
                        cudaStream_t stream);
