// Reads an archive's headers and records in order.
#include "lib/formats/gcz/archive.h"

static failure fault(const archive_reader *reader, status code, uint64_t block) {
    return (failure){.code = code, .block = block, .offset = reader->header_offset};
}

// Fills `head` with the bytes after a frame. Tapes and tar pad their end with zeros, so those are
// passed over.
static failure read_next_head(archive_reader *reader) {
    uint8_t *head = reader->head;
    for (size_t kept = 0, got;;) {
        TRY(source_read(reader->from, head + kept, FRAME_HEADER_SIZE - kept, &got));
        reader->head_size = kept + got;
        size_t zeros = 0;
        while (zeros < reader->head_size && head[zeros] == 0)
            zeros++;
        if (zeros == 0)
            return (failure){0};
        kept = reader->head_size - zeros;
        memmove(head, head + zeros, kept);
    }
}

// If the archive has no further frame, this succeeds and leaves `in_frame` false.
static failure begin_frame(archive_reader *reader) {
    if (reader->frames > 0)
        TRY(read_next_head(reader));
    reader->header_offset = reader->from->position - reader->head_size;
    if (reader->head_size == 0)
        return (failure){0};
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
    TRY(source_read(reader->from, bytes, sizeof bytes, &got));
    status code =
        got < sizeof bytes ? STATUS_TRUNCATED : frame_read_record(&reader->frame, bytes, record);
    if (!code)
        reader->accepted_offset = reader->header_offset;
    // An end record at the expected offset is refused only for its checksum over all the blocks.
    // That does not tell which block is wrong, so the failure names none.
    bool blames_frame = code == STATUS_MISPLACED && record->kind == RECORD_END &&
                        record->plain_offset == reader->frame.plain_offset;
    return fault(reader, code, blames_frame ? 0 : reader->blocks + 1);
}

failure archive_next(archive_reader *reader, frame_record *record) {
    *record = (frame_record){0};
    if (!reader->in_frame)
        TRY(begin_frame(reader));
    if (!reader->in_frame)
        return (failure){0};
    TRY(read_record(reader, record));
    while (record->kind == RECORD_SKIPPABLE) {
        size_t got;
        TRY(source_skip(reader->from, record->packed_size, &got));
        if (got < record->packed_size)
            return fault(reader, STATUS_TRUNCATED, reader->blocks);
        TRY(read_record(reader, record));
    }
    reader->in_frame = record_has_content(record);
    reader->blocks += reader->in_frame;
    if (!reader->in_frame)
        reader->frame_end = reader->from->position;
    return (failure){0};
}
