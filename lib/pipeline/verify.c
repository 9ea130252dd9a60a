// Decodes on the CPU what either engine has just encoded, and compares it with the input.
#include <string.h>

#include "lib/pipeline/queue.h"

// The scratch holds the decoder's own, then the block's history, and then the decoded block.
static size_t decoded_at(const task *what) {
    return ROUND_UP(batch_scratch_size(&(task){.decode = true}) + what->params.history_size, 64);
}

size_t verify_scratch_size(const pipeline_config *config) {
    if (!config->verify || config->what.decode)
        return 0;
    return decoded_at(&config->what) + config->what.block_size + CODEC_READ_SLACK;
}

static bool restores(const batch *work, const block *coded, const task *what, void *scratch) {
    const uint8_t *plain = work->plain + coded->plain_at;
    uint8_t *decoded = (uint8_t *)scratch + decoded_at(what);
    size_t history = block_history_size(work, coded, what);
    memcpy(decoded - history, plain - history, history);
    return codecs[coded->codec].decode(work->packed + coded->packed_at, coded->packed_size, decoded,
                                       coded->plain_size, scratch) == STATUS_OK &&
           memcmp(decoded, plain, coded->plain_size) == 0 &&
           (what->layout.unchecked ||
            block_checksum(coded->codec, decoded, coded->plain_size) == coded->crc);
}

failure verify_slot(const slot *item, const task *what, void *scratch) {
    const batch *work = &item->work;
    for (const block *next = work->blocks; next < work->blocks + work->block_count; next++)
        if (!restores(work, next, what, scratch))
            return (failure){.code = STATUS_NOT_VERIFIED,
                             .offset = item->part.plain_position + next->plain_at};
    return (failure){0};
}
