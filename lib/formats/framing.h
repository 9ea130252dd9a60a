// What the framing code of all formats has in common.
#pragma once

#include "codecs/batch.h"

// What a decoder needs to know of one payload, and where that lies.
typedef struct {
    size_t header_size, trailer_size;
    uint64_t packed_size, plain_size;
    codec_id codec;
    uint32_t crc; // unmasked
    bool opens_frame;
} chunk_header;

// What an end record says of its frame's content.
typedef enum {
    CONTENT_WHOLE = 0,
    CONTENT_PART = 1,      // a range of a source that goes on after it
    CONTENT_LAST_PART = 2, // a range that reaches the source's end
} content_kind;

// How far a reader or a writer has come in one of gcz's own frames.
typedef struct {
    uint32_t block_size;
    uint32_t crc_of_crcs;
    uint64_t source_offset, plain_offset;
    uint32_t last_block;     // its plain size
    uint32_t shortest_block; // of those that another block follows, or 0
    bool has_gap;            // records were passed over, so crc_of_crcs says nothing
} frame_cursor;

typedef struct {
    uint8_t *start, *end;
} byte_run;
