// The CRC of the plain bytes of blocks, on the device.
#pragma once

#include "cuda/codec.cuh"

// Sets each block's `crc`, or with `verify` compares it and sets `result`. Needs `partial_crc` 0.
void crc32c_blocks(Blocks blocks, bool verify, cudaStream_t stream);

// Sets each block's `crc` as gzip wants it.
void crc32_blocks(Blocks blocks, cudaStream_t stream);
