// Snappy's framing format: chunks with a type and a size, and a masked CRC-32C of their content.
#include "lib/formats/snappy/framings.h"
#include "util/bytes.h"

enum {
    MAGIC_SIZE = sizeof SZ_MAGIC - 1,
    TYPE_AND_SIZE = 4,
    CRC_SIZE = 4,

    TYPE_COMPRESSED = 0,
    TYPE_STORED = 1,
    TYPE_FIRST_SKIPPABLE = 0x80, // padding is one of these
    TYPE_IDENTIFIER = 0xFF,
};

#define MASK_OFFSET 0xA282EAD8U

static uint32_t mask(uint32_t crc) {
    return (crc >> 15 | crc << 17) + MASK_OFFSET;
}

static uint32_t unmask(uint32_t masked) {
    uint32_t rotated = masked - MASK_OFFSET;
    return rotated << 15 | rotated >> 17;
}

static failure frame_chunks(framer *self, batch *work, batch_place place, byte_run *run) {
    (void)self;
    if (place.opens)
        run->start = memcpy(run->start - MAGIC_SIZE, SZ_MAGIC, MAGIC_SIZE);
    for (const block *next = work->blocks; next < work->blocks + work->block_count; next++) {
        uint8_t *header = work->packed + next->packed_at - SZ_GAP;
        uint32_t type = next->codec == CODEC_STORED ? TYPE_STORED : TYPE_COMPRESSED;
        store32(header, type | (CRC_SIZE + next->packed_size) << 8);
        store32(header + TYPE_AND_SIZE, mask(next->crc));
    }
    return (failure){0};
}

const output_form sz_form = {
    .codec = CODEC_RAW_SNAPPY,
    .block_size = SNAPPY_PIECE,
    .layout = {.gap_cut = BLOCK_GAP - SZ_GAP},
    .is_seekable = true,
    .frame = frame_chunks,
};

static status read_identifier(const uint8_t *bytes, size_t size, chunk_header *header) {
    *header = (chunk_header){.header_size = MAGIC_SIZE, .opens_frame = true};
    if (memcmp(bytes, SZ_MAGIC, MIN(size, MAGIC_SIZE)) != 0)
        return STATUS_BAD_HEADER;
    return size < MAGIC_SIZE ? STATUS_TRUNCATED : STATUS_OK;
}

static status read_data_header(const uint8_t *bytes, size_t size, size_t body_size,
                               chunk_header *header) {
    if (body_size < CRC_SIZE)
        return STATUS_BAD_LENGTH;
    if (size < SZ_GAP)
        return STATUS_TRUNCATED;
    *header = (chunk_header){.header_size = SZ_GAP,
                             .packed_size = body_size - CRC_SIZE,
                             .plain_size = body_size - CRC_SIZE,
                             .codec = CODEC_STORED,
                             .crc = unmask(load32(bytes + TYPE_AND_SIZE))};
    status code = bytes[0] == TYPE_STORED ? STATUS_OK : snappy_raw_read_size(bytes, size, header);
    if (code)
        return code;
    if (header->plain_size > SNAPPY_PIECE)
        return STATUS_BAD_LENGTH;
    return header->plain_size == 0 && header->crc != 0 ? STATUS_BAD_CHECKSUM : STATUS_OK;
}

static status read_header(const uint8_t *bytes, size_t size, uint64_t *owed, chunk_header *header) {
    *owed = 0;
    if (bytes[0] == TYPE_IDENTIFIER)
        return read_identifier(bytes, size, header);
    if (bytes[0] > TYPE_STORED && bytes[0] < TYPE_FIRST_SKIPPABLE)
        return STATUS_RESERVED_CHUNK;
    if (size < TYPE_AND_SIZE)
        return STATUS_TRUNCATED;
    size_t body_size = load32(bytes) >> 8;
    if (bytes[0] <= TYPE_STORED)
        return read_data_header(bytes, size, body_size, header);
    *header = (chunk_header){.header_size = TYPE_AND_SIZE, .packed_size = body_size};
    return STATUS_OK;
}

static failure next_chunk(chunk_reader *reader, chunk *next) {
    return snappy_next_chunk(reader, next, read_header);
}

const format_reader sz_reader = {.state_size = sizeof(snappy_state), .next = next_chunk};
