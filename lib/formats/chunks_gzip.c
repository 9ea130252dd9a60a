// Walks a gzip file. BGZF's members are blocks; zlib reads every other member, header and all.
#include <errno.h>
#include <stdlib.h>
#include <string.h>
#define ZLIB_CONST
#include <zlib.h>

#include "lib/formats/bgzf.h"
#include "lib/formats/chunks.h"

enum {
    HEADER_VIEW = 128, // a member with a longer header goes to zlib
    GZIP_ONLY = MAX_WBITS + 16,
};

static const failure no_memory = {.code = STATUS_NO_RESOURCES, .error_number = ENOMEM};

static failure start_inflating(chunk_reader *reader, chunk *member) {
    member->kind = CHUNK_OPEN_ENDED;
    member->header = (chunk_header){.codec = CODEC_DEFLATE};
    if (reader->inflater)
        return inflateReset(reader->inflater) == Z_OK ? (failure){0} : no_memory;
    reader->inflater = calloc(1, sizeof *reader->inflater);
    bool started = reader->inflater && inflateInit2(reader->inflater, GZIP_ONLY) == Z_OK;
    return started ? (failure){0} : no_memory;
}

void chunks_free_inflater(chunk_reader *reader) {
    if (reader->inflater)
        inflateEnd(reader->inflater);
    free(reader->inflater);
}

// The read that fetches the trailer brings the next header with it.
static failure open_member(chunk_reader *reader, view head, chunk *next) {
    chunk_header *member = &next->header;
    if (!bgzf_read_header(head.bytes, head.size, member))
        return start_inflating(reader, next);
    view tail;
    failure result = lookahead_peek(&reader->input, member->header_size + member->packed_size,
                                    GZIP_TRAILER_SIZE + HEADER_VIEW, &tail);
    if (result.code)
        return result;
    if (!bgzf_read_trailer(tail.bytes, tail.size, member))
        return start_inflating(reader, next);
    lookahead_consume(&reader->input, member->header_size);
    next->kind = CHUNK_BLOCK;
    reader->lacks_end_mark = true;
    return result;
}

failure chunks_next_in_gzip(chunk_reader *reader, chunk *next) {
    lookahead *input = &reader->input;
    for (;;) {
        view head;
        next->offset = lookahead_position(input);
        failure result = lookahead_peek(input, 0, HEADER_VIEW, &head);
        if (result.code || head.size == 0)
            return result;
        if (head.bytes[0] == 0) { // tapes and tar pad with zeros
            result = lookahead_skip_zeros(input, &(bool){false});
            if (result.code)
                return result;
            continue;
        }
        if (memcmp(head.bytes, GZIP_MAGIC, MIN(head.size, GZIP_MAGIC_SIZE)) != 0)
            return chunk_fault(next, STATUS_TRAILING_GARBAGE);
        reader->frames++;
        reader->lacks_end_mark = false;
        if (!bgzf_is_end(head.bytes, head.size))
            return open_member(reader, head, next);
        lookahead_consume(input, BGZF_END_SIZE);
    }
}

// zlib tells its findings apart only in words.
static status finding_of(const char *complaint) {
    if (!complaint)
        return STATUS_BAD_PAYLOAD;
    if (strstr(complaint, "header") || strstr(complaint, "method"))
        return STATUS_BAD_HEADER;
    if (strstr(complaint, "length check"))
        return STATUS_BAD_LENGTH;
    return strstr(complaint, "data check") ? STATUS_BAD_CHECKSUM : STATUS_BAD_PAYLOAD;
}

static failure inflate_some(chunk_reader *reader, chunk *member) {
    z_stream *stream = reader->inflater;
    view packed;
    failure result = lookahead_peek_some(&reader->input, &packed);
    if (result.code)
        return result;
    stream->next_in = packed.bytes;
    stream->avail_in = (uInt)packed.size;
    int outcome = inflate(stream, Z_NO_FLUSH);
    lookahead_consume(&reader->input, packed.size - stream->avail_in);
    if (outcome == Z_STREAM_END)
        member->kind = CHUNK_END;
    else if (outcome == Z_MEM_ERROR)
        return no_memory;
    else if (outcome != Z_OK)
        return chunk_fault(member,
                           outcome == Z_BUF_ERROR ? STATUS_TRUNCATED : finding_of(stream->msg));
    return result;
}

failure chunks_inflate_member(chunk_reader *reader, chunk *member, uint8_t *plain, size_t room,
                              size_t *got) {
    z_stream *stream = reader->inflater;
    stream->next_out = plain;
    stream->avail_out = (uInt)room;
    failure result = {0};
    while (!result.code && member->kind == CHUNK_OPEN_ENDED && stream->avail_out > 0)
        result = inflate_some(reader, member);
    *got = room - stream->avail_out;
    member->header.plain_size += *got;
    member->header.packed_size = lookahead_position(&reader->input) - member->offset;
    member->header.crc = (uint32_t)stream->adler;
    return result;
}
