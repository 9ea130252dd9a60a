// What the headers of a frame with far repeats say.
#pragma once

#include "codecs/batch.h"

// A size of 0 stands for no reference.
typedef struct {
    uint64_t size, checksum;
} reference_id;

// Every linked block of a frame states the same terms, so that a reader can go on after damage.
typedef struct {
    uint64_t window;
    reference_id reference;
    uint32_t first_crc; // of the frame's first block, which tells frames apart
} link_terms;

enum {
    INNER_BLOCKS_MAX = 512,
};

typedef struct {
    status damage; // if set, the rest means nothing, but the block can still be passed over
    link_terms terms;
    far_place place;
    far_link link;
    // The blocks of the residue. Their payloads are joined, and the list follows them.
    uint32_t block_count;
    block blocks[INNER_BLOCKS_MAX];
} link_header;

static inline bool link_terms_equal(const link_terms *a, const link_terms *b) {
    return a->window == b->window && a->reference.size == b->reference.size &&
           a->reference.checksum == b->reference.checksum && a->first_crc == b->first_crc;
}
