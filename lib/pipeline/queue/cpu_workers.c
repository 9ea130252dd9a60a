// What a CPU worker does: it takes one step after another, with whichever slot is ready.
#include "lib/pipeline/queue/state.h"

#include "lib/pipeline/far/linker.h"
#include "lib/pipeline/far/restorer.h"
#include "util/clock.h"
#include "util/pages.h"

// The GPU's thread reviews the scheduler's watch for as long as that is on.
static void review_new_watch(queue *self) {
    if (self->scheduler.gpu != GPU_OFF || !self->scheduler.watch.is_on)
        return;
    if (self->gpu.has_thread)
        pthread_cond_broadcast(&self->gpu_wake);
    else
        queue_start_gpu_thread(self);
}

// The steps. Each does its work between leave_lock() and retake_lock().

// Whatever else is ready goes to another worker.
static double leave_lock(queue *self) {
    queue_wake_cpu_worker(self);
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
        result =
            slot_copy_input(&item->slot, &item->original->slot, item->original->load.plain_size);
    else
        result = slot_read(&item->slot);
    retake_lock(self, SLOT_TO_READ, left_at);
    if (result.code)
        slot_fail(&item->slot, result);
}

static void far_step(queue *self, entry *item) {
    static failure (*const steps[])(slot * item) = {
        [SLOT_TO_SCAN] = linker_scan,   [SLOT_TO_INDEX] = linker_index,
        [SLOT_TO_MATCH] = linker_match, [SLOT_TO_SPREAD] = restorer_spread,
        [SLOT_TO_JOIN] = restorer_join,
    };
    slot_step step = item->step;
    double left_at = leave_lock(self);
    failure result = steps[step](&item->slot);
    retake_lock(self, step, left_at);
    if (result.code)
        slot_fail(&item->slot, result);
    if (step == SLOT_TO_MATCH)
        item->slot.part.linker = NULL;
}

// Two steps can lead back. Each shard of the index takes one. And the words of a linked block can
// be counted only once it is whole. So it goes through an engine a second time, as plain bytes.
static slot_step step_after(entry *item, slot_step step) {
    batch *work = &item->slot.work;
    if (step == SLOT_TO_INDEX && ++item->slot.part.shard < FAR_SHARDS)
        return SLOT_TO_INDEX;
    if (step != SLOT_TO_JOIN || !item->slot.what->keywords || work->blocks[0].result)
        return step + 1;
    work->is_plain = true;
    work->cpu_only = false;
    return SLOT_TO_CODE;
}

typedef struct {
    encode_monitor monitor; // first, so that its address is that of the whole
    entry *item;
} entry_monitor;

// An encoder calls this, without the lock. A replaced slot's job may be gone.
static bool note_bytes_coded(encode_monitor *monitor, size_t plain_size) {
    entry *item = ((entry_monitor *)monitor)->item;
    lock(item->owner);
    if (!item->is_replaced)
        queue_pass_on_cancellation(item->owner, item->slot.part.owner);
    bool is_wanted = !item->is_replaced && !item->slot.part.owner->result.code;
    item->bytes_coded = MIN(item->bytes_coded + plain_size, item->load.plain_size);
    unlock(item->owner);
    return is_wanted;
}

// These two run without the lock.

static failure code_batch(slot *item, void *scratch) {
    entry_monitor following = {{note_bytes_coded}, (entry *)item};
    task what = *item->what;
    if (task_is_slow(&what))
        what.params.monitor = &following.monitor;
    return batch_run(&item->work, &what, scratch);
}

static failure run_trial(slot *item, void *scratch) {
    return slot_encode_sample(item, TRIAL_SIZE, scratch);
}

