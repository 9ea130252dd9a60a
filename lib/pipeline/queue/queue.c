// Opens and closes the queue, and gives its slots to the planners.
#include "lib/pipeline/queue.h"

#include <stdlib.h>

#include "lib/pipeline/far/linker.h"
#include "lib/pipeline/queue/state.h"
#include "util/clock.h"
#include "util/condition.h"
#include "util/pages.h"

// The slots may take half of the memory. CUDA must fit into the rest, or a cgroup would kill gcz.
#define GPU_HOST_MEMORY_MIN MIB(512)

// Waiting, watching and cancelling.

static uint64_t progress(const queue *self) {
    uint64_t bytes = self->bytes_retired;
    for (uint64_t at = self->oldest; at < self->end; at++)
        bytes += entry_at(self, at)->bytes_coded;
    return bytes;
}

static void cancel(queue *self) {
    self->is_cancelled = true;
    queue_wake_cpu_worker(self);
}

static bool is_watching(const queue *self) {
    return self->watcher.ask && !self->is_cancelled &&
           pthread_equal(self->watcher.thread, pthread_self());
}

// Returns true if it has left the lock meanwhile.
static bool consult_watcher(queue *self) {
    if (!is_watching(self) || clock_seconds() < self->watcher.due)
        return false;
    uint64_t done = progress(self) - self->watcher.bytes_before;
    unlock(self);
    bool cancels = self->watcher.ask(self->watcher.user, done);
    lock(self);
    self->watcher.due = clock_seconds() + WATCH_INTERVAL;
    if (cancels)
        cancel(self);
    return true;
}

static void wait_for_workers(queue *self) {
    if (!consult_watcher(self))
        condition_wait(&self->planner_wake, &self->lock,
                       is_watching(self) ? self->watcher.due : INFINITY);
}

static void wait_until_empty(queue *self) {
    while (self->oldest < self->end)
        wait_for_workers(self);
}

// The pipeline's interface.

static failure start_first_worker(queue *self) {
    return self->cpu.count > 0 ? (failure){0} : queue_add_cpu_worker(self);
}

failure pipeline_start_worker(pipeline *self) {
    lock(self);
    failure result = start_first_worker(self);
    unlock(self);
    return result;
}

void pipeline_expect_jobs(pipeline *self, size_t count) {
    lock(self);
    self->config.job_count = self->scheduler.jobs_announced + count;
    unlock(self);
}

static failure start_threads(queue *self) {
    if (self->scheduler.gpu == GPU_STARTING)
        queue_start_gpu_thread(self);
    else if (!gpu_cuda_version() && self->config.device == DEVICE_AUTO)
        queue_give_up_gpu(self, (failure){.code = STATUS_GPU_NOT_BUILT});
    else if (self->budget.usable < GPU_HOST_MEMORY_MIN)
        queue_give_up_gpu(self,
                          (failure){.code = STATUS_MEMORY_LIMIT, .needed = GPU_HOST_MEMORY_MIN});
    else if (self->config.what.params.saves_memory)
        queue_give_up_gpu(self, (failure){.code = STATUS_MEMORY_LIMIT});
    return self->config.device == DEVICE_GPU ? start_first_worker(self) : (failure){0};
}

failure pipeline_open(pipeline **opened, const pipeline_config *wanted) {
    queue *self = *opened = calloc(1, sizeof *self);
    if (!self)
        return NO_RESOURCES;
    const pipeline_config *config = self->order.config = &self->config;
    self->config = *wanted;
    if (!config->what.decode) {
        self->config.what = format_encoding_task(config->format, config->seekable, config->what);
        self->config.what.has_reference = config->reference_path != NULL;
        self->form = format_form(config->format, config->seekable);
    }
    self->scheduler = scheduler_of(config);
    self->budget = budget_of(config);
    if (budget_must_save(&self->budget)) {
        self->config.what.params.saves_memory = true;
        self->budget = budget_of(config);
    }
    self->lock = (pthread_mutex_t)PTHREAD_ADAPTIVE_MUTEX_INITIALIZER_NP; // it is held briefly
    condition_init(&self->planner_wake);
    condition_init(&self->cpu_wake);
    condition_init(&self->gpu_wake);

    // For decoding the slots start small, and grow when an archive's blocks need it.
    failure result = queue_fit(self, config->what.decode ? batch_capacity(BLOCK_SIZE_MIN)
                                                         : batch_capacity_for(&config->what));
    if (!result.code && task_links_blocks(&config->what) &&
        !(self->linker = linker_open(config, &self->reference)))
        result = NO_RESOURCES;
    lock(self);
    if (!result.code)
        result = start_threads(self);
    unlock(self);
    if (!result.code && !config->reads_first)
        result = pipeline_await_gpu(self);
    if (result.code) {
        pipeline_close(self);
        *opened = NULL;
    }
    return result;
}

