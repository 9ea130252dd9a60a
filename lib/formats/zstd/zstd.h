// zstd (RFC 8878). A file is a series of frames, each a header, blocks and an optional checksum.
// Between them may stand skippable frames, which hold no content. One of those is the seek table of
// zstd's seekable format: it ends the file, and lists the packed and plain size of every frame.
#pragma once

#include "lib/formats/chunks.h"
#include "lib/formats/framer.h"

#define ZSTD_FRAME_MAGIC "\x28\xB5\x2F\xFD"
#define SEEK_TABLE_MAGIC_NUMBER 0x184D2A5EU // one of those of skippable frames
#define SEEK_FOOTER_MAGIC_NUMBER 0x8F92EAB1U

enum {
    ZSTD_MAGIC_SIZE = 4,
    ZSTD_CHECKSUM_SIZE = 4, // the low half of the content's XXH64

    // A frame's magic number is followed by its descriptor, a byte that has these fields.
    FIXED_HEADER_SIZE = 5,
    DICTIONARY_WIDTH_MASK = 3,
    HAS_CHECKSUM = 1 << 2,
    RESERVED_FLAG = 1 << 3,
    SINGLE_SEGMENT = 1 << 5, // the content's size is also the window's
    SIZE_WIDTH_SHIFT = 6,

    TWO_BYTE_SIZE_BIAS = 256,
    SMALLEST_WINDOW_LOG = 10,
    WINDOW_LOG_SHIFT = 3,

    ZSTD_HEADER_MAX = 18,
    SKIPPABLE_HEADER_SIZE = 8,
    SEEK_ENTRY_SIZE = 8, // without the optional checksum
    SEEK_FOOTER_SIZE = 9,
};

// One frame, or a frame for each block and a seek table.
extern const output_form zstd_frame_form, zstd_seekable_form;
extern const format_reader zstd_reader;

// A frame's header. libzstd's stable functions tell too little of it.
typedef struct {
    size_t size;
    bool is_skippable;
    uint32_t skipped_size; // of a skippable frame, after its header

    bool has_checksum, has_content_size;
    uint64_t content_size;
    uint64_t window_size; // how far back a match may refer
    uint32_t dictionary;  // its number, or 0 if the frame names none
} zstd_header;

// Whether `size` bytes, which may be fewer than a magic number has, could open a skippable frame.
bool zstd_starts_skippable(const uint8_t *bytes, size_t size);

// Takes at least one byte. Returns STATUS_TRAILING_GARBAGE if the bytes open no frame, and
// STATUS_TRUNCATED if it needs more of them.
status zstd_read_header(const uint8_t *bytes, size_t size, zstd_header *header);

// Frames at the start of a file.
typedef struct {
    uint64_t count; // without the skippable ones
    uint64_t packed_size, plain_size;
} leading_frames;

// Uses the seek table to find the frames that end at or before `plain_offset`. Returns none if the
// source, which must be seekable, has no table that can be trusted.
leading_frames seek_table_find(const source *from, uint64_t plain_offset);
