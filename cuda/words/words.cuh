// The kernels that count keywords in blocks whose plain bytes are on the device.
#pragma once

#include "codecs/words/count.h"
#include "cuda/codec.cuh"

struct BlockWords {
    uint32_t batch;      // set by the host: whose counts the block adds to
    uint32_t last_space; // or 0 if there is none
    word_edges edges;
};

// Fills in the rest of each block's `words`.
void find_word_edges(Blocks blocks, BlockWords *words, bool fold, cudaStream_t stream);

// After that: adds the tokens that have white space on both sides to `counts`, which has
// `cell_count` entries for each batch. The table's arrays are on the device.
void count_inner_words(Blocks blocks, const BlockWords *words, const word_table &table,
                       uint32_t *counts, cudaStream_t stream);
