// What the queue holds, and the operations on it that all of its threads use. Only the files of
// this folder include it.
//
// One lock guards all of `struct queue`, the entries in it, each job's `result` and each sink's
// `writers`. It is never held across a step. In this folder a function expects it held, unless it
// says otherwise or is declared outside it.
#pragma once

#include <pthread.h>

#include "lib/pipeline/budget.h"
#include "lib/pipeline/order.h"
#include "lib/pipeline/queue.h"
#include "lib/pipeline/scheduler.h"

enum {
    // A job this small takes little longer than waking a thread does. Its slot is called tiny.
    TINY_JOB = 16 << 10,
    TINY_BACKLOG = 32, // this many tiny slots are worth waking a thread for
};

typedef struct entry entry;
struct entry {
    slot slot; // first, so that a slot's address is its entry's
    queue *owner;
    slot_step step;
    bool is_taken; // a thread is taking that step
    bool is_tiny;
    bool needs_history;  // the linker or the restorer was not done with it when that step began
    workload load;       // from SLOT_TO_CODE on
    bool is_redoable;    // a core is coding it, though the GPU could
    double coding_since; // if so
    bool is_replaced;    // the GPU redoes it in another slot, which has its place in the ring
    entry *original;     // the one that it replaces, until it has copied the input from there
    size_t bytes_coded;  // at the slow levels, as far as is known
    unsigned users;      // it becomes a spare when none is left
    entry *next_spare;
};

typedef struct {
    void *memory; // or NULL
    size_t size;
} scratch_pages;

struct queue {
    pipeline_config config;
    const output_form *form; // NULL if decoding
    pthread_mutex_t lock;
    pthread_cond_t planner_wake, cpu_wake, gpu_wake;
    bool is_closing, is_cancelled;
    scheduler scheduler;
    order_state order; // it belongs to the thread that orders the slot at `unordered`

    // Positions in the ring count up for ever, and oldest <= unordered <= end.
    entry *ring[SLOTS_MAX];
    uint64_t oldest, unordered, end;
    size_t tiny_count; // in the ring

    reference reference;
    linker *linker;
    size_t lead;

    budget budget;
    allowance allowed;
    size_t capacity; // of each slot
    entry *spares;
    size_t spare_count, used_count;
    size_t set_aside_count; // slots whose memory a planner uses for something else

    struct {
        pthread_t threads[THREADS_MAX + IO_WORKERS];
        unsigned count, idle;
        unsigned coding;                    // those that hold scratch
        scratch_pages scratch[THREADS_MAX]; // a stack of what is not in use, from `coding` up
    } cpu;

    struct {
        pthread_t thread; // the first, which starts the others
        bool has_thread;
        failure refusal;         // with DEVICE_GPU: why it did not start
        size_t memory;           // on the device, for all the workers
        unsigned started, count; // the workers that have begun, and those that have not retired
    } gpu;

    struct {
        int (*ask)(void *user, uint64_t done); // or NULL
        void *user;
        pthread_t thread; // the only one that may ask
        double due;
        uint64_t bytes_before; // the progress that it does not count
    } watcher;

    pipeline_stats stats;
    double step_seconds[SLOT_TO_RETIRE + 1];
    uint64_t bytes_retired;
};

static inline void lock(queue *self) {
    pthread_mutex_lock(&self->lock);
}

static inline void unlock(queue *self) {
    pthread_mutex_unlock(&self->lock);
}

static inline entry *entry_at(const queue *self, uint64_t position) {
    return self->ring[position % SLOTS_MAX];
}

static inline void queue_pass_on_cancellation(const queue *self, job *owner) {
    if (self->is_cancelled && !owner->result.code)
        owner->result = (failure){.code = STATUS_CANCELLED};
}

// The supply of slots.

entry *queue_new_entry(const queue *self, size_t capacity);
void queue_push_spare(queue *self, entry *item);
void queue_free_spares(queue *self, size_t kept);
size_t queue_slots_allowed(const queue *self);

// When memory runs out, the slots that exist carry on. There is always at least one.
entry *queue_take_spare(queue *self, size_t limit);

// The planner is woken for tiny slots only in bunches.
void queue_release(queue *self, entry *item);

// Choosing a step.

// Nothing may be written before it is known that the GPU that was asked for works.
bool queue_awaits_gpu(const queue *self);

bool queue_waits_for_gpu(const queue *self, const entry *item);

// Ordering goes first, because all later slots wait for it. Otherwise the oldest slot does.
entry *queue_next_ready(const queue *self);

// Moves a slot on to `step`, or past it if it has nothing to do there.
void queue_advance(queue *self, entry *item, slot_step step);

// The threads.

// cpu_workers.c and gpu_workers.c have their main functions, which get the queue and lock it.
void *queue_cpu_main(void *argument);
void *queue_gpu_main(void *argument);

// Takes the slot's next step on the CPU, and leaves the lock for as long as the work lasts.
void queue_take_step(queue *self, entry *item);

failure queue_add_cpu_worker(queue *self);

// Threads start only when there is work for them. If one cannot start, the others do its share.
// Tiny slots are left to a worker that is awake, and will soon be back for more.
void queue_wake_cpu_worker(queue *self);

// Wakes every thread whose wait depends on the GPU's state.
void queue_wake_all(queue *self);

// From now on the CPU codes every batch, or with DEVICE_GPU the jobs fail.
void queue_give_up_gpu(queue *self, failure why);

void queue_start_gpu_thread(queue *self);
