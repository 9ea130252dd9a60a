// Cuts an archive into slots. Headers are read here; a file's payloads are left for workers.
#include <string.h>

#include "cmd/stream/queue.h"
#include "cmd/stream/salvage.h"
#include "util/clock.h"

typedef struct {
    pipeline *line;
    job *owner;
    archive_reader reader;
    byte_range range;
    uint64_t position; // in the content
    slot *item;        // being filled
} walk;

// The payloads keep their distances from the archive, so that one read fetches them all.
static bool has_room(const walk *self, const frame_record *header) {
    const batch *work = &self->item->work;
    size_t capacity = self->line->capacity;
    uint64_t packed_end = self->owner->from->position + header->packed_size;
    if (batch_plain_size(work) + header->plain_size > capacity)
        return false;
    return work->block_count == 0 || (work->block_count < BATCH_MAX_BLOCKS &&
                                      packed_end - self->item->part.read_position <=
                                          capacity + (size_t)BATCH_MAX_BLOCKS * BLOCK_GAP);
}

static void push_slot(const walk *self) {
    bool unread = self->owner->from->seekable && self->item->work.block_count > 0;
    queue_push(self->line, self->item, unread ? SLOT_TO_READ : SLOT_TO_CODE);
}

// Sends the slot on its way and takes the next, which holds at least `capacity` bytes.
// Returns false if the job has failed, which makes that slot the last.
static bool next_slot(walk *self, size_t capacity) {
    push_slot(self);
    failure result = queue_fit(self->line, capacity);
    self->item = queue_acquire(self->line, self->owner);
    self->item->part.trouble = result;
    self->item->part.last |= result.code != STATUS_OK;
    return !self->item->part.last;
}

static failure add_block(walk *self, const frame_record *header) {
    portion *part = &self->item->part;
    batch *work = &self->item->work;
    const source *from = self->owner->from;
    if (work->block_count == 0) {
        part->read_position = from->position;
        part->plain_position = self->position;
        part->first_block = self->reader.blocks;
    }
    block added = {.plain_at = (uint32_t)batch_plain_size(work),
                   .plain_size = header->plain_size,
                   .packed_at = (uint32_t)(from->position - part->read_position),
                   .packed_size = header->packed_size,
                   .crc = header->crc,
                   .codec = header->codec};
    slot_expect(self->line, self->item, added.plain_at + added.plain_size);
    double start = clock_seconds();
    uint8_t *payload = from->seekable ? NULL : work->packed + added.packed_at;
    failure result = archive_payload(&self->reader, header, payload);
    if (payload)
        plan_add_read_time(self->line, start);
    if (!result.code) {
        work->blocks[work->block_count++] = added;
        part->read_size = batch_packed_size(work);
    }
    return result;
}

// Zeros take slots of their own, so that they are written and reported in their turn.
static void add_gap(walk *self, salvage_gap gap) {
    uint64_t at = MAX(self->position, self->range.start);
    self->position += gap.size;
    uint64_t end = MAX(MIN(self->position, self->range.end), at);
    if (self->position < self->range.start && !gap.maybe_more)
        return;
    while (next_slot(self, 0)) {
        portion *part = &self->item->part;
        part->stands_in = true;
        part->missing = (loss){at, MIN(end - at, self->line->capacity), gap.maybe_more};
        part->output = memset(self->item->work.plain, 0, part->missing.size);
        part->output_size = part->missing.size;
        at += part->missing.size;
        gap.maybe_more = false;
        if (at == end) {
            next_slot(self, 0);
            return;
        }
    }
}

static failure take_block(walk *self, const frame_record *header) {
    bool is_wanted = self->position + header->plain_size > self->range.start &&
                     self->range.start < self->range.end;
    size_t capacity = header->plain_size > self->line->capacity ? self->reader.frame.block_size : 0;
    if (is_wanted && !has_room(self, header) && !next_slot(self, capacity))
        return (failure){0};
    failure result =
        is_wanted ? add_block(self, header) : archive_payload(&self->reader, header, NULL);
    if (result.code == STATUS_TRUNCATED && self->owner->lost)
        add_gap(self, (salvage_gap){.size = header->plain_size});
    else
        self->position += header->plain_size;
    return result;
}

static void end_frame(walk *self, const frame_record *end) {
    parts_add_frame(&self->owner->parts, &self->reader.frame, end->content);
    // A pipe may now be silent for long, and its reader should not wait for what has come.
    if (!self->owner->from->seekable)
        next_slot(self, 0);
}

static failure recover(walk *self, failure damage) {
    salvage_gap gap;
    failure result = salvage_resume(&self->reader, damage, &gap);
    if (!result.code)
        add_gap(self, gap);
    return result;
}

// Takes one header, and marks the slot as the last if the job ends with it.
static void take_next(walk *self) {
    archive_event event;
    frame_record header;
    failure result = archive_next(&self->reader, &event, &header);
    bool ended = !result.code && event == ARCHIVE_END;
    if (event == ARCHIVE_BLOCK)
        result = take_block(self, &header);
    else if (event == ARCHIVE_FRAME_END)
        end_frame(self, &header);
    if (result.code && self->owner->lost && !self->item->part.last)
        result = recover(self, result);
    portion *part = &self->item->part;
    if (!part->last) {
        part->trouble = result;
        part->last = result.code || ended || self->position >= self->range.end;
    }
}

static bool lets_pass(const job *owner, status code) {
    if (code == STATUS_FOREIGN)
        return owner->passes == PASS_FOREIGN;
    return owner->passes != PASS_NOTHING && (code == STATUS_EMPTY || code == STATUS_NOT_ARCHIVE);
}

void plan_decoding(pipeline *line, job *owner) {
    walk self = {line, owner, archive_open(owner->from), job_range(owner),
                 .item = queue_acquire(line, owner)};
    while (!self.item->part.last)
        take_next(&self);
    if (lets_pass(owner, self.item->part.trouble.code)) {
        self.item->part = (portion){.owner = owner};
        plan_copy(line, self.item, self.reader.head, self.reader.head_size);
    } else {
        push_slot(&self);
    }
}
