// The planning of one input that is decoded: what plan_archive.c and plan_serial.c share.
#pragma once

#include "lib/formats/chunks.h"
#include "lib/formats/salvage.h"
#include "lib/pipeline/queue.h"

typedef struct {
    queue *queue;
    job *owner;
    chunk_reader *reader;
    byte_range range;
    uint64_t position; // in the content
    slot *item;        // being filled
    salvage_state salvage;
} walk;

// Sends the slot on its way and takes the next, which holds at least `capacity` bytes.
// Returns false if the job has failed, which makes that slot the last.
bool walk_next_slot(walk *self, size_t capacity);

// plan_serial.c. These decode a chunk on the submitting thread, and fill slots with the result.
failure walk_open_ended(walk *self, chunk *current);
failure walk_large_block(walk *self, chunk *current);
