// A walk goes through one input that is to be decoded, and fills one slot after another.
#pragma once

#include "lib/formats/chunks.h"
#include "lib/pipeline/queue.h"

// The frame of linked blocks that a walk is in. It starts as zeros.
typedef struct {
    bool is_begun;
    bool may_have_ended; // in damage
    uint64_t start;      // in the content
    uint64_t size;       // or more; 0 until it is measured
    link_terms terms;
    restorer *restorer; // once a block is wanted
} linked_frame;

typedef struct {
    queue *queue;
    job *owner;
    chunk_reader *reader;
    byte_range range;
    uint64_t position;  // in the content
    slot *item;         // being filled; once it is marked as the last, the walk is over
    double deadline;    // after this the slot no longer waits for a pipe; 0 until it has to wait
    bool takes_payload; // a payload is on its way from a pipe into the slot
    size_t held_size;   // of a zstd patch from a pipe, which the reader holds whole
    linked_frame links;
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

// plan_linked.c takes a linked block: it consumes the chunk, and moves the position past it.
failure plan_linked_block(walk *self, chunk *current);
// Frees the history of the frame, once its blocks are written.
void plan_end_of_links(queue *slots, linked_frame *frame);

// plan_prefix.c serves the patches of other tools. The first gives the reader the reference, if
// there is one and the format takes it. The last tells what a failure means if the reader has it.
failure plan_load_prefix(walk *self);
void plan_free_prefix(chunk_reader *reader);
failure plan_blame_prefix(const chunk_reader *reader, failure result);
