// Puts blocks into slots and sends the slots on. Workers read a file's payloads.
#include "lib/pipeline/walk.h"

#include <stdlib.h>

#include "util/clock.h"

// How long complete blocks wait for a pipe to fill their slot, in seconds. A fast pipe fills it
// sooner, and a person does not notice the delay.
#define PIPE_PATIENCE 0.02

static size_t packed_room(size_t capacity) {
    return capacity + (size_t)BATCH_MAX_BLOCKS * BLOCK_GAP;
}

static bool fits(const chunk_header *header, size_t capacity) {
    return header->plain_size <= capacity && header->packed_size <= packed_room(capacity);
}

static bool is_cpu_only(const chunk_header *header) {
    return !codec_decodes_on_gpu(header->codec, header->plain_size);
}

// The payloads lie as far apart in the slot as in the input, so that one read fetches them all.
// A batch that only the CPU can decode also takes blocks that the GPU could, because Hadoop's large
// chunks alternate with small ones.
static bool has_room(const walk *self, const chunk_header *header) {
    const batch *work = &self->item->work;
    size_t capacity = self->item->capacity;
    uint64_t packed_end = lookahead_position(&self->reader->input) + header->packed_size;
    if (work->is_plain || batch_plain_size(work) + header->plain_size > capacity)
        return false;
    return work->block_count == 0 ||
           (work->block_count < BATCH_MAX_BLOCKS && (work->cpu_only || !is_cpu_only(header)) &&
            packed_end - self->item->part.read_position <= packed_room(capacity));
}

// If the output is on the GPU that will decode the batch, and all of the batch belongs there, this
// returns its place. Otherwise it returns NULL, and the bytes go by way of the host.
static uint8_t *place_on_gpu(const walk *self) {
    const batch *work = &self->item->work;
    const sink *to = self->owner->to;
    if (!to || !to->is_on_gpu || queue_config(self->queue)->device != DEVICE_GPU ||
        work->block_count == 0 || work->is_plain || work->cpu_only || self->owner->lost ||
        work->link.plain_size)
        return NULL;
    uint64_t start = self->item->part.plain_position, end = start + batch_plain_size(work);
    bool belongs = start >= self->range.start && end <= self->range.end &&
                   end - self->range.start <= to->capacity;
    return belongs ? (uint8_t *)to->memory + (start - self->range.start) : NULL;
}

void walk_push_slot(const walk *self) {
    batch *work = &self->item->work;
    work->gpu_plain = place_on_gpu(self);
    bool unread = self->owner->from->seekable && batch_content_size(work) > 0 && !work->is_plain;
    queue_push(self->queue, self->item, unread ? SLOT_TO_READ : SLOT_TO_CODE);
}

bool walk_next_slot(walk *self, size_t capacity) {
    if (self->item->part.last)
        return false;
    walk_push_slot(self);
    self->deadline = 0;
    failure result = queue_fit(self->queue, capacity);
    self->item = queue_acquire(self->queue, self->owner);
    self->item->part.trouble = result;
    self->item->part.last |= result.code != STATUS_OK;
    return !self->item->part.last;
}

// Whether the slot has blocks, and has waited long enough for a pipe that has nothing to read.
static bool is_held_up(walk *self) {
    if (self->item->work.block_count == 0)
        return false;
    if (self->deadline == 0)
        self->deadline = clock_seconds() + PIPE_PATIENCE;
    return !source_await(self->owner->from, self->deadline);
}

void walk_before_read(void *listener) {
    walk *self = listener;
    if (!self->takes_payload && is_held_up(self))
        walk_next_slot(self, 0);
}

// Where the payload that starts at this position of the source belongs in the slot.
static size_t packed_place(const walk *self, uint64_t payload_at) {
    return self->item->work.block_count ? payload_at - self->item->part.read_position : 0;
}

