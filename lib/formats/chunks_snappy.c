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
    if (reader->owed || head.size < SHORTEST_PADDING || !all_zero(head.bytes, head.size))
        return damage;
    bool ended;
    failure result = lookahead_skip_zeros(&reader->input, &ended);
    return result.code || ended ? result : damage;
}

static failure next_framed(chunk_reader *reader, chunk *next, snappy_header_reader *read_header) {
    lookahead *input = &reader->input;
    for (;;) {
        view head;
        next->offset = lookahead_position(input);
        failure result = lookahead_peek(input, 0, SNAPPY_HEADER_VIEW, &head);
        if (result.code)
            return result;
        if (head.size == 0)
            return chunk_fault(next, reader->owed ? STATUS_TRUNCATED : STATUS_OK);
        status code = read_header(head.bytes, head.size, &reader->owed, &next->header);
        if (code)
            return padding_or(chunk_fault(next, code), reader, head);
        reader->frames += next->header.opens_frame || reader->frames == 0;
        lookahead_consume(input, next->header.header_size);
        if (next->header.plain_size > 0) {
            next->kind = CHUNK_BLOCK;
            return result;
        }
        result = chunks_take_payload(reader, next, NULL);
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
    bool is_sound = preamble_size > 0 && stream->packed_size > head.size;
    return chunk_fault(next, is_sound ? STATUS_OK : STATUS_BAD_LENGTH);
}

failure chunks_next_in_snappy_raw(chunk_reader *reader, chunk *next) {
    if (reader->frames > 0)
        return (failure){0};
    reader->frames = 1;
    const source *from = reader->input.from;
    view head;
    failure result = lookahead_peek(&reader->input, 0,
                                    from->seekable ? SNAPPY_MAX_PREAMBLE : LOOKAHEAD_REACH, &head);
    if (result.code)
        return result;
    if (head.size == LOOKAHEAD_REACH)
        return open_long_pipe(head, next);
    next->header.packed_size = from->seekable ? source_remaining(from) : head.size;
    status code = snappy_raw_read_size(head.bytes, head.size, &next->header);
    if (code)
        return chunk_fault(next, code);
    if (next->header.plain_size == 0)
        return chunks_take_payload(reader, next, NULL);
    next->kind = CHUNK_BLOCK;
    return result;
}
