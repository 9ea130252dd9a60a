// Decodes on the submitting thread: streams straight into slots, and large blocks by way of memory
// of their own. Workers still write the result, or count its words.
#include "codecs/snappy/snappy.h"
#include "lib/pipeline/hold.h"
#include "lib/pipeline/walk.h"
#include "util/clock.h"

// Returns the free room for plain bytes in the slot or in a new one, or none if the job has failed.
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

// Takes back the plain bytes from `position` on, as far as they have not left yet.
static void withdraw(walk *self, uint64_t position) {
    slot *item = self->item;
    if (item->work.is_plain)
        slot_cut(item, position - MIN(position, item->part.plain_position));
}

static failure unpack_step(walk *self, chunk *current) {
    uint64_t packed_before = current->header.packed_size;
    view packed;
    double start = clock_seconds();
    failure result = chunks_await(self->reader, current, &packed);
    queue_add_time(self->queue, SLOT_TO_READ, start);
    byte_run room = result.code ? (byte_run){0} : make_room(self);
    if (!room.start)
        return result;
    size_t got;
    start = clock_seconds();
    result = chunks_unpack(self->reader, current, packed, room, &got);
    queue_add_time(self->queue, SLOT_TO_CODE, start);
    add_plain(self, got, current->header.packed_size - packed_before);
    if (chunks_need_digest(self->reader, current)) {
        self->item->part.digester = self->reader;
        self->item->part.digest_size += got;
    }
    return result;
}

// Workers compute the checksum over the slots that were sent on, while the next are decoded. They
// use the reader, so this waits for them even if the stream has failed. Then it adds the last slot.
static void finish_digest(walk *self, const chunk *stream) {
    const batch *work = &self->item->work;
    size_t size = self->item->part.digest_size;
    self->item->part.digest_size = 0;
    if (size < stream->header.plain_size)
        pipeline_drain(self->queue);
    chunks_digest(self->reader, work->plain + batch_plain_size(work) - size, size);
}

// If the stream has a checksum, this goes on past the end of a range to reach it.
static failure unpack_all(walk *self, chunk *current) {
    failure result = {0};
    while (!result.code && current->kind == CHUNK_STREAM && !self->item->part.last &&
           (self->position < self->range.end || !current->lacks_checksum))
        result = unpack_step(self, current);
    if (chunks_need_digest(self->reader, current))
        finish_digest(self, current);
    return result.code || current->kind != CHUNK_END ? result
                                                     : chunks_check_digest(self->reader, current);
}

static failure unpack_within_cap(walk *self, chunk *current) {
    if (current->memory == 0)
        return unpack_all(self, current);
    // A window is history, as that of --long is. Under a tight limit, the cap may allow more.
    size_t size = current->memory + self->held_size;
    failure result = queue_hold_history(self->queue, size);
    if (result.code)
        result = queue_set_aside(self->queue, size);
    if (result.code)
        return (failure){.code = STATUS_WINDOW_TOO_LARGE,
                         .needed = result.needed,
                         .stated = current->window_size};
    result = unpack_all(self, current);
    queue_set_aside(self->queue, 0);
    return result;
}

// What a damaged stream gave before the damage was noticed is passed on, as gzip does. The
// exception is a range in a stream that fails its last check, since that damage could be anywhere.
failure plan_stream(walk *self, chunk *current) {
    uint64_t start = self->position;
    if (current->is_broken_block)
        walk_next_slot(self, 0); // so that all of it can be withdrawn
    failure result = unpack_within_cap(self, current);
    if (!result.code || result.code == STATUS_TRUNCATED)
        return result;
    bool spoils_range = self->owner->range && current->kind == CHUNK_END;
    if (!self->reader->options.recovers && (current->is_broken_block || spoils_range))
        withdraw(self, start);
    else
        result.unchecked = self->position - start;
    return result;
}

static void copy_into_slots(walk *self, const uint8_t *plain, size_t plain_size,
                            size_t packed_size) {
    for (size_t done = 0; done < plain_size && self->position < self->range.end;) {
        byte_run room = make_room(self);
        if (!room.start)
            return;
        size_t size = MIN(run_size(room), plain_size - done);
        memcpy(room.start, plain + done, size);
        done += size;
        add_plain(self, size, done == plain_size ? packed_size : 0);
    }
}

// Also makes room for the plain bytes. Sizes are checked against the input and the cap before
// anything is allocated.
static failure hold_payload(walk *self, chunk *current, holding *held) {
    const chunk_header *header = &current->header;
    const source *from = self->owner->from;
    if (from->seekable && header->packed_size > source_remaining(from))
        return chunk_fault(current, STATUS_TRUNCATED);
    size_t known_size = current->runs_to_end ? 0 : header->packed_size;
    TRY(queue_set_aside(self->queue, known_size + header->plain_size));
    TRY(hold_read(self->queue, held, &self->reader->input, header->packed_size));
    TRY(chunks_end_block(self->reader, current, held->size));
    return hold_grow(self->queue, held, held->size + header->plain_size);
}

// Only Snappy's framings without checksums have such blocks. A match may refer to any earlier byte
// of the block, so the payload and the plain bytes are both held whole.
failure plan_large_block(walk *self, chunk *current) {
    const chunk_header *header = &current->header;
    holding held = {0};
    failure result = hold_payload(self, current, &held);
    // The rest of a pipe is unknown, so the need that is stated allows for the longest payload that
    // Snappy's own encoder writes. Otherwise the next try could fail with a larger figure.
    if (result.code == STATUS_MEMORY_LIMIT && current->runs_to_end)
        result.needed += header->plain_size + header->plain_size / 6;
    if (!result.code) {
        uint8_t *plain = held.bytes + held.size;
        double start = clock_seconds();
        result = chunk_fault(current, codecs[header->codec].decode(held.bytes, held.size, plain,
                                                                   header->plain_size, NULL));
        if (result.code && current->decodes_in_part)
            result.unchecked =
                snappy_decode_start(held.bytes, held.size, plain, header->plain_size);
        queue_add_time(self->queue, SLOT_TO_CODE, start);
        copy_into_slots(self, plain, result.code ? result.unchecked : header->plain_size,
                        held.size);
    }
    hold_release(self->queue, &held);
    return result;
}
