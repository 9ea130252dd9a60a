// No checksum covers a seek table, and a wrong size in it would shift all the content that follows.
// So a table counts only if it covers the whole file, and each of its entries leads to a frame
// whose own header states the same plain size. That takes one short read for each frame.
#include "lib/formats/zstd/zstd.h"

enum {
    FOOTER_FLAGS = 4, // offsets in the footer, which starts with the number of entries
    FOOTER_MAGIC = 5,
    ENTRIES_HAVE_CHECKSUMS = 1 << 7,
    ENTRIES_AT_ONCE = 256,
};

typedef struct {
    uint64_t start; // of its skippable frame
    size_t entry_count, entry_size;
} seek_table;

static bool read_exactly(const source *from, uint64_t at, uint8_t *bytes, size_t size) {
    size_t got;
    return !source_read_at(from, at, bytes, size, &got).code && got == size;
}

static bool locate_table(const source *from, seek_table *table) {
    uint8_t footer[SEEK_FOOTER_SIZE], header[SKIPPABLE_HEADER_SIZE];
    if (from->size < sizeof footer ||
        !read_exactly(from, from->size - sizeof footer, footer, sizeof footer) ||
        load32(footer + FOOTER_MAGIC) != SEEK_FOOTER_MAGIC_NUMBER)
        return false;
    table->entry_count = load32(footer);
    table->entry_size =
        SEEK_ENTRY_SIZE + (footer[FOOTER_FLAGS] & ENTRIES_HAVE_CHECKSUMS ? ZSTD_CHECKSUM_SIZE : 0);
    uint64_t body_size = (uint64_t)table->entry_count * table->entry_size + sizeof footer;
    if (sizeof header + body_size > from->size)
        return false;
    table->start = from->size - body_size - sizeof header;
    return read_exactly(from, table->start, header, sizeof header) &&
           load32(header) == SEEK_TABLE_MAGIC_NUMBER &&
           load32(header + ZSTD_MAGIC_SIZE) == body_size;
}

// Adds the entry's frame to the others, if the frame's header confirms the entry.
static bool add_entry(const source *from, const uint8_t *entry, leading_frames *frames) {
    uint32_t packed_size = load32(entry), plain_size = load32(entry + 4);
    uint8_t bytes[ZSTD_HEADER_MAX];
    size_t size = MIN(packed_size, sizeof bytes);
    zstd_header header;
    if (size == 0 || !read_exactly(from, frames->packed_size, bytes, size) ||
        zstd_read_header(bytes, size, &header) != STATUS_OK)
        return false;
    frames->count += !header.is_skippable;
    frames->packed_size += packed_size;
    frames->plain_size += plain_size;
    if (header.is_skippable)
        return plain_size == 0 && packed_size == header.size + header.skipped_size;
    return header.has_content_size && header.content_size == plain_size;
}

leading_frames seek_table_find(const source *from, uint64_t plain_offset) {
    const leading_frames none = {0};
    leading_frames all = none, found = none;
    seek_table table;
    if (!locate_table(from, &table))
        return none;
    uint8_t entries[ENTRIES_AT_ONCE * (SEEK_ENTRY_SIZE + ZSTD_CHECKSUM_SIZE)];
    for (size_t first = 0; first < table.entry_count; first += ENTRIES_AT_ONCE) {
        size_t size = MIN(table.entry_count - first, ENTRIES_AT_ONCE) * table.entry_size;
        uint64_t at = table.start + SKIPPABLE_HEADER_SIZE + (uint64_t)first * table.entry_size;
        if (!read_exactly(from, at, entries, size))
            return none;
        for (size_t done = 0; done < size; done += table.entry_size) {
            if (!add_entry(from, entries + done, &all))
                return none;
            if (all.plain_size <= plain_offset)
                found = all;
        }
    }
    return all.packed_size == table.start ? found : none;
}
