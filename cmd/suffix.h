// The name of a file's archive, and back.
#pragma once

#include <stdbool.h>

#define SUFFIX_DEFAULT ".gcz"

// Whether the name ends in `suffix` or in the default one, in any letter case, after a stem.
bool suffix_matches(const char *name, const char *suffix);

// These return a string to free, or NULL after a message.
char *suffix_add(const char *name, const char *suffix);
char *suffix_remove(const char *name, const char *suffix);
