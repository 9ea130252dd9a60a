// Tells the characters of a name from stray bytes, whatever the locale.
#pragma once

#include <stddef.h>

// The length of the character that opens the string, or 0 if that is not valid UTF-8.
size_t utf8_length(const char *text);
