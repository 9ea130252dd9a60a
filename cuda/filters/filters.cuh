// The row of filtered blocks in the table of GPU codecs. Its encoder makes the whole choice of
// codecs/filters/choice.h, and sets each block's codec.
#pragma once

#include "cuda/codec.cuh"

uint32_t filters_gpu_pieces(size_t block_size);
size_t filters_gpu_encode_scratch(RunLimits limits, const encode_params &params);
void filters_gpu_encode(Blocks blocks, const encode_params &params, Piece *pieces, void *scratch,
                        cudaStream_t stream);
size_t filters_gpu_decode_scratch(RunLimits limits);
void filters_gpu_decode(Blocks blocks, void *scratch, cudaStream_t stream);
