// gzip (RFC 1952). A file is a series of members, each a DEFLATE stream with a header and a
// trailer. BGZF, from the SAM specification, is gzip whose members state their size, which is at
// most 64 KiB.
#pragma once

#include "lib/formats/chunks.h"
#include "lib/formats/framer.h"

#define GZIP_MAGIC "\x1F\x8B"

enum {
    GZIP_MAGIC_SIZE = 2,
    GZIP_TRAILER_SIZE = 8,
    BGZF_HEADER_SIZE = 18, // with no other extra field
    BGZF_GAP = GZIP_TRAILER_SIZE + BGZF_HEADER_SIZE,
    BGZF_BLOCK_SIZE = 65280, // as bgzip has it, so that incompressible data fits a member
    BGZF_MEMBER_MAX = 64 << 10,
    BGZF_END_SIZE = 28,
};

// The empty member that ends a file. The header of every other member starts with the same bytes.
static const uint8_t bgzf_end_member[BGZF_END_SIZE] = {0x1F, 0x8B, 8,   4,   0, 0, 0,  0, 0, 0xFF,
                                                       6,    0,    'B', 'C', 2, 0, 27, 0, 3};

extern const output_form bgzf_form, gzip_member_form;
extern const format_reader gzip_reader;
