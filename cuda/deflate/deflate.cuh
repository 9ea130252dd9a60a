// DEFLATE's rows in the table of GPU codecs. Only the CPU decodes it.
#pragma once

#include "cuda/codec.cuh"

// Without history in the task, each block is a whole stream, and has under 64 KiB. With history,
// the blocks continue one stream, and each ends on a whole byte.
uint32_t deflate_gpu_pieces(size_t block_size);
uint32_t deflate_stream_gpu_pieces(size_t block_size);
size_t deflate_gpu_encode_scratch(LaunchLimits limits, const encode_params &params);
void deflate_gpu_encode(Blocks blocks, const encode_params &params, Piece *pieces, void *scratch,
                        cudaStream_t stream);
