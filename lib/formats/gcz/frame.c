// Writes and checks the container's headers and records.
#include "lib/formats/gcz/frame.h"

#include "codecs/choose/cuts.h"
#include "lib/formats/gcz/linked.h"
#include "util/bytes.h"
#include "util/crc32c.h"

_Static_assert((int)BLOCK_GAP == (int)FRAME_RECORD_SIZE, "a block's record fills the gap");

enum {
    HEADER_VERSION_AND_FLAGS = 4,
    HEADER_BLOCK_SIZE = 8,
    HEADER_SOURCE_OFFSET = 12,

    RECORD_MARK = 0xB7C9, // lets a search after damage pass over most bytes without a CRC
    RECORD_KIND = 2,
    RECORD_CODEC = 3, // an end record has its content_kind here
    RECORD_PLAIN_OFFSET = 4,
    RECORD_PLAIN_SIZE = 12,
    RECORD_PACKED_SIZE = 16,
    RECORD_CRC = 20,

    CRC_SIZE = 4,
};

// Headers and records both end with the CRC of the bytes before it.
static void seal(uint8_t *bytes, size_t size) {
    store32(bytes + size - CRC_SIZE, crc32c(0, bytes, size - CRC_SIZE));
}

static bool is_sealed(const uint8_t *bytes, size_t size) {
    return load32(bytes + size - CRC_SIZE) == crc32c(0, bytes, size - CRC_SIZE);
}

static void advance(frame_cursor *cursor, const frame_record *block) {
    if (cursor->last_block &&
        (!cursor->shortest_block || cursor->last_block < cursor->shortest_block))
        cursor->shortest_block = cursor->last_block;
    cursor->last_block = block->plain_size;
    cursor->block_kind = block->kind;
    cursor->plain_offset += block->plain_size;
    cursor->crc_of_crcs = crc32c(cursor->crc_of_crcs, &block->crc, CRC_SIZE);
}

// The versions differ only in the block sizes that they allow. gcz 1.0 reads version 1.
static uint32_t version_for(uint32_t block_size) {
    return block_size <= VERSION_1_BLOCK_SIZE_MAX ? 1 : 2;
}

static void write_header(uint8_t *header, uint32_t block_size, uint64_t source_offset) {
    memcpy(header, FRAME_MAGIC, FRAME_MAGIC_SIZE);
    store32(header + HEADER_VERSION_AND_FLAGS, version_for(block_size));
    store32(header + HEADER_BLOCK_SIZE, block_size);
    store64(header + HEADER_SOURCE_OFFSET, source_offset);
    seal(header, FRAME_HEADER_SIZE);
}

static void write_record(const frame_cursor *cursor, uint8_t *bytes, const frame_record *record) {
    store16(bytes, RECORD_MARK);
    bytes[RECORD_KIND] = (uint8_t)record->kind;
    bytes[RECORD_CODEC] =
        record->kind == RECORD_END ? (uint8_t)record->content : codecs[record->codec].number;
    store64(bytes + RECORD_PLAIN_OFFSET, cursor->plain_offset);
    store32(bytes + RECORD_PLAIN_SIZE, record->plain_size);
    store32(bytes + RECORD_PACKED_SIZE, record->packed_size);
    store32(bytes + RECORD_CRC, record->crc);
    seal(bytes, FRAME_RECORD_SIZE);
}

typedef struct {
    frame_cursor cursor;
    link_terms terms;
} frame_writer;

static void frame_each_block(frame_cursor *cursor, batch *work) {
    for (const block *next = work->blocks; next < work->blocks + work->block_count; next++) {
        frame_record record = {.kind = RECORD_BLOCK,
                               .codec = next->codec,
                               .plain_size = next->plain_size,
                               .packed_size = next->packed_size,
                               .crc = next->crc};
        write_record(cursor, work->packed + next->packed_at - BLOCK_GAP, &record);
        advance(cursor, &record);
    }
}

static byte_run frame_linked_block(frame_writer *writer, batch *work) {
    byte_run run = link_write_payload(work, &writer->terms);
    frame_record record = {.kind = RECORD_LINKED,
                           .plain_size = work->link.plain_size,
                           .packed_size = (uint32_t)run_size(run),
                           .crc = work->link.crc};
    run.start -= FRAME_RECORD_SIZE;
    write_record(&writer->cursor, run.start, &record);
    advance(&writer->cursor, &record);
    return run;
}

static failure frame_blocks(framer *self, batch *work, batch_place place, byte_run *run) {
    frame_writer *writer = self->state;
    frame_cursor *cursor = &writer->cursor;
    if (place.opens)
        writer->terms = (link_terms){self->start.window, self->start.reference, work->link.crc};
    if (work->link.plain_size)
        *run = frame_linked_block(writer, work);
    else
        frame_each_block(cursor, work);
    if (place.opens) {
        run->start -= FRAME_HEADER_SIZE;
        write_header(run->start, (uint32_t)self->start.block_size, self->start.source_offset);
    }
    if (place.closes) {
        frame_record end = {
            .kind = RECORD_END, .crc = cursor->crc_of_crcs, .content = place.content};
        write_record(cursor, run->end, &end);
        run->end += FRAME_RECORD_SIZE;
    }
    return (failure){0};
}

