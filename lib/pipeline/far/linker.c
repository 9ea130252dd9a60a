// Keeps the history of the input for the search, and turns the copies that it finds into a link.
//
// The history of a file is read again from the file. It may have been rewritten meanwhile, and a
// copy must repeat what went into the archive. So each page is checked against its first reading,
// and one that differs is not used.
#include "lib/pipeline/far/linker.h"

#include <stdlib.h>

#include "codecs/far/search.h"
#include "lib/pipeline/far/ring.h"
#include "util/crc32c.h"

#define VIEW_SIZE_MAX KIB(64)
#define SEARCH_MEMORY MIB(1) // about what one block's third step allocates

enum {
    VIEWS = 4,
    FILE_LEAD = 128, // it costs only page checks, and lets the others pass a block that takes long
};

struct linker {
    const pipeline_config *config;
    const reference *base;
    size_t lead;
    bool is_prepared;
    far_index index;
    // Both run on from one job to the next. Each block of a file has a row of page checks.
    ring page_checks, piped;
    uint64_t rows_added, bytes_piped;
};

static size_t row_size(const linker *self) {
    return DIVIDE_UP(self->config->what.block_size, CHECKED_PAGE) * sizeof(uint32_t);
}

static size_t page_checks_size(const linker *self) {
    const task *what = &self->config->what;
    return what->window ? (what->window / what->block_size + FILE_LEAD + 2) * row_size(self) : 0;
}

static size_t piped_size(const linker *self, size_t lead) {
    const task *what = &self->config->what;
    return what->window ? what->window + lead * what->block_size : 0;
}

linker *linker_open(const pipeline_config *config, const reference *base) {
    linker *self = malloc(sizeof *self);
    if (self)
        *self = (linker){config, base, .index = far_index_for_window(config->what.window)};
    return self;
}

void linker_close(linker *self) {
    if (!self)
        return;
    far_index_close(&self->index);
    ring_close(&self->page_checks);
    ring_close(&self->piped);
    free(self);
}

size_t linker_memory(const linker *self, bool for_pipe, size_t lead) {
    return far_index_memory(&self->index) + page_checks_size(self) + lead * SEARCH_MEMORY +
           (for_pipe || self->piped.size > 0 ? piped_size(self, lead) : 0);
}

bool linker_is_ready(const linker *self, bool for_pipe) {
    return self->is_prepared && (!for_pipe || self->piped.size == piped_size(self, self->lead));
}

failure linker_prepare(linker *self, bool for_pipe, size_t lead) {
    if (lead != self->lead)
        ring_close(&self->piped);
    self->lead = lead;
    if (!self->is_prepared)
        self->is_prepared =
            far_index_open(&self->index) && ring_open(&self->page_checks, page_checks_size(self));
    if (self->is_prepared && !linker_is_ready(self, for_pipe))
        ring_open(&self->piped, piped_size(self, self->lead));
    return linker_is_ready(self, for_pipe) ? (failure){0} : NO_RESOURCES;
}

// Until the block is encoded, its packed buffer holds the anchors, the copies and the page checks.

static far_anchor *anchors_of(const slot *item) {
    return (far_anchor *)item->work.packed;
}

static far_copy *copies_of(const slot *item) {
    return (far_copy *)(anchors_of(item) + item->part.anchor_count);
}

static uint32_t *row_of(const slot *item) {
    return (uint32_t *)copies_of(item);
}

static uint64_t offset_of(const slot *item) {
    return item->part.plain_position - job_range(item->part.owner).start;
}

static bool reads_file_again(const slot *item) {
    return item->what->window && item->part.owner->from->seekable;
}

size_t linker_lead(const slot *item) {
    return item->part.owner->from->seekable ? FILE_LEAD : item->part.linker->lead;
}

// Whether the block is all of its input, and would be so however a pipe had delivered it.
static bool stands_alone(const slot *item) {
    return item->part.last && offset_of(item) == 0 && item->part.linker->base->id.size == 0 &&
           batch_plain_size(&item->work) < item->what->block_size;
}

failure linker_scan(slot *item) {
    const uint8_t *plain = item->work.plain;
    uint32_t size = (uint32_t)batch_plain_size(&item->work);
    if (stands_alone(item) && size < FAR_DISTANCE_MIN)
        return (failure){0};
    item->part.anchor_count = far_find_anchors(plain, size, anchors_of(item));
    for (uint32_t at = 0; reads_file_again(item) && at < size; at += CHECKED_PAGE)
        row_of(item)[at / CHECKED_PAGE] =
            (uint32_t)page_hash(plain + at, MIN(size - at, CHECKED_PAGE), at / CHECKED_PAGE);
    return (failure){0};
}

