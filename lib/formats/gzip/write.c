// Writes gzip: as BGZF, or as one member for the readers that stop after the first.
#include <zlib.h>

#include "codecs/deflate/codes.h"
#include "codecs/deflate/deflate.h"
#include "lib/formats/gzip/gzip.h"

enum {
    LAST_OFFSET = 16, // the header's field for the offset of the member's last byte
};

_Static_assert((int)BGZF_BLOCK_SIZE <= DEFLATE_PLAIN_LIMIT, "a block fits the encoder");
_Static_assert(BGZF_BLOCK_SIZE + DEFLATE_GROWTH_LIMIT + BGZF_GAP <= BGZF_MEMBER_MAX,
               "any block fits a member");

static uint8_t *frame_member(uint8_t *payload, const block *coded) {
    uint8_t *header = payload - BGZF_HEADER_SIZE, *trailer = payload + coded->packed_size;
    memcpy(header, bgzf_end_member, LAST_OFFSET);
    store16(header + LAST_OFFSET, (uint16_t)(coded->packed_size + BGZF_GAP - 1));
    store32(trailer, coded->crc);
    store32(trailer + 4, coded->plain_size);
    return trailer + GZIP_TRAILER_SIZE;
}

// Each gap has room for a trailer and the next header, so the output starts inside the first gap.
static failure frame_members(framer *self, batch *work, batch_place place, byte_run *run) {
    (void)self;
    run->start = run->end = work->packed + GZIP_TRAILER_SIZE;
    for (const block *next = work->blocks; next < work->blocks + work->block_count; next++)
        run->end = frame_member(work->packed + next->packed_at, next);
    if (place.closes)
        run->end = mempcpy(run->end, bgzf_end_member, sizeof bgzf_end_member);
    return (failure){0};
}

const output_form bgzf_form = {
    .codec = CODEC_DEFLATE,
    .block_size = BGZF_BLOCK_SIZE,
    .layout = {.gap_cut = BLOCK_GAP - BGZF_GAP, .never_stored = true},
    .is_seekable = true,
    .frame = frame_members,
};

// The magic number and the method, then no flags, no time, no hint of the level, and "any system".
static const uint8_t member_header[] = {0x1F, 0x8B, Z_DEFLATED, 0, 0, 0, 0, 0, 0, 0xFF};
// An empty DEFLATE block with the fixed codes, marked as the final one.
static const uint8_t final_block[] = {3, 0};

static failure frame_one_member(framer *self, batch *work, batch_place place, byte_run *run) {
    uint32_t *crc = self->state;
    if (place.opens)
        run->start = memcpy(run->start - sizeof member_header, member_header, sizeof member_header);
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

static void enlarge_slow_blocks(task *what) {
    if (is_slow_level(what->params.level))
        what->block_size = DEFLATE_SLOW_BLOCK_SIZE;
}

const output_form gzip_member_form = {
    .codec = CODEC_DEFLATE_STREAM,
    .block_size = DEFLATE_STREAM_BLOCK_SIZE,
    .history_size = DEFLATE_WINDOW,
    .layout = {.gap_cut = BLOCK_GAP, .never_stored = true},
    .joins_inputs = true,
    .suit_level = enlarge_slow_blocks,
    .state_size = sizeof(uint32_t),
    .frame = frame_one_member,
};