// Sends the slot on, and starts the next with the part of a payload that has arrived. That part is
// copied out first, because the slot is no longer ours once it is sent.
static failure carry_over(walk *self, uint64_t payload_at, size_t size) {
    uint8_t *part = malloc(size + 1);
    if (!part)
        return NO_RESOURCES;
    memcpy(part, self->item->work.packed + packed_place(self, payload_at), size);
    walk_next_slot(self, 0);
    memcpy(self->item->work.packed + packed_place(self, payload_at), part, size);
    free(part);
    return (failure){0};
}

static failure read_piped_payload(walk *self, chunk *current) {
    lookahead *input = &self->reader->input;
    uint64_t payload_at = lookahead_position(input);
    size_t size = current->header.packed_size, got = 0;
    double start = clock_seconds();
    failure result = {0};
    self->takes_payload = true;
    for (size_t more = 1; !result.code && more > 0 && got < size; got += more) {
        if (lookahead_leftover(input).size == 0 && is_held_up(self))
            result = carry_over(self, payload_at, got);
        uint8_t *rest = self->item->work.packed + packed_place(self, payload_at) + got;
        if (!result.code)
            result = lookahead_take_some(input, rest, size - got, &more);
    }
    if (!result.code)
        result = chunks_end_block(self->reader, current, got);
    self->takes_payload = false;
    queue_add_time(self->queue, SLOT_TO_READ, start);
    return result;
}

// Slots grow to the block size that a frame states, but not for the sake of one block.
bool walk_can_hold(const walk *self, const chunk *current) {
    return !current->runs_to_end && !current->decodes_in_part &&
           fits(&current->header, MAX(self->item->capacity, current->block_size));
}

failure walk_add_block(walk *self, chunk *current) {
    const chunk_header *header = &current->header;
    size_t capacity = fits(header, self->item->capacity) ? 0 : current->block_size;
    if ((capacity || !has_room(self, header)) && !walk_next_slot(self, capacity))
        return (failure){0};
    uint64_t payload_at = lookahead_position(&self->reader->input);
    slot_expect(self->item, batch_plain_size(&self->item->work) + header->plain_size);
    TRY(self->owner->from->seekable ? chunks_skip_block(self->reader, current)
                                    : read_piped_payload(self, current));
    portion *part = &self->item->part;
    batch *work = &self->item->work;
    if (work->block_count == 0) {
        part->read_position = payload_at;
        part->plain_position = self->position;
        part->first_block = current->number;
        work->unchecked = !formats[self->owner->format].checksum;
        work->cpu_only = is_cpu_only(header);
    }
    block added = {.plain_at = (uint32_t)batch_plain_size(work),
                   .plain_size = (uint32_t)header->plain_size,
                   .packed_at = (uint32_t)packed_place(self, payload_at),
                   .packed_size = (uint32_t)header->packed_size,
                   .crc = header->crc,
                   .codec = header->codec};
    self->item->header_offsets[work->block_count] = current->offset;
    work->blocks[work->block_count++] = added;
    part->read_size = batch_packed_size(work);
    return (failure){0};
}

// The zeros get slots of their own, so that they are written and reported in their turn.
void walk_add_gap(walk *self, loss gap) {
    uint64_t at = MAX(self->position, self->range.start);
    self->position += gap.size;
    self->links.may_have_ended |= gap.maybe_more;
    uint64_t end = MAX(MIN(self->position, self->range.end), at);
    if (self->position < self->range.start && !gap.maybe_more)
        return;
    while (walk_next_slot(self, 0)) {
        portion *part = &self->item->part;
        part->is_gap = true;
        part->missing = (loss){at, MIN(end - at, self->item->capacity), gap.maybe_more};
        uint8_t *zeros = memset(self->item->work.plain, 0, part->missing.size);
        part->output.run = (byte_run){zeros, zeros + part->missing.size};
        at += part->missing.size;
        gap.maybe_more = false;
        if (at == end) {
            walk_next_slot(self, 0);
            return;
        }
    }
}
