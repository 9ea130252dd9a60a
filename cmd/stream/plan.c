// Cuts a job into slots. Pipes are read here, in order; files are left for workers to read.
#include <string.h>

#include "cmd/stream/archive.h"
#include "cmd/stream/queue.h"
#include "util/clock.h"

static void add_read_time(pipeline *line, double since) {
    double seconds = clock_seconds() - since;
    pthread_mutex_lock(&line->lock);
    line->stats.read += seconds;
    pthread_mutex_unlock(&line->lock);
}

// Fills the slot's plain buffer from `filled` on, and marks it as the last if the source ends.
static void read_plain(pipeline *line, slot *item, size_t filled) {
    portion *part = &item->part;
    double start = clock_seconds();
    size_t got;
    slot_expect(line, item, part->owner->from->position);
    part->trouble =
        source_read(part->owner->from, item->work.plain + filled, line->capacity - filled, &got);
    part->read_size = filled + got;
    part->last = part->trouble.code || part->read_size < line->capacity;
    add_read_time(line, start);
}

// The size from stat is only a claim, so a short batch is taken as the last only if nothing
// follows.
static bool defer_plain(pipeline *line, slot *item) {
    source *from = item->part.owner->from;
    size_t size = MIN(source_remaining(from), line->capacity);
    if (size < SMALL_BATCH)
        return false;
    if (size < line->capacity) {
        uint8_t beyond;
        size_t got;
        if (source_read_at(from, from->size, &beyond, 1, &got).code || got)
            return false;
        item->part.last = true;
    }
    slot_expect(line, item, size);
    item->part.read_position = from->position;
    item->part.read_size = size;
    from->position += size;
    return true;
}

static void plan_encoding(pipeline *line, job *owner) {
    for (bool last = false; !last;) {
        slot *item = queue_acquire(line, owner);
        slot_state state = SLOT_TO_CODE;
        if (!item->part.last) {
            if (defer_plain(line, item)) {
                state = SLOT_TO_READ;
            } else {
                read_plain(line, item, 0);
                batch_cut(&item->work, item->part.read_size, line->config.what.block_size);
            }
        }
        last = item->part.last;
        queue_push(line, item, state);
    }
}

static void plan_copy(pipeline *line, slot *item, const archive_reader *reader) {
    job *owner = item->part.owner;
    memcpy(item->work.plain, reader->head, reader->head_size);
    for (size_t filled = reader->head_size;; filled = 0) {
        if (!item->part.last)
            read_plain(line, item, filled);
        item->part.output = item->work.plain;
        item->part.output_size = item->part.read_size;
        bool last = item->part.last;
        queue_push(line, item, SLOT_TO_PLACE);
        if (last)
            return;
        item = queue_acquire(line, owner);
    }
}

// The payloads keep their distances from the archive, so that one read fetches them all.
static bool has_room(const pipeline *line, const slot *item, const frame_record *header) {
    uint64_t packed_end = item->part.owner->from->position + header->packed_size;
    return item->work.block_count == 0 ||
           (item->work.block_count < BATCH_MAX_BLOCKS &&
            batch_plain_size(&item->work) + header->plain_size <= line->capacity &&
            packed_end - item->part.read_position <=
                line->capacity + (size_t)BATCH_MAX_BLOCKS * BLOCK_GAP);
}

static failure add_block(pipeline *line, slot *item, archive_reader *reader,
                         const frame_record *header) {
    portion *part = &item->part;
    batch *work = &item->work;
    if (work->block_count == 0) {
        part->read_position = reader->from->position;
        part->first_block = reader->blocks;
    }
    block added = {.plain_at = (uint32_t)batch_plain_size(work),
                   .plain_size = header->plain_size,
                   .packed_at = (uint32_t)(reader->from->position - part->read_position),
                   .packed_size = header->packed_size,
                   .crc = header->crc,
                   .codec = header->codec};
    slot_expect(line, item, added.plain_at + added.plain_size);
    double start = clock_seconds();
    uint8_t *payload = reader->from->seekable ? NULL : work->packed + added.packed_at;
    failure result = archive_payload(reader, header, payload);
    if (payload)
        add_read_time(line, start);
    if (!result.code) {
        work->blocks[work->block_count++] = added;
        part->read_size = batch_packed_size(work);
    }
    return result;
}

static void push_blocks(pipeline *line, slot *item) {
    bool unread = item->part.owner->from->seekable && item->work.block_count > 0;
    queue_push(line, item, unread ? SLOT_TO_READ : SLOT_TO_CODE);
}

// Sends the slot on its way and takes the next, which holds at least `capacity` bytes.
static slot *next_slot(pipeline *line, slot *item, size_t capacity) {
    job *owner = item->part.owner;
    push_blocks(line, item);
    failure result = queue_fit(line, capacity);
    item = queue_acquire(line, owner);
    item->part.trouble = result;
    item->part.last |= result.code != STATUS_OK;
    return item;
}

static bool is_no_archive(status code) {
    return code == STATUS_EMPTY || code == STATUS_NOT_ARCHIVE || code == STATUS_FOREIGN;
}

static void plan_decoding(pipeline *line, job *owner) {
    archive_reader reader = archive_open(owner->from);
    slot *item = queue_acquire(line, owner);
    while (!item->part.last) {
        archive_event event;
        frame_record header;
        failure result = archive_next(&reader, &event, &header);
        if (owner->pass_through && is_no_archive(result.code)) {
            plan_copy(line, item, &reader);
            return;
        }
        if (!result.code && event == ARCHIVE_BLOCK) {
            if (header.plain_size > line->capacity || !has_room(line, item, &header))
                item = next_slot(line, item,
                                 header.plain_size > line->capacity ? reader.frame.block_size : 0);
            if (item->part.last)
                break;
            result = add_block(line, item, &reader, &header);
        }
        item->part.trouble = result;
        item->part.last = result.code || event == ARCHIVE_END;
        // A pipe may now be silent for long, and its reader should not wait for what has come.
        if (event == ARCHIVE_FRAME_END && !owner->from->seekable)
            item = next_slot(line, item, 0);
    }
    push_blocks(line, item);
}

void plan_job(pipeline *line, job *next) {
    if (line->config.what.decode)
        plan_decoding(line, next);
    else
        plan_encoding(line, next);
}
