// Plans the decoding of linked blocks: checks the reference, finds a place for each frame's
// history, and gives each block a slot of its own.
#include "lib/pipeline/budget.h"
#include "lib/pipeline/far/restorer.h"
#include "lib/pipeline/walk.h"

// The restorer serves slots until they retire.
void plan_end_of_links(queue *slots, linked_frame *frame) {
    if (frame->restorer) {
        pipeline_drain(slots);
        restorer_close(frame->restorer);
        queue_set_aside(slots, 0);
    }
    *frame = (linked_frame){0};
}

// After damage the reader may have come to the middle of another frame.
static bool continues_frame(const walk *self, const link_header *header) {
    const linked_frame *frame = &self->links;
    return frame->is_begun && !frame->may_have_ended && header->place.offset > 0 &&
           (!frame->restorer || header->place.size <= self->item->capacity) &&
           frame->start == self->position - header->place.offset &&
           link_terms_equal(&frame->terms, &header->terms);
}

static uint64_t frame_size(walk *self, const chunk *current) {
    if (self->links.size == 0)
        self->links.size = self->reader->format->measure_frame(self->reader, current);
    return self->links.size;
}

// A range needs all of its frame that comes before it. So each block is decoded at most once,
// however the copies are chained.
static bool is_wanted(walk *self, const chunk *current) {
    far_place place = current->link->place;
    uint64_t ahead = self->range.start - MIN(self->range.start, self->position);
    if (self->range.start >= self->range.end)
        return false;
    return ahead < place.size ||
           (place.window > 0 && ahead < frame_size(self, current) - place.offset);
}

static failure check_reference(walk *self, reference_id wanted, const reference **base) {
    static const reference none;
    const pipeline_config *config = queue_config(self->queue);
    *base = &none;
    if (wanted.size == 0)
        return (failure){0};
    if (!config->reference_path)
        return (failure){.code = STATUS_NEEDS_REFERENCE, .stated = wanted.size};
    reference *given = queue_reference(self->queue);
    if (!reference_is_current(given, config->reference_path))
        TRY(reference_open(given, config->reference_path));
    unsigned readers = budget_readers(config, queue_lead(self->queue));
    if (given->id.size == wanted.size)
        TRY(reference_read(given, false, readers, self->queue));
    *base = given;
    bool is_right = given->id.size == wanted.size && given->id.checksum == wanted.checksum;
    return (failure){.code = is_right ? STATUS_OK : STATUS_WRONG_REFERENCE,
                     .stated = wanted.size,
                     .needed = given->id.size};
}

// A frame that is shorter than its window needs only its own size.
static failure hold_whole_window(walk *self, const chunk *current, size_t *kept_size) {
    far_place place = current->link->place;
    uint64_t to_range_end = self->range.end - MIN(self->range.end, self->position);
    *kept_size = MIN(place.window, place.offset + MIN(to_range_end, WINDOW_MAX));
    if (!queue_hold_history(self->queue, *kept_size).code)
        return (failure){0};
    *kept_size = MIN(*kept_size, frame_size(self, current));
    failure result = queue_hold_history(self->queue, *kept_size);
    if (result.code)
        result.code = STATUS_WINDOW_NOT_HELD;
    result.stated = place.window;
    return result;
}

// The queue is empty, so the sink has got all that comes before the block.
static failure open_restorer(walk *self, const chunk *current) {
    const job *owner = self->owner;
    restorer_plan plan = {.first = current->link->place,
                          .kept_size = queue_lead(self->queue) * self->item->capacity};
    TRY(check_reference(self, current->link->terms.reference, &plan.base));
    source output;
    if (plan.kept_size < plan.first.window && owner->to && !owner->range &&
        sink_read_back(owner->to, &output))
        plan.output = &output;
    else
        TRY(hold_whole_window(self, current, &plan.kept_size));
    self->links.restorer = restorer_open(plan);
    if (!self->links.restorer) {
        queue_set_aside(self->queue, 0);
        return NO_RESOURCES;
    }
    return plan.output ? queue_hold_history(self->queue, plan.kept_size) : (failure){0};
}

// The payload comes into the slot as one block, and the inner blocks then take its place.
static failure add_linked_block(walk *self, chunk *current) {
    const link_header *header = current->link;
    TRY(walk_add_block(self, current));
    portion *part = &self->item->part;
    batch *work = &self->item->work;
    part->restorer = self->links.restorer;
    part->frame_offset = header->place.offset;
    work->link = header->link;
    work->block_count = header->block_count;
    // A GPU would count the words of the residue.
    work->cpu_only = self->item->what->keywords != NULL;
    for (uint32_t i = 0; i < header->block_count; i++) {
        work->blocks[i] = header->blocks[i];
        work->cpu_only |= !codec_decodes_on_gpu(work->blocks[i].codec, work->blocks[i].plain_size);
    }
    walk_next_slot(self, 0);
    return (failure){0};
}

static failure take_linked_block(walk *self, chunk *current) {
    const link_header *header = current->link;
    if (!continues_frame(self, header)) {
        plan_end_of_links(self->queue, &self->links);
        self->links = (linked_frame){.is_begun = true,
                                     .start = self->position - header->place.offset,
                                     .terms = header->terms};
    }
    if (!is_wanted(self, current))
        return chunks_skip_block(self->reader, current);
    if (!self->links.restorer) {
        if (!walk_next_slot(self, current->block_size))
            return (failure){0};
        pipeline_drain(self->queue);
        TRY(open_restorer(self, current));
    }
    bool is_free = self->item->work.block_count == 0 && self->item->capacity >= header->place.size;
    if (self->item->part.last || (!is_free && !walk_next_slot(self, current->block_size)))
        return (failure){0};
    return add_linked_block(self, current);
}

failure plan_linked_block(walk *self, chunk *current) {
    status damage = current->link->damage;
    if (damage && (!self->owner->lost || damage == STATUS_NEWER))
        return chunk_fault(current, damage);
    failure result =
        damage ? chunks_skip_block(self->reader, current) : take_linked_block(self, current);
    if (self->owner->lost && (damage || result.code == STATUS_TRUNCATED))
        walk_add_gap(self, (loss){.size = current->header.plain_size});
    else
        self->position += current->header.plain_size;
    return result;
}
