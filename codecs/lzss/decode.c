// The lzss decoder: walks the directory, and takes each section through the stages of decode.h.
#include "codecs/lzss/decode.h"

#include "codecs/lzss/lzss.h"

typedef struct {
    lzss_batch batch;
    uint8_t symbols[LZSS_STREAMS][LZSS_STREAM_ROOM];
} workspace;

_Static_assert(sizeof(workspace) <= LZSS_DECODE_SCRATCH, "the scratch holds the workspace");

static bool open_section(lzss_section *section, const lzss_entry *entry, const uint8_t *bytes,
                         uint32_t start, workspace *work) {
    for (size_t i = 0; i < LZSS_STREAMS; i++) {
        const uint8_t *symbols =
            lzss_decode_stream(bytes, entry->sizes[i], entry->counts[i], work->symbols[i]);
        if (!symbols)
            return false;
        section->streams[i] = (lzss_span){symbols, symbols + entry->counts[i]};
        bytes += entry->sizes[i];
    }
    section->extra = bytes;
    section->extra_taken = 0;
    section->extra_count = (size_t)entry->extra_size * 8;
    section->position = start;
    section->end = start + entry->plain_size;
    for (size_t i = 0; i < LZSS_HISTORY; i++)
        section->history[i] = LZSS_FIRST_OFFSET;
    return true;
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

static bool decode_sequences(lzss_section *section, lzss_batch *batch, uint8_t *plain,
                             size_t plain_size) {
    while (lzss_symbols_left(section, LZSS_TOKENS)) {
        if (!lzss_take_batch(section, batch))
            return false;
        lzss_copy_batch(batch, plain, plain_size);
    }
    return close_section(section, plain);
}

status lzss_decode(const uint8_t *packed, size_t packed_size, uint8_t *plain, size_t plain_size,
                   void *scratch) {
    if (packed_size < LZSS_COUNT_SIZE)
        return STATUS_BAD_PAYLOAD;
    size_t count = load16(packed), used = LZSS_COUNT_SIZE + count * LZSS_ENTRY_SIZE;
    if (count > lzss_max_sections((uint32_t)plain_size) || used > packed_size)
        return STATUS_BAD_PAYLOAD;

    workspace *work = scratch;
    uint32_t done = 0;
    for (size_t i = 0; i < count; i++) {
        lzss_entry entry = lzss_read_entry(packed + LZSS_COUNT_SIZE + i * LZSS_ENTRY_SIZE);
        if (!lzss_entry_is_sound(&entry) || entry.plain_size > plain_size - done ||
            lzss_section_size(&entry) > packed_size - used)
            return STATUS_BAD_PAYLOAD;
        lzss_section section;
        if (!open_section(&section, &entry, packed + used, done, work) ||
            !decode_sequences(&section, &work->batch, plain, plain_size))
            return STATUS_BAD_PAYLOAD;
        used += lzss_section_size(&entry);
        done += entry.plain_size;
    }
    return used == packed_size && done == plain_size ? STATUS_OK : STATUS_BAD_PAYLOAD;
}
