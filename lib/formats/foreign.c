// The magic numbers of the formats that gcz does not read.
#include "lib/formats/foreign.h"

#include <string.h>

#include "codecs/snappy/snappy.h"
#include "util/bytes.h"

#define MAGIC(text) text, sizeof(text) - 1

static const struct {
    const char *tool;
    const char *magic;
    size_t size;
} formats[] = {
    // zstd's formats from before its specification.
    {"zstd 0.5", MAGIC("\x25\xB5\x2F\xFD")},
    {"zstd 0.6", MAGIC("\x26\xB5\x2F\xFD")},
    {"zstd 0.7", MAGIC("\x27\xB5\x2F\xFD")},
    {"xz", MAGIC("\xFD\x37zXZ\0")},
    {"lz4", MAGIC("\x04\x22\x4D\x18")},
    {"lz4", MAGIC("\x02\x21\x4C\x18")},
    {"bzip2", MAGIC("BZh")},
    {"lzip", MAGIC("LZIP")},
    {"zip", MAGIC("PK\x03\x04")},
    // Framings of Snappy, the last two from drafts of the .sz format.
    {"snzip", MAGIC("SNZ\x01")},
    {"snappy-in-java or snzip", MAGIC("snappy\0")},
    {"an old snzip", MAGIC("\xFF\x06\0snappy")},
    {"an old snzip", MAGIC("\xFF\x06\0sNaPpY")},
};

const char *foreign_tool(const uint8_t *bytes, size_t size) {
    for (size_t i = 0; i < COUNT_OF(formats); i++)
        if (size >= formats[i].size && memcmp(bytes, formats[i].magic, formats[i].size) == 0)
            return formats[i].tool;
    return NULL;
}

bool foreign_ends_within_magic(const uint8_t *bytes, size_t size) {
    for (size_t i = 0; i < COUNT_OF(formats); i++)
        if (size < formats[i].size && memcmp(bytes, formats[i].magic, size) == 0)
            return true;
    return false;
}

// Apple's .iwa files put a zero byte and a size of three bytes before each Snappy stream.
const char *foreign_snappy_tool(const uint8_t *bytes, size_t size) {
    enum {
        HEADER_SIZE = 4
    };
    if (size <= HEADER_SIZE || bytes[0] != 0 || bytes[HEADER_SIZE] == 0)
        return NULL;
    size_t stated = load32(bytes) >> 8, seen = MIN(stated, size - HEADER_SIZE);
    snappy_outline expected = seen < stated ? SNAPPY_UNFINISHED : SNAPPY_COMPLETE;
    return snappy_trace(bytes + HEADER_SIZE, seen) == expected ? "Apple iWork or snzip" : NULL;
}
