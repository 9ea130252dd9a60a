// The CPU engine: codes and checksums the blocks of one batch on the calling thread, and counts
// their keywords.
#include "codecs/batch.h"

#include <errno.h>
#include <string.h>

#include "codecs/choose/choose.h"
#include "codecs/choose/detect.h"
#include "util/pages.h"

// A batch is large enough that system calls and copies to the GPU cost little, and small enough
// that every worker gets some.
#define BATCH_TARGET MIB(4)
// Some codecs need no scratch, but an allocation of no bytes may fail.
#define SCRATCH_MIN ((size_t)64)

static const failure out_of_memory = {.code = STATUS_NO_RESOURCES, .error_number = ENOMEM};

size_t batch_capacity(size_t block_size) {
    return MAX(BATCH_TARGET / block_size, 1) * block_size;
}

// Each block has a residue of its own size, and the engines cut a batch at equal steps.
size_t batch_capacity_for(const task *what) {
    bool is_single = task_links_blocks(what) || what->params.saves_memory;
    return is_single ? what->block_size : batch_capacity(what->block_size);
}

// A reader may fill all the slack, and so may the search for far repeats. An encoder needs room for
// growth only if its payloads may grow.
size_t batch_packed_room(const task *what, size_t capacity) {
    if (what->decode || task_links_blocks(what))
        return capacity + BATCH_SLACK;
    size_t growth = what->layout.never_stored ? DIVIDE_UP(capacity, BLOCK_SIZE_MIN) : 0;
    return capacity + MIN(BATCH_SLACK_UNGROWN + growth * BLOCK_GROWTH_MAX, BATCH_SLACK);
}

void batch_cut(batch *work, size_t plain_size, size_t block_size) {
    work->block_count = 0;
    for (size_t at = 0; at < plain_size; at += block_size) {
        work->blocks[work->block_count++] = (block){
            .plain_at = (uint32_t)at,
            .plain_size = (uint32_t)MIN(block_size, plain_size - at),
        };
    }
}

void batch_undo_cuts(batch *work, const task *what) {
    if (task_cuts_blocks(what))
        batch_cut(work, batch_plain_size(work), what->block_size);
}

size_t batch_decode_scratch_size(size_t capacity, bool cpu_only) {
    size_t largest = SCRATCH_MIN;
    FOR_EACH_CODEC (id) {
        if (codecs[id].decode && !(cpu_only && codec_decodes_on_gpu(id, capacity)))
            largest = MAX(largest, codec_decode_scratch(id, capacity));
    }
    return largest;
}

// The start of the scratch keeps a block's payload while its stretches are tried. Before that, it
// takes the payloads of a rehearsal.
static size_t kept_payload_room(const task *what) {
    bool is_needed = what->params.saves_memory ? task_rehearses_cuts(what) : task_cuts_blocks(what);
    return is_needed ? ROUND_UP(what->block_size + CODEC_WRITE_SLACK, 64) : 0;
}

size_t batch_scratch_size(const task *what) {
    if (what->decode)
        return batch_decode_scratch_size(BLOCK_SIZE_MAX, false);
    size_t size = MAX(choosing_encode_scratch(what->block_size, &what->params), DETECT_SCRATCH);
    if (task_rehearses_cuts(what)) {
        encode_params fast = rehearsal_params(&what->params);
        size = MAX(size, choosing_encode_scratch(what->block_size / 4, &fast));
    }
    return kept_payload_room(what) + size;
}

static status encode_block(batch *work, block *item, const description *content, const task *what,
                           void *scratch) {
    uint32_t previous_end = item == work->blocks ? 0 : item[-1].packed_at + item[-1].packed_size;
    item->packed_at = previous_end + BLOCK_GAP - what->layout.gap_cut;
    const uint8_t *plain = work->plain + item->plain_at;
    uint8_t *packed = work->packed + item->packed_at;
    encode_params params = what->params;
    params.history_size = block_history_size(work, item, what);
    params.content = *content;
    if (task_passes_copies(what)) {
        params.copies = work->link.list;
        params.copy_count = work->link.copy_count;
    }
    size_t size = choosing_encode(plain, item->plain_size, packed, &params, scratch, &item->codec);
    if (size == CODEC_OUT_OF_MEMORY)
        return STATUS_NO_RESOURCES;
    if (size >= item->plain_size && !what->layout.never_stored) {
        item->codec = CODEC_STORED;
        size = item->plain_size;
        memcpy(packed, plain, size);
    }
    item->packed_size = (uint32_t)size;
    item->crc = what->layout.unchecked ? 0 : block_checksum(item->codec, plain, item->plain_size);
    return STATUS_OK;
}