void pipeline_close(pipeline *self) {
    if (!self)
        return;
    lock(self);
    wait_until_empty(self);
    self->is_closing = true;
    pthread_cond_broadcast(&self->cpu_wake);
    pthread_cond_broadcast(&self->gpu_wake);
    unlock(self);
    for (unsigned i = 0; i < self->cpu.count; i++)
        pthread_join(self->cpu.threads[i], NULL);
    if (self->gpu.has_thread)
        pthread_join(self->gpu.thread, NULL);

    framer_close(&self->order.framer);
    linker_close(self->linker);
    reference_close(&self->reference);
    queue_free_spares(self, 0);
    for (size_t i = 0; i < THREADS_MAX; i++)
        pages_free(self->cpu.scratch[i].memory, self->cpu.scratch[i].size);
    pthread_cond_destroy(&self->gpu_wake);
    pthread_cond_destroy(&self->cpu_wake);
    pthread_cond_destroy(&self->planner_wake);
    pthread_mutex_destroy(&self->lock);
    free(self);
}

failure pipeline_await_gpu(pipeline *self) {
    lock(self);
    while (queue_awaits_gpu(self))
        wait_for_workers(self);
    failure result = self->gpu.refusal;
    unlock(self);
    return result;
}

bool pipeline_gpu_was_refused(pipeline *self) {
    lock(self);
    bool was_refused = self->gpu.refusal.code != STATUS_OK;
    unlock(self);
    return was_refused;
}

uint64_t pipeline_progress(pipeline *self) {
    lock(self);
    uint64_t bytes = progress(self);
    unlock(self);
    return bytes;
}

void pipeline_cancel(pipeline *self) {
    lock(self);
    cancel(self);
    unlock(self);
}

void pipeline_resume(pipeline *self) {
    lock(self);
    if (self->is_cancelled)
        wait_until_empty(self);
    self->is_cancelled = false;
    if (self->oldest == self->end) {
        self->watcher.bytes_before = self->bytes_retired;
        self->watcher.due = self->watcher.ask ? clock_seconds() + WATCH_INTERVAL : 0;
    }
    unlock(self);
}

void pipeline_watch(pipeline *self, int (*watcher)(void *user, uint64_t done), void *user) {
    lock(self);
    self->watcher.ask = watcher;
    self->watcher.user = user;
    self->watcher.thread = pthread_self();
    unlock(self);
}

bool pipeline_consult_watcher(pipeline *self) {
    lock(self);
    consult_watcher(self);
    bool goes_on = !self->is_cancelled;
    unlock(self);
    return goes_on;
}

void pipeline_drain(pipeline *self) {
    lock(self);
    wait_until_empty(self);
    unlock(self);
}

pipeline_stats pipeline_totals(pipeline *self) {
    lock(self);
    pipeline_stats stats = self->stats;
    stats.threads = self->config.threads;
    stats.gpu_index = self->config.gpu_index;
    stats.read = self->step_seconds[SLOT_TO_READ];
    stats.cpu_coding = 0;
    for (slot_step step = SLOT_TO_SCAN; step <= SLOT_TO_JOIN; step++)
        stats.cpu_coding += self->step_seconds[step];
    stats.verifying = self->step_seconds[SLOT_TO_VERIFY];
    stats.write = self->step_seconds[SLOT_TO_WRITE];
    gpu_skip skip = stats.gpu_blocks ? GPU_NOT_SKIPPED : scheduler_explain(&self->scheduler);
    stats.gpu_skipped = skip && stats.gpu_failure.code ? GPU_SKIPPED_BROKEN : skip;
    unlock(self);
    return stats;
}

// For the planners.

const pipeline_config *queue_config(const queue *self) {
    return &self->config;
}

void queue_announce(queue *self, const job *next) {
    byte_range range = job_range(next);
    lock(self);
    scheduler_announce(&self->scheduler, MIN(source_remaining(next->from), range.end - range.start),
                       !next->from->seekable);
    unlock(self);
}

// A GPU needs a deep queue to run at full speed. While CUDA starts, reading runs ahead, so that a
// pipe keeps flowing, but leaves a slot for each batch that the GPU will redo. Decoding a pipe
// gains nothing from that, since writing sets its pace.
static size_t planning_depth(const queue *self, const job *owner) {
    const scheduler *plan = &self->scheduler;
    size_t deep = self->allowed.gpu_depth, shallow = self->allowed.cpu_depth;
    // A block with a contest or cuts takes several times as long, and the cores need work
    // meanwhile.
    bool is_uneven = task_cuts_blocks(&self->config.what) && !task_is_slow(&self->config.what);
    if (is_uneven && owner->from->seekable && plan->gpu == GPU_GONE)
        return MIN(2 * shallow, self->allowed.slots);
    bool decodes_pipe = !owner->from->seekable && self->config.what.decode;
    if (decodes_pipe || plan->gpu == GPU_OFF || plan->gpu == GPU_GONE)
        return shallow;
    return plan->gpu == GPU_STARTING ? MAX(deep - MIN(deep, plan->cores_coding), shallow) : deep;
}

