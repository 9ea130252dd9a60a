// The rows of fl and pafl in the table of GPU codecs.
#pragma once

#include "cuda/codec.cuh"

uint32_t bitpack_gpu_pieces(size_t block_size);
size_t bitpack_gpu_encode_scratch(RunLimits limits, const encode_params &params);
void bitpack_gpu_encode(Blocks blocks, const encode_params &params, Piece *pieces, void *scratch,
                        cudaStream_t stream);
size_t bitpack_gpu_decode_scratch(RunLimits limits);
void fl_gpu_decode(Blocks blocks, void *scratch, cudaStream_t stream);
void pafl_gpu_decode(Blocks blocks, void *scratch, cudaStream_t stream);
