// Decodes what cannot be shared out: an ordinary gzip member, or a Snappy stream beyond a slot's
// size. Workers still count and write the result.
#include <string.h>

#include "lib/pipeline/hold.h"
#include "lib/pipeline/walk.h"
#include "util/clock.h"

// Gives the room for plain bytes in the slot, or in a new one; none if the job has failed.
static byte_run make_room(walk *self) {
    const batch *work = &self->item->work;
    bool is_usable =
        work->is_plain ? batch_plain_size(work) < self->item->capacity : work->block_count == 0;
    if (!is_usable && !walk_next_slot(self, 0))
        return (byte_run){0};
    slot *item = self->item;
    if (item->work.block_count == 0)
        item->part.plain_position = self->position;
    item->work.is_plain = item->work.cpu_only = true;
    slot_expect(item, self->position);
    return (byte_run){item->work.plain + batch_plain_size(&item->work),
                      item->work.plain + self->item->capacity};
}

static void add_plain(walk *self, size_t size, size_t packed_size) {
    slot_cut(self->item, batch_plain_size(&self->item->work) + size);
    self->item->part.read_size += packed_size;
    self->position += size;
}

// The checksum comes last, so this goes on past the end of a range. Of a damaged chunk, the bytes
// that have not left yet are dropped; of one that is only cut, they are worth having.
failure walk_open_ended(walk *self, chunk *current) {
    failure result = {0};
    while (!result.code && current->kind == CHUNK_OPEN_ENDED) {
        byte_run room = make_room(self);
        if (!room.start)
            break;
        uint64_t packed_before = current->header.packed_size;
        double start = clock_seconds();
        size_t got;
        result = formats[self->reader->format].unpack(self->reader, current, room.start,
                                                      (size_t)(room.end - room.start), &got);
        queue_add_time(self->queue, SLOT_TO_CODE, start);
        if (!result.code || result.code == STATUS_TRUNCATED)
            add_plain(self, got, current->header.packed_size - packed_before);
    }
    return result;
}

static void copy_into_slots(walk *self, const uint8_t *plain, const chunk_header *header) {
    for (size_t done = 0; done < header->plain_size && self->position < self->range.end;) {
        byte_run room = make_room(self);
        if (!room.start)
            return;
        size_t size = MIN((size_t)(room.end - room.start), header->plain_size - done);
        memcpy(room.start, plain + done, size);
        done += size;
        add_plain(self, size, done == header->plain_size ? header->packed_size : 0);
    }
}

// Sizes are checked against the input and the cap before anything is allocated.
static failure hold_payload(walk *self, chunk *current, holding *held) {
    const chunk_header *header = &current->header;
    const source *from = self->owner->from;
    if (from->seekable && header->packed_size > source_remaining(from))
        return chunk_fault(current, STATUS_TRUNCATED);
    size_t known_size = current->runs_to_end ? 0 : header->packed_size;
    failure result = queue_set_aside(self->queue, known_size + header->plain_size);
    if (!result.code)
        result = hold_read(self->queue, held, &self->reader->input, header->packed_size);
    return result.code ? result : chunk_check_arrival(current, held->size);
}

// Copies may reach back to the stream's start, so both sides are held whole. Only formats without
// checksums have such blocks.
failure walk_large_block(walk *self, chunk *current) {
    const chunk_header *header = &current->header;
    holding held = {0};
    failure result = hold_payload(self, current, &held);
    if (!result.code)
        result = hold_grow(self->queue, &held, held.size + header->plain_size);
    if (!result.code) {
        uint8_t *plain = held.bytes + held.size;
        double start = clock_seconds();
        result = chunk_fault(current, codecs[header->codec].decode(held.bytes, held.size, plain,
                                                                   header->plain_size, NULL));
        queue_add_time(self->queue, SLOT_TO_CODE, start);
        if (!result.code)
            copy_into_slots(self, plain, header);
    }
    hold_release(self->queue, &held);
    return result;
}
