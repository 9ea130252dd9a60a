// Makes and encodes lists of blocks of at most 64 KiB.
#include "test/unit/foreign_blocks.h"

// They lie around the limits of lengths, preambles, warps and windows.
static const size_t odd_sizes[] = {1,  2,  3,   4,   5,   8,   17,  31,   32,    33,    60,   61,
                                   64, 65, 127, 128, 257, 258, 259, 4097, 16383, 16384, 32769};

enum {
    FULL_BLOCKS = 2,
    RANDOM_SIZES = 4,
    BLOCKS_OF_A_KIND = FULL_BLOCKS + 1 + RANDOM_SIZES + COUNT_OF(odd_sizes),
};

static size_t size_at(size_t index, prng *random, size_t full_size) {
    if (index <= FULL_BLOCKS)
        return full_size - (index == FULL_BLOCKS);
    index -= FULL_BLOCKS + 1;
    return index < COUNT_OF(odd_sizes) ? odd_sizes[index] : prng_skewed(random, full_size);
}

block_list foreign_blocks(uint64_t seed, size_t full_size) {
    prng random = {seed};
    block_list list = {test_alloc(sizeof(test_block) * SAMPLE_KINDS * BLOCKS_OF_A_KIND), 0};
    for (size_t i = 0; i < BLOCKS_OF_A_KIND; i++) {
        for (sample_kind kind = 0; kind < SAMPLE_KINDS; kind++) {
            size_t size = size_at(i, &random, full_size);
            list.items[list.count++] = (test_block){.label = sample_name(kind),
                                                    .plain = sample_make(kind, &random, size),
                                                    .plain_size = size};
        }
    }
    return list;
}

const test_block *foreign_encode(const engine *on, task what, block_list plain) {
    const test_block *coded = engine_encode_task(on, what, plain.items, plain.count);
    // Without the first block, the others meet other neighbours and other stale bytes.
    const test_block *again = engine_encode_task(on, what, plain.items + 1, plain.count - 1);
    for (size_t i = 1; i < plain.count; i++) {
        test_context("%zu bytes of %s, encoded twice on the %s", coded[i].plain_size,
                     coded[i].label, on->name);
        CHECK_EQUAL(again[i - 1].packed_size, coded[i].packed_size);
        CHECK_BYTES(again[i - 1].packed, coded[i].packed, coded[i].packed_size);
    }
    return coded;
}
