// Cuts an archive into slots. Headers are read here; a file's payloads are left for workers.
#include <string.h>

#include "lib/formats/salvage.h"
#include "lib/pipeline/plan.h"
#include "lib/pipeline/walk.h"
#include "util/clock.h"

static size_t packed_room(size_t capacity) {
    return capacity + (size_t)BATCH_MAX_BLOCKS * BLOCK_GAP;
}

static bool is_cpu_only(const chunk_header *header) {
    return !codec_decodes_on_gpu(header->codec, header->plain_size);
}

// The payloads keep their distances from the archive, so that one read fetches them all. A batch
// for the CPU takes any block, since Hadoop's large chunks alternate with small ones.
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

static void push_slot(const walk *self) {
    const batch *work = &self->item->work;
    bool unread = self->owner->from->seekable && work->block_count > 0 && !work->is_plain;
    queue_push(self->queue, self->item, unread ? SLOT_TO_READ : SLOT_TO_CODE);
}

bool walk_next_slot(walk *self, size_t capacity) {
    push_slot(self);
    failure result = queue_fit(self->queue, capacity);
    self->item = queue_acquire(self->queue, self->owner);
    self->item->part.trouble = result;
    self->item->part.last |= result.code != STATUS_OK;
    return !self->item->part.last;
}

static failure add_block(walk *self, chunk *current) {
    const chunk_header *header = &current->header;
    portion *part = &self->item->part;
    batch *work = &self->item->work;
    uint64_t payload_at = lookahead_position(&self->reader->input);
    if (work->block_count == 0) {
        part->read_position = payload_at;
        part->plain_position = self->position;
        part->first_block = current->number;
        work->unchecked = formats[self->reader->format].lacks_checksums;
        work->cpu_only = is_cpu_only(header);
    }
    block added = {.plain_at = (uint32_t)batch_plain_size(work),
                   .plain_size = (uint32_t)header->plain_size,
                   .packed_at = (uint32_t)(payload_at - part->read_position),
                   .packed_size = (uint32_t)header->packed_size,
                   .crc = header->crc,
                   .codec = header->codec};
    slot_expect(self->item, added.plain_at + added.plain_size);
    uint8_t *payload = self->owner->from->seekable ? NULL : work->packed + added.packed_at;
    double start = payload ? clock_seconds() : 0;
    failure result = chunks_take_payload(self->reader, current, payload);
    if (payload)
        queue_add_time(self->queue, SLOT_TO_READ, start);
    if (!result.code) {
        self->item->header_offsets[work->block_count] = current->offset;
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
    while (walk_next_slot(self, 0)) {
        portion *part = &self->item->part;
        part->stands_in = true;
        part->missing = (loss){at, MIN(end - at, self->item->capacity), gap.maybe_more};
        part->output = memset(self->item->work.plain, 0, part->missing.size);
        part->output_size = part->missing.size;
        at += part->missing.size;
        gap.maybe_more = false;
        if (at == end) {
            walk_next_slot(self, 0);
            return;
        }
    }
}

// Slots grow to the block size that a frame states, but not for one block.
static bool is_too_large(const walk *self, const chunk *current) {
    size_t capacity = MAX(self->item->capacity, current->block_size);
    return current->runs_to_end || current->header.plain_size > capacity ||
           current->header.packed_size > packed_room(capacity);
}

static failure take_block(walk *self, chunk *current) {
    const chunk_header *header = &current->header;
    bool is_wanted = self->position + header->plain_size > self->range.start &&
                     self->range.start < self->range.end;
    if (is_wanted && is_too_large(self, current))
        return walk_large_block(self, current);
    size_t capacity = header->plain_size > self->item->capacity ? current->block_size : 0;
    if (is_wanted && !has_room(self, header) && !walk_next_slot(self, capacity))
        return (failure){0};
    failure result =
        is_wanted ? add_block(self, current) : chunks_take_payload(self->reader, current, NULL);
    if (result.code == STATUS_TRUNCATED && self->owner->lost)
        add_gap(self, (salvage_gap){.size = header->plain_size});
    else
        self->position += header->plain_size;
    return result;
}

static void end_frame(walk *self, const chunk *end) {
    parts_add_frame(&self->owner->parts, &self->reader->archive.frame, end->content);
    // A pipe may now be silent for long, and its reader should not wait for what has come.
    if (!self->owner->from->seekable)
        walk_next_slot(self, 0);
}

static failure recover(walk *self, failure damage) {
    salvage_gap gap;
    failure result = salvage_resume(&self->salvage, &self->reader->archive, damage, &gap);
    if (!result.code)
        add_gap(self, gap);
    return result;
}

// Marks the slot as the last if the job ends with this step.
static void conclude_step(walk *self, failure result, bool ended) {
    if (result.code && self->owner->lost && !self->item->part.last)
        result = recover(self, result);
    portion *part = &self->item->part;
    if (!part->last) {
        part->trouble = result;
        part->last = result.code || ended;
    }
}

static void take_next(walk *self) {
    chunk next;
    failure result = chunks_next(self->reader, &next);
    bool ended = !result.code && next.kind == CHUNK_END;
    if (ended)
        self->owner->lacks_end_mark = self->reader->lacks_end_mark;
    else if (next.kind == CHUNK_BLOCK)
        result = take_block(self, &next);
    else if (next.kind == CHUNK_OPEN_ENDED)
        result = walk_open_ended(self, &next);
    else if (next.kind == CHUNK_FRAME_END)
        end_frame(self, &next);
    conclude_step(self, result, ended);
    self->item->part.last |= self->position >= self->range.end;
}

static bool lets_pass(const job *owner, status code) {
    bool is_unnamed = code == STATUS_UNNAMED_FORMAT;
    if (code == STATUS_FOREIGN || (is_unnamed && format_hint_is_vague(owner->hint)))
        return owner->passes == PASS_FOREIGN;
    return owner->passes != PASS_NOTHING &&
           (is_unnamed || code == STATUS_EMPTY || code == STATUS_NOT_ARCHIVE);
}

// Only gcz's own container has headers that can be found again after damage, be it to its magic
// number. Then a guess at another format means nothing.
static failure open_for_recovery(chunk_reader *reader, failure opening) {
    if (opening.code == STATUS_UNNAMED_FORMAT || opening.code == STATUS_NOT_ARCHIVE) {
        reader->format = FORMAT_GCZ;
        return (failure){.code = STATUS_NOT_ARCHIVE};
    }
    bool is_foreign = !opening.code && reader->format != FORMAT_GCZ;
    return is_foreign ? (failure){.code = STATUS_NOT_RECOVERABLE} : opening;
}

void plan_decoding(queue *slots, job *owner) {
    chunk_reader reader;
    walk self = {slots, owner, &reader, job_range(owner), .item = queue_acquire(slots, owner)};
    failure opening = chunks_open(&reader, owner->from, owner->hint);
    if (owner->lost)
        opening = open_for_recovery(&reader, opening);
    owner->format = reader.format;
    conclude_step(&self, opening, false);
    while (!self.item->part.last)
        take_next(&self);
    if (lets_pass(owner, self.item->part.trouble.code)) {
        view head = lookahead_leftover(&reader.input);
        self.item->part = (portion){.owner = owner};
        plan_copy(slots, self.item, head.bytes, head.size);
    } else {
        push_slot(&self);
    }
    chunks_close(&reader);
}
