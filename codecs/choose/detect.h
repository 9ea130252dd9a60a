// The detector on the CPU: it describes a block, and proposes where to cut it.
#pragma once

#include "codecs/choose/cuts.h"

typedef struct {
    description whole;
    uint32_t stretch_count; // 1 if the block is not to be cut, and then it has no stretches
    stretch stretches[STRETCHES_MAX];
} detection;

// Scratch is aligned as for a codec.
#define DETECT_SCRATCH MAX(sizeof(describe_workspace), sizeof(edge_workspace))

// Takes the steps of cuts.h. The description is all zeros unless detection_is_wanted().
void detect(const uint8_t *plain, uint32_t size, const encode_params *params, bool may_cut,
            detection *found, void *scratch);

// For a block that is encoded as one.
static inline description detect_whole(const uint8_t *plain, uint32_t size,
                                       const encode_params *params, void *scratch) {
    detection found;
    detect(plain, size, params, false, &found, scratch);
    return found.whole;
}
