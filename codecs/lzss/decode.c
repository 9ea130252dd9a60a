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

bool lzss_open_directory(lzss_directory *directory, const uint8_t *packed, size_t packed_size,
                         size_t plain_size) {
    if (packed_size < LZSS_COUNT_SIZE)
        return false;
    size_t count = load16(packed), used = LZSS_COUNT_SIZE + count * LZSS_ENTRY_SIZE;
    if (count > lzss_max_sections((uint32_t)plain_size) || used > packed_size)
        return false;
    *directory = (lzss_directory){.entries = {packed + LZSS_COUNT_SIZE, packed + used},
                                  .sections = {packed + used, packed + packed_size},
                                  .plain_size = (uint32_t)plain_size};
    return true;
}

bool lzss_open_section(lzss_directory *directory, lzss_section *section) {
    lzss_entry entry = section->entry = lzss_read_entry(directory->entries.next);
    lzss_cursor *left = &directory->sections;
    if (!lzss_entry_is_valid(&entry) ||
        entry.plain_size > directory->plain_size - directory->position ||
        lzss_section_size(&entry) > (size_t)(left->end - left->next))
        return false;
    directory->entries.next += LZSS_ENTRY_SIZE;
    section->bytes = left->next;
    left->next += lzss_section_size(&entry);
    section->extra = left->next - entry.extra_size;
    section->extra_taken = 0;
    section->extra_count = (size_t)entry.extra_size * 8;
    section->position = directory->position;
    section->end = directory->position += entry.plain_size;
    for (size_t i = 0; i < LZSS_OFFSETS_KEPT; i++)
        section->past_offsets[i] = LZSS_FIRST_OFFSET;
    return true;
}

// The last literals must fill the section, and nothing else may be left over.
bool lzss_close_section(const lzss_section *section, uint8_t *plain) {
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

static bool decode_section(lzss_directory *directory, uint8_t *plain, workspace *work) {
    lzss_section section;
    if (!lzss_open_section(directory, &section) ||
        !lzss_decode_streams(&section, 0, work->symbols,
                             lzss_upcoming_of(directory, &section, plain)))
        return false;
    while (lzss_symbols_left(&section, LZSS_TOKENS)) {
        if (!lzss_read_sequences(&section, &work->list))
            return false;
        lzss_copy_sequences(&work->list, plain, directory->plain_size);
    }
    return lzss_close_section(&section, plain);
}

status lzss_decode(const uint8_t *packed, size_t packed_size, uint8_t *plain, size_t plain_size,
                   void *scratch) {
    lzss_directory directory;
    if (!lzss_open_directory(&directory, packed, packed_size, plain_size))
        return STATUS_BAD_PAYLOAD;
    while (lzss_has_sections(&directory))
        if (!decode_section(&directory, plain, scratch))
            return STATUS_BAD_PAYLOAD;
    return lzss_took_everything(&directory) ? STATUS_OK : STATUS_BAD_PAYLOAD;
}