_Static_assert((int)STRETCHES_MAX <= (int)BATCH_MAX_BLOCKS,
               "a batch has room for a block's stretches");

static rehearsal rehearse(const uint8_t *plain, const detection *found, const task *what,
                          uint8_t *scratch) {
    encode_params params = rehearsal_params(&what->params);
    rehearsal result = {0};
    for (const stretch *part = found->stretches; part < found->stretches + found->stretch_count;
         part++) {
        for (int is_described = 0; is_described <= 1 && description_is_table(&part->content);
             is_described++) {
            codec_id used;
            params.content = is_described ? part->content : (description){0};
            size_t size = choosing_encode(plain + part->at, part->size, scratch, &params,
                                          scratch + kept_payload_room(what), &used);
            result.saved += (is_described ? -1 : 1) * (int64_t)MIN(size, part->size);
            result.table_size += is_described ? part->size : 0;
        }
    }
    return result;
}

// Encodes the stretches of the batch's last block in its place, as far as they stay smaller.
// If they do not, the block gets its payload back, or is encoded again if that could not be kept.
static status try_cuts(batch *work, const detection *found, const task *what, uint8_t *scratch) {
    block *first = &work->blocks[work->block_count - 1], whole = *first;
    if (cuts_need_rehearsal(&what->params, found->stretches, found->stretch_count,
                            whole.plain_size) &&
        !rehearsal_is_promising(rehearse(work->plain + whole.plain_at, found, what, scratch),
                                whole.packed_size, whole.plain_size))
        return STATUS_OK;
    bool is_kept = kept_payload_room(what) > 0;
    if (is_kept)
        memcpy(scratch, work->packed + whole.packed_at, whole.packed_size);
    for (uint32_t i = 0; i < found->stretch_count; i++) {
        const stretch *next = &found->stretches[i];
        first[i] = (block){.plain_at = whole.plain_at + next->at, .plain_size = next->size};
        status result =
            encode_block(work, &first[i], &next->content, what, scratch + kept_payload_room(what));
        if (result != STATUS_OK)
            return result;
        if (first[i].packed_at + first[i].packed_size >= whole.packed_at + whole.packed_size) {
            *first = whole;
            if (!is_kept)
                return encode_block(work, first, &found->whole, what, scratch);
            memcpy(work->packed + whole.packed_at, scratch, whole.packed_size);
            return STATUS_OK;
        }
    }
    work->block_count += found->stretch_count - 1;
    return STATUS_OK;
}

// Lists the blocks anew, each as itself or as its stretches.
static status encode_batch(batch *work, const task *what, void *scratch) {
    size_t size = batch_plain_size(work);
    status result = STATUS_OK;
    work->block_count = 0;
    for (size_t at = 0; at < size && result == STATUS_OK; at += what->block_size) {
        block *item = &work->blocks[work->block_count++];
        *item = (block){.plain_at = (uint32_t)at,
                        .plain_size = (uint32_t)MIN(what->block_size, size - at)};
        detection found;
        found.whole = (description){0};
        found.stretch_count = 1;
        if (!choice_is_skipped(&what->params, item->plain_size))
            detect(work->plain + at, item->plain_size, &what->params, task_cuts_blocks(what),
                   &found, scratch);
        result = encode_block(work, item, &found.whole, what, scratch);
        if (result == STATUS_OK && found.stretch_count > 1 &&
            monitor_report(what->params.monitor, 0))
            result = try_cuts(work, &found, what, scratch);
    }
    return result;
}

static status decode_block(const batch *work, const block *item, uint8_t *plain,
                           size_t history_size, bool unchecked, void *scratch) {
    status result = codec_decode(item->codec, work->packed + item->packed_at, item->packed_size,
                                 plain, item->plain_size, history_size, scratch);
    if (result != STATUS_OK || unchecked || codecs[item->codec].checksum == CHECKSUM_NONE)
        return result;
    return block_checksum(item->codec, plain, item->plain_size) == item->crc ? STATUS_OK
                                                                             : STATUS_BAD_CHECKSUM;
}