failure linker_index(slot *item) {
    portion *part = &item->part;
    linker *self = part->linker;
    uint64_t offset = offset_of(item), size = batch_plain_size(&item->work);
    if (!item->what->window || (stands_alone(item) && part->anchor_count == 0))
        return (failure){0};
    if (offset == 0)
        far_index_clear(&self->index, part->shard);
    far_index_add(&self->index, part->shard, offset, offset + size, anchors_of(item),
                  part->anchor_count);
    if (part->shard > 0)
        return (failure){0};
    if (reads_file_again(item)) {
        part->history_start = self->rows_added - offset / item->what->block_size;
        ring_put(&self->page_checks, self->rows_added++ * row_size(self),
                 (const uint8_t *)row_of(item), DIVIDE_UP(size, CHECKED_PAGE) * sizeof(uint32_t));
    } else {
        part->history_start = self->bytes_piped - offset;
        ring_put(&self->piped, self->bytes_piped, item->work.plain, size);
        self->bytes_piped += size;
    }
    return (failure){0};
}

// The history that one block's search sees.
typedef struct {
    far_history history; // first, so that its address is that of the whole
    const slot *item;
    failure trouble;
    far_view views[VIEWS];
    unsigned oldest;
    uint8_t buffers[VIEWS][VIEW_SIZE_MAX];
} history_reader;

// A part of a file whose pages are counted from its start: the reference, or a block of the input.
typedef struct {
    const source *file;
    uint64_t position, address, size;
    const uint32_t *checks;
} paged_range;

// The view ends before the first page that cannot be read as it was.
static far_view read_pages(history_reader *reader, paged_range range, uint64_t address,
                           size_t wanted) {
    uint64_t at = address - range.address, first = at - at % CHECKED_PAGE;
    size_t size = MIN(ROUND_UP(at - first + MAX(wanted, 1), CHECKED_PAGE), VIEW_SIZE_MAX), got;
    size = MIN(size, range.size - first);
    unsigned chosen = reader->oldest++ % VIEWS;
    uint8_t *bytes = reader->buffers[chosen];
    failure result = source_read_at(range.file, range.position + first, bytes, size, &got);
    if (result.code && range.file == &reader->item->part.linker->base->file)
        result.code = STATUS_REFERENCE_UNREADABLE;
    if (result.code)
        reader->trouble = result;
    size_t valid = 0;
    for (size_t step; valid < size; valid += step) {
        uint64_t number = (first + valid) / CHECKED_PAGE;
        step = MIN(size - valid, CHECKED_PAGE);
        if (valid + step > got ||
            (uint32_t)page_hash(bytes + valid, step, number) != range.checks[number])
            break;
    }
    uint64_t start = range.address + first;
    return reader->views[chosen] = (far_view){valid ? bytes : NULL, start, start + valid};
}

static far_view show_reference(history_reader *reader, uint64_t address, size_t wanted) {
    const reference *base = reader->item->part.linker->base;
    far_view shown =
        read_pages(reader, (paged_range){&base->file, 0, 0, base->id.size, base->page_checks},
                   address, wanted);
    if (!shown.bytes && !reader->trouble.code)
        reader->trouble = (failure){.code = STATUS_REFERENCE_CHANGED};
    return shown;
}

static far_view show_file(history_reader *reader, uint64_t address, size_t wanted) {
    const portion *part = &reader->item->part;
    const linker *self = part->linker;
    size_t block_size = self->config->what.block_size;
    uint64_t number = (address - self->base->id.size) / block_size, offset = number * block_size;
    size_t row_at = (part->history_start + number) * row_size(self) % self->page_checks.size;
    paged_range block = {part->owner->from, job_range(part->owner).start + offset,
                         self->base->id.size + offset, block_size,
                         (const uint32_t *)(self->page_checks.bytes + row_at)};
    return read_pages(reader, block, address, wanted);
}

// The search asks only for what lies in the window, though the view may have more.
static far_view show_piped(const portion *part, uint64_t address) {
    const linker *self = part->linker;
    uint64_t offset = address - self->base->id.size;
    size_t at = (part->history_start + offset) % self->piped.size, before = MIN(at, offset);
    return (far_view){self->piped.bytes + at - before, address - before,
                      address + (self->piped.size - at)};
}

