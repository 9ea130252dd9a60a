// Holds the contest of each block of a launch (codecs/choose/contest.h), and takes its steps on the
// GPU.
#pragma once

#include "codecs/choose/contest.h"
#include "cuda/codec.cuh"

// These stand in for a codec's functions if choice_is_wanted().
uint32_t choosing_gpu_pieces(size_t block_size);
size_t choosing_gpu_scratch(LaunchLimits limits, const encode_params &params);
// Unlike a GpuEncoder, it calls wait_for_stream(). It reads `on_host`, and sets each block's codec.
cudaError_t choosing_gpu_encode(Blocks blocks, const encode_params &params, Piece *pieces,
                                void *scratch, cudaStream_t stream, cudaEvent_t event);
