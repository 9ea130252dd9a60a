// lzss's row in the table of GPU codecs.
#pragma once

#include "cuda/codec.cuh"

uint32_t lzss_gpu_pieces(size_t block_size);
size_t lzss_gpu_encode_scratch(RunLimits limits, const encode_params &params);
void lzss_gpu_encode(Blocks blocks, const encode_params &params, Piece *pieces, void *scratch,
                     cudaStream_t stream);
size_t lzss_gpu_decode_scratch(RunLimits limits);
void lzss_gpu_decode(Blocks blocks, void *scratch, cudaStream_t stream);
