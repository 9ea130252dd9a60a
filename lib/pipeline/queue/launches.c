// The queue as the GPU workers see it: it makes their launches, also of batches that cores hold.
#include <math.h>

#include "lib/pipeline/queue/state.h"
#include "util/clock.h"

// How often an idle GPU worker looks for batches that cores hold for too long, in seconds.
#define REDO_INTERVAL 0.02

static void wait_until(queue *self, pthread_cond_t *wake, double deadline) {
    if (isinf(deadline)) {
        pthread_cond_wait(wake, &self->lock);
        return;
    }
    time_t whole = (time_t)deadline;
    struct timespec time = {whole, (long)((deadline - (double)whole) * 1e9)};
    pthread_cond_timedwait(wake, &self->lock, &time);
}

queue_shape queue_get_shape(queue *self) {
    lock(self);
    queue_shape shape = {self->capacity, self->allowed.gpu_depth};
    unlock(self);
    return shape;
}

// A review may also end the throttle on the CPU, or let the planner read further ahead.
bool queue_await_gpu_need(queue *self) {
    lock(self);
    while (!self->is_closing && self->scheduler.gpu == GPU_OFF) {
        double next_review = scheduler_review(&self->scheduler, clock_seconds());
        queue_wake_all(self);
        if (self->scheduler.gpu == GPU_OFF)
            wait_until(self, &self->gpu_wake, next_review);
    }
    bool is_needed = !self->is_closing;
    unlock(self);
    return is_needed;
}

void queue_report_gpu_start(queue *self, failure result, double seconds) {
    lock(self);
    self->stats.gpu_start = seconds;
    if (result.code)
        queue_give_up_gpu(self, result);
    else
        self->scheduler.gpu = GPU_RUNNING;
    queue_wake_all(self);
    unlock(self);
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
    if (!task_is_slow(&self->config->what))
        return LAUNCH_SLOTS_MAX;
    size_t uncoded = 0;
    for (uint64_t at = self->unordered; at < self->end; at++)
        uncoded += entry_at(self, at)->step <= SLOT_TO_CODE;
    return DIVIDE_UP(uncoded, GPU_WORKERS_MAX);
}

static void fill_launch(queue *self, size_t most, launch *next) {
    for (uint64_t at = self->unordered; at < self->end && next->count < most; at++) {
        entry *item = entry_at(self, at);
        if (queue_waits_for_gpu(self, item)) {
            item->is_taken = true;
            next->slots[next->count++] = &item->slot;
            next->plain_size += item->load.plain_size;
        }
    }
    next->backlog = scheduler_begin_launch(&self->scheduler, next->plain_size);
}

bool queue_take_launch(queue *self, size_t capacity, size_t most, launch *next) {
    *next = (launch){0};
    lock(self);
    bool goes_on;
    while ((goes_on = !self->is_closing && self->scheduler.gpu == GPU_RUNNING) &&
           capacity == self->capacity) {
        redo_slow_batches(self);
        fill_launch(self, MIN(most, fair_launch_size(self)), next);
        queue_wake_cpu_worker(self);
        if (next->count > 0)
            break;
        bool cores_hold_any = self->scheduler.cores_coding > 0 && self->oldest < self->end;
        wait_until(self, &self->gpu_wake,
                   cores_hold_any ? clock_seconds() + REDO_INTERVAL : INFINITY);
    }
    unlock(self);
    return goes_on;
}

void queue_finish_launch(queue *self, const launch *done) {
    lock(self);
    bool failed = done->result.code != STATUS_OK;
    scheduler_end_launch(&self->scheduler, done->plain_size, done->backlog,
                         failed ? 0 : done->seconds);
    self->stats.gpu.copy_in += done->times.copy_in;
    self->stats.gpu.kernels += done->times.kernels;
    self->stats.gpu.copy_out += done->times.copy_out;
    for (size_t i = 0; i < done->count; i++) {
        self->stats.gpu_blocks += failed ? 0 : done->slots[i]->work.block_count;
        queue_advance(self, (entry *)done->slots[i], failed ? SLOT_TO_CODE : SLOT_TO_VERIFY);
    }
    queue_wake_cpu_worker(self);
    unlock(self);
}

void queue_lose_gpu(queue *self, failure why) {
    lock(self);
    queue_give_up_gpu(self, why);
    unlock(self);
}
