// A file held in memory to be measured.
#pragma once

#include "codecs/codec.h"

// Of a longer file only this much is taken, because -b holds it four times over.
#define SAMPLE_SIZE_MAX GIB(8)
// A GPU needs this much to be busy for long enough to time.
#define TILED_SIZE GIB(1)

typedef struct {
    const char *name;
    uint8_t *bytes; // followed by CODEC_READ_SLACK more
    size_t size;    // never 0
} sample;

BEGIN_C_API

// "-" is standard input. Returns false after a message.
bool sample_load(sample *file, const char *path);
void sample_free(sample *file);

// The size to repeat the file to, if `wanted` bytes are needed. A larger file is taken as it is. So
// is one below the smallest block size, because a codec would find the repeats.
size_t sample_tiled_size(const sample *file, size_t wanted);

END_C_API
