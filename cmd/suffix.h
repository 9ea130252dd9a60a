// The name of a file's archive, and back.
#pragma once

#include <stdbool.h>

// Whether the name ends as an archive's does, in any letter case, after a stem.
bool suffix_matches(const char *name);

// These return a string to free, or NULL after a message.
char *suffix_add(const char *name);
char *suffix_remove(const char *name);
