// Fills the copies of linked blocks: from the reference, from the output, or from memory.
//
// With --recover it also follows what is lost. A copy of lost bytes is lost too, and gets zeros.
// Its block then cannot match its CRC, but the rest of it is still known to be right: the residue
// and the list have CRCs of their own, and the other copies repeat bytes that were checked before.
#include "lib/pipeline/far/restorer.h"

#include <stdlib.h>
#include <unistd.h>

#include "lib/pipeline/far/ring.h"
#include "util/crc32c.h"

#define SHARED_READ_MAX KIB(64) // one read serves all the copies whose sources lie in so many bytes
#define SHARED_GAP_MAX KIB(8)
#define CACHED_STEP KIB(128)

// Ranges of the frame's content, in order. They neither overlap nor touch.
typedef struct {
    byte_range *ranges;
    size_t count, room;
} range_list;

struct restorer {
    far_place first;
    const reference *base;
    bool reads_output;
    source output;
    // Only the second step changes these.
    ring kept;
    uint64_t end; // of the blocks so far
    range_list lost;
};

static void close_output(const source *output) {
    if (output && output->fd >= 0)
        close(output->fd);
}

restorer *restorer_open(restorer_plan plan) {
    restorer *self = calloc(1, sizeof *self);
    if (!self || !ring_open(&self->kept, plan.kept_size)) {
        close_output(plan.output);
        free(self);
        return NULL;
    }
    self->first = plan.first;
    self->base = plan.base;
    self->reads_output = plan.output != NULL;
    self->output = plan.output ? *plan.output : (source){.fd = -1};
    return self;
}

void restorer_close(restorer *self) {
    if (!self)
        return;
    close_output(&self->output);
    ring_close(&self->kept);
    free(self->lost.ranges);
    free(self);
}

bool restorer_reads_output(const restorer *self) {
    return self->reads_output;
}

// Once the residue is decoded, the packed buffer is free for the unpacked list.
static far_copy *copies_of(const slot *item) {
    return (far_copy *)item->work.packed;
}

typedef enum {
    FROM_REFERENCE,
    FROM_OUTPUT,
    FROM_MEMORY, // what is kept, and then the block itself
} copy_origin;

static copy_origin origin_of(const slot *item, far_copy copy) {
    const restorer *self = item->part.restorer;
    if (copy.distance > item->part.frame_offset + copy.at)
        return FROM_REFERENCE;
    return self->reads_output && copy.distance > self->kept.size ? FROM_OUTPUT : FROM_MEMORY;
}

// The first step.

// A hole at the end of the output may not be in the file yet.
static failure read_output(const restorer *self, uint64_t offset, uint8_t *bytes, size_t size) {
    size_t lost = MIN(self->first.offset - MIN(self->first.offset, offset), size), got = 0;
    if (lost < size)
        TRY(source_read_at(&self->output, offset + lost - self->first.offset, bytes + lost,
                           size - lost, &got));
    memset(bytes + lost + got, 0, size - lost - got);
    return (failure){0};
}

static failure read_source(const slot *item, far_copy copy, uint8_t *bytes) {
    const restorer *self = item->part.restorer;
    uint64_t offset = item->part.frame_offset + copy.at - copy.distance;
    if (origin_of(item, copy) == FROM_OUTPUT)
        return read_output(self, offset, bytes, copy.size);
    return reference_get(self->base, self->first.reference_size + offset, bytes, copy.size);
}

// Returns the end of the copies from `first` on that have its distance and can share a read.
static const far_copy *end_of_group(const slot *item, const far_copy *first, const far_copy *end) {
    const far_copy *next = first + 1;
    while (next < end && next->distance == first->distance &&
           origin_of(item, *next) == origin_of(item, *first) &&
           next->at + next->size - first->at <= SHARED_READ_MAX &&
           next->at - (next[-1].at + next[-1].size) <= SHARED_GAP_MAX)
        next++;
    return next;
}

