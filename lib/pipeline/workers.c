// The CPU threads. Each takes the oldest slot that has a step to do: read, code, verify, write or
// retire. The submitting thread may stand in for them.
#include <errno.h>

#include "lib/pipeline/queue.h"
#include "util/clock.h"
#include "util/pages.h"

// Brackets the part of a step that runs without the lock, and times it. Whatever else is ready
// goes to another worker.
static double leave_lock(pipeline *line) {
    workers_wake(line);
    pthread_mutex_unlock(&line->lock);
    return clock_seconds();
}

static double retake_lock(pipeline *line, double left_at) {
    double seconds = clock_seconds() - left_at;
    pthread_mutex_lock(&line->lock);
    return seconds;
}

static void give_up(slot *item, failure why) {
    item->part.trouble = why;
    item->work.block_count = 0;
}

static slot_state read_slot(pipeline *line, slot *item) {
    portion *part = &item->part;
    size_t got = 0;
    double left_at = leave_lock(line);
    failure result = item->work.is_plain ? slot_read_plain(line, item)
                                         : source_read_at(part->owner->from, part->read_position,
                                                          item->work.packed, part->read_size, &got);
    if (result.code)
        give_up(item, result);
    else if (!item->work.is_plain && got < part->read_size)
        give_up(item, (failure){.code = STATUS_TRUNCATED,
                                .block = part->first_block,
                                .offset = item->header_offsets[0]});
    double seconds = retake_lock(line, left_at);
    line->stats.read += seconds;
    return SLOT_TO_CODE;
}

// Lends the step a coder's scratch, runs it without the lock, and returns the seconds taken.
static double run_with_scratch(pipeline *line, slot *item, slot_state state) {
    size_t scratch_size = line->workers.scratch_size;
    void *scratch = line->workers.scratch[line->workers.coding];
    line->workers.scratch[line->workers.coding++] = NULL;
    double left_at = leave_lock(line);
    if (!scratch) {
        scratch = pages_allocate(scratch_size);
        if (scratch && item->huge)
            pages_prefer_huge(scratch, scratch_size);
    }
    failure result = {0};
    if (!scratch)
        result = (failure){.code = STATUS_NO_RESOURCES, .error_number = errno};
    else if (state == SLOT_TO_VERIFY)
        result = verify_slot(item, &line->config.what, scratch);
    else
        result = batch_run(&item->work, &line->config.what, scratch);
    double seconds = retake_lock(line, left_at);
    if (result.code)
        give_up(item, result);
    line->workers.scratch[--line->workers.coding] = scratch;
    return seconds;
}

static slot_state code_slot(pipeline *line, slot *item) {
    if (line->config.device == DEVICE_GPU && !item->work.cpu_only) {
        give_up(item, line->gpu.why_gone);
        return SLOT_TO_PLACE;
    }
    sharing_cpu_begins(line, item);
    double seconds = run_with_scratch(line, item, SLOT_TO_CODE);
    sharing_cpu_ends(line, item, seconds);
    line->stats.cpu_coding += seconds;
    line->stats.cpu_blocks += item->overtaken ? 0 : item->work.block_count;
    return SLOT_TO_PLACE;
}

static slot_state check_slot(pipeline *line, slot *item) {
    double seconds = run_with_scratch(line, item, SLOT_TO_VERIFY);
    line->stats.verifying += seconds;
    item->part.verified = true;
    return SLOT_TO_PLACE;
}

static slot_state place_slot(pipeline *line, slot *item) {
    portion *part = &item->part;
    job *owner = part->owner;
    if (line->gpu.why_not_started.code)
        owner->result = line->gpu.why_not_started;
    part->is_dropped = owner->result.code != STATUS_OK;
    double left_at = leave_lock(line);
    order_place(line, item);
    retake_lock(line, left_at);
    if (!owner->result.code)
        owner->result = part->trouble;
    line->unplaced++;
    return owner->to && part->output_size + part->appendix_size ? SLOT_TO_WRITE : SLOT_TO_RETIRE;
}

static slot_state write_slot(pipeline *line, slot *item) {
    const portion *part = &item->part;
    job *owner = part->owner;
    if (owner->result.code == STATUS_WRITE_FAILED)
        return SLOT_TO_RETIRE;
    owner->to->writers++;
    double left_at = leave_lock(line);
    failure result = sink_write(owner->to, part->output_position, part->output, part->output_size);
    if (!result.code && part->appendix)
        result = sink_write(owner->to, part->output_position + part->output_size, part->appendix,
                            part->appendix_size);
    double seconds = retake_lock(line, left_at);
    owner->to->writers--;
    line->stats.write += seconds;
    if (result.code)
        owner->result = result;
    return SLOT_TO_RETIRE;
}

