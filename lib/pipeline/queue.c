// Hands each slot's next step to a thread.
//
// One lock guards all of `struct queue`, the entries in it, each job's `result` and each sink's
// `writers`. It is never held across a step. Static functions expect it held, unless they say so.
#include "lib/pipeline/queue.h"

#include <errno.h>
#include <math.h>
#include <pthread.h>
#include <stdlib.h>

#include "lib/pipeline/budget.h"
#include "lib/pipeline/order.h"
#include "lib/pipeline/scheduler.h"
#include "util/clock.h"
#include "util/pages.h"

// The slots may take half of the memory. CUDA must fit into the rest, or a cgroup would kill gcz.
#define GPU_HOST_MEMORY_MIN MIB(512)
// How often an idle GPU worker looks for batches that cores hold for too long, in seconds.
#define REDO_INTERVAL 0.02

enum {
    // A job this small takes little longer than waking a thread does. Its slot is called tiny.
    TINY_JOB = 16 << 10,
    TINY_BACKLOG = 32, // this many tiny slots are worth waking a thread for
};

typedef struct entry entry;
struct entry {
    slot slot; // first, so that a slot's address is its entry's
    slot_step step;
    bool is_taken; // a thread is taking that step
    bool is_tiny;
    workload load;       // from SLOT_TO_CODE on
    bool is_redoable;    // a core is coding it, though the GPU could
    double coding_since; // if so
    bool is_replaced;    // the GPU redoes it in another slot, which has its place in the ring
    entry *original;     // the one that it replaces, until it has copied the input from there
    size_t bytes_coded;  // at the slow levels, as far as is known
    unsigned users;      // it becomes a spare when none is left
    entry *next_spare;
};

struct queue {
    const pipeline_config *config;
    const output_form *form; // NULL if decoding
    pthread_mutex_t lock;
    pthread_cond_t planner_wake, cpu_wake, gpu_wake;
    bool is_closing;
    scheduler scheduler;
    order_state order; // it belongs to the thread that orders the slot at `unordered`

    // Positions in the ring count up for ever, and oldest <= unordered <= end.
    entry *ring[SLOTS_MAX];
    uint64_t oldest, unordered, end;
    size_t tiny_count; // in the ring

    budget budget;
    allowance allowed;
    size_t capacity; // of each slot
    entry *spares;
    size_t spare_count, used_count;
    size_t set_aside_count; // slots whose memory a planner uses for something else

    struct {
        pthread_t threads[THREADS_MAX + IO_WORKERS];
        unsigned count, idle;
        unsigned coding;            // those that hold scratch
        void *scratch[THREADS_MAX]; // a stack of what is not in use, from `coding` up
    } cpu;

    void *(*gpu_main)(void *);
    pthread_t gpu_thread;
    bool has_gpu_thread;
    failure gpu_refusal; // with DEVICE_GPU: why it did not start

    pipeline_stats stats;
    double step_seconds[SLOT_TO_RETIRE + 1];
    uint64_t bytes_retired;
};

static void lock(queue *self) {
    pthread_mutex_lock(&self->lock);
}

static void unlock(queue *self) {
    pthread_mutex_unlock(&self->lock);
}

static void wait_until(queue *self, pthread_cond_t *wake, double deadline) {
    if (isinf(deadline)) {
        pthread_cond_wait(wake, &self->lock);
        return;
    }
    time_t whole = (time_t)deadline;
    struct timespec time = {whole, (long)((deadline - (double)whole) * 1e9)};
    pthread_cond_timedwait(wake, &self->lock, &time);
}

static entry *entry_at(const queue *self, uint64_t position) {
    return self->ring[position % SLOTS_MAX];
}

static failure no_resources(int error_number) {
    return (failure){.code = STATUS_NO_RESOURCES, .error_number = error_number};
}

// The supply of slots.

static entry *new_entry(const queue *self, size_t capacity) {
    entry *item = calloc(1, sizeof *item);
    if (item && slot_open(&item->slot, &self->config->what, capacity))
        return item;
    free(item);
    return NULL;
}

