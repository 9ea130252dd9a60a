// A walk goes through one input that is to be decoded, and fills one slot after another.
#pragma once

#include "lib/formats/chunks.h"
#include "lib/pipeline/queue.h"

typedef struct {
    queue *queue;
    job *owner;
    chunk_reader *reader;
    byte_range range;
    uint64_t position;  // in the content
    slot *item;         // being filled; once it is marked as the last, the walk is over
    double deadline;    // after this the slot no longer waits for a pipe; 0 until it has to wait
    bool takes_payload; // a payload is on its way from a pipe into the slot
} walk;

// Hands the slot to the queue.
void walk_push_slot(const walk *self);

// Does that and takes the next, which holds at least `capacity` plain bytes. Returns false if the
// job has failed. The walk then still has a slot, which is the last.
bool walk_next_slot(walk *self, size_t capacity);

// For source.before_read: sends the slot on if a pipe keeps its blocks waiting.
void walk_before_read(void *listener);

// Whether the block fits into a slot.
bool walk_can_hold(const walk *self, const chunk *current);

// Consumes such a block, and adds it to the slot or to a new one. The caller moves the position.
failure walk_add_block(walk *self, chunk *current);

// Adds zeros in place of content that is lost, and moves the position past them.
void walk_add_gap(walk *self, loss gap);

// plan_serial.c decodes the chunks that cannot be left to a worker. Both functions consume the
// chunk, fill slots with its plain bytes, and move the position past them.
failure plan_stream(walk *self, chunk *current);
failure plan_large_block(walk *self, chunk *current); // one that does not fit into a slot