static void finish_job(pipeline *line, job *finished) {
    line->stats.bytes_in += finished->bytes_in;
    line->stats.bytes_out += finished->bytes_out;
    finished->result.format = format_foreign_name(finished->format);
    double left_at = leave_lock(line);
    finished->done(finished);
    double seconds = retake_lock(line, left_at);
    line->stats.write += seconds;
}

static bool takes_another_writer(const sink *to) {
    return to->positioned && to->writers < to->writers_wanted;
}

static bool can_step(const pipeline *line, uint64_t position) {
    const slot *item = queue_at(line, position);
    switch (item->state) {
    case SLOT_TO_READ:
        return true;
    case SLOT_TO_CODE:
        return sharing_cpu_takes(line, item) && line->workers.coding < line->workers.coders_allowed;
    case SLOT_TO_VERIFY:
        return line->workers.coding < line->workers.coders_allowed;
    case SLOT_TO_PLACE:
        return position == line->unplaced && !queue_is_held(line);
    case SLOT_TO_WRITE:
        return position == line->oldest || takes_another_writer(item->part.owner->to);
    case SLOT_TO_RETIRE:
        return position == line->oldest;
    default:
        return false;
    }
}

// Placing goes first, since all later slots wait for it.
static slot *next_step(const pipeline *line) {
    if (line->unplaced < line->end && queue_at(line, line->unplaced)->state == SLOT_TO_PLACE &&
        can_step(line, line->unplaced))
        return queue_at(line, line->unplaced);
    for (uint64_t position = line->oldest; position < line->end; position++)
        if (can_step(line, position))
            return queue_at(line, position);
    return NULL;
}

static void step(pipeline *line, slot *item) {
    slot_state state = item->state;
    item->state = SLOT_BUSY;
    if (state == SLOT_TO_RETIRE) {
        if (item->part.last)
            finish_job(line, item->part.owner);
        queue_pop(line);
    } else if (state == SLOT_TO_WRITE) {
        queue_advance(line, item, write_slot(line, item));
    } else if (state == SLOT_TO_PLACE) {
        queue_advance(line, item, place_slot(line, item));
    } else if (item->part.owner->result.code) {
        queue_advance(line, item, SLOT_TO_PLACE);
    } else if (state == SLOT_TO_READ) {
        queue_advance(line, item, read_slot(line, item));
    } else if (state == SLOT_TO_VERIFY) {
        queue_advance(line, item, check_slot(line, item));
    } else {
        slot_state next = code_slot(line, item);
        if (item->overtaken)
            queue_release(line, item);
        else
            queue_advance(line, item, next);
    }
}

void workers_stand_in(pipeline *line) {
    for (slot *item; (item = next_step(line));)
        step(line, item);
}

static void *worker_main(void *argument) {
    pipeline *line = argument;
    pthread_mutex_lock(&line->lock);
    while (!line->closing) {
        slot *item = next_step(line);
        if (item) {
            line->workers.idle--;
            step(line, item);
            line->workers.idle++;
        } else {
            pthread_cond_wait(&line->workers.wake, &line->lock);
        }
    }
    pthread_mutex_unlock(&line->lock);
    return NULL;
}

failure workers_add(pipeline *line) {
    int error =
        pthread_create(&line->workers.threads[line->workers.count], NULL, worker_main, line);
    if (error)
        return (failure){.code = STATUS_NO_RESOURCES, .error_number = error};
    line->workers.count++;
    line->workers.idle++;
    return (failure){0};
}

// Threads start only when there is work for them. If one cannot, the others do its share.
// Tiny slots are left to a worker that is awake, unless it is still coding an overtaken slot.
void workers_wake(pipeline *line) {
    const slot *item = next_step(line);
    bool one_is_awake = line->workers.idle + line->workers.overtaken < line->workers.count;
    bool all_tiny = line->tiny_slots == line->end - line->oldest;
    bool can_wait = item && all_tiny && one_is_awake &&
                    (item->state != SLOT_TO_CODE || line->tiny_slots < TINY_BACKLOG);
    if (!item || can_wait)
        return;
    unsigned wanted = line->workers.coders_allowed + line->workers.overtaken;
    if (line->workers.idle > 0)
        pthread_cond_signal(&line->workers.wake);
    else if (line->workers.count < MIN(wanted, THREADS_MAX) + IO_WORKERS)
        workers_add(line);
}
