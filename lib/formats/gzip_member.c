// Writes all the output as one gzip member, for readers that stop after the first.
#include <zlib.h>

#include "codecs/deflate/codes.h"
#include "codecs/deflate/deflate.h"
#include "lib/formats/bgzf.h"
#include "util/bytes.h"

// The magic number and the method, then no flags, no time, no hint of the level, and "any system".
static const uint8_t header[] = {0x1F, 0x8B, Z_DEFLATED, 0, 0, 0, 0, 0, 0, 0xFF};
// An empty DEFLATE block with the fixed codes, marked as the final one.
static const uint8_t final_block[] = {3, 0};

static failure frame_one_member(framer *self, batch *work, batch_place place, byte_run *run) {
    uint32_t *crc = self->state;
    if (place.opens)
        run->start = memcpy(run->start - sizeof header, header, sizeof header);
    for (const block *next = work->blocks; next < work->blocks + work->block_count; next++)
        *crc = (uint32_t)crc32_combine(*crc, next->crc, next->plain_size);
    if (place.closes) {
        uint8_t *trailer = mempcpy(run->end, final_block, sizeof final_block);
        store32(trailer, *crc);
        store32(trailer + 4, (uint32_t)self->plain_size); // the format keeps it modulo 2^32
        run->end = trailer + GZIP_TRAILER_SIZE;
    }
    return (failure){0};
}

const output_form gzip_member_form = {
    .codec = CODEC_DEFLATE_STREAM,
    .block_size = DEFLATE_STREAM_BLOCK_SIZE,
    .history_size = DEFLATE_WINDOW,
    .layout = {.gap_cut = BLOCK_GAP, .never_stored = true},
    .joins_inputs = true,
    .state_size = sizeof(uint32_t),
    .frame = frame_one_member,
};