// Scratch is allocated at its first use and when the slots have grown, without the lock. A small
// batch touches little of the slow levels' large scratch, so there each batch decides on huge
// pages.
static failure run_with_scratch(queue *self, slot *item, slot_step step,
                                failure (*run)(slot *item, void *scratch)) {
    size_t size = budget_scratch_size(&self->budget, item->capacity);
    scratch_pages old = self->cpu.scratch[self->cpu.coding];
    self->cpu.scratch[self->cpu.coding++] = (scratch_pages){0};
    bool is_slow = task_is_slow(item->what), is_new = !old.memory || old.size != size;
    bool is_large = is_slow ? batch_plain_size(&item->work) >= SMALL_BATCH : item->has_huge_pages;
    double left_at = leave_lock(self);
    if (is_new)
        pages_free(old.memory, old.size);
    void *scratch = is_new ? pages_allocate(size) : old.memory;
    if (scratch && is_large && (is_new || is_slow))
        pages_prefer_huge(scratch, size);
    else if (scratch && is_slow)
        pages_avoid_huge(scratch, size);
    failure result = scratch ? run(item, scratch) : NO_RESOURCES;
    retake_lock(self, step, left_at);
    self->cpu.scratch[--self->cpu.coding] = (scratch_pages){scratch, size};
    return result;
}

// The trial only reads the slot, which meanwhile goes on its way. If the trial fails for lack of
// memory, then so will the batch, and that reports it.
static void trial_step(queue *self, entry *item) {
    item->users++;
    run_with_scratch(self, &item->slot, SLOT_TO_CODE, run_trial);
    scheduler_end_trial(&self->scheduler, clock_seconds());
    queue_release(self, item);
}

static void code_step(queue *self, entry *item) {
    if (self->config.device == DEVICE_GPU && self->stats.gpu_failure.code && !item->load.cpu_only) {
        slot_fail(&item->slot, self->stats.gpu_failure);
        return;
    }
    bool was_watching = self->scheduler.watch.is_on;
    item->coding_since = clock_seconds();
    item->is_redoable = scheduler_begin_on_cpu(&self->scheduler, item->load, item->coding_since);
    if (!was_watching)
        review_new_watch(self);
    failure result = run_with_scratch(self, &item->slot, SLOT_TO_CODE, code_batch);
    bool was_cut_short = task_is_slow(&self->config.what) &&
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
    failure result = run_with_scratch(self, &item->slot, SLOT_TO_VERIFY, slot_verify);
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
    if (self->gpu.refusal.code)
        owner->result = self->gpu.refusal;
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
    if (owner->result.code == STATUS_WRITE_FAILED || owner->result.code == STATUS_CANCELLED)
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
        if (item->slot.part.output.new_header.start && !owner->result.code)
            owner->result = slot_write_new_header(&item->slot);
        owner->result.format = format_foreign_name(owner->format);
        if (owner->done)
            owner->done(owner);
        retake_lock(self, SLOT_TO_WRITE, left_at);
    }
    self->bytes_retired += item->slot.part.read_size;
    self->tiny_count -= item->is_tiny;
    if (++self->oldest == self->end)
        pthread_cond_signal(&self->planner_wake);
}

void queue_take_step(queue *self, entry *item) {
    static void (*const steps[])(queue *, entry *) = {
        [SLOT_TO_READ] = read_step,     [SLOT_TO_CODE] = code_step,
        [SLOT_TO_VERIFY] = verify_step, [SLOT_TO_CHECKSUM] = checksum_step,
        [SLOT_TO_ORDER] = order_step,   [SLOT_TO_WRITE] = write_step,
        [SLOT_TO_RETIRE] = retire_step, [SLOT_TO_SCAN] = far_step,
        [SLOT_TO_INDEX] = far_step,     [SLOT_TO_MATCH] = far_step,
        [SLOT_TO_SPREAD] = far_step,    [SLOT_TO_JOIN] = far_step,
    };
    slot_step step = item->step;
    queue_pass_on_cancellation(self, item->slot.part.owner);
    if (step == SLOT_TO_CODE && !self->is_cancelled &&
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
        queue_release(self, item->original);
    item->original = NULL;
    if (step == SLOT_TO_RETIRE || item->is_replaced)
        queue_release(self, item);
    else
        queue_advance(self, item, is_pointless ? SLOT_TO_ORDER : step_after(item, step));
}

void *queue_cpu_main(void *argument) {
    queue *self = argument;
    lock(self);
    while (!self->is_closing) {
        entry *item = queue_next_ready(self);
        if (item) {
            self->cpu.idle--;
            queue_take_step(self, item);
            self->cpu.idle++;
        } else {
            pthread_cond_wait(&self->cpu_wake, &self->lock);
        }
    }
    unlock(self);
    return NULL;
}
