// A slot's buffers, and the steps that need nothing but the slot.
#include "lib/pipeline/slot.h"

#include <stdlib.h>
#include <string.h>

#include "cuda/gpu.h"
#include "util/crc32c.h"
#include "util/pages.h"

#define PAGE KIB(4)

// One mapping holds, in this order: the history, the plain buffer, a page for a format's header,
// the packed buffer, and the batch's other results.
static size_t history_room(const task *what) {
    return ROUND_UP((size_t)what->params.history_size, PAGE);
}

static size_t plain_room(size_t capacity) {
    return ROUND_UP(capacity + CODEC_READ_SLACK, PAGE) + HEADER_ROOM;
}

static size_t packed_room(const task *what, size_t capacity) {
    return ROUND_UP(batch_packed_room(what, capacity), PAGE);
}

static uint8_t *mapping_of(const slot *item) {
    return item->work.plain - history_room(item->what);
}

size_t slot_memory(const task *what, size_t capacity) {
    return history_room(what) + plain_room(capacity) + packed_room(what, capacity) +
           batch_results_size(what);
}

size_t slot_carry_size(const task *what) {
    if (what->decode)
        return 0;
    bool has_several_blocks = batch_capacity_for(what) > what->block_size;
    return what->params.history_size + (has_several_blocks ? what->block_size : 0);
}

bool slot_open(slot *item, const task *what, size_t capacity) {
    uint8_t *memory = pages_allocate(slot_memory(what, capacity));
    if (!memory)
        return false;
    item->what = what;
    item->capacity = capacity;
    item->work.plain = memory + history_room(what);
    item->work.packed = item->work.plain + plain_room(capacity);
    batch_attach_results(&item->work, item->work.packed + packed_room(what, capacity));
    return true;
}

void slot_clear(slot *item) {
    free(item->part.output.appendix);
    free(item->part.lost_ranges);
    free(item->work.link.list);
    item->part = (portion){0};
    item->work.gpu_plain = NULL;
    item->work.link = (far_link){0};
    item->work.block_count = item->work.history_size = 0;
    item->work.is_plain = item->work.unchecked = item->work.cpu_only = false;
}

void slot_close(slot *item) {
    if (item->is_pinned)
        gpu_unpin(item->pinned_for, mapping_of(item));
    pages_free(mapping_of(item), slot_memory(item->what, item->capacity));
}

void slot_expect(slot *item, size_t plain_size) {
    if (item->has_huge_pages || plain_size < SMALL_BATCH)
        return;
    pages_prefer_huge(mapping_of(item), slot_memory(item->what, item->capacity));
    item->has_huge_pages = true;
}

void slot_cut(slot *item, size_t plain_size) {
    batch_cut(&item->work, plain_size,
              item->what->decode ? item->capacity : item->what->block_size);
}

size_t slot_history_size(const slot *item, uint64_t plain_position) {
    return MIN(item->what->params.history_size, plain_position - job_range(item->part.owner).start);
}

void slot_pin(slot *item, int gpu_index) {
    if (item->is_pinned || batch_plain_size(&item->work) < SMALL_BATCH)
        return;
    gpu_pin(gpu_index, mapping_of(item), slot_memory(item->what, item->capacity));
    item->is_pinned = true;
    item->pinned_for = gpu_index;
}

void slot_drop_blocks(slot *item) {
    item->work.block_count = item->work.link.plain_size = 0;
}

void slot_fail(slot *item, failure why) {
    item->part.trouble = why;
    slot_drop_blocks(item);
}

failure slot_fault(const slot *item, uint32_t index, status code) {
    return (failure){.code = code,
                     .block = item->part.first_block + index,
                     .offset = item->header_offsets[index]};
}

static failure read_plain(slot *item) {
    portion *part = &item->part;
    uint8_t *plain = item->work.plain;
    size_t history = slot_history_size(item, part->plain_position), got;
    failure result = source_read_at(part->owner->from, part->plain_position - history,
                                    plain - history, history + part->read_size, &got);
    size_t size = got - MIN(got, history);
    size_t next_history = slot_history_size(item, part->plain_position + size);
    item->work.history_size = (uint32_t)history;
    part->source_ended = size < part->read_size;
    part->history_crc = crc32c(0, plain - history, history);
    part->next_history_crc = crc32c(0, plain + size - next_history, next_history);
    slot_cut(item, size);
    return result;
}

failure slot_read(slot *item) {
    if (item->work.is_plain)
        return read_plain(item);
    const portion *part = &item->part;
    size_t got;
    TRY(source_read_at(part->owner->from, part->read_position, item->work.packed, part->read_size,
                       &got));
    return got < part->read_size ? slot_fault(item, 0, STATUS_TRUNCATED) : (failure){0};
}

failure slot_copy_input(slot *item, const slot *original, size_t size) {
    size_t history = original->work.history_size;
    slot_expect(item, size);
    memcpy(item->work.plain - history, original->work.plain - history, history + size);
    item->work.history_size = (uint32_t)history;
    item->work.is_plain = true;
    slot_cut(item, size);
    far_link *link = &item->work.link;
    *link = original->work.link;
    if (!link->list)
        return (failure){0};
    link->list = calloc(link->list_size + CODEC_READ_SLACK, 1);
    if (!link->list)
        return NO_RESOURCES;
    memcpy(link->list, original->work.link.list, link->list_size);
    return (failure){0};
}

failure slot_encode_sample(const slot *item, size_t size, void *scratch) {
    size_t room = packed_room(item->what, size);
    batch sample = {.plain = item->work.plain, .packed = pages_allocate(room)};
    if (!sample.packed)
        return NO_RESOURCES;
    batch_cut(&sample, size, item->what->block_size);
    failure result = batch_run(&sample, item->what, scratch);
    pages_free(sample.packed, room);
    return result;
}

failure slot_verify(slot *item, void *scratch) {
    failure result = batch_verify(&item->work, item->what, scratch);
    result.offset += item->part.plain_position;
    return result;
}

failure slot_write(const slot *item) {
    if (item->what->decode && item->work.gpu_plain)
        return (failure){0}; // the GPU has put the bytes in place
    const batch_output *output = &item->part.output;
    const sink *to = item->part.owner->to;
    uint64_t at = item->part.output_position;
    TRY(sink_write(to, at, output->run.start, run_size(output->run)));
    if (!output->appendix)
        return (failure){0};
    return sink_write(to, at + run_size(output->run), output->appendix, output->appendix_size);
}

failure slot_write_new_header(const slot *item) {
    const portion *part = &item->part;
    byte_run header = part->output.new_header;
    uint64_t end = part->output_position + output_size(&part->output);
    return sink_write(part->owner->to, end - part->owner->bytes_out, header.start,
                      run_size(header));
}
