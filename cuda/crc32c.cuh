// CRC-32C of the plain bytes of blocks, on the device.
#pragma once

#include "cuda/codec.cuh"

// Sets each block's `crc`, or with `verify` compares it and sets `result`. Needs `partial_crc` 0.
void checksum_blocks(Blocks blocks, bool verify, cudaStream_t stream);
