// Reads the header of a zstd frame. libzstd's stable functions tell too little of it.
#pragma once

#include "lib/formats/zstd/zstd.h"

enum {
    ZSTD_HEADER_MAX = 18,
};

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
