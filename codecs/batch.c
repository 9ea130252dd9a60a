// The CPU engine: codes, checksums and counts the blocks of one batch on the calling thread.
#include "codecs/batch.h"

#include <string.h>
#include <zlib.h>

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

uint32_t block_checksum(codec_id id, const uint8_t *plain, size_t size) {
    return id == CODEC_DEFLATE ? (uint32_t)crc32_z(0, plain, size) : crc32c(0, plain, size);
}

static size_t decode_scratch_from(size_t first_id) {
    size_t largest = 0;
    for (size_t id = first_id; id < CODEC_TABLE_SIZE; id++)
        largest = MAX(largest, codecs[id].decode_scratch);
    return largest;
}

size_t batch_scratch_size(const task *what) {
    return what->decode ? decode_scratch_from(CODEC_STORED)
                        : choosing_encode_scratch(what->block_size, &what->params);
}

size_t batch_cpu_only_scratch_size(const task *what) {
    return what->decode ? decode_scratch_from(CODEC_COUNT) : 0;
}

static void encode_block(const batch *work, block *item, const task *what, void *scratch) {
    const uint8_t *plain = work->plain + item->plain_at;
    uint8_t *packed = work->packed + item->packed_at;
    encode_params params = what->params;
    params.history_size = block_history_size(work, item, what);
    size_t size = choosing_encode(plain, item->plain_size, packed, &params, scratch, &item->codec);
    if (size >= item->plain_size && !what->layout.never_stored) {
        item->codec = CODEC_STORED;
        size = item->plain_size;
        memcpy(packed, plain, size);
    }
    item->packed_size = (uint32_t)size;
    item->crc = what->layout.unchecked ? 0 : block_checksum(item->codec, plain, item->plain_size);
    item->result = STATUS_OK;
}

static void decode_block(const batch *work, block *item, void *scratch) {
    uint8_t *plain = work->plain + item->plain_at;
    item->result = codecs[item->codec].decode(work->packed + item->packed_at, item->packed_size,
                                              plain, item->plain_size, scratch);
    if (item->result == STATUS_OK && !work->unchecked &&
        block_checksum(item->codec, plain, item->plain_size) != item->crc)
        item->result = STATUS_BAD_CHECKSUM;
}

static void encode_blocks(batch *work, const task *what, void *scratch) {
    uint32_t packed_end = 0;
    for (block *item = work->blocks; item < work->blocks + work->block_count; item++) {
        item->packed_at = packed_end + BLOCK_GAP - what->layout.gap_cut;
        encode_block(work, item, what, scratch);
        packed_end = item->packed_at + item->packed_size;
    }
}

void batch_run(batch *work, const task *what, void *scratch) {
    if (!what->decode)
        encode_blocks(work, what, scratch);
    else if (!work->is_plain)
        for (uint32_t i = 0; i < work->block_count; i++)
            decode_block(work, &work->blocks[i], scratch);
    if (what->keywords)
        words_count(what->keywords, work->plain, (uint32_t)batch_plain_size(work), &work->words);
}
