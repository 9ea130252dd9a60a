// The steps of reading that are the same for all formats.
#include "lib/formats/chunks.h"

#include <stdlib.h>

void chunks_open(chunk_reader *reader, source *from, reader_options options) {
    *reader = (chunk_reader){.options = options};
    lookahead_open(&reader->input, from);
}

failure chunks_set_format(chunk_reader *reader, const format_reader *format) {
    reader->state = calloc(1, MAX(format->state_size, 1));
    if (!reader->state)
        return NO_RESOURCES;
    reader->format = format;
    return (failure){0};
}

void chunks_close(chunk_reader *reader) {
    if (reader->format && reader->format->close)
        reader->format->close(reader->state);
    free(reader->state);
    lookahead_close(&reader->input);
}

failure chunks_next(chunk_reader *reader, chunk *next) {
    failure result;
    do {
        *next = (chunk){.number = reader->blocks + 1, .offset = lookahead_position(&reader->input)};
        result = reader->format->next(reader, next);
    } while (!result.code && next->kind == CHUNK_PASSED);
    if (result.code)
        next->kind = CHUNK_END;
    reader->blocks += next->kind != CHUNK_END;
    return result;
}

failure chunks_end_block(chunk_reader *reader, chunk *current, uint64_t got) {
    if (current->runs_to_end) {
        current->header.packed_size = got;
        return reader->format->check_end(current);
    }
    if (got < current->header.packed_size)
        return chunk_fault(current, STATUS_TRUNCATED);
    return lookahead_take(&reader->input, NULL, current->header.trailer_size, &(size_t){0});
}

failure chunks_skip_block(chunk_reader *reader, chunk *current) {
    size_t got;
    TRY(lookahead_take(&reader->input, NULL, current->header.packed_size, &got));
    return chunks_end_block(reader, current, got);
}

failure chunks_await(chunk_reader *reader, const chunk *stream, view *packed) {
    TRY(lookahead_peek_some(&reader->input, 0, stream->awaits, MAX(stream->awaits, LOOKAHEAD_STEP),
                            packed));
    return chunk_fault(stream, packed->size < stream->awaits ? STATUS_TRUNCATED : STATUS_OK);
}

failure chunks_unpack(chunk_reader *reader, chunk *stream, view packed, byte_run room,
                      size_t *got) {
    byte_run left = room;
    failure result = reader->format->unpack(reader, stream, packed, &left);
    *got = (size_t)(left.start - room.start);
    stream->header.plain_size += *got;
    stream->header.packed_size = lookahead_position(&reader->input) - stream->offset;
    return result;
}

bool chunks_need_digest(const chunk_reader *reader, const chunk *stream) {
    return reader->format->digest && !stream->lacks_checksum;
}

void chunks_digest(const chunk_reader *reader, const uint8_t *plain, size_t size) {
    reader->format->digest(reader->state, plain, size);
}

failure chunks_check_digest(const chunk_reader *reader, const chunk *stream) {
    bool differs = chunks_need_digest(reader, stream) &&
                   reader->format->get_digest(reader->state) != stream->header.crc;
    return chunk_fault(stream, differs ? STATUS_BAD_CHECKSUM : STATUS_OK);
}

failure chunks_skip_stream(chunk_reader *reader, chunk *stream) {
    const size_t size = KIB(256);
    uint8_t *unwanted = malloc(size);
    failure result = unwanted ? (failure){0} : NO_RESOURCES;
    while (!result.code && stream->kind == CHUNK_STREAM) {
        view packed;
        size_t got = 0;
        result = chunks_await(reader, stream, &packed);
        if (!result.code)
            result =
                chunks_unpack(reader, stream, packed, (byte_run){unwanted, unwanted + size}, &got);
        if (chunks_need_digest(reader, stream))
            chunks_digest(reader, unwanted, got);
    }
    free(unwanted);
    return result.code ? result : chunks_check_digest(reader, stream);
}
