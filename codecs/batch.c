// The CPU engine: codes, checksums and counts the blocks of one batch on the calling thread.
#include "codecs/batch.h"

#include <string.h>

#include "codecs/filters/filters.h"
#include "util/crc32c.h"

// Large enough that system calls and copies to the GPU cost little, small enough to share out.
#define BATCH_TARGET MIB(4)

size_t batch_capacity(size_t block_size) {
    return MAX(BATCH_TARGET / block_size, 1) * block_size;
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

size_t batch_scratch_size(const task *what) {
    if (!what->decode)
        return choosing_encode_scratch(what->block_size, &what->params);
    size_t largest = 0;
    for (size_t id = 0; id < CODEC_COUNT; id++)
        largest = MAX(largest, codecs[id].decode_scratch);
    return largest;
}

static void encode_block(const batch *work, block *item, const encode_params *params,
                         void *scratch) {
    const uint8_t *plain = work->plain + item->plain_at;
    uint8_t *packed = work->packed + item->packed_at;
    item->crc = crc32c(0, plain, item->plain_size);
    item->result = STATUS_OK;
    size_t size = choosing_encode(plain, item->plain_size, packed, params, scratch, &item->codec);
    if (size >= item->plain_size) {
        item->codec = CODEC_STORED;
        size = item->plain_size;
        memcpy(packed, plain, size);
    }
    item->packed_size = (uint32_t)size;
}

static void decode_block(const batch *work, block *item, void *scratch) {
    uint8_t *plain = work->plain + item->plain_at;
    item->result = codecs[item->codec].decode(work->packed + item->packed_at, item->packed_size,
                                              plain, item->plain_size, scratch);
    if (item->result == STATUS_OK && crc32c(0, plain, item->plain_size) != item->crc)
        item->result = STATUS_BAD_CHECKSUM;
}

static void encode_blocks(batch *work, const encode_params *params, void *scratch) {
    uint32_t packed_end = 0;
    for (block *item = work->blocks; item < work->blocks + work->block_count; item++) {
        item->packed_at = packed_end + BLOCK_GAP;
        encode_block(work, item, params, scratch);
        packed_end = item->packed_at + item->packed_size;
    }
}

void batch_run(batch *work, const task *what, void *scratch) {
    if (!what->decode)
        encode_blocks(work, &what->params, scratch);
    else if (!work->is_plain)
        for (uint32_t i = 0; i < work->block_count; i++)
            decode_block(work, &work->blocks[i], scratch);
    if (what->keywords)
        words_count(what->keywords, work->plain, (uint32_t)batch_plain_size(work), &work->words);
}
