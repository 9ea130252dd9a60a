// Tells formats apart by their magic numbers, and says what it can of input that has none.
#include "lib/formats/foreign.h"
#include "lib/formats/formats.h"
#include "lib/formats/gcz/archive.h"

enum {
    // gcz's own reader goes to the source directly after its first header, so no more may be read.
    MAGIC_VIEW = FRAME_HEADER_SIZE,
    GUESSING_VIEW = 256,
};

static bool agrees_with_magic(format_id id, view head) {
    const file_format *format = &formats[id];
    if (format->has_other_magic && format->has_other_magic(head.bytes, head.size))
        return true;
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
static failure check_hint(chunk_reader *reader, format_hint hint) {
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

static failure explain_unknown(chunk_reader *reader, format_hint hint) {
    reader_options options = reader->options;
    failure unknown = {.code = STATUS_NOT_ARCHIVE};
    if (options.takes_plain)
        return unknown;
    view head;
    TRY(lookahead_peek(&reader->input, 0, GUESSING_VIEW, &head));
    if (hint.origin == HINT_NONE)
        unknown = guess_format(head, STATUS_NOT_ARCHIVE);
    if (hint.format == FORMAT_GCZ && !options.recovers && gcz_find_record(&reader->input))
        return (failure){.code = STATUS_LOST_START, .offset = lookahead_position(&reader->input)};
    return unknown;
}

// No valid input of a format without a magic number starts with another format's.
static failure find_format(chunk_reader *reader, format_hint hint, format_id *format) {
    const file_format *expected = &formats[hint.format];
    view head = {0};
    failure result;
    while (lookahead_extend(&reader->input, MAGIC_VIEW, &head, &result) && ends_within_magic(head))
        continue;
    if (!result.code && head.size == 0)
        return (failure){.code = expected->may_be_empty ? STATUS_OK : STATUS_EMPTY};
    if (result.code || find_magic(head, hint.format, format))
        return result;
    if (!expected->magic)
        return check_hint(reader, hint);
    const char *tool = foreign_tool(head.bytes, head.size);
    return tool ? (failure){.code = STATUS_FOREIGN, .detail = tool} : explain_unknown(reader, hint);
}

failure detect_format(chunk_reader *reader, format_hint hint, format_id *format) {
    *format = hint.format;
    TRY(find_format(reader, hint, format));
    return chunks_set_format(reader, formats[*format].reader);
}
