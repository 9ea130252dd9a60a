// The queue: the slots in the order of the output, and the workers that move them on.
//
// It is the only state that the pipeline's threads share, and this is the planners' view of it.
// Every function here takes the queue's lock itself. A slot that one of them hands out belongs to
// the caller until it is handed back.
#pragma once

#include "lib/pipeline/far/reference.h"
#include "lib/pipeline/pipeline.h"
#include "lib/pipeline/slot.h"

typedef struct queue queue;

// A slot's next step. It passes through them in this order, and skips those that it does not need.
typedef enum {
    SLOT_TO_READ,
    SLOT_TO_SCAN, // these three are the linker's
    SLOT_TO_INDEX,
    SLOT_TO_MATCH,
    SLOT_TO_CODE,
    SLOT_TO_SPREAD, // these two are the restorer's
    SLOT_TO_JOIN,
    SLOT_TO_VERIFY,
    SLOT_TO_CHECKSUM,
    SLOT_TO_ORDER,
    SLOT_TO_WRITE,
    SLOT_TO_RETIRE,
} slot_step;

const pipeline_config *queue_config(const queue *self);

// Tells the scheduler of a job, before its first slot.
void queue_announce(queue *self, const job *next);

// Waits for a free slot. It comes marked as the last if the job has failed meanwhile.
slot *queue_acquire(queue *self, job *owner);

// Queues the slot, to be read or to be coded.
void queue_push(queue *self, slot *planned, slot_step first);

// Makes the slots from now on hold at least `capacity` plain bytes. The caller holds no slot.
failure queue_fit(queue *self, size_t capacity);

// Takes `size` bytes of the cap on memory from the slots, in place of what was set aside before,
// and waits until they are free. The caller holds one slot.
failure queue_set_aside(queue *self, size_t size);

// The same for the history of far repeats, which need not fit into the default cap.
failure queue_hold_history(queue *self, size_t size);

// These three are only for the submitting thread.
size_t queue_lead(const queue *self); // as budget_lead() gives it
reference *queue_reference(queue *self);
linker *queue_linker(const queue *self); // NULL unless far repeats are to be found

// Adds the time from `since` to the totals, for a step that the planner has taken itself.
void queue_add_time(queue *self, slot_step step, double since);
