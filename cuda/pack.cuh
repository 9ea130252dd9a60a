// Joins pieces into payloads and payloads into batches, so that only packed bytes cross the bus.
#pragma once

#include "cuda/codec.cuh"

// Sets each block's packed size and place. A block that did not shrink is stored, if it may be.
void pack_blocks(Blocks blocks, Piece *pieces, uint32_t pieces_per_block, block_layout layout,
                 cudaStream_t stream);

// The decoder of stored blocks.
void unpack_stored(Blocks blocks, void *scratch, cudaStream_t stream);
