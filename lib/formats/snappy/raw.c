// Writes and reads a file that is one raw Snappy stream.
#include "codecs/snappy/snappy.h"
#include "lib/formats/snappy/framings.h"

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

bool snappy_raw_resembles(const uint8_t *bytes, size_t size, bool is_whole) {
    snappy_validity validity = snappy_trace(bytes, size);
    return is_whole ? validity == SNAPPY_COMPLETE : validity != SNAPPY_BROKEN;
}

// The packed size is known only at the pipe's end. Its bound is one byte too long, so that a pipe
// which goes on after a valid stream is caught.
static failure open_long_pipe(view head, chunk *next) {
    chunk_header *stream = &next->header;
    size_t preamble_size = snappy_read_preamble(head.bytes, head.size, &stream->plain_size);
    stream->codec = CODEC_RAW_SNAPPY;
    stream->packed_size = preamble_size + snappy_most_element_bytes(stream->plain_size) + 1;
    next->kind = CHUNK_BLOCK;
    next->runs_to_end = true;
    bool is_valid = preamble_size > 0 && stream->packed_size > head.size;
    return chunk_fault(next, is_valid ? STATUS_OK : STATUS_BAD_LENGTH);
}

static failure next_stream(chunk_reader *reader, chunk *next) {
    if (reader->frames > 0)
        return (failure){0};
    reader->frames = 1;
    const source *from = reader->input.from;
    view head;
    TRY(lookahead_peek(&reader->input, 0, from->seekable ? SNAPPY_MAX_PREAMBLE : LOOKAHEAD_STEP,
                       &head));
    if (head.size == LOOKAHEAD_STEP)
        return open_long_pipe(head, next);
    next->header.packed_size = from->seekable ? source_remaining(from) : head.size;
    status code = snappy_raw_read_size(head.bytes, head.size, &next->header);
    next->decodes_in_part = reader->options.recovers && next->header.plain_size > 0;
    // A cut stream gets only the room that its bytes could fill. A match takes at least three.
    if (code && next->decodes_in_part)
        next->header.plain_size =
            MIN(next->header.plain_size, next->header.packed_size * SNAPPY_MAX_COPY / 3);
    else if (code)
        return chunk_fault(next, code);
    if (next->header.plain_size == 0)
        return chunks_skip_block(reader, next);
    next->kind = CHUNK_BLOCK;
    return (failure){0};
}

// The preamble's own size is no longer at hand, so this allows for the shortest and the longest.
static failure check_end(const chunk *stream) {
    uint64_t packed_size = stream->header.packed_size, plain_size = stream->header.plain_size;
    bool agree =
        snappy_sizes_agree(packed_size - MIN(packed_size, SNAPPY_MAX_PREAMBLE), plain_size) ||
        snappy_sizes_agree(packed_size, plain_size);
    return chunk_fault(stream, agree ? STATUS_OK : STATUS_BAD_LENGTH);
}

const format_reader snappy_raw_reader = {.next = next_stream, .check_end = check_end};
