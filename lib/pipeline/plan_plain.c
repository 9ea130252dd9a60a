// Cuts plain input into batches. A pipe is read here, but most of a file is left for the workers.
#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "lib/pipeline/hold.h"
#include "lib/pipeline/plan.h"
#include "util/clock.h"

// The seconds for which a complete block waits for a pipe to fill the rest of its batch.
#define BLOCK_PATIENCE 0.04

// What lasts from one batch of a pipe to the next.
typedef struct {
    size_t block_size;    // the input may be cut at any multiple of this
    double flush_timeout; // in seconds; it may be infinite
    uint8_t *carried;     // the next batch's history, and then its first bytes
    size_t partial_size;  // of those first bytes, which are less than a block
    double partial_since; // when the first of them arrived
} pipe_state;

static uint64_t left_in_range(const job *owner) {
    byte_range range = job_range(owner);
    uint64_t end = range.start + MIN(range.end - range.start, owner->stated_size);
    return end - owner->from->position;
}

// From a pipe, this takes the byte away.
static bool has_byte_at(const source *from, uint64_t position) {
    uint8_t byte;
    size_t got;
    return source_read_at(from, position, &byte, 1, &got).code || got;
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

// The size from stat() is only a claim, so a short batch is left to a worker only if nothing
// follows it. Otherwise it is read here, which finds the true end.
static slot_step plan_file_batch(queue *slots, slot *item) {
    portion *part = &item->part;
    source *from = part->owner->from;
    size_t most = MIN(left_in_range(part->owner), item->capacity);
    size_t claimed = MIN(source_remaining(from), most);
    bool is_deferred =
        claimed >= SMALL_BATCH && (claimed == most || !has_byte_at(from, from->size));
    item->work.is_plain = true;
    part->plain_position = from->position;
    part->read_size = is_deferred ? claimed : most;
    slot_expect(item, claimed);
    if (!is_deferred) {
        double start = clock_seconds();
        part->trouble = slot_read(item);
        part->read_size = batch_plain_size(&item->work);
        queue_add_time(slots, SLOT_TO_READ, start);
    }
    from->position += part->read_size;
    part->last = part->trouble.code || part->read_size < item->capacity;
    return is_deferred ? SLOT_TO_READ : SLOT_TO_CODE;
}

// Whether the input is on the GPU that will encode it, and no other step needs its bytes.
static bool stays_on_gpu(const pipeline_config *config, const source *from) {
    return from->gpu_memory && config->device == DEVICE_GPU && !config->verify &&
           !config->what.decode && !task_links_blocks(&config->what) &&
           codecs[config->what.params.codec].gpu_encodes &&
           !format_form(config->format, config->seekable)->reads_plain;
}

static void plan_gpu_batch(slot *item) {
    portion *part = &item->part;
    source *from = part->owner->from;
    size_t most = MIN(left_in_range(part->owner), item->capacity);
    part->plain_position = from->position;
    part->read_size = MIN(source_remaining(from), most);
    part->last = part->read_size < item->capacity;
    item->work.is_plain = true;
    item->work.gpu_plain = (uint8_t *)from->gpu_memory + from->position;
    item->work.history_size = (uint32_t)slot_history_size(item, from->position);
    slot_expect(item, part->read_size);
    slot_cut(item, part->read_size);
    from->position += part->read_size;
}

// Reads until the slot is full, the input ends, or the pipe stalls while bytes are due to be
// written. Returns how many of the `*filled` bytes make the batch. Without a flush, a stall cuts
// only between blocks, so it does not change the output.
static size_t read_pipe(pipe_state *pipe, slot *item, size_t *filled) {
    portion *part = &item->part;
    source *from = part->owner->from;
    size_t wanted = *filled + MIN(item->capacity - *filled, left_in_range(part->owner));
    double flush_due = INFINITY, blocks_due = INFINITY;
    for (size_t got = 1; got > 0 && !part->trouble.code && *filled < wanted; *filled += got) {
        size_t partial = *filled % pipe->block_size;
        if (*filled > 0)
            flush_due = MIN(flush_due, pipe->partial_since + pipe->flush_timeout);
        if (*filled > partial && isinf(blocks_due))
            blocks_due = clock_seconds() + BLOCK_PATIENCE;
        double due = MIN(flush_due, blocks_due);
        if (!isinf(due) && !source_await(from, due))
            return flush_due <= blocks_due ? *filled : *filled - partial;
        part->trouble = source_read_some(from, item->work.plain + *filled, wanted - *filled, &got);
        if (partial == 0 || partial + got >= pipe->block_size)
            pipe->partial_since = clock_seconds();
    }
    part->last = part->trouble.code || *filled < item->capacity;
    return *filled;
}

// A pipe cannot be read again, so each batch hands on the bytes that the next one needs too.
static slot_step plan_pipe_batch(queue *slots, pipe_state *pipe, slot *item, size_t filled) {
    double start = clock_seconds();
    portion *part = &item->part;
    uint8_t *plain = item->work.plain;
    filled += pipe->partial_size;
    part->plain_position = part->owner->from->position - filled;
    slot_expect(item, part->plain_position - job_range(part->owner).start);
    size_t history = slot_history_size(item, part->plain_position);
    memcpy(plain - history, pipe->carried, history + pipe->partial_size);
    item->work.history_size = (uint32_t)history;
    item->work.is_plain = true;

    size_t size = part->read_size = read_pipe(pipe, item, &filled);
    slot_cut(item, size);
    history = slot_history_size(item, part->plain_position + size);
    pipe->partial_size = filled - size;
    memcpy(pipe->carried, plain + size - history, history + pipe->partial_size);
    queue_add_time(slots, SLOT_TO_READ, start);
    return SLOT_TO_CODE;
}

void plan_plain(queue *slots, slot *item, size_t filled) {
    job *owner = item->part.owner;
    const task *what = item->what;
    bool is_pipe = !owner->from->seekable;
    unsigned timeout_ms = queue_config(slots)->flush_timeout_ms;
    pipe_state pipe = {.block_size = what->decode ? 1 : what->block_size,
                       .flush_timeout = timeout_ms && !what->decode ? timeout_ms / 1e3 : INFINITY,
                       .carried = is_pipe ? malloc(slot_carry_size(what) + 1) : NULL};
    if (owner->from->feed)
        pipe.flush_timeout = 0; // it stalls only to be flushed
    for (bool last = false; !last; filled = 0) {
        slot_step first = SLOT_TO_CODE;
        if (is_pipe && !pipe.carried) {
            slot_fail(item, NO_RESOURCES);
            item->part.last = true;
        } else if (!item->part.last && stays_on_gpu(queue_config(slots), owner->from)) {
            plan_gpu_batch(item);
        } else if (!item->part.last) {
            first = is_pipe ? plan_pipe_batch(slots, &pipe, item, filled)
                            : plan_file_batch(slots, item);
        }
        last = item->part.last;
        if (last)
            item->part.content = content_of(owner);
        queue_push(slots, item, first);
        item = last ? NULL : queue_acquire(slots, owner);
    }
    free(pipe.carried);
}

static void plan_held(queue *slots, slot *item, const holding *held) {
    job *owner = item->part.owner;
    for (size_t done = 0;; item = queue_acquire(slots, owner)) {
        size_t size = item->part.last ? 0 : MIN(held->size - done, item->capacity);
        slot_expect(item, size);
        if (size > 0)
            memcpy(item->work.plain, held->bytes + done, size);
        slot_cut(item, size);
        item->work.is_plain = true;
        item->part.plain_position = job_range(owner).start + done;
        item->part.read_size = size;
        done += size;
        bool last = item->part.last |= done == held->size;
        queue_push(slots, item, SLOT_TO_CODE);
        if (last)
            return;
    }
}

// A file is taken at its word, and no more than that is read. A pipe is read to its end first, and
// so is a small file, because those in /sys claim a size that they do not have.
static void plan_with_size_first(queue *slots, slot *item, uint64_t limit) {
    job *owner = item->part.owner;
    failure *trouble = &item->part.trouble;
    uint64_t size = MIN(source_remaining(owner->from), left_in_range(owner));
    bool is_held = size < SMALL_BATCH;
    holding held = {0};
    if (is_held && !item->part.last) {
        lookahead input;
        lookahead_open(&input, owner->from);
        *trouble = hold_read(slots, &held, &input, MIN(left_in_range(owner), limit + 1));
        size = held.size;
    }
    if (trouble->code == STATUS_MEMORY_LIMIT && held.size > 0)
        trouble->code = STATUS_CANNOT_HOLD;
    else if (size > limit)
        *trouble = (failure){.code = STATUS_TOO_LARGE, .needed = limit + 1};
    item->part.last |= trouble->code != STATUS_OK;
    owner->stated_size = size;
    if (is_held)
        plan_held(slots, item, &held);
    else
        plan_plain(slots, item, 0);
    hold_release(slots, &held);
}

// No more than this is read. Files in /proc and /sys claim a size that they do not have, so the
// claim is tested. A small file needs none, because it ends in its first batch.
static uint64_t size_known_ahead(const job *owner) {
    const source *from = owner->from;
    uint64_t size = MIN(source_remaining(from), left_in_range(owner));
    uint64_t end = from->position + size;
    bool is_known = from->seekable && size >= SMALL_BATCH && has_byte_at(from, end - 1) &&
                    (size == left_in_range(owner) || !has_byte_at(from, end));
    return is_known ? size : SIZE_UNKNOWN;
}

void plan_encoding(queue *slots, job *owner) {
    slot *item = queue_acquire(slots, owner);
    skip_to_range(item);
    const pipeline_config *config = queue_config(slots);
    if (format_form(config->format, config->seekable)->states_known_size &&
        !owner->leaves_stream_open)
        owner->stated_size = size_known_ahead(owner);
    uint64_t size_limit = formats[owner->format].size_limit;
    if (size_limit)
        plan_with_size_first(slots, item, size_limit);
    else
        plan_plain(slots, item, 0);
}
