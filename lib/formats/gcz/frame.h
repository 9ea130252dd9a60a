// The container's headers and records, as gcz(5) specifies them.
#pragma once

#include "lib/formats/framer.h"

#define FRAME_MAGIC "\x89GCZ"

enum {
    FRAME_MAGIC_SIZE = 4,
    FRAME_HEADER_SIZE = 24,
    FRAME_RECORD_SIZE = 28,
    VERSION_1_BLOCK_SIZE_MAX = 16 << 20,
};

typedef enum {
    RECORD_NONE = 0, // in no archive
    RECORD_BLOCK = 1,
    RECORD_END = 2,
    RECORD_SKIPPABLE = 3,
    RECORD_LINKED = 4,
} record_kind;

typedef struct {
    record_kind kind;
    codec_id codec;
    uint64_t plain_offset; // within the frame
    uint32_t plain_size, packed_size;
    uint32_t crc;
    content_kind content; // of an end record
} frame_record;

static inline bool record_has_content(const frame_record *record) {
    return record->kind == RECORD_BLOCK || record->kind == RECORD_LINKED;
}

static inline bool block_sizes_agree(codec_id id, uint32_t plain_size, uint32_t packed_size) {
    return packed_size > 0 &&
           (id == CODEC_STORED ? packed_size == plain_size : packed_size < plain_size);
}

// How far a reader or a writer has come in one of gcz's own frames.
typedef struct {
    uint32_t block_size;
    uint32_t crc_of_crcs;
    uint64_t source_offset, plain_offset;
    uint32_t last_block;     // its plain size
    uint32_t shortest_block; // of those that another block follows, or 0
    record_kind block_kind;  // all of a frame's blocks are linked, or none; RECORD_NONE at first
    bool has_gap;            // records were passed over, so crc_of_crcs says nothing
} frame_cursor;

extern const output_form gcz_form;

// Whether `size` bytes, which may be fewer than the magic number has, could open a frame.
bool frame_has_magic(const uint8_t *bytes, size_t size);
status frame_read_header(frame_cursor *cursor, const uint8_t *header);
status frame_read_record(frame_cursor *cursor, const uint8_t *bytes, frame_record *record);
// Gives a record's fields, all but the codec, without any check.
frame_record frame_peek_record(const uint8_t *bytes);

// Lets a reader start in the middle of a frame, after damage. If the FRAME_RECORD_SIZE bytes are a
// valid record of any frame, it sets the cursor so that frame_read_record() accepts them.
bool frame_enter_at(frame_cursor *cursor, const uint8_t *bytes);
