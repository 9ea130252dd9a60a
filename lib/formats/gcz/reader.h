// The reader of gcz's own format.
#pragma once

#include "lib/formats/chunks.h"
#include "lib/formats/gcz/frame.h"

extern const format_reader gcz_reader;

// For an input that does not start as an archive: consumes bytes up to a valid record, and returns
// whether it found one. It gives up after the length of the largest block, or if a pipe stalls.
bool gcz_find_record(lookahead *input);
