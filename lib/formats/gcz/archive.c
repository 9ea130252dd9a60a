// Reads an archive's headers and records in order.
#include "lib/formats/gcz/archive.h"

#include "util/bytes.h"

static failure fault(const archive_reader *reader, status code, uint64_t block) {
    return (failure){.code = code, .block = block, .offset = reader->header_offset};
}

// Tapes and tar pad their end with zeros. This leaves in `head` the bytes that follow those, if
// any.
static failure skip_padding(archive_reader *reader) {
    source *from = reader->from;
    while (reader->head_size > 0 && reader->head[0] == 0) {
        size_t zeros = 1;
        while (zeros < reader->head_size && reader->head[zeros] == 0)
            zeros++;
        size_t kept = reader->head_size - zeros;
        size_t got;
        memmove(reader->head, reader->head + zeros, kept);
        failure result = source_read(from, reader->head + kept, FRAME_HEADER_SIZE - kept, &got);
        if (result.code)
            return result;
        reader->head_size = kept + got;
    }
    return (failure){0};
}

static failure read_next_head(archive_reader *reader) {
    failure result = source_read(reader->from, reader->head, FRAME_HEADER_SIZE, &reader->head_size);
    return result.code ? result : skip_padding(reader);
}

// At the archive's end it succeeds and leaves `in_frame` false.
static failure begin_frame(archive_reader *reader) {
    failure result = reader->frames > 0 ? read_next_head(reader) : (failure){0};
    if (result.code)
        return result;
    reader->header_offset = reader->from->position - reader->head_size;
    if (reader->head_size == 0)
        return result;
    if (!frame_has_magic(reader->head, reader->head_size))
        return fault(reader, STATUS_TRAILING_GARBAGE, 0);
    status code = reader->head_size < FRAME_HEADER_SIZE
                      ? STATUS_TRUNCATED
                      : frame_read_header(&reader->frame, reader->head);
    reader->in_frame = code == STATUS_OK;
    if (reader->in_frame)
        reader->accepted_offset = reader->header_offset;
    reader->frames++;
    return fault(reader, code, 0);
}

static failure read_record(archive_reader *reader, frame_record *record) {
    uint8_t bytes[FRAME_RECORD_SIZE];
    size_t got;
    reader->header_offset = reader->from->position;
    failure result = source_read(reader->from, bytes, sizeof bytes, &got);
    if (result.code)
        return result;
    status code =
        got < sizeof bytes ? STATUS_TRUNCATED : frame_read_record(&reader->frame, bytes, record);
    if (!code)
        reader->accepted_offset = reader->header_offset;
    // If an end record is in its right place, only its checksum over all the blocks can have
    // failed. That does not tell which block is wrong.
    bool blames_frame = code == STATUS_MISPLACED && record->kind == RECORD_END &&
                        record->plain_offset == reader->frame.plain_offset;
    return fault(reader, code, blames_frame ? 0 : reader->blocks + 1);
}

static failure skip_payload(archive_reader *reader, const frame_record *header) {
    size_t got;
    failure result = source_skip(reader->from, header->packed_size, &got);
    if (!result.code && got < header->packed_size)
        return fault(reader, STATUS_TRUNCATED, reader->blocks);
    return result;
}

failure archive_next(archive_reader *reader, archive_event *event, frame_record *header) {
    *event = ARCHIVE_END;
    *header = (frame_record){0};
    failure result = reader->in_frame ? (failure){0} : begin_frame(reader);
    while (!result.code && reader->in_frame) {
        result = read_record(reader, header);
        if (result.code)
            break;
        if (header->kind == RECORD_SKIPPABLE) {
            result = skip_payload(reader, header);
            continue;
        }
        reader->in_frame = header->kind == RECORD_BLOCK;
        reader->blocks += reader->in_frame;
        if (!reader->in_frame)
            reader->frame_end = reader->from->position;
        *event = reader->in_frame ? ARCHIVE_BLOCK : ARCHIVE_FRAME_END;
        break;
    }
    return result;
}
