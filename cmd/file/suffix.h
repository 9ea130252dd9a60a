// The name of a file's archive, and back, and what a name says of the format.
#pragma once

#include "cmd/options/options.h"

// Whether the name ends in that of -S or in any format's suffix, in any letter case, after a stem.
bool suffix_matches(const char *name, const options *given);

// The same, but --format narrows it to that format's.
bool suffix_selects(const char *name, const options *given);

// What --format says of the file, or else its name.
format_hint suffix_hint(const char *name, const options *given);

// These return a string to free, or NULL after a message.
char *suffix_add(const char *name, const options *given);
char *suffix_remove(const char *name, const options *given);
