// Recognises other tools' files, so that an error can say which tool to use.
#pragma once

#include <stddef.h>
#include <stdint.h>

enum {
    FOREIGN_MAGIC_MAX = 6
};

// The tool whose magic number opens `bytes`, or NULL.
const char *foreign_tool(const uint8_t *bytes, size_t size);