slot *queue_acquire(queue *self, job *owner) {
    lock(self);
    consult_watcher(self);
    entry *item;
    for (;;) {
        size_t depth = self->scheduler.queue_depth = planning_depth(self, owner);
        item = queue_take_spare(self, depth + MIN(self->tiny_count, (size_t)2 * TINY_BACKLOG));
        if (item)
            break;
        wait_for_workers(self);
    }
    queue_pass_on_cancellation(self, owner);
    item->slot.part =
        (portion){.owner = owner, .last = owner->result.code != STATUS_OK, .linker = owner->linker};
    unlock(self);
    return &item->slot;
}

// Handing a lone, small batch to another thread gains nothing if the submitter only waits for it.
// Decoding a tiny one even takes less time than the hand-over.
static bool stays_on_this_thread(const queue *self, const entry *item) {
    const portion *part = &item->slot.part;
    bool is_small = part->last && part->read_size < SMALL_BATCH &&
                    batch_plain_size(&item->slot.work) < SMALL_BATCH;
    return self->end - self->oldest == 1 &&
           ((is_small && part->owner->is_awaited) || (item->is_tiny && self->config.what.decode));
}

void queue_push(queue *self, slot *planned, slot_step first) {
    entry *item = (entry *)planned;
    bool is_tiny = planned->part.last && planned->part.read_size < TINY_JOB &&
                   batch_plain_size(&planned->work) < TINY_JOB;
    lock(self);
    self->ring[self->end++ % SLOTS_MAX] = item;
    item->is_tiny = is_tiny;
    self->tiny_count += is_tiny;
    if (!planned->part.owner->from->seekable)
        scheduler_note_piped(&self->scheduler, planned->part.read_size, planned->part.last);
    queue_advance(self, item, MIN(first, SLOT_TO_SCAN));
    bool stays = stays_on_this_thread(self, item);
    failure start = stays ? (failure){0} : start_first_worker(self);
    if (start.code)
        planned->part.owner->result = start;
    if (stays || start.code)
        while ((item = queue_next_ready(self)))
            queue_take_step(self, item);
    queue_wake_cpu_worker(self);
    unlock(self);
}

// One slot of the new size is made before the old ones go, so that a failure changes nothing.
failure queue_fit(queue *self, size_t capacity) {
    if (capacity <= self->capacity) // only the caller's thread changes it
        return (failure){0};
    TRY(budget_check(&self->budget, capacity, 0));
    entry *first = queue_new_entry(self, capacity);
    if (!first)
        return NO_RESOURCES;
    lock(self);
    wait_until_empty(self);
    queue_free_spares(self, 0);
    queue_push_spare(self, first);
    self->capacity = capacity;
    self->allowed = budget_share(&self->budget, capacity);
    self->lead = budget_lead(&self->budget, capacity);
    self->scheduler.cores = self->allowed.coders;
    pthread_cond_broadcast(&self->gpu_wake);
    unlock(self);
    return (failure){0};
}

static void take_from_slots(queue *self, size_t size) {
    size_t each = slot_memory(&self->config.what, self->capacity);
    lock(self);
    self->set_aside_count = MIN(DIVIDE_UP(size, each), self->allowed.slots - 1);
    while (self->used_count > queue_slots_allowed(self))
        wait_for_workers(self);
    queue_free_spares(self, queue_slots_allowed(self) - self->used_count);
    unlock(self);
}

failure queue_set_aside(queue *self, size_t size) {
    TRY(budget_check(&self->budget, self->capacity, size));
    take_from_slots(self, size);
    return (failure){0};
}

failure queue_hold_history(queue *self, size_t size) {
    size_t counted;
    TRY(budget_check_history(&self->budget, self->capacity, size, &counted));
    take_from_slots(self, counted);
    return (failure){0};
}

size_t queue_lead(const queue *self) {
    return self->lead;
}

reference *queue_reference(queue *self) {
    return &self->reference;
}

linker *queue_linker(const queue *self) {
    return self->linker;
}

void queue_add_time(queue *self, slot_step step, double since) {
    double seconds = clock_seconds() - since;
    lock(self);
    self->step_seconds[step] += seconds;
    unlock(self);
}
