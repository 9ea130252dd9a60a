// The magic numbers of the formats that gcz does not read.
#include "lib/formats/foreign.h"

#include <string.h>

#include "util/portable.h"

#define MAGIC(text) text, sizeof(text) - 1

static const struct {
    const char *tool;
    const char *magic;
    size_t size;
} formats[] = {
    {"zstd", MAGIC("\x28\xB5\x2F\xFD")},
    {"zstd", MAGIC("\x50\x2A\x4D\x18")}, // pzstd opens with a skippable frame
    {"xz", MAGIC("\xFD\x37zXZ\0")},
    {"lz4", MAGIC("\x04\x22\x4D\x18")},
    {"lz4", MAGIC("\x02\x21\x4C\x18")},
    {"bzip2", MAGIC("BZh")},
    {"lzip", MAGIC("LZIP")},
    {"zip", MAGIC("PK\x03\x04")},
};

const char *foreign_tool(const uint8_t *bytes, size_t size) {
    for (size_t i = 0; i < COUNT_OF(formats); i++)
        if (size >= formats[i].size && memcmp(bytes, formats[i].magic, formats[i].size) == 0)
            return formats[i].tool;
    return NULL;
}
