// A file that is one raw Snappy stream, and the sizes of such a stream in any framing.
#include <string.h>

#include "codecs/snappy/preamble.h"
#include "codecs/snappy/snappy.h"
#include "lib/formats/snappy_framings.h"

static size_t preamble_size(const uint8_t *payload) {
    uint64_t plain_size;
    return snappy_read_preamble(payload, SNAPPY_MAX_PREAMBLE, &plain_size);
}

// Each payload starts with a preamble that states its plain size. No match refers outside its
// block, so the payloads make one stream if a single preamble replaces theirs.
static failure frame_elements(framer *self, batch *work, batch_place place, byte_run *run) {
    if (place.closes && self->plain_size != self->start.stated_size)
        return (failure){.code = STATUS_SHRANK, .detail = "--format=sz"};
    run->start = run->end = work->packed + (work->block_count ? preamble_size(work->packed) : 0);
    for (const block *next = work->blocks; next < work->blocks + work->block_count; next++) {
        const uint8_t *payload = work->packed + next->packed_at;
        size_t dropped = preamble_size(payload), size = next->packed_size - dropped;
        run->end = (uint8_t *)memmove(run->end, payload + dropped, size) + size;
    }
    if (place.opens) {
        uint8_t preamble[SNAPPY_MAX_PREAMBLE];
        size_t size = (size_t)(snappy_put_preamble(preamble, self->start.stated_size) - preamble);
        run->start = memcpy(run->start - size, preamble, size);
    }
    return (failure){0};
}

const output_form snappy_raw_form = {
    .codec = CODEC_RAW_SNAPPY,
    .block_size = SNAPPY_PIECE,
    .layout = {.gap_cut = BLOCK_GAP, .never_stored = true},
    .frame = frame_elements,
};

status snappy_raw_read_size(const uint8_t *bytes, size_t size, chunk_header *chunk) {
    size_t wanted = MIN(chunk->packed_size, SNAPPY_MAX_PREAMBLE);
    if (size < chunk->header_size + wanted)
        return STATUS_TRUNCATED;
    chunk->codec = CODEC_RAW_SNAPPY;
    size_t used = snappy_read_preamble(bytes + chunk->header_size, wanted, &chunk->plain_size);
    return used && snappy_sizes_agree(chunk->packed_size - used, chunk->plain_size)
               ? STATUS_OK
               : STATUS_BAD_LENGTH;
}

bool snappy_raw_resembles(const uint8_t *bytes, size_t size, bool is_whole) {
    snappy_outline outline = snappy_trace(bytes, size);
    return is_whole ? outline == SNAPPY_COMPLETE : outline != SNAPPY_BROKEN;
}
