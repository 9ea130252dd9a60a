// The slots, their memory, and the queue that orders them.
#include "lib/pipeline/queue.h"

#include <errno.h>
#include <stdlib.h>

#include "util/crc32c.h"
#include "util/pages.h"
#include "util/usable.h"

#define MEMORY_BASE GIB(1)
#define MEMORY_PER_THREAD MIB(64)
#define PAGE KIB(4)

// One mapping holds the history, the plain buffer, a page for the frame header, and the packed
// buffer.
static size_t history_room(const pipeline *line) {
    return ROUND_UP((size_t)line->config.what.params.history_size, PAGE);
}

static uint8_t *slot_start(const pipeline *line, const slot *item) {
    return item->work.plain - history_room(line);
}

static size_t packed_start(size_t capacity) {
    return ROUND_UP(capacity + CODEC_READ_SLACK, PAGE) + PAGE;
}

static size_t slot_memory(const pipeline *line, size_t capacity) {
    return history_room(line) + packed_start(capacity) + ROUND_UP(capacity + BATCH_SLACK, PAGE);
}

static slot *slot_new(const pipeline *line, size_t capacity) {
    const word_table *keywords = line->config.what.keywords;
    slot *item = calloc(1, sizeof *item + (keywords ? keywords->slot_count : 0) * sizeof(uint32_t));
    uint8_t *memory = item ? pages_allocate(slot_memory(line, capacity)) : NULL;
    if (!memory) {
        free(item);
        return NULL;
    }
    item->work.words.counts = (uint32_t *)(item + 1);
    item->work.plain = memory + history_room(line);
    item->work.packed = item->work.plain + packed_start(capacity);
    return item;
}

void slot_expect(const pipeline *line, slot *item, size_t plain_size) {
    if (item->huge || plain_size < SMALL_BATCH)
        return;
    pages_prefer_huge(slot_start(line, item), slot_memory(line, line->capacity));
    item->huge = true;
}

void slot_cut(const pipeline *line, slot *item, size_t plain_size) {
    const task *what = &line->config.what;
    batch_cut(&item->work, plain_size, what->decode ? line->capacity : what->block_size);
}

failure slot_read_plain(const pipeline *line, slot *item) {
    portion *part = &item->part;
    batch *work = &item->work;
    size_t most = line->config.what.params.history_size, got;
    size_t history = MIN(most, part->plain_position - job_range(part->owner).start);
    failure result = source_read_at(part->owner->from, part->plain_position - history,
                                    work->plain - history, history + part->read_size, &got);
    size_t size = got - MIN(got, history), next_history = MIN(most, history + size);
    work->history_size = (uint32_t)history;
    part->source_ended = size < part->read_size;
    part->history_crc = crc32c(0, work->plain - history, history);
    part->next_history_crc = crc32c(0, work->plain + size - next_history, next_history);
    slot_cut(line, item, size);
    return result;
}

void slot_pin(const pipeline *line, slot *item) {
    if (item->pinned || batch_plain_size(&item->work) < SMALL_BATCH)
        return;
    gpu_pin(line->config.gpu_index, slot_start(line, item), slot_memory(line, line->capacity));
    item->pinned = true;
}

static void free_spares(pipeline *line, size_t kept) {
    while (line->spare_count > kept) {
        slot *item = line->spare[--line->spare_count];
        if (item->pinned)
            gpu_unpin(slot_start(line, item));
        pages_free(slot_start(line, item), slot_memory(line, line->capacity));
        free(item);
    }
}

void queue_free_slots(pipeline *line) {
    free_spares(line, 0);
}

void queue_wait_until_empty(pipeline *line) {
    pthread_mutex_lock(&line->lock);
    while (line->oldest < line->end)
        pthread_cond_wait(&line->slot_retired, &line->lock);
    pthread_mutex_unlock(&line->lock);
}

// By default half of a tight limit is left to stacks, CUDA and the other end of a pipe, unless the
// job cannot do with less than `needed`. What is mapped already is not subtracted: CUDA reserves
// far more addresses than it uses.
static size_t budget_of(const pipeline_config *config, size_t needed) {
    static _Atomic size_t usable; // finding it opens several files
    if (!usable) {
        usable = usable_memory();
        usable_shrink_threads();
    }
    if (config->memory)
        return config->memory;
    size_t room = MAX(usable, USABLE_OVERHEAD + PAGE) - USABLE_OVERHEAD;
    size_t share = MAX(room / 2, MIN(needed, room));
    return MIN(share, MEMORY_BASE + MEMORY_PER_THREAD * config->threads);
}

// Each coding thread needs a slot and scratch; what is left over buys slots to wait in the queue.
failure queue_fit(pipeline *line, size_t capacity) {
    if (capacity <= line->capacity)
        return (failure){0};
    const pipeline_config *config = &line->config;
    size_t scratch = line->workers.scratch_size;
    size_t each = slot_memory(line, capacity);
    size_t needed = each + scratch + history_room(line), budget = budget_of(config, needed);
    if (budget < needed)
        return (failure){.code = STATUS_MEMORY_LIMIT, .needed = needed};
    budget -= history_room(line); // for a pipe's
    size_t coders = MIN(config->threads, budget / (each + scratch));

    queue_wait_until_empty(line);
    slot *first = slot_new(line, capacity);
    if (!first)
        return (failure){.code = STATUS_NO_RESOURCES, .error_number = errno};
    pthread_mutex_lock(&line->lock);
    queue_free_slots(line);
    line->spare[line->spare_count++] = first;
    line->capacity = capacity;
    line->workers.coders_allowed = (unsigned)coders;
    line->slots_allowed = MIN((budget - coders * scratch) / each, SLOTS_MAX);
    pthread_mutex_unlock(&line->lock);
    return (failure){0};
}