static far_view show(far_history *history, uint64_t address, size_t wanted) {
    history_reader *reader = (history_reader *)history;
    const slot *item = reader->item;
    uint64_t content_start = item->part.linker->base->id.size;
    for (const far_view *seen = reader->views; seen < reader->views + VIEWS; seen++)
        if (address >= seen->start && address < seen->end)
            return *seen;
    if (address < content_start)
        return show_reference(reader, address, wanted);
    if (reads_file_again(item))
        return show_file(reader, address, wanted);
    far_view shown = show_piped(&item->part, address);
    shown.end = MIN(shown.end, content_start + offset_of(item));
    return shown;
}

static uint32_t crc_of_residue(const far_block *block, const far_copy *copies, uint32_t count) {
    uint32_t crc = 0, at = 0;
    for (const far_copy *next = copies; next < copies + count; at = next->at + next->size, next++)
        crc = crc32c(crc, block->plain + at, next->at - at);
    return crc32c(crc, block->plain + at, block->place.size - at);
}

// The list must give the copies back.
static failure verify_list(const slot *item, far_place place, uint32_t residue_size) {
    const far_link *link = &item->work.link;
    size_t size = link->copy_count * sizeof(far_copy);
    far_copy *unpacked = malloc(size + 1);
    status code = unpacked ? far_unpack_list(link->list, link, place, residue_size, unpacked)
                           : STATUS_NO_RESOURCES;
    bool is_right = !code && memcmp(unpacked, copies_of(item), size) == 0;
    free(unpacked);
    if (code == STATUS_NO_RESOURCES)
        return NO_RESOURCES;
    return (failure){.code = is_right ? STATUS_OK : STATUS_NOT_VERIFIED,
                     .offset = item->part.plain_position};
}

static failure take_out_copies(slot *item, const far_block *block, uint32_t count) {
    far_link *link = &item->work.link;
    const far_copy *copies = copies_of(item);
    bool verifies = item->part.linker->config->verify;
    uint32_t size = block->place.size, copied = 0;
    for (uint32_t i = 0; i < count; i++)
        copied += copies[i].size;
    if (count > 0 && !far_pack_list(copies, count, block->place.reference_size, link))
        return NO_RESOURCES;
    if (link->list_size >= copied)
        count = link->copy_count = link->list_size = link->list_crc = 0;
    // Such an input gets an ordinary frame, which needs no history and no newer gcz.
    if (count == 0 && stands_alone(item))
        return (failure){0};
    link->plain_size = size;
    link->crc = crc32c(0, block->plain, size);
    uint32_t residue_crc = verifies ? crc_of_residue(block, copies, count) : 0;
    uint32_t residue_size = far_gather_residue(item->work.plain, size, copies, count);
    slot_cut(item, residue_size);
    if (verifies && crc32c(0, block->plain, residue_size) != residue_crc)
        return (failure){.code = STATUS_NOT_VERIFIED, .offset = item->part.plain_position};
    return verifies ? verify_list(item, block->place, residue_size) : (failure){0};
}

static failure pass_copies_on(slot *item, uint32_t count) {
    far_link *link = &item->work.link;
    size_t size = count * sizeof(far_copy);
    if (count == 0)
        return (failure){0};
    if (!(link->list = malloc(size)))
        return NO_RESOURCES;
    memcpy(link->list, copies_of(item), size);
    link->list_size = (uint32_t)size;
    link->copy_count = count;
    return (failure){0};
}

static failure link_block(slot *item, history_reader *reader) {
    const linker *self = item->part.linker;
    far_block block = {.plain = item->work.plain,
                       .place = {offset_of(item), (uint32_t)batch_plain_size(&item->work),
                                 item->what->window, self->base->id.size},
                       .anchors = anchors_of(item),
                       .anchor_count = item->part.anchor_count,
                       .reference = &self->base->index,
                       .history = &reader->history,
                       .params = &item->what->params};
    uint32_t count;
    if (!far_find_copies(&block, copies_of(item), &count))
        return NO_RESOURCES;
    status check =
        self->config->verify ? far_check_copies(&block, copies_of(item), count) : STATUS_OK;
    if (check == STATUS_NO_RESOURCES)
        return NO_RESOURCES;
    // A file that has changed since the search fails that too, which must not spoil the archive.
    if (check)
        count = 0;
    TRY(reader->trouble);
    TRY(reference_check_unchanged(self->base));
    return task_passes_copies(item->what) ? pass_copies_on(item, count)
                                          : take_out_copies(item, &block, count);
}

failure linker_match(slot *item) {
    if (stands_alone(item) && item->part.anchor_count == 0)
        return (failure){0};
    history_reader *reader = malloc(sizeof *reader);
    if (!reader)
        return NO_RESOURCES;
    memset(reader, 0, offsetof(history_reader, buffers));
    reader->history.show = show;
    reader->item = item;
    failure result = link_block(item, reader);
    free(reader);
    return result;
}
