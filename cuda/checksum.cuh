// The CRC of the plain bytes of blocks, on the device.
#pragma once

#include "cuda/codec.cuh"

// Both functions need each block's `partial_crc` to be 0.
void set_checksums(Blocks blocks, checksum_kind kind, cudaStream_t stream);

// Sets `result` where `crc` is wrong. Every codec that the GPU decodes has CHECKSUM_CRC32C.
void verify_checksums(Blocks blocks, cudaStream_t stream);
