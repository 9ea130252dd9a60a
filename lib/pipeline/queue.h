// The queue: the slots in the order of the output, and the CPU workers that move them on.
//
// This is the only state that the pipeline's threads share. Every function here takes the queue's
// lock itself. A slot that one of them hands out belongs to the caller until it is handed back.
#pragma once

#include "lib/pipeline/config.h"
#include "lib/pipeline/slot.h"

typedef struct queue queue;

// A slot's next step. It passes through them in this order, and skips those that it does not need.
typedef enum {
    SLOT_TO_READ,
    SLOT_TO_CODE,
    SLOT_TO_VERIFY,
    SLOT_TO_CHECKSUM,
    SLOT_TO_ORDER,
    SLOT_TO_WRITE,
    SLOT_TO_RETIRE,
} slot_step;

// For the pipeline.

// `config` must outlive the queue. Once the GPU may be needed, `gpu_main` runs on a thread of its
// own, with the queue as its argument. Close the queue even if this fails.
failure queue_open(queue **opened, const pipeline_config *config, void *(*gpu_main)(void *));
void queue_close(queue *self);
const pipeline_config *queue_config(const queue *self);

// Tells the scheduler of a job, before its first slot.
void queue_announce(queue *self, const job *next);

// As the pipeline's functions of the same names.
failure queue_await_gpu(queue *self);
uint64_t queue_progress(queue *self);
pipeline_stats queue_drain(queue *self);

// For the planners.

// Waits for a free slot. It comes marked as the last if the job has failed meanwhile.
slot *queue_acquire(queue *self, job *owner);

// Queues the slot, to be read or to be coded.
void queue_push(queue *self, slot *planned, slot_step first);

// Makes the slots from now on hold at least `capacity` plain bytes. The caller holds no slot.
failure queue_fit(queue *self, size_t capacity);

// Takes `size` bytes of the cap on memory from the slots, in place of what was set aside before,
// and waits until they are free. The caller holds one slot.
failure queue_set_aside(queue *self, size_t size);

// Adds the time from `since` to the totals, for a step that the planner has taken itself.
void queue_add_time(queue *self, slot_step step, double since);

// For the GPU workers.

enum {
    GPU_WORKERS_MAX = 4, // one to copy in, one to copy out, and two to keep the kernels busy
    LAUNCH_SLOTS_MAX = 64,
};

// The slots that a GPU worker codes at once.
typedef struct {
    slot *slots[LAUNCH_SLOTS_MAX];
    size_t count;
    size_t plain_size, backlog; // for the scheduler

    // The worker sets these.
    failure result;
    gpu_times times;
    double seconds; // 0 if time also went into setting something up
} launch;

typedef struct {
    size_t capacity; // of each slot
    size_t depth;    // slots that may be in use at once
} queue_shape;

queue_shape queue_get_shape(queue *self);

// Waits until the GPU should start. Returns false if the queue closes first.
bool queue_await_gpu_need(queue *self);
void queue_report_gpu_start(queue *self, failure result, double seconds);

// Waits for up to `most` slots. It gives none if their capacity is no longer `capacity`.
// Returns false if the GPU is gone or the queue closes.
bool queue_take_launch(queue *self, size_t capacity, size_t most, launch *next);

// After a failure the slots wait to be coded again.
void queue_finish_launch(queue *self, const launch *done);

// From now on the CPU codes every batch, or with DEVICE_GPU the jobs fail.
void queue_lose_gpu(queue *self, failure why);