static size_t slots_left(const pipeline *line) {
    return line->slots_allowed - line->slots_ceded;
}

failure queue_set_aside(pipeline *line, size_t size) {
    size_t each = slot_memory(line, line->capacity),
           needed = size + each + line->workers.scratch_size;
    if (needed > budget_of(&line->config, needed))
        return (failure){.code = STATUS_MEMORY_LIMIT, .needed = needed};
    pthread_mutex_lock(&line->lock);
    line->slots_ceded = MIN(DIVIDE_UP(size, each), line->slots_allowed - 1);
    while (line->slots_in_use > slots_left(line))
        pthread_cond_wait(&line->slot_retired, &line->lock);
    free_spares(line, slots_left(line) - line->slots_in_use);
    pthread_mutex_unlock(&line->lock);
    return (failure){0};
}

size_t queue_slot_limit(const pipeline *line, bool deep) {
    size_t wanted = 2 * (size_t)line->workers.coders_allowed + IO_WORKERS;
    if (deep)
        wanted = MAX(wanted, MEMORY_BASE / slot_memory(line, line->capacity));
    return MIN(wanted, line->slots_allowed);
}

// When memory runs out, the slots that exist carry on: queue_fit() has made one.
static slot *take_slot(pipeline *line, size_t limit, portion part) {
    if (line->slots_in_use >= MIN(limit, slots_left(line)))
        return NULL;
    slot *item =
        line->spare_count ? line->spare[--line->spare_count] : slot_new(line, line->capacity);
    if (!item)
        return NULL;
    line->slots_in_use++;
    item->part = part;
    item->tiny = item->overtaken = false;
    item->work.block_count = item->work.history_size = 0;
    item->work.is_plain = item->work.unchecked = item->work.cpu_only = false;
    return item;
}

// Reading runs ahead while the GPU starts, but leaves the slots that overtaking will need.
static size_t planning_limit(const pipeline *line, const job *owner) {
    bool is_starting = line->gpu.state == GPU_STARTING;
    bool deep = (is_starting || line->gpu.state == GPU_RUNNING) && owner->from->seekable;
    size_t limit = queue_slot_limit(line, deep);
    if (is_starting)
        limit = MAX(limit - MIN(limit, line->watch.coding), queue_slot_limit(line, false));
    return limit + MIN(line->tiny_slots, (size_t)2 * TINY_BACKLOG);
}

slot *queue_acquire(pipeline *line, job *owner) {
    pthread_mutex_lock(&line->lock);
    slot *item;
    while (!(item = take_slot(line, planning_limit(line, owner), (portion){.owner = owner})))
        pthread_cond_wait(&line->slot_retired, &line->lock);
    item->part.last = owner->result.code != STATUS_OK;
    pthread_mutex_unlock(&line->lock);
    return item;
}

void queue_overtake(pipeline *line, uint64_t position) {
    slot *slow = queue_at(line, position), *fresh = take_slot(line, SLOTS_MAX, slow->part);
    if (!fresh)
        return;
    slot_expect(line, fresh, fresh->part.read_size);
    fresh->work.is_plain = true;
    fresh->state = SLOT_TO_READ;
    line->queue[position % SLOTS_MAX] = fresh;
    slow->overtaken = true;
    line->workers.overtaken++;
}

void queue_push(pipeline *line, slot *planned, slot_state state) {
    pthread_mutex_lock(&line->lock);
    line->queue[line->end++ % SLOTS_MAX] = planned;
    planned->tiny = planned->part.last && planned->part.read_size < TINY_BATCH &&
                    batch_plain_size(&planned->work) < TINY_BATCH;
    line->tiny_slots += planned->tiny;
    queue_advance(line, planned, state);
    // Decoding it takes less time than moving its files to another core.
    if (planned->tiny && line->config.what.decode && line->end - line->oldest == 1)
        workers_stand_in(line);
    workers_wake(line);
    pthread_mutex_unlock(&line->lock);
}

void queue_advance(pipeline *line, slot *item, slot_state state) {
    bool has_blocks = item->work.block_count > 0;
    const task *what = &line->config.what;
    bool must_verify = line->config.verify && !what->decode && !item->part.verified;
    bool only_copied =
        what->decode && item->work.is_plain && !item->work.cpu_only && !what->keywords;
    if (state == SLOT_TO_CODE && (!has_blocks || only_copied))
        state = SLOT_TO_PLACE;
    else if (state == SLOT_TO_PLACE && has_blocks && must_verify && !item->part.owner->result.code)
        state = SLOT_TO_VERIFY;
    item->state = state;
    if (item->state == SLOT_TO_CODE && line->gpu.state == GPU_RUNNING &&
        sharing_gpu_takes(line, item))
        pthread_cond_broadcast(&line->gpu.wake);
}

void queue_release(pipeline *line, slot *item) {
    free(item->part.appendix);
    line->spare[line->spare_count++] = item;
    line->slots_in_use--;
    line->tiny_slots -= item->tiny;
    line->workers.overtaken -= item->overtaken;
    if (!item->tiny || line->tiny_slots <= TINY_BACKLOG)
        pthread_cond_signal(&line->slot_retired);
}

void queue_pop(pipeline *line) {
    slot *item = queue_at(line, line->oldest++);
    line->bytes_retired += item->part.read_size;
    queue_release(line, item);
}
