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

static bool agrees_with_magic(format_id id, view head) {
    const file_format *format = &formats[id];
    return format->magic &&
           memcmp(head.bytes, format->magic, MIN(head.size, format->magic_size)) == 0;
}

static bool ends_within_magic(view head) {
    for (format_id id = 0; id < FORMAT_COUNT; id++)
        if (head.size < formats[id].magic_size && agrees_with_magic(id, head))
            return true;
    return foreign_ends_within_magic(head.bytes, head.size);
}

// An input that ends within a magic number counts as cut only if that format is the expected one.
static bool find_magic(view head, format_id expected, format_id *found) {
    for (format_id id = 0; id < FORMAT_COUNT; id++) {
        if ((head.size >= formats[id].magic_size || id == expected) &&
            agrees_with_magic(id, head)) {
            *found = id;
            return true;
        }
    }
    return false;
}

static bool resembles(format_id id, view head, bool is_whole) {
    return formats[id].resembles && formats[id].resembles(head.bytes, head.size, is_whole);
}

// A guess is good for a message, but not for decoding bytes that no checksum covers.
static failure guess_format(view head, status otherwise) {
    for (format_id id = 0; id < FORMAT_COUNT; id++)
        if (resembles(id, head, head.size < GUESSING_VIEW))
            return (failure){.code = STATUS_UNNAMED_FORMAT, .detail = formats[id].name};
    return (failure){.code = otherwise};
}

// The hint names a format without a magic number. If the input looks neither like that format nor
// like any other, it is taken for a damaged file of that format.
static failure check_hint(chunk_reader *reader) {
    format_hint hint = reader->options.hint;
    view head = {0};
    failure result;
    while (lookahead_extend(&reader->input, GUESSING_VIEW, &head, &result))
        if (resembles(hint.format, head, false))
            return result;
    if (result.code || resembles(hint.format, head, head.size < GUESSING_VIEW))
        return result;
    const char *tool = foreign_tool(head.bytes, head.size);
    tool = tool ? tool : foreign_snappy_tool(head.bytes, head.size);
    if (tool)
        return (failure){.code = STATUS_FOREIGN, .detail = tool};
    return guess_format(head, format_hint_is_vague(hint) ? STATUS_UNNAMED_FORMAT : STATUS_OK);
}

static failure explain_unknown(chunk_reader *reader) {
    reader_options options = reader->options;
    failure unknown = {.code = STATUS_NOT_ARCHIVE};
    if (options.takes_plain)
        return unknown;
    view head;
    failure result = lookahead_peek(&reader->input, 0, GUESSING_VIEW, &head);
    if (result.code)
        return result;
    if (options.hint.origin == HINT_NONE)
        unknown = guess_format(head, STATUS_NOT_ARCHIVE);
    if (options.hint.format == FORMAT_GCZ && !options.recovers &&
        archive_find_record(&reader->input))
        return (failure){.code = STATUS_LOST_START, .offset = lookahead_position(&reader->input)};
    return unknown;
}

// No valid input of a format without a magic number starts with another format's.
static failure find_format(chunk_reader *reader) {
    format_hint hint = reader->options.hint;
    const file_format *expected = &formats[hint.format];
    view head = {0};
    failure result;
    while (lookahead_extend(&reader->input, MAGIC_VIEW, &head, &result) && ends_within_magic(head))
        continue;
    if (!result.code && head.size == 0)
        return (failure){.code = expected->may_be_empty ? STATUS_OK : STATUS_EMPTY};
    if (result.code || find_magic(head, hint.format, &reader->format))
        return result;
    if (!expected->magic)
        return check_hint(reader);
    const char *tool = foreign_tool(head.bytes, head.size);
    return tool ? (failure){.code = STATUS_FOREIGN, .detail = tool} : explain_unknown(reader);
}

failure chunks_open(chunk_reader *reader, source *from, reader_options options) {
    *reader = (chunk_reader){
        .options = options, .format = options.hint.format, .archive = archive_open(from)};
    lookahead_open(&reader->input, from);
    return find_format(reader);
}

void chunks_close(chunk_reader *reader) {
    chunks_free_inflater(reader);
    lookahead_close(&reader->input);
}

failure chunks_next(chunk_reader *reader, chunk *next) {
    *next = (chunk){.number = reader->blocks + 1, .offset = lookahead_position(&reader->input)};
    failure result = formats[reader->format].next_chunk(reader, next);
    if (result.code)
        next->kind = CHUNK_END;
    reader->blocks += next->kind == CHUNK_BLOCK || next->kind == CHUNK_STREAM;
    return result;
}

static failure check_arrival(chunk *current, uint64_t got) {
    chunk_header *header = &current->header;
    if (!current->runs_to_end)
        return chunk_fault(current, got < header->packed_size ? STATUS_TRUNCATED : STATUS_OK);
    header->packed_size = got;
    bool agree = snappy_sizes_agree(got - MIN(got, SNAPPY_MAX_PREAMBLE), header->plain_size) ||
                 snappy_sizes_agree(got, header->plain_size);
    return chunk_fault(current, agree ? STATUS_OK : STATUS_BAD_LENGTH);
}

failure chunks_end_block(chunk_reader *reader, chunk *current, uint64_t got) {
    size_t passed;
    failure result = lookahead_take(&reader->input, NULL, current->header.trailer_size, &passed);
    return result.code ? result : check_arrival(current, got);
}

failure chunks_skip_block(chunk_reader *reader, chunk *current) {
    size_t got;
    failure result = lookahead_take(&reader->input, NULL, current->header.packed_size, &got);
    return result.code ? result : chunks_end_block(reader, current, got);
}

failure chunks_await(chunk_reader *reader, const chunk *stream, view *packed) {
    failure result = lookahead_peek_some(&reader->input, 0, stream->awaits,
                                         MAX(stream->awaits, LOOKAHEAD_STEP), packed);
    bool is_cut = !result.code && packed->size < stream->awaits;
    return is_cut ? chunk_fault(stream, STATUS_TRUNCATED) : result;
}

failure chunks_unpack(chunk_reader *reader, chunk *stream, view packed, byte_run room,
                      size_t *got) {
    byte_run left = room;
    failure result = formats[reader->format].unpack(reader, stream, packed, &left);
    *got = (size_t)(left.start - room.start);
    stream->header.plain_size += *got;
    stream->header.packed_size = lookahead_position(&reader->input) - stream->offset;
    return result;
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
