// Recognises other tools' files, so that an error can say which tool to use.
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

enum {
    FOREIGN_MAGIC_MAX = 9
};

// The tool whose magic number opens `bytes`, or NULL.
const char *foreign_tool(const uint8_t *bytes, size_t size);

// Whether more bytes could complete such a magic number.
bool foreign_ends_within_magic(const uint8_t *bytes, size_t size);

// For bytes that are said to be Snappy: the tool whose framing they look like, if that framing has
// no magic number and gcz does not read it. Otherwise NULL.
const char *foreign_snappy_tool(const uint8_t *bytes, size_t size);
