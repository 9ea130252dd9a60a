// The one step that slots take strictly in order: framing, and a place in the output.
#include <string.h>

#include "lib/pipeline/queue.h"

static void frame_encoded(pipeline *line, slot *item) {
    portion *part = &item->part;
    job *owner = part->owner;
    const file_format *format = &formats[owner->format];
    owner->bytes_in += batch_plain_size(&item->work);
    if (part->last && !part->trouble.code && format->size_limit &&
        owner->bytes_in != owner->stated_size)
        part->trouble.code = STATUS_SHRANK;
    if (!line->placing.begun && part->trouble.code)
        return;
    if (!line->placing.begun)
        line->placing.frame = (frame_cursor){.block_size = (uint32_t)line->config.what.block_size,
                                             .source_offset = job_range(owner).start};
    byte_run run =
        format->frame(&item->work, (batch_place){.opens = !line->placing.begun,
                                                 .closes = part->last && !part->trouble.code,
                                                 .whole_size = owner->stated_size,
                                                 .content = part->content,
                                                 .cursor = &line->placing.frame});
    part->output = run.start;
    part->output_size = (size_t)(run.end - run.start);
}

static void replace_with_zeros(slot *item, const block *damaged) {
    job *owner = item->part.owner;
    memset(item->work.plain + damaged->plain_at, 0, damaged->plain_size);
    owner->lost(owner, (loss){.offset = item->part.plain_position + damaged->plain_at,
                              .size = damaged->plain_size});
}

// Unless the job recovers, its output stops before the first block that did not decode.
static size_t sound_size(slot *item) {
    portion *part = &item->part;
    const batch *work = &item->work;
    for (uint32_t i = 0; i < work->block_count; i++) {
        const block *next = &work->blocks[i];
        if (next->result != STATUS_OK && part->owner->lost) {
            replace_with_zeros(item, next);
        } else if (next->result != STATUS_OK) {
            part->trouble = (failure){
                .code = next->result,
                .block = part->first_block + i,
                .offset = item->header_offsets[i],
            };
            return next->plain_at;
        }
    }
    return batch_plain_size(work);
}

static void select_decoded(const pipeline *line, slot *item) {
    portion *part = &item->part;
    if (part->stands_in)
        part->owner->lost(part->owner, part->missing);
    if (item->work.block_count > 0) {
        byte_range range = job_range(part->owner);
        size_t sound = sound_size(item);
        size_t end = MIN(sound, range.end - MIN(range.end, part->plain_position));
        size_t start = MIN(range.start - MIN(range.start, part->plain_position), end);
        part->output = item->work.plain + start;
        part->output_size = end - start;
        if (part->owner->tally && !part->trouble.code)
            word_tally_add(part->owner->tally, &item->work.words, line->config.what.keywords);
    }
    if (part->last)
        part->owner->bytes_in = part->owner->from->position;
}

// After a short read, later ones would leave a gap even if the source has grown again. A batch
// whose history is not what the earlier batches held would decode to other bytes.
static void end_at_change(pipeline *line, slot *item) {
    portion *part = &item->part;
    if (!line->placing.source_ended && item->work.block_count > 0 && item->work.history_size > 0 &&
        part->history_crc != line->placing.history_crc)
        line->placing.source_ended = part->owner->source_changed = true;
    if (line->placing.source_ended)
        item->work.block_count = 0;
    line->placing.source_ended |= part->source_ended;
    line->placing.history_crc = part->next_history_crc;
}

void order_place(pipeline *line, slot *item) {
    portion *part = &item->part;
    job *owner = part->owner;
    end_at_change(line, item);
    if (part->is_dropped)
        part->output_size = 0;
    else if (line->config.what.decode)
        select_decoded(line, item);
    else
        frame_encoded(line, item);
    owner->bytes_out += part->output_size;
    if (owner->to) {
        part->output_position = owner->to->position;
        owner->to->position += part->output_size;
    }
    line->placing.begun = !part->last;
    line->placing.source_ended &= !part->last;
}
