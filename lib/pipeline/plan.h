// The planners. Each cuts a job's input into batches and queues them, on the submitting thread.
#pragma once

#include "lib/pipeline/queue.h"

// plan_plain.c
void plan_encoding(queue *slots, job *owner);
// Queues the rest of the source as plain batches. The first is this slot, which may already hold
// `filled` bytes of a pipe.
void plan_plain(queue *slots, slot *item, size_t filled);

// plan_archive.c
void plan_decoding(queue *slots, job *owner);
