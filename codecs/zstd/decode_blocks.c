// Decodes through libzstd: whole frames, and the payloads of the zstd encoder to verify them.
#include <stdatomic.h>
#include <string.h>
#include <zstd.h>
#include <zstd_errors.h>

#include "codecs/zstd/blocks.h"

// The frame has a window of ZSTD_PLAIN_LIMIT, and ends with an empty raw block.
static const uint8_t frame_header[] = {0x28, 0xB5, 0x2F, 0xFD, 0, 13 << 3};
static const uint8_t last_block[] = {1, 0, 0};

static size_t largest_payload(size_t plain_size) {
    return plain_size + plain_size / 4096 + 64;
}

size_t zstd_decode_blocks_scratch(size_t plain_size) {
    return sizeof frame_header + largest_payload(plain_size) + sizeof last_block;
}

// A copy of the payload gets a frame around it, since libzstd's streaming calls would take more
// memory than that for their window. The history goes in as a prefix, which libzstd never takes for
// a dictionary, whatever its first bytes.
status zstd_decode_blocks(const uint8_t *packed, size_t packed_size, uint8_t *plain,
                          size_t plain_size, size_t history_size, void *scratch) {
    if (packed_size > largest_payload(plain_size))
        return STATUS_BAD_PAYLOAD;
    uint8_t *end = mempcpy(scratch, frame_header, sizeof frame_header);
    end = mempcpy(mempcpy(end, packed, packed_size), last_block, sizeof last_block);
    ZSTD_DCtx *decoder = ZSTD_createDCtx();
    if (!decoder ||
        ZSTD_isError(ZSTD_DCtx_refPrefix(decoder, plain - history_size, history_size))) {
        ZSTD_freeDCtx(decoder);
        return STATUS_NO_RESOURCES;
    }
    size_t size = ZSTD_decompressDCtx(decoder, plain, plain_size, scratch,
                                      (size_t)(end - (uint8_t *)scratch));
    ZSTD_freeDCtx(decoder);
    return size == plain_size ? STATUS_OK : STATUS_BAD_PAYLOAD;
}

status zstd_status_of(size_t outcome) {
    switch (ZSTD_getErrorCode(outcome)) {
    case ZSTD_error_no_error:
        return STATUS_OK;
    case ZSTD_error_memory_allocation:
        return STATUS_NO_RESOURCES;
    case ZSTD_error_checksum_wrong:
        return STATUS_BAD_CHECKSUM;
    default:
        return STATUS_BAD_PAYLOAD;
    }
}

// Making a context takes longer than decoding a tiny frame, so one is kept for the next caller.
status zstd_decode_frame(const uint8_t *packed, size_t packed_size, uint8_t *plain,
                         uint32_t *plain_size) {
    static ZSTD_DCtx *_Atomic spare;
    ZSTD_DCtx *decoder = atomic_exchange(&spare, NULL);
    if (!decoder && !(decoder = ZSTD_createDCtx()))
        return STATUS_NO_RESOURCES;
    size_t outcome = ZSTD_decompressDCtx(decoder, plain, *plain_size, packed, packed_size);
    ZSTD_freeDCtx(atomic_exchange(&spare, decoder));
    if (!ZSTD_isError(outcome))
        *plain_size = (uint32_t)outcome;
    return zstd_status_of(outcome);
}
