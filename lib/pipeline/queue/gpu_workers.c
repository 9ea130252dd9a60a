// The GPU workers: threads that each code launches of batches on a CUDA stream of their own.
#include <math.h>

#include "lib/pipeline/process.h"
#include "lib/pipeline/queue/state.h"
#include "util/clock.h"
#include "util/condition.h"

// This is left for the kernels' code and for other users of the card.
#define CARD_RESERVE MIB(128)
// This many plain bytes fill the card. A larger launch would only add latency.
#define LAUNCH_BYTES_MAX MIB(128)
// How often an idle worker looks for batches that cores hold for too long, in seconds.
#define REDO_INTERVAL 0.02

enum {
    GPU_WORKERS_MAX = 4, // one to copy in, one to copy out, and two to keep the kernels busy
    LAUNCH_SLOTS_MAX = 64,
};

typedef struct {
    task what;           // fitted to the memory
    size_t capacity;     // of each slot
    size_t launch_slots; // the most in one launch
    unsigned workers;    // that fit into the memory, which may be none
    failure shortage;    // what to report if so
} memory_plan;

// The slots that a worker codes at once.
typedef struct {
    entry *entries[LAUNCH_SLOTS_MAX];
    size_t count, plain_size;
} launch;

static failure shortage_of(const pipeline_config *config, size_t needed) {
    if (config->memory && config->memory < needed)
        return (failure){.code = STATUS_MEMORY_LIMIT, .needed = needed};
    return (failure){.code = STATUS_GPU_FULL, .needed = needed + CARD_RESERVE};
}

// The workers are numbered from 0. At the slow levels the memory holds only a few slots, so the
// first workers get one more each, for as long as it lasts. This leaves the lock meanwhile.
static memory_plan plan_memory(queue *self, unsigned number) {
    size_t capacity = self->capacity, memory = self->gpu.memory;
    // One share of the queue stays with the threads that read and write.
    size_t slots =
        MIN(self->allowed.gpu_depth / (GPU_WORKERS_MAX + 1), LAUNCH_BYTES_MAX / capacity);
    unlock(self);
    task fitted = gpu_fit_task(self->config.what, capacity, memory);
    fitted.worker_memory = memory / GPU_WORKERS_MAX;
    const task *what = &fitted;
    size_t wanted = slots = MAX(MIN(slots, LAUNCH_SLOTS_MAX), 1);
    while (slots > 1 && GPU_WORKERS_MAX * gpu_worker_memory(what, capacity, slots) > memory)
        slots--;
    size_t each = MAX(gpu_worker_memory(what, capacity, slots), 1);
    size_t workers = MIN(memory / each, GPU_WORKERS_MAX);
    if (task_is_slow(what) && slots < wanted) {
        size_t extra = gpu_worker_memory(what, capacity, slots + 1) - each;
        slots += workers * each + (number + 1) * extra <= memory;
    }
    memory_plan plan = {fitted, capacity, slots, (unsigned)workers,
                        shortage_of(&self->config, gpu_worker_memory(what, capacity, 1))};
    lock(self);
    return plan;
}

static void wait_until(queue *self, double deadline) {
    condition_wait(&self->gpu_wake, &self->lock, deadline);
}

// A core cannot be stopped at once, so it keeps its slot, and a copy of the input takes its place.
static void redo_slow_batches(queue *self) {
    double now = clock_seconds();
    for (uint64_t at = self->unordered; at < self->end; at++) {
        entry *slow = entry_at(self, at);
        if (!slow->is_redoable ||
            !scheduler_gpu_redoes(&self->scheduler, slow->load, now - slow->coding_since))
            continue;
        entry *copy = queue_take_spare(self, SLOTS_MAX);
        if (!copy)
            return;
        copy->slot.part = slow->slot.part;
        copy->original = slow;
        copy->bytes_coded = slow->bytes_coded;
        slow->users++;
        slow->is_replaced = true;
        self->scheduler.cores_overtaken++;
        self->ring[at % SLOTS_MAX] = copy;
        queue_advance(self, copy, SLOT_TO_READ);
    }
}

// At the slow levels a few batches are a lot of work, so each GPU worker takes only its share.
static size_t fair_launch_size(const queue *self) {
    if (!task_is_slow(&self->config.what))
        return LAUNCH_SLOTS_MAX;
    size_t uncoded = 0;
    for (uint64_t at = self->unordered; at < self->end; at++)
        uncoded += entry_at(self, at)->step <= SLOT_TO_CODE;
    return DIVIDE_UP(uncoded, GPU_WORKERS_MAX);
}

static bool gpu_goes_on(const queue *self) {
    return !self->is_closing && self->scheduler.gpu == GPU_RUNNING;
}

// A launch of one slot holds a worker for half as long as a full one. So while the GPU has other
// work, a worker waits for the slots that are being read.
static bool launch_will_grow(const queue *self, size_t most) {
    size_t ready = 0, coming = 0;
    for (uint64_t at = self->unordered; at < self->end; at++) {
        ready += queue_waits_for_gpu(self, entry_at(self, at));
        coming += entry_at(self, at)->step < SLOT_TO_CODE;
    }
    return self->scheduler.bytes_on_gpu > 0 && ready < most && coming > 0;
}

// Waits for slots. Returns false if there will be none that suit the plan.
static bool take_launch(queue *self, const memory_plan *plan, launch *next) {
    *next = (launch){0};
    while (gpu_goes_on(self) && plan->capacity == self->capacity) {
        redo_slow_batches(self);
        size_t most = MIN(plan->launch_slots, fair_launch_size(self));
        bool will_grow = launch_will_grow(self, most);
        for (uint64_t at = self->unordered; !will_grow && at < self->end && next->count < most;
             at++) {
            entry *item = entry_at(self, at);
            if (queue_waits_for_gpu(self, item)) {
                item->is_taken = true;
                next->entries[next->count++] = item;
                next->plain_size += item->load.plain_size;
            }
        }
        if (next->count > 0)
            return true;
        queue_wake_cpu_worker(self);
        bool cores_hold_any = self->scheduler.cores_coding > 0 && self->oldest < self->end;
        wait_until(self, will_grow || cores_hold_any ? clock_seconds() + REDO_INTERVAL : INFINITY);
    }
    return false;
}

