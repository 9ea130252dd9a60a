// Finds an input's format, and takes the steps of a walk that are the same for all.
#include "lib/formats/chunks.h"

#include <string.h>

#include "codecs/snappy/preamble.h"
#include "lib/formats/foreign.h"

enum {
    // No more, so that after it the container's reader can use the source directly.
    MAGIC_VIEW = FRAME_HEADER_SIZE,
    GUESSING_VIEW = 256,
};

// An input that ends within a magic number counts as cut only if that format is the expected one.
static bool find_magic(view head, format_id expected, format_id *found) {
    for (format_id id = 0; id < FORMAT_COUNT; id++) {
        size_t size = formats[id].magic_size;
        if (size && (head.size >= size || id == expected) &&
            memcmp(head.bytes, formats[id].magic, MIN(head.size, size)) == 0) {
            *found = id;
            return true;
        }
    }
    return false;
}

static bool resembles(format_id id, view head) {
    return formats[id].resembles &&
           formats[id].resembles(head.bytes, head.size, head.size < GUESSING_VIEW);
}

// A guess is good for a message, but not for decoding bytes that no checksum covers.
static failure explain_unknown(view head, format_hint hint) {
    const char *tool = foreign_tool(head.bytes, head.size);
    if (tool)
        return (failure){.code = STATUS_FOREIGN, .detail = tool};
    bool is_vague = format_hint_is_vague(hint);
    if (hint.origin != HINT_NONE && !is_vague)
        return (failure){.code = STATUS_NOT_ARCHIVE};
    for (format_id id = 0; id < FORMAT_COUNT; id++)
        if (resembles(id, head))
            return (failure){.code = STATUS_UNNAMED_FORMAT, .detail = formats[id].name};
    return (failure){.code = is_vague ? STATUS_UNNAMED_FORMAT : STATUS_NOT_ARCHIVE};
}

// No valid input of a format without a magic number starts with another format's.
static failure find_format(chunk_reader *reader, format_hint hint) {
    view head;
    failure result = lookahead_peek(&reader->input, 0, MAGIC_VIEW, &head);
    if (!result.code && head.size == 0)
        result.code = STATUS_EMPTY;
    if (result.code || find_magic(head, hint.format, &reader->format))
        return result;
    if (!formats[hint.format].magic && !format_hint_is_vague(hint))
        return result;
    result = lookahead_peek(&reader->input, 0, GUESSING_VIEW, &head);
    return result.code || resembles(hint.format, head) ? result : explain_unknown(head, hint);
}

failure chunks_open(chunk_reader *reader, source *from, format_hint hint) {
    memset(reader, 0, offsetof(chunk_reader, input));
    reader->format = hint.format;
    reader->archive = archive_open(from);
    lookahead_open(&reader->input, from);
    return find_format(reader, hint);
}

void chunks_close(chunk_reader *reader) {
    chunks_free_inflater(reader);
}

failure chunks_next(chunk_reader *reader, chunk *next) {
    *next = (chunk){.number = reader->blocks + 1, .offset = lookahead_position(&reader->input)};
    failure result = formats[reader->format].next_chunk(reader, next);
    if (result.code)
        next->kind = CHUNK_END;
    reader->blocks += next->kind == CHUNK_BLOCK || next->kind == CHUNK_OPEN_ENDED;
    return result;
}

failure chunk_check_arrival(chunk *current, uint64_t got) {
    chunk_header *header = &current->header;
    if (!current->runs_to_end)
        return chunk_fault(current, got < header->packed_size ? STATUS_TRUNCATED : STATUS_OK);
    header->packed_size = got;
    bool agree = snappy_sizes_agree(got - MIN(got, SNAPPY_MAX_PREAMBLE), header->plain_size) ||
                 snappy_sizes_agree(got, header->plain_size);
    return chunk_fault(current, agree ? STATUS_OK : STATUS_BAD_LENGTH);
}

failure chunks_take_payload(chunk_reader *reader, chunk *current, uint8_t *payload) {
    size_t got, passed;
    failure result = lookahead_take(&reader->input, payload, current->header.packed_size, &got);
    if (!result.code)
        result = lookahead_take(&reader->input, NULL, current->header.trailer_size, &passed);
    return result.code ? result : chunk_check_arrival(current, got);
}

failure chunks_next_in_gcz(chunk_reader *reader, chunk *next) {
    archive_reader *archive = &reader->archive;
    failure result = {0};
    if (archive->frames == 0)
        result = lookahead_take(&reader->input, archive->head, MAGIC_VIEW, &archive->head_size);
    archive_event event = ARCHIVE_END;
    frame_record record = {0};
    if (!result.code)
        result = archive_next(archive, &event, &record);
    static const chunk_kind kinds[] = {[ARCHIVE_BLOCK] = CHUNK_BLOCK,
                                       [ARCHIVE_FRAME_END] = CHUNK_FRAME_END,
                                       [ARCHIVE_END] = CHUNK_END};
    reader->frames = archive->frames;
    next->kind = kinds[event];
    next->header = (chunk_header){.packed_size = record.packed_size,
                                  .plain_size = record.plain_size,
                                  .codec = record.codec,
                                  .crc = record.crc};
    next->offset = archive->header_offset;
    next->block_size = archive->frame.block_size;
    next->content = record.content;
    return result;
}