static failure fill_from_files(const slot *item, uint8_t *buffer) {
    uint8_t *plain = item->work.plain;
    const far_copy *end = copies_of(item) + item->work.link.copy_count;
    for (const far_copy *first = copies_of(item), *stop; first < end; first = stop) {
        stop = end_of_group(item, first, end);
        if (origin_of(item, *first) == FROM_MEMORY)
            continue;
        far_copy span = {first->at, stop[-1].at + stop[-1].size - first->at, first->distance};
        bool is_shared = stop > first + 1;
        TRY(read_source(item, span, is_shared ? buffer : plain + span.at));
        for (const far_copy *next = first; is_shared && next < stop; next++)
            memcpy(plain + next->at, buffer + (next->at - span.at), next->size);
    }
    return reference_check_unchanged(item->part.restorer->base);
}

static status residue_result(const batch *work) {
    for (uint32_t i = 0; i < work->block_count; i++)
        if (work->blocks[i].result != STATUS_OK)
            return work->blocks[i].result;
    return STATUS_OK;
}

failure restorer_spread(slot *item) {
    batch *work = &item->work;
    const far_link *link = &work->link;
    far_place place = item->part.restorer->first;
    place.offset = item->part.frame_offset;
    place.size = link->plain_size;
    uint32_t residue_size = (uint32_t)batch_plain_size(work);
    status code = residue_result(work);
    if (!code)
        code = far_unpack_list(work->packed + batch_packed_size(work), link, place, residue_size,
                               copies_of(item));
    if (code == STATUS_NO_RESOURCES)
        return NO_RESOURCES;
    slot_cut(item, place.size);
    work->blocks[0].result = code;
    if (code || link->copy_count == 0)
        return (failure){0};
    far_spread_residue(work->plain, place.size, residue_size, copies_of(item), link->copy_count);
    uint8_t *buffer = malloc(SHARED_READ_MAX);
    failure result = buffer ? fill_from_files(item, buffer) : NO_RESOURCES;
    free(buffer);
    return result;
}

// The second step.

// No range starts before the latest one does.
static bool add_range(range_list *list, uint64_t start, uint64_t end) {
    if (list->count > 0 && start <= list->ranges[list->count - 1].end) {
        byte_range *last = &list->ranges[list->count - 1];
        last->end = MAX(last->end, end);
        return true;
    }
    if (list->count == list->room) {
        byte_range *larger = reallocarray(list->ranges, 2 * list->room + 1, sizeof *larger);
        if (!larger)
            return false;
        list->ranges = larger;
        list->room = 2 * list->room + 1;
    }
    list->ranges[list->count++] = (byte_range){start, end};
    return true;
}

// Returns the index of the first range that ends after `offset`.
static size_t find_range(const range_list *list, uint64_t offset) {
    size_t low = 0;
    for (size_t high = list->count; low < high;) {
        size_t middle = (low + high) / 2;
        if (list->ranges[middle].end <= offset)
            low = middle + 1;
        else
            high = middle;
    }
    return low;
}

// Ranges go in bunches, so that each is moved only a few times.
static void forget_ranges_before(range_list *list, uint64_t offset) {
    size_t passed = find_range(list, offset);
    if (passed <= list->count / 2)
        return;
    list->count -= passed;
    memmove(list->ranges, list->ranges + passed, list->count * sizeof *list->ranges);
}

// A copy that overlaps its source meets the losses that it has added itself, and so repeats them.
static bool copy_losses(const slot *item, far_copy copy) {
    range_list *lost = &item->part.restorer->lost;
    uint64_t offset = item->part.frame_offset;
    uint64_t at = offset + copy.at - copy.distance, end = at + copy.size;
    for (size_t i = find_range(lost, at); at < end && i < lost->count;) {
        uint64_t start = MAX(lost->ranges[i].start, at);
        if (start >= end)
            break;
        at = MIN(lost->ranges[i].end, end);
        memset(item->work.plain + (start + copy.distance - offset), 0, at - start);
        if (!add_range(lost, start + copy.distance, at + copy.distance))
            return false;
        i += lost->ranges[i].end <= at;
    }
    return true;
}

