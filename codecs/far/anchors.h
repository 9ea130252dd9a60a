// An anchor is a position that is chosen by the 64 bytes that end there. So a repeat has the same
// anchors as its source, at any distance.
#pragma once

#include <stddef.h>
#include <stdint.h>

#define FAR_SPACING_LOG 6 // one position in 64 is an anchor

typedef struct {
    uint64_t hash;     // of the 64 bytes
    uint64_t distance; // to the latest anchor with that hash, or 0
    uint32_t at;       // in its block
} far_anchor;

static inline size_t far_anchor_limit(size_t plain_size) {
    return plain_size / 48 + 64;
}

// Returns their number. Their distances are 0.
uint32_t far_find_anchors(const uint8_t *plain, uint32_t size, far_anchor *anchors);
