// Walks the four kinds of Snappy file.
#include "codecs/snappy/preamble.h"
#include "lib/formats/chunks.h"
#include "lib/formats/snappy_framings.h"
#include "util/bytes.h"

enum {
    SHORTEST_PADDING = 4, // fewer zeros may be the start of a header that was cut
};

// A header that is none may be the zeros with which tapes and tar pad their end.
static failure padding_or(failure damage, chunk_reader *reader, view head) {
    if (!status_is_damage(damage.code) || reader->owed || head.size < SHORTEST_PADDING ||
        !all_zero(head.bytes, head.size))
        return damage;
    bool ended;
    failure result = lookahead_skip_zeros(&reader->input, &ended);
    return result.code || ended ? result : damage;
}

// Waits for no more bytes than the header needs. Zeros could be padding, so those need a full view.
static failure read_next_header(chunk_reader *reader, chunk *next,
                                snappy_header_reader *read_header, view *head) {
    status code = reader->owed ? STATUS_TRUNCATED : STATUS_OK;
    uint64_t owed = reader->owed;
    failure result;
    while (lookahead_extend(&reader->input, SNAPPY_HEADER_VIEW, head, &result)) {
        owed = reader->owed;
        code = read_header(head->bytes, head->size, &owed, &next->header);
        if (code != STATUS_TRUNCATED && !all_zero(head->bytes, head->size))
            break;
    }
    if (result.code)
        return result;
    if (code)
        return chunk_fault(next, code);
    reader->owed = owed;
    return result;
}

static failure next_framed(chunk_reader *reader, chunk *next, snappy_header_reader *read_header) {
    lookahead *input = &reader->input;
    for (;;) {
        view head = {0};
        next->offset = lookahead_position(input);
        failure result = read_next_header(reader, next, read_header, &head);
        if (result.code || head.size == 0)
            return padding_or(result, reader, head);
        reader->frames += next->header.opens_frame || reader->frames == 0;
        lookahead_consume(input, next->header.header_size);
        if (next->header.plain_size > 0) {
            next->kind = CHUNK_BLOCK;
            return result;
        }
        result = chunks_skip_block(reader, next);
        if (result.code)
            return result;
    }
}

failure chunks_next_in_sz(chunk_reader *reader, chunk *next) {
    return next_framed(reader, next, sz_read_header);
}

failure chunks_next_in_snappy_hadoop(chunk_reader *reader, chunk *next) {
    return next_framed(reader, next, snappy_hadoop_read_header);
}

failure chunks_next_in_snappy_java(chunk_reader *reader, chunk *next) {
    return next_framed(reader, next, snappy_java_read_header);
}

// The bound is one byte too long, so that a pipe which goes on after a valid stream is caught.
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

failure chunks_next_in_snappy_raw(chunk_reader *reader, chunk *next) {
    if (reader->frames > 0)
        return (failure){0};
    reader->frames = 1;
    const source *from = reader->input.from;
    view head;
    failure result = lookahead_peek(&reader->input, 0,
                                    from->seekable ? SNAPPY_MAX_PREAMBLE : LOOKAHEAD_STEP, &head);
    if (result.code)
        return result;
    if (head.size == LOOKAHEAD_STEP)
        return open_long_pipe(head, next);
    next->header.packed_size = from->seekable ? source_remaining(from) : head.size;
    status code = snappy_raw_read_size(head.bytes, head.size, &next->header);
    next->decodes_in_part = reader->options.recovers && next->header.plain_size > 0;
    if (code && next->decodes_in_part) // a cut stream need not get the room that it claims
        next->header.plain_size =
            MIN(next->header.plain_size, next->header.packed_size * SNAPPY_MAX_COPY / 3);
    else if (code)
        return chunk_fault(next, code);
    if (next->header.plain_size == 0)
        return chunks_skip_block(reader, next);
    next->kind = CHUNK_BLOCK;
    return result;
}