// Where a copy overlaps its source, each step can be twice as long as the one before.
static void fill_from_memory(const slot *item, far_copy copy) {
    uint8_t *to = item->work.plain + copy.at;
    size_t done = MIN(copy.distance - MIN(copy.distance, copy.at), copy.size);
    if (done > 0)
        ring_get(&item->part.restorer->kept, item->part.frame_offset + copy.at - copy.distance, to,
                 done);
    for (size_t back = copy.distance, step; done < copy.size; done += step, back *= 2) {
        step = MIN(back, copy.size - done);
        memcpy(to + done, to + done - back, step);
    }
}

// Less than the window may be kept if the frame was measured. It can reach further only if the
// archive has changed since.
static status fill_other_copies(const slot *item) {
    const restorer *self = item->part.restorer;
    const far_copy *end = copies_of(item) + item->work.link.copy_count;
    for (const far_copy *next = copies_of(item); next < end; next++) {
        copy_origin origin = origin_of(item, *next);
        if (origin == FROM_MEMORY && next->distance > next->at + self->kept.size)
            return STATUS_BAD_PAYLOAD;
        if (origin == FROM_MEMORY)
            fill_from_memory(item, *next);
        if (origin != FROM_REFERENCE && self->lost.count > 0 && !copy_losses(item, *next))
            return STATUS_NO_RESOURCES;
    }
    return STATUS_OK;
}

// The CRC is taken in steps, so that the bytes come from memory only once.
static uint32_t keep_and_check(const slot *item) {
    const uint8_t *plain = item->work.plain;
    uint32_t crc = 0;
    for (size_t at = 0, size = item->work.link.plain_size; at < size; at += CACHED_STEP) {
        size_t step = MIN(CACHED_STEP, size - at);
        crc = crc32c(crc, plain + at, step);
        ring_put(&item->part.restorer->kept, item->part.frame_offset + at, plain + at, step);
    }
    return crc;
}

// Gives the slot the parts of its block that are lost, as positions in the whole content.
static bool hand_over_losses(slot *item, size_t first) {
    portion *part = &item->part;
    const range_list *lost = &part->restorer->lost;
    part->lost_ranges = calloc(lost->count - first, sizeof *part->lost_ranges);
    uint64_t shift = part->plain_position - part->frame_offset;
    for (size_t i = first; part->lost_ranges && i < lost->count; i++)
        part->lost_ranges[part->lost_count++] = (byte_range){
            MAX(lost->ranges[i].start, part->frame_offset) + shift, lost->ranges[i].end + shift};
    return part->lost_ranges != NULL;
}

failure restorer_join(slot *item) {
    restorer *self = item->part.restorer;
    range_list *lost = &self->lost;
    block *whole = item->work.blocks;
    uint64_t start = item->part.frame_offset, end = start + whole->plain_size;
    if (start > self->end && !add_range(lost, self->end, start))
        return NO_RESOURCES;
    self->end = end;
    forget_ranges_before(lost, start - MIN(start, self->first.window));
    if (!whole->result)
        whole->result = fill_other_copies(item);
    if (whole->result == STATUS_NO_RESOURCES)
        return NO_RESOURCES;
    size_t first_lost = find_range(lost, start);
    if (!whole->result && keep_and_check(item) != item->work.link.crc && first_lost == lost->count)
        whole->result = STATUS_BAD_CHECKSUM;
    item->work.link.plain_size = 0;
    if (whole->result) {
        lost->count =
            first_lost + (first_lost < lost->count && lost->ranges[first_lost].start < start);
        return add_range(lost, start, end) ? (failure){0} : NO_RESOURCES;
    }
    if (first_lost < lost->count && !item->part.owner->lost)
        whole->result = STATUS_BAD_CHECKSUM;
    else if (first_lost < lost->count && !hand_over_losses(item, first_lost))
        return NO_RESOURCES;
    return (failure){0};
}