// A block whose size is known only as a bound may be shorter than planned, so each starts where the
// one before it really ends.
static status decode_bounded_block(batch *work, block *item) {
    item->plain_at = item == work->blocks ? 0 : item[-1].plain_at + item[-1].plain_size;
    return codecs[item->codec].decode_bounded(work->packed + item->packed_at, item->packed_size,
                                              work->plain + item->plain_at, &item->plain_size);
}

failure batch_run(batch *work, const task *what, void *scratch) {
    if (!what->decode)
        return encode_batch(work, what, scratch) == STATUS_OK ? (failure){0} : out_of_memory;
    for (block *item = work->blocks; item < work->blocks + work->block_count; item++) {
        if (codecs[item->codec].decode_bounded)
            item->result = decode_bounded_block(work, item);
        else if (!work->is_plain)
            item->result =
                decode_block(work, item, work->plain + item->plain_at, 0, work->unchecked, scratch);
        if (item->result == STATUS_NO_RESOURCES)
            return out_of_memory;
    }
    if (what->keywords && !work->link.plain_size)
        words_count(what->keywords, work->plain, (uint32_t)batch_plain_size(work), &work->words);
    return (failure){0};
}

// Verifying uses the decoder's own scratch, and after it room for the history and the block.
static size_t verified_block_at(const task *what) {
    size_t decoder = codec_decode_scratch(what->params.codec, what->block_size);
    if (choice_is_wanted(&what->params))
        decoder = MAX(decoder, codec_decode_scratch(CODEC_FILTERED, what->block_size));
    return decoder + ROUND_UP((size_t)what->params.history_size, 64);
}

size_t batch_verify_scratch_size(const task *what) {
    return verified_block_at(what) + what->block_size + CODEC_READ_SLACK;
}

// `decoded` has room for `reach` bytes before it, which the block's matches may refer to.
static failure verify_block(const batch *work, const block *item, const task *what,
                            uint8_t *decoded, size_t reach, void *scratch) {
    const uint8_t *plain = work->plain + item->plain_at;
    size_t history_size = block_history_size(work, item, what);
    memcpy(decoded - history_size, plain - history_size, history_size);
    status result = decode_block(work, item, decoded, MAX(reach, history_size),
                                 what->layout.unchecked, scratch);
    if (result == STATUS_NO_RESOURCES)
        return out_of_memory;
    if (result != STATUS_OK || memcmp(decoded, plain, item->plain_size) != 0)
        return (failure){.code = STATUS_NOT_VERIFIED, .offset = item->plain_at};
    return (failure){0};
}

// The linker has compared the copies with their sources, so their own bytes can stand in for those.
// No other page of the window is touched.
static failure verify_with_copies(const batch *work, const task *what, void *scratch) {
    const far_copy *copies = work->link.list, *end = copies + work->link.copy_count;
    size_t reach = what->params.history_size;
    for (const far_copy *next = copies; next < end; next++)
        reach = MAX(reach, next->distance - MIN(next->distance, next->at));
    size_t size = reach + what->block_size + CODEC_READ_SLACK;
    uint8_t *window = pages_allocate(size);
    if (!window)
        return out_of_memory;
    pages_avoid_huge(window, size);
    for (const far_copy *next = copies; next < end; next++)
        if (next->distance > next->at)
            memcpy(window + (reach + next->at - next->distance), work->plain + next->at,
                   MIN(next->size, next->distance - next->at));
    failure result = verify_block(work, work->blocks, what, window + reach, reach, scratch);
    pages_free(window, size);
    return result;
}

failure batch_verify(const batch *work, const task *what, void *scratch) {
    if (task_passes_copies(what) && work->link.copy_count > 0)
        return verify_with_copies(work, what, scratch);
    uint8_t *decoded = (uint8_t *)scratch + verified_block_at(what);
    for (const block *item = work->blocks; item < work->blocks + work->block_count; item++)
        TRY(verify_block(work, item, what, decoded, 0, scratch));
    return (failure){0};
}
