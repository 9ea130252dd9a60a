// The restorer makes linked blocks whole again after their residue is decoded, in two steps. It
// holds the history of one frame.
#pragma once

#include "lib/pipeline/far/reference.h"
#include "lib/pipeline/slot.h"

typedef struct {
    far_place first;       // of the first block that it gets; all before that counts as lost
    const reference *base; // the one that the frame names
    size_t kept_size;      // so many of the latest bytes are kept in memory
    // If set, this has the output from the first block on, and gives the bytes that are not kept.
    // The restorer closes it.
    const source *output;
} restorer_plan;

restorer *restorer_open(restorer_plan plan); // NULL if memory runs out
void restorer_close(restorer *self);         // `self` may be NULL

// Whether a block's first step needs all bytes that are not kept to have been written.
bool restorer_reads_output(const restorer *self);

// Moves the residue into place, and fills the copies from files. Damage is left in the slot.
failure restorer_spread(slot *item);
// Fills the other copies, and checks the block. Blocks come one at a time, in order. Afterwards the
// batch has one block, with its result.
failure restorer_join(slot *item);
