// The lzss decoder: walks the directory, and takes each section through the stages of decode.h.
#include "codecs/lzss/decode.h"

#include "codecs/lzss/lzss.h"

typedef struct {
    lzss_sequences list;
    uint8_t symbols[LZSS_STREAMS][LZSS_STREAM_ROOM];
} workspace;

size_t lzss_decode_scratch(size_t plain_size) {
    (void)plain_size;
    return sizeof(workspace);
}

typedef struct {
    const uint8_t *in, *in_end; // the sections that are left
    uint8_t *plain;
    uint32_t done, plain_size;
} cursor;

static bool open_section(lzss_section *section, const lzss_entry *entry, const cursor *at,
                         workspace *work) {
    section->extra = at->in + lzss_section_size(entry) - entry->extra_size;
    section->extra_taken = 0;
    section->extra_count = (size_t)entry->extra_size * 8;
    section->position = at->done;
    section->end = at->done + entry->plain_size;
    for (size_t i = 0; i < LZSS_OFFSETS_KEPT; i++)
        section->past_offsets[i] = LZSS_FIRST_OFFSET;
    lzss_upcoming upcoming = {.packed = {section->extra, at->in_end},
                              .plain = {at->plain + at->done, at->plain + section->end}};
    return lzss_decode_streams(entry, at->in, work->symbols, section->streams, upcoming);
}

// Appends the last literals, if they fill the section and nothing else is left over.
static bool close_section(const lzss_section *section, uint8_t *plain) {
    size_t literals = lzss_symbols_left(section, LZSS_LITERALS);
    for (lzss_stream i = LZSS_TOKENS; i < LZSS_STREAMS; i++)
        if (lzss_symbols_left(section, i))
            return false;
    if (section->extra_count - section->extra_taken >= 8 ||
        literals != section->end - section->position)
        return false;
    memcpy(plain + section->position, section->streams[LZSS_LITERALS].next, literals);
    return true;
}

static bool decode_section(cursor *at, const lzss_entry *entry, workspace *work) {
    if (!lzss_entry_is_valid(entry) || entry->plain_size > at->plain_size - at->done ||
        lzss_section_size(entry) > (size_t)(at->in_end - at->in))
        return false;
    lzss_section section;
    if (!open_section(&section, entry, at, work))
        return false;
    while (lzss_symbols_left(&section, LZSS_TOKENS)) {
        if (!lzss_read_sequences(&section, &work->list))
            return false;
        lzss_copy_sequences(&work->list, at->plain, at->plain_size);
    }
    at->in += lzss_section_size(entry);
    at->done += entry->plain_size;
    return close_section(&section, at->plain);
}

status lzss_decode(const uint8_t *packed, size_t packed_size, uint8_t *plain, size_t plain_size,
                   void *scratch) {
    if (packed_size < LZSS_COUNT_SIZE)
        return STATUS_BAD_PAYLOAD;
    size_t count = load16(packed), used = LZSS_COUNT_SIZE + count * LZSS_ENTRY_SIZE;
    if (count > lzss_max_sections((uint32_t)plain_size) || used > packed_size)
        return STATUS_BAD_PAYLOAD;

    cursor at = {
        .in = packed + used, .in_end = packed + packed_size, .plain_size = (uint32_t)plain_size};
    at.plain = plain;
    for (size_t i = 0; i < count; i++) {
        lzss_entry entry = lzss_read_entry(packed + LZSS_COUNT_SIZE + i * LZSS_ENTRY_SIZE);
        if (!decode_section(&at, &entry, scratch))
            return STATUS_BAD_PAYLOAD;
    }
    return at.in == at.in_end && at.done == plain_size ? STATUS_OK : STATUS_BAD_PAYLOAD;
}