// A worker takes its memory with its first launch, so a small job does not pay for all four. The
// time of that launch says nothing about the GPU's speed.
static failure run_launch(queue *self, const memory_plan *plan, gpu_worker **worker,
                          const launch *next) {
    const pipeline_config *config = &self->config;
    size_t backlog = scheduler_begin_launch(&self->scheduler, next->plain_size);
    queue_wake_cpu_worker(self);
    unlock(self);
    bool sets_up = !*worker;
    failure result = process_enter_cuda();
    bool has_entered = !result.code;
    if (sets_up && has_entered)
        result = gpu_worker_open(worker, config->gpu_index, &plan->what, plan->capacity,
                                 plan->launch_slots);
    batch *batches[LAUNCH_SLOTS_MAX];
    for (size_t i = 0; i < next->count && !result.code; i++) {
        slot_pin(&next->entries[i]->slot, config->gpu_index);
        batches[i] = &next->entries[i]->slot.work;
    }
    gpu_times times = {0};
    double start = clock_seconds();
    if (!result.code)
        result = gpu_worker_run(*worker, batches, next->count, &times);
    double seconds = sets_up || result.code ? 0 : clock_seconds() - start;
    if (has_entered)
        process_leave_cuda();
    lock(self);
    scheduler_end_launch(&self->scheduler, next->plain_size, backlog, seconds);
    self->stats.gpu.copy_in += times.copy_in;
    self->stats.gpu.kernels += times.kernels;
    self->stats.gpu.copy_out += times.copy_out;
    return result;
}

// The GPU is lost with its last worker.
static void retire(queue *self, failure why) {
    if (--self->gpu.count == 0)
        queue_give_up_gpu(self, why);
}

// Returns true if the slots have grown, so that the memory must be planned anew. Another process
// may take the card's memory at any time, and then the workers that have theirs carry on. After any
// failure the launch's slots wait to be coded again.
static bool work_to_plan(queue *self, const memory_plan *plan) {
    gpu_worker *worker = NULL;
    failure result = {0};
    for (launch next; !result.code && take_launch(self, plan, &next);) {
        result = run_launch(self, plan, &worker, &next);
        if (result.code == STATUS_GPU_FULL)
            retire(self, result);
        else if (result.code)
            queue_give_up_gpu(self, result);
        for (size_t i = 0; i < next.count; i++) {
            self->stats.gpu_blocks += result.code ? 0 : next.entries[i]->slot.work.block_count;
            queue_advance(self, next.entries[i], result.code ? SLOT_TO_CODE : SLOT_TO_SPREAD);
        }
        queue_wake_cpu_worker(self);
    }
    unlock(self);
    if (!process_enter_cuda().code) {
        gpu_worker_close(worker);
        process_leave_cuda();
    }
    lock(self);
    return !result.code && gpu_goes_on(self);
}

static void *worker_main(void *argument) {
    queue *self = argument;
    lock(self);
    unsigned number = self->gpu.started++;
    memory_plan plan;
    bool fits;
    do {
        plan = plan_memory(self, number);
        fits = self->gpu.count <= plan.workers;
    } while (fits && work_to_plan(self, &plan));
    if (!fits)
        retire(self, plan.shortage);
    unlock(self);
    return NULL;
}

// Returns the number of workers that fit. It leaves the lock while CUDA starts.
static unsigned start_gpu(queue *self) {
    unlock(self);
    size_t free_memory = 0;
    double start = clock_seconds();
    failure result = process_enter_cuda();
    if (!result.code) {
        result = gpu_start(self->config.gpu_index, &free_memory);
        process_precede_cuda();
        process_leave_cuda();
    }
    lock(self);
    self->stats.gpu_start = clock_seconds() - start;
    size_t cap = self->config.memory ? self->config.memory : GPU_MEMORY_DEFAULT;
    self->gpu.memory = MIN(cap, free_memory - MIN(free_memory, CARD_RESERVE));
    memory_plan plan = result.code ? (memory_plan){.shortage = result} : plan_memory(self, 0);
    if (plan.workers == 0)
        queue_give_up_gpu(self, plan.shortage);
    else
        self->scheduler.gpu = GPU_RUNNING;
    queue_wake_all(self);
    return plan.workers;
}

// The first thread waits until the GPU is needed. Meanwhile a review may also end the throttle on
// the CPU, or let the planner read further ahead. If a further thread cannot start, the others do
// its share.
void *queue_gpu_main(void *argument) {
    queue *self = argument;
    lock(self);
    while (!self->is_closing && self->scheduler.gpu == GPU_OFF) {
        double next_review = scheduler_review(&self->scheduler, clock_seconds());
        queue_wake_all(self);
        if (self->scheduler.gpu == GPU_OFF)
            wait_until(self, next_review);
    }
    unsigned wanted = self->is_closing ? 0 : start_gpu(self), others = 0;
    pthread_t threads[GPU_WORKERS_MAX - 1];
    for (unsigned i = 1; i < wanted; i++)
        others += pthread_create(&threads[others], NULL, worker_main, self) == 0;
    self->gpu.count = others + 1;
    unlock(self);
    if (wanted > 0)
        worker_main(self);
    for (unsigned i = 0; i < others; i++)
        pthread_join(threads[i], NULL);
    return NULL;
}
