// Keeps the supply of slots, chooses which slot moves next, and wakes a thread for it.
#include "lib/pipeline/queue/state.h"

#include <stdlib.h>

#include "lib/pipeline/far/linker.h"
#include "lib/pipeline/far/restorer.h"
#include "util/clock.h"

// The supply of slots.

entry *queue_new_entry(const queue *self, size_t capacity) {
    entry *item = calloc(1, sizeof *item);
    if (item && slot_open(&item->slot, &self->config.what, capacity))
        return item;
    free(item);
    return NULL;
}

void queue_push_spare(queue *self, entry *item) {
    item->next_spare = self->spares;
    self->spares = item;
    self->spare_count++;
}

static entry *pop_spare(queue *self) {
    entry *item = self->spares;
    self->spares = item->next_spare;
    self->spare_count--;
    return item;
}

void queue_free_spares(queue *self, size_t kept) {
    while (self->spare_count > kept) {
        entry *item = pop_spare(self);
        slot_close(&item->slot);
        free(item);
    }
}

size_t queue_slots_allowed(const queue *self) {
    return self->allowed.slots - self->set_aside_count;
}

entry *queue_take_spare(queue *self, size_t limit) {
    if (self->used_count >= MIN(limit, queue_slots_allowed(self)))
        return NULL;
    entry *item = self->spares ? pop_spare(self) : queue_new_entry(self, self->capacity);
    if (!item)
        return NULL;
    self->used_count++;
    item->owner = self;
    item->users = 1;
    item->is_taken = item->is_tiny = item->is_replaced = false;
    item->bytes_coded = 0;
    return item;
}

void queue_release(queue *self, entry *item) {
    if (--item->users > 0)
        return;
    slot_clear(&item->slot);
    queue_push_spare(self, item);
    self->used_count--;
    if (!item->is_tiny || self->tiny_count <= TINY_BACKLOG)
        pthread_cond_signal(&self->planner_wake);
}

// Choosing a step.

bool queue_awaits_gpu(const queue *self) {
    return self->config.device == DEVICE_GPU && self->scheduler.gpu == GPU_STARTING;
}

static bool waits_for(const entry *item, slot_step step) {
    return !item->is_taken && item->step == step;
}

bool queue_waits_for_gpu(const queue *self, const entry *item) {
    return waits_for(item, SLOT_TO_CODE) && scheduler_gpu_takes(&self->scheduler, item->load);
}

// Slots use the history of far repeats in order, and so they do each shard of the index. The
// linker's history holds only so many blocks more than the window, so a slot also waits for one
// that far ahead to end its search.
static bool has_turn(const queue *self, uint64_t position) {
    const entry *item = entry_at(self, position);
    size_t lead = item->step == SLOT_TO_INDEX ? linker_lead(&item->slot) : SIZE_MAX;
    for (uint64_t at = position; at-- > self->unordered;) {
        const entry *earlier = entry_at(self, at);
        if (!earlier->needs_history)
            continue;
        bool is_past = earlier->step == item->step
                           ? earlier->slot.part.shard > item->slot.part.shard
                           : earlier->step > item->step;
        if (!is_past || (position - at >= lead && earlier->step <= SLOT_TO_MATCH))
            return false;
    }
    return true;
}

static bool is_ready(const queue *self, uint64_t position, size_t bytes_ahead, double now) {
    const entry *item = entry_at(self, position);
    bool is_oldest = position == self->oldest;
    bool has_free_coder = self->cpu.coding < self->allowed.coders;
    const sink *to;
    switch (item->step) {
    case SLOT_TO_READ:
    case SLOT_TO_SCAN:
    case SLOT_TO_MATCH:
    case SLOT_TO_CHECKSUM:
        return true;
    case SLOT_TO_INDEX:
    case SLOT_TO_JOIN:
        return has_turn(self, position);
    case SLOT_TO_SPREAD:
        return position - self->oldest < self->lead ||
               !restorer_reads_output(item->slot.part.restorer);
    case SLOT_TO_CODE:
        return self->is_cancelled ||
               (has_free_coder &&
                scheduler_cpu_takes(&self->scheduler, item->load, bytes_ahead, now));
    case SLOT_TO_VERIFY:
        return has_free_coder;
    case SLOT_TO_WRITE:
        to = item->slot.part.owner->to;
        return is_oldest || (to->positioned && to->writers < to->writers_wanted);
    case SLOT_TO_RETIRE:
        return is_oldest;
    default:
        return false;
    }
}

