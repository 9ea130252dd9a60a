// Plans the decoding of one input: finds its format, and decides what becomes of each chunk.
#include "lib/pipeline/plan.h"
#include "lib/pipeline/walk.h"

static failure take_block(walk *self, chunk *current) {
    if (current->link)
        return plan_linked_block(self, current);
    plan_end_of_links(self->queue, &self->links);
    uint64_t size = current->header.plain_size;
    bool is_wanted = (self->position + size > self->range.start || current->size_is_unproven) &&
                     self->range.start < self->range.end;
    if (is_wanted && !walk_can_hold(self, current))
        return plan_large_block(self, current);
    failure result =
        is_wanted ? walk_add_block(self, current) : chunks_skip_block(self->reader, current);
    if (result.code == STATUS_TRUNCATED && self->owner->lost)
        walk_add_gap(self, (loss){.size = size});
    else
        self->position += size;
    return result;
}

// Only a job whose format has a way past damage keeps its `lost`.
static failure recover(walk *self, failure damage) {
    loss gap;
    TRY(self->reader->format->resume(self->reader, damage, &gap));
    walk_add_gap(self, gap);
    return (failure){0};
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
    else if (next.kind == CHUNK_STREAM)
        result = plan_blame_prefix(self->reader, plan_stream(self, &next));
    conclude_step(self, result, ended);
    self->item->part.last |= self->position >= self->range.end;
}

static bool lets_pass(const job *owner, status code) {
    if (code == STATUS_FOREIGN ||
        (code == STATUS_UNNAMED_FORMAT && format_hint_is_vague(owner->hint)))
        return owner->passes == PASS_FOREIGN;
    return owner->passes != PASS_NOTHING && (code == STATUS_EMPTY || code == STATUS_NOT_ARCHIVE);
}

// An input with no known start may be an archive whose first bytes are damaged.
static failure try_as_archive(walk *self, failure opening) {
    job *owner = self->owner;
    bool is_unknown = opening.code == STATUS_UNNAMED_FORMAT || opening.code == STATUS_NOT_ARCHIVE;
    bool is_ruled_out = owner->hint.format != FORMAT_GCZ && owner->hint.origin == HINT_OPTION;
    if (!is_unknown || is_ruled_out ||
        chunks_set_format(self->reader, formats[FORMAT_GCZ].reader).code ||
        recover(self, (failure){.code = STATUS_NOT_ARCHIVE}).code)
        return opening;
    owner->format = FORMAT_GCZ;
    return (failure){0};
}

// If the format has no way past damage, the job stops there. A bad sector must then stay an error,
// because there may be no checksum to notice the bytes that would take its place.
static failure open_for_recovery(walk *self, failure opening) {
    opening = try_as_archive(self, opening);
    if (opening.code || !self->reader->format->resume) {
        self->owner->lost = NULL;
        self->owner->from->fills_bad_sectors = false;
    }
    return opening;
}

static void walk_input(walk *self, failure opening) {
    source *from = self->owner->from;
    from->before_read = walk_before_read;
    from->listener = self;
    conclude_step(self, opening, false);
    while (!self->item->part.last)
        take_next(self);
    from->before_read = NULL;
    self->owner->parts = self->reader->parts;
    walk_push_slot(self);
    plan_end_of_links(self->queue, &self->links);
}

// Under a small cap on memory, a stream is better than a block that would leave room for few slots.
static reader_options options_for(const job *owner, const pipeline_config *config) {
    size_t share = config->memory ? config->memory / 8 : SIZE_MAX;
    size_t smallest_slot = batch_capacity(BLOCK_SIZE_MIN);
    return (reader_options){.recovers = owner->lost != NULL,
                            .takes_plain = owner->passes != PASS_NOTHING,
                            .largest_block = MIN(MAX(share - share % smallest_slot, smallest_slot),
                                                 FAST_BLOCK_SIZE_MAX),
                            .needs_exact_sizes = owner->range != NULL,
                            .wanted_from = job_range(owner).start};
}

void plan_decoding(queue *slots, job *owner) {
    chunk_reader reader;
    walk self = {slots, owner, &reader, job_range(owner), .item = queue_acquire(slots, owner)};
    chunks_open(&reader, owner->from, options_for(owner, queue_config(slots)));
    failure opening = detect_format(&reader, owner->hint, &owner->format);
    if (owner->lost)
        opening = open_for_recovery(&self, opening);
    view head = lookahead_leftover(&reader.input);
    if (lets_pass(owner, opening.code)) {
        memcpy(self.item->work.plain, head.bytes, head.size);
        plan_plain(slots, self.item, head.size);
    } else {
        walk_input(&self, opening.code ? opening : plan_load_prefix(&self));
        plan_free_prefix(&reader);
    }
    chunks_close(&reader);
}
