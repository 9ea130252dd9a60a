// Encodes a block on the CPU, by the method that wins its contest.
#pragma once

#include "codecs/choose/contest.h"

// Encodes as a codec does, but holds a contest if choice_is_wanted(). Sets `*used` to the codec
// that will decode the block.
size_t choosing_encode(const uint8_t *plain, size_t plain_size, uint8_t *packed,
                       const encode_params *params, void *scratch, codec_id *used);
size_t choosing_encode_scratch(size_t plain_size, const encode_params *params);

// The same a step at a time, for those who watch the contest. It must not move once it has started.
typedef struct {
    contest state;
    const uint8_t *plain;
    uint8_t *packed; // the best payload so far
    uint8_t *rival;  // a later one; with `saves_memory` this is `packed` too
    uint8_t *filtered;
    void *scratch; // for one step
    uint8_t map[BRANCH_MAP_MAX];
    // What made the best payload, and whether a later one has overwritten it.
    filter best_filter;
    encode_params best_params;
    bool best_is_lost;
} chooser;

void chooser_start(chooser *self, const uint8_t *plain, size_t plain_size, uint8_t *packed,
                   const encode_params *params, void *scratch);
// Takes any step but STEP_DONE. Returns false if a codec runs out of memory.
bool chooser_take_step(chooser *self);
