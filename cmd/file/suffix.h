// Adds, removes and recognises the suffixes of archives.
#pragma once

#include "cmd/options/options.h"

// Returns the format whose suffix the name ends in, or NULL.
const char *suffix_format(const char *name);

// Returns whether the name ends in the suffix of -S or of any format, in any letter case. A name
// that is only a suffix does not count.
bool suffix_matches(const char *name, const options *given);

// Whether -r takes the file for an archive. Scripts rely on it to treat .zst files like any other,
// so zstd's suffixes count only if --format names it.
bool suffix_marks_archive(const char *name, const options *given);

// Does the same, but if --format was given, the suffixes of other formats do not count.
bool suffix_selects(const char *name, const options *given);

// Warns if -o gives a .gcz archive another format's suffix, with which other tools would refuse it.
void suffix_check_output(const options *given);

// These return a string to free, or NULL after a message.
char *suffix_add(const char *name, const options *given);
char *suffix_remove(const char *name, const options *given);
