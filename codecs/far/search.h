// Turns a block's anchors into the copies that are worth making.
//
// An address counts bytes from the start of the reference, which the content follows.
#pragma once

#include "codecs/codec.h"
#include "codecs/far/copies.h"
#include "codecs/far/index.h"

// The bytes at the addresses from `start` up to `end`.
typedef struct {
    const uint8_t *bytes;
    uint64_t start, end;
} far_view;

// Gives the bytes before a block.
typedef struct far_history far_history;
struct far_history {
    // Shows the byte at `address` and some around it, until the next call. About `wanted` bytes
    // from there on are likely to be needed. `bytes` is NULL if it cannot.
    far_view (*show)(far_history *self, uint64_t address, size_t wanted);
};

typedef struct {
    const uint8_t *plain;
    far_place place;
    const far_anchor *anchors; // with their distances in the window
    uint32_t anchor_count;
    const far_index *reference;
    far_history *history;
    const encode_params *params; // of the codec that gets the rest
} far_block;

// A block that is shorter has no copies from itself.
#define FAR_DISTANCE_MIN (32U << 10)

// `copies` has room for far_copy_limit(). Returns false if memory runs out. The result does not
// depend on how the history is cut into views.
bool far_find_copies(const far_block *block, far_copy *copies, uint32_t *count);

// Compares the copies with their sources once more. Returns STATUS_NOT_VERIFIED if one differs.
status far_check_copies(const far_block *block, const far_copy *copies, uint32_t count);