const output_form gcz_form = {
    .takes_any_codec = true,
    .is_seekable = true,
    .default_window = GIB(1),
    .largest_window = WINDOW_MAX,
    .state_size = sizeof(frame_writer),
    .frame = frame_blocks,
};

bool frame_has_magic(const uint8_t *bytes, size_t size) {
    return memcmp(bytes, FRAME_MAGIC, MIN(size, FRAME_MAGIC_SIZE)) == 0;
}

status frame_read_header(frame_cursor *cursor, const uint8_t *header) {
    if (!is_sealed(header, FRAME_HEADER_SIZE))
        return STATUS_BAD_HEADER;
    uint32_t version = load32(header + HEADER_VERSION_AND_FLAGS);
    if (version < 1 || version > version_for(BLOCK_SIZE_MAX))
        return STATUS_NEWER;
    uint32_t block_size = load32(header + HEADER_BLOCK_SIZE);
    if (block_size < BLOCK_SIZE_MIN || block_size > BLOCK_SIZE_MAX ||
        version != version_for(block_size))
        return STATUS_BAD_HEADER;
    *cursor = (frame_cursor){.block_size = block_size,
                             .source_offset = load64(header + HEADER_SOURCE_OFFSET)};
    return STATUS_OK;
}

static status accept_block(frame_cursor *cursor, const frame_record *block) {
    bool sizes_agree = block->kind == RECORD_BLOCK
                           ? block_sizes_agree(block->codec, block->plain_size, block->packed_size)
                           : block->packed_size > LINK_FIXED_SIZE && block->plain_size > 0 &&
                                 block->packed_size <= block->plain_size + LINK_HEADER_MAX;
    if (!sizes_agree || block->plain_size > cursor->block_size ||
        (cursor->block_kind && cursor->block_kind != block->kind))
        return STATUS_BAD_HEADER;
    advance(cursor, block);
    return STATUS_OK;
}

frame_record frame_peek_record(const uint8_t *bytes) {
    return (frame_record){
        .kind = bytes[RECORD_KIND],
        .plain_offset = load64(bytes + RECORD_PLAIN_OFFSET),
        .plain_size = load32(bytes + RECORD_PLAIN_SIZE),
        .packed_size = load32(bytes + RECORD_PACKED_SIZE),
        .crc = load32(bytes + RECORD_CRC),
        .content = bytes[RECORD_CODEC],
    };
}

status frame_read_record(frame_cursor *cursor, const uint8_t *bytes, frame_record *record) {
    if (load16(bytes) != RECORD_MARK || !is_sealed(bytes, FRAME_RECORD_SIZE))
        return STATUS_BAD_HEADER;
    *record = frame_peek_record(bytes);
    if (record->kind < RECORD_BLOCK || record->kind > RECORD_LINKED)
        return STATUS_NEWER;
    if (record->plain_offset != cursor->plain_offset)
        return STATUS_MISPLACED;
    if (record->kind == RECORD_BLOCK)
        return codec_with_number(bytes[RECORD_CODEC], &record->codec) ? accept_block(cursor, record)
                                                                      : STATUS_NEWER;
    if (record->kind == RECORD_LINKED)
        return bytes[RECORD_CODEC] == 0 ? accept_block(cursor, record) : STATUS_NEWER;
    if (record->plain_size != 0)
        return STATUS_BAD_HEADER;
    if (record->kind == RECORD_SKIPPABLE)
        return STATUS_OK;
    if (record->content > CONTENT_LAST_PART || record->packed_size != 0)
        return STATUS_BAD_HEADER;
    return cursor->has_gap || record->crc == cursor->crc_of_crcs ? STATUS_OK : STATUS_MISPLACED;
}

bool frame_enter_at(frame_cursor *cursor, const uint8_t *bytes) {
    if (load16(bytes) != RECORD_MARK)
        return false;
    *cursor = (frame_cursor){.block_size = BLOCK_SIZE_MAX,
                             .plain_offset = load64(bytes + RECORD_PLAIN_OFFSET),
                             .has_gap = true};
    // The blocks before this one can be no longer than its offset.
    if (record_has_content(&(frame_record){.kind = bytes[RECORD_KIND]}) &&
        cursor->plain_offset < STRETCH_SIZE_MIN)
        cursor->shortest_block = (uint32_t)cursor->plain_offset;
    frame_cursor trial = *cursor;
    frame_record record;
    bool is_valid = frame_read_record(&trial, bytes, &record) == STATUS_OK;
    cursor->block_kind = trial.block_kind;
    return is_valid;
}