static void push_spare(queue *self, entry *item) {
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

static void free_spares(queue *self, size_t kept) {
    while (self->spare_count > kept) {
        entry *item = pop_spare(self);
        slot_close(&item->slot);
        free(item);
    }
}

static size_t slots_allowed(const queue *self) {
    return self->allowed.slots - self->set_aside_count;
}

// When memory runs out, the slots that exist carry on. There is always at least one.
static entry *take_spare(queue *self, size_t limit) {
    if (self->used_count >= MIN(limit, slots_allowed(self)))
        return NULL;
    entry *item = self->spares ? pop_spare(self) : new_entry(self, self->capacity);
    if (!item)
        return NULL;
    self->used_count++;
    item->users = 1;
    item->is_taken = item->is_tiny = item->is_replaced = false;
    item->bytes_coded = 0;
    return item;
}

// The planner is woken for tiny slots only in bunches.
static void release(queue *self, entry *item) {
    if (--item->users > 0)
        return;
    slot_clear(&item->slot);
    push_spare(self, item);
    self->used_count--;
    if (!item->is_tiny || self->tiny_count <= TINY_BACKLOG)
        pthread_cond_signal(&self->planner_wake);
}

// A GPU needs a deep queue to run at full speed, but a pipe is too slow to fill one. While CUDA
// starts, reading runs ahead, but leaves a slot for each batch that the GPU will redo.
static size_t planning_depth(const queue *self, const job *owner) {
    const scheduler *plan = &self->scheduler;
    size_t deep = self->allowed.gpu_depth, shallow = self->allowed.cpu_depth;
    if (!owner->from->seekable || plan->gpu == GPU_OFF || plan->gpu == GPU_GONE)
        return shallow;
    return plan->gpu == GPU_STARTING ? MAX(deep - MIN(deep, plan->cores_coding), shallow) : deep;
}

// Choosing a step.

// Nothing may be written before it is known that the GPU that was asked for works.
static bool awaits_gpu(const queue *self) {
    return self->config->device == DEVICE_GPU && self->scheduler.gpu == GPU_STARTING;
}

static bool waits_for(const entry *item, slot_step step) {
    return !item->is_taken && item->step == step;
}

static bool waits_for_gpu(const queue *self, const entry *item) {
    return waits_for(item, SLOT_TO_CODE) && scheduler_gpu_takes(&self->scheduler, item->load);
}

static bool is_ready(const queue *self, const entry *item, size_t bytes_ahead, double now) {
    bool is_oldest = item == entry_at(self, self->oldest);
    bool has_free_coder = self->cpu.coding < self->allowed.coders;
    const sink *to;
    switch (item->step) {
    case SLOT_TO_READ:
    case SLOT_TO_CHECKSUM:
        return true;
    case SLOT_TO_CODE:
        return has_free_coder &&
               scheduler_cpu_takes(&self->scheduler, item->load, bytes_ahead, now);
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

// Ordering goes first, because all later slots wait for it. Otherwise the oldest slot does.
static entry *next_ready(const queue *self) {
    if (self->unordered < self->end && !awaits_gpu(self) &&
        waits_for(entry_at(self, self->unordered), SLOT_TO_ORDER))
        return entry_at(self, self->unordered);
    double now = self->scheduler.watch.is_on ? clock_seconds() : 0; // tiny files skip the call
    size_t bytes_ahead = 0;
    for (uint64_t at = self->oldest; at < self->end; at++) {
        entry *item = entry_at(self, at);
        if (!item->is_taken && is_ready(self, item, bytes_ahead, now))
            return item;
        bytes_ahead += waits_for_gpu(self, item) ? item->load.plain_size : 0;
    }
    return NULL;
}

// Moves a slot on to `step`, or past it if it has nothing to do there.
static void advance(queue *self, entry *item, slot_step step) {
    const batch *work = &item->slot.work;
    const portion *part = &item->slot.part;
    const task *what = &self->config->what;
    if (step == SLOT_TO_VERIFY && task_is_slow(what))
        item->bytes_coded = part->read_size;
    if (step == SLOT_TO_CODE && !batch_needs_engine(work, what))
        step = SLOT_TO_ORDER;
    if (step == SLOT_TO_VERIFY && (!self->config->verify || what->decode || !work->block_count))
        step = SLOT_TO_CHECKSUM;
    if (step == SLOT_TO_CHECKSUM && !(self->form && self->form->block_checksum))
        step = SLOT_TO_ORDER;
    if (step == SLOT_TO_WRITE && (!part->owner->to || part->output_size + part->appendix_size == 0))
        step = SLOT_TO_RETIRE;
    item->step = step;
    item->is_taken = false;
    if (step != SLOT_TO_CODE)
        return;
    item->load = (workload){part->read_size, batch_plain_size(work), work->cpu_only};
    if (waits_for_gpu(self, item))
        pthread_cond_broadcast(&self->gpu_wake);
}

// The threads.

static void *cpu_main(void *argument);

static failure add_cpu_worker(queue *self) {
    int error = pthread_create(&self->cpu.threads[self->cpu.count], NULL, cpu_main, self);
    self->cpu.count += !error;
    self->cpu.idle += !error;
    return error ? no_resources(error) : (failure){0};
}

// Threads start only when there is work for them. If one cannot start, the others do its share.
// Tiny slots are left to a worker that is awake, and will soon be back for more.
static void wake_cpu_worker(queue *self) {
    const entry *item = next_ready(self);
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
        add_cpu_worker(self);
}

// Wakes every thread whose wait depends on the GPU's state.
static void wake_all(queue *self) {
    pthread_cond_broadcast(&self->planner_wake);
    pthread_cond_broadcast(&self->gpu_wake);
    wake_cpu_worker(self);
}

static void lose_gpu(queue *self, failure why) {
    gpu_state was = self->scheduler.gpu;
    if (was == GPU_GONE)
        return;
    if (awaits_gpu(self))
        self->gpu_refusal = why;
    bool lacks_memory = why.code == STATUS_GPU_FULL || why.code == STATUS_MEMORY_LIMIT;
    self->stats.gpu_failed_midway =
        was == GPU_RUNNING && self->config->device == DEVICE_AUTO && !lacks_memory;
    self->stats.gpu_failure = why;
    self->scheduler.gpu = GPU_GONE;
    wake_all(self);
}

static void start_gpu_thread(queue *self) {
    int error = pthread_create(&self->gpu_thread, NULL, self->gpu_main, self);
    self->has_gpu_thread = !error;
    if (error)
        lose_gpu(self, no_resources(error));
}

// The GPU's thread reviews the scheduler's watch for as long as that is on.
static void review_new_watch(queue *self) {
    if (self->scheduler.gpu != GPU_OFF || !self->scheduler.watch.is_on)
        return;
    if (self->has_gpu_thread)
        pthread_cond_broadcast(&self->gpu_wake);
    else
        start_gpu_thread(self);
}

// The steps. Each does its work between leave_lock() and retake_lock().

// Whatever else is ready goes to another worker.
static double leave_lock(queue *self) {
    wake_cpu_worker(self);
    unlock(self);
    return clock_seconds();
}

static void retake_lock(queue *self, slot_step step, double left_at) {
    double seconds = clock_seconds() - left_at;
    lock(self);
    self->step_seconds[step] += seconds;
}

static void read_step(queue *self, entry *item) {
    failure result = {0};
    double left_at = leave_lock(self);
    if (item->original)
        slot_copy_input(&item->slot, &item->original->slot);
    else
        result = slot_read(&item->slot);
    retake_lock(self, SLOT_TO_READ, left_at);
    if (result.code)
        slot_fail(&item->slot, result);
}

typedef struct {
    encode_monitor monitor; // first, so that its address is that of the whole
    queue *owner;
    entry *item;
} entry_monitor;

// An encoder calls this, without the lock. A replaced slot's job may be gone.
static bool note_bytes_coded(encode_monitor *monitor, size_t plain_size) {
    const entry_monitor *of = (entry_monitor *)monitor;
    entry *item = of->item;
    lock(of->owner);
    bool is_wanted = !item->is_replaced && !item->slot.part.owner->result.code;
    item->bytes_coded = MIN(item->bytes_coded + plain_size, item->load.plain_size);
    unlock(of->owner);
    return is_wanted;
}

// These three run without the lock.

static failure code_batch(queue *self, slot *item, void *scratch) {
    entry_monitor following = {{note_bytes_coded}, self, (entry *)item};
    task what = *item->what;
    if (task_is_slow(&what))
        what.params.monitor = &following.monitor;
    return batch_run(&item->work, &what, scratch);
}

static failure run_trial(queue *self, slot *item, void *scratch) {
    (void)self;
    return slot_encode_sample(item, TRIAL_SIZE, scratch);
}

static failure verify_batch(queue *self, slot *item, void *scratch) {
    (void)self;
    return slot_verify(item, scratch);
}

// Scratch is allocated at its first use, without the lock. A small batch touches little of the slow
// levels' large scratch, so there each batch decides on huge pages.
static failure run_with_scratch(queue *self, slot *item, slot_step step,
                                failure (*run)(queue *self, slot *item, void *scratch)) {
    size_t size = self->budget.scratch_size;
    void *scratch = self->cpu.scratch[self->cpu.coding];
    self->cpu.scratch[self->cpu.coding++] = NULL;
    bool is_slow = task_is_slow(item->what), is_new = !scratch;
    bool is_large = is_slow ? batch_plain_size(&item->work) >= SMALL_BATCH : item->has_huge_pages;
    double left_at = leave_lock(self);
    if (is_new)
        scratch = pages_allocate(size);
    if (scratch && is_large && (is_new || is_slow))
        pages_prefer_huge(scratch, size);
    else if (scratch && is_slow)
        pages_avoid_huge(scratch, size);
    failure result = scratch ? run(self, item, scratch) : no_resources(errno);
    retake_lock(self, step, left_at);
    self->cpu.scratch[--self->cpu.coding] = scratch;
    return result;
}

// The trial only reads the slot, which meanwhile goes on its way. If the trial fails for lack of
// memory, then so will the batch, and that reports it.
static void trial_step(queue *self, entry *item) {
    item->users++;
    run_with_scratch(self, &item->slot, SLOT_TO_CODE, run_trial);
    scheduler_end_trial(&self->scheduler, clock_seconds());
    release(self, item);
}

static void code_step(queue *self, entry *item) {
    if (self->config->device == DEVICE_GPU && self->stats.gpu_failure.code &&
        !item->load.cpu_only) {
        slot_fail(&item->slot, self->stats.gpu_failure);
        return;
    }
    bool was_watching = self->scheduler.watch.is_on;
    item->coding_since = clock_seconds();
    item->is_redoable = scheduler_begin_on_cpu(&self->scheduler, item->load, item->coding_since);
    if (!was_watching)
        review_new_watch(self);
    failure result = run_with_scratch(self, &item->slot, SLOT_TO_CODE, code_batch);
    bool was_cut_short = task_is_slow(&self->config->what) &&
                         (item->is_replaced || item->slot.part.owner->result.code);
    if (item->is_redoable && was_cut_short)
        scheduler_drop_on_cpu(&self->scheduler, item->load, item->coding_since, clock_seconds());
    else if (item->is_redoable)
        scheduler_end_on_cpu(&self->scheduler, item->load, item->coding_since, clock_seconds());
    item->is_redoable = false;
    if (item->is_replaced)
        self->scheduler.cores_overtaken--;
    else if (result.code || was_cut_short)
        slot_fail(&item->slot, result.code ? result : item->slot.part.owner->result);
    else
        self->stats.cpu_blocks += item->slot.work.block_count;
}

static void verify_step(queue *self, entry *item) {
    failure result = run_with_scratch(self, &item->slot, SLOT_TO_VERIFY, verify_batch);
    if (result.code)
        slot_fail(&item->slot, result);
}

static void checksum_step(queue *self, entry *item) {
    double left_at = leave_lock(self);
    form_checksum_blocks(self->form, &item->slot.work);
    retake_lock(self, SLOT_TO_CHECKSUM, left_at);
}

static void order_step(queue *self, entry *item) {
    job *owner = item->slot.part.owner;
    if (self->gpu_refusal.code)
        owner->result = self->gpu_refusal;
    bool has_failed = owner->result.code != STATUS_OK;
    double left_at = leave_lock(self);
    order_slot(&self->order, &item->slot, has_failed);
    retake_lock(self, SLOT_TO_ORDER, left_at);
    if (!owner->result.code)
        owner->result = item->slot.part.trouble;
    self->unordered++;
}

// The slots before a job's failure are still written, unless writing is what failed.
static void write_step(queue *self, entry *item) {
    job *owner = item->slot.part.owner;
    if (owner->result.code == STATUS_WRITE_FAILED)
        return;
    owner->to->writers++;
    double left_at = leave_lock(self);
    failure result = slot_write(&item->slot);
    retake_lock(self, SLOT_TO_WRITE, left_at);
    owner->to->writers--;
    if (result.code)
        owner->result = result;
}

static void retire_step(queue *self, entry *item) {
    job *owner = item->slot.part.owner;
    if (item->slot.part.last) {
        self->stats.bytes_in += owner->bytes_in;
        self->stats.bytes_out += owner->bytes_out;
        double left_at = leave_lock(self);
        if (item->slot.part.new_header.start && !owner->result.code)
            owner->result = slot_write_new_header(&item->slot);
        owner->result.format = format_foreign_name(owner->format);
        owner->done(owner);
        retake_lock(self, SLOT_TO_WRITE, left_at);
    }
    self->bytes_retired += item->slot.part.read_size;
    self->tiny_count -= item->is_tiny;
    if (++self->oldest == self->end)
        pthread_cond_signal(&self->planner_wake);
}

static void take_step(queue *self, entry *item) {
    static void (*const steps[])(queue *, entry *) = {
        [SLOT_TO_READ] = read_step,     [SLOT_TO_CODE] = code_step,
        [SLOT_TO_VERIFY] = verify_step, [SLOT_TO_CHECKSUM] = checksum_step,
        [SLOT_TO_ORDER] = order_step,   [SLOT_TO_WRITE] = write_step,
        [SLOT_TO_RETIRE] = retire_step,
    };
    slot_step step = item->step;
    if (step == SLOT_TO_CODE &&
        scheduler_begin_trial(&self->scheduler, item->load, clock_seconds())) {
        review_new_watch(self);
        trial_step(self, item);
        return;
    }
    item->is_taken = true;
    bool is_pointless = step < SLOT_TO_ORDER && item->slot.part.owner->result.code;
    if (!is_pointless)
        steps[step](self, item);
    if (item->original)
        release(self, item->original);
    item->original = NULL;
    if (step == SLOT_TO_RETIRE || item->is_replaced)
        release(self, item);
    else
        advance(self, item, is_pointless ? SLOT_TO_ORDER : step + 1);
}

static void *cpu_main(void *argument) {
    queue *self = argument;
    lock(self);
    while (!self->is_closing) {
        entry *item = next_ready(self);
        if (item) {
            self->cpu.idle--;
            take_step(self, item);
            self->cpu.idle++;
        } else {
            pthread_cond_wait(&self->cpu_wake, &self->lock);
        }
    }
    unlock(self);
    return NULL;
}

// For the pipeline.

static void wait_until_empty(queue *self) {
    while (self->oldest < self->end)
        pthread_cond_wait(&self->planner_wake, &self->lock);
}

static failure start_threads(queue *self) {
    if (self->scheduler.gpu == GPU_STARTING)
        start_gpu_thread(self);
    else if (!gpu_cuda_version() && self->config->device == DEVICE_AUTO)
        lose_gpu(self, (failure){.code = STATUS_GPU_NOT_BUILT});
    else if (self->budget.usable < GPU_HOST_MEMORY_MIN)
        lose_gpu(self, (failure){.code = STATUS_MEMORY_LIMIT, .needed = GPU_HOST_MEMORY_MIN});
    return add_cpu_worker(self);
}

failure queue_open(queue **opened, const pipeline_config *config, void *(*gpu_main)(void *)) {
    queue *self = *opened = calloc(1, sizeof *self);
    if (!self)
        return no_resources(errno);
    self->config = self->order.config = config;
    self->form = config->what.decode ? NULL : format_form(config->format, config->seekable);
    self->scheduler = scheduler_of(config);
    self->budget = budget_of(config);
    self->gpu_main = gpu_main;
    self->lock = (pthread_mutex_t)PTHREAD_ADAPTIVE_MUTEX_INITIALIZER_NP; // it is held briefly
    pthread_condattr_t monotonic;
    pthread_condattr_init(&monotonic);
    pthread_condattr_setclock(&monotonic, CLOCK_MONOTONIC);
    pthread_cond_init(&self->planner_wake, &monotonic);
    pthread_cond_init(&self->cpu_wake, &monotonic);
    pthread_cond_init(&self->gpu_wake, &monotonic);
    pthread_condattr_destroy(&monotonic);

    // For decoding the slots start small, and grow when an archive's blocks need it.
    size_t block_size = config->what.decode ? BLOCK_SIZE_MIN : config->what.block_size;
    failure result = queue_fit(self, batch_capacity(block_size));
    lock(self);
    if (!result.code)
        result = start_threads(self);
    unlock(self);
    return result;
}

void queue_close(queue *self) {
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
    if (self->has_gpu_thread)
        pthread_join(self->gpu_thread, NULL);

    order_close(&self->order);
    free_spares(self, 0);
    for (size_t i = 0; i < THREADS_MAX; i++)
        pages_free(self->cpu.scratch[i], self->budget.scratch_size);
    pthread_cond_destroy(&self->gpu_wake);
    pthread_cond_destroy(&self->cpu_wake);
    pthread_cond_destroy(&self->planner_wake);
    pthread_mutex_destroy(&self->lock);
    free(self);
}

const pipeline_config *queue_config(const queue *self) {
    return self->config;
}

void queue_announce(queue *self, const job *next) {
    byte_range range = job_range(next);
    lock(self);
    scheduler_announce(&self->scheduler, MIN(source_remaining(next->from), range.end - range.start),
                       !next->from->seekable);
    unlock(self);
}

failure queue_await_gpu(queue *self) {
    lock(self);
    while (awaits_gpu(self))
        pthread_cond_wait(&self->planner_wake, &self->lock);
    failure result = self->gpu_refusal;
    unlock(self);
    return result;
}

uint64_t queue_progress(queue *self) {
    lock(self);
    uint64_t bytes = self->bytes_retired;
    for (uint64_t at = self->oldest; at < self->end; at++)
        bytes += entry_at(self, at)->bytes_coded;
    unlock(self);
    return bytes;
}

pipeline_stats queue_drain(queue *self) {
    lock(self);
    wait_until_empty(self);
    pipeline_stats stats = self->stats;
    stats.read = self->step_seconds[SLOT_TO_READ];
    stats.cpu_coding = self->step_seconds[SLOT_TO_CODE];
    stats.verifying = self->step_seconds[SLOT_TO_VERIFY];
    stats.write = self->step_seconds[SLOT_TO_WRITE];
    gpu_skip skip = stats.gpu_blocks ? GPU_NOT_SKIPPED : scheduler_explain(&self->scheduler);
    stats.gpu_skipped = skip && stats.gpu_failure.code ? GPU_SKIPPED_BROKEN : skip;
    unlock(self);
    return stats;
}

// For the planners.

slot *queue_acquire(queue *self, job *owner) {
    lock(self);
    entry *item;
    for (;;) {
        size_t depth = self->scheduler.queue_depth = planning_depth(self, owner);
        if ((item = take_spare(self, depth + MIN(self->tiny_count, (size_t)2 * TINY_BACKLOG))))
            break;
        pthread_cond_wait(&self->planner_wake, &self->lock);
    }
    item->slot.part = (portion){.owner = owner, .last = owner->result.code != STATUS_OK};
    unlock(self);
    return &item->slot;
}

void queue_push(queue *self, slot *planned, slot_step first) {
    entry *item = (entry *)planned;
    bool is_tiny = planned->part.last && planned->part.read_size < TINY_JOB &&
                   batch_plain_size(&planned->work) < TINY_JOB;
    lock(self);
    self->ring[self->end++ % SLOTS_MAX] = item;
    item->is_tiny = is_tiny;
    self->tiny_count += is_tiny;
    advance(self, item, first);
    // Decoding a lone tiny file takes less time than moving it to another core.
    if (is_tiny && self->config->what.decode && self->end - self->oldest == 1)
        while ((item = next_ready(self)))
            take_step(self, item);
    wake_cpu_worker(self);
    unlock(self);
}

// One slot of the new size is made before the old ones go, so that a failure changes nothing.
failure queue_fit(queue *self, size_t capacity) {
    if (capacity <= self->capacity) // only the caller's thread changes it
        return (failure){0};
    failure result = budget_check(&self->budget, capacity, 0);
    if (result.code)
        return result;
    entry *first = new_entry(self, capacity);
    if (!first)
        return no_resources(errno);
    lock(self);
    wait_until_empty(self);
    free_spares(self, 0);
    push_spare(self, first);
    self->capacity = capacity;
    self->allowed = budget_share(&self->budget, capacity);
    self->scheduler.cores = self->allowed.coders;
    pthread_cond_broadcast(&self->gpu_wake);
    unlock(self);
    return result;
}

failure queue_set_aside(queue *self, size_t size) {
    failure result = budget_check(&self->budget, self->capacity, size);
    if (result.code)
        return result;
    size_t each = slot_memory(&self->config->what, self->capacity);
    lock(self);
    self->set_aside_count = MIN(DIVIDE_UP(size, each), self->allowed.slots - 1);
    while (self->used_count > slots_allowed(self))
        pthread_cond_wait(&self->planner_wake, &self->lock);
    free_spares(self, slots_allowed(self) - self->used_count);
    unlock(self);
    return result;
}

void queue_add_time(queue *self, slot_step step, double since) {
    retake_lock(self, step, since);
    unlock(self);
}

// For the GPU workers.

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
        wake_all(self);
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
        lose_gpu(self, result);
    else
        self->scheduler.gpu = GPU_RUNNING;
    wake_all(self);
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
        entry *copy = take_spare(self, SLOTS_MAX);
        if (!copy)
            return;
        copy->slot.part = slow->slot.part;
        copy->original = slow;
        copy->bytes_coded = slow->bytes_coded;
        slow->users++;
        slow->is_replaced = true;
        self->scheduler.cores_overtaken++;
        self->ring[at % SLOTS_MAX] = copy;
        advance(self, copy, SLOT_TO_READ);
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
        if (waits_for_gpu(self, item)) {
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
        wake_cpu_worker(self);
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
        advance(self, (entry *)done->slots[i], failed ? SLOT_TO_CODE : SLOT_TO_VERIFY);
    }
    wake_cpu_worker(self);
    unlock(self);
}

void queue_lose_gpu(queue *self, failure why) {
    lock(self);
    lose_gpu(self, why);
    unlock(self);
}
