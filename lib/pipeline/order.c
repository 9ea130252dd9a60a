// Turns coded batches into the output's bytes.
#include "lib/pipeline/order.h"

#include <string.h>

// If the first batch is also the last, the size is known for sure. But a stall can end a pipe's
// batch after any whole block, and must not change the output, so a pipe has to end before that.
static uint64_t size_to_state(const slot *first, bool closes) {
    const job *owner = first->part.owner;
    size_t size = batch_content_size(&first->work);
    bool is_known = closes && (owner->from->seekable || size < first->what->block_size);
    return is_known ? size : owner->stated_size;
}

static failure open_framer(order_state *self, const slot *first, bool closes) {
    const pipeline_config *config = self->config;
    const job *owner = first->part.owner;
    return framer_open(&self->framer, format_form(config->format, config->seekable),
                       (stream_start){.block_size = config->what.block_size,
                                      .history_size = config->what.params.history_size,
                                      .level = config->what.params.level,
                                      .source_offset = job_range(owner).start,
                                      .stated_size = size_to_state(first, closes),
                                      .window = config->what.window,
                                      .reference = owner->reference,
                                      .can_rewrite_header = owner->to && owner->to->positioned});
}

static void frame_encoded(order_state *self, slot *item) {
    portion *part = &item->part;
    job *owner = part->owner;
    framer *stream = &self->framer;
    size_t size = batch_content_size(&item->work);
    owner->bytes_in += size;
    bool closes = part->last && !part->trouble.code && !owner->leaves_stream_open;
    if (!stream->form && !part->trouble.code && (closes || size > 0))
        part->trouble = open_framer(self, item, closes);
    if (!stream->form)
        return;
    failure result = framer_add(stream, &item->work, closes, part->content, &part->output);
    if (result.code)
        part->trouble = result;
}

// A range decodes the linked blocks before it too, but what they have lost is not its own loss.
static void report_copied_losses(const portion *part) {
    byte_range range = job_range(part->owner);
    for (size_t i = 0; i < part->lost_count; i++) {
        uint64_t start = MAX(part->lost_ranges[i].start, range.start);
        uint64_t end = MIN(part->lost_ranges[i].end, range.end);
        if (start < end)
            part->owner->lost(part->owner, (loss){.offset = start, .size = end - start});
    }
}

// The output stops before the first block that did not decode, or has zeros in its place if the job
// recovers.
static size_t valid_size(slot *item) {
    portion *part = &item->part;
    const batch *work = &item->work;
    for (uint32_t i = 0; i < work->block_count; i++) {
        const block *next = &work->blocks[i];
        if (next->result == STATUS_OK)
            continue;
        if (!part->owner->lost) {
            part->trouble = slot_fault(item, i, next->result);
            return next->plain_at;
        }
        memset(work->plain + next->plain_at, 0, next->plain_size);
        loss whole = {.offset = part->plain_position + next->plain_at, .size = next->plain_size};
        if (whole.offset + whole.size > job_range(part->owner).start)
            part->owner->lost(part->owner, whole);
    }
    return batch_plain_size(work);
}

static void select_decoded(slot *item) {
    portion *part = &item->part;
    if (part->is_gap)
        part->owner->lost(part->owner, part->missing);
    report_copied_losses(part);
    if (part->digest_size > 0)
        chunks_digest(part->digester,
                      item->work.plain + batch_plain_size(&item->work) - part->digest_size,
                      part->digest_size);
    if (item->work.block_count > 0) {
        byte_range range = job_range(part->owner);
        size_t valid = valid_size(item);
        size_t end = MIN(valid, range.end - MIN(range.end, part->plain_position));
        size_t start = MIN(range.start - MIN(range.start, part->plain_position), end);
        part->output.run = (byte_run){item->work.plain + start, item->work.plain + end};
        if (part->owner->inspect && !part->trouble.code)
            part->owner->inspect(part->owner->inspector, &item->work);
    }
    if (part->last)
        part->owner->bytes_in = part->owner->from->position;
}

// After a short read, later ones would leave a gap even if the source has grown again. A batch
// whose history is not what the earlier batches held would decode to other bytes.
static void end_at_change(order_state *self, slot *item) {
    portion *part = &item->part;
    if (!self->source_ended && item->work.block_count > 0 && item->work.history_size > 0 &&
        part->history_crc != self->history_crc)
        self->source_ended = part->owner->source_changed = true;
    if (self->source_ended)
        slot_drop_blocks(item);
    self->source_ended |= part->source_ended;
    self->history_crc = part->next_history_crc;
}

void order_slot(order_state *self, slot *item, bool job_has_failed) {
    portion *part = &item->part;
    job *owner = part->owner;
    end_at_change(self, item);
    if (job_has_failed)
        part->output = (batch_output){0};
    else if (self->config->what.decode)
        select_decoded(item);
    else
        frame_encoded(self, item);
    size_t size = output_size(&part->output);
    owner->bytes_out += size;
    if (owner->to) {
        part->output_position = owner->to->position;
        owner->to->position += size;
    }
    if (part->last && !owner->leaves_stream_open)
        framer_close(&self->framer);
    self->source_ended &= !part->last;
}
