// Writes and checks the header of a linked block.
#include "lib/formats/gcz/linked.h"

#include "util/crc32c.h"

// Up to here, no sum of an offset, a size and a distance can overflow.
#define OFFSET_LIMIT (UINT64_C(1) << 60)

enum {
    LINK_WINDOW = 2,
    LINK_REFERENCE_SIZE = 10,
    LINK_REFERENCE_CHECKSUM = 18,
    LINK_FIRST_CRC = 26,
    LINK_COPY_COUNT = 30,
    LINK_LIST_SIZE = 34,
    LINK_LIST_CRC = 38,
    LINK_ENTRIES = 42,

    ENTRY_PLAIN_SIZE = 1,
    ENTRY_PACKED_SIZE = 5,
    ENTRY_CRC = 9,
};

_Static_assert((int)INNER_BLOCKS_MAX == (int)BATCH_MAX_BLOCKS, "inner blocks are a batch's");
_Static_assert(FRAME_HEADER_SIZE + FRAME_RECORD_SIZE + LINK_HEADER_MAX <= HEADER_ROOM,
               "the headers fit before the packed buffer");

byte_run link_write_payload(batch *work, const link_terms *terms) {
    const far_link *link = &work->link;
    uint8_t *end = work->packed + BLOCK_GAP, *header = end - link_header_size(work->block_count);
    store16(header, (uint16_t)work->block_count);
    store64(header + LINK_WINDOW, terms->window);
    store64(header + LINK_REFERENCE_SIZE, terms->reference.size);
    store64(header + LINK_REFERENCE_CHECKSUM, terms->reference.checksum);
    store32(header + LINK_FIRST_CRC, terms->first_crc);
    store32(header + LINK_COPY_COUNT, link->copy_count);
    store32(header + LINK_LIST_SIZE, link->list_size);
    store32(header + LINK_LIST_CRC, link->list_crc);
    uint8_t *entry = header + LINK_ENTRIES;
    for (const block *next = work->blocks; next < work->blocks + work->block_count; next++) {
        entry[0] = codecs[next->codec].number;
        store32(entry + ENTRY_PLAIN_SIZE, next->plain_size);
        store32(entry + ENTRY_PACKED_SIZE, next->packed_size);
        store32(entry + ENTRY_CRC, next->crc);
        entry += LINK_ENTRY_SIZE;
        if (next > work->blocks)
            memmove(end, work->packed + next->packed_at, next->packed_size);
        end += next->packed_size;
    }
    store32(entry, crc32c(0, header, (size_t)(entry - header)));
    return (byte_run){header, link->list_size ? mempcpy(end, link->list, link->list_size) : end};
}

static status read_entries(const frame_record *record, const uint8_t *entry, link_header *header) {
    uint64_t plain_at = 0, packed_at = 0;
    for (block *next = header->blocks; next < header->blocks + header->block_count; next++) {
        *next = (block){.plain_at = (uint32_t)plain_at,
                        .plain_size = load32(entry + ENTRY_PLAIN_SIZE),
                        .packed_at = (uint32_t)packed_at,
                        .packed_size = load32(entry + ENTRY_PACKED_SIZE),
                        .crc = load32(entry + ENTRY_CRC)};
        if (!codec_with_number(entry[0], &next->codec))
            return STATUS_NEWER;
        if (!block_sizes_agree(next->codec, next->plain_size, next->packed_size))
            return STATUS_BAD_HEADER;
        plain_at += next->plain_size;
        packed_at += next->packed_size;
        entry += LINK_ENTRY_SIZE;
    }
    uint64_t packed_size =
        link_header_size(header->block_count) + packed_at + header->link.list_size;
    bool adds_up = plain_at + header->link.list_size <= record->plain_size &&
                   packed_size == record->packed_size;
    return adds_up ? STATUS_OK : STATUS_BAD_HEADER;
}

void link_read_header(const frame_record *record, const uint8_t *bytes, link_header *header) {
    link_terms terms = {
        load64(bytes + LINK_WINDOW),
        {load64(bytes + LINK_REFERENCE_SIZE), load64(bytes + LINK_REFERENCE_CHECKSUM)},
        load32(bytes + LINK_FIRST_CRC)};
    header->terms = terms;
    header->place =
        (far_place){record->plain_offset, record->plain_size, terms.window, terms.reference.size};
    header->link = (far_link){.plain_size = record->plain_size,
                              .crc = record->crc,
                              .copy_count = load32(bytes + LINK_COPY_COUNT),
                              .list_size = load32(bytes + LINK_LIST_SIZE),
                              .list_crc = load32(bytes + LINK_LIST_CRC)};
    header->block_count = load16(bytes);
    size_t sealed = link_header_size(header->block_count) - 4;
    bool is_valid = load32(bytes + sealed) == crc32c(0, bytes, sealed) &&
                    terms.window <= WINDOW_MAX && terms.reference.size < OFFSET_LIMIT &&
                    record->plain_offset < OFFSET_LIMIT &&
                    (record->plain_offset > 0 || terms.first_crc == record->crc) &&
                    header->link.copy_count <= far_copy_limit(record->plain_size);
    header->damage =
        is_valid ? read_entries(record, bytes + LINK_ENTRIES, header) : STATUS_BAD_HEADER;
}
