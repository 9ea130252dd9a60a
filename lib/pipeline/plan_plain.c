// Cuts plain input into slots. Pipes are read here, in order; files are left for workers to read.
#include <string.h>

#include "lib/pipeline/hold.h"
#include "lib/pipeline/queue.h"
#include "util/clock.h"

void plan_add_read_time(pipeline *line, double since) {
    double seconds = clock_seconds() - since;
    pthread_mutex_lock(&line->lock);
    line->stats.read += seconds;
    pthread_mutex_unlock(&line->lock);
}

static uint64_t left_in_range(const job *owner) {
    byte_range range = job_range(owner);
    uint64_t end = range.start + MIN(range.end - range.start, owner->stated_size);
    return end - owner->from->position;
}

// A pipe cannot be read again, so each batch leaves its last bytes for the next.
static void pass_history_on(pipeline *line, slot *item) {
    batch *work = &item->work;
    size_t most = line->config.what.params.history_size, size = item->part.read_size;
    if (most == 0)
        return;
    size_t history = MIN(most, item->part.plain_position - job_range(item->part.owner).start);
    size_t next_history = MIN(most, history + size);
    work->history_size = (uint32_t)history;
    memcpy(work->plain - history, line->pipe_history, history);
    memcpy(line->pipe_history, work->plain + size - next_history, next_history);
}

// Fills the slot's plain buffer from `filled` on, and marks it as the last if the source ends.
static void read_plain(pipeline *line, slot *item, size_t filled) {
    portion *part = &item->part;
    source *from = part->owner->from;
    double start = clock_seconds();
    size_t wanted = MIN(line->capacity - filled, left_in_range(part->owner)), got;
    slot_expect(line, item, from->position - job_range(part->owner).start);
    if (from->seekable && filled == 0) {
        part->read_size = wanted;
        part->trouble = slot_read_plain(line, item);
        from->position += part->read_size = batch_plain_size(&item->work);
    } else {
        part->trouble = source_read(from, item->work.plain + filled, wanted, &got);
        part->read_size = filled + got;
        pass_history_on(line, item);
    }
    part->last = part->trouble.code || part->read_size < line->capacity;
    plan_add_read_time(line, start);
}

// From a pipe, this takes the byte away.
static bool has_byte_at(const source *from, uint64_t position) {
    uint8_t byte;
    size_t got;
    return source_read_at(from, position, &byte, 1, &got).code || got;
}

// The size from stat is only a claim, so a short batch is taken as the last only if nothing
// follows.
static bool defer_plain(pipeline *line, slot *item) {
    job *owner = item->part.owner;
    source *from = owner->from;
    size_t size = MIN(MIN(source_remaining(from), left_in_range(owner)), line->capacity);
    if (size < SMALL_BATCH)
        return false;
    if (size < line->capacity) {
        if (size < left_in_range(owner) && has_byte_at(from, from->size))
            return false;
        item->part.last = true;
    }
    slot_expect(line, item, size);
    item->part.is_deferred = true;
    item->part.read_position = from->position;
    item->part.read_size = size;
    from->position += size;
    return true;
}

static void skip_to_range(slot *first) {
    job *owner = first->part.owner;
    size_t start = job_range(owner).start, got;
    first->part.trouble = source_skip(owner->from, start, &got);
    first->part.last |= first->part.trouble.code || got < start;
}

static content_kind content_of(const job *owner) {
    if (!owner->range)
        return CONTENT_WHOLE;
    bool goes_on = left_in_range(owner) == 0 && has_byte_at(owner->from, owner->from->position);
    return goes_on ? CONTENT_PART : CONTENT_LAST_PART;
}

// The slot may hold the first `filled` bytes already.
static slot_state fill_plain(pipeline *line, slot *item, size_t filled) {
    item->work.is_plain = true;
    item->part.plain_position = item->part.owner->from->position - filled;
    if (filled == 0 && defer_plain(line, item))
        return SLOT_TO_READ;
    read_plain(line, item, filled);
    slot_cut(line, item, item->part.read_size);
    return SLOT_TO_CODE;
}

static void plan_slots(pipeline *line, slot *item, size_t filled) {
    job *owner = item->part.owner;
    for (;; item = queue_acquire(line, owner), filled = 0) {
        slot_state state = item->part.last ? SLOT_TO_CODE : fill_plain(line, item, filled);
        bool last = item->part.last;
        if (last)
            item->part.content = content_of(owner);
        queue_push(line, item, state);
        if (last)
            return;
    }
}

static void plan_held(pipeline *line, slot *item, const holding *held) {
    job *owner = item->part.owner;
    for (size_t done = 0;; item = queue_acquire(line, owner)) {
        size_t size = item->part.last ? 0 : MIN(held->size - done, line->capacity);
        slot_expect(line, item, size);
        if (size > 0)
            memcpy(item->work.plain, held->bytes + done, size);
        slot_cut(line, item, size);
        item->work.is_plain = true;
        item->part.plain_position = job_range(owner).start + done;
        item->part.read_size = size;
        done += size;
        bool last = item->part.last |= done == held->size;
        queue_push(line, item, SLOT_TO_CODE);
        if (last)
            return;
    }
}

// A file is taken at its word, and no more than that is read. A pipe is read to its end first, and
// so is a small file, because those in /sys claim a size that they do not have.
static void plan_with_size_first(pipeline *line, slot *item, uint64_t limit) {
    job *owner = item->part.owner;
    failure *trouble = &item->part.trouble;
    uint64_t size = MIN(source_remaining(owner->from), left_in_range(owner));
    bool is_held = size < SMALL_BATCH;
    holding held = {0};
    if (is_held && !item->part.last) {
        lookahead input;
        lookahead_open(&input, owner->from);
        *trouble = hold_read(line, &held, &input, MIN(left_in_range(owner), limit + 1));
        size = held.size;
    }
    if (trouble->code == STATUS_MEMORY_LIMIT && held.size > 0)
        trouble->code = STATUS_CANNOT_HOLD;
    else if (size > limit)
        *trouble = (failure){.code = STATUS_TOO_LARGE, .needed = limit + 1};
    item->part.last |= trouble->code != STATUS_OK;
    owner->stated_size = size;
    if (is_held)
        plan_held(line, item, &held);
    else
        plan_slots(line, item, 0);
    hold_release(line, &held);
}

void plan_encoding(pipeline *line, job *owner) {
    slot *item = queue_acquire(line, owner);
    skip_to_range(item);
    uint64_t size_limit = formats[owner->format].size_limit;
    if (size_limit)
        plan_with_size_first(line, item, size_limit);
    else
        plan_slots(line, item, 0);
}

void plan_copy(pipeline *line, slot *item, const uint8_t *head, size_t head_size) {
    memcpy(item->work.plain, head, head_size);
    plan_slots(line, item, head_size);
}
