// Finds where a damaged archive goes on.
#pragma once

#include "lib/formats/archive.h"

// The content that the damage took.
typedef struct {
    uint64_t size;
    bool maybe_more; // a frame's end went too, so its length is not known
} salvage_gap;

// After archive_next() has failed with `damage`: moves the reader to the next header that can be
// trusted, or to the end. The source must be seekable. Returns `damage` if there is no way past it.
failure salvage_resume(archive_reader *reader, failure damage, salvage_gap *gap);
