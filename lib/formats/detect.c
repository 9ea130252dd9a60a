// Tells formats apart by their magic numbers, and says what it can of input that has none.
#include "codecs/snappy/snappy.h"
#include "lib/formats/formats.h"
#include "lib/formats/gcz/archive.h"

enum {
    // gcz's own reader goes to the source directly after its first header, so no more may be read.
    MAGIC_VIEW = FRAME_HEADER_SIZE,
    GUESSING_VIEW = 256,
};

#define MAGIC(text) text, sizeof(text) - 1

// The formats that gcz does not read, so that an error can say which tool to use.
static const struct {
    const char *tool;
    const char *magic;
    size_t size;
} foreign_formats[] = {
    // zstd's formats from before its specification.
    {"zstd 0.5", MAGIC("\x25\xB5\x2F\xFD")},
    {"zstd 0.6", MAGIC("\x26\xB5\x2F\xFD")},
    {"zstd 0.7", MAGIC("\x27\xB5\x2F\xFD")},
    {"xz", MAGIC("\xFD\x37zXZ\0")},
    {"lz4", MAGIC("\x04\x22\x4D\x18")},
    {"lz4", MAGIC("\x02\x21\x4C\x18")},
    {"bzip2", MAGIC("BZh")},
    {"lzip", MAGIC("LZIP")},
    {"zip", MAGIC("PK\x03\x04")},
    // Framings of Snappy, the last two from drafts of the .sz format.
    {"snzip", MAGIC("SNZ\x01")},
    {"snappy-in-java or snzip", MAGIC("snappy\0")},
    {"an old snzip", MAGIC("\xFF\x06\0snappy")},
    {"an old snzip", MAGIC("\xFF\x06\0sNaPpY")},
};

static const char *foreign_tool(const uint8_t *bytes, size_t size) {
    for (size_t i = 0; i < COUNT_OF(foreign_formats); i++)
        if (size >= foreign_formats[i].size &&
            memcmp(bytes, foreign_formats[i].magic, foreign_formats[i].size) == 0)
            return foreign_formats[i].tool;
    return NULL;
}

// Of the framings of Snappy that gcz does not read, one has no magic number. Apple's .iwa files put
// a zero byte and a size of three bytes before each Snappy stream.
static const char *foreign_snappy_tool(const uint8_t *bytes, size_t size) {
    enum {
        HEADER_SIZE = 4
    };
    if (size <= HEADER_SIZE || bytes[0] != 0 || bytes[HEADER_SIZE] == 0)
        return NULL;
    size_t stated = load32(bytes) >> 8, seen = MIN(stated, size - HEADER_SIZE);
    snappy_validity expected = seen < stated ? SNAPPY_UNFINISHED : SNAPPY_COMPLETE;
    return snappy_trace(bytes + HEADER_SIZE, seen) == expected ? "Apple iWork or snzip" : NULL;
}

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
    for (size_t i = 0; i < COUNT_OF(foreign_formats); i++)
        if (head.size < foreign_formats[i].size &&
            memcmp(head.bytes, foreign_formats[i].magic, head.size) == 0)
            return true;
    return false;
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
