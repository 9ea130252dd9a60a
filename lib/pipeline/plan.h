// The planners. Each cuts a job's input into batches and queues them, on the submitting thread.
#pragma once

#include "lib/pipeline/queue.h"

// plan_plain.c
void plan_encoding(queue *slots, job *owner);
// Passes on `head` and then the rest of the source as they are, starting with this slot.
void plan_copy(queue *slots, slot *item, const uint8_t *head, size_t head_size);

// plan_archive.c
void plan_decoding(queue *slots, job *owner);
