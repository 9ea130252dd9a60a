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

    SKIPPABLE_HEADER_SIZE = 8,
    SEEK_ENTRY_SIZE = 8, // without the optional checksum
    SEEK_FOOTER_SIZE = 9,
};

// One frame, or a frame for each block and a seek table.
extern const output_form zstd_frame_form, zstd_seekable_form;
extern const format_reader zstd_reader;
