// Lists of blocks as other tools' formats have them.
#pragma once

#include "test/unit/engine.h"
#include "test/unit/samples.h"

typedef struct {
    test_block *items;
    size_t count;
} block_list;

// Of each kind of sample: blocks of `full_size`, which share a batch, and sizes from 1 up to that.
block_list foreign_blocks(uint64_t seed, size_t full_size);

// Encodes, and checks that the same call gives the same bytes after other work.
const test_block *foreign_encode(const engine *on, task what, block_list plain);
