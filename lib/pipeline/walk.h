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
    salvage_state salvage;
    uint64_t position;  // in the content
    slot *item;         // being filled
    double deadline;    // after this the slot no longer waits for a pipe; 0 until it has to wait
    bool takes_payload; // a payload is on its way from a pipe into the slot
} walk;

// Sends the slot on its way and takes the next, which holds at least `capacity` bytes.
// Returns false if the job has failed, which makes that slot the last.
bool walk_next_slot(walk *self, size_t capacity);

// plan_serial.c. These decode a chunk on the submitting thread, and fill slots with the result.
failure walk_stream(walk *self, chunk *current);
failure walk_large_block(walk *self, chunk *current);
