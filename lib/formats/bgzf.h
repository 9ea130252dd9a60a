// BGZF: gzip members of at most 64 KiB that state their own size, as the SAM specification has it.
#pragma once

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

extern const output_form bgzf_form, gzip_member_form;

// Whether `bytes` open with the empty member that ends a file.
bool bgzf_is_end(const uint8_t *bytes, size_t size);

// Whether the bytes could be the start of a BGZF member, but are too few to tell.
bool bgzf_header_is_cut(const uint8_t *bytes, size_t size);

// Each returns false for a member that only an ordinary gzip reader can judge. The trailer comes
// with any bytes that have arrived after it.
bool bgzf_read_header(const uint8_t *bytes, size_t size, chunk_header *member);
bool bgzf_read_trailer(const uint8_t *bytes, size_t size, chunk_header *member);