entry *queue_next_ready(const queue *self) {
    if (self->unordered < self->end && !queue_awaits_gpu(self) &&
        waits_for(entry_at(self, self->unordered), SLOT_TO_ORDER))
        return entry_at(self, self->unordered);
    double now = self->scheduler.watch.is_on ? clock_seconds() : 0; // tiny files skip the call
    size_t bytes_ahead = 0;
    for (uint64_t at = self->oldest; at < self->end; at++) {
        entry *item = entry_at(self, at);
        if (!item->is_taken && is_ready(self, at, bytes_ahead, now))
            return item;
        bytes_ahead += queue_waits_for_gpu(self, item) ? item->load.plain_size : 0;
    }
    return NULL;
}

void queue_advance(queue *self, entry *item, slot_step step) {
    const batch *work = &item->slot.work;
    const portion *part = &item->slot.part;
    const task *what = &self->config.what;
    if (step > SLOT_TO_READ && step < SLOT_TO_CODE && !(part->linker && work->block_count > 0))
        step = SLOT_TO_CODE;
    if (step == SLOT_TO_CODE && !batch_needs_engine(work, what))
        step = SLOT_TO_SPREAD;
    if (step == SLOT_TO_SPREAD && task_is_slow(what))
        item->bytes_coded = part->read_size;
    if (step > SLOT_TO_CODE && step < SLOT_TO_VERIFY && !(what->decode && work->link.plain_size))
        step = SLOT_TO_VERIFY;
    if (step == SLOT_TO_VERIFY && (!self->config.verify || what->decode || !work->block_count))
        step = SLOT_TO_CHECKSUM;
    if (step == SLOT_TO_CHECKSUM && !(self->form && self->form->block_checksum))
        step = SLOT_TO_ORDER;
    if (step == SLOT_TO_WRITE && (!part->owner->to || output_size(&part->output) == 0))
        step = SLOT_TO_RETIRE;
    item->needs_history = what->decode ? work->link.plain_size > 0 : part->linker != NULL;
    item->step = step;
    item->is_taken = false;
    if (step != SLOT_TO_CODE)
        return;
    item->load = (workload){part->read_size, batch_plain_size(work), work->cpu_only};
    if (queue_waits_for_gpu(self, item))
        pthread_cond_broadcast(&self->gpu_wake);
}

// The threads.

failure queue_add_cpu_worker(queue *self) {
    int error = pthread_create(&self->cpu.threads[self->cpu.count], NULL, queue_cpu_main, self);
    self->cpu.count += !error;
    self->cpu.idle += !error;
    return error ? NO_RESOURCES : (failure){0};
}

void queue_wake_cpu_worker(queue *self) {
    const entry *item = queue_next_ready(self);
    if (!item)
        return;
    // Nobody waits for what a detached worker is coding.
    unsigned detached = self->scheduler.cores_overtaken + (self->scheduler.trial == TRIAL_RUNNING);
    bool one_is_awake = self->cpu.idle + detached < self->cpu.count;
    if (one_is_awake && self->tiny_count == self->end - self->oldest &&
        (item->step != SLOT_TO_CODE || self->tiny_count < TINY_BACKLOG))
        return;
    // A detached worker is lost for a while, and a GPU needs many threads to read for it.
    unsigned wanted = MIN(self->allowed.coders + detached, THREADS_MAX) + IO_WORKERS;
    if (self->cpu.idle > 0)
        pthread_cond_signal(&self->cpu_wake);
    else if (self->cpu.count < wanted)
        queue_add_cpu_worker(self);
}

void queue_wake_all(queue *self) {
    pthread_cond_broadcast(&self->planner_wake);
    pthread_cond_broadcast(&self->gpu_wake);
    queue_wake_cpu_worker(self);
}

void queue_give_up_gpu(queue *self, failure why) {
    gpu_state was = self->scheduler.gpu;
    if (was == GPU_GONE)
        return;
    if (queue_awaits_gpu(self))
        self->gpu.refusal = why;
    bool lacks_memory = why.code == STATUS_GPU_FULL || why.code == STATUS_MEMORY_LIMIT;
    self->stats.gpu_failed_midway =
        was == GPU_RUNNING && self->config.device == DEVICE_AUTO && !lacks_memory;
    self->stats.gpu_failure = why;
    self->scheduler.gpu = GPU_GONE;
    queue_wake_all(self);
}

void queue_start_gpu_thread(queue *self) {
    int error = pthread_create(&self->gpu.thread, NULL, queue_gpu_main, self);
    self->gpu.has_thread = !error;
    if (error)
        queue_give_up_gpu(self, NO_RESOURCES);
}
